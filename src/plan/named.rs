//! The plan that `--plan` or the `plan` setting names, and whether a plan is a template's own.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{
    fingerprint,
    freshness::{Stamped, fingerprints_for},
    json::{self, Plan, Refusal},
};
use crate::{
    build::{EngineOptions, Files, VariableSource},
    certainty::InputOrigin,
    coder::{Choice, Inputs, PlanOrigin, Role, Root},
    model::{Module, Name, ReadError},
    workspace::{SETTINGS_FILE, Snapshot, Workspace},
};

/// The plan is taken to be of the files as they are, so no earlier text bears on its facts. With a
/// refusal, the root comes back as it was.
pub(super) fn attach(
    root: Root,
    path: &Path,
    workspace: &Workspace,
    snapshot: &Snapshot,
) -> (Root, Option<Refusal>) {
    let claim = claim(&root, path, workspace, snapshot);
    if claim == Claim::None {
        return (root, None);
    }
    // `size` also refuses a pipe, and what a project's settings name outside the workspace.
    let loaded = snapshot.size(path).and_then(|_| {
        let loaded = workspace.disk.plans.named.get(path, || read(path));
        loaded.map_err(|error| ReadError::Io(error.to_string()))
    });
    let plan = match loaded.as_deref() {
        Ok(Ok(plan)) => plan,
        Ok(Err(refusal)) => return (root, Some(refusal.clone())),
        Err(error) => return (root, Some(format!("the plan {error}"))),
    };
    if claim == Claim::IfAlike && declared(root.module()) != plan.declared {
        return (root, None);
    }
    if let Err(refusal) = check_fit(plan, root.module()) {
        return (root, Some(refusal));
    }

    let (chosen, supplied) = (root.inputs.clone(), Supplied::by(plan));
    let root = root.with_inputs(supplied.over(&chosen));
    let as_planned = fingerprint::take(&root, "");
    let fingerprints = &fingerprints_for(&plan.record, &root, as_planned.clone());
    let root = root.with_inputs(supplied.under(&chosen));
    let has_choices = !chosen.options.variables.is_empty()
        || !chosen.parameters.is_empty()
        || chosen.preset.is_some();
    let now = if has_choices { fingerprint::take(&root, "") } else { as_planned };
    let (record, made_at) = (&plan.record, plan.made_at);
    let stamped = Stamped { record, fingerprints, origin: PlanOrigin::Elsewhere, made_at };
    let facts = stamped.fresh_facts(&root, &now);
    (root.with_facts(facts), None)
}

pub(super) fn read(path: &Path) -> Result<Plan, Refusal> {
    let file = fs::File::open(path).map_err(|error| format!("the plan cannot be read: {error}"))?;
    let modified = file.metadata().and_then(|it| it.modified()).ok();
    json::read(file).map(|plan| Plan { made_at: plan.made_at.or(modified), ..plan })
}

/// How a named plan bears on one of the roots that share the setting.
#[derive(PartialEq, Eq)]
enum Claim {
    Certain,
    /// Only if it declares the very resources and calls that the plan's root did.
    IfAlike,
    None,
}

fn claim(root: &Root, plan: &Path, workspace: &Workspace, snapshot: &Snapshot) -> Claim {
    let folder = root.folder();
    let mut opened = workspace.folders.iter().filter(|top| folder.starts_with(top));
    let is_named_here = match workspace.settings.plan {
        Some(_) => opened.clone().any(|top| top == folder) || workspace.folders.is_empty(),
        None => snapshot.size(&folder.join(SETTINGS_FILE)).is_ok(),
    };
    let is_root = |top: &PathBuf| snapshot.module(top, true).is_ok_and(|it| !it.files.is_empty());
    if is_named_here {
        Claim::Certain
    } else if root.role == Role::Alone || (workspace.settings.plan.is_some() && opened.any(is_root))
    {
        Claim::None
    } else if plan.parent() == Some(folder) {
        Claim::Certain
    } else {
        Claim::IfAlike
    }
}

fn declared(module: &Module) -> BTreeSet<Name> {
    let names = module.declarations.iter().map(|it| &it.name);
    names.filter(|it| it.has_instances()).cloned().collect()
}

/// A plan that is merely old still shares most blocks with its template. Most templates share an
/// agent and some data sources with each other too, so scripts and calls weigh more.
pub(super) fn check_fit(plan: &Plan, module: &Module) -> Result<(), Refusal> {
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

    /// The inputs of the plan's own build.
    pub(super) fn over(&self, chosen: &Inputs) -> Inputs {
        let mut inputs = chosen.clone();
        inputs.options.variables.extend_from_slice(&self.variables);
        // As if chosen, so that they win over the preset.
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
