//! Keeps the diagnostics of a changing workspace current.
//!
//! A change only marks the folders that read the changed path as stale. Two threads redo them,
//! outside the lock: the foreground those that open files depend on, and the background all else.
//! So the time from an edit to its diagnostics does not depend on the size of the workspace.

mod agenda;
mod findings;
mod focus;
mod folders;
mod job;
mod questions;
mod readers;
mod roles;
mod scans;
mod scheduler;
mod worker;

use std::{
    io,
    path::{Path, PathBuf},
    sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, mpsc},
    thread,
};

pub(crate) use findings::FileDiagnostics;
pub(crate) use focus::is_downloaded;
pub(crate) use questions::Extent;

use self::{
    findings::News,
    job::{Assignment, Lane},
    scheduler::Scheduler,
};
use super::{
    Analysis, Disk, STACK_SIZE, Settings, Workspace,
    disk::OnDisk,
    hash_of_sources, lock,
    watch::{Change, ChangeKind, Watcher},
};
use crate::{diagnostics::Diagnostic, text::Source};

/// All paths have a canonical folder.
pub(crate) struct Live {
    state: Mutex<Scheduler>,
    /// This is signalled at each change of `state`, for the requests that wait.
    changed: Condvar,
    /// Where each lane's thread waits for its next job, in the order of [`Lane::ALL`].
    lanes: [mpsc::Sender<Assignment>; 3],
    on_news: OnNews,
}

type OnNews = Box<dyn Fn() + Send + Sync>;

impl Live {
    /// `on_news` is called, on any thread, when [`Live::take_news`] has something to give.
    pub(crate) fn start(
        folders: Vec<PathBuf>,
        settings: Settings,
        on_news: impl Fn() + Send + Sync + 'static,
    ) -> io::Result<Arc<Live>> {
        let (watcher, events) = Watcher::new();
        let watcher = Arc::new(watcher);
        let disk = Arc::new(Disk::watched_by(Arc::clone(&watcher)));
        let workspace = Workspace { disk, folders: folders.into(), settings: settings.into() };
        let (live, jobs) = Live::new(workspace, Box::new(on_news));
        let live = Arc::new(live);

        for (lane, jobs) in Lane::ALL.into_iter().zip(jobs) {
            let live = Arc::clone(&live);
            let thread = thread::Builder::new().name(lane.to_string()).stack_size(STACK_SIZE);
            thread.spawn(move || live.work(lane, jobs))?;
        }
        live.update(|_| ());
        let watching = Arc::clone(&live);
        thread::Builder::new().name("watcher".into()).spawn(move || {
            loop {
                watching.disk_changed(watcher.next_changes(&events));
            }
        })?;
        Ok(live)
    }

    fn new(workspace: Workspace, on_news: OnNews) -> (Live, [mpsc::Receiver<Assignment>; 3]) {
        let [(a, of_a), (b, of_b), (c, of_c)] = Lane::ALL.map(|_| mpsc::channel());
        let state = Mutex::new(Scheduler::new(workspace));
        (Live { state, changed: Condvar::new(), lanes: [a, b, c], on_news }, [of_a, of_b, of_c])
    }

    /// Records the text of a file that was opened, edited or saved.
    pub(crate) fn set_buffer(&self, source: Arc<Source>, version: i32) {
        let on_disk = OnDisk::compared_with(&source);
        self.update(|state| state.set_buffer(source, version, on_disk));
    }

    pub(crate) fn is_open(&self, path: &Path) -> bool {
        lock(&self.state).is_open(path)
    }

    pub(crate) fn close_buffer(&self, path: &Path) {
        self.update(|state| state.close_buffer(path));
    }

    /// Takes the changes that the editor reports, for file systems that only it can watch.
    pub(crate) fn paths_changed(&self, paths: impl Iterator<Item = PathBuf>) {
        self.disk_changed(paths.map(|path| Change { path, kind: ChangeKind::Entry }));
    }

    pub(crate) fn configure(&self, folders: Vec<PathBuf>, settings: Settings) {
        self.update(|state| state.configure(folders, settings));
    }

    pub(crate) fn settings(&self) -> Arc<Settings> {
        Arc::clone(&lock(&self.state).workspace().settings)
    }

    /// The engine's errors are shown until it runs again or any of its sources changes.
    pub(crate) fn engine_ran(&self, analysis: &Analysis, errors: Vec<Diagnostic>) {
        let (folder, errors) = (analysis.root.folder(), analysis.rated(&analysis.root, errors));
        let sources = (!errors.is_empty()).then(|| hash_of_sources(analysis).to_owned());
        self.update(|state| state.engine_ran(folder, errors, sources));
        self.caches_changed(analysis);
    }

    /// Makes the next request see what was just cached, which the watcher reports only later.
    pub(crate) fn caches_changed(&self, analysis: &Analysis) {
        self.update(|state| state.written(analysis.snapshot.cache_folders()));
    }

    pub(crate) fn take_news(&self) -> News {
        lock(&self.state).take_news()
    }

    fn disk_changed(&self, changes: impl IntoIterator<Item = Change>) {
        let changes: Vec<_> = changes.into_iter().map(|it| (it.path.is_dir(), it)).collect();
        self.update(|state| {
            for (is_folder, change) in changes {
                state.disk_changed(change, is_folder);
            }
        });
    }

    fn update<T>(&self, change: impl FnOnce(&mut Scheduler) -> T) -> T {
        let mut state = lock(&self.state);
        let result = change(&mut state);
        let (has_news, jobs) = (state.has_news(), Lane::ALL.map(|lane| state.assign(lane)));
        drop(state);
        // The editor hears first, since the jobs may take every core.
        if has_news {
            (self.on_news)();
        }
        for (lane, job) in self.lanes.iter().zip(jobs) {
            if let Some(job) = job {
                lane.send(job).ok();
            }
        }
        self.changed.notify_all();
        result
    }

    fn wait_until(&self, is_ready: impl Fn(&Scheduler) -> bool) -> MutexGuard<'_, Scheduler> {
        let waited = self.changed.wait_while(lock(&self.state), |state| !is_ready(state));
        waited.unwrap_or_else(PoisonError::into_inner)
    }
}
