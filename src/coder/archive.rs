//! Which of a template's files `coder templates push` uploads. The engine sees no others.

use std::path::PathBuf;

use derive_more::Display;

use super::{Role, Root};
use crate::{
    build::{Configuration, EntryKind},
    model::LOCK_FILE,
};

/// Why a path is not in the archive. Displays as a clause about the path.
#[derive(Debug, PartialEq, Eq, Display)]
pub(crate) enum Obstacle {
    #[display("lies outside the template's folder")]
    Outside,
    #[display("has `{name}` in its path, which is {reason}")]
    Excluded { name: String, reason: &'static str },
    /// An archive made with `tar -h` has what the link leads to.
    #[display("is behind the symbolic link `{_0}`")]
    Link(String),
}

const LIMIT: u64 = 1 << 20;
const TAR_BLOCK: u64 = 512;

/// What a push uploads, as far as the limit of its size.
#[derive(Default)]
pub(crate) struct Archive {
    /// The uploaded files, each with its size.
    pub(crate) files: Vec<(PathBuf, u64)>,
    /// The folders in which nothing is uploaded.
    pub(crate) empty_folders: Vec<PathBuf>,
    /// The size in bytes, without the extra headers of long names. The archive has no end marker.
    size: u64,
}

impl Archive {
    fn of(root: &Root) -> Archive {
        let mut archive = Archive::default();
        let mut pending = vec![root.folder().to_owned()];
        while let Some(folder) = pending.pop() {
            let Ok(entries) = root.files.list(&folder) else { continue };
            let size_before = archive.size;
            let is_at_top = folder == root.folder();
            for entry in entries.iter().filter(|it| exclusion(&it.name, is_at_top).is_none()) {
                if archive.is_too_large() {
                    return archive;
                }
                archive.size += TAR_BLOCK;
                let path = folder.join(&entry.name);
                match entry.kind {
                    _ if entry.is_link => {}
                    EntryKind::Folder => pending.push(path),
                    EntryKind::File => {
                        let size = root.files.size(&path).unwrap_or_default();
                        archive.size += size.next_multiple_of(TAR_BLOCK);
                        archive.files.push((path, size));
                    }
                    EntryKind::Other => {}
                }
            }
            if archive.size == size_before {
                archive.empty_folders.push(folder);
            }
        }
        archive
    }

    pub(crate) fn is_too_large(&self) -> bool {
        self.size >= LIMIT
    }
}

impl Root {
    pub(crate) fn archive(&self) -> &Archive {
        self.archive.get_or_init(|| Archive::of(self))
    }

    /// `path` is relative to the template's folder, and uses `/`. There is no obstacle in a root
    /// that is not pushed, nor in the modules that the engine downloads itself.
    pub(crate) fn obstacle(&self, path: &str) -> Option<Obstacle> {
        obstacle(self, self.role, path)
    }
}

pub(super) fn obstacle(configuration: &Configuration, role: Role, path: &str) -> Option<Obstacle> {
    if role != Role::Template || configuration.is_download(&configuration.folder().join(path)) {
        return None;
    }
    let mut names = Vec::new();
    for name in path.split('/').filter(|name| !matches!(*name, "" | ".")) {
        match name {
            ".." if names.pop().is_none() => return Some(Obstacle::Outside),
            ".." => {}
            _ => names.push(name),
        }
    }
    let (mut folder, mut link) = (configuration.folder().to_owned(), None);
    for (depth, name) in names.into_iter().enumerate() {
        if let Some(reason) = exclusion(name, depth == 0) {
            return Some(Obstacle::Excluded { name: name.to_owned(), reason });
        }
        if link.is_none() {
            let entries = configuration.files.list(&folder).unwrap_or_default();
            let index = entries.binary_search_by(|entry| entry.name.as_str().cmp(name));
            link = index.is_ok_and(|it| entries[it].is_link).then(|| name.to_owned());
        }
        folder.push(name);
    }
    link.map(Obstacle::Link)
}

/// Why a file or folder is left out by its name. `is_at_top` means that it is directly in the
/// template's folder.
fn exclusion(name: &str, is_at_top: bool) -> Option<&'static str> {
    let native = name.strip_suffix(".json").unwrap_or(name);
    if name.starts_with('.') && name != LOCK_FILE {
        Some("hidden")
    } else if name.contains(".tfstate") {
        Some("taken for state")
    } else if native.ends_with(".auto.tfvars") || (is_at_top && native == "terraform.tfvars") {
        Some("taken for variables")
    } else {
        None
    }
}
