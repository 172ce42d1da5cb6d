//! What can be wrong with a rule, as data. The wording is in `diagnostics`.

use std::sync::Arc;

use smol_str::SmolStr;

use super::{Dependency, NamespaceId, Phase, Rule, RuleId, ScriptId};
use crate::{
    address::{InstanceKey, Selector, SelectorError},
    certainty::{Basis, Existence, Unknown},
    text::Span,
};

#[derive(Debug)]
pub(crate) struct Problem {
    pub(crate) kind: ProblemKind,
    pub(crate) span: Span,
    /// The header of the rule, or of the data source for a fault outside any rule.
    pub(crate) rule_span: Span,
    /// The literal elsewhere that a faulty selector comes from.
    pub(crate) literal: Option<Span>,
    pub(crate) namespace: NamespaceId,
    /// Coder never reads a rule that has no instances.
    pub(crate) existence: Existence,
    /// What `existence` rests on.
    pub(crate) existence_basis: Basis,
    pub(crate) basis: Basis,
}

impl Problem {
    pub(crate) fn in_rule(rule: &Rule, kind: ProblemKind, span: Span, basis: &Basis) -> Problem {
        Problem {
            kind,
            span,
            rule_span: rule.span.clone(),
            literal: None,
            namespace: rule.namespace,
            existence: rule.existence.clone(),
            existence_basis: rule.basis.clone(),
            basis: basis.clone(),
        }
    }
}

#[derive(Debug)]
pub(crate) enum ProblemKind {
    InvalidRule(InvalidRule),
    UnknownAtImport(Unknown),
    Selector(Arc<str>, SelectorError),
    /// No script or call has the name.
    Undeclared(Selector),
    UnknownInstance(SmolStr, InstanceKey),
    ModuleNotInstalled(Unknown),
    /// The selector orders no script. If a phase is given, it matches only scripts that the rule's
    /// phase filters out.
    OrdersNothing(Selector, Option<Phase>),
    Unorderable(ScriptId),
    /// A start script and a stop script, both from script selectors.
    MixedPhases([ScriptId; 2]),
    /// The script does not run in the phase that the rule declares, which is given here.
    PhaseContradicted(ScriptId, Phase),
    /// A start script and a stop script, both from module selectors.
    AmbiguousPhase([ScriptId; 2]),
    InferredPhase {
        phase: Phase,
        first_dropped: ScriptId,
        dropped: usize,
    },
    SelfDependency(ScriptId),
    OrderLimit {
        pairs: usize,
        scripts: usize,
    },
    /// The pair as this rule declares it, and the other rule.
    ConflictingRequires(Dependency, RuleId),
    /// Each step's `after` is the next one's `run`.
    Cycle(Arc<[Dependency]>),
    CrossAgent([ScriptId; 2]),
    /// The script's `agent_id` is not the id of an agent.
    Unbound(ScriptId),
}

/// What the provider's schema refuses.
#[derive(Debug)]
pub(crate) enum InvalidRule {
    ResourceForData,
    NoRule,
    Missing(&'static str),
    Empty(&'static str),
    /// `is_string` is true if a single selector stands where a list should.
    NotAList {
        side: &'static str,
        is_string: bool,
    },
    NotASelector,
    BadChoice {
        argument: &'static str,
        given: Option<Arc<str>>,
        choices: [String; 2],
    },
    UnknownArgument {
        name: SmolStr,
        known: Vec<&'static str>,
    },
    UnknownBlock(SmolStr),
}
