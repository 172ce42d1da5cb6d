// Beside stand-ins for HashiCorp's and OpenTofu's extensions, which claim the same file endings.
// Of two claims VS Code takes that of the extension whose folder's name sorts last.

import { inWindow } from "./launch";
import { colours, eventually } from "./workbench";

/** It colours all text as a number, comments with `//`, and formats by adding a first line. */
function peer(publisher: string, name: string, id: string, ending: string): Record<string, string> {
  const folder = `${publisher}.${name}-0.0.0`;
  const scopeName = `source.${id}`;
  const manifest = {
    name,
    publisher,
    version: "0.0.0",
    engines: { vscode: "^1.91.0" },
    main: "main.js",
    contributes: {
      languages: [{ id, aliases: [publisher], extensions: [ending], configuration: "pairs.json" }],
      grammars: [{ language: id, scopeName, path: "grammar.json" }],
    },
  };
  const grammar = { scopeName, patterns: [{ name: "constant.numeric", match: ".+" }] };
  return {
    [`${folder}/package.json`]: JSON.stringify(manifest),
    [`${folder}/grammar.json`]: JSON.stringify(grammar),
    [`${folder}/pairs.json`]: JSON.stringify({ comments: { lineComment: "//" } }),
    [`${folder}/main.js`]: `const { languages, Position, TextEdit, window } = require("vscode");
      exports.activate = () => {
        languages.registerDocumentFormattingEditProvider("${id}", {
          provideDocumentFormattingEdits: (it) =>
            it.getText().startsWith("#") ? [] : [TextEdit.insert(new Position(0, 0), "# ${id}\\n")],
        });
        Object.assign(window.createStatusBarItem(), { text: "${publisher} is ready" }).show();
      };`,
  };
}

const test = inWindow({
  files: { "main.tf": 'output "a" {value=1}\n', "prod.tfvars": "b=2\n" },
  extensions: {
    ...peer("hashicorp", "terraform", "terraform", ".tf"),
    ...peer("opentofu", "vscode-opentofu", "opentofu-vars", ".tfvars"),
  },
  settings: { "editor.formatOnSave": true, "editor.bracketPairColorization.enabled": false },
});

for (const [publisher, id, name, line] of [
  ["hashicorp", "terraform", "main.tf", 'output "a" {value=1}'],
  ["opentofu", "opentofu-vars", "prod.tfvars", "b=2"],
] as const) {
  test(`the extension of ${publisher} stays in charge`, async (code) => {
    await code.open(name);
    await code.language(publisher);
    await code.status("no plan");
    await code.page.getByText(`${publisher} is ready`).waitFor();
    await eventually(() => code.colour(name, line), colours.number);
    await code.page.keyboard.press("Control+/");
    await eventually(() => code.line(), `// ${line}`);
    // With a second formatter, VS Code would never run either. On a busy machine it also passes
    // over the only one at first.
    await eventually(() => code.saved(name), `# ${id}\n// ${line}\n`);
  });
}
