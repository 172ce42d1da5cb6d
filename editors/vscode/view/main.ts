// The Script order view: a header with the legend and the zoom, over what the extension last sent.

import type { Notice, OrderContent } from "../src/viewPage";
import { drawLine } from "./diagram";
import { element, post, svgElement } from "./elements";
import { drawOrder } from "./order";

const title = element("h1", "");
const page = element("div", "page");
const viewport = element("main", "", page);
let zoom = 1;
let shown = "";

const controls = element(
  "nav",
  "",
  legendEntry("success", "after success"),
  legendEntry("completion", "after completion"),
  legendEntry("sync", "sync wait"),
  zoomButton("−", "Zoom out", () => zoom / 1.25),
  zoomButton("+", "Zoom in", () => zoom * 1.25),
  zoomButton("Fit", "Fit to the width", () => {
    setZoom(1);
    const widths = [...page.querySelectorAll(".diagram")].map((each) => each.clientWidth);
    return Math.min(1, (room() - 1) / Math.max(1, ...widths));
  }),
);
document.body.append(element("header", "", title, controls), viewport);
window.addEventListener("message", (event: MessageEvent<OrderContent | Notice>) =>
  show(event.data),
);
post({ kind: "ready" });

function show(message: OrderContent | Notice): void {
  // Most edits leave the order as it was.
  const key = JSON.stringify(message);
  if (key === shown) {
    return;
  }
  shown = key;
  const { scrollLeft, scrollTop } = viewport;
  page.replaceChildren();
  if (message.kind === "order") {
    title.replaceChildren(message.name, element("small", "", message.inputs));
    drawOrder(page, message.order, room());
  } else {
    title.replaceChildren();
    page.append(element("p", "", message.text));
  }
  viewport.scrollTo(scrollLeft, scrollTop);
}

/** The width that a diagram can take without scrolling. */
function room(): number {
  return page.clientWidth;
}

function legendEntry(kind: string, label: string): HTMLElement {
  const route = [0, 32].map((x) => ({ x, y: 6 }));
  const sample = svgElement("svg", { width: 32, height: 12 }, drawLine(route, kind));
  return element("span", "legend", sample, label);
}

function zoomButton(label: string, description: string, next: () => number): HTMLElement {
  const button = element("button", "zoom", label);
  button.title = description;
  button.onclick = () => setZoom(next());
  return button;
}

function setZoom(factor: number): void {
  zoom = Math.min(2, Math.max(0.1, factor));
  page.style.setProperty("--zoom", String(zoom));
}
