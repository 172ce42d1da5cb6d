//! The faults of the workspace form, which Coder makes with an evaluator of its own.

pub(in crate::diagnostics) mod creation;
pub(in crate::diagnostics) mod differences;
pub(in crate::diagnostics) mod patterns;
pub(in crate::diagnostics) mod styling;
pub(in crate::diagnostics) mod tags;
pub(in crate::diagnostics) mod upload;

use super::{Code, Edit, Fault, Fix, Report, fixes, push::Objection};
use crate::{
    build::Argument,
    certainty::Unknown,
    coder::{
        Root,
        form::{Entry, Problem, evaluator},
    },
    model::{Name, is_json},
    schema::CoderType,
    text::Span,
};

pub(super) fn declares(root: &Root, ty: CoderType) -> bool {
    root.tree.distinct_nodes().any(|it| it.module.resources(ty).next().is_some())
}

/// What keeps the form's evaluator from an argument's value.
fn withheld(argument: &Argument) -> Option<&Unknown> {
    argument.evaluated.value.first_unknown().filter(|it| it.is_withheld())
}

/// Whether the value stays unknown to the form whatever the user fills in.
fn is_final(cause: &Unknown) -> bool {
    cause.is_withheld() && *cause.reason() != evaluator::UNSET
}

impl Fault {
    /// Points at what the form lacks, and says what would help.
    fn lacking(self, cause: &Unknown, root: &Root) -> Fault {
        let place = cause.span().filter(|it| root.tree.is_own(it) && !self.span.contains(it));
        let fault = place.into_iter().fold(self, |all, it| all.related(it, "the form lacks this"));
        match cause.reason() {
            it if *it == evaluator::OTHER_OWNER => fault
                .remedy("label the owner `me`")
                .fixed_by(cause.span().and_then(|label| use_owner_me(root, label))),
            it if *it == evaluator::UNSET => fault.remedy("give that parameter a `default`"),
            _ => fault.remedy("use literals, variables, parameters or the owner `me`"),
        }
    }
}

/// Renames a `coder_workspace_owner` to `me`, or points its references at the `me` that the module
/// already has.
fn use_owner_me(root: &Root, label: &Span) -> Option<Fix> {
    let module = &root.tree.owner_of(label.path()).filter(|_| root.tree.is_own(label))?.module;
    let owner = module.resources(CoderType::Owner).find(|it| it.name_span() == *label)?;
    let references = module.declarations.iter().flat_map(|it| &it.references);
    let references = references.filter(|it| it.declared_name() == Some(&owner.name));
    let has_me = module.get(&Name::of_coder(CoderType::Owner, "me")).is_some();
    let places = references.map(|it| it.span.with_range(it.name_range));
    let places = places.chain((!has_me).then(|| label.clone()));
    let edits = Vec::from_iter(places.map(|span| Edit { span, text: "me".to_owned() }));
    (module.damage.is_none() && !module.files.iter().any(|it| is_json(it.path())))
        .then(|| Fix::suggestion("Use the owner `me`".to_owned(), edits).certain_if(true))
}

/// A problem of a field, as a sentence for the form's user.
pub(crate) fn word_problem(problem: &Problem, entry: &Entry<'_>) -> String {
    match problem {
        Problem::Required => "A value is required.".to_owned(),
        Problem::BlankDefault(cause) => format!("The default has no value, because {cause}."),
        Problem::Refused(value) => {
            let objection = Objection::to(value, &entry.field);
            let clause = objection.map_or_else(|| "is refused".to_owned(), |it| it.clause);
            let own = entry.field.validation().and_then(|it| it.argument("error").known_text());
            let [min, max] = entry.field.range().map(|it| it.unwrap_or_default().to_string());
            let shown = entry.field.shown(value);
            match own.filter(|it| !it.is_empty()) {
                Some(own) => {
                    own.replace("{min}", &min).replace("{max}", &max).replace("{value}", &shown)
                }
                None => format!("The value {shown} {clause}."),
            }
        }
        Problem::OptionName(_) => "The `name` of an option is no string.".to_owned(),
        Problem::OptionValue(value) => match value.text() {
            Err(cause) => format!("An option has no value, because {cause}."),
            Ok(_) => "An option has no value.".to_owned(),
        },
        Problem::DuplicateOption => "Two options have one value.".to_owned(),
        Problem::Control => "The `form_type` does not suit the type and the options.".to_owned(),
    }
}

#[cfg(test)]
mod tests;
