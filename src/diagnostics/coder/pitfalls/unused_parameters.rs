//! `unused-parameter`: the form asks for a value that nothing reads.

use rustc_hash::FxHashSet;

use super::{Code, Fault, Report};
use crate::{model::Reference, schema::CoderType};

pub(in crate::diagnostics) fn check(report: &mut Report<'_>) {
    /// Coder itself reads this parameter, for a task.
    const PROMPT: &str = "AI Prompt";

    let own =
        report.root.tree.distinct_nodes().filter(|it| !it.is_downloaded && it.module.is_flawless());
    for node in own.filter(|it| it.module.resources(CoderType::Parameter).next().is_some()) {
        let module = &node.module;
        let references = module.declarations.iter().flat_map(|it| &it.references);
        let references = references.chain(module.statements.iter().flat_map(|it| &it.references));
        let read: FxHashSet<_> = references.filter_map(Reference::declared_name).collect();
        for parameter in
            module.resources(CoderType::Parameter).filter(|it| !read.contains(&it.name))
        {
            let name = parameter.argument("name").and_then(|it| it.value.as_string());
            if name.is_none_or(|it| &*it.value != PROMPT)
                && !report.has_error_in(parameter.definition.span())
            {
                let problem = "the form asks for this parameter, and nothing reads it";
                report.add_for_any_call(
                    node.id,
                    Fault::at(Code::UnusedParameter, &parameter.name_span(), problem),
                );
            }
        }
    }
}
