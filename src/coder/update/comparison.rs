//! One update: the builds of both versions under the inputs that a workspace keeps.

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use itertools::Itertools;

use super::{
    Doubt, Fate, Outcome, Stake,
    arguments::{self, Arguments, Changes},
    rescue,
};
use crate::{
    address::InstanceAddress,
    build::{Instance, Meaning, Meanings, Moves},
    certainty::{Basis, Existence, Reason, Unknown},
    coder::{Build, BuildKind, Root, Scenario, choices::Picks},
    engine::{Dialect, Engine},
    schema::{CoderType, Holds, Persistence, Usage},
};

pub(super) struct Version<'a> {
    pub(super) start: Build<'a>,
    stop: Build<'a>,
    /// Its arguments can be compared, since it has names for the workspace and its owner.
    sample: Build<'a>,
}

impl<'a> Version<'a> {
    fn new(root: &'a Root, start: &Scenario) -> Version<'a> {
        let stop = Scenario { kind: BuildKind::Stop, ..start.clone() };
        let sample = Scenario { is_sample: true, ..start.clone() };
        let [start, stop, sample] = [start.clone(), stop, sample].map(|it| Build::owning(root, it));
        Version { start, stop, sample }
    }

    /// Of a running workspace, with the stand-ins of blocks whose instances are unknown.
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

    pub(super) fn may_persist(&self, address: &InstanceAddress) -> bool {
        !matches!(self.stop.instance_at(address), Ok(None))
    }
}

fn is_there(instance: &Instance) -> bool {
    instance.existence != Existence::SwitchedOff
}

/// The instance at an address, or else what stands in for its block.
fn counterpart(build: &Build<'_>, address: &InstanceAddress) -> Option<Rc<Instance>> {
    let stand_in = || build.instances_like(address).into_iter().find(|it| is_there(it));
    build.instance_at(address).ok().flatten().or_else(stand_in)
}

/// What one engine makes of a state.
struct Relocation<'a> {
    engine: Engine,
    moves: Moves<'a>,
    addresses: Vec<InstanceAddress>,
}

/// The new version's blocks that make a new object, each with whether that is certain.
type Renewed = BTreeMap<InstanceAddress, bool>;

