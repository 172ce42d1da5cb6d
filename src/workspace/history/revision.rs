//! Finds a path among the objects of a commit, through its links and submodules.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use dashmap::DashMap;
use gix::{ObjectId, object::tree::EntryKind as GitKind, objs::TreeRefIter};

use super::checkout::{Checkout, failure};
use crate::{
    build::{EntryKind, FolderEntry},
    model::{MAX_FILE_SIZE, ReadError},
    text::without_dots,
};

const MAX_LINKS: usize = 40;

#[derive(Clone)]
pub(super) struct Revision {
    pub(super) checkout: Checkout,
    /// A commit, unless the user named a tree.
    id: ObjectId,
    tree: ObjectId,
    /// The trees that were unpacked so far. Every path leads through those at the top.
    trees: Arc<DashMap<ObjectId, Arc<[u8]>>>,
}

/// A file or folder of a revision.
pub(super) struct Found {
    /// The submodule's revision, if the path is in a submodule.
    pub(super) revision: Revision,
    /// The path, with links followed.
    pub(super) path: PathBuf,
    pub(super) id: ObjectId,
    is_folder: bool,
}

impl Revision {
    pub(super) fn named(checkout: &Checkout, name: &str) -> Option<Revision> {
        let id = checkout.repository.to_thread_local().rev_parse_single(name).ok()?.detach();
        Revision::at(checkout, id)
    }

    /// This does not read the tree, which a partial clone may lack.
    fn at(checkout: &Checkout, id: ObjectId) -> Option<Revision> {
        let repository = checkout.repository.to_thread_local();
        let object = repository.find_object(id).ok()?.peel_tags_to_end().ok()?;
        let id = object.id;
        let tree = match object.kind {
            gix::object::Kind::Tree => id,
            _ => object.try_into_commit().ok()?.tree_id().ok()?.detach(),
        };
        Some(Revision { checkout: checkout.clone(), id, tree, trees: Arc::default() })
    }

    /// Follows links, as far as they stay in the work tree.
    pub(super) fn find(&self, mut path: PathBuf) -> Result<Found, ReadError> {
        'links: for _ in 0..MAX_LINKS {
            let top = &self.checkout.top;
            let inside = path.strip_prefix(top).or(Err(ReadError::OutsideWorkspace))?.to_owned();
            let mut found =
                Found { revision: self.clone(), path: top.clone(), id: self.tree, is_folder: true };
            let mut names = inside.iter();
            while let Some(name) = names.next() {
                let entry = found.with_tree(|tree| {
                    let entry = tree.flatten().find(|it| it.filename == name.as_encoded_bytes())?;
                    Some((entry.mode.kind(), entry.oid.to_owned()))
                })?;
                let Some((kind, id)) = entry else {
                    return Err(found.revision.absence(&found.path, &path));
                };
                if kind == GitKind::Link {
                    let target = found.revision.blob(id)?;
                    let target = found.path.join(&*String::from_utf8_lossy(&target));
                    path = without_dots(&target.join(names.as_path()));
                    continue 'links;
                }
                found.path.push(name);
                (found.id, found.is_folder) = (id, matches!(kind, GitKind::Tree | GitKind::Commit));
                if kind == GitKind::Commit {
                    found.revision = found.revision.submodule(&found.path, id)?;
                    found.id = found.revision.tree;
                }
            }
            return Ok(found);
        }
        Err(ReadError::NotRegular)
    }

    /// Returns the error for a `path` of which the revision has only `folder`. An untracked path
    /// may still have existed.
    fn absence(&self, folder: &Path, path: &Path) -> ReadError {
        let steps: Vec<_> = path.ancestors().take_while(|it| *it != folder).collect();
        for step in steps.into_iter().rev() {
            let Ok(metadata) = step.symlink_metadata() else { break };
            match self.checkout.tracks(step) {
                Ok(true) if metadata.is_dir() && !step.join(".git").exists() => {}
                Ok(true) => break,
                Ok(false) => {
                    return failure(format!(
                        "Git does not track `{}`, so what it held is unknown; add it to Git, or compare against a folder",
                        self.checkout.name(step)
                    ));
                }
                Err(error) => return error,
            }
        }
        ReadError::NotFound
    }

    fn submodule(&self, folder: &Path, commit: ObjectId) -> Result<Revision, ReadError> {
        // Git keeps the objects of a moved or removed submodule, by default under its first path.
        let kept = self.checkout.repository.git_dir().join("modules");
        let places = [folder.join(".git"), kept.join(self.checkout.inside(folder))];
        let open = |place: &PathBuf| Checkout::open(place, folder.to_owned()).ok();
        let checkouts: Vec<_> = places.iter().filter_map(open).collect();
        checkouts.iter().find_map(|it| Revision::at(it, commit)).ok_or_else(|| {
            let name = self.checkout.name(folder);
            failure(match checkouts.is_empty() {
                true => format!(
                    "the Git submodule `{name}` is not checked out; run `git submodule update --init --recursive`"
                ),
                false => format!(
                    "the Git submodule `{name}` lacks the commit {commit}; run `git fetch origin {commit}` in it"
                ),
            })
        })
    }

    fn blob(&self, id: ObjectId) -> Result<Vec<u8>, ReadError> {
        Ok(self.object(&self.checkout.repository.to_thread_local(), id)?.detach().data)
    }

    fn object<'r>(
        &self,
        repository: &'r gix::Repository,
        id: ObjectId,
    ) -> Result<gix::Object<'r>, ReadError> {
        match repository.try_find_header(id).map_err(failure)? {
            Some(header) if header.size() > MAX_FILE_SIZE => Err(ReadError::TooLarge),
            Some(_) => repository.find_object(id).map_err(failure),
            None if is_partial(repository) => Err(failure(format!(
                "this partial clone has not fetched it; run `git diff --stat {}` in `{}` to fetch it, or clone without `--filter`",
                self.id.to_hex_with_len(12),
                self.checkout.top.display()
            ))),
            None => Err(failure(format!("the repository lacks the object {id}; run `git fsck`"))),
        }
    }
}

