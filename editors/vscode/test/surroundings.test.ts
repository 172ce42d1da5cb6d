// Restricted Mode, beside a stand-in for HashiCorp's extension, and a server that does not run.

import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { inWindow } from "./launch";
import { eventually, type Workbench } from "./workbench";

const peer = {
  name: "terraform",
  publisher: "hashicorp",
  version: "0.0.0",
  engines: { vscode: "*" },
  contributes: { languages: [{ id: "terraform", extensions: [".tf"] }] },
};

const test = inWindow({
  restricted: true,
  extensions: { "hashicorp.terraform-0.0.0/package.json": JSON.stringify(peer) },
});

/** To code-server, settings that name a program belong to the remote machine. */
function changeSetting(code: Workbench, name: string, value: unknown): void {
  const path = join(code.folder, "../data/Machine/settings.json");
  writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, "utf8")), [name]: value }));
}

test("general faults are left to the other extension", async (code) => {
  await code.replace('= "Install dependencies"', "= *");
  await code.replace("module.checkout", "module.chekout");
  await code.pointAtSquiggle("unknown-module");
  assert.equal(await code.squiggles.count(), 1);
});

test("they are reported once its server is off", async (code) => {
  changeSetting(code, "terraform.languageServer.enable", false);
  await eventually(() => code.squiggles.count(), 2);
});

test("Restricted Mode runs no engine", async (code) => {
  await code.command("coder-ls: Download Modules");
  await code.notification("only in a trusted workspace");
  assert(!existsSync(join(code.folder, ".terraform")));
});

test("a missing server says what to do", async (code) => {
  changeSetting(code, "coder-ls.serverPath", join(code.folder, "../absent"));
  await code.notification(/absent was not found\. Correct the setting coder-ls\.serverPath/);
  await code.status("coder-ls stopped");
});

test("a server that keeps ending says what to do", async (code) => {
  await code.command("Notifications: Clear All Notifications");
  const program = join(code.folder, "../failing");
  writeFileSync(program, '#!/bin/sh\ntest "$1" = --version\n', { mode: 0o755 });
  changeSetting(code, "coder-ls.serverPath", program);
  await code.notification(/See the log for the cause/);
  assert.equal(await code.page.getByText(/EPIPE|connection to server/).count(), 0);
});

test("the bundled server comes back", async (code) => {
  changeSetting(code, "coder-ls.serverPath", undefined);
  await code.status("defaults · no plan");
  await eventually(() => code.squiggles.count(), 2);
});
