// Serves the files that `templatefile` reads. Only the server knows which those are, and they keep
// their own language, so they are added one by one beside whatever else serves them.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import type { DynamicFeature, LanguageClient } from "vscode-languageclient/node";
import { TextDocumentSyncKind } from "vscode-languageclient/node";
import type { DidAnalyse } from "./protocol";

/** A file is opened first and closed last. */
const features = {
  "textDocument/didOpen": {},
  "textDocument/didChange": { syncKind: TextDocumentSyncKind.Incremental },
  "textDocument/completion": { triggerCharacters: ["{", "."] },
  "textDocument/hover": {},
  "textDocument/definition": {},
  "textDocument/references": {},
  "textDocument/rename": { prepareProvider: true },
  "textDocument/codeAction": {},
  "textDocument/didClose": {},
};

export class TemplateFiles {
  private readonly byRoot = new Map<string, string[]>();
  /** By the file's URI. */
  private readonly registrations = new Map<string, string>();

  constructor(private readonly client: LanguageClient) {}

  update({ root, templateFiles }: DidAnalyse): void {
    const old = this.byRoot.get(root) ?? [];
    this.byRoot.set(root, templateFiles);
    for (const uri of old.filter((each) => !templateFiles.includes(each))) {
      if (![...this.byRoot.values()].some((files) => files.includes(uri))) {
        this.remove(uri);
      }
    }
    for (const uri of templateFiles.filter((each) => !this.registrations.has(each))) {
      this.add(uri);
    }
  }

  /** A client that stops drops its registrations. */
  forget(): void {
    this.byRoot.clear();
    this.registrations.clear();
  }

  private add(uri: string): void {
    const id = randomUUID();
    const path = vscode.Uri.parse(uri).fsPath.replaceAll("\\", "/");
    const documentSelector = [{ scheme: "file", pattern: path.replace(/[*?[\]{}]/g, "[$&]") }];
    for (const [method, options] of Object.entries(features)) {
      this.feature(method).register({ id, registerOptions: { documentSelector, ...options } });
    }
    this.registrations.set(uri, id);
  }

  private remove(uri: string): void {
    const id = this.registrations.get(uri);
    if (id) {
      for (const method of Object.keys(features)) {
        this.feature(method).unregister(id);
      }
      this.registrations.delete(uri);
    }
  }

  private feature(method: string): DynamicFeature<object> {
    // The library's types take one literal method at a time.
    return this.client.getFeature(method as "textDocument/hover") as DynamicFeature<object>;
  }
}
