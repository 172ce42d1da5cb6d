//! `coder-ls/status` and `coder-ls/order`, which feed the editors' own views.

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::session::Session;
use crate::{
    analysis::{BlockView, Callee, Node, PlanOrigin, Role, Root},
    certainty::{InputOrigin, Reason},
    engine::Dialect,
    ide::Schedule,
    workspace::lock,
};

pub(super) fn status(session: &Session, root: &Root) -> Json {
    let evaluation = root.evaluate();
    let presets = evaluation.presets().into_iter().map(|(name, _)| name).unique().collect_vec();
    let parameters = evaluation.parameters().into_iter().unique_by(|(name, _)| name.clone());
    let parameters = parameters.map(|(name, block)| parameter(root, &name, &block)).collect_vec();
    let missing = root.tree.nodes().iter().flat_map(|node| missing_modules(root, node));
    let plan = root.facts.as_ref().map(|facts| {
        json!({
            "origin": if facts.origin == PlanOrigin::Local { "local" } else { "elsewhere" },
            "ageSeconds": facts.made_at.map(|it| it.elapsed().unwrap_or_default().as_secs()),
            "isStale": facts.is_partly_stale,
        })
    });
    let uri = lock(&session.documents).uri(root.folder());
    json!({
        "root": uri,
        "role": match root.role {
            Role::Template => "template",
            Role::PlainRoot => "plainRoot",
            Role::Alone => "module",
        },
        "engine": match root.dialect {
            Dialect::Only(engine) => engine.program(),
            Dialect::Either => "auto",
        },
        "preset": root.inputs.preset,
        "presets": presets,
        "parameters": parameters,
        "missingModules": missing.sorted().collect_vec(),
        "plan": plan,
    })
}

fn parameter(root: &Root, name: &str, block: &BlockView<'_>) -> Json {
    let text = |block: &BlockView<'_>, name| {
        let argument = block.argument(name);
        argument.text().ok().flatten().filter(|_| !argument.evaluated.value.is_secret())
    };
    let options = block.nested("option");
    let options = options.iter().filter(|it| it.existence.is_certain()).filter_map(|option| {
        Some(json!({ "name": text(option, "name")?, "value": text(option, "value")? }))
    });
    let choice = root.scenario.parameters.get(name);
    json!({
        "name": name,
        "displayName": text(block, "display_name"),
        "value": choice.map_or_else(|| text(block, "default"), |it| it.value.clone().ok()),
        "isChosen": choice.is_some_and(|it| it.origin == InputOrigin::Chosen),
        "options": options.collect_vec(),
    })
}

fn missing_modules<'a>(root: &'a Root, node: &'a Node) -> impl Iterator<Item = String> + 'a {
    let is_missing = |callee: &Callee| matches!(callee, Callee::Opaque { cause, .. } if *cause.reason() == Reason::ModuleNotInstalled);
    node.callees.iter().filter(move |(_, callee)| is_missing(callee)).map(|(name, _)| {
        let calls = root.tree.ancestors(node.id).filter_map(|it| it.caller.as_ref());
        calls.fold(format!("module.{name}"), |inner, (_, call)| format!("{}.{inner}", call.name))
    })
}

pub(super) fn order(session: &Session, root: &Root) -> Json {
    let schedule = Schedule::new(root);
    let with = |mut item: Json, name: &str, value: Json| {
        item[name] = value;
        item
    };
    let at = |item, span: Option<_>| {
        with(item, "location", json!(span.and_then(|it| session.location(it))))
    };
    let scripts = schedule.scripts.iter().map(|it| at(json!(it), Some(it.span)));
    let dependencies = schedule
        .dependencies
        .iter()
        .map(|it| with(at(json!(it), Some(it.rule_span)), "onCycle", it.is_on_cycle.into()));
    let unknown = schedule.unknown.iter().map(|it| at(json!(it), it.span));
    let uri = lock(&session.documents).uri(root.folder());
    json!({
        "root": uri,
        "text": schedule.to_string(),
        "scripts": scripts.collect_vec(),
        "dependencies": dependencies.collect_vec(),
        "unknown": unknown.collect_vec(),
    })
}
