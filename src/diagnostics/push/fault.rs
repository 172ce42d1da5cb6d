//! The shape that all faults of a push are worded in: what is wrong, what fails, what would work.

use itertools::Itertools;

use super::title;
use crate::{
    build::{Argument, BlockView, ModuleTree, NodeId},
    certainty::Basis,
    diagnostics::{Code, Diagnostic, Fix, Severity},
    eval::Value,
    text::Span,
};

/// When Coder fails.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    Upload,
    Import,
    FirstBuild,
    /// The problem's own words tell what follows from it.
    Other,
}

pub(super) struct Fault {
    code: Code,
    span: Span,
    problem: String,
    stage: Stage,
    remedy: Option<String>,
    severity: Severity,
    basis: Basis,
    /// The literal that the value at `span` was passed on from.
    origin: Option<Span>,
    related: Vec<(NodeId, Span, String)>,
    fixes: Vec<Fix>,
}

impl Fault {
    /// One that fails the import, unless [`Fault::failing`] says otherwise.
    pub(super) fn at(code: Code, span: &Span, problem: impl Into<String>) -> Fault {
        Fault {
            code,
            span: span.clone(),
            problem: problem.into(),
            stage: Stage::Import,
            remedy: None,
            severity: code.severity(),
            basis: Basis::default(),
            origin: None,
            related: Vec::new(),
            fixes: Vec::new(),
        }
    }

    /// A fault of an argument's value.
    pub(super) fn of(code: Code, argument: &Argument, problem: impl Into<String>) -> Fault {
        let origin = argument.evaluated.value.origin.clone();
        let origin = origin.filter(|it| it.source.is_file() && !argument.span.contains(it));
        Fault { origin, ..Fault::at(code, &argument.span, problem) }.assuming(argument.basis())
    }

    pub(super) fn failing(self, stage: Stage) -> Fault {
        Fault { stage, ..self }
    }

    pub(super) fn remedy(self, remedy: impl Into<String>) -> Fault {
        Fault { remedy: Some(remedy.into()), ..self }
    }

    /// For a case that not every version of Coder refuses.
    pub(super) fn only_warning(self) -> Fault {
        Fault { severity: Severity::Warning, ..self }
    }

    pub(super) fn assuming(mut self, basis: &Basis) -> Fault {
        self.basis.merge(basis);
        self
    }

    pub(super) fn pointing(
        mut self,
        node: NodeId,
        span: &Span,
        message: impl Into<String>,
    ) -> Fault {
        self.related.push((node, span.clone(), message.into()));
        self
    }

    pub(super) fn clashing_with(self, other: &BlockView<'_>, argument: &Argument) -> Fault {
        let message = format!("it clashes with {}", title(other));
        let fault = self.assuming(&other.basis).assuming(argument.basis());
        fault.pointing(other.node(), &argument.span, message)
    }

    pub(super) fn fixed_by(mut self, fixes: impl IntoIterator<Item = Fix>) -> Fault {
        self.fixes.extend(fixes);
        self
    }

    pub(super) fn into_diagnostic(self, tree: &ModuleTree, is_import: bool) -> Diagnostic {
        let consequence = match self.stage {
            Stage::Other => "",
            _ if !is_import => ", so the workspace's build fails",
            Stage::Upload => ", so the push fails at upload",
            Stage::Import => ", so the push fails at import",
            Stage::FirstBuild => ", so the push passes and the first build fails",
        };
        let message = [self.problem + consequence].into_iter().chain(self.remedy).join("; ");
        let mut diagnostic = Diagnostic::new(self.code, self.span, message);
        for (node, span, message) in self.related {
            // One place in a module that is called twice is told apart by its calls.
            let call = tree[node].caller.as_ref().filter(|_| span == diagnostic.span);
            let span =
                tree.nearest_own_call(node).or(call.map(|it| it.1.name_span())).unwrap_or(span);
            diagnostic = diagnostic.related(&span, message);
        }
        if let Some(origin) = &self.origin {
            diagnostic = diagnostic.related(origin, "the value comes from here");
        }
        diagnostic.with_fixes(self.fixes).at_most(self.severity).resting_on(&self.basis)
    }
}

/// A user's text for a message: escaped, and cut short when long.
pub(super) fn quoted(text: &str) -> String {
    Value::string(text).to_string()
}

/// As in `"a", "b" or "c"`.
pub(super) fn alternatives<T: AsRef<str>>(values: &[T]) -> String {
    const MAX_SHOWN: usize = 6;

    let mut shown = values.iter().take(MAX_SHOWN).map(|it| quoted(it.as_ref())).collect_vec();
    if values.len() > MAX_SHOWN {
        shown.push(format!("{} more", values.len() - MAX_SHOWN));
    }
    match shown.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        _ => shown.concat(),
    }
}
