//! A parameter's name, form, options and default.

use itertools::Itertools;

use super::{
    Fault, Push, Stage, alternatives, fixes, is_false, is_null, is_true, quoted, validation,
};
use crate::{
    build::{Argument, BlockView, Vertex},
    certainty::Basis,
    coder::{Field, Refusal, choices::Input, is_of_type},
    diagnostics::Code,
    schema::{CoderType, ParameterType},
    text::nearest_name,
};

pub(in crate::diagnostics) fn check_names(push: &mut Push<'_, '_>) {
    let parameters = push.blocks(CoderType::Parameter);
    push.require_distinct(Code::DuplicateParameterName, &parameters, "name");
}

pub(in crate::diagnostics) fn check(push: &mut Push<'_, '_>) {
    for block in &push.blocks_of_pass(CoderType::Parameter) {
        if !push.is_import() && !depends_on_parameter(push, block) {
            continue;
        }
        let field = Field::of(block);
        check_options(push, &field);
        let mut faults = validation::faults(&field);
        faults.extend(form_type_fault(&field).into_iter().chain(ephemeral_fault(&field)));
        faults.extend(match push.is_import() {
            true => default_fault(&field),
            false => default_fault_under_choice(push, &field),
        });
        for fault in faults {
            push.add(block, fault);
        }
    }
}

/// A parameter that depends on no other, nor on the owner, has the same faults under every choice,
/// and may have hundreds of options.
fn depends_on_parameter(push: &Push<'_, '_>, block: &BlockView<'_>) -> bool {
    let root = push.evaluation.root;
    let Some((graph, vertex)) = root.dependencies().zip(Vertex::of(block)) else { return true };
    let reached = graph.reach(graph.awaited(vertex), |_| true);
    let mut types = reached.iter().filter_map(|it| it.declaration(root).coder_type);
    types.any(|it| matches!(it, CoderType::Parameter | CoderType::Owner))
}

fn check_options(push: &mut Push<'_, '_>, field: &Field<'_>) {
    let options = field.options.iter().map(|(option, _)| option.clone()).collect_vec();
    push.require_distinct(Code::DuplicateOption, &options, "name");
    push.require_distinct(Code::DuplicateOption, &options, "value");
    let (Some(ty), Some(false)) = (field.ty, field.is_multi_select()) else { return };
    for (option, value) in &field.options {
        if let Some(text) = value.known_text().filter(|text| !is_of_type(text, ty)) {
            let problem = format!("the option {} is not a `{}`", quoted(&text), ty.name());
            let fault = Fault::of(Code::ParameterTypeMismatch, value, problem).remedy(match ty {
                ParameterType::List => "for one element each, set `form_type = \"multi-select\"`",
                _ => spelling(ty),
            });
            push.add(option, fault.assuming(&field.basis));
        }
    }
}

fn form_type_fault(field: &Field<'_>) -> Option<Fault> {
    let (ty, form_type) = (field.ty?, field.form_type.known_text()?);
    let has_options = !field.options.is_empty();
    let allowed = field.controls()?;
    if allowed.contains(&&*form_type) {
        return None;
    }
    let with = if has_options { "with" } else { "without" };
    let problem = format!("a `{}` {with} options cannot be a {}", ty.name(), quoted(&form_type));
    let fault = Fault::of(Code::InvalidFormType, &field.form_type, problem)
        .remedy(format!("use {}", alternatives(allowed)))
        .fixed_by(allowed.iter().filter_map(|it| fixes::replace_text(&field.form_type, it)));
    Some(fault.assuming(&field.basis))
}

fn ephemeral_fault(field: &Field<'_>) -> Option<Fault> {
    let block = &field.block;
    let ephemeral = Some(block.argument("ephemeral")).filter(is_true)?;
    let (mutable, default) = (block.argument("mutable"), block.argument("default"));
    let lacking = |what: &str, argument: &Argument| {
        let problem = format!("the ephemeral parameter lacks {what}");
        Fault::of(Code::InvalidEphemeral, &ephemeral, problem).assuming(argument.basis())
    };
    if is_false(&mutable) {
        return Some(
            lacking("`mutable = true`", &mutable).fixed_by(fixes::set(block, "mutable", "true")),
        );
    }
    is_null(&default).then(|| lacking("a `default`", &default))
}

