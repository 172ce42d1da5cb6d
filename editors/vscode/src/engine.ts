// Has the server download or plan. It reports progress and success by itself.

import * as vscode from "vscode";
import { LSPErrorCodes, ResponseError } from "vscode-languageclient/node";
import { chooseInput } from "./inputs";
import { messageOf } from "./program";
import type { EngineCommand, Status } from "./protocol";
import type { Server } from "./server";
import { openSetting } from "./settings";

export async function runEngine(
  server: Server,
  command: EngineCommand,
  status: Status,
): Promise<void> {
  if (!vscode.workspace.isTrusted) {
    const message = "coder-ls downloads and plans only in a trusted workspace.";
    if (await vscode.window.showWarningMessage(message, "Manage Workspace Trust")) {
      await vscode.commands.executeCommand("workbench.trust.manage");
    }
    return;
  }
  try {
    await server.execute(command, status.root);
  } catch (error) {
    if (error instanceof ResponseError && error.code === LSPErrorCodes.RequestCancelled) {
      return;
    }
    const missing: string[] | undefined =
      error instanceof ResponseError ? error.data?.missingVariables : undefined;
    if (!missing) {
      await reportFailure(server, messageOf(error));
    } else if (await vscode.window.showErrorMessage(messageOf(error), "Set Variable")) {
      for (const name of missing) {
        if (!(await chooseInput(server, status, "variables", name))) {
          return;
        }
      }
      await runEngine(server, command, status);
    }
  }
}

async function reportFailure(server: Server, reason: string): Promise<void> {
  // A notification cuts long text short, and the engine's reasons are long.
  server.log.error(reason);
  const setting = /the setting `(\w+)`/.exec(reason)?.[1];
  if (await vscode.window.showErrorMessage(reason, setting ? "Open Setting" : "Show Log")) {
    await (setting ? openSetting(setting) : server.log.show());
  }
}
