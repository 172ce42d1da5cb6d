//! A Git work tree with its repository, and what Git tracks or ignores in it.

use std::{
    path::{Path, PathBuf},
    sync::LazyLock,
};

use anyhow::Context;
use gix::{
    bstr::{BString, ByteSlice},
    index::{self, entry::Stat},
    sec::Permission,
    worktree::stack::state::ignore,
};

use crate::{model::ReadError, workspace::memo::FileMemo};

/// Every root of a repository asks for the same index, which is long in a large one.
static INDEXES: LazyLock<FileMemo<Result<index::File, ReadError>>> =
    LazyLock::new(FileMemo::default);

#[derive(Clone)]
pub(in crate::workspace) struct Checkout {
    pub(super) repository: gix::ThreadSafeRepository,
    /// The canonical path of the work tree.
    pub(in crate::workspace) top: PathBuf,
}

impl Checkout {
    pub(in crate::workspace) fn around(folder: &Path) -> anyhow::Result<Checkout> {
        let shown = folder.display();
        let found = gix::discover::upwards(folder).ok();
        let top = found.and_then(|it| it.0.into_repository_and_work_tree_directories().1);
        let top = top.with_context(|| format!("`{shown}` is in no Git repository"))?;
        Checkout::open(&top, dunce::canonicalize(&top)?)
            .with_context(|| format!("the Git repository of `{shown}` cannot be opened"))
    }

    /// `place` is a work tree or Git's own folder.
    pub(super) fn open(place: &Path, top: PathBuf) -> anyhow::Result<Checkout> {
        // The user's settings decide on line ends and on what is ignored. On Windows, gix runs Git
        // to find those of the system.
        let mut allowed = gix::open::Permissions::isolated();
        (allowed.env.home, allowed.env.xdg_config_home) = (Permission::Allow, Permission::Allow);
        (allowed.config.user, allowed.config.git, allowed.config.includes) = (true, true, true);
        (allowed.config.system, allowed.attributes.system) = (cfg!(unix), cfg!(unix));
        allowed.attributes.git = true;
        let options = gix::open::Options::isolated().permissions(allowed);
        Ok(Checkout { repository: gix::open_opts(place, options)?.into_sync(), top })
    }

    /// The tracked files at or below a path.
    pub(in crate::workspace) fn tracked_files(
        &self,
        path: &Path,
        is_wanted: impl Fn(&Path) -> bool,
    ) -> Result<Vec<PathBuf>, ReadError> {
        self.with_index(|index| {
            let names = self.entries_at(index, path).filter_map(|it| it.path(index).to_str().ok());
            names.map(Path::new).filter(|it| is_wanted(it)).map(|it| self.top.join(it)).collect()
        })
    }

    /// A folder counts as tracked if anything in it is.
    pub(super) fn tracks(&self, path: &Path) -> Result<bool, ReadError> {
        self.with_index(|index| self.entries_at(index, path).next().is_some())
    }

    pub(super) fn ignores(&self, file: &Path) -> Result<bool, ReadError> {
        let repository = self.repository.to_thread_local();
        let source = ignore::Source::WorktreeThenIdMappingIfNotSkipped;
        // With the real index, gix would walk all of it for rules that are not checked out.
        let no_index = index::State::new(repository.object_hash());
        let mut rules = repository.excludes(&no_index, None, source).map_err(failure)?;
        Ok(rules.at_path(self.inside(file), None).map_err(failure)?.is_excluded())
    }

    /// Whether Git's index records the file as a checkout of `blob`, and it has not changed since.
    pub(super) fn is_untouched(&self, file: &Path, blob: gix::ObjectId) -> bool {
        let is_untouched = |index: &index::State| {
            let entry = index.entry_by_path(self.name(file).as_bstr())?;
            let now = Stat::from_fs(&index::fs::Metadata::from_path_no_follow(file).ok()?).ok()?;
            // Whole seconds cannot tell a checkout from an edit right after it.
            let use_nsec = entry.stat.mtime.nsecs != 0;
            let options = index::entry::stat::Options { use_nsec, ..Default::default() };
            let is_certain = use_nsec || !entry.stat.is_racy(index.timestamp(), options);
            Some(entry.id == blob && is_certain && entry.stat.matches(&now, options))
        };
        self.with_index(is_untouched) == Ok(Some(true))
    }

    pub(super) fn inside<'p>(&self, path: &'p Path) -> &'p Path {
        path.strip_prefix(&self.top).unwrap_or(path)
    }

    /// Spells a path as Git's index does.
    pub(super) fn name(&self, path: &Path) -> BString {
        gix::bstr::join("/", self.inside(path).iter().map(|it| it.as_encoded_bytes())).into()
    }

    fn entries_at<'i>(
        &self,
        index: &'i index::State,
        path: &Path,
    ) -> impl Iterator<Item = &'i index::Entry> {
        let mut name = self.name(path);
        let own = index.entry_by_path(name.as_bstr());
        if !name.is_empty() {
            name.push(b'/');
        }
        let below = index.prefixed_entries(name.as_bstr()).unwrap_or_default();
        own.into_iter().chain(below.iter().filter(move |it| it.path(index).starts_with(&name)))
    }

    fn with_index<T>(&self, ask: impl FnOnce(&index::State) -> T) -> Result<T, ReadError> {
        let repository = self.repository.to_thread_local();
        let (path, hash) = (repository.index_path(), repository.object_hash());
        let read = || {
            index::File::at(&path, hash, true, Default::default())
                .map_err(|error| failure(format!("Git's index is unreadable ({error})")))
        };
        match INDEXES.get(&path, read) {
            Ok(index) => Ok(ask(index.as_ref().as_ref().map_err(ReadError::clone)?)),
            // A repository has no index until something is added.
            Err(_) => Ok(ask(&index::State::new(hash))),
        }
    }
}

pub(super) fn failure(error: impl ToString) -> ReadError {
    ReadError::Io(error.to_string())
}
