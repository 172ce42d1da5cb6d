//! Collects a root's diagnostics, and puts each where the user can mend it.

use super::{Diagnostic, Related, diagnostic};
use crate::analysis::{NodeId, Root};

pub(super) struct Report<'a> {
    pub(super) root: &'a Root,
    diagnostics: Vec<Diagnostic>,
}

impl<'a> Report<'a> {
    pub(super) fn new(root: &'a Root) -> Report<'a> {
        Report { root, diagnostics: Vec::new() }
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

    pub(super) fn finish(self) -> Vec<Diagnostic> {
        diagnostic::merge(self.diagnostics)
    }
}
