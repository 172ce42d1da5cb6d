//! The words for what is not plainly known: why a thing is unknown, and what a known thing assumes.
//!
//! Every layer that can fail to know something says so with an [`Unknown`], never with an empty
//! list or a default. That is what keeps a false error from being reported.

use std::{fmt, sync::Arc};

use derive_more::Display;
use smol_str::SmolStr;

use crate::text::Span;

pub(crate) type Known<T> = Result<T, Unknown>;

/// Why something is unknown, and the place that caused it. Displays as a clause that can follow
/// "because".
#[derive(Debug, Clone, PartialEq, Eq, Display)]
#[display("`{}` {}", _0.subject, _0.reason)]
pub(crate) struct Unknown(Arc<Cause>);

#[derive(Debug, PartialEq, Eq)]
struct Cause {
    reason: Reason,
    subject: SmolStr,
    span: Option<Span>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Reason {
    DiffersBetweenWorkspaces,
    DiffersBetweenProvisioners,
    /// Certainly unknown in a plan. Holds only while the value is passed on unchanged.
    AfterApply,
    /// Computed from an apply-time value. The engines refine unknowns, so a plan may know it.
    ComputedFromApply,
    NeedsProvider,
    /// The evaluator of the platform's form certainly lacks it. The clause tells why.
    Withheld(&'static str),
    /// A test makes it up.
    Mocked,
    ModuleNotInstalled,
    SyntaxError,
    /// A clause about a file or folder, such as "does not exist".
    Unreadable(SmolStr),
    /// A clause about what only a running script can tell.
    AtRunTime(&'static str),
    /// `each` or `count` in a block that is switched off.
    NoInstances,
    CallerDecides,
    /// A root variable that nothing sets.
    NoValue,
    /// An input that `plan --from` found set otherwise than in the files.
    InImportedPlan,
    /// A function whose result changes from run to run.
    Impure,
    /// The engines can compute it, or disagree on it; coder-ls does not try.
    Unsupported,
    Sensitive,
    OverLimit,
    /// The engine would refuse it. The text must not quote a value, which may be secret.
    Invalid(SmolStr),
}

impl Unknown {
    /// `subject` is source text that names the unknown thing, such as `var.size` or `uuid()`.
    pub(crate) fn new(reason: Reason, subject: impl Into<SmolStr>, span: Option<Span>) -> Unknown {
        Unknown(Arc::new(Cause { reason, subject: subject.into(), span }))
    }

    pub(crate) fn reason(&self) -> &Reason {
        &self.0.reason
    }

    pub(crate) fn subject(&self) -> &str {
        &self.0.subject
    }

    pub(crate) fn span(&self) -> Option<&Span> {
        self.0.span.as_ref()
    }

    pub(crate) fn is_after_apply(&self) -> bool {
        self.0.reason == Reason::AfterApply
    }

    pub(crate) fn is_withheld(&self) -> bool {
        matches!(self.0.reason, Reason::Withheld(_))
    }

    /// Whether the form's evaluator has no value either, and not only coder-ls.
    pub(crate) fn is_unknown_to_form(&self) -> bool {
        matches!(self.0.reason, Reason::Withheld(_) | Reason::Invalid(_))
    }

    /// The cause of a result that was computed from this unknown.
    pub(crate) fn derived(&self) -> Unknown {
        if !self.is_after_apply() {
            return self.clone();
        }
        Unknown::new(Reason::ComputedFromApply, self.0.subject.clone(), self.0.span.clone())
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Reason::DiffersBetweenWorkspaces => "differs between workspaces",
            Reason::DiffersBetweenProvisioners => "differs between provisioners",
            Reason::AfterApply | Reason::ComputedFromApply => "is known only after apply",
            Reason::NeedsProvider => "needs a provider",
            Reason::Mocked => "is mocked",
            Reason::ModuleNotInstalled => "is not installed",
            Reason::SyntaxError => "has a syntax error",
            Reason::Unreadable(clause) => clause,
            Reason::AtRunTime(clause) | Reason::Withheld(clause) => clause,
            Reason::NoInstances => "has no instances",
            Reason::CallerDecides => "is decided by the module's caller",
            Reason::NoValue => "has no default and is not set",
            Reason::InImportedPlan => "is set by the imported plan, whose values are not kept",
            Reason::Impure => "changes from run to run",
            Reason::Unsupported => "is not evaluated by coder-ls",
            Reason::Sensitive => "is sensitive",
            Reason::OverLimit => "is over a limit",
            Reason::Invalid(why) => return write!(f, "cannot be evaluated: {why}"),
        })
    }
}

/// Something that a known value rests on and that the configuration does not fix. Displays as a
/// phrase that can follow "with".
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Assumption {
    Variable {
        name: SmolStr,
        origin: InputOrigin,
        span: Span,
    },
    /// `name` is the parameter's `name` argument, not its block's label.
    Parameter {
        name: SmolStr,
        origin: InputOrigin,
        span: Span,
    },
    /// Who owns the workspace, or whether it is a prebuild, as a phrase.
    Ownership(SmolStr),
    /// The owner's groups or roles, as a phrase.
    Membership(Membership, SmolStr),
    /// `start_count` or `transition` was read.
    Transition,
    /// A fact from a plan. A plan made on this machine takes it for the provisioner.
    Plan {
        local_provisioner: bool,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Display)]
#[display(rename_all = "lowercase")]
pub(crate) enum Membership {
    Group,
    Role,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum InputOrigin {
    Default,
    File(SmolStr),
    Preset(SmolStr),
    /// A test's.
    Run(SmolStr),
    /// A flag or a setting.
    Chosen,
    Plan,
}

impl Assumption {
    pub(crate) fn span(&self) -> Option<&Span> {
        match self {
            Assumption::Variable { span, .. } | Assumption::Parameter { span, .. } => Some(span),
            _ => None,
        }
    }
}

impl fmt::Display for Assumption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (kind, name, origin) = match self {
            Assumption::Variable { name, origin, .. } => ("variable", name, origin),
            Assumption::Parameter { name, origin, .. } => ("parameter", name, origin),
            Assumption::Ownership(phrase) | Assumption::Membership(_, phrase) => {
                return f.write_str(phrase);
            }
            Assumption::Transition => return f.write_str("the workspace starting"),
            Assumption::Plan { local_provisioner: false } => {
                return f.write_str("the plan's facts");
            }
            Assumption::Plan { local_provisioner: true } => {
                return f
                    .write_str("the plan's facts, which take this machine for the provisioner");
            }
        };
        write!(f, "{kind} `{name}` ")?;
        match origin {
            InputOrigin::Default => f.write_str("at its default"),
            InputOrigin::File(file) => write!(f, "as set in `{file}`"),
            InputOrigin::Preset(preset) => write!(f, "as set by preset `{preset}`"),
            InputOrigin::Run(run) => write!(f, "as set by run `{run}`"),
            InputOrigin::Chosen => f.write_str("as chosen"),
            InputOrigin::Plan => f.write_str("as in the plan"),
        }
    }
}

