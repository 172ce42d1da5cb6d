//! `path-of-caller`: a relative path starts at the root, whichever module it is written in.

use super::{Code, Fault, Report};
use crate::{
    coder::Role,
    model::FileRead,
    text::{is_inside, without_dots},
};

/// A module that a template calls gets `missing-file` instead.
pub(in crate::diagnostics) fn check(report: &mut Report<'_>) {
    let root = report.root;
    if root.role != Role::Alone {
        return;
    }
    let reads = root.module().declarations.iter().flat_map(|it| &it.file_reads);
    for read in reads.filter(|it| !it.is_guarded) {
        let Some(path) = plain_path(read) else { continue };
        let file = without_dots(&root.folder().join(path));
        if is_inside(&file, root.folder()) && root.files.size(&file).is_ok() {
            let problem = "this path starts at the template that calls the module, so the module's own file is not found";
            let meant = format!("\"${{path.module}}/{}\"", path.trim_start_matches("./"));
            let fault = Fault::at(Code::PathOfCaller, &read.path, problem);
            report.add_in_own_text(fault.respelt(&[meant]));
        }
    }
}

/// The path, if it is relative and written out with no escape or interpolation.
fn plain_path(read: &FileRead) -> Option<&str> {
    let path = read.path.text().strip_prefix('"')?.strip_suffix('"')?;
    (!path.contains(['"', '\\', '{']) && !path.starts_with(['/', '~'])).then_some(path)
}
