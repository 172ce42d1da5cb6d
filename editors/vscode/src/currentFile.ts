// The file whose template the commands, the status item and the view are about.

import * as vscode from "vscode";
import { isServed } from "./documents";

/** The last served file to have been active, so that it outlasts a click in the view or the log. */
export class CurrentFile implements vscode.Disposable {
  uri: vscode.Uri | undefined;
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private readonly subscription = vscode.window.onDidChangeActiveTextEditor((editor) =>
    this.follow(editor),
  );

  constructor() {
    for (const editor of [...vscode.window.visibleTextEditors, vscode.window.activeTextEditor]) {
      this.follow(editor);
    }
  }

  dispose(): void {
    this.subscription.dispose();
  }

  private follow(editor: vscode.TextEditor | undefined): void {
    if (editor && isServed(editor.document)) {
      this.uri = editor.document.uri;
    }
    this.changed.fire();
  }
}
