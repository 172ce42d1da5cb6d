//! `form-differs`: the form shows other fields, defaults, options or limits than Terraform has.

use std::{rc::Rc, sync::Arc};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Code, Fault, Report, declares, fixes, is_final, withheld};
use crate::{
    build::{Argument, BlockView, ModuleInstance, NodeId},
    certainty::{Assumption, Basis, InputOrigin},
    coder::{Build, BuildKind, Field, Root, Scenario, form::evaluator},
    eval::Data,
    model::Declaration,
    schema::CoderType,
    text::Span,
};

pub(in crate::diagnostics) fn check(import: &Build<'_>, report: &mut Report<'_>) {
    let root = import.root;
    if !declares(root, CoderType::Parameter) {
        return;
    }
    let ownership = root.scenario.ownership.as_planned();
    let untouched =
        Scenario { ownership: ownership.clone(), ..root.form_scenario(BuildKind::Form) };
    let engine = Scenario { kind: BuildKind::Choice, ownership, ..root.scenario.clone() };
    let (form, engine) = (Build::new(root, &untouched), Build::new(root, &engine));
    let submitted = Scenario { parameters: form.submitted_values(), ..untouched.clone() };
    let submitted = Build::new(root, &submitted);

    let comparison = Comparison { root, form: &form, engine: &engine };
    let mut faults = comparison.of_repetitions(&form);
    faults.extend(comparison.of_repetitions(&submitted));
    let of_engine: FxHashMap<_, _> =
        engine.form_blocks(CoderType::Parameter).into_iter().map(|it| (key(&it), it)).collect();
    for block in own_parameters(&form) {
        let counterpart = of_engine.get(&key(&block));
        let differing = counterpart.and_then(|it| comparison.of_values(&block, it));
        let all = lacking(&block, root).chain(differing).chain(mistyped(&block));
        faults.extend(all.map(|it| (block.node(), it)));
    }
    for block in own_parameters(&submitted) {
        faults.extend(mistyped(&block).into_iter().map(|it| (block.node(), it)));
    }
    for (node, fault) in faults.into_iter().unique_by(|(_, it)| it.span.clone()) {
        // The owner of the import only stands for any owner here.
        let is_made_up = |it: &Assumption| it.span().is_none();
        report.add_for_any_call(node, fault.taking_for_granted(is_made_up));
    }
}

fn own_parameters<'a>(build: &'a Build<'a>) -> impl Iterator<Item = BlockView<'a>> {
    let blocks = build.form_blocks(CoderType::Parameter).into_iter();
    blocks.filter(|it| !build.root.tree[it.node()].is_downloaded)
}

/// Identifies an instance across two builds, and tells a block's stand-in from its instances.
fn key(block: &BlockView<'_>) -> (String, bool) {
    (block.address(), block.existence.is_certain())
}

struct Comparison<'a> {
    root: &'a Root,
    form: &'a Build<'a>,
    engine: &'a Build<'a>,
}

