//! The cached schemas of providers, one file for each version. All templates share those of
//! releases. An overridden build is stored under a name that holds its template's folder.
//!
//! A file has a line with the format and a checksum, and then the packed schema. Its name tells
//! the provider and the version, so that choosing one opens no other.

#[cfg(test)]
mod tests;

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
};

use itertools::Itertools;
use semver::Version;

use super::{
    cache_folder::{self, Turn},
    memo::FileMemo,
};
use crate::{
    build::{CachedSchema, Edition, FolderEntry},
    facts::fingerprint::{Hasher, hex},
    schema::ProviderSchema,
};

const FORMAT: u32 = 1;
const EXTENSION: &str = "schema";
const MAX_FILE_SIZE: u64 = 32 << 20;
const MAX_TOTAL_SIZE: u64 = 128 << 20;

pub(crate) struct SchemaCache {
    pub(crate) folder: PathBuf,
    opened: FileMemo<Option<Arc<ProviderSchema>>>,
}

impl SchemaCache {
    /// Returns the user's cache, or `None` if the user has no home.
    pub(crate) fn of_user() -> Option<SchemaCache> {
        cache_folder::of_user("providers").map(SchemaCache::at)
    }

    pub(crate) fn at(folder: PathBuf) -> SchemaCache {
        SchemaCache { folder, opened: FileMemo::default() }
    }

    /// Chooses the newest schema that fits among the entries of the cache's folder.
    pub(super) fn choose(
        &self,
        entries: &[FolderEntry],
        provider: &str,
        fits: &dyn Fn(&Edition) -> bool,
    ) -> Option<CachedSchema> {
        let prefix = prefix_of(provider);
        let editions = entries.iter().filter_map(|it| edition_in(it.name.strip_prefix(&prefix)?));
        let mut newest_first = editions.filter(fits).sorted().rev();
        newest_first.find_map(|edition| {
            Some(CachedSchema { schema: self.open(provider, &edition)?, edition })
        })
    }

    pub(crate) fn open(&self, provider: &str, edition: &Edition) -> Option<Arc<ProviderSchema>> {
        let path = self.path_of(provider, edition);
        let complain =
            |problem: &_| tracing::warn!("ignoring the schema {}: {problem}", path.display());
        let opened = self.opened.get(&path, || read(&path).inspect_err(complain).ok());
        Option::clone(&*opened.ok()?)
    }

    pub(crate) fn store(&self, provider: &str, edition: &Edition, packed: &[u8]) -> io::Result<()> {
        let bytes = [header_of(packed).as_bytes(), packed].concat();
        if bytes.len() as u64 > MAX_FILE_SIZE {
            return Err(io::Error::other(format!("it is over {} MiB", MAX_FILE_SIZE >> 20)));
        }
        let turn = Turn::take(&self.folder)?;
        turn.write(&self.path_of(provider, edition), &bytes)?;
        turn.evict(EXTENSION, MAX_TOTAL_SIZE)
    }

    pub(crate) fn remove(&self, provider: &str, edition: &Edition) -> io::Result<()> {
        cache_folder::remove(&self.path_of(provider, edition)).map(drop)
    }

    fn path_of(&self, provider: &str, edition: &Edition) -> PathBuf {
        let edition = match edition {
            Edition::Numbered { version, is_latest: true } => format!("{version}_latest"),
            Edition::Numbered { version, is_latest: false } => version.to_string(),
            Edition::Overridden => "dev".to_owned(),
        };
        self.folder.join(format!("{}{edition}.{EXTENSION}", prefix_of(provider)))
    }
}

/// A provider's source is untrusted text, so it is never put into a path as it is.
fn prefix_of(provider: &str) -> String {
    hex(&Hasher::default().add(provider.as_bytes()).finish()[..16]) + "_"
}

/// Parses the part of a file's name that follows the prefix.
fn edition_in(name: &str) -> Option<Edition> {
    let stem = name.strip_suffix(EXTENSION)?.strip_suffix('.')?;
    if stem == "dev" {
        return Some(Edition::Overridden);
    }
    let latest = stem.strip_suffix("_latest");
    let version = Version::parse(latest.unwrap_or(stem)).ok()?;
    Some(Edition::Numbered { version, is_latest: latest.is_some() })
}

/// The checksum is a CRC, which is fast, since the server's start waits for it.
fn header_of(packed: &[u8]) -> String {
    let mut checksum = flate2::Crc::new();
    checksum.update(packed);
    format!("{{\"format\":{FORMAT},\"checksum\":\"{:08x}\"}}\n", checksum.sum())
}

fn read(path: &Path) -> io::Result<Arc<ProviderSchema>> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() || metadata.len() > MAX_FILE_SIZE {
        return Err(io::Error::other("it is not a cache file"));
    }
    let mut packed = fs::read(path)?;
    let header =
        packed.drain(..memchr::memchr(b'\n', &packed).map_or(0, |it| it + 1)).collect_vec();
    let is_sound = header == header_of(&packed).as_bytes();
    let schema = is_sound.then_some(packed).and_then(ProviderSchema::unpack);
    schema.map(Arc::new).ok_or_else(|| io::Error::other("it is corrupt, or of another format"))
}
