// Has the server run Terraform or OpenTofu. It reports progress and success by itself.

import * as vscode from "vscode";
import { LSPErrorCodes, ResponseError } from "vscode-languageclient/node";
import { messageOf } from "./program";
import type { EngineCommand } from "./protocol";
import type { Server } from "./server";

export async function runEngine(
  server: Server,
  command: EngineCommand,
  file: vscode.Uri,
): Promise<void> {
  if (!vscode.workspace.isTrusted) {
    const message = "coder-ls runs Terraform and OpenTofu only in a trusted workspace.";
    if (await vscode.window.showWarningMessage(message, "Manage Workspace Trust")) {
      await vscode.commands.executeCommand("workbench.trust.manage");
    }
    return;
  }
  try {
    await server.execute(command, file);
  } catch (error) {
    if (error instanceof ResponseError && error.code === LSPErrorCodes.RequestCancelled) {
      return;
    }
    // A notification cuts long text short, and the engine's reasons are long.
    server.log.error(messageOf(error));
    if (await vscode.window.showErrorMessage(messageOf(error), "Show Log")) {
      server.log.show();
    }
  }
}
