//! Lays a whole file out as `terraform fmt` does. The file must have no syntax error.
//!
//! Where that command drops a label or a comment, or writes what does not parse, the text stays.

use std::sync::Arc;

use itertools::Itertools;

use super::{
    alignment::{COLUMNS, Replacement, apply, compose, misaligned},
    replace,
    rows::rows,
    spacing::spacing,
    tokens::{Token, tokens},
};
use crate::{
    syntax::{Attribute, Block, ExprKind, Ident, lexer::Kind, parse_native, quote, text_range},
    text::{Edit, Source, TextRange, TextSize},
};

/// Returns edits that apply `rewrites` and correct all spacing. They touch nothing else, so cursors
/// stay.
pub(crate) fn formatted(source: &Arc<Source>, rewrites: Vec<Edit>) -> Vec<Edit> {
    let old = source.text();
    let rewrites = rewrites.into_iter().sorted_by(|a, b| a.span.cmp(&b.span));
    let mut changes = rewrites.map(|edit| (edit.span.range.into(), edit.text)).collect_vec();
    let mut then = |step: &dyn Fn(&str) -> Vec<Replacement>| {
        let new = apply(old, 0..old.len(), &changes);
        changes = compose(&changes, &new, step(&new));
    };
    then(&spacing);
    for column in COLUMNS {
        then(&|text| misaligned(text, &rows(text), column).concat());
    }
    let narrowed = |(range, text): Replacement| {
        let pairs = old[range.clone()].bytes().zip(text.bytes());
        let kept = pairs.take_while(|pair| *pair == (b' ', b' ')).count();
        Edit { span: source.byte_span(range.start + kept..range.end), text: text[kept..].into() }
    };
    changes.into_iter().map(narrowed).filter(|edit| edit.span.text() != edit.text).collect()
}

/// Quotes the bare labels, and spells the others without needless escapes.
pub(crate) fn quote_labels(block: &Block) -> Vec<Edit> {
    let text = block.span.source.text();
    let all = tokens(&text[..block.inside.start().into()], block.span.range.start().into());
    let names = all.filter(|it| it.kind == Kind::Name).map(|it| text_range(it.range)).collect_vec();
    let edits = |Ident { text: label, range }: &Ident| {
        if names.contains(range) {
            let ends = [range.start(), range.end()];
            return ends.map(|end| replace(&block.span, TextRange::empty(end), "\"")).into();
        }
        let quoted = quote(label);
        let is_legible = label.chars().all(|it| it.is_ascii() || it.is_alphanumeric());
        Vec::from_iter(
            is_legible.then(|| replace(&block.span, *range, &quoted[1..quoted.len() - 1])),
        )
    };
    block.labels.iter().flat_map(edits).collect()
}

/// Turns a value that is all `"${x}"` into `x`, in parentheses if it has several lines.
pub(crate) fn unwrap_interpolation(attribute: &Attribute) -> Option<[Edit; 2]> {
    let (source, value) = (attribute.source(), attribute.value_span());
    if !matches!(attribute.value.kind, ExprKind::Wrapped(_)) || !value.text().starts_with('"') {
        return None;
    }
    let all = tokens(&source.text()[..value.range.end().into()], value.range.start().into());
    let all = all.collect_vec();
    let [_, _, inside @ .., _, _] = &all[..] else { return None };
    let is_line_end = |token: &Token| token.kind == Kind::Newline;
    let first = inside.iter().position(|it| !is_line_end(it))?;
    let code = &inside[first..=inside.iter().rposition(|it| !is_line_end(it))?];
    if has_heredoc_with_code(code) {
        return None;
    }
    // To `terraform fmt`, the end of a line is part of the comment on it.
    let is_line_comment = |token: &Token| {
        token.kind == Kind::Comment && !source.text()[token.range.clone()].starts_with("/*")
    };
    let has_lines = code.iter().tuple_windows().any(|(a, b)| is_line_end(b) && !is_line_comment(a));
    let (head, tail) = (code.first()?, code.last()?);
    let is_enclosed = (head.kind, tail.kind) == (Kind::OpenParen, Kind::CloseParen);
    let (open, close) = if has_lines && !is_enclosed { ("(", ")") } else { ("", "") };
    let last = if is_line_comment(tail) { &inside[first + code.len()] } else { tail };
    let kept = text_range(head.range.start..last.range.end);
    let edits = [
        replace(&value, TextRange::new(value.range.start(), kept.start()), open),
        replace(&value, TextRange::new(kept.end(), value.range.end()), close),
    ];
    (!source.text()[kept].contains('\n') || still_parses(attribute, &edits)).then_some(edits)
}

/// Whether the code has a heredoc with an interpolation outside any quotes. `terraform fmt` takes
/// such code for a second part of the string.
fn has_heredoc_with_code(code: &[Token]) -> bool {
    let mut quotes = 0;
    code.iter().any(|token| {
        quotes += i32::from(token.kind == Kind::Quote) - i32::from(token.kind == Kind::CloseQuote);
        quotes == 0 && token.kind == Kind::OpenCode
    })
}

/// Parses only the attribute's lines, which also hold all of a block that is written on one line.
fn still_parses(attribute: &Attribute, edits: &[Edit]) -> bool {
    let (source, range) = (attribute.source(), attribute.span.range);
    let line = |offset: TextSize| source.line_range(source.line_of(offset));
    let lines = line(range.start()).cover(line(range.end()));
    let changes = edits.iter().map(|it| (it.span.range.into(), it.text.clone())).collect_vec();
    let text = apply(source.text(), lines.into(), &changes) + "\n";
    parse_native(&Source::new("", text)).errors.is_empty()
}
