//! Writes that a script or call waits for others: in its own rule, in a new rule of a block that is
//! there, or in a new block.

use std::sync::Arc;

use itertools::Itertools;

use super::{BlockSite, pairing::Pairing};
use crate::{
    address::Selector,
    coder::order::{Phase, Requirement},
    ide::{
        free_label, header,
        matches::{instances_of_rule, selector_of},
    },
    model::Name,
    schema::CoderType,
    syntax::{
        Block, ExprKind,
        edit::{KEEP_UNUSED, NewBlock, append_element, append_nested, insert_after},
        quote,
    },
    text::Edit,
};

pub(super) fn edits(
    site: &BlockSite<'_>,
    after: &[Selector],
    pairing: Pairing,
    requires: Requirement,
) -> Option<Vec<Edit>> {
    let run = selector_of(&site.declaration.name)?;
    let orders = orders(site);
    let mut rules = orders.iter().flat_map(|order| order.body.blocks_of("rule"));
    let extended = rules.find_map(|rule| {
        let fits = is_rule_of(site, rule, &run, pairing, requires);
        let list = rule.body.attribute("after").filter(|_| fits)?;
        append_element(list.source(), &list.value, &elements(after))
    });
    let phase = pairing.needs_phase.then_some(pairing.phase);
    extended.or_else(|| add(site, vec![rule(&run, after, phase, requires)]))
}

pub(super) fn rule(
    run: &Selector,
    after: &[Selector],
    phase: Option<Phase>,
    requires: Requirement,
) -> NewBlock {
    let mut rule = NewBlock::new("rule")
        .argument("run", format!("[{}]", quote(&run.to_string())))
        .argument("after", format!("[{}]", elements(after)));
    if requires != Requirement::Success {
        rule = rule.argument("requires", format!("\"{requires}\""));
    }
    phase.into_iter().fold(rule, |rule, phase| rule.argument("phase", format!("\"{phase}\"")))
}

/// Formats selectors as list elements. The escapes that they need are the same in native syntax and
/// JSON.
fn elements(selectors: &[Selector]) -> String {
    selectors.iter().map(|selector| quote(&selector.to_string())).join(", ")
}

/// Several rules get a block of their own.
pub(super) fn add(site: &BlockSite<'_>, rules: Vec<NewBlock>) -> Option<Vec<Edit>> {
    let module = &site.node.module;
    // An override's rules replace the original's, so a rule added there would be lost.
    let is_open = |order: &&Arc<Block>| {
        module.file(order.span.path()).is_some_and(|file| !file.is_json())
            && order.body.blocks.iter().all(|rule| order.span.contains(&rule.span))
    };
    match (&rules[..], orders(site).into_iter().find(is_open)) {
        ([], _) => return Some(Vec::new()),
        ([rule], Some(order)) => return Some(append_nested(order, rule)),
        _ => {}
    }
    let label = free_label(module, "order", |it| Name::of_coder(CoderType::ScriptOrder, it));
    let order = rules
        .into_iter()
        .fold(NewBlock::new(header(CoderType::ScriptOrder, &label)), NewBlock::block);
    site.takes_siblings().then(|| insert_after(site.block, &[order.comment(Some(KEEP_UNUSED))]))
}

/// Returns the module's `coder_script_order` blocks, those in the same file first.
fn orders<'a>(site: &BlockSite<'a>) -> Vec<&'a Arc<Block>> {
    let orders = site.node.module.resources(CoderType::ScriptOrder);
    let orders =
        orders.filter(|it| !it.is_repeated() && it.check.is_none()).filter_map(|it| it.block());
    orders.sorted_by_key(|it| it.span.path() != site.block.span.path()).collect()
}

/// Whether the rule makes just `run` wait, in the pairing's phase and with this requirement.
fn is_rule_of(
    site: &BlockSite<'_>,
    rule: &Block,
    run: &Selector,
    pairing: Pairing,
    requires: Requirement,
) -> bool {
    let Some(ExprKind::Tuple(list)) = rule.body.attribute("run").map(|it| &it.value.kind) else {
        return false;
    };
    let only = list.iter().exactly_one().ok().and_then(|it| it.as_string());
    let ordering = site.document.root().ordering();
    only.is_some_and(|only| Selector::parse(&only.value).as_ref() == Ok(run))
        && instances_of_rule(&ordering.inventory, rule).all(|id| {
            ordering.inventory[id].requires.value == Ok(requires)
                && match ordering.inventory[id].phase.value {
                    Ok(Some(declared)) => declared == pairing.phase,
                    Ok(None) => {
                        let inferred = ordering.outcome.rules[id.0].phase;
                        !pairing.needs_phase && inferred.is_none_or(|it| it.0 == pairing.phase)
                    }
                    Err(_) => false,
                }
        })
}
