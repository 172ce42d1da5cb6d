// Draws a whole order: what is wrong or unknown first, then the lanes.

import type { Absence, Order } from "../src/protocol";
import { drawDiagram } from "./diagram";
import { element, link, scriptLink, withCode } from "./elements";
import { type Lane, lanesOf } from "./lanes";

/** Beyond this, laying out takes seconds and the arrows hide each other. */
const arrowLimit = 600;
/** More would push the order out of sight. */
const errorLimit = 3;

export function drawOrder(page: HTMLElement, order: Order, room: number): void {
  if (order.errors.length > 0) {
    page.append(drawErrors(order.errors));
  }
  if (order.restsOnPlan) {
    const note = element("small", "", "for what the files alone do not tell");
    page.append(element("h2", "", "This order rests on a plan", note));
  }
  if (order.unknown.length > 0) {
    page.append(drawAbsences("unknown", "Unknown", "may add scripts or waits", order.unknown));
  }
  const lanes = lanesOf(order);
  const arrows = lanes.flatMap((lane) => lane.diagrams).flatMap((diagram) => diagram.arrows);
  if (arrows.length > arrowLimit) {
    const text = `${arrows.length} arrows are too many to draw, so the order is listed.`;
    page.append(element("p", "", text), element("pre", "", order.text));
  } else if (lanes.length === 0) {
    page.append(element("p", "", order.unknown.length > 0 ? "No script is known." : "No scripts."));
  } else {
    for (const lane of lanes) {
      drawLane(page, lane, order, room);
    }
  }
  if (order.switchedOff.length > 0) {
    page.append(drawAbsences("off", "Switched off", "with these inputs", order.switchedOff));
  }
}

function drawErrors(errors: Order["errors"]): HTMLElement {
  const entries = errors
    .slice(0, errorLimit)
    .map(({ message, location }) => link("error", location, ...withCode(message)));
  const count = errors.length === 1 ? "An error keeps" : `${errors.length} errors keep`;
  const heading = element("h2", "", `${count} this order from running`);
  return element("section", "", heading, element("div", "row", ...entries));
}

function drawAbsences(kind: string, title: string, note: string, parts: Absence[]): HTMLElement {
  const entries = parts.map(({ address, reason, location }) =>
    link(kind, location, address, element("small", "", ...withCode(reason))),
  );
  const heading = element("h2", "", title, element("small", "", note));
  return element("section", "", heading, element("div", "row", ...entries));
}

function drawLane(page: HTMLElement, lane: Lane, order: Order, room: number): void {
  const all = [...order.agentScripts, ...order.scripts];
  const scripts = new Map(all.map((script) => [script.address, script]));
  const drawScript = (address: string): HTMLElement => {
    const drawn = scriptLink(address, scripts.get(address), lane.agent);
    if (order.agentScripts.some((script) => script.address === address)) {
      drawn.append(element("small", "", ...withCode("for rules, make it a `coder_script`")));
    }
    return drawn;
  };
  const occasion = lane.occasion.replace(/^./, (first) => first.toUpperCase());
  const heading = element("h2", "", occasion, element("small", "", lane.agent ?? "agent unknown"));
  const diagrams = element("div", "diagrams");
  const section = page.appendChild(element("section", "lane", heading, diagrams));
  for (const diagram of lane.diagrams) {
    drawDiagram(diagrams, diagram, drawScript, room);
  }
  if (lane.unordered.length > 0) {
    const boxes = lane.unordered.map(({ address }) => element("div", "box", drawScript(address)));
    section.append(
      element("h3", "", order.unknown.length > 0 ? "No known order" : "Not ordered"),
      element("div", "row", ...boxes),
    );
  }
}
