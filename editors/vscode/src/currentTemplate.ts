// The template that the commands, the status item and the view are about.

import { basename, dirname, sep } from "node:path";
import * as vscode from "vscode";
import { isServed, pathOf } from "./documents";
import type { Status } from "./protocol";
import type { Server } from "./server";

const key = "template";

/**
 * That of the last served file to have been active, so that it outlasts a click in the view, the
 * closing of its files and a reload. A file that it shares with other templates does not change it.
 */
export class CurrentTemplate implements vscode.Disposable {
  /** A file whose template is not known yet. */
  private file: vscode.Uri | undefined;
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private readonly subscription = vscode.window.onDidChangeActiveTextEditor((editor) =>
    this.followEditor(editor),
  );

  constructor(
    private readonly server: Server,
    private readonly state: vscode.Memento,
  ) {
    for (const editor of [...vscode.window.visibleTextEditors, vscode.window.activeTextEditor]) {
      this.followEditor(editor);
    }
  }

  dispose(): void {
    this.subscription.dispose();
  }

  follow(file: vscode.Uri): void {
    this.file = file;
    this.changed.fire();
  }

  /** Takes a root, whatever file is active. */
  keep(root: string): void {
    this.file = undefined;
    void this.state.update(key, root);
    this.changed.fire();
  }

  async status(): Promise<Status | null> {
    const [file, root] = [this.file, this.state.get<string>(key)];
    if (!file) {
      return root ? this.server.ask("coder-ls/status", root) : null;
    }
    const own = await this.server.ask("coder-ls/status", file.toString());
    const isOwnTemplate = own?.role === "template" && pathOf(own.root) === dirname(file.fsPath);
    const stays = root && own?.root !== root && !isOwnTemplate && (await this.uses(root, file));
    const status = stays ? await this.server.ask("coder-ls/status", root) : own;
    if (status && this.file === file) {
      this.keep(status.root);
    }
    return status;
  }

  private async uses(root: string, file: vscode.Uri): Promise<boolean> {
    if (basename(file.fsPath) === ".coder-ls.toml") {
      return pathOf(root).startsWith(dirname(file.fsPath) + sep);
    }
    const order = await this.server.ask("coder-ls/order", root);
    return order?.files.some((each) => pathOf(each) === file.fsPath) ?? false;
  }

  private followEditor(editor: vscode.TextEditor | undefined): void {
    if (editor && isServed(editor.document)) {
      this.file = editor.document.uri;
    }
    this.changed.fire();
  }
}
