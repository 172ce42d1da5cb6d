//! The modules of Coder's registry, since the registry protocol has no way to list them. The
//! registry may have more by now, and newer versions.

use std::sync::LazyLock;

use semver::Version;

pub(crate) struct CoderModule {
    pub(crate) namespace: &'static str,
    pub(crate) name: &'static str,
    pub(crate) newest: Version,
    /// Whether the module has releases, but is no longer in the registry's repository.
    pub(crate) is_retired: bool,
    /// The inputs that `newest` requires, each with the first word of its type.
    pub(crate) required_inputs: Vec<(&'static str, &'static str)>,
}

impl CoderModule {
    pub(crate) fn all() -> &'static [CoderModule] {
        static ALL: LazyLock<Vec<CoderModule>> = LazyLock::new(|| {
            let rows = include_str!("modules.txt").lines().filter(|it| !it.starts_with('#'));
            rows.map(|it| CoderModule::parse(it).expect("the table is valid")).collect()
        });
        &ALL
    }

    fn parse(row: &'static str) -> Option<CoderModule> {
        let mut words = row.split(' ');
        let (namespace, name) = words.next()?.split_once('/')?;
        Some(CoderModule {
            namespace,
            name,
            newest: words.next()?.parse().ok()?,
            is_retired: words.next()? == "retired",
            required_inputs: words.map(|it| it.split_once(':')).collect::<Option<_>>()?,
        })
    }
}
