//! The local values that all builds of a configuration agree on, and that take long to compute.

use dashmap::DashMap;
use rustc_hash::FxBuildHasher;

use super::{Evaluated, Frame, NodeId};
use crate::{
    certainty::{Assumption, Basis},
    eval::Value,
    model::DeclarationId,
    syntax::Attribute,
};

/// With fewer, keeping a value costs more than it saves.
const MIN_STEPS: usize = 40;

/// Each with the prefix of its module instance. The instances of a call share one place.
pub(super) struct SharedValues(
    DashMap<(NodeId, DeclarationId), (String, Value, Basis), FxBuildHasher>,
);

impl SharedValues {
    pub(super) fn new() -> SharedValues {
        SharedValues(DashMap::with_hasher_and_shard_amount(FxBuildHasher, 2))
    }
}

impl Frame<'_> {
    pub(super) fn local(&self, id: DeclarationId, local: &Attribute) -> Evaluated {
        let Frame { evaluation, module, .. } = self;
        if !evaluation.platform.shares_values() || !module.existence().is_certain() {
            return self.evaluate(local);
        }
        let (SharedValues(shared), key) =
            (&evaluation.configuration.shared_values, (module.node, id));
        if let Some(known) = shared.get(&key).filter(|it| it.0 == module.prefix) {
            return Evaluated { value: known.1.clone(), basis: known.2.clone(), error: None };
        }
        let before = evaluation.budget.steps();
        let result = self.evaluate(local);
        let is_fixed = |it: &Assumption| matches!(it, Assumption::Variable { .. });
        // An unknown may hold a handle, which means something only in this evaluation.
        if evaluation.budget.steps() >= before + MIN_STEPS
            && result.value.first_unknown().is_none()
            && result.basis.assumptions().iter().all(is_fixed)
        {
            shared.insert(key, (module.prefix.clone(), result.value.clone(), result.basis.clone()));
        }
        result
    }
}
