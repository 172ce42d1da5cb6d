// A registry's module, from its completion to its place in the order. The registry is on loopback.

import assert from "node:assert/strict";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { inWindow, variable } from "./launch";
import { eventually, type Workbench } from "./workbench";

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

resource "coder_script" "build" {
  agent_id     = coder_agent.main.id
  display_name = "Build"
  run_on_start = true
  script       = "make"
}
`;

const order = `data "coder_script_order" "boot" {
  rule {
    run   = ["coder_script.build"]
    after = [§]
  }
}
`;

const test = inWindow({
  restricted: true,
  files: { "main.tf": template, "clone.tf": 'module "clone" {\n  §\n}\n', "order.tf": "" },
});

const question = "Download modules from registry.coder.com?";
const cache = join(variable("XDG_CACHE_HOME"), "coder-ls/registry-modules-1");
const sourceOf = (name: string): string => `registry.coder.com/coder/${name}/coder`;

async function typeUntilFirst(code: Workbench, keys: string, label: string): Promise<void> {
  await code.page.keyboard.type(keys, { delay: 40 });
  await eventually<string | undefined>(async () => (await code.suggested())[0], label);
}

function isMissing(code: Workbench, expected: boolean): Promise<void> {
  const sign = code.page.locator('[id="coder-ls.coder-ls.status"] .codicon-warning');
  return sign.waitFor({ state: expected ? "visible" : "hidden" });
}

test("a quote opens the list of modules, and a name narrows it", async (code) => {
  await code.open("clone.tf");
  await code.status("no plan");
  await code.select("§");
  await code.page.keyboard.type('source = "', { delay: 40 });
  await eventually(async () => (await code.suggested()).length > 5, true);
  await typeUntilFirst(code, "code-ser", sourceOf("code-server"));
});

test("a module is added by completion", async (code) => {
  const { keyboard } = code.page;
  await code.replace('"code-ser"', "");
  await typeUntilFirst(code, '"git-clo', sourceOf("git-clone"));
  await keyboard.press("Enter");
  await eventually(() => code.line(), 'url      = ""');
  await keyboard.type("https://example.com/shop.git");
  assert.equal(
    await code.saved("clone.tf"),
    `module "clone" {
  source   = "${sourceOf("git-clone")}"
  version  = "~> 2.0"
  agent_id = coder_agent.main.id
  url      = "https://example.com/shop.git"
}
`,
  );
});

test("Restricted Mode neither asks nor downloads", async (code) => {
  await isMissing(code, true);
  // A trusted server asks after a shorter pause in typing than this.
  await setTimeout(2000);
  await code.command("coder-ls: Download Modules");
  await code.notification("only in a trusted workspace");
  assert.equal(await code.page.getByText(question).count(), 0);
  assert(!existsSync(cache));
});

test("trust brings the question", async (code) => {
  await code.page.getByRole("button", { name: "Manage Workspace Trust" }).click();
  await code.page.getByRole("button", { name: "Trust", exact: true }).click();
  await code.page.locator(".modal-editor-header .codicon-close").click();
  await code.notification(question);
  assert(!existsSync(cache));
});

test("the answer downloads the module", async (code) => {
  await code.page.getByRole("button", { name: "Download Now" }).click();
  await isMissing(code, false);
  await code.problems(0);
});

test("a script is ordered after the module", async (code) => {
  code.write("order.tf", order);
  await code.open("order.tf");
  await code.replace("§", "");
  await typeUntilFirst(code, '"module.cl', "module.clone");
  await code.page.keyboard.press("Enter");
  await eventually(() => code.line(), 'after = ["module.clone"]');
  await code.command("coder-ls: Show Script Order");
  await code.view.locator('.script[data-address="module.clone.coder_script.fetch"]').waitFor();
  await eventually(() => code.view.locator("main .arrow.success").count(), 1);
  await code.problems(0);
});

test("the definition of a source is the cached module, in the same template", async (code) => {
  await code.page.locator(".tab", { hasText: "clone.tf" }).click();
  await code.goTo("git-clone/coder");
  await code.page.keyboard.press("F12");
  await code.page.locator('.monaco-editor[data-uri*="registry-modules"]').waitFor();
  // A mark would come with the next analysis.
  await setTimeout(2000);
  await code.status("shop");
  await code.problems(0);
});

test("Download Modules needs no engine for a registry", async (code) => {
  code.changeSetting("coder-ls.enginePath", join(code.folder, "../absent"));
  // No event tells when VS Code has read the settings, but this one shows in the status item.
  code.changeSetting("coder-ls.engine", "tofu");
  await code.status("OpenTofu");
  rmSync(cache, { recursive: true });
  await isMissing(code, true);
  await code.command("coder-ls: Download Modules");
  await isMissing(code, false);
});
