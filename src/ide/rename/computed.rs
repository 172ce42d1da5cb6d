//! Refuses a rename that would leave a computed selector behind.
//!
//! Selectors with a value are proved by evaluating the root again with the edits made. Those
//! without one must show by their text what they can name.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Rename;
use crate::{
    address::Selector,
    analysis::{Node, Root},
    certainty::{Reason, Unknown},
    ide::{edited::edited, references::spelt_name, selectors::PASSING_FUNCTIONS},
    model::{Definition, Name, Target},
    order::Entry,
    syntax::{Expr, ExprKind, TemplatePart},
    text::{Edit, Source, Span},
};

impl Rename<'_> {
    pub(super) fn refuse_computed_selectors(&self, edits: &[Edit]) -> Result<(), String> {
        for (root, node) in self.owners().filter(|(_, node)| node.holds_rules) {
            // Without the plan on either side, since it knows only the old name.
            let (before, after) = (edited(root, &[])?, edited(root, edits)?);
            let (mut now, mut then) = (self.entries(&before), self.entries(&after).fuse());
            now.try_for_each(|entry| self.compare(node, entry, then.next()))?;
        }
        Ok(())
    }

    fn entries<'r>(&self, root: &'r Root) -> impl Iterator<Item = &'r Entry> {
        let ordering = root.ordering();
        let rules = ordering.inventory.rules.iter();
        rules
            .filter(|rule| self.is_owner(&root.tree[ordering.nodes[rule.namespace.0]]))
            .flat_map(|rule| rule.entries())
    }

    fn compare(&self, node: &Node, entry: &Entry, after: Option<&Entry>) -> Result<(), String> {
        let (old, at) = (&self.old, || self.place(&entry.span));
        let text = match &entry.value {
            Ok(text) => text,
            Err(cause) if is_never_read(cause) || self.is_spelt_out(node, &entry.span, cause) => {
                return Ok(());
            }
            Err(cause) => {
                let at = at();
                return Err(format!(
                    "the selector at {at} may name `{old}`, and is unknown because {cause}"
                ));
            }
        };
        let mut expected = text.to_string();
        if let Some(name) = Selector::name_range(text)
            && text[name.clone()] == **old.label()
            && text.trim_start().starts_with(self.selector_kind())
        {
            expected.replace_range(name, self.new.label());
        }
        match after.and_then(|after| after.value.as_deref().ok()) == Some(&expected) {
            true => Ok(()),
            false => Err(format!(
                "the selector at {} computes `{text}`, and would not come out as `{expected}`; \
                 write the name out there first",
                at()
            )),
        }
    }

    fn selector_kind(&self) -> &'static str {
        if self.old.is_script() { "coder_script" } else { "module" }
    }

    /// Whether each string that the expression at `span` yields has its name in the text.
    fn is_spelt_out(&self, node: &Node, span: &Span, cause: &Unknown) -> bool {
        // A root's variables are set only by literals.
        let has_inputs = node.caller.is_none() && !cause.subject().starts_with("var.");
        let Some(file) = node.module.file(span.path()) else { return false };
        let mut pending = Vec::new();
        file.body().for_each_expr(&mut |expr| {
            pending.extend((expr.range == span.range).then_some((&file.source, expr)));
        });
        let is_found = !pending.is_empty();
        let mut followed = FxHashSet::default();
        while let Some((source, expr)) = pending.pop() {
            let parts: Vec<&Expr> = match &expr.kind {
                ExprKind::String(_) => continue,
                ExprKind::Template(_) if self.has_fixed_name(expr, source) => continue,
                ExprKind::Wrapped(inner) => vec![inner],
                ExprKind::Tuple(items) => items.iter().collect(),
                ExprKind::Conditional { then, otherwise, .. } => vec![then, otherwise],
                ExprKind::For(it) => vec![&it.value],
                ExprKind::Call(call) => match (call.name.text.as_str(), call.arguments.first()) {
                    ("format" | "formatlist", Some(it)) if self.has_fixed_name(it, source) => {
                        continue;
                    }
                    (name, _) if PASSING_FUNCTIONS.contains(&name) => {
                        call.arguments.iter().collect()
                    }
                    _ => return false,
                },
                ExprKind::Variable { root, .. } if root.text == "var" && has_inputs => continue,
                ExprKind::Variable { root, steps } => {
                    let (Target::Declared(name @ Name::Local(_)), _) = Target::of(root, steps)
                    else {
                        return false;
                    };
                    let Some(local) = node.module.get(&name) else { continue };
                    if let Definition::Local(attribute) = &local.definition
                        && followed.insert(local.id)
                    {
                        pending.push((attribute.source(), &attribute.value));
                    }
                    continue;
                }
                ExprKind::Object(items) => items.iter().map(|item| &item.value).collect(),
                _ => return false,
            };
            pending.extend(parts.into_iter().map(|part| (source, part)));
        }
        is_found
    }

    /// Whether a template or format starts with a whole name, or with what this name does not.
    fn has_fixed_name(&self, expr: &Expr, source: &Source) -> bool {
        let start = match &expr.kind {
            ExprKind::String(format) => format.value.split('%').next().unwrap_or_default(),
            ExprKind::Template(parts) => match parts.first() {
                Some(TemplatePart::Text(text)) => text.split('%').next().unwrap_or_default(),
                _ => "",
            },
            _ => "",
        };
        spelt_name(expr, source).is_some()
            || !self.old.to_string().starts_with(&start.split_whitespace().join(""))
    }
}

/// A rule at fault selects nothing, and the strings of a switched-off one are followed by text.
fn is_never_read(cause: &Unknown) -> bool {
    matches!(cause.reason(), Reason::AfterApply | Reason::Invalid(_) | Reason::NoInstances)
}
