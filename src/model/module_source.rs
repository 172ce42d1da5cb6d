//! The kinds of `source` that a module call can have.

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
        const HOSTS: [&str; 4] =
            ["github.com/", "bitbucket.org/", "amazonaws.com/", "googleapis.com/"];
        let package = source.split("//").next().unwrap_or(source);
        let has_host = HOSTS.iter().any(|host| package.contains(host));
        if is_local_source(source) {
            Some(ModuleSource::Local)
        } else if !has_host && is_registry_address(package) {
            Some(ModuleSource::Registry)
        } else {
            let is_remote =
                has_host || source.contains([':', '@']) || source.starts_with(['/', '\\']);
            is_remote.then_some(ModuleSource::Remote)
        }
    }
}

pub(crate) fn is_local_source(source: &str) -> bool {
    ["./", "../", ".\\", "..\\"].iter().any(|prefix| source.starts_with(prefix))
}

fn is_registry_address(package: &str) -> bool {
    let is_name = |name: &str| {
        let is_inner = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
        !name.is_empty() && name.chars().all(is_inner) && name.trim_matches(['-', '_']) == name
    };
    let is_system = |name: &str| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit())
    };
    match package.split('/').collect::<Vec<_>>()[..] {
        [host, _, _, _] if !host.contains('.') || host.contains('@') => false,
        [namespace, name, system] | [_, namespace, name, system] => {
            is_name(namespace) && is_name(name) && is_system(system)
        }
        _ => false,
    }
}
