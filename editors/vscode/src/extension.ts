// The extension's entry point: it joins the server, the status item, the views and the commands.

import * as vscode from "vscode";
import { Choices } from "./choices";
import { suggestInSnippets } from "./completion";
import { CurrentTemplate } from "./currentTemplate";
import { documentSelector, workspaceHasConfiguration } from "./documents";
import { runEngine } from "./engine";
import { FormPanel } from "./formPanel";
import { chooseInput, chooseNamed, resetChoices } from "./inputs";
import { OrderPanel } from "./orderPanel";
import type { Status } from "./protocol";
import { registerQuickFixes } from "./remedies";
import { ScriptView } from "./scriptView";
import { Server } from "./server";
import { onDidChangeServerSettings } from "./settings";
import { createStatusItem } from "./statusItem";

interface Panels {
  order: OrderPanel;
  form: FormPanel;
}

let stopServer: (() => Promise<void>) | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const server = new Server(context.extensionPath, new Choices(context.workspaceState));
  stopServer = () => server.stop();
  const current = new CurrentTemplate(server, context.workspaceState);
  const assets = vscode.Uri.joinPath(context.extensionUri, "dist");
  const panels = {
    order: new OrderPanel(assets, server, current),
    form: new FormPanel(assets, server, current),
  };
  context.subscriptions.push(
    startWhenNeeded(server, panels),
    onDidChangeServerSettings(() => server.sendSettings()),
    current,
    panels.order,
    panels.form,
    suggestInSnippets(),
    new ScriptView(server),
    createStatusItem(server, current),
    registerCommands(server, current, panels),
    registerQuickFixes(),
  );
}

export async function deactivate(): Promise<void> {
  await stopServer?.();
}

/** Any plain text activates the extension, so the server waits for a file that is its own. */
function startWhenNeeded(server: Server, panels: Panels): vscode.Disposable {
  let isNeeded = false;
  const startIf = (isWanted: boolean): void => {
    if (!isNeeded && isWanted) {
      isNeeded = true;
      void server.start();
    }
  };
  const notice = (document: vscode.TextDocument): void =>
    startIf(vscode.languages.match(documentSelector, document) > 0);
  const search = (): void => void workspaceHasConfiguration().then(startIf);
  const restart = (): void => {
    if (isNeeded) {
      void server.start();
    }
  };
  vscode.workspace.textDocuments.forEach(notice);
  search();
  return vscode.Disposable.from(
    vscode.workspace.onDidOpenTextDocument(notice),
    vscode.workspace.onDidChangeWorkspaceFolders(search),
    panels.order.onDidRestore(() => startIf(true)),
    panels.form.onDidRestore(() => startIf(true)),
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
  current: CurrentTemplate,
  panels: Panels,
): vscode.Disposable {
  // A button passes its file as a URI, and a link as text.
  const follow = (file: unknown): void => {
    if (file instanceof vscode.Uri || typeof file === "string") {
      current.follow(vscode.Uri.parse(file.toString()));
    }
  };
  const inTemplate =
    (action: (status: Status, name?: string) => Promise<unknown>) =>
    async (file: unknown, name?: string): Promise<void> => {
      follow(file);
      const status = await current.status();
      if (status) {
        await action(status, name);
      } else {
        void vscode.window.showErrorMessage(server.failure ?? "Open a file of a template first.");
      }
    };
  const commands = {
    "coder-ls.openOrder": (file: unknown) => {
      follow(file);
      panels.order.show();
    },
    "coder-ls.openForm": (file: unknown) => {
      follow(file);
      panels.form.show();
    },
    "coder-ls.choosePreset": inTemplate((status) => chooseNamed(server, status, "preset")),
    "coder-ls.chooseRun": inTemplate((status) => chooseNamed(server, status, "run")),
    "coder-ls.chooseParameter": inTemplate((status) => chooseInput(server, status, "parameters")),
    "coder-ls.setVariable": inTemplate((status, name) =>
      chooseInput(server, status, "variables", name),
    ),
    "coder-ls.chooseOwner": inTemplate((status) => chooseInput(server, status, "ownership")),
    "coder-ls.resetChoices": inTemplate((status) => resetChoices(server, status)),
    "coder-ls.runGet": inTemplate((status) => runEngine(server, "coder-ls.get", status)),
    "coder-ls.runGetProviders": inTemplate((status) =>
      runEngine(server, "coder-ls.getProviders", status),
    ),
    "coder-ls.runPlan": inTemplate((status) => runEngine(server, "coder-ls.plan", status)),
    "coder-ls.restart": () => server.start(),
    "coder-ls.showLog": () => server.log.show(),
  };
  return vscode.Disposable.from(
    ...Object.entries(commands).map(([id, run]) => vscode.commands.registerCommand(id, run)),
  );
}
