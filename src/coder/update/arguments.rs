//! Compares a resource's arguments in two versions, by what they come to and not by how they are
//! written.

use std::{collections::BTreeSet, rc::Rc, sync::LazyLock};

use derive_more::Deref;
use itertools::Itertools;
use regex::Regex;

use crate::{
    build::{
        ArgumentMeaning, ArgumentMeanings, Instance, Meaning, Meanings, ProviderConfigurations,
    },
    certainty::{Assumption, Basis},
    coder::Build,
    schema::{Effect, Persistence},
};

/// The settings of a provider that say where its resources are.
const LOCATIONS: [&str; 6] =
    ["config_context", "host", "project", "region", "subscription_id", "zone"];

/// Where Docker's provider looks if it has no `host`.
const DOCKER_SOCKET: &str = "unix:///var/run/docker.sock";

/// The arguments that are there to force a replacement. No provider gives them a default.
const TRIGGERS: [&str; 3] = ["keepers", "triggers", "triggers_replace"];

/// Those of one instance, and its provider's [`LOCATIONS`] after `provider.`.
#[derive(Deref)]
pub(crate) struct Arguments {
    pub(super) instance: Rc<Instance>,
    #[deref]
    all: ArgumentMeanings,
    /// The paths whose value can change in the life of a workspace.
    changeable: Vec<String>,
}

/// The arguments that force a replacement.
#[derive(Default)]
pub(super) struct Changes {
    pub(super) certain: Vec<String>,
    pub(super) possible: Vec<String>,
}

impl Changes {
    pub(super) fn triggered(mut self, is_triggered: bool) -> Changes {
        self.possible.extend(is_triggered.then(|| "replace_triggered_by".to_owned()));
        self
    }
}

impl Arguments {
    pub(crate) fn of(
        build: &Build<'_>,
        instance: &Rc<Instance>,
        meanings: &mut Meanings<'_>,
    ) -> Arguments {
        let mut all = meanings.of_arguments(&build.view(instance));
        let provider = ProviderConfigurations::new(build.root)
            .of_resource(instance.module.node, &instance.declaration);
        let settings = provider.and_then(|it| {
            let module = build.instances_of_node(it.node).into_iter().next()?;
            let declaration = &build.declarations(&module).declarations[it.declaration?.0];
            Some(meanings.of_arguments(build.blocks_of(&module, declaration).first()?))
        });
        for (name, mut setting) in settings.into_iter().flatten() {
            setting.meanings.retain(|it| it.known() != Some(DOCKER_SOCKET));
            if LOCATIONS.contains(&&*name) && !all.contains_key(&name) {
                all.insert(format!("provider.{name}"), setting);
            }
        }
        let changeable = all.iter().filter(|it| !changeable(build, &it.1.basis).is_empty());
        Arguments {
            instance: Rc::clone(instance),
            changeable: changeable.map(|it| it.0.clone()).collect(),
            all,
        }
    }

    fn meanings(&self, path: &str) -> &[Meaning] {
        self.get(path).map_or(&[], |it| &it.meanings)
    }

    pub(super) fn equals(&self, other: &Arguments) -> bool {
        self.keys().chain(other.keys()).all(|it| self.meanings(it) == other.meanings(it))
    }

    fn ignores(&self, path: &str) -> bool {
        !path.starts_with("provider.")
            && self.instance.declaration.ignores_changes_to(&path.split('.').collect_vec())
    }

    /// What a change to an argument does, under the resource's `ignore_changes`.
    pub(crate) fn effect(&self, path: &str) -> Effect {
        let Some(resource) = self.instance.declaration.name.as_resource() else {
            return Effect::InPlace;
        };
        match Persistence::of(&resource.type_name).effect(path) {
            _ if path.starts_with("provider.") => Effect::MayReplace,
            _ if self.ignores(path) => Effect::InPlace,
            Effect::ReplacesIf(flag) => match self.meanings(flag).first().map(Meaning::known) {
                None | Some(Some("false")) => Effect::InPlace,
                Some(Some(_)) => Effect::Replaces,
                Some(None) => Effect::MayReplace,
            },
            effect => effect,
        }
    }

    /// Whether the platform refuses capitals in it.
    fn is_lower_case(&self, path: &str) -> bool {
        let resource = self.instance.declaration.name.as_resource();
        matches!(
            (resource.and_then(|it| it.type_name.split('_').next()), path),
            (Some("kubernetes" | "k8s"), "metadata.name" | "metadata.namespace")
                | (Some("google"), "name")
        )
    }

    fn is_fresh(&self, path: &str) -> bool {
        self.meanings(path).iter().any(Meaning::is_fresh)
    }

