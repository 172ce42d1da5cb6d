//! The fixes that remove an unused declaration.
//!
//! There is none if it would break something that is in sight, and it is certain only if nothing
//! out of sight can miss the declaration.

use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    build::Node,
    coder::{InputName, Role, Root},
    diagnostics::{Fault, Fix},
    model::{CallInputs, Declaration, Definition, File, FileKind, Name, is_json},
    syntax::{Block, ExprKind, Step, edit},
    text::{NAME_CHARACTER, Span},
};

/// Each of the locals that go together has the whole fix, whose size must therefore be bounded.
const MAX_TOGETHER: usize = 100;

pub(super) struct Removals<'a> {
    root: &'a Root,
    node: &'a Node,
    /// The module's files for either engine, its files of variables and its tests.
    files: &'a [Arc<File>],
    /// Where each address is spelt, be it in a comment or a string.
    mentions: FxHashMap<&'a str, Vec<Span>>,
    /// How often each name is declared.
    counts: FxHashMap<Name, usize>,
    /// The variables that a call or a test sets, or `None` if one may set any.
    passed: Option<FxHashSet<&'a str>>,
    /// A module that makes and returns nothing is likely a part that others link to or copy.
    has_effect: bool,
    /// The certain fix of each local that has one.
    of_locals: FxHashMap<Name, Fix>,
}

impl<'a> Removals<'a> {
    pub(super) fn new(
        root: &'a Root,
        node: &'a Node,
        files: &'a [Arc<File>],
        unused: &[&Declaration],
    ) -> Removals<'a> {
        let (mentions, counts) = (mentions_in(files), declarations_in(files));
        let has_effect = (node.module.declarations.iter())
            .any(|it| it.name.is_managed() || matches!(it.name, Name::Output(_) | Name::Call(_)));
        let mut removals = Removals {
            root,
            node,
            files,
            mentions,
            counts,
            passed: passed_to(root, node, files),
            has_effect,
            of_locals: FxHashMap::default(),
        };
        removals.of_locals = removals.of_safe_locals(unused);
        removals
    }

    pub(super) fn with_fixes(&self, declaration: &Declaration, fault: Fault) -> Fault {
        if self.is_set(&declaration.name) {
            return fault.remedy("remove it together with the values that it is given");
        }
        if !self.is_removable(declaration) {
            return fault;
        }
        let together = self.of_locals.get(&declaration.name);
        let mut own = self.removing(&[declaration]);
        own.is_certain = together.is_none() && self.is_safe(declaration);
        let own = Some(own).filter(|own| together.is_none_or(|it| it.title != own.title));
        fault.fixed_by(own.into_iter().chain(together.cloned()))
    }

    /// The locals of a block go in one fix, since each may decide where the `=` of the others stands.
    fn of_safe_locals(&self, unused: &[&Declaration]) -> FxHashMap<Name, Fix> {
        let locals = unused.iter().copied().filter(|it| matches!(it.name, Name::Local(_)));
        let safe = locals.filter(|it| self.is_removable(it) && self.is_safe(it)).collect_vec();
        let block = |it: &Declaration| self.locals_around(it).map(|it| &it.span);
        let mut fixes = FxHashMap::default();
        for all in safe.chunk_by(|a, b| block(a) == block(b)).flat_map(|it| it.chunks(MAX_TOGETHER))
        {
            let fix = Fix { is_certain: true, ..self.removing(all) };
            fixes.extend(all.iter().map(|it| (it.name.clone(), fix.clone())));
        }
        fixes
    }

    /// `all` is one declaration, or several locals of one block.
    fn removing(&self, all: &[&Declaration]) -> Fix {
        let title = match all {
            [only] => format!("Remove `{}`", only.name),
            _ => format!("Remove {} unused locals", all.len()),
        };
        let emptied = self.locals_around(all[0]).filter(|it| it.body.attributes.len() == all.len());
        let edits = match emptied {
            Some(block) => edit::remove_items([block.span.clone()]),
            None => edit::remove_items(all.iter().map(|it| it.definition.span().clone())),
        };
        Fix::suggestion(title, edits)
    }

    fn locals_around(&self, declaration: &Declaration) -> Option<&'a Block> {
        let Definition::Local(local) = &declaration.definition else { return None };
        let blocks = &self.node.module.file(local.span.path())?.body().blocks;
        let position = blocks.partition_point(|it| it.span.range.end() < local.span.range.end());
        blocks.get(position).map(|it| &**it)
    }

    /// Whether a caller, a file of variables, a test or a setting gives a variable a value.
    fn is_set(&self, name: &Name) -> bool {
        let Name::Variable(name) = name else { return false };
        let (root, is_root) = (self.root, self.node.caller.is_none());
        self.passed.as_ref().is_none_or(|it| it.contains(name.as_str()))
            || self.files.iter().any(|it| it.entry(name).is_some())
            || is_root && root.sets_variable(name)
            || is_root && root.inputs.places.contains_key(&InputName::Variable(name.clone()))
    }

    fn is_removable(&self, declaration: &Declaration) -> bool {
        let module = &self.node.module;
        // A workspace cannot update once nothing requires a provider that its state names.
        let keeps_provider = declaration.provider_name().is_none_or(|name| {
            let mut others = module.declarations.iter().filter(|it| it.id != declaration.id);
            module.provider_requirement(name).is_some()
                || others.any(|it| it.provider_name() == Some(name))
        });
        // Another module may read the declaration through a link to the same file.
        let path = declaration.definition.span().path();
        keeps_provider
            && self.root.files.canonical(path).is_ok_and(|it| it == path)
            && self.counts.get(&declaration.name) == Some(&1)
            && !is_json(path)
    }

    fn is_safe(&self, declaration: &Declaration) -> bool {
        let span = declaration.definition.span();
        let is_inert = match (&declaration.name, declaration.block()) {
            // Coder passes over a value for a variable that a template lacks. The engines refuse one
            // from a flag or a caller, and a required variable has a value that Coder keeps.
            (Name::Variable(_), Some(block)) => {
                self.root.role == Role::Template
                    && self.node.caller.is_none()
                    && !declaration.is_required_variable()
                    && !block.body.has("validation")
            }
            // Another provider's data source fails if it finds nothing, which may be its purpose.
            (_, Some(_)) => declaration.coder_type.is_some(),
            (_, None) => !may_assert(declaration),
        };
        let mentions = self.mentions.get(&*declaration.name.to_string());
        let sole_local = self.locals_around(declaration).filter(|it| it.body.attributes.len() == 1);
        is_inert
            && self.has_effect
            && mentions.into_iter().flatten().all(|it| span.contains(it))
            && !self.is_commented(span)
            && sole_local.is_none_or(|it| !self.is_commented(&it.span))
    }

    /// Whether a comment is in a declaration, beside it or on the line above.
    fn is_commented(&self, span: &Span) -> bool {
        let Some(file) = self.node.module.file(span.path()) else { return true };
        let (line, comments) = (|at| span.source.line_of(at), &file.parse.comments);
        let next = comments.partition_point(|it| line(it.end()) + 1 < line(span.range.start()));
        comments.get(next).is_some_and(|it| line(it.start()) <= line(span.range.end()))
    }
}

