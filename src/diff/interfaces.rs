//! The inputs and outputs that another release of a downloaded module adds, removes or changes.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use semver::Version;

use super::Change;
use crate::{
    coder::Root,
    diagnostics::Code,
    model::{Declaration, Module, Name},
    text::Span,
};

/// The arguments of a variable or an output that matter to a caller.
const CONTRACT: [&str; 5] = ["type", "default", "nullable", "sensitive", "deprecated"];

/// A downloaded module that the user's own files call.
struct Release<'a> {
    module: &'a Module,
    version: Option<&'a Version>,
    call: Span,
}

pub(super) fn changes(old: &Root, new: &Root) -> Vec<Change> {
    let earlier = releases(old);
    let changes = releases(new).into_iter().filter_map(|(address, new)| {
        let old = earlier.get(&address)?;
        let differences = differences(old.module, new.module);
        let bump = match old.version.zip(new.version) {
            Some((old, new)) => format!("goes from {old} to {new}"),
            None => "is another module".to_owned(),
        };
        let message = format!("`{address}` {bump}: {}", differences.join("; "));
        (!differences.is_empty())
            .then(|| Change::new(Code::ModuleInterface, address, message).at(new.call))
    });
    changes.collect()
}

fn releases(root: &Root) -> BTreeMap<String, Release<'_>> {
    let downloaded = root.tree.nodes().iter().filter(|it| it.is_downloaded);
    let releases = downloaded.filter_map(|node| {
        let (caller, call) = node.caller.as_ref()?;
        let caller = Some(&root.tree[*caller]).filter(|it| !it.is_downloaded)?;
        let version = caller.registry_calls.get(&call.name).and_then(|it| it.version());
        let release = Release { module: &node.module, version, call: call.name_span() };
        Some((format!("{}{}", root.tree.prefix(caller.id), call.name), release))
    });
    releases.collect()
}

/// Gives a phrase for each kind of difference, such as "new inputs `a`, `b`".
fn differences(old: &Module, new: &Module) -> Vec<String> {
    let names: BTreeSet<_> =
        old.declarations.iter().chain(&new.declarations).map(|it| &it.name).collect();
    let mut by_kind: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for name in names {
        let noun = match name {
            Name::Variable(_) => "input",
            Name::Output(_) => "output",
            _ => continue,
        };
        let (adjective, detail) = match (old.get(name), new.get(name)) {
            (Some(old), Some(new)) if let Some(detail) = difference(old, new) => {
                ("changed", detail)
            }
            (None, Some(new)) if new.is_required_variable() => ("new", " (required)".to_owned()),
            (None, Some(_)) => ("new", String::new()),
            (Some(_), None) => ("removed", String::new()),
            _ => continue,
        };
        by_kind.entry((noun, adjective)).or_default().push(format!("`{}`{detail}", name.label()));
    }
    let phrases = by_kind.into_iter().map(|((noun, adjective), names)| {
        format!(
            "{adjective} {noun}{} {}",
            if names.len() == 1 { "" } else { "s" },
            names.join(", ")
        )
    });
    phrases.collect()
}

/// Names what differs and never its value, since a default may be a secret.
fn difference(old: &Declaration, new: &Declaration) -> Option<String> {
    if new.is_required_variable() && !old.is_required_variable() {
        return Some(" (now required)".to_owned());
    }
    let written = |it: &Declaration, name| {
        it.argument(name).map(|it| it.value_span().text().split_whitespace().join(" "))
    };
    let validations = |it: &Declaration| {
        let blocks = it.block().into_iter().flat_map(|it| it.body.blocks_of("validation"));
        let conditions = blocks.filter_map(|it| it.body.attribute("condition"));
        conditions.map(|it| it.value_span().text().split_whitespace().join(" ")).collect_vec()
    };
    let arguments = CONTRACT.into_iter().filter(|name| written(old, name) != written(new, name));
    let parts =
        arguments.chain((validations(old) != validations(new)).then_some("validation")).join(", ");
    (!parts.is_empty()).then(|| format!(" ({parts})"))
}
