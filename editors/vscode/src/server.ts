// The life of the language server, and the one way to talk to it.

import * as vscode from "vscode";
import {
  CloseAction,
  DidChangeConfigurationNotification,
  type ErrorHandler,
  type Executable,
  ExecuteCommandRequest,
  LanguageClient,
  State,
  type StaticFeature,
} from "vscode-languageclient/node";
import type { Choices } from "./choices";
import { completionMiddleware } from "./completion";
import { documentSelector } from "./documents";
import { findProgram, messageOf } from "./program";
import type { Answers, DidAnalyse, EngineCommand, InputKind, RenderedScript } from "./protocol";
import { linkAdvice } from "./remedies";
import { openSetting, section, serverSettings } from "./settings";
import { TemplateFiles } from "./templateFiles";

const crashed = "The coder-ls server keeps stopping. See the log for the cause, then restart it.";

export class Server {
  readonly log = vscode.window.createOutputChannel("coder-ls", { log: true });
  private readonly changed = new vscode.EventEmitter<void>();
  /** Fires when earlier answers may no longer hold. */
  readonly onDidChange = this.changed.event;
  /** Why the server is not running, once it has been given up. */
  failure: string | undefined;
  private client: LanguageClient | undefined;
  /** Starts and stops take turns, or two servers could be left running. */
  private lastTurn = Promise.resolve();

  constructor(
    private readonly extensionPath: string,
    readonly choices: Choices,
  ) {}

  /** Starts the server, in place of any that is running. */
  start(): Promise<void> {
    this.lastTurn = this.stop().then(async () => {
      try {
        this.failure = undefined;
        this.client = this.createClient(await findProgram(this.extensionPath));
        await this.client.start().catch(() => this.giveUp(crashed));
      } catch (error) {
        this.giveUp(messageOf(error));
      }
    });
    return this.lastTurn;
  }

  stop(): Promise<void> {
    this.lastTurn = this.lastTurn.then(async () => {
      const client = this.client;
      this.client = undefined;
      await client?.dispose().catch((error) => this.log.warn(messageOf(error)));
    });
    return this.lastTurn;
  }

  /** Null when the file or folder belongs to no root or the server gives no answer. */
  async ask<Method extends keyof Answers>(
    method: Method,
    uri: string,
  ): Promise<Answers[Method] | null> {
    await this.lastTurn;
    try {
      return this.client?.isRunning()
        ? await this.client.sendRequest(method, { textDocument: { uri } })
        : null;
    } catch (error) {
      this.log.warn(`${method}: ${messageOf(error)}`);
      return null;
    }
  }

  async render(root: string, address: string): Promise<RenderedScript> {
    const client = await this.running();
    return client.sendRequest("coder-ls/render", { textDocument: { uri: root }, address });
  }

  async execute(command: EngineCommand, root: string): Promise<void> {
    const client = await this.running();
    await client.sendRequest(ExecuteCommandRequest.type, { command, arguments: [root] });
    this.changed.fire();
  }

  /** Why an input would refuse a value, or null. */
  async objection(
    root: string,
    kind: InputKind,
    name: string,
    value: string,
  ): Promise<string | null> {
    const client = await this.running();
    return client.sendRequest(ExecuteCommandRequest.type, {
      command: "coder-ls.checkChoice",
      arguments: [root, { kind, name, value }],
    });
  }

  async sendSettings(): Promise<void> {
    await this.lastTurn;
    if (this.client?.isRunning()) {
      await this.client.sendNotification(DidChangeConfigurationNotification.type, {
        settings: { [section]: serverSettings(this.choices) },
      });
    }
  }

  private async running(): Promise<LanguageClient> {
    await this.lastTurn;
    if (!this.client?.isRunning()) {
      throw new Error(this.failure ?? "The server is not running.");
    }
    return this.client;
  }

  private createClient(program: Executable): LanguageClient {
    const errorHandler: ErrorHandler = {
      error: (...details) => restartOnce.error(...details),
      closed: async () => {
        const { action } = await restartOnce.closed();
        if (action === CloseAction.DoNotRestart) {
          this.giveUp(crashed);
        }
        return { action, handled: true };
      },
    };
    const client = new QuietClient(section, "coder-ls", program, {
      documentSelector,
      outputChannel: this.log,
      errorHandler,
      initializationFailedHandler: () => false,
      initializationOptions: () => ({
        ...serverSettings(this.choices),
        trusted: vscode.workspace.isTrusted,
      }),
      middleware: {
        workspace: {
          configuration: ({ items }) =>
            items.map((item) => (item.section === section ? serverSettings(this.choices) : null)),
        },
        provideHover: async (document, position, token, next) => {
          const hover = await next(document, position, token);
          if (hover) {
            linkAdvice(hover, document.uri);
          }
          return hover;
        },
        ...completionMiddleware(),
        executeCommand: (command, args, next) => {
          const own = ownCommands.get(command);
          return own ? vscode.commands.executeCommand(own, ...args) : next(command, args);
        },
      },
    });
    const restartOnce: ErrorHandler = client.createDefaultErrorHandler(1);
    client.registerFeature(didAnalyseFeature);
    const templateFiles = new TemplateFiles(client);
    client.onNotification("coder-ls/didAnalyse", (analysed: DidAnalyse) => {
      templateFiles.update(analysed);
      this.changed.fire();
    });
    client.onDidChangeState(({ newState }) => {
      if (newState === State.Stopped) {
        templateFiles.forget();
      }
      this.changed.fire();
    });
    return client;
  }

  private giveUp(reason: string): void {
    if (this.failure !== reason) {
      this.failure = reason;
      this.log.error(reason);
      this.changed.fire();
      void offerRemedies(reason);
    }
  }
}

/** Only logs its errors: one crash would bring a pile of notifications that hides the useful one. */
class QuietClient extends LanguageClient {
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}

async function offerRemedies(reason: string): Promise<void> {
  const remedy = await vscode.window.showErrorMessage(
    reason,
    { title: "Show Log", run: () => vscode.commands.executeCommand("coder-ls.showLog") },
    { title: "Open Settings", run: () => openSetting("serverPath") },
    { title: "Restart", run: () => vscode.commands.executeCommand("coder-ls.restart") },
  );
  await remedy?.run();
}

/** The server's commands, as lenses and quick fixes name them, and ours that stand in for them. */
const ownCommands = new Map([
  ["coder-ls.get", "coder-ls.runGet"],
  ["coder-ls.plan", "coder-ls.runPlan"],
  ["coder-ls.showOrder", "coder-ls.openOrder"],
  ["coder-ls.showScript", "coder-ls.openScript"],
]);

const didAnalyseFeature: StaticFeature = {
  fillClientCapabilities(capabilities) {
    capabilities.experimental = { ...capabilities.experimental, coderLsDidAnalyse: true };
  },
  initialize() {},
  getState: () => ({ kind: "static" }),
  clear() {},
};
