//! The value of a `coder_parameter`: chosen, set by a preset, or its default. Always a string.

use std::{collections::BTreeMap, rc::Rc, sync::Arc};

use smol_str::SmolStr;

use super::{Build, DeclaredNames, Inputs, Role, Scenario, builds::Provisioner, form::evaluator};
use crate::{
    build::{AttributeLookup, BlockView, Configuration, Evaluation},
    certainty::{Assumption, InputOrigin, Known, Reason, Unknown},
    eval::{Data, Marks, Type, Value},
    schema::CoderType,
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Choice {
    pub(crate) value: Known<Arc<str>>,
    pub(crate) origin: InputOrigin,
}

impl Scenario {
    /// A start build with a preset, under the parameters that the user chose.
    pub(crate) fn chosen(
        configuration: &Configuration,
        role: Role,
        inputs: &Inputs,
        preset: Option<&str>,
    ) -> Scenario {
        let defaults = Scenario { ownership: inputs.ownership.clone(), ..Scenario::default() };
        let mut scenario = Scenario { parameters: inputs.parameters.clone(), ..defaults.clone() };
        let Some(preset) = preset else { return scenario };
        let evaluation = Evaluation::new(configuration, Rc::new(Provisioner::new(role, &defaults)));
        match preset_parameters(&evaluation, preset) {
            Ok(mut parameters) => {
                let is_weaker = |name: &SmolStr, choice: &Choice| {
                    choice.origin == InputOrigin::Plan && parameters.contains_key(name)
                };
                scenario.parameters.retain(|name, choice| !is_weaker(name, choice));
                parameters.append(&mut scenario.parameters);
                scenario.parameters = parameters;
            }
            Err(cause) => scenario.unknown_parameters = Some(cause),
        }
        scenario
    }
}

/// Whether Coder's form hides what is typed for a `coder_parameter`.
pub(crate) fn masks_input(parameter: &BlockView<'_>) -> bool {
    let styling = parameter.argument("styling");
    match styling.text() {
        Ok(text) => text.is_some_and(|it| is_masking_style(&it)),
        // A placeholder often names the owner, which leaves the whole text unknown.
        Err(_) => styling.span.text().contains("mask_input"),
    }
}

/// A value of a parameter, as a secret if the form would hide it.
pub(crate) fn masked(parameter: &BlockView<'_>, value: Value) -> Value {
    let is_empty = value.is_null() || matches!(&value.data, Data::String(it) if it.is_empty());
    value.marked(Marks { tainted: !is_empty && masks_input(parameter), ..Marks::default() })
}

/// Marks the values in a preset's `parameters` as secret where the form would hide them.
pub(super) fn masked_by_name(evaluation: &Evaluation<'_>, values: Value) -> Value {
    let Data::Map(ty, entries) = &values.data else { return values };
    let declared = DeclaredNames::of(evaluation, CoderType::Parameter).known;
    let entries = entries.iter().map(|(name, value)| {
        let namesakes = declared.iter().filter(|it| *it.0 == **name);
        (name.clone(), namesakes.fold(value.clone(), |value, it| masked(&it.1, value)))
    });
    Value::from(Data::Map(ty.clone(), Arc::new(entries.collect()))).marked(values.marks)
}

pub(crate) fn is_masking_style(styling: &str) -> bool {
    serde_json::from_str::<serde_json::Value>(styling).is_ok_and(|it| it["mask_input"] == true)
}

impl Build<'_> {
    /// The presets that certainly exist and whose `name` is known.
    pub(crate) fn presets(&self) -> Vec<(Arc<str>, BlockView<'_>)> {
        named_blocks(self, CoderType::Preset)
    }

    /// Returns the parameters without a default, each with an unknown value. Only an import treats
    /// them as "".
    pub(crate) fn required_parameters(&self) -> BTreeMap<SmolStr, Choice> {
        let declared = DeclaredNames::of(self, CoderType::Parameter).known.into_iter();
        let required = declared.filter(|(_, it)| it.argument("default").evaluated.value.is_null());
        let unknown = |(name, block): (Arc<str>, BlockView<'_>)| {
            let cause = Unknown::new(Reason::DiffersBetweenWorkspaces, &*name, Some(block.span));
            (SmolStr::new(name), Choice { value: Err(cause), origin: InputOrigin::Default })
        };
        required.map(unknown).collect()
    }

    /// The parameters that certainly exist and whose `name` is known.
    pub(crate) fn parameters(&self) -> Vec<(Arc<str>, BlockView<'_>)> {
        named_blocks(self, CoderType::Parameter)
    }
}

