//! Finds the folders that hold configuration.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use ignore::{DirEntry, WalkBuilder, gitignore::Gitignore};
use rustc_hash::FxHashMap;

use super::{Workspace, history::Checkout, settings};
use crate::{
    build::MODULE_CACHE_FOLDER,
    model::{
        FileKind, SETTINGS_FILE, TEST_FOLDER, is_code, is_configuration, is_formattable,
        is_skipped_folder,
    },
    text::Source,
};

/// How far below a link that leads outside to look for the names of configuration files.
const MAX_LINK_DEPTH: usize = 3;

#[derive(Debug, Default)]
pub(crate) struct Discovery {
    /// The folders that have a configuration file, or that cannot be listed and so may have one.
    pub(crate) modules: BTreeSet<PathBuf>,
    /// The links to configuration outside the workspace, each with where it leads.
    pub(crate) links: BTreeMap<PathBuf, PathBuf>,
    /// Every folder that was looked into.
    pub(super) visited: BTreeSet<PathBuf>,
}

impl Discovery {
    pub(crate) fn of(folders: impl IntoIterator<Item = PathBuf>) -> Discovery {
        Discovery { modules: folders.into_iter().collect(), ..Discovery::default() }
    }
}

impl Workspace {
    /// `top` is canonical.
    pub(crate) fn discover(&self, top: &Path) -> Discovery {
        let mut search = Search::new(self);
        search.walk(top, None);
        // Git's index lists the whole repository, however little of it is searched.
        if search.may_have_missed_code() {
            search.add_tracked(top);
        }
        search.found
    }

    /// Searches as [`Workspace::discover`] does, for the files that can be formatted. A link counts
    /// only if it stays in the workspace.
    pub(crate) fn formattable_files(&self, top: &Path) -> BTreeSet<PathBuf> {
        let mut search = Search { formattable: Some(BTreeSet::new()), ..Search::new(self) };
        search.walk(top, None);
        search.add_tracked(top);
        let mut files = search.formattable.unwrap_or_default();
        files.retain(|it| {
            dunce::canonicalize(it)
                .is_ok_and(|it| self.folders.iter().any(|top| it.starts_with(top)))
        });
        // These are the folders that cannot be listed. Reading one fails, so it does not look clean.
        files.extend(search.found.modules);
        files
    }
}

pub(super) struct Search<'a> {
    workspace: &'a Workspace,
    /// The exclusion patterns, keyed by the folder of the settings file that would hold them.
    exclusions: FxHashMap<PathBuf, Option<Gitignore>>,
    pub(super) found: Discovery,
    /// If this is set, the search is for these files and not for modules.
    formattable: Option<BTreeSet<PathBuf>>,
}

