//! Variables against their contracts: their type, and their `validation`.

use std::{rc::Rc, sync::Arc};

use super::wording::{describe, instead_of_object};
use crate::{
    build::{Breach, Frame, ModuleInstance, NodeId},
    certainty::{Assumption, Basis, InputOrigin},
    coder::{Build, BuildKind},
    diagnostics::{Code, Fault, report::Report},
    eval::{Error, ErrorKind, Type, Value},
    model::{CallInputs, Declaration, Definition, Module, Name, schema_of},
    syntax::{Attribute, Block},
    text::{Span, TextRange, TextSize, nearest_name},
};

impl Breach {
    /// A clause about the value, which it does not quote.
    pub(crate) fn clause(&self) -> Option<String> {
        match self {
            Breach::Type(error) => Some(format!("does not fit its type: {}", error.message)),
            Breach::Validation(_, words) => {
                Some(format!("fails its `validation`{}", after_colon(words)))
            }
            Breach::Broken(..) => None,
        }
    }
}

/// The `error_message` of a condition after a colon, or nothing.
pub(in crate::diagnostics::language) fn authors_words(
    frame: &Frame<'_>,
    condition: &Block,
) -> String {
    after_colon(&frame.error_message(condition))
}

fn after_colon(words: &Option<String>) -> String {
    words.as_ref().map(|it| format!(": {it}")).unwrap_or_default()
}

/// The result of checking a variable's value.
pub(super) struct Judgement {
    pub(super) basis: Basis,
    pub(super) is_refused: bool,
    /// The fault, with the module that it is shown in.
    pub(super) fault: Option<(NodeId, Fault)>,
}

pub(super) fn judge(
    build: &Build<'_>,
    module: &Rc<ModuleInstance>,
    variable: &Arc<Declaration>,
) -> Judgement {
    let frame = build.frame(module);
    let (breach, basis) = frame.breach(variable);
    let place = || place_of_value(build, module, variable, &basis);
    let Some(breach) = breach else {
        let fault = null_fault(build, module, variable, place);
        return Judgement { basis, is_refused: fault.is_some(), fault };
    };
    let place = place();
    let is_chosen = place.is_none();
    let fault = match (breach, place) {
        (Breach::Broken(attribute, error), _) => {
            Some((module.node, describe(&error, &frame, &attribute, &basis)))
        }
        // A default of the wrong type is a fault whether or not it is used.
        (Breach::Type(_), Some((_, span))) if is_default(variable, &span) => None,
        (_, Some((_, span)))
            if build.kind == BuildKind::Validation && is_default(variable, &span) =>
        {
            None
        }
        (breach, Some((node, span))) => {
            let subject =
                if is_default(variable, &span) { "the default of" } else { "the value for" };
            let clause = breach.clause().unwrap_or_default();
            let fault = Fault::at(
                Code::InvalidVariableValue,
                &span,
                format!("{subject} `{}` {clause}", variable.name.label()),
            );
            Some((
                node,
                match breach {
                    Breach::Validation(condition, _) => {
                        fault.pointing(module.node, &condition, "the condition is here")
                    }
                    Breach::Type(Error { kind: ErrorKind::WholeObject(handle), .. }) => {
                        instead_of_object(fault, handle, &frame)
                    }
                    _ => fault.pointing(module.node, &variable.name_span(), "declared here"),
                },
            ))
        }
        (_, None) => None,
    };
    Judgement { basis, is_refused: fault.is_some() || is_chosen, fault }
}

fn is_default(variable: &Declaration, span: &Span) -> bool {
    variable.argument("default").is_some_and(|it| it.value_span() == *span)
}

/// Returns `None` for a value that the user chose outside the template, which has a check of its
/// own.
fn place_of_value(
    build: &Build<'_>,
    module: &ModuleInstance,
    variable: &Declaration,
    basis: &Basis,
) -> Option<(NodeId, Span)> {
    let default = || Some((module.node, variable.argument("default")?.value_span()));
    let Some(call) = &module.call else {
        return basis.assumptions().iter().find_map(|it| match it {
            Assumption::Variable {
                name,
                origin: InputOrigin::Default | InputOrigin::File(_),
                span,
            } if name == variable.name.label() => Some((module.node, span.clone())),
            _ => None,
        });
    };
    let inputs = CallInputs::of(call.declaration.block()?);
    let own = inputs.named(variable.name.label()).map(|it| it.value_span());
    let shared = || {
        let of_test = build
            .declarations(&call.module)
            .get(&variable.name)
            .filter(|_| call.declaration.name.is_run());
        match &of_test?.definition {
            Definition::Local(it) => Some(it.value_span()),
            Definition::Block(_) => None,
        }
    };
    let place = own.or(inputs.computed.map(|it| it.value_span())).or_else(shared);
    place.map(|it| (call.module.node, it)).or_else(default)
}

