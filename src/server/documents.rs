//! The editor's open documents, and its spelling of paths.
//!
//! Inside the server a path has a canonical folder. The editor may know the same file through a
//! link, and would take the canonical path for another file.

use std::{
    borrow::Cow,
    path::{Path, PathBuf},
    sync::Arc,
};

use ropey::Rope;
use rustc_hash::FxHashMap;
use tower_lsp::lsp_types::{Position, TextDocumentContentChangeEvent, Url};

use crate::text::{ColumnUnit, Source, without_dots};

#[derive(Default)]
pub(super) struct Documents {
    open: FxHashMap<Url, OpenDocument>,
    /// The document that is used for each path, since two URIs may lead to one path.
    by_path: FxHashMap<PathBuf, Url>,
    folders: Vec<OpenFolder>,
}

/// A document as the protocol sees it, to which changes apply. The analysis reads the workspace's
/// buffer instead.
pub(super) struct OpenDocument {
    path: PathBuf,
    pub(super) rope: Rope,
    pub(super) version: i32,
}

impl OpenDocument {
    pub(super) fn source(&self) -> Arc<Source> {
        Source::new(&self.path, String::from(&self.rope))
    }
}

struct OpenFolder {
    canonical: PathBuf,
    spelt: PathBuf,
}

impl Documents {
    pub(super) fn add_folder(&mut self, uri: &Url) {
        if let Some(spelt) =
            spelt_path(uri).filter(|new| self.folders.iter().all(|it| it.spelt != *new))
        {
            self.folders.push(OpenFolder { canonical: canonical(&spelt), spelt });
        }
    }

    pub(super) fn remove_folder(&mut self, uri: &Url) {
        let removed = spelt_path(uri);
        self.folders.retain(|folder| Some(&folder.spelt) != removed.as_ref());
    }

    pub(super) fn folders(&self) -> Vec<PathBuf> {
        self.folders.iter().map(|folder| folder.canonical.clone()).collect()
    }

    /// Whether the user has opened a folder around the path, or a file in such a folder.
    pub(super) fn covers(&self, path: &Path) -> bool {
        let folders = self.folders.iter().map(|folder| &*folder.canonical);
        let homes = self.by_path.keys().filter_map(|open| open.parent());
        folders.chain(homes).any(|folder| path.starts_with(folder))
    }

    /// Returns `None` for a document that is not a file, such as an old revision or an untitled
    /// one.
    pub(super) fn open(&mut self, uri: Url, text: String, version: i32) -> Option<&OpenDocument> {
        let path = self.path(&uri)?;
        self.by_path.insert(path.clone(), uri.clone());
        let document = OpenDocument { path, rope: Rope::from_str(&text), version };
        Some(self.open.entry(uri).insert_entry(document).into_mut())
    }

    pub(super) fn edit(
        &mut self,
        uri: Url,
        changes: Vec<TextDocumentContentChangeEvent>,
        version: i32,
        unit: ColumnUnit,
    ) -> Option<&OpenDocument> {
        let document = self.open.get_mut(&uri)?;
        let rope = &mut document.rope;
        for change in changes {
            let Some(range) = change.range else {
                *rope = Rope::from_str(&change.text);
                continue;
            };
            let (a, b) =
                (character_at(rope, range.start, unit), character_at(rope, range.end, unit));
            rope.remove(a.min(b)..a.max(b));
            rope.insert(a.min(b), &change.text);
        }

        document.version = version;
        self.by_path.insert(document.path.clone(), uri);
        Some(document)
    }

    /// Gives the document's path, at which another document may still be open.
    pub(super) fn close(&mut self, uri: &Url) -> Option<PathBuf> {
        let path = self.open.remove(uri)?.path.clone();
        match self.open.iter().find(|(_, other)| other.path == path) {
            Some((twin, _)) => self.by_path.insert(path.clone(), twin.clone()),
            None => self.by_path.remove(&path),
        };
        Some(path)
    }

    pub(super) fn get(&self, uri: &Url) -> Option<&OpenDocument> {
        self.open.get(uri)
    }

    pub(super) fn paths(&self) -> Vec<PathBuf> {
        self.by_path.keys().cloned().collect()
    }

    pub(super) fn at(&self, path: &Path) -> Option<&OpenDocument> {
        self.open.get(self.by_path.get(path)?)
    }

    pub(super) fn path(&self, uri: &Url) -> Option<PathBuf> {
        if let Some(document) = self.open.get(uri) {
            return Some(document.path.clone());
        }
        let spelt = spelt_path(uri)?;
        match spelt.parent().zip(spelt.file_name()) {
            // A linked file counts in the folder of the link.
            Some((folder, name)) if !spelt.is_dir() => Some(canonical(folder).join(name)),
            _ => Some(canonical(&spelt)),
        }
    }

    /// Returns `None` for a text that is not in a file.
    pub(super) fn uri(&self, path: &Path) -> Option<Url> {
        if let Some(uri) = self.by_path.get(path) {
            return Some(uri.clone());
        }
        let in_folder = self
            .folders
            .iter()
            .find_map(|folder| Some(folder.spelt.join(path.strip_prefix(&folder.canonical).ok()?)));
        let beside_document = || {
            let (_, uri) = self.by_path.iter().find(|(open, _)| open.parent() == path.parent())?;
            Some(spelt_path(uri)?.with_file_name(path.file_name()?))
        };
        Url::from_file_path(in_folder.or_else(beside_document).as_deref().unwrap_or(path)).ok()
    }
}

fn spelt_path(uri: &Url) -> Option<PathBuf> {
    let path = (uri.scheme() == "file").then(|| uri.to_file_path().ok())??;
    Some(without_dots(&path))
}

/// Canonicalises as much of the path as exists.
pub(super) fn canonical(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| match path.parent().zip(path.file_name()) {
        Some((folder, name)) => canonical(folder).join(name),
        None => path.to_owned(),
    })
}

fn character_at(rope: &Rope, position: Position, unit: ColumnUnit) -> usize {
    let Some(line) = rope.get_line(position.line as usize) else { return rope.len_chars() };
    let offset = unit.offset_in(&Cow::from(line), position.character);
    rope.line_to_char(position.line as usize) + line.byte_to_char(offset)
}
