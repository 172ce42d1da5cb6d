//! Trees are drawn as text: `!` marks what is damaged, and `?` an expression that is missing.

mod grammar;
mod json;
mod recovery;
mod robustness;

use std::fmt::Write;

use expect_test::Expect;
use itertools::Itertools;

use super::{invariants::check_invariants, *};

/// Draws each text's tree on a line, then each error with the text that it underlines.
fn check_with(parse: fn(&Arc<Source>) -> Parse, texts: &[&str], expect: Expect) {
    let mut drawing = String::new();
    for text in texts {
        check_invariants(text);
        let Parse { body, errors, .. } = parse(&Source::new("main.tf", *text));
        writeln!(drawing, "{}", draw_body(&body)).unwrap();
        for error in errors {
            writeln!(drawing, "  «{}» {}", &text[error.range], error.message).unwrap();
        }
    }
    expect.assert_eq(&drawing);
}

fn draw_body(body: &Body) -> String {
    let mark = |is_damaged| if is_damaged { "!" } else { "" };
    let attributes = body.attributes.iter().map(|it| {
        (
            it.span.range.start(),
            format!("{}{}={}", mark(it.is_damaged), it.name.text, draw(&it.value)),
        )
    });
    let blocks = body.blocks.iter().map(|it| {
        let header = [&it.kind].into_iter().chain(&it.labels).map(|name| &name.text).join(".");
        (it.span.range.start(), format!("{header}{}", draw_body(&it.body)))
    });
    let items = attributes.chain(blocks).sorted().map(|(_, item)| item).join("; ");
    format!("{}{{{items}}}", mark(body.is_damaged))
}

fn draw(expr: &Expr) -> String {
    match &expr.kind {
        ExprKind::Missing => "?".into(),
        ExprKind::Null => "null".into(),
        ExprKind::Bool(value) => value.to_string(),
        ExprKind::Number(text) => text.to_string(),
        ExprKind::String(literal) => format!("{:?}", literal.value),
        ExprKind::Template(parts) => format!("template({})", draw_parts(parts)),
        ExprKind::Wrapped(inner) => format!("wrapped({})", draw(inner)),
        ExprKind::Variable { root, steps } => format!("{}{}", root.text, draw_steps(steps)),
        ExprKind::Traversal { base, steps } => format!("{}{}", draw(base), draw_steps(steps)),
        ExprKind::Tuple(items) => format!("[{}]", items.iter().map(draw).join(", ")),
        ExprKind::Object(items) => {
            let mut items =
                items.iter().map(|it| format!("{}: {}", draw(&it.key), draw(&it.value)));
            format!("{{{}}}", items.join(", "))
        }
        ExprKind::Call(call) => {
            let dots = if call.expands_last { "..." } else { "" };
            format!("{}({}{dots})", call.name.text, call.arguments.iter().map(draw).join(", "))
        }
        ExprKind::Unary { operator, operand } => format!("{operator:?}({})", draw(operand)),
        ExprKind::Binary { first, rest } => {
            let mut rest = rest.iter().map(|(operator, it)| format!("{operator:?} {}", draw(it)));
            format!("({} {})", draw(first), rest.join(" "))
        }
        ExprKind::Conditional { condition, then, otherwise } => {
            format!("if({}, {}, {})", draw(condition), draw(then), draw(otherwise))
        }
        ExprKind::For(it) => {
            let key = it.key.iter().map(|key| format!("{} => ", draw(key))).join("");
            let dots = if it.is_grouped { "..." } else { "" };
            let condition = it.condition.iter().map(|it| format!(" if {}", draw(it))).join("");
            let header = draw_for(&it.bindings, &it.collection);
            format!("for({header}: {key}{}{dots}{condition})", draw(&it.value))
        }
    }
}

fn draw_for(bindings: &Bindings, collection: &Expr) -> String {
    let names = bindings.key.iter().chain([&bindings.value]).map(|name| &name.text).join(", ");
    format!("{names} in {}", draw(collection))
}

fn draw_steps(steps: &[Step]) -> String {
    let draw_step = |step: &Step| match step {
        Step::Attribute(name) => format!(".{}", name.text),
        Step::Index { key, .. } => format!("[{}]", draw(key)),
        Step::Splat { each, .. } => format!("[*{}]", draw_steps(each)),
    };
    steps.iter().map(draw_step).collect()
}

fn draw_parts(parts: &[TemplatePart]) -> String {
    let draw_part = |part: &TemplatePart| match part {
        TemplatePart::Text(text) => format!("{:?}", text.value),
        TemplatePart::Interpolation(expr) => draw(expr),
        TemplatePart::If { condition, then, otherwise } => {
            format!("if({}, {}, {})", draw(condition), draw_parts(then), draw_parts(otherwise))
        }
        TemplatePart::For { bindings, collection, body } => {
            format!("for({}: {})", draw_for(bindings, collection), draw_parts(body))
        }
    };
    parts.iter().map(draw_part).join(" ")
}

/// How `part` of the first string that holds it is written.
fn written<'a>(source: &'a Source, expr: &Expr, part: &str) -> Option<&'a str> {
    let mut found = expr.as_string().and_then(|literal| {
        let start = literal.value.find(part)?;
        Some(&source.text()[literal.source_range(source, start..start + part.len())])
    });
    expr.for_each_child(&mut |child| found = found.or_else(|| written(source, child, part)));
    found
}
