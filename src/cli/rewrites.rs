//! Writes a changed file safely, or shows its change as a unified diff.

use std::{
    fs,
    io::{self, IsTerminal, Seek, Write},
    path::Path,
};

use anyhow::{Context, ensure};
use itertools::Itertools;
use similar::{Algorithm, ChangeTag, udiff::UnifiedHunkHeader};

use super::{report::shown_path, write_out};
use crate::{
    text::{printable, printable_script},
    workspace::Rewrite,
};

const CONTEXT_LINES: usize = 3;

/// Writes in place, which keeps the owner, the mode and hard links. A copy of the old bytes lies
/// beside the file until the new ones are on the disk. `path` is no link.
pub(super) fn write(path: &Path, old: &[u8], new: &[u8]) -> anyhow::Result<()> {
    ensure!(fs::read(path)? == old, "it has changed since it was read");
    ensure!(!fs::metadata(path)?.permissions().readonly(), "it is read-only");
    let mut file = fs::File::options().write(true).open(path)?;
    let (folder, name) = path.parent().zip(path.file_name()).context("it has no folder")?;
    // The engines ignore a name that starts with a dot.
    let mut copy =
        tempfile::Builder::new().prefix(&format!(".{}.", name.display())).tempfile_in(folder)?;
    // A limit that the new bytes exceed may end the process, so the copy meets it first.
    copy.as_file_mut().write_all(new)?;
    overwrite(copy.as_file_mut(), old)?;
    let written = overwrite(&mut file, new);
    if written.is_err() && overwrite(&mut file, old).is_err() {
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

/// Prints the bytes as they are, so that `patch` takes them. Only a terminal gets them spelt out.
pub(super) fn print_exactly(bytes: &[u8]) -> io::Result<()> {
    let output = io::stdout().lock();
    if !output.is_terminal() {
        return write_out(output, bytes);
    }
    write_out(output, printable_script(&String::from_utf8_lossy(bytes).replace("\r\n", "\n")))
}

pub(super) fn unified_diff(Rewrite { path, old, new }: &Rewrite) -> Vec<u8> {
    let [old, new] = [old, new].map(|it| it.split_inclusive(|byte| *byte == b'\n').collect_vec());
    let name = printable(&shown_path(path)).replace('\n', "\\n");
    // Without the tab, `patch` ends the name at its first space.
    let end = if name.contains(' ') { "\t" } else { "" };
    let mut diff = format!("--- a/{name}{end}\n+++ b/{name}{end}\n").into_bytes();
    let steps = similar::capture_diff_slices(Algorithm::Myers, &old, &new);
    for hunk in similar::group_diff_ops(steps, CONTEXT_LINES) {
        diff.extend(format!("{}\n", UnifiedHunkHeader::new(&hunk)).bytes());
        for change in hunk.iter().flat_map(|step| step.iter_changes(&old, &new)) {
            let line: &[u8] = change.value();
            diff.push(match change.tag() {
                ChangeTag::Equal => b' ',
                ChangeTag::Delete => b'-',
                ChangeTag::Insert => b'+',
            });
            diff.extend(line);
            if !line.ends_with(b"\n") {
                diff.extend(b"\n\\ No newline at end of file\n");
            }
        }
    }
    diff
}
