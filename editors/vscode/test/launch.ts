// Starts VS Code, as code-server in Chromium, with nothing to reach beyond the loopback address.
// tests/e2e/test_vscode.py provides the programs and the environment variables.

import { execFileSync, spawn } from "node:child_process";
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { after, before, test } from "node:test";
import { chromium } from "playwright-core";
import { patience, Workbench } from "./workbench";

interface Options {
  /** Files to add to the extensions folder before the VSIX is installed. */
  extensions?: Record<string, string>;
  /** The workspace's files, in place of the example. None of them is opened. */
  files?: Record<string, string>;
  restricted?: boolean;
  settings?: Record<string, unknown>;
}

/** None of these bears on what a key does: the tests type with VS Code's defaults, as users do. */
const quiet = {
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "extensions.autoCheckUpdates": false,
  "extensions.autoUpdate": false,
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "json.schemaDownload.enable": false,
  "security.workspace.trust.startupPrompt": "never",
  "telemetry.telemetryLevel": "off",
  "update.mode": "none",
  "workbench.colorTheme": "Dark Modern",
  "workbench.enableExperiments": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

/** One window, by default on a copy of the example. Gives a `test` whose cases take turns in that window. */
export function inWindow(
  options: Options = {},
): (name: string, run: (code: Workbench) => Promise<void>) => void {
  const cleanups: (() => unknown)[] = [];
  let code: Workbench;
  before(async () => {
    code = await launch(options, cleanups);
  });
  after(async () => {
    for (const cleanup of cleanups.reverse()) {
      await cleanup();
    }
  });
  return (name, run) =>
    void test(name, async () => {
      try {
        await run(code);
      } finally {
        const file = `${name.replaceAll(/\W+/g, "-")}.png`;
        await code.page.screenshot({ path: join(variable("SCREENSHOTS"), file) });
      }
    });
}

async function launch(options: Options, cleanups: (() => unknown)[]): Promise<Workbench> {
  const scratch = variable("SCRATCH");
  const folder = join(scratch, "shop");
  if (!options.files) {
    cpSync(variable("EXAMPLE"), folder, { recursive: true });
  }
  for (const [name, text] of Object.entries(options.files ?? {})) {
    write(join(folder, name), text);
  }
  for (const [name, text] of Object.entries(options.extensions ?? {})) {
    write(join(scratch, "extensions", name), text);
  }
  write(
    join(scratch, "data/User/settings.json"),
    JSON.stringify({ ...quiet, ...options.settings }),
  );
  write(join(scratch, "data/Machine/settings.json"), "{}");

  const env = { ...process.env, EXTENSIONS_GALLERY: "{}" };
  const common = [
    `--user-data-dir=${join(scratch, "data")}`,
    `--extensions-dir=${join(scratch, "extensions")}`,
    "--disable-telemetry",
    "--disable-update-check",
  ];
  execFileSync("code-server", [...common, "--install-extension", variable("VSIX")], { env });
  const serving = ["--auth=none", "--bind-addr=127.0.0.1:0", "--disable-proxy"];
  const trust = options.restricted ? [] : ["--disable-workspace-trust"];
  const server = spawn("code-server", [...common, ...serving, ...trust], {
    env,
    detached: true,
    stdio: ["ignore", "pipe", "inherit"],
  });
  cleanups.push(() => server.pid && process.kill(-server.pid, "SIGKILL"));
  const address = await addressIn(server.stdout);

  const browser = await chromium.launch({
    executablePath: variable("CHROMIUM"),
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--no-first-run",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  });
  cleanups.push(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1400, height: 800 } });
  page.setDefaultTimeout(patience);
  await page.goto(`${address}?folder=${encodeURIComponent(folder)}`);
  const code = new Workbench(page, folder);
  if (!options.files) {
    await code.open("scripts.tf");
  }
  return code;
}

function addressIn(log: NodeJS.ReadableStream): Promise<string> {
  return new Promise((resolve, reject) => {
    createInterface(log)
      .on("close", () => reject(new Error("code-server ended before it listened")))
      .on("line", (line) => {
        const address = /listening on (http\S+)/.exec(line)?.[1];
        if (address) {
          resolve(address);
        }
      });
  });
}

function write(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

export function variable(name: string): string {
  const value = process.env[name];
  if (!value) {
    throw new Error(`${name} is not set; start the tests with tests/e2e/run`);
  }
  return value;
}