    /// The names of the workspace and its owner that it rests on.
    fn names_read(&self, path: &str) -> BTreeSet<&str> {
        let assumptions = self.get(path).into_iter().flat_map(|it| it.basis.assumptions().iter());
        let names = assumptions.filter_map(|it| match it {
            Assumption::Ownership(phrase) | Assumption::Membership(_, phrase) => Some(&**phrase),
            _ => None,
        });
        names.collect()
    }

    fn follows_transition(&self, path: &str) -> bool {
        self.get(path).is_some_and(|ArgumentMeaning { basis, .. }| {
            basis.assumptions().contains(&Assumption::Transition)
        })
    }

    /// Then it has nothing to lose.
    pub(crate) fn is_replaced_at_each_build(&self) -> bool {
        self.keys().any(|it| self.is_fresh(it) && self.effect(it) == Effect::Replaces)
    }
}

pub(super) fn changes(before: &Arguments, after: &Arguments) -> Changes {
    let mut changes = Changes::default();
    for path in before.keys().merge(after.keys()).dedup() {
        let (old, new) = (before.meanings(path), after.meanings(path));
        let is_certain = match after.effect(path) {
            Effect::InPlace => None,
            Effect::ReplacesIfSmaller if old == new => None,
            Effect::ReplacesIfSmaller => match size(old).zip(size(new)) {
                Some((old, new)) => (new < old).then_some(true),
                None => Some(false),
            },
            effect => differs(before, after, path).map(|it| it && effect == Effect::Replaces),
        };
        match is_certain {
            Some(true) => changes.certain.push(path.clone()),
            Some(false) => changes.possible.push(path.clone()),
            None => {}
        }
    }
    changes
}

/// Whether the state's value certainly differs from the new one. `None` where it is the same.
fn differs(before: &Arguments, after: &Arguments, path: &str) -> Option<bool> {
    let (old, new) = (before.meanings(path), after.meanings(path));
    // A workspace whose name gave capitals there could not be made.
    let is_lowered =
        before.is_lower_case(path) && matches!((old, new), ([old], [new]) if new.lowers(old));
    if old != new && !is_lowered {
        // One that is left out has a value of the provider's, which may be the one that is written.
        let are_set = !old.is_empty() && !new.is_empty();
        if !are_set && TRIGGERS.contains(&path) {
            return Some(old.iter().chain(new).any(Meaning::is_something));
        }
        let is_other = |it: &Meaning| old.iter().all(|old| old.certainly_differs(it));
        let is_counted =
            old.len() != new.len() && old.iter().chain(new).all(|it| it.known().is_some());
        return Some(after.is_fresh(path) || are_set && (is_counted || new.iter().any(is_other)));
    }
    if !before.ignores(path) {
        // It is the same in a start build with the sample's names, which says nothing of others.
        let reads_others = before.names_read(path) != after.names_read(path);
        let now_follows = after.follows_transition(path) && !before.follows_transition(path);
        return (reads_others || now_follows).then_some(false);
    }
    // The state has the value of the first build.
    let may_have_drifted = before.changeable.iter().any(|it| it == path)
        || new.iter().any(|it| it.reads_a_data_source());
    (after.is_fresh(path) || may_have_drifted).then(|| after.is_fresh(path))
}

/// A number, or a Kubernetes quantity in a map of them.
fn size(meanings: &[Meaning]) -> Option<f64> {
    static SIZE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(?:\{storage=)?([0-9.]+)([kKMGTP]?)(i?)\}?$").expect("the pattern is valid")
    });
    let (_, [digits, prefix, binary]) =
        SIZE.captures(meanings.iter().exactly_one().ok()?.known()?)?.extract();
    let power =
        ["", "K", "M", "G", "T", "P"].iter().position(|it| it.eq_ignore_ascii_case(prefix))?;
    let base: f64 = if binary.is_empty() { 1000.0 } else { 1024.0 };
    Some(digits.parse::<f64>().ok()? * base.powi(power as i32))
}

/// What a value of a sample build rests on that can change in the life of a workspace, as phrases.
pub(crate) fn changeable(build: &Build<'_>, basis: &Basis) -> Vec<String> {
    let is_mutable = |name: &str| {
        let read = build.parameters_read();
        read.get(name).is_some_and(|it| build.view(it).argument("mutable").flag() == Ok(Some(true)))
    };
    let causes = basis.assumptions().iter().filter_map(|it| match it {
        Assumption::Ownership(phrase) | Assumption::Membership(_, phrase) => {
            Some(phrase.to_string())
        }
        Assumption::Parameter { name, .. } if is_mutable(name) => {
            Some(format!("the mutable parameter `{name}`"))
        }
        _ => None,
    });
    causes.collect()
}
