//! Hover on the name of a parameter or preset: what the form shows, and which values result.

use std::sync::Arc;

use itertools::Itertools;

use super::{Answer, Context, documentation::sentence, markdown};
use crate::{
    build::BlockView,
    coder::{
        Build, BuildKind, Inputs, Scenario,
        form::{Entry, string},
    },
    model::Name,
    schema::CoderType,
};

impl Context<'_> {
    pub(super) fn on_form(&self) -> Option<Answer> {
        let block = self.cursor.blocks.first().filter(|it| self.is_on(&it.name_span()))?;
        let declaration = self.module()?.get(&Name::of_block(block)?)?;
        let modules = self.modules();
        let views = modules.iter().flat_map(|it| self.evaluation.blocks_of(it, declaration));
        // Of several instances, the list of them says more.
        let view = views.exactly_one().ok().filter(|it| it.existence.is_certain())?;
        let paragraphs = match declaration.coder_type? {
            CoderType::Parameter => self.parameter(&view),
            CoderType::Preset => self.preset(&view)?,
            _ => return None,
        };
        Some((block.name_span().range, paragraphs))
    }

    fn parameter(&self, parameter: &BlockView<'_>) -> Vec<String> {
        let build = Build::owning(self.root, self.root.form_scenario(BuildKind::Form));
        let mut shown = build.form_blocks(CoderType::Parameter).into_iter();
        let block =
            shown.find(|it| it.address() == parameter.address() && it.existence.is_certain());
        let Some(block) = block else {
            return vec!["The form hides it, although Terraform has it.".to_owned()];
        };
        let text = |name| string(&block.argument(name));
        let name = text("name").unwrap_or_else(|| block.name().into());
        let label = markdown::code(&text("display_name").unwrap_or_else(|| Arc::clone(&name)));
        let entry = Entry::new(name, &block, build.scenario());
        let field = &entry.field;
        let is_known = field.form_type.text().is_ok()
            && (field.controls().is_some() || field.form_type.attribute.is_some());
        let control = entry.control().filter(|_| is_known);
        let control = control.map(|it| format!(" as {}", markdown::code(&it))).unwrap_or_default();
        let life = match block.argument("mutable").flag() {
            _ if entry.is("ephemeral") => " It goes back to its default with each build.",
            _ if entry.is("mutable") => " It can change later.",
            Ok(_) => " It is fixed once the workspace is made.",
            Err(_) => "",
        };
        let mut paragraphs = vec![format!("The form shows {label}{control}.{life}")];
        paragraphs.extend(text("description").map(|it| sentence(&it)));
        if !field.options.is_empty() {
            let options = field.options.iter().map(|(option, value)| {
                let name = markdown::code(&option.argument("name").evaluated.value.to_string());
                format!("{name} gives {}", markdown::code(&value.evaluated.value.to_string()))
            });
            paragraphs.push(markdown::list(options, field.options.len()));
        }
        if !field.has_all_options {
            paragraphs.push("There may be more options.".to_owned());
        }
        if entry.is_required() {
            paragraphs.push("It has no default, so the user must give a value.".to_owned());
        } else if entry.value == Ok(None) {
            paragraphs
                .push("The form has no value for its default, so it starts empty.".to_owned());
        }
        paragraphs
            .extend(value(self.evaluation, parameter).map(|it| markdown::assignment("value", &it)));
        paragraphs
    }

    fn preset(&self, preset: &BlockView<'_>) -> Option<Vec<String>> {
        let name = preset.argument("name").known_text()?;
        let inputs = Inputs { parameters: Default::default(), ..self.root.inputs.clone() };
        let scenario = Scenario::chosen(self.root, self.root.role, &inputs, Some(&name));
        let build = Build::new(self.root, &scenario);
        let parameters = build.parameters();
        let values = parameters.iter().filter_map(|(name, block)| {
            let origin =
                if scenario.parameters.contains_key(&**name) { "" } else { ", its default" };
            Some(format!(
                "{} is {}{origin}",
                markdown::code(name),
                markdown::code(&value(&build, block)?)
            ))
        });
        let values = values.collect_vec();
        let is_default = preset.argument("default").flag() == Ok(Some(true));
        let rank = if is_default { ", and starts with it" } else { "" };
        let title = format!("The form offers the preset {}{rank}.", markdown::code(&name));
        let (total, list) = (values.len(), values.into_iter());
        Some([title].into_iter().chain((total > 0).then(|| markdown::list(list, total))).collect())
    }
}

/// As a reference reads it, so that a secret stays one.
fn value(build: &Build<'_>, parameter: &BlockView<'_>) -> Option<String> {
    Some(build.resource_attribute(parameter.frame.instance.as_ref()?, "value").value.to_string())
}
