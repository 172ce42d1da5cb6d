//! Faults of files as such: unreadable, unparsable, hidden, or declaring a name twice.

use super::{Code, Fault, Report, Severity, schema::first_computed};
use crate::{
    build::{Node, NodeId},
    model::{File, Module, Name, ReadError},
    syntax::keyword_meant,
};

/// A file that is not HCL at all has an error on every line.
const MAX_SYNTAX_ERRORS: usize = 50;

pub(in crate::diagnostics) fn check(report: &mut Report<'_>) {
    let root = report.root;
    for node in report.modules() {
        let faults = node.module.files.iter().flat_map(|file| check_file(file));
        for fault in faults.chain(duplicates(node)) {
            report.add_for_any_call(node.id, fault);
        }
        for hidden in node.module.hidden.iter().filter(|_| !node.is_downloaded) {
            let file = |name| root.files.file(&node.module.folder.join(name)).source.first_line();
            let message = format!("OpenTofu reads `{}` in place of this file", hidden.hidden_by);
            let fault = Fault::at(Code::HiddenFile, &file(&hidden.name), message);
            report.add_for_any_call(
                node.id,
                fault.related(&file(&hidden.hidden_by), "this file hides it"),
            );
        }
    }
}

/// Checks the files that are no part of a module.
pub(in crate::diagnostics) fn check_other_files(report: &mut Report<'_>) {
    let root = report.root;
    check_unread_tofu_files(report);
    for file in root.variable_files() {
        for fault in check_file(file).chain(computed_values(file, root.module())) {
            report.add(NodeId::ROOT, fault);
        }
    }
}

/// The engines pass over the value of a variable that is not declared.
fn computed_values(file: &File, module: &Module) -> impl Iterator<Item = Fault> {
    let entries = file.body().attributes.iter().filter(|it| !it.is_damaged && !file.is_json());
    let declared = entries.filter(|it| module.get(&Name::Variable(it.name.text.clone())).is_some());
    declared.filter_map(|entry| {
        let span = entry.span.with_range(first_computed(&entry.value)?.range);
        let problem = "a file of variables can neither refer to anything nor call a function";
        let fault = Fault::at(Code::InvalidArgument, &span, problem);
        Some(match keyword_meant(span.text()) {
            Some(keyword) => fault.respelt(&[keyword]),
            None => fault.remedy("text needs quotes"),
        })
    })
}

/// This applies under Terraform's rules. A `.tofu` file beside a `.tf` file of the same stem is
/// meant for OpenTofu, and is no fault.
fn check_unread_tofu_files(report: &mut Report<'_>) {
    let root = report.root;
    if root.inputs.options.reads_tofu_files() || root.module().kind.is_companion() {
        return;
    }
    for node in root.tree.distinct_nodes().filter(|node| !node.is_downloaded) {
        let Ok(for_tofu) = root.files.module(&node.module.folder, true) else { continue };
        let unread = for_tofu.files.iter().filter(|file| {
            node.module.file(file.path()).is_none()
                && for_tofu.hidden.iter().all(|it| it.hidden_by != file.name())
        });
        for file in unread {
            let (code, consequence) = match node.module.files.is_empty() {
                true => (Code::InvalidSetting, "nothing in this folder is checked"),
                false => (Code::HiddenFile, "this one is not checked"),
            };
            let message = format!(
                "the engine is set to Terraform, which reads no `.tofu` file, so {consequence}"
            );
            report.add_for_any_call(node.id, Fault::at(code, &file.source.first_line(), message));
        }
    }
}

pub(crate) fn check_file(file: &File) -> impl Iterator<Item = Fault> {
    let unread = file.read_error.as_ref().map(|error| {
        let code =
            if *error == ReadError::TooLarge { Code::InputLimit } else { Code::UnreadableFile };
        let fault =
            Fault::at(code, &file.source.first_line(), format!("`{}` {error}", file.name()));
        // The engines follow such a link; only coder-ls declines to.
        if *error == ReadError::OutsideWorkspace { fault.at_most(Severity::Warning) } else { fault }
    });
    let unparsed = file.parse.errors.iter().take(MAX_SYNTAX_ERRORS).map(|error| {
        let code = if error.is_limit { Code::InputLimit } else { Code::SyntaxError };
        Fault::at(code, &file.source.span(error.range), &error.message)
    });
    let is_garbled = file.source.is_lossy() && file.is_json() && file.parse.errors.is_empty();
    let garbled = file.source.stray_bytes().next().filter(|_| is_garbled).map(|byte| {
        let message = "the engines read this character as U+FFFD; save the file as UTF-8";
        Fault::at(Code::SyntaxError, &file.source.span(byte), message).at_most(Severity::Warning)
    });
    unread.into_iter().chain(unparsed).chain(garbled)
}

fn duplicates(node: &Node) -> impl Iterator<Item = Fault> {
    node.module.duplicates.iter().map(|(first, span)| {
        let first = &node.module.declarations[first.0];
        let message = format!(
            "`{}` is already declared in this {}; rename or remove one",
            first.name,
            node.module.kind.noun()
        );
        Fault::at(Code::DuplicateDeclaration, span, message)
            .related(&first.name_span(), "first declared here")
    })
}
