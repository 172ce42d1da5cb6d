//! All that is kept of a plan, in the shape that the cache stores.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
use serde_json::Value as Json;
use smol_str::SmolStr;

use super::secrets::Secrets;
use crate::{
    address::InstanceKey,
    coder::{PlannedRule, order::Triggers},
    model::Name,
};

/// One module instance. The maps go by the blocks' names, and `None` is a value that is not kept.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Record {
    pub(crate) calls: BTreeMap<SmolStr, ByKey<Record>>,
    pub(crate) scripts: BTreeMap<SmolStr, ByKey<Option<Triggers>>>,
    pub(crate) orders: BTreeMap<SmolStr, ByKey<Option<Vec<PlannedRule>>>>,
    /// Whether it has a `coder_provisioner`.
    pub(crate) reads_provisioner: bool,
    /// Whether it lacks a block whose keys were secret.
    pub(crate) has_omissions: bool,
}

impl Record {
    /// Whether it, or a module below it, passes the test.
    pub(crate) fn any(&self, test: fn(&Record) -> bool) -> bool {
        test(self) || self.children().any(|child| child.any(test))
    }

    pub(crate) fn children(&self) -> impl Iterator<Item = &Record> {
        self.calls.values().flat_map(|call| call.0.values())
    }

    /// Returns `None` for a block that is not recorded.
    pub(crate) fn keys_of(&self, block: &Name) -> Option<BTreeSet<&InstanceKey>> {
        Some(match block {
            Name::Call(label) => self.calls.get(label)?.0.keys().collect(),
            _ if block.is_script() => self.scripts.get(block.label())?.0.keys().collect(),
            _ if block.is_script_order() => self.orders.get(block.label())?.0.keys().collect(),
            _ => return None,
        })
    }

    pub(crate) fn script_count(&self) -> usize {
        let own = self.scripts.values().map(|block| block.0.len());
        own.chain(self.children().map(Record::script_count)).sum()
    }

    /// The engines lose the mark of a secret that passes through a provider or `nonsensitive`.
    pub(crate) fn forget(&mut self, secrets: &Secrets) {
        let size = |it: &Record| it.calls.len() + it.scripts.len() + it.orders.len();
        let before = size(self);
        self.calls.retain(|_, it| !it.reveal(secrets));
        self.scripts.retain(|_, it| !it.reveal(secrets));
        self.orders.retain(|_, it| !it.reveal(secrets));
        self.has_omissions = size(self) < before;

        for rules in self.orders.values_mut().flat_map(|block| block.0.values_mut()) {
            rules.take_if(|rules| {
                let selectors = rules.iter().flat_map(|rule| rule.run.iter().chain(&rule.after));
                selectors.flatten().any(|selector| secrets.are_in(selector))
            });
        }
        let children = self.calls.values_mut().flat_map(|call| call.0.values_mut());
        children.for_each(|child| child.forget(secrets));
    }
}

/// A map that is stored as pairs, with each key written as a plan's `index`.
#[derive(Debug, Clone, Default)]
pub(crate) struct ByKey<T>(pub(crate) BTreeMap<InstanceKey, T>);

impl<T> ByKey<T> {
    fn reveal(&self, secrets: &Secrets) -> bool {
        self.0.keys().any(|key| matches!(key, InstanceKey::Name(name) if secrets.are_in(name)))
    }
}

pub(crate) fn key_of(index: &Json) -> Option<InstanceKey> {
    match index {
        Json::Null => Some(InstanceKey::None),
        Json::String(name) => Some(InstanceKey::Name(name.into())),
        number => number.as_u64().map(InstanceKey::Index),
    }
}

impl<T: Serialize> Serialize for ByKey<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let index = |key: &InstanceKey| match key {
            InstanceKey::None => Json::Null,
            InstanceKey::Index(index) => Json::from(*index),
            InstanceKey::Name(name) => Json::from(name.as_str()),
        };
        serializer.collect_seq(self.0.iter().map(|(key, value)| (index(key), value)))
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for ByKey<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let pairs = Vec::<(Json, T)>::deserialize(deserializer)?.into_iter();
        let instances: Option<_> = pairs.map(|(index, it)| Some((key_of(&index)?, it))).collect();
        instances.map(ByKey).ok_or_else(|| D::Error::custom("expected an instance key"))
    }
}
