//! An earlier version of a template, from Git's objects or from another folder. No program runs.

mod files;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, anyhow};

use self::files::EarlierFiles;
use super::Analysis;
use crate::{
    coder::{Role, Root},
    diagnostics::Diagnostic,
    diff,
    model::ReadError,
    text::{relative_path, without_dots},
};

/// Where the earlier version of all below one folder is.
#[derive(Clone)]
pub(crate) struct Earlier {
    /// Canonical.
    top: PathBuf,
    /// Where `top` was: on the disk, or in the work tree.
    old_top: PathBuf,
    revision: Option<Revision>,
}

#[derive(Clone)]
struct Revision {
    repository: gix::ThreadSafeRepository,
    tree: gix::ObjectId,
    work_tree: PathBuf,
}

impl Earlier {
    /// `old` is a folder, a revision, or `REVISION:PATH` for a folder that has moved since.
    pub(crate) fn named(old: &str, top: &Path) -> anyhow::Result<Earlier> {
        if Path::new(old).is_dir() {
            return Ok(Earlier {
                top: top.to_owned(),
                old_top: dunce::canonicalize(old)?,
                revision: None,
            });
        }
        let repository = open(top).with_context(|| {
            format!("`{old}` is no folder, and `{}` is in no Git repository", top.display())
        })?;
        let (name, path) = old.split_once(':').map_or((old, None), |it| (it.0, Some(it.1)));
        let revision = Revision::named(&repository, name).ok_or_else(|| match repository.is_shallow() {
            Ok(true) => anyhow!(
                "this clone is shallow and lacks `{name}`; fetch it, or check out with `fetch-depth: 0`"
            ),
            _ => anyhow!("`{name}` is neither a folder nor a revision that Git knows"),
        })?;
        let old_top = path.map_or(top.to_owned(), |it| without_dots(&revision.work_tree.join(it)));
        Ok(Earlier { top: top.to_owned(), old_top, revision: Some(revision) })
    }

    /// The template as it was, with today's inputs. `NotFound` where it was not there.
    pub(crate) fn root(&self, new: &Root) -> Result<Root, ReadError> {
        let files = Arc::new(EarlierFiles::new(self.clone(), new));
        let root = Root::load(new.folder(), new.role, new.inputs.clone(), files)?;
        if root.module().files.is_empty() { Err(ReadError::NotFound) } else { Ok(root) }
    }

    fn old_path(&self, path: &Path) -> PathBuf {
        without_dots(&self.old_top.join(relative_path(path, &self.top)))
    }
}

fn open(folder: &Path) -> Option<gix::Repository> {
    let (path, _) = gix::discover::upwards(folder).ok()?;
    let (git_folder, work_tree) = path.into_repository_and_work_tree_directories();
    gix::open_opts(work_tree.unwrap_or(git_folder), gix::open::Options::isolated()).ok()
}

impl Revision {
    fn named(repository: &gix::Repository, name: &str) -> Option<Revision> {
        let tree = repository.rev_parse_single(name).ok()?.object().ok()?.peel_to_tree().ok()?.id;
        let work_tree = dunce::canonicalize(repository.workdir()?).ok()?;
        Some(Revision { repository: repository.clone().into_sync(), tree, work_tree })
    }
}

impl Analysis {
    /// Nothing outside a repository, or for a template that `HEAD` does not have.
    pub(super) fn losses_since_head(&self) -> Vec<Diagnostic> {
        let old = self.in_head().filter(|old| {
            let texts = |root: &Root| -> Vec<_> {
                let files = root.tree.distinct_nodes().flat_map(|it| &it.module.files);
                files.chain(root.variable_files()).map(|it| it.source.text().to_owned()).collect()
            };
            old.tree.nodes().iter().all(|it| it.module.is_flawless())
                && texts(old) != texts(&self.root)
        });
        old.map(|old| {
            self.rated(&self.root, diff::losses(&old, &self.root, &self.settings.diagnostics))
        })
        .unwrap_or_default()
    }

    fn in_head(&self) -> Option<Root> {
        let top = Some(self.root.folder()).filter(|_| self.root.role == Role::Template)?;
        let repository = open(top)?;
        // A commit changes one of these, and with it the answer.
        let branch = repository
            .head_name()
            .ok()?
            .map(|it| repository.common_dir().join(it.as_bstr().to_string()));
        for path in [repository.git_dir().join("HEAD")].into_iter().chain(branch) {
            self.snapshot.record(&without_dots(&path));
        }
        let revision = Revision::named(&repository, "HEAD");
        Earlier { top: top.to_owned(), old_top: top.to_owned(), revision: Some(revision?) }
            .root(&self.root)
            .ok()
    }
}
