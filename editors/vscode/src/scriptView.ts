// A script as the workspace gets it, in a read-only editor that follows edits and chosen inputs.

import * as vscode from "vscode";
import { messageOf } from "./program";
import type { RenderedScript } from "./protocol";
import { coalesced } from "./refresh";
import type { Server } from "./server";

const scheme = "coder-ls-script";

const languages: [RegExp, string][] = [
  [/^(powershell|pwsh)$/, "powershell"],
  [/sh$/, "shellscript"],
  [/^python/, "python"],
  [/^node/, "javascript"],
];

export class ScriptView implements vscode.TextDocumentContentProvider, vscode.CodeLensProvider {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  private readonly notesChanged = new vscode.EventEmitter<void>();
  readonly onDidChangeCodeLenses = this.notesChanged.event;
  /** By the URI of each open view. */
  private readonly shown = new Map<string, RenderedScript>();
  private readonly subscriptions: vscode.Disposable;

  constructor(private readonly server: Server) {
    this.subscriptions = vscode.Disposable.from(
      vscode.workspace.registerTextDocumentContentProvider(scheme, this),
      vscode.languages.registerCodeLensProvider({ scheme }, this),
      vscode.commands.registerCommand("coder-ls.openScript", this.show, this),
      server.onDidChange(coalesced(() => this.refresh())),
    );
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    return (this.shown.get(uri.toString()) ?? (await this.render(uri))).text;
  }

  /** The notes stand above the text, so that a copy of it holds the script alone. */
  provideCodeLenses(document: vscode.TextDocument): vscode.CodeLens[] {
    const notes = this.shown.get(document.uri.toString())?.notes ?? [];
    return notes.map((note) => {
      // In a title, `$(name)` would become an icon.
      const title = note.replaceAll("`", "").replaceAll("$(", "\\$(");
      const command = { title, tooltip: note, command: "" };
      return new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), command);
    });
  }

  private async show(root: string, ...addresses: string[]): Promise<void> {
    const address =
      addresses.length > 1
        ? await vscode.window.showQuickPick(addresses, { title: "Script to show" })
        : addresses[0];
    if (address === undefined) {
      return;
    }
    const uri = vscode.Uri.from({ scheme, path: `/${address}`, query: root });
    const { interpreter } = await this.render(uri);
    const document = await vscode.languages.setTextDocumentLanguage(
      await vscode.workspace.openTextDocument(uri),
      languageOf(interpreter),
    );
    await vscode.window.showTextDocument(document, {
      viewColumn: vscode.ViewColumn.Beside,
      preserveFocus: true,
    });
  }

  private async refresh(): Promise<void> {
    for (const { uri } of vscode.workspace.textDocuments) {
      if (uri.scheme === scheme) {
        await this.render(uri);
      }
    }
  }

  /** While a script cannot be rendered, its last text stays under the reason. */
  private async render(uri: vscode.Uri): Promise<RenderedScript> {
    const [address, old] = [uri.path.slice(1), this.shown.get(uri.toString())];
    const script = await this.server.render(uri.query, address).catch((error) => ({
      ...(old ?? { address, text: "", interpreter: "" }),
      notes: [`${old?.text ? "Out of date: " : ""}${messageOf(error)}`],
    }));
    this.shown.set(uri.toString(), script);
    this.changed.fire(uri);
    this.notesChanged.fire();
    return script;
  }
}

function languageOf(interpreter: string): string {
  return languages.find(([pattern]) => pattern.test(interpreter))?.[1] ?? "plaintext";
}
