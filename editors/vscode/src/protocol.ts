// What coder-ls speaks beyond standard LSP.

import type { Location } from "vscode-languageclient";

/** The requests, each of which takes a text document and answers null outside every root. */
export interface Answers {
  "coder-ls/status": Status;
  "coder-ls/order": Order;
}

export type EngineCommand = "coder-ls.get" | "coder-ls.plan";

export interface Status {
  root: string;
  role: "template" | "plainRoot" | "module";
  engine: "terraform" | "tofu" | "auto";
  preset: string | null;
  presets: string[];
  parameters: Parameter[];
  missingModules: string[];
  plan: Plan | null;
}

export interface Parameter {
  name: string;
  displayName: string | null;
  value: string | null;
  isChosen: boolean;
  options: { name: string; value: string }[];
}

export interface Plan {
  origin: "local" | "elsewhere";
  ageSeconds: number | null;
  isStale: boolean;
}

export interface Order {
  root: string;
  text: string;
  scripts: Script[];
  dependencies: Dependency[];
  unknown: Unknown[];
}

export type Phase = "start" | "stop";

export interface Script {
  address: string;
  phase: Phase | null;
  agent: string | null;
  location: Location;
}

export interface Dependency {
  run: string;
  after: string;
  requires: "success" | "completion";
  phase: Phase;
  onCycle: boolean;
  /** The rule that declares it. */
  location: Location;
}

export interface Unknown {
  address: string;
  reason: string;
  location: Location | null;
}
