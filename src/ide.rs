//! The answers to an editor's questions, a file per feature. They speak in spans, not in LSP.

mod actions;
mod completion;
mod definition;
mod edited;
mod folding;
mod form;
mod formatting;
mod overview;

mod hover;
#[cfg(any(test, fuzzing))]
pub(crate) mod invariants;
pub(crate) mod markdown;
mod matches;
mod presets;
mod references;
mod rename;
mod render;
mod schedule;
mod selection;
mod selectors;
mod shapes;
mod side_effects;
mod signature;
mod symbols;
mod template_files;
#[cfg(test)]
mod tests;
mod trace;
mod units;

use std::{path::Path, sync::Arc};

use itertools::Itertools;

pub(crate) use actions::{Action, actions, fix_by_refactoring};
pub(crate) use completion::{Completion, CompletionKind, completions};
pub(crate) use definition::definition;
pub(crate) use folding::folds;
pub(crate) use form::ShownForm;
pub(crate) use formatting::format;
pub(crate) use hover::{Surroundings, hover};
pub(crate) use overview::{
    HierarchyItem, awaited_by, code_lenses, hierarchy_items, inlay_hints, waits_for,
};
pub(crate) use references::{highlights, references};
pub(crate) use rename::{prepare_rename, rename};
pub(crate) use render::{RenderedScript, render, script_lenses};
pub(crate) use schedule::{Absence, Details, Schedule, ScheduledScript};
pub(crate) use selection::selection_ranges;
pub(crate) use signature::signature;
pub(crate) use symbols::{Symbol, SymbolKind, document_symbols, module_symbols};
pub(crate) use template_files::file_links;

use crate::{
    build::Node,
    coder::Root,
    model::{Cursor, File, FileKind, Module, Name},
    schema::CoderType,
    text::{Span, numbered, relative_path},
};

/// A file, and the roots that it is part of.
pub(crate) struct Document<'a> {
    pub(crate) file: Arc<File>,
    /// There is at least one root. Most features ask only the first; references and rename need
    /// them all.
    pub(crate) roots: Vec<&'a Root>,
    /// Whether to offer what terraform-ls and tofu-ls also do. Selector features are always on.
    pub(crate) general_features: bool,
}

impl<'a> Document<'a> {
    /// Returns the roots of `analysed` with their stacks, and the file's own root if it is a test.
    /// A root that owns or calls the file comes first.
    pub(crate) fn roots_of(
        path: &Path,
        analysed: impl Iterator<Item = &'a Root> + Clone,
    ) -> Vec<&'a Root> {
        let is_wanted = |it: &Path| {
            it == path || matches!(FileKind::of(it), Some(FileKind::Stack | FileKind::Deployments))
        };
        let companions = analysed.clone().flat_map(|it| it.companions(is_wanted));
        let mut roots = analysed.chain(companions).collect_vec();
        let is_own = |it: &&Root| {
            FileKind::of(path).is_some_and(FileKind::is_companion)
                && it.module().file(path).is_some()
        };
        let calls = |it: &&Root| it.tree.nodes().iter().any(|it| it.module.file(path).is_some());
        let first = roots.iter().position(is_own).or_else(|| roots.iter().position(calls));
        if let Some(first) = first {
            roots[..=first].rotate_right(1);
        }
        roots
    }

    /// The module whose names can be written at the cursor. In a test's assertion it is the one that
    /// is run.
    pub(crate) fn scope_at(&self, cursor: &Cursor<'_>) -> Option<&'a Node> {
        let node = self.nodes().next()?;
        let Some(holder) = cursor.enclosing_block().and_then(|it| Name::of_block(it)) else {
            return Some(node);
        };
        let inner = cursor.blocks.get(1).map(|it| &it.kind).or(cursor.attribute.map(|it| &it.name));
        self.root().tree.scope(node, &holder, inner.map_or("variables", |it| &it.text)).ok()
    }

    pub(crate) fn root(&self) -> &'a Root {
        self.roots[0]
    }

    /// Returns the calls of the file's module in the first root. A file of variables or a hidden
    /// file has none.
    pub(crate) fn nodes(&self) -> impl Iterator<Item = &'a Node> {
        self.root().tree.nodes().iter().filter(|node| node.module.file(self.file.path()).is_some())
    }

    /// Whether it is a file that `templatefile` reads, and so has no blocks.
    pub(crate) fn is_template_file(&self) -> bool {
        FileKind::of(self.file.path()).is_none()
    }

    pub(crate) fn module(&self) -> Option<&'a Module> {
        self.nodes().next().map(|node| &*node.module)
    }
}

/// Returns `label`, with a number after it if the module has that name already.
fn free_label(module: &Module, label: &str, name: impl Fn(&str) -> Name) -> String {
    numbered(label, '_', |it| module.get(&name(it)).is_none())
}

/// Returns the header of a new block in native syntax.
fn header(ty: CoderType, label: &str) -> String {
    format!("{} \"{}\" \"{label}\"", ty.mode().keyword(), ty.name())
}

/// Formats a place as `FILE:LINE`, relative to the document's root.
pub(crate) fn place(document: &Document<'_>, span: &Span) -> String {
    let line = span.source.line_of(span.range.start()) + 1;
    format!("{}:{line}", relative_path(span.path(), document.root().folder()))
}

#[cfg(test)]
impl<'a> Document<'a> {
    /// The file at `path`, among the analyses of a fixture.
    pub(crate) fn of_fixture(path: &Path, analyses: &'a [Arc<crate::workspace::Analysis>]) -> Self {
        let home = crate::workspace::module_folder(path).unwrap();
        let holds_file = |root: &&Root| {
            let mut all = root
                .companions(|_| true)
                .filter(|it| it.module().kind != FileKind::Test)
                .chain([*root]);
            all.any(|it| it.tree.nodes().iter().any(|it| it.module.folder == home))
        };
        let roots = Document::roots_of(path, analyses.iter().map(|it| &it.root).filter(holds_file));
        let file = match FileKind::of(path) {
            Some(_) => roots[0].files.file(path),
            None => File::of_template(Arc::clone(&roots[0].template(path).unwrap().source)).into(),
        };
        Document { file, roots, general_features: true }
    }
}
