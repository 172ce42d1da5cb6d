//! What the evaluator of Coder's form knows, where that differs from the engines. It runs no
//! provider: a block's attributes are its arguments as they are written.

use std::sync::Arc;

use crate::{
    address::ResourceMode,
    build::{Argument, AttributeLookup, NodeId},
    certainty::{Known, Reason, Unknown},
    coder::{BuildKind, builds::Provisioner, masked},
    eval::{Data, Value},
    schema::CoderType,
};

pub(crate) const UNSET: Reason = Reason::Withheld("has no value until the user gives one");
pub(crate) const OTHER_OWNER: Reason =
    Reason::Withheld("is unknown to Coder's form, which knows only the owner labelled `me`");
pub(crate) const NOT_DOWNLOADED: Reason = Reason::Withheld("is not downloaded yet at upload");
const NOT_PLANNED: Reason = Reason::Withheld("is unknown at upload, which comes before any plan");
const PLAN_OUT_OF_REACH: Reason =
    Reason::Withheld("is unknown to Coder's form in a module with `count` or `for_each`");
const NO_PROVIDER: Reason = Reason::Withheld("is unknown to Coder's form");
const NO_FUNCTION: Reason = Reason::Withheld("does not exist in Coder's form");
const WRONG_FOLDER: Reason =
    Reason::Withheld("does not find the files of a called module in Coder's form");

const OWNER_ATTRIBUTES: [&str; 8] =
    ["id", "name", "full_name", "email", "login_type", "ssh_public_key", "groups", "rbac_roles"];

/// In a called module a path starts at that module, so a path with `path.module` is wrong there.
pub(in crate::coder) fn lacks_function(name: &str, module: NodeId) -> Option<Reason> {
    match name {
        "templatefile" | "templatestring" => Some(NO_FUNCTION),
        _ if module == NodeId::ROOT => None,
        "fileexists" | "fileset" => Some(Reason::Unsupported),
        _ => name.starts_with("file").then_some(WRONG_FOLDER),
    }
}

impl Provisioner<'_> {
    pub(in crate::coder) fn form_attribute(&self, lookup: &AttributeLookup<'_>) -> Known<Value> {
        let AttributeLookup { evaluation, instance, block, address, name } = lookup;
        let is_foreign_data =
            address.mode == ResourceMode::Data && !instance.declaration.name.is_coder_block();
        let is_repeated = || evaluation.configuration.tree.keyed_call(block.node()).is_some();
        let body = &block.block.body;
        let reason = match instance.declaration.coder_type {
            Some(CoderType::Parameter) if *name == "value" => return self.parameter_value(lookup),
            Some(CoderType::Parameter) if *name == "default" && body.attribute(name).is_some() => {
                return Ok(masked(block, lookup.configured()));
            }
            Some(CoderType::Owner) if address.name == "me" && OWNER_ATTRIBUTES.contains(name) => {
                return self.coder_attribute(lookup);
            }
            _ if body.attribute(name).is_some() => return Ok(lookup.configured()),
            _ if let Some(damage) = block.damage() => return Err(damage),
            _ if is_foreign_data && self.scenario.kind == BuildKind::Form && !is_repeated() => {
                Reason::NeedsProvider
            }
            // The evaluator makes these up.
            _ if matches!(*name, "id" | "arn") => Reason::Impure,
            Some(CoderType::Owner) if OWNER_ATTRIBUTES.contains(name) => OTHER_OWNER,
            _ if !is_foreign_data => NO_PROVIDER,
            _ if self.scenario.kind == BuildKind::Upload => NOT_PLANNED,
            _ => PLAN_OUT_OF_REACH,
        };
        Err(lookup.unknown(reason))
    }
}

/// The `value` of a parameter that the user has not touched: its default, with the type it has.
pub(in crate::coder) fn untouched(
    lookup: &AttributeLookup<'_>,
    default: &Argument,
) -> Known<Value> {
    let value = &default.evaluated.value;
    match value.first_unknown() {
        Some(cause) if default.evaluated.error.is_some() => Err(cause.clone()),
        None if default.attribute.is_none() => Err(lookup.unknown(UNSET)),
        _ => Ok(value.clone()),
    }
}

/// Formats a number as the form prints it. Any other value is returned unchanged.
pub(in crate::coder) fn printed(value: Value) -> Value {
    match (&value.data, value.to_string().parse()) {
        (Data::Number(_), Ok(number)) => Value::string(&ten_digits(number)),
        _ => value,
    }
}

/// The text that the form has for an argument. `None` where it has none.
pub(crate) fn text(argument: &Argument) -> Known<Option<Arc<str>>> {
    let text = argument.text_of(&printed(argument.evaluated.value.clone()));
    text.or_else(|cause: Unknown| if cause.is_unknown_to_form() { Ok(None) } else { Err(cause) })
}

/// Formats a number like Go's `%.10g`.
fn ten_digits(number: f64) -> String {
    let scientific = format!("{number:.9e}");
    let Some((digits, Ok(exponent))) =
        scientific.split_once('e').map(|(digits, it)| (digits, it.parse::<i32>()))
    else {
        return scientific;
    };
    match scientific.parse::<f64>() {
        Ok(rounded) if (-4..10).contains(&exponent) => rounded.to_string(),
        _ => format!("{}e{exponent:+03}", digits.trim_end_matches('0').trim_end_matches('.')),
    }
}