impl Comparison<'_> {
    /// Compares the instances of parameters, and of the calls that hold some.
    fn of_repetitions(&self, form: &Build<'_>) -> Vec<(NodeId, Fault)> {
        let tree = &self.root.tree;
        let holds_parameters =
            tree.at_or_below(|it| it.module.resources(CoderType::Parameter).next().is_some());
        let of_engine: FxHashMap<_, _> =
            self.engine.certain_modules().into_iter().map(|it| (it.prefix.clone(), it)).collect();
        let mut faults = Vec::new();
        for module in form.certain_modules().iter().filter(|it| !tree[it.node].is_downloaded) {
            let Some(counterpart) = of_engine.get(&module.prefix) else { continue };
            let shapes_form = |it: &&Arc<Declaration>| {
                it.name.is(CoderType::Parameter)
                    || tree
                        .callee(module.node, &it.name)
                        .is_ok_and(|it| holds_parameters[it.id.index()])
            };
            for declaration in form.declarations(module).declarations.iter().filter(shapes_form) {
                let fault = self.of_repetition(form, [module, counterpart], declaration);
                faults.extend(fault.map(|it| (module.node, it)));
            }
        }
        faults
    }

    fn of_repetition(
        &self,
        form: &Build<'_>,
        [module, counterpart]: [&Rc<ModuleInstance>; 2],
        declaration: &Arc<Declaration>,
    ) -> Option<Fault> {
        let repetition = form.frame(module).argument(declaration.keyed_by()?);
        let [shown, planned] =
            [(form, module), (self.engine, counterpart)].map(|(build, module)| {
                let instances = build.instances(module, declaration);
                instances.unknown.is_none().then_some(instances.listed.len())
            });
        let name = &declaration.name;
        if let Some(cause) = withheld(&repetition) {
            let matters = planned != Some(1) || *cause.reason() == evaluator::OTHER_OWNER;
            let problem = format!("the form always shows `{name}` once, as {cause}");
            let fault = Fault::of(Code::FormDiffers, &repetition, problem);
            return (is_final(cause) && matters).then(|| fault.lacking(cause, self.root));
        }
        let (shown, planned) = (shown?, planned?);
        if matches!(repetition.evaluated.value.data, Data::String(_)) {
            let is_chosen = repetition.basis().inputs().iter().any(|it| it.is_parameter());
            let problem =
                format!("the form takes a `count` that is text for 1, and shows `{name}` once");
            let fault = Fault::at(Code::FormDiffers, &repetition.span, problem)
                .remedy("convert it with `tonumber`")
                .fixed_by(fixes::convert(&repetition, "tonumber"));
            return (planned != 1 || is_chosen).then_some(fault);
        }
        let effect = match shown {
            _ if shown == planned => return None,
            0 => format!("the form hides `{name}`, which Terraform has"),
            _ if planned == 0 => format!("the form shows `{name}`, which Terraform lacks"),
            _ => format!("the form shows {shown} of `{name}`, where Terraform has {planned}"),
        };
        self.blame(repetition.basis(), &repetition.span, &effect)
    }

    /// Compares the default and the options' values.
    fn of_values(&self, shown: &BlockView<'_>, planned: &BlockView<'_>) -> Option<Fault> {
        let values = |block: &BlockView<'_>| {
            let options = Field::of(block).options.into_iter().map(|(it, _)| it.argument("value"));
            [block.argument("default")].into_iter().chain(options).collect_vec()
        };
        let (field, ours, theirs) = (Field::of(shown), values(shown), values(planned));
        if ours.len() != theirs.len() {
            let has_all = field.withheld_options().is_none()
                && field.has_all_options
                && Field::of(planned).has_all_options;
            let effect =
                format!("the form has other options for `{}` than Terraform", shown.name());
            return self.blame(&field.basis, &shown.span, &effect).filter(|_| has_all);
        }
        ours.iter().zip(theirs).find_map(|(ours, theirs)| {
            let (text, planned) = (evaluator::text(ours).ok()??, theirs.known_text()?);
            let (text, planned) =
                (text != planned).then(|| (field.shown(&text), field.shown(&planned)))?;
            let effect = format!("the form has {text} where Terraform has {planned}");
            if ours.known_text() != theirs.known_text() {
                return self.blame(ours.basis(), &ours.span, &effect);
            }
            let fault =
                Fault::of(Code::FormDiffers, ours, format!("{effect}, as it prints ten digits"));
            let fix = fixes::stringify(ours);
            Some(fault.remedy("write it as a string").fixed_by(fix))
        })
    }

    /// A fault at the input that the two evaluators read differently. `effect` is seen at `place`.
    fn blame(&self, basis: &Basis, place: &Span, effect: &str) -> Option<Fault> {
        basis.assumptions().iter().find_map(|assumption| match assumption {
            Assumption::Parameter { name, origin: InputOrigin::Default, .. } => {
                let parameter = self.form.view(self.form.parameters_read().get(name)?);
                let default = parameter.argument("default");
                let value = &default.evaluated.value;
                let problem = format!(
                    "until the field is touched, its value in the form is {} and no string, so {effect}",
                    value.noun()
                );
                let at = if self.root.tree.is_own(&default.span) { &default.span } else { place };
                let fix = fixes::stringify(&default);
                let fault = Fault::at(Code::FormDiffers, at, problem)
                    .remedy(format!("write the default of `{name}` as a string"))
                    .fixed_by(fix.filter(|_| at != place))
                    .related(place, "the difference shows here");
                matches!(value.data, Data::Bool(_) | Data::Number(_)).then_some(fault)
            }
            Assumption::Variable { name, origin: InputOrigin::File(file), .. }
                if self.form.scenario().variables.contains_key(name) =>
            {
                let problem = format!(
                    "Coder's form takes `{name}` from `{file}`, which Terraform does not read, so {effect}"
                );
                let fault = Fault::at(Code::FormDiffers, place, problem);
                Some(fault.remedy("keep that file out of the template's folder"))
            }
            _ => None,
        })
    }
}