fn null_fault(
    build: &Build<'_>,
    module: &Rc<ModuleInstance>,
    variable: &Declaration,
    place: impl FnOnce() -> Option<(NodeId, Span)>,
) -> Option<(NodeId, Fault)> {
    let nullable = variable.argument("nullable").filter(|_| variable.is_required_variable())?;
    let call = module.call.as_ref().filter(|it| matches!(it.declaration.name, Name::Call(_)))?;
    let given = build.view(call).argument(variable.name.label());
    let is_refused = given.evaluated.value.is_null()
        && build.frame(module).argument(nullable).flag() == Ok(Some(false));
    let (node, span) = is_refused.then(place)??;
    let problem =
        format!("`{}` cannot be null, and has no default to take its place", variable.name.label());
    Some((node, Fault::at(Code::InvalidVariableValue, &span, problem).assuming(given.basis())))
}

/// What the engines check of variables and outputs as they load them.
pub(super) fn check_declarations(validation: &Build<'_>, report: &mut Report<'_>) {
    for node in report.modules().filter(|it| !it.module.has_damaged_override()) {
        let module = validation.instances_of_node(node.id).pop();
        let frame = validation.frame(&module.unwrap_or_else(|| validation.root_module()));
        let is_of_interface =
            |it: &&Arc<Declaration>| matches!(it.name, Name::Variable(_) | Name::Output(_));
        for declaration in node.module.declarations.iter().filter(is_of_interface) {
            let Some(block) = declaration.block().filter(|it| !it.body.is_damaged) else {
                continue;
            };
            let is_new = |it: &Fault| {
                let mut attributes = block.body.attributes.iter().map(|it| &it.span);
                !attributes.any(|span| span.contains(&it.span) && report.has_error_in(span))
            };
            if let Some(fault) =
                declaration_fault(&frame, &node.module, declaration, block).filter(is_new)
            {
                report.add_for_any_call(node.id, fault);
            }
        }
    }
}

fn declaration_fault(
    frame: &Frame<'_>,
    module: &Module,
    declaration: &Declaration,
    block: &Block,
) -> Option<Fault> {
    let fault = |attribute: &Attribute, problem: String| {
        Fault::at(Code::InvalidArgument, &attribute.value_span(), problem)
    };
    let language = schema_of(block)?;
    let mut default = None;
    for attribute in &block.body.attributes {
        let Some(schema) = language.argument(&attribute.name.text).filter(|it| it.is_literal)
        else {
            continue;
        };
        let result = frame.evaluate(attribute);
        if let Some(error) = &result.error {
            return Some(describe(error, frame, attribute, &result.basis));
        } else if let Err(error) = result.value.convert(&schema.ty) {
            return Some(fault(attribute, format!("for `{}`, {}", schema.name, error.message)));
        } else if schema.name == "default" {
            default = Some((attribute, result.value));
        }
    }
    // A stack's provider configuration is no value, and a symbol library is not read.
    let is_readable = |it: &Attribute| {
        ["providerconfig(", "symbols::"].iter().all(|word| !it.value_span().text().contains(word))
    };
    let written = block.body.attribute("type").filter(|it| !it.is_damaged && is_readable(it));
    let constraint = match written
        .map(|it| (it, module.expressions.type_constraint(&it.value, it.source(), frame)))
    {
        Some((written, Err(error))) => return Some(type_fault(written, &error)),
        Some((_, Ok(constraint))) => Some(constraint),
        None => None,
    };
    let (attribute, value): (_, Value) =
        default.filter(|_| matches!(declaration.name, Name::Variable(_)))?;
    let nullable = block.body.attribute("nullable").map(|it| frame.argument(it).flag());
    let clause = match constraint.map(|it| it.apply(value.clone())) {
        Some(Err(error)) => Breach::Type(error).clause()?,
        _ if value.is_null() && nullable == Some(Ok(Some(false))) => {
            "is null, which `nullable = false` rules out".to_owned()
        }
        _ => return None,
    };
    let problem = format!("the default of `{}` {clause}", declaration.name.label());
    Some(Fault::at(Code::InvalidVariableValue, &attribute.value_span(), problem))
}

fn type_fault(written: &Attribute, error: &Error) -> Fault {
    let span = error.span.clone().unwrap_or_else(|| written.value_span());
    let word = span.text().split('(').next().unwrap_or_default();
    let name = span.with_range(TextRange::at(span.range.start(), TextSize::of(word)));
    match nearest_name(word.trim_matches('"'), Type::WORDS).filter(|it| *it != word) {
        Some(meant) => Fault::at(Code::InvalidArgument, &name, format!("`{word}` is not a type"))
            .respelt(&[meant]),
        None => Fault::at(Code::InvalidArgument, &span, &*error.message),
    }
}
