//! `check --fix`: applies the fixes that have only one right answer.

use std::{
    collections::BTreeMap,
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use itertools::Itertools;

use super::report::shown_path;
use crate::{
    diagnostics::Diagnostic,
    text::{Edit, apply_edits, printable},
};

/// Writes the files, and tells how many faults it mended. The caller then checks again.
pub(super) fn apply(
    diagnostics: &[Diagnostic],
    workspace_folders: &[PathBuf],
) -> anyhow::Result<usize> {
    let is_in_workspace = |edit: &Edit| {
        dunce::canonicalize(edit.span.path())
            .is_ok_and(|path| workspace_folders.iter().any(|folder| path.starts_with(folder)))
    };
    let mut taken: BTreeMap<&Path, Vec<&Edit>> = BTreeMap::new();
    let mut notes = Vec::new();
    for diagnostic in diagnostics {
        let Ok(fix) = diagnostic.fixes.iter().filter(|fix| fix.is_certain).exactly_one() else {
            continue;
        };
        // Two fixes of one file may each realign the same lines, so the later waits for a new check
        // unless they lie apart.
        let is_free = |edit: &Edit| {
            let mut others = taken.get(edit.span.path()).into_iter().flatten();
            others.all(|other| other.span.range.intersect(edit.span.range).is_none())
        };
        if !fix.edits.is_empty() && fix.edits.iter().all(|it| is_free(it) && is_in_workspace(it)) {
            fix.edits.iter().for_each(|edit| taken.entry(edit.span.path()).or_default().push(edit));
            let span = &diagnostic.span;
            let line = span.source.line_of(span.range.start()) + 1;
            notes.push(format!("fixed {}:{line}: {}", shown_path(span.path()), fix.title));
        }
    }
    for (path, edits) in taken {
        rewrite(path, &edits).with_context(|| format!("cannot fix `{}`", shown_path(path)))?;
    }
    notes.iter().for_each(|note| eprintln!("{}", printable(note)));
    Ok(notes.len())
}

/// The file is replaced in one step, so that a full disk cannot leave half of it.
fn rewrite(path: &Path, edits: &[&Edit]) -> anyhow::Result<()> {
    let path = dunce::canonicalize(path)?;
    let checked = edits[0].span.source.text();
    ensure!(fs::read(&path)? == checked.as_bytes(), "it has changed since it was checked");
    let permissions = fs::metadata(&path)?.permissions();
    ensure!(!permissions.readonly(), "it is read-only");

    let mut file = tempfile::NamedTempFile::new_in(path.parent().context("it has no folder")?)?;
    file.write_all(apply_edits(checked, edits.iter().copied()).as_bytes())?;
    file.as_file().set_permissions(permissions)?;
    file.persist(&path)?;
    Ok(())
}
