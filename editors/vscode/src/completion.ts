// What VS Code needs done to a list of completions beyond what LSP can say.

import * as vscode from "vscode";
import type { CompletionMiddleware } from "vscode-languageclient";

const selectorKinds = [vscode.CompletionItemKind.Function, vscode.CompletionItemKind.Module];

const snippetAccepted = "coder-ls.snippetAccepted";

/**
 * For `motd`, VS Code ranks letters scattered from the start of `module.tools` above the end of
 * `coder_script.motd`. So a list of selectors is called incomplete, and narrowed here for each
 * letter. Other lists are left to VS Code, which narrows them before the next key can be Enter.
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
      for (const item of items) {
        addFollowUp(item);
        acceptInString(item, document);
      }
      if (!items.some((item) => isSelector(item, document))) {
        return items;
      }
      last = { items, position };
      return narrowed(items, document, position);
    },
  };
}

/** Only a typed quote opens a list by itself, so this opens one at a snippet's empty strings. */
export function suggestInSnippets(): vscode.Disposable {
  let stringsLeft = 0;
  const suggestIfBetweenQuotes = (editor: vscode.TextEditor | undefined): void => {
    if (stringsLeft > 0 && editor && isBetweenQuotes(editor)) {
      stringsLeft -= 1;
      // With `auto`, an empty list stays closed.
      void vscode.commands.executeCommand("editor.action.triggerSuggest", { auto: true });
    }
  };
  return vscode.Disposable.from(
    vscode.commands.registerCommand(snippetAccepted, (emptyStrings: number) => {
      stringsLeft = emptyStrings;
      suggestIfBetweenQuotes(vscode.window.activeTextEditor);
    }),
    vscode.window.onDidChangeTextEditorSelection(({ kind, textEditor }) => {
      // The step to the next tab stop is a command.
      if (kind === vscode.TextEditorSelectionChangeKind.Command) {
        suggestIfBetweenQuotes(textEditor);
      } else if (kind === vscode.TextEditorSelectionChangeKind.Mouse) {
        stringsLeft = 0;
      }
    }),
    vscode.window.onDidChangeActiveTextEditor(() => {
      stringsLeft = 0;
    }),
  );
}

function isBetweenQuotes({ document, selection }: vscode.TextEditor): boolean {
  const { line, character } = selection.active;
  return selection.isEmpty && document.lineAt(line).text.startsWith('""', character - 1);
}

/** Opens what the bracket or the quote in a snippet would have opened, had it been typed. */
function addFollowUp(item: vscode.CompletionItem): void {
  if (!(item.insertText instanceof vscode.SnippetString)) {
    return;
  }
  const emptyStrings = item.insertText.value.match(/"\$\d"/g)?.length;
  if (item.kind === vscode.CompletionItemKind.Method) {
    item.command = { title: "Show Signature", command: "editor.action.triggerParameterHints" };
  } else if (emptyStrings) {
    item.command = { title: "Suggest", command: snippetAccepted, arguments: [emptyStrings] };
  }
}

/** Enter after a complete word would break the string in two, but it always accepts a snippet. */
function acceptInString(item: vscode.CompletionItem, document: vscode.TextDocument): void {
  const { range, insertText } = item;
  if (
    typeof insertText === "string" &&
    range instanceof vscode.Range &&
    document.lineAt(range.end).text[range.end.character] === '"'
  ) {
    item.insertText = new vscode.SnippetString().appendText(insertText);
  }
}

/** A selector is in a string or brings its quotes, unlike a reference to the same script. */
function isSelector(item: vscode.CompletionItem, document: vscode.TextDocument): boolean {
  const { kind, range, insertText } = item;
  if (kind === undefined || !selectorKinds.includes(kind) || !(range instanceof vscode.Range)) {
    return false;
  }
  const bringsQuotes = insertText instanceof vscode.SnippetString && /^\[?"/.test(insertText.value);
  return bringsQuotes || document.lineAt(range.start).text[range.start.character - 1] === '"';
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
