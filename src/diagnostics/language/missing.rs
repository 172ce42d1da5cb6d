//! The fix that adds what a block requires, with values for its author to replace.
//!
//! There is no fix where any value would be a new error, as for a `condition` or an address.

#[cfg(test)]
mod tests;

use std::sync::Arc;

use itertools::Itertools;

use crate::{
    build::Node,
    coder::Root,
    diagnostics::Fix,
    eval::Type,
    model::{Declaration, Name, is_json, repetitions_of},
    schema::{ArgumentSchema, Restriction, Usage},
    syntax::{Block, Body, ExprKind, edit, quote_for},
    text::{listed, numbered},
};

/// The values of these arguments have a form or a meaning that only the author knows.
const WITHOUT_PLACEHOLDER: [&str; 5] = ["condition", "source", "backend", "cron", "timezone"];

/// Coder refuses two blocks with the same value for one of these arguments.
const UNIQUE: [&str; 3] = ["name", "slug", "key"];

struct Wanted<'a> {
    name: &'a str,
    ty: Type,
    restriction: Option<Restriction>,
}

pub(super) fn add_arguments(
    root: &Root,
    node: &Node,
    block: &Block,
    arguments: &[&ArgumentSchema],
) -> Vec<Fix> {
    let wanted = arguments.iter().map(|it| {
        // An option's value must suit the type and the default of its parameter.
        let is_option = block.kind.text == "option" && it.name == "value";
        let fits = it.usage == Some(Usage::Value) && !WITHOUT_PLACEHOLDER.contains(&&*it.name);
        (fits && !is_option).then(|| Wanted {
            name: &it.name,
            ty: it.ty.clone(),
            restriction: it.restriction,
        })
    });
    Placeholders { root, node, block }.fixes(wanted.collect())
}

/// Returns the fixes that add the variables which a module call must set.
pub(super) fn add_inputs(
    root: &Root,
    node: &Node,
    call: &Declaration,
    variables: &[&Arc<Declaration>],
) -> Vec<Fix> {
    let block = call.block().filter(|_| matches!(call.name, Name::Call(_)));
    let Some(block) = block else { return Vec::new() };
    let wanted = variables.iter().map(|it| {
        let name = it.name.label().as_str();
        let is_validated = it.block()?.body.blocks_of("validation").next().is_some();
        let ty = simple_type(it).filter(|_| !is_validated || name == "agent_id")?;
        // The module may pass a string on to a slug, and a slug suits most other uses.
        Some(Wanted { name, restriction: (ty == Type::String).then_some(Restriction::Slug), ty })
    });
    Placeholders { root, node, block }.fixes(wanted.collect())
}

/// Returns `None` for an object or a tuple, which has required parts of its own.
fn simple_type(variable: &Declaration) -> Option<Type> {
    let Some(written) = variable.argument("type") else { return Some(Type::String) };
    let word = match &written.value.kind {
        ExprKind::Variable { root, .. } => root.text.as_str(),
        ExprKind::Call(call) => call.function(),
        _ => return None,
    };
    match word {
        "string" | "any" => Some(Type::String),
        "number" => Some(Type::Number),
        "bool" => Some(Type::Bool),
        "list" | "set" => Some(Type::list(Type::Dynamic)),
        "map" => Some(Type::map(Type::Dynamic)),
        _ => None,
    }
}

struct Placeholders<'a> {
    root: &'a Root,
    node: &'a Node,
    block: &'a Block,
}

