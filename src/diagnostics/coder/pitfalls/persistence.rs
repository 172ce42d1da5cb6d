//! What costs a workspace its data, its agent or its deletion at some later build.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Code, Fault, Report};
use crate::{
    build::{BlockView, Node, Vertex},
    coder::{Build, BuildKind, Ownership, Root, Scenario, update::changeable},
    diagnostics::Fix,
    model::{Declaration, Reference, is_json},
    schema::{CoderType, Holds, Persistence},
    syntax::{
        ExprKind,
        edit::{self, NewBlock},
    },
};

/// Few providers can change these in place. A schema does not tell which do.
const IDENTITIES: [&str; 8] = [
    "bucket",
    "identifier",
    "keepers",
    "metadata.name",
    "metadata.namespace",
    "name",
    "triggers",
    "triggers_replace",
];

pub(in crate::diagnostics) fn check(import: &Build<'_>, report: &mut Report<'_>) {
    let root = import.root;
    check_backend(root, report);
    for node in root.tree.distinct_nodes().filter(|it| !it.is_downloaded) {
        for resource in node.module.declarations.iter().filter(|it| it.name.is_managed()) {
            let faults = [prevents_deletion(resource), ignores_token(root, node, resource)];
            faults.into_iter().flatten().for_each(|it| report.add_for_any_call(node.id, it));
        }
    }
    check_identities(root, report);
}

fn check_backend(root: &Root, report: &mut Report<'_>) {
    let module = root.module();
    let backends = module
        .settings_of("backend")
        .filter(|it| it.labels.first().is_some_and(|it| it.text != "local"));
    for block in backends.chain(module.settings_of("cloud")) {
        let problem =
            "Coder keeps each workspace's state itself, and a remote backend breaks its builds";
        report.add_in_own_text(
            Fault::at(Code::RemoteBackend, &block.name_span(), problem).remedy("remove the block"),
        );
    }
}

fn prevents_deletion(resource: &Declaration) -> Option<Fault> {
    let setting = resource
        .lifecycle("prevent_destroy")
        .filter(|it| matches!(it.value.kind, ExprKind::Bool(true)))?;
    let problem =
        "every build that would destroy this resource fails, so no workspace can be deleted";
    Some(
        Fault::at(Code::PreventsDeletion, &setting.span, problem)
            .remedy("to keep it from being replaced, use `ignore_changes`"),
    )
}

fn ignores_token(root: &Root, node: &Node, resource: &Declaration) -> Option<Fault> {
    let all = resource
        .lifecycle("ignore_changes")
        .filter(|it| !matches!(it.value.kind, ExprKind::Tuple(_)))?;
    let is_token = |to: Vertex, reference: &Reference| {
        to.declaration(root).name.is(CoderType::Agent)
            && reference.first_attribute().is_some_and(|it| it.text == "token")
    };
    let vertex = Vertex::Declared(node.id, resource.id);
    root.dependencies()?.reads(root, vertex, &is_token, &mut FxHashSet::default()).then(|| {
        let problem = "an update gives the agent a new token, which this resource never gets, so the agent cannot connect";
        Fault::at(Code::IgnoredAgentToken, &all.value_span(), problem).remedy("list only the arguments that must not change")
    })
}

fn check_identities(root: &Root, report: &mut Report<'_>) {
    let ownership = Ownership::default();
    let stopped =
        Scenario { kind: BuildKind::Stop, ownership, is_sample: true, ..root.scenario.clone() };
    let build = Build::new(root, &stopped);
    for module in build.certain_modules().into_iter().filter(|it| !root.tree[it.node].is_downloaded)
    {
        let declarations = build.declarations(&module).declarations.iter();
        for resource in declarations.filter(|it| holds_data(it)) {
            let first = build.instances(&module, resource).listed.first().map(|it| build.view(it));
            if let Some(fault) = first.and_then(|it| unstable_identity(&build, resource, &it)) {
                report.add(module.node, fault);
            }
        }
    }
}

fn holds_data(resource: &Declaration) -> bool {
    let address = resource.name.as_resource().filter(|_| resource.name.is_foreign_resource());
    address.is_some_and(|it| Persistence::of(&it.type_name).holds == Holds::Data)
}

fn unstable_identity(
    build: &Build<'_>,
    resource: &Declaration,
    block: &BlockView<'_>,
) -> Option<Fault> {
    let mut found = Vec::new();
    block.for_each_argument(&mut |path, view, attribute| {
        if IDENTITIES.contains(&&*path.join(".")) && !resource.ignores_changes_to(path) {
            let causes = changeable(build, &view.frame.evaluate(attribute).basis);
            found.extend(
                (!causes.is_empty()).then(|| (path.join("[0]."), attribute.name_span(), causes)),
            );
        }
    });
    let (_, span, causes) = found.first()?;
    let problem = format!(
        "this rests on {}, which can change; `{}` outlives a stop, and may then be replaced and lose its data",
        causes.join(" and "),
        resource.name
    );
    let names = found.iter().map(|it| &it.0).join(", ");
    let fault = Fault::at(Code::UnstableIdentity, span, problem)
        .remedy(format!("add `ignore_changes = [{names}]`"));
    Some(fault.fixed_by(ignore_changes(resource, &names)))
}

/// Changing the name instead would replace the resource in existing workspaces.
fn ignore_changes(resource: &Declaration, names: &str) -> Option<Fix> {
    let block: &Arc<_> = resource.block().filter(|it| !is_json(it.span.path()))?;
    let list = format!("[{names}]");
    let edits =
        match (block.body.blocks_of("lifecycle").next(), resource.lifecycle("ignore_changes")) {
            (_, Some(ignored)) => edit::append_element(ignored.source(), &ignored.value, names)?,
            (Some(lifecycle), None) => edit::set_argument(lifecycle, "ignore_changes", &list),
            (None, None) => edit::append_nested(
                block,
                &NewBlock::new("lifecycle").argument("ignore_changes", list),
            ),
        };
    Some(Fix::suggestion(format!("Ignore changes to `{names}`"), edits))
}
