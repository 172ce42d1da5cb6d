//! The quick fixes of a rule's faults.

use std::sync::Arc;

use itertools::Itertools;

use super::{Edit, Fix};
use crate::{
    address::Selector,
    coder::{
        Ordering, Root,
        order::{InvalidRule, Phase, Problem, ProblemKind, Rule, ScriptId},
    },
    model::{File, FileKind, Name, is_json},
    syntax::{self, Block, Expr, ExprKind, Step, edit},
    text::{Span, nearest_name},
};

/// Whether one character was left out, added, replaced or swapped with the next. A difference only
/// in case, or in `-` for `_`, also counts.
pub(super) fn is_one_typo(written: &str, meant: &str) -> bool {
    let fold = |name: &str| name.to_lowercase().replace('-', "_");
    strsim::osa_distance(written, meant) == 1 || fold(written) == fold(meant)
}

/// Returns a fix for each selector that may have been meant. `is_plain` says that a single
/// candidate is not a guess.
pub(super) fn respell(
    problem: &Problem,
    meant: &[Selector],
    is_plain: bool,
    root: &Root,
) -> Vec<Fix> {
    let Some(literal) = problem.literal.as_ref().filter(|it| is_own(it, root)) else {
        return Vec::new();
    };
    let before = &literal.source.text()[..literal.range.start().into()];
    if !before.ends_with('"') {
        return Vec::new();
    }
    // A string elsewhere may serve more than this rule.
    let is_certain = is_plain && meant.len() == 1 && problem.span.contains(literal);
    let fix = |selector: &Selector| {
        let quoted = syntax::quote_for(is_json(literal.path()), &selector.to_string());
        let edits = replace(literal, &quoted[1..quoted.len() - 1]);
        Fix { title: format!("Change to `{selector}`"), edits, is_certain }
    };
    meant.iter().map(fix).collect()
}

/// Returns the fixes of any fault but a selector that names the wrong thing, which [`respell`]
/// fixes.
pub(super) fn fix(problem: &Problem, ordering: &Ordering, root: &Root) -> Vec<Fix> {
    let file = root.files.file(problem.rule_span.path());
    let (span, rule) = (&problem.span, written_rule(&file, &problem.rule_span));
    let set_phase = |phase: Phase, is_certain| {
        let edits = edit::set_argument(rule?, "phase", &format!("\"{phase}\""));
        Some(Fix { title: format!("Set `phase = \"{phase}\"`"), edits, is_certain })
    };
    let rename = |name: &str, is_certain| Fix {
        title: format!("Change to `{name}`"),
        edits: replace(span, name),
        is_certain,
    };
    let fix = match &problem.kind {
        ProblemKind::AmbiguousPhase(_) => {
            return Phase::ALL.into_iter().filter_map(|phase| set_phase(phase, false)).collect();
        }
        ProblemKind::Unorderable(script) => {
            return choose_trigger(*script, problem, ordering, root);
        }
        ProblemKind::InferredPhase { phase, .. } => {
            // Another instance of the rule, or other inputs, may infer the other phase.
            let is_fixed = problem.namespace.0 == 0 && problem.basis == Default::default();
            rule.filter(|rule| rule.body.attribute("phase").is_none())
                .and_then(|_| set_phase(*phase, is_fixed))
        }
        ProblemKind::UnknownAtImport(_)
        | ProblemKind::InvalidRule(
            InvalidRule::NotASelector | InvalidRule::NotAList { is_string: false, .. },
        ) => rule.and_then(|rule| spell_out_reference(rule, span, &file)),
        ProblemKind::InvalidRule(InvalidRule::NotAList { is_string: true, .. }) => {
            (!span.text().starts_with("<<")).then(|| Fix {
                title: "Put the selector in a list".to_owned(),
                edits: replace(span, &format!("[{}]", span.text())),
                is_certain: true,
            })
        }
        ProblemKind::InvalidRule(InvalidRule::ResourceForData) => {
            let text = edit::keep_unused(&span.source, span.range.start()) + "data";
            (!file.is_json()).then(|| Fix { edits: replace(span, &text), ..rename("data", true) })
        }
        ProblemKind::InvalidRule(InvalidRule::UnknownArgument { name, known }) => {
            let is_free = |near: &&str| rule.is_none_or(|it| it.body.attribute(near).is_none());
            let near = nearest_name(name, known.iter().copied()).filter(is_free);
            near.map(|near| rename(near, rule.is_some() && is_one_typo(name, near)))
        }
        ProblemKind::InvalidRule(InvalidRule::UnknownBlock(kind)) => {
            let near = nearest_name(kind, ["rule"]).filter(|_| rule.is_none());
            near.map(|near| rename(near, is_one_typo(kind, near)))
        }
        ProblemKind::InvalidRule(InvalidRule::BadChoice {
            given: Some(given), choices, ..
        }) if span.text() == syntax::quote(given) => {
            let near = nearest_name(given, choices.iter().map(String::as_str));
            let offered = choices.iter().filter(|it| near.is_none_or(|near| near == *it));
            return offered
                .map(|it| rename(&syntax::quote(it), near.is_some() && is_one_typo(given, it)))
                .collect();
        }
        _ => None,
    };
    fix.into_iter().collect()
}

