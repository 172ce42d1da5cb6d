//! Collects a root's diagnostics, and puts each where the user can mend it.

use itertools::Itertools;

use super::{Code, Diagnostic, Related, diagnostic};
use crate::{build::NodeId, coder::Root};

pub(super) struct Report<'a> {
    pub(super) root: &'a Root,
    diagnostics: Vec<Diagnostic>,
    /// Those that other builds than the root's own have passed.
    limits: Vec<(NodeId, Diagnostic)>,
}

impl<'a> Report<'a> {
    pub(super) fn new(root: &'a Root) -> Report<'a> {
        Report { root, diagnostics: Vec::new(), limits: Vec::new() }
    }

    /// A fault of one call of a module, which becomes related information.
    pub(super) fn add(&mut self, node: NodeId, diagnostic: Diagnostic) {
        let module = &self.root.tree[node];
        let diagnostic = match &module.caller {
            Some((_, call)) if !module.is_downloaded => {
                diagnostic.related(&call.name_span(), format!("called as `{}`", call.name))
            }
            _ => diagnostic,
        };
        self.add_for_any_call(node, diagnostic);
    }

    /// A fault of a module's text. One in a downloaded module moves to the nearest call in the
    /// user's own files.
    pub(super) fn add_for_any_call(&mut self, node: NodeId, mut diagnostic: Diagnostic) {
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
    pub(super) fn add_limit(&mut self, node: NodeId, diagnostic: Diagnostic) {
        self.limits.push((node, diagnostic));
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
