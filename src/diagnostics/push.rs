//! What `validate` lets through and Coder refuses.

use super::Report;
use crate::analysis::Evaluation;

/// The checks whose answer depends on the build's parameters.
pub(super) fn check_build(_evaluation: &Evaluation<'_>, _report: &mut Report<'_>) {}

/// The checks that Coder makes once for a template version.
pub(super) fn check_template(_evaluation: &Evaluation<'_>, _report: &mut Report<'_>) {}
