//! Notices changes on disk, since not every editor reports them.
//!
//! Only folders that are looked into get a watch, so what lies in `node_modules` costs nothing.
//! The folders above a watched one are watched first: they tell when it appears, goes or moves.

use std::{
    collections::BTreeSet,
    ops::Bound,
    path::{Path, PathBuf},
    sync::{
        Mutex,
        mpsc::{self, Receiver, Sender},
    },
    time::{Duration, Instant},
};

use notify::{
    Config, Event, EventKind, EventKindMask, PollWatcher, RecommendedWatcher, RecursiveMode,
    Watcher as _,
    event::{MetadataKind, ModifyKind},
};

use super::lock;

/// Saving a file or switching a branch takes several steps, and the states between are broken.
const QUIET_TIME: Duration = Duration::from_millis(10);
const MAX_DELAY: Duration = Duration::from_millis(200);
const POLL_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Change {
    pub(super) path: PathBuf,
    pub(super) kind: ChangeKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ChangeKind {
    Content,
    /// A file, or a folder with all in it, appeared, went or was replaced.
    Entry,
}

impl Change {
    /// Returns a change of the empty path, which is a prefix of every path.
    pub(super) fn of_everything() -> Change {
        Change { path: PathBuf::new(), kind: ChangeKind::Entry }
    }
}

pub(super) fn at_or_below<'a>(
    paths: &'a BTreeSet<PathBuf>,
    top: &'a Path,
) -> impl Iterator<Item = &'a PathBuf> {
    let from_top = paths.range::<Path, _>((Bound::Included(top), Bound::Unbounded));
    from_top.take_while(move |path| path.starts_with(top))
}

pub(super) type Events = Receiver<notify::Result<Event>>;

pub(super) struct Watcher {
    /// The watched folders, including missing ones. This changes only while `backends` is locked.
    watched: Mutex<BTreeSet<PathBuf>>,
    backends: Mutex<Backends>,
}

struct Backends {
    native: Option<RecommendedWatcher>,
    /// The fallback watcher, for folders that the system has no watch left for.
    polling: Option<PollWatcher>,
    /// The folders whose native watch covers all below them.
    trees: Vec<PathBuf>,
    events: Sender<notify::Result<Event>>,
}

impl Watcher {
    pub(super) fn new() -> (Watcher, Events) {
        let (events, receiver) = mpsc::channel();
        let config = Config::default().with_event_kinds(EventKindMask::CORE);
        let native = RecommendedWatcher::new(events.clone(), config).ok();
        let backends = Mutex::new(Backends { native, polling: None, trees: Vec::new(), events });
        (Watcher { watched: Mutex::default(), backends }, receiver)
    }

    pub(super) fn watch(&self, folder: &Path) {
        let is_watched = || lock(&self.watched).contains(folder);
        let Some(parent) = folder.parent().filter(|_| !is_watched()) else { return };
        self.watch(parent);
        let mut backends = lock(&self.backends);
        if !is_watched() {
            backends.watch(folder);
            lock(&self.watched).insert(folder.to_owned());
        }
    }

    /// On macOS and Windows one watch covers a tree at no cost, while many are slow to add or keep
    /// their folders from being moved.
    pub(super) fn watch_tree(&self, top: &Path) {
        if cfg!(any(target_os = "macos", windows)) {
            self.watch(top);
            let mut backends = lock(&self.backends);
            if backends
                .native
                .as_mut()
                .is_some_and(|it| it.watch(top, RecursiveMode::Recursive).is_ok())
            {
                backends.trees.push(top.to_owned());
            }
        }
    }

    /// Blocks until something changes. Folders that were replaced are no longer watched then.
    pub(super) fn next_changes(&self, events: &Events) -> BTreeSet<Change> {
        let first = events.recv().ok();
        let start = Instant::now();
        let further = std::iter::from_fn(|| {
            (start.elapsed() < MAX_DELAY).then(|| events.recv_timeout(QUIET_TIME).ok())?
        });
        let changes: BTreeSet<_> =
            first.into_iter().chain(further).flatten().flat_map(changes).collect();
        for change in changes.iter().filter(|it| it.kind == ChangeKind::Entry) {
            self.forget(&change.path);
        }
        changes
    }

    fn forget(&self, top: &Path) {
        let mut backends = lock(&self.backends);
        let folders: Vec<_> = at_or_below(&lock(&self.watched), top).cloned().collect();
        for folder in folders {
            lock(&self.watched).remove(&folder);
            backends.unwatch(&folder);
        }
    }
}

impl Backends {
    fn watch(&mut self, folder: &Path) {
        if self.trees.iter().any(|top| folder.starts_with(top)) || !folder.is_dir() {
            return;
        }
        let native = self.native.as_mut().map(|it| it.watch(folder, RecursiveMode::NonRecursive));
        match native {
            None | Some(Err(notify::Error { kind: notify::ErrorKind::MaxFilesWatch, .. })) => {
                self.poll(folder);
            }
            Some(Err(error)) => tracing::debug!("cannot watch {}: {error}", folder.display()),
            Some(Ok(())) => {}
        }
    }

    fn poll(&mut self, folder: &Path) {
        if self.polling.is_none() {
            tracing::warn!("the system has no file watch left, so some folders are polled");
            let config = Config::default().with_poll_interval(POLL_INTERVAL);
            self.polling = PollWatcher::new(self.events.clone(), config).ok();
        }
        self.polling.as_mut().map(|it| it.watch(folder, RecursiveMode::NonRecursive));
    }

    /// At most one of the two backends has the watch, and neither if the folder is gone.
    fn unwatch(&mut self, folder: &Path) {
        self.trees.retain(|top| top != folder);
        self.native.as_mut().map(|it| it.unwatch(folder));
        self.polling.as_mut().map(|it| it.unwatch(folder));
    }
}

fn changes(event: Event) -> Vec<Change> {
    if event.need_rescan() {
        return vec![Change::of_everything()];
    }
    let kind = match event.kind {
        EventKind::Access(_) => return Vec::new(),
        EventKind::Modify(
            ModifyKind::Any | ModifyKind::Data(_) | ModifyKind::Metadata(MetadataKind::WriteTime),
        ) => ChangeKind::Content,
        // New permissions may hide or reveal a whole folder.
        _ => ChangeKind::Entry,
    };
    event.paths.into_iter().map(|path| Change { path, kind }).collect()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn folders_are_polled_when_the_system_has_no_watch_left() {
        let scratch = tempfile::tempdir().unwrap();
        let path = dunce::canonicalize(scratch.path()).unwrap().join("main.tf");
        let (watcher, events) = Watcher::new();
        lock(&watcher.backends).native = None;
        lock(&watcher.backends).watch(path.parent().unwrap());

        fs::write(&path, "").unwrap();
        let is_creation = |change: &Change| change.path == path && change.kind == ChangeKind::Entry;
        let mut events = std::iter::from_fn(|| events.recv_timeout(60 * POLL_INTERVAL).ok());
        assert!(events.any(|event| changes(event.unwrap()).iter().any(is_creation)));
    }
}
