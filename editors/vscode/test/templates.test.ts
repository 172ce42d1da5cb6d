// A workspace with two templates, which share a module and a settings file.

import assert from "node:assert/strict";
import { inWindow } from "./launch";
import { eventually, type Workbench } from "./workbench";

const provider = `terraform {
  required_providers {
    coder = { source = "coder/coder" }
  }
}
`;

/** Has an error unless its preset is chosen. */
const template = `data "coder_script_order" "boot" {
  rule {
    run   = ["coder_script.motd[\\"large\\"]"]
    after = ["module.tools"]
  }
}
module "tools" {
  source = "../tools"
  agent  = coder_agent.main.id
}
resource "coder_script" "motd" {
  for_each     = toset([data.coder_parameter.size.value])
  agent_id     = coder_agent.main.id
  display_name = "Greet"
  run_on_start = true
  script       = "true"
}
data "coder_parameter" "size" {
  name    = "size"
  default = "small"
}
data "coder_parameter" "gpu" {
  name    = "gpu"
  type    = "bool"
  default = false
}
data "coder_workspace_preset" "large" {
  name       = "Large"
  parameters = { size = "large" }
}
resource "coder_agent" "main" {
  os   = "linux"
  arch = "amd64"
}
resource "terraform_data" "machine" { input = coder_agent.main.init_script }
${provider}`;

const tools = `variable "agent" {}
resource "coder_script" "install" {
  agent_id     = var.agent
  display_name = "Install"
  run_on_start = true
  script       = "true"
}
${provider}`;

const test = inWindow({
  files: {
    "alpha/main.tf": template,
    "beta/main.tf": template,
    "beta/variables.tf":
      'variable "seats" { type = number }\nvariable "token" { sensitive = true }\n',
    "tools/tools.tf": tools,
  },
  settings: {
    "coder-ls.inlayHints": false,
    "coder-ls.codeLens": false,
    // The module lies outside both templates.
    "coder-ls.diagnostics": { "file-not-uploaded": "off" },
  },
});

async function choosePreset(code: Workbench, name: string): Promise<void> {
  await code.command("coder-ls: Choose Preset");
  await code.pick(name);
}

function shown(code: Workbench): Promise<string | null> {
  return code.view.locator("h1").textContent();
}

test("problems are found before a file is opened", (code) => code.problems(2));

test("a preset applies to one template", async (code) => {
  await code.find("beta/main.tf");
  await choosePreset(code, "Large");
  await code.status(/beta · .* · preset Large/);
  await code.problems(1);
  await code.find("alpha/main.tf");
  await code.status(/alpha · .* · defaults/);
});

test("Default takes back the preset of a settings file", async (code) => {
  code.write(".coder-ls.toml", 'preset = "Large"\n');
  await code.problems(0);
  await choosePreset(code, "Default");
  await code.problems(1);
  await code.command("coder-ls: Reset Choices");
  await code.problems(0);
  code.write(".coder-ls.toml", "");
  await code.problems(1);
});

test("a bool offers its two values", async (code) => {
  await code.command("coder-ls: Choose Parameter Value");
  await code.pick("gpu");
  await eventually(() => code.offered(), ["true", "false", "Default"]);
  await code.pick("true");
  await code.status("1 parameter");
});

test("the view shows why an order is refused", async (code) => {
  await code.command("coder-ls: Show Script Order");
  await code.view.locator(".error", { hasText: "coder_script.motd" }).waitFor();
});

test("a shared module keeps the template", async (code) => {
  await code.find("beta/main.tf");
  await eventually(() => shown(code), "betapreset Large");
  await code.view.getByTitle("module.tools.coder_script.install").click();
  await code.editor("tools.tf").waitFor();
  await code.command("coder-ls: Choose Preset");
  await code.page.getByText("Analyse beta with a preset").waitFor();
  await code.page.keyboard.press("Escape");
  assert.equal(await shown(code), "betapreset Large");
});

test("a plan asks for the variables that it needs", async (code) => {
  await code.command("coder-ls: Plan Template");
  await code.notification("a plan needs a value for `var.seats`, `var.token`");
  await code.page.getByRole("button", { name: "Set Variable" }).click();
  await code.enter("one");
  await code.page.locator(".quick-input-message", { hasText: "number" }).waitFor();
  await code.enter("1");
  await code.page.locator('.quick-input-box input[type="password"]').waitFor();
  await code.enter("hunter2");
  await code.status(/beta · .* 2 variables · plan (just made|\d+ min old)/);
});

test("a missing value has a quick fix", async (code) => {
  code.write("alpha/zone.tf", 'variable "zone" {}\noutput "zone" { value = var.zone }\n');
  await code.find("alpha/zone.tf");
  await code.page.locator(".squiggly-hint").waitFor({ state: "attached" });
  await code.goTo("one");
  await code.page.keyboard.press("Control+.");
  await code.page.locator(".action-widget").getByText("Set Variable").waitFor();
  await code.page.keyboard.press("Enter");
  await code.enter("west");
  await code.status(/alpha · .* 1 variable/);
});

test("hover offers the command that would tell", async (code) => {
  const keyed = template.replace("data.coder_parameter.size.value", "data.coder_workspace.me.name");
  code.write(
    "alpha/main.tf",
    `${keyed.replace('[\\"large\\"]', "")}data "coder_workspace" "me" {}\n`,
  );
  await code.find("alpha/main.tf");
  await code.problems(0);
  await code.goTo('motd"]');
  await code.command("Show or Focus Hover");
  await code.page.locator(".monaco-hover:visible").getByText("Plan Template").click();
  await code.status(/alpha · .* plan (just made|\d+ min old)/);
});

test("an accepted argument opens its list", async (code) => {
  await code.replace('after = ["module.tools"]', "req");
  for (const [accepted, next] of [
    ["requires", "success"],
    ["after", "module.tools"],
  ] as const) {
    await code.page.keyboard.press("Control+Space");
    await eventually(() => code.suggested(), [accepted]);
    await code.page.keyboard.press("Enter");
    await eventually<string | undefined>(async () => (await code.suggested())[0], next);
    await code.page.keyboard.press("Enter");
    await code.page.keyboard.press("End");
    await code.page.keyboard.insertText(accepted === "requires" ? "\naft" : "");
  }
});

test("a name ranks its own selector first", async (code) => {
  await code.replace('"module.tools"', " ");
  await code.replace('"coder_script.motd"', " ");
  await code.page.keyboard.type('"');
  await eventually(async () => (await code.suggested()).length > 1, true);
  await code.page.keyboard.type("motd");
  await eventually(async () => (await code.suggested())[0], "coder_script.motd");
  await code.page.keyboard.press("Enter");
  await eventually(() => code.line(), 'run   = [ "coder_script.motd"]');
  await code.command("File: Revert File");
  await code.page.locator(".tab.dirty").waitFor({ state: "detached" });
});

test("the view follows a template with no open file", async (code) => {
  await code.find("beta/main.tf");
  await eventually(() => shown(code), "betapreset Large, 2 variables");
  await code.command("View: Close All Editors in Group");
  await eventually(() => code.page.locator(".tab").count(), 1);
  code.write("tools/tools.tf", tools.replace('"install"', '"prepare"'));
  await code.view.getByTitle("module.tools.coder_script.prepare").waitFor();
});

test("the view and the choices outlast a reload", async (code) => {
  await Promise.all([code.page.waitForEvent("load"), code.command("Developer: Reload Window")]);
  await eventually(() => shown(code), "betapreset Large, 2 variables");
});
