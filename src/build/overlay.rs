//! Replaces some files, in order to analyse another text or another parse of them.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use rustc_hash::FxHashMap;
use semver::Version;

use super::{CachedSchema, Edition, Files, FolderEntry, Listing};
use crate::{
    model::{File, Module, Package, ReadError},
    text::without_dots,
};

pub(crate) struct Overlay {
    files: Arc<dyn Files>,
    changed: FxHashMap<PathBuf, Arc<File>>,
}

impl Overlay {
    pub(crate) fn new(
        files: Arc<dyn Files>,
        changed: impl IntoIterator<Item = Arc<File>>,
    ) -> Overlay {
        Overlay {
            files,
            changed: changed.into_iter().map(|it| (without_dots(it.path()), it)).collect(),
        }
    }
}

impl Files for Overlay {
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

    fn cached_listing(&self, package: &Package) -> Option<Arc<Listing>> {
        self.files.cached_listing(package)
    }

    fn cached_release(&self, package: &Package, version: &Version) -> Option<PathBuf> {
        self.files.cached_release(package, version)
    }
}
