//! Which configuration of which provider a resource uses, through aliases and calls.

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::{SmolStr, format_smolstr};

use super::{Configuration, NodeId};
use crate::{
    engine::{Dialect, Engine},
    model::{Declaration, DeclarationId, Module, Name, ProviderRequirement},
    schema::Usage,
    syntax::{Expr, ExprKind, Step},
};

pub(super) const TERRAFORM_REGISTRY: &str = "registry.terraform.io";
pub(super) const TOFU_REGISTRY: &str = "registry.opentofu.org";

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct ProviderConfiguration {
    pub(crate) node: NodeId,
    /// `HOST/NAMESPACE/TYPE`.
    pub(crate) source: SmolStr,
    pub(crate) alias: Option<SmolStr>,
    /// The `provider` block. The empty configuration that the engines imply has none, nor has one
    /// that an unknown caller passes.
    pub(crate) declaration: Option<DeclarationId>,
}

/// Finds provider configurations, and caches them since most resources of a module share one.
pub(crate) struct ProviderConfigurations<'a> {
    root: &'a Configuration,
    found: FxHashMap<(NodeId, SmolStr, Option<SmolStr>), ProviderConfiguration>,
}

impl<'a> ProviderConfigurations<'a> {
    pub(crate) fn new(root: &'a Configuration) -> Self {
        ProviderConfigurations { root, found: FxHashMap::default() }
    }

    /// Returns the configuration that a resource uses, or `None` for any other declaration.
    pub(crate) fn of_resource(
        &mut self,
        node: NodeId,
        resource: &Declaration,
    ) -> Option<ProviderConfiguration> {
        resource.name.as_resource()?;
        let chosen = resource.references.iter().find(|it| it.usage == Usage::Provider);
        let alias = match chosen.and_then(|it| it.declared_name()) {
            Some(Name::Provider { alias, .. }) => alias.as_deref(),
            _ => None,
        };
        Some(self.named(node, resource.provider_name()?, alias))
    }

    /// The `provider` blocks that some resource uses. The engines read no others.
    pub(crate) fn used(&mut self) -> FxHashSet<(NodeId, DeclarationId)> {
        let nodes = self.root.tree.nodes().iter();
        let resources =
            nodes.flat_map(|node| node.module.declarations.iter().map(|it| (node.id, it)));
        resources
            .filter_map(|(node, it)| self.of_resource(node, it))
            .filter_map(|it| Some((it.node, it.declaration?)))
            .collect()
    }

    /// What `NAME` or `NAME.ALIAS` means in a module.
    pub(crate) fn named(
        &mut self,
        node: NodeId,
        name: &str,
        alias: Option<&str>,
    ) -> ProviderConfiguration {
        let key = (node, SmolStr::new(name), alias.map(SmolStr::new));
        if let Some(found) = self.found.get(&key) {
            return found.clone();
        }
        let found = self.look_up(node, name, alias);
        self.found.insert(key, found.clone());
        found
    }

    fn look_up(&mut self, node: NodeId, name: &str, alias: Option<&str>) -> ProviderConfiguration {
        let tree = &self.root.tree;
        // A test or a stack passes its providers by other rules.
        let caller = tree[node].caller.as_ref().filter(|it| matches!(it.1.name, Name::Call(_)));
        let module = &tree[node].module;
        if let Some((caller, call)) = caller
            && let Some((name, alias)) = passed(call, name, alias)
        {
            return self.named(*caller, name, alias);
        }
        let source = self.source(module, name);
        let own = module.get(&Name::Provider { name: name.into(), alias: alias.map(SmolStr::new) });
        // A default configuration is inherited by the provider's source, not by its local name.
        if let (None, None, Some((caller, _))) = (own, alias, caller) {
            return self.named(*caller, &self.local_name(&tree[*caller].module, &source), None);
        }
        let (alias, declaration) = (alias.map(SmolStr::new), own.map(|it| it.id));
        ProviderConfiguration { node, source, alias, declaration }
    }

    /// The provider that a local name stands for.
    pub(crate) fn source(&self, module: &Module, name: &str) -> SmolStr {
        let written = module
            .provider_requirement(name)
            .and_then(|it| ProviderRequirement::of(it).source?.as_string());
        provider_address(written.map_or(name, |it| &it.value), self.root.dialect)
    }

    /// A name by which the module can mean the provider. A module that does not mention it passes
    /// it through, under its full address.
    fn local_name(&self, module: &Module, source: &SmolStr) -> SmolStr {
        let requirements = module.settings_of("required_providers");
        let required = requirements.flat_map(|it| &it.body.attributes).map(|it| &*it.name.text);
        let mut names = required.chain(source.rsplit('/').next());
        names.find(|name| self.source(module, name) == *source).unwrap_or(source).into()
    }
}

/// `HOST/NAMESPACE/TYPE` of a source as written, with either default registry read as the
/// dialect's own.
pub(crate) fn provider_address(source: &str, dialect: Dialect) -> SmolStr {
    let is_tofu = dialect == Dialect::Only(Engine::Tofu);
    let registry = if is_tofu { TOFU_REGISTRY } else { TERRAFORM_REGISTRY };
    let source = source.to_lowercase();
    match source.split('/').collect::<Vec<_>>()[..] {
        ["terraform"] => "terraform.io/builtin/terraform".into(),
        [name] => format_smolstr!("{registry}/hashicorp/{name}"),
        [namespace, name] | [TERRAFORM_REGISTRY | TOFU_REGISTRY, namespace, name] => {
            format_smolstr!("{registry}/{namespace}/{name}")
        }
        _ => source.into(),
    }
}

/// The caller's name for what a call's `providers` gives the module as `name.alias`.
fn passed<'a>(
    call: &'a Declaration,
    name: &str,
    alias: Option<&str>,
) -> Option<(&'a str, Option<&'a str>)> {
    let ExprKind::Object(items) = &call.argument("providers")?.value.kind else { return None };
    let item = items.iter().find(|item| configuration_name(&item.key) == Some((name, alias)))?;
    configuration_name(&item.value)
}

/// `NAME` or `NAME.ALIAS`.
pub(crate) fn configuration_name(expr: &Expr) -> Option<(&str, Option<&str>)> {
    match &expr.kind {
        ExprKind::Variable { root, steps } => Some(match steps.first() {
            Some(Step::Attribute(alias)) => (&root.text, Some(&alias.text)),
            _ => (&root.text, None),
        }),
        ExprKind::String(text) => {
            let mut names = text.value.split('.');
            Some((names.next()?, names.next()))
        }
        _ => None,
    }
}
