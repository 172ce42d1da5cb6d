//! One finding, with the places and the fixes that go with it.

use std::fmt::Write;

use itertools::Itertools;

use super::{Code, Severity};
use crate::{
    certainty::{Assumption, Basis},
    text::{Edit, Span},
};

/// One expression can go wrong in a way of its own for each of thousands of instances.
const MAX_PER_PLACE: usize = 10;
pub(super) const MAX_RELATED: usize = 20;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Diagnostic {
    pub(crate) code: Code,
    pub(crate) severity: Severity,
    /// Says what is wrong and what would work. Starts in lower case and has no full stop.
    pub(crate) message: String,
    pub(crate) span: Span,
    pub(crate) related: Vec<Related>,
    pub(crate) fixes: Vec<Fix>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Related {
    pub(crate) span: Span,
    pub(crate) message: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Fix {
    pub(crate) title: String,
    pub(crate) edits: Vec<Edit>,
    /// The only right answer, which `check --fix` may apply unasked.
    pub(crate) is_certain: bool,
}

impl Diagnostic {
    pub(crate) fn new(code: Code, span: Span, message: impl Into<String>) -> Diagnostic {
        let (severity, message) = (code.severity(), message.into());
        Diagnostic { code, severity, message, span, related: Vec::new(), fixes: Vec::new() }
    }

    pub(crate) fn related(mut self, span: &Span, message: impl Into<String>) -> Diagnostic {
        self.related.push(Related { span: span.clone(), message: message.into() });
        self
    }

    pub(crate) fn with_fixes(mut self, fixes: impl IntoIterator<Item = Fix>) -> Diagnostic {
        self.fixes.extend(fixes);
        self
    }

    pub(crate) fn at_most(mut self, severity: Severity) -> Diagnostic {
        self.severity = self.severity.min(severity);
        self
    }

    /// Names the assumptions under which the fault holds, and links to them.
    pub(crate) fn resting_on(mut self, basis: &Basis) -> Diagnostic {
        const MAX_NAMED: usize = 3;

        // Every check is of a start build unless it says otherwise, and a plan is never left out.
        let assumptions = basis.assumptions().iter().filter(|it| **it != Assumption::Transition);
        let assumptions = assumptions.sorted_by_key(|it| it.span().is_some()).collect_vec();
        if assumptions.is_empty() {
            return self;
        }
        let named = assumptions.iter().take(MAX_NAMED).join(" and ");
        let _ = match assumptions.len().saturating_sub(MAX_NAMED) {
            0 => write!(self.message, " (with {named})"),
            more => write!(self.message, " (with {named}, and {more} more)"),
        };
        for assumption in assumptions.iter().take(MAX_RELATED) {
            if let Some(span) = assumption.span() {
                self = self.related(span, format!("assumes {assumption}"));
            }
        }
        match assumptions.contains(&&Assumption::Plan { local_provisioner: true }) {
            true => self.at_most(Severity::Warning),
            false => self,
        }
    }
}

/// Sorts, and makes one of the same fault as seen through several instances or roots.
pub(crate) fn merge(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    diagnostics.sort_by(|a, b| (&a.span, a.code, &a.message).cmp(&(&b.span, b.code, &b.message)));
    let mut merged: Vec<Diagnostic> = Vec::new();
    for place in diagnostics.chunk_by(|a, b| a.code == b.code && a.span == b.span) {
        let faults = place.chunk_by(|a, b| a.message == b.message).map(|same| {
            let related = same
                .iter()
                .map(|it| &it.related)
                .sorted_by_key(|it| it.last().map(|last| &last.span));
            Diagnostic {
                severity: same.iter().map(|it| it.severity).fold(Severity::Hint, Severity::max),
                related: related.flatten().unique().take(MAX_RELATED).cloned().collect(),
                ..same[0].clone()
            }
        });
        merged
            .extend(faults.sorted_by_key(|it| std::cmp::Reverse(it.severity)).take(MAX_PER_PLACE));
    }
    merged
}
