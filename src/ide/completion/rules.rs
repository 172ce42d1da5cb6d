//! Completion in and around ordering rules: selectors, arguments, their values, and whole blocks.

mod candidates;
mod skeleton;
#[cfg(test)]
mod tests;

use super::{
    Completion,
    insertion::{Candidate, Insertion},
};
use crate::{
    coder::order::{Phase, Requirement},
    ide::{
        Document,
        selectors::{RuleBlock, Side, order_blocks, rule_around, rule_blocks, site_around},
    },
    model::Cursor,
    syntax::Attribute,
    text::TextSize,
};

/// Returns `None` if the cursor is at another kind of place.
pub(super) fn complete(document: &Document<'_>, cursor: &Cursor<'_>) -> Option<Vec<Completion>> {
    let Cursor { file, offset, .. } = *cursor;
    if let Some(site) = site_around(document.root(), cursor) {
        let files = &site.node.module.files;
        let rules = files.iter().flat_map(|it| order_blocks(it)).flat_map(|it| rule_blocks(it));
        // In JSON several rules share the key `rule`, so the string tells them apart.
        let rule = rules
            .filter(|it| it.span == site.rule)
            .max_by_key(|it| it.block.span.contains(&site.span));
        let slot = Insertion::in_string(file, site.span.range, offset);
        let place = candidates::SelectorPlace {
            node: site.node,
            rule,
            side: site.side,
            replaced: slot.range,
        };
        return Some(slot.fill(candidates::selectors(document, &place)));
    }
    match cursor.attribute.filter(|it| it.name.range.end() < offset).zip(rule_around(cursor)) {
        Some((argument, rule)) => value(document, rule, argument, offset),
        None => skeleton::complete(document, cursor),
    }
}

fn value(
    document: &Document<'_>,
    rule: RuleBlock<'_>,
    argument: &Attribute,
    offset: TextSize,
) -> Option<Vec<Completion>> {
    let file = &*document.file;
    let name = argument.name.text.as_str();
    let side = Side::ALL.into_iter().find(|side| side.argument() == name);
    let slot = Insertion::in_value(file, &argument.value, offset, side.is_some())?;
    let place = candidates::SelectorPlace {
        node: document.nodes().next()?,
        rule: Some(rule),
        side: side.unwrap_or(Side::Run),
        replaced: slot.range,
    };
    let choice = |value: String, detail: &str| Candidate::value(value, detail);
    let candidates = match name {
        _ if side.is_some() => candidates::selectors(document, &place),
        "requires" => Vec::from(Requirement::ALL.map(|it| match it {
            Requirement::Success => {
                choice(it.to_string(), "Skip if a prerequisite fails (default)")
            }
            Requirement::Completion => choice(it.to_string(), "Run even if a prerequisite fails"),
        })),
        "phase" => {
            let first = candidates::phase_of_selectors(document, &place).unwrap_or(Phase::Start);
            let detail = |phase| format!("Order the scripts with run_on_{phase}");
            Vec::from([first, first.other()].map(|it| choice(it.to_string(), &detail(it))))
        }
        _ => return None,
    };
    slot.fill_if_meant(file, offset, candidates)
}
