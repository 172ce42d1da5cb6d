//! The steps by which a selection grows from the cursor.

use itertools::Itertools;

use crate::{
    model::File,
    syntax::{Body, Expr, ExprKind, Step},
    text::{TextRange, TextSize},
};

/// Returns ranges from the whole file inwards. Each holds the next, and the last holds the cursor.
pub(crate) fn selection_ranges(file: &File, offset: TextSize) -> Vec<TextRange> {
    let mut candidates = file.parse.comments.clone();
    add_body(file.body(), offset, &mut candidates);
    candidates.retain(|it| it.contains_inclusive(offset));
    let mut ranges = vec![TextRange::up_to(TextSize::of(file.source.text()))];
    for range in candidates.into_iter().sorted_by_key(|it| it.len()).rev() {
        if ranges.last().is_some_and(|outer| *outer != range && outer.contains_range(range)) {
            ranges.push(range);
        }
    }
    ranges
}

fn add_body(body: &Body, offset: TextSize, ranges: &mut Vec<TextRange>) {
    let attributes = body.attributes.iter().map(|it| it.span.range);
    let items = attributes.chain(body.blocks.iter().map(|it| it.span.range));
    ranges.extend(items.reduce(TextRange::cover));
    for attribute in body.attributes.iter().filter(|it| it.span.range.contains_inclusive(offset)) {
        ranges.extend([attribute.span.range, attribute.name.range]);
        let parts = attribute.value.parts_around(TextRange::empty(offset));
        parts.for_each(|expr| add_expr(expr, ranges));
    }
    for block in body.blocks.iter().filter(|it| it.span.range.contains_inclusive(offset)) {
        ranges.extend([block.span.range, block.header_span().range, block.kind.range]);
        ranges.extend(block.labels.iter().map(|label| label.range));
        add_body(&block.body, offset, ranges);
    }
}

/// Adds the range of the expression, and of those of its parts that are not expressions.
fn add_expr(expr: &Expr, ranges: &mut Vec<TextRange>) {
    let path = |start: TextRange, steps: &[Step]| {
        let steps = steps.iter().flat_map(|step| [step.range(), start.cover(step.range())]);
        steps.chain([start]).collect_vec()
    };
    ranges.push(expr.range);
    match &expr.kind {
        ExprKind::String(literal) => ranges.push(literal.content),
        ExprKind::Call(call) => ranges.push(call.name.range),
        ExprKind::Variable { root, steps } => ranges.extend(path(root.range, steps)),
        ExprKind::Traversal { base, steps } => ranges.extend(path(base.range, steps)),
        ExprKind::Object(items) => {
            ranges.extend(items.iter().map(|item| item.key.range.cover(item.value.range)));
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::Source;

    /// `expected` starts at the cursor, and leaves out the whole file.
    #[track_caller]
    fn check(marked: &str, expected: &[&str]) {
        let (offset, text) = (marked.find('§').unwrap(), marked.replace('§', ""));
        let file = File::parse(Source::new("a.tf", &text));
        let ranges = selection_ranges(&file, TextSize::new(offset as u32));
        assert_eq!(ranges[1..].iter().rev().map(|it| &text[*it]).collect_vec(), expected);
    }

    #[test]
    fn grows_through_expressions() {
        let item = "k = f(var.name.x)";
        let (object, attribute) = (format!("{{ {item} }}"), format!("a = {{ {item} }}"));
        let steps = ["name", "var.name", "var.name.x", "f(var.name.x)", item, &object, &attribute];
        check("a = { k = f(var.na§me.x) }\n", &steps);
        check("a = \"b§c\"\n", &["bc", "\"bc\"", "a = \"bc\""]);
    }

    #[test]
    fn grows_through_blocks() {
        check("b \"c§d\" {}\n", &["cd", "b \"cd\"", "b \"cd\" {}"]);
        check("b {\na§ = 1\nc = 2\n}\n", &["a", "a = 1", "a = 1\nc = 2", "b {\na = 1\nc = 2\n}"]);
        check("b {\n# c§\n}\n", &["# c", "b {\n# c\n}"]);
        check("§", &[]);
    }
}
