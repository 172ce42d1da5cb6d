//! Picks the facts of a plan whose fingerprints still fit the files.

use std::{cell::Cell, collections::BTreeMap, time::SystemTime};

use itertools::Itertools;
use smol_str::SmolStr;

use super::{
    fingerprint::{BlockPrints, Fingerprint, Fingerprints},
    record::{ByKey, Record},
};
use crate::{
    address::InstanceKey,
    build::Node,
    certainty::{Assumption, Basis},
    coder::{Fact, Facts, PlanOrigin, PlannedBlock, PlannedCall, PlannedModule, Root},
    eval::{Data, Repetition, Value},
    model::Name,
    schema::CoderType,
};

pub(super) struct Stamped<'a> {
    pub(super) record: &'a Record,
    /// The fingerprints of the files and inputs that the plan was made from.
    pub(super) fingerprints: &'a Fingerprints,
    pub(super) origin: PlanOrigin,
    pub(super) made_at: Option<SystemTime>,
}

impl Stamped<'_> {
    pub(super) fn fresh_facts(&self, root: &Root, now: &Fingerprints) -> Facts {
        // A fact that reads the owner is fresh only if the same one is still chosen.
        let owner = match self.origin {
            PlanOrigin::Local => {
                format!("{} in the plan", root.scenario.ownership.as_planned().phrases().join(", "))
            }
            PlanOrigin::Elsewhere => "the owner that the plan was made for".to_owned(),
        };
        let fresh = FreshFacts {
            plan: self,
            root,
            now,
            modules_read_provisioner: self.record.children().any(reads_provisioner),
            bases: [false, true]
                .map(|local_provisioner| Assumption::Plan { local_provisioner }.into()),
            owner: Assumption::Ownership(owner.into()).into(),
            has_dropped: Cell::new(false),
        };
        Facts {
            root: fresh.module(self.record, ModuleFiles::Seen(root.tree.root(), "")),
            origin: self.origin,
            made_at: self.made_at,
            is_partly_stale: fresh.has_dropped.get(),
        }
    }
}

/// A plan from elsewhere is credited with the fingerprints of `root`, but for a block whose partly
/// unknown `for_each` holds a key that the plan lacks: that block has been edited since.
pub(super) fn fingerprints_for(
    record: &Record,
    root: &Root,
    mut all: Fingerprints,
) -> Fingerprints {
    let evaluation = root.evaluate();
    let mut pending = vec![(evaluation.root_module(), record)];
    while let Some((module, record)) = pending.pop() {
        for declaration in &evaluation.declarations(&module).declarations {
            let Some(planned) = record.keys_of(&declaration.name) else { continue };
            let instances = evaluation.instances(&module, declaration);
            if let Name::Call(label) = &declaration.name {
                for (key, inner) in &record.calls[label].0 {
                    let listed = instances.listed.binary_search_by(|it| it.key.cmp(key));
                    let call =
                        listed.map_or(instances.stand_in.as_ref(), |at| instances.listed.get(at));
                    let called = call.and_then(|it| evaluation.called_module(it).ok());
                    pending.extend(called.map(|called| (called, inner)));
                }
            }
            let is_new = |member: &Value| match &member.data {
                Data::String(key) => !planned.contains(&InstanceKey::Name((**key).into())),
                _ => false,
            };
            if instances.unknown.is_some()
                && let Some(for_each) = declaration.repeated_by(Repetition::ForEach)
                && let Data::Set(_, members) =
                    evaluation.frame(&module).evaluate(for_each).value.data
                && members.iter().any(is_new)
            {
                let address = format!("{}{}", root.tree.prefix(module.node), declaration.name);
                all.insert(address, BlockPrints { keys: None, content: None });
            }
        }
    }
    all
}

fn reads_provisioner(module: &Record) -> bool {
    module.any(|it| it.reads_provisioner)
}

struct FreshFacts<'a> {
    plan: &'a Stamped<'a>,
    root: &'a Root,
    now: &'a Fingerprints,
    modules_read_provisioner: bool,
    /// The facts' basis, without and with this machine as the provisioner.
    bases: [Basis; 2],
    /// Whom the plan was made for.
    owner: Basis,
    has_dropped: Cell<bool>,
}

