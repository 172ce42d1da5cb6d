//! A root with edits made, to try them before they are offered.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::{
    build::{CachedSchema, Edition, Files, FolderEntry, VariableSource},
    coder::Root,
    model::{File, FileKind, Module, ReadError},
    text::{Edit, Source, apply_edits, without_dots},
};

pub(super) fn edited(root: &Root, edits: &[Edit]) -> Result<Root, String> {
    let by_file = edits.iter().into_group_map_by(|it| it.span.path()).into_values();
    let changed = by_file.map(|edits| {
        let old = &edits[0].span.source;
        let source = Source::new(old.path(), apply_edits(old.text(), edits));
        let parse =
            if FileKind::of(old.path()).is_some() { File::parse } else { File::of_template };
        (without_dots(old.path()), Arc::new(parse(source)))
    });
    let files = EditedFiles { files: Arc::clone(&root.files), changed: changed.collect() };
    let mut inputs = root.inputs.clone();
    for source in &mut inputs.options.variables {
        if let VariableSource::File(file) = source {
            *file = files.file(file.path());
        }
    }
    Root::load(root.folder(), root.role, inputs, Arc::new(files))
        .map_err(|error| format!("the folder `{}` {error}", root.folder().display()))
}

struct EditedFiles {
    files: Arc<dyn Files>,
    changed: FxHashMap<PathBuf, Arc<File>>,
}

impl Files for EditedFiles {
    fn module(&self, folder: &Path, reads_tofu_files: bool) -> Result<Arc<Module>, ReadError> {
        let old = self.files.module(folder, reads_tofu_files)?;
        let files = old.files.iter().map(|file| self.changed.get(file.path()).unwrap_or(file));
        Ok(Arc::new(Module::new(folder, files.cloned().collect(), old.hidden.clone())))
    }

    fn file(&self, path: &Path) -> Arc<File> {
        self.changed.get(path).cloned().unwrap_or_else(|| self.files.file(path))
    }

    fn follow_source(&self, caller: &Path, source: &str) -> Result<PathBuf, ReadError> {
        self.files.follow_source(caller, source)
    }

    fn canonical(&self, path: &Path) -> Result<PathBuf, ReadError> {
        self.files.canonical(path)
    }

    fn bytes(&self, path: &Path) -> Result<Arc<[u8]>, ReadError> {
        match self.changed.get(&without_dots(path)) {
            Some(file) => Ok(file.source.text().as_bytes().into()),
            None => self.files.bytes(path),
        }
    }

    fn size(&self, path: &Path) -> Result<u64, ReadError> {
        self.files.size(path)
    }

    fn list(&self, folder: &Path) -> Result<Arc<[FolderEntry]>, ReadError> {
        self.files.list(folder)
    }

    fn cached_schema(
        &self,
        provider: &str,
        fits: &dyn Fn(&Edition) -> bool,
    ) -> Option<CachedSchema> {
        self.files.cached_schema(provider, fits)
    }
}
