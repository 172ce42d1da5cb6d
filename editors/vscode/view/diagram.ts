// Draws one connected graph: boxes as HTML, so that the browser measures their text, over arrows.

import type { Point } from "@dagrejs/dagre";
import { element, post, svgElement } from "./elements";
import type { Arrow, Box, Diagram } from "./lanes";
import { place } from "./layout";

/** `parent` must be on the page, and `room` is the width that is there without scrolling. */
export function drawDiagram(
  parent: HTMLElement,
  diagram: Diagram,
  drawScript: (address: string) => HTMLElement,
  room: number,
): void {
  const boxes = new Map(diagram.boxes.map((box) => [box, drawBox(box, drawScript)]));
  const canvas = parent.appendChild(element("div", "diagram", ...boxes.values()));
  const sizes = new Map(
    [...boxes].map(([box, drawn]) => [
      box,
      { width: drawn.offsetWidth, height: drawn.offsetHeight },
    ]),
  );
  const placement = place(diagram, sizes, room);
  const { width, height } = placement;
  const arrows = new Map(
    diagram.arrows.map((arrow) => [arrow, drawArrow(arrow, placement.route(arrow))]),
  );
  canvas.prepend(svgElement("svg", { width, height }, ...arrows.values()));

  const highlight = (box: Box | undefined): void => {
    canvas.classList.toggle("has-highlight", box !== undefined);
    for (const [{ from, to }, drawn] of arrows) {
      drawn.classList.toggle("highlighted", from === box || to === box);
    }
  };
  for (const [box, drawn] of boxes) {
    const { x, y } = placement.corner(box);
    drawn.style.translate = `${x}px ${y}px`;
    drawn.onmouseenter = () => highlight(box);
    drawn.onmouseleave = () => highlight(undefined);
  }
}

function drawBox(box: Box, drawScript: (address: string) => HTMLElement): HTMLElement {
  const addresses = box.addresses.toSorted(new Intl.Collator("en", { numeric: true }).compare);
  const drawn = element("div", box.onCycle ? "box cycle" : "box", ...addresses.map(drawScript));
  const columns = Math.min(3, Math.ceil(addresses.length / 8));
  drawn.style.gridTemplateColumns = `repeat(${columns}, auto)`;
  return drawn;
}

function drawArrow({ from, to, dependency }: Arrow, route: Point[]): SVGElement {
  const { kind, awaited, onCycle, isRefused, location } = dependency;
  const name = ({ addresses }: Box): string =>
    addresses.length === 1 ? addresses.join() : `${addresses.length} scripts`;
  const fault = onCycle ? "cycle" : isRefused ? "refused" : "";
  const remark = { cycle: ", on a cycle", refused: ", by a rule with an error", "": "" }[fault];
  const drawn = drawLine(route, `${kind} ${fault}`);
  drawn.append(svgElement("title", {}, `${name(to)} after ${awaited} of ${name(from)}${remark}`));
  drawn.setAttribute("role", "button");
  drawn.tabIndex = 0;
  drawn.onclick = () => post({ kind: "open", location });
  drawn.onkeydown = (event) => {
    if (event.key === "Enter") {
      post({ kind: "open", location });
    }
  };
  return drawn;
}

/** A line with rounded bends and an arrowhead. */
export function drawLine(route: Point[], className: string): SVGElement {
  const steps = route.map(({ x, y }, index) => {
    const next = route[index + 1];
    if (index === 0 || !next) {
      return `${index === 0 ? "M" : "L"}${x},${y}`;
    }
    return `Q${x},${y} ${(x + next.x) / 2},${(y + next.y) / 2}`;
  });
  const d = steps.join(" ");
  const [before = { x: 0, y: 0 }, tip = before] = route.slice(-2);
  const degrees = (Math.atan2(tip.y - before.y, tip.x - before.x) * 180) / Math.PI;
  return svgElement(
    "g",
    { class: `arrow ${className}` },
    svgElement("path", { class: "target", d }),
    svgElement("path", { class: "line", d }),
    svgElement("polygon", {
      points: "-1,0 -9,-4 -9,4",
      transform: `translate(${tip.x} ${tip.y}) rotate(${degrees})`,
    }),
  );
}
