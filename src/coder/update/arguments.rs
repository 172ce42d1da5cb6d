//! Compares a resource's arguments in two versions by their values, not by their source text.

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
    eval::Type,
    schema::{Effect, Persistence},
};

/// These settings of a provider say where its resources are.
const LOCATIONS: [&str; 6] =
    ["config_context", "host", "project", "region", "subscription_id", "zone"];

/// Docker's provider connects here if it has no `host`.
const DOCKER_SOCKET: &str = "unix:///var/run/docker.sock";

/// These arguments exist to force a replacement. No provider gives them a default.
const TRIGGERS: [&str; 3] = ["keepers", "triggers", "triggers_replace"];

pub(super) const TRIGGERED_BY: &str = "replace_triggered_by";

/// The arguments of one instance, and its provider's [`LOCATIONS`] with the prefix `provider.`.
#[derive(Deref)]
pub(crate) struct Arguments {
    pub(super) instance: Rc<Instance>,
    #[deref]
    all: ArgumentMeanings,
    /// The values at these paths can change in the life of a workspace.
    changeable: Vec<String>,
    /// Where `all` is of a sample build, these have the workspace and its owner left unknown.
    symbolic: ArgumentMeanings,
}

/// The arguments that force a replacement.
#[derive(Default)]
pub(super) struct Changes {
    pub(super) certain: Vec<String>,
    pub(super) possible: Vec<String>,
    /// These are equal for the sample workspace, but not provably for every other.
    pub(super) unproven: Vec<String>,
}

impl Changes {
    pub(super) fn all(&self) -> Vec<String> {
        [&self.certain[..], &self.possible, &self.unproven].concat()
    }

    pub(super) fn triggered(mut self, is_triggered: bool) -> Changes {
        self.possible.extend(is_triggered.then(|| TRIGGERED_BY.to_owned()));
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
            symbolic: ArgumentMeanings::new(),
        }
    }

    /// Adds the same instance's arguments from a build that has no sample names.
    pub(super) fn with_symbolic(self, symbolic: Arguments) -> Arguments {
        Arguments { symbolic: symbolic.all, ..self }
    }

    fn meanings(&self, path: &str) -> &[Meaning] {
        self.get(path).map_or(&[], |it| &it.meanings)
    }

    fn symbolic_meanings(&self, path: &str) -> &[Meaning] {
        self.symbolic.get(path).map_or(&[], |it| &it.meanings)
    }

    /// Whether the argument takes any type and keeps it. A provider converts all others.
    fn is_dynamic(&self, path: &str) -> bool {
        let resource = self.instance.declaration.name.as_resource();
        resource.is_some_and(|it| it.type_name == "terraform_data")
            && matches!(path, "input" | "triggers_replace")
    }

    /// Returns the argument's type if the state keeps it.
    fn stored_type(&self, path: &str) -> Option<&Type> {
        self.get(path).filter(|_| self.is_dynamic(path))?.types.first()
    }

    fn paths<'a>(&'a self, other: &'a Arguments) -> BTreeSet<&'a String> {
        [self, other].into_iter().flat_map(|it| it.keys().chain(it.symbolic.keys())).collect()
    }

    fn has_same(&self, other: &Arguments, path: &str) -> bool {
        self.meanings(path) == other.meanings(path)
            && self.symbolic_meanings(path) == other.symbolic_meanings(path)
            && self.stored_type(path) == other.stored_type(path)
    }

    pub(super) fn equals(&self, other: &Arguments) -> bool {
        self.paths(other).into_iter().all(|it| self.has_same(other, it))
    }

    /// Whether the plan may show any change, even one in place. A new sensitivity is such a change.
    pub(super) fn may_update(&self, before: &Arguments) -> bool {
        self.paths(before).into_iter().any(|path| {
            let is_sensitive = |it: &Arguments| it.get(path).is_some_and(|it| it.is_sensitive);
            is_sensitive(self) != is_sensitive(before)
                || (!self.ignores(path) && !self.has_same(before, path))
        })
    }

    fn ignores(&self, path: &str) -> bool {
        !path.starts_with("provider.")
            && self.instance.declaration.ignores_changes_to(&path.split('.').collect_vec())
    }

    /// Returns what a change to an argument does, under the resource's `ignore_changes`.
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

    /// Whether the platform refuses capitals in the argument.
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

    /// Returns the attributes of the workspace and its owner that the argument depends on.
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

    /// Returns the arguments that force a replacement at every build.
    pub(super) fn always_replacing(&self) -> impl Iterator<Item = &String> {
        self.keys().filter(|it| self.is_fresh(it) && self.effect(it) == Effect::Replaces)
    }

    /// Such a resource has no data to lose in an update.
    pub(crate) fn is_replaced_at_each_build(&self) -> bool {
        self.always_replacing().next().is_some()
    }
}

