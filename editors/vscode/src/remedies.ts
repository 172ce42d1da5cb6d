// The server says what would help in words that suit any editor. This offers it as a command.

import * as vscode from "vscode";
import { documentSelector } from "./documents";

const download = { title: "Download Modules", command: "coder-ls.runGet" };
const plan = { title: "Plan Template", command: "coder-ls.runPlan" };
const setVariable = { title: "Set Variable", command: "coder-ls.setVariable" };

const byCode = new Map([
  ["missing-variable-value", setVariable],
  ["plan-failed", plan],
  ["plan-out-of-date", plan],
]);

const byAdvice = [
  { advice: /Downloading the modules can tell\.$/gm, ...download },
  { advice: /(A|a new) plan can tell\.$/gm, ...plan },
];

export function registerQuickFixes(): vscode.Disposable {
  return vscode.languages.registerCodeActionsProvider(
    documentSelector,
    {
      provideCodeActions: (document, _, { diagnostics }) =>
        diagnostics.flatMap((each) => quickFix(document, each) ?? []),
    },
    { providedCodeActionKinds: [vscode.CodeActionKind.QuickFix] },
  );
}

function quickFix(
  document: vscode.TextDocument,
  diagnostic: vscode.Diagnostic,
): vscode.CodeAction | undefined {
  const remedy = diagnostic.source === "coder-ls" && byCode.get(String(diagnostic.code));
  if (!remedy) {
    return undefined;
  }
  const marked = document.getText(diagnostic.range).replaceAll('"', "");
  const action = new vscode.CodeAction(remedy.title, vscode.CodeActionKind.QuickFix);
  action.command = { ...remedy, arguments: [document.uri, marked] };
  action.diagnostics = [diagnostic];
  return action;
}

/** Puts a link to the command after each piece of advice. */
export function linkAdvice(hover: vscode.Hover, file: vscode.Uri): void {
  // A link's query is decoded twice on its way to the command.
  const query = encodeURIComponent(encodeURIComponent(JSON.stringify([file.toString()])))
    .replaceAll("(", "%28")
    .replaceAll(")", "%29");
  for (const part of hover.contents.filter((each) => each instanceof vscode.MarkdownString)) {
    for (const { advice, title, command } of byAdvice) {
      part.value = part.value.replace(
        advice,
        (text) => `${text} [${title}](command:${command}?${query})`,
      );
    }
    part.isTrusted = { enabledCommands: byAdvice.map((each) => each.command) };
  }
}
