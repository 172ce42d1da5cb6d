//! The evaluator's errors, on their narrowest span and with what would work.

use std::path::Path;

use itertools::Itertools;

use super::calls::unknown_function;
use crate::{
    build::{Frame, file_names},
    certainty::{Assumption, Basis},
    diagnostics::{
        Code, Edit, Fault, Fix,
        fault::{alternatives, quoted},
        language::templates,
    },
    eval::{Entries, Error, ErrorKind, Handle},
    model::Name,
    schema::CoderType,
    syntax::{Attribute, ExprKind, is_identifier},
    text::{Span, TextRange, TextSize, nearest_name},
};

/// `error` comes from `attribute`, whose evaluation assumed `basis`.
pub(in crate::diagnostics) fn describe(
    error: &Error,
    frame: &Frame<'_>,
    attribute: &Attribute,
    basis: &Basis,
) -> Fault {
    let outer = error.span.clone().unwrap_or_else(|| attribute.value_span());
    let span = error.in_template.clone().unwrap_or_else(|| outer.clone());
    let plain = || Fault::at(Code::InvalidExpression, &span, &*error.message);
    let fault = match &error.kind {
        ErrorKind::UnknownFunction if is_identifier(&span.text().replace("::", "")) => {
            unknown_function(&span)
        }
        ErrorKind::NoSuchKey { key, entries } => no_such_key(&span, key, entries),
        ErrorKind::EmptyCollection => {
            Fault::at(Code::InvalidExpression, &span, format!("{} is empty", collection(&span)))
                .remedy("guard this with a condition or `try`")
        }
        ErrorKind::OutOfRange { length } => {
            let problem = format!(
                "{} has {length} element{}",
                collection(&span),
                if *length == 1 { "" } else { "s" }
            );
            Fault::at(Code::InvalidExpression, &span, problem)
                .remedy(format!("the last index is {}", length - 1))
        }
        ErrorKind::AttributeOfList => {
            plain().remedy("pick an element with `[0]`, or all with `[*]`")
        }
        ErrorKind::WholeObject(handle) => instead_of_object(plain(), *handle, frame),
        ErrorKind::NoSuchFile(path) => no_such_file(&span, path, frame, attribute),
        ErrorKind::TemplateSyntax | ErrorKind::NotGiven(_) if error.in_template.is_none() => {
            Fault::at(Code::InvalidTemplate, &span, &*error.message)
        }
        ErrorKind::TemplateSyntax => templates::syntax_fault(&span, &error.message),
        ErrorKind::NotGiven(given) => {
            let calls = frame.evaluation.template_calls(|it| !it.is_downloaded);
            templates::not_given(&span, &given.keys().cloned().collect_vec(), &calls)
        }
        ErrorKind::UnknownFunction
        | ErrorKind::WrongType
        | ErrorKind::Withheld(_)
        | ErrorKind::Other => as_passed(plain(), frame, basis),
    };
    match error.in_template {
        Some(_) => fault.pointing(frame.module.node, &outer, templates::RENDERED_HERE),
        None => fault,
    }
}

/// How to name what the last step of a traversal is taken of.
fn collection(traversal: &Span) -> String {
    let text = traversal.text();
    let start = if text.ends_with(']') { text.split_once('[') } else { text.rsplit_once('.') };
    let is_plain = |it: &&str| it.split('.').all(is_identifier) && text.matches('[').count() <= 1;
    start
        .map(|it| it.0)
        .filter(is_plain)
        .map_or("the collection".to_owned(), |it| format!("`{it}`"))
}

fn no_such_key(traversal: &Span, key: &str, entries: &Entries) -> Fault {
    let (text, end) = (traversal.text(), traversal.range.end());
    let is_attribute = text.strip_suffix(key).is_some_and(|it| it.ends_with('.'));
    let written = match is_attribute {
        true => Some(end),
        false => text.ends_with(&format!("[\"{key}\"]")).then(|| end - TextSize::new(2)),
    };
    let written =
        written.map(|end| traversal.with_range(TextRange::new(end - TextSize::of(key), end)));
    let what =
        if is_attribute { format!("attribute `{key}`") } else { format!("key {}", quoted(key)) };
    let fault = Fault::at(
        Code::InvalidExpression,
        written.as_ref().unwrap_or(traversal),
        format!("{} has no {what}", collection(traversal)),
    );
    let keys = entries.keys().map(|it| it.as_str()).collect_vec();
    match nearest_name(key, keys.iter().copied())
        .filter(|it| written.is_some() && is_identifier(it))
    {
        Some(meant) => fault.respelt(&[meant]),
        None if keys.is_empty() => fault,
        None => fault.remedy(format!("use {}", alternatives(&keys))),
    }
}

