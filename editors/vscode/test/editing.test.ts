// The server's features in a VS Code with no other Terraform extension.

import assert from "node:assert/strict";
import { inWindow } from "./launch";
import { eventually } from "./workbench";

const test = inWindow({
  settings: {
    "coder-ls.inlayHints": false,
    "editor.codeActionsOnSave": { "source.fixAll": "explicit" },
  },
});

test("a typo is underlined", async (code) => {
  await code.replace("module.checkout", "module.chekout");
  await code.pointAtSquiggle(/checkout.*unknown-module/);
});

test("completion opens inside a string", async (code) => {
  await code.select("module.chekout");
  await code.page.keyboard.type("module.");
  const offered = code.page.locator(".suggest-widget.visible .monaco-list-row .label-name");
  await offered.getByText("module.checkout", { exact: true }).waitFor();
});

test("the completion replaces the whole selector", async (code) => {
  await code.page.keyboard.press("Enter");
  await eventually(() => code.line(), 'after = ["module.checkout"]');
  await eventually(() => code.squiggles.count(), 0);
});

test("hover lists the instances", async (code) => {
  await code.goTo('serve"]');
  await code.command("Show or Focus Hover");
  await code.hover(/coder_script\.serve\["api"\].*coder_script\.serve\["web"\]/s);
});

test("definition goes to the script", async (code) => {
  await code.goTo('report"]');
  await code.page.keyboard.press("F12");
  await eventually(() => code.line(), 'resource "coder_script" "report" {');
});

test("rename changes the script and its selectors", async (code) => {
  const moves = `moved {
  from = coder_script.install
  to   = coder_script.prepare
}

# In case a state is from when it had a \`count\`.
moved {
  from = coder_script.prepare[0]
  to   = coder_script.prepare
}

`;
  const expected = code
    .read("scripts.tf")
    .replaceAll('coder_script.install"', 'coder_script.prepare"')
    .replace('"coder_script" "install"', '"coder_script" "prepare"')
    .replace('resource "coder_script" "serve"', (next) => moves + next);
  await code.goTo('install"]');
  await code.page.keyboard.press("F2");
  const input = code.page.locator(".rename-box input:focus");
  assert.equal(await input.inputValue(), "install");
  await input.fill("prepare");
  await input.press("Enter");
  await eventually(() => code.line(), 'run   = ["coder_script.prepare"]');
  assert.equal(await code.saved("scripts.tf"), expected);
});

test("a plan shows in the status bar", async (code) => {
  await code.status("defaults · no plan");
  await code.command("coder-ls: Plan Template");
  await code.status(/plan (just made|\d+ min old)/);
});

test("a restarted server sees unsaved text", async (code) => {
  await code.replace("coder_script.report", "coder_script.reprot");
  await code.command("coder-ls: Restart Server");
  await code.replace("module.checkout", "module.chekout");
  await eventually(() => code.squiggles.count(), 2);
});

test("saving fixes the typos and keeps the other changes", async (code) => {
  const expected = code.read("scripts.tf").replace("run   =", "run =");
  await code.replace("run   =", "run =");
  assert.equal(await code.saved("scripts.tf"), expected);
  await eventually(() => code.squiggles.count(), 0);
});
