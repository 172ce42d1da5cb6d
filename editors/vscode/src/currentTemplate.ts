// The template that the commands, the status item and the view are about.

import { basename, dirname, sep } from "node:path";
import * as vscode from "vscode";
import { isServed, pathOf, subjectOf } from "./documents";
import type { Status } from "./protocol";
import type { Server } from "./server";

const key = "template";

/**
 * That of the last of a template's files to have been active, so that it outlasts a click in the
 * view, the closing of its files and a reload. A file that it shares with other templates, or that
 * belongs to none, does not change it.
 */
export class CurrentTemplate implements vscode.Disposable {
  /** A file whose template is not known yet. */
  private file: vscode.Uri | undefined;
  /** A later one of another kind, such as a script, which may belong to no template. */
  private candidate: vscode.Uri | undefined;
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
    this.candidate = undefined;
    this.changed.fire();
  }

  /** Takes a root, whatever file is active. */
  keep(root: string): void {
    this.file = undefined;
    this.candidate = undefined;
    void this.state.update(key, root);
    this.changed.fire();
  }

  async status(): Promise<Status | null> {
    const { file, candidate } = this;
    const root = this.state.get<string>(key);
    if (!file && !candidate) {
      return root ? this.server.ask("coder-ls/status", root) : null;
    }
    const ofCandidate = candidate ? await this.statusFor(candidate, root) : null;
    const status = ofCandidate ?? (file ? await this.statusFor(file, root) : null);
    if (status && this.file === file && this.candidate === candidate) {
      this.keep(status.root);
    }
    return status ?? (root && !file ? this.server.ask("coder-ls/status", root) : null);
  }

  /** Whether a file of any template is on the screen. */
  async isAnyInView(): Promise<boolean> {
    const documents = vscode.window.visibleTextEditors.map((editor) => editor.document);
    if (documents.some(isServed)) {
      return true;
    }
    const files = documents.flatMap((document) => subjectOf(document) ?? []);
    const statuses = files.map((file) => this.server.ask("coder-ls/status", file.toString()));
    return (await Promise.all(statuses)).some((status) => status !== null);
  }

  /** That of the file's template, or of `root` if they share the file. */
  private async statusFor(file: vscode.Uri, root: string | undefined): Promise<Status | null> {
    const own = await this.server.ask("coder-ls/status", file.toString());
    const isOwnTemplate = own?.role === "template" && pathOf(own.root) === dirname(file.fsPath);
    const stays = root && own?.root !== root && !isOwnTemplate && (await this.uses(root, file));
    return stays ? this.server.ask("coder-ls/status", root) : own;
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
      this.candidate = undefined;
    } else if (editor) {
      this.candidate = subjectOf(editor.document) ?? this.candidate;
    }
    this.changed.fire();
  }
}
