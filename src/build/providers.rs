//! The providers that `init` would install for a module tree, and their schemas.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use semver::Version;
use smol_str::SmolStr;

use super::{
    CachedSchema, Callee, Configuration, Edition, NodeId, ProviderConfigurations, override_key,
    provider_address,
    provider_configurations::{TERRAFORM_REGISTRY, TOFU_REGISTRY},
};
use crate::{
    engine::{Dialect, Engine},
    model::{Constraint, Declaration, Module, Name, locked_providers, parse_version},
    schema::{BlockSchema, BundledSchema, ProviderSchema, Release, well_known_providers},
    syntax::{Attribute, Expr},
    text::Span,
};

#[derive(Default)]
pub(crate) struct Provider {
    /// `HOST/NAMESPACE/TYPE`.
    pub(crate) source: SmolStr,
    pub(crate) constraints: Vec<WrittenConstraint>,
    /// With its place in the lock file.
    pub(crate) locked: Option<(Version, Span)>,
    pub(crate) schema: Option<Arc<ProviderSchema>>,
    /// Whether `schema` is one that the user's engine gave.
    pub(crate) is_cached: bool,
    /// Whether `schema` is that of a build under `dev_overrides`, and not of a release.
    pub(crate) is_overridden: bool,
    /// Of Coder's provider, the one that would be installed.
    pub(crate) release: Option<Release>,
    /// Whether the version that would be installed may know names that the schema does not.
    pub(crate) may_know_more: bool,
    /// Whether a module that cannot be read may hold it to an older version.
    pub(crate) may_be_older: bool,
}

pub(crate) struct WrittenConstraint {
    pub(crate) node: NodeId,
    /// Between the quotes.
    pub(crate) span: Span,
    pub(crate) constraint: Constraint,
}

#[derive(Default)]
pub(crate) struct Providers {
    pub(crate) all: Vec<Provider>,
    /// By the address of a module, for each of its declarations a position in `all`.
    users: FxHashMap<usize, Vec<Option<usize>>>,
}

impl Providers {
    pub(super) fn new(root: &Configuration) -> Providers {
        let (mut providers, names) = (Providers::default(), ProviderConfigurations::new(root));
        for node in root.tree.distinct_nodes() {
            let (module, mut known) = (&*node.module, FxHashMap::default());
            let mut named = |providers: &mut Providers, name: &str| {
                let add = || providers.position(names.source(module, name));
                *known.entry(SmolStr::new(name)).or_insert_with(add)
            };
            for it in module.provider_requirements() {
                let position = named(&mut providers, &it.entry.name.text);
                providers.all[position].constrain(node.id, it.entry, it.version);
            }
            let users = module.declarations.iter().map(|declaration| {
                let position = named(&mut providers, declaration.provider_name()?);
                let is_configuration = matches!(declaration.name, Name::Provider { .. });
                if let Some(it) = declaration.argument("version").filter(|_| is_configuration) {
                    providers.all[position].constrain(node.id, it, Some(&it.value));
                }
                Some(position)
            });
            let users = users.collect();
            providers.users.insert(address_of(module), users);
        }
        providers.all.iter_mut().for_each(|it| it.install(root));
        providers
    }

    fn position(&mut self, source: SmolStr) -> usize {
        self.all.iter().position(|it| it.source == source).unwrap_or_else(|| {
            self.all.push(Provider { source, ..Provider::default() });
            self.all.len() - 1
        })
    }

    /// That of a resource or a `provider` block.
    pub(crate) fn of(&self, module: &Module, declaration: &Declaration) -> Option<&Provider> {
        Some(&self.all[self.users.get(&address_of(module))?[declaration.id.0]?])
    }

    pub(crate) fn schema_of(
        &self,
        module: &Module,
        declaration: &Declaration,
    ) -> Option<&BlockSchema> {
        let schema = self.of(module, declaration)?.schema.as_ref()?;
        match declaration.name.as_resource() {
            Some(address) => schema.resource(address.mode, &address.type_name),
            None => schema.configuration(),
        }
    }

    pub(crate) fn coder(&self) -> Option<&Provider> {
        self.all.iter().find(|it| it.release.is_some())
    }
}

fn address_of(module: &Module) -> usize {
    std::ptr::from_ref(module).addr()
}

/// The source without a default registry, since both hold the same releases.
pub(crate) fn provider_name(source: &str) -> &str {
    let on_default = source
        .split_once('/')
        .filter(|(host, _)| matches!(*host, TERRAFORM_REGISTRY | TOFU_REGISTRY));
    on_default.map_or(source, |(_, name)| name)
}

impl Provider {
    pub(crate) fn name(&self) -> &str {
        provider_name(&self.source)
    }

    pub(crate) fn is_built_in(source: &str) -> bool {
        source == "terraform.io/builtin/terraform"
    }

    /// Whether `init` looks for it under `hashicorp`, and fails since another namespace has it.
    pub(crate) fn is_misplaced(&self) -> bool {
        let ty = self.name().strip_prefix("hashicorp/").filter(|_| self.locked.is_none());
        well_known_providers().any(|it| Some(it.1) == ty && it.0 != "hashicorp")
    }

    /// Whether a later release may be installed, of a provider whose history is not known as that
    /// of Coder's and the engines' own is.
    pub(crate) fn may_have_grown(&self) -> bool {
        self.may_know_more && self.release.is_none() && !Provider::is_built_in(&self.source)
    }

