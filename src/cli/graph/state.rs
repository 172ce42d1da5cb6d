//! The managed resources of a state: a state file, or the output of `show -json`.
//!
//! A state holds secrets. Only addresses are read from it, and no message quotes its values.

use std::io::Read;

use anyhow::{Context, anyhow, bail, ensure};
use serde::{Deserialize, de::IgnoredAny};

use crate::address::{InstanceAddress, InstanceKey, ResourceAddress, ResourceMode};

pub(super) struct State {
    /// The instances, sorted by address.
    pub(super) resources: Vec<StateResource>,
}

/// One instance of a resource.
pub(super) struct StateResource {
    pub(super) address: InstanceAddress,
    pub(super) provider: Option<Provider>,
    /// The addresses of blocks, as they were at the last apply.
    pub(super) dependencies: Vec<String>,
}

#[derive(Clone)]
pub(super) struct Provider {
    /// The address of the module that configures the provider, with a final dot. It is empty for
    /// the root.
    pub(super) prefix: String,
    pub(super) source: String,
    pub(super) alias: Option<String>,
}

impl State {
    /// A byte order mark tells the encoding: PowerShell's `>` writes UTF-16.
    pub(super) fn read(file: impl Read) -> anyhow::Result<State> {
        let mut json = Vec::new();
        let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new();
        decoder.strip_bom(true).build(file).read_to_end(&mut json)?;
        ensure!(!json.trim_ascii().is_empty(), "it is empty");
        ensure!(!json.starts_with(b"PK"), "it is a saved plan, not a state");

        let header: Header = parse(&json)?;
        ensure!(
            header.encrypted_data.is_none(),
            "it is encrypted; give the output of `tofu show -json` instead"
        );
        ensure!(header.planned_values.is_none(), "it is a plan, not a state");
        ensure!(
            header.backend.is_none(),
            "it only names a backend; give the output of `show -json` or `state pull` instead"
        );
        let mut resources = match (header.version, header.format_version) {
            (Some(4), _) => parse::<StateFile>(&json)?.resources()?,
            (Some(version), _) => bail!("its version is {version}, and coder-ls reads version 4"),
            (None, Some(version)) if matches!(version.split('.').next(), Some("0" | "1")) => {
                parse::<Shown>(&json)?.resources()?
            }
            (None, Some(version)) => {
                bail!("its `format_version` is {version}, and coder-ls reads 0.x and 1.x")
            }
            (None, None) => bail!("it has neither a `version` nor a `format_version`"),
        };
        // Deposed objects repeat an address.
        resources.sort_by(|a, b| a.address.cmp(&b.address));
        resources.dedup_by(|a, b| a.address == b.address);
        Ok(State { resources })
    }
}

fn parse<'a, T: Deserialize<'a>>(json: &'a [u8]) -> anyhow::Result<T> {
    serde_json::from_slice(json).map_err(|error| match error.is_data() {
        true => anyhow!("it is not a state, by line {} column {}", error.line(), error.column()),
        false => anyhow!("it is not JSON: {error}"),
    })
}

fn address(text: &str) -> anyhow::Result<InstanceAddress> {
    InstanceAddress::parse(text)
        .map_err(|error| anyhow!(error.message))
        .with_context(|| format!("`{text}` is not an address"))
}

#[derive(Deserialize)]
struct Header {
    version: Option<u64>,
    format_version: Option<String>,
    encrypted_data: Option<IgnoredAny>,
    planned_values: Option<IgnoredAny>,
    backend: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct StateFile {
    resources: Option<Vec<StoredResource>>,
}

#[derive(Deserialize)]
struct StoredResource {
    #[serde(default)]
    module: String,
    mode: Mode,
    #[serde(rename = "type")]
    type_name: String,
    name: String,
    provider: Option<String>,
    #[serde(default)]
    instances: Vec<StoredInstance>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Mode {
    Managed,
    Data,
    Ephemeral,
}

#[derive(Deserialize)]
struct StoredInstance {
    index_key: Option<StoredKey>,
    /// OpenTofu sets this if the provider has a `for_each`.
    provider: Option<String>,
    #[serde(default)]
    dependencies: Vec<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum StoredKey {
    Index(u64),
    Name(String),
}

impl StateFile {
    fn resources(self) -> anyhow::Result<Vec<StateResource>> {
        let mut found = Vec::new();
        for stored in self.resources.into_iter().flatten().filter(|it| it.mode == Mode::Managed) {
            let modules = address(&stored.module)?.modules;
            let (type_name, name) = (stored.type_name.into(), stored.name.into());
            let block = ResourceAddress { mode: ResourceMode::Managed, type_name, name };
            for instance in stored.instances {
                let key = match instance.index_key {
                    None => InstanceKey::None,
                    Some(StoredKey::Index(index)) => InstanceKey::Index(index),
                    Some(StoredKey::Name(name)) => InstanceKey::Name(name.into()),
                };
                let provider = instance.provider.as_ref().or(stored.provider.as_ref());
                found.push(StateResource {
                    address: InstanceAddress {
                        modules: modules.clone(),
                        resource: Some((block.clone(), key)),
                    },
                    provider: provider.and_then(|it| stored_provider(it)),
                    dependencies: instance.dependencies,
                });
            }
        }
        Ok(found)
    }
}

/// Reads `module.a.provider["SOURCE"].ALIAS[KEY]`.
fn stored_provider(text: &str) -> Option<Provider> {
    let (prefix, rest) = text.split_once("provider[\"")?;
    let (source, rest) = rest.split_once("\"]")?;
    let alias = rest.strip_prefix('.').and_then(|it| it.split('[').next()).map(str::to_owned);
    Some(Provider { prefix: prefix.to_owned(), source: source.to_owned(), alias })
}

#[derive(Deserialize)]
struct Shown {
    values: Option<ShownValues>,
}

#[derive(Deserialize)]
struct ShownValues {
    root_module: Option<ShownModule>,
}

#[derive(Deserialize)]
struct ShownModule {
    #[serde(default)]
    resources: Vec<ShownResource>,
    #[serde(default)]
    child_modules: Vec<ShownModule>,
}

#[derive(Deserialize)]
struct ShownResource {
    address: String,
    mode: Mode,
    /// The provider's source. `show -json` does not tell which configuration is used.
    provider_name: Option<String>,
    #[serde(default)]
    depends_on: Vec<String>,
}

impl Shown {
    fn resources(self) -> anyhow::Result<Vec<StateResource>> {
        let mut found = Vec::new();
        let mut pending = Vec::from_iter(self.values.and_then(|it| it.root_module));
        while let Some(module) = pending.pop() {
            pending.extend(module.child_modules);
            for shown in module.resources.into_iter().filter(|it| it.mode == Mode::Managed) {
                let provider = |source| Provider { prefix: String::new(), source, alias: None };
                found.push(StateResource {
                    address: address(&shown.address)?,
                    provider: shown.provider_name.map(provider),
                    dependencies: shown.depends_on,
                });
            }
        }
        Ok(found)
    }
}
