// The editor's side of the Script order view: it feeds the page, and opens what is clicked.

import { basename } from "node:path";
import * as vscode from "vscode";
import type { Location } from "vscode-languageclient";
import type { CurrentFile } from "./currentFile";
import { coalesced } from "./refresh";
import type { Server } from "./server";
import { describeInputs } from "./summary";
import { type FromView, type ToView, viewPage } from "./viewPage";

export class OrderPanel implements vscode.Disposable {
  private panel: vscode.WebviewPanel | undefined;
  private readonly refresh = coalesced(async () => {
    if (this.panel?.visible) {
      const message = await this.content();
      await this.panel?.webview.postMessage(message);
    }
  });

  constructor(
    private readonly assets: vscode.Uri,
    private readonly server: Server,
    private readonly current: CurrentFile,
  ) {}

  show(): void {
    if (this.panel) {
      this.panel.reveal(undefined, true);
      this.refresh();
      return;
    }
    this.panel = vscode.window.createWebviewPanel(
      "coder-ls.order",
      "Script order",
      { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true },
      { enableScripts: true, enableFindWidget: true, localResourceRoots: [this.assets] },
    );
    const { webview } = this.panel;
    const subscriptions = vscode.Disposable.from(
      this.server.onDidChange(this.refresh),
      this.current.onDidChange(this.refresh),
      this.panel.onDidChangeViewState(this.refresh),
      webview.onDidReceiveMessage((message: FromView) =>
        message.kind === "open" ? this.open(message.location) : this.refresh(),
      ),
    );
    this.panel.onDidDispose(() => {
      subscriptions.dispose();
      this.panel = undefined;
    });
    webview.html = viewPage(webview.asWebviewUri(this.assets).toString(), webview.cspSource);
  }

  dispose(): void {
    this.panel?.dispose();
  }

  private async content(): Promise<ToView> {
    const file = this.current.uri;
    const order = file && (await this.server.ask("coder-ls/order", file));
    const status = file && (await this.server.ask("coder-ls/status", file));
    if (!order || !status) {
      return { kind: "notice", text: this.server.failure ?? "Open a file of a template." };
    }
    const name = basename(vscode.Uri.parse(order.root).fsPath);
    return { kind: "order", name, inputs: describeInputs(status), order };
  }

  private async open({ uri, range: { start } }: Location): Promise<void> {
    const beside = vscode.window.tabGroups.all.find(
      (group) => group.viewColumn !== this.panel?.viewColumn,
    );
    await vscode.window.showTextDocument(vscode.Uri.parse(uri), {
      viewColumn: beside?.viewColumn ?? vscode.ViewColumn.Beside,
      selection: new vscode.Range(start.line, start.character, start.line, start.character),
    });
  }
}
