// What a user does and sees in VS Code.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { FrameLocator, Locator, Page } from "playwright-core";

/** In milliseconds. Only a failing case waits this long. */
export const patience = 90_000;

/** VS Code makes up a class for each inlay hint, and for its padding. */
const inlayHint = '[class*="dyn-rule-"]';

/** As Dark Modern draws them. */
export const colours = {
  comment: "rgb(106, 153, 85)",
  constant: "rgb(86, 156, 214)",
  function: "rgb(220, 220, 170)",
  keyword: "rgb(197, 134, 192)",
  label: "rgb(79, 193, 255)",
  name: "rgb(156, 220, 254)",
  number: "rgb(181, 206, 168)",
  string: "rgb(206, 145, 120)",
  type: "rgb(78, 201, 176)",
};

export async function eventually<T>(look: () => T | Promise<T>, expected: T): Promise<void> {
  const deadline = Date.now() + patience;
  let seen = await look();
  while (!isDeepStrictEqual(seen, expected) && Date.now() < deadline) {
    await setTimeout(100);
    seen = await look();
  }
  assert.deepEqual(seen, expected);
}

export class Workbench {
  constructor(
    readonly page: Page,
    readonly folder: string,
  ) {}

  read(name: string): string {
    return readFileSync(join(this.folder, name), "utf8");
  }

  write(name: string, text: string): void {
    writeFileSync(join(this.folder, name), text);
  }

  async open(name: string): Promise<void> {
    await this.page.locator(".explorer-item").getByText(name, { exact: true }).dblclick();
    await this.editor(name).locator(".view-line").first().waitFor();
  }

  /** Opens a file in any folder. */
  async find(path: string): Promise<void> {
    await this.page.locator(".command-center-center").first().click();
    await this.page.locator(".quick-input-box input").fill(path);
    const rows = this.page.locator(".quick-input-list .monaco-list-row");
    await rows
      .filter({ hasText: basename(path) })
      .filter({ hasText: dirname(path) })
      .first()
      .click();
    await this.editor(path).locator(".view-line").first().waitFor();
  }

  editor(name: string): Locator {
    return this.page.locator(
      `.editor-instance .monaco-editor[data-uri$="/${encodeURIComponent(name).replaceAll("%2F", "/")}"]`,
    );
  }

  async command(title: string): Promise<void> {
    await this.page.locator(".command-center-center").first().click();
    await this.page.locator(".quick-input-box input").fill(`>${title}`);
    await this.pick(title);
  }

  async pick(label: string): Promise<void> {
    const rows = this.page.locator(".quick-input-list .monaco-list-row");
    await rows
      .filter({ has: this.page.getByText(label, { exact: true }) })
      .first()
      .click();
  }

  offered(): Promise<string[]> {
    return this.page.locator(".quick-input-list:visible .label-name").allTextContents();
  }

  /** Fills the box that follows a list. */
  async enter(text: string): Promise<void> {
    await this.page.locator(".quick-input-title", { hasText: "Value of" }).waitFor();
    await this.page.locator(".quick-input-list").waitFor({ state: "hidden" });
    await this.page.locator(".quick-input-box input").fill(text);
    await this.page.keyboard.press("Enter");
  }

  suggested(): Promise<string[]> {
    return this.page
      .locator(".suggest-widget.visible .monaco-list-row .label-name")
      .allTextContents();
  }

  problems(errors: number): Promise<void> {
    const item = this.page.locator('[id="status.problems"]');
    return item.filter({ hasText: new RegExp(`^\\s*${errors}\\s`) }).waitFor();
  }

  /** Selects the first `text` of the active editor. */
  async select(text: string): Promise<void> {
    const { keyboard } = this.page;
    await this.page.locator(".editor-instance .view-lines").first().waitFor();
    await this.page.locator(".editor-group-container .tab.active").first().click();
    // The tab's tooltip would cover the find widget.
    await this.page.mouse.move(0, 0);
    await keyboard.press("Control+Home");
    await keyboard.press("Control+f");
    const input = this.page.locator(".find-widget.visible .find-part textarea");
    // The widget searches only when its text changes.
    await input.clear();
    await input.fill(text);
    await this.page.locator(".currentFindMatch").first().waitFor();
    // Escape would close a notification first, if there is one.
    await this.page.locator(".find-widget.visible .codicon-widget-close").click();
  }

  async replace(old: string, text: string): Promise<void> {
    await this.select(old);
    // A quote or a bracket would surround the selection.
    await this.page.keyboard.press("Backspace");
    await this.page.keyboard.insertText(text);
  }

  /** Empties the file. VS Code reads a language's pairs only once a file of it is open. */
  async clearOncePairsClose(): Promise<void> {
    const { keyboard } = this.page;
    await eventually(async () => {
      await keyboard.press("Control+a");
      await keyboard.press("Delete");
      await keyboard.type("[");
      return this.line();
    }, "[]");
    await keyboard.press("Backspace");
  }

