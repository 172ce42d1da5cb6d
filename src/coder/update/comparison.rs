//! Compares the builds of both versions under the inputs that one workspace keeps.

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use itertools::Itertools;

use super::{
    Doubt, Fate, Outcome, Stake,
    arguments::{self, Arguments, Changes, TRIGGERED_BY},
    rescue,
};
use crate::{
    address::InstanceAddress,
    build::{Identity, Instance, MAX_ALIKE, Meaning, Meanings, Moves},
    certainty::{Basis, Existence, Reason, Unknown},
    coder::{Build, BuildKind, Root, Scenario, choices::Picks},
    engine::{Dialect, Engine},
    schema::{CoderType, Holds, Persistence, Usage},
};

const UNPROVEN: &str = "is computed in another way from the data of the workspace or its owner, and may differ for some of them";

pub(super) struct Version<'a> {
    pub(super) start: Build<'a>,
    stop: Build<'a>,
    /// This build has made-up names for the workspace and its owner, which can show a difference.
    sample: Build<'a>,
}

impl<'a> Version<'a> {
    fn new(root: &'a Root, start: &Scenario) -> Version<'a> {
        let stop = Scenario { kind: BuildKind::Stop, ..start.clone() };
        let sample = Scenario { is_sample: true, ..start.clone() };
        let [start, stop, sample] = [start.clone(), stop, sample].map(|it| Build::owning(root, it));
        Version { start, stop, sample }
    }

    /// Returns a running workspace's resources, with a stand-in where the instances are unknown.
    pub(super) fn resources(&self) -> Vec<Rc<Instance>> {
        let mut found = Vec::new();
        for module in self.start.modules_where(|it| *it != Existence::SwitchedOff) {
            let declarations = self.start.declarations(&module).declarations.iter();
            for declaration in declarations.filter(|it| it.name.is_foreign_resource()) {
                let instances = self.start.instances(&module, declaration);
                found.extend(instances.with_stand_in().filter(|it| is_there(it)).cloned());
            }
        }
        found
    }

    fn arguments(&self, address: &InstanceAddress, identity: &Identity<'_>) -> Option<Arguments> {
        let [sample, symbolic] = [&self.sample, &self.start].map(|build| {
            Some(Arguments::of(build, &counterpart(build, address)?, &mut Meanings::new(identity)))
        });
        match (sample, symbolic) {
            (Some(sample), Some(symbolic)) => Some(sample.with_symbolic(symbolic)),
            // The sample workspace may lack a resource that other workspaces have.
            (sample, symbolic) => sample.or(symbolic),
        }
    }

    pub(super) fn may_persist(&self, address: &InstanceAddress) -> bool {
        !matches!(self.stop.instance_at(address), Ok(None))
    }
}

fn is_there(instance: &Instance) -> bool {
    instance.existence != Existence::SwitchedOff
}

/// Returns the instance at an address, or else its block's stand-in.
fn counterpart(build: &Build<'_>, address: &InstanceAddress) -> Option<Rc<Instance>> {
    let stand_in = || build.instances_like(address).into_iter().find(|it| is_there(it));
    build.instance_at(address).ok().flatten().or_else(stand_in)
}

/// The addresses that one engine moves the state's objects to.
struct Relocation<'a> {
    engine: Engine,
    moves: Moves<'a>,
    addresses: Vec<InstanceAddress>,
}

/// The new version's blocks that create a new object, each with whether that is certain.
type Renewed = BTreeMap<InstanceAddress, bool>;

/// An outcome with its causes.
pub(super) struct Difference {
    pub(super) outcome: Outcome,
    /// These arguments may force a replacement.
    pub(super) changed: Vec<String>,
    /// These arguments already replaced the resource at every build.
    pub(super) always_replacing: Vec<String>,
    /// Whether the replacement of another resource changes one of its arguments.
    pub(super) is_cascaded: bool,
}

pub(super) struct Comparison<'a> {
    old: Version<'a>,
    pub(super) new: Version<'a>,
    /// These are the old version's resources, each with its address.
    state: Vec<(Rc<Instance>, InstanceAddress)>,
    /// Terraform's relocation comes first.
    relocations: Vec<Relocation<'a>>,
    /// This maps each old block to the new blocks that get its instances.
    successors: BTreeMap<InstanceAddress, BTreeSet<InstanceAddress>>,
}

