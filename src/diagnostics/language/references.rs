//! References and module calls that the engines refuse.
//!
//! Faults are found in the text alone, in time linear in the number of references. The engines
//! refuse them even in a block that has no instances.

mod calls;
mod cycles;
mod dynamic;
mod members;
mod names;
mod run_variables;
#[cfg(test)]
mod tests;

use std::cell::Cell;

pub(in crate::diagnostics) use self::calls::check_sources;
use self::dynamic::Expansions;
use super::{Code, Edit, Fault, Fix, Report, Severity};
use crate::{
    build::Node,
    coder::Root,
    engine::Dialect,
    model::{FileKind, Module},
    text::{Span, nearest_names},
};

pub(in crate::diagnostics) fn check_calls(report: &mut Report<'_>) {
    let speller = Speller::default();
    for node in readable_modules(report) {
        calls::check_arguments(node, &speller, report);
        run_variables::check(node, &speller, report);
    }
}

pub(in crate::diagnostics) fn check_names(report: &mut Report<'_>) {
    let (speller, expansions) = (Speller::default(), Expansions::new(report.root));
    for node in readable_modules(report) {
        names::check(node, &speller, &expansions, report);
    }
}

pub(in crate::diagnostics) fn check_cycles(report: &mut Report<'_>) {
    // A run can refer only to earlier runs.
    if report.root.module().kind != FileKind::Test {
        cycles::check(report);
    }
}

/// A broken override file may replace any expression.
fn readable_modules<'a>(report: &Report<'a>) -> impl Iterator<Item = &'a Node> + use<'a> {
    report.modules().filter(|it| !it.module.has_damaged_override())
}

/// Only OpenTofu reads `.tofu` files, so a fault that depends on them is uncertain while the engine
/// is. The program that reads deployments is closed source, so its rules are not certain either.
pub(super) fn severity_in(module: &Module, root: &Root) -> Severity {
    let may_be_unread = root.dialect == Dialect::Either && module.has_tofu_files();
    match may_be_unread || module.kind == FileKind::Deployments {
        true => Severity::Warning,
        false => Severity::Error,
    }
}

/// Suggests names. Each search reads a whole module, so only the first faults of a root get one.
#[derive(Default)]
struct Speller {
    searches: Cell<usize>,
}

impl Speller {
    const MAX_SEARCHES: usize = 100;
    const MAX_SUGGESTIONS: usize = 3;

    fn search(&self, find: impl FnOnce() -> Vec<String>) -> Vec<String> {
        if self.searches.replace(self.searches.get() + 1) >= Self::MAX_SEARCHES {
            return Vec::new();
        }
        find().into_iter().take(Self::MAX_SUGGESTIONS).collect()
    }

    fn nearest<'a>(&self, written: &str, names: impl Iterator<Item = &'a str>) -> Vec<String> {
        self.search(|| nearest_names(written, names).into_iter().map(str::to_owned).collect())
    }
}

/// A fault of a name, with a fix for each text that may be meant in place of `span`.
fn misnamed(code: Code, span: Span, fault: &str, meant: &[String]) -> Fault {
    Fault::at(code, &span, fault).respelt(meant)
}
