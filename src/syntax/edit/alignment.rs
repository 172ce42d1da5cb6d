//! Keeps `=` and trailing comments in the columns that `terraform fmt` gives them.
//!
//! Lines that were out of line before an edit are their author's, and stay as they are.

use std::{ops::Range, path::PathBuf, sync::Arc};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use unicode_segmentation::UnicodeSegmentation;

use super::{
    is_json,
    outline::Outline,
    rows::{Row, rows},
};
use crate::{
    syntax::{Block, text_range},
    text::{Edit, Source},
};

/// The same edits, with the changes of spacing that they call for. They may be in many files.
pub(crate) fn aligned(edits: Vec<Edit>) -> Vec<Edit> {
    Aligner::default().aligned(edits)
}

/// Aligns many sets of edits, each on its own, and reads a whole file only once for all of them.
#[derive(Default)]
pub(crate) struct Aligner {
    outlines: FxHashMap<PathBuf, (Arc<Source>, Outline)>,
}

impl Aligner {
    /// As [`aligned`].
    pub(crate) fn aligned(&mut self, mut edits: Vec<Edit>) -> Vec<Edit> {
        edits.sort_by(|a, b| a.span.cmp(&b.span));
        let in_file = |edits: &[Edit]| {
            let source = &edits[0].span.source;
            if is_json(source) || edits.iter().all(moves_no_column) {
                return edits.to_vec();
            }
            let changes: Vec<Replacement> =
                edits.iter().map(|it| (it.span.range.into(), it.text.clone())).collect();
            match self.outline_of(source).window(source.text(), &changes) {
                Some(window) => align(source, window, edits.to_vec()),
                None => edits.to_vec(),
            }
        };
        edits.chunk_by(|a, b| a.span.path() == b.span.path()).flat_map(in_file).collect()
    }

    fn outline_of(&mut self, source: &Arc<Source>) -> &Outline {
        let path = source.path();
        if self.outlines.get(path).is_none_or(|(known, _)| !Arc::ptr_eq(known, source)) {
            self.outlines.insert(path.to_owned(), (Arc::clone(source), Outline::of(source.text())));
        }
        &self.outlines[path].1
    }
}

/// Whether the edit swaps one word for another, with nothing after it to line up. Most fixes do,
/// and there can be hundreds.
fn moves_no_column(Edit { span, text }: &Edit) -> bool {
    let is_word = |it: &str| {
        let is_plain = |it: char| it.is_alphanumeric() || "_-.[]".contains(it);
        !it.is_empty()
            && it.chars().all(is_plain)
            && it.matches('[').count() == it.matches(']').count()
    };
    let mut rest =
        span.source.text()[span.range.end().into()..].chars().take_while(|it| *it != '\n');
    is_word(span.text()) && is_word(text) && rest.all(|it| !"=#/".contains(it))
}

/// Does what [`aligned`] does for sorted edits between a block's braces, at a cost bounded by the
/// block's size.
pub(super) fn aligned_in(block: &Block, edits: Vec<Edit>) -> Vec<Edit> {
    let (source, range) = (&block.span.source, block.span.range);
    // A comment beside a brace lines up with those outside the block.
    let has_comment =
        |at| source.text()[source.line_range(source.line_of(at))].contains(['#', '/']);
    if has_comment(range.start()) || has_comment(range.end()) {
        return aligned(edits);
    }
    align(source, range.into(), edits)
}

/// Replaces a range of some text.
pub(super) type Replacement = (Range<usize>, String);
type Column = fn(&Row) -> Option<Range<usize>>;

/// The columns in the order in which they are lined up, since the first moves the second.
pub(super) const COLUMNS: [Column; 2] =
    [|row| row.before_assign.clone(), |row| row.before_comment.clone()];

fn align(source: &Arc<Source>, window: Range<usize>, edits: Vec<Edit>) -> Vec<Edit> {
    if is_json(source) {
        return edits;
    }
    let (old, base) = (&source.text()[window.clone()], window.start);
    let in_window = |range: Range<usize>| range.start - base..range.end - base;
    let mut changes =
        edits.into_iter().map(|edit| (in_window(edit.span.range.into()), edit.text)).collect_vec();

    let old_rows = rows(old);
    for column in COLUMNS {
        let strays = misaligned(old, &old_rows, column).into_iter().flatten();
        let strays = strays.map(|(blanks, _)| moved(blanks.end, &changes)).collect_vec();
        let new = apply(old, 0..old.len(), &changes);
        let new_rows = rows(&new);
        let was_in_line = |chain: &Vec<Replacement>| {
            chain.iter().all(|(blanks, _)| strays.binary_search(&blanks.end).is_err())
        };
        let spacing = misaligned(&new, &new_rows, column).into_iter().filter(was_in_line).flatten();
        let spacing = spacing.filter(|(blanks, wanted)| new[blanks.clone()] != *wanted).collect();
        changes = compose(&changes, &new, spacing);
    }
    let span = |range: Range<usize>| source.span(text_range(range.start + base..range.end + base));
    changes.into_iter().map(|(range, text)| Edit { span: span(range), text }).collect()
}

