//! The word that starts a line, where an argument or a block can begin.

use std::sync::LazyLock;

use regex::Regex;

use super::{Completion, insertion::word_at};
use crate::{
    model::{Cursor, File},
    syntax::Body,
    text::{TextRange, TextSize},
};

pub(super) struct LineStart<'a> {
    /// The word at the cursor, which may be empty.
    pub(super) word: TextRange,
    /// The innermost body around the word.
    pub(super) body: &'a Body,
    /// Whether nothing follows on the line.
    pub(super) is_alone: bool,
    pub(super) has_value: bool,
}

impl<'a> LineStart<'a> {
    pub(super) fn at(cursor: &Cursor<'a>) -> Option<LineStart<'a>> {
        let word = word_at(cursor.file, cursor.offset);
        let (before, after) = around(cursor.file, word)?;
        let before = before.trim_matches([' ', '\t', '\u{feff}']);
        let body = cursor.enclosing_blocks().last().map_or(cursor.file.body(), |it| &it.body);
        let is_around = |it: TextRange| it.start() < word.start() && word.start() <= it.end();
        let attributes = body.attributes.iter().map(|it| it.span.range);
        let is_in_item =
            attributes.chain(body.blocks.iter().map(|it| it.span.range)).any(is_around);
        let fits = !cursor.file.is_json() && (before.is_empty() || before.ends_with('{'));
        (fits && !is_in_item).then(|| LineStart {
            word,
            body,
            is_alone: after.trim().is_empty(),
            has_value: after.trim_start().starts_with('='),
        })
    }

    /// Whether the body does not set the argument, not counting the word being typed.
    pub(super) fn lacks(&self, name: &str) -> bool {
        self.body.attribute(name).is_none_or(|it| it.name.range == self.word)
    }
}

/// What stands before and after a range on its line.
pub(super) fn around(file: &File, range: TextRange) -> Option<(&str, &str)> {
    let line = file.source.line_range(file.source.line_of(range.start()));
    let text = |start: TextSize, end: TextSize| file.source.text().get(start.into()..end.into());
    text(line.start(), range.start()).zip(text(range.end(), line.end()))
}

impl Completion {
    /// An editor indents a snippet and gives it the file's line ends; plain text needs both done.
    pub(super) fn expanding_to(self, snippet: String, file: &File) -> Completion {
        static MARKS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"\\([$\\])|\$\d+|\$\{\d+:([^}]*)\}").expect("the pattern is valid")
        });
        let before = around(file, self.range).map_or("", |it| it.0);
        let indent = &before[..before.len() - before.trim_start().len()];
        let line_end = if file.source.text().contains("\r\n") { "\r\n" } else { "\n" };
        let text = MARKS.replace_all(&snippet, "$1$2").replace('\n', &[line_end, indent].concat());
        Completion { text, snippet: Some(snippet), ..self }
    }
}
