//! The function calls that read a file, whether or not a build evaluates them.

use std::{path::PathBuf, sync::Arc};

use itertools::Itertools;
use smol_str::SmolStr;

use super::{Evaluated, Evaluation, Frame, MAX_ALIKE, Node, frame::on_disk};
use crate::{
    eval::Data,
    model::{Declaration, Definition, FileFunction, FileRead, Target},
    syntax::{Call, Expr, ExprKind, ObjectItem, TemplateFile},
    text::{Span, without_dots},
};

pub(crate) struct FileCall<'a> {
    pub(crate) node: &'a Node,
    pub(crate) read: &'a FileRead,
    /// The path in each instance, as far as it is known. Instances that may pass different
    /// variables get separate `FileCall`s.
    pub(crate) paths: Vec<PathBuf>,
    /// Whether no input or instance can change the path.
    pub(crate) is_fixed: bool,
    call: &'a Call,
    /// The frame of the first instance.
    frame: Frame<'a>,
}

impl<'a> Evaluation<'a> {
    /// Finds the calls of `file`, `templatefile` and similar functions in the wanted modules.
    pub(crate) fn file_calls(&'a self, is_wanted: impl Fn(&Node) -> bool) -> Vec<FileCall<'a>> {
        let mut found = Vec::new();
        for node in self.configuration.tree.distinct_nodes().filter(|it| is_wanted(it)) {
            for declaration in
                node.module.declarations.iter().filter(|it| !it.file_reads.is_empty())
            {
                let frames = self.frames_of(node, declaration);
                let mut visit = |expr: &'a Expr| {
                    let size = if has_computed_variables(expr) { 1 } else { MAX_ALIKE };
                    let calls =
                        frames.chunks(size).filter_map(|it| file_call(node, declaration, expr, it));
                    found.extend(calls.unique_by(|it| (it.paths.clone(), it.variable_names())));
                };
                match &declaration.definition {
                    Definition::Block(block) => block.body.for_each_expr(&mut visit),
                    Definition::Local(local) => local.value.for_each_part(&mut visit),
                }
            }
        }
        found
    }

    pub(crate) fn template_calls(&'a self, is_wanted: impl Fn(&Node) -> bool) -> Vec<FileCall<'a>> {
        let mut calls = self.file_calls(is_wanted);
        calls.retain(|it| it.read.function == FileFunction::Template);
        calls
    }

    /// Returns the frames of a declaration's first instances in every call of the module, stand-ins
    /// included.
    fn frames_of(&'a self, node: &'a Node, declaration: &Arc<Declaration>) -> Vec<Frame<'a>> {
        let nodes = self.configuration.tree.nodes_like(node);
        let modules = nodes.flat_map(|it| self.instances_of_node(it.id));
        let frames = modules.flat_map(|module| match declaration.name.has_instances() {
            true => {
                let instances = self.instances(&module, declaration);
                instances.with_stand_in().take(MAX_ALIKE).map(|it| self.view(it).frame).collect()
            }
            false => vec![self.frame(&module)],
        });
        frames.take(MAX_ALIKE).collect()
    }
}

fn has_computed_variables(expr: &Expr) -> bool {
    let ExprKind::Call(call) = &expr.kind else { return false };
    call.arguments.get(1).is_some_and(|it| !matches!(it.kind, ExprKind::Object(_)))
}

fn file_call<'a>(
    node: &'a Node,
    declaration: &'a Declaration,
    expr: &'a Expr,
    frames: &[Frame<'a>],
) -> Option<FileCall<'a>> {
    let ExprKind::Call(call) = &expr.kind else { return None };
    let path = call.arguments.first()?;
    let read = declaration.file_reads.iter().find(|it| it.path.range == path.range)?;
    let mut references = declaration.references.iter().filter(|it| read.path.contains(&it.span));
    let is_fixed = references.all(|it| matches!(it.target, Target::Path(_)));
    let paths = frames.iter().take(if is_fixed { 1 } else { usize::MAX }).filter_map(|frame| {
        let value = frame.evaluate_expr(path, &read.path.source, "path").value;
        let (Data::String(text), false) = (&value.data, value.is_secret()) else { return None };
        Some(without_dots(
            &on_disk(frame.evaluation.configuration.folder(), text, &read.path).ok()?,
        ))
    });
    let (paths, frame) = (paths.unique().collect_vec(), frames.first()?.clone());
    let is_fixed = is_fixed && !paths.is_empty();
    Some(FileCall { node, read, paths, is_fixed, call, frame })
}

impl<'a> FileCall<'a> {
    pub(crate) fn name_span(&self) -> Span {
        self.read.path.with_range(self.call.name.range)
    }

    /// Returns the files at `paths` that can be read and are text.
    pub(crate) fn templates(&self) -> impl Iterator<Item = Arc<TemplateFile>> {
        let configuration = self.frame.evaluation.configuration;
        self.paths
            .iter()
            .filter_map(|it| configuration.template(it).ok())
            .filter(|it| !it.source.is_lossy())
    }

    pub(crate) fn variables_expr(&self) -> Option<&'a Expr> {
        self.call.arguments.get(1)
    }

    pub(crate) fn variables(&self) -> Option<Evaluated> {
        Some(self.frame.evaluate_expr(self.variables_expr()?, &self.read.path.source, "variables"))
    }

    /// The variables that are written out in the call, each with its key, also inside a `merge`.
    pub(crate) fn written_variables(&self) -> Vec<(SmolStr, Span)> {
        self.variables_expr().map_or_else(Vec::new, |it| keys_in(it, &self.read.path))
    }

    /// Returns the names of the template's variables, or `None` unless all are known.
    pub(crate) fn variable_names(&self) -> Option<Vec<SmolStr>> {
        if let ExprKind::Object(items) = &self.variables_expr()?.kind {
            let name = |it: &ObjectItem| Some(SmolStr::new(&it.key.as_string()?.value));
            return items.iter().map(name).collect();
        }
        let value = self.variables()?.value;
        match &value.data {
            Data::Object(all) | Data::Map(_, all) if !value.is_secret() => {
                Some(all.keys().cloned().collect())
            }
            _ => None,
        }
    }
}

/// The keys of an object that is written out, or of those that a `merge` is given. `place` is any
/// span of the same file.
pub(crate) fn keys_in(expr: &Expr, place: &Span) -> Vec<(SmolStr, Span)> {
    match &expr.kind {
        ExprKind::Object(items) => {
            let keys = items.iter().filter_map(|it| it.key.as_string());
            keys.map(|it| (SmolStr::new(&it.value), place.with_range(it.content))).collect()
        }
        ExprKind::Call(call) if call.function() == "merge" => {
            call.arguments.iter().flat_map(|it| keys_in(it, place)).collect()
        }
        ExprKind::Wrapped(inner) => keys_in(inner, place),
        _ => Vec::new(),
    }
}
