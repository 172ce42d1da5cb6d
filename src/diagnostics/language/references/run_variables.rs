//! The variables that a test file sets for all its runs.

use super::{Code, Report, Severity, Speller, misnamed};
use crate::{
    build::Node,
    coder::Root,
    model::{Definition, FileKind, Name},
    text::near_miss,
};

/// A file may set a variable that no module has, so only a likely typo of an unset variable is
/// reported.
pub(super) fn check(node: &Node, speller: &Speller, report: &mut Report<'_>) {
    let (root, test) = (report.root, &node.module);
    let callees = || node.callees.keys().map(|run| root.tree.callee(node.id, run));
    if test.kind != FileKind::Test || callees().any(|it| it.is_err()) {
        return;
    }
    let declared = || callees().flatten().flat_map(|it| it.module.variables()).map(|it| &it.name);
    let of_declarations = test.declarations.iter().flat_map(|it| &it.references);
    let references = of_declarations.chain(test.statements.iter().flat_map(|it| &it.references));
    for shared in test.variables().filter(|it| matches!(it.definition, Definition::Local(_))) {
        let (name, label) = (&shared.name, shared.name.label());
        let unset = || declared().filter(|it| test.get(it).is_none()).map(|it| it.label().as_str());
        if declared().all(|it| it != name)
            && references.clone().all(|it| it.declared_name() != Some(name))
            && let Some(meant) = near_miss(label, unset())
        {
            let problem = format!("no module that this file runs has a variable `{label}`");
            let meant = speller.search(|| vec![meant.to_owned()]);
            let fault = misnamed(Code::InvalidModuleCall, shared.name_span(), &problem, &meant);
            report.add_for_any_call(node.id, fault.at_most(Severity::Warning));
        }
    }
}

/// Whether the test file, or a file of variables that the engine loads, may set a variable.
pub(super) fn may_set_for_runs(test: &Root, variable: &Name) -> bool {
    let (module, label) = (test.module(), variable.label());
    let set = || module.variables().map(|it| it.name.label().as_str());
    module.get(variable).is_some()
        || module.damage.is_some()
        || near_miss(label, set()).is_some()
        || test.variable_files().any(|it| it.entry(label).is_some() || it.damage().is_some())
}
