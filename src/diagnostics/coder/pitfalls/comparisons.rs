//! `constant-comparison`: `==` converts nothing, a parameter has only its options, and an
//! architecture is no operating system.

use std::sync::Arc;

use itertools::Itertools;

use super::{Code, Fault, Report};
use crate::{
    build::Node,
    certainty::Basis,
    coder::{Build, Field},
    diagnostics::{
        Fix,
        coder::fixes,
        fault::{alternatives, quoted},
    },
    model::{Declaration, Definition, Name, Target},
    schema::{CoderType, ParameterType},
    syntax::{self, BinaryOperator, Expr, ExprKind, Step},
    text::{Edit, Span, nearest_name},
};

pub(in crate::diagnostics) fn check(import: &Build<'_>, report: &mut Report<'_>) {
    for node in import.root.tree.distinct_nodes().filter(|it| !it.is_downloaded) {
        let files = node
            .module
            .files
            .iter()
            .filter(|it| it.source.text().contains("==") || it.source.text().contains("!="));
        for file in files {
            file.body().for_each_expr(&mut |expr| {
                let ExprKind::Binary { first, rest } = &expr.kind else { return };
                let (operator @ (BinaryOperator::Equal | BinaryOperator::NotEqual), second) =
                    &rest[0]
                else {
                    return;
                };
                for (value, literal) in [(&**first, second), (second, &**first)] {
                    let span = file.source.span(literal.range);
                    let verdict = if *operator == BinaryOperator::Equal {
                        "never true"
                    } else {
                        "always true"
                    };
                    let fault =
                        source_of(node, value, 0).and_then(|(source, attribute)| match attribute {
                            None | Some("value") => fault(import, node, source, literal, &span),
                            Some(attribute) => mixed_platform(attribute, literal, &span),
                        });
                    if let Some(mut fault) = fault {
                        fault.problem = format!("this comparison is {verdict}: {}", fault.problem);
                        report.add_for_any_call(node.id, fault);
                    }
                }
            });
        }
    }
}

/// Returns the variable, parameter or provisioner that an expression reads, with the attribute. It
/// follows locals.
fn source_of<'a>(
    node: &'a Node,
    expr: &'a Expr,
    depth: usize,
) -> Option<(&'a Arc<Declaration>, Option<&'a str>)> {
    const MAX_LOCALS: usize = 8;

    let (root, steps) = match &expr.kind {
        ExprKind::Wrapped(inner) => return source_of(node, inner, depth),
        ExprKind::Variable { root, steps } => (root, steps),
        _ => return None,
    };
    let (Target::Declared(name), length) = Target::of(root, steps) else { return None };
    let declaration = node.module.get(&name).filter(|it| it.duplicate.is_none())?;
    match (&declaration.definition, &steps[length..]) {
        (Definition::Local(local), []) if depth < MAX_LOCALS => {
            source_of(node, &local.value, depth + 1)
        }
        (_, []) => matches!(name, Name::Variable(_)).then_some((declaration, None)),
        (_, [Step::Attribute(last)] | [Step::Index { .. }, Step::Attribute(last)]) => {
            let ty =
                if last.text == "value" { CoderType::Parameter } else { CoderType::Provisioner };
            name.is(ty).then_some((declaration, Some(&last.text)))
        }
        _ => None,
    }
}

/// A provisioner's `arch` that is compared with the name of an `os`, or the reverse.
fn mixed_platform(attribute: &str, literal: &Expr, span: &Span) -> Option<Fault> {
    let text = &literal.as_string()?.value;
    let meant = match (attribute, &**text) {
        ("arch", "darwin" | "linux" | "windows") => "os",
        ("os", "amd64" | "arm64" | "armv7") => "arch",
        _ => return None,
    };
    let problem = format!("a provisioner's `{attribute}` is never {}", quoted(text));
    Some(
        Fault::at(Code::ConstantComparison, span, problem).remedy(format!("compare its `{meant}`")),
    )
}

