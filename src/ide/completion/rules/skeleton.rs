//! What starts a line: a rule's arguments, a whole rule, or a whole `coder_script_order`.

use itertools::Itertools;

use crate::{
    eval::Type,
    ide::{
        Completion, CompletionKind, Document,
        completion::line::LineStart,
        free_label, header,
        selectors::{is_order_block, rule_around},
    },
    model::{Cursor, Name},
    schema::{CoderType, order_rule},
    syntax::edit::keep_unused,
};

const RULE: &str = r#"rule {
  run   = ["$1"]
  after = ["$2"]
}"#;

pub(super) fn complete(document: &Document<'_>, cursor: &Cursor<'_>) -> Option<Vec<Completion>> {
    let (file, line) = (cursor.file, LineStart::at(cursor)?);
    let snippet = |label: &str, detail: &str, snippet: String| {
        let completion = Completion::new(label, CompletionKind::Snippet, line.word);
        line.is_alone.then(|| vec![completion.described(detail).expanding_to(snippet, file)])
    };
    match cursor.enclosing_blocks() {
        [order, .., _] if is_order_block(order) => {
            let missing = order_rule().arguments.iter().filter(|it| line.lacks(&it.name));
            let completions = missing.map(|it| {
                let value = if it.ty == Type::String { r#""$1""# } else { r#"["$1"]"# };
                let text = if line.has_value {
                    it.name.to_string()
                } else {
                    format!("{} = {value}", it.name)
                };
                Completion::of(it, CompletionKind::Argument, line.word).expanding_to(text, file)
            });
            rule_around(cursor).map(|_| completions.collect())
        }
        [order] if is_order_block(order) => {
            snippet("rule", "Make scripts wait for others", RULE.into())
        }
        [] => {
            let module = document.module().filter(|_| document.root().is_for_coder())?;
            let name = free_label(module, "order", |it| Name::of_coder(CoderType::ScriptOrder, it));
            let rule = RULE.lines().map(|line| format!("  {line}")).join("\n");
            let comment = keep_unused(&file.source, line.word.start()).replace('\r', "");
            let block =
                format!("{comment}{} {{\n{rule}\n}}", header(CoderType::ScriptOrder, &name));
            snippet("data \"coder_script_order\"", "Order scripts", block)
        }
        _ => None,
    }
}
