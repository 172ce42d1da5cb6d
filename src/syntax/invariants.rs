//! What holds for the parse of any text whatever. Tests and fuzz targets call this.

use super::{
    Bindings, BlockHeader, Body, Expr, ExprKind, JsonRole, Parse, Parser, Step, SyntaxError,
    parse_expression, parse_json, parse_template, text_range,
};
use crate::text::{Source, TextRange};

/// Reads `text` in every way there is, and panics unless its tokens print it back and every range
/// lies on character boundaries and inside its parent.
pub(crate) fn check_invariants(text: &str) {
    let source = Source::new("any", text);
    let checker = Checker { source: &source };
    let mut parser = Parser::new(text, None);
    let body = parser.file(&source);
    let printed: String = parser.tokens.iter().map(|token| &text[token.clone()]).collect();
    assert_eq!(printed, text);
    checker.file(&Parse { body, errors: parser.errors, comments: parser.comments }, true);
    checker.file(&parse_json(&source, &role_by_name), false);
    for (expr, errors) in [parse_expression(text), parse_template(text)] {
        checker.expr(&expr, checker.whole());
        checker.errors(&errors);
    }
}

/// Imitates enough of Terraform's roles to exercise each kind.
pub(super) fn role_by_name(_: &[BlockHeader], name: &str) -> JsonRole {
    match name {
        "resource" | "data" => JsonRole::Block { labels: 2 },
        "module" | "variable" => JsonRole::Block { labels: 1 },
        "locals" | "rule" => JsonRole::Block { labels: 0 },
        "depends_on" => JsonRole::Expression,
        "default" => JsonRole::Literal,
        _ => JsonRole::Template,
    }
}

struct Checker<'a> {
    source: &'a Source,
}

impl Checker<'_> {
    fn whole(&self) -> TextRange {
        text_range(0..self.source.text().len())
    }

    #[track_caller]
    fn range(&self, range: TextRange, parent: TextRange) {
        let text = self.source.text();
        let is_whole_characters = text.get(range.start().into()..range.end().into()).is_some();
        assert!(
            is_whole_characters && parent.contains_range(range),
            "{range:?} in {parent:?} of {text:?}"
        );
    }

    fn errors(&self, errors: &[SyntaxError]) {
        errors.iter().for_each(|error| self.range(error.range, self.whole()));
    }

    fn file(&self, parse: &Parse, is_native: bool) {
        self.errors(&parse.errors);
        parse.comments.iter().for_each(|&comment| self.range(comment, self.whole()));
        assert!(parse.comments.is_sorted_by(|first, second| first.end() <= second.start()));
        let is_damaged = self.body(&parse.body, self.whole(), is_native);
        assert!(
            !is_damaged || !parse.errors.is_empty(),
            "silent damage in {:?}",
            self.source.text()
        );
    }

    /// Says whether anything in the body is damaged.
    fn body(&self, body: &Body, parent: TextRange, is_native: bool) -> bool {
        let mut is_damaged = body.is_damaged;
        for attribute in &body.attributes {
            self.range(attribute.span.range, parent);
            self.range(attribute.name.range, attribute.span.range);
            self.expr(&attribute.value, attribute.span.range);
            is_damaged |= attribute.is_damaged;
        }
        for block in &body.blocks {
            self.range(block.span.range, parent);
            self.range(block.inside, block.span.range);
            let around_header = if is_native { block.span.range } else { parent };
            self.range(block.header_span().range, around_header);
            for name in block.labels.iter().chain([&block.kind]) {
                self.range(name.range, around_header);
            }
            is_damaged |= self.body(&block.body, block.inside, is_native);
        }
        is_damaged
    }

    fn expr(&self, expr: &Expr, parent: TextRange) {
        self.range(expr.range, parent);
        match &expr.kind {
            ExprKind::String(literal) => {
                self.range(literal.content, expr.range);
                let length = literal.value.len();
                let middle = literal.value.floor_char_boundary(length / 2);
                for part in [0..length, middle..middle, middle..length] {
                    self.range(literal.source_range(self.source, part), literal.content);
                }
            }
            ExprKind::Variable { root, steps } => {
                self.range(root.range, expr.range);
                self.steps(steps, expr.range);
            }
            ExprKind::Traversal { steps, .. } => self.steps(steps, expr.range),
            ExprKind::Call(call) => self.range(call.name.range, expr.range),
            ExprKind::For(it) => {
                let Bindings { key, value } = &it.bindings;
                key.iter().chain([value]).for_each(|name| self.range(name.range, expr.range));
            }
            _ => {}
        }
        let mut rest = expr.range;
        expr.for_each_child(&mut |child| {
            self.expr(child, rest);
            rest = TextRange::new(child.range.end(), rest.end());
        });
    }

    fn steps(&self, steps: &[Step], parent: TextRange) {
        for step in steps {
            self.range(step.range(), parent);
            match step {
                Step::Attribute(_) => {}
                Step::Index { key, range } => self.range(key.range, *range),
                Step::Splat { each, range } => self.steps(each, *range),
            }
        }
    }
}
