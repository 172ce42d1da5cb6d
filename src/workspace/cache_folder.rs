//! A private folder of cache files, which several processes read and write.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use itertools::Itertools;

const LOCK: &str = "lock";

/// Returns the user's cache folder, or `None` if the user has no home.
pub(super) fn of_user(name: &str) -> Option<PathBuf> {
    Some(dirs::cache_dir()?.join("coder-ls").join(name))
}

/// Tells whether the file was there.
pub(super) fn remove(path: &Path) -> io::Result<bool> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        result => result.map(|()| true),
    }
}

/// A write lock on a folder. It is released when it is dropped or the process ends.
pub(super) struct Turn<'a> {
    folder: &'a Path,
    _lock: fs::File,
}

impl Turn<'_> {
    pub(super) fn take(folder: &Path) -> io::Result<Turn<'_>> {
        let (mut folders, mut options) = (fs::DirBuilder::new(), fs::File::options());
        #[cfg(unix)]
        {
            use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
            folders.mode(0o700);
            options.mode(0o600);
        }
        folders.recursive(true).create(folder)?;
        let lock = options.create(true).write(true).truncate(false).open(folder.join(LOCK))?;
        lock.lock()?;
        Ok(Turn { folder, _lock: lock })
    }

    /// Readers see the old file or the new one.
    pub(super) fn write(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        // Only its owner can read a temporary file.
        let mut file = tempfile::NamedTempFile::new_in(self.folder)?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    }

    /// Removes the oldest files past the limit, and what a writer that was killed left behind.
    pub(super) fn evict(&self, extension: &str, limit: u64) -> io::Result<()> {
        let files = fs::read_dir(self.folder)?.flatten().filter(|it| it.file_name() != LOCK);
        let files = files.filter_map(|it| Some((it.path(), it.metadata().ok()?)));
        let newest_first = files.sorted_by_key(|(_, it)| std::cmp::Reverse(it.modified().ok()));
        let mut total = 0;
        for (path, metadata) in newest_first {
            let is_cache = path.extension().is_some_and(|it| it == extension);
            total += if is_cache { metadata.len() } else { 0 };
            if (!is_cache || total > limit)
                && let Err(error) = fs::remove_file(&path)
            {
                tracing::debug!("cannot remove {}: {error}", path.display());
            }
        }
        Ok(())
    }
}
