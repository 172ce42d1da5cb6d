// The Workspace form view. Its parts outlive a refresh, so the focus and half-typed text stay.

import type { Form, Remark } from "../../src/protocol";
import type { Change, FormContent, Notice } from "../../src/viewPage";
import { button, element, input, link, post, Slot, withCode } from "../elements";
import { FieldView } from "./field";
import { PresetView } from "./presets";
import { TextBox } from "./textBox";

/** The form of one template. */
class FormView {
  private readonly owner = this.trait("owner");
  private readonly groups = this.trait("groups");
  private readonly remarks = new Slot("remarks");
  private readonly presets = new PresetView(
    (change) => send(this.root, change),
    () => this.form && this.showFields(this.form),
  );
  private readonly list = element("div", "fields");
  private readonly tags = new Slot("workspace-tags");
  private fields = new Map<string, FieldView>();
  private form: Form | undefined;
  readonly node = element(
    "div",
    "page",
    element(
      "div",
      "viewer",
      element("label", "", "User", this.owner.node),
      element("label", "", "Groups, with commas between", this.groups.node),
    ),
    this.remarks.node,
    this.presets.node,
    this.list,
    this.tags.node,
  );

  constructor(readonly root: string) {}

  show(form: Form): void {
    this.form = form;
    this.owner.show(form.owner);
    this.groups.show(form.groups.join(", "));
    const isEmpty = form.parameters.length === 0;
    this.remarks.show([form.problems, form.unknown, isEmpty], () => [
      ...drawRemarks("problem", "No workspace can be created", form.problems),
      ...drawRemarks("doubt", "The form may be incomplete", form.unknown),
      ...(isEmpty ? [element("p", "", "The form has no parameters.")] : []),
    ]);
    this.presets.show(form);
    this.showFields(form);
    this.tags.show(form.tags, () => drawTags(form.tags));
  }

  private showFields({ parameters }: Form): void {
    const fields = new Map<string, FieldView>();
    for (const [index, field] of parameters.entries()) {
      const { name } = field;
      // A faulty form can have two fields of one name.
      const key = JSON.stringify(fields.has(JSON.stringify(name)) ? [name, index] : name);
      const view =
        this.fields.get(key) ??
        new FieldView((value) => send(this.root, { kind: "parameters", name, value }));
      view.show(field);
      view.node.hidden =
        field.origin === "preset" && field.problems.length === 0 && !this.presets.revealsFields;
      fields.set(key, view);
    }
    this.fields = fields;
    arrange(
      this.list,
      [...fields.values()].map((view) => view.node),
    );
  }

  private trait(name: "owner" | "groups"): TextBox {
    return new TextBox(input("text"), (text) =>
      send(this.root, { kind: "ownership", name, value: text.trim() || null }),
    );
  }
}

const title = element("h1", "");
const reset = button("action", "Reset", () => shown && send(shown.root, { kind: "reset" }));
const viewport = element("main", "");
let shown: FormView | undefined;
/** The number of the last change that was sent. */
let serial = 0;

reset.title = "Forget all that is chosen for this template";
document.body.append(element("header", "", title, reset), viewport);
window.addEventListener("message", (event: MessageEvent<FormContent | Notice>) => show(event.data));
post({ kind: "ready" });

function show(message: FormContent | Notice): void {
  reset.hidden = message.kind === "notice";
  if (message.kind === "notice") {
    shown = undefined;
    title.replaceChildren();
    viewport.replaceChildren(element("p", "page", message.text));
    return;
  }
  // A form from before the last change would undo it on the screen. A newer one is on its way.
  if (message.serial < serial) {
    return;
  }
  serial = message.serial;
  if (shown?.root !== message.form.root) {
    shown = new FormView(message.form.root);
    title.replaceChildren(message.name);
    viewport.replaceChildren(shown.node);
  }
  shown.show(message.form);
}

function send(root: string, change: Change): void {
  serial += 1;
  post({ kind: "change", root, serial, change });
}

/** Makes `nodes` the children. The one with the focus is never moved, since it would lose it. */
function arrange(parent: HTMLElement, nodes: Element[]): void {
  const { children } = parent;
  if (nodes.length === children.length && nodes.every((node, at) => node === children[at])) {
    return;
  }
  const index = nodes.findIndex((node) => node.contains(document.activeElement));
  const focused = nodes[index];
  if (!focused) {
    parent.replaceChildren(...nodes);
    return;
  }
  for (const child of [...children].filter((each) => each !== focused)) {
    child.remove();
  }
  focused.before(...nodes.slice(0, index));
  focused.after(...nodes.slice(index + 1));
}

function drawRemarks(kind: string, heading: string, remarks: Remark[]): HTMLElement[] {
  const entries = remarks.map(({ message, location }) =>
    link(kind, location, ...withCode(message)),
  );
  return entries.length === 0 ? [] : [element("h2", "", heading), ...entries];
}

function drawTags(tags: Form["tags"]): HTMLElement[] {
  const entries = Object.entries(tags).map(([key, value]) =>
    element(
      "p",
      "",
      element("code", "", `${key} = `, value ?? ""),
      value === null ? element("em", "", "unknown") : "",
    ),
  );
  return entries.length === 0 ? [] : [element("h2", "", "Workspace tags"), ...entries];
}
