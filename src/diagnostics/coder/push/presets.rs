//! Presets, and whether their values suit the parameters.

use std::{collections::BTreeMap, sync::Arc};

use smol_str::SmolStr;

use super::{
    Fault, Push, Stage, fixes, is_null, is_true, nested, parameters::Objection, quoted, repeats,
    schedules, title,
};
use crate::{
    build::{Argument, BlockView},
    certainty::{Assumption, InputOrigin, Reason, Unknown},
    coder::{
        Build, BuildKind, Choice, DeclaredNames, Field, Scenario,
        form::{Entry, Form, Problem},
    },
    diagnostics::{
        Code, Fix, Severity, coder::form::word_problem, language::repetition::check_limits,
    },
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
            .failing(Stage::Upload)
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
    if push.is_template() && presets.iter().any(|it| !nested(it, "prebuilds").is_empty()) {
        check_upload(push);
    }
    // What the upload refuses needs no second finding.
    push.report.yields = true;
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

/// The upload fills in the form with each preset that has prebuilds, and refuses any problem.
fn check_upload(push: &mut Push<'_, '_>) {
    let root = push.evaluation.root;
    let scenario = root.form_scenario(BuildKind::Upload);
    let (upload, mut filled) = (Build::new(root, &scenario), Build::new(root, &scenario));
    let declared = DeclaredNames::of(push.evaluation, CoderType::Parameter);
    let blocks = upload.blocks_in(&upload.certain_modules(), CoderType::Preset);
    for preset in blocks.iter().take(MAX_EVALUATED).filter_map(Preset::new) {
        let (Some(_), Some(mut parameters)) = (&preset.prebuilds, preset.choices()) else {
            continue;
        };
        parameters.retain(|name, _| match &preset.values[name].data {
            Data::Unknown(placeholder) => !placeholder.cause.is_withheld(),
            data => matches!(data, Data::String(_)),
        });
        filled.choose(Scenario { parameters, ..scenario.clone() });
        for fault in preset.upload_faults(&filled, &declared) {
            push.add(preset.block, fault.refused_at(Stage::Upload));
        }
    }
}

struct Preset<'a> {
    block: &'a BlockView<'a>,
    parameters: Argument,
    values: Arc<Entries>,
    /// The number of prebuilds, if Coder builds any from the preset.
    prebuilds: Option<Argument>,
}

impl<'a> Preset<'a> {
    /// Returns `None` if it is unknown which parameters the preset sets.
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

    fn choices(&self) -> Option<BTreeMap<SmolStr, Choice>> {
        let origin = InputOrigin::Preset((*self.block.argument("name").known_text()?).into());
        let choices = self.values.iter().filter_map(|(name, value)| {
            let value = self.parameters.text_of(value).transpose()?;
            Some((name.clone(), Choice { value, origin: origin.clone() }))
        });
        Some(choices.collect())
    }

    fn upload_faults(&self, filled: &Build<'_>, declared: &DeclaredNames<'_>) -> Vec<Fault> {
        let (form, tree) = (Form::of(filled), &filled.root.tree);
        let mut faults = Vec::new();
        let is_whole = form.nameless.is_empty()
            && tree.nodes().iter().all(|node| {
                let is_seen = |it| match tree.callee(node.id, it) {
                    Ok(_) => true,
                    Err(cause) => *cause.reason() == Reason::ModuleNotInstalled,
                };
                node.is_downloaded
                    || (node.module.damage.is_none() && node.callees.keys().all(is_seen))
            });
        let keys = filled.scenario().parameters.iter().filter(|it| is_whole && it.1.value.is_ok());
        for (key, _) in keys.filter(|(key, _)| form.entry(key).is_none()) {
            let cause = match declared.block(key) {
                Some(block) if tree[block.node()].is_downloaded => {
                    "its module is not downloaded yet"
                }
                Some(_) => "the preset's other values hide it",
                None if !declared.is_complete => "no module is downloaded yet",
                None => {
                    faults.push(self.name_fault(key, declared, ""));
                    continue;
                }
            };
            let problem =
                format!("prebuilds set {}, which the form lacks, as {cause}", quoted(key));
            let written = self.item(key).map(|item| &item.key);
            faults.push(
                self.fault(Code::UnknownPresetParameter, written, problem).remedy("leave it out"),
            );
        }
        for entry in form.entries.iter().filter(|it| it.block().existence.is_certain()) {
            let fault = entry.problems().first().and_then(|it| self.entry_fault(entry, it));
            faults.extend(fault.map(|it| self.about(entry.block(), it)));
        }
        faults
    }

