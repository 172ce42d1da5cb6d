// What the user has chosen for each template. It stays out of the settings files, which are
// shared and apply to every template, and would give away a secret variable.

import type * as vscode from "vscode";
import { pathOf } from "./documents";
import type { InputKind, TemplateChoices } from "./protocol";

const key = "choices";

export class Choices {
  constructor(private readonly state: vscode.Memento) {}

  /** By the template's folder. */
  get all(): Record<string, TemplateChoices> {
    return this.state.get(key, {});
  }

  of(root: string): TemplateChoices | undefined {
    return this.all[pathOf(root)];
  }

  setNamed(root: string, kind: "preset" | "run", name: string | false): Promise<void> {
    return this.replace(root, { ...this.of(root), [kind]: name });
  }

  setValue(root: string, kind: InputKind, name: string, value: string | null): Promise<void> {
    const chosen = this.of(root);
    return this.replace(root, { ...chosen, [kind]: { ...chosen?.[kind], [name]: value } });
  }

  reset(root: string): Promise<void> {
    return this.replace(root, undefined);
  }

  private async replace(root: string, chosen: TemplateChoices | undefined): Promise<void> {
    const { [pathOf(root)]: _, ...others } = this.all;
    await this.state.update(key, chosen ? { ...others, [pathOf(root)]: chosen } : others);
  }
}
