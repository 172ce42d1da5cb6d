// The editor's side of the Script order view: it feeds the page, and opens what is clicked.

import * as vscode from "vscode";
import type { Location } from "vscode-languageclient";
import type { CurrentTemplate } from "./currentTemplate";
import { coalesced } from "./refresh";
import type { Server } from "./server";
import { describeInputs, describeTemplate } from "./summary";
import { type FromView, type ToView, viewPage } from "./viewPage";

const viewType = "coder-ls.order";

export class OrderPanel implements vscode.Disposable {
  private panel: vscode.WebviewPanel | undefined;
  /** The root that is drawn. */
  private root: string | undefined;
  private readonly restored = new vscode.EventEmitter<void>();
  /** Fires when the view comes back after a reload. */
  readonly onDidRestore = this.restored.event;
  private readonly serializer = vscode.window.registerWebviewPanelSerializer(viewType, {
    deserializeWebviewPanel: async (panel) => {
      this.restored.fire();
      this.adopt(panel);
    },
  });
  private readonly refresh = coalesced(async () => {
    if (this.panel?.visible) {
      const message = await this.content();
      await this.panel?.webview.postMessage(message);
    }
  });

  constructor(
    private readonly assets: vscode.Uri,
    private readonly server: Server,
    private readonly current: CurrentTemplate,
  ) {}

  show(): void {
    if (this.panel) {
      this.panel.reveal(undefined, true);
      this.refresh();
      return;
    }
    const place = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
    this.adopt(
      vscode.window.createWebviewPanel(viewType, "Script order", place, { enableFindWidget: true }),
    );
  }

  /** Leaves the panel, or VS Code would not restore it. */
  dispose(): void {
    this.serializer.dispose();
  }

  private adopt(panel: vscode.WebviewPanel): void {
    // A hidden panel is restored only once it is shown, and another may have been made by then.
    this.panel?.dispose();
    this.panel = panel;
    const { webview } = panel;
    webview.options = { enableScripts: true, localResourceRoots: [this.assets] };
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

  private async content(): Promise<ToView> {
    const status = await this.current.status();
    const order = status && (await this.server.ask("coder-ls/order", status.root));
    if (!order || !status) {
      return { kind: "notice", text: this.server.failure ?? "Open a file of a template." };
    }
    this.root = order.root;
    return { kind: "order", name: describeTemplate(status), inputs: describeInputs(status), order };
  }

  private async open({ uri, range: { start } }: Location): Promise<void> {
    const { root } = this;
    const beside = vscode.window.tabGroups.all.find(
      (group) => group.viewColumn !== this.panel?.viewColumn,
    );
    await vscode.window.showTextDocument(vscode.Uri.parse(uri), {
      viewColumn: beside?.viewColumn ?? vscode.ViewColumn.Beside,
      selection: new vscode.Range(start.line, start.character, start.line, start.character),
    });
    if (root) {
      this.current.keep(root);
    }
  }
}
