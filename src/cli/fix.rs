//! `check --fix`: applies the fixes that have only one right answer.

use crate::diagnostics::Diagnostic;

/// Writes the files, and tells how many faults it mended. The caller then checks again.
pub(super) fn apply(
    _diagnostics: &[Diagnostic],
    _workspace_folders: &[std::path::PathBuf],
) -> anyhow::Result<usize> {
    todo!()
}
