//! The one way to word a fault: what is wrong, what fails, what would work, and what it assumes.

use std::fmt::{Display, Write};

use itertools::Itertools;

use super::{Code, Diagnostic, Fix, Related, Severity, UncheckedKind, diagnostic::MAX_RELATED};
use crate::{
    build::{Argument, NodeId},
    certainty::{Assumption, Basis},
    eval::Value,
    text::{Edit, Span, cut_short, nearest_name, plain_typo_of},
};

/// When Coder fails.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    Upload,
    Import,
    /// The form cannot be submitted.
    Creation,
    FirstBuild,
    /// The build of a workspace whose owner made other choices.
    Workspace,
    /// The problem's text already says what follows from it.
    Other,
}

pub(crate) struct Fault {
    pub(super) code: Code,
    pub(super) severity: Severity,
    pub(super) span: Span,
    pub(super) problem: String,
    pub(super) stage: Option<Stage>,
    /// The related places, each with its module if that may differ from the fault's.
    pub(super) related: Vec<(Option<NodeId>, Related)>,
    /// The modules of which another release might not have the fault.
    pub(super) curable_by: Vec<NodeId>,
    remedy: Option<String>,
    caveat: Option<String>,
    basis: Basis,
    /// The literal that the value at `span` was passed on from.
    origin: Option<Span>,
    fixes: Vec<Fix>,
    pub(super) unchecked: Option<UncheckedKind>,
}

impl Fault {
    pub(crate) fn at(code: Code, span: &Span, problem: impl Into<String>) -> Fault {
        Fault {
            code,
            severity: code.severity(),
            span: span.clone(),
            problem: problem.into(),
            stage: None,
            related: Vec::new(),
            curable_by: Vec::new(),
            remedy: None,
            caveat: None,
            basis: Basis::default(),
            origin: None,
            fixes: Vec::new(),
            unchecked: None,
        }
    }

    /// A fault of an argument's value.
    pub(super) fn of(code: Code, argument: &Argument, problem: impl Into<String>) -> Fault {
        let origin = argument.evaluated.value.literal().cloned();
        let origin = origin.filter(|it| it.source.is_file() && !argument.span.contains(it));
        Fault { origin, ..Fault::at(code, &argument.span, problem) }.assuming(argument.basis())
    }

    pub(super) fn failing(self, stage: Stage) -> Fault {
        Fault { stage: Some(stage), ..self }
    }

    pub(crate) fn remedy(self, remedy: impl Into<String>) -> Fault {
        Fault { remedy: Some(remedy.into()), ..self }
    }

    pub(super) fn has_remedy(&self) -> bool {
        self.remedy.is_some()
    }

    /// The texts that the fixes would put in place of the fault's span.
    pub(super) fn meant(&self) -> impl Iterator<Item = &str> {
        self.fixes.iter().filter_map(|it| it.replacement_of(&self.span))
    }

    /// Adds a "did you mean" remedy, unless `meant` is empty.
    pub(crate) fn suggesting(self, meant: &[impl Display]) -> Fault {
        if meant.is_empty() {
            self
        } else {
            self.remedy(format!("did you mean `{}`?", meant.iter().join("` or `")))
        }
    }

    /// Suggests each of `meant` in place of the fault's own text, with a fix.
    pub(super) fn respelt(self, meant: &[impl Display]) -> Fault {
        let span = self.span.clone();
        meant
            .iter()
            .fold(self.suggesting(meant), |fault, it| fault.replaced_by(&span, &it.to_string()))
    }

