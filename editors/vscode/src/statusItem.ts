// The status bar item: the template, engine, inputs and plan's age, with the commands a click away.

import * as vscode from "vscode";
import type { CurrentTemplate } from "./currentTemplate";
import { describeValue } from "./inputs";
import type { Status } from "./protocol";
import { coalesced } from "./refresh";
import type { Server } from "./server";
import { describeEngine, describeInputs, describePlan, describeTemplate } from "./summary";

export function createStatusItem(server: Server, current: CurrentTemplate): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Left);
  item.name = "coder-ls";
  item.command = {
    title: "Show Commands",
    command: "workbench.action.quickOpen",
    arguments: [">coder-ls: "],
  };
  const refresh = coalesced(async () => {
    const isInView = await current.isAnyInView();
    const status = isInView && (await current.status());
    if (isInView && server.failure) {
      showFailure(item, server.failure);
    } else if (status) {
      showStatus(item, status);
    } else {
      item.hide();
    }
  });
  // A plan ages without any event.
  const timer = setInterval(refresh, 60_000);
  refresh();
  return vscode.Disposable.from(item, server.onDidChange(refresh), current.onDidChange(refresh), {
    dispose: () => clearInterval(timer),
  });
}

function showStatus(item: vscode.StatusBarItem, status: Status): void {
  const parts = [
    describeTemplate(status),
    describeEngine(status),
    describeInputs(status),
    describePlan(status.plan),
  ];
  const needsAttention = status.missingModules.length > 0 || status.plan?.isStale;
  // In a name, `$(…)` would turn into an icon.
  const text = parts.join(" · ").replaceAll("$(", "\\$(");
  item.text = `$(${needsAttention ? "warning" : "type-hierarchy-sub"}) ${text}`;
  item.tooltip = [
    `coder-ls: ${vscode.workspace.asRelativePath(vscode.Uri.parse(status.root))}`,
    ...[...status.parameters, ...(status.variables ?? [])]
      .filter((input) => input.isChosen || input.isMissing)
      .map((input) => `${input.name}: ${describeValue(input)}`),
    ...Object.entries(status.unmatched ?? {}).flatMap(([kind, name]) =>
      name === null ? [] : `There is no ${kind} ${name} here, so it does not apply`,
    ),
    ...status.missingModules.map((address) => `${address} is not downloaded`),
    ...(status.uncheckedProviders ?? []).map(
      (name) => `The blocks of ${name} are unchecked; run \`coder-ls get --providers\``,
    ),
    ...(vscode.workspace.isTrusted
      ? []
      : ["Restricted Mode: nothing is downloaded, and no engine is run"]),
  ].join("\n");
  item.backgroundColor = undefined;
  item.show();
}

function showFailure(item: vscode.StatusBarItem, reason: string): void {
  item.text = "$(error) coder-ls stopped";
  item.tooltip = reason;
  item.backgroundColor = new vscode.ThemeColor("statusBarItem.errorBackground");
  item.show();
}
