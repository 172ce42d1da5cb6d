// The commands act on the template and the text that the user sees.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { inWindow } from "./launch";

const template = `terraform {
  required_providers {
    coder = { source = "coder/coder" }
  }
}
resource "coder_agent" "main" {
  os   = "linux"
  arch = "amd64"
}
resource "terraform_data" "machine" { input = coder_agent.main.init_script }
data "coder_workspace_preset" "large" { name = "Large" }
data "coder_workspace_owner" "me" {}
resource "coder_script" "home" {
  for_each     = toset([data.coder_workspace_owner.me.name])
  agent_id     = coder_agent.main.id
  display_name = "Home"
  run_on_start = true
  script       = templatefile("scripts/run.sh", {})
}
# more
`;

const test = inWindow({
  files: {
    "alpha/main.tf": template,
    "alpha/scripts/run.sh": "true\n",
    "alpha/unread.sh": "true\n",
    "beta/main.tf": template,
    "beta/scripts/run.sh": "true\n",
    "notes/todo.txt": "",
    "tools/main.tf": "",
  },
});

test("a script makes its template the current one", async (code) => {
  await code.find("alpha/main.tf");
  await code.status("alpha");
  for (const [file, name] of [
    ["beta/scripts/run.sh", "beta"],
    ["alpha/unread.sh", "alpha"],
  ] as const) {
    await code.find(file);
    await code.command("coder-ls: Choose Preset");
    await code.page.getByText(`Analyse ${name} with a preset`).waitFor();
    await code.pick("Large");
    await code.status(new RegExp(`${name} · .* · preset Large`));
  }
});

test("a file of no template hides the status item and keeps the template", async (code) => {
  await code.find("notes/todo.txt");
  await code.page.locator('[id="coder-ls.coder-ls.status"]').waitFor({ state: "hidden" });
  await code.command("coder-ls: Choose Preset");
  await code.page.getByText("Analyse alpha with a preset").waitFor();
  await code.page.keyboard.press("Escape");
});

test("the status item drops a preset that is renamed", async (code) => {
  await code.find("alpha/main.tf");
  await code.replace('"Large" }', '"Huge" }');
  await code.status(/alpha · .* · defaults/);
});

test("an unsaved call is downloaded", async (code) => {
  const archive = join(code.folder, "../tools.tgz");
  execFileSync("tar", ["-czf", archive, "-C", join(code.folder, "tools"), "."]);
  await code.replace("# more", `module "tools" { source = "file://${archive}" }`);
  await code.command("coder-ls: Download Modules");
  await code.notification("The modules of `alpha` are downloaded");
  assert(existsSync(join(code.folder, "alpha/.terraform/modules/tools/main.tf")));
  assert.equal(code.read("alpha/main.tf"), template);
});

test("the view says when it rests on a plan", async (code) => {
  await code.command("coder-ls: Show Script Order");
  await code.view.locator(".unknown").waitFor();
  const note = code.view.getByText("This order rests on a plan");
  assert.equal(await note.count(), 0);
  await code.command("coder-ls: Plan Template");
  await note.waitFor();
});

test("a wrong path of the engine leads to its setting", async (code) => {
  await code.command("Notifications: Clear All Notifications");
  code.changeSetting("coder-ls.enginePath", join(code.folder, "../absent"));
  // No event tells when VS Code has read the settings, but this one shows in the status item.
  code.changeSetting("coder-ls.engine", "tofu");
  await code.status("OpenTofu");
  await code.command("coder-ls: Plan Template");
  await code.notification("the setting `enginePath`");
  await code.openSetting("Open Setting", "coder-ls.enginePath");
});
