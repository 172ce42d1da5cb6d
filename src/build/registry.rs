//! What is known of the modules that a registry publishes, without asking it.

use std::{path::Path, sync::Arc};

use semver::Version;

use crate::model::{Constraint, Package};

/// The name of the module cache's folder. It ends with the version of the cache's format.
pub(crate) const MODULE_CACHE_FOLDER: &str = "registry-modules-1";

pub(crate) fn is_in_module_cache(path: &Path) -> bool {
    path.iter().any(|name| name == MODULE_CACHE_FOLDER)
}

/// A registry's last answer about a package.
#[derive(Debug)]
pub(crate) struct Listing {
    /// The newest version comes first. There is none if the registry does not know the package.
    pub(crate) versions: Vec<Version>,
    /// The constraints that the registry has just been asked for. For any other, it may have
    /// published a version since.
    pub(crate) fresh_for: Vec<String>,
}

/// A package, and a constraint on its version.
pub(crate) type Wish = (Package, Arc<str>);

/// A call whose source is a registry's address.
#[derive(Debug, Clone)]
pub(crate) struct RegistryCall {
    pub(crate) package: Package,
    /// The call's `source`, as evaluated.
    pub(crate) source: Arc<str>,
    /// The call's `version`, or nothing if it has none.
    pub(crate) constraint: Arc<str>,
    pub(crate) listing: Option<Arc<Listing>>,
    pub(crate) download: Download,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Download {
    /// The engine has installed the module for this call.
    Installed(Option<Version>),
    Cached(Version),
    Missing,
    /// A fresh answer of the registry has no version that fits.
    Unpublished,
}

impl Listing {
    /// The newest version that is not a pre-release.
    pub(crate) fn newest(&self) -> Option<&Version> {
        self.versions.iter().find(|it| it.pre.is_empty())
    }
}

impl RegistryCall {
    pub(crate) fn wish(&self) -> Wish {
        (self.package.clone(), Arc::clone(&self.constraint))
    }

    pub(crate) fn is_cached(&self) -> bool {
        matches!(self.download, Download::Cached(_))
    }

    /// The version that is analysed.
    pub(crate) fn version(&self) -> Option<&Version> {
        match &self.download {
            Download::Installed(version) => version.as_ref(),
            Download::Cached(version) => Some(version),
            Download::Missing | Download::Unpublished => None,
        }
    }

    /// Whether the call's `version` names one release.
    pub(crate) fn is_pinned(&self) -> bool {
        Constraint::parse(&self.constraint).is_some_and(|it| it.exact().is_some())
    }

    pub(crate) fn has_fresh_listing(&self) -> bool {
        self.listing.iter().flat_map(|it| &it.fresh_for).any(|it| **it == *self.constraint)
    }

    /// Returns the cached version if a push may get a newer one, which could declare more.
    pub(crate) fn possibly_outdated(&self) -> Option<&Version> {
        match &self.download {
            Download::Cached(version) if !self.is_pinned() && !self.has_fresh_listing() => {
                Some(version)
            }
            _ => None,
        }
    }
}
