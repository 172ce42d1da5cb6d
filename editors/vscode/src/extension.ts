// The extension's entry point: it joins the server, the status item, the view and the commands.

import * as vscode from "vscode";
import { CurrentFile } from "./currentFile";
import { isServed } from "./documents";
import { runEngine } from "./engine";
import { chooseParameter, choosePreset } from "./inputs";
import { OrderPanel } from "./orderPanel";
import type { Status } from "./protocol";
import { Server } from "./server";
import { onDidChangeServerSettings } from "./settings";
import { createStatusItem } from "./statusItem";

let stopServer: (() => Promise<void>) | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const server = new Server(context.extensionPath);
  stopServer = () => server.stop();
  const current = new CurrentFile();
  const panel = new OrderPanel(vscode.Uri.joinPath(context.extensionUri, "dist"), server, current);
  context.subscriptions.push(
    startWhenNeeded(server),
    onDidChangeServerSettings(() => server.sendSettings()),
    current,
    panel,
    createStatusItem(server, current),
    registerCommands(server, current, panel),
  );
}

export async function deactivate(): Promise<void> {
  await stopServer?.();
}

/** Any plain text activates the extension, so the server waits for a file that is its own. */
function startWhenNeeded(server: Server): vscode.Disposable {
  let isNeeded = false;
  const notice = (document: vscode.TextDocument): void => {
    if (!isNeeded && isServed(document)) {
      isNeeded = true;
      void server.start();
    }
  };
  const restart = (): void => {
    if (isNeeded) {
      void server.start();
    }
  };
  vscode.workspace.textDocuments.forEach(notice);
  return vscode.Disposable.from(
    vscode.workspace.onDidOpenTextDocument(notice),
    // The server learns of trust only as it starts.
    vscode.workspace.onDidGrantWorkspaceTrust(restart),
    vscode.workspace.onDidChangeConfiguration((event) => {
      if (event.affectsConfiguration("coder-ls.serverPath")) {
        restart();
      }
    }),
  );
}

function registerCommands(
  server: Server,
  current: CurrentFile,
  panel: OrderPanel,
): vscode.Disposable {
  const inTemplate =
    (action: (status: Status, file: vscode.Uri) => Promise<void>) =>
    async (argument: unknown): Promise<void> => {
      const file = argument instanceof vscode.Uri ? argument : current.uri;
      const status = file && (await server.ask("coder-ls/status", file));
      if (status) {
        await action(status, file);
      } else {
        void vscode.window.showErrorMessage(server.failure ?? "Open a file of a template first.");
      }
    };
  const commands = {
    "coder-ls.openOrder": () => panel.show(),
    "coder-ls.choosePreset": inTemplate(choosePreset),
    "coder-ls.chooseParameter": inTemplate(chooseParameter),
    "coder-ls.runGet": inTemplate((_, file) => runEngine(server, "coder-ls.get", file)),
    "coder-ls.runPlan": inTemplate((_, file) => runEngine(server, "coder-ls.plan", file)),
    "coder-ls.restart": () => server.start(),
    "coder-ls.showLog": () => server.log.show(),
  };
  return vscode.Disposable.from(
    ...Object.entries(commands).map(([id, run]) => vscode.commands.registerCommand(id, run)),
  );
}