fn named_blocks<'a>(
    evaluation: &'a Evaluation<'a>,
    ty: CoderType,
) -> Vec<(Arc<str>, BlockView<'a>)> {
    let blocks = evaluation.blocks_in(&evaluation.certain_modules(), ty).into_iter();
    blocks.filter_map(|block| Some((block.argument("name").text().ok()??, block))).collect()
}

fn preset_parameters(
    evaluation: &Evaluation<'_>,
    preset: &str,
) -> Known<BTreeMap<SmolStr, Choice>> {
    // Settings are shared among templates, and the import itself takes the defaults.
    let Some((_, block)) =
        named_blocks(evaluation, CoderType::Preset).into_iter().find(|(name, _)| **name == *preset)
    else {
        return Ok(BTreeMap::new());
    };
    let argument = block.argument("parameters");
    let map = argument.reveal(&argument.evaluated.value, &Type::Map(Type::String.into()))?;
    let Data::Map(_, entries) = map.data else { return Ok(BTreeMap::new()) };
    let choice = |value| {
        let value = argument.text_of(value).transpose()?;
        Some(Choice { value, origin: InputOrigin::Preset(preset.into()) })
    };
    Ok(entries.iter().filter_map(|(name, value)| Some((name.clone(), choice(value)?))).collect())
}

impl Provisioner<'_> {
    pub(super) fn parameter_value(&self, lookup: &AttributeLookup<'_>) -> Known<Value> {
        let AttributeLookup { evaluation, instance, block, .. } = lookup;
        evaluation.vary();
        let name_argument = block.argument("name");
        let name = match name_argument.text() {
            Ok(Some(name)) => SmolStr::new(name),
            Err(cause) if !self.scenario.parameters.is_empty() => return Err(cause.derived()),
            _ => instance.declaration.name.label().clone(),
        };
        self.parameters_read
            .borrow_mut()
            .entry(name.clone())
            .or_insert_with(|| Rc::clone(instance));

        if let Some(choice) = self.scenario.parameters.get(&name) {
            evaluation.assume(Assumption::Parameter {
                name,
                origin: choice.origin.clone(),
                span: block.span.clone(),
            });
            return Ok(masked(block, Value::string(&choice.value.clone()?)));
        }
        if let Some(cause) = &self.scenario.unknown_parameters {
            return Err(cause.clone());
        }
        let default = block.argument("default");
        evaluation.assume(Assumption::Parameter {
            name,
            origin: InputOrigin::Default,
            span: default.span.clone(),
        });
        let value = evaluation.read(default.evaluated.clone());
        if evaluation.is_form() {
            return evaluator::untouched(lookup, &default).map(|it| masked(block, it));
        }
        let mut text = value
            .convert(&Type::String)
            .map_err(|error| default.unknown(Reason::Invalid(error.message)))?;
        // The provider computes `value`, so the engines do not carry the default's marks over.
        let marks = Marks { tainted: value.is_secret(), ..Marks::default() };
        match &text.data {
            Data::Unknown(placeholder) => Err(placeholder.cause.derived()),
            Data::Null(_) => Ok(Value::string("").marked(marks)),
            _ => {
                text.marks = marks;
                Ok(masked(block, text))
            }
        }
    }
}
