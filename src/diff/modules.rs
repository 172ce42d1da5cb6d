//! The calls whose module cannot be read in one of the versions.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use super::Change;
use crate::{
    address::InstanceAddress,
    build::{Meaning, Meanings, RegistryCall},
    certainty::{Existence, Reason, Unknown},
    coder::{Build, BuildKind, Root, Scenario, update::kept},
    diagnostics::{Code, Severity},
    text::{Source, Span},
};

struct Call {
    /// Why its module cannot be read.
    cause: Option<Unknown>,
    /// The texts of a downloaded module.
    download: Option<Vec<Arc<Source>>>,
    of_registry: Option<RegistryCall>,
    arguments: BTreeMap<String, Option<Meaning>>,
    /// Whether some workspace has the call while it is stopped.
    persists: bool,
    place: Span,
}

pub(super) fn changes(old: &Root, new: &Root) -> Vec<Change> {
    let [before, after] = kept::for_all(old, new);
    let (before, after) = (calls(old, before), calls(new, after));
    let addresses: BTreeSet<_> = before.keys().chain(after.keys()).collect();
    addresses.into_iter().filter_map(|it| change(it, before.get(it), after.get(it))).collect()
}

fn change(address: &InstanceAddress, old: Option<&Call>, new: Option<&Call>) -> Option<Change> {
    let cause = |which, call: Option<&Call>| Some((which, call?.cause.clone()?));
    let differs =
        |name: &str| old.map(|it| it.arguments.get(name)) != new.map(|it| it.arguments.get(name));
    let has_changed = old.map(|it| &it.arguments) != new.map(|it| &it.arguments);
    let reason = match cause("old", old).or_else(|| cause("new", new)) {
        // The same call of a published module gets the same files.
        Some((_, cause)) if *cause.reason() == Reason::ModuleNotInstalled && !has_changed => {
            return None;
        }
        Some((which, cause))
            if *cause.reason() == Reason::ModuleNotInstalled
                && old.into_iter().chain(new).all(|it| it.of_registry.is_some()) =>
        {
            format!(
                "in the {which} version {cause}; `coder-ls get --against` downloads both versions"
            )
        }
        Some((which, cause)) => format!("in the {which} version {cause}"),
        None if differs("version")
            && !old?.of_registry.as_ref().is_some_and(RegistryCall::is_pinned)
            && is_same_download(old?.download.as_ref()?, new?.download.as_ref()?) =>
        {
            "the old `version` may have chosen another release than the one that is installed"
                .to_owned()
        }
        None => return None,
    };
    let (what, severity) = match old {
        Some(Call { persists: true, .. }) => ("resources", Severity::Warning),
        _ => ("parameters and scripts", Severity::Information),
    };
    let message = format!("the {what} of `{address}` were not compared, because {reason}");
    Some(
        Change::new(Code::Unknown, address, message)
            .at_most(severity)
            .at(new.map(|it| it.place.clone())),
    )
}

fn is_same_download(old: &[Arc<Source>], new: &[Arc<Source>]) -> bool {
    old.iter().map(|it| it.text()).eq(new.iter().map(|it| it.text()))
}

/// Returns the calls, keyed by their address without instance keys.
fn calls(root: &Root, scenario: Scenario) -> BTreeMap<InstanceAddress, Call> {
    let start = Build::owning(root, scenario.clone());
    let stop = Build::owning(root, Scenario { kind: BuildKind::Stop, ..scenario });
    let is_there = |it: &Existence| *it != Existence::SwitchedOff;
    let mut found = BTreeMap::new();
    for module in start.modules_where(is_there) {
        for declaration in start.declarations(&module).calls() {
            let instances = start.instances(&module, declaration);
            let Some(instance) = instances.with_stand_in().find(|it| is_there(&it.existence))
            else {
                continue;
            };
            let (view, mut meanings) = (start.view(instance), Meanings::default());
            let arguments = view.block.body.attributes.iter();
            let arguments = arguments
                .map(|it| (it.name.text.to_string(), meanings.of_attribute(&view.frame, it)));
            let (address, callee) = (
                instance.full_address().of_block(),
                root.tree.callee(module.node, &declaration.name),
            );
            let call = Call {
                download: callee
                    .as_ref()
                    .ok()
                    .filter(|it| it.is_downloaded)
                    .map(|it| it.module.files.iter().map(|it| Arc::clone(&it.source)).collect()),
                cause: callee.err(),
                of_registry: root.tree[module.node].registry_calls.get(&declaration.name).cloned(),
                arguments: arguments.collect(),
                persists: stop.instances_like(&address).iter().any(|it| is_there(&it.existence)),
                place: root
                    .tree
                    .nearest_own_call(module.node)
                    .unwrap_or_else(|| declaration.name_span()),
            };
            found.entry(address).or_insert(call);
        }
    }
    found
}
