//! Keeps the list of folders current, by looking again only where something appeared or went.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use crate::{
    model::{SETTINGS_FILE, is_code},
    workspace::{
        Workspace,
        discovery::{Discovery, Search},
        watch::{Change, ChangeKind, at_or_below},
    },
};

pub(super) struct Scan {
    path: PathBuf,
    /// The parent folder, if discovery looks into this one.
    parent: Option<PathBuf>,
}

impl Scan {
    pub(super) fn run(&self, workspace: &Workspace) -> Discovery {
        let mut search = Search::new(workspace);
        if let Some(parent) = &self.parent {
            search.walk(parent, Some(&self.path));
        }
        for top in workspace.folders.iter() {
            if top.starts_with(&self.path) {
                workspace.disk.watch_tree(top);
                search.walk(top, None);
                search.add_tracked(top);
            } else if self.path.starts_with(top) {
                search.add_tracked(self.path.parent().unwrap_or(top));
            }
        }
        search.found
    }
}

/// What discovery has found, and where it may be wrong.
pub(super) struct Scans {
    discovery: Discovery,
    /// The paths at and below which discovery must look again.
    pending: BTreeSet<PathBuf>,
}

/// What a scan has changed.
pub(super) struct Rescanned {
    /// The folders that the scan may have found or lost.
    pub(super) folders: Vec<PathBuf>,
    pub(super) has_other_links: bool,
}

impl Scans {
    pub(super) fn new(tops: &[PathBuf]) -> Scans {
        Scans { discovery: Discovery::default(), pending: tops.iter().cloned().collect() }
    }

    pub(super) fn discovery(&self) -> &Discovery {
        &self.discovery
    }

    pub(super) fn are_pending(&self) -> bool {
        !self.pending.is_empty()
    }

    pub(super) fn plan_all(&mut self) {
        self.pending.insert(PathBuf::new());
    }

    /// `may_be_folder` also holds while a scan is under way, which may have seen the path as one.
    pub(super) fn plan(&mut self, change: &Change, may_be_folder: bool) {
        let path = change.path.as_path();
        if path.ends_with(".gitignore") || path.ends_with(SETTINGS_FILE) {
            self.pending.extend(path.parent().map(Path::to_owned));
        } else if change.kind == ChangeKind::Entry
            && (may_be_folder
                || self.discovery.links.contains_key(path)
                || is_code(path)
                || at_or_below(&self.discovery.visited, path).next().is_some())
        {
            self.pending.insert(path.to_owned());
        }
    }

    pub(super) fn next(&mut self) -> Option<Scan> {
        let path = self.pending.first()?.clone();
        remove_at_or_below(&mut self.pending, &path);
        let parent = path.parent().filter(|it| self.discovery.visited.contains(*it));
        Some(Scan { parent: parent.map(Path::to_owned), path })
    }

    pub(super) fn finish(&mut self, scan: Scan, found: Discovery) -> Rescanned {
        let Discovery { modules, links, visited } = &mut self.discovery;
        let old_links = links.clone();
        links.retain(|link, _| !link.starts_with(&scan.path));
        links.extend(found.links);
        let has_other_links = *links != old_links;
        remove_at_or_below(visited, &scan.path);
        visited.extend(found.visited);
        let mut touched = remove_at_or_below(modules, &scan.path);
        touched.extend(scan.parent.and_then(|parent| modules.take(&parent)));
        modules.extend(found.modules.iter().cloned());
        touched.extend(found.modules);
        Rescanned { folders: touched, has_other_links }
    }
}

fn remove_at_or_below(paths: &mut BTreeSet<PathBuf>, top: &Path) -> Vec<PathBuf> {
    let removed: Vec<_> = at_or_below(paths, top).cloned().collect();
    for path in &removed {
        paths.remove(path);
    }
    removed
}
