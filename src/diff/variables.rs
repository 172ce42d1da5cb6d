//! Compares the variables of a template, whose values a push takes over from the active version.

use std::collections::BTreeSet;

use super::Change;
use crate::{
    build::Meanings,
    coder::{Build, Root, choices::Picks, update::kept},
    diagnostics::{Code, Severity},
    model::Declaration,
};

pub(super) fn changes(old: &Root, new: &Root) -> Vec<Change> {
    let [before, after] = kept::for_choice(old, new, &Picks::default());
    let builds = [Build::new(old, &before), Build::new(new, &after)];
    let [before, after] = [0, 1].map(|it| builds[it].frame(&builds[it].root_module()));
    let change = |variable: &Declaration| {
        let name = &variable.name;
        let (severity, clause) = match old.module().get(name) {
            _ if new.sets_variable(name.label()) => return None,
            None if variable.is_required_variable() => (
                Severity::Information,
                "is new and has no default, so the push must give it a value".to_owned(),
            ),
            None => return None,
            Some(former) if before.breach(former).0.is_some() => return None,
            Some(_) if let Some(clause) = after.breach(variable).0.and_then(|it| it.clause()) => {
                let kept = "keeps its value from the active version";
                (
                    Severity::Error,
                    format!(
                        "{kept}, so the push fails unless it gives another; that value {clause}"
                    ),
                )
            }
            Some(former) => {
                let ty = |it: &Declaration| {
                    Some(before.type_constraint(it.block()?).ok()??.ty().clone())
                };
                let default = |it: &Declaration| {
                    Meanings::default().of_attribute(&before, it.argument("default")?)
                };
                let clause = match default(former) {
                    None if ty(former) != ty(variable) => {
                        "has another type, which its value in the active version may not fit"
                    }
                    _ if !conditions(variable).is_subset(&conditions(former)) => {
                        "has another `validation`, which its value in the active version may not fit"
                    }
                    Some(old) if default(variable).is_some_and(|new| new != old) => {
                        "has another default, which does nothing, since a push keeps the active version's value"
                    }
                    _ => return None,
                };
                (Severity::Information, clause.to_owned())
            }
        };
        let change = Change::new(Code::Variable, name, format!("`{name}` {clause}"));
        Some(change.at_most(severity).at(variable.name_span()))
    };
    new.module().variables().filter_map(|it| change(it)).collect()
}

/// Returns the conditions as they are written, ignoring spaces.
fn conditions(variable: &Declaration) -> BTreeSet<String> {
    let validations = variable.block().into_iter().flat_map(|it| it.body.blocks_of("validation"));
    let conditions = validations.filter_map(|it| it.body.attribute("condition"));
    conditions.map(|it| it.value_span().text().split_whitespace().collect()).collect()
}
