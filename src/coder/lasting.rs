//! What becomes of the resources that outlive a stop, when a workspace is updated to another version.
//!
//! Coder's own resources hold nothing, and do not count.

mod arguments;
mod rescue;

use std::{collections::BTreeSet, rc::Rc, sync::Arc};

use itertools::Itertools;

pub(crate) use self::rescue::Rescue;
use super::{Build, BuildKind, Choice, Root, Scenario};
use crate::{
    address::{InstanceAddress, ResourceAddress, ResourceMode},
    build::{Instance, Moves},
    certainty::{Existence, InputOrigin, Unknown},
    engine::{Dialect, Engine},
    text::Span,
};

pub(crate) struct Outcome {
    /// In the old version.
    pub(crate) address: InstanceAddress,
    /// Where the new version's moves take it.
    relocated: InstanceAddress,
    pub(crate) fate: Fate,
    /// `None` for the defaults.
    pub(crate) preset: Option<Arc<str>>,
    /// Where its block is in the new version, if that has one.
    pub(crate) place: Option<Span>,
    pub(crate) old_place: Span,
}

pub(crate) enum Fate {
    Destroyed {
        rescue: Option<Rescue>,
        doubt: Option<Doubt>,
    },
    LostOnStop {
        doubt: Option<Doubt>,
    },
    /// With the arguments that have changed.
    MayBeReplaced(Vec<String>),
    Unknown(Unknown),
}

pub(crate) enum Doubt {
    /// The other engine keeps it.
    OnlyUnder(Engine),
    /// It is unknown which workspaces have it.
    Existence(Unknown),
}

/// By the words of its type, since no schema tells. An image, a key or a rule is made again unharmed.
pub(crate) fn holds_data(resource: &ResourceAddress) -> bool {
    const HOLDERS: &str = "bucket claim cluster container data database db disk domain droplet ebs \
        filesystem group instance lxc machine namespace qemu server share stateful storage system vm volume";
    const PARTS: &str =
        "acl attachment binding image policy profile rule security state subnet target";

    let has = |list: &str| {
        resource.type_name.split('_').skip(1).any(|it| list.split(' ').any(|word| word == it))
    };
    resource.mode == ResourceMode::Managed && has(HOLDERS) && !has(PARTS)
}

/// Under the defaults and each preset of the old version; each fate of a resource once.
pub(crate) fn outcomes(old: &Root, new: &Root) -> Vec<Outcome> {
    let presets = old.evaluate().presets().into_iter().map(|it| Some(it.0)).collect_vec();
    let chosen = old.inputs.preset.as_deref().map(Arc::from);
    let all = [chosen].into_iter().chain(presets).unique().flat_map(|preset| {
        let [before, after] = scenarios(old, new, preset.as_deref()).map(Scenarios::new);
        let (old, new) = (Version::new(old, &before), Version::new(new, &after));
        Update { old: &old, new: &new, preset }.outcomes()
    });
    all.unique_by(|it| (it.address.clone(), std::mem::discriminant(&it.fate))).collect()
}

/// A workspace keeps the values of its parameters, so a new default never reaches it.
fn scenarios(old: &Root, new: &Root, preset: Option<&str>) -> [Scenario; 2] {
    let mut before = Scenario::chosen(old, old.role, &old.inputs, preset);
    before.parameters =
        old.evaluate().required_parameters().into_iter().chain(before.parameters).collect();
    let mut after = Scenario { parameters: new.evaluate().required_parameters(), ..before.clone() };
    for (name, block) in Build::new(old, &before).parameters() {
        let default = || Choice {
            value: block.argument("default").text().map(Option::unwrap_or_default),
            origin: InputOrigin::Default,
        };
        if block.argument("ephemeral").flag() != Ok(Some(true)) {
            let value = before.parameters.get(&*name).cloned().unwrap_or_else(default);
            after.parameters.insert((*name).into(), value);
        }
    }
    [before, after]
}

struct Scenarios {
    start: Scenario,
    stop: Scenario,
    sample: Scenario,
}

impl Scenarios {
    fn new(start: Scenario) -> Scenarios {
        let stop = Scenario { kind: BuildKind::Stop, ..start.clone() };
        Scenarios { sample: Scenario { is_sample: true, ..start.clone() }, start, stop }
    }
}

struct Version<'a> {
    start: Build<'a>,
    stop: Build<'a>,
    sample: Build<'a>,
}

impl<'a> Version<'a> {
    fn new(root: &'a Root, Scenarios { start, stop, sample }: &'a Scenarios) -> Version<'a> {
        let [start, stop, sample] = [start, stop, sample].map(|it| Build::new(root, it));
        Version { start, stop, sample }
    }

    /// Of a running workspace, with the stand-ins of blocks whose instances are unknown.
    fn resources(&self) -> Vec<Rc<Instance>> {
        let mut found = Vec::new();
        for module in self.start.modules_where(|it| *it != Existence::SwitchedOff) {
            let declarations = self.start.declarations(&module).declarations.iter();
            for declaration in declarations.filter(|it| it.name.is_foreign_resource()) {
                let instances = self.start.instances(&module, declaration);
                let existing =
                    instances.with_stand_in().filter(|it| it.existence != Existence::SwitchedOff);
                found.extend(existing.cloned());
            }
        }
        found
    }

    fn may_last(&self, address: &InstanceAddress) -> bool {
        !matches!(self.stop.instance_at(address), Ok(None))
    }
}

