//! Completion in and around ordering rules: selectors, arguments, their values, and whole blocks.

mod candidates;
mod skeleton;
#[cfg(test)]
mod tests;

use super::{Completion, CompletionKind};
use crate::{
    coder::order::{Phase, Requirement},
    ide::{
        Document,
        selectors::{RuleBlock, Side, order_blocks, rule_around, rule_blocks, site_around},
    },
    model::{Cursor, File},
    syntax::{Attribute, Expr, ExprKind, quote_for},
    text::{TextRange, TextSize},
};

/// `None` where the cursor is at another kind of place.
pub(super) fn complete(document: &Document<'_>, cursor: &Cursor<'_>) -> Option<Vec<Completion>> {
    let Cursor { file, offset, .. } = *cursor;
    if let Some(site) = site_around(document.root(), cursor) {
        let files = &site.node.module.files;
        let rules = files.iter().flat_map(|it| order_blocks(it)).flat_map(|it| rule_blocks(it));
        // In JSON several rules share their word, and the string tells them apart.
        let rule = rules
            .filter(|it| it.span == site.rule)
            .max_by_key(|it| it.block.span.contains(&site.span));
        let slot = Insertion::in_string(file, site.span.range, offset);
        let place = candidates::SelectorPlace {
            node: site.node,
            rule,
            side: site.side,
            replaced: slot.range,
        };
        return Some(slot.fill(candidates::selectors(document, &place)));
    }
    match cursor.attribute.filter(|it| it.name.range.end() < offset).zip(rule_around(cursor)) {
        Some((argument, rule)) => value(document, rule, argument, offset),
        None => skeleton::complete(document, cursor),
    }
}

/// Something that can stand in a string.
struct Candidate {
    value: String,
    kind: CompletionKind,
    detail: String,
}

fn value(
    document: &Document<'_>,
    rule: RuleBlock<'_>,
    argument: &Attribute,
    offset: TextSize,
) -> Option<Vec<Completion>> {
    let file = &*document.file;
    let name = argument.name.text.as_str();
    let side = Side::ALL.into_iter().find(|side| side.argument() == name);
    let slot = Insertion::in_value(file, &argument.value, offset, side.is_some())?;
    let place = candidates::SelectorPlace {
        node: document.nodes().next()?,
        rule: Some(rule),
        side: side.unwrap_or(Side::Run),
        replaced: slot.range,
    };
    let choice = |value: String, detail: &str| Candidate {
        value,
        kind: CompletionKind::Value,
        detail: detail.to_owned(),
    };
    let candidates = match name {
        _ if side.is_some() => candidates::selectors(document, &place),
        "requires" => Vec::from(Requirement::ALL.map(|it| match it {
            Requirement::Success => {
                choice(it.to_string(), "Skip if a prerequisite fails (default)")
            }
            Requirement::Completion => choice(it.to_string(), "Run even if a prerequisite fails"),
        })),
        "phase" => {
            let first = candidates::phase_of_selectors(document, &place).unwrap_or(Phase::Start);
            let detail = |phase| format!("Order the scripts with run_on_{phase}");
            Vec::from([first, first.other()].map(|it| choice(it.to_string(), &detail(it))))
        }
        _ => return None,
    };
    // A bare word that starts no candidate is a reference being typed.
    let typed = &file.source.text()[TextRange::new(slot.range.start(), offset)];
    let fits = !slot.is_bare() || candidates.iter().any(|it| it.value.starts_with(typed));
    fits.then(|| slot.fill(candidates))
}

/// Where a candidate goes, and what must be written around it.
struct Insertion {
    range: TextRange,
    before: &'static str,
    after: &'static str,
    is_json: bool,
}