/// `fault` is at an expression that gives a whole resource or call.
pub(super) fn instead_of_object(fault: Fault, handle: Handle, frame: &Frame<'_>) -> Fault {
    let Some(instance) = frame.evaluation.instance_of(handle) else { return fault };
    let attribute = match &instance.declaration.name {
        name if name.is(CoderType::Parameter) => "value",
        name if name.is_managed() => "id",
        Name::Call(_) => {
            return fault.remedy(format!("pick an output of `{}`", instance.declaration.name));
        }
        name => return fault.remedy(format!("pick an attribute of `{name}`")),
    };
    let written = fault.span.text();
    let is_named = written.split('[').next() == Some(&instance.declaration.name.to_string());
    let edit = Edit {
        span: fault.span.with_range(TextRange::empty(fault.span.range.end())),
        text: format!(".{attribute}"),
    };
    let fix = is_named.then(|| Fix::suggestion(format!("Add `.{attribute}`"), vec![edit]));
    fault
        .remedy(format!("pick an attribute, as in `{}.{attribute}`", instance.declaration.name))
        .fixed_by(fix)
}

fn no_such_file(call: &Span, path: &str, frame: &Frame<'_>, attribute: &Attribute) -> Fault {
    let argument = attribute
        .value
        .parts_around(call.range)
        .last()
        .filter(|_| attribute.span.contains(call))
        .and_then(|it| match &it.kind {
            ExprKind::Call(call) => call.arguments.first(),
            _ => None,
        });
    let span = argument.map_or_else(|| call.clone(), |it| call.with_range(it.range));
    let fault = Fault::at(
        Code::MissingFile,
        &span,
        format!("there is no file {}", quoted(path.trim_start_matches("./"))),
    );
    let (root, path) = (frame.evaluation.configuration, Path::new(path));
    let (Some(folder), Some(name)) = (path.parent(), path.file_name().and_then(|it| it.to_str()))
    else {
        return fault;
    };
    let own = &frame.evaluation.declarations(&frame.module).folder;
    if own != root.folder() && root.files.size(&own.join(path)).is_ok() {
        return fault.remedy("a path starts at the root module; start it with `${path.module}/`");
    }
    let entries = root.files.list(&root.folder().join(folder)).unwrap_or_default();
    let Some(meant) = nearest_name(name, file_names(&entries)).filter(|it| *it != name) else {
        return fault;
    };
    let fault = fault.suggesting(&[meant]);
    match span
        .text()
        .strip_suffix('"')
        .and_then(|it| it.strip_suffix(name))
        .filter(|_| !meant.contains(['"', '\\', '$', '%']))
    {
        Some(before) => fault.replaced_by(
            &span.with_range(TextRange::at(
                span.range.start() + TextSize::of(before),
                TextSize::of(name),
            )),
            meant,
        ),
        None => fault,
    }
}

/// Names the cause where a value has lost its type on its way through Coder.
fn as_passed(fault: Fault, frame: &Frame<'_>, basis: &Basis) -> Fault {
    let root = frame.evaluation.configuration.module();
    let mut variables = basis.assumptions().iter().filter_map(|it| match it {
        Assumption::Variable { name, span, .. } if span.text().starts_with(['[', '{']) => {
            root.get(&Name::Variable(name.clone()))
        }
        _ => None,
    });
    match variables
        .find(|it| it.argument("type").is_none())
        .filter(|_| frame.evaluation.passes_variables_as_text())
    {
        Some(it) => fault.remedy(format!(
            "Coder passes a variable with no `type` as text, so give `{}` one",
            it.name
        )),
        None => fault,
    }
}
