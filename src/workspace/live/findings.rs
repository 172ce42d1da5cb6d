//! The diagnostics of all roots by file, and which files the editor has yet to hear about.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
    path::{Path, PathBuf},
    sync::Arc,
};

use itertools::Itertools;

use super::{is_downloaded, scheduler::Scheduler};
use crate::{
    diagnostics::{self, Diagnostic, Related},
    text::{ColumnUnit, Retyping, Source},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Origin {
    Quick,
    Late,
    ShellCheck,
    Engine,
}

/// A root, and one of its kinds of diagnostics.
type Author = (PathBuf, Origin);

#[derive(Default)]
pub(super) struct Findings {
    by_file: BTreeMap<PathBuf, BTreeMap<Author, Vec<Diagnostic>>>,
    files_of: BTreeMap<Author, Vec<PathBuf>>,
    touched: BTreeSet<PathBuf>,
    /// Each with its template files.
    pub(super) redone_roots: BTreeMap<PathBuf, Vec<PathBuf>>,
}

pub(crate) struct News {
    /// Those whose diagnostics may have changed.
    pub(crate) files: Vec<FileDiagnostics>,
    /// Each with its template files.
    pub(crate) redone_roots: BTreeMap<PathBuf, Vec<PathBuf>>,
    /// Whether answers may have changed for an open file other than the one being typed in.
    pub(crate) outdates_answers: bool,
}

pub(crate) struct FileDiagnostics {
    /// Empty for the faults of a text in the editor's settings.
    pub(crate) path: PathBuf,
    /// Of an open file.
    pub(crate) version: Option<i32>,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl Findings {
    pub(super) fn set(&mut self, root: &Path, origin: Origin, found: Vec<Diagnostic>) {
        let (author, mut old) = ((root.to_owned(), origin), BTreeMap::new());
        for path in self.files_of.remove(&author).unwrap_or_default() {
            let Some(authors) = self.by_file.get_mut(&path) else { continue };
            let removed = authors.remove(&author);
            if authors.is_empty() {
                self.by_file.remove(&path);
            }
            old.insert(path, removed.unwrap_or_default());
        }
        for (path, found) in found.into_iter().into_group_map_by(|it| it.span.path().to_owned()) {
            // To tell of a module anew is to merge what all its callers have found.
            if !old.remove(&path).is_some_and(|old| look_alike(&old, &found)) {
                self.touch(path.clone());
            }
            self.files_of.entry(author.clone()).or_default().push(path.clone());
            self.by_file.entry(path).or_default().insert(author.clone(), found);
        }
        old.into_keys().for_each(|path| self.touch(path));
    }

    pub(super) fn of(&self, root: &Path, origin: Origin) -> Vec<Diagnostic> {
        let author = (root.to_owned(), origin);
        let files = self.files_of.get(&author).into_iter().flatten();
        files.flat_map(|path| &self.by_file[path][&author]).cloned().collect()
    }

    pub(super) fn touch(&mut self, path: PathBuf) {
        if !is_downloaded(&path) {
            self.touched.insert(path);
        }
    }
}

impl Scheduler {
    pub(super) fn has_news(&self) -> bool {
        !self.findings.redone_roots.is_empty()
            || self.findings.touched.iter().any(|path| self.is_ready(path))
    }

    pub(super) fn take_news(&mut self) -> News {
        let touched = mem::take(&mut self.findings.touched);
        let (ready, waiting): (BTreeSet<_>, _) =
            touched.into_iter().partition(|it| self.is_ready(it));
        self.findings.touched = waiting;
        let files = ready.into_iter().map(|path| FileDiagnostics {
            version: self.workspace.disk.open_buffer(&path).map(|(_, version)| version),
            diagnostics: self.diagnostics_of(&path),
            path,
        });
        let files = files.sorted_by_key(|file| file.version.is_none()).collect();
        let redone_roots = mem::take(&mut self.findings.redone_roots);
        let outdates_answers = self.focus.iter().any(|it| redone_roots.contains_key(it))
            && (mem::take(&mut self.has_outside_change) || self.open_files.len() > 1);
        News { files, redone_roots, outdates_answers }
    }

    /// For an open file, none that was placed in an older text.
    pub(super) fn diagnostics_of(&self, path: &Path) -> Vec<Diagnostic> {
        let buffer = self.open_files.get(path).zip(self.workspace.disk.open_buffer(path));
        let buffer = buffer.as_ref().map(|(file, (source, _))| (file.edited_at, source));
        let mut all = Vec::new();
        for ((root, origin), found) in self.findings.by_file.get(path).into_iter().flatten() {
            match (buffer.filter(|it| it.1.text() != found[0].span.source.text()), origin) {
                (None, _) => all.extend_from_slice(found),
                // A file that is too large to read has its diagnostic in an empty text.
                (Some((edited_at, _)), Origin::Quick)
                    if self.agenda.is_current(root, edited_at) =>
                {
                    all.extend_from_slice(found);
                }
                // They would flicker with each key otherwise.
                (Some((_, source)), Origin::Late | Origin::ShellCheck) => {
                    all.extend(carried_over(found, source))
                }
                (Some(_), _) => {}
            }
        }
        diagnostics::merge(all)
    }

    fn is_ready(&self, path: &Path) -> bool {
        self.open_files.get(path).is_none_or(|buffer| self.is_settled(path, buffer.edited_at))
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

/// Those that lie before or after what was edited, moved to the new text.
fn carried_over(found: &[Diagnostic], new: &Arc<Source>) -> impl Iterator<Item = Diagnostic> {
    let retyping = Retyping::between(&found[0].span.source, new);
    // Any other file that a fix edits may have changed too.
    found
        .iter()
        .filter_map(move |it| Some(Diagnostic { fixes: Vec::new(), ..it.moved(&retyping)? }))
}
