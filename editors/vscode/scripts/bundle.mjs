// Bundles the extension and its views, with the licences of everything that goes in.

import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

/**
 * @param {string} source The extension's folder.
 * @param {string} outdir
 * @returns {Promise<void>}
 */
export async function bundle(source, outdir) {
  const shared = { absWorkingDir: source, outdir, bundle: true, minify: true };
  await build({
    ...shared,
    entryPoints: ["src/extension.ts"],
    platform: "node",
    target: "node20",
    external: ["vscode"],
  });
  await build({
    ...shared,
    entryPoints: [
      { in: "view/main.ts", out: "order" },
      { in: "view/style.css", out: "order" },
      { in: "view/form/main.ts", out: "form" },
      { in: "view/form/style.css", out: "form" },
    ],
    target: "chrome122",
  });
  writeFileSync(join(outdir, "ThirdPartyNotices.txt"), notices(source));
}

/**
 * @param {string} source
 * @returns {string}
 */
function notices(source) {
  /** @type {{ packages: Record<string, { dev?: boolean }> }} */
  const lock = JSON.parse(readFileSync(join(source, "package-lock.json"), "utf8"));
  return Object.entries(lock.packages)
    .filter(([folder, { dev }]) => folder !== "" && !dev)
    .flatMap(([folder]) =>
      readdirSync(join(source, folder))
        .filter((name) => /^licen[cs]e/i.test(name))
        .map((name) => `${folder}\n\n${readFileSync(join(source, folder, name), "utf8")}`),
    )
    .join("\n\n");
}