#[derive(Clone, Copy)]
enum ModuleFiles<'a> {
    /// A module whose files are there, with the prefix of its addresses, without keys.
    Seen(&'a Node, &'a str),
    /// A place below a call whose files are missing, and whose fingerprint covers all below it.
    Unseen(&'a Basis),
}

type PrintOf = fn(&BlockPrints) -> &Option<Fingerprint>;

const KEYS: PrintOf = |prints| &prints.keys;
const CONTENT: PrintOf = |prints| &prints.content;

impl FreshFacts<'_> {
    fn module(&self, record: &Record, place: ModuleFiles<'_>) -> PlannedModule {
        let call =
            |(name, call): (&SmolStr, _)| Some((name.clone(), self.call(name, call, place)?));
        PlannedModule {
            calls: record.calls.iter().filter_map(call).collect(),
            scripts: self.blocks(&record.scripts, place, CoderType::Script.name()),
            orders: self.blocks(
                &record.orders,
                place,
                &format!("data.{}", CoderType::ScriptOrder.name()),
            ),
        }
    }

    fn blocks<T: Clone>(
        &self,
        blocks: &BTreeMap<SmolStr, ByKey<Option<T>>>,
        place: ModuleFiles<'_>,
        kind: &str,
    ) -> BTreeMap<SmolStr, PlannedBlock<Option<Fact<T>>>> {
        let block = |(name, instances): (&SmolStr, &ByKey<Option<T>>)| {
            let basis = self.basis(place, kind, name, KEYS)?;
            let content = self.basis(place, kind, name, CONTENT);
            let fact = |it: &Option<T>| Some(Fact { basis: content.clone()?, value: it.clone()? });
            let value = instances.0.iter().map(|(key, it)| (key.clone(), fact(it))).collect();
            Some((name.clone(), Fact { value, basis }))
        };
        blocks.iter().filter_map(block).collect()
    }

    fn call(
        &self,
        name: &str,
        call: &ByKey<Record>,
        place: ModuleFiles<'_>,
    ) -> Option<PlannedCall> {
        let below = |place: ModuleFiles<'_>| {
            call.0.iter().map(|(key, module)| (key.clone(), self.module(module, place))).collect()
        };
        if let ModuleFiles::Seen(caller, prefix) = place
            && let Ok(callee) = self.root.tree.callee(caller.id, &Name::Call(name.into()))
        {
            if self.root.is_orderless(callee) {
                return None;
            }
            let basis = self.basis(place, "module", name, KEYS)?;
            let value = below(ModuleFiles::Seen(callee, &format!("{prefix}module.{name}.")));
            return Some(Fact { value, basis });
        }
        if call.0.values().any(|module| module.any(|it| it.has_omissions)) {
            return None;
        }
        let basis = self.basis(place, "module", name, CONTENT)?;
        Some(Fact { value: below(ModuleFiles::Unseen(&basis)), basis })
    }

    /// Returns a fact's assumptions, if it is fresh.
    fn basis(
        &self,
        place: ModuleFiles<'_>,
        kind: &str,
        name: &str,
        pick: PrintOf,
    ) -> Option<Basis> {
        let address = match place {
            ModuleFiles::Seen(_, prefix) => format!("{prefix}{kind}.{name}"),
            ModuleFiles::Unseen(basis) => return Some(basis.clone()),
        };
        let (then, now) = (self.plan.fingerprints.get(&address), self.now.get(&address));
        match (then.map(pick), now.map(pick)) {
            // Only the plan has this block, which the analysis reports.
            (None, None) => Some(self.bases[0].clone()),
            (Some(Some(then)), Some(Some(now))) if then.hash == now.hash => {
                let is_local = self.plan.origin == PlanOrigin::Local
                    && (now.reads_provisioner || now.reads_unseen && self.modules_read_provisioner);
                let basis = self.bases[usize::from(is_local)].clone();
                Some(if now.reads_owner { basis.and(&self.owner) } else { basis })
            }
            _ => {
                self.has_dropped.set(true);
                None
            }
        }
    }
}
