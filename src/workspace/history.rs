//! An earlier version of a template, from Git's objects or from another folder. No program runs.

mod baseline;
mod checkout;
mod conversion;
mod files;
mod revision;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{anyhow, bail};

pub(crate) use self::baseline::Baseline;
pub(super) use self::checkout::Checkout;
use self::{files::EarlierFiles, revision::Revision};
use super::Analysis;
use crate::{
    coder::{Role, Root},
    diagnostics::{self, Diagnostic},
    diff,
    model::ReadError,
    text::{relative_path, without_dots},
};

/// The location of the earlier version of a folder tree.
#[derive(Clone)]
pub(crate) struct Earlier {
    /// The canonical path of the tree today.
    top: PathBuf,
    /// Where `top` was: on the disk, or in the work tree.
    old_top: PathBuf,
    revision: Option<Revision>,
}

impl Earlier {
    /// `old` is a folder, a revision, or `REVISION:PATH` for a folder that has moved since.
    pub(crate) fn named(old: &str, top: &Path) -> anyhow::Result<Earlier> {
        let checkout = Checkout::around(top);
        if Path::new(old).is_dir() {
            if checkout.is_ok_and(|it| Revision::named(&it, old).is_some()) {
                bail!(
                    "`{old}` is both a folder and a Git revision; write `./{old}` for the folder, or `{old}~0` for the revision"
                );
            }
            return Ok(Earlier {
                top: top.to_owned(),
                old_top: dunce::canonicalize(old)?,
                revision: None,
            });
        }
        let checkout = checkout.map_err(|error| anyhow!("`{old}` is no folder, and {error:#}"))?;
        let (name, path) = old.split_once(':').map_or((old, None), |it| (it.0, Some(it.1)));
        let revision = Revision::named(&checkout, name).ok_or_else(|| match checkout.repository.to_thread_local().is_shallow() {
            Ok(true) => anyhow!(
                "this clone is shallow and lacks `{name}`; fetch it, or check out with `fetch-depth: 0`"
            ),
            _ => anyhow!("`{name}` is neither a folder nor a revision that Git knows"),
        })?;
        let old_top = path.map_or(top.to_owned(), |it| without_dots(&checkout.top.join(it)));
        Ok(Earlier { top: top.to_owned(), old_top, revision: Some(revision) })
    }

    /// Loads the earlier version of a template with today's inputs. The error is `NotFound` if it
    /// did not exist.
    pub(crate) fn root(&self, new: &Root) -> Result<Root, ReadError> {
        let files = Arc::new(EarlierFiles::new(self.clone(), new));
        let root = Root::load(new.folder(), new.role, new.inputs.clone(), files)?;
        if root.module().files.is_empty() { Err(ReadError::NotFound) } else { Ok(root) }
    }

    fn old_path(&self, path: &Path) -> PathBuf {
        without_dots(&self.old_top.join(relative_path(path, &self.top)))
    }
}

/// A template's version in `HEAD`, compared as far as that needs no result of the checks.
pub(super) struct Head {
    old: Root,
    /// This is `None` while the code is the same, so that only other files can differ.
    losses: Option<Vec<Diagnostic>>,
}

impl Analysis {
    /// Returns `None` outside a repository, or for a template that `HEAD` does not have.
    pub(super) fn compare_with_head(&self, is_cancelled: &dyn Fn() -> bool) -> Option<Head> {
        let old = self.in_head().filter(|_| !is_cancelled())?;
        let losses = self.has_other_code(&old).then(|| self.losses_since(&old));
        Some(Head { old, losses })
    }

    /// Reports what the changes since `HEAD` would destroy. The checks must have read their files.
    pub(super) fn losses(&self, Head { old, losses }: Head) -> Vec<Diagnostic> {
        let by_other_files = || self.has_read_other_files(&old).then(|| self.losses_since(&old));
        let mut found = diagnostics::not_compared(&old, &self.root);
        found.extend(losses.or_else(by_other_files).unwrap_or_default());
        self.rated(&self.root, found)
    }

    fn losses_since(&self, old: &Root) -> Vec<Diagnostic> {
        match old.tree.nodes().iter().all(|it| it.module.is_flawless()) {
            true => diff::losses(old, &self.root, &self.settings.diagnostics),
            false => Vec::new(),
        }
    }

    fn differs_from(&self, old: &Root) -> bool {
        self.has_other_code(old) || self.has_read_other_files(old)
    }

    fn has_other_code(&self, old: &Root) -> bool {
        fn texts(root: &Root) -> impl Iterator<Item = &str> {
            let files = root.tree.distinct_nodes().flat_map(|it| &it.module.files);
            files.chain(root.variable_files()).map(|it| it.source.text())
        }
        !texts(old).eq(texts(&self.root))
    }

    /// Whether `old` differs in a file or folder that this analysis has read.
    fn has_read_other_files(&self, old: &Root) -> bool {
        let (then, now, reads) = (&old.files, &self.root.files, self.snapshot.reads());
        let file_differs = |path: &PathBuf| match then.bytes(path) {
            Ok(bytes) => now.bytes(path) != Ok(bytes),
            Err(ReadError::NotFound) => now.size(path).is_ok(),
            Err(ReadError::OutsideWorkspace | ReadError::NotRegular) => false,
            // Git's own files are read only to notice a commit.
            Err(_) => !path.iter().any(|it| it == ".git"),
        };
        let folder_differs = |path: &PathBuf| match (then.list(path), now.list(path)) {
            (Ok(then), Ok(now)) => {
                let now = now.iter().map(|it| &it.name).filter(|it| *it != ".git");
                !now.eq(then.iter().map(|it| &it.name))
            }
            (Err(ReadError::OutsideWorkspace), _) => false,
            (then, now) => then.is_ok() != now.is_ok(),
        };
        reads.paths.iter().any(file_differs) || reads.listed_folders.iter().any(folder_differs)
    }

    fn in_head(&self) -> Option<Root> {
        let top = Some(self.root.folder()).filter(|_| self.root.role == Role::Template)?;
        let checkout = Checkout::around(top).ok()?;
        let repository = checkout.repository.to_thread_local();
        // A commit changes one of these, and with it the answer.
        let branch = repository
            .head_name()
            .ok()?
            .map(|it| repository.common_dir().join(it.as_bstr().to_string()));
        for path in [repository.git_dir().join("HEAD")].into_iter().chain(branch) {
            self.snapshot.record(&without_dots(&path));
        }
        let revision = Revision::named(&checkout, "HEAD");
        Earlier { top: top.to_owned(), old_top: top.to_owned(), revision: Some(revision?) }
            .root(&self.root)
            .ok()
    }
}
