//! How all that is analysed is read.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use semver::Version;

use super::Listing;
use crate::{
    model::{File, Module, Package, ReadError, is_configuration},
    schema::ProviderSchema,
    syntax::TemplateFile,
    text::Source,
};

/// Unsaved buffers win over the disk, every path asked for is recorded, and nothing outside the
/// workspace is shown. Paths are absolute.
pub(crate) trait Files: Send + Sync {
    /// `folder` is canonical.
    fn module(&self, folder: &Path, reads_tofu_files: bool) -> Result<Arc<Module>, ReadError>;

    /// The canonical folder that a local `source` leads to. It may lie outside the workspace,
    /// and its files can be read from then on.
    fn follow_source(&self, caller: &Path, source: &str) -> Result<PathBuf, ReadError>;

    /// The path with links followed.
    fn canonical(&self, path: &Path) -> Result<PathBuf, ReadError>;

    fn file(&self, path: &Path) -> Arc<File>;

    fn bytes(&self, path: &Path) -> Result<Arc<[u8]>, ReadError>;

    /// The file as `templatefile` reads it.
    fn template(&self, path: &Path) -> Result<Arc<TemplateFile>, ReadError> {
        Ok(TemplateFile::parse(Source::from_bytes(path, self.bytes(path)?.to_vec())).into())
    }

    fn size(&self, path: &Path) -> Result<u64, ReadError>;

    /// Sorted by name.
    fn list(&self, folder: &Path) -> Result<Arc<[FolderEntry]>, ReadError>;

    /// The newest that fits. `provider` is a source without a default registry, or an [`override_key`].
    fn cached_schema(
        &self,
        provider: &str,
        fits: &dyn Fn(&Edition) -> bool,
    ) -> Option<CachedSchema>;

    fn cached_listing(&self, package: &Package) -> Option<Arc<Listing>>;

    /// Returns the folder of a cached module. Its package can be read from then on.
    fn cached_release(&self, package: &Package, version: &Version) -> Option<PathBuf>;
}

pub(crate) struct CachedSchema {
    pub(crate) edition: Edition,
    pub(crate) schema: Arc<ProviderSchema>,
}

/// Which build of a provider a schema was taken from. Sorts oldest first.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Edition {
    Numbered {
        version: Version,
        /// No lock or constraint kept `init` from a newer one.
        is_latest: bool,
    },
    /// One under `dev_overrides`. It tells nothing of any release.
    Overridden,
}

/// The name under which an overridden provider's schema is cached, so that it serves one root.
pub(crate) fn override_key(provider: &str, root: &Path) -> String {
    format!("{provider} in {}", root.display())
}

impl Edition {
    pub(crate) fn version(&self) -> Option<&Version> {
        match self {
            Edition::Numbered { version, .. } => Some(version),
            Edition::Overridden => None,
        }
    }

    pub(crate) fn is_latest(&self) -> bool {
        matches!(self, Edition::Numbered { is_latest: true, .. })
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct FolderEntry {
    pub(crate) name: String,
    /// For a link, the kind of what it leads to.
    pub(crate) kind: EntryKind,
    pub(crate) is_link: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum EntryKind {
    File,
    Folder,
    /// A pipe, a device or a broken link.
    Other,
}

/// The names of all that is not a folder.
pub(crate) fn file_names(entries: &[FolderEntry]) -> Vec<&str> {
    entries.iter().filter(|it| it.kind != EntryKind::Folder).map(|it| it.name.as_str()).collect()
}

/// `None` for a folder that cannot be looked into.
pub(crate) fn holds_configuration(files: &dyn Files, folder: &Path) -> Option<bool> {
    Some(files.list(folder).ok()?.iter().any(|it| is_configuration(&it.name)))
}
