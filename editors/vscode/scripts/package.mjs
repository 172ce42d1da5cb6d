// Usage: npm run package -- [--server PROGRAM] [--target PLATFORM] [--out FILE]
// Packs a VSIX for one platform. Without --server, it builds the server for this machine.

import { execFileSync } from "node:child_process";
import { copyFileSync, cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { createVSIX } from "@vscode/vsce";
import { bundle } from "./bundle.mjs";

const source = fileURLToPath(new URL("..", import.meta.url));
const repository = join(source, "../..");
const { values } = parseArgs({
  options: { server: { type: "string" }, target: { type: "string" }, out: { type: "string" } },
});
const target = values.target ?? `${process.platform}-${process.arch}`;
const program = target.startsWith("win32") ? "coder-ls.exe" : "coder-ls";
if (values.target && !values.server) {
  throw new Error("--target needs --server, a program built for that platform");
}

const stage = mkdtempSync(join(tmpdir(), "coder-ls-vsix-"));
try {
  await bundle(source, join(stage, "dist"));
  copyFileSync(values.server ?? buildServer(), join(stage, "dist", program));
  for (const name of ["package.json", "README.md", "language"]) {
    cpSync(join(source, name), join(stage, name), { recursive: true });
  }
  const licences = ["LICENSE-MIT", "LICENSE-APACHE"].map((name) =>
    readFileSync(join(repository, name), "utf8"),
  );
  writeFileSync(join(stage, "LICENSE.txt"), licences.join("\n\n"));
  writeFileSync(join(stage, ".vscodeignore"), "");
  await createVSIX({
    cwd: stage,
    packagePath: resolve(values.out ?? `coder-ls-${target}.vsix`),
    target,
    dependencies: false,
    allowMissingRepository: true,
  });
} finally {
  rmSync(stage, { recursive: true });
}

/** @returns {string} The path of the program. */
function buildServer() {
  const cargo = process.env.CARGO ?? "cargo";
  const cwd = repository;
  execFileSync(cargo, ["build", "--release", "--locked"], { cwd, stdio: "inherit" });
  const query = ["metadata", "--no-deps", "--format-version=1"];
  const metadata = JSON.parse(execFileSync(cargo, query, { cwd, encoding: "utf8" }));
  return join(metadata.target_directory, "release", program);
}
