// The editor's side of a view of the current template: it feeds the page, and opens what is clicked.

import * as vscode from "vscode";
import type { Location } from "vscode-languageclient";
import type { CurrentTemplate } from "./currentTemplate";
import type { Status } from "./protocol";
import { coalesced } from "./refresh";
import type { Server } from "./server";
import { type FromView, type Notice, type View, viewPage } from "./viewPage";

export abstract class TemplatePanel<Content> implements vscode.Disposable {
  private panel: vscode.WebviewPanel | undefined;
  /** The root that is drawn. */
  private root: string | undefined;
  private readonly restored = new vscode.EventEmitter<void>();
  /** Fires when the view comes back after a reload. */
  readonly onDidRestore = this.restored.event;
  private readonly serializer: vscode.Disposable;
  protected readonly refresh = coalesced(async () => {
    if (this.panel?.visible) {
      const message = await this.message();
      await this.panel?.webview.postMessage(message);
    }
  });

  constructor(
    private readonly view: View,
    private readonly assets: vscode.Uri,
    protected readonly server: Server,
    private readonly current: CurrentTemplate,
  ) {
    this.serializer = vscode.window.registerWebviewPanelSerializer(`coder-ls.${view.name}`, {
      deserializeWebviewPanel: async (panel) => {
        this.restored.fire();
        this.adopt(panel);
      },
    });
  }

  show(): void {
    if (this.panel) {
      this.panel.reveal(undefined, true);
      this.refresh();
      return;
    }
    const { name, title } = this.view;
    const place = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
    this.adopt(
      vscode.window.createWebviewPanel(`coder-ls.${name}`, title, place, {
        enableFindWidget: true,
      }),
    );
  }

  /** Leaves the panel, or VS Code would not restore it. */
  dispose(): void {
    this.serializer.dispose();
  }

  /** What the page is to draw, or null if the server gives no answer. */
  protected abstract content(status: Status): Promise<Content | null>;

  protected receive(message: FromView): void {
    if (message.kind === "open") {
      void this.open(message.location);
    } else {
      this.refresh();
    }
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
      webview.onDidReceiveMessage((message: FromView) => this.receive(message)),
    );
    this.panel.onDidDispose(() => {
      subscriptions.dispose();
      this.panel = undefined;
    });
    const assets = webview.asWebviewUri(this.assets).toString();
    webview.html = viewPage(this.view, assets, webview.cspSource);
  }

  private async message(): Promise<Content | Notice> {
    const status = await this.current.status();
    const content = status && (await this.content(status));
    if (!content || !status) {
      return { kind: "notice", text: this.server.failure ?? "Open a file of a template." };
    }
    this.root = status.root;
    return content;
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
