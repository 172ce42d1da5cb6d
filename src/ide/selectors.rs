//! Where selectors are written: in a rule, or as a literal elsewhere that ends up in one.
//!
//! The text is followed first, so a site is found in a broken file, a switched-off rule or a branch
//! that is not taken. The evaluation adds the literals that reach a rule by any other way.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::trace::{Route, Tracer};
use crate::{
    address::Selector,
    build::Node,
    coder::{
        Ordering, Root,
        order::{Entry, Resolution, RuleId},
    },
    model::{Cursor, File, Name},
    schema::CoderType,
    syntax::{Attribute, Block, StringLiteral},
    text::{Span, TextRange},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Side {
    Run,
    After,
}

impl Side {
    pub(super) const ALL: [Side; 2] = [Side::Run, Side::After];

    pub(super) fn other(self) -> Side {
        match self {
            Side::Run => Side::After,
            Side::After => Side::Run,
        }
    }

    pub(super) fn argument(self) -> &'static str {
        match self {
            Side::Run => "run",
            Side::After => "after",
        }
    }
}

/// One string that a rule takes for a selector, whether or not it is a valid one.
#[derive(Debug, Clone)]
pub(super) struct Site<'a> {
    /// The span between the quotes.
    pub(super) span: Span,
    /// The text, with escapes decoded.
    pub(super) text: Arc<str>,
    /// Where the script's or call's name is written.
    pub(super) name: Option<TextRange>,
    /// The module of the rule, in which the names resolve. It need not be that of the string.
    pub(super) node: &'a Node,
    pub(super) side: Side,
    /// The word `rule`, as in [`Rule::span`](crate::coder::order::Rule::span).
    pub(super) rule: Span,
}

impl Site<'_> {
    /// The script or call that it names, declared or not.
    pub(super) fn target(&self) -> Option<Name> {
        Name::spelt_in(&self.text).map(|(name, _)| name)
    }

    /// What it resolves to, in each instance of each rule that it reaches.
    pub(super) fn resolutions<'o>(
        &self,
        ordering: &'o Ordering,
    ) -> impl Iterator<Item = (RuleId, &'o Entry, &'o Resolution)> {
        let rules = ordering.inventory.rules.iter().zip(&ordering.outcome.rules).enumerate();
        rules
            .flat_map(|(id, (rule, outcome))| {
                let entries = rule.entries().zip(&outcome.resolutions);
                entries.map(move |(entry, resolution)| (RuleId(id), entry, resolution))
            })
            .filter(|(_, entry, _)| entry.literal.as_ref() == Some(&self.span))
    }
}

/// A `rule` block as written.
#[derive(Debug, Clone)]
pub(super) struct RuleBlock<'a> {
    /// The block, or the `content` of a `dynamic "rule"`.
    pub(super) block: &'a Arc<Block>,
    /// The word `rule`.
    pub(super) span: Span,
}

/// The rules of a `coder_script_order`.
pub(super) fn rule_blocks(order: &Block) -> impl Iterator<Item = RuleBlock<'_>> {
    order.body.blocks.iter().filter_map(|block| {
        let content = match (block.kind.text.as_str(), &block.labels[..]) {
            ("rule", _) => block,
            ("dynamic", [kind]) if kind.text == "rule" => block.body.blocks_of("content").next()?,
            _ => return None,
        };
        Some(RuleBlock { block: content, span: block.name_span() })
    })
}

/// Returns a file's order blocks, including duplicates, overridden ones and any written as a
/// `resource`.
pub(super) fn order_blocks(file: &File) -> impl Iterator<Item = &Arc<Block>> {
    file.body().blocks.iter().filter(|block| is_order_block(block))
}

pub(super) fn is_order_block(block: &Block) -> bool {
    block.labels.first().is_some_and(|it| it.text == CoderType::ScriptOrder.name())
}

/// The rule whose word or body the cursor is on.
pub(super) fn rule_around<'a>(cursor: &Cursor<'a>) -> Option<RuleBlock<'a>> {
    let mut rules = rule_blocks(cursor.blocks.first().filter(|it| is_order_block(it))?);
    rules.find(|it| it.block.inside.contains_inclusive(cursor.offset) || cursor.is_on(&it.span))
}

/// Returns a file's selectors in source order, each once for every module whose rules it reaches.
pub(super) fn sites<'a>(root: &'a Root, file: &File) -> Vec<Site<'a>> {
    sites_where(root, file, &|_| true)
}

