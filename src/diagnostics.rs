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
mod unused;

pub(crate) use code::{Code, Severity, Trait};
pub(crate) use coder::{
    choices::{ChoiceFindings, check as check_choices},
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
pub(crate) use unchecked::{Unchecked, UncheckedKind, unchecked};

use self::report::Report;
pub(crate) use crate::text::Edit;
use crate::{
    build::Node,
    coder::{Build, Root},
    model::FileKind,
};

/// How much of a root is checked. Neither pass tries other choices of parameters.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Pass {
    /// The pass that follows a keystroke. It checks the import, as far as it is written in the
    /// user's own files.
    Quick,
    Whole,
}

pub(crate) fn check(root: &Root) -> Vec<Diagnostic> {
    check_in(Pass::Whole, &root.evaluate(), &|| false)
}

/// Gives up, with a partial result, once `is_cancelled` says so.
pub(crate) fn check_in(
    pass: Pass,
    import: &Build<'_>,
    is_cancelled: &dyn Fn() -> bool,
) -> Vec<Diagnostic> {
    let root = import.root;
    let mut report = Report::in_pass(pass, root);
    checks::run(import, &mut report, |it| it.pass <= pass && !is_cancelled());
    let kind = root.module().kind;
    let mut found = report.finish();
    // The faults of a module that a companion calls are found when that module is checked, with all
    // of its inputs.
    found.retain(|it| !kind.is_companion() || FileKind::of(it.span.path()) == Some(kind));
    found
}

impl Pass {
    fn covers(self, node: &Node) -> bool {
        self == Pass::Whole || !node.is_downloaded
    }
}

#[cfg(test)]
mod tests;