    /// Whether neither the lock file nor a constraint keeps `init` from the newest release.
    pub(crate) fn takes_latest(&self) -> bool {
        self.pinned().is_none() && self.allows(&Version::new(u64::MAX, 0, 0))
    }

    /// The lock file's version, unless `init` would have to give it up.
    fn pinned(&self) -> Option<&Version> {
        self.locked.as_ref().map(|it| &it.0).filter(|it| self.allows(it))
    }

    pub(crate) fn allows(&self, version: &Version) -> bool {
        self.constraints.iter().all(|it| it.constraint.allows(version))
    }

    fn constrain(&mut self, node: NodeId, holder: &Attribute, written: Option<&Expr>) {
        let Some(text) = written.and_then(Expr::as_string).filter(|_| !holder.is_damaged) else {
            return;
        };
        let span = holder.span.with_range(text.content);
        let constraint = Constraint::of_provider(&text.value);
        self.constraints.extend(constraint.map(|constraint| WrittenConstraint {
            node,
            span,
            constraint,
        }));
    }

    fn install(&mut self, root: &Configuration) {
        self.locked = locked_version(root, &self.source);
        if Provider::is_built_in(&self.source) {
            (self.schema, self.may_know_more) = (Some(ProviderSchema::built_in()), true);
            return;
        }
        let mut callees = root.tree.nodes().iter().flat_map(|it| it.callees.values());
        self.may_be_older =
            self.locked.is_none() && callees.any(|it| matches!(it, Callee::Opaque { .. }));
        if Release::are_of(self.name()) {
            let release = self.coder_release();
            self.may_know_more = release > Release::COMPARED;
            self.schema = (release >= Release::OLDEST).then(|| ProviderSchema::of_coder(release));
            self.release = Some(release);
        }
        let own = root.files.cached_schema(&override_key(self.name(), root.folder()), &|_| true);
        let shared = || root.files.cached_schema(self.name(), &|it| self.is_served_by(it));
        if let Some(cached) = own.or_else(shared) {
            self.is_cached = true;
            self.adopt(cached);
        } else if let Some(bundled) = self.bundled_schema() {
            self.adopt(bundled);
        }
    }

    /// The newest one stands for the latest release, as a cached one does until the next fetch.
    fn bundled_schema(&self) -> Option<CachedSchema> {
        BundledSchema::all_of(self.name()).enumerate().find_map(|(position, bundled)| {
            let version = bundled.version();
            let is_left_behind = bundled.is_outgrown
                && self.pinned().is_none()
                && self.allows(&Version::new(version.major, version.minor + 1, 0));
            let edition = Edition::Numbered { version, is_latest: position == 0 };
            let schema =
                (self.is_served_by(&edition) && !is_left_behind).then(|| bundled.open())??;
            Some(CachedSchema { edition, schema })
        })
    }

    /// Whether the version that would be installed takes all that this edition takes. Within a
    /// major version names are only added, but the next may turn blocks into arguments.
    fn is_served_by(&self, edition: &Edition) -> bool {
        let Some(version) = edition.version() else { return false };
        if let Some(pinned) = self.pinned() {
            return version == pinned;
        }
        let allows_major = |major: Option<u64>, minor| {
            major.is_some_and(|it| self.allows(&Version::new(it, minor, 0)))
        };
        let may_be_ahead = !edition.is_latest() && allows_major(version.major.checked_add(1), 0);
        let may_be_behind =
            self.may_be_older && allows_major(version.major.checked_sub(1), u64::MAX);
        let is_behind_table = self.release.is_some_and(|it| Release::of(version) < it);
        self.allows(version) && !may_be_ahead && !may_be_behind && !is_behind_table
    }

    fn adopt(&mut self, CachedSchema { edition, schema }: CachedSchema) {
        let allows_newer = |it: &Version| {
            let patch = Version::new(it.major, it.minor, it.patch.saturating_add(1));
            self.allows(&patch)
                || self.allows(&Version::new(it.major, it.minor.saturating_add(1), 0))
        };
        self.may_know_more =
            edition.version().is_none_or(|it| self.pinned().is_none() && allows_newer(it));
        self.is_overridden = edition == Edition::Overridden;
        self.release = self.release.map(|it| edition.version().map_or(it, Release::of));
        // One from another source is taken for a fork, whose values are worked out as Coder's are.
        let table = self
            .source
            .ends_with("/coder")
            .then(|| ProviderSchema::of_coder(self.release.unwrap_or(Release::NEWEST)));
        self.schema = Some(table.into_iter().fold(schema, ProviderSchema::enriched));
    }

    fn coder_release(&self) -> Release {
        if let Some(version) = self.pinned() {
            return Release::of(version);
        }
        let published = Release::published().rev().find(|it| self.allows(&it.version()));
        let named = || {
            let near = self.constraints.iter().flat_map(|it| it.constraint.samples());
            near.filter(|it| self.allows(it)).max().as_ref().map(Release::of)
        };
        published.or_else(named).unwrap_or(Release::NEWEST)
    }
}

/// Each engine passes over what the other has locked.
fn locked_version(root: &Configuration, source: &str) -> Option<(Version, Span)> {
    let is_tofu = root.dialect == Dialect::Only(Engine::Tofu);
    let mut locked = locked_providers(root.lock_file.as_ref()?);
    let own = locked.find(|it| {
        provider_address(it.address, root.dialect) == source
            && (it.address == source || it.is_from_tofu_registry() == is_tofu)
    });
    let version = own?.version?;
    Some((parse_version(&version.value.as_string()?.value)?, version.value_span()))
}
