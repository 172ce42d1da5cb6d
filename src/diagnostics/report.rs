//! Collects a root's diagnostics, and puts each where the user can mend it.

use std::{collections::BTreeSet, sync::Arc};

use itertools::Itertools;

use super::{Code, Diagnostic, EditReach, Fault, Pass, Related, Severity, diagnostic};
use crate::{
    build::{Node, NodeId},
    certainty::{Assumption, InputOrigin},
    coder::Root,
    model::{Declaration, Name},
    syntax::Block,
    text::{Span, TextRange, TextSize, nearest_name},
};

pub(super) struct Report<'a> {
    pub(super) root: &'a Root,
    pub(super) pass: Pass,
    /// Present where the pass keeps to it.
    pub(super) reach: Option<&'a EditReach>,
    diagnostics: Vec<Diagnostic>,
    /// Those that other builds than the root's own have passed.
    limits: Vec<(NodeId, Fault)>,
    /// Where the errors are, before any is moved to a call.
    errors: BTreeSet<Span>,
    /// Whether the messages will be told together with the choices that they rest on.
    is_of_choice: bool,
}

impl<'a> Report<'a> {
    pub(super) fn new(root: &'a Root) -> Report<'a> {
        Report {
            root,
            pass: Pass::Whole,
            reach: None,
            diagnostics: Vec::new(),
            limits: Vec::new(),
            errors: BTreeSet::new(),
            is_of_choice: false,
        }
    }

    pub(super) fn in_pass(pass: Pass, root: &'a Root) -> Report<'a> {
        Report { pass, ..Report::new(root) }
    }

    /// It starts with those of the findings from before the edit that still stand.
    pub(super) fn of_edit(
        root: &'a Root,
        reach: &'a EditReach,
        earlier: &[Diagnostic],
    ) -> Report<'a> {
        let diagnostics = reach.untouched(earlier);
        let errors = diagnostics.iter().filter(|it| it.severity == Severity::Error);
        let errors = errors.map(|it| it.span.clone()).collect();
        Report { reach: Some(reach), diagnostics, errors, ..Report::in_pass(Pass::Quick, root) }
    }

    /// One call of each module whose text is checked. What a test or a stack calls is checked by itself.
    pub(super) fn modules(&self) -> impl Iterator<Item = &'a Node> + use<'a> {
        let Report { root, pass, reach, .. } = *self;
        root.tree.distinct_nodes().filter(move |it| {
            it.module.kind == root.module().kind
                && pass.covers(it)
                && reach.is_none_or(|reach| reach.is_in(it))
        })
    }

    /// Those of a module that the pass is about.
    pub(super) fn declarations(
        &self,
        node: &'a Node,
    ) -> impl Iterator<Item = &'a Arc<Declaration>> + use<'a> {
        let reach = self.reach;
        node.module
            .declarations
            .iter()
            .filter(move |it| reach.is_none_or(|reach| reach.holds(node, it)))
    }

    /// Whether the pass evaluates a declaration. Variables judge what they are passed, and a value
    /// that one refuses explains other faults.
    pub(super) fn evaluates(&self, node: &Node, declaration: &Declaration) -> bool {
        let is_variable = matches!(declaration.name, Name::Variable(_));
        match self.reach {
            None => is_variable || self.pass.covers(node),
            Some(reach) if is_variable => node.id == NodeId::ROOT || reach.is_in(node),
            Some(reach) => reach.holds(node, declaration),
        }
    }

    pub(super) fn of_choice(root: &'a Root) -> Report<'a> {
        Report { is_of_choice: true, ..Report::new(root) }
    }

    pub(super) fn has_error_in(&self, span: &Span) -> bool {
        let from = span.with_range(TextRange::empty(span.range.start()));
        let later = self
            .errors
            .range(from..)
            .take_while(|it| it.path() == span.path() && it.range.start() <= span.range.end());
        { later }.any(|it| span.contains(it))
    }

    /// Whether one of `meant` is not in a block, at any depth, because a typo stands for it. The
    /// typo must have an error, which then explains what follows from the name's absence.
    pub(super) fn has_typo_of(&self, meant: &[&str], block: &Block) -> bool {
        let is_typo = |name: Span| {
            self.errors.contains(&name)
                && nearest_name(name.text(), meant.iter().copied()).is_some()
        };
        block.body.names().any(is_typo)
            || block.body.blocks.iter().any(|it| self.has_typo_of(meant, it))
    }

    /// Whether it is open if a block has keys, which every reference to it then gets wrong.
    pub(super) fn has_broken_repetition(&self, declaration: &Declaration) -> bool {
        declaration.repetitions.iter().any(|(_, it)| self.has_error_in(&it.span))
            || declaration.block().is_some_and(|it| self.has_typo_of(&["count", "for_each"], it))
    }

    /// Whether an argument or nested block around a place has an error at its name, so that the
    /// text there may not be meant as a value.
    pub(super) fn has_refused_name_around(&self, place: &Span, block: &Block) -> bool {
        let attribute = block.body.attributes.iter().find(|it| it.span.contains(place));
        let nested = block.body.blocks.iter().find(|it| it.span.contains(place));
        attribute.is_some_and(|it| self.has_error_in(&it.name_span()))
            || nested.is_some_and(|it| {
                self.has_error_in(&it.header_span()) || self.has_refused_name_around(place, it)
            })
    }

    /// Whether the fault's place has an error, or a finding of the same code.
    pub(super) fn has_like(&self, fault: &Fault) -> bool {
        let mut found = self.diagnostics.iter();
        self.has_error_at(&fault.span)
            || found.any(|it| it.code == fault.code && it.span == fault.span)
    }

    /// Whether an error lies in the span, or the span in the error before it.
    pub(super) fn has_error_at(&self, span: &Span) -> bool {
        let up_to =
            span.with_range(TextRange::new(span.range.start(), TextSize::of(span.source.text())));
        self.has_error_in(span)
            || self.errors.range(..=up_to).next_back().is_some_and(|it| it.contains(span))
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

    /// A fault that lies in the user's own files, whichever module it arose in.
    pub(super) fn add_in_own_text(&mut self, fault: Fault) {
        self.add_for_any_call(NodeId::ROOT, fault);
    }

    fn word(&self, mut fault: Fault) -> Diagnostic {
        // A value's own place needs no mention as an assumption.
        let (own, is_of_choice) = (fault.span.clone(), self.is_of_choice);
        let is_of_value = fault.code == Code::InvalidVariableValue;
        fault = fault.taking_for_granted(|it| match it {
            Assumption::Parameter {
                origin: InputOrigin::Chosen | InputOrigin::Preset(_), ..
            } => is_of_choice,
            _ => is_of_value && it.span() == Some(&own),
        });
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
        if diagnostic.severity == Severity::Error {
            self.errors.insert(diagnostic.span.clone());
        }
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
