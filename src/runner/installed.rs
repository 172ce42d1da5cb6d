//! Which version of each provider the engine runs. Its schemas do not tell.

use std::{fs, path::Path};

use semver::Version;
use smol_str::SmolStr;

use crate::{
    build::{Edition, provider_address, provider_name},
    coder::Root,
    engine::Dialect,
    model::{File, LOCK_FILE, locked_providers, parse_version},
    text::Source,
};

/// `init` warns of each entry of `dev_overrides` with a line ` - SOURCE in FOLDER`.
pub(super) fn overridden_in(line: &str) -> Option<SmolStr> {
    let (source, _) = line.strip_prefix(" - ")?.split_once(" in ")?;
    Some(provider_name(&provider_address(source, Dialect::Either)).into())
}

/// The providers of a folder in which `init` has run.
pub(super) struct Installed<'a> {
    root: &'a Root,
    locked: Vec<(SmolStr, Version)>,
    /// The `dev_overrides`, which win over the lock file and may be any build, whatever version
    /// their names show.
    overrides: Vec<SmolStr>,
}

impl<'a> Installed<'a> {
    pub(super) fn new(root: &'a Root, folder: &Path, overrides: Vec<SmolStr>) -> Installed<'a> {
        let path = folder.join(LOCK_FILE);
        let file = File::parse(Source::from_bytes(&path, fs::read(&path).unwrap_or_default()));
        let locked = locked_providers(&file).filter_map(|it| {
            Some((it.address.into(), parse_version(&it.version?.value.as_string()?.value)?))
        });
        Installed { root, locked: locked.collect(), overrides }
    }

    /// Returns the sources of the providers that are not overridden.
    pub(super) fn releases(&self) -> impl Iterator<Item = &str> {
        self.locked.iter().map(|it| it.0.as_str()).filter(|it| !self.is_overridden(it))
    }

    pub(super) fn has_only_releases(&self) -> bool {
        self.overrides.is_empty() && !self.locked.is_empty()
    }

    fn is_overridden(&self, source: &str) -> bool {
        self.overrides.iter().any(|it| it == provider_name(source))
    }

    pub(super) fn edition_of(&self, source: &str) -> Edition {
        let name = provider_name(source);
        let locked = self.locked.iter().find(|it| it.0 == source && !self.is_overridden(source));
        let version = locked.map(|it| it.1.clone());
        let provider = self.root.providers().all.iter().find(|it| it.name() == name);
        let is_latest = provider.is_some_and(|it| it.takes_latest() && !it.may_be_older);
        version.map_or(Edition::Overridden, |version| Edition::Numbered { version, is_latest })
    }
}
