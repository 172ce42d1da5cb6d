//! An argument's value against what its block's schema wants.

use super::wording::instead_of_object;
use crate::{
    build::{BlockView, Visited},
    coder::{Build, BuildKind},
    diagnostics::{Code, Fault},
    eval::{Data, ErrorKind, Value},
    model::{Declaration, Name},
    schema::{ArgumentSchema, Need},
};

pub(super) fn fault(
    build: &Build<'_>,
    declaration: &Declaration,
    visited: &Visited<'_>,
    value: &Value,
) -> Option<Fault> {
    let (attribute, name) = (&visited.attribute, &visited.attribute.name.text);
    let fault =
        |problem: String| Fault::at(Code::InvalidArgument, &attribute.value_span(), problem);
    let Some(block) = &visited.block else {
        let is_scalar =
            matches!(value.data, Data::Null(_) | Data::Bool(_) | Data::Number(_) | Data::String(_));
        let is_of_dynamic = name == "for_each"
            && !declaration.repetitions.iter().any(|it| it.1.span == attribute.span);
        let is_refused = is_scalar && is_of_dynamic && declaration.block().is_some();
        return is_refused
            .then(|| fault(format!("a `dynamic` block needs a collection, not {}", value.noun())));
    };
    if matches!(declaration.name, Name::Output(_)) && name == "value" {
        return leak(build, block, value);
    }
    let schema = block.schema?.argument(name).filter(|_| !declaration.name.is_script_order())?;
    if value.is_null() {
        // A provider's settings can come from its environment.
        let is_setting = matches!(declaration.name, Name::Provider { .. });
        // The engines have a message of their own for a condition whose `error_message` is null.
        return (schema.need == Need::Required && name != "error_message" && !is_setting)
            .then(|| fault(format!("`{name}` is required, and so cannot be null")));
    }
    if schema.need == Need::ReadOnly {
        let problem = format!("the provider computes `{name}`, so it cannot be set");
        let fault = Fault::at(Code::InvalidArgument, &attribute.name_span(), problem);
        let fault = if name == "init_script" {
            fault.remedy("for a script of your own, use `startup_script`")
        } else {
            fault
        };
        return is_set(value).then_some(fault);
    }
    let converted = match value.convert(&schema.ty) {
        Ok(converted) => converted,
        Err(error) => {
            let fault = fault(format!("for `{name}`, {}", error.message));
            return Some(match error.kind {
                ErrorKind::WholeObject(handle) => instead_of_object(fault, handle, &visited.frame),
                _ if name == "default" && declaration.name.is_coder_block() => {
                    fault.remedy("write a list with `jsonencode([…])`")
                }
                _ => fault,
            });
        }
    };
    if matches!(&converted.data, Data::Number(it) if schema.is_whole_number && it.to_i64().is_none())
    {
        return Some(fault(format!("`{name}` must be a whole number")));
    }
    let other = conflict(block, schema).filter(|_| is_set(value))?;
    let problem = format!("`{name}` and `{other}` cannot both be set");
    Some(Fault::at(Code::InvalidArgument, &attribute.name_span(), problem).remedy("keep one"))
}

/// Whether a provider certainly gets a value. An unknown one may be null.
fn is_set(value: &Value) -> bool {
    !matches!(value.data, Data::Null(_) | Data::Unknown(_))
}

fn conflict<'a>(block: &BlockView<'a>, schema: &ArgumentSchema) -> Option<&'a str> {
    let has_block = |name: &str| block.nested(name).iter().any(|it| it.existence.is_certain());
    let has_argument = |name: &str| {
        let argument = block.argument(name);
        // A value that depends on inputs is ignored, since the fault would have to name them.
        is_set(&argument.evaluated.value) && argument.basis().assumptions().is_empty()
    };
    let blocks =
        block.schema?.blocks.iter().filter(|it| it.conflicts.contains(&schema.name.as_str()));
    let against = blocks.map(|it| it.name.as_str()).find(|it| has_block(it));
    let own = schema.conflicts.iter().copied().find(|it| has_argument(it) || has_block(it));
    own.or(against)
}

/// A caller inherits the marks of an output, but a root has no caller to inherit them.
fn leak(build: &Build<'_>, output: &BlockView<'_>, value: &Value) -> Option<Fault> {
    let is_of_root = output.frame.module.call.is_none() && !build.root.role.has_unknown_caller();
    let is_leak = is_of_root
        && build.kind != BuildKind::Validation
        && value.deep_marks().sensitive
        && matches!(output.argument("sensitive").flag(), Ok(None | Some(false)));
    let problem = format!("the output `{}` holds a sensitive value", output.name());
    let fault = Fault::at(Code::SensitiveOutput, &output.span, problem);
    is_leak.then(|| fault.remedy("set `sensitive = true`, or wrap the value in `nonsensitive()`"))
}
