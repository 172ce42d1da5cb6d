//! The faults of a root, worded for people and placed where they can be mended.
//!
//! Only a certain fault is an error. Each family of faults has a file, with its wording and fixes.

mod code;
mod coder;
mod diagnostic;
mod fault;
mod language;
mod manual;
mod ratings;
mod report;

pub(crate) use code::{Code, Severity};
pub(crate) use coder::{
    choices::check as check_choices, is_slug, losses::check as check_against,
    scripts::shellcheck::check as check_with_shellcheck,
};
pub(crate) use diagnostic::{Diagnostic, Fix, Related, merge};
pub(crate) use fault::Fault;
pub(crate) use language::check_file;
pub(crate) use ratings::{Ratings, unused_ignores};

use self::report::Report;
pub(crate) use crate::text::Edit;
use crate::{coder::Root, model::FileKind};

/// All that is quick enough to run on every keystroke.
pub(crate) fn check(root: &Root) -> Vec<Diagnostic> {
    let (mut report, import) = (Report::new(root), root.evaluate());
    ratings::check_comments(&mut report);
    language::check_text(&mut report);
    if root.module().kind.is_companion() {
        language::check_companion(&import, &mut report);
        language::repetition::check_budget(&import, &mut report);
        // The faults of what it calls are found there, and with all of that module's inputs.
        let is_own = |it: &Diagnostic| FileKind::of(it.span.path()) == Some(root.module().kind);
        return report.finish().into_iter().filter(is_own).collect();
    }
    coder::check(&import, &mut report);
    let coverage = language::evaluation::check(&import, &mut report);
    language::templates::check(&import, &mut report);
    coder::scripts::check(&import, &|_, _| true, &mut report);
    coder::sync::check(&import, &mut report);
    coder::check_stop(&import, &coverage, &mut report);
    coder::pitfalls::check(&import, &mut report);
    language::repetition::check_budget(&import, &mut report);
    report.finish()
}

#[cfg(test)]
mod tests;