/// The arguments that the form's evaluator has no value for.
fn lacking(parameter: &BlockView<'_>, root: &Root) -> impl Iterator<Item = Fault> {
    let field = Field::of(parameter);
    let of_parameter = parameter.block.body.attributes.iter().filter_map(|attribute| {
        let effect = match attribute.name.text.as_str() {
            "count" | "for_each" | "name" | "depends_on" | "provider" => return None,
            "default" => "the field is empty, and submits \"\" in place of this default".to_owned(),
            name => format!("the form goes without this `{name}`"),
        };
        Some((parameter.frame.argument(attribute), effect))
    });
    let limits = field.validation().into_iter().flat_map(|validation| {
        ["min", "max", "regex"]
            .map(|it| (validation.argument(it), format!("the form does not hold to this `{it}`")))
    });
    let arguments = of_parameter.chain(limits);
    let arguments = arguments
        .filter_map(|(it, effect)| Some((it.span.clone(), withheld(&it)?.clone(), effect)));
    let options = field.withheld_options().filter(|_| field.form_type.attribute.is_none());
    let options = options.map(|(span, cause)| (span, cause, "the form lacks these options".into()));
    let all = arguments.chain(options).filter(|(_, cause, _)| is_final(cause));
    let faults = all.map(|(span, cause, effect)| {
        Fault::at(Code::FormDiffers, &span, format!("{effect}, as {cause}")).lacking(&cause, root)
    });
    faults.collect_vec().into_iter()
}

/// Finds the strings that Terraform converts to a bool or number, and that the form ignores.
fn mistyped(parameter: &BlockView<'_>) -> Vec<Fault> {
    let fault = |argument: Argument, function: &str, effect: String| {
        let is_idle = &*argument.known_text()? == "false";
        let is_text = matches!(argument.evaluated.value.data, Data::String(_));
        (is_text && !is_idle).then(|| {
            Fault::at(Code::FormDiffers, &argument.span, format!("this is text, so {effect}"))
                .remedy(format!("leave out the quotes, or convert it with `{function}`"))
                .fixed_by(fixes::convert(&argument, function))
        })
    };
    let flags = ["mutable", "ephemeral"].map(|it| {
        fault(parameter.argument(it), "tobool", format!("the form takes `{it}` for false"))
    });
    let order =
        fault(parameter.argument("order"), "tonumber", "the form takes `order` for 0".into());
    let limits = Field::of(parameter).validation().into_iter().flat_map(|validation| {
        ["min", "max"].map(|it| {
            let effect = format!("the form takes values past this `{it}`, and their build fails");
            fault(validation.argument(it), "tonumber", effect)
        })
    });
    flags.into_iter().chain([order]).chain(limits).flatten().collect()
}