/// Makes the scripts of a rule also wait for `more`. With `is_weaker` they wait for completion and
/// not success, which takes a separate rule.
pub(super) fn also_after(
    rule: &Rule,
    more: &[&Selector],
    is_weaker: bool,
    root: &Root,
) -> Option<Fix> {
    let file = root.files.file(rule.span.path());
    let written = written_rule(&file, &rule.span)?;
    let list = more.iter().map(|it| syntax::quote(&it.to_string())).join(", ");
    let edits = if is_weaker {
        let order = file
            .body()
            .blocks
            .iter()
            .find(|it| it.body.blocks.iter().any(|it| Arc::ptr_eq(it, written)));
        let copied = ["run", "phase"].map(|name| written.body.attribute(name));
        let new = edit::NewBlock::new("rule").argument("run", copied[0]?.value_span().text());
        let new = new.argument("after", format!("[{list}]")).argument("requires", "\"completion\"");
        let new = copied[1]
            .into_iter()
            .fold(new, |new, it| new.argument("phase", it.value_span().text()));
        edit::append_nested(order.filter(|_| !file.is_json())?, &new)
    } else {
        edit::append_element(&file.source, &written.body.attribute("after")?.value, &list)?
    };
    Some(Fix::suggestion(format!("Also run after `{}`", more.iter().join("`, `")), edits))
}

fn replace(span: &Span, text: &str) -> Vec<Edit> {
    vec![Edit { span: span.clone(), text: text.to_owned() }]
}

fn is_own(span: &Span, root: &Root) -> bool {
    let mut own = root.tree.distinct_nodes().filter(|node| !node.is_downloaded);
    match FileKind::of(span.path()) {
        Some(FileKind::Configuration) => own.any(|node| node.module.file(span.path()).is_some()),
        _ => root.variable_files().any(|file| file.path() == span.path()),
    }
}

/// The block that holds the rule's arguments. In JSON, the rules of one array share their name.
fn written_rule<'a>(file: &'a File, name: &Span) -> Option<&'a Arc<Block>> {
    let blocks = &file.body().blocks;
    let from = blocks.partition_point(|it| it.span.range.end() < name.range.end());
    let around = blocks[from..].iter().take_while(|it| it.span.range.start() <= name.range.start());
    let nested = around.flat_map(|order| &order.body.blocks);
    let rule = nested.filter(|it| it.name_span().range == name.range).exactly_one().ok()?;
    match rule.kind.text.as_str() {
        "dynamic" => rule.body.blocks_of("content").next(),
        _ => Some(rule),
    }
}

/// Turns `coder_script.a.id` and its like into the string that was meant.
fn spell_out_reference(rule: &Block, span: &Span, file: &File) -> Option<Fix> {
    let (expr, is_whole_list) =
        rule.body.attributes.iter().find_map(|it| match &it.value.kind {
            _ if it.value.range == span.range => Some((&it.value, true)),
            ExprKind::Tuple(items) => {
                Some((items.iter().find(|it| it.range == span.range)?, false))
            }
            _ => None,
        })?;
    let selector = selector_of_reference(expr, file)?;
    let quoted = syntax::quote_for(file.is_json(), &selector.to_string());
    let text = if is_whole_list { format!("[{quoted}]") } else { quoted };
    let title = format!("Change to the selector `{selector}`");
    Some(Fix { title, edits: replace(span, &text), is_certain: true })
}

fn selector_of_reference(expr: &Expr, file: &File) -> Option<Selector> {
    let (root, steps) = match &expr.kind {
        ExprKind::Wrapped(inner) => return selector_of_reference(inner, file),
        ExprKind::Variable { root, steps } => (root, &steps[..]),
        _ => return None,
    };
    let steps = match steps {
        [address @ .., Step::Attribute(last)] if !address.is_empty() && last.text == "id" => {
            address
        }
        [address @ .., Step::Splat { .. }] => address,
        _ => steps,
    };
    let end = steps.last()?.range();
    Selector::parse(&file.source.text()[root.range.cover(end)]).ok()
}

fn choose_trigger(
    script: ScriptId,
    problem: &Problem,
    ordering: &Ordering,
    root: &Root,
) -> Vec<Fix> {
    let script = &ordering.inventory[script];
    let name = Name::script(script.span.text());
    let own = root.tree.distinct_nodes().filter(|node| !node.is_downloaded);
    let mut declarations = own.filter_map(|node| node.module.get(&name));
    let declaration = declarations.find(|it| it.name_span() == script.span);
    let (Some(block), Ok(triggers)) = (declaration.and_then(|it| it.block()), &script.triggers)
    else {
        return Vec::new();
    };
    let fix = |phase: Phase| {
        let edits = match triggers.start {
            true => {
                let other = block.body.attribute(&format!("run_on_{}", phase.other()))?;
                edit::remove_argument(block, other)
            }
            false => edit::set_argument(block, &format!("run_on_{phase}"), "true"),
        };
        let only = if triggers.start { " only" } else { "" };
        Some(Fix { title: format!("Run `{name}`{only} on {phase}"), edits, is_certain: false })
    };
    let needed = phase_of_rule(problem, ordering);
    Phase::ALL
        .into_iter()
        .filter(|it| needed.is_none_or(|needed| needed == *it))
        .filter_map(fix)
        .collect()
}

/// Returns the phase that the rule states, or else the one that all its scripts share.
fn phase_of_rule(problem: &Problem, ordering: &Ordering) -> Option<Phase> {
    let Ordering { inventory, outcome, .. } = ordering;
    let (rule, outcome) =
        inventory.rules.iter().zip(&outcome.rules).find(|it| it.0.span == problem.rule_span)?;
    let selections = outcome.resolutions.iter().filter_map(|it| it.selection());
    let scripts = selections.flat_map(|it| &inventory.scripts[it.scripts.clone()]);
    let shared = || scripts.filter_map(|it| it.phase()).dedup().exactly_one().ok();
    rule.phase.value.clone().ok().flatten().or_else(shared)
}
