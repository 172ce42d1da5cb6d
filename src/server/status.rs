//! `coder-ls/status`, `coder-ls/form` and `coder-ls/order`, which feed the editors' own views.

pub(super) mod inputs;

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::{Value as Json, json};
use tower_lsp::lsp_types::Location;

use self::inputs::{OwnershipStatus, ParameterStatus, VariableStatus};
use super::session::Session;
use crate::{
    coder::{
        PlanOrigin, Role, Root,
        order::{Phase, Requirement},
    },
    diagnostics::{Code, Diagnostic, UncheckedKind, unchecked},
    engine::Dialect,
    facts::fingerprint::named_paths,
    ide::{Absence, Details, Schedule, ScheduledScript, ShownForm},
    text::{Span, without_dots},
    workspace::{Analysis, lock},
};

pub(super) fn status(session: &Session, root: &Root) -> Json {
    let evaluation = root.evaluate();
    let presets = evaluation.presets().into_iter().map(|(name, _)| name).unique().collect_vec();
    let parameters = evaluation.parameters().into_iter().unique_by(|(name, _)| name.clone());
    let parameters = parameters.map(|(name, block)| ParameterStatus::new(root, name, &block));
    let missing = root.tree.missing_modules();
    let missing = missing.map(|(caller, call)| root.tree.prefix(caller) + call.subject());
    let plan = root.facts.as_ref().map(|facts| {
        json!({
            "origin": if facts.origin == PlanOrigin::Local { "local" } else { "elsewhere" },
            "ageSeconds": facts.made_at.map(|it| it.elapsed().unwrap_or_default().as_secs()),
            "isStale": facts.is_partly_stale,
        })
    });
    let runs = root.run_names();
    // A chosen name may match nothing: a choice survives a rename, and a setting applies to every
    // template.
    let (preset, run) = (root.inputs.preset.as_deref(), root.inputs.run.as_deref());
    let unmatched_preset = preset.filter(|name| !presets.iter().any(|it| **it == **name));
    let unmatched_run = run.filter(|name| !runs.iter().any(|it| it == name));
    let uri = lock(&session.documents).uri(root.folder());
    let mut status = json!({
        "root": uri,
        "role": match root.role {
            Role::Template => "template",
            Role::PlainRoot => "plainRoot",
            Role::Alone | Role::Component => "module",
        },
        "engine": match root.dialect {
            Dialect::Only(engine) => engine.program(),
            Dialect::Either => "auto",
        },
        "preset": preset.xor(unmatched_preset),
        "presets": presets,
        "parameters": parameters.collect_vec(),
        "ownership": OwnershipStatus::all(&root.inputs.ownership),
        "missingModules": missing.sorted().collect_vec(),
        "plan": plan,
    });
    let unchecked =
        unchecked(root, &[]).into_iter().filter(|it| it.kind == UncheckedKind::Provider);
    let providers = unchecked.map(|it| it.address).sorted().collect_vec();
    if !providers.is_empty() {
        status["uncheckedProviders"] = json!(providers);
    }
    if !runs.is_empty() || run.is_some() {
        (status["run"], status["runs"]) = (json!(run.xor(unmatched_run)), json!(runs));
    }
    if unmatched_preset.or(unmatched_run).is_some() {
        status["unmatched"] = json!({ "preset": unmatched_preset, "run": unmatched_run });
    }
    let variables = VariableStatus::all(&evaluation);
    if !variables.is_empty() {
        status["variables"] = json!(variables);
    }
    status
}

pub(super) fn form(session: &Session, root: &Root) -> Json {
    let form = ShownForm::new(root);
    let mut answer = json!(form);
    for (list, spans) in [
        ("parameters", form.parameters.iter().map(|it| Some(&it.span)).collect_vec()),
        ("presets", form.presets.iter().map(|it| Some(&it.span)).collect()),
        ("problems", form.problems.iter().map(|it| it.span.as_ref()).collect()),
        ("unknown", form.unknown.iter().map(|it| it.span.as_ref()).collect()),
    ] {
        for (index, span) in spans.into_iter().enumerate() {
            answer[list][index]["location"] = json!(span.and_then(|it| session.location(it)));
        }
    }
    answer["root"] = json!(lock(&session.documents).uri(root.folder()));
    answer["text"] = form.to_string().into();
    answer
}

