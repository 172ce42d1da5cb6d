//! Workspace tags, which Coder evaluates at upload: with no plan and no downloaded module.

use smol_str::SmolStr;

use super::{Fault, Push, Stage, quoted};
use crate::{
    build::{Argument, BlockView},
    certainty::Reason,
    diagnostics::Code,
    eval::{Data, Value},
    model::Name,
    schema::CoderType,
};

const REMEDY: &str = "make tags of literals, variables and parameters";

pub(in crate::diagnostics) fn check(push: &mut Push<'_, '_>) {
    let tree = &push.evaluation.root.tree;
    for block in push.blocks(CoderType::Tags) {
        if tree[block.node()].is_downloaded {
            continue;
        }
        let tags = block.argument("tags");
        for fault in value_faults(&block, &tags).into_iter().chain(module_faults(&block)) {
            push.add(&block, fault.failing(Stage::Upload).remedy(REMEDY));
        }
    }
}

fn value_faults(block: &BlockView<'_>, tags: &Argument) -> Vec<Fault> {
    let whole = &tags.evaluated.value;
    let entries = match &whole.data {
        Data::Object(entries) | Data::Map(_, entries) if !whole.is_secret() => entries,
        _ => {
            let problem = unplanned(whole).map(|cause| format!("the tags need {cause}"));
            return Vec::from_iter(
                problem.map(|it| Fault::of(Code::UnknownWorkspaceTag, tags, it)),
            );
        }
    };
    let fault = |(key, value): (&SmolStr, &Value)| {
        let problem = match value.is_null() {
            true => format!("the tag {} is null", quoted(key)),
            false => format!("the tag {} needs {}", quoted(key), unplanned(value)?),
        };
        let item = block.frame.item_named(tags.attribute.as_ref()?, key);
        let span =
            item.map_or_else(|| tags.span.clone(), |it| tags.span.with_range(it.value.range));
        Some(Fault::at(Code::UnknownWorkspaceTag, &span, problem).assuming(tags.basis()))
    };
    entries.iter().filter_map(fault).collect()
}

/// What the value needs that only a provider can give.
fn unplanned(value: &Value) -> Option<String> {
    let cause = value.first_unknown()?;
    let is_coders_own = cause.subject().starts_with("data.coder_");
    let needs_plan = match cause.reason() {
        Reason::AfterApply | Reason::ComputedFromApply => true,
        Reason::NeedsProvider => !is_coders_own,
        _ => false,
    };
    needs_plan.then(|| format!("`{}`, which is unknown before a plan", cause.subject()))
}

fn module_faults(block: &BlockView<'_>) -> Vec<Fault> {
    let tree = &block.frame.evaluation.configuration.tree;
    let references = block.frame.instance.iter().flat_map(|it| &it.declaration.references);
    let references = references.filter(|it| it.argument == "tags" && !it.is_guarded);
    let downloaded = references.filter(|reference| {
        let Some(name @ Name::Call(_)) = reference.declared_name() else { return false };
        match tree.callee(block.node(), name) {
            Ok(callee) => callee.is_downloaded,
            Err(cause) => *cause.reason() == Reason::ModuleNotInstalled,
        }
    });
    let problem = "the module is not downloaded yet when Coder reads the tags";
    downloaded.map(|it| Fault::at(Code::UnknownWorkspaceTag, &it.span, problem)).collect()
}
