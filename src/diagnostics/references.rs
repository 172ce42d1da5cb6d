//! References and module calls that the engines refuse.

use super::Report;

pub(super) fn check(_report: &mut Report<'_>) {}
