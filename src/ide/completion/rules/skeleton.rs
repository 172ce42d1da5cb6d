//! What starts a line: a rule's arguments, a whole rule, or a whole `coder_script_order`.

use itertools::Itertools;

use super::word_at;
use crate::{
    eval::Type,
    ide::{
        Completion, CompletionKind, Document, free_label, header,
        selectors::{is_order_block, rule_around},
    },
    model::{Cursor, File, Name},
    schema::{CoderType, order_rule},
    syntax::{Body, edit::keep_unused},
    text::{TextRange, TextSize},
};

/// Snippets hold no `$` but tab stops.
const RULE: &str = r#"rule {
  run   = ["$1"]
  after = ["$2"]
}"#;

pub(super) fn complete(document: &Document<'_>, cursor: &Cursor<'_>) -> Option<Vec<Completion>> {
    let Cursor { file, offset, .. } = *cursor;
    let word = word_at(file, offset);
    let line = file.source.line_range(file.source.line_of(offset));
    let text_of = |start: TextSize, end: TextSize| file.source.text().get(start.into()..end.into());
    let (before, after) = (text_of(line.start(), word.start())?, text_of(word.end(), line.end())?);
    if file.is_json() || !(before.trim().is_empty() || before.trim_end().ends_with('{')) {
        return None;
    }
    let is_alone = after.trim().is_empty();
    let indent = &before[..before.len() - before.trim_start().len()];
    let snippet = |label: &str, kind, detail: &str, snippet: String| Completion {
        label: label.to_owned(),
        kind,
        detail: Some(detail.to_owned()),
        range: word,
        text: as_text(&snippet, file, indent),
        snippet: Some(snippet),
    };

    if let Some(rule) = rule_around(cursor).filter(|it| it.block.inside.contains_inclusive(offset))
    {
        let body = &rule.block.body;
        let is_missing = |name| body.attribute(name).is_none_or(|it| it.name.range == word);
        let has_value = after.trim_start().starts_with('=');
        let arguments = order_rule().arguments.iter();
        let completions = arguments.filter(|it| is_missing(&it.name)).map(|it| {
            let (name, detail) = (it.name.as_str(), it.description.as_str());
            let value = if it.ty == Type::String { r#""$1""# } else { r#"["$1"]"# };
            let text = if has_value { name.to_owned() } else { format!("{name} = {value}") };
            snippet(name, CompletionKind::Argument, detail, text)
        });
        return is_between_items(body, word).then(|| completions.collect());
    }
    if let Some(order) = cursor.enclosing_block().filter(|it| is_order_block(it)) {
        let rule =
            snippet("rule", CompletionKind::Snippet, "Make scripts wait for others", RULE.into());
        return (is_alone && is_between_items(&order.body, word)).then(|| vec![rule]);
    }
    let module = document.module().filter(|_| document.root().is_for_coder())?;
    let name = free_label(module, "order", |it| Name::of_coder(CoderType::ScriptOrder, it));
    let rule = RULE.lines().map(|line| format!("  {line}")).join("\n");
    let comment = keep_unused(&file.source, word.start()).replace('\r', "");
    let block = format!("{comment}{} {{\n{rule}\n}}", header(CoderType::ScriptOrder, &name));
    let block =
        snippet("data \"coder_script_order\"", CompletionKind::Snippet, "Order scripts", block);
    (is_alone && is_between_items(file.body(), word)).then(|| vec![block])
}

/// Whether `word` is in no value or nested block of `body`.
fn is_between_items(body: &Body, word: TextRange) -> bool {
    let is_around = |range: TextRange| range.start() < word.start() && word.start() <= range.end();
    let attributes = body.attributes.iter().map(|attribute| attribute.span.range);
    !attributes.chain(body.blocks.iter().map(|block| block.span.range)).any(is_around)
}

/// An editor indents a snippet and gives it the file's line ends; plain text needs both done.
fn as_text(snippet: &str, file: &File, indent: &str) -> String {
    let line_end = if file.source.text().contains("\r\n") { "\r\n" } else { "\n" };
    snippet.replace("$1", "").replace("$2", "").replace('\n', &[line_end, indent].concat())
}
