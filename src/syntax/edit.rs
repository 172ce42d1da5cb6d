//! Changes to a file that keep its comments, indentation and line endings, and that keep it as
//! `terraform fmt` would write it.
//!
//! Values are text in the file's own syntax; `true`, `"start"` and `["a"]` suit both. Each function
//! gives sorted edits that do not overlap.

mod alignment;
mod format;
mod outline;
mod rows;
mod spacing;
mod style;
#[cfg(test)]
mod tests;
mod tokens;

use std::sync::Arc;

use alignment::aligned_in;
pub(crate) use alignment::{Aligner, aligned};
pub(crate) use format::{formatted, quote_labels, unwrap_interpolation};
use itertools::Itertools;
pub(crate) use style::NewBlock;
use style::{BLANKS, Style, indentation};

use super::{
    Attribute, Block, Expr, ExprKind,
    lexer::{self, Kind},
    text_range,
};
use crate::text::{Edit, Source, Span, TextRange, TextSize};

/// The comment that keeps `tflint --fix` from deleting a block that nothing refers to.
pub(crate) const KEEP_UNUSED: &str = "# tflint-ignore: terraform_unused_declarations";

/// [`KEEP_UNUSED`] and a line end, to go before a block at `offset`, unless it is there.
pub(crate) fn keep_unused(source: &Arc<Source>, offset: TextSize) -> String {
    match source.text()[..offset.into()].trim_end().ends_with(KEEP_UNUSED) {
        true => String::new(),
        false => [KEEP_UNUSED, Style::of(source).line_end].concat(),
    }
}

/// Replaces the argument's value, in whichever file sets it, or adds it after the last argument.
pub(crate) fn set_argument(block: &Block, name: &str, value: &str) -> Vec<Edit> {
    if let Some(attribute) = block.body.attribute(name) {
        let edits = vec![Edit { span: attribute.value_span(), text: value.to_owned() }];
        let is_here = block.span.contains(&attribute.span);
        return if is_here { aligned_in(block, edits) } else { aligned(edits) };
    }
    add_arguments(block, &[(name, value.to_owned())])
}

/// Adds arguments that the block lacks, after its last one.
pub(crate) fn add_arguments(block: &Block, arguments: &[(&str, String)]) -> Vec<Edit> {
    if is_json(&block.span.source) {
        return add_properties(&block.span, arguments);
    }
    let own = block.body.attributes.iter().filter(|it| block.span.contains(&it.span));
    let after = own.map(|it| it.span.range.end()).max().unwrap_or(block.inside.start());
    let new_line = [Style::of(&block.span.source).line_end, &item_indentation(block)].concat();
    let lines = arguments.iter().map(|(name, value)| format!("{name} = {value}")).join(&new_line);
    add_item(block, after, false, &lines)
}

/// Adds an argument as the first, in a native block of several lines. The edit is not aligned yet.
pub(crate) fn prepend_argument(block: &Block, name: &str, value: &str) -> Option<Edit> {
    let (source, start) = (&block.span.source, block.inside.start());
    let line = format!("{}{}{name} = {value}", Style::of(source).line_end, item_indentation(block));
    ends_line(source, start).then(|| insert(&block.span, past_comments(source, start), line))
}

/// Removes one of the block's arguments. Comments in and beside it stay, on lines of their own.
pub(crate) fn remove_argument(block: &Block, attribute: &Attribute) -> Vec<Edit> {
    remove_arguments(block, &[attribute])
}

/// Does what [`remove_argument`] does, for several arguments in one file.
pub(crate) fn remove_arguments(block: &Block, attributes: &[&Attribute]) -> Vec<Edit> {
    let runs = runs_of(attributes.iter().map(|attribute| attribute.span.clone()));
    let remove = |run: Span| {
        if is_json(&run.source) {
            remove_with_comma(&run)
        } else if block.span.contains(&run) && run.source.text()[block.inside].trim() == run.text()
        {
            replace(&run, block.inside, "")
        } else {
            remove_lines(&run)
        }
    };
    let edits = runs.map(remove).collect_vec();
    let is_here = edits.iter().all(|edit| block.span.contains(&edit.span));
    if is_here { aligned_in(block, edits) } else { aligned(edits) }
}

/// Removes blocks or arguments of one native file, but for their comments. The edits are not
/// aligned yet.
pub(crate) fn remove_items(items: impl IntoIterator<Item = Span>) -> Vec<Edit> {
    runs_of(items).map(|run| remove_lines(&run)).collect()
}

/// Joins the items that follow each other directly.
fn runs_of(items: impl IntoIterator<Item = Span>) -> impl Iterator<Item = Span> {
    items.into_iter().sorted().coalesce(|a, b| {
        let between = &a.source.text()[TextRange::new(a.range.end(), b.range.start())];
        match between.trim().trim_matches(',').is_empty() {
            true => Ok(a.with_range(a.range.cover(b.range))),
            false => Err((a, b)),
        }
    })
}

