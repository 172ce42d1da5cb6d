//! Arguments and labels that the engines read without evaluating them.

use super::names::Names;
use crate::{
    diagnostics::{Code, Fault, fault::quoted},
    model::{Declaration, FileKind, Name, Target, is_reserved_variable, is_valid_constraint},
    schema::{ArgumentSchema, BlockSchema, Restriction, Usage},
    syntax::{Attribute, Block, Expr, ExprKind, Ident, is_identifier, keyword_meant},
    text::{Span, TextRange, nearest_name},
};

pub(super) fn label_fault(declaration: &Declaration, block: &Block) -> Option<Fault> {
    let fault = |label: &Ident, problem| {
        Fault::at(Code::InvalidBlock, &block.span.with_range(label.range), problem)
    };
    if let Some(label) = block.labels.iter().find(|it| !is_identifier(&it.text)) {
        let remedy = "start with a letter or `_`, and use letters, digits, `_` and `-`";
        return Some(
            fault(label, format!("{} is not a valid name", quoted(&label.text))).remedy(remedy),
        );
    }
    let Name::Variable(name) = &declaration.name else { return None };
    let problem = format!("`{name}` has a meaning in `module` blocks, so no variable can have it");
    let is_of_module = !FileKind::language_of(block.span.path()).is_companion();
    (is_reserved_variable(name) && is_of_module).then(|| fault(&block.labels[0], problem))
}

pub(super) fn argument_fault(
    block: &Block,
    attribute: &Attribute,
    language: &BlockSchema,
) -> Option<Fault> {
    let schema = language.argument(&attribute.name.text).filter(|_| !attribute.is_damaged)?;
    let (name, value) = (schema.name.as_str(), &attribute.value);
    let fault = |expr: &Expr, problem: String| {
        Fault::at(Code::InvalidArgument, &attribute.span.with_range(expr.range), problem)
    };
    if schema.is_literal
        && let Some(part) = first_computed(value)
    {
        let fault =
            fault(part, format!("`{name}` can neither refer to anything nor call a function"));
        let keyword = keyword_meant(fault.span.text());
        return Some(fault.respelt(keyword.as_slice()));
    }
    let file_kind = || FileKind::language_of(block.span.path());
    match (schema.usage, name, &value.kind) {
        (_, "condition", _) if matches!(file_kind(), FileKind::Stack | FileKind::Deployments) => {
            None
        }
        (Some(Usage::Address), _, ExprKind::Tuple(_)) if language.name == "plan_options" => None,
        (_, "condition", _) if language.name != "action_trigger" && !value.refers() => {
            Some(fault(value, "a condition must refer to something that it checks".into()))
        }
        (_, "required_version" | "version", ExprKind::String(text)) => {
            constraint_fault(&attribute.value_span(), &text.value, block.kind.text == "provider")
        }
        (Some(Usage::Dependency), _, ExprKind::Tuple(all)) => {
            let stray = all.iter().find(|it| !is_reference(it, name == "depends_on"))?;
            Some(fault(stray, format!("`{name}` takes references to blocks, and nothing computed")))
        }
        (Some(Usage::Dependency), ..) => Some(
            fault(value, format!("`{name}` takes a list that is written out"))
                .remedy("put the references in brackets"),
        ),
        (Some(Usage::Provider), "providers", ExprKind::Object(_)) => None,
        (Some(Usage::Provider), "providers", _) => {
            Some(fault(value, "`providers` takes an object such as `{ aws = aws.west }`".into()))
        }
        (Some(Usage::Provider), ..) => (!is_reference(value, true))
            .then(|| fault(value, "`provider` takes a name such as `aws.west`".into())),
        (Some(Usage::Address), _, ExprKind::Variable { root, steps })
            if matches!(
                Target::in_language(file_kind(), root, steps).0,
                Target::Declared(name) if name.has_instances()
            ) =>
        {
            None
        }
        (Some(Usage::Address), ..) => Some(fault(
            value,
            format!("`{name}` takes the address of a resource or a module call, without quotes"),
        )),
        (None, "ignore_changes", _) => ignored_fault(attribute),
        (None, ..) => keyword_fault(attribute, schema),
        _ => None,
    }
}

