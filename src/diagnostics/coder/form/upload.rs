//! What the form's evaluator refuses at upload, other than tags and the values of presets.

use std::sync::Arc;

use itertools::Itertools;

use super::{Code, Fault, Report, declares, fixes, withheld};
use crate::{
    build::{Argument, BlockView, NodeId},
    certainty::Unknown,
    coder::{Build, BuildKind, Root, form::Form},
    diagnostics::{
        coder::push::place_of_folder,
        fault::{Stage, quoted},
    },
    eval::Data,
    model::{File, Name},
    schema::CoderType,
    text::{Span, relative_path},
};

pub(in crate::diagnostics) fn check(import: &Build<'_>, report: &mut Report<'_>) {
    let root = import.root;
    let mut faults = Vec::from_iter(file_faults(root).into_iter().map(|it| (NodeId::ROOT, it)));
    if declares(root, CoderType::Parameter) || declares(root, CoderType::Preset) {
        let upload = Build::owning(root, root.form_scenario(BuildKind::Upload));
        let modules = upload.certain_modules();
        let mut add = |block: &BlockView<'_>, fault: Option<Fault>| {
            faults.extend(fault.map(|it| (block.node(), it.assuming(&block.basis))));
        };
        for parameter in upload.blocks_in(&modules, CoderType::Parameter) {
            add(&parameter, name_fault(&parameter, root).or_else(|| marked_fault(&parameter)));
        }
        for preset in upload.blocks_in(&modules, CoderType::Preset) {
            add(&preset, name_fault(&preset, root).or_else(|| default_fault(&preset)));
        }
        let form = Form::of(&upload);
        let entries = form.entries.iter().filter(|it| it.block().existence.is_certain());
        for namesakes in entries.into_group_map_by(|it| Arc::clone(&it.name)).values() {
            if let [first, .., last] = namesakes[..] {
                add(last.block(), clash(first.block(), last.block(), root));
            }
        }
    }
    for (node, fault) in faults {
        report.add(node, fault.failing(Stage::Upload));
    }
}

/// Makes a refusal a warning, because it looks like a bug that a later Coder may fix.
fn of_this_version(fault: Fault) -> Fault {
    fault.uncertain("in Coder 2.35; a later version may take it".to_owned())
}

fn name_fault(block: &BlockView<'_>, root: &Root) -> Option<Fault> {
    let name = block.argument("name");
    if let Some(cause) = withheld(&name) {
        let problem = format!("the `name` has no value, as {cause}");
        return Some(Fault::of(Code::UnreadableForm, &name, problem).lacking(cause, root));
    }
    matches!(name.evaluated.value.data, Data::Number(_) | Data::Bool(_)).then(|| {
        Fault::of(Code::UnreadableForm, &name, "Coder's form takes only a string for a `name`")
            .fixed_by(fixes::stringify(&name))
    })
}

fn default_fault(preset: &BlockView<'_>) -> Option<Fault> {
    let default = Some(preset.argument("default")).filter(|it| it.attribute.is_some())?;
    let is_text = matches!(default.evaluated.value.data, Data::String(_));
    (is_text || default.evaluated.value.is_null()).then(|| {
        let problem = "Coder's form takes only `true` or `false` for a preset's `default`";
        let fix = fixes::convert(&default, "tobool").filter(|_| is_text);
        of_this_version(Fault::of(Code::UnreadableForm, &default, problem).fixed_by(fix))
    })
}

/// A `sensitive` variable does no harm, since the form's evaluator ignores that flag.
fn marked_fault(parameter: &BlockView<'_>) -> Option<Fault> {
    let calls = &parameter.frame.instance.as_ref()?.declaration.calls;
    let is_marked = |call: &Span, argument: Argument| {
        argument.span.contains(call) && argument.evaluated.value.marks.sensitive
    };
    let call =
        calls.iter().map(|it| &it.name).filter(|it| it.text() == "sensitive").find(|call| {
            parameter
                .block
                .body
                .attributes
                .iter()
                .any(|it| is_marked(call, parameter.frame.argument(it)))
        })?;
    let fault = Fault::at(Code::UnreadableForm, call, "Coder's form cannot read a sensitive value");
    Some(of_this_version(fault.remedy("hide it with `mask_input` in `styling`")))
}

