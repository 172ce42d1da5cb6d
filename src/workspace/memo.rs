//! Keeps what was made of a file until the file changes, so that a keystroke reads no cache.

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, OnceLock},
    time::SystemTime,
};

use super::lock;

/// This is more than the number of roots that anyone edits at a time.
const CAPACITY: usize = 64;

pub(super) struct FileMemo<T>(Mutex<Vec<MemoEntry<T>>>);

struct MemoEntry<T> {
    path: PathBuf,
    version: Version,
    content: Arc<OnceLock<Arc<T>>>,
}

#[derive(PartialEq, Eq)]
struct Version {
    size: u64,
    modified: Option<SystemTime>,
    created: Option<SystemTime>,
}

impl<T> Default for FileMemo<T> {
    fn default() -> FileMemo<T> {
        FileMemo(Mutex::default())
    }
}

impl<T> FileMemo<T> {
    /// If several threads ask at once, one reads and the others wait.
    pub(super) fn get(&self, path: &Path, read: impl FnOnce() -> T) -> io::Result<Arc<T>> {
        let metadata = fs::metadata(path)?;
        let version = Version {
            size: metadata.len(),
            modified: metadata.modified().ok(),
            created: metadata.created().ok(),
        };
        let mut slots = lock(&self.0);
        let known = slots.iter().position(|slot| slot.path == path).map(|at| slots.remove(at));
        let content = known.filter(|it| it.version == version).map(|it| it.content);
        let content = content.unwrap_or_default();
        slots
            .insert(0, MemoEntry { path: path.to_owned(), version, content: Arc::clone(&content) });
        slots.truncate(CAPACITY);
        drop(slots);
        Ok(Arc::clone(content.get_or_init(|| Arc::new(read()))))
    }
}
