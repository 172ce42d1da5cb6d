// The editor's side of the Script order view.

import type * as vscode from "vscode";
import type { CurrentTemplate } from "./currentTemplate";
import type { Status } from "./protocol";
import type { Server } from "./server";
import { describeInputs, describeTemplate } from "./summary";
import { TemplatePanel } from "./templatePanel";
import type { OrderContent } from "./viewPage";

export class OrderPanel extends TemplatePanel<OrderContent> {
  constructor(assets: vscode.Uri, server: Server, current: CurrentTemplate) {
    super({ name: "order", title: "Script order" }, assets, server, current);
  }

  protected async content(status: Status): Promise<OrderContent | null> {
    const order = await this.server.ask("coder-ls/order", status.root);
    const [name, inputs] = [describeTemplate(status), describeInputs(status)];
    return order && { kind: "order", name, inputs, order };
  }
}
