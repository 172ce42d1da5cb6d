//! Workspace tags, which Coder evaluates at upload, and then reads once more as text.

use rustc_hash::FxHashMap;

use super::{Code, Fault, Report, declares, withheld};
use crate::{
    build::{Argument, BlockView, NodeId},
    coder::{Build, BuildKind},
    diagnostics::{
        coder::push::is_read_by_coder,
        fault::{Stage, quoted},
    },
    eval::Data,
    schema::CoderType,
    syntax::ExprKind,
};

pub(in crate::diagnostics) fn check(import: &Build<'_>, report: &mut Report<'_>) {
    let root = import.root;
    if !declares(root, CoderType::Tags) {
        return;
    }
    let upload = Build::owning(root, root.form_scenario(BuildKind::Upload));
    for block in upload.blocks_in(&upload.certain_modules(), CoderType::Tags) {
        for fault in value_faults(&block, report) {
            report.add(block.node(), fault.failing(Stage::Upload).assuming(&block.basis));
        }
    }
    check_text(report);
}

fn value_faults(block: &BlockView<'_>, report: &Report<'_>) -> Vec<Fault> {
    let tags = block.argument("tags");
    let Some(attribute) = &tags.attribute else { return Vec::new() };
    let unknown = |subject: &str, value: &Argument| {
        let cause = withheld(value)?;
        let problem = format!("{subject} has no value, as {cause}");
        Some(Fault::of(Code::UnknownWorkspaceTag, value, problem).lacking(cause, report.root))
    };
    match (&attribute.value.kind, &tags.evaluated.value.data) {
        (ExprKind::Object(items), _) => {
            let faults = items.iter().filter_map(|item| {
                let [key, value] = [&item.key, &item.value].map(|expr| Argument {
                    attribute: None,
                    span: tags.span.with_range(expr.range),
                    evaluated: block.frame.evaluate_expr(expr, attribute.source(), "tag"),
                });
                let name =
                    key.known_text().map_or_else(|| key.span.text().into(), |it| quoted(&it));
                unknown("a tag's key", &key).or_else(|| unknown(&format!("the tag {name}"), &value))
            });
            faults.collect()
        }
        (_, Data::Map(..)) => {
            let problem = "Coder takes only an object for `tags`, and this is a map";
            vec![Fault::of(Code::InvalidWorkspaceTags, &tags, problem).remedy(WRITE_OUT)]
        }
        _ => Vec::from_iter(unknown("`tags`", &tags)),
    }
}

const WRITE_OUT: &str = "write each tag out, as in `{ zone = var.zone }`";

/// The import reads the blocks in the root's `.tf` files, and evaluates nothing, not even `count`.
fn check_text(report: &mut Report<'_>) {
    let mut keys = FxHashMap::default();
    let written =
        report.root.module().resources(CoderType::Tags).filter_map(|it| it.argument("tags"));
    for tags in written.filter(|it| !it.is_damaged && is_read_by_coder(&it.span)) {
        let mut refuse = |fault: Fault| report.add(NodeId::ROOT, fault.failing(Stage::Import));
        let ExprKind::Object(items) = &tags.value.kind else {
            let problem = "Coder takes `tags` only where it is written as an object";
            refuse(
                Fault::at(Code::InvalidWorkspaceTags, &tags.value_span(), problem)
                    .remedy(WRITE_OUT),
            );
            continue;
        };
        for key in items.iter().map(|it| tags.span.with_range(it.key.range)) {
            let name = key.text().trim_matches('"').to_owned();
            if let Some(first) = keys.insert(name.clone(), key.clone()) {
                let problem =
                    format!("the tag {} is written twice, whatever the counts are", quoted(&name));
                let fault = Fault::at(Code::InvalidWorkspaceTags, &key, problem)
                    .remedy("write it once, with a condition in its value");
                refuse(fault.related(&first, "it is written here too"));
            }
        }
    }
}
