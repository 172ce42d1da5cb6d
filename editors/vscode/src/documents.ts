// Which documents the server reads. They go by name: the language id depends on other extensions.

import * as vscode from "vscode";

export const documentSelector = [
  { scheme: "file", pattern: "**/*.{tf,tofu,tfvars}" },
  {
    scheme: "file",
    pattern: "**/*.{tf,tofu,tfvars,tftest,tofutest,tfmock,tfcomponent,tfstack}.json",
  },
  { scheme: "file", pattern: "**/*.{tftest,tofutest,tfmock,tfcomponent,tfstack,tfdeploy}.hcl" },
  { scheme: "file", pattern: "**/.coder-ls.toml" },
];

export function isServed(document: vscode.TextDocument): boolean {
  return vscode.languages.match(documentSelector, document) > 0;
}

/** That of a rendered script, whose URI has its root as the query. */
export const scriptScheme = "coder-ls-script";

/** The file or folder that tells which template a document belongs to, if it can belong to one. */
export function subjectOf({ uri }: vscode.TextDocument): vscode.Uri | undefined {
  if (uri.scheme === scriptScheme) {
    return vscode.Uri.parse(uri.query);
  }
  return uri.scheme === "file" ? uri : undefined;
}

export async function workspaceHasConfiguration(): Promise<boolean> {
  const found = await vscode.workspace.findFiles(
    "**/*.{tf,tofu,tf.json,tofu.json,tfcomponent.hcl,tfstack.hcl}",
    undefined,
    1,
  );
  return found.length > 0;
}

export function pathOf(uri: string): string {
  return vscode.Uri.parse(uri).fsPath;
}
