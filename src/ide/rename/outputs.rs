//! Refuses to rename an output that may be read from a call that was passed on as a whole, as in
//! `values(module.ide)[*].url`.

use itertools::Itertools;

use super::Rename;
use crate::{
    config::{Name, Usage, references_in_block},
    ide::references::{for_each_expr, step_name},
    syntax::{Body, ExprKind, Ident, Step},
    text::Span,
};

impl Rename<'_> {
    pub(super) fn refuse_untraced_output(&self) -> Result<(), String> {
        let Name::Output(output) = &self.old else { return Ok(()) };
        let Some(whole) = self.use_as_a_whole() else { return Ok(()) };
        let nodes = self.owners().flat_map(|(root, _)| root.tree.distinct_nodes());
        for file in nodes.filter(|node| !self.is_owner(node)).flat_map(|node| &node.module.files) {
            let reads = member_names(file.body()).into_iter().filter(|it| it.text == *output);
            let mut spans = reads.map(|name| file.source.span(name.range));
            if let Some(read) =
                spans.find(|span| self.occurrences.iter().all(|it| it.span != *span))
            {
                return Err(format!(
                    "`{}` is used as a whole at {}, so `{output}` at {} may be this output",
                    whole.text(),
                    self.place(&whole),
                    self.place(&read)
                ));
            }
        }
        Ok(())
    }

    fn use_as_a_whole(&self) -> Option<Span> {
        self.modules.iter().find_map(|(root, caller)| {
            let blocks = caller.module.files.iter().flat_map(|file| &file.body().blocks);
            let mut references = blocks.flat_map(|block| references_in_block(block));
            let whole = references.find(|reference| {
                let Some(Name::Call(call)) = reference.declared_name() else { return false };
                let member =
                    reference.member.as_ref().map(|it| reference.span.with_range(it.range));
                reference.usage == Usage::Value
                    && !self.occurrences.iter().any(|it| Some(&it.span) == member.as_ref())
                    && root.tree.callee(caller.id, call).is_ok_and(|node| self.is_owner(node))
            });
            whole.map(|reference| reference.span)
        })
    }
}

/// Each name by which something is taken out of an object.
fn member_names(body: &Body) -> Vec<Ident> {
    let mut names = Vec::new();
    for_each_expr(body, &mut |expr| match &expr.kind {
        ExprKind::Variable { steps, .. } | ExprKind::Traversal { steps, .. } => {
            let mut pending = steps.iter().collect_vec();
            while let Some(step) = pending.pop() {
                match step {
                    Step::Splat { each, .. } => pending.extend(each),
                    _ => names.extend(step_name(step)),
                }
            }
        }
        ExprKind::Call(call) if call.name.text == "lookup" => {
            let key = call.arguments.get(1).and_then(|key| key.as_string());
            names.extend(key.map(|it| Ident { text: (*it.value).into(), range: it.content }));
        }
        _ => {}
    });
    names
}
