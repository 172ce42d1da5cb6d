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

use self::dynamic::Expansions;
use super::{Code, Edit, Fault, Fix, Report, Severity};
use crate::{
    coder::Root,
    engine::Dialect,
    model::{FileKind, Module},
    text::{Span, nearest_names},
};

pub(super) fn check(report: &mut Report<'_>) {
    let (speller, expansions) = (Speller::default(), Expansions::new(report.root));
    calls::check_sources(report);
    for node in report.modules() {
        // A broken override file may replace any expression.
        if !node.module.has_damaged_override() {
            calls::check_arguments(node, &speller, report);
            run_variables::check(node, &speller, report);
            names::check(node, &speller, &expansions, report);
        }
    }
    // A run can name only earlier ones, and the reach of an edit holds no new circle.
    if report.root.module().kind != FileKind::Test && report.reach.is_none() {
        cycles::check(report);
    }
}

/// Only OpenTofu reads `.tofu` files, so what rests on them is uncertain while the engine is. The
/// program that reads deployments is closed, so its rules are not certain either.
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
