// The Workspace form view.

import assert from "node:assert/strict";
import type { Locator } from "playwright-core";
import { inWindow } from "./launch";
import { eventually, type Workbench } from "./workbench";

const test = inWindow();

function parameter(name: string, ...lines: string[]): string {
  return `data "coder_parameter" "${name}" {\n  name = "${name}"\n  ${lines.join("\n  ")}\n}\n`;
}

function options(...values: string[]): string[] {
  return values.map((value) => `option {\n    name = "${value}"\n    value = "${value}"\n  }`);
}

function field(code: Workbench, name: string): Locator {
  return code.view.locator(`.field[data-name="${name}"]`);
}

function shown(code: Workbench): Promise<(string | null)[]> {
  return code.view
    .locator(".fields .field:visible")
    .evaluateAll((all) => all.map((each) => each.getAttribute("data-name")));
}

function hasFocus(target: Locator): Promise<boolean> {
  return target.evaluate((each) => each === document.activeElement);
}

async function reset(code: Workbench): Promise<void> {
  await code.view.getByRole("button", { name: "Reset", exact: true }).click();
  await code.status("defaults");
}

// The manual's picture is this case's screenshot.
test("a switch reveals a field", async (code) => {
  await code.open("database.tf");
  await code.command("View: Toggle Primary Side Bar Visibility");
  await code.page.locator(".editor-actions").getByLabel("Show Form").click();
  await field(code, "database").waitFor();
  assert.deepEqual(await shown(code), ["services", "database"]);
  const toggle = code.view.getByRole("switch", { name: "Database" });
  await toggle.press("Space");
  await eventually(() => shown(code), ["services", "database", "database_size"]);
  assert(await hasFocus(toggle));
  const slider = code.view.getByRole("slider");
  for (let step = 0; step < 5; step++) {
    await slider.press("ArrowRight");
  }
  await code.status("2 parameters");
  await field(code, "database_size").getByRole("button", { name: "Use default" }).waitFor();
  await eventually(() => code.view.locator("output").textContent(), "15");
});

test("the form takes a light theme", (code) => code.useTheme("Light Modern"));

test("the form follows unsaved edits and leads to the block", async (code) => {
  await code.replace("Size of the database, in GB", "Gigabytes");
  await code.view.getByRole("button", { name: "Gigabytes" }).waitFor();
  await code.view.getByRole("button", { name: "Database", exact: true }).click();
  await eventually(() => code.line(), 'data "coder_parameter" "database" {');
  await reset(code);
  await eventually(() => shown(code), ["services", "database"]);
});

test("a preset replaces a chosen value and locks its field", async (code) => {
  const services = field(code, "services");
  const tags = (): Promise<string[]> => services.locator(".tag").allTextContents();
  await services.getByRole("textbox").fill("<b>é</b>");
  await services.getByRole("textbox").press("Enter");
  await code.status("1 parameter");
  assert.deepEqual(await tags(), ["api ×", "web ×", "<b>é</b> ×"]);
  await code.view.getByRole("combobox", { name: "Preset" }).selectOption("Backend only");
  await eventually(() => shown(code), ["database"]);
  await code.view.getByRole("switch", { name: "Show preset parameters" }).check();
  await services.locator(".badge", { hasText: "Preset" }).waitFor();
  assert.deepEqual(await tags(), ["api ×"]);
  assert(await services.getByRole("textbox").isDisabled());
  await code.view.getByRole("combobox", { name: "Preset" }).selectOption("None");
  await eventually(tags, ["api ×", "web ×"]);
});

test("the default preset is marked, and a field with a problem is not hidden", async (code) => {
  const preset = `data "coder_workspace_preset" "far" {
  name       = "Far"
  default    = true
  parameters = { region = "mars", services = "[]" }
}
`;
  code.write("more.tf", preset + parameter("region", 'default = "eu"', ...options("eu")));
  await code.view.getByText('opens with "Far" selected').waitFor();
  await code.view.getByRole("combobox", { name: "Preset" }).selectOption("Far (Default)");
  await code.view.getByRole("switch", { name: "Show preset parameters" }).uncheck();
  await field(code, "region").locator(".problem").waitFor();
  assert.deepEqual(await shown(code), ["region", "database"]);
  await reset(code);
});

const controls = [
  parameter("a_radio", 'default = "eu"', ...options("eu", "us")),
  parameter("b_dropdown", 'form_type = "dropdown"', ...options("go", "zig")),
  parameter(
    "c_several",
    'type = "list(string)"',
    'form_type = "multi-select"',
    'default = jsonencode(["git"])',
    ...options("git", "jq"),
  ),
  parameter(
    "d_checkbox",
    'type = "bool"',
    'default = "false"',
    'styling = jsonencode({ label = "I agree" })',
  ),
  parameter("e_notes", 'form_type = "textarea"', 'default = ""', "mutable = true"),
].join("");

