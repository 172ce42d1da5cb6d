//! The kinds of `source` that a module call can have.

use derive_more::Display;
use smol_str::SmolStr;

use crate::engine::Dialect;

/// The engines take a source with one of these in it for a short form of a URL.
const URL_HOSTS: [&str; 4] = ["github.com/", "bitbucket.org/", "amazonaws.com/", "googleapis.com/"];

#[derive(PartialEq, Eq)]
pub(crate) enum ModuleSource {
    Local,
    Registry,
    /// A URL, or a short form that the engines make one of.
    Remote,
}

impl ModuleSource {
    /// Returns `None` for a text that the engines refuse.
    pub(crate) fn of(source: &str) -> Option<ModuleSource> {
        if is_local_source(source) {
            Some(ModuleSource::Local)
        } else if RegistryAddress::parse(source, Dialect::Either).is_some() {
            Some(ModuleSource::Registry)
        } else {
            let is_remote = URL_HOSTS.iter().any(|host| source.contains(host))
                || source.contains([':', '@'])
                || source.starts_with(['/', '\\']);
            is_remote.then_some(ModuleSource::Remote)
        }
    }
}

pub(crate) fn is_local_source(source: &str) -> bool {
    ["./", "../", ".\\", "..\\"].iter().any(|prefix| source.starts_with(prefix))
}

/// What a registry lists versions of. Each version is one archive.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Display)]
#[display("{host}/{namespace}/{name}/{system}")]
pub(crate) struct Package {
    /// The host is in lower case, with its port unless that is 443.
    pub(crate) host: SmolStr,
    pub(crate) namespace: SmolStr,
    pub(crate) name: SmolStr,
    pub(crate) system: SmolStr,
}

/// A source of the form `[HOST/]NAMESPACE/NAME/SYSTEM[//SUBFOLDER]`.
pub(crate) struct RegistryAddress<'a> {
    pub(crate) package: Package,
    pub(crate) subfolder: &'a str,
}

impl RegistryAddress<'_> {
    /// `dialect` decides the registry of an address that names no host.
    pub(crate) fn parse(source: &str, dialect: Dialect) -> Option<RegistryAddress<'_>> {
        let is_name = |name: &str| {
            let is_inner = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
            !name.is_empty() && name.chars().all(is_inner) && name.trim_matches(['-', '_']) == name
        };
        let is_system = |name: &str| {
            !name.is_empty() && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit())
        };
        let (package, subfolder) = source.split_once("//").unwrap_or((source, ""));
        let (host, namespace, name, system) = match package.split('/').collect::<Vec<_>>()[..] {
            [namespace, name, system] => (dialect.default_registry(), namespace, name, system),
            [host, namespace, name, system] => (host, namespace, name, system),
            _ => return None,
        };
        let is_valid = is_host(host)
            && is_name(namespace)
            && is_name(name)
            && is_system(system)
            && !URL_HOSTS.iter().any(|host| package.contains(host));
        let package = || Package {
            host: host_for_comparison(host),
            namespace: namespace.into(),
            name: name.into(),
            system: system.into(),
        };
        is_valid.then(|| RegistryAddress { package: package(), subfolder })
    }
}

pub(crate) fn host_for_comparison(host: &str) -> SmolStr {
    host.strip_suffix(":443").unwrap_or(host).to_lowercase().into()
}

fn is_host(host: &str) -> bool {
    let (name, port) = host.split_once(':').unwrap_or((host, "443"));
    let is_label = |it: &str| !it.is_empty() && it.chars().all(|c| c.is_alphanumeric() || c == '-');
    name.contains('.')
        && name.trim_end_matches('.').split('.').all(is_label)
        && port.parse::<u16>().is_ok()
}
