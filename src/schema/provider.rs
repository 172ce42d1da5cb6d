//! The schema of one version of a provider.

use std::sync::{Arc, LazyLock, Mutex, OnceLock, Weak};

use smol_str::SmolStr;

use super::{BlockSchema, Heading, Supplier, builder::*};
use crate::{address::ResourceMode, engine::Engine};

/// Sources that exist. A source that differs from one of them by a typo is taken for a mistake.
#[rustfmt::skip]
const WELL_KNOWN_PROVIDERS: &[(&str, &[&str])] = &[
    ("coder", &["coder", "coderd", "envbuilder"]),
    ("kreuzwerker", &["docker"]),
    ("hashicorp", &[
        "ad", "archive", "assert", "aws", "awscc", "azuread", "azurerm", "azurestack", "boundary",
        "cloudinit", "consul", "dns", "external", "google", "google-beta", "googleworkspace", "hcp",
        "hcs", "helm", "http", "kubernetes", "local", "nomad", "null", "random", "salesforce",
        "template", "tfe", "time", "tls", "vault", "vsphere",
    ]),
];

/// Returns the namespace and the type of each.
pub(crate) fn well_known_providers() -> impl Iterator<Item = (&'static str, &'static str)> + Clone {
    WELL_KNOWN_PROVIDERS
        .iter()
        .flat_map(|(namespace, names)| names.iter().map(move |it| (*namespace, *it)))
}

/// Makes the schema at a position, or fails to.
type Loader = Box<dyn Fn(usize) -> Option<BlockSchema> + Send + Sync>;

/// A type's schema is made when it is first asked for, since a provider may have thousands.
pub(crate) struct ProviderSchema {
    /// The types, sorted. The provider's own configuration has no mode and an empty name.
    pub(super) types: Vec<(Option<ResourceMode>, SmolStr)>,
    schemas: Box<[OnceLock<Option<Box<BlockSchema>>>]>,
    load: Loader,
    /// The types that only other releases have.
    pub(crate) absent: Vec<(ResourceMode, Heading)>,
    /// The table that this was last enriched with, and the result while that is in use.
    pub(super) last_enriched: Mutex<(Weak<ProviderSchema>, Weak<ProviderSchema>)>,
}

impl ProviderSchema {
    pub(super) fn new(types: Vec<(Option<ResourceMode>, SmolStr)>, load: Loader) -> Self {
        let schemas = types.iter().map(|_| OnceLock::new()).collect();
        ProviderSchema { types, schemas, load, absent: Vec::new(), last_enriched: Mutex::default() }
    }

    /// Returns the schema of the provider that is built into the engines.
    pub(crate) fn built_in() -> Arc<ProviderSchema> {
        static SCHEMA: LazyLock<Arc<ProviderSchema>> = LazyLock::new(|| {
            let all = built_in_types();
            let types = all.iter().map(|(mode, it)| (Some(*mode), it.name.clone())).collect();
            Arc::new(ProviderSchema::new(types, Box::new(move |at| Some(all[at].1.clone()))))
        });
        Arc::clone(&SCHEMA)
    }

    pub(crate) fn has(&self, mode: ResourceMode, name: &str) -> bool {
        self.position(Some(mode), name).is_some()
    }

    pub(crate) fn resource(&self, mode: ResourceMode, name: &str) -> Option<&BlockSchema> {
        self.at(self.position(Some(mode), name)?)
    }

    /// What a `provider` block takes.
    pub(crate) fn configuration(&self) -> Option<&BlockSchema> {
        self.at(self.position(None, "")?)
    }

    pub(crate) fn type_names(&self, mode: ResourceMode) -> impl Iterator<Item = &str> + Clone {
        self.types.iter().filter(move |it| it.0 == Some(mode)).map(|it| it.1.as_str())
    }

    pub(super) fn position(&self, mode: Option<ResourceMode>, name: &str) -> Option<usize> {
        self.types.binary_search_by(|it| (it.0, it.1.as_str()).cmp(&(mode, name))).ok()
    }

    pub(super) fn at(&self, position: usize) -> Option<&BlockSchema> {
        self.schemas[position].get_or_init(|| (self.load)(position).map(Box::new)).as_deref()
    }
}

#[rustfmt::skip]
fn built_in_types() -> [(ResourceMode, BlockSchema); 2] {
    [
        (ResourceMode::Managed, block("terraform_data", "Keeps a value in the state, and makes nothing", [
            value("input", "The value to keep"),
            value("triggers_replace", "A change of this value replaces the resource"),
            value("output", "`input`, once it is applied").from(Supplier::Provider),
            text("id", "Unique to the instance").from(Supplier::Apply),
        ]).holding([
            block("store", "Keeps a value that is ephemeral or sensitive", [
                value("input", "The value to keep"),
                value("version", "A change of this stores `input` anew"),
                flag("sensitive", "Gives it as `sensitive_output`"),
                flag("replace", "A change of the stored value replaces the resource"),
                value("output", "The stored value").from(Supplier::Provider),
                value("sensitive_output", "The stored value, marked").from(Supplier::Provider),
            ]).single().of(Engine::Terraform),
        ])),
        (ResourceMode::Data, block("terraform_remote_state", "Reads the outputs of another state", [
            text("backend", "The type of the backend that holds it").required(),
            value("config", "That backend's settings"),
            value("defaults", "Values for the outputs that it lacks"),
            text("workspace", "The engine's workspace to read"),
            value("outputs", "The outputs of its root module").from(Supplier::Provider),
        ])),
    ]
}
