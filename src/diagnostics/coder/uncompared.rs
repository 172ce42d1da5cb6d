//! `destroys-resource` where the text in `HEAD` is unknown, so that silence is not mistaken for
//! safety.

use super::{Code, Diagnostic, Fault, Report};
use crate::{
    build::{CallFault, Callee},
    coder::Root,
    diagnostics::Severity,
    model::ReadError,
    text::Span,
};

/// `old` is the version in `HEAD`.
pub(crate) fn check(old: &Root, new: &Root) -> Vec<Diagnostic> {
    let mut report = Report::new(new);
    for node in old.tree.distinct_nodes() {
        let mut modules = new.tree.distinct_nodes().map(|it| &it.module);
        let Some(today) = modules.find(|it| it.folder == node.module.folder) else { continue };
        for file in &node.module.files {
            if let (Some(error), Some(file)) = (&file.read_error, today.file(file.path())) {
                report.add_in_own_text(fault(&file.source.first_line(), "file", error));
            }
        }
        for (name, callee) in &node.callees {
            if let Callee::Opaque { fault: Some(CallFault::Unreadable(error)), .. } = callee
                && let (ReadError::Io(_), Some(call)) = (error, today.get(name))
            {
                report.add_in_own_text(fault(&call.name_span(), "module", error));
            }
        }
    }
    report.finish()
}

fn fault(place: &Span, noun: &str, error: &ReadError) -> Fault {
    let message = format!(
        "whether existing workspaces lose a resource is unknown, because in `HEAD` this {noun} {error}"
    );
    Fault::at(Code::DestroysResource, place, message).at_most(Severity::Information)
}
