//! What the engines refuse, whoever runs them.

pub(super) mod evaluation;
mod files;
mod providers;
mod references;
pub(super) mod repetition;
mod schema;
pub(super) mod templates;

pub(crate) use files::check_file;

use super::{Code, Edit, Fault, Fix, Report, Severity};

/// What the text alone shows.
pub(super) fn check_text(report: &mut Report<'_>) {
    files::check(report);
    schema::check(report);
    providers::check(report);
    references::check(report);
}

#[cfg(test)]
mod tests;
