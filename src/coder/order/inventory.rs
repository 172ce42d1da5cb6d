//! The scripts and rules of one build.
//!
//! Scripts and gaps are listed depth first, so all that a selector can match is one range of each.

use std::{
    collections::BTreeMap,
    ops::{Index, Range},
    sync::{Arc, OnceLock},
};

use derive_more::Display;
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use crate::{
    address::InstanceKey,
    certainty::{Basis, Existence, Known, Unknown},
    text::{NameIndex, Span},
};

#[derive(Debug, Default)]
pub(crate) struct Inventory {
    pub(crate) namespaces: Vec<Namespace>,
    pub(crate) scripts: Vec<Script>,
    pub(crate) rules: Vec<Rule>,
    /// Where there may be scripts that are not listed.
    pub(crate) script_gaps: Vec<Gap>,
    /// Where there may be rules that are not listed as certain.
    pub(crate) rule_gaps: Vec<Gap>,
    /// What is in the build. The scripts and gaps past it belong to stand-in module instances, and
    /// are listed only so that the rules there can be checked.
    pub(crate) build: Group,
}

impl Inventory {
    pub(crate) fn certain_scripts(&self) -> impl Iterator<Item = (ScriptId, &Script)> {
        self.build.scripts.clone().map(|index| (ScriptId(index), &self.scripts[index]))
    }
}

macro_rules! ids {
    ($($id:ident: $field:ident of $item:ty),*) => {$(
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub(crate) struct $id(pub(crate) usize);

        impl Index<$id> for Inventory {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$field[id.0]
            }
        }
    )*};
}

ids!(NamespaceId: namespaces of Namespace, ScriptId: scripts of Script, RuleId: rules of Rule);

/// The names that selectors resolve against: those of one module instance.
#[derive(Debug, Default)]
pub(crate) struct Namespace {
    pub(crate) scripts: BTreeMap<SmolStr, Group>,
    pub(crate) calls: BTreeMap<SmolStr, Group>,
    /// Why the module may declare more names than these.
    pub(crate) damage: Option<Unknown>,
    script_names: OnceLock<NameIndex>,
    call_names: OnceLock<NameIndex>,
}

impl Namespace {
    pub(crate) fn new(damage: Option<Unknown>) -> Namespace {
        Namespace { damage, ..Namespace::default() }
    }

    pub(crate) fn nearest_scripts(&self, written: &str) -> Vec<&str> {
        self.script_names.get_or_init(|| NameIndex::new(self.scripts.keys())).nearest(written)
    }

    pub(crate) fn nearest_calls(&self, written: &str) -> Vec<&str> {
        self.call_names.get_or_init(|| NameIndex::new(self.calls.keys())).nearest(written)
    }
}

/// The scripts of one `coder_script` block, or all those under one module call.
#[derive(Debug, Clone, Default)]
pub(crate) struct Group {
    /// Positions in the inventory's `scripts`. The instances of a script block are sorted by key.
    pub(crate) scripts: Range<usize>,
    pub(crate) gaps: Range<usize>,
    pub(crate) basis: Basis,
    /// Whether no script is declared in the group, whatever the inputs.
    pub(crate) is_scriptless: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct Gap {
    pub(crate) address: String,
    pub(crate) cause: Unknown,
}

#[derive(Debug)]
pub(crate) struct Script {
    pub(crate) address: String,
    pub(crate) key: InstanceKey,
    /// The block's name; the call's, for a script that only a plan knows.
    pub(crate) span: Span,
    pub(crate) triggers: Known<Triggers>,
    /// The address of a `coder_agent` or `coder_devcontainer` instance.
    pub(crate) agent: Known<Arc<str>>,
    pub(crate) agent_basis: Basis,
    /// The script's `agent_id`, if that is certainly not the id of an agent.
    pub(crate) stray_agent_id: Option<Span>,
}

impl Script {
    pub(crate) fn phase(&self) -> Option<Phase> {
        self.triggers.as_ref().ok()?.phase()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Triggers {
    pub(crate) start: bool,
    pub(crate) stop: bool,
}

impl Triggers {
    /// Returns `None` for a script that cannot be ordered.
    pub(crate) fn phase(self) -> Option<Phase> {
        (self.start != self.stop).then_some(if self.start { Phase::Start } else { Phase::Stop })
    }

    /// Returns a phrase that can follow "runs".
    pub(crate) fn occasion(self) -> &'static str {
        match (self.start, self.stop) {
            (true, false) => "on start",
            (false, true) => "on stop",
            (true, true) => "on start and on stop",
            (false, false) => "neither on start nor on stop",
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Rule {
    pub(crate) namespace: NamespaceId,
    /// The address of the data source instance.
    pub(crate) data_source: Arc<str>,
    /// The word `rule`.
    pub(crate) span: Span,
    pub(crate) existence: Existence,
    /// What `existence` rests on.
    pub(crate) basis: Basis,
    /// A list that is unknown as a whole is one unknown entry.
    pub(crate) run: Vec<Entry>,
    pub(crate) after: Vec<Entry>,
    pub(crate) requires: Setting<Requirement>,
    pub(crate) phase: Setting<Option<Phase>>,
}

impl Rule {
    pub(crate) fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.run.iter().chain(&self.after)
    }
}

/// One string of `run` or `after`.
#[derive(Debug, Clone)]
pub(crate) struct Entry {
    pub(crate) value: Known<Arc<str>>,
    /// The string's characters, or the expression in the rule that yields it.
    pub(crate) span: Span,
    /// The literal that the string comes from, which may be outside the rule.
    pub(crate) literal: Option<Span>,
    pub(crate) basis: Basis,
}

#[derive(Debug, Clone)]
pub(crate) struct Setting<T> {
    pub(crate) value: Known<T>,
    /// This is `None` if the argument is left out.
    pub(crate) span: Option<Span>,
    pub(crate) basis: Basis,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, Display,
)]
#[serde(rename_all = "lowercase")]
#[display(rename_all = "lowercase")]
pub(crate) enum Phase {
    Start,
    Stop,
}

impl Phase {
    pub(crate) const ALL: [Phase; 2] = [Phase::Start, Phase::Stop];

    pub(crate) fn other(self) -> Phase {
        match self {
            Phase::Start => Phase::Stop,
            Phase::Stop => Phase::Start,
        }
    }
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, Display,
)]
#[serde(rename_all = "lowercase")]
#[display(rename_all = "lowercase")]
pub(crate) enum Requirement {
    Success,
    Completion,
}

impl Requirement {
    pub(crate) const ALL: [Requirement; 2] = [Requirement::Success, Requirement::Completion];
}