impl Insertion {
    /// `content` is what the parser took for the string's.
    fn in_string(file: &File, content: TextRange, offset: TextSize) -> Insertion {
        let source = &file.source;
        let line = source.line_range(source.line_of(offset));
        let content = content
            .intersect(line)
            .filter(|it| it.contains_inclusive(offset))
            .unwrap_or(TextRange::empty(offset));
        let rest = &source.text()[TextRange::new(offset, content.end())];
        // A string that lacks its quote runs to the line's end, or to the next string's start.
        let is_closed =
            source.text()[content.end().into()..].starts_with('"') && rest.trim() != ",";
        let is_heredoc = content.start() == line.start();
        let (end, after) = match is_closed || is_heredoc {
            true => (content.end(), ""),
            false => (word_at(file, offset).end().min(content.end()), "\""),
        };
        Insertion {
            range: TextRange::new(content.start(), end),
            before: "",
            after,
            is_json: file.is_json(),
        }
    }

    /// `is_list` tells whether the argument takes a list of strings, or one.
    fn in_value(file: &File, expr: &Expr, offset: TextSize, is_list: bool) -> Option<Insertion> {
        let bare = |before, after| {
            Some(Insertion { range: word_at(file, offset), before, after, is_json: file.is_json() })
        };
        let inside = |expr: &Expr, is_list| Insertion::in_value(file, expr, offset, is_list);
        let has_cursor = |expr: &&Expr| expr.range.contains_inclusive(offset);
        match &expr.kind {
            ExprKind::Missing | ExprKind::Variable { .. } if file.is_json() => None,
            ExprKind::Variable { .. } if word_at(file, offset).start() != expr.range.start() => {
                None
            }
            ExprKind::Missing | ExprKind::Variable { .. } if is_list => bare("[\"", "\"]"),
            ExprKind::Missing | ExprKind::Variable { .. } => bare("\"", "\""),
            ExprKind::String(it) if it.content.contains_inclusive(offset) => {
                Some(Insertion::in_string(file, it.content, offset))
            }
            ExprKind::Tuple(items) if is_list => match items.iter().find(has_cursor) {
                Some(item) => inside(item, false),
                None => {
                    let is_past_end =
                        offset == expr.range.end() && file.source.text()[expr.range].ends_with(']');
                    bare("\"", "\"").filter(|_| expr.range.start() < offset && !is_past_end)
                }
            },
            ExprKind::Wrapped(inner) if file.source.text()[expr.range].starts_with('(') => {
                Some(&**inner).filter(has_cursor).and_then(|it| inside(it, is_list))
            }
            ExprKind::Conditional { then, otherwise, .. } => {
                inside([&**then, otherwise].into_iter().find(has_cursor)?, is_list)
            }
            ExprKind::Call(call) if is_list && call.name.text == "concat" => {
                inside(call.arguments.iter().find(has_cursor)?, true)
            }
            _ => None,
        }
    }

    fn is_bare(&self) -> bool {
        !self.before.is_empty()
    }

    fn fill(&self, candidates: Vec<Candidate>) -> Vec<Completion> {
        let complete = |Candidate { value, kind, detail }| {
            let quoted = quote_for(self.is_json, &value);
            let text = [self.before, &quoted[1..quoted.len() - 1], self.after].concat();
            // What is typed lacks the opening quote, and as a snippet it is matched to the label.
            let snippet = self.is_bare().then(|| as_snippet(&text));
            let detail = (!detail.is_empty()).then_some(detail);
            Completion { label: value, kind, detail, range: self.range, text, snippet }
        };
        candidates.into_iter().map(complete).collect()
    }
}

fn as_snippet(text: &str) -> String {
    text.replace('\\', r"\\").replace('$', r"\$")
}

/// The name, or the dotted names, that the cursor touches.
fn word_at(file: &File, offset: TextSize) -> TextRange {
    let is_in_word = |it: char| it.is_alphanumeric() || matches!(it, '_' | '-' | '.');
    let (before, after) = file.source.text().split_at(offset.into());
    let end = offset + TextSize::of(after) - TextSize::of(after.trim_start_matches(is_in_word));
    TextRange::new(TextSize::of(before.trim_end_matches(is_in_word)), end)
}
