//! Hover on the name of a parameter or preset: what the form shows, and which values result.

use itertools::Itertools;

use super::{Answer, Context, documentation::sentence, markdown};
use crate::{
    build::BlockView,
    coder::{Build, Field, Inputs, Scenario},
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
        let (field, text) = (Field::of(parameter), |name| parameter.argument(name).known_text());
        let is_set = |name| parameter.argument(name).flag() == Ok(Some(true));
        let label = text("display_name").or_else(|| text("name"));
        let label = markdown::code(label.as_deref().unwrap_or(parameter.name()));
        let control =
            control(&field).map(|it| format!(" as {}", markdown::code(&it))).unwrap_or_default();
        let life = match (is_set("ephemeral"), parameter.argument("mutable").flag()) {
            (true, _) => " It goes back to its default with each build.",
            (_, Ok(Some(true))) => " It can change later.",
            (_, Ok(_)) => " It is fixed once the workspace is made.",
            (_, Err(_)) => "",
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
        if parameter.argument("default").evaluated.value.is_null() {
            paragraphs.push("It has no default, so the user must give a value.".to_owned());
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

fn control(field: &Field<'_>) -> Option<String> {
    let written = field.form_type.text().ok()?.filter(|it| !it.is_empty());
    written.as_deref().or_else(|| Some(field.controls()?[0])).map(str::to_owned)
}
