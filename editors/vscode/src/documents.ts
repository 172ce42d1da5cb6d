// Which documents the server reads. They go by name: the language id depends on other extensions.

import * as vscode from "vscode";

const analysed = [
  { scheme: "file", pattern: "**/*.{tf,tofu,tfvars}" },
  { scheme: "file", pattern: "**/*.{tf,tofu,tfvars}.json" },
  { scheme: "file", pattern: "**/.coder-ls.toml" },
];

/** A test file is formatted and folded, but tells nothing of which template is meant. */
export const documentSelector = [
  ...analysed,
  { scheme: "file", pattern: "**/*.{tftest,tofutest,tfmock}.hcl" },
];

export function isServed(document: vscode.TextDocument): boolean {
  return vscode.languages.match(analysed, document) > 0;
}

export async function workspaceHasConfiguration(): Promise<boolean> {
  const found = await vscode.workspace.findFiles("**/*.{tf,tofu,tf.json,tofu.json}", undefined, 1);
  return found.length > 0;
}

export function pathOf(uri: string): string {
  return vscode.Uri.parse(uri).fsPath;
}
