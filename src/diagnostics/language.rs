//! What the engines refuse, whoever runs them.

mod assertions;
mod components;
pub(super) mod evaluation;
mod files;
mod missing;
pub(super) mod moves;
mod providers;
mod references;
pub(super) mod repetition;
mod schema;
pub(super) mod templates;

pub(crate) use files::check_file;

use super::{Code, Edit, Fault, Fix, Report, Severity};
use crate::coder::Build;

/// What the text alone shows.
pub(super) fn check_text(report: &mut Report<'_>) {
    files::check(report);
    schema::check(report);
    providers::check(report);
    references::check(report);
}

/// What the values of a test, a stack or its deployments show.
pub(super) fn check_companion(build: &Build<'_>, report: &mut Report<'_>) {
    components::check(report);
    evaluation::check_companion(build, report);
    assertions::check(build, report);
}

#[cfg(test)]
pub(super) mod tests;
