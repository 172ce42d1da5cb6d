// A script as the workspace gets it, in a read-only editor that follows edits and chosen inputs.

import * as vscode from "vscode";
import { scriptScheme as scheme } from "./documents";
import { messageOf } from "./program";
import type { RenderedScript } from "./protocol";
import { coalesced } from "./refresh";
import { pageOf } from "./scriptPage";
import type { Server } from "./server";

const showNotes = "coder-ls.showScriptNotes";

interface ShownScript extends RenderedScript {
  /** The script cannot be rendered now, and its one note says why. */
  hasFailed?: true;
}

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
  private readonly shown = new Map<string, ShownScript>();
  private readonly holeStyle = vscode.window.createTextEditorDecorationType({
    backgroundColor: new vscode.ThemeColor("editorInlayHint.background"),
    color: new vscode.ThemeColor("descriptionForeground"),
    fontStyle: "italic",
  });
  private readonly noteStyle = vscode.window.createTextEditorDecorationType({
    after: { color: new vscode.ThemeColor("descriptionForeground"), fontStyle: "italic" },
  });
  private readonly subscriptions: vscode.Disposable;

  constructor(private readonly server: Server) {
    this.subscriptions = vscode.Disposable.from(
      vscode.workspace.registerTextDocumentContentProvider(scheme, this),
      vscode.languages.registerCodeLensProvider({ scheme }, this),
      vscode.commands.registerCommand("coder-ls.openScript", this.show, this),
      vscode.commands.registerCommand(showNotes, revealEnd),
      vscode.window.onDidChangeVisibleTextEditors(() => this.decorate()),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (document.uri.scheme === scheme) {
          this.decorate();
        }
      }),
      this.holeStyle,
      this.noteStyle,
      server.onDidChange(coalesced(() => this.refresh())),
    );
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    return pageOf(this.shown.get(uri.toString()) ?? (await this.render(uri))).text;
  }

  /** The notes stand below the text, where a long script would hide them. */
  provideCodeLenses({ uri }: vscode.TextDocument): vscode.CodeLens[] {
    const script = this.shown.get(uri.toString());
    if (!script?.notes.length) {
      return [];
    }
    const notes = script.notes.length === 1 ? "1 note" : `${script.notes.length} notes`;
    const failure = script.text ? "Out of date" : "Not rendered";
    const title = script.hasFailed ? `${failure}: see the note below` : `${notes} below`;
    const command = {
      title,
      tooltip: script.notes.join("\n"),
      command: showNotes,
      arguments: [uri],
    };
    return [new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), command)];
  }

  private decorate(): void {
    for (const editor of vscode.window.visibleTextEditors) {
      const { document } = editor;
      const script = this.shown.get(document.uri.toString());
      if (!script) {
        continue;
      }
      const { text, holes, noteLines } = pageOf(script);
      const ranges = holes.map(
        ([start, end]) => new vscode.Range(positionIn(text, start), positionIn(text, end)),
      );
      editor.setDecorations(this.holeStyle, ranges);
      const first = positionIn(text, text.length).line + 1 - noteLines.length;
      const notes = noteLines.map((contentText, index) => ({
        range: new vscode.Range(first + index, 0, first + index, 0),
        renderOptions: { after: { contentText } },
      }));
      editor.setDecorations(this.noteStyle, notes);
    }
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

  /** While a script cannot be rendered, its last text stays above the reason. */
  private async render(uri: vscode.Uri): Promise<RenderedScript> {
    const [address, old] = [uri.path.slice(1), this.shown.get(uri.toString())];
    const script = await this.server.render(uri.query, address).catch(
      (error): ShownScript => ({
        ...(old ?? { address, text: "", interpreter: "" }),
        notes: [messageOf(error)],
        hasFailed: true,
      }),
    );
    this.shown.set(uri.toString(), script);
    this.changed.fire(uri);
    this.notesChanged.fire();
    this.decorate();
    return script;
  }
}

/** A document gives all its lines one ending, so its own offsets may differ from those of `text`. */
function positionIn(text: string, offset: number): vscode.Position {
  const lines = text.slice(0, offset).split(/\r\n?|\n/);
  return new vscode.Position(lines.length - 1, lines.at(-1)?.length ?? 0);
}

function revealEnd(uri: vscode.Uri): void {
  for (const editor of vscode.window.visibleTextEditors) {
    if (editor.document.uri.toString() === uri.toString()) {
      editor.revealRange(editor.document.lineAt(editor.document.lineCount - 1).range);
    }
  }
}

function languageOf(interpreter: string): string {
  return languages.find(([pattern]) => pattern.test(interpreter))?.[1] ?? "plaintext";
}