    /// Suggests the nearest of the names that the language or a provider has. The names of the
    /// user's own blocks take [`Fault::respelt`], since one may be yet to be declared.
    pub(super) fn corrected<'a>(self, names: impl Iterator<Item = &'a str> + Clone) -> Fault {
        let span = self.span.clone();
        let is_certain = plain_typo_of(span.text(), names.clone()).is_some();
        self.respelt(nearest_name(span.text(), names).as_slice()).with_certain_fix_if(is_certain)
    }

    /// Says whether the fix that was added last is the only right answer.
    pub(super) fn with_certain_fix_if(mut self, is_certain: bool) -> Fault {
        if let Some(fix) = self.fixes.last_mut() {
            fix.is_certain = is_certain;
        }
        self
    }

    pub(super) fn replaced_by(self, span: &Span, text: &str) -> Fault {
        let edit = Edit { span: span.clone(), text: text.to_owned() };
        self.fixed_by([Fix::suggestion(format!("Change to `{text}`"), vec![edit])])
    }

    /// Marks a notice that something was not checked.
    pub(super) fn leaving_unchecked(self, kind: UncheckedKind) -> Fault {
        Fault { unchecked: Some(kind), ..self }
    }

    pub(super) fn without_fixes(self) -> Fault {
        Fault { fixes: Vec::new(), ..self }
    }

    /// `when` is a phrase such as "in the stop build".
    pub(super) fn in_build(self, when: &str) -> Fault {
        Fault { problem: format!("{when}, {}", self.problem), ..self }
    }

    /// Leaves out the assumptions that the reader is told of in another way.
    pub(super) fn taking_for_granted(self, is_told: impl Fn(&Assumption) -> bool) -> Fault {
        let others = self.basis.assumptions().iter().filter(|it| !is_told(it));
        Fault {
            basis: others.fold(Basis::default(), |all, it| all.and(&it.clone().into())),
            ..self
        }
    }

    pub(crate) fn at_most(self, severity: Severity) -> Fault {
        Fault { severity: self.severity.min(severity), ..self }
    }

    /// Makes the fault an error, for a code that is otherwise a warning.
    pub(super) fn refused_at(self, stage: Stage) -> Fault {
        Fault { severity: Severity::Error, ..self.failing(stage) }
    }

    /// Makes the fault a warning, and says why it is not certain.
    pub(super) fn uncertain(self, caveat: String) -> Fault {
        Fault { caveat: Some(caveat), ..self }.at_most(Severity::Warning)
    }

    /// Notes that the fault rests on what a module declares, which a newer release can change.
    pub(super) fn curable_by_release_of(mut self, module: NodeId) -> Fault {
        self.curable_by.push(module);
        self
    }

    pub(super) fn assuming(mut self, basis: &Basis) -> Fault {
        self.basis.merge(basis);
        self
    }

    pub(super) fn related(self, span: &Span, message: impl Into<String>) -> Fault {
        self.pointing(None, span, message)
    }

    pub(super) fn pointing(
        mut self,
        node: impl Into<Option<NodeId>>,
        span: &Span,
        message: impl Into<String>,
    ) -> Fault {
        self.related.push((node.into(), Related { span: span.clone(), message: message.into() }));
        self
    }

    pub(crate) fn fixed_by(mut self, fixes: impl IntoIterator<Item = Fix>) -> Fault {
        self.fixes.extend(fixes);
        self
    }
}

impl From<Fault> for Diagnostic {
    fn from(fault: Fault) -> Diagnostic {
        const MAX_NAMED: usize = 3;

        let Fault { code, mut severity, span, problem: mut message, fixes, unchecked, .. } = fault;
        message += match fault.stage {
            None | Some(Stage::Other) => "",
            Some(Stage::Workspace) => ", so the workspace's build fails",
            Some(Stage::Upload) => ", so the push fails at upload",
            Some(Stage::Import) => ", so the push fails at import",
            Some(Stage::Creation) => ", so the push passes and no workspace can be created",
            Some(Stage::FirstBuild) => ", so the push passes and the first build fails",
        };
        message.extend(fault.remedy.map(|it| format!("; {it}")));
        message.extend(fault.caveat.map(|it| format!(" ({it})")));

        // The transition is not named, since a start build is assumed unless the message says
        // otherwise. Assumptions without a place sort first, so that a plan is not cut from the
        // list.
        let assumptions =
            fault.basis.assumptions().iter().filter(|it| **it != Assumption::Transition);
        let assumptions = assumptions.sorted_by_key(|it| it.span().is_some()).collect_vec();
        let named = assumptions.iter().take(MAX_NAMED).join(" and ");
        let _ = match assumptions.len() {
            0 => Ok(()),
            1..=MAX_NAMED => write!(message, " (with {named})"),
            all => write!(message, " (with {named}, and {} more)", all - MAX_NAMED),
        };
        if assumptions.contains(&&Assumption::Plan { local_provisioner: true }) {
            severity = severity.min(Severity::Warning);
        }

        let mut related = fault.related.into_iter().map(|(_, it)| it).collect_vec();
        related.extend(
            fault.origin.map(|span| Related { span, message: "the value comes from here".into() }),
        );
        related.extend(assumptions.iter().take(MAX_RELATED).filter_map(|it| {
            Some(Related { span: it.span()?.clone(), message: format!("assumes {it}") })
        }));
        Diagnostic { code, severity, message, span, related, fixes, unchecked }
    }
}

/// A user's text for a message: escaped, and cut short when long.
pub(super) fn quoted(text: &str) -> String {
    Value::string(text).to_string()
}

/// Formats values like `"a", "b" or "c"`.
pub(super) fn alternatives<T: AsRef<str>>(values: &[T]) -> String {
    const MAX_SHOWN: usize = 6;

    let shown = cut_short(values.iter().map(|it| quoted(it.as_ref())), MAX_SHOWN);
    match shown.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        _ => shown.concat(),
    }
}
