// The editor's settings, as the server is to see them.

import * as vscode from "vscode";
import type { Choices } from "./choices";

export const section = "coder-ls";

/** Extensions with a general language server, and the section that can switch it off. */
const peers = [
  { id: "hashicorp.terraform", section: "terraform" },
  { id: "opentofu.vscode-opentofu", section: "opentofu" },
  { id: "gamunu.opentofu", section: "opentofu" },
];

/** Holds only what the user has set, since a default would win over `.coder-ls.toml`. */
export function serverSettings(choices: Choices): Record<string, unknown> {
  const configuration = vscode.workspace.getConfiguration(section);
  const names = Object.keys(vscode.workspace.getConfiguration().get<object>(section, {}));
  const settings: Record<string, unknown> = {};
  for (const name of names) {
    const values = configuration.inspect(name);
    if (name !== "serverPath" && (values?.workspaceValue ?? values?.globalValue) !== undefined) {
      settings[name] = configuration.get(name);
    }
  }
  if (typeof settings.generalFeatures !== "boolean") {
    settings.generalFeatures = peerIsRunning() ? false : undefined;
  }
  return { ...settings, choices: choices.all };
}

export function onDidChangeServerSettings(listener: () => void): vscode.Disposable {
  const sections = [section, ...peers.map((peer) => `${peer.section}.languageServer.enable`)];
  return vscode.Disposable.from(
    vscode.extensions.onDidChange(listener),
    vscode.workspace.onDidChangeConfiguration((event) => {
      if (sections.some((name) => event.affectsConfiguration(name))) {
        listener();
      }
    }),
  );
}

/** In a remote window, the user's settings leave out those that belong to a machine. */
export async function openSetting(name: string): Promise<void> {
  const command = vscode.env.remoteName ? "openRemoteSettings" : "openSettings";
  await vscode.commands.executeCommand(`workbench.action.${command}`, {
    query: `${section}.${name}`,
  });
}

function peerIsRunning(): boolean {
  return peers.some(
    (peer) =>
      vscode.extensions.getExtension(peer.id) !== undefined &&
      vscode.workspace.getConfiguration(peer.section).get("languageServer.enable", true),
  );
}