  /** Puts the cursor before the first `text`. */
  async goTo(text: string): Promise<void> {
    await this.select(text);
    await this.page.keyboard.press("ArrowLeft");
  }

  /** The text of the line that the cursor is on, without its inlay hints. */
  line(): Promise<string | undefined> {
    return this.page.evaluate((hint) => {
      const editor = document.querySelector(".editor-instance .monaco-editor");
      const top = editor?.querySelector<HTMLElement>(".cursor")?.offsetTop ?? 0;
      const lines = [...(editor?.querySelectorAll<HTMLElement>(".view-line") ?? [])];
      const line = lines.find((each) => Math.abs(each.offsetTop - top) < each.offsetHeight / 2);
      const pieces = line && [...line.querySelectorAll(`span > span:not(${hint})`)];
      const text = pieces?.map((each) => each.textContent).join("");
      return text?.replaceAll("\u00a0", " ").trim();
    }, inlayHint);
  }

  /** The texts of the inlay hints that are drawn, from the top. */
  inlayHints(): Promise<string[]> {
    return this.page.locator(`.editor-instance .view-line ${inlayHint}`).evaluateAll((pieces) => {
      const lineOf = (piece: Element) => piece.closest<HTMLElement>(".view-line")?.offsetTop ?? 0;
      const texts = pieces.sort((a, b) => lineOf(a) - lineOf(b)).map((each) => each.textContent);
      return texts.map((each) => each.replaceAll("\u00a0", " ").trim()).filter(Boolean);
    });
  }

  /** The colour of the first piece of the file that is drawn as exactly `text`. */
  colour(name: string, text: string): Promise<string | undefined> {
    return this.editor(name)
      .locator(".view-line span span")
      .evaluateAll((pieces, wanted) => {
        const piece = pieces.find(
          (each) => each.textContent?.replaceAll("\u00a0", " ").trim() === wanted,
        );
        return piece && getComputedStyle(piece).color;
      }, text);
  }

  language(name: string): Promise<void> {
    return this.page
      .locator('[id="status.editor.mode"]')
      .getByText(name, { exact: true })
      .waitFor();
  }

  async saved(name: string): Promise<string> {
    await this.page.keyboard.press("Control+s");
    await this.page.locator(".tab.dirty").waitFor({ state: "detached" });
    return this.read(name);
  }

  get squiggles(): Locator {
    return this.page.locator(".squiggly-error");
  }

  async point(target: Locator): Promise<void> {
    await target.waitFor({ state: "attached" });
    const box = await target.boundingBox();
    assert(box);
    await this.page.mouse.move(box.x + box.width / 2, box.y + box.height / 2, { steps: 5 });
  }

  /** The editor redraws marks and closes hovers as answers arrive, so it may take more tries. */
  async pointAtSquiggle(explanation: string | RegExp, squiggles = this.squiggles): Promise<void> {
    const attempt = async (): Promise<boolean> => {
      await this.page.mouse.move(0, 0);
      await this.point(squiggles.first());
      await this.hover(explanation, 5000);
      return true;
    };
    await eventually<boolean | string>(() => attempt().catch(String), true);
  }

  hover(text: string | RegExp, timeout = patience): Promise<void> {
    return this.page.locator(".monaco-hover:visible", { hasText: text }).waitFor({ timeout });
  }

  status(text: string | RegExp): Promise<void> {
    return this.page.locator('[id="coder-ls.coder-ls.status"]', { hasText: text }).waitFor();
  }

  notification(text: string | RegExp): Promise<void> {
    return this.page.locator(".notification-list-item", { hasText: text }).first().waitFor();
  }

  /** The editor of a rendered script. */
  get script(): Locator {
    return this.page.locator('.monaco-editor[data-uri^="coder-ls-script:"]');
  }

  /** To code-server, settings that name a program belong to the remote machine. */
  changeSetting(name: string, value: unknown): void {
    const path = "../data/Machine/settings.json";
    this.write(path, JSON.stringify({ ...JSON.parse(this.read(path)), [name]: value }));
  }

  /** Follows a notification's button to the settings, and waits for the one that it is about. */
  async openSetting(button: string, key: string): Promise<void> {
    await this.page.getByRole("button", { name: button, exact: true }).click();
    await this.page.locator(`.settings-editor .setting-item-contents[data-key="${key}"]`).waitFor();
  }

  /** The page of the one view that is open. */
  get view(): FrameLocator {
    return this.page.frameLocator("iframe.webview").frameLocator("#active-frame");
  }

  async useTheme(name: "Dark Modern" | "Light Modern"): Promise<void> {
    await this.command("Preferences: Color Theme");
    await this.pick(name);
    const kind = name === "Dark Modern" ? "dark" : "light";
    await this.view.locator(`body.vscode-${kind}`).waitFor();
  }
}
