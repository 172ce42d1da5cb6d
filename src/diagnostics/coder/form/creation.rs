//! `unusable-form`: a field with an error that no value clears, so the form cannot be submitted.

use super::{Code, Fault, Report, declares, fixes, is_final, withheld};
use crate::{
    coder::{
        Build, BuildKind, Root,
        form::{Entry, Problem, string},
    },
    diagnostics::{Severity, fault::Stage},
    eval::Data,
    schema::CoderType,
};

pub(in crate::diagnostics) fn check(import: &Build<'_>, report: &mut Report<'_>) {
    let root = import.root;
    if !declares(root, CoderType::Parameter) {
        return;
    }
    let build = Build::owning(root, root.form_scenario(BuildKind::Form));
    for block in build.form_blocks(CoderType::Parameter) {
        // A field that is hidden now is checked as if it were shown.
        let name = string(&block.argument("name")).unwrap_or_default();
        let entry = Entry::new(name, &block, build.scenario());
        if let Some(mut fault) = entry.problems().iter().find_map(|it| fault(it, &entry, root)) {
            fault = match block.existence.is_certain() {
                true => fault.failing(Stage::Creation).assuming(&block.basis),
                false => {
                    fault.problem += ", so no workspace can be created while this field is shown";
                    fault.at_most(Severity::Warning)
                }
            };
            report.add(block.node(), fault);
        }
    }
}

/// Returns `None` for a problem that the user can clear, or that Terraform refuses too.
fn fault(problem: &Problem, entry: &Entry<'_>, root: &Root) -> Option<Fault> {
    match problem {
        Problem::OptionName(name)
            if matches!(name.evaluated.value.data, Data::Number(_) | Data::Bool(_)) =>
        {
            let problem = "Coder's form takes only a string for an option's `name`";
            let fix = fixes::stringify(name);
            Some(Fault::of(Code::UnusableForm, name, problem).fixed_by(fix))
        }
        Problem::OptionName(argument) | Problem::OptionValue(argument) => {
            let cause = withheld(argument).filter(|it| is_final(it))?;
            let problem = format!("the option cannot be shown, as {cause}");
            Some(Fault::of(Code::UnusableForm, argument, problem).lacking(cause, root))
        }
        Problem::Control => {
            let (options, cause) = entry.field.withheld_options().filter(|it| is_final(&it.1))?;
            let control = string(&entry.field.form_type)?;
            let problem = format!("the `{control}` has no options, as {cause}");
            Some(Fault::at(Code::UnusableForm, &options, problem).lacking(&cause, root))
        }
        Problem::Required
        | Problem::BlankDefault(_)
        | Problem::Refused(_)
        | Problem::DuplicateOption => None,
    }
}