pub(super) struct Comparison<'a> {
    old: Version<'a>,
    pub(super) new: Version<'a>,
    /// The old version's resources, each with its address.
    state: Vec<(Rc<Instance>, InstanceAddress)>,
    /// Terraform's comes first.
    relocations: Vec<Relocation<'a>>,
    /// For each of the old version's blocks, those of the new one that get its instances.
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
        let mut outcomes = self.differences().into_iter().map(|it| it.0).collect_vec();
        rescue::attach(self, &self.relocations[0].addresses.iter().collect(), &mut outcomes);
        outcomes
    }

    /// Each with the arguments that differ.
    pub(super) fn differences(&self) -> Vec<(Outcome, Vec<String>)> {
        let inherited: BTreeSet<_> = self.successors.values().flatten().collect();
        let blocks = self.new.resources().into_iter().map(|it| it.full_address().of_block());
        let mut renewed: Renewed =
            blocks.filter(|it| !inherited.contains(it)).map(|it| (it, true)).collect();
        // A replacement gives a new `id`, which may force the next.
        loop {
            let found =
                (0..self.state.len()).filter_map(|it| self.difference(it, &renewed)).collect_vec();
            let before = renewed.len();
            for (Outcome { fate, relocated, .. }, _) in &found {
                if let Fate::Replaced(_) | Fate::MayBeReplaced(_) = fate {
                    renewed
                        .entry(relocated.of_block())
                        .or_insert(matches!(fate, Fate::Replaced(_)));
                }
            }
            if renewed.len() == before {
                return found;
            }
        }
    }

    /// What the instances of one of the old version's blocks rest on, and the arguments given.
    pub(super) fn basis_of(&self, block: &InstanceAddress, arguments: &BTreeSet<String>) -> Basis {
        let moved = self.relocations[0].moves.apply(vec![block.clone()]);
        let successors = self.successors.get(block).into_iter().flatten().chain(&moved);
        let mut basis = Basis::default();
        for (version, block) in
            [(&self.old, block)].into_iter().chain(successors.map(|it| (&self.new, it)))
        {
            let instances = [&version.start, &version.stop].map(|it| it.instances_like(block));
            instances.iter().flatten().for_each(|it| basis.merge(&it.basis));
            if let Some(first) = instances[0].first().filter(|_| !arguments.is_empty()) {
                let all = Arguments::of(&version.start, first, &mut Meanings::default());
                arguments.iter().filter_map(|it| all.get(it)).for_each(|it| basis.merge(&it.basis));
            }
        }
        basis
    }

    /// `None` where nothing happens to it that matters.
    fn difference(&self, index: usize, renewed: &Renewed) -> Option<(Outcome, Vec<String>)> {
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
            arguments::changes(before, after).triggered(self.is_triggered(after, renewed))
        });
        let Changes { certain, possible } = changes.unwrap_or_default();
        let differing = [&certain[..], &possible[..]].concat();
        let is_renewed_anyway = before.is_some_and(|it| it.is_replaced_at_each_build());
        let (fate, engine) = match losses.into_iter().next() {
            // The update comes before the stop.
            Some((_, Fate::LostOnStop)) if !certain.is_empty() && !is_renewed_anyway => {
                (Fate::Replaced(certain), None)
            }
            Some((engine, fate)) => (fate, Some(engine).filter(|_| !is_agreed)),
            None if !certain.is_empty() => (Fate::Replaced(certain), None),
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
            picks: Picks::default(),
            place: successor.map(|it| it.name_span()),
            old_place: instance.declaration.name_span(),
        };
        Some((outcome, differing))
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

    /// For a block whose old instances are unknown. If what decides them is the same, so are they.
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

    /// Another resource goes by the address that it has in the new version.
    pub(super) fn old_arguments(&self, address: &InstanceAddress) -> Option<Arguments> {
        let identity = |instance: &Instance, attribute: Option<&str>| {
            let block = instance.full_address().of_block();
            let successor = self.successors.get(&block).and_then(|it| it.first());
            coders_identity(instance, attribute)
                .unwrap_or_else(|| successor.unwrap_or(&block).to_string())
        };
        let build = &self.old.sample;
        Some(Arguments::of(build, &counterpart(build, address)?, &mut Meanings::new(&identity)))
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
        let build = &self.new.sample;
        Some(Arguments::of(build, &counterpart(build, address)?, &mut Meanings::new(&identity)))
    }

    /// Whether its `replace_triggered_by` names a resource that the update changes.
    fn is_triggered(&self, after: &Arguments, renewed: &Renewed) -> bool {
        let Instance { module, declaration, .. } = &*after.instance;
        let triggers = declaration.references.iter();
        let triggers =
            triggers.filter(|it| it.usage == Usage::Dependency && it.argument == "lifecycle");
        let build = &self.new.sample;
        let mut targets =
            triggers.filter_map(|it| build.declarations(module).get(it.declared_name()?));
        targets.any(|target| {
            build.instances(module, target).with_stand_in().map(|it| it.full_address()).any(
                |address| {
                    let former = self.relocations[0].addresses.iter().position(|it| *it == address);
                    let before = former.and_then(|it| self.old_arguments(&self.state[it].1));
                    let both = before.zip(self.new_arguments(&address, renewed));
                    both.is_some_and(|(before, after)| !before.equals(&after))
                },
            )
        })
    }
}

fn destruction(moves: &Moves<'_>, address: &InstanceAddress) -> Fate {
    if moves.is_given_up(address) { Fate::GivenUp } else { Fate::Destroyed(None) }
}

/// An agent has a new token at every build. All else of Coder's is the same under any name.
fn coders_identity(instance: &Instance, attribute: Option<&str>) -> Option<String> {
    let name = &instance.declaration.name;
    let is_token = name.is(CoderType::Agent) && attribute == Some("token");
    name.is_coder_block().then(|| if is_token { Meaning::FRESH } else { "" }.to_owned())
}
