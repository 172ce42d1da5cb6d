//! The value of a `coder_parameter`: chosen, set by a preset, or its default. Always a string.

use std::{collections::BTreeMap, rc::Rc, sync::Arc};

use smol_str::SmolStr;

use super::{BlockView, Evaluation, Instance, Root, Scenario};
use crate::{
    certainty::{Assumption, InputOrigin, Known, Reason},
    eval::{Data, Marks, Type, Value},
    schema::CoderType,
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Choice {
    pub(crate) value: Known<Arc<str>>,
    pub(crate) origin: InputOrigin,
}

impl Root {
    /// A start build with a preset, under the parameters that the user chose.
    pub(crate) fn scenario_for(&self, preset: Option<&str>) -> Scenario {
        let mut scenario =
            Scenario { parameters: self.inputs.parameters.clone(), ..Scenario::default() };
        let Some(preset) = preset else { return scenario };
        match Evaluation::new(self, &Scenario::default()).preset_parameters(preset) {
            Ok(mut parameters) => {
                let is_weaker = |name: &SmolStr, choice: &Choice| {
                    choice.origin == InputOrigin::Plan && parameters.contains_key(name)
                };
                scenario.parameters.retain(|name, choice| !is_weaker(name, choice));
                parameters.append(&mut scenario.parameters);
                scenario.parameters = parameters;
            }
            Err(cause) => scenario.unknown_preset = Some(cause),
        }
        scenario
    }
}

impl BlockView<'_> {
    /// Whether Coder's form hides what is typed for this `coder_parameter`.
    pub(crate) fn masks_input(&self) -> bool {
        let styling = self.argument("styling");
        match styling.text() {
            Ok(text) => text.is_some_and(|it| Self::is_masking_style(&it)),
            // A placeholder often names the owner, which leaves the whole text unknown.
            Err(_) => styling.span.text().contains("mask_input"),
        }
    }

    pub(crate) fn is_masking_style(styling: &str) -> bool {
        serde_json::from_str::<serde_json::Value>(styling).is_ok_and(|it| it["mask_input"] == true)
    }
}

impl Evaluation<'_> {
    /// The presets that certainly exist and whose `name` is known.
    pub(crate) fn presets(&self) -> Vec<(Arc<str>, BlockView<'_>)> {
        self.named_blocks(CoderType::Preset)
    }

    /// The parameters that certainly exist and whose `name` is known.
    pub(crate) fn parameters(&self) -> Vec<(Arc<str>, BlockView<'_>)> {
        self.named_blocks(CoderType::Parameter)
    }

    /// The parameters whose value anything has asked for so far, by `name`.
    pub(crate) fn parameters_read(&self) -> BTreeMap<SmolStr, Rc<Instance>> {
        self.parameters_read.borrow().clone()
    }

    fn named_blocks(&self, ty: CoderType) -> Vec<(Arc<str>, BlockView<'_>)> {
        let blocks = self.blocks_in(&self.certain_modules(), ty).into_iter();
        blocks.filter_map(|block| Some((block.argument("name").text().ok()??, block))).collect()
    }

    fn preset_parameters(&self, preset: &str) -> Known<BTreeMap<SmolStr, Choice>> {
        // Settings are shared among templates, and the import itself takes the defaults.
        let Some((_, block)) = self.presets().into_iter().find(|(name, _)| **name == *preset)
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
        Ok(entries
            .iter()
            .filter_map(|(name, value)| Some((name.clone(), choice(value)?)))
            .collect())
    }

    pub(super) fn parameter_value(&self, instance: &Rc<Instance>) -> Known<Value> {
        let block = self.view(instance);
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
            self.assume(Assumption::Parameter {
                name,
                origin: choice.origin.clone(),
                span: block.span.clone(),
            });
            // A default or a preset's value is written in the files, and is no secret.
            let is_typed = matches!(choice.origin, InputOrigin::Chosen | InputOrigin::Plan);
            let marks = Marks { tainted: is_typed && block.masks_input(), ..Marks::default() };
            return Ok(Value::string(&choice.value.clone()?).marked(marks));
        }
        if let Some(cause) = &self.scenario.unknown_preset {
            return Err(cause.clone());
        }
        let default = block.argument("default");
        self.assume(Assumption::Parameter {
            name,
            origin: InputOrigin::Default,
            span: default.span.clone(),
        });
        let value = self.read(default.evaluated.clone());
        let text = value
            .convert(&Type::String)
            .map_err(|error| default.unknown(Reason::Invalid(error.message)))?;
        // The provider computes `value`, so the engines do not carry the default's marks over.
        let marks = Marks { tainted: value.is_secret(), ..Marks::default() };
        match &text.data {
            Data::Unknown(placeholder) => Err(placeholder.cause.derived()),
            Data::Null(_) => Ok(Value::string("").marked(marks)),
            _ => Ok(Value { marks, ..text }),
        }
    }
}
