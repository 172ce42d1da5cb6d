//! References and module calls that the engines refuse.
//!
//! Faults are found in the text alone, in time linear in the number of references. The engines
//! refuse them even in a block that has no instances.

mod calls;
mod cycles;
mod dynamic;
mod members;
mod names;
#[cfg(test)]
mod tests;

use std::cell::Cell;

use self::dynamic::Expansions;
use super::{Code, Edit, Fault, Fix, Report, Severity};
use crate::{
    coder::Root,
    engine::Dialect,
    model::Module,
    text::{Span, nearest_names},
};

pub(super) fn check(report: &mut Report<'_>) {
    let (speller, expansions) = (Speller::default(), Expansions::new(report.root));
    calls::check_sources(report);
    for node in report.root.tree.distinct_nodes() {
        // A broken override file may replace any expression.
        if !node.module.has_damaged_override() {
            calls::check_arguments(node, &speller, report);
            names::check(node, &speller, &expansions, report);
        }
    }
    cycles::check(report);
}

/// Only OpenTofu reads `.tofu` files, so what rests on them is uncertain while the engine is.
pub(super) fn severity_in(module: &Module, root: &Root) -> Severity {
    match root.dialect == Dialect::Either && module.has_tofu_files() {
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
