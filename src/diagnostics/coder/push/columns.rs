//! Values that the provider takes and Coder's database has no room for.

use itertools::iproduct;

use super::{Fault, Push, Stage, nested};
use crate::{
    address::ResourceMode,
    build::{Argument, BlockView, NodeId, Vertex},
    coder::hosts::Hosts,
    diagnostics::{Code, Severity},
    schema::CoderType,
};

const NAME: usize = 64;
const ICON: usize = 256;
const AGENT_METADATA: usize = 127;

pub(in crate::diagnostics) fn check(push: &mut Push<'_, '_>) {
    for app in push.blocks_of_pass(CoderType::App) {
        let stage = storing_stage(&app);
        if let Some(fault) = too_long("icon", &app.argument("icon"), ICON) {
            push.add_if_stored(&app, fault.failing(stage));
        }
        let Some(fault) = too_long("slug", &app.argument("slug"), NAME) else { continue };
        let display_name = app.argument("display_name");
        if display_name.text().is_ok_and(|it| it.unwrap_or_default().is_empty()) {
            let fault = fault.remedy("shorten it, or set the `display_name` that it stands in for");
            push.add_if_stored(&app, fault.failing(stage).assuming(display_name.basis()));
        }
    }
    for item in
        push.blocks_of_pass(CoderType::Agent).iter().flat_map(|agent| nested(agent, "metadata"))
    {
        for name in ["key", "display_name"] {
            if let Some(fault) = too_long(name, &item.argument(name), AGENT_METADATA) {
                push.add_if_stored(&item, fault);
            }
        }
    }
    for metadata in push.blocks_of_pass(CoderType::Metadata) {
        let mut faults = Vec::from_iter(too_long("icon", &metadata.argument("icon"), ICON));
        for item in nested(&metadata, "item").iter().filter(|_| push.is_import()) {
            let limits = [("key", 1024), ("value", 65_536)].into_iter();
            faults.extend(
                limits.filter_map(|(name, most)| too_long(name, &item.argument(name), most)),
            );
        }
        for fault in faults {
            // Metadata that is attached to no resource is not stored.
            let severity =
                if is_attached(push, &metadata) { Severity::Error } else { Severity::Warning };
            push.add(&metadata, fault.at_most(severity));
        }
    }
    check_labels(push);
    // These texts often rest on parameters, and no choice is likely to cause such a fault.
    if push.is_import() {
        check_texts(push);
    }
}

fn is_attached(push: &Push<'_, '_>, metadata: &BlockView<'_>) -> bool {
    let host = || Hosts::of(push.evaluation)?.nearest(Vertex::of(metadata)?)?.0;
    push.evaluation.root.tree.keyed_call(metadata.node()).is_none() && host().is_some()
}

/// PostgreSQL takes no NUL in a text.
fn check_texts(push: &mut Push<'_, '_>) {
    const ANY: usize = usize::MAX;
    const TEXTS: [(CoderType, &[(&str, usize)]); 5] = [
        (CoderType::Agent, &[("dir", 4096), ("startup_script", ANY), ("shutdown_script", ANY)]),
        (CoderType::App, &[("url", 65_534), ("command", 65_534), ("display_name", ANY)]),
        (CoderType::Env, &[("value", ANY)]),
        (CoderType::Parameter, &[("description", ANY), ("display_name", ANY), ("default", ANY)]),
        (CoderType::Script, &[("script", ANY), ("display_name", ANY)]),
    ];

    for (ty, columns) in TEXTS {
        for (block, &(name, most)) in iproduct!(&push.blocks_of_pass(ty), columns) {
            let argument = block.argument(name);
            let with_nul = argument.known_text().filter(|it| it.contains('\0')).map(|_| {
                let problem = format!("the {name} holds a NUL, which Coder cannot store");
                Fault::of(Code::ValueTooLong, &argument, problem)
            });
            match (with_nul.or_else(|| too_long(name, &argument, most)), ty) {
                (None, _) => {}
                (Some(fault), CoderType::Parameter) => push.add(block, fault),
                (Some(fault), CoderType::Agent) => push.add_if_stored(block, fault),
                (Some(fault), _) => push.add_if_stored(block, fault.failing(storing_stage(block))),
            }
        }
    }
}

fn check_labels(push: &mut Push<'_, '_>) {
    let evaluation = push.evaluation;
    for module in push.modules_of_pass() {
        for declaration in &evaluation.declarations(&module).declarations {
            let Some(resource) = declaration.name.as_resource() else { continue };
            let length = resource.name.chars().count();
            if length > NAME
                && resource.mode == ResourceMode::Managed
                && (!declaration.name.is_coder_block() || declaration.name.is(CoderType::Agent))
                && let Some(instance) = evaluation.instances(&module, declaration).listed.first()
            {
                let block = evaluation.view(instance);
                let fault =
                    Fault::at(Code::ValueTooLong, &block.span, overflow("label", length, NAME));
                push.add_if_stored(&block, fault);
            }
        }
    }
}

fn too_long(name: &str, argument: &Argument, limit: usize) -> Option<Fault> {
    let length = argument.known_text().filter(|it| it.len() > limit)?.chars().count();
    (length > limit).then(|| Fault::of(Code::ValueTooLong, argument, overflow(name, length, limit)))
}

fn overflow(name: &str, length: usize, limit: usize) -> String {
    format!("the {name} has {length} characters and Coder stores at most {limit}")
}

/// The import stores an app or a variable only if it is in the root module and names its agent.
pub(super) fn storing_stage(block: &BlockView<'_>) -> Stage {
    let references = block.frame.instance.iter().flat_map(|it| &it.declaration.references);
    let mut names = references.filter_map(|it| it.declared_name());
    let names_agent = names.any(|it| it.is(CoderType::Agent));
    if block.node() == NodeId::ROOT && names_agent { Stage::Import } else { Stage::FirstBuild }
}
