//! Which version of each provider the engine runs. Its schemas do not tell.

use std::{
    fs,
    path::{Path, PathBuf},
};

use itertools::Itertools;
use semver::Version;
use smol_str::SmolStr;

use crate::{
    build::{Edition, provider_address, provider_name},
    coder::Root,
    engine::Dialect,
    model::{File, LOCK_FILE, locked_providers, parse_version},
    text::Source,
};

/// An entry of `dev_overrides`, which wins over the lock file.
pub(super) struct Override {
    provider: SmolStr,
    folder: PathBuf,
}

impl Override {
    /// `init` warns of each with a line ` - SOURCE in FOLDER`.
    pub(super) fn in_line(line: &str) -> Option<Override> {
        let (source, folder) = line.strip_prefix(" - ")?.split_once(" in ")?;
        let provider = provider_name(&provider_address(source, Dialect::Either)).into();
        Some(Override { provider, folder: folder.into() })
    }

    /// The one in the name of the program that the engines take, as in `…-docker_v3.6.2_x5`.
    fn version(&self) -> Option<Version> {
        let program = format!("terraform-provider-{}", self.provider.rsplit('/').next()?);
        let names = fs::read_dir(&self.folder).ok()?.flatten().map(|it| it.file_name()).sorted();
        let mut endings =
            names.filter_map(|it| Some(it.to_str()?.strip_prefix(&program)?.to_owned()));
        let ending = endings.find(|it| it.is_empty() || it.starts_with(['_', '.']))?;
        Version::parse(ending.trim_end_matches(".exe").strip_prefix("_v")?.split('_').next()?).ok()
    }
}

/// The providers of a folder in which `init` has run.
pub(super) struct Installed<'a> {
    root: &'a Root,
    locked: Vec<(SmolStr, Version)>,
    overrides: Vec<Override>,
}

impl<'a> Installed<'a> {
    pub(super) fn new(root: &'a Root, folder: &Path, overrides: Vec<Override>) -> Installed<'a> {
        let path = folder.join(LOCK_FILE);
        let file = File::parse(Source::from_bytes(&path, fs::read(&path).unwrap_or_default()));
        let locked = locked_providers(&file).filter_map(|it| {
            Some((it.address.into(), parse_version(&it.version?.value.as_string()?.value)?))
        });
        Installed { root, locked: locked.collect(), overrides }
    }

    /// The sources of all, unless one is overridden and so may differ from run to run.
    pub(super) fn releases(&self) -> Option<Vec<&str>> {
        (self.overrides.is_empty() && !self.locked.is_empty())
            .then(|| self.locked.iter().map(|it| it.0.as_str()).collect())
    }

    pub(super) fn edition_of(&self, source: &str) -> Edition {
        let name = provider_name(source);
        let version = match self.overrides.iter().find(|it| it.provider == name) {
            Some(it) => it.version(),
            None => self.locked.iter().find(|it| it.0 == source).map(|it| it.1.clone()),
        };
        let provider = self.root.providers().all.iter().find(|it| it.name() == name);
        let is_latest = provider.is_some_and(|it| it.takes_latest() && !it.may_be_older);
        version.map_or(Edition::Unnumbered, |version| Edition::Numbered { version, is_latest })
    }
}
