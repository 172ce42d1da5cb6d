//! Where a name may be written: in the document, under the cursor, and in every module that sees it.

use itertools::Itertools;

use super::{Occurrence, Subject, occurrences, spelt_selectors};
use crate::{
    build::Node,
    coder::Root,
    ide::{Document, matches::selector_of},
    text::TextSize,
};

/// The module that the document is a file of, or sets variables for.
pub(in crate::ide) fn home<'a>(document: &Document<'a>) -> Option<&'a Node> {
    let (tree, path) = (&document.root().tree, document.file.path());
    let beside = || document.nodes().next().or_else(|| tree.nodes_in(path.parent()?).next());
    let is_input = document.root().variable_files().any(|file| file.path() == path);
    is_input.then(|| tree.root()).or_else(beside)
}

pub(in crate::ide) fn occurrences_in<'a>(document: &Document<'a>) -> Vec<Occurrence<'a>> {
    let (root, file) = (document.root(), &document.file);
    let Some(node) = home(document) else { return Vec::new() };
    let mut found = occurrences::in_file(root, node, file);
    let selectors = spelt_selectors::in_root(root).into_iter();
    found.extend(selectors.filter(|it| it.span.path() == file.path()));
    found
}

/// Returns the occurrences at the cursor. There are several if one string is a selector in several
/// modules.
pub(in crate::ide) fn under_cursor<'a>(
    all: &[Occurrence<'a>],
    offset: TextSize,
) -> Vec<Occurrence<'a>> {
    let touched = all.iter().filter(|it| it.extent.contains_inclusive(offset));
    let mut nearest =
        touched.min_set_by_key(|it| it.extent.len()).into_iter().cloned().collect_vec();
    nearest.sort_by_key(|it| matches!(it.subject, Subject::Bound(_)));
    nearest
}

/// All that is written in the modules that can name the subject: its own, and those above it.
pub(in crate::ide) fn everywhere<'a>(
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
pub(in crate::ide) fn modules_that_see<'a>(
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
