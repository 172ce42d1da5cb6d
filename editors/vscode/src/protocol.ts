// What coder-ls speaks beyond standard LSP.

import type { Location } from "vscode-languageclient";

/** The requests, each of which takes a text document and answers null outside every root. */
export interface Answers {
  "coder-ls/status": Status;
  "coder-ls/order": Order;
  "coder-ls/form": Form;
}

export interface DidAnalyse {
  root: string;
  /** The files that its `templatefile` calls read, outside downloaded modules. */
  templateFiles: string[];
}

export interface RenderedScript {
  address: string;
  /** With each part that is unknown or secret named between `‹` and `›`. */
  text: string;
  /** The program that the shebang names, or else `sh` or `powershell`. */
  interpreter: string;
  /** Why parts are unknown, and what the rest assumes. */
  notes: string[];
}

export type EngineCommand = "coder-ls.get" | "coder-ls.getProviders" | "coder-ls.plan";

export interface Status {
  root: string;
  role: "template" | "plainRoot" | "module";
  engine: "terraform" | "tofu" | "auto";
  /** The one that applies, as is `run`. */
  preset: string | null;
  presets: string[];
  /** Of the module's tests, where it has any. */
  run?: string | null;
  runs?: string[];
  /** What is chosen or set, though the root has nothing of that name. */
  unmatched?: { preset: string | null; run: string | null };
  parameters: Input[];
  variables?: Input[];
  /** The owner's name, their groups, and whether the workspace is a prebuild. */
  ownership: Input[];
  missingModules: string[];
  /** The providers whose blocks are not checked, for want of a schema. */
  uncheckedProviders?: string[];
  plan: Plan | null;
}

export type InputKind = "parameters" | "variables" | "ownership";

/** A parameter or a root variable. A flag that is false is left out. */
export interface Input {
  name: string;
  /** Of a parameter. */
  displayName?: string | null;
  /** Null where it is unknown or secret. */
  value: string | null;
  isChosen: boolean;
  options: { name: string; value: string }[];
  /** It takes nothing but its options. */
  isClosed?: true;
  /** A parameter whose value is a JSON list of options. */
  isMultiSelect?: true;
  isSecret?: true;
  /** A variable for which a plan would find no value. */
  isMissing?: true;
}

/** An entry of the setting `choices`. False and null stand for the default. */
export interface TemplateChoices {
  preset?: string | false;
  run?: string | false;
  parameters?: Record<string, string | null>;
  variables?: Record<string, string | null>;
  ownership?: Record<string, string | null>;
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
  /** An agent's `startup_script` and `shutdown_script`. */
  agentScripts: Script[];
  waits: Wait[];
  unknown: Absence[];
  switchedOff: Absence[];
  /** What keeps the order from running, however the settings rate it. */
  errors: { message: string; location: Location | null }[];
  /** Those of the root, its modules and its variables, and those that they read by name. */
  files: string[];
  /** Whether a part of it is known only from a plan's facts. */
  restsOnPlan: boolean;
}

export type Phase = "start" | "stop";

export interface Script {
  address: string;
  phase: Phase | null;
  agent: string | null;
  /** Such as "on start" or "on a schedule". */
  occasion: string;
  /** Of its schedule, its time-out and login. Like `log`, each completes a sentence. */
  remarks: string[];
  log: string | null;
  location: Location;
}

export interface Dependency {
  run: string;
  after: string;
  requires: "success" | "completion";
  phase: Phase;
  onCycle: boolean;
  /** Its rule has an error. */
  isRefused: boolean;
  /** The rule that declares it. */
  location: Location;
}

/** A part of `run` waits, through `coder exp sync`, for a unit that `after` completes. */
export interface Wait {
  run: string;
  after: string;
  unit: string;
  timeout: string | null;
  onCycle: boolean;
  /** Where the unit is wanted. */
  location: Location;
}

export interface Absence {
  address: string;
  reason: string;
  location: Location | null;
}

/** The form that Coder shows to someone who creates a workspace. */
export interface Form {
  root: string;
  text: string;
  /** Whom it is shown to. */
  owner: string;
  groups: string[];
  preset: string | null;
  parameters: Field[];
  presets: Preset[];
  tags: Record<string, string | null>;
  /** The errors of the whole form. */
  problems: Remark[];
  /** What is missing, such as a module that is not downloaded. */
  unknown: Remark[];
}

export interface Field {
  name: string;
  display_name: string | null;
  /** Markdown. */
  description: string;
  type: "string" | "number" | "bool" | "list(string)";
  form_type:
    | "radio"
    | "dropdown"
    | "input"
    | "textarea"
    | "slider"
    | "checkbox"
    | "switch"
    | "multi-select"
    | "tag-select"
    | "error";
  required: boolean;
  mutable: boolean;
  ephemeral: boolean;
  /** A list is a JSON array. Null where the value is absent or masked. */
  value: string | null;
  origin: "default" | "chosen" | "preset";
  masked: boolean;
  has_value: boolean;
  options: FieldOption[];
  min: number | null;
  max: number | null;
  disabled: boolean;
  placeholder: string;
  /** The text beside a checkbox. */
  label: string;
  problems: string[];
  /** What coder-ls cannot know of it, and why. */
  unknown: string[];
  location: Location | null;
}

export interface FieldOption {
  name: string;
  value: string | null;
  description: string;
}

export interface Preset {
  name: string;
  description: string;
  default: boolean;
  parameters: Record<string, string | null>;
  location: Location | null;
}

export interface Remark {
  message: string;
  location: Location | null;
}