fn fault(
    import: &Build<'_>,
    node: &Node,
    source: &Arc<Declaration>,
    literal: &Expr,
    span: &Span,
) -> Option<Fault> {
    let fault = |problem: String| Fault::at(Code::ConstantComparison, span, problem);
    let (is_parameter, name) = (source.name.is(CoderType::Parameter), &source.name);
    let declared = source.argument("type").map(|it| it.value_span());
    let ty = if is_parameter { "string" } else { declared.as_ref()?.text() };
    let subject = if is_parameter { "a parameter's value".to_owned() } else { format!("`{name}`") };
    let meant = match (&literal.kind, ty) {
        (ExprKind::Bool(_) | ExprKind::Number(_), "string") => Some(syntax::quote(span.text())),
        (ExprKind::String(text), "bool") => {
            text.value.parse::<bool>().ok().map(|it| it.to_string())
        }
        (ExprKind::String(text), "number") => {
            text.value.parse::<i64>().ok().map(|it| it.to_string())
        }
        (ExprKind::Bool(_), "number") | (ExprKind::Number(_), "bool") => None,
        (ExprKind::String(text), _) if is_parameter && !text.value.is_empty() => {
            let (values, meant) = options(import, node, source, &text.value)?;
            let problem = format!(
                "the value of `{name}` is {}, and never {}",
                alternatives(&values),
                quoted(&text.value)
            );
            return Some(fault(problem).respelt(meant.map(|it| syntax::quote(&it)).as_slice()));
        }
        _ => return None,
    };
    let fault = fault(format!("{subject} is a {ty}, and `==` converts nothing"));
    // The form keeps the type of a default, so the comparison alone would then be false there.
    let default = source.argument("default").filter(|_| is_parameter && shapes_form(node, span));
    match default.and_then(|it| fixes::quoting(&it.span, &it.value)).zip(meant.clone()) {
        Some((quoting, text)) => {
            let title = format!("Change to `{text}`, and quote the default");
            let edits = vec![Edit { span: span.clone(), text: text.clone() }, quoting];
            let remedy = format!("write `{text}`, and the parameter's default in quotes too");
            Some(fault.remedy(remedy).fixed_by([Fix::suggestion(title, edits)]))
        }
        None => Some(fault.respelt(meant.as_slice())),
    }
}

/// Whether the form may evaluate what is at a place: anything but a resource or an output.
fn shapes_form(node: &Node, place: &Span) -> bool {
    let mut declarations = node.module.declarations.iter();
    let around = declarations.find(|it| it.definition.span().contains(place));
    around.is_some_and(|it| !it.name.is_managed() && !matches!(it.name, Name::Output(_)))
}

/// Returns a parameter's values and the one that was likely meant, if `text` is certainly none of
/// them.
fn options(
    import: &Build<'_>,
    node: &Node,
    parameter: &Arc<Declaration>,
    text: &str,
) -> Option<(Vec<Arc<str>>, Option<String>)> {
    let module = import.instances_of_node(node.id).into_iter().exactly_one().ok()?;
    let instances = import.instances(&module, parameter);
    let block = import.view(instances.with_stand_in().exactly_one().ok()?);
    let field = Field::of(&block);
    // Another caller or input may give other options.
    let is_fixed =
        field.basis == Basis::default() && block.block.body.blocks_of("dynamic").next().is_none();
    if !is_fixed || field.is_multi_select()? {
        return None;
    }
    let mut values = field.known_values();
    if field.options.is_empty() && field.ty == Some(ParameterType::Bool) {
        values = vec!["true".into(), "false".into()];
    } else {
        field.stray_in(text)?;
    }
    let named =
        field.options.iter().find(|it| it.0.argument("name").known_text().as_deref() == Some(text));
    let near = nearest_name(text, values.iter().map(|it| &**it)).map(str::to_owned);
    let meant = named.and_then(|it| it.1.known_text()).map(|it| it.to_string()).or(near);
    values.iter().all(|it| **it != *text).then_some((values, meant))
}
