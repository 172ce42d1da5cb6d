// Template files and the rendered script.

import assert from "node:assert/strict";
import { inWindow } from "./launch";
import { eventually } from "./workbench";

const main = `terraform {
  required_providers {
    coder = { source = "coder/coder" }
  }
}
data "coder_workspace" "me" {}
resource "coder_agent" "main" {
  os   = "linux"
  arch = "amd64"
  startup_script = templatefile("\${path.module}/run [1].sh", {
    greeting = "hello"
    name     = data.coder_workspace.me.name
  })
}
resource "terraform_data" "machine" { input = coder_agent.main.init_script }
`;
const script = `#!/bin/sh\necho \${greeting} \${name}\ncd \${HOME}\n`;

const test = inWindow({ files: { "main.tf": main, "run [1].sh": script, "other.sh": script } });

test("a template file is marked and mended, and keeps its language", async (code) => {
  await code.open("run [1].sh");
  await code.language("Shell Script");
  await code.pointAtSquiggle("the template is given no variable `HOME`");
  await code.goTo("HOME");
  await code.page.keyboard.press("Control+.");
  await code.page.locator(".action-widget").getByText("which stays text").waitFor();
  await code.page.keyboard.press("Enter");
  await eventually(() => code.line(), `cd $\${HOME}`);
  await code.problems(0);
  assert.equal(code.read("run [1].sh"), script);
});

test("its variables complete, and those of another script do not", async (code) => {
  for (const [name, isOffered] of [
    ["run [1].sh", true],
    ["other.sh", false],
  ] as const) {
    await code.open(name);
    await code.goTo("name}");
    await code.page.keyboard.press("Control+Space");
    const detail = code.page.locator(".suggest-widget.visible .codicon-symbol-variable");
    await code.page.locator(".suggest-widget.visible").waitFor();
    await eventually(async () => (await detail.count()) > 0, isOffered);
    await code.page.keyboard.press("Escape");
  }
});

test("the rendered script follows unsaved edits", async (code) => {
  await code.open("main.tf");
  await code.page.locator(".codelens-decoration a", { hasText: "Show script" }).click();
  const lines = code.page.locator('.monaco-editor[data-uri^="coder-ls-script:"] .view-lines');
  const shown = async () => (await lines.innerText()).replaceAll("\u00a0", " ").split("\n");
  const line = (greeting: string) => `echo ${greeting} ‹unknown: data.coder_workspace.me.name›`;
  await eventually(async () => (await shown()).find((it) => it.startsWith("echo")), line("hello"));
  assert((await shown()).includes(`cd \${HOME}`));
  await code.replace("hello", "bye");
  await eventually(async () => (await shown()).find((it) => it.startsWith("echo")), line("bye"));
  await code.page.locator(".codelens-decoration", { hasText: "differs between" }).waitFor();
});
