//! Replaces sync by rules, for a group of scripts that each wait at their top and complete their
//! unit at their exit.

use std::{collections::BTreeMap, sync::LazyLock};

use itertools::Itertools;
use regex::Regex;

use super::{Action as CodeAction, BlockSite, new_rule};
use crate::{
    address::{InstanceKey, Selector},
    coder::{
        Role, Root, ScriptView,
        choices::Offers,
        order::{Phase, Requirement},
        sync::{Action, Member, Step, StepId, Timeline, Units},
    },
    ide::{place, side_effects::refuse_changed_resources},
    model::{Name, is_configuration, is_json},
    search::reach,
    text::{Edit, Span},
};

/// A line that holds one command of sync and nothing else.
static SYNC_LINE: LazyLock<Regex> = LazyLock::new(|| {
    let words = r#"( +("[\w.-]+"|[\w.=-]+|\$\{[\w.]+\})+)+"#;
    let command = format!("coder exp sync (want|start|complete){words}");
    let pattern = format!(r#"^\s*({command}|trap '{command}' EXIT|trap "{command}" EXIT)\s*$"#);
    Regex::new(&pattern).expect("the pattern is valid")
});

static STOPS_ON_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^\s*(set|#!\S+)\s(.*\s)?(-\w*e\w*|errexit)(\s|$)").expect("the pattern is valid")
});

struct PlainScript {
    selector: Selector,
    /// The requirement that is equivalent to a wait for this unit.
    requires: Requirement,
    removals: Vec<Edit>,
}

pub(super) fn action(site: &BlockSite<'_>) -> Option<CodeAction> {
    let (root, units) = (site.document.root(), site.document.root().units());
    let own = units.members.iter().position(|it| it.span == site.declaration.name_span())?;
    let shares_unit = |a: &Member, b: &Member| {
        let names = |it: &Member| {
            it.steps.iter().flat_map(|it| it.names()).map(|it| it.text.clone()).collect_vec()
        };
        names(a).iter().any(|it| names(b).contains(it))
    };
    let group = reach([own], |one| {
        units.members.iter().positions(move |it| shares_unit(it, &units.members[one]))
    });
    let waits = units.waits.iter().filter(|it| group.contains(&it.start.member)).collect_vec();
    // Another caller, or what cannot be read, may use the units too.
    if waits.is_empty()
        || site.node.caller.is_some()
        || root.role != Role::Template
        || !root.tree.is_wholly_seen(root.tree.root())
        || units.members.iter().any(Member::has_unknown_unit)
        || Timeline::certain(root.ordering(), units).endless_waits().next().is_some()
    {
        return None;
    }
    let scripts = group.iter().sorted().map(|&it| Some((it, plain(root, site, units, it)?)));
    let scripts: BTreeMap<_, _> = scripts.collect::<Option<_>>()?;

    let mut pairs = Vec::new();
    for wait in waits {
        let after = units.end_of(wait).ok()??.member;
        let [run_id, after_id] = [wait.start.member, after].map(|it| units.members[it].id);
        let stated = root.ordering().outcome.graph.prerequisites(run_id?);
        if stated.iter().all(|it| Some(it.after) != after_id) {
            pairs.push((wait.start.member, scripts[&after].requires, after));
        }
    }
    let rules = pairs.into_iter().sorted().dedup().collect_vec();
    let rules = rules.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).map(|same| {
        let after = same.iter().map(|it| scripts[&it.2].selector.clone()).collect_vec();
        new_rule::rule(&scripts[&same[0].0].selector, &after, None, same[0].1)
    });
    let mut edits = new_rule::add(site, rules.collect())?;
    edits.extend(scripts.into_values().flat_map(|it| it.removals));
    let title = "Replace `coder exp sync` with rules".to_owned();
    let group = group.iter().map(|&it| &units.members[it]).collect_vec();
    let refusal = refuse_other_users(site, &group)
        .and_then(|()| refuse_changed_resources(site.document, &edits));
    Some(match refusal {
        Ok(()) => site.refactoring(title, edits),
        Err(reason) => CodeAction::new(title, Err(reason)),
    })
}

