// Finds the server's program, and says what to do when it cannot run.

import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";
import type { Executable } from "vscode-languageclient/node";
import { section } from "./settings";

/** The program that the settings name, else the bundled one, else the one on `PATH`. */
export async function findProgram(extensionPath: string): Promise<Executable> {
  const configured = vscode.workspace.getConfiguration(section).get("serverPath", "").trim();
  const name = process.platform === "win32" ? "coder-ls.exe" : "coder-ls";
  const bundled = join(extensionPath, "dist", name);
  const command =
    configured.replace(/^~(?=[/\\])/, homedir) || (existsSync(bundled) ? bundled : name);
  // Started in the workspace, a relative name could be a program of an untrusted repository.
  const options = { cwd: extensionPath };
  try {
    await promisify(execFile)(command, ["--version"], { ...options, timeout: 30_000 });
  } catch (error) {
    const isMissing = (error as NodeJS.ErrnoException).code === "ENOENT";
    const cause = isMissing ? "was not found" : `does not run (${messageOf(error).trim()})`;
    const remedy = configured
      ? "Correct the setting coder-ls.serverPath, or clear it to use the bundled server."
      : "Install the extension for this platform, or name a server in coder-ls.serverPath.";
    throw new Error(`The server ${command} ${cause}. ${remedy}`);
  }
  return { command, options };
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
