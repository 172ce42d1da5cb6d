// A module's tests, and a stack.

import { inWindow } from "./launch";
import { eventually } from "./workbench";

const main = `variable "size" { default = 1 }
output "twice" { value = var.size * 2 }
resource "coder_script" "grow" {
  agent_id     = "agent"
  display_name = "Grow"
  run_on_start = true
  script       = "grow \${var.size}"
}
terraform {
  required_providers {
    coder = { source = "coder/coder" }
  }
}
`;
const tests = `run "large" {
  variables {
    size = 4
  }
  assert {
    condition     = output.twice == 8
    error_message = "Not twice."
  }
}
`;
const stack = `component "app" {
  source = "./"
  inputs = { size = var.sise }
}
variable "size" { type = number }
`;

const test = inWindow({
  files: { "main.tf": main, "main.tftest.hcl": tests, "app.tfcomponent.hcl": stack },
});

test("an assertion is judged as it is typed", async (code) => {
  await code.open("main.tftest.hcl");
  await code.page.locator(".view-line", { hasText: "holds" }).waitFor();
  await code.replace("size = 4", "size = 5");
  await code.pointAtSquiggle("`output.twice` is 10", code.page.locator(".squiggly-warning"));
});

test("a run gives the module its inputs", async (code) => {
  await code.open("main.tf");
  await code.status("inputs unknown");
  await code.command("coder-ls: Choose Test Run");
  await code.pick("large");
  await code.status("run large");
});

test("a run's lens shows the script with the run's inputs", async (code) => {
  await code.open("main.tftest.hcl");
  // After a switch of tabs the old lens is drawn first, and is no link.
  await code.editor("main.tftest.hcl").locator("a", { hasText: "Show script" }).click();
  await code.script.locator(".view-line", { hasText: /grow\s5/ }).waitFor();
});

test("the status item drops a run that is renamed", async (code) => {
  await code.command("View: Close Editors in Other Groups");
  await code.replace("large", "huge");
  await code.status("inputs unknown");
});

test("a stack is coloured and checked", async (code) => {
  await code.open("app.tfcomponent.hcl");
  await code.language("Terraform Stack");
  await code.pointAtSquiggle("did you mean `var.size`");
  await code.goTo("size =");
  await code.page.keyboard.press("F12");
  await eventually(() => code.line(), 'variable "size" { default = 1 }');
});
