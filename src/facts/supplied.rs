//! A plan that was made elsewhere: whether it is a template's own, and the inputs that it brings.
use std::{collections::BTreeSet, sync::Arc};

use super::{
    fingerprint,
    freshness::{Stamped, fingerprints_for},
    json::{self, Plan},
};
use crate::{
    build::{EngineOptions, VariableSource},
    certainty::InputOrigin,
    coder::{Choice, Inputs, Ownership, PlanOrigin, Root},
    model::{Module, Name},
};

/// The plan is taken to be of the files as they are, so no earlier text bears on its facts.
pub(crate) fn with_plan(root: Root, plan: &Plan) -> Root {
    let (chosen, supplied) = (root.inputs.clone(), Supplied::by(plan));
    let root = root.with_inputs(supplied.over(&chosen));
    let as_planned = fingerprint::take(&root, "");
    let fingerprints = &fingerprints_for(&plan.record, &root, as_planned.clone());
    let root = root.with_inputs(supplied.under(&chosen));
    let has_choices = !chosen.options.variables.is_empty()
        || !chosen.parameters.is_empty()
        || chosen.preset.is_some()
        || chosen.ownership != Ownership::default();
    let now = if has_choices { fingerprint::take(&root, "") } else { as_planned };
    let (record, made_at) = (&plan.record, plan.made_at);
    let stamped = Stamped { record, fingerprints, origin: PlanOrigin::Elsewhere, made_at };
    let facts = stamped.fresh_facts(&root, &now);
    root.with_facts(facts)
}

pub(crate) fn declared(module: &Module) -> BTreeSet<Name> {
    let names = module.declarations.iter().map(|it| &it.name);
    names.filter(|it| it.has_instances()).cloned().collect()
}

/// A plan that is merely old still shares most blocks with its template. Most templates share an
/// agent and some data sources with each other too, so scripts and calls weigh more.
pub(crate) fn check_fit(plan: &Plan, module: &Module) -> Result<(), String> {
    if module.damage.is_some() || plan.declared.is_empty() {
        return Ok(());
    }
    let (ours, theirs) = (&declared(module), &plan.declared);
    let is_telling = |name: &&Name| name.is_script() || matches!(name, Name::Call(_));
    let telling = |names: &BTreeSet<Name>| names.iter().filter(is_telling).count();
    let shared: BTreeSet<_> = ours.intersection(theirs).cloned().collect();
    let (our_count, their_count) = (telling(ours), telling(theirs));
    if shared.len() * 2 < ours.len().min(theirs.len())
        || (telling(&shared) == 0 && our_count * their_count > 1)
    {
        let stray = theirs.difference(ours).max_by_key(is_telling);
        let example = stray.map(|name| format!(", which has `{name}`")).unwrap_or_default();
        return Err(format!(
            "this is the plan of another template{example}; give one that was made in `{}`",
            module.folder.file_name().unwrap_or_default().display()
        ));
    }
    let is_single = |name| module.get(name).is_some_and(|it| !it.is_repeated());
    if plan.left_out.iter().any(is_single) { Err(json::partial()) } else { Ok(()) }
}

/// The inputs that a plan was made with.
pub(super) struct Supplied {
    pub(super) variables: Vec<VariableSource>,
    pub(super) parameters: Vec<(smol_str::SmolStr, Choice)>,
}

impl Supplied {
    pub(super) fn by(plan: &Plan) -> Supplied {
        let variables = plan.variables.iter().map(|(name, value)| VariableSource::Json {
            name: name.clone(),
            value: value.clone(),
            origin: InputOrigin::Plan,
        });
        let parameters = plan.parameters.iter().map(|(name, value)| {
            (name.clone(), Choice { value: Ok(Arc::clone(value)), origin: InputOrigin::Plan })
        });
        Supplied { variables: variables.collect(), parameters: parameters.collect() }
    }

    /// Returns the inputs of the plan's own build, in which the plan's values win.
    pub(super) fn over(&self, chosen: &Inputs) -> Inputs {
        let mut inputs = Inputs { ownership: Ownership::default(), ..chosen.clone() };
        inputs.options.variables.extend_from_slice(&self.variables);
        // The plan's parameters are set as if the user chose them, so that they win over the
        // preset.
        inputs.parameters.extend(self.parameters.iter().map(|(name, choice)| {
            (name.clone(), Choice { origin: InputOrigin::Chosen, ..choice.clone() })
        }));
        inputs
    }

    /// The inputs to analyse with: what the user chose wins.
    pub(super) fn under(&self, chosen: &Inputs) -> Inputs {
        Inputs {
            options: EngineOptions {
                variables: [&self.variables[..], &chosen.options.variables].concat(),
                ..chosen.options.clone()
            },
            parameters: self.parameters.iter().cloned().chain(chosen.parameters.clone()).collect(),
            ..chosen.clone()
        }
    }
}
