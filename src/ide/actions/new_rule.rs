//! Writes that a script or call waits for others: in its own rule, in a new rule of a block that is
//! there, or in a new block.

use std::sync::Arc;

use itertools::Itertools;

use super::{BlockSite, pairing::Pairing};
use crate::{
    address::Selector,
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
) -> Option<Vec<Edit>> {
    let run = selector_of(&site.declaration.name)?;
    // Native escapes are also JSON's, for all that a selector prints.
    let after = after.iter().map(|selector| quote(&selector.to_string())).join(", ");
    let module = &site.node.module;
    let orders = module
        .resources(CoderType::ScriptOrder)
        .filter(|it| !it.is_repeated() && it.check.is_none());
    let orders = orders.filter_map(|order| order.block());
    let orders = orders.sorted_by_key(|it| it.span.path() != site.block.span.path()).collect_vec();

    let mut rules = orders.iter().flat_map(|order| order.body.blocks_of("rule"));
    let extended = rules.find_map(|rule| {
        let list =
            rule.body.attribute("after").filter(|_| is_rule_of(site, rule, &run, pairing))?;
        append_element(list.source(), &list.value, &after)
    });
    if extended.is_some() {
        return extended;
    }

    let mut rule = NewBlock::new("rule")
        .argument("run", format!("[{}]", quote(&run.to_string())))
        .argument("after", format!("[{after}]"));
    if pairing.needs_phase {
        rule = rule.argument("phase", format!("\"{}\"", pairing.phase));
    }
    // An override's rules replace the original's, so a rule added there would be lost.
    let is_open = |order: &&&Arc<Block>| {
        module.file(order.span.path()).is_some_and(|file| !file.is_json())
            && order.body.blocks.iter().all(|rule| order.span.contains(&rule.span))
    };
    if let Some(order) = orders.iter().find(is_open) {
        return Some(append_nested(order, &rule));
    }
    let label = free_label(module, "order", |it| Name::of_coder(CoderType::ScriptOrder, it));
    let order = NewBlock::new(header(CoderType::ScriptOrder, &label)).block(rule);
    site.takes_siblings().then(|| insert_after(site.block, &[order.comment(Some(KEEP_UNUSED))]))
}

/// Whether the rule makes just `run` wait, in the pairing's phase.
fn is_rule_of(site: &BlockSite<'_>, rule: &Block, run: &Selector, pairing: Pairing) -> bool {
    let Some(ExprKind::Tuple(list)) = rule.body.attribute("run").map(|it| &it.value.kind) else {
        return false;
    };
    let only = list.iter().exactly_one().ok().and_then(|it| it.as_string());
    let ordering = site.document.root().ordering();
    only.is_some_and(|only| Selector::parse(&only.value).as_ref() == Ok(run))
        && instances_of_rule(&ordering.inventory, rule).all(|id| {
            match ordering.inventory[id].phase.value {
                Ok(Some(declared)) => declared == pairing.phase,
                Ok(None) => {
                    let inferred = ordering.outcome.rules[id.0].phase;
                    !pairing.needs_phase && inferred.is_none_or(|it| it.0 == pairing.phase)
                }
                Err(_) => false,
            }
        })
}
