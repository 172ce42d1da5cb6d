//! The cached modules of registries, which all templates and revisions share.
//!
//! A package has a file `PACKAGE.json` with the registry's last answer, and a folder
//! `PACKAGE@VERSION` for each downloaded release. Each appears and goes by one rename, so a reader
//! needs no lock.

use std::{
    cmp::Reverse,
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use ignore::WalkBuilder;
use itertools::Itertools;
use semver::Version;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::cache_folder::{self, Turn};
use crate::{
    build::{Listing, MODULE_CACHE_FOLDER},
    model::Package,
};

const MAX_TOTAL_SIZE: u64 = 512 << 20;
/// An answer counts as fresh for this long, which covers a CI job that runs `get` and then `check`.
const FRESH_TIME: Duration = Duration::from_secs(60 * 60);

#[derive(Clone)]
pub(crate) struct ModuleCache {
    pub(crate) folder: PathBuf,
    max_size: u64,
}

#[derive(Default, Serialize, Deserialize)]
struct StoredListing {
    versions: Vec<Version>,
    /// When the registry was last asked for the sake of each constraint.
    asked: BTreeMap<String, SystemTime>,
}

/// The folder of one release: the archive's files in `files`, and a [`Note`].
pub(super) struct Entry {
    pub(super) folder: PathBuf,
}

/// The time at which a note was last changed is that of the release's last use by `get`.
#[derive(Serialize, Deserialize)]
struct Note {
    /// The module's place among the archive's files.
    module: PathBuf,
    size: u64,
}

impl ModuleCache {
    /// Returns the user's cache, or `None` if the user has no home.
    pub(crate) fn of_user() -> Option<ModuleCache> {
        cache_folder::of_user(MODULE_CACHE_FOLDER).map(ModuleCache::at)
    }

    pub(crate) fn at(folder: PathBuf) -> ModuleCache {
        ModuleCache { folder, max_size: MAX_TOTAL_SIZE }
    }

    pub(super) fn listing_path(&self, package: &Package) -> PathBuf {
        self.folder.join(format!("{}.json", stem_of(package)))
    }

    pub(super) fn entry(&self, package: &Package, version: &Version) -> Entry {
        Entry { folder: self.folder.join(format!("{}@{version}", stem_of(package))) }
    }

    pub(super) fn listing(&self, package: &Package) -> Option<Listing> {
        let StoredListing { versions, asked } = read_json(&self.listing_path(package))?;
        let fresh_for = asked.into_iter().filter(|(_, at)| is_fresh(at)).map(|(it, _)| it);
        Some(Listing { versions, fresh_for: fresh_for.collect() })
    }

    /// Stores the answer that a registry has just given for the sake of `constraint`.
    pub(crate) fn store_listing(
        &self,
        package: &Package,
        versions: &[Version],
        constraint: &str,
    ) -> io::Result<()> {
        let (turn, path) = (Turn::take(&self.folder)?, self.listing_path(package));
        let mut listing: StoredListing = read_json(&path).unwrap_or_default();
        listing.versions = versions.iter().sorted().rev().dedup().cloned().collect();
        listing.asked.retain(|_, at| is_fresh(at));
        listing.asked.insert(constraint.to_owned(), SystemTime::now());
        turn.write(&path, &serde_json::to_vec(&listing)?)
    }

    /// Tells whether a release is cached whole, and then marks it as used.
    pub(crate) fn keep(&self, package: &Package, version: &Version) -> bool {
        let entry = self.entry(package, version);
        let note = entry.note_path();
        read_json(&note).is_some_and(|it: Note| it.size == size_of_tree(&entry.files()))
            && fs::File::options()
                .append(true)
                .open(note)
                .and_then(|it| it.set_modified(SystemTime::now()))
                .is_ok()
    }

    /// `unpack` fills an empty folder, and returns the module's place in it.
    pub(crate) fn store_release(
        &self,
        package: &Package,
        version: &Version,
        unpack: impl FnOnce(&Path) -> io::Result<PathBuf>,
    ) -> io::Result<()> {
        let _turn = Turn::take(&self.folder)?;
        // Another run may have stored it meanwhile, and a third may be reading it.
        if self.keep(package, version) {
            return Ok(());
        }
        let scratch = tempfile::tempdir_in(&self.folder)?;
        let new = Entry { folder: scratch.path().join("new") };
        fs::create_dir_all(new.files())?;
        let note = Note { module: unpack(&new.files())?, size: size_of_tree(&new.files()) };
        fs::write(new.note_path(), serde_json::to_vec(&note)?)?;
        let target = self.entry(package, version).folder;
        self.remove(&target)?;
        fs::rename(&new.folder, target)?;
        self.evict()
    }

    /// Removes the least recently used releases past the limit, and what a killed writer left.
    fn evict(&self) -> io::Result<()> {
        let paths = fs::read_dir(&self.folder)?.flatten().map(|it| it.path());
        let entries = paths.filter(|it| it.is_dir()).map(|folder| Entry { folder });
        let mut total = 0;
        for entry in entries.sorted_by_cached_key(|it| Reverse(it.last_use())) {
            let note: Option<Note> = read_json(&entry.note_path());
            total += note.as_ref().map_or(0, |it| it.size);
            if (note.is_none() || total > self.max_size)
                && let Err(error) = self.remove(&entry.folder)
            {
                tracing::debug!("cannot remove {}: {error}", entry.folder.display());
            }
        }
        Ok(())
    }

    fn remove(&self, folder: &Path) -> io::Result<()> {
        match folder.exists() {
            true => fs::rename(folder, tempfile::tempdir_in(&self.folder)?.path().join("old")),
            false => Ok(()),
        }
    }
}

impl Entry {
    pub(super) fn canonical(&self) -> io::Result<Entry> {
        Ok(Entry { folder: dunce::canonicalize(&self.folder)? })
    }

    pub(super) fn note_path(&self) -> PathBuf {
        self.folder.join("release.json")
    }

    pub(super) fn module_folder(&self, note: &[u8]) -> Option<PathBuf> {
        Some(self.files().join(serde_json::from_slice::<Note>(note).ok()?.module))
    }

    fn files(&self) -> PathBuf {
        self.folder.join("files")
    }

    fn last_use(&self) -> Option<SystemTime> {
        fs::metadata(self.note_path()).ok()?.modified().ok()
    }
}

/// Returns the top of the archive's files that holds a cached module.
pub(crate) fn package_folder(module: &Path) -> Option<&Path> {
    let is_top =
        |it: &&Path| it.ancestors().nth(2).is_some_and(|it| it.ends_with(MODULE_CACHE_FOLDER));
    module.ancestors().find(is_top)
}

/// No part of a package's address can hold a `+`, or anything that is special in a path but `:`.
fn stem_of(package: &Package) -> String {
    package.to_string().replace(['/', ':'], "+")
}

fn is_fresh(asked: &SystemTime) -> bool {
    asked.elapsed().is_ok_and(|age| age < FRESH_TIME)
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

fn size_of_tree(top: &Path) -> u64 {
    let entries = WalkBuilder::new(top).standard_filters(false).build().flatten();
    entries.filter_map(|it| it.metadata().ok()).filter(|it| it.is_file()).map(|it| it.len()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{engine::Dialect, model::RegistryAddress};

    #[test]
    fn the_least_recently_used_release_goes_first() {
        let scratch = tempfile::tempdir().unwrap();
        let cache = ModuleCache { folder: scratch.path().join("cache"), max_size: 25 };
        let package = RegistryAddress::parse("a/b/c", Dialect::Either).unwrap().package;
        let store = |major, age| {
            let version = Version::new(major, 0, 0);
            let unpack =
                |top: &Path| fs::write(top.join("main.tf"), "0123456789").map(|()| PathBuf::new());
            cache.store_release(&package, &version, unpack).unwrap();
            let note =
                fs::File::options().append(true).open(cache.entry(&package, &version).note_path());
            note.unwrap().set_modified(SystemTime::now() - Duration::from_secs(age)).unwrap();
        };
        store(1, 30);
        store(2, 20);
        assert!(cache.keep(&package, &Version::new(1, 0, 0)));
        fs::create_dir(cache.folder.join(".tmp-of-a-killed-run")).unwrap();
        store(3, 10);

        let names = fs::read_dir(&cache.folder).unwrap().map(|it| it.unwrap().file_name()).sorted();
        let stem = "registry.terraform.io+a+b+c";
        assert_eq!(
            names.collect_vec(),
            ["lock", &format!("{stem}@1.0.0"), &format!("{stem}@3.0.0")]
        );
    }
}
