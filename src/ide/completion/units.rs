//! The names of units after `coder exp sync want`, `start` and `complete`.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::{Completion, CompletionKind};
use crate::{
    coder::sync::{Action, Member, StepId, Timeline, Units},
    ide::Document,
    text::{TextRange, TextSize, printable},
};

/// This matches, up to the cursor, the command, its other words, and the word being typed.
static TYPED: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"\bexp +sync +(want|start|complete) +((?:[^\s;&|#]+ +)*)["']?([\w.-]*)$"#;
    Regex::new(pattern).expect("the pattern is valid")
});

pub(super) fn complete(document: &Document<'_>, offset: TextSize) -> Option<Vec<Completion>> {
    let (source, root) = (&document.file.source, document.root());
    let line = source.line_range(source.line_of(offset));
    let (before, after) = source.text()[line].split_at_checked((offset - line.start()).into())?;
    let (_, [verb, earlier, typed]) = TYPED.captures(before)?.extract();
    if earlier.matches("${").count() > earlier.matches('}').count() {
        return None;
    }
    let rest = after.split(|it: char| !it.is_alphanumeric() && !"_.-".contains(it)).next()?;
    let range = TextRange::new(offset - TextSize::of(typed), offset + TextSize::of(rest));

    let units = root.units();
    let in_file = units
        .steps()
        .filter(|(_, it)| it.span.path() == source.path() && it.names().next().is_some());
    // A command without a unit name is not a step yet, so the nearest step identifies the script.
    let distance = |start: TextSize| source.line_of(start).abs_diff(source.line_of(offset));
    let nearest = in_file.min_by_key(|(_, it)| distance(it.span.range.start()));
    let Some((here, _)) = nearest else { return Some(Vec::new()) };
    let offers = match verb == "want" && !earlier.is_empty() {
        true => awaitable(units, &Timeline::possible(root.ordering(), units), here),
        false => own_units(&units.members[here.member], range),
    };
    let is_listed = |name: &str| earlier.split([' ', '"', '\'']).any(|it| it == name);
    let offers = offers.into_iter().filter(|(name, _)| !is_listed(name)).map(|(name, detail)| {
        Completion::new(name, CompletionKind::Value, range).described(&printable(&detail))
    });
    Some(offers.collect())
}

/// Returns the units, without those that complete only after the wait of the `want` at `here`.
fn awaitable<'a>(
    units: &'a Units,
    timeline: &Timeline<'_>,
    here: StepId,
) -> Vec<(&'a str, String)> {
    let member = &units.members[here.member];
    let mut later = member.steps[here.index..].iter();
    let wait = later.position(|it| matches!(it.action, Action::Start { .. })).unwrap_or_default();
    let wait = StepId { index: here.index + wait, ..here };
    let offers = units.completed_for(member).into_iter().filter_map(|name| {
        let ends =
            units.completions(name).iter().filter(|it| units.members[it.member].can_serve(member));
        let by = ends.clone().map(|it| &units.members[it.member].address).join(", ");
        let closes_cycle = { ends }.any(|it| timeline.comes_after(*it, wait));
        (!closes_cycle).then(|| (name.as_str(), format!("completed by {by}")))
    });
    offers.collect()
}

fn own_units(member: &Member, typed: TextRange) -> Vec<(&str, String)> {
    let names =
        member.steps.iter().filter_map(|it| it.names().next()).filter(|it| it.span.range != typed);
    let names = names.filter_map(|it| it.text.as_deref().ok()).unique();
    names.map(|it| (it, "a unit of this script".to_owned())).collect()
}
