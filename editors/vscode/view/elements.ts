// The parts of the page. Names reach it only as text nodes and attribute values.

import type { Location } from "vscode-languageclient";
import type { Script } from "../src/protocol";
import type { FromView } from "../src/viewPage";

const editor = acquireVsCodeApi();

export function post(message: FromView): void {
  editor.postMessage(message);
}

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

export function svgElement(
  tag: keyof SVGElementTagNameMap,
  attributes: Record<string, string | number>,
  ...children: (Node | string)[]
): SVGElement {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) {
    made.setAttribute(name, String(value));
  }
  made.append(...children);
  return made;
}

export function input(type: string): HTMLInputElement {
  return Object.assign(element("input", ""), { type });
}

export function button(className: string, label: string, act: () => void): HTMLButtonElement {
  return Object.assign(element("button", className, label), { onclick: act });
}

/** A button that opens a place in the editor. A function gives a place that moves with edits. */
export function link(
  className: string,
  place: Location | null | (() => Location | null),
  ...children: (Node | string)[]
): HTMLButtonElement {
  const locate = typeof place === "function" ? place : () => place;
  const made = element("button", className, ...children);
  made.disabled = locate() === null;
  made.onclick = () => {
    const location = locate();
    if (location) {
      post({ kind: "open", location });
    }
  };
  return made;
}

/** A part of a page that is drawn again only when its data change, so that it keeps the focus. */
export class Slot {
  readonly node: HTMLElement;
  private shown: string | undefined;

  constructor(className: string) {
    this.node = element("div", className);
  }

  show(data: unknown, draw: () => (Node | string)[]): void {
    const key = JSON.stringify(data);
    if (key !== this.shown) {
      this.shown = key;
      this.node.replaceChildren(...draw());
    }
  }
}

const modulePath = /^((?:module\.[^.[]+(?:\[(?:\d+|"(?:[^"\\]|\\.)*")\])?\.)*)(?:coder_script\.)?/;

/** A script by its name, under its module. Its agent is told where that is not the lane's. */
export function scriptLink(
  address: string,
  script: Script | undefined,
  laneAgent: string | null,
): HTMLButtonElement {
  const [prefix = "", module = ""] = modulePath.exec(address) ?? [];
  const button = link("script", script?.location ?? null, address.slice(prefix.length));
  if (module) {
    button.prepend(element("small", "", module.slice(0, -1)));
  }
  if (script && script.agent !== laneAgent) {
    button.append(element("small", "", `on ${script.agent ?? "an unknown agent"}`));
  }
  for (const remark of script?.remarks ?? []) {
    button.append(element("small", "remark", ...withCode(remark)));
  }
  button.dataset.address = address;
  button.title = [address, script?.log?.replaceAll("`", "") ?? []].flat().join("\n");
  return button;
}

/** The server puts names between backticks. */
export function withCode(text: string): (Node | string)[] {
  const parts = text.split(/`([^`]+)`/);
  return parts.map((part, index) => (index % 2 === 1 ? element("code", "", part) : part));
}