/// The assumptions behind a result, sorted and without repeats. Cheap to clone.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Basis(Option<Arc<[Assumption]>>);

impl Basis {
    pub(crate) fn assumptions(&self) -> &[Assumption] {
        self.0.as_deref().unwrap_or_default()
    }

    pub(crate) fn merge(&mut self, other: &Basis) {
        let (ours, theirs) = (self.assumptions(), other.assumptions());
        if ours.is_empty() {
            self.0.clone_from(&other.0);
        } else if theirs.iter().any(|assumption| ours.binary_search(assumption).is_err()) {
            let mut both = [ours, theirs].concat();
            both.sort();
            both.dedup();
            self.0 = Some(both.into());
        }
    }

    pub(crate) fn and(mut self, other: &Basis) -> Basis {
        self.merge(other);
        self
    }

    pub(crate) fn rests_on_plan(&self) -> bool {
        self.assumptions().iter().any(|it| matches!(it, Assumption::Plan { .. }))
    }
}

impl From<Assumption> for Basis {
    fn from(assumption: Assumption) -> Basis {
        Basis(Some(Arc::new([assumption])))
    }
}

impl<'a> FromIterator<&'a Basis> for Basis {
    fn from_iter<I: IntoIterator<Item = &'a Basis>>(parts: I) -> Basis {
        parts.into_iter().fold(Basis::default(), Basis::and)
    }
}

/// Whether a block instance is there in the build being analysed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Existence {
    Certain,
    /// A stand-in for the instances of a block whose keys are unknown.
    Possible(Unknown),
    /// A stand-in for a block that has no instances with today's inputs.
    SwitchedOff,
}

impl Existence {
    pub(crate) fn is_certain(&self) -> bool {
        *self == Existence::Certain
    }

    pub(crate) fn doubt(&self) -> Option<&Unknown> {
        match self {
            Existence::Possible(cause) => Some(cause),
            Existence::Certain | Existence::SwitchedOff => None,
        }
    }

    /// The existence of something that lies inside `outer`.
    pub(crate) fn within(self, outer: &Existence) -> Existence {
        match (outer, self) {
            (Existence::Certain, inner) | (_, inner @ Existence::SwitchedOff) => inner,
            _ => outer.clone(),
        }
    }
}
