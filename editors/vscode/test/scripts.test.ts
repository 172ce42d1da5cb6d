// Template files and the rendered script.

import assert from "node:assert/strict";
import { inWindow } from "./launch";
import { eventually, type Workbench } from "./workbench";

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

test("a template file is marked and fixed, and keeps its language", async (code) => {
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
  const lines = code.script.locator(".view-lines");
  const shown = async () => (await lines.innerText()).replaceAll("\u00a0", " ").split("\n");
  const line = (greeting: string) => `echo ${greeting} {{unknown: data.coder_workspace.me.name}}`;
  await eventually(async () => (await shown()).find((it) => it.startsWith("echo")), line("hello"));
  assert((await shown()).includes(`cd \${HOME}`));
  await code.replace("hello", "bye");
  await eventually(async () => (await shown()).find((it) => it.startsWith("echo")), line("bye"));
});

/** The notes are no part of the text, so only the style of their lines holds them. */
function notesOf(code: Workbench): Promise<string[]> {
  return code.script.locator(".view-line span span").evaluateAll((pieces) =>
    pieces
      .sort((a, b) => a.getBoundingClientRect().top - b.getBoundingClientRect().top)
      .map((piece) => getComputedStyle(piece, "::after").content)
      .filter((content) => content !== "none")
      .map((content) => content.slice(1, -1).trim()),
  );
}

test("each note has its own lines, and only the script's own look-alike is boxed", async (code) => {
  code.write("more.tf", 'variable "key" {\n  default = "a"\n  sensitive = true\n}\n');
  await code.replace('"bye"', `"› \${base64encode("-\${var.key}")}"`);
  await code.script.getByText("2 notes below").waitFor();
  await eventually(
    () => notesOf(code),
    [
      "note: data.coder_workspace.me.name differs between",
      "workspaces",
      "note: with variable key at its default",
    ],
  );
  const text = (await code.script.locator(".view-lines").innerText()).replaceAll("\u00a0", " ");
  assert(text.includes("echo › {{Base64 of: -{{sensitive}}}} {{unknown: "), text);
  await eventually(() => code.script.locator(".unicode-highlight").count(), 1);
});

test("a script that is gone keeps its text above the reason", async (code) => {
  await code.replace("startup_script", "shutdown_script");
  await code.script.getByText("Out of date").waitFor();
  await eventually(async () => (await notesOf(code)).join(" ").includes("no script"), true);
});
