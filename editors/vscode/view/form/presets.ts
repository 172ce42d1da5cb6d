// The list of presets, with the switch that reveals the fields that one sets.

import type { Form, Preset } from "../../src/protocol";
import type { Change } from "../../src/viewPage";
import { element, input, link, Slot } from "../elements";

export class PresetView {
  private readonly list = element("select", "");
  private readonly description = new Slot("description");
  private readonly reveal = input("checkbox");
  private readonly revealLabel = element("label", "option", this.reveal, "Show preset parameters");
  private readonly name = link("name", () => this.chosen?.location ?? null, "Preset");
  private presets: Preset[] = [];
  private chosen: Preset | undefined;
  private labels = "";
  readonly node = element(
    "section",
    "field presets",
    element("div", "top", this.name),
    this.list,
    this.description.node,
    this.revealLabel,
  );

  constructor(change: (change: Change) => void, onToggle: () => void) {
    this.list.ariaLabel = "Preset";
    this.list.onchange = () => {
      const preset = this.presets[this.list.selectedIndex - 1];
      const sets = Object.keys(preset?.parameters ?? {});
      change({ kind: "preset", name: preset?.name ?? null, sets });
    };
    this.reveal.role = "switch";
    this.reveal.onchange = onToggle;
  }

  get revealsFields(): boolean {
    return this.reveal.checked;
  }

  show({ presets, preset, parameters }: Form): void {
    const names = presets.map((each) => (each.default ? `${each.name} (Default)` : each.name));
    if (JSON.stringify(names) !== this.labels) {
      this.labels = JSON.stringify(names);
      this.list.replaceChildren(...["None", ...names].map((name) => new Option(name)));
    }
    const index = presets.findIndex((each) => each.name === preset);
    this.presets = presets;
    this.chosen = presets[index];
    this.list.selectedIndex = index + 1;
    this.name.disabled = !this.chosen?.location;
    const initial = presets.find((each) => each.default);
    const hint = initial ? `Coder's form opens with "${initial.name}" selected.` : "";
    const text = this.chosen?.description ?? hint;
    this.description.show(text, () => [text]);
    this.revealLabel.hidden = !parameters.some((field) => field.origin === "preset");
    this.node.hidden = presets.length === 0 || parameters.length === 0;
  }
}
