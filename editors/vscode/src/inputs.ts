// Lets the user choose a preset, a test's run, the value of a parameter or variable, or the owner.

import * as vscode from "vscode";
import type { Input, InputKind, Status } from "./protocol";
import type { Server } from "./server";
import { describeTemplate } from "./summary";

/** Null stands for the default. */
interface Choice extends vscode.QuickPickItem {
  value: string | null;
}

const byDefault: Choice = { label: "Default", value: null };
const nouns = {
  parameters: "parameter",
  variables: "variable",
  ownership: "trait of the workspace",
};

export async function chooseNamed(
  server: Server,
  status: Status,
  kind: "preset" | "run",
): Promise<void> {
  const [names, current] = [
    status[`${kind}s`] ?? [],
    status[kind] ?? status.unmatched?.[kind] ?? null,
  ];
  if (names.length === 0 && current === null) {
    const message =
      kind === "run" ? "No test runs this module." : "This template declares no preset.";
    void vscode.window.showInformationMessage(message);
    return;
  }
  const items = names.map((name) => ({
    label: name,
    description: name === current ? "current" : "",
    value: name,
  }));
  const choice = await vscode.window.showQuickPick<Choice>([...items, byDefault], {
    title: `Analyse ${describeTemplate(status)} with a ${kind}`,
  });
  if (choice) {
    await server.choices.setNamed(status.root, kind, choice.value ?? false);
    await server.sendSettings();
  }
}

/** Asks which input too, unless `name` tells. False if the user backs out. */
export async function chooseInput(
  server: Server,
  status: Status,
  kind: InputKind,
  name?: string,
): Promise<boolean> {
  const inputs: Input[] = status[kind] ?? [];
  if (inputs.length === 0) {
    void vscode.window.showInformationMessage(`This template declares no ${nouns[kind]}.`);
    return false;
  }
  const items = inputs.map((input) => ({
    label: input.displayName ?? input.name,
    description: describeValue(input),
    input,
  }));
  const title = `Choose a ${nouns[kind]} of ${describeTemplate(status)}`;
  const input =
    inputs.find((each) => each.name === name) ??
    (await vscode.window.showQuickPick(items, { title }))?.input;
  if (!input) {
    return false;
  }
  const objection = (text: string): Promise<string | null> =>
    server.objection(status.root, kind, input.name, text);
  const value = await chooseValue(input, objection);
  if (value === undefined) {
    return false;
  }
  // Even an option can fail a `validation`.
  const reason = value !== null && (await objection(value));
  if (reason) {
    void vscode.window.showErrorMessage(reason);
    return false;
  }
  await server.choices.setValue(status.root, kind, input.name, value);
  await server.sendSettings();
  return true;
}

export async function resetChoices(server: Server, status: Status): Promise<void> {
  await server.choices.reset(status.root);
  await server.sendSettings();
}

export function describeValue(input: Input): string {
  return input.isMissing
    ? "needs a value"
    : (input.value ?? (input.isSecret ? "(not shown)" : "unknown"));
}

/** `objection` tells why a value would be refused. */
async function chooseValue(
  input: Input,
  objection: (value: string) => Promise<string | null>,
): Promise<string | null | undefined> {
  const title = `Value of ${input.name}`;
  const options = input.options.map(({ name, value }) => ({
    label: name,
    description: value === name ? "" : value,
    value,
  }));
  const picksSeveral = input.isMultiSelect && input.isClosed;
  const other = { label: picksSeveral ? "Select values…" : "Enter a value…", value: null };
  const choices: Choice[] = [
    ...(input.isMultiSelect ? [] : options),
    ...(input.isClosed && !picksSeveral ? [] : [other]),
    ...(input.isMissing ? [] : [byDefault]),
  ];
  const isOnlyChoice = choices.length === 1 && choices[0] === other;
  const choice = isOnlyChoice ? other : await vscode.window.showQuickPick(choices, { title });
  if (choice !== other) {
    return choice?.value;
  }
  if (picksSeveral) {
    const items = options.map((each) => ({
      ...each,
      picked: input.value?.includes(JSON.stringify(each.value)) ?? false,
    }));
    const picked = await vscode.window.showQuickPick(items, { title, canPickMany: true });
    return picked && JSON.stringify(picked.map((each) => each.value));
  }
  return vscode.window.showInputBox({
    title,
    value: input.value ?? "",
    password: input.isSecret ?? false,
    // A secret is often fetched from another window.
    ignoreFocusOut: true,
    validateInput: objection,
  });
}
