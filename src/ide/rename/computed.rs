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
    syntax::{Attribute, Expr, ExprKind, TemplatePart},
    text::{Edit, Source, Span},
};

impl Rename<'_> {
    pub(super) fn refuse_computed_selectors(&self, edits: &[Edit]) -> Result<(), String> {
        for (root, node) in self.owners().filter(|(root, node)| root.holds_rules(node)) {
            // Both sides are evaluated without the plan, since it knows only the old name.
            let (before, after) = (edited(root, &[])?, edited(root, edits)?);
            let (mut now, mut then) = (self.entries(&before), self.entries(&after).fuse());
            now.try_for_each(|entry| self.compare(root, node, entry, then.next()))?;
            self.refuse_other_inputs(root, node)?;
        }
        Ok(())
    }

    /// Refuses a list that depends on inputs, since other inputs may build the old name from parts.
    fn refuse_other_inputs(&self, root: &Root, node: &Node) -> Result<(), String> {
        let varying = self
            .entries(root)
            .filter(|it| it.basis.assumptions().iter().any(|it| it.span().is_some()));
        let (mut tracer, mut open) = (Tracer::new(root, Route::Indirect), None);
        for list in varying.map(|it| &it.span).unique().filter_map(|it| argument_at(node, it)) {
            tracer.run(node, list, &list.value, &mut |piece| {
                let is_open = |it| {
                    !fixed_start(it).is_empty() && !self.has_fixed_name(it, piece.holder.source())
                };
                if pattern_of(piece.expr).is_some_and(is_open) {
                    open.get_or_insert_with(|| piece.holder.span.with_range(piece.expr.range));
                }
            });
        }
        let Some(at) = open.map(|it| self.place(&it)) else { return Ok(()) };
        Err(format!(
            "the selector at {at} may name `{}` under other inputs; write the names out there first",
            self.old
        ))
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
        let Some(holder) = argument_at(node, span) else { return false };
        let Some(expr) = holder.value.part_at(span.range) else {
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
                ExprKind::Variable { root, .. } => root.text == "var" && has_inputs,
                _ => pattern_of(piece.expr).is_some_and(has_fixed_name),
            };
        });
        is_spelt_out
    }

    /// Whether a template or format starts with a whole name, or with text that this name does not
    /// start with.
    fn has_fixed_name(&self, expr: &Expr, source: &Source) -> bool {
        spelt_name(expr, source).is_some() || !self.old.to_string().starts_with(&fixed_start(expr))
    }
}

fn argument_at<'a>(node: &'a Node, span: &Span) -> Option<&'a Attribute> {
    Cursor::new(node.module.file(span.path())?, span.range.start()).attribute
}

/// Returns the template, or the format string of a call.
fn pattern_of(expr: &Expr) -> Option<&Expr> {
    match &expr.kind {
        ExprKind::Template(_) => Some(expr),
        ExprKind::Call(call) if matches!(call.function(), "format" | "formatlist") => {
            call.arguments.first()
        }
        _ => None,
    }
}

/// Returns the text that every result of a pattern starts with, without blanks.
fn fixed_start(pattern: &Expr) -> String {
    let start = match &pattern.kind {
        ExprKind::String(format) => &*format.value,
        ExprKind::Template(parts) if let Some(TemplatePart::Text(text)) = parts.first() => {
            &text.value
        }
        _ => "",
    };
    start.split('%').next().unwrap_or_default().split_whitespace().join("")
}

/// A faulty rule selects nothing, and the strings of a switched-off rule are traced through the
/// text.
fn is_never_read(cause: &Unknown) -> bool {
    matches!(cause.reason(), Reason::AfterApply | Reason::Invalid(_) | Reason::NoInstances)
}
