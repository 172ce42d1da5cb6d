//! The schemas that ship in the program: one release for each major version of a provider.
//!
//! `bundled/pack.py` writes the files. None is opened before a template needs it.

use std::sync::{Arc, OnceLock};

use semver::Version;

use super::ProviderSchema;

pub(crate) struct BundledSchema {
    provider: &'static str,
    version: &'static str,
    /// Whether the next minor release takes common code that this one would refuse.
    pub(crate) is_outgrown: bool,
    packed: &'static [u8],
    opened: OnceLock<Option<Arc<ProviderSchema>>>,
}

macro_rules! bundled {
    ($namespace:literal, $name:literal, $version:literal) => {
        BundledSchema {
            provider: concat!($namespace, "/", $name),
            version: $version,
            is_outgrown: false,
            packed: include_bytes!(concat!("bundled/", $name, "-", $version, ".schema")),
            opened: OnceLock::new(),
        }
    };
}

static ALL: [BundledSchema; 6] = [
    bundled!("kreuzwerker", "docker", "4.2.0"),
    bundled!("kreuzwerker", "docker", "3.9.0"),
    // By 2.25.0 an image's `build` needs no `path`, and has `build_args` beside `build_arg`.
    bundled!("kreuzwerker", "docker", "2.23.1").outgrown(),
    bundled!("hashicorp", "kubernetes", "3.1.0"),
    bundled!("hashicorp", "kubernetes", "2.38.0"),
    bundled!("hashicorp", "kubernetes", "1.13.3"),
];

impl BundledSchema {
    const fn outgrown(mut self) -> BundledSchema {
        self.is_outgrown = true;
        self
    }

    /// Returns the newest first. `provider` is a source without a default registry.
    pub(crate) fn all_of(provider: &str) -> impl Iterator<Item = &'static BundledSchema> {
        ALL.iter().filter(move |it| it.provider == provider)
    }

    pub(crate) fn version(&self) -> Version {
        Version::parse(self.version).expect("the table holds versions")
    }

    pub(crate) fn open(&self) -> Option<Arc<ProviderSchema>> {
        self.opened.get_or_init(|| ProviderSchema::unpack(self.packed).map(Arc::new)).clone()
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::schema::BlockSchema;

    fn is_described(block: &BlockSchema) -> bool {
        block.headings().chain([&block.heading]).any(|it| !it.description.is_empty())
            || block.blocks.iter().any(is_described)
    }

    #[test]
    fn every_type_unpacks_and_has_no_descriptions() {
        for bundled in &ALL {
            let schema = bundled.open().unwrap();
            assert!(schema.types.is_sorted() && schema.configuration().is_some());
            for (position, (_, name)) in schema.types.iter().enumerate() {
                assert!(!is_described(schema.at(position).unwrap()), "{name}");
            }
        }
    }

    #[test]
    fn major_versions_are_listed_newest_first() {
        for bundled in &ALL {
            let majors = BundledSchema::all_of(bundled.provider).map(|it| it.version().major);
            assert!(majors.tuple_windows().all(|(newer, older)| newer > older));
        }
    }
}
