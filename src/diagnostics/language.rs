//! What the engines refuse, whoever runs them.

mod files;
mod references;
pub(super) mod repetition;

pub(crate) use files::check_file;

use super::{Code, Edit, Fault, Fix, Report, Severity};

/// What the text alone shows.
pub(super) fn check_text(report: &mut Report<'_>) {
    files::check(report);
    references::check(report);
}