impl<'a> Comparison<'a> {
    pub(super) fn new(
        [old, new]: [&'a Root; 2],
        [before, after]: &[Scenario; 2],
    ) -> Comparison<'a> {
        let old = Version::new(old, before);
        let state =
            old.resources().into_iter().map(|it| (Rc::clone(&it), it.full_address())).collect_vec();
        let engines =
            [Engine::Terraform, Engine::Tofu].into_iter().filter(|it| new.dialect.allows(*it));
        let relocations = engines.map(|engine| {
            let moves = Moves::new(&new.tree, Dialect::Only(engine));
            Relocation {
                engine,
                addresses: moves.apply(state.iter().map(|it| it.1.clone()).collect()),
                moves,
            }
        });
        let (relocations, mut successors) =
            (relocations.collect_vec(), BTreeMap::<_, BTreeSet<_>>::new());
        for ((_, from), to) in state.iter().zip(&relocations[0].addresses) {
            successors.entry(from.of_block()).or_default().insert(to.of_block());
        }
        Comparison { old, new: Version::new(new, after), state, relocations, successors }
    }

    pub(super) fn outcomes(&self) -> Vec<Outcome> {
        let mut outcomes = self.differences().into_iter().map(|it| it.outcome).collect_vec();
        rescue::attach(self, &self.relocations[0].addresses.iter().collect(), &mut outcomes);
        outcomes
    }

    pub(super) fn differences(&self) -> Vec<Difference> {
        let inherited: BTreeSet<_> = self.successors.values().flatten().collect();
        let blocks = self.new.resources().into_iter().map(|it| it.full_address().of_block());
        let mut renewed: Renewed =
            blocks.filter(|it| !inherited.contains(it)).map(|it| (it, true)).collect();
        // A replacement gives a new `id`, which may force another replacement.
        let mut direct = None;
        loop {
            let mut found =
                (0..self.state.len()).filter_map(|it| self.difference(it, &renewed)).collect_vec();
            let direct: &BTreeMap<_, _> = direct.get_or_insert_with(|| {
                found.iter().map(|it| (it.outcome.address.clone(), it.changed.clone())).collect()
            });
            let before = renewed.len();
            for Difference { outcome, changed, is_cascaded, .. } in &mut found {
                *is_cascaded = direct.get(&outcome.address) != Some(changed);
                if let Fate::Replaced(_) | Fate::MayBeReplaced(_) | Fate::Unknown(_) = outcome.fate
                    && !changed.is_empty()
                {
                    renewed
                        .entry(outcome.relocated.of_block())
                        .or_insert(matches!(outcome.fate, Fate::Replaced(_)));
                }
            }
            if renewed.len() == before {
                return found;
            }
        }
    }

    /// Returns what the instances of an old block and the given arguments depend on.
    pub(super) fn basis_of(&self, block: &InstanceAddress, arguments: &BTreeSet<String>) -> Basis {
        let moved = self.relocations[0].moves.apply(vec![block.clone()]);
        let successors = self.successors.get(block).into_iter().flatten().chain(&moved);
        let mut basis = Basis::default();
        for (version, block) in
            [(&self.old, block)].into_iter().chain(successors.map(|it| (&self.new, it)))
        {
            let instances = [&version.start, &version.stop].map(|it| it.instances_like(block));
            instances.iter().flatten().for_each(|it| basis.merge(&it.basis));
            for instance in instances[0].iter().filter(|_| !arguments.is_empty()).take(MAX_ALIKE) {
                let all = Arguments::of(&version.start, instance, &mut Meanings::default());
                arguments.iter().filter_map(|it| all.get(it)).for_each(|it| basis.merge(&it.basis));
            }
        }
        if arguments.contains(TRIGGERED_BY) {
            let instances = moved.iter().flat_map(|it| self.new.start.instances_like(it));
            for target in instances.flat_map(|it| self.triggers_of(&it)).unique() {
                let versions = self.versions_of(&target, &Renewed::new());
                for all in versions.iter().flatten() {
                    basis.merge(&all.instance.basis);
                    all.values().for_each(|it| basis.merge(&it.basis));
                }
            }
        }
        basis
    }

