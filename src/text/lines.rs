//! Offsets to lines and columns, and back.
//!
//! Lines end with `\n`, `\r\n` or `\r`, as in LSP. A byte order mark takes up no column, since
//! editors do not show it.

use super::{Source, TextRange, TextSize};

/// Both start at 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct LineColumn {
    pub(crate) line: u32,
    pub(crate) column: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ColumnUnit {
    Utf8,
    Utf16,
    Character,
}

impl ColumnUnit {
    pub(crate) fn width(self, character: char) -> u32 {
        match self {
            ColumnUnit::Utf8 => character.len_utf8() as u32,
            ColumnUnit::Utf16 => character.len_utf16() as u32,
            ColumnUnit::Character => 1,
        }
    }

    /// The byte at a column of a line, which may come with its terminator.
    pub(crate) fn offset_in(self, line: &str, column: u32) -> usize {
        let (line, mut end) = (line.trim_end_matches(['\r', '\n']), 0);
        let found = line.char_indices().find(|&(_, character)| {
            end += self.width(character);
            end > column
        });
        found.map_or(line.len(), |(index, _)| index)
    }
}

impl Source {
    pub(crate) fn line_column(&self, offset: TextSize, unit: ColumnUnit) -> LineColumn {
        let starts = self.line_starts();
        let offset = offset.max(starts[0]);
        let line = starts.partition_point(|&start| start <= offset) - 1;
        let before = &self.text[TextRange::new(starts[line], offset)];
        // A whole file can be one line.
        let column = match unit {
            _ if *self.is_ascii.get_or_init(|| self.text.is_ascii()) => before.len(),
            ColumnUnit::Utf8 => before.len(),
            ColumnUnit::Utf16 => before.encode_utf16().count(),
            ColumnUnit::Character => before.chars().count(),
        };
        LineColumn { line: line as u32, column: column as u32 }
    }

    /// A position past an end moves back to that end, and one inside a character to its start.
    pub(crate) fn offset(&self, position: LineColumn, unit: ColumnUnit) -> TextSize {
        let line = self.line_range(position.line);
        line.start() + TextSize::new(unit.offset_in(&self.text[line], position.column) as u32)
    }

    /// The line without its terminator; past the last line, the end of the text.
    pub(crate) fn line_range(&self, line: u32) -> TextRange {
        let end_of_text = TextSize::of(&self.text);
        let start_of = |line| self.line_starts().get(line).copied().unwrap_or(end_of_text);
        let whole = TextRange::new(start_of(line as usize), start_of(line as usize + 1));
        TextRange::at(whole.start(), TextSize::of(self.text[whole].trim_end_matches(['\r', '\n'])))
    }

    pub(crate) fn line_of(&self, offset: TextSize) -> u32 {
        self.line_starts().partition_point(|&start| start <= offset).saturating_sub(1) as u32
    }

    fn line_starts(&self) -> &[TextSize] {
        self.line_starts.get_or_init(|| {
            let bytes = self.text.as_bytes();
            let first = if self.text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 };
            let rest = memchr::memchr2_iter(b'\n', b'\r', bytes)
                .filter(|&index| !bytes[index..].starts_with(b"\r\n"))
                .map(|index| index + 1);
            std::iter::once(first).chain(rest).map(|start| TextSize::new(start as u32)).collect()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::{ColumnUnit::*, *};

    fn at(line: u32, column: u32) -> LineColumn {
        LineColumn { line, column }
    }

    #[test]
    fn columns_follow_the_unit() {
        let source = Source::new("a.tf", "\u{feff}😀é!");
        let offset = TextSize::of("\u{feff}😀é");
        for (unit, column) in [(Utf8, 6), (Utf16, 3), (Character, 2)] {
            assert_eq!(source.line_column(offset, unit), at(0, column));
            assert_eq!(source.offset(at(0, column), unit), offset);
        }
    }

    #[test]
    fn only_the_three_terminators_end_a_line() {
        let source = Source::new("a.tf", "a\r\nb\rc\nd\u{2028}e");
        assert_eq!(source.line_column(TextSize::of(source.text()), Utf16), at(3, 3));
    }

    #[test]
    fn impossible_positions_move_back() {
        let source = Source::new("a.tf", "😀\r\nb");
        assert_eq!(source.offset(at(0, 1), Utf16), 0.into());
        assert_eq!(source.offset(at(0, 99), Utf16), 4.into());
        assert_eq!(source.offset(at(9, 0), Utf16), 7.into());
    }
}