    fn entry_fault(&self, entry: &Entry<'_>, problem: &Problem) -> Option<Fault> {
        let name = &*entry.name;
        let is_engines = |cause: Option<&Unknown>| cause.is_some_and(|it| !it.is_withheld());
        match problem {
            Problem::Refused(value) if entry.origin != InputOrigin::Default => {
                self.value_fault(name, value, entry.block(), "")
            }
            Problem::Required if self.values.get(name).is_some_and(|it| !it.is_null()) => {
                let written = self.item(name).map(|item| &item.value);
                let problem =
                    format!("Coder drops a value that is no string, and `{name}` is required");
                let fix = written.and_then(|it| fixes::quote_literal(&self.parameters.span, it));
                let fault = self.fault(Code::IncompletePrebuildPreset, written, problem);
                Some(fault.remedy("write it as a string").fixed_by(fix))
            }
            Problem::Required | Problem::Refused(_) => self.omission_fault(name, entry.block(), ""),
            // Terraform refuses these too, and they are reported at the parameter.
            Problem::BlankDefault(cause) if is_engines(Some(cause)) => None,
            Problem::OptionName(it) | Problem::OptionValue(it)
                if it.attribute.is_none() || is_engines(it.evaluated.value.first_unknown()) =>
            {
                None
            }
            Problem::Control if entry.field.withheld_options().is_none() => None,
            Problem::DuplicateOption => None,
            _ => {
                let sentence = word_problem(problem, entry);
                let problem = format!(
                    "prebuilds cannot fill in `{name}` ({})",
                    sentence.trim_end_matches('.')
                );
                Some(Fault::of(Code::IncompletePrebuildPreset, self.prebuilds.as_ref()?, problem))
            }
        }
    }

    fn check_names(&self, push: &mut Push<'_, '_>, declared: &DeclaredNames<'_>) {
        for key in self.values.keys().filter(|key| declared.block(key).is_none()) {
            let fault = self.name_fault(key, declared, ", so Coder ignores it");
            let downloaded = push.evaluation.root.tree.nodes().iter().filter(|it| it.is_downloaded);
            push.add(
                self.block,
                downloaded.map(|it| it.id).fold(fault, Fault::curable_by_release_of),
            );
        }
    }

    /// Here and below, `effect` is appended to the problem's text.
    fn name_fault(&self, key: &str, declared: &DeclaredNames<'_>, effect: &str) -> Fault {
        let names = declared.known.iter().map(|(name, _)| &**name);
        let labelled = declared.known.iter().find(|(_, block)| block.span.text() == key);
        let meant = labelled.map(|(name, _)| &**name).or_else(|| nearest_name(key, names));
        let written = self.item(key).map(|item| &item.key);
        let problem = format!("no parameter has the `name` {}{effect}", quoted(key));
        let fault = self.fault(Code::UnknownPresetParameter, written, problem);
        match meant {
            Some(meant) => fault.remedy(format!("did you mean {}?", quoted(meant))).fixed_by(
                self.rewrite(written.filter(|_| !self.values.contains_key(meant)), meant),
            ),
            None => fault,
        }
    }

    fn about(&self, parameter: &BlockView<'_>, fault: Fault) -> Fault {
        let fault =
            fault.pointing(parameter.node(), &parameter.span, "the parameter is declared here");
        fault.assuming(&parameter.basis)
    }

    /// Options and whole parameters can depend on what the preset sets.
    fn check_values(&self, build: &mut Build<'_>, push: &mut Push<'_, '_>) {
        let (Some(preset), Some(parameters)) =
            (self.block.argument("name").known_text(), self.choices())
        else {
            return;
        };
        build.choose(Scenario { parameters, ..Scenario::default() });
        for (name, parameter) in build.parameters() {
            let fault = match build.scenario().parameters.get(&*name) {
                Some(Choice { value: Ok(value), .. }) => self.value_fault(
                    &name,
                    value,
                    &parameter,
                    ", so a workspace with this preset fails",
                ),
                Some(_) => None,
                None => self.omission_fault(&name, &parameter, ", so each of them fails"),
            };
            if let Some(fault) = fault {
                push.add(self.block, self.about(&parameter, fault.at_most(Severity::Warning)));
            }
        }
        check_limits(build, &format!("a build with the preset `{preset}`"), push.report);
    }

    fn value_fault(
        &self,
        name: &str,
        value: &str,
        parameter: &BlockView<'_>,
        effect: &str,
    ) -> Option<Fault> {
        let field = Field::of(parameter);
        let Objection { clause, remedy, meant, basis, .. } = Objection::to(value, &field)?;
        let written = self.item(name).map(|item| &item.value);
        let problem = format!("{} for `{name}` {clause}{effect}", field.shown(value));
        let fault = self
            .fault(Code::InvalidPresetValue, written, problem)
            .fixed_by(meant.and_then(|it| self.rewrite(written, &it)));
        Some(remedy.into_iter().fold(fault.assuming(&basis), Fault::remedy))
    }

    fn omission_fault(&self, name: &str, parameter: &BlockView<'_>, effect: &str) -> Option<Fault> {
        let (instances, default) = (self.prebuilds.as_ref()?, parameter.argument("default"));
        let problem = match default.known_text() {
            _ if is_null(&default) => format!("prebuilds have no value for the required `{name}`"),
            // A default that fails whatever the preset sets is the parameter's own fault.
            text => {
                let objection = Objection::to(&text?, &Field::of(parameter))?;
                let mut assumed = objection.basis.assumptions().iter();
                assumed.find(|it| {
                    matches!(it, Assumption::Parameter { origin: InputOrigin::Preset(_), .. })
                })?;
                format!("prebuilds take the default of `{name}`, which here {}", objection.clause)
            }
        };
        let fault = Fault::of(Code::IncompletePrebuildPreset, instances, problem + effect)
            .failing(Stage::Other)
            .remedy("set it in `parameters`");
        Some(fault.assuming(default.basis()).assuming(self.parameters.basis()))
    }

    fn fault(&self, code: Code, written: Option<&Expr>, problem: String) -> Fault {
        let fault = Fault::at(code, &self.span_of(written), problem).failing(Stage::Other);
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
