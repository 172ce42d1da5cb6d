//! What starts a line: a rule's arguments, a whole rule, or a whole `coder_script_order`.

use itertools::Itertools;

use super::word_at;
use crate::{
    address::ResourceMode,
    config::{File, Name},
    ide::{
        Completion, CompletionKind, Document,
        selectors::{order_blocks, rule_at},
    },
    syntax::{Body, edit::keep_unused},
    text::{TextRange, TextSize},
};

/// Each with what follows its name, and what it is for. Snippets hold no `$` but tab stops.
const ARGUMENTS: [(&str, &str, &str); 4] = [
    ("run", r#"["$1"]"#, "The scripts that wait"),
    ("after", r#"["$1"]"#, "The scripts that they wait for"),
    ("requires", r#""$1""#, "success (default) or completion"),
    ("phase", r#""$1""#, "start or stop; inferred when left out"),
];

const RULE: &str = r#"rule {
  run   = ["$1"]
  after = ["$2"]
}"#;

pub(super) fn complete(document: &Document<'_>, offset: TextSize) -> Option<Vec<Completion>> {
    let file = &*document.file;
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

    if let Some(rule) =
        rule_at(file, offset).filter(|it| it.block.inside.contains_inclusive(offset))
    {
        let body = &rule.block.body;
        let is_missing = |name| body.attribute(name).is_none_or(|it| it.name.range == word);
        let has_value = after.trim_start().starts_with('=');
        let missing = ARGUMENTS.iter().filter(|(name, ..)| is_missing(name));
        let completions = missing.map(|(name, value, detail)| {
            let text = if has_value { (*name).to_owned() } else { format!("{name} = {value}") };
            snippet(name, CompletionKind::Argument, detail, text)
        });
        return is_between_items(body, word).then(|| completions.collect());
    }
    if let Some(order) = order_blocks(file).find(|it| it.inside.contains_inclusive(offset)) {
        let rule =
            snippet("rule", CompletionKind::Snippet, "Make scripts wait for others", RULE.into());
        return (is_alone && is_between_items(&order.body, word)).then(|| vec![rule]);
    }
    let module = document.module().filter(|_| document.root().is_for_coder())?;
    let mut names =
        std::iter::once("order".to_owned()).chain((2..).map(|it| format!("order_{it}")));
    let is_free = |name: &String| {
        module.get(&Name::resource(ResourceMode::Data, "coder_script_order", name)).is_none()
    };
    let name = names.find(is_free)?;
    let rule = RULE.lines().map(|line| format!("  {line}")).join("\n");
    let comment = keep_unused(&file.source, word.start()).replace('\r', "");
    let block = format!("{comment}data \"coder_script_order\" \"{name}\" {{\n{rule}\n}}");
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
