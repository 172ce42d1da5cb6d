//! The schedules of a preset's prebuilds, no two of which may hold at once.

use std::sync::Arc;

use itertools::Itertools;

use super::{Fault, Push, cron, nested, quoted};
use crate::{build::BlockView, diagnostics::Code};

// The position of each field, and its highest value.
const HOUR: (usize, u32) = (1, 23);
const DAY_OF_MONTH: (usize, u32) = (2, 31);
const MONTH: (usize, u32) = (3, 12);
const WEEKDAY: (usize, u32) = (4, 6);

pub(super) fn check(push: &mut Push<'_, '_>, preset: &BlockView<'_>) {
    let scheduling =
        nested(preset, "prebuilds").into_iter().flat_map(|it| nested(&it, "scheduling"));
    let mut earlier = Vec::new();
    for schedule in scheduling.flat_map(|it| nested(&it, "schedule")) {
        let argument = schedule.argument("cron");
        let Some(text) = argument.known_text() else { continue };
        if let Some(flaw) = cron::schedule_flaw(&text) {
            let problem = format!("{} {flaw}", quoted(&text));
            push.add(&schedule, Fault::of(Code::InvalidProviderValue, &argument, problem));
            continue;
        }
        let fault = earlier.iter().find_map(|(block, other): &(BlockView<'_>, Arc<str>)| {
            let fault = |problem| Fault::of(Code::OverlappingSchedules, &argument, problem);
            let fault = match overlap(other, &text) {
                Some(false) => return None,
                Some(true) => fault(format!("this shares an hour with {}", quoted(other)))
                    .remedy("a range includes its last hour"),
                None => fault(format!("the provider cannot compare this with {}", quoted(other)))
                    .remedy("write both with `*`, numbers and ranges, not steps or names"),
            };
            Some(fault.clashing_with(block, &block.argument("cron")))
        });
        match fault {
            Some(fault) => push.add(&schedule, fault),
            None => earlier.push((schedule, text)),
        }
    }
}

/// Returns `None` if the provider fails on a field. It reads a field only while the result is
/// undecided.
fn overlap(one: &str, other: &str) -> Option<bool> {
    let fields = [one, other].map(|it| it.split_whitespace().collect_vec());
    let is_open = |(index, _): (usize, u32)| fields.iter().any(|it| it[index] == "*");
    let shared = |(index, max): (usize, u32)| {
        Some(values(fields[0][index], max)? & values(fields[1][index], max)? != 0)
    };
    let days = || match (is_open(DAY_OF_MONTH), is_open(WEEKDAY)) {
        (true, _) => shared(WEEKDAY),
        (false, true) => shared(DAY_OF_MONTH),
        (false, false) => Some(shared(DAY_OF_MONTH)? | shared(WEEKDAY)?),
    };
    Some(shared(MONTH)? && days()? && shared(HOUR)?)
}

/// Returns the values that a field matches, with one bit for each.
fn values(field: &str, max: u32) -> Option<u64> {
    if field == "*" {
        return Some(u64::MAX);
    }
    field.split(',').try_fold(0, |bits, range| {
        let (start, end) = range.split_once('-').unwrap_or((range, range));
        let (start, end) = (start.parse::<u32>().ok()?, end.parse::<u32>().ok()?);
        (end <= max).then(|| (start..=end).fold(bits, |bits, value| bits | 1 << value))
    })
}
