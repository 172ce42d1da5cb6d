//! Collects a root's diagnostics, and puts each where the user can fix it.

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{
    Code, Diagnostic, Fault, Pass, Related, Severity, diagnostic,
    language::evaluation::{Coverage, Filter},
    unproven::Unproven,
};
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
    /// This is `None` if the checks of both passes run in one go.
    pub(super) pass: Option<Pass>,
    /// The modules that the running check is about.
    pub(super) checked: Modules,
    /// Whether a fault is left out where its place has an error already.
    pub(super) yields: bool,
    /// Under a choice of parameters, the declarations that rest on it.
    touched: Option<&'a Filter<'a>>,
    unproven: Unproven,
    pub(super) progress: Progress,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Modules {
    All,
    Own,
    Downloaded,
    /// The downloaded ones whose text is not known to be sound.
    Unproven,
}

/// What the checks have come to so far. The late pass goes on from that of the quick pass.
#[derive(Default)]
pub(crate) struct Progress {
    /// What the declarations rested on when they were evaluated, for the builds that follow.
    pub(super) coverage: Coverage,
    diagnostics: Vec<Diagnostic>,
    /// The code and place of each diagnostic.
    placed: FxHashSet<(Code, Span)>,
    /// The limits that builds other than the root's own have exceeded.
    limits: Vec<(NodeId, Fault)>,
    /// Where the errors are, before any is moved to a call.
    errors: BTreeSet<Span>,
}

impl Progress {
    pub(crate) fn findings(&self) -> Vec<Diagnostic> {
        diagnostic::merge(self.diagnostics.clone())
    }
}

