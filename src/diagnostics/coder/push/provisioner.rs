//! What the engines allow in a root, and Coder's provisioner cannot run.

use super::{Fault, Push, Stage, is_read_by_coder};
use crate::{build::NodeId, diagnostics::Code, text::without_dots};

const STATE_FILE: &str = "terraform.tfstate";

pub(in crate::diagnostics) fn check(push: &mut Push<'_, '_>) {
    let (build, module) = (push.evaluation, push.evaluation.root.module());
    // Coder's own parser reads the root's calls, with no variable and no function.
    for call in module.calls().filter(|it| is_read_by_coder(&it.name_span())) {
        for attribute in ["source", "version"].into_iter().filter_map(|it| call.argument(it)) {
            if call.references.iter().any(|it| attribute.span.contains(&it.span) && !it.is_damaged)
            {
                let problem =
                    format!("Coder cannot read a `{}` that is computed", attribute.name.text);
                let fault = Fault::at(Code::ComputedModuleSource, &attribute.value_span(), problem);
                push.add_in(NodeId::ROOT, fault.remedy("write it out"));
            }
        }
    }
    let backends = module.settings_of("backend");
    let local = backends.filter(|it| it.labels.first().is_some_and(|it| it.text == "local"));
    for path in local.filter_map(|it| it.body.attribute("path")) {
        let path = build.frame(&build.root_module()).argument(path);
        let is_elsewhere =
            |it: &str| without_dots(&module.folder.join(it)) != module.folder.join(STATE_FILE);
        if path.known_text().is_some_and(|it| !it.is_empty() && is_elsewhere(&it)) {
            let problem = format!("Coder reads the state from `{STATE_FILE}`");
            let fault =
                Fault::of(Code::MisplacedState, &path, problem).remedy("remove the `backend`");
            push.add_in(NodeId::ROOT, fault.failing(Stage::FirstBuild));
        }
    }
}
