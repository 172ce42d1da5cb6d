// Sorts an order into what is drawn: a lane per agent and occasion, each with its connected graphs.

import { Graph, graphlib } from "@dagrejs/dagre";
import type { Location } from "vscode-languageclient";
import type { Order, Script } from "../src/protocol";

export interface Lane {
  agent: string | null;
  occasion: string;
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

/** A rule's dependency, or a wait through sync. */
export interface Dependency {
  run: string;
  after: string;
  kind: "success" | "completion" | "sync";
  /** What is waited for, such as "success". */
  awaited: string;
  onCycle: boolean;
  isRefused: boolean;
  location: Location;
}

const firstOccasions = ["on start", "on stop"];

export function lanesOf(order: Order): Lane[] {
  const scripts = [...order.agentScripts, ...order.scripts];
  const dependencies = dependenciesOf(order);
  const ordered = new Set(dependencies.flatMap(({ run, after }) => [run, after]));
  const names = [...new Set(scripts.map((script) => script.agent))].filter((it) => it !== null);
  const occasions = new Set([...firstOccasions, ...scripts.map((script) => script.occasion)]);
  const lanes: Lane[] = [];
  for (const agent of [...names.sort(), null]) {
    for (const occasion of occasions) {
      const own = scripts.filter((it) => it.agent === agent && it.occasion === occasion);
      const addresses = new Set(own.map((script) => script.address));
      lanes.push({
        agent,
        occasion,
        diagrams: diagramsOf(dependencies.filter(({ run }) => addresses.has(run))),
        unordered: own.filter((script) => !ordered.has(script.address)),
      });
    }
  }
  return lanes.filter((lane) => lane.diagrams.length + lane.unordered.length > 0);
}

function dependenciesOf(order: Order): Dependency[] {
  return [
    ...order.dependencies.map((it) => ({ ...it, kind: it.requires, awaited: it.requires })),
    ...order.waits.map((it) => ({
      ...it,
      kind: "sync" as const,
      awaited: `the unit ${it.unit}${it.timeout ? ` (at most ${it.timeout})` : ""}`,
      isRefused: false,
    })),
  ];
}

function diagramsOf(dependencies: Dependency[]): Diagram[] {
  const boxes = boxesOf(dependencies);
  const arrows = new Map<string, Arrow>();
  const graph = new Graph();
  for (const dependency of dependencies) {
    const [from, to] = [boxes.get(dependency.after), boxes.get(dependency.run)];
    if (from && to) {
      arrows.set(JSON.stringify([from.id, to.id, dependency.kind]), { from, to, dependency });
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
  const ends = dependencies.flatMap(({ run, after, kind, location }) => {
    const rule = JSON.stringify([kind, location.uri, location.range.start]);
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
