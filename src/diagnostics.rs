//! The faults of a root, worded for people and placed where they can be mended.
//!
//! Only a certain fault is an error. Each family of faults has a file, with its wording and fixes.

mod code;
mod coder;
mod diagnostic;
mod edit_reach;
mod fault;
mod language;
mod manual;
mod ratings;
mod report;

pub(crate) use code::{Code, Severity};
pub(crate) use coder::{
    choices::check as check_choices, is_slug, scripts::shellcheck::check as check_with_shellcheck,
    uncompared::check as not_compared,
};
pub(crate) use diagnostic::{Diagnostic, Fix, Related, merge};
pub(crate) use edit_reach::EditReach;
pub(crate) use fault::Fault;
pub(crate) use language::check_file;
pub(crate) use ratings::{Ratings, newly_ignored, unused_ignores};

use self::report::Report;
pub(crate) use crate::text::Edit;
use crate::{
    build::Node,
    coder::{Build, Root},
    model::FileKind,
};

/// How much of a root is checked. Other choices of parameters are in neither.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pass {
    /// What answers a keystroke: the import, as far as it is written in the user's own files.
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
    ratings::check_comments(&mut report);
    language::check_text(&mut report);
    let kind = root.module().kind;
    if kind.is_companion() {
        language::check_companion(import, &mut report);
    } else {
        check_values(import, is_cancelled, &mut report);
    }
    language::repetition::check_budget(import, &mut report);
    let mut found = report.finish();
    // The faults of what a companion calls are found there, and with all of that module's inputs.
    found.retain(|it| !kind.is_companion() || FileKind::of(it.span.path()) == Some(kind));
    found
}

/// A quick pass over what an edit reaches. Of what was found before it, all else stands.
pub(crate) fn check_edit(
    root: &Root,
    reach: &EditReach,
    earlier: &[Diagnostic],
) -> Vec<Diagnostic> {
    let (import, mut report) = (root.evaluate(), Report::of_edit(root, reach, earlier));
    language::check_text(&mut report);
    language::repetition::check(&import, &mut report);
    language::evaluation::check(&import, &mut report);
    language::templates::check(&import, &mut report);
    coder::scripts::check(&import, &|node, it| reach.holds(&root.tree[node], it), &mut report);
    report.finish()
}

fn check_values(
    import: &Build<'_>,
    is_cancelled: &dyn Fn() -> bool,
    report: &mut Report<'_>,
) -> Option<()> {
    let go_on = || (!is_cancelled()).then_some(());
    go_on()?;
    coder::check(import, report);
    go_on()?;
    let coverage = language::evaluation::check(import, report);
    go_on()?;
    language::templates::check(import, report);
    let (tree, pass) = (&import.root.tree, report.pass);
    coder::scripts::check(import, &|node, _| pass.covers(&tree[node]), report);
    go_on().filter(|_| pass == Pass::Whole)?;
    coder::sync::check(import, report);
    coder::check_stop(import, &coverage, report);
    coder::pitfalls::check(import, report);
    Some(())
}

impl Pass {
    fn covers(self, node: &Node) -> bool {
        self == Pass::Whole || !node.is_downloaded
    }
}

#[cfg(test)]
mod tests;
