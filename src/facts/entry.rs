//! Turns a plan into an entry of the cache, and an entry back into facts.

use std::{
    collections::BTreeMap,
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use super::{
    fingerprint::{self, Fingerprints, Hasher, hex},
    freshness::{Stamped, fingerprints_for},
    json::Plan,
    record::Record,
    supplied::Supplied,
};
use crate::{
    build::VariableSource,
    certainty::{InputOrigin, Reason, Unknown},
    coder::{Choice, Inputs, PlanOrigin, Root},
};

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct CacheEntry {
    /// A random key that is part of each hash in the entry.
    pub(crate) key: String,
    /// A hash of the inputs that the user chose.
    pub(crate) inputs: String,
    pub(crate) origin: PlanOrigin,
    /// When the plan was made, in seconds since 1970.
    pub(crate) made_at: Option<u64>,
    /// The names of the inputs that an imported plan set otherwise than the files do.
    pub(crate) withheld_variables: Vec<SmolStr>,
    pub(crate) withheld_parameters: Vec<SmolStr>,
    pub(crate) fingerprints: Fingerprints,
    pub(crate) record: Record,
}

/// Takes the plan made with the root's inputs, or else the newest. Fingerprints cover the inputs,
/// so that one too gives only facts that hold.
pub(crate) fn with_cached(root: Root, entries: &[CacheEntry]) -> Root {
    let same_inputs = entries.iter().find(|it| it.is_for(&root.inputs));
    let Some(entry) = same_inputs.or(entries.first()) else { return root };
    let inputs = entry.withheld().under(&root.inputs);
    let root = root.with_inputs(inputs);
    let since_epoch = |seconds| SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(seconds));
    let stamped = Stamped {
        record: &entry.record,
        fingerprints: &entry.fingerprints,
        origin: entry.origin,
        made_at: entry.made_at.and_then(since_epoch),
    };
    let facts = stamped.fresh_facts(&root, &fingerprint::take(&root, &entry.key));
    root.with_facts(facts)
}

impl CacheEntry {
    /// Makes the entry for a plan that is about to run. The files may change while the engine runs.
    pub(crate) fn before_planning(root: &Root, key: String) -> CacheEntry {
        CacheEntry {
            inputs: hash_of_inputs(&root.inputs, &key),
            origin: PlanOrigin::Local,
            made_at: None,
            withheld_variables: Vec::new(),
            withheld_parameters: Vec::new(),
            fingerprints: fingerprint::take(root, &key),
            record: Record::default(),
            key,
        }
    }

    pub(crate) fn holding(self, plan: Plan) -> CacheEntry {
        let age = plan.made_at.and_then(|it| it.duration_since(SystemTime::UNIX_EPOCH).ok());
        CacheEntry { made_at: age.map(|it| it.as_secs()), record: plan.record, ..self }
    }

    /// The cache holds no values. So an input that the plan set otherwise than the files do is
    /// noted by name and is unknown from then on, which leaves it to the plan's facts.
    pub(crate) fn imported(root: Root, plan: Plan, key: String) -> CacheEntry {
        let (mut entry, chosen) = (CacheEntry::before_planning(&root, key), root.inputs.clone());
        let (ours, parameters) = (variable_hashes(&root), parameter_values(&root));
        let root = root.with_inputs(Supplied::by(&plan).over(&chosen));
        let differing = variable_hashes(&root).into_iter().filter(|(name, it)| ours[name] != *it);
        entry.withheld_variables = differing.map(|(name, _)| name).collect();
        let differing =
            plan.parameters.iter().filter(|(name, it)| parameters.get(*name) != Some(it));
        entry.withheld_parameters = differing.map(|(name, _)| name.clone()).collect();

        let root = root.with_inputs(entry.withheld().over(&chosen));
        entry.fingerprints =
            fingerprints_for(&plan.record, &root, fingerprint::take(&root, &entry.key));
        CacheEntry { origin: PlanOrigin::Elsewhere, ..entry }.holding(plan)
    }

    pub(crate) fn is_for(&self, inputs: &Inputs) -> bool {
        self.inputs == hash_of_inputs(inputs, &self.key)
    }

    fn withheld(&self) -> Supplied {
        let parameter = |name: &SmolStr| {
            let value = Err(Unknown::new(Reason::InImportedPlan, name.clone(), None));
            (name.clone(), Choice { value, origin: InputOrigin::Plan })
        };
        let variables = self.withheld_variables.iter().cloned().map(VariableSource::Withheld);
        Supplied {
            variables: variables.collect(),
            parameters: self.withheld_parameters.iter().map(parameter).collect(),
        }
    }
}

pub(crate) fn hash_of_inputs(inputs: &Inputs, key: &str) -> String {
    let mut hasher = Hasher::default();
    hasher.add(key).add(inputs.preset.as_deref().unwrap_or_default());
    for source in &inputs.options.variables {
        match source {
            VariableSource::File(file) => hasher.add(file.path().as_os_str().as_encoded_bytes()),
            VariableSource::Text { name, text } => hasher.add(name.as_bytes()).add(text),
            VariableSource::Json { name, value, .. } => {
                hasher.add(name.as_bytes()).add(value.to_string())
            }
            VariableSource::Withheld(name) | VariableSource::OfRun { name, .. } => {
                hasher.add(name.as_bytes())
            }
        };
    }
    hasher.add("");
    for (name, choice) in &inputs.parameters {
        hasher.add(name.as_bytes()).add(choice.value.as_deref().unwrap_or_default());
    }
    inputs.run.iter().for_each(|it| _ = hasher.add(it.as_bytes()));
    inputs.ownership.phrases().for_each(|it| _ = hasher.add(it));
    hex(&hasher.finish()[..16])
}

fn variable_hashes(root: &Root) -> BTreeMap<SmolStr, [u8; 32]> {
    let evaluation = root.evaluate();
    let hashes = root.module().variables().map(|variable| {
        let value = evaluation.value_of(&evaluation.root_module(), variable).value;
        (variable.name.label().clone(), Hasher::default().value(&value).finish())
    });
    hashes.collect()
}

/// Returns the known values of the parameters, by `name`.
fn parameter_values(root: &Root) -> BTreeMap<SmolStr, std::sync::Arc<str>> {
    let evaluation = root.evaluate();
    let defaults = evaluation.parameters().into_iter().filter_map(|(name, block)| {
        Some((SmolStr::new(name), block.argument("default").text().ok()?.unwrap_or_default()))
    });
    let chosen = root.scenario.parameters.iter();
    let chosen = chosen.filter_map(|(name, it)| Some((name.clone(), it.value.clone().ok()?)));
    defaults.chain(chosen).collect()
}
