// Colours, typing aids and formatting in a VS Code with no other Terraform extension.

import assert from "node:assert/strict";
import { inWindow } from "./launch";
import { colours, eventually } from "./workbench";

const main = `# A comment with a "quote
variable "tools" {
  type    = list(string)
  default = ["git", "jq\\n"]
}

locals {
  sizes  = { for name in var.tools : name => length(name) * 1.5 if name != null }
  label  = "tools: \${join("#", [for it in [{ id = 7 }] : it.id])} in all"
  script = <<-EOT
    # not a comment
    echo "$\${HOME}
    %{for tool in var.tools~}
    install \${upper(tool)}
    %{endfor~}
  EOT
  after  = true /* inline */
}
`;

const test = inWindow({
  files: {
    "main.tf": main,
    "new.tofu": "",
    "prod.tfvars": 'tools=["git"]\n',
    "main.tftest.hcl": "run first {\ncommand=plan\n}\n",
  },
});

test("a file is coloured", async (code) => {
  await code.open("main.tf");
  await code.language("Terraform");
  for (const [text, colour] of [
    ['# A comment with a "quote', colours.comment],
    ["variable", colours.type],
    ['"tools"', colours.label],
    ["default", colours.name],
    ['"git"', colours.string],
    ["for", colours.keyword],
    ["length", colours.function],
    ["1.5", colours.number],
    ['"#"', colours.string],
    ['in all"', colours.string],
    ["# not a comment", colours.string],
    ["endfor", colours.keyword],
    ["upper", colours.function],
    ["true", colours.constant],
    ["/* inline */", colours.comment],
  ] as const) {
    await eventually(async () => [text, await code.colour("main.tf", text)], [text, colour]);
  }
});

test("brackets and quotes close, and comments toggle", async (code) => {
  await code.open("new.tofu");
  await code.language("OpenTofu");
  await code.clearOncePairsClose();
  await code.page.keyboard.type('locals {\na = ["b', { delay: 150 });
  await eventually(() => code.line(), 'a = ["b"]');
  await code.page.keyboard.press("Control+/");
  assert.equal(await code.saved("new.tofu"), 'locals {\n  # a = ["b"]\n}');
});

test("variable and test files are coloured and formatted", async (code) => {
  await code.status("no plan");
  for (const [name, key, line, formatted] of [
    ["prod.tfvars", "tools", 'tools = ["git"]', 'tools = ["git"]\n'],
    ["main.tftest.hcl", "command", 'run "first" {', 'run "first" {\n  command = plan\n}\n'],
  ] as const) {
    await code.open(name);
    await eventually(() => code.colour(name, key), colours.name);
    await code.command("Format Document");
    await eventually(() => code.line(), line);
    assert.equal(await code.saved(name), formatted);
  }
});