fn is_partial(repository: &gix::Repository) -> bool {
    let settings = repository.config_snapshot();
    let promises = |remote| settings.boolean(&*format!("remote.{remote}.promisor")) == Some(true);
    settings.string("extensions.partialClone").is_some()
        || repository.remote_names().into_iter().any(promises)
}

impl Found {
    /// Returns the content as Git stores it.
    pub(super) fn content(&self) -> Result<Vec<u8>, ReadError> {
        if self.is_folder { Err(ReadError::NotRegular) } else { self.revision.blob(self.id) }
    }

    pub(super) fn entries(&self) -> Result<Vec<FolderEntry>, ReadError> {
        self.with_tree(|tree| {
            let entries = tree.map(|entry| {
                let entry = entry.map_err(failure)?;
                let is_folder = matches!(entry.mode.kind(), GitKind::Tree | GitKind::Commit);
                Ok(FolderEntry {
                    name: entry.filename.to_string(),
                    kind: if is_folder { EntryKind::Folder } else { EntryKind::File },
                    is_link: entry.mode.kind() == GitKind::Link,
                })
            });
            entries.collect()
        })?
    }

    /// Whether an entry that this folder has today may have been there without Git's knowing. A
    /// plain file that only waits to be added is new.
    pub(super) fn may_have_had(&self, entry: &FolderEntry) -> Result<bool, ReadError> {
        let (checkout, path) = (&self.revision.checkout, self.path.join(&entry.name));
        Ok(entry.name != ".git"
            && path.symlink_metadata().is_ok()
            && !checkout.tracks(&path)?
            && (entry.is_link || entry.kind == EntryKind::Folder || checkout.ignores(&path)?))
    }

    fn with_tree<T>(&self, ask: impl FnOnce(TreeRefIter<'_>) -> T) -> Result<T, ReadError> {
        if !self.is_folder {
            return Err(ReadError::NotFound);
        }
        let Revision { checkout, trees, .. } = &self.revision;
        let unpack = || {
            let repository = checkout.repository.to_thread_local();
            let tree = self.revision.object(&repository, self.id)?.try_into_tree();
            Ok(tree.map_err(failure)?.detach().data.into())
        };
        let bytes = Arc::clone(&*trees.entry(self.id).or_try_insert_with(unpack)?);
        Ok(ask(TreeRefIter::from_bytes(&bytes, self.id.kind())))
    }
}