/// Each run of rows that share the column and are not in line, with the blanks that all should have.
pub(super) fn misaligned(text: &str, rows: &[Row], column: Column) -> Vec<Vec<Replacement>> {
    let chain = |rows: &[Row]| {
        let cell = |row: &Row| {
            let blanks = column(row)?;
            Some((text[row.start..blanks.start].graphemes(true).count(), blanks))
        };
        let cells = rows.iter().filter_map(cell).collect_vec();
        let widest = cells.iter().map(|(width, _)| *width).max()?;
        let padded = |(width, blanks)| (blanks, " ".repeat(widest - width + 1));
        let chain: Vec<Replacement> = cells.into_iter().map(padded).collect();
        chain.iter().any(|(blanks, wanted)| text[blanks.clone()] != *wanted).then_some(chain)
    };
    rows.split(|row| column(row).is_none()).filter_map(chain).collect()
}

/// Where the character at `offset` is after the changes.
fn moved(offset: usize, changes: &[Replacement]) -> usize {
    let before = changes.iter().take_while(|(range, _)| range.end <= offset);
    before.fold(offset, |offset, (range, text)| offset + text.len() - range.len())
}

pub(super) fn apply(text: &str, part: Range<usize>, changes: &[Replacement]) -> String {
    let (mut result, mut copied) = (String::new(), part.start);
    for (range, replacement) in changes {
        result.extend([&text[copied..range.start], replacement]);
        copied = range.end;
    }
    result + &text[copied..part.end]
}

/// Changes of the old text that do what `first` does, which gave `new`, and then `second`.
pub(super) fn compose(
    first: &[Replacement],
    new: &str,
    second: Vec<Replacement>,
) -> Vec<Replacement> {
    let mut growth = 0;
    // Each change has its range in `new`, and either how much it grew the text or what it puts
    // there.
    let placed = first.iter().map(|(range, text)| {
        let start = range.start.strict_add_signed(growth);
        let grown = text.len() as isize - range.len() as isize;
        growth += grown;
        (start..start + text.len(), grown, None)
    });
    let later = second.into_iter().map(|(range, text)| (range, 0, Some(text)));
    let mut pieces = placed.merge_by(later, |a, b| a.0.start <= b.0.start).peekable();

    let (mut composed, mut growth) = (Vec::new(), 0_isize);
    while let Some(mut whole) = pieces.peek().map(|(range, ..)| range.clone()) {
        let start = whole.start.strict_sub_signed(growth);
        let mut inside = Vec::new();
        while let Some((range, grown, text)) = pieces.next_if(|it| it.0.start <= whole.end) {
            whole.end = whole.end.max(range.end);
            growth += grown;
            inside.extend(text.map(|text| (range, text)));
        }
        composed.push((start..whole.end.strict_sub_signed(growth), apply(new, whole, &inside)));
    }
    composed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_gives_what_the_whole_file_does() {
        let text = "b {\n  a  = 1 # c\n  bb = 2 # d\n\n  h = <<E\n\nx = 1\nyy = ${f({\n\nk = 1\n})}\nE\n  i = 3\n}\n\n/*\n\n*/\nc {\n  m = 1\n  p  = <<E\n  a ${b}\nE E\n\n  E\n  nn = 2\n}\n";
        let (source, mut aligner) = (Source::new("a.tf", text), Aligner::default());
        let insertions = [
            "",
            "long ",
            "\n",
            "\nlong = 1",
            "\"${",
            "<<E\n",
            "\nE\n",
            "/*",
            "*/",
            "}",
            "${(}",
            "${{a = 1}}",
        ];
        for ((start, length), new) in
            (0..text.len()).cartesian_product([0, 1, 4]).cartesian_product(insertions)
        {
            let edits =
                vec![Edit { span: source.byte_span(start..start + length), text: new.into() }];
            let whole = align(&source, 0..text.len(), edits.clone());
            assert_eq!(aligner.aligned(edits), whole, "{new:?} for {length} bytes at {start}");
        }
    }
}
