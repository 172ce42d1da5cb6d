// Sorts an order into what is drawn: a lane per agent and phase, each with its connected graphs.

import { Graph, graphlib } from "@dagrejs/dagre";
import type { Dependency, Order, Phase, Script } from "../src/protocol";

export interface Lane {
  agent: string | null;
  phase: Phase | null;
  diagrams: Diagram[];
  unordered: Script[];
}

export interface Diagram {
  boxes: Box[];
  arrows: Arrow[];
}

/**
 * Scripts that the same rules order in the same way. With a box for them all, a rule between two
 * modules of a hundred scripts is one arrow and not ten thousand.
 */
export interface Box {
  id: string;
  addresses: string[];
  onCycle: boolean;
}

/** Stands for a dependency of every script in `to` on every script in `from`. */
export interface Arrow {
  from: Box;
  to: Box;
  dependency: Dependency;
}

export function lanesOf(order: Order): Lane[] {
  const agents = new Map(order.scripts.map((script) => [script.address, script.agent]));
  const ordered = new Set(order.dependencies.flatMap(({ run, after }) => [run, after]));
  const unordered = order.scripts.filter((script) => !ordered.has(script.address));
  const lanes: Lane[] = [];
  const names = [...new Set(agents.values())].filter((agent) => agent !== null).sort();
  for (const agent of [...names, null]) {
    for (const phase of ["start", "stop", null] as const) {
      const dependencies = order.dependencies.filter(
        (each) => each.phase === phase && (agents.get(each.run) ?? null) === agent,
      );
      lanes.push({
        agent,
        phase,
        diagrams: diagramsOf(dependencies),
        unordered: unordered.filter((script) => script.agent === agent && script.phase === phase),
      });
    }
  }
  return lanes.filter((lane) => lane.diagrams.length + lane.unordered.length > 0);
}

function diagramsOf(dependencies: Dependency[]): Diagram[] {
  const boxes = boxesOf(dependencies);
  const arrows = new Map<string, Arrow>();
  const graph = new Graph();
  for (const dependency of dependencies) {
    const [from, to] = [boxes.get(dependency.after), boxes.get(dependency.run)];
    if (from && to) {
      arrows.set(JSON.stringify([from.id, to.id, dependency.requires]), { from, to, dependency });
      graph.setEdge(from.id, to.id);
      from.onCycle ||= dependency.onCycle;
    }
  }
  return graphlib.alg.components(graph).map((component) => {
    const ids = new Set(component);
    return {
      boxes: [...new Set(boxes.values())].filter((box) => ids.has(box.id)),
      arrows: [...arrows.values()].filter((arrow) => ids.has(arrow.from.id)),
    };
  });
}

/** The box of each address. */
function boxesOf(dependencies: Dependency[]): Map<string, Box> {
  const ends = dependencies.flatMap(({ run, after, requires, location }) => {
    const rule = JSON.stringify([requires, location.uri, location.range.start]);
    return [
      { address: after, tie: `before ${run} ${rule}` },
      { address: run, tie: `after ${after} ${rule}` },
    ];
  });
  const byTies = new Map<string, Box>();
  const byAddress = new Map<string, Box>();
  for (const [address, own] of Map.groupBy(ends, (end) => end.address)) {
    const ties = JSON.stringify(own.map((end) => end.tie).sort());
    const box = byTies.get(ties) ?? { id: `box${byTies.size}`, addresses: [], onCycle: false };
    box.addresses.push(address);
    byTies.set(ties, box);
    byAddress.set(address, box);
  }
  return byAddress;
}
