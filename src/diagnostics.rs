//! The faults of a root, worded for people and placed where they can be fixed.
//!
//! Only a certain fault is an error. Each family of faults has a file, with its wording and fixes.

mod checks;
mod code;
mod coder;
mod diagnostic;
mod fault;
mod heredocs;
mod identity;
mod language;
mod manual;
mod ratings;
mod report;
mod unchecked;
mod unproven;
mod unused;

pub(crate) use code::{Code, Severity, Trait};
pub(crate) use coder::{
    choices::{ChoiceFindings, check as check_choices, check_other_imports},
    form::word_problem as form_problem,
    inputs::objection_to,
    is_slug,
    scripts::shellcheck::check as check_with_shellcheck,
    uncompared::check as not_compared,
};
pub(crate) use diagnostic::{Diagnostic, Fix, Related, merge};
pub(crate) use fault::Fault;
pub(crate) use heredocs::with_unclosed_heredocs;
pub(crate) use identity::{identities, old_and_new};
pub(crate) use language::files::check_file;
pub(crate) use ratings::{Rating, Ratings, newly_ignored, unused_ignores};
pub(crate) use report::Progress;
pub(crate) use unchecked::{Unchecked, UncheckedKind, unchecked};

use self::report::Report;
pub(crate) use crate::text::Edit;
use crate::{
    coder::{Build, Root},
    model::FileKind,
};

/// Which checks of the import run. Neither pass tries other choices of parameters.
#[derive(Clone, Copy)]
enum Pass {
    /// The pass that follows a keystroke. It checks the import, as far as it is written in the
    /// user's own files.
    Quick,
    /// The pass that goes on with the downloaded modules, and with the other builds.
    Late,
}

/// Runs both passes.
pub(crate) fn check(root: &Root) -> Vec<Diagnostic> {
    let (import, kind) = (root.evaluate(), root.module().kind);
    let mut found = late_pass(&import, quick_pass(&import, &|| false), &|| false);
    // The faults of a module that a companion calls are found when that module is checked, with all
    // of its inputs.
    found.retain(|it| !kind.is_companion() || FileKind::of(it.span.path()) == Some(kind));
    found
}

/// Either pass gives up, with a partial result, once `is_cancelled` says so.
pub(crate) fn quick_pass(import: &Build<'_>, is_cancelled: &dyn Fn() -> bool) -> Progress {
    let mut report = Report::of_quick_pass(import.root);
    checks::run(import, &mut report, |_| !is_cancelled());
    report.progress
}

/// Returns the findings of both passes.
pub(crate) fn late_pass(
    import: &Build<'_>,
    quick: Progress,
    is_cancelled: &dyn Fn() -> bool,
) -> Vec<Diagnostic> {
    let mut report = Report::of_late_pass(import.root, quick);
    checks::run(import, &mut report, |_| !is_cancelled());
    if !is_cancelled() {
        report.conclude_texts();
    }
    report.finish()
}

#[cfg(test)]
mod tests;
