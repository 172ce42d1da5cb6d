// Lets the user choose a preset or a parameter's value. The choice is kept as a setting.

import * as vscode from "vscode";
import type { Parameter, Status } from "./protocol";
import { section } from "./settings";

/** No value stands for going back to the default. */
interface Choice extends vscode.QuickPickItem {
  value?: string;
}

export async function choosePreset(status: Status): Promise<void> {
  if (status.presets.length === 0 && status.preset === null) {
    void vscode.window.showInformationMessage("This template declares no preset.");
    return;
  }
  const presets = status.presets.map((name) => ({
    label: name,
    description: name === status.preset ? "current" : "",
    value: name,
  }));
  const choice = await vscode.window.showQuickPick<Choice>([...presets, { label: "Default" }], {
    title: "Analyse with a preset",
  });
  if (choice) {
    await save("preset", choice.value);
  }
}

export async function chooseParameter(status: Status): Promise<void> {
  if (status.parameters.length === 0) {
    void vscode.window.showInformationMessage("This template declares no parameter.");
    return;
  }
  const items = status.parameters.map((parameter) => ({
    label: parameter.displayName ?? parameter.name,
    description: parameter.value ?? "unknown",
    parameter,
  }));
  const item = await vscode.window.showQuickPick(items, { title: "Choose a parameter" });
  const choice = item && (await chooseValue(item.parameter));
  if (choice) {
    const saved = vscode.workspace.getConfiguration(section).inspect<object>("parameters");
    const others = hasWorkspace() ? saved?.workspaceValue : saved?.globalValue;
    const values = Object.entries({ ...others, [item.parameter.name]: choice.value }).filter(
      ([, value]) => value !== undefined,
    );
    await save("parameters", values.length > 0 ? Object.fromEntries(values) : undefined);
  }
}

async function chooseValue(parameter: Parameter): Promise<Choice | undefined> {
  const title = `Value of ${parameter.name}`;
  const other: Choice = { label: "Enter a value…" };
  const options = parameter.options.map(({ name, value }) => ({
    label: name,
    description: value,
    value,
  }));
  const choices = [...options, other, { label: "Default" }];
  const choice = await vscode.window.showQuickPick<Choice>(choices, { title });
  if (choice !== other) {
    return choice;
  }
  const value = await vscode.window.showInputBox({ title, value: parameter.value ?? "" });
  return value === undefined ? undefined : { ...other, value };
}

async function save(name: string, value: unknown): Promise<void> {
  const { Workspace, Global } = vscode.ConfigurationTarget;
  const target = hasWorkspace() ? Workspace : Global;
  await vscode.workspace.getConfiguration(section).update(name, value, target);
}

function hasWorkspace(): boolean {
  return vscode.workspace.workspaceFolders !== undefined;
}
