//! Presets, and whether their values suit the parameters.

use std::sync::Arc;

use itertools::Itertools;

use super::{
    Fault, Push, Stage, fixes, is_null, is_true, nested, parameters::Objection, quoted, repeats,
    schedules, title,
};
use crate::{
    build::{Argument, BlockView},
    certainty::{Assumption, InputOrigin},
    coder::{Build, Choice, DeclaredNames, Form, Scenario},
    diagnostics::{Code, Fix, language::repetition::check_limits},
    eval::{Data, Entries},
    schema::CoderType,
    syntax::{Expr, ObjectItem},
    text::{Span, nearest_name},
};

/// Each preset takes an evaluation of its own.
const MAX_EVALUATED: usize = 256;

pub(in crate::diagnostics) fn check(push: &mut Push<'_, '_>) {
    let presets = push.blocks(CoderType::Preset);
    if presets.is_empty() {
        return;
    }
    push.require_distinct(Code::DuplicatePresetName, &presets, "name");
    let defaults = presets.iter().map(|it| (it, it.argument("default")));
    let defaults = defaults.filter(|(_, default)| is_true(default)).map(|it| ((), it));
    for ((), (first, taken), (block, default)) in repeats(defaults) {
        let problem = format!("{} is the default preset too", title(first));
        let fault = Fault::of(Code::MultipleDefaultPresets, &default, problem)
            .remedy("keep one")
            .fixed_by(fixes::remove(block, &default));
        push.add(block, fault.clashing_with(first, &taken));
    }
    for block in &presets {
        schedules::check(push, block);
    }

    if let Some(block) = presets.get(MAX_EVALUATED) {
        let message =
            format!("coder-ls checks the values of the first {MAX_EVALUATED} presets only");
        push.report.add(block.node(), Fault::at(Code::InputLimit, &block.span, message));
    }
    let declared = DeclaredNames::of(push.evaluation, CoderType::Parameter);
    let defaults = Scenario::default();
    let mut build = Build::new(push.evaluation.root, &defaults);
    for preset in presets.iter().take(MAX_EVALUATED).filter_map(Preset::new) {
        if declared.is_complete && push.is_template() {
            preset.check_names(push, &declared);
        }
        preset.check_values(&mut build, push);
    }
}

struct Preset<'a> {
    block: &'a BlockView<'a>,
    parameters: Argument,
    values: Arc<Entries>,
    /// Present when Coder builds workspaces from the preset unattended.
    prebuilds: Option<Argument>,
}