pub(in crate::diagnostics::language) fn constraint_fault(
    span: &Span,
    text: &str,
    is_of_provider: bool,
) -> Option<Fault> {
    let problem = format!("{} is not a version constraint", quoted(text));
    let fault = Fault::at(Code::InvalidArgument, span, problem)
        .remedy("write one such as \">= 1.2, < 2.0\" or \"~> 1.2\"");
    (!is_valid_constraint(text, is_of_provider)).then_some(fault)
}

pub(super) fn iterator_fault(iterator: &Attribute) -> Option<Fault> {
    let span = iterator.value_span();
    let fault = Fault::at(Code::InvalidArgument, &span, "`iterator` takes a name, without quotes");
    match &iterator.value.kind {
        _ if iterator.is_damaged => None,
        ExprKind::Variable { steps, .. } if steps.is_empty() => None,
        ExprKind::String(text) if is_identifier(&text.value) => {
            Some(fault.replaced_by(&span, &text.value))
        }
        _ => Some(fault),
    }
}

/// The names that a `for` binds are no references, and a symbol library holds constants.
pub(in crate::diagnostics::language) fn first_computed(expr: &Expr) -> Option<&Expr> {
    let (mut found, mut has_loop) = (None, false);
    expr.for_each_part(&mut |part| match &part.kind {
        ExprKind::For(_) | ExprKind::Template(_) => has_loop = true,
        ExprKind::Variable { root, .. }
            if has_loop && !matches!(&*root.text, "var" | "local" | "data" | "module" | "path") => {
        }
        ExprKind::Variable { root, .. } if root.text == "symbols" => {}
        ExprKind::Call(call) if call.name.text.starts_with("symbols::") => {}
        ExprKind::Variable { .. } | ExprKind::Call(_) => found = found.or(Some(part)),
        _ => {}
    });
    found
}

/// The engines still take a reference in quotes, with a warning.
fn is_reference(expr: &Expr, may_be_quoted: bool) -> bool {
    matches!(expr.kind, ExprKind::Variable { .. }) || may_be_quoted && expr.as_string().is_some()
}

fn word(expr: &Expr) -> Option<(&str, TextRange)> {
    match &expr.kind {
        ExprKind::Variable { root, .. } => Some((&root.text, root.range)),
        ExprKind::String(text) => Some((text.value.split(['.', '[']).next()?, text.content)),
        _ => None,
    }
}

fn keyword_fault(attribute: &Attribute, schema: &ArgumentSchema) -> Option<Fault> {
    let Some(Restriction::OneOf(keywords)) = schema.restriction else { return None };
    let written = word(&attribute.value).map_or("", |it| it.0);
    let problem = format!("`{}` is `{}`", schema.name, keywords.join("` or `"));
    let fault = Fault::at(Code::InvalidArgument, &attribute.value_span(), problem);
    (!keywords.contains(&written))
        .then(|| fault.respelt(nearest_name(written, keywords.iter().copied()).as_slice()))
}

fn ignored_fault(attribute: &Attribute) -> Option<Fault> {
    let stray = match &attribute.value.kind {
        ExprKind::Tuple(all) => all.iter().find(|it| word(it).is_none())?,
        _ if word(&attribute.value).is_some_and(|it| it.0 == "all") => return None,
        _ => &attribute.value,
    };
    let problem = "`ignore_changes` takes `all`, or a list of the resource's own arguments";
    Some(Fault::at(Code::InvalidArgument, &attribute.span.with_range(stray.range), problem))
}

/// The names in `ignore_changes` that the resource does not have.
pub(super) fn unknown_ignored(
    resource: &Block,
    schema: &BlockSchema,
    names: &Names<'_>,
) -> Vec<Fault> {
    let lists =
        resource.body.blocks_of("lifecycle").filter_map(|it| it.body.attribute("ignore_changes"));
    let mut faults = Vec::new();
    for list in lists.filter(|it| !it.is_damaged) {
        let ExprKind::Tuple(all) = &list.value.kind else { continue };
        for (name, range) in
            all.iter().filter_map(word).filter(|it| !schema.lists(it.0) && it.0 != "*")
        {
            let problem = format!("no argument `{name}` in `{}`", schema.name);
            faults.push(names.fault(Code::UnknownAttribute, &list.span.with_range(range), problem));
        }
    }
    faults
}
