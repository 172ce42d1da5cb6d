//! What passes the push and then misbehaves, a file per family of faults.

pub(in crate::diagnostics) mod comparisons;
pub(in crate::diagnostics) mod icons;
pub(in crate::diagnostics) mod kubernetes;
pub(in crate::diagnostics) mod machines;
pub(in crate::diagnostics) mod module_paths;
pub(in crate::diagnostics) mod persistence;
pub(in crate::diagnostics) mod replacements;
pub(in crate::diagnostics) mod tasks;
#[cfg(test)]
mod tests;
pub(in crate::diagnostics) mod unused_parameters;

use std::rc::Rc;

use super::{Code, Fault, Report};
use crate::{
    build::Instance,
    coder::{Build, BuildKind, Ownership, Root, Scenario},
    schema::Persistence,
};

/// Returns a scenario with made-up names, so that a value's basis shows which names it depends on.
fn sample(root: &Root, kind: BuildKind) -> Scenario {
    Scenario { kind, ownership: Ownership::default(), is_sample: true, ..root.scenario.clone() }
}

/// The first instance of each resource of another provider in the user's own files, if its type is
/// wanted.
fn resources(
    build: &Build<'_>,
    is_wanted: impl Fn(&Persistence) -> bool,
) -> Vec<(Rc<Instance>, &'static Persistence)> {
    let mut found = Vec::new();
    for module in
        build.certain_modules().iter().filter(|it| !build.root.tree[it.node].is_downloaded)
    {
        let declarations = build.declarations(module).declarations.iter();
        for resource in declarations.filter(|it| it.name.is_foreign_resource()) {
            let facts = resource.name.as_resource().map(|it| Persistence::of(&it.type_name));
            let Some(facts) = facts.filter(|it| is_wanted(it)) else { continue };
            let first = build.instances(module, resource).listed.first().cloned();
            found.extend(first.map(|it| (it, facts)));
        }
    }
    found
}