impl Search<'_> {
    pub(super) fn new(workspace: &Workspace) -> Search<'_> {
        Search {
            workspace,
            exclusions: FxHashMap::default(),
            found: Discovery::default(),
            formattable: None,
        }
    }

    fn seeks(&self, file: &Path) -> bool {
        if self.formattable.is_some() { is_formattable(file) } else { is_code(file) }
    }

    /// Walks the tree at `top`. If `only` is given, the other folders directly in `top` are
    /// skipped. Starting at `only` instead would not tell whether Git ignores it.
    pub(super) fn walk(&mut self, top: &Path, only: Option<&Path>) {
        let only = only.map(Path::to_owned);
        let is_left_out = move |entry: &DirEntry| {
            entry.depth() == 1
                && is_folder(entry)
                && only.as_ref().is_some_and(|it| it != entry.path())
        };
        self.workspace.disk.watch(top);
        let walk = WalkBuilder::new(top)
            .hidden(false)
            .ignore(false)
            .filter_entry(move |entry| !is_skipped(entry.file_name()) && !is_left_out(entry))
            .build();
        for entry in walk {
            match entry {
                Ok(entry) if is_folder(&entry) => {
                    self.workspace.disk.watch(entry.path());
                    self.found.visited.insert(entry.into_path());
                }
                Ok(entry) if self.seeks(entry.path()) => self.add_file(entry.path()),
                Ok(entry) if entry.path_is_symlink() => self.add_link(entry.path()),
                Ok(_) => {}
                Err(error) => self.found.modules.extend(unlisted_folder(&error)),
            }
        }
    }

    /// Whether a folder that was walked holds a folder that was not, or code of no known module.
    fn may_have_missed_code(&self) -> bool {
        let Discovery { modules, visited, .. } = &self.found;
        let is_missed = |entry: std::fs::DirEntry| {
            let path = entry.path();
            let may_be_folder = !entry.file_type().is_ok_and(|it| !it.is_dir());
            !is_skipped(&entry.file_name())
                && (may_be_folder && !visited.contains(&path)
                    || is_code(&path)
                        && !module_folder(&path).is_some_and(|it| modules.contains(it)))
        };
        let is_covered =
            |folder: &PathBuf| folder.read_dir().is_ok_and(|it| !it.flatten().any(is_missed));
        !visited.iter().all(is_covered)
    }

    /// Git ignores no file that it tracks, whatever `.gitignore` says.
    pub(super) fn add_tracked(&mut self, top: &Path) {
        let Ok(checkout) = Checkout::around(top) else { return };
        for file in checkout.tracked_files(top, |it| self.seeks(it)).unwrap_or_default() {
            let Ok(below) = file.strip_prefix(top) else { continue };
            let folder = file.parent().unwrap_or(top);
            if !self.found.modules.contains(folder)
                && !below.iter().any(is_skipped)
                && file.exists()
                && dunce::canonicalize(folder).is_ok_and(|it| it == folder)
            {
                self.add_file(&file);
            }
        }
    }

    fn add_file(&mut self, file: &Path) {
        if self.formattable.is_some() {
            let included = (!self.is_excluded(file, false)).then(|| file.to_owned());
            return self.formattable.get_or_insert_default().extend(included);
        }
        let is_inside = |it: &&Path| self.workspace.folders.iter().any(|top| it.starts_with(top));
        let Some(folder) = module_folder(file).filter(is_inside).or(file.parent()) else { return };
        if !self.found.modules.contains(folder) && !self.is_excluded(file, false) {
            self.found.modules.insert(folder.to_owned());
        }
    }

    /// Records a link that leads outside the workspace. A target inside is found under its own
    /// name.
    fn add_link(&mut self, link: &Path) {
        let Ok(target) = dunce::canonicalize(link) else { return };
        if self.workspace.folders.iter().any(|it| target.starts_with(it)) || !target.is_dir() {
            return;
        }
        let mut walk = WalkBuilder::new(&target).max_depth(Some(MAX_LINK_DEPTH)).build().flatten();
        if !self.is_excluded(link, true) && walk.any(|it| is_configuration(it.path())) {
            self.found.links.insert(link.to_owned(), target);
        }
    }

    /// The nearest settings file above the path that has a pattern for it decides. A folder that
    /// the user names or opens is searched even so.
    fn is_excluded(&mut self, path: &Path, is_folder: bool) -> bool {
        let Workspace { disk, folders, .. } = self.workspace;
        let mut verdicts = path.ancestors().skip(1).filter_map(|folder| {
            let patterns = self.exclusions.entry(folder.to_owned()).or_insert_with(|| {
                let file = folder.join(SETTINGS_FILE);
                settings::exclusions(&Source::from_bytes(&file, disk.read(&file).ok()?))
            });
            let patterns = patterns.as_ref()?;
            let verdict =
                |path: &Path, is_folder| patterns.matched_path_or_any_parents(path, is_folder);
            let mut named =
                folders.iter().filter(|it| path.starts_with(it) && it.starts_with(folder));
            let is_named = named.any(|it| it != folder && verdict(it, true).is_ignore());
            Some(verdict(path, is_folder))
                .filter(|it| !it.is_none() && !is_named)
                .map(|it| it.is_ignore())
        });
        verdicts.next().unwrap_or(false)
    }
}

/// Returns the folder of the module that a file belongs to or tests.
pub(crate) fn module_folder(file: &Path) -> Option<&Path> {
    let folder = file.parent()?;
    let is_test = || matches!(FileKind::of(file), Some(FileKind::Test | FileKind::Mock));
    let above =
        folder.parent().filter(|it| folder.ends_with(TEST_FOLDER) && is_test() && is_module(it));
    above.or(Some(folder))
}

pub(crate) fn is_module(folder: &Path) -> bool {
    folder.read_dir().into_iter().flatten().flatten().any(|it| is_configuration(it.path()))
}

/// The module cache can lie in the workspace, as it often does in CI.
fn is_skipped(name: &std::ffi::OsStr) -> bool {
    is_skipped_folder(name) || name == MODULE_CACHE_FOLDER
}

fn is_folder(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|it| it.is_dir())
}

fn unlisted_folder(error: &ignore::Error) -> Option<PathBuf> {
    match error {
        ignore::Error::WithDepth { err, .. } => unlisted_folder(err),
        ignore::Error::WithPath { path, .. } => path.is_dir().then(|| path.clone()),
        _ => None,
    }
}
