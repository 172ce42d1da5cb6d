// A box of text that reports what is typed, and that no refresh overwrites while the user types.

/** In milliseconds. Each report has the template analysed again. */
const pause = 250;

export class TextBox {
  private timer: number | undefined;
  private isBeingEdited = false;

  constructor(
    readonly node: HTMLInputElement | HTMLTextAreaElement,
    private readonly report: (text: string) => void,
  ) {
    node.spellcheck = false;
    node.autocomplete = "off";
    node.oninput = () => {
      this.isBeingEdited = true;
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.flush(), pause);
    };
    node.onblur = () => {
      // A second report brings back the value as the server has it.
      if (this.isBeingEdited) {
        this.isBeingEdited = false;
        this.flush();
      }
    };
  }

  show(text: string): void {
    if (!this.isBeingEdited && this.node.value !== text) {
      this.node.value = text;
    }
  }

  private flush(): void {
    clearTimeout(this.timer);
    // A number box gives no text for half a number, such as `-`.
    if (!this.node.validity.badInput) {
      this.report(this.node.value);
    }
  }
}