/// Reports two parameters of one name that both exist only because the form treats a `count` that
/// it cannot evaluate as 1.
fn clash(first: &BlockView<'_>, last: &BlockView<'_>, root: &Root) -> Option<Fault> {
    let cause = unread_repetition(last).or_else(|| unread_repetition(first))?;
    let name = last.argument("name");
    let problem = format!(
        "`{}` has the name {} too, and Coder's form counts both, as {cause}",
        first.frame.instance.as_ref()?.declaration.name,
        quoted(&name.known_text()?),
    );
    let fault = Fault::of(Code::DuplicateParameterName, &name, problem).lacking(&cause, root);
    Some(fault.pointing(first.node(), &first.span, "it clashes with this one"))
}

fn unread_repetition(block: &BlockView<'_>) -> Option<Unknown> {
    let around = std::iter::successors(block.frame.instance.as_ref(), |it| it.module.call.as_ref());
    around.into_iter().find_map(|it| {
        let frame = block.frame.evaluation.frame(&it.module);
        withheld(&frame.argument(it.declaration.keyed_by()?)).cloned()
    })
}

fn file_faults(root: &Root) -> Vec<Fault> {
    let shown = |path| relative_path(path, root.folder());
    let of_folder =
        |problem: String| Some(Fault::at(Code::UnreadableForm, &place_of_folder(root)?, problem));
    let broken = root.stray_variable_files().filter_map(|file| {
        let path = relative_path(file.path(), root.folder());
        let problem =
            format!("Coder's form reads every `.tfvars` file, and `{path}` does not parse");
        let fault = of_folder(problem)?.related(&file.damage()?, "the syntax error is here");
        Some(fault.remedy("correct it, or end its name with `.example`"))
    });
    let empty = root.archive().empty_folders.iter().filter_map(|folder| {
        let fault = of_folder(format!("nothing in the folder `{}` is uploaded", shown(folder)))?;
        Some(of_this_version(fault.remedy("remove it, or add a file that is not hidden")))
    });
    broken.chain(empty).chain(twin_faults(root)).collect()
}

/// OpenTofu reads `x.tofu` in place of `x.tf`, and the form's evaluator reads both.
fn twin_faults(root: &Root) -> impl Iterator<Item = Fault> {
    let paths = || root.archive().files.iter().map(|(path, _)| path);
    let twins = paths().filter(move |path| {
        path.parent() == Some(root.folder())
            && path.extension().is_some_and(|it| it == "tofu")
            && paths().contains(&path.with_extension("tf"))
    });
    twins.filter_map(|path| {
        let [tofu, terraform] = [path, &path.with_extension("tf")].map(|it| root.files.file(it));
        let mut pairs = parameter_names(&tofu).cartesian_product(parameter_names(&terraform));
        let (one, other) = pairs.find(|(one, other)| one.text() == other.text())?;
        let place = if root.module().file(path).is_some() { one } else { other };
        let problem = format!(
            "Coder's form reads both `{}` and `{}`, and finds this parameter twice",
            terraform.name(),
            tofu.name()
        );
        let fault = Fault::at(Code::DuplicateParameterName, &place, problem);
        Some(of_this_version(fault.remedy("keep parameters in a file that has no twin")))
    })
}

/// Returns the literal `name` of each parameter that has no `count` or `for_each`.
fn parameter_names(file: &File) -> impl Iterator<Item = Span> + Clone {
    file.body().blocks.iter().filter_map(|block| {
        Name::of_block(block).filter(|it| it.is(CoderType::Parameter))?;
        let is_repeated = ["count", "for_each"].iter().any(|it| block.body.attribute(it).is_some());
        let name = block.body.attribute("name").filter(|it| it.value.as_string().is_some())?;
        (!is_repeated).then(|| name.value_span())
    })
}
