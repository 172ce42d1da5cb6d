// The control of each `form_type`. It is made once, and then shown each new value.

import type { Field, FieldOption } from "../../src/protocol";
import { button, element, input } from "../elements";
import { TextBox } from "./textBox";

export interface Control {
  node: HTMLElement;
  show(field: Field): void;
}

type Pick = (value: string) => void;

/** A control must be made anew when this changes. */
export function shapeOf(field: Field): string {
  return JSON.stringify([field.form_type, field.type, field.masked, field.options, field.label]);
}

export function createControl(field: Field, pick: Pick): Control {
  // No other control can hold a value without showing it.
  const isHidden = field.masked && !["textarea", "error"].includes(field.form_type);
  switch (isHidden ? "input" : field.form_type) {
    case "radio":
      return radio(field, pick);
    case "dropdown":
      return dropdown(field, pick);
    case "input":
    case "textarea":
      return text(field, pick);
    case "slider":
      return slider(pick);
    case "checkbox":
    case "switch":
      return toggle(field, pick);
    case "multi-select":
      return multiSelect(field, pick);
    case "tag-select":
      return tagSelect(pick);
    case "error":
      return { node: element("div", ""), show: () => {} };
  }
}

function radio(field: Field, pick: Pick): Control {
  const { node, boxes } = optionList("radio", field.options);
  node.role = "radiogroup";
  for (const box of boxes) {
    box.name = `field ${field.name}`;
    box.onchange = () => pick(box.value);
  }
  const show = (now: Field): void => {
    const chosen = indexOfValue(now);
    for (const [index, box] of boxes.entries()) {
      box.checked = index === chosen;
    }
  };
  return { node, show };
}

function dropdown(field: Field, pick: Pick): Control {
  const empty = Object.assign(new Option(), { disabled: true, hidden: true });
  const options = field.options.map(({ name, value }) =>
    Object.assign(new Option(name, value ?? ""), { disabled: value === null }),
  );
  const node = element("select", "", empty, ...options);
  node.onchange = () => pick(node.value);
  const show = (now: Field): void => {
    empty.text = now.value || now.placeholder || "Select an option";
    node.selectedIndex = indexOfValue(now) + 1;
  };
  return { node, show };
}

function text(field: Field, pick: Pick): Control {
  const type = field.masked ? "password" : field.type === "number" ? "number" : "text";
  const node =
    field.form_type === "textarea"
      ? element("textarea", field.masked ? "masked" : "")
      : Object.assign(input(type), { step: "any" });
  const box = new TextBox(node, pick);
  const show = (now: Field): void => {
    node.placeholder = now.masked && now.has_value ? "••••••••" : now.placeholder;
    if (type === "number") {
      Object.assign(node, { min: now.min ?? "", max: now.max ?? "" });
    }
    // The server never returns a masked value, so the box keeps what was typed.
    if (!now.masked || now.origin !== "chosen") {
      box.show(now.value ?? "");
    }
  };
  return { node, show };
}

function slider(pick: Pick): Control {
  const range = input("range");
  const number = element("output", "");
  let isDragged = false;
  range.oninput = () => {
    number.value = range.value;
  };
  range.onchange = () => pick(range.value);
  range.onpointerdown = () => {
    isDragged = true;
    const release = (): void => {
      isDragged = false;
    };
    window.addEventListener("pointerup", release, { once: true });
  };
  const show = ({ min, max, value }: Field): void => {
    if (!isDragged) {
      Object.assign(range, { min: min ?? 0, max: max ?? 100, value: value || (min ?? 0) });
      number.value = value ?? "";
    }
  };
  return { node: element("div", "slider", range, number), show };
}

function toggle(field: Field, pick: Pick): Control {
  const box = input("checkbox");
  const isSwitch = field.form_type === "switch";
  if (isSwitch) {
    box.role = "switch";
  }
  box.onchange = () => pick(String(box.checked));
  const show = ({ value }: Field): void => {
    box.checked = value === "true";
  };
  return { node: element("label", "option", box, isSwitch ? "" : field.label), show };
}

function multiSelect(field: Field, pick: Pick): Control {
  const { node, boxes } = optionList("checkbox", field.options);
  node.role = "group";
  node.onchange = () =>
    pick(JSON.stringify(boxes.filter((box) => box.checked).map((box) => box.value)));
  const show = ({ value }: Field): void => {
    const items = itemsOf(value) ?? [];
    for (const box of boxes) {
      box.checked = !box.disabled && items.includes(box.value);
    }
  };
  return { node, show };
}

function tagSelect(pick: Pick): Control {
  const tags = element("span", "tags");
  const entry = Object.assign(input("text"), { placeholder: "Type a value, then Enter" });
  let items: string[] = [];
  const draw = (next: string[]): void => {
    items = next;
    const buttons = items.map((item, index) => {
      const remove = button("tag", `${item} ×`, () => {
        entry.focus();
        change(items.toSpliced(index, 1));
      });
      remove.ariaLabel = `Remove ${item}`;
      return remove;
    });
    tags.replaceChildren(...buttons);
  };
  const change = (next: string[]): void => {
    draw(next);
    pick(JSON.stringify(next));
  };
  entry.onkeydown = ({ key, isComposing }) => {
    if (key === "Enter" && !isComposing && entry.value.trim() !== "") {
      change([...items, entry.value.trim()]);
      entry.value = "";
    } else if (key === "Backspace" && entry.value === "" && items.length > 0) {
      change(items.slice(0, -1));
    }
  };
  const show = ({ value }: Field): void => {
    const next = itemsOf(value) ?? [];
    if (JSON.stringify(next) !== JSON.stringify(items)) {
      draw(next);
    }
  };
  return { node: element("div", "tag-select", tags, entry), show };
}

function optionList(
  type: "radio" | "checkbox",
  options: FieldOption[],
): { node: HTMLElement; boxes: HTMLInputElement[] } {
  const node = element("div", "options");
  const boxes = options.map(({ name, value, description }) => {
    const box = Object.assign(input(type), { value: value ?? "", disabled: value === null });
    const note = value === null ? "value unknown" : description;
    const caption = element("span", "", name, note && element("small", "", note));
    node.append(element("label", "option", box, caption));
    return box;
  });
  return { node, boxes };
}

/** Two texts of one list can differ in their spaces. */
function indexOfValue({ type, options, value }: Field): number {
  const plain = (text: string): string =>
    type === "list(string)" ? JSON.stringify(itemsOf(text) ?? text) : text;
  return options.findIndex(
    (option) => option.value !== null && value !== null && plain(option.value) === plain(value),
  );
}

function itemsOf(value: string | null): string[] | undefined {
  try {
    const list: unknown = JSON.parse(value ?? "");
    return Array.isArray(list) ? list.map(String) : undefined;
  } catch {
    return undefined;
  }
}
