//! Works out the inputs of one workspace before and after an update.
//!
//! A workspace keeps the values of its parameters, and a push keeps those of the active version's
//! variables. So a new default reaches neither.

use std::sync::Arc;

use crate::{
    build::BlockView,
    certainty::{Existence, InputOrigin, Reason, Unknown},
    coder::{Build, Choice, DeclaredNames, Root, Scenario, choices::Picks},
    eval::{self, Data, Value},
    model::Name,
    schema::CoderType,
};

/// Returns scenarios that stand for any workspace: each input that the user has not set is unknown.
pub(crate) fn for_all(old: &Root, new: &Root) -> [Scenario; 2] {
    let (mut before, import) = (Picks::default().scenario(old), old.evaluate());
    for (name, block) in DeclaredNames::of(&import, CoderType::Parameter).known {
        if !is_ephemeral(&block) {
            before.parameters.entry((*name).into()).or_insert_with(|| unknown(&name));
        }
    }
    let variables = old.module().variables().filter(|it| !old.sets_variable(it.name.label()));
    before
        .variables
        .extend(variables.map(|it| (it.name.label().clone(), unknown(&it.name.to_string()))));
    updated(old, new, before)
}

pub(crate) fn for_choice(old: &Root, new: &Root, picks: &Picks) -> [Scenario; 2] {
    updated(old, new, picks.scenario(old))
}

fn updated(old: &Root, new: &Root, mut before: Scenario) -> [Scenario; 2] {
    for (name, unknown) in old.evaluate().required_parameters() {
        before.parameters.entry(name).or_insert(unknown);
    }
    let mut after = Scenario { variables: Default::default(), ..before.clone() };
    after.parameters = new.evaluate().required_parameters();
    after.parameters.extend(new.inputs.parameters.clone());

    let (first, import) = (before.clone(), new.evaluate());
    let (build, now) = (Build::new(old, &first), DeclaredNames::of(&import, CoderType::Parameter));
    for (name, block) in DeclaredNames::of(&build, CoderType::Parameter).known {
        let Some(instance) = block.frame.instance.as_ref() else { continue };
        if block.existence == Existence::SwitchedOff {
            continue;
        } else if let Some(reset) = now.block(&name).filter(|it| is_ephemeral(it)) {
            // A value that the user has set stands for the stored value, which is dropped.
            if !is_ephemeral(&block) && !reset.argument("default").evaluated.value.is_null() {
                after.parameters.remove(&*name);
            }
            continue;
        }
        let value = text_of(&build.resource_attribute(instance, "value").value);
        // An unknown value is the same in both versions, even where a build has a sample for it.
        let choice = value.map(kept).unwrap_or_else(|| {
            before.parameters.insert((*name).into(), unknown(&name));
            unknown(&name)
        });
        after.parameters.insert((*name).into(), choice);
    }
    for variable in old.module().variables() {
        let Name::Variable(name) = &variable.name else { continue };
        let value = text_of(&build.value_of(&build.root_module(), variable).value);
        let choice = value.map(kept).unwrap_or_else(|| {
            before.variables.insert(name.clone(), unknown(&variable.name.to_string()));
            unknown(&variable.name.to_string())
        });
        after.variables.extend((!new.sets_variable(name)).then(|| (name.clone(), choice)));
    }
    [before, after]
}

fn is_ephemeral(parameter: &BlockView<'_>) -> bool {
    parameter.argument("ephemeral").flag() == Ok(Some(true))
}

/// Returns the text that Coder stores. Coder stores no null, and asks for a value instead.
fn text_of(value: &Value) -> Option<Arc<str>> {
    match &value.data {
        Data::String(text) => Some(Arc::clone(text)),
        Data::Null(_) => None,
        _ => eval::to_json(value).map(Into::into),
    }
}

fn kept(text: Arc<str>) -> Choice {
    Choice { value: Ok(text), origin: InputOrigin::Default }
}

fn unknown(input: &str) -> Choice {
    let cause = Unknown::new(Reason::DiffersBetweenWorkspaces, input, None);
    Choice { value: Err(cause), origin: InputOrigin::Default }
}
