//! The lines that an editor can fold away.

use itertools::Itertools;

use crate::{
    model::File,
    syntax::{Body, ExprKind},
    text::TextRange,
};

/// The first line stays in view, and the last is hidden.
pub(crate) struct Fold {
    pub(crate) first_line: u32,
    pub(crate) last_line: u32,
    pub(crate) is_comment: bool,
}

/// Returns the folds in order, at most one from each line. Closing brackets and markers stay in
/// view.
pub(crate) fn folds(file: &File) -> Vec<Fold> {
    let mut ranges = Vec::new();
    add_blocks(file.body(), &mut ranges);
    file.body().for_each_expr(&mut |expr| {
        use ExprKind::*;
        if let String(_) | Template(_) | Wrapped(_) | Tuple(_) | Object(_) | Call(_) | For(_) =
            expr.kind
        {
            ranges.push(expr.range);
        }
    });
    let code = ranges.into_iter().map(|range| Fold {
        first_line: file.source.line_of(range.start()),
        last_line: file.source.line_of(range.end()).saturating_sub(1),
        is_comment: false,
    });
    let all = code.chain(comments(file)).filter(|it| it.first_line < it.last_line);
    all.sorted_by_key(|it| it.first_line).dedup_by(|a, b| a.first_line == b.first_line).collect()
}

fn add_blocks(body: &Body, ranges: &mut Vec<TextRange>) {
    for block in &body.blocks {
        ranges.push(block.span.range);
        add_blocks(&block.body, ranges);
    }
}

/// Each run of comments that start their lines.
fn comments(file: &File) -> impl Iterator<Item = Fold> {
    let source = &file.source;
    let each = file.parse.comments.iter().filter_map(|range| {
        let (first_line, last_line) = (source.line_of(range.start()), source.line_of(range.end()));
        let before = TextRange::new(source.line_range(first_line).start(), range.start());
        let fold = Fold { first_line, last_line, is_comment: true };
        source.text()[before].trim_start().is_empty().then_some(fold)
    });
    each.coalesce(|run, next| match next.first_line == run.last_line + 1 {
        true => Ok(Fold { last_line: next.last_line, ..run }),
        false => Err((run, next)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::Source;

    fn shown(text: &str) -> String {
        let folds = folds(&File::parse(Source::new("a.tf", text)));
        let mark = |fold: &Fold| if fold.is_comment { "#" } else { "" };
        folds.iter().map(|it| format!("{}{}-{}", mark(it), it.first_line, it.last_line)).join(" ")
    }

    #[test]
    fn folds_blocks_brackets_and_heredocs() {
        assert_eq!(shown("b {\n  c {\n    a = 1\n  }\n  d {\n  }\n}\n"), "0-5 1-2");
        assert_eq!(shown("a = f([\n  1,\n], {\n  b = 2\n})\n"), "0-3 2-3");
        assert_eq!(shown("a = <<E\n{\n${b}\nE\nc = <<E\r\nd\r\nE\r\n"), "0-2 4-5");
    }

    #[test]
    fn folds_comments_on_lines_of_their_own() {
        assert_eq!(shown("# a\n// b\n\n/*\n*/\nc = 1 # d\ne = 2 # f\n"), "#0-1 #3-4");
    }

    #[test]
    fn a_syntax_error_costs_no_fold() {
        assert_eq!(shown("b {\n  a = *\n}\nc {\n  d = 1\n}\n"), "0-1 3-4");
    }
}
