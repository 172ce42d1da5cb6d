//! Every name in a file that stands for something, and what it stands for.
//!
//! Definition, references and rename all read this one list, so they cannot disagree.

mod test_files;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{files_and_inputs_of, tests_of};
use crate::{
    build::Node,
    coder::Root,
    eval::Repetition,
    model::{
        Access, CallInputs, File, FileKind, Name, Reference, Target, references_in_block,
        repetitions_of,
    },
    schema::Usage,
    syntax::{Block, Body, Expr, ExprKind, Ident},
    text::{Span, TextRange},
};

#[derive(Debug, Clone)]
pub(in crate::ide) enum Subject<'a> {
    /// A name that the node's module declares, or should declare.
    Declared(&'a Node, Name),
    /// A name that is bound at a place: a `for` variable, an iterator, `each`, `count` or `self`,
    /// or a variable of a module outside the root that a test runs.
    Bound(Span),
}

impl PartialEq for Subject<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Subject::Declared(a, name), Subject::Declared(b, other)) => {
                name == other && a.module.is(&b.module)
            }
            (Subject::Bound(a), Subject::Bound(b)) => a == b,
            _ => false,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::ide) enum Sense {
    Declaration,
    Reference,
    /// A call's argument, or a line of a file of variables.
    Assignment,
    Selector,
    /// An address in a `moved` or `removed` block, which refers to the past.
    History,
}

#[derive(Debug, Clone)]
pub(in crate::ide) struct Occurrence<'a> {
    pub(in crate::ide) subject: Subject<'a>,
    pub(in crate::ide) sense: Sense,
    /// The name alone.
    pub(in crate::ide) span: Span,
    /// The range in which a cursor is on the occurrence: all of `var.size`, or of a selector.
    pub(in crate::ide) extent: TextRange,
}

/// Returns all occurrences except selectors. `file` is one of [`super::files_of`] the node.
pub(super) fn in_file<'a>(root: &'a Root, node: &'a Node, file: &File) -> Vec<Occurrence<'a>> {
    List::of_file(root, node, file).found
}

/// Returns all occurrences except selectors in the node's module, its files of variables and its
/// tests.
pub(super) fn in_module<'a>(root: &'a Root, node: &'a Node) -> Vec<Occurrence<'a>> {
    each_list(root, node, |list| list.found)
}

/// Each place in or about the node's module where a module's outputs are used all together.
pub(in crate::ide) fn whole_calls<'a>(root: &'a Root, node: &'a Node) -> Vec<(&'a Node, Span)> {
    each_list(root, node, |list| list.wholes)
}

fn each_list<'a, T>(
    root: &'a Root,
    node: &'a Node,
    take: impl Fn(List<'a, '_>) -> Vec<T>,
) -> Vec<T> {
    let mut all = Vec::new();
    for file in files_and_inputs_of(root, node) {
        all.extend(take(List::of_file(root, node, &file)));
    }
    for (home, file) in tests_of(root, node) {
        let mut list = List::new(root, node, &file);
        list.tests(home);
        all.extend(take(list));
    }
    all
}

struct List<'a, 'f> {
    root: &'a Root,
    node: &'a Node,
    file: &'f File,
    found: Vec<Occurrence<'a>>,
    wholes: Vec<(&'a Node, Span)>,
}

impl<'a, 'f> List<'a, 'f> {
    fn new(root: &'a Root, node: &'a Node, file: &'f File) -> Self {
        List { root, node, file, found: Vec::new(), wholes: Vec::new() }
    }

    fn of_file(root: &'a Root, node: &'a Node, file: &'f File) -> Self {
        let mut list = List::new(root, node, file);
        match FileKind::of(file.path()) {
            Some(FileKind::Configuration | FileKind::Stack | FileKind::Deployments) => {
                file.body().blocks.iter().for_each(|block| {
                    list.declaration(block);
                    list.references(block, references_in_block(block));
                })
            }
            // The settings may name a file of variables with any name.
            Some(FileKind::Variables) | None => list.assignments(node, file.body()),
            Some(FileKind::Test | FileKind::Mock) => list.tests(&node.module.folder),
        }
        list
    }

    fn assignments(&mut self, node: &'a Node, body: &Body) {
        for name in body.attributes.iter().map(|it| &it.name) {
            self.named(node, Name::Variable(name.text.clone()), Sense::Assignment, name.range);
        }
    }

    fn add(&mut self, subject: Subject<'a>, sense: Sense, name: TextRange, extent: TextRange) {
        self.found.push(Occurrence { subject, sense, span: self.file.source.span(name), extent });
    }

    fn named(&mut self, node: &'a Node, name: Name, sense: Sense, range: TextRange) {
        self.add(Subject::Declared(node, name), sense, range, range);
    }

    fn callee(&self, caller: &Node, call: &Name) -> Option<&'a Node> {
        self.root.tree.callee(caller.id, call).ok()
    }