impl Placeholders<'_> {
    /// Returns one fix, or one for each agent that the block could belong to.
    fn fixes(&self, wanted: Option<Vec<Wanted<'_>>>) -> Vec<Fix> {
        let Some(wanted) = wanted.filter(|it| !it.is_empty()) else { return Vec::new() };
        let agents = match wanted.iter().any(|it| it.name == "agent_id") {
            true => self.node.module.agent_ids(),
            false => vec![None],
        };
        let fix = |agent: &Option<String>| {
            let argument = |it: &Wanted<'_>| match it.name {
                "agent_id" if self.is_json() => agent.as_ref().map(|id| format!("\"${{{id}}}\"")),
                "agent_id" => agent.clone(),
                _ => self.value(it),
            };
            let arguments = wanted.iter().map(|it| Some((it.name, argument(it)?)));
            let edits = edit::add_arguments(self.block, &arguments.collect::<Option<Vec<_>>>()?);
            let names = listed(wanted.iter().map(|it| format!("`{}`", it.name)), 8);
            let choice =
                agent.as_ref().filter(|_| agents.len() > 1).map(|id| format!(", with `{id}`"));
            Some(Fix::suggestion(format!("Add {names}{}", choice.unwrap_or_default()), edits))
        };
        agents.iter().filter_map(fix).collect_vec()
    }

    fn value(&self, wanted: &Wanted<'_>) -> Option<String> {
        Some(match (&wanted.ty, wanted.restriction) {
            (Type::String, _) => quote_for(self.is_json(), &self.text(wanted)?),
            (Type::Number, Some(Restriction::ZeroOrBetween(..))) => "0".into(),
            (Type::Number, Some(Restriction::AtLeast(least) | Restriction::Between(least, _))) => {
                least.max(1).to_string()
            }
            (Type::Number, _) => "1".into(),
            (Type::Bool, _) => "false".into(),
            (Type::List(_) | Type::Set(_), _) => "[]".into(),
            (Type::Map(_), _) => "{}".into(),
            _ if wanted.name == "for_each" => "[]".into(),
            (Type::Dynamic, _) => "null".into(),
            _ => return None,
        })
    }

    fn text(&self, wanted: &Wanted<'_>) -> Option<String> {
        let label = &self.block.labels.last().unwrap_or(&self.block.kind).text;
        let words = label.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
        let joined = |separator| Some(words.clone().join(separator)).filter(|it| !it.is_empty());
        let (text, separator) = match wanted.restriction {
            // An identifier refers to another block.
            _ if wanted.name.ends_with("_id") => return None,
            Some(Restriction::Uuid) => return None,
            Some(Restriction::OneOf(all)) => return all.first().map(|&it| it.into()),
            Some(Restriction::AbsolutePath) => return Some("/".into()),
            Some(Restriction::Slug) => (joined("-")?.to_lowercase(), '-'),
            Some(Restriction::EnvName) => {
                (joined("_").filter(|it| it.starts_with(char::is_alphabetic))?.to_uppercase(), '_')
            }
            Some(Restriction::NotEmpty) => (label.to_string(), '_'),
            _ if wanted.name == "error_message" => return Some("The condition is not met.".into()),
            _ if wanted.name.ends_with("name") || wanted.name == "key" => (label.to_string(), '_'),
            _ => return Some(String::new()),
        };
        if !UNIQUE.contains(&wanted.name) {
            return Some(text);
        }
        let is_repeated =
            !repetitions_of(self.block).is_empty() || self.block.kind.text == "content";
        let is_free = |text: &str| {
            let mut files = self.root.tree.distinct_nodes().flat_map(|it| &it.module.files);
            !files.any(|it| self.is_taken(it.body(), wanted.name, text))
        };
        (!is_repeated).then(|| numbered(&text, separator, is_free))
    }

    /// Whether a block of the same type, at any depth of `body`, gives the argument this text.
    fn is_taken(&self, body: &Body, argument: &str, text: &str) -> bool {
        let type_of = |it: &Block| it.labels.iter().rev().nth(1).unwrap_or(&it.kind).text.clone();
        body.blocks.iter().any(|other| {
            let written = other.body.attribute(argument).and_then(|it| it.value.as_string());
            (written.is_some_and(|it| *it.value == *text) && type_of(other) == type_of(self.block))
                || self.is_taken(&other.body, argument, text)
        })
    }

    fn is_json(&self) -> bool {
        is_json(self.block.span.path())
    }
}