#[derive(Serialize)]
pub(super) struct Order {
    /// There can be 100,000 dependencies, which would take gigabytes as JSON values.
    dependencies: Vec<Dependency>,
    #[serde(flatten)]
    rest: Json,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Dependency {
    run: String,
    after: String,
    requires: Requirement,
    phase: Phase,
    location: Arc<Option<Location>>,
    on_cycle: bool,
    is_refused: bool,
}

pub(super) fn order(session: &Session, analysis: &Analysis) -> Order {
    let root = &analysis.root;
    let schedule = Schedule::new(root);
    let with = |mut item: Json, name: &str, value: Json| {
        item[name] = value;
        item
    };
    let at = |item, span: Option<&Span>| {
        with(item, "location", json!(span.and_then(|it| session.location(it))))
    };
    let script = |it: &ScheduledScript| {
        let details = schedule.details_of(&it.address);
        let item = with(at(json!(it), Some(&it.span)), "occasion", it.occasion.into());
        let log = details.map(|it| it.log_remark().unwrap_or_else(Details::default_log_remark));
        with(
            with(item, "remarks", json!(details.map_or(Vec::new(), Details::remarks))),
            "log",
            json!(log),
        )
    };
    let waits = schedule.waits.iter().map(|it| {
        with(
            with(at(json!(it), Some(it.span)), "onCycle", it.is_endless.into()),
            "timeout",
            json!(it.timeout),
        )
    });
    let absences =
        |all: &[Absence]| all.iter().map(|it| at(json!(it), it.span.as_ref())).collect_vec();
    let errors = errors(analysis);
    let is_error = |span: &Span| errors.iter().any(|error| span.contains(&error.span));
    let problems = root.ordering().outcome.problems.iter().filter(|it| is_error(&it.span));
    let refused_rules = problems.map(|problem| &problem.rule_span).unique().collect_vec();
    let mut locations = FxHashMap::<_, Arc<_>>::default();
    let dependencies = schedule.dependencies.iter().map(|it| Dependency {
        run: it.run.to_owned(),
        after: it.after.to_owned(),
        requires: it.requires,
        phase: it.phase,
        location: Arc::clone(
            locations.entry(it.rule_span).or_insert_with(|| session.location(it.rule_span).into()),
        ),
        on_cycle: it.is_on_cycle,
        is_refused: refused_rules.contains(&it.rule_span),
    });
    let placed = errors.iter().unique_by(|it| &it.message);
    let placed = placed.map(|it| at(json!({ "message": it.message }), Some(&it.span)));
    let modules = root.tree.nodes().iter().flat_map(|node| &node.module.files);
    let paths = modules.chain(root.variable_files()).map(|file| file.path());
    let templates = root.template_paths();
    let named = named_paths(root).into_iter().map(|it| without_dots(&it)).collect_vec();
    let paths = paths.chain(templates.iter().map(|it| &**it));
    let paths = paths.chain(named.iter().map(|it| &**it)).unique();
    let files = paths.filter_map(|path| lock(&session.documents).uri(path)).collect_vec();
    let uri = lock(&session.documents).uri(root.folder());
    let rest = json!({
        "root": uri,
        "text": describe(&schedule, &errors),
        "scripts": schedule.scripts.iter().map(script).collect_vec(),
        "agentScripts": schedule.agent_scripts.iter().map(script).collect_vec(),
        "waits": waits.collect_vec(),
        "switchedOff": absences(&schedule.switched_off),
        "unknown": absences(&schedule.unknown),
        "errors": placed.collect_vec(),
        "files": files,
        "restsOnPlan": schedule.rests_on_plan(),
    });
    Order { dependencies: dependencies.collect(), rest }
}

pub(super) fn order_text(analysis: &Analysis) -> String {
    describe(&Schedule::new(&analysis.root), &errors(analysis))
}

/// Leaves out the limits of coder-ls, which keep nothing from running.
fn errors(analysis: &Analysis) -> Vec<Diagnostic> {
    analysis.errors().into_iter().filter(|it| it.code != Code::InputLimit).collect()
}

fn describe(schedule: &Schedule<'_>, errors: &[Diagnostic]) -> String {
    match errors.iter().map(|error| &error.message).unique().join("\n  ") {
        lines if lines.is_empty() => schedule.to_string(),
        lines => format!("Errors keep this order from running\n  {lines}\n\n{schedule}"),
    }
}
