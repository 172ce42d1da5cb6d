//! The addresses of Coder's registry, and what is known of a module with no download.

use itertools::Itertools;
use semver::Version;

use crate::{
    build::{Listing, RegistryCall},
    model::Package,
    schema::CoderModule,
};

pub(crate) const HOST: &str = "registry.coder.com";
const SYSTEM: &str = "coder";
const OWN_NAMESPACE: &str = "coder";
/// Every module was under this name before the registry had namespaces.
const OLD_NAMESPACE: &str = "modules";

pub(crate) fn package_of(module: &CoderModule) -> Package {
    Package {
        host: HOST.into(),
        namespace: module.namespace.into(),
        name: module.name.into(),
        system: SYSTEM.into(),
    }
}

/// Returns the modules that are not retired, Coder's own first.
pub(crate) fn current_modules() -> impl Iterator<Item = &'static CoderModule> {
    let current = CoderModule::all().iter().filter(|it| !it.is_retired);
    current.sorted_by_key(|it| it.namespace != OWN_NAMESPACE)
}

/// The registry's last answer wins over the built-in table.
pub(crate) fn newest_known(package: &Package, listing: Option<&Listing>) -> Option<Version> {
    let built_in = || CoderModule::all().iter().find(|it| package_of(it) == *package);
    listing.map_or_else(|| built_in().map(|it| &it.newest), Listing::newest).cloned()
}

/// An engine may have installed a version that is newer than any in a list.
pub(crate) fn newest_for(call: &RegistryCall) -> Option<Version> {
    let installed = call.version().filter(|it| it.pre.is_empty()).cloned();
    newest_known(&call.package, call.listing.as_deref()).max(installed)
}

/// Returns the constraint that allows `version`, and the later ones of its major version.
pub(crate) fn compatible_with(version: &Version) -> String {
    format!("~> {}.{}", version.major, version.minor)
}

/// Returns the module that has a name, Coder's own if several namespaces have one.
pub(crate) fn module_named(name: &str) -> Option<&'static CoderModule> {
    let named = || CoderModule::all().iter().filter(|it| it.name == name);
    named().find(|it| it.namespace == OWN_NAMESPACE).or_else(|| named().exactly_one().ok())
}

/// Returns today's address of a module whose `source` has one of the two earlier forms.
pub(crate) fn successor_of(source: &str) -> Option<Package> {
    let name = match source.split('/').collect_vec()[..] {
        [HOST, OLD_NAMESPACE, name, SYSTEM] | ["https:", "", HOST, OLD_NAMESPACE, name] => name,
        _ => return None,
    };
    module_named(name).map(package_of)
}
