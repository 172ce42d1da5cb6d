//! The file that holds a root's plans, one for each set of inputs.
//!
//! It has two lines of JSON: a header with the format and a checksum, then the content. Every
//! release must open every earlier format, of which `fixtures/plan-cache` has samples.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::ParsedPlans;
use crate::{
    coder::Root,
    facts::{
        CacheEntry,
        fingerprint::{Hasher, hex},
        with_cached,
    },
    workspace::cache_folder::{self, Turn},
};

const FORMAT: u32 = 1;
const EXTENSION: &str = "jsonl";
const MAX_ENTRIES: usize = 8;
const MAX_FILE_SIZE: u64 = 32 << 20;
const MAX_TOTAL_SIZE: u64 = 64 << 20;

#[derive(Serialize, Deserialize)]
struct CacheHeader {
    format: u32,
    #[serde(default)]
    checksum: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct CacheContent {
    /// The entries, newest first.
    pub(super) entries: Vec<CacheEntry>,
}

pub(crate) struct PlanCache {
    pub(crate) path: PathBuf,
}

impl PlanCache {
    /// Returns the cache of a root, or `None` if the user has no home.
    pub(crate) fn of(root: &Path) -> Option<PlanCache> {
        let name = hex(&Hasher::default().add(root.as_os_str().as_encoded_bytes()).finish()[..16]);
        let folder = cache_folder::of_user("plans")?;
        Some(PlanCache { path: folder.join(name).with_extension(EXTENSION) })
    }

    pub(super) fn attach(&self, root: Root, parsed: &ParsedPlans) -> Root {
        let opened = parsed.caches.get(&self.path, || match self.read() {
            Ok(content) => Some(content),
            Err(problem) => {
                tracing::warn!("ignoring the plan cache {}: {problem}", self.path.display());
                None
            }
        });
        match opened.as_deref() {
            Ok(Some(content)) => with_cached(root, &content.entries),
            _ => root,
        }
    }

    pub(super) fn read(&self) -> Result<CacheContent, String> {
        let metadata = fs::metadata(&self.path).map_err(|error| error.to_string())?;
        if !metadata.is_file() || metadata.len() > MAX_FILE_SIZE {
            return Err("it is not a cache file".into());
        }
        decode(&fs::read(&self.path).map_err(|error| error.to_string())?)
    }

    /// Writers take turns, so that none loses an entry.
    pub(crate) fn store(
        &self,
        entry: CacheEntry,
        replaces: impl Fn(&CacheEntry) -> bool,
    ) -> io::Result<()> {
        let folder = self.path.parent().expect("the path has been joined to a folder");
        let turn = Turn::take(folder)?;
        let older = self.read().map(|it| it.entries).unwrap_or_default();
        let kept = older.into_iter().filter(|it| !replaces(it));
        let mut content = CacheContent {
            entries: std::iter::once(entry).chain(kept).take(MAX_ENTRIES).collect(),
        };
        let mut bytes = encode(&content);
        while bytes.len() as u64 > MAX_FILE_SIZE {
            content.entries.pop();
            if content.entries.is_empty() {
                return Err(io::Error::other(format!("it is over {} MiB", MAX_FILE_SIZE >> 20)));
            }
            bytes = encode(&content);
        }
        turn.write(&self.path, &bytes)?;
        turn.evict(EXTENSION, MAX_TOTAL_SIZE)
    }

    /// Removes the cache, and tells whether there was one.
    pub(crate) fn remove(&self) -> io::Result<bool> {
        cache_folder::remove(&self.path)
    }
}

fn checksum(bytes: &[u8]) -> String {
    hex(&Hasher::default().add(bytes).finish())
}

fn encode(content: &CacheContent) -> Vec<u8> {
    let body = serde_json::to_string(content).expect("keys are strings") + "\n";
    let header = CacheHeader { format: FORMAT, checksum: checksum(body.as_bytes()) };
    (serde_json::to_string(&header).expect("keys are strings") + "\n" + &body).into_bytes()
}

fn decode(bytes: &[u8]) -> Result<CacheContent, String> {
    let corrupt = || "it is cut short or corrupt".to_owned();
    let (header, body) = bytes.split_at(memchr::memchr(b'\n', bytes).ok_or_else(corrupt)? + 1);
    let header: CacheHeader = serde_json::from_slice(header).map_err(|_| corrupt())?;
    if header.format > FORMAT {
        return Err(format!("it has format {}, of a newer coder-ls", header.format));
    }
    if header.checksum != checksum(body) {
        return Err(corrupt());
    }
    serde_json::from_slice(body).map_err(|_| corrupt())
}