fn passed_to<'a>(
    root: &'a Root,
    node: &'a Node,
    files: &'a [Arc<File>],
) -> Option<FxHashSet<&'a str>> {
    let blocks = |kind| files.iter().flat_map(move |it| it.body().blocks_of(kind));
    let mut passed: FxHashSet<_> = blocks("variables")
        .flat_map(|it| &it.body.attributes)
        .map(|it| it.name.text.as_str())
        .collect();
    let calls = root.tree.nodes_like(node).filter_map(|it| it.caller.as_ref()?.1.block());
    for inputs in calls.chain(blocks("run")).map(|it| CallInputs::of(it)) {
        if inputs.computed.is_some() {
            return None;
        }
        passed.extend(inputs.listed.iter().map(|it| it.name));
    }
    Some(passed)
}

/// The engines evaluate every local, so a call or a lookup that fails can serve as an assertion.
fn may_assert(local: &Declaration) -> bool {
    let Definition::Local(attribute) = &local.definition else { return false };
    let mut has_lookup = false;
    attribute.value.for_each_part(&mut |part| {
        if let ExprKind::Variable { steps, .. } | ExprKind::Traversal { steps, .. } = &part.kind {
            has_lookup |= steps.iter().any(|it| matches!(it, Step::Index { .. }));
        }
    });
    has_lookup || !local.calls.is_empty()
}

fn mentions_in(files: &[Arc<File>]) -> FxHashMap<&str, Vec<Span>> {
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!(r"(?:var|local|data\.[{NAME_CHARACTER}-]+)\.[{NAME_CHARACTER}-]+"))
            .expect("the pattern is valid")
    });
    let mut mentions: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for source in files.iter().map(|it| &it.source) {
        for found in ADDRESS.find_iter(source.text()) {
            mentions.entry(found.as_str()).or_default().push(source.byte_span(found.range()));
        }
    }
    mentions
}

fn declarations_in(files: &[Arc<File>]) -> FxHashMap<Name, usize> {
    let code = files.iter().filter(|it| FileKind::of(it.path()) == Some(FileKind::Configuration));
    let mut counts = FxHashMap::default();
    for block in code.flat_map(|it| &it.body().blocks) {
        let locals = block.body.attributes.iter().filter(|_| block.kind.text == "locals");
        for name in locals.map(|it| Name::Local(it.name.text.clone())).chain(Name::of_block(block))
        {
            *counts.entry(name).or_default() += 1;
        }
    }
    counts
}
