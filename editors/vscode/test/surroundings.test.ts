// Restricted Mode, beside a stand-in for HashiCorp's extension, and a server that does not run.

import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { inWindow } from "./launch";
import { eventually } from "./workbench";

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

test("general faults are left to the other extension", async (code) => {
  await code.replace('= "Install dependencies"', "= *");
  await code.replace("module.checkout", "module.chekout");
  await code.pointAtSquiggle("unknown-module");
  assert.equal(await code.squiggles.count(), 1);
});

test("they are reported once its server is off", async (code) => {
  code.changeSetting("terraform.languageServer.enable", false);
  await eventually(() => code.squiggles.count(), 2);
});

test("Restricted Mode runs no engine", async (code) => {
  await code.command("coder-ls: Download Modules");
  await code.notification("only in a trusted workspace");
  assert(!existsSync(join(code.folder, ".terraform")));
});

test("a missing server says what to do", async (code) => {
  code.changeSetting("coder-ls.serverPath", join(code.folder, "../absent"));
  await code.notification(/absent was not found\. Correct the setting coder-ls\.serverPath/);
  await code.status("coder-ls stopped");
});

test("a server that keeps ending says what to do", async (code) => {
  await code.command("Notifications: Clear All Notifications");
  const program = join(code.folder, "../failing");
  writeFileSync(program, '#!/bin/sh\ntest "$1" = --version\n', { mode: 0o755 });
  code.changeSetting("coder-ls.serverPath", program);
  await code.notification(/See the log for the cause/);
  assert.equal(await code.page.getByText(/EPIPE|connection to server/).count(), 0);
});

test("the bundled server comes back", async (code) => {
  code.changeSetting("coder-ls.serverPath", undefined);
  await code.status("defaults · no plan");
  await eventually(() => code.squiggles.count(), 2);
});

test("the server's setting opens where a remote window has it", async (code) => {
  await code.command("Notifications: Clear All Notifications");
  code.changeSetting("coder-ls.serverPath", join(code.folder, "../absent"));
  await code.openSetting("Open Settings", "coder-ls.serverPath");
});
