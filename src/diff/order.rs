//! Finds the scripts and waits that come or go.

use std::collections::BTreeSet;

use super::Change;
use crate::{coder::Root, diagnostics::Code, ide::Schedule};

/// A script, the script that it waits for if any, and the rest of a sentence about the first.
type Fact = (String, Option<String>, String);

pub(super) fn changes(old: &Root, new: &Root) -> Vec<Change> {
    let [before, after] = [old, new].map(Schedule::new);
    let differences = [(&after, &before, "now"), (&before, &after, "no longer")];
    let changes = differences.into_iter().flat_map(|(has, lacks, when)| {
        let may_have = |address: &String| {
            let is_below = |outer: &str| {
                address
                    .strip_prefix(outer)
                    .is_some_and(|it| it.is_empty() || it.starts_with(['.', '[']))
            };
            lacks.unknown.iter().any(|it| is_below(&it.address))
        };
        let (own, others) = (facts(has), facts(lacks));
        let own = own
            .difference(&others)
            .filter(|(run, after, _)| !may_have(run) && !after.as_ref().is_some_and(may_have));
        own.map(|(run, _, what)| Change::new(Code::Order, run, format!("`{run}` {when} {what}")))
            .collect::<Vec<_>>()
    });
    changes.collect()
}

fn facts(schedule: &Schedule<'_>) -> BTreeSet<Fact> {
    let scripts = schedule
        .all_scripts()
        .map(|it| (it.address.clone(), None, format!("runs {}", it.occasion)));
    let rules = schedule
        .dependencies
        .iter()
        .map(|it| (it.run, it.after, format!("the {} of", it.requires)));
    let waits =
        schedule.waits.iter().map(|it| (it.run, it.after, format!("the unit `{}` of", it.unit)));
    let waits = rules.chain(waits).map(|(run, after, what)| {
        (run.to_owned(), Some(after.to_owned()), format!("waits for {what} `{after}`"))
    });
    scripts.chain(waits).collect()
}
