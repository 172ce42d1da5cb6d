// What VS Code needs done to a list of completions beyond what LSP can say.

import * as vscode from "vscode";
import type { CompletionMiddleware } from "vscode-languageclient";

const selectorKinds = [vscode.CompletionItemKind.Function, vscode.CompletionItemKind.Module];

/**
 * For `motd`, VS Code ranks letters scattered from the start of `module.tools` above the end of
 * `coder_script.motd`. So a list of selectors is called incomplete, and narrowed here for each
 * letter. The server is not asked again: an answer that typing overtakes would close the list.
 */
export function completionMiddleware(): CompletionMiddleware {
  let last: { items: vscode.CompletionItem[]; position: vscode.Position } | undefined;
  return {
    async provideCompletionItem(document, position, context, token, next) {
      const isRepeat =
        context.triggerKind === vscode.CompletionTriggerKind.TriggerForIncompleteCompletions;
      if (isRepeat && last?.position.isBeforeOrEqual(position)) {
        const added = position.character - last.position.character;
        return narrowed(
          last.items.map((item) => widened(item, added)),
          document,
          position,
        );
      }
      last = undefined;
      const items = await next(document, position, context, token);
      if (!Array.isArray(items)) {
        return items;
      }
      items.forEach(openNextList);
      if (!items.some(({ kind }) => kind !== undefined && selectorKinds.includes(kind))) {
        return items;
      }
      last = { items, position };
      return narrowed(items, document, position);
    },
  };
}

/** The cursor ends up between quotes, and only a typed quote opens a list by itself. */
function openNextList(item: vscode.CompletionItem): void {
  if (item.insertText instanceof vscode.SnippetString && item.insertText.value.includes('"$1"')) {
    item.command = { title: "Suggest", command: "editor.action.triggerSuggest" };
  }
}

function widened(item: vscode.CompletionItem, characters: number): vscode.CompletionItem {
  const { range } = item;
  return range instanceof vscode.Range
    ? { ...item, range: range.with({ end: range.end.translate(0, characters) }) }
    : item;
}

/** Those that hold what is typed in one piece, if any do. */
function narrowed(
  items: vscode.CompletionItem[],
  document: vscode.TextDocument,
  end: vscode.Position,
): vscode.CompletionList {
  const holding = items.filter(
    ({ range, filterText }) =>
      range instanceof vscode.Range &&
      filterText?.toLowerCase().includes(document.getText(range.with({ end })).toLowerCase()),
  );
  return new vscode.CompletionList(holding.length > 0 ? holding : items, true);
}
