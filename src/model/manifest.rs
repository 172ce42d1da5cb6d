//! `modules.json`: which modules the engine has downloaded, and whether they still fit their calls.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Constraint, is_local_source, parse_version};

#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct Manifest {
    modules: Vec<InstalledModule>,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct InstalledModule {
    /// The dotted path of the call, such as `ide.utils`.
    pub(crate) key: String,
    pub(crate) source: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) version: String,
    /// The module's folder, relative to the root.
    pub(crate) dir: String,
}

impl Manifest {
    pub(crate) fn path_in(data_folder: &Path) -> PathBuf {
        data_folder.join("modules").join("modules.json")
    }

    pub(crate) fn parse(json: &[u8]) -> serde_json::Result<Manifest> {
        let mut manifest: Manifest = serde_json::from_slice(json)?;
        manifest.modules.sort_by(|a, b| a.key.cmp(&b.key));
        Ok(manifest)
    }

    /// Adds a module, or replaces the one with its key.
    pub(crate) fn insert(&mut self, module: InstalledModule) {
        match self.position(&module.key) {
            Ok(index) => self.modules[index] = module,
            Err(index) => self.modules.insert(index, module),
        }
    }

    fn position(&self, key: &str) -> Result<usize, usize> {
        self.modules.binary_search_by(|entry| entry.key.as_str().cmp(key))
    }

    /// Returns what is installed for the call with `key`, if that still fits the call.
    pub(crate) fn fitting(
        &self,
        key: &str,
        source: &str,
        constraint: &str,
    ) -> Option<&InstalledModule> {
        let entry = &self.modules[self.position(key).ok()?];
        // What cannot be compared is let through: the engine did install it for this call.
        let source_fits = source == entry.source
            || normalize(source).zip(normalize(&entry.source)).is_none_or(|(a, b)| a == b);
        let version_fits = Constraint::parse(constraint)
            .zip(parse_version(&entry.version))
            .is_none_or(|(constraint, version)| constraint.allows(&version));
        (source_fits && version_fits && !is_local_source(&entry.source)).then_some(entry)
    }
}

/// One spelling for a source and the form in which the engines store it.
fn normalize(source: &str) -> Option<String> {
    const DEFAULT_REGISTRIES: [&str; 2] = ["registry.terraform.io/", "registry.opentofu.org/"];
    const REWRITTEN_HOSTS: [&str; 2] = ["amazonaws.com", "googleapis.com"];

    if REWRITTEN_HOSTS.iter().any(|host| source.contains(host)) {
        return None;
    }
    let source = percent_encoding::percent_decode_str(source).decode_utf8().ok()?;
    let (location, query) = source.split_once('?').unwrap_or((&source, ""));
    let location = location.to_lowercase();
    let after = |text: &'_ str, marker| text.find(marker).map_or(0, |at| at + str::len(marker));
    let location = ["::", "://", "git@"].into_iter().fold(&*location, |it, m| &it[after(it, m)..]);
    let location = DEFAULT_REGISTRIES.iter().fold(location, |it, host| it.trim_start_matches(host));
    let path = location
        .split(['/', ':', '\\'])
        .filter(|part| !matches!(*part, "" | "."))
        .map(|part| part.trim_end_matches(".git"))
        .join("/");
    Some(format!("{path}?{}", query.split('&').sorted().join("&")))
}
