// Typing under VS Code's default settings, where lists open by themselves and Enter picks from them.

import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { inWindow } from "./launch";
import { eventually, type Workbench } from "./workbench";

const template = `terraform {
  required_providers {
    coder = {
      source = "coder/coder"
    }
    docker = {
      source = "kreuzwerker/docker"
    }
  }
}

variable "apps" {
  type = map(object({
    port_name = string
    port      = number
  }))
  default  = {}
  nullable = false
}

data "coder_workspace" "me" {}

data "coder_parameter" "gpu" {
  name    = "gpu"
  type    = "bool"
  default = false
}

resource "coder_agent" "main" {
  os             = "linux"
  arch           = "amd64"
  startup_script = <<-EOT
    cd /tmp/
  EOT
}

module "tools" {
  source   = "./tools"
  agent_id = coder_agent.main.id
  verbose  = true
}

locals {
  ports = [
    for app in var.apps : app.port
  ]
  owner = null
}

resource "docker_container" "main" {
  count      = data.coder_workspace.me.start_count
  name       = "coder-\${data.coder_workspace.me.id}"
  image      = "ubuntu"
  privileged = false
  command = [
    coder_agent.main.init_script
  ]
  depends_on = [
    module.tools
  ]
}

resource "docker_image" "main" {
  name          = "ubuntu"
  pull_triggers = []
}

output "triggers" {
  value = docker_image.main.triggers
}
`;

const tools = `variable "agent_id" {}
variable "verbose" {
  type = bool
}
`;

const scripts = ["clone", "build"].map(
  (name) => `resource "coder_script" "${name}" {
  agent_id     = coder_agent.main.id
  display_name = "${name}"
  script       = "true"
  run_on_start = true
}
`,
);

const test = inWindow({ files: { "main.tf": "", "more.tf": "", "tools/main.tf": tools } });

/** In milliseconds. They give the lists time to open, and no case passes because of them. */
const pace = { key: 40, lineEnd: 500 };

/**
 * Presses a key for each character that the editor does not write itself, and Enter at the end of
 * each line. The editor indents, and closes the brackets.
 */
async function typeOut({ page: { keyboard } }: Workbench, text: string): Promise<void> {
  let indentation = 0;
  for (const line of text.trimEnd().split("\n")) {
    const content = line.trimStart();
    const wanted = content ? line.length - content.length : indentation;
    const closers = /^[}\])]*/.exec(content)?.[0] ?? "";
    if (closers) {
      // They wait on the next line.
      await keyboard.press("Control+Shift+k");
      await keyboard.press("End");
    } else if (wanted !== indentation) {
      await keyboard.press(wanted > indentation ? "Tab" : "Backspace");
    }
    await keyboard.type(content.slice(closers.length), { delay: pace.key });
    await setTimeout(pace.lineEnd);
    await keyboard.press("Enter");
    indentation = /[{[(]$/.test(content) ? wanted + 2 : wanted;
  }
}

/** Leaves `text` in the file, with the cursor in place of its `§`. */
async function startFrom(code: Workbench, text: string): Promise<void> {
  await code.page.keyboard.press("Escape");
  code.write("more.tf", text);
  await code.command("File: Revert File");
  await code.select("§");
  await code.page.keyboard.press("Delete");
}

async function typeUntilFirst(code: Workbench, keys: string, label: string): Promise<void> {
  await code.page.keyboard.type(keys, { delay: pace.key });
  await first(code, label);
}

function first(code: Workbench, label: string): Promise<void> {
  return eventually<string | undefined>(async () => (await code.suggested())[0], label);
}

test("a template comes out as it is typed", async (code) => {
  await code.open("main.tf");
  await code.status("no plan");
  await code.clearOncePairsClose();
  await typeOut(code, template);
  assert.equal(await code.saved("main.tf"), template);
  await code.problems(0);
});

test("Enter after a complete word starts a line, though its list is open", async (code) => {
  await code.open("more.tf");
  for (const word of ["false", "module.tools", "coder_agent.main.id"]) {
    await startFrom(code, "locals {\n  a = §\n}\n");
    await typeUntilFirst(code, word, word.replace("coder_agent.main.", ""));
    await code.page.keyboard.press("Enter");
    await code.page.keyboard.type("#");
    assert.equal(await code.saved("more.tf"), `locals {\n  a = ${word}\n  #\n}\n`);
  }
});

test("Enter after a complete word in a string only closes the list", async (code) => {
  const agent = (os: string): string => `resource "coder_agent" "b" {\n  os = ${os}\n}\n`;
  await startFrom(code, agent("§"));
  await typeUntilFirst(code, '"', "linux");
  await typeUntilFirst(code, "windows", "windows");
  await code.page.keyboard.press("Enter");
  await eventually(() => code.suggested(), []);
  assert.equal(await code.saved("more.tf"), agent('"windows"'));
});

test("Enter completes a function, which shows its signature", async (code) => {
  await startFrom(code, "locals {\n  a = §\n}\n");
  await typeUntilFirst(code, "jsonenc", "jsonencode");
  await code.page.keyboard.press("Enter");
  await eventually(() => code.line(), "a = jsonencode()");
  await code.page.locator(".parameter-hints-widget.visible", { hasText: "jsonencode(" }).waitFor();
});

test("each empty string of a snippet opens its list", async (code) => {
  await startFrom(code, `${scripts.join("")}data "coder_script_order" "boot" {\n  §\n}\n`);
  await typeUntilFirst(code, "rul", "rule");
  await code.page.keyboard.press("Enter");
  await first(code, "coder_script.build");
  await code.page.keyboard.press("Enter");
  await eventually(() => code.line(), 'run   = ["coder_script.build"]');
  await code.page.keyboard.press("Tab");
  await first(code, "coder_script.clone");
  await code.page.keyboard.press("Enter");
  await eventually(() => code.inlayHints(), ["phase: start", "1 script", "1 script"]);
  assert.equal(await code.line(), 'after = ["coder_script.clone"]');
});

test("a quick fix adds the required arguments", async (code) => {
  await startFrom(code, '\n\nresource "coder_app" "w§eb" {}\n');
  await code.pointAtSquiggle(/needs `agent_id`, `slug`/);
  await code.page.keyboard.press("Control+.");
  await code.page.locator(".action-widget", { hasText: "Add `agent_id`, `slug`" }).waitFor();
  await code.page.keyboard.press("Enter");
  await code.problems(0);
  assert.equal(
    await code.saved("more.tf"),
    '\n\nresource "coder_app" "web" {\n  agent_id = coder_agent.main.id\n  slug     = "web"\n}\n',
  );
});
