//! The diagnostics of all roots by file, and which files the editor has yet to hear about.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
    path::{Path, PathBuf},
    sync::Arc,
};

use itertools::Itertools;

use super::is_downloaded;
use crate::{
    diagnostics::{self, Diagnostic, Related},
    text::{ColumnUnit, Retyping, Source},
};

/// The source of a diagnostic. Each source replaces only its own earlier diagnostics.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Finder {
    Quick,
    Late,
    ShellCheck,
    Engine,
}

/// A root, and one of its kinds of diagnostics.
type Author = (PathBuf, Finder);

#[derive(Default)]
pub(super) struct Findings {
    by_file: BTreeMap<PathBuf, BTreeMap<Author, Vec<Diagnostic>>>,
    files_of: BTreeMap<Author, Vec<PathBuf>>,
    touched: BTreeSet<PathBuf>,
    /// The roots that were analysed again, each with its template files.
    redone_roots: BTreeMap<PathBuf, Vec<PathBuf>>,
}

pub(crate) struct News {
    /// The files whose diagnostics may have changed.
    pub(crate) files: Vec<FileDiagnostics>,
    /// The roots that were analysed again, each with its template files.
    pub(crate) redone_roots: BTreeMap<PathBuf, Vec<PathBuf>>,
    /// Whether answers may have changed for an open file other than the one being typed in.
    pub(crate) outdates_answers: bool,
}

pub(crate) struct FileDiagnostics {
    /// The path is empty for faults in the editor's settings.
    pub(crate) path: PathBuf,
    /// The version of the buffer, if the file is open.
    pub(crate) version: Option<i32>,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl Findings {
    pub(super) fn set(&mut self, root: &Path, finder: Finder, found: Vec<Diagnostic>) {
        let (author, mut old) = ((root.to_owned(), finder), BTreeMap::new());
        for path in self.files_of.remove(&author).unwrap_or_default() {
            let Some(authors) = self.by_file.get_mut(&path) else { continue };
            let removed = authors.remove(&author);
            if authors.is_empty() {
                self.by_file.remove(&path);
            }
            old.insert(path, removed.unwrap_or_default());
        }
        for (path, found) in found.into_iter().into_group_map_by(|it| it.span.path().to_owned()) {
            // Publishing a module's file again is costly: it merges the findings of all its
            // callers.
            if !old.remove(&path).is_some_and(|old| look_alike(&old, &found)) {
                self.touch(path.clone());
            }
            self.files_of.entry(author.clone()).or_default().push(path.clone());
            self.by_file.entry(path).or_default().insert(author.clone(), found);
        }
        old.into_keys().for_each(|path| self.touch(path));
    }

    pub(super) fn clear(&mut self, root: &Path) {
        for finder in [Finder::Quick, Finder::Late, Finder::ShellCheck, Finder::Engine] {
            self.set(root, finder, Vec::new());
        }
    }

    pub(super) fn note_redone(&mut self, root: &Path, template_files: Vec<PathBuf>) {
        self.redone_roots.insert(root.to_owned(), template_files);
    }

    pub(super) fn touch(&mut self, path: PathBuf) {
        if !is_downloaded(&path) {
            self.touched.insert(path);
        }
    }

    pub(super) fn has_news(&self, is_ready: impl Fn(&Path) -> bool) -> bool {
        !self.redone_roots.is_empty() || self.touched.iter().any(|it| is_ready(it))
    }

    pub(super) fn touched(&self) -> impl Iterator<Item = &PathBuf> {
        self.touched.iter()
    }

    /// Notes that the editor has heard of some files, and gives the roots that were redone.
    pub(super) fn take_news(
        &mut self,
        told: &[FileDiagnostics],
    ) -> BTreeMap<PathBuf, Vec<PathBuf>> {
        told.iter().for_each(|it| _ = self.touched.remove(&it.path));
        mem::take(&mut self.redone_roots)
    }

    /// Returns a file's diagnostics. For an open file, whose text is `buffer`, those placed in an
    /// older text are left out. `is_current` tells whether a root has seen the buffer.
    pub(super) fn of_file(
        &self,
        path: &Path,
        buffer: Option<&Arc<Source>>,
        is_current: impl Fn(&Path) -> bool,
    ) -> Vec<Diagnostic> {
        let mut all = Vec::new();
        for ((root, finder), found) in self.by_file.get(path).into_iter().flatten() {
            match (buffer.filter(|it| it.text() != found[0].span.source.text()), finder) {
                (None, _) => all.extend_from_slice(found),
                // A file that is too large to read has its diagnostic in an empty text.
                (Some(_), Finder::Quick) if is_current(root) => all.extend_from_slice(found),
                // These are carried over, or they would flicker with each keystroke.
                (Some(source), Finder::Late | Finder::ShellCheck) => {
                    all.extend(carried_over(found, source))
                }
                (Some(_), _) => {}
            }
        }
        diagnostics::merge(all)
    }
}

/// Whether an editor would show both in the same way.
fn look_alike(old: &[Diagnostic], new: &[Diagnostic]) -> bool {
    let position =
        |it: &Related| it.span.source.line_column(it.span.range.start(), ColumnUnit::Utf16);
    old.len() == new.len()
        && old.iter().zip(new).all(|(old, new)| {
            Arc::ptr_eq(&old.span.source, &new.span.source)
                && (old.code, old.severity, &old.message, &old.span)
                    == (new.code, new.severity, &new.message, &new.span)
                && old.related == new.related
                && old.related.iter().map(position).eq(new.related.iter().map(position))
        })
}

/// Moves the diagnostics before and after the edited range to the new text, and drops the rest.
fn carried_over(found: &[Diagnostic], new: &Arc<Source>) -> impl Iterator<Item = Diagnostic> {
    let retyping = Retyping::between(&found[0].span.source, new);
    // Any other file that a fix edits may have changed too.
    found
        .iter()
        .filter_map(move |it| Some(Diagnostic { fixes: Vec::new(), ..it.moved(&retyping)? }))
}
