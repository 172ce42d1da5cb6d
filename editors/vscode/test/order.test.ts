// The Script order view.

import assert from "node:assert/strict";
import { inWindow } from "./launch";
import { eventually, type Workbench } from "./workbench";

const test = inWindow();

function drawn(code: Workbench): Promise<string[]> {
  const scripts = code.view.locator(".script");
  const addresses = scripts.evaluateAll((all) =>
    all.map((each) => each.getAttribute("data-address") ?? ""),
  );
  // VS Code replaces the frame of a view that is still loading.
  return addresses.then(
    (all) => all.sort(),
    (error: Error) =>
      error.message.includes("context was destroyed") ? [] : Promise.reject(error),
  );
}

function script(name: string, repetition = ""): string {
  return `resource "coder_script" "${name}" {
  ${repetition}
  agent_id     = coder_agent.main.id
  display_name = "${name}"
  run_on_start = true
  script       = "true"
}
`;
}

function rules(pairs: [run: string, after: string][]): string {
  const blocks = pairs.map(
    ([run, after]) => `rule {\nrun = [${JSON.stringify(run)}]\nafter = ["${after}"]\n}\n`,
  );
  return `data "coder_script_order" "more" {\n${blocks.join("")}}\n`;
}

const example = [
  "coder_agent.main.startup_script",
  "coder_script.install",
  "coder_script.report",
  "coder_script.save",
  'coder_script.serve["api"]',
  'coder_script.serve["web"]',
  "module.checkout.coder_script.clone",
];

test("the view draws each phase", async (code) => {
  await code.command("View: Toggle Primary Side Bar Visibility");
  await code.command("coder-ls: Show Script Order");
  await eventually(() => drawn(code), example);
  const lanes = await code.view.locator(".lane h2").allTextContents();
  assert.deepEqual(lanes, ["On startcoder_agent.main", "On stopcoder_agent.main"]);
  assert.equal(await code.view.locator("main .arrow.success").count(), 2);
  assert.equal(await code.view.locator("main .arrow.completion").count(), 1);
  assert.equal(await code.view.locator("main .arrow.sync").count(), 1);
});

test("a code lens opens the view", async (code) => {
  await code.page.locator(".tab", { hasText: "Script order" }).locator(".codicon-close").click();
  await code.page.locator("iframe.webview").waitFor({ state: "detached" });
  await code.page.locator(".codelens-decoration a", { hasText: "Waits for" }).first().click();
  await eventually(() => drawn(code), example);
});

test("a click opens the script or the rule", async (code) => {
  await code.view.getByTitle("coder_script.report").click();
  await eventually(() => code.line(), 'resource "coder_script" "report" {');
  await code.view.locator("main .arrow.completion polygon").click();
  await code.page.getByText("Ln 13, Col 3").waitFor();
});

// The manual's picture is this case's screenshot.
test("a typo is explained beside the view", async (code) => {
  const { mouse } = code.page;
  await code.point(code.page.locator(".part.editor .monaco-sash.vertical:visible"));
  await mouse.down();
  await mouse.move(992, 400, { steps: 5 });
  await mouse.up();
  await code.replace("module.checkout", "module.chekout");
  await code.pointAtSquiggle("unknown-module");
  await eventually(() => code.view.locator("main .arrow").count(), 3);
});

test("the view follows the preset", async (code) => {
  await code.command("View: Reset Editor Group Sizes");
  await code.replace("module.chekout", "module.checkout");
  await code.command("coder-ls: Choose Preset");
  await code.pick("Backend only");
  await code.status("preset Backend only");
  await eventually(
    () => drawn(code),
    example.filter((address) => !address.includes("web")),
  );
  await code.command("coder-ls: Choose Preset");
  await code.pick("Default");
  await eventually(() => drawn(code), example);
});

test("a parameter's value stays text", async (code) => {
  await code.command("coder-ls: Choose Parameter Value");
  await code.pick("services");
  await code.pick("Enter a value…");
  await code.enter('["<b>é</b> & co"]');
  await code.view.getByText('serve["<b>é</b> & co"]', { exact: true }).waitFor();
  await code.command("coder-ls: Choose Parameter Value");
  await code.pick("services");
  await code.pick("Default");
  await eventually(() => drawn(code), example);
});

test("an unsaved cycle is marked", async (code) => {
  await code.replace('"module.checkout"', '"module.checkout", "coder_script.report"');
  await code.view.locator(".error", { hasText: "cycle" }).first().waitFor();
  assert.equal(await code.view.locator(".box.cycle").count(), 3);
  assert.equal(await code.view.locator(".arrow.cycle").count(), 3);
});

test("unknown parts are shown as unknown", async (code) => {
  await code.replace(', "coder_script.report"', ', "module.dotfiles"');
  code.write("more.tf", 'module "dotfiles" {\n  source = "example/dotfiles/coder"\n}\n');
  await code.view.locator(".unknown", { hasText: /^module\.dotfiles.*not installed/ }).waitFor();
  await code.view.locator(".cycle").first().waitFor({ state: "detached" });
});

test("a script is switched off by the chosen groups", async (code) => {
  const count = 'count = contains(data.coder_workspace_owner.me.groups, "admins") ? 1 : 0';
  code.write("admin.tf", `data "coder_workspace_owner" "me" {}\n${script("admin", count)}`);
  await code.view.locator(".unknown", { hasText: "differs between workspaces" }).waitFor();
  await code.command("coder-ls: Choose Owner");
  await code.pick("Groups, with commas between");
  await code.pick("Enter a value…");
  await code.enter("staff, guests");
  await code.view.locator(".off", { hasText: "the groups staff, guests" }).waitFor();
  code.write("admin.tf", "");
});

test("the view takes a light theme", (code) => code.useTheme("Light Modern"));

test("200 scripts are drawn apart", async (code) => {
  await code.replace(', "module.dotfiles"', " ");
  const steps = Array.from({ length: 93 }, (_, index) => index);
  const name = (index: number): string => `coder_script.step_${index}`;
  code.write(
    "more.tf",
    [
      script("shard", "count = 100"),
      ...steps.map((index) => script(`step_${index}`)),
      rules([
        ["coder_script.shard", "coder_script.report"],
        [name(0), "coder_script.install"],
        ...steps.slice(1).map((index): [string, string] => [name(index), name((index - 1) >> 2)]),
      ]),
    ].join("\n"),
  );
  await eventually(async () => (await drawn(code)).length, 200);
  const overlaps = await code.view.locator(".script").evaluateAll((all) => {
    const boxes = all.map((each) => each.getBoundingClientRect());
    const meet = (a: DOMRect, b: DOMRect): boolean =>
      a.left + 1 < b.right && b.left + 1 < a.right && a.top + 1 < b.bottom && b.top + 1 < a.bottom;
    return boxes.filter((a) => boxes.some((b) => a !== b && meet(a, b))).length;
  });
  assert.equal(overlaps, 0);
  const first = code.view.getByTitle("module.checkout.coder_script.clone");
  assert(await first.evaluate((each) => each.getBoundingClientRect().bottom < innerHeight));
});

test("200 scripts fit the width", async (code) => {
  await code.useTheme("Dark Modern");
  await code.view.getByTitle("Fit to the width").click();
  const overflow = (): Promise<number> =>
    code.view.locator("main").evaluate((main) => main.scrollWidth - main.clientWidth);
  await eventually(overflow, 0);
});