/// Refuses to remove a unit that another script names under other inputs.
fn refuse_other_users(site: &BlockSite<'_>, group: &[&Member]) -> Result<(), String> {
    let root = site.document.root();
    let names = |member: &Member| {
        member.steps.iter().flat_map(Step::names).map(|it| it.text.clone()).collect_vec()
    };
    let removed = group.iter().flat_map(|it| names(it)).collect_vec();
    let is_outside = |it: &&Member| group.iter().all(|own| own.address != it.address);
    let gaps = Offers::for_each_branch(vec![root]).explore(|picks, build| {
        let may_name =
            |it: &&Member| names(it).iter().any(|it| it.is_err() || removed.contains(it));
        if let Some(user) = build.units().members.iter().filter(is_outside).find(may_name) {
            let (user, at) = (&user.address, place(site.document, &user.span));
            return Err(format!("with {picks}, `{user}` at {at} may use one of these units"));
        }
        let scripts = build.scripts_where(|_| true, &|_, _| true);
        let basis =
            |it: &ScriptView<'_>| Some(it.text()?.argument.basis().clone().and(&it.block.basis));
        Ok(scripts.iter().filter_map(basis).collect())
    })?;
    match gaps.is_cut_short {
        true => Err("the scripts rest on too many inputs to tell which use these units".into()),
        false => Ok(()),
    }
}

fn plain(root: &Root, site: &BlockSite<'_>, units: &Units, index: usize) -> Option<PlainScript> {
    let member = &units.members[index];
    let name = Name::script(member.span.text());
    let declaration = site
        .node
        .module
        .get(&name)
        .filter(|it| it.name_span() == member.span && !it.is_repeated())?;
    let commands = member.steps.split_last()?.1;
    let first = commands.first()?;
    let is_shared = |(id, step): (StepId, &Step)| {
        id.member != index && commands.iter().any(|it| it.span == step.span)
    };
    let own_units = commands.iter().filter_map(|it| it.names().next()).map(|it| &it.text);
    if member.triggers.as_ref().ok()?.phase() != Some(Phase::Start)
        || member.basis != Default::default()
        || !commands.iter().all(|it| it.is_certain && !it.is_background)
        || !{ own_units }.all_equal()
        || units.steps().any(is_shared)
        || !root.tree.is_own(&first.span)
    {
        return None;
    }
    // The script is one heredoc, or one whole file.
    let written = declaration.argument("script")?.value_span();
    let lines = match is_configuration(first.span.path()) {
        true if written.text().starts_with("<<") && !is_json(written.path()) => {
            let all = lines_of(&written);
            all.get(1..all.len() - 1)?.to_vec()
        }
        false if ["file(", "templatefile("].iter().any(|it| written.text().starts_with(it)) => {
            lines_of(&first.span.source.byte_span(0..first.span.source.text().len()))
        }
        _ => return None,
    };
    let is_sync = |line: &Span| SYNC_LINE.is_match(line.text());
    let is_idle = |line: &Span| {
        let text = line.text().trim();
        text.is_empty()
            || text.starts_with('#')
            || text.starts_with("set -") && !text.contains([';', '&'])
    };
    let (top, body) =
        lines.split_at(lines.iter().take_while(|it| is_sync(it) || is_idle(it)).count());
    let last = body.iter().rfind(|it| !is_idle(it)).filter(|it| is_sync(it));
    let removed = top.iter().filter(|it| is_sync(it)).chain(last).collect_vec();
    let line_of = |span: &Span| removed.iter().find(|it| it.contains(span));
    let is_in_place = |step: &Step| {
        line_of(&step.span).is_some_and(|line| {
            let is_at_exit = Some(*line) == last || line.text().trim_start().starts_with("trap");
            is_at_exit == matches!(step.action, Action::Complete { .. })
        })
    };
    if body.is_empty() || removed.len() != commands.len() || !commands.iter().all(is_in_place) {
        return None;
    }
    let can_stop_short =
        lines.iter().any(|it| STOPS_ON_ERROR.is_match(it.text()) || it.text().contains("exit "));
    Some(PlainScript {
        selector: Selector::Script { name: name.label().clone(), key: InstanceKey::None },
        requires: if last.is_some() && can_stop_short {
            Requirement::Success
        } else {
            Requirement::Completion
        },
        removals: removed.into_iter().map(|it| removal(it, Some(it) == last)).collect(),
    })
}

/// The last command gives a script its status, and the one before it may fail harmlessly.
fn removal(line: &Span, is_last: bool) -> Edit {
    let text = match is_last {
        true => line.text().replace(line.text().trim(), "exit 0"),
        false => String::new(),
    };
    Edit { span: line.clone(), text }
}

/// Returns the lines of a span, each with its line end.
fn lines_of(span: &Span) -> Vec<Span> {
    let lines =
        span.text().split_inclusive('\n').scan(usize::from(span.range.start()), |start, line| {
            *start += line.len();
            Some(span.source.byte_span(*start - line.len()..*start))
        });
    lines.collect()
}
