//! The faults of template files. The engine stops at the first, and the author wants them all.

use std::{slice, sync::Arc};

use itertools::Itertools;
use smol_str::SmolStr;

use super::{Code, Edit, Fault, Fix, Report, Severity};
use crate::{
    build::FileCall,
    coder::Build,
    syntax::{Expr, ExprKind, TemplateFile, TemplatePart},
    text::{Source, Span, nearest_name},
};

pub(super) const RENDERED_HERE: &str = "the template is rendered here";

/// A file that is no template at all can have a fault on every line.
const MAX_FAULTS: usize = 50;

/// This runs after the evaluation, which tells whether the engine reaches a call.
pub(in crate::diagnostics) fn check(build: &Build<'_>, report: &mut Report<'_>) {
    let calls = build.template_calls(|it| !it.is_downloaded);
    for call in &calls {
        let templates = call.templates().collect_vec();
        for template in &templates {
            let mut arguments = Vec::new();
            template
                .expr
                .for_each_part(&mut |it| arguments.extend(shell_arguments(it, &template.source)));
            arguments.into_iter().for_each(|it| report.add_in_own_text(it));
            let faults = faults(template, call, &calls);
            let is_reached =
                !call.read.is_guarded && faults.iter().any(|it| report.has_error_at(&it.span));
            let severity = if is_reached { Severity::Error } else { Severity::Warning };
            for fault in faults {
                if !report.has_like(&fault) && !is_caught(call) {
                    report.add_in_own_text(
                        fault.related(&call.name_span(), RENDERED_HERE).at_most(severity),
                    );
                }
            }
        }
        if let [template] = &templates[..]
            && call.is_fixed
            && template.errors.is_empty()
        {
            unused(template, call).for_each(|it| report.add_in_own_text(it));
        }
    }
    let files = report.modules().filter(|it| !it.is_downloaded).flat_map(|it| &it.module.files);
    for file in files.filter(|it| !it.is_json()) {
        file.body().for_each_expr(&mut |expr| {
            shell_arguments(expr, &file.source)
                .into_iter()
                .for_each(|it| report.add_in_own_text(it));
        });
    }
}

/// Each `${1}` directly in a template. Nobody interpolates a constant, so it is meant for a shell.
fn shell_arguments(template: &Expr, source: &Arc<Source>) -> Vec<Fault> {
    let ExprKind::Template(parts) = &template.kind else { return Vec::new() };
    let (mut pending, mut faults) = (parts.iter().collect_vec(), Vec::new());
    while let Some(part) = pending.pop() {
        match part {
            TemplatePart::Interpolation(Expr { kind: ExprKind::Number(digits), range })
                if source.text()[..range.start().into()].ends_with("${")
                    && !digits.contains('.') =>
            {
                let span = source.span(*range);
                let problem = format!("`${{{digits}}}` renders as `{digits}`");
                let fault = Fault::at(Code::InterpolatedArgument, &span, problem)
                    .remedy(format!("for the shell's argument, write `$${{{digits}}}`"));
                faults.push(fault.fixed_by(escape(&span).map(|it| it.1.certain_if(true))));
            }
            TemplatePart::If { then, otherwise, .. } => {
                pending.extend(then.iter().chain(otherwise))
            }
            TemplatePart::For { body, .. } => pending.extend(body),
            TemplatePart::Text(_) | TemplatePart::Interpolation(_) => {}
        }
    }
    faults
}

/// Whether the call may be inside `try` or `can`, where a failure can be meant.
fn is_caught(call: &FileCall<'_>) -> bool {
    let holder = call
        .node
        .module
        .declarations
        .iter()
        .find(|it| it.definition.span().contains(&call.read.path));
    let mut calls = holder.into_iter().flat_map(|it| &it.calls);
    call.read.is_guarded && calls.any(|it| matches!(it.name.text(), "try" | "can"))
}

/// Returns at most one fault for each `${…}`.
fn faults(template: &TemplateFile, call: &FileCall<'_>, calls: &[FileCall<'_>]) -> Vec<Fault> {
    let TemplateFile { source, errors, variables, .. } = template;
    if errors.iter().any(|it| it.is_limit) {
        return Vec::new();
    }
    let given = call.variable_names();
    let lacking = given.iter().flat_map(|given| {
        let lacking = variables.iter().filter(|it| !given.contains(&it.text));
        lacking.map(|it| not_given(&source.span(it.range), given, calls))
    });
    let unparsed = errors.iter().map(|it| syntax_fault(&source.span(it.range), &it.message));
    let faults = unparsed.chain(lacking).take(2 * MAX_FAULTS);
    faults
        .unique_by(|it| opener(&it.span).unwrap_or(it.span.range.start().into()))
        .take(MAX_FAULTS)
        .collect()
}

fn unused(template: &TemplateFile, call: &FileCall<'_>) -> impl Iterator<Item = Fault> {
    let written = call.written_variables().into_iter();
    written.filter(|(name, _)| template.variables.iter().all(|it| it.text != *name)).map(
        |(name, key)| {
            Fault::at(
                Code::UnusedTemplateVariable,
                &key,
                format!("the template file never uses `{name}`"),
            )
        },
    )
}

pub(super) fn syntax_fault(span: &Span, message: &str) -> Fault {
    let fault = Fault::at(Code::InvalidTemplate, span, message);
    // Some messages already tell of the escape.
    match escape(span) {
        Some((_, fix)) if message.contains("for a plain") => fault.fixed_by([fix]),
        Some((escape, fix)) => {
            fault.remedy(format!("to keep it as text, write `{escape}`")).fixed_by([fix])
        }
        None => fault,
    }
}

/// `name` is in a template file whose call passes `given`.
pub(super) fn not_given(name: &Span, given: &[SmolStr], calls: &[FileCall<'_>]) -> Fault {
    let fault = Fault::at(
        Code::InvalidTemplate,
        name,
        format!("the template is given no variable `{}`", name.text()),
    );
    let mut readers = calls.iter().filter(|it| it.paths.iter().any(|path| path == name.path()));
    if let Some(other) =
        readers.find(|it| it.variable_names().is_some_and(|all| all.contains(&name.text().into())))
    {
        return fault
            .remedy("pass it in this call too")
            .related(&other.name_span(), "this other call passes it");
    }
    let meant = nearest_name(name.text(), given.iter().map(SmolStr::as_str));
    match (meant, escape(name)) {
        (Some(meant), escape) => {
            fault.respelt(slice::from_ref(&meant)).fixed_by(escape.map(|it| it.1))
        }
        (None, Some((escape, fix))) => fault
            .remedy(format!("pass it in the call, or write `{escape}` to leave it to the shell"))
            .fixed_by([fix]),
        (None, None) => fault.remedy("pass it in the call"),
    }
}

fn opener(span: &Span) -> Option<usize> {
    TemplateFile::opener_before(span.source.text(), span.range.start().into())
}

/// Tells how to escape the `${` or `%{` that a fault is in.
fn escape(span: &Span) -> Option<(String, Fix)> {
    let at = opener(span)?;
    let sign = &span.source.text()[at..=at];
    let (escape, edit) = (
        format!("{sign}{sign}{{"),
        Edit { span: span.source.byte_span(at..at), text: sign.to_owned() },
    );
    Some((
        escape.clone(),
        Fix::suggestion(format!("Write `{escape}`, which stays text"), vec![edit]),
    ))
}