impl<'a> Report<'a> {
    pub(super) fn new(root: &'a Root) -> Report<'a> {
        Report {
            root,
            pass: None,
            checked: Modules::All,
            yields: false,
            touched: None,
            unproven: Unproven::default(),
            progress: Progress::default(),
        }
    }

    pub(super) fn of_quick_pass(root: &'a Root) -> Report<'a> {
        Report { pass: Some(Pass::Quick), ..Report::new(root) }
    }

    pub(super) fn of_late_pass(root: &'a Root, progress: Progress) -> Report<'a> {
        let report = Report { pass: Some(Pass::Late), progress, ..Report::new(root) };
        let unproven = Unproven::new(root, report.modules().filter(|it| it.is_downloaded));
        Report { unproven, ..report }
    }

    /// Makes the report of one choice. Its messages leave the choice out, since they are shown
    /// together with it.
    pub(super) fn of_choice(root: &'a Root, touched: &'a Filter<'a>) -> Report<'a> {
        Report { touched: Some(touched), ..Report::new(root) }
    }

    /// One call of each module whose text is checked. What a test or a stack calls is checked by
    /// itself.
    pub(super) fn modules(&self) -> impl Iterator<Item = &'a Node> + use<'a> {
        let kind = self.root.module().kind;
        let all = self.root.tree.distinct_nodes();
        all.filter(|it| it.module.kind == kind && self.covers(it.id)).collect_vec().into_iter()
    }

    pub(super) fn is_about(&self, node: NodeId, declaration: &Declaration) -> bool {
        self.covers(node) && self.is_touched(node, declaration)
    }

    pub(super) fn covers(&self, node: NodeId) -> bool {
        match self.checked {
            Modules::All => true,
            Modules::Own => !self.root.tree[node].is_downloaded,
            Modules::Downloaded => self.root.tree[node].is_downloaded,
            Modules::Unproven => self.unproven.contains(node),
        }
    }

    /// Some variables of other modules are evaluated too: those that validate what the user passes,
    /// and the root's, since a refused value explains other faults.
    pub(super) fn evaluates(&self, node: NodeId, declaration: &Declaration) -> bool {
        let is_input = || match (&declaration.name, &self.root.tree[node].caller) {
            (Name::Variable(_), None) => true,
            (Name::Variable(name), Some((caller, call))) => {
                self.covers(*caller) && call.argument(name).is_some()
            }
            _ => false,
        };
        (self.covers(node) || is_input()) && self.is_touched(node, declaration)
    }

    pub(super) fn is_touched(&self, node: NodeId, declaration: &Declaration) -> bool {
        self.touched.is_none_or(|it| it(node, declaration))
    }

    pub(super) fn has_error_in(&self, span: &Span) -> bool {
        let from = span.with_range(TextRange::empty(span.range.start()));
        let later = self
            .progress
            .errors
            .range(from..)
            .take_while(|it| it.path() == span.path() && it.range.start() <= span.range.end());
        { later }.any(|it| span.contains(it))
    }

    /// Whether one of `meant` is not in a block, at any depth, because a typo stands for it. The
    /// typo must have an error, which then explains what follows from the name's absence.
    pub(super) fn has_typo_of(&self, meant: &[&str], block: &Block) -> bool {
        let is_typo = |name: Span| {
            self.progress.errors.contains(&name)
                && nearest_name(name.text(), meant.iter().copied()).is_some()
        };
        block.body.names().any(is_typo)
            || block.body.blocks.iter().any(|it| self.has_typo_of(meant, it))
    }

    /// Whether an error leaves it unclear if a block has instance keys, which would make every
    /// reference to it look wrong.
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
        self.has_error_at(&fault.span)
            || self.progress.placed.contains(&(fault.code, fault.span.clone()))
    }

    /// Whether an error lies inside the span, or the nearest error before it contains the span.
    pub(super) fn has_error_at(&self, span: &Span) -> bool {
        let up_to =
            span.with_range(TextRange::new(span.range.start(), TextSize::of(span.source.text())));
        self.has_error_in(span)
            || self.progress.errors.range(..=up_to).next_back().is_some_and(|it| it.contains(span))
    }

    /// Adds a fault of one call of a module, with that call as related information.
    pub(super) fn add(&mut self, node: NodeId, fault: Fault) {
        let doubt = self.doubt_about(&fault);
        let (module, mut diagnostic) = (&self.root.tree[node], self.word(fault));
        if let Some((_, call)) = module.caller.as_ref().filter(|_| !module.is_downloaded) {
            diagnostic.related.push(Related {
                span: call.name_span(),
                message: format!("called as `{}`", call.name),
            });
        }
        self.place(node, diagnostic, doubt);
    }

    /// Adds a fault of a module's text, which holds for every call.
    pub(super) fn add_for_any_call(&mut self, node: NodeId, fault: Fault) {
        let doubt = self.doubt_about(&fault);
        self.place(node, self.word(fault), doubt);
    }

    /// A fault that lies in the user's own files, whichever module it arose in.
    pub(super) fn add_in_own_text(&mut self, fault: Fault) {
        self.add_for_any_call(NodeId::ROOT, fault);
    }

    /// Returns the caveat for a fault that rests on a release which a push may no longer get.
    fn doubt_about(&self, fault: &Fault) -> Option<String> {
        let tree = &self.root.tree;
        let mut modules = fault.curable_by.iter().flat_map(|&it| tree.ancestors(it));
        modules.find_map(|module| {
            let (caller, call) = module.caller.as_ref()?;
            let version = tree[*caller].registry_calls.get(&call.name)?.possibly_outdated()?;
            Some(format!(
                "with version {version} of `{}`, which may no longer be the newest that fits; run `coder-ls get`",
                call.name
            ))
        })
    }

    fn word(&self, mut fault: Fault) -> Diagnostic {
        // A value's own place needs no mention as an assumption.
        let (own, is_of_choice) = (fault.span.clone(), self.touched.is_some());
        let is_of_value = fault.code == Code::InvalidVariableValue;
        fault = fault.taking_for_granted(|it| match it {
            Assumption::Parameter {
                origin: InputOrigin::Chosen | InputOrigin::Preset(_), ..
            }
            | Assumption::Membership(..) => is_of_choice,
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

    /// Records a diagnostic. One in a downloaded module moves to the nearest call in the user's own
    /// files.
    fn place(&mut self, node: NodeId, mut diagnostic: Diagnostic, doubt: Option<String>) {
        if self.checked == Modules::Unproven {
            self.unproven.note_fault(node);
        }
        if self.yields && self.has_error_at(&diagnostic.span) {
            return;
        } else if diagnostic.severity == Severity::Error {
            self.progress.errors.insert(diagnostic.span.clone());
        }
        // The place still counts as an error's, or what follows from the fault would become one.
        if let Some(doubt) = doubt {
            diagnostic.severity = diagnostic.severity.min(Severity::Warning);
            diagnostic.message += &format!(" ({doubt})");
            diagnostic.fixes.iter_mut().for_each(|it| it.is_certain = false);
        }
        if let Some(call) = self.root.tree.nearest_own_call(node) {
            diagnostic.message = format!("in `module.{}`: {}", call.text(), diagnostic.message);
            let span = std::mem::replace(&mut diagnostic.span, call);
            diagnostic
                .related
                .insert(0, Related { span, message: "in the downloaded module".into() });
            diagnostic.fixes.clear();
        }
        self.progress.placed.insert((diagnostic.code, diagnostic.span.clone()));
        self.progress.diagnostics.push(diagnostic);
    }

    /// Adds a limit that another build exceeds. It is shown unless the root's own build exceeds
    /// one.
    pub(super) fn add_limit(&mut self, node: NodeId, fault: Fault) {
        self.progress.limits.push((node, fault));
    }

    /// Records which downloaded modules have a sound text. No check may have been left out.
    pub(super) fn conclude_texts(&mut self) {
        let errors = &self.progress.errors;
        std::mem::take(&mut self.unproven)
            .conclude(self.root, |module| errors.iter().any(|it| module.file(it.path()).is_some()));
    }

    pub(super) fn finish(mut self) -> Vec<Diagnostic> {
        if self.progress.diagnostics.iter().all(|it| it.code != Code::InputLimit) {
            let limits = std::mem::take(&mut self.progress.limits).into_iter();
            for (node, limit) in limits.unique_by(|(_, it)| it.span.clone()) {
                self.add_for_any_call(node, limit);
            }
        }
        diagnostic::merge(self.progress.diagnostics)
    }
}
