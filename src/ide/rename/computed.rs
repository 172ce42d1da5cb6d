//! Refuses a rename that would leave a computed selector behind.
//!
//! Selectors with a value are proved by evaluating the root again with the edits made. Those
//! without one must show by their text what they can name.

use itertools::Itertools;

use super::Rename;
use crate::{
    build::Node,
    certainty::{Reason, Unknown},
    coder::{Root, order::Entry},
    ide::{
        edited::edited,
        references::spelt_name,
        trace::{Route, Tracer},
    },
    model::{Cursor, Name},
    syntax::{Expr, ExprKind, TemplatePart},
    text::{Edit, Source, Span},
};

impl Rename<'_> {
    pub(super) fn refuse_computed_selectors(&self, edits: &[Edit]) -> Result<(), String> {
        for (root, node) in self.owners().filter(|(root, node)| root.holds_rules(node)) {
            // Without the plan on either side, since it knows only the old name.
            let (before, after) = (edited(root, &[])?, edited(root, edits)?);
            let (mut now, mut then) = (self.entries(&before), self.entries(&after).fuse());
            now.try_for_each(|entry| self.compare(root, node, entry, then.next()))?;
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

    fn compare(
        &self,
        root: &Root,
        node: &Node,
        entry: &Entry,
        after: Option<&Entry>,
    ) -> Result<(), String> {
        let (old, at) = (&self.old, || self.place(&entry.span));
        let text = match &entry.value {
            Ok(text) => text,
            Err(cause)
                if is_never_read(cause) || self.is_spelt_out(root, node, &entry.span, cause) =>
            {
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
        if let Some((_, name)) = Name::spelt_in(text).filter(|(name, _)| name == old) {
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

    /// Whether each string that the expression at `span` yields has its name in the text.
    fn is_spelt_out(&self, root: &Root, node: &Node, span: &Span, cause: &Unknown) -> bool {
        // A root's variables are set only by literals.
        let has_inputs = node.caller.is_none() && !cause.subject().starts_with("var.");
        let Some(file) = node.module.file(span.path()) else { return false };
        let Some(holder) = Cursor::new(file, span.range.start()).attribute else { return false };
        let Some(expr) = holder.value.parts_around(span.range).find(|it| it.range == span.range)
        else {
            return false;
        };
        let mut is_spelt_out = true;
        Tracer::new(root, Route::Indirect).run(node, holder, expr, &mut |piece| {
            let has_fixed_name = |expr| self.has_fixed_name(expr, piece.holder.source());
            is_spelt_out &= match &piece.expr.kind {
                _ if piece.only_passes_on() => true,
                ExprKind::String(_) | ExprKind::Null | ExprKind::Bool(_) | ExprKind::Number(_) => {
                    true
                }
                ExprKind::Template(_) => has_fixed_name(piece.expr),
                ExprKind::Call(call) if matches!(&*call.name.text, "format" | "formatlist") => {
                    call.arguments.first().is_some_and(has_fixed_name)
                }
                ExprKind::Variable { root, .. } => root.text == "var" && has_inputs,
                _ => false,
            };
        });
        is_spelt_out
    }

    /// Whether a template or format starts with a whole name, or with what this name does not.
    fn has_fixed_name(&self, expr: &Expr, source: &Source) -> bool {
        let start = match &expr.kind {
            ExprKind::String(format) => &*format.value,
            ExprKind::Template(parts) if let Some(TemplatePart::Text(text)) = parts.first() => text,
            _ => "",
        };
        let start = start.split('%').next().unwrap_or_default();
        spelt_name(expr, source).is_some()
            || !self.old.to_string().starts_with(&start.split_whitespace().join(""))
    }
}

/// A rule at fault selects nothing, and the strings of a switched-off one are followed by text.
fn is_never_read(cause: &Unknown) -> bool {
    matches!(cause.reason(), Reason::AfterApply | Reason::Invalid(_) | Reason::NoInstances)
}
