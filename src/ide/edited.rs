//! A root with edits made, to try them before they are offered.

use std::sync::Arc;

use itertools::Itertools;

use crate::{
    build::{Files, Overlay, VariableSource},
    coder::Root,
    model::{File, FileKind},
    text::{Edit, Source, apply_edits},
};

pub(super) fn edited(root: &Root, edits: &[Edit]) -> Result<Root, String> {
    let by_file = edits.iter().into_group_map_by(|it| it.span.path()).into_values();
    let changed = by_file.map(|edits| {
        let old = &edits[0].span.source;
        let source = Source::new(old.path(), apply_edits(old.text(), edits));
        let parse =
            if FileKind::of(old.path()).is_some() { File::parse } else { File::of_template };
        Arc::new(parse(source))
    });
    let files = Overlay::new(Arc::clone(&root.files), changed);
    let mut inputs = root.inputs.clone();
    for source in &mut inputs.options.variables {
        if let VariableSource::File(file) = source {
            *file = files.file(file.path());
        }
    }
    Root::load(root.folder(), root.role, inputs, Arc::new(files))
        .map_err(|error| format!("the folder `{}` {error}", root.folder().display()))
}
