// One parameter: its name, badges, description, control and messages.

import type { Field } from "../../src/protocol";
import { button, element, link, Slot, withCode } from "../elements";
import { type Control, createControl, shapeOf } from "./controls";
import { drawMarkdown } from "./markdown";

let count = 0;

export class FieldView {
  private readonly heading = new Slot("heading");
  private readonly description = new Slot("description");
  private readonly holder = element("fieldset", "");
  private readonly messages = new Slot("messages");
  private readonly undo: HTMLElement;
  private control: Control | undefined;
  private shape = "";
  private location: Field["location"] = null;
  readonly node: HTMLElement;

  /** `pick` takes null for the default. */
  constructor(private readonly pick: (value: string | null) => void) {
    this.undo = button("action", "Use default", () => {
      // The button is about to vanish, and would take the focus with it.
      this.heading.node.querySelector("button")?.focus();
      pick(null);
    });
    this.messages.node.id = `messages-${count++}`;
    this.messages.node.ariaLive = "polite";
    const top = element("div", "top", this.heading.node, this.undo);
    const parts = [top, this.description.node, this.holder, this.messages.node];
    this.node = element("section", "field", ...parts);
  }

  show(field: Field): void {
    const title = field.display_name || field.name;
    const badges = badgesOf(field);
    this.node.dataset.name = field.name;
    this.location = field.location;
    this.heading.show([title, field.name, badges, field.location === null], () => {
      const name = link("name", () => this.location, title);
      name.title = `Go to the parameter ${field.name}`;
      return [name, ...badges.map((badge) => element("span", "badge", badge))];
    });
    this.undo.hidden = field.origin !== "chosen";
    this.description.show(field.description, () => [drawMarkdown(field.description)]);
    this.messages.show([field.problems, field.unknown], () => [
      ...field.problems.map((text) => element("p", "problem", ...withCode(text))),
      ...field.unknown.map((text) => element("p", "doubt", ...withCode(text))),
    ]);
    this.showControl(field, title);
  }

  private showControl(field: Field, title: string): void {
    const shape = shapeOf(field);
    const hadFocus = this.holder.contains(document.activeElement);
    if (!this.control || shape !== this.shape) {
      this.shape = shape;
      this.control = createControl(field, this.pick);
      this.holder.replaceChildren(this.control.node);
    }
    this.control.show(field);
    const isStyledOff = field.disabled && field.form_type !== "tag-select";
    this.holder.disabled = isStyledOff || field.origin === "preset";
    const main = this.holder.querySelector<HTMLElement>(".options, input, select, textarea");
    if (main) {
      main.ariaLabel = title;
      main.ariaRequired = String(field.required);
      main.ariaInvalid = String(field.problems.length > 0);
      main.setAttribute("aria-describedby", this.messages.node.id);
    }
    if (hadFocus && !this.holder.contains(document.activeElement)) {
      const chosen = this.holder.querySelector<HTMLElement>("input:checked");
      (chosen ?? main?.querySelector("input") ?? main)?.focus();
    }
  }
}

function badgesOf(field: Field): string[] {
  return [
    ...(field.required ? ["Required"] : []),
    ...(field.mutable ? [] : ["Immutable"]),
    ...(field.ephemeral ? ["Ephemeral"] : []),
    ...(field.origin === "preset" ? ["Preset"] : []),
  ];
}
