//! `fails-with-choice`: faults that only some choice of parameters brings out.

use super::Diagnostic;
use crate::analysis::Root;

pub(super) fn check(_: &Root, _found: &[Diagnostic], _: &dyn Fn() -> bool) -> Vec<Diagnostic> {
    Vec::new()
}
