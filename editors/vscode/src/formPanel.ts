// The editor's side of the Workspace form view. What is picked there becomes the template's choices.

import type * as vscode from "vscode";
import type { CurrentTemplate } from "./currentTemplate";
import { messageOf } from "./program";
import type { Status } from "./protocol";
import type { Server } from "./server";
import { describeTemplate } from "./summary";
import { TemplatePanel } from "./templatePanel";
import type { Change, FormContent, FromView } from "./viewPage";

export class FormPanel extends TemplatePanel<FormContent> {
  /** The number of the page's last change that the server has been told of. */
  private serial = 0;
  /** Changes take turns, so that the server learns of them in order. */
  private lastTurn = Promise.resolve();

  constructor(assets: vscode.Uri, server: Server, current: CurrentTemplate) {
    super({ name: "form", title: "Workspace form" }, assets, server, current);
  }

  protected async content(status: Status): Promise<FormContent | null> {
    const { serial } = this;
    const form = await this.server.ask("coder-ls/form", status.root);
    return form && { kind: "form", name: describeTemplate(status), serial, form };
  }

  protected override receive(message: FromView): void {
    if (message.kind !== "change") {
      super.receive(message);
      return;
    }
    this.lastTurn = this.lastTurn.then(async () => {
      await this.apply(message.root, message.change).catch((error) =>
        this.server.log.warn(messageOf(error)),
      );
      this.serial = message.serial;
      this.refresh();
    });
  }

  private async apply(root: string, change: Change): Promise<void> {
    const { choices } = this.server;
    if (change.kind === "reset") {
      await choices.reset(root);
    } else if (change.kind === "preset") {
      // A chosen value would win over the preset, which it does not in Coder's form.
      for (const name of change.sets) {
        await choices.setValue(root, "parameters", name, null);
      }
      await choices.setNamed(root, "preset", change.name ?? false);
    } else {
      await choices.setValue(root, change.kind, change.name, change.value);
    }
    await this.server.sendSettings();
  }
}
