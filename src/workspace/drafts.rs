//! The texts that files are to get, before any is written.

use std::{
    collections::BTreeMap,
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
};

use itertools::Itertools;

use crate::text::Edit;

/// Identifies a file under all its names, since writing in place changes it for each of them.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum FileId {
    #[cfg(unix)]
    Inode {
        device: u64,
        number: u64,
    },
    Path(PathBuf),
}

impl FileId {
    pub(crate) fn of(path: &Path) -> FileId {
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;

            // Some network file systems number no file.
            if let Some(found) = path.metadata().ok().filter(|it| it.ino() != 0) {
                return FileId::Inode { device: found.dev(), number: found.ino() };
            }
        }
        FileId::Path(real_path(path))
    }
}

/// Follows the links of a path, unless its file is not saved yet.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

pub(super) type Drafts = BTreeMap<FileId, Arc<[u8]>>;

/// The bytes of a file before and after a change.
pub(crate) struct Rewrite {
    pub(crate) path: PathBuf,
    pub(crate) old: Vec<u8>,
    pub(crate) new: Vec<u8>,
}

/// Applies edits to the bytes that their text was read from. It returns `None` if one covers a byte
/// that is not UTF-8, for which the text holds only a stand-in.
pub(crate) fn edited_bytes(bytes: &[u8], edits: &[Edit]) -> Option<Vec<u8>> {
    let (mut edited, mut copied) = (Vec::with_capacity(bytes.len()), 0);
    for Edit { span, text } in edits.iter().sorted_by_key(|it| &it.span) {
        let range = Range::<usize>::from(span.range);
        if bytes.get(range.clone())? != span.text().as_bytes() {
            return None;
        }
        edited.extend(bytes.get(copied..range.start)?);
        edited.extend(text.bytes());
        copied = range.end;
    }
    edited.extend(&bytes[copied..]);
    Some(edited)
}