pub(super) fn changes(before: &Arguments, after: &Arguments) -> Changes {
    let mut changes = Changes::default();
    for path in before.paths(after) {
        let (old, new) = (before.meanings(path), after.meanings(path));
        let effect = after.effect(path);
        let is_certain = match effect {
            Effect::InPlace => continue,
            Effect::ReplacesIfSmaller if old == new => None,
            Effect::ReplacesIfSmaller => match size(old).zip(size(new)) {
                Some((old, new)) => (new < old).then_some(true),
                None => Some(false),
            },
            effect => differs(before, after, path).map(|it| it && effect == Effect::Replaces),
        };
        let list = match is_certain {
            Some(true) => &mut changes.certain,
            _ if is_unproven(before, after, path) => match effect {
                Effect::MayReplace => &mut changes.possible,
                _ => &mut changes.unproven,
            },
            Some(false) => &mut changes.possible,
            None => continue,
        };
        list.push(path.clone());
    }
    changes
}

/// Whether the values are the same for the sample workspace, but are computed in different ways.
fn is_unproven(before: &Arguments, after: &Arguments, path: &str) -> bool {
    let (old, new) = (before.symbolic_meanings(path), after.symbolic_meanings(path));
    let is_same = old == new
        || (before.is_lower_case(path)
            && matches!((old, new), ([old], [new]) if old.equals_ignoring_case(new)));
    !is_same && has_same_sample(before, after, path)
}

fn has_same_sample(before: &Arguments, after: &Arguments, path: &str) -> bool {
    let (old, new) = (before.meanings(path), after.meanings(path));
    // A workspace whose name put capitals there could not be created.
    old == new
        || (before.is_lower_case(path) && matches!((old, new), ([old], [new]) if new.lowers(old)))
}

/// Whether two types differ whatever their unknown parts turn out to be.
fn is_other_type(old: &Type, new: &Type) -> bool {
    use Type::{Dynamic, List, Map, Object, Open, Set, Tuple};

    let is_open = |it: &Type| match it {
        List(element) | Set(element) | Map(element) => **element == Open,
        _ => matches!(it, Dynamic | Open),
    };
    match (old, new) {
        _ if is_open(old) || is_open(new) => false,
        (List(old), List(new)) | (Set(old), Set(new)) | (Map(old), Map(new)) => {
            is_other_type(old, new)
        }
        (Tuple(old), Tuple(new)) if old.len() == new.len() => {
            old.iter().zip(new.iter()).any(|(old, new)| is_other_type(old, new))
        }
        (Object(old), Object(new)) if old.keys().eq(new.keys()) => {
            old.values().zip(new.values()).any(|(old, new)| is_other_type(old, new))
        }
        _ => old != new,
    }
}

/// Returns whether the state's value certainly differs from the new one, or `None` if it is the same.
fn differs(before: &Arguments, after: &Arguments, path: &str) -> Option<bool> {
    let (old, new) = (before.meanings(path), after.meanings(path));
    let are_set = !old.is_empty() && !new.is_empty();
    let types = before.stored_type(path).zip(after.stored_type(path)).filter(|_| are_set);
    if types.is_some_and(|(old, new)| is_other_type(old, new)) {
        return Some(true);
    }
    if !has_same_sample(before, after, path) {
        if !are_set && TRIGGERS.contains(&path) {
            let is_set = |it: &Meaning| {
                it.is_something() || (after.is_dynamic(path) && it.known().is_some())
            };
            return Some(old.iter().chain(new).any(is_set));
        }
        let is_other = |it: &Meaning| old.iter().all(|old| old.certainly_differs(it));
        let is_counted =
            old.len() != new.len() && old.iter().chain(new).all(|it| it.known().is_some());
        // An omitted argument takes the provider's default, which may be the value that is written.
        return Some(after.is_fresh(path) || are_set && (is_counted || new.iter().any(is_other)));
    }
    if types.is_some_and(|(old, new)| old != new) {
        return Some(false);
    }
    if !before.ignores(path) {
        // The value is the same in this start build, which says nothing of a stop or another owner.
        let reads_others = before.names_read(path) != after.names_read(path);
        let now_follows = after.follows_transition(path) && !before.follows_transition(path);
        return (reads_others || now_follows).then_some(false);
    }
    // The state has the value of the first build.
    let may_have_drifted = before.changeable.iter().any(|it| it == path)
        || new.iter().any(|it| it.reads_a_data_source());
    (after.is_fresh(path) || may_have_drifted).then(|| after.is_fresh(path))
}

/// Parses a number, or the Kubernetes quantity under the key `storage`.
fn size(meanings: &[Meaning]) -> Option<f64> {
    static SIZE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^([0-9.]+)([kKMGTP]?)(i?)$").expect("the pattern is valid"));
    let meaning = meanings.iter().exactly_one().ok()?;
    let text = meaning.only_entry("storage").or(meaning.known())?;
    let (_, [digits, prefix, binary]) = SIZE.captures(text)?.extract();
    let power =
        ["", "K", "M", "G", "T", "P"].iter().position(|it| it.eq_ignore_ascii_case(prefix))?;
    let base: f64 = if binary.is_empty() { 1000.0 } else { 1024.0 };
    Some(digits.parse::<f64>().ok()? * base.powi(power as i32))
}

/// Returns a phrase for each input of a sample value that can change in the life of a workspace.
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
