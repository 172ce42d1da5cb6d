//! The faults of a root, worded for people and placed where they can be mended.
//!
//! Only a certain fault is an error. Each family of faults has a file, with its wording and fixes.

mod choices;
mod code;
mod depends_on;
mod diagnostic;
mod files;
mod inputs;
mod manual;
mod ordering;
mod provider_version;
mod push;
mod ratings;
mod references;
mod repetition;
mod report;
mod rule_fixes;
mod rule_schema;
mod selectors;

pub(crate) use code::{Code, Severity};
pub(crate) use diagnostic::{Diagnostic, Fix, Related, merge};
pub(crate) use files::check_file;
pub(crate) use push::is_slug;
pub(crate) use ratings::Ratings;

use self::report::Report;
use crate::coder::{Build, Root};
pub(crate) use crate::text::Edit;

/// All that is quick enough to run on every keystroke.
pub(crate) fn check(root: &Root) -> Vec<Diagnostic> {
    let mut report = Report::new(root);
    files::check(&mut report);
    ratings::check_comments(&mut report);
    references::check(&mut report);
    provider_version::check(&mut report);
    depends_on::check(&mut report);
    let evaluation = root.evaluate();
    inputs::check(&evaluation, &mut report);
    check_build(&evaluation, &mut report);
    push::check_template(&evaluation, &mut report);
    repetition::check_budget(&evaluation, &mut report);
    report.finish()
}

/// What takes many evaluations, and may follow later. `found` is what [`check`] gave.
/// Gives up, with a partial result, once `is_cancelled` says so.
pub(crate) fn check_choices(
    root: &Root,
    found: &[Diagnostic],
    is_cancelled: &dyn Fn() -> bool,
) -> Vec<Diagnostic> {
    choices::check(root, found, is_cancelled)
}

/// The checks whose answer depends on the build's parameters.
fn check_build(evaluation: &Build<'_>, report: &mut Report<'_>) {
    repetition::check(evaluation, report);
    ordering::check(evaluation, report);
    push::check_build(evaluation, report);
}

#[cfg(test)]
mod tests;
