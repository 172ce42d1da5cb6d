//! Faults that make a workspace lose its state or its agent, or fail to be deleted, at a later
//! build.

use rustc_hash::FxHashSet;

use super::{Code, Fault, Report};
use crate::{
    build::{Node, Vertex},
    coder::{Build, Root},
    model::{Declaration, Reference},
    schema::CoderType,
    syntax::ExprKind,
};

pub(in crate::diagnostics) fn check(import: &Build<'_>, report: &mut Report<'_>) {
    let root = import.root;
    check_backend(root, report);
    for node in root.tree.distinct_nodes().filter(|it| !it.is_downloaded) {
        for resource in node.module.declarations.iter().filter(|it| it.name.is_managed()) {
            let faults = [prevents_deletion(resource), ignores_token(root, node, resource)];
            faults.into_iter().flatten().for_each(|it| report.add_for_any_call(node.id, it));
        }
    }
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
