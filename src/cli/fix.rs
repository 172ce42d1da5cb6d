//! `check --fix`: applies the fixes that have only one right answer.

use std::{
    collections::BTreeMap,
    fs,
    io::{self, Seek, Write},
    ops::Range,
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use itertools::Itertools;

use super::report::shown_path;
use crate::{
    diagnostics::Diagnostic,
    text::{Edit, Source, printable},
};

/// Writes the files, and tells how many faults it fixed. The caller then checks again.
pub(super) fn apply(
    diagnostics: &[Diagnostic],
    workspace_folders: &[PathBuf],
) -> anyhow::Result<usize> {
    // A file may go by several names.
    let real_path = |edit: &Edit| {
        let path = dunce::canonicalize(edit.span.path()).ok();
        path.filter(|path| workspace_folders.iter().any(|folder| path.starts_with(folder)))
    };
    let mut taken: BTreeMap<PathBuf, Vec<Edit>> = BTreeMap::new();
    let mut notes = Vec::new();
    for diagnostic in diagnostics {
        let Ok(fix) = diagnostic.fixes.iter().filter(|fix| fix.is_certain).exactly_one() else {
            continue;
        };
        // Two fixes in one file may realign the same lines. If their edits overlap, the later fix
        // waits for the next round.
        let free_path = |edit: &Edit| {
            let path = real_path(edit).filter(|_| loses_no_byte(edit))?;
            let mut others = taken.get(&path).into_iter().flatten();
            others.all(|it| it.span.range.intersect(edit.span.range).is_none()).then_some(path)
        };
        let edits = fix.edits();
        let paths: Option<Vec<_>> = edits.iter().map(free_path).collect();
        if let Some(paths) = paths.filter(|it| !it.is_empty()) {
            for (path, edit) in paths.into_iter().zip(edits) {
                taken.entry(path).or_default().push(edit);
            }
            let span = &diagnostic.span;
            let line = span.source.line_of(span.range.start()) + 1;
            notes.push(format!("fixed {}:{line}: {}", shown_path(span.path()), fix.title));
        }
    }
    for (path, edits) in taken {
        rewrite(&path, &edits).with_context(|| format!("cannot fix `{}`", shown_path(&path)))?;
    }
    notes.iter().for_each(|note| eprintln!("{}", printable(note)));
    Ok(notes.len())
}

/// The text holds a stand-in for each byte that is not UTF-8, which an edit must not write back.
fn loses_no_byte(Edit { span, .. }: &Edit) -> bool {
    !span.source.stray_bytes().any(|byte| span.range.contains_range(byte))
}

/// Writes in place, which keeps the owner, the mode and hard links. A copy of the old bytes lies
/// beside the file until the new ones are on the disk.
fn rewrite(path: &Path, edits: &[Edit]) -> anyhow::Result<()> {
    let (old, checked) = (fs::read(path)?, &edits[0].span.source);
    ensure!(
        Source::from_bytes(path, old.clone()).text() == checked.text(),
        "it has changed since it was checked"
    );
    ensure!(!fs::metadata(path)?.permissions().readonly(), "it is read-only");
    let mut new = old.clone();
    for edit in edits.iter().sorted_by_key(|it| it.span.range.start()).rev() {
        new.splice(Range::<usize>::from(edit.span.range), edit.text.bytes());
    }

    let mut file = fs::File::options().write(true).open(path)?;
    let (folder, name) = path.parent().zip(path.file_name()).context("it has no folder")?;
    // The engines ignore a name that starts with a dot.
    let mut copy =
        tempfile::Builder::new().prefix(&format!(".{}.", name.display())).tempfile_in(folder)?;
    overwrite(copy.as_file_mut(), &old)?;
    let written = overwrite(&mut file, &new);
    if written.is_err() && overwrite(&mut file, &old).is_err() {
        let (_, kept) = copy.keep()?;
        return written.with_context(|| format!("its old text is in `{}`", shown_path(&kept)));
    }
    Ok(written?)
}

fn overwrite(file: &mut fs::File, bytes: &[u8]) -> io::Result<()> {
    file.rewind()?;
    file.write_all(bytes)?;
    file.set_len(bytes.len() as u64)?;
    file.sync_all()
}
