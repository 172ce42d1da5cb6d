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
  graph.setGraph({ rankdir, nodesep: 14, edgesep: 12, ranksep: 44, marginx: 4, marginy: 4 });
  for (const [box, size] of sizes) {
    graph.setNode(box.id, { ...size });
  }
  for (const { from, to, dependency } of diagram.arrows) {
    graph.setEdge(from.id, to.id, {}, dependency.requires);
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
    route: ({ from, to, dependency }) =>
      graph.edge(from.id, to.id, dependency.requires).points ?? [],
  };
}
