// What the editor of a rendered script holds: its text, and where its holes and notes are drawn.

import type { RenderedScript } from "./protocol";

/** So many characters fit in half of a small window. */
const noteWidth = 56;

export interface ScriptPage {
  /** The script, then an empty line for each line of the notes, so that a copy holds none of them. */
  text: string;
  /** Where each part that is unknown or secret starts and ends in `text`. */
  holes: [number, number][];
  noteLines: string[];
}

export function pageOf({ text: script, notes }: RenderedScript): ScriptPage {
  const { text, holes } = withPlainHoles(script);
  const noteLines = notes.flatMap((note) => wrapped(`note: ${note.replaceAll("`", "")}`));
  const gap = text.endsWith("\n") || noteLines.length === 0 ? "" : "\n";
  return { text: text + gap + "\n".repeat(noteLines.length), holes, noteLines };
}

/**
 * VS Code boxes the server's `‹` and `›` as look-alikes of `<` and `>`, and in Restricted Mode all
 * that is not ASCII. Those that the script itself holds stay, since they deserve the box.
 */
function withPlainHoles(script: string): Pick<ScriptPage, "text" | "holes"> {
  const holes: ScriptPage["holes"] = [];
  const starts: number[] = [];
  let growth = 0;
  const marks = /‹(?=sensitive›|unknown: |Base64 of: )|›/g;
  const text = script.replace(marks, (mark: string, offset: number) => {
    if (mark === "‹") {
      starts.push(offset + growth++);
      return "{{";
    }
    const start = starts.pop();
    if (start === undefined) {
      return mark;
    }
    holes.push([start, offset + ++growth + 1]);
    return "}}";
  });
  return { text, holes };
}

function wrapped(note: string): string[] {
  const lines: string[] = [];
  for (const word of note.split(/\s+/)) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + word.length < noteWidth) {
      lines[lines.length - 1] = `${last} ${word}`;
    } else {
      // A decoration drops ordinary spaces at its start.
      lines.push(last === undefined ? word : `\u00a0\u00a0${word}`);
    }
  }
  return lines;
}
