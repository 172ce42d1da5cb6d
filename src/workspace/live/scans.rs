//! Keeps the list of folders current, by looking again only where something appeared or went.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use super::scheduler::Scheduler;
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
    /// Present if discovery looks into it.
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

impl Scheduler {
    pub(super) fn plan_scan(&mut self, change: &Change, is_folder: bool) {
        let path = change.path.as_path();
        if path.ends_with(".gitignore") || path.ends_with(SETTINGS_FILE) {
            self.scans.extend(path.parent().map(Path::to_owned));
        } else if change.kind == ChangeKind::Entry
            && (is_folder || self.discovery.links.contains_key(path)
                || is_code(path)
                || at_or_below(&self.discovery.visited, path).next().is_some()
                // The scan that is under way may have seen it as a folder.
                || self.is_scanning())
        {
            self.scans.insert(path.to_owned());
        }
    }

    pub(super) fn next_scan(&mut self) -> Option<Scan> {
        let path = self.scans.first()?.clone();
        remove_at_or_below(&mut self.scans, &path);
        let parent = path.parent().filter(|it| self.discovery.visited.contains(*it));
        Some(Scan { parent: parent.map(Path::to_owned), path })
    }

    pub(super) fn finish_scan(&mut self, scan: Scan, found: Discovery) {
        let Discovery { modules, links, visited } = &mut self.discovery;
        let old_links = links.clone();
        links.retain(|link, _| !link.starts_with(&scan.path));
        links.extend(found.links);
        self.has_new_surveys |= *links != old_links;
        remove_at_or_below(visited, &scan.path);
        visited.extend(found.visited);
        let mut touched = remove_at_or_below(modules, &scan.path);
        touched.extend(scan.parent.and_then(|parent| modules.take(&parent)));
        modules.extend(found.modules.iter().cloned());
        for folder in touched.iter().chain(&found.modules) {
            self.track(folder);
        }
    }
}

fn remove_at_or_below(paths: &mut BTreeSet<PathBuf>, top: &Path) -> Vec<PathBuf> {
    let removed: Vec<_> = at_or_below(paths, top).cloned().collect();
    for path in &removed {
        paths.remove(path);
    }
    removed
}