    /// Returns `None` if the update keeps the resource, or if a stop would not have.
    fn difference(&self, index: usize, renewed: &Renewed) -> Option<Difference> {
        let ((instance, address), relocated) =
            (&self.state[index], &self.relocations[0].addresses[index]);
        let stopped = self.old.stop.instance_at(address);
        if let Ok(None) = stopped {
            return None;
        }
        let unsure = instance.existence.doubt().cloned().or(stopped.err());
        // The old version cannot be built with these inputs, so no workspace has them.
        if unsure.as_ref().is_some_and(|it| matches!(it.reason(), Reason::Invalid(_))) {
            return None;
        }
        let losses = self.relocations.iter().filter_map(|it| {
            let loss = match &unsure {
                Some(cause) => self.doubtful_loss(address, &it.moves, &it.addresses[index], cause),
                None => self.loss(&it.moves, &it.addresses[index]),
            };
            Some((it.engine, loss?))
        });
        let losses = losses.collect_vec();
        let is_agreed = losses.len() == self.relocations.len();
        let (before, after) = (self.old_arguments(address), self.new_arguments(relocated, renewed));
        let changes = before.as_ref().zip(after.as_ref()).map(|(before, after)| {
            arguments::changes(before, after).triggered(self.is_triggered(relocated, renewed))
        });
        let changes = changes.unwrap_or_default();
        let (changed, Changes { certain, possible, unproven }) = (changes.all(), changes);
        let always_replacing =
            before.iter().flat_map(Arguments::always_replacing).cloned().collect_vec();
        let is_renewed_anyway = !always_replacing.is_empty();
        let (fate, engine) = match losses.into_iter().next() {
            // The update comes before the stop.
            Some((_, Fate::LostOnStop)) if !certain.is_empty() && !is_renewed_anyway => {
                (Fate::Replaced(certain), None)
            }
            // A loss that is in doubt must not hide a certain replacement.
            Some((engine, fate))
                if !certain.is_empty()
                    && (matches!(fate, Fate::Unknown(_))
                        || engine != self.relocations[0].engine) =>
            {
                (Fate::Replaced(certain), None)
            }
            Some((engine, fate)) => (fate, Some(engine).filter(|_| !is_agreed)),
            None if !certain.is_empty() => (Fate::Replaced(certain), None),
            None if let Some(path) = unproven.first() => {
                let reason = Reason::Unreadable(UNPROVEN.into());
                (Fate::Unknown(Unknown::new(reason, path, None)), None)
            }
            None if !possible.is_empty() => (Fate::MayBeReplaced(possible), None),
            None => return None,
        };
        let persistence = Persistence::of(&address.resource.as_ref()?.0.type_name);
        let successor = self.new.start.root.declaration_at(relocated);
        let is_protected = successor
            .and_then(|it| it.lifecycle("prevent_destroy"))
            .is_some_and(|it| it.value_span().text() == "true");
        let stake = match persistence.holds {
            _ if is_protected => Stake::Update,
            _ if is_renewed_anyway => Stake::Nothing,
            Holds::Data => Stake::Data,
            _ if persistence.is_guess => Stake::Unknown,
            Holds::Identity | Holds::Nothing => Stake::Nothing,
        };
        let outcome = Outcome {
            address: address.clone(),
            relocated: relocated.clone(),
            fate,
            doubt: unsure.map(Doubt::Existence).or(engine.map(Doubt::OnlyUnder)),
            stake,
            is_renewed_anyway,
            picks: Picks::default(),
            place: successor.map(|it| it.name_span()),
            old_place: instance.declaration.name_span(),
        };
        Some(Difference { outcome, changed, always_replacing, is_cascaded: false })
    }

    fn loss(&self, moves: &Moves<'_>, address: &InstanceAddress) -> Option<Fate> {
        match [&self.new.start, &self.new.stop].map(|it| it.instance_at(address)) {
            [Ok(None), _] if moves.is_spared(address) => None,
            [Ok(None), _] => Some(destruction(moves, address)),
            [_, Ok(None)] => Some(Fate::LostOnStop),
            [Err(cause), _] | [_, Err(cause)] => Some(Fate::Unknown(cause)),
            [Ok(Some(_)), Ok(Some(_))] => None,
        }
    }