    fn references(&mut self, block: &Block, references: Vec<Reference>) {
        let mut loops = FxHashMap::default();
        // In these places only a collection's keys are used, or each use of an element is seen by
        // itself.
        let repetitions = repetitions_of(block);
        let repeated_by = |kind| repetitions.iter().find(|it| it.0 == kind).map(|it| &it.1);
        let mut opened =
            FxHashSet::from_iter(repeated_by(Repetition::ForEach).map(|it| it.value.range));
        block.body.for_each_expr(&mut |expr| match &expr.kind {
            ExprKind::For(it) => {
                loops.insert(it.bindings.value.range, &it.collection);
                opened.insert(it.collection.range);
            }
            ExprKind::Call(call) if matches!(&*call.name.text, "length" | "keys") => {
                opened.extend(call.arguments.first().map(|it| it.range));
            }
            _ => {}
        });
        for reference in references {
            let binder = |kind| repeated_by(kind).filter(|_| reference.is_in_scope);
            match &reference.target {
                Target::Declared(name) => {
                    let is_opened =
                        reference.path.is_empty() && opened.contains(&reference.span.range);
                    self.reference(block, &reference, name, is_opened);
                }
                Target::Bound(binder) => {
                    self.bound(*binder, &reference);
                    self.output_of_element(loops.get(binder).copied(), &reference);
                }
                Target::Each(part) => {
                    let Some(for_each) = binder(Repetition::ForEach) else { continue };
                    self.bound(for_each.name.range, &reference);
                    if part == "value" {
                        self.output_of_element(Some(&for_each.value), &reference);
                    }
                }
                Target::Count(_) => {
                    binder(Repetition::Count)
                        .inspect(|count| self.bound(count.name.range, &reference));
                }
                Target::Own if reference.is_in_scope => {
                    self.bound(block.name_span().range, &reference);
                }
                _ => {}
            }
        }
    }

    fn declaration(&mut self, block: &Block) {
        let names = || block.body.attributes.iter().map(|it| &it.name);
        match (block.kind.text.as_str(), Name::of_block(block)) {
            ("locals", _) => names().for_each(|it| {
                self.named(self.node, Name::Local(it.text.clone()), Sense::Declaration, it.range);
            }),
            ("check", _) => block.body.blocks_of("data").for_each(|it| self.declaration(it)),
            (_, None) => {}
            (_, Some(name)) => {
                if let Some(callee) = self.callee(self.node, &name) {
                    for it in CallInputs::of(block).listed {
                        self.named(
                            callee,
                            Name::Variable(it.name.into()),
                            Sense::Assignment,
                            it.name_range,
                        );
                    }
                }
                self.named(self.node, name, Sense::Declaration, block.name_span().range);
            }
        }
    }

    fn bound(&mut self, binder: TextRange, reference: &Reference) {
        let subject = Subject::Bound(self.file.source.span(binder));
        self.add(subject.clone(), Sense::Declaration, binder, binder);
        self.add(subject, Sense::Reference, reference.span.range, reference.span.range);
    }

    fn reference(&mut self, block: &Block, reference: &Reference, name: &Name, is_opened: bool) {
        let is_address = reference.usage == Usage::Address;
        let is_history = is_address && matches!(&*block.kind.text, "moved" | "removed");
        let sense = if is_history { Sense::History } else { Sense::Reference };
        let subject = Subject::Declared(self.node, name.clone());
        self.add(subject, sense, reference.name_range, reference.span.range);

        let Some(callee) = self.callee(self.node, name) else { return };
        if is_address {
            let mut node = Some(callee);
            for (name, range) in reference.inner_names() {
                let Some(outer) = node else { break };
                node = self.callee(outer, &name);
                self.named(outer, name, sense, range);
            }
        } else if let Some(call) = self.node.module.get(name)
            && reference.usage == Usage::Value
            && !(is_opened && call.keyed_by().is_some())
        {
            self.output(callee, reference.member_of(call), reference);
        }
    }

    /// The `url` of `it.url`, where `it` goes over the instances of a call.
    fn output_of_element(&mut self, collection: Option<&Expr>, element: &Reference) {
        if let Some(ExprKind::Variable { root, steps }) = collection.map(|it| &it.kind)
            && let (Target::Declared(name), 1) = (
                Target::in_language(FileKind::language_of(self.file.path()), root, steps).0,
                steps.len(),
            )
            && self.node.module.get(&name).is_some_and(|call| call.keyed_by().is_some())
            && let Some(callee) = self.callee(self.node, &name)
        {
            self.output(callee, element.path.first().and_then(Access::name), element);
        }
    }

    /// If `name` is `None`, one instance of the call is used as a whole.
    fn output(&mut self, callee: &'a Node, name: Option<&Ident>, instance: &Reference) {
        match name {
            Some(it) => {
                self.named(callee, Name::Output(it.text.clone()), Sense::Reference, it.range)
            }
            None => self.wholes.push((callee, instance.span.clone())),
        }
    }
}