/// The string that the cursor is in, if a rule takes it for a selector.
pub(super) fn site_around<'a>(root: &'a Root, cursor: &Cursor<'_>) -> Option<Site<'a>> {
    let content = cursor.expressions().last()?.as_string()?.content;
    let is_inside = content.contains_inclusive(cursor.offset);
    sites_where(root, cursor.file, &|range| is_inside && range == content).into_iter().next()
}

fn sites_where<'a>(
    root: &'a Root,
    file: &File,
    is_wanted: &dyn Fn(TextRange) -> bool,
) -> Vec<Site<'a>> {
    if !root.has_rules() {
        return Vec::new();
    }
    let mut sites = Vec::new();
    for node in root.tree.distinct_nodes().filter(|it| it.module.file(file.path()).is_some()) {
        let orders = node.module.files.iter().flat_map(|file| order_blocks(file));
        for rule in orders.flat_map(|order| rule_blocks(order)) {
            for side in Side::ALL {
                let Some(list) = rule.block.body.attribute(side.argument()) else { continue };
                for_each_literal(root, node, list, |holder, literal| {
                    if is_wanted(literal.content) && holder.span.path() == file.path() {
                        sites.push(site(file, literal, node, side, &rule.span));
                    }
                });
            }
        }
    }
    sites.extend(evaluated_sites(root, file, is_wanted));
    sites.sort_by_key(|site| site.span.range.start());
    sites.into_iter().unique_by(|it| (it.span.range, Arc::as_ptr(&it.node.module))).collect()
}

fn site<'a>(
    file: &File,
    literal: &StringLiteral,
    node: &'a Node,
    side: Side,
    rule: &Span,
) -> Site<'a> {
    Site {
        span: file.source.span(literal.content),
        text: Arc::clone(&literal.value),
        name: Selector::name_range(&literal.value).map(|it| literal.source_range(&file.source, it)),
        node,
        side,
        rule: rule.clone(),
    }
}

/// Visits the strings that a rule's list may hold as they are, each with the attribute it is in.
pub(super) fn for_each_literal(
    root: &Root,
    node: &Node,
    list: &Attribute,
    mut visit: impl FnMut(&Attribute, &StringLiteral),
) {
    Tracer::new(root, Route::Direct).run(node, list, &list.value, &mut |piece| {
        piece.expr.as_string().into_iter().for_each(|literal| visit(piece.holder, literal));
    });
}

fn evaluated_sites<'a>(
    root: &'a Root,
    file: &File,
    is_wanted: &dyn Fn(TextRange) -> bool,
) -> Vec<Site<'a>> {
    let ordering = root.ordering();
    let mut uses: FxHashMap<TextRange, Vec<_>> = FxHashMap::default();
    for rule in &ordering.inventory.rules {
        let node = &root.tree[ordering.nodes[rule.namespace.0]];
        for (side, entries) in Side::ALL.into_iter().zip([&rule.run, &rule.after]) {
            let literals = entries.iter().filter_map(|entry| entry.literal.as_ref());
            for literal in literals.filter(|it| is_wanted(it.range) && it.path() == file.path()) {
                uses.entry(literal.range).or_default().push((node, side, &rule.span));
            }
        }
    }
    let mut sites = Vec::new();
    if !uses.is_empty() {
        file.body().for_each_expr(&mut |expr| {
            let Some(literal) = expr.as_string() else { return };
            let uses = uses.get(&literal.content).into_iter().flatten();
            sites.extend(uses.map(|&(node, side, rule)| site(file, literal, node, side, rule)));
        });
    }
    sites
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixture::Fixture;

    #[test]
    fn follows_the_text_and_the_values() {
        let fixture = Fixture::template(
            r#"
            locals {
              untaken = false ? ["module.untaken"] : []
              by_name = { first = "coder_script.by_value", other = "coder_script.unused" }
            }
            data "coder_script_order" "boot" {
              rule {
                run   = concat(local.untaken, [local.by_name.first, format("module.%s", "x")])
                after = ["coder_script.keyed[\"k\"]", "coder_scr
              }
            }
            "#,
        );
        let root = fixture.analysis().root;
        let file = root.files.file(&fixture.folder.join("main.tf"));
        let found = sites(&root, &file)
            .iter()
            .map(|site| (site.side, site.name.map(|name| &file.source.text()[name])))
            .collect_vec();
        let expected = [
            (Side::Run, Some("untaken")),
            (Side::Run, Some("by_value")),
            (Side::After, Some("keyed")),
            (Side::After, None),
        ];
        assert_eq!(found, expected);
    }
}
