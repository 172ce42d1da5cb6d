//! The values that Coder's provider gives the attributes of its resources and data sources.

use std::sync::Arc;

use super::{
    BuildKind,
    builds::Provisioner,
    parameters::{masked, masked_by_name},
};
use crate::{
    address::ResourceMode,
    build::{AttributeLookup, BlockView, Evaluation, Platform as _, Symbol},
    certainty::{Assumption, Existence, Known, Reason},
    eval::{Data, Type, Value},
    schema::{ArgumentSchema, CoderType, Secrecy, Supplier},
};

/// These attributes have a value only in the build of a workspace.
pub(crate) const EMPTY_AT_IMPORT: [&str; 7] = [
    "access_token",
    "oidc_access_token",
    "session_token",
    "ssh_private_key",
    "ssh_public_key",
    "template_name",
    "template_version",
];

/// An identifier is a UUID.
const ID_LENGTH: usize = 36;
/// Coder limits the names of users, workspaces and templates to this length.
const MAX_NAME_LENGTH: usize = 32;

impl Provisioner<'_> {
    pub(super) fn coder_attribute(&self, lookup: &AttributeLookup<'_>) -> Known<Value> {
        use CoderType::{Owner, Parameter, Preset, ScriptOrder, Task, Workspace};

        let ty = lookup.instance.declaration.coder_type;
        let in_owner = ty.and_then(|it| it.moved_to_owner(lookup.name));
        // A provider from another source is taken for a fork.
        let schema = lookup
            .block
            .schema
            .or(ty.map(CoderType::schema))
            .and_then(|it| it.argument(lookup.name))
            .or_else(|| {
                let is_former = self.has_former_attribute(lookup.instance, lookup.name);
                Owner.schema().argument(in_owner.filter(|_| is_former)?)
            });
        let supplier = schema.map(|it| it.supplier);
        let transition = || {
            lookup.evaluation.assume(Assumption::Transition);
            match self.scenario.kind {
                BuildKind::Stop => "stop",
                BuildKind::Deletion => "destroy",
                _ => "start",
            }
        };
        if let Some(value) = self.scenario.ownership.attribute(lookup) {
            return Ok(value);
        }
        let unknown = |reason, ty| Value::unknown(lookup.unknown(reason), ty);
        let value = match (ty, lookup.name) {
            (_, "id") if lookup.address.mode == ResourceMode::Managed => lookup.identifier(),
            _ if supplier == Some(Supplier::Apply) => lookup.identifier(),
            (Some(Workspace), "transition") => Value::string(transition()),
            (Some(Workspace), "start_count") => Value::integer((transition() == "start").into()),
            (_, name) if self.scenario.is_blank && EMPTY_AT_IMPORT.contains(&name) => {
                let phrase = format!("`{name}` empty, as in every push");
                lookup.evaluation.assume(Assumption::Ownership(phrase.into()));
                // The empty value holds no secret, so a condition on it can be evaluated.
                return Ok(Value::string(""));
            }
            (Some(ty @ (Workspace | Owner)), name)
                if self.scenario.is_sample && schema.is_some_and(|it| it.ty == Type::String) =>
            {
                sample(lookup.evaluation, ty, name)
            }
            _ if supplier == Some(Supplier::Workspace)
                || matches!(ty, Some(Workspace | Owner | Task)) =>
            {
                unknown(
                    Reason::DiffersBetweenWorkspaces,
                    schema.map_or(Type::Dynamic, |it| it.ty.clone()),
                )
            }
            (Some(CoderType::Provisioner), _) => {
                unknown(Reason::DiffersBetweenProvisioners, Type::String)
            }
            (Some(Parameter), "value") => self
                .parameter_value(lookup)
                .unwrap_or_else(|cause| Value::unknown(cause, Type::String)),
            (Some(Parameter), "optional") => Value::bool(text(&lookup.block, "default")?.is_some()),
            (Some(Parameter), "default") => masked(&lookup.block, argument(lookup, schema)?),
            (Some(Preset), "parameters") => {
                masked_by_name(lookup.evaluation, argument(lookup, schema)?)
            }
            (Some(Parameter), "option") => options(lookup)?,
            (Some(Preset), "id") => self.coder_attribute(&AttributeLookup {
                name: "name",
                block: lookup.block.clone(),
                ..*lookup
            })?,
            (Some(ScriptOrder), _) => return Err(lookup.unknown(Reason::NeedsProvider)),
            _ => argument(lookup, schema)?,
        };
        Ok(value.marked(schema.map_or(Secrecy::Public, |it| it.secrecy).into()))
    }
}

/// Returns whose attribute it is and its name there, since a workspace repeats some of its owner's.
fn canonical(ty: CoderType, name: &str) -> (&str, &str) {
    match (ty, ty.moved_to_owner(name)) {
        (CoderType::Owner, _) => ("owner", name),
        (_, Some(name)) => ("owner", name),
        _ => name.split_once('_').filter(|it| it.0 == "template").unwrap_or(("workspace", name)),
    }
}