/// Whether native code holds a comment.
pub(crate) fn has_comment(code: &str) -> bool {
    tokens::comments(code).next().is_some()
}

/// Adds a block at the end of a block of a native file.
pub(crate) fn append_nested(parent: &Block, new: &NewBlock) -> Vec<Edit> {
    let source = &parent.span.source;
    let style = Style::of(source);
    let content = source.text()[parent.inside].trim_end();
    let after = parent.inside.start() + TextSize::of(content);
    add_item(parent, after, !content.is_empty(), &new.write(style, &item_indentation(parent)))
}

/// Adds blocks after a top-level block of a native file.
pub(crate) fn insert_after(sibling: &Block, new: &[NewBlock]) -> Vec<Edit> {
    let source = &sibling.span.source;
    let style = Style::of(source);
    let text = new.iter().map(|it| style.line_end.repeat(2) + &it.write(style, "")).join("");
    aligned(vec![insert(&sibling.span, past_comments(source, sibling.span.range.end()), text)])
}

/// Adds an element at the end of a list that is written out, in the manner of the others.
pub(crate) fn append_element(source: &Arc<Source>, list: &Expr, value: &str) -> Option<Vec<Edit>> {
    let ExprKind::Tuple(elements) = &list.kind else { return None };
    let whole = source.span(list.range);
    let Some(last) = elements.last().map(|last| last.range) else {
        return Some(aligned(vec![insert(&whole, list.range.start() + TextSize::of('['), value)]));
    };
    if !starts_line(source, last.start()) {
        return Some(aligned(vec![insert(&whole, last.end(), format!(", {value}"))]));
    }
    let new_line = [Style::of(source).line_end, indentation(source, last.start()), value].concat();
    let after = &source.text()[last.end().into()..];
    let edits = match after.trim_start_matches(BLANKS).strip_prefix(',') {
        Some(rest) => {
            let comma_end = TextSize::of(source.text()) - TextSize::of(rest);
            vec![insert(&whole, past_comments(source, comma_end), new_line + ",")]
        }
        None => vec![
            insert(&whole, last.end(), ","),
            insert(&whole, past_comments(source, last.end()), new_line),
        ],
    };
    Some(aligned(edits))
}

/// Removes the chosen elements of a list that is written out.
pub(crate) fn remove_elements(
    source: &Arc<Source>,
    list: &Expr,
    is_chosen: impl Fn(&Expr) -> bool,
) -> Vec<Edit> {
    let ExprKind::Tuple(elements) = &list.kind else { return Vec::new() };
    let runs = elements.split(|element| !is_chosen(element));
    let ranges = runs.filter_map(|run| Some(run.first()?.range.cover(run.last()?.range)));
    let spans = ranges.map(|range| source.span(with_json_quotes(source, range)));
    aligned(spans.map(|span| remove_with_comma(&span)).collect())
}

/// JSON holds an address, as in `depends_on`, inside a string.
fn with_json_quotes(source: &Source, range: TextRange) -> TextRange {
    let text = source.text();
    let before = text[..range.start().into()].trim_end().strip_suffix('"');
    let after = text[range.end().into()..].trim_start().strip_prefix('"');
    before
        .zip(after)
        .map_or(range, |(before, after)| text_range(before.len()..text.len() - after.len()))
}

/// Removes elements of a list, or properties of a JSON object, that follow each other.
fn remove_with_comma(element: &Span) -> Edit {
    let text = element.source.text();
    let (start, end) = (usize::from(element.range.start()), usize::from(element.range.end()));
    let rest = text[end..].trim_start_matches(BLANKS).strip_prefix(',');
    let with_comma = start..rest.map_or(end, |rest| text.len() - rest.len());
    let before = text[..start].trim_end();
    let is_native_line = !is_json(&element.source)
        && starts_line(&element.source, element.range.start())
        && ends_line(&element.source, text_range(with_comma.clone()).end());
    if is_native_line {
        return remove_lines(&element.with_range(text_range(with_comma)));
    }
    let next = rest.map(str::trim_start).filter(|next| !next.starts_with([']', '#', '/']));
    let range = match (next, before.strip_suffix(',')) {
        (Some(next), _) => start..text.len() - next.len(),
        (None, Some(previous)) => previous.len()..end,
        (None, None) if before.ends_with(['[', '{']) => before.len()..with_comma.end,
        (None, None) => with_comma,
    };
    replace(element, text_range(range), "")
}

/// Adds a property at the end of a JSON object, or of the last object in an array.
pub(crate) fn add_property(object: &Span, name: &str, value: &str) -> Vec<Edit> {
    add_properties(object, &[(name, value.to_owned())])
}