test("each control sets its parameter", async (code) => {
  const all = ["a_radio", "b_dropdown", "c_several", "d_checkbox", "e_notes"].map(
    (name) => `data.coder_parameter.${name}.value`,
  );
  const echo = parameter("f_echo", `default = join(" ", [${all.join(", ")}])`);
  code.write("more.tf", controls + echo);
  await field(code, "b_dropdown").locator(".badge", { hasText: "Required" }).waitFor();
  await code.view.getByRole("radio", { name: "eu" }).press("ArrowDown");
  await code.view.getByRole("combobox", { name: "b_dropdown" }).selectOption("zig");
  await code.view.getByRole("checkbox", { name: "jq" }).check();
  await code.view.getByText("I agree").click();
  await code.view.getByRole("textbox", { name: "e_notes" }).fill("note");
  const echoed = code.view.getByRole("textbox", { name: "f_echo" });
  await eventually(() => echoed.inputValue(), 'us zig ["git","jq"] true note');
  await field(code, "a_radio").getByRole("button", { name: "Use default" }).click();
  await eventually(() => echoed.inputValue(), 'eu zig ["git","jq"] true note');
});

test("typing outlasts a refresh and is validated", async (code) => {
  await reset(code);
  const validation = 'validation {\n regex = "^[a-z]+$"\n error = "Use small letters."\n}';
  const branch = parameter("branch", 'default = "main"', validation);
  code.write("more.tf", branch);
  const box = code.view.getByRole("textbox", { name: "branch" });
  await box.fill("fix 1");
  await field(code, "branch").locator(".problem", { hasText: "Use small letters." }).waitFor();
  code.write("more.tf", parameter("above", 'default = ""') + branch);
  await field(code, "above").waitFor();
  await code.page.keyboard.type("2");
  assert.equal(await box.inputValue(), "fix 12");
  await box.fill("fix");
  await field(code, "branch").locator(".problem").waitFor({ state: "detached" });
});

test("the form is shown as a member of a group", async (code) => {
  const count = 'count = contains(data.coder_workspace_owner.me.groups, "admins") ? 1 : 0';
  const owner = 'data "coder_workspace_owner" "me" {}\n';
  code.write("more.tf", owner + parameter("gpu", count, 'default = ""'));
  await eventually(() => shown(code), ["services", "database"]);
  await code.view.getByLabel("Groups").fill("staff, admins");
  await field(code, "gpu").waitFor();
  await reset(code);
  await eventually(() => code.view.getByLabel("Groups").inputValue(), "Everyone");
});

test("a masked value stays masked", async (code) => {
  const styling = "styling = jsonencode({ mask_input = true })";
  code.write("more.tf", parameter("token", 'default = "first-secret"', styling));
  const box = field(code, "token").locator('input[type="password"]');
  assert.equal(await box.inputValue(), "");
  await box.fill("second-secret");
  await code.status("1 parameter");
  await field(code, "token").getByRole("button", { name: "Use default" }).waitFor();
  assert.equal(await box.inputValue(), "second-secret");
  assert.doesNotMatch(await code.view.locator("body").innerHTML(), /-secret/);
  assert.doesNotMatch(await code.page.locator(".statusbar").innerHTML(), /-secret/);
  await reset(code);
  await eventually(() => box.inputValue(), "");
});

test("a description runs and loads nothing", async (code) => {
  const text =
    "**bold** &amp; <img src=x onerror=alert(1)> ![a logo](https://example.invalid/a.png) " +
    "[run](command:coder-ls.restart) [script](javascript:alert(1)) [docs](https://example.invalid/)";
  code.write("more.tf", parameter("text", 'default = ""', `description = "${text}"`));
  const description = field(code, "text").locator(".markdown");
  await description.getByText("bold & <img src=x onerror=alert(1)> a logo run").waitFor();
  const tags = await description.locator("*").evaluateAll((all) => all.map((it) => it.localName));
  assert.deepEqual(tags, ["p", "strong", "span", "a"]);
  assert.equal(await description.locator("a").getAttribute("href"), "https://example.invalid/");
});

test("what is missing leaves the rest usable", async (code) => {
  const many = options(...Array.from({ length: 300 }, (_, index) => `zone-${index}`));
  const module = 'module "dotfiles" {\n  source = "example/dotfiles/coder"\n}\n';
  code.write("more.tf", module + parameter("zone", 'default = "zone-0"', ...many));
  await code.view.locator(".remarks .doubt", { hasText: "dotfiles" }).waitFor();
  await code.view.getByRole("radio", { name: "zone-299" }).check();
  await code.status("1 parameter");
});

test("the form comes back after a reload", async (code) => {
  await Promise.all([code.page.waitForEvent("load"), code.command("Developer: Reload Window")]);
  await code.view.getByRole("radio", { name: "zone-299", checked: true }).waitFor();
  await reset(code);
  await code.view.getByRole("radio", { name: "zone-0", checked: true }).waitFor();
});
