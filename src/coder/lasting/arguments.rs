//! Compares a resource's arguments in two versions, by what they come to and not by how they are
//! written.

use std::{collections::BTreeMap, rc::Rc};

use itertools::Itertools;

use super::{Update, Version};
use crate::{
    address::InstanceAddress,
    build::{BlockView, Instance, Meanings},
    coder::Build,
    model::Name,
};

/// Providers change these in place.
const IN_PLACE: [&str; 7] = [
    "annotations",
    "description",
    "metadata.labels",
    "tags",
    "tags_all",
    "timeouts",
    "wait_until_bound",
];

/// By the argument's name, after those of the blocks that it is in.
pub(super) type Arguments = BTreeMap<String, Vec<String>>;

/// Those outside `ignore_changes`.
pub(super) fn changed(
    update: &Update<'_>,
    old: &InstanceAddress,
    new: &InstanceAddress,
) -> Vec<String> {
    let (Some((_, before)), Some((instance, after))) = (of(update.old, old), of(update.new, new))
    else {
        return Vec::new();
    };
    let differs = |name: &&String| before.get(*name) != after.get(*name);
    let matters = |name: &&String| {
        let path = name.split('.').collect_vec();
        !IN_PLACE.iter().any(|it| name == it || path.contains(it))
            && !instance.declaration.ignores_changes_to(&path)
    };
    before
        .keys()
        .chain(after.keys())
        .filter(differs)
        .filter(matters)
        .sorted()
        .dedup()
        .cloned()
        .collect()
}

pub(super) fn of(
    version: &Version<'_>,
    address: &InstanceAddress,
) -> Option<(Rc<Instance>, Arguments)> {
    let instance = version.sample.instance_at(address).ok()??;
    let (mut arguments, mut meanings) = (Arguments::new(), Meanings::default());
    version.sample.view(&instance).for_each_argument(
        &mut |path, view: &BlockView<'_>, attribute| {
            let meaning = meanings.of(&view.frame, &attribute.value, attribute.source());
            arguments.entry(path.join(".")).or_default().extend(meaning);
        },
    );
    arguments.retain(|_, all| !all.is_empty());
    // Repeated blocks are mostly sets.
    arguments.values_mut().for_each(|all| all.sort());
    Some((instance, arguments))
}

/// What decides the instances of a block and of the calls around it.
pub(super) fn repetition(
    build: &Build<'_>,
    address: &InstanceAddress,
) -> Option<Vec<Option<String>>> {
    let calls = address.modules.iter().map(|it| Name::Call(it.name.clone()));
    let (mut module, mut found) = (build.root_module(), Vec::new());
    for name in calls.chain(address.resource.iter().map(|it| Name::Resource(it.0.clone()))) {
        let declaration = build.declarations(&module).get(&name)?;
        let (frame, mut meanings) = (build.frame(&module), Meanings::default());
        found.extend(
            declaration
                .repetitions
                .iter()
                .map(|(_, it)| meanings.of(&frame, &it.value, it.source())),
        );
        if let Name::Call(_) = name {
            let calls = build.instances(&module, declaration);
            module = build.called_module(calls.with_stand_in().next()?).ok()?;
        }
    }
    Some(found)
}
