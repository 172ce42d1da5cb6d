//! Collects a root's diagnostics, and puts each where the user can mend it.

use itertools::Itertools;

use super::{Code, Diagnostic, Fault, Related, diagnostic};
use crate::{build::NodeId, coder::Root};

pub(super) struct Report<'a> {
    pub(super) root: &'a Root,
    diagnostics: Vec<Diagnostic>,
    /// Those that other builds than the root's own have passed.
    limits: Vec<(NodeId, Fault)>,
}

impl<'a> Report<'a> {
    pub(super) fn new(root: &'a Root) -> Report<'a> {
        Report { root, diagnostics: Vec::new(), limits: Vec::new() }
    }

    /// A fault of one call of a module, which becomes related information.
    pub(super) fn add(&mut self, node: NodeId, fault: Fault) {
        let (module, mut diagnostic) = (&self.root.tree[node], self.word(fault));
        if let Some((_, call)) = module.caller.as_ref().filter(|_| !module.is_downloaded) {
            diagnostic.related.push(Related {
                span: call.name_span(),
                message: format!("called as `{}`", call.name),
            });
        }
        self.place(node, diagnostic);
    }

    /// A fault of a module's text.
    pub(super) fn add_for_any_call(&mut self, node: NodeId, fault: Fault) {
        self.place(node, self.word(fault));
    }

    fn word(&self, mut fault: Fault) -> Diagnostic {
        let tree = &self.root.tree;
        for (node, Related { span, .. }) in &mut fault.related {
            let Some(node) = *node else { continue };
            // One place in a module that is called twice is told apart by its calls.
            let call = tree[node].caller.as_ref().filter(|_| *span == fault.span);
            *span = tree
                .nearest_own_call(node)
                .or(call.map(|it| it.1.name_span()))
                .unwrap_or(span.clone());
        }
        fault.into()
    }

    /// One in a downloaded module moves to the nearest call in the user's own files.
    fn place(&mut self, node: NodeId, mut diagnostic: Diagnostic) {
        if let Some(call) = self.root.tree.nearest_own_call(node) {
            diagnostic.message = format!("in `module.{}`: {}", call.text(), diagnostic.message);
            let span = std::mem::replace(&mut diagnostic.span, call);
            diagnostic
                .related
                .insert(0, Related { span, message: "in the downloaded module".into() });
            diagnostic.fixes.clear();
        }
        self.diagnostics.push(diagnostic);
    }

    /// A limit that another build passes. It is shown unless the root's own build passes one.
    pub(super) fn add_limit(&mut self, node: NodeId, fault: Fault) {
        self.limits.push((node, fault));
    }

    pub(super) fn finish(mut self) -> Vec<Diagnostic> {
        if self.diagnostics.iter().all(|it| it.code != Code::InputLimit) {
            let limits = std::mem::take(&mut self.limits).into_iter();
            for (node, limit) in limits.unique_by(|(_, it)| it.span.clone()) {
                self.add_for_any_call(node, limit);
            }
        }
        diagnostic::merge(self.diagnostics)
    }
}