fn add_properties(object: &Span, properties: &[(&str, String)]) -> Vec<Edit> {
    let (source, text) = (&object.source, object.text());
    let close = text.rfind('}').unwrap_or(text.len());
    let content = text[..close].trim_end();
    let end = object.range.start() + TextSize::of(content);
    let comma = if content.ends_with('{') { "" } else { "," };
    let style = Style::of(source);
    let space = match text[content.len()..close].rsplit_once('\n') {
        Some((_, outer)) => [style.line_end, outer, style.step].concat(),
        None => " ".repeat(comma.len()),
    };
    let between = format!(",{}", if space.is_empty() { " " } else { &space });
    let added =
        properties.iter().map(|(name, value)| format!("\"{name}\": {value}")).join(&between);
    vec![insert(object, end, format!("{comma}{space}{added}"))]
}

/// Puts `item` on a new line after the one that holds `after`.
fn add_item(block: &Block, after: TextSize, is_set_apart: bool, item: &str) -> Vec<Edit> {
    let (span, source) = (&block.span, &block.span.source);
    let Style { line_end, .. } = Style::of(source);
    let new_line = [line_end, &item_indentation(block)].concat();
    let added = [if is_set_apart { line_end } else { "" }, &new_line, item].concat();
    if ends_line(source, block.inside.start()) {
        return aligned_in(block, vec![insert(span, past_comments(source, after), added)]);
    }
    // A block on one line can hold only one argument.
    let old = source.text()[block.inside].trim();
    let old = if old.is_empty() { String::new() } else { new_line + old };
    let text = [&old, &added, line_end, indentation(source, span.range.start())].concat();
    aligned(vec![replace(span, block.inside, text)])
}

fn item_indentation(block: &Block) -> String {
    let source = &block.span.source;
    let attributes = block.body.attributes.iter().map(|it| &it.span);
    let mut items = attributes.chain(block.body.blocks.iter().map(|it| &it.span));
    match items.find(|it| block.span.contains(it) && starts_line(source, it.range.start())) {
        Some(item) => indentation(source, item.range.start()).to_owned(),
        None => [indentation(source, block.span.range.start()), Style::of(source).step].concat(),
    }
}

/// Removes the lines of an item of a native file, but for their comments.
fn remove_lines(item: &Span) -> Edit {
    let (source, text) = (&item.source, item.source.text());
    if !starts_line(source, item.range.start()) || !ends_line(source, item.range.end()) {
        return replace(item, item.range, "");
    }
    let indent = indentation(source, item.range.start());
    let start = usize::from(item.range.start()) - indent.len();
    let end = usize::from(past_comments(source, item.range.end()));
    let comments = tokens::comments(&text[start..end]).map(|comment| [indent, comment].concat());
    let comments = comments.collect_vec().join(Style::of(source).line_end);
    if !comments.is_empty() {
        return replace(item, text_range(start..end), comments);
    }
    let (before, after) = (&text[..start], without_line_end(&text[end..]).unwrap_or_default());
    let previous = before.strip_suffix('\n').map(|it| it.strip_suffix('\r').unwrap_or(it));
    let follows_blank = previous.filter(|it| it.ends_with('\n'));
    let is_first = previous.is_none_or(|it| it.trim_end().ends_with(['{', '[']));
    let is_last = after.trim_start_matches(BLANKS).starts_with(['}', ']']) || after.is_empty();
    let range = match (follows_blank, without_line_end(after)) {
        (Some(previous), _) if end == text.len() => previous.trim_end().len()..end,
        (Some(previous), next) if is_last || next.is_some() => {
            previous.len()..text.len() - after.len()
        }
        (None, Some(next)) if is_first => start..text.len() - next.len(),
        _ => start..text.len() - after.len(),
    };
    replace(item, text_range(range), "")
}

fn without_line_end(text: &str) -> Option<&str> {
    text.strip_prefix('\n').or_else(|| text.strip_prefix("\r\n"))
}

fn starts_line(source: &Source, offset: TextSize) -> bool {
    let line = source.line_range(source.line_of(offset));
    line.start() + TextSize::of(indentation(source, offset)) == offset
}

fn ends_line(source: &Source, offset: TextSize) -> bool {
    let (next, _) = lexer::token_at(source.text(), past_comments(source, offset).into());
    matches!(next, Kind::Newline | Kind::End)
}

/// The first place from `offset` on that is no blank or comment.
fn past_comments(source: &Source, offset: TextSize) -> TextSize {
    let mut offset = usize::from(offset);
    while let (Kind::Space | Kind::Comment, end) = lexer::token_at(source.text(), offset) {
        offset = end;
    }
    TextSize::new(offset as u32)
}

fn is_json(source: &Source) -> bool {
    source.path().extension().is_some_and(|extension| extension == "json")
}

fn replace(near: &Span, range: TextRange, text: impl Into<String>) -> Edit {
    Edit { span: near.with_range(range), text: text.into() }
}

fn insert(near: &Span, offset: TextSize, text: impl Into<String>) -> Edit {
    replace(near, TextRange::empty(offset), text)
}