impl<'a> Preset<'a> {
    /// `None` where it is unknown which parameters the preset sets.
    fn new(block: &'a BlockView<'a>) -> Option<Preset<'a>> {
        let parameters = block.argument("parameters");
        let values = match &parameters.evaluated.value.data {
            _ if parameters.evaluated.value.is_secret() => return None,
            Data::Object(values) | Data::Map(_, values) => Arc::clone(values),
            Data::Null(_) => Arc::default(),
            _ => return None,
        };
        let prebuilds = nested(block, "prebuilds").pop().map(|it| it.argument("instances"));
        let prebuilds = prebuilds.filter(|it| it.integer().is_some_and(|count| count > 0));
        Some(Preset { block, parameters, values, prebuilds })
    }

    fn check_names(&self, push: &mut Push<'_, '_>, declared: &DeclaredNames<'_>) {
        let names = declared.known.iter().map(|(name, _)| &**name).collect_vec();
        for key in self.values.keys().filter(|key| !names.contains(&key.as_str())) {
            let labelled = declared.known.iter().find(|(_, block)| block.span.text() == key);
            let meant = labelled.map(|(name, _)| &**name);
            let meant = meant.or_else(|| nearest_name(key, names.iter().copied()));
            let written = self.item(key).map(|item| &item.key);
            let problem = format!("no parameter has the `name` {}", quoted(key));
            let fault =
                self.fault(Code::UnknownPresetParameter, written, problem, "Coder ignores it");
            let fault = match meant {
                Some(meant) => fault.remedy(format!("did you mean {}?", quoted(meant))).fixed_by(
                    self.rewrite(written.filter(|_| !self.values.contains_key(meant)), meant),
                ),
                None => fault,
            };
            push.add(self.block, fault);
        }
    }

    /// Options and whole parameters can depend on what the preset sets.
    fn check_values(&self, build: &mut Build<'_>, push: &mut Push<'_, '_>) {
        let Some(preset) = self.block.argument("name").known_text() else { return };
        let choices = self.values.iter().filter_map(|(name, value)| {
            let value = self.parameters.text_of(value).transpose()?;
            Some((name.clone(), Choice { value, origin: InputOrigin::Preset((*preset).into()) }))
        });
        build.choose(choices.collect(), None);
        for (name, parameter) in build.parameters() {
            let fault = match build.scenario().parameters.get(&*name) {
                Some(Choice { value: Ok(value), .. }) => self.value_fault(&name, value, &parameter),
                Some(_) => None,
                None => self.omission_fault(&name, &parameter),
            };
            if let Some(fault) = fault {
                let fault = fault.pointing(
                    parameter.node(),
                    &parameter.span,
                    "the parameter is declared here",
                );
                push.add(self.block, fault.assuming(&parameter.basis));
            }
        }
        check_limits(build, &format!("a build with the preset `{preset}`"), push.report);
    }

    fn value_fault(&self, name: &str, value: &str, parameter: &BlockView<'_>) -> Option<Fault> {
        let form = Form::of(parameter);
        let Objection { clause, remedy, meant, basis, .. } = Objection::to(value, &form)?;
        let written = self.item(name).map(|item| &item.value);
        let problem = format!("{} for `{name}` {clause}", form.shown(value));
        let fault = self
            .fault(Code::InvalidPresetValue, written, problem, "a workspace with this preset fails")
            .fixed_by(meant.and_then(|it| self.rewrite(written, &it)));
        Some(remedy.into_iter().fold(fault.assuming(&basis), Fault::remedy))
    }

    fn omission_fault(&self, name: &str, parameter: &BlockView<'_>) -> Option<Fault> {
        let (instances, default) = (self.prebuilds.as_ref()?, parameter.argument("default"));
        let problem = match default.known_text() {
            _ if is_null(&default) => format!("prebuilds have no value for the required `{name}`"),
            // A default that fails whatever the preset sets is the parameter's own fault.
            text => {
                let objection = Objection::to(&text?, &Form::of(parameter))?;
                let mut assumed = objection.basis.assumptions().iter();
                assumed.find(|it| {
                    matches!(it, Assumption::Parameter { origin: InputOrigin::Preset(_), .. })
                })?;
                format!("prebuilds take the default of `{name}`, which here {}", objection.clause)
            }
        };
        let fault = Fault::of(Code::IncompletePrebuildPreset, instances, problem)
            .failing(Stage::Upload)
            .remedy("set it in `parameters`");
        Some(fault.assuming(default.basis()).assuming(self.parameters.basis()))
    }

    /// The upload checks only the presets that have prebuilds. `otherwise` is what the others do.
    fn fault(&self, code: Code, written: Option<&Expr>, problem: String, otherwise: &str) -> Fault {
        let span = self.span_of(written);
        let fault = match &self.prebuilds {
            Some(_) => Fault::at(code, &span, problem).failing(Stage::Upload),
            None => {
                Fault::at(code, &span, format!("{problem}, so {otherwise}")).failing(Stage::Other)
            }
        };
        fault.assuming(self.parameters.basis())
    }

    fn item(&self, name: &str) -> Option<&ObjectItem> {
        self.block.frame.item_named(self.parameters.attribute.as_ref()?, name)
    }

    fn span_of(&self, written: Option<&Expr>) -> Span {
        let whole = &self.parameters.span;
        written.map_or_else(|| whole.clone(), |expr| whole.with_range(expr.range))
    }

    fn rewrite(&self, written: Option<&Expr>, text: &str) -> Option<Fix> {
        fixes::replace_literal(&self.parameters.span, written?, text)
    }
}