/// Returns the symbol for an attribute of the workspace or its owner.
pub(super) fn symbol(ty: CoderType, name: &str) -> Option<Symbol> {
    matches!(ty, CoderType::Workspace | CoderType::Owner).then(|| {
        let (subject, name) = canonical(ty, name);
        let max_length = match name {
            "id" => Some(ID_LENGTH),
            "name" => Some(MAX_NAME_LENGTH),
            _ => None,
        };
        Symbol { name: format!("{subject} {name}"), max_length, is_lower_case: name == "id" }
    })
}

/// Returns a made-up value, which can show that two expressions differ but not that they are equal.
/// An attribute that can change in the life of a workspace is noted as an assumption.
fn sample(evaluation: &Evaluation<'_>, ty: CoderType, name: &str) -> Value {
    let (subject, name) = canonical(ty, name);
    if matches!(name, "name" | "full_name" | "email" | "version") {
        let phrase = format!("the {subject}'s {}", name.replace('_', " "));
        evaluation.assume(Assumption::Ownership(phrase.into()));
    }
    // Each sample has its own prefix, and is as long and varied as it can be, so that a function
    // which truncates or sanitises it has an effect. Identifiers are in lower case, and names need not be.
    let (start, length) = if name == "id" {
        ("id".into(), ID_LENGTH)
    } else {
        (name.to_uppercase(), MAX_NAME_LENGTH)
    };
    let text = format!("{start}-{subject}-0123456789abcdefghijklmnopqrstuvwxyz");
    let end = match name {
        "email" => ".a@example.com",
        "full_name" => " A",
        _ => "",
    };
    Value::string(&[&text[..length], end].concat())
}

/// Returns the address of the `coder_agent` or `coder_devcontainer` that an `agent_id` names.
pub(crate) fn agent_behind(evaluation: &Evaluation<'_>, value: &Value) -> Option<Arc<str>> {
    let it = evaluation.identifier_behind(value)?;
    let held = (it.declaration.coder_type?, it.attribute.as_str());
    matches!(held, (CoderType::Agent, "id") | (CoderType::DevContainer, "subagent_id"))
        .then(|| Arc::clone(&it.address))
}

/// Whether an `agent_id` certainly names no agent. An agent's identifier is made at apply, so
/// a known string is none, unless the user has set it in place of a module's caller.
pub(crate) fn is_no_agent(evaluation: &Evaluation<'_>, value: &Value) -> bool {
    (matches!(value.data, Data::String(_)) && !evaluation.configuration.options.stands_for_caller)
        || (evaluation.identifier_behind(value).is_some()
            && agent_behind(evaluation, value).is_none())
}

fn text(block: &BlockView<'_>, name: &str) -> Known<Option<Arc<str>>> {
    let argument = block.argument(name);
    block.frame.evaluation.rest_on(argument.basis());
    argument.text().map_err(|cause| cause.derived())
}

fn options(lookup: &AttributeLookup<'_>) -> Known<Value> {
    let mut options = Vec::new();
    for option in lookup.block.nested("option") {
        lookup.evaluation.rest_on(&option.basis);
        match &option.existence {
            Existence::Certain => {}
            Existence::Possible(cause) => return Err(cause.derived()),
            Existence::SwitchedOff => continue,
        }
        let field = |name: &str| match text(&option, name) {
            Ok(text) => (name.into(), Value::string(&text.unwrap_or_default())),
            Err(cause) => (name.into(), Value::unknown(cause, Type::String)),
        };
        options.push(Value::object(["description", "icon", "name", "value"].map(field)));
    }
    if options.is_empty() || lookup.block.damage().is_some() {
        return Err(lookup.unknown(Reason::NeedsProvider));
    }
    let list = Value::tuple(options).convert(&Type::List(Type::Dynamic.into()));
    list.map_err(|_| lookup.unknown(Reason::NeedsProvider))
}

fn argument(lookup: &AttributeLookup<'_>, schema: Option<&ArgumentSchema>) -> Known<Value> {
    let needs_provider = || lookup.unknown(Reason::NeedsProvider);
    let schema = schema.filter(|it| it.supplier == Supplier::Author).ok_or_else(needs_provider)?;
    let value = lookup.configured().convert(&schema.ty).map_err(|_| needs_provider())?;
    let is_empty = match &value.data {
        Data::String(text) => text.is_empty(),
        Data::Map(_, entries) => entries.is_empty(),
        _ => false,
    };
    // Whether a data source returns an empty value as null depends on the provider's version.
    if is_empty && lookup.address.mode == ResourceMode::Data {
        return Err(needs_provider());
    }
    Ok(schema.default.clone().filter(|_| value.is_null()).unwrap_or(value))
}
