//! The calls whose module cannot be read in one of the versions, and which have changed.

use std::collections::BTreeMap;

use super::{Change, ChangeKind};
use crate::{
    build::{Callee, Meanings},
    certainty::{Existence, Unknown},
    coder::{Build, BuildKind, Root, Scenario},
};

struct Call {
    cause: Option<Unknown>,
    /// Empty for one that exists only while a workspace runs.
    arguments: BTreeMap<String, Option<String>>,
}

pub(super) fn changes(old: &Root, new: &Root) -> Vec<Change> {
    let (before, after) = (calls(old), calls(new));
    let unknown = before.iter().filter(|(_, it)| !it.arguments.is_empty()).filter_map(|(address, call)| {
        let now = after.get(address);
        let (which, cause) = call.cause.as_ref().map(|it| ("old", it)).or_else(|| Some(("new", now?.cause.as_ref()?)))?;
        now.is_none_or(|it| it.arguments != call.arguments).then(|| {
            let message = format!("`{address}` has changed, and its resources were not compared, because in the {which} version {cause}");
            Change::new(ChangeKind::Unknown, address, message)
        })
    });
    unknown.collect()
}

/// As a stop build has them, by their address without keys.
fn calls(root: &Root) -> BTreeMap<String, Call> {
    let scenario = Scenario { kind: BuildKind::Stop, is_sample: true, ..root.scenario.clone() };
    let (build, mut found) = (Build::new(root, &scenario), BTreeMap::new());
    for module in build.modules_where(|_| true) {
        for declaration in build.declarations(&module).calls() {
            let cause = match root.tree[module.node].callees.get(&declaration.name) {
                Some(Callee::Opaque { cause, .. }) => Some(cause.clone()),
                _ => None,
            };
            let instances = build.instances(&module, declaration);
            let instance = instances
                .with_stand_in()
                .next()
                .filter(|it| it.existence != Existence::SwitchedOff);
            let (view, mut meanings) = (instance.map(|it| build.view(it)), Meanings::default());
            let arguments = view
                .iter()
                .flat_map(|view| view.block.body.attributes.iter().map(move |it| (view, it)));
            let arguments = arguments.map(|(view, it)| {
                (it.name.text.to_string(), meanings.of(&view.frame, &it.value, it.source()))
            });
            let address = format!("{}{}", root.tree.prefix(module.node), declaration.name);
            found.entry(address).or_insert(Call { cause, arguments: arguments.collect() });
        }
    }
    found
}
