//! `ignored-task`: Coder has removed Tasks, though its provider still takes the resource.

use super::{Code, Fault, Report};
use crate::schema::CoderType;

pub(in crate::diagnostics) fn check(report: &mut Report<'_>) {
    let root = report.root;
    for node in root.tree.distinct_nodes().filter(|it| !it.is_downloaded) {
        for task in node.module.resources(CoderType::AiTask) {
            let problem = "Coder supports Tasks only up to 2.36, and its newest releases ignore this resource";
            let fault = Fault::at(Code::IgnoredTask, &task.name_span(), problem);
            report.add_for_any_call(node.id, fault.remedy("remove it once your server is newer"));
        }
    }
}
