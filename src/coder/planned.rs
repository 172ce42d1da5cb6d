//! What a plan adds to the files: instance keys, script triggers and rule values.
//!
//! Every fact here is fresh. Whoever loads a plan leaves out those that an edit may have changed,
//! and an absent fact says nothing: a block without instances has a fact with no keys.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use crate::{
    address::InstanceKey,
    certainty::Basis,
    coder::order::{Phase, Requirement, Triggers},
};

#[derive(Debug, Clone)]
pub(crate) struct Facts {
    pub(crate) root: PlannedModule,
    pub(crate) origin: PlanOrigin,
    pub(crate) made_at: Option<std::time::SystemTime>,
    /// Whether an edit has dropped some of the plan's facts.
    pub(crate) is_partly_stale: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum PlanOrigin {
    /// The plan was made from these same files, so it wins over what they seem to say.
    Local,
    /// The plan may be stale, so it only fills in what the files leave unknown.
    Elsewhere,
}

#[derive(Debug, Clone)]
pub(crate) struct Fact<T> {
    pub(crate) value: T,
    /// Holds an [`Assumption::Plan`](crate::certainty::Assumption::Plan).
    pub(crate) basis: Basis,
}

/// The instances of one block, with what is known inside each.
pub(crate) type PlannedBlock<T> = Fact<BTreeMap<InstanceKey, T>>;

/// One module instance. The maps are keyed by the blocks' names.
#[derive(Debug, Clone, Default)]
pub(crate) struct PlannedModule {
    /// A plan does not list the instances of a call that hold no resource.
    pub(crate) calls: BTreeMap<SmolStr, PlannedCall>,
    pub(crate) scripts: BTreeMap<SmolStr, PlannedBlock<Option<Fact<Triggers>>>>,
    pub(crate) orders: BTreeMap<SmolStr, PlannedBlock<Option<Fact<Vec<PlannedRule>>>>>,
}

/// For a call whose files are not there, the fact is present only if all that is below it is.
pub(crate) type PlannedCall = PlannedBlock<PlannedModule>;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct PlannedRule {
    /// `None` stands for a selector, or a whole list, that is known only after apply.
    pub(crate) run: Vec<Option<String>>,
    pub(crate) after: Vec<Option<String>>,
    pub(crate) requires: Requirement,
    pub(crate) phase: Option<Phase>,
}
