//! Coder's provider from 0.6 to 2.20, as one table in which each entry names its releases.

mod data_sources;
mod icons;
mod modules;
mod resources;

use std::{
    ops::Range,
    sync::{Arc, LazyLock},
};

use dashmap::DashMap;
use derive_more::Display;
pub(crate) use icons::ICONS;
use itertools::Itertools;
pub(crate) use modules::CoderModule;
use semver::Version;

use super::{BlockSchema, Heading, ProviderSchema, Successor};
use crate::address::ResourceMode;

macro_rules! coder_types {
    ($($variant:ident = $mode:ident $name:literal;)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub(crate) enum CoderType {
            $($variant),*
        }

        impl CoderType {
            pub(crate) const ALL: &[CoderType] = &[$(CoderType::$variant),*];

            pub(crate) fn name(self) -> &'static str {
                const NAMES: &[&str] = &[$($name),*];
                NAMES[self as usize]
            }

            pub(crate) fn mode(self) -> ResourceMode {
                const MODES: &[ResourceMode] = &[$(ResourceMode::$mode),*];
                MODES[self as usize]
            }

            /// Finds a type by name, whether it is written as a resource or as a data source.
            pub(crate) fn named(name: &str) -> Option<CoderType> {
                match name {
                    $($name => Some(CoderType::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

coder_types! {
    Agent = Managed "coder_agent";
    AgentInstance = Managed "coder_agent_instance";
    AiTask = Managed "coder_ai_task";
    App = Managed "coder_app";
    DevContainer = Managed "coder_devcontainer";
    Env = Managed "coder_env";
    ExternalAgent = Managed "coder_external_agent";
    Metadata = Managed "coder_metadata";
    Script = Managed "coder_script";
    ExternalAuth = Data "coder_external_auth";
    GitAuth = Data "coder_git_auth";
    Owner = Data "coder_workspace_owner";
    Parameter = Data "coder_parameter";
    Preset = Data "coder_workspace_preset";
    Provisioner = Data "coder_provisioner";
    ScriptOrder = Data "coder_script_order";
    Secret = Data "coder_secret";
    Tags = Data "coder_workspace_tags";
    Task = Data "coder_task";
    Workspace = Data "coder_workspace";
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Display)]
#[display("{_0}.{_1}.{_2}")]
pub(crate) struct Release(pub(crate) u64, pub(crate) u64, pub(crate) u64);

impl Release {
    /// Whether a provider is Coder's. A module that does not name the source has a fault of its own,
    /// and still means Coder's.
    pub(crate) fn are_of(provider: &str) -> bool {
        matches!(provider, "coder/coder" | "hashicorp/coder")
    }

    pub(crate) const OLDEST: Release = Release(0, 6, 0);
    pub(crate) const NEWEST: Release = Release(2, 20, 0);
    /// The newest release whose whole schema was compared with the table. Later ones may have more.
    pub(crate) const COMPARED: Release = Release(2, 17, 0);
    pub(super) const ALL: Range<Release> = Release(0, 0, 0)..Release(u64::MAX, 0, 0);

    /// Returns the published releases, oldest first.
    pub(crate) fn published() -> impl DoubleEndedIterator<Item = Release> {
        // This lists the last patch of each minor version, from the first on.
        const PATCHES: [(u64, &[u64]); 3] = [
            (6, &[23, 0, 3, 0, 0, 2, 4, 0, 2, 0, 0, 0, 0, 0, 1, 0, 0, 0]),
            (0, &[4]),
            (0, &[2, 3, 0, 0, 2, 3, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0]),
        ];
        PATCHES.into_iter().enumerate().flat_map(|(major, (first, lasts))| {
            lasts.iter().enumerate().flat_map(move |(minor, &last)| {
                (0..=last).map(move |patch| Release(major as u64, first + minor as u64, patch))
            })
        })
    }

    pub(crate) fn of(version: &Version) -> Release {
        Release(version.major, version.minor, version.patch)
    }

    pub(crate) fn version(self) -> Version {
        Version::new(self.0, self.1, self.2)
    }
}

impl ProviderSchema {
    pub(crate) fn of_coder(release: Release) -> Arc<ProviderSchema> {
        static MADE: LazyLock<DashMap<Release, Arc<ProviderSchema>>> = LazyLock::new(DashMap::new);
        let release = release.min(Release::NEWEST);
        Arc::clone(&MADE.entry(release).or_insert_with(|| Arc::new(schema_in(release))))
    }
}

static NEWEST: LazyLock<Arc<ProviderSchema>> =
    LazyLock::new(|| ProviderSchema::of_coder(Release::NEWEST));

/// The table is sorted in the same way as a provider's types.
static TABLE: LazyLock<Vec<(Option<ResourceMode>, BlockSchema)>> = LazyLock::new(|| {
    let of_type =
        |ty: &CoderType| ty.describe().into_iter().map(|it| (Some(ty.mode()), it)).collect_vec();
    let all = CoderType::ALL.iter().flat_map(of_type).chain([(None, resources::configuration())]);
    all.sorted_by_key(|(mode, it)| (*mode, it.name.clone())).collect()
});

fn schema_in(release: Release) -> ProviderSchema {
    let (present, absent): (Vec<_>, Vec<_>) =
        TABLE.iter().partition(|(_, it)| it.releases.contains(&release));
    let types = present.iter().map(|(mode, it)| (*mode, it.name.clone())).collect();
    let load = move |position: usize| Some(present[position].1.as_in(release));
    let mut schema = ProviderSchema::new(types, Box::new(load));
    schema
        .absent
        .extend(absent.iter().filter_map(|(mode, it)| Some(((*mode)?, it.heading.clone()))));
    schema
}

impl BlockSchema {
    fn as_in(&self, release: Release) -> BlockSchema {
        let holds = |it: &Heading| it.releases.contains(&release);
        BlockSchema {
            heading: self.heading.clone(),
            arguments: self.arguments.iter().filter(|it| holds(it)).cloned().collect(),
            blocks: self.blocks.iter().filter(|it| holds(it)).map(|it| it.as_in(release)).collect(),
            absent: self.headings().filter(|it| !holds(it)).cloned().collect(),
            ..*self
        }
    }
}

/// A `rule` of a `coder_script_order`.
pub(crate) fn order_rule() -> &'static BlockSchema {
    &CoderType::ScriptOrder.schema().blocks[0]
}

impl CoderType {
    /// This is also true of the provider's types that the table does not list.
    pub(crate) fn is_of_provider(type_name: &str) -> bool {
        type_name.starts_with("coder_")
    }

    /// Returns the schema of the newest release that has the type.
    pub(crate) fn schema(self) -> &'static BlockSchema {
        let gone =
            || &TABLE.iter().rfind(|(_, it)| it.name == self.name()).expect("all are listed").1;
        NEWEST.resource(self.mode(), self.name()).unwrap_or_else(gone)
    }

    /// Returns the name in `coder_workspace_owner` of an attribute that `coder_workspace` once had.
    pub(crate) fn moved_to_owner(self, name: &str) -> Option<&'static str> {
        self.schema().absent.iter().filter(|it| it.name == name).find_map(|it| match it.successor {
            Some(Successor::OfOwner(new)) => Some(new),
            _ => None,
        })
    }

    fn describe(self) -> Vec<BlockSchema> {
        vec![match self {
            CoderType::Agent => resources::agent(),
            CoderType::AgentInstance => resources::agent_instance(),
            CoderType::AiTask => resources::ai_task(),
            CoderType::App => resources::app(),
            CoderType::DevContainer => resources::dev_container(),
            CoderType::Env => resources::env(),
            CoderType::ExternalAgent => resources::external_agent(),
            CoderType::Metadata => resources::metadata(),
            CoderType::Script => resources::script(),
            CoderType::ExternalAuth => data_sources::external_auth(),
            CoderType::GitAuth => return data_sources::git_auth().into(),
            CoderType::Owner => data_sources::owner(),
            CoderType::Parameter => data_sources::parameter(),
            CoderType::Preset => data_sources::preset(),
            CoderType::Provisioner => data_sources::provisioner(),
            CoderType::ScriptOrder => data_sources::script_order(),
            CoderType::Secret => data_sources::secret(),
            CoderType::Tags => data_sources::tags(),
            CoderType::Task => data_sources::task(),
            CoderType::Workspace => data_sources::workspace(),
        }]
    }
}

/// The values of a validation's `monotonic`.
pub(crate) const DIRECTIONS: [&str; 2] = ["increasing", "decreasing"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ParameterType {
    String,
    Number,
    Bool,
    List,
}

impl ParameterType {
    const NAMES: [&str; 4] = ["string", "number", "bool", "list(string)"];

    pub(crate) fn named(name: &str) -> Option<ParameterType> {
        [Self::String, Self::Number, Self::Bool, Self::List]
            .into_iter()
            .find(|it| it.name() == name)
    }

    pub(crate) fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}