    /// Judges a block whose old instances are unknown. They are kept if its repetition is unchanged.
    fn doubtful_loss(
        &self,
        old: &InstanceAddress,
        moves: &Moves<'_>,
        new: &InstanceAddress,
        cause: &Unknown,
    ) -> Option<Fate> {
        if moves.is_orphan(new) {
            return Some(destruction(moves, new));
        }
        let repetition = |build: &Build<'_>, address| {
            Some(Meanings::default().of_repetition(build, &*counterpart(build, address)?))
        };
        let is_same = |before, after| repetition(before, old) == repetition(after, new);
        let is_kept =
            is_same(&self.old.start, &self.new.start) && is_same(&self.old.stop, &self.new.stop);
        let now = [&self.new.start, &self.new.stop].map(|it| it.instance_at(new));
        match is_kept || moves.is_spared(new) {
            true => None,
            false if matches!(now, [Err(_), Ok(None)]) => Some(Fate::LostOnStop),
            false => Some(Fate::Unknown(cause.clone())),
        }
    }

    /// A reference to another resource is identified by its address in the new version.
    pub(super) fn old_arguments(&self, address: &InstanceAddress) -> Option<Arguments> {
        let identity = |instance: &Instance, attribute: Option<&str>| {
            let block = instance.full_address().of_block();
            let successor = self.successors.get(&block).and_then(|it| it.first());
            coders_identity(instance, attribute)
                .unwrap_or_else(|| successor.unwrap_or(&block).to_string())
        };
        self.old.arguments(address, &identity)
    }

    pub(super) fn new_arguments(
        &self,
        address: &InstanceAddress,
        renewed: &Renewed,
    ) -> Option<Arguments> {
        let identity = |instance: &Instance, attribute: Option<&str>| {
            let block = instance.full_address().of_block();
            let holds = block.resource.as_ref().map(|it| Persistence::of(&it.0.type_name).holds);
            coders_identity(instance, attribute).unwrap_or_else(|| match renewed.get(&block) {
                Some(true) if holds == Some(Holds::Identity) => Meaning::FRESH.to_owned(),
                Some(_) => format!("another {block}"),
                None => block.to_string(),
            })
        };
        self.new.arguments(address, &identity)
    }

    /// Whether the resource's `replace_triggered_by` names one that the update changes.
    fn is_triggered(&self, address: &InstanceAddress, renewed: &Renewed) -> bool {
        let instance = counterpart(&self.new.start, address);
        instance.iter().flat_map(|it| self.triggers_of(it)).collect_vec().iter().any(|target| {
            self.versions_of(target, renewed).is_some_and(|[before, after]| {
                after.may_update(&before) || renewed.contains_key(&target.of_block())
            })
        })
    }

    /// Returns the instances that the `replace_triggered_by` of a new instance names.
    fn triggers_of(&self, instance: &Instance) -> Vec<InstanceAddress> {
        let (Instance { module, declaration, .. }, build) = (instance, &self.new.start);
        let triggers = declaration.references.iter();
        let triggers =
            triggers.filter(|it| it.usage == Usage::Dependency && it.argument == "lifecycle");
        let mut found = Vec::new();
        for target in triggers.filter_map(|it| build.declarations(module).get(it.declared_name()?))
        {
            found.extend(
                build.instances(module, target).with_stand_in().map(|it| it.full_address()),
            );
        }
        found
    }

    /// Returns the old and new arguments of the object that ends up at a new address.
    fn versions_of(&self, address: &InstanceAddress, renewed: &Renewed) -> Option<[Arguments; 2]> {
        let former = self.relocations[0].addresses.iter().position(|it| it == address)?;
        Some([self.old_arguments(&self.state[former].1)?, self.new_arguments(address, renewed)?])
    }
}

fn destruction(moves: &Moves<'_>, address: &InstanceAddress) -> Fate {
    if moves.is_given_up(address) { Fate::GivenUp } else { Fate::Destroyed(None) }
}

/// An agent has a new token at every build. Coder's other attributes survive a rename.
fn coders_identity(instance: &Instance, attribute: Option<&str>) -> Option<String> {
    let name = &instance.declaration.name;
    let is_token = name.is(CoderType::Agent) && attribute == Some("token");
    name.is_coder_block().then(|| if is_token { Meaning::FRESH } else { "" }.to_owned())
}