struct Update<'a> {
    old: &'a Version<'a>,
    new: &'a Version<'a>,
    preset: Option<Arc<str>>,
}

/// What one engine makes of a state.
struct Relocation<'a> {
    engine: Engine,
    moves: Moves<'a>,
    addresses: Vec<InstanceAddress>,
}

impl Update<'_> {
    fn outcomes(&self) -> Vec<Outcome> {
        let (root, resources) = (self.new.start.root, self.old.resources());
        let state = resources.iter().map(|it| it.full_address()).collect_vec();
        let engines =
            [Engine::Terraform, Engine::Tofu].into_iter().filter(|it| root.dialect.allows(*it));
        let relocations = engines.map(|engine| {
            let moves = Moves::new(&root.tree, Dialect::Only(engine));
            Relocation { engine, addresses: moves.apply(state.clone()), moves }
        });
        let relocations = relocations.collect_vec();
        let mut outcomes = Vec::new();
        for (index, (instance, address)) in resources.iter().zip(state).enumerate() {
            let Some(fate) = self.fate(instance, &address, index, &relocations) else { continue };
            let place = self.new.start.root.declaration_at(&relocations[0].addresses[index]);
            outcomes.push(Outcome {
                address,
                relocated: relocations[0].addresses[index].clone(),
                fate,
                preset: self.preset.clone(),
                place: place.map(|it| it.name_span()),
                old_place: instance.declaration.name_span(),
            });
        }
        let taken: BTreeSet<_> = relocations[0].addresses.iter().collect();
        rescue::attach(self, &taken, &mut outcomes);
        outcomes
    }

    /// `None` where nothing happens to it that matters.
    fn fate(
        &self,
        instance: &Rc<Instance>,
        address: &InstanceAddress,
        index: usize,
        relocations: &[Relocation<'_>],
    ) -> Option<Fate> {
        let stopped = self.old.stop.instance_at(address);
        let unsure = instance.existence.doubt().cloned().or(stopped.clone().err());
        if let Ok(None) = stopped {
            return None;
        }
        let losses = relocations.iter().map(|it| match &unsure {
            Some(cause) => self.doubtful_loss(instance, it, &it.addresses[index], cause),
            None => self.loss(&it.moves, &it.addresses[index]),
        });
        let losses = relocations
            .iter()
            .zip(losses)
            .filter_map(|(it, loss)| Some((it.engine, loss?)))
            .collect_vec();
        let is_certain = losses.len() == relocations.len();
        match losses.into_iter().next() {
            Some((engine, mut fate)) => {
                if let Fate::Destroyed { doubt, .. } | Fate::LostOnStop { doubt } = &mut fate {
                    *doubt = unsure
                        .map(Doubt::Existence)
                        .or((!is_certain).then_some(Doubt::OnlyUnder(engine)));
                }
                Some(fate)
            }
            None => {
                let changed = arguments::changed(self, address, &relocations[0].addresses[index]);
                (!changed.is_empty()).then_some(Fate::MayBeReplaced(changed))
            }
        }
    }

    fn loss(&self, moves: &Moves<'_>, address: &InstanceAddress) -> Option<Fate> {
        match [&self.new.start, &self.new.stop].map(|it| it.instance_at(address)) {
            [Ok(None), _] if moves.is_spared(address) => None,
            [Ok(None), _] => Some(Fate::Destroyed { rescue: None, doubt: None }),
            [_, Ok(None)] => Some(Fate::LostOnStop { doubt: None }),
            [Err(cause), _] | [_, Err(cause)] => Some(Fate::Unknown(cause)),
            [Ok(Some(_)), Ok(Some(_))] => None,
        }
    }

    /// For a block whose old instances are unknown. If what decides them is the same, so are they.
    fn doubtful_loss(
        &self,
        instance: &Rc<Instance>,
        relocation: &Relocation<'_>,
        address: &InstanceAddress,
        cause: &Unknown,
    ) -> Option<Fate> {
        if relocation.moves.is_orphan(address) {
            return Some(Fate::Destroyed { rescue: None, doubt: None });
        }
        let is_same = |old: &Build<'_>, new| {
            arguments::repetition(old, &instance.full_address())
                == arguments::repetition(new, address)
        };
        let is_kept =
            is_same(&self.old.start, &self.new.start) && is_same(&self.old.stop, &self.new.stop);
        let now = [&self.new.start, &self.new.stop].map(|it| it.instance_at(address));
        let is_stopped = matches!(now, [Err(_), Ok(None)]);
        match is_kept || relocation.moves.is_spared(address) {
            true => None,
            false if is_stopped => Some(Fate::LostOnStop { doubt: None }),
            false => Some(Fate::Unknown(cause.clone())),
        }
    }
}