fn default_fault(field: &Field<'_>) -> Option<Fault> {
    let default = field.block.argument("default");
    let Some(text) = default.text().ok()? else { return missing_default_fault(field, &default) };
    let Objection { code, clause, remedy, meant, basis } = Objection::to(&text, field)?;
    let fault = Fault::of(code, &default, format!("the default {} {clause}", field.shown(&text)))
        .fixed_by(meant.and_then(|it| fixes::replace_text(&default, &it)))
        .assuming(&basis);
    Some(remedy.into_iter().fold(fault, Fault::remedy))
}

/// The user can give another value, so the form only starts with an error. That is expected, and
/// not reported, when a field that is always shown gets other options.
fn default_fault_under_choice(push: &Push<'_, '_>, field: &Field<'_>) -> Option<Fault> {
    let name = field.block.argument("name").known_text()?;
    field.block.argument("default").known_text()?;
    let mut fault = default_fault(field)?;
    fault.problem += ", so the field starts with an error";
    let is_revealed = field.block.basis.inputs().iter().any(|it| !matches!(it, Input::Variable(_)));
    let is_unexpected = is_revealed || fault.code != Code::DefaultNotAnOption;
    let is_given = push.evaluation.scenario().parameters.contains_key(&*name);
    (is_unexpected && !is_given).then(|| fault.failing(Stage::Other))
}

fn missing_default_fault(field: &Field<'_>, default: &Argument) -> Option<Fault> {
    let validation = field.validation()?;
    let Objection { clause, basis, .. } = Objection::to("", field)?;
    let option = field.known_values().first().map(|it| fixes::string_at(&field.block.span, it));
    let least = || validation.argument("min").integer().map(|it| it.to_string());
    let passing = option.filter(|_| field.is_multi_select() == Some(false)).or_else(least);
    let problem = format!("with no `default` the provider validates \"\", which {clause}");
    let fault = Fault::at(Code::ValidationNeedsDefault, &validation.span, problem)
        .remedy("add a `default` that passes, or remove the block")
        .fixed_by(passing.and_then(|it| fixes::set(&field.block, "default", &it)));
    Some(fault.assuming(&basis).assuming(default.basis()).assuming(&validation.basis))
}

/// Why a parameter certainly refuses a value.
pub(crate) struct Objection {
    /// The code to report when the value is the default.
    code: Code,
    /// A clause whose subject is the value.
    pub(crate) clause: String,
    pub(crate) remedy: Option<String>,
    /// The option that was likely meant.
    pub(crate) meant: Option<String>,
    pub(crate) basis: Basis,
}

impl Objection {
    pub(crate) fn to(value: &str, field: &Field<'_>) -> Option<Objection> {
        let (refusal, basis) = field.refusal(value)?;
        let (mut code, mut remedy, mut meant) = (Code::DefaultFailsValidation, None, None);
        let clause = match refusal {
            Refusal::WrongType(ty) => {
                (code, remedy) = (Code::ParameterTypeMismatch, Some(spelling(ty).to_owned()));
                format!("is not a `{}`", ty.name())
            }
            Refusal::NoOption(stray) => {
                code = Code::DefaultNotAnOption;
                remedy = Some(format!("use {}", alternatives(&field.known_values())));
                meant = option_meant(value, field).filter(|_| stray == value);
                match stray == value {
                    true => "is no option's `value`".to_owned(),
                    false => format!("holds {}, which is no option's `value`", field.shown(&stray)),
                }
            }
            Refusal::NotTrueOrFalse => {
                "is not `true` or `false`, as `validation` requires".to_owned()
            }
            Refusal::NotInteger => "is not an integer, as `validation` requires".to_owned(),
            Refusal::Below(least) => format!("is below the `min` of {least}"),
            Refusal::Above(most) => format!("is above the `max` of {most}"),
            Refusal::NoMatch(pattern) => format!("does not match {}", quoted(&pattern)),
        };
        Some(Objection { code, clause, remedy, meant, basis })
    }
}

/// Returns the value of the option whose name is `written`, or else the value that `written` is
/// likely a typo of.
fn option_meant(written: &str, field: &Field<'_>) -> Option<String> {
    let mut options = field.options.iter();
    match options.find(|(it, _)| it.argument("name").known_text().as_deref() == Some(written)) {
        Some((_, value)) => value.known_text().map(|it| it.to_string()),
        None => {
            nearest_name(written, field.known_values().iter().map(|it| &**it)).map(str::to_owned)
        }
    }
}

fn spelling(ty: ParameterType) -> &'static str {
    match ty {
        ParameterType::Bool => "write `true` or `false`",
        ParameterType::List => "write it with `jsonencode([…])`",
        ParameterType::Number | ParameterType::String => "write digits alone, or change `type`",
    }
}
