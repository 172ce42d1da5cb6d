// Places the boxes and arrows of one diagram with dagre.

import {
  type EdgeLabel,
  Graph,
  type GraphLabel,
  layout,
  type NodeLabel,
  type Point,
} from "@dagrejs/dagre";
import type { Arrow, Box, Diagram } from "./lanes";

export interface Size {
  width: number;
  height: number;
}

export interface Placement extends Size {
  corner(box: Box): Point;
  route(arrow: Arrow): Point[];
}

const spacing = { nodesep: 12, edgesep: 10, ranksep: 44, marginx: 4, marginy: 4 };

/** Time runs downwards, unless that is wider than `room` and running rightwards is narrower. */
export function place(diagram: Diagram, sizes: Map<Box, Size>, room: number): Placement {
  const downwards = placeTowards("TB", diagram, sizes);
  if (downwards.width <= room) {
    return downwards;
  }
  const rightwards = placeTowards("LR", diagram, sizes);
  return rightwards.width < downwards.width ? rightwards : downwards;
}

function placeTowards(rankdir: "TB" | "LR", diagram: Diagram, sizes: Map<Box, Size>): Placement {
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>({ multigraph: true });
  // Centred, the first script of a tall diagram would be screens away from its top.
  const align = rankdir === "LR" ? { align: "UL" as const } : {};
  graph.setGraph({ rankdir, ...align, ...spacing });
  // Among equals, dagre puts first what it was given last.
  for (const [box, size] of [...sizes].reverse()) {
    graph.setNode(box.id, { ...size });
  }
  for (const { from, to, dependency } of diagram.arrows.toReversed()) {
    graph.setEdge(from.id, to.id, {}, dependency.kind);
  }
  layout(graph);
  const { width = 0, height = 0 } = graph.graph();
  return {
    width,
    height,
    corner(box) {
      const { x = 0, y = 0, width, height } = graph.node(box.id);
      return { x: x - width / 2, y: y - height / 2 };
    },
    route({ from, to, dependency }) {
      const points = graph.edge(from.id, to.id, dependency.kind).points ?? [];
      const [start, end] = [graph.node(from.id), graph.node(to.id)];
      const leadsRight = rankdir === "LR" && (start.x ?? 0) < (end.x ?? 0);
      // dagre aims at a box's centre, so a steep arrow would cross the boxes above and below it.
      return leadsRight
        ? [...port(start, 1), ...points.slice(1, -1), ...port(end, -1).reverse()]
        : points;
    },
  };
}

/** The middle of a box's right (1) or left (-1) side, and a point a little way out from there. */
function port({ x = 0, y = 0, width }: NodeLabel, side: 1 | -1): Point[] {
  return [0, 12].map((distance) => ({ x: x + side * (width / 2 + distance), y }));
}
