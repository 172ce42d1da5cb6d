//! The providers of a stack: those that it configures, and those that it gives its components.

use std::collections::BTreeSet;

use itertools::Itertools;
use smol_str::SmolStr;

use super::{Code, Fault, Report};
use crate::{
    build::{Node, NodeId, Provider, ProviderConfigurations, configuration_name, provider_name},
    coder::Root,
    model::{Declaration, FileKind, Name},
    syntax::ExprKind,
    text::{listed, nearest_name},
};

pub(in crate::diagnostics) fn check(report: &mut Report<'_>) {
    let root = report.root;
    let stack = root.module();
    if stack.kind != FileKind::Stack || !stack.is_flawless() {
        return;
    }
    let mut faults = Vec::new();
    for declaration in &stack.declarations {
        faults.extend(unrequired(root, declaration));
        if declaration.name.is_block("component")
            && !report.has_error_in(declaration.definition.span())
            && let Ok(module) = root.tree.callee(NodeId::ROOT, &declaration.name)
        {
            faults.extend(passed_providers(root, declaration, module).unwrap_or_default());
        }
    }
    faults.into_iter().for_each(|it| report.add_in_own_text(it));
}

/// The `TYPE` of `provider.TYPE.NAME`.
fn provider_type(name: &Name) -> Option<&str> {
    let Name::Block { kind, .. } = name else { return None };
    kind.strip_prefix("provider.")
}

fn unrequired(root: &Root, provider: &Declaration) -> Option<Fault> {
    let name = provider_type(&provider.name)
        .filter(|it| *it != "terraform" && root.module().provider_requirement(it).is_none())?;
    let block = provider.block()?;
    let required = root.module().provider_requirements().map(|it| it.entry.name.text.as_str());
    let problem = format!("the stack's `required_providers` has no `{name}`");
    let fault =
        Fault::at(Code::MissingProvider, &block.span.with_range(block.labels[0].range), problem);
    Some(fault.suggesting(nearest_name(name, required).as_slice()))
}

/// Returns `None` if the providers are not written out.
fn passed_providers(root: &Root, component: &Declaration, module: &Node) -> Option<Vec<Fault>> {
    let (names, written) = (ProviderConfigurations::new(root), component.argument("providers"));
    let items = match written.map(|it| &it.value.kind) {
        Some(ExprKind::Object(items)) => &items[..],
        Some(_) => return None,
        None => &[],
    };
    let (mut needed, mut faults) = (needed_by(root, module)?, Vec::new());
    for item in items {
        let (name, alias) = configuration_name(&item.key)?;
        let is_meant = |it: &&(SmolStr, Option<SmolStr>)| {
            it.1.as_deref() == alias
                && (it.0 == names.source(&module.module, name)
                    || it.0.rsplit('/').next() == Some(name))
        };
        let Some(need) = needed.iter().find(is_meant).cloned() else { continue };
        needed.remove(&need);
        let given = component
            .references
            .iter()
            .find(|it| it.span.range.start() == item.value.range.start());
        let ty = given.and_then(|it| provider_type(it.declared_name()?));
        let given = ty.filter(|it| root.module().provider_requirement(it).is_some());
        if let Some(source) =
            given.map(|it| names.source(root.module(), it)).filter(|it| *it != need.0)
        {
            let (wanted, source) = (provider_name(&need.0), provider_name(&source));
            let problem =
                format!("the module's `{name}` is `{wanted}`, and this configures `{source}`");
            faults.push(Fault::at(
                Code::InvalidModuleCall,
                &written?.span.with_range(item.value.range),
                problem,
            ));
        }
    }
    let missing = needed.iter().map(|(source, alias)| {
        format!(
            "`{}`",
            [provider_name(source)].into_iter().chain(alias.as_deref()).join("` with the alias `")
        )
    });
    let problem =
        format!("`{}` must give its module {} in `providers`", component.name, listed(missing, 8));
    faults.extend(
        (!needed.is_empty())
            .then(|| Fault::at(Code::InvalidModuleCall, &component.name_span(), problem)),
    );
    Some(faults)
}

/// The source and alias of each configuration that the module's resources take from its caller.
fn needed_by(root: &Root, module: &Node) -> Option<BTreeSet<(SmolStr, Option<SmolStr>)>> {
    let (tree, mut configurations) = (&root.tree, ProviderConfigurations::new(root));
    let mut needed = BTreeSet::new();
    for node in tree.nodes().iter().filter(|it| tree.ancestors(it.id).any(|it| it.id == module.id))
    {
        // A broken file may configure any provider.
        node.module.is_flawless().then_some(())?;
        let used = node
            .module
            .declarations
            .iter()
            .filter_map(|it| configurations.of_resource(node.id, it));
        let passed = used.filter(|it| it.node == module.id && it.declaration.is_none());
        needed.extend(
            passed.filter(|it| !Provider::is_built_in(&it.source)).map(|it| (it.source, it.alias)),
        );
    }
    Some(needed)
}
