//! What Coder refuses, or takes otherwise than its author meant.

mod chains;
pub(super) mod choices;
mod depends_on;
mod inputs;
mod ordering;
pub(super) mod pitfalls;
mod provider_version;
mod push;
mod rule_fixes;
mod rule_schema;
pub(super) mod scripts;
mod selectors;
pub(super) mod sync;
pub(super) mod uncompared;

pub(crate) use push::is_slug;

use super::{
    Code, Diagnostic, Edit, Fault, Fix, Report, Severity,
    diagnostic::MAX_RELATED,
    language::{evaluation::Coverage, moves, repetition},
};
use crate::coder::Build;

pub(super) fn check(import: &Build<'_>, report: &mut Report<'_>) {
    provider_version::check(report);
    depends_on::check(report);
    inputs::check(import, report);
    check_build(import, report);
    push::check_template(import, report);
}

/// After the import's own errors, which the stop build mostly repeats.
pub(super) fn check_stop(import: &Build<'_>, coverage: &Coverage, report: &mut Report<'_>) {
    push::check_stop(import, coverage, report);
}

/// The checks whose answer depends on the build's parameters.
fn check_build(build: &Build<'_>, report: &mut Report<'_>) {
    repetition::check(build, report);
    moves::check(build, report);
    ordering::check(build, report);
    push::check_build(build, report);
}
