//! Find references, and highlight them.

mod input_files;
mod occurrences;
mod spelt_selectors;
#[cfg(test)]
mod tests;

pub(super) use input_files::{files_and_inputs_of, stray_inputs, tests_of};
use itertools::Itertools;
pub(super) use occurrences::{Occurrence, Sense, Subject, files_of, whole_calls};
pub(super) use spelt_selectors::spelt_name;

use super::{Document, matches::selector_of, template_files, units};
use crate::{
    build::Node,
    coder::Root,
    text::{Span, TextSize},
};

pub(crate) struct Mention {
    pub(crate) span: Span,
    pub(crate) is_declaration: bool,
}

pub(crate) fn references(document: &Document<'_>, offset: TextSize) -> Vec<Mention> {
    if let Some(found) = in_text(document, offset) {
        return found;
    }
    let here = occurrences_in(document);
    let Some(origin) = under_cursor(&here, offset).into_iter().next() else { return Vec::new() };
    match origin.subject {
        Subject::Bound(_) => mentions(document, &origin, here),
        Subject::Declared(..) => mentions(document, &origin, everywhere(document, &origin.subject)),
    }
}

/// Those in the document itself.
pub(crate) fn highlights(document: &Document<'_>, offset: TextSize) -> Vec<Mention> {
    if let Some(found) = in_text(document, offset) {
        return found.into_iter().filter(|it| it.span.path() == document.file.path()).collect();
    }
    let here = occurrences_in(document);
    let Some(origin) = under_cursor(&here, offset).into_iter().next() else { return Vec::new() };
    mentions(document, &origin, here)
}

/// Those of a name that is no declaration's.
fn in_text(document: &Document<'_>, offset: TextSize) -> Option<Vec<Mention>> {
    template_files::references(document, offset).or_else(|| units::references(document, offset))
}

fn mentions<'a>(
    document: &Document<'_>,
    origin: &Occurrence<'a>,
    all: Vec<Occurrence<'a>>,
) -> Vec<Mention> {
    // Other servers find all but selectors, and nothing from a selector.
    let is_ours = |it: &Occurrence<'_>| {
        document.general_features || origin.sense == Sense::Selector || it.sense == Sense::Selector
    };
    all.into_iter()
        .filter(|it| it.subject == origin.subject && is_ours(it))
        .map(|it| Mention { is_declaration: it.sense == Sense::Declaration, span: it.span })
        .sorted_by(|a, b| a.span.cmp(&b.span))
        .dedup_by(|a, b| a.span == b.span)
        .collect()
}

/// The module that the document is a file of, or sets variables for.
pub(super) fn home<'a>(document: &Document<'a>) -> Option<&'a Node> {
    let (tree, path) = (&document.root().tree, document.file.path());
    let beside = || document.nodes().next().or_else(|| tree.nodes_in(path.parent()?).next());
    let is_input = document.root().variable_files().any(|file| file.path() == path);
    is_input.then(|| tree.root()).or_else(beside)
}

pub(super) fn occurrences_in<'a>(document: &Document<'a>) -> Vec<Occurrence<'a>> {
    let (root, file) = (document.root(), &document.file);
    let Some(node) = home(document) else { return Vec::new() };
    let mut found = occurrences::in_file(root, node, file);
    let selectors = spelt_selectors::in_root(root).into_iter();
    found.extend(selectors.filter(|it| it.span.path() == file.path()));
    found
}

/// Several where one string is a selector in several modules.
pub(super) fn under_cursor<'a>(all: &[Occurrence<'a>], offset: TextSize) -> Vec<Occurrence<'a>> {
    let touched = all.iter().filter(|it| it.extent.contains_inclusive(offset));
    let mut nearest =
        touched.min_set_by_key(|it| it.extent.len()).into_iter().cloned().collect_vec();
    nearest.sort_by_key(|it| matches!(it.subject, Subject::Bound(_)));
    nearest
}

/// All that is written in the modules that can name the subject: its own, and those above it.
pub(super) fn everywhere<'a>(
    document: &Document<'a>,
    subject: &Subject<'_>,
) -> Vec<Occurrence<'a>> {
    let Subject::Declared(owner, name) = subject else { return Vec::new() };
    let mut found = Vec::new();
    for (root, node) in modules_that_see(document, owner) {
        found.extend(occurrences::in_module(root, node));
        if node.caller.is_none() && !node.module.kind.is_companion() && selector_of(name).is_some()
        {
            found.extend(spelt_selectors::in_root(root));
        }
    }
    found
}

/// `owner`'s module and its callers up to each root, once in each root.
pub(super) fn modules_that_see<'a>(
    document: &Document<'a>,
    owner: &Node,
) -> Vec<(&'a Root, &'a Node)> {
    let in_root = |&root: &&'a Root| {
        let calls = root.tree.nodes().iter().filter(|it| it.module.is(&owner.module));
        let above = calls.flat_map(|call| root.tree.ancestors(call.id));
        above
            .unique_by(|node| (node.module.kind, &node.module.folder))
            .map(|node| (root, node))
            .collect_vec()
    };
    document.roots.iter().flat_map(in_root).collect()
}
