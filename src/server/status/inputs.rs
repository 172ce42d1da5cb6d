//! A root's parameters, variables and owner, as an editor's picker needs them.

use std::{ops::Not, sync::Arc};

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use crate::{
    build::BlockView,
    certainty::{Assumption, InputOrigin, Reason},
    coder::{
        Build, Field, Ownership, Root,
        choices::{self, Picks},
        masks_input,
    },
    diagnostics,
    eval::Data,
    schema::ParameterType,
};

/// What parameters and variables have in common.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Input {
    /// The value, or `None` if it is unknown or secret.
    value: Option<Arc<str>>,
    is_chosen: bool,
    options: Vec<NamedValue>,
    /// Whether the input accepts nothing but `options`.
    #[serde(skip_serializing_if = "Not::not")]
    is_closed: bool,
    #[serde(skip_serializing_if = "Not::not")]
    is_secret: bool,
}

#[derive(Serialize)]
struct NamedValue {
    name: Arc<str>,
    value: Arc<str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ParameterStatus {
    name: Arc<str>,
    display_name: Option<Arc<str>>,
    /// Whether the value is a JSON list of options.
    #[serde(skip_serializing_if = "Not::not")]
    is_multi_select: bool,
    #[serde(flatten)]
    input: Input,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::server) struct VariableStatus {
    pub(in crate::server) name: SmolStr,
    /// Whether a plan would find no value for the variable.
    #[serde(skip_serializing_if = "Not::not")]
    pub(in crate::server) is_missing: bool,
    #[serde(flatten)]
    input: Input,
}

impl ParameterStatus {
    pub(super) fn new(root: &Root, name: Arc<str>, block: &BlockView<'_>) -> ParameterStatus {
        let text = |block: &BlockView<'_>, name| block.argument(name).known_text();
        let field = Field::of(block);
        let options = field.options.iter().filter_map(|(option, _)| {
            Some(NamedValue { name: text(option, "name")?, value: text(option, "value")? })
        });
        let mut options: Vec<_> = options.collect();
        let has_all = field.has_all_options && options.len() == field.options.len();
        if has_all && options.is_empty() && field.ty == Some(ParameterType::Bool) {
            options = bools();
        }
        let choice = root.scenario.parameters.get(&*name);
        let value = choice.map_or_else(|| text(block, "default"), |it| it.value.clone().ok());
        let is_secret = masks_input(block);
        ParameterStatus {
            display_name: text(block, "display_name"),
            is_multi_select: field.is_multi_select() == Some(true),
            input: Input {
                value: value.filter(|_| !is_secret),
                is_chosen: choice.is_some_and(|it| it.origin == InputOrigin::Chosen),
                is_closed: has_all && !options.is_empty(),
                options,
                is_secret,
            },
            name,
        }
    }
}

impl VariableStatus {
    pub(in crate::server) fn all(evaluation: &Build<'_>) -> Vec<VariableStatus> {
        let variables = evaluation.root.module().variables().map(|declaration| {
            let evaluated = evaluation.value_of(&evaluation.root_module(), declaration);
            let (value, assumptions) = (&evaluated.value, evaluated.basis.assumptions());
            let origin = assumptions.iter().find_map(|assumption| match assumption {
                Assumption::Variable { origin, .. } => Some(origin),
                _ => None,
            });
            let cause = value.first_unknown();
            // A new plan takes no value from an earlier one.
            let is_unset = origin == Some(&InputOrigin::Plan)
                || cause.is_some_and(|it| {
                    matches!(it.reason(), Reason::NoValue | Reason::InImportedPlan)
                });
            let is_bool =
                declaration.argument("type").is_some_and(|it| it.value_span().text() == "bool");
            let text = match &value.data {
                _ if cause.is_some() || value.is_secret() => None,
                Data::String(text) => Some(text.to_string()),
                _ => Some(value.to_string()),
            };
            VariableStatus {
                name: declaration.name.label().clone(),
                is_missing: is_unset && declaration.is_required_variable(),
                input: Input {
                    value: text.map(Into::into),
                    is_chosen: origin == Some(&InputOrigin::Chosen),
                    options: if is_bool { bools() } else { Vec::new() },
                    is_closed: is_bool,
                    is_secret: value.is_secret(),
                },
            }
        });
        variables.collect()
    }
}

/// The owner, the groups or the prebuild state.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct OwnershipStatus {
    name: &'static str,
    display_name: &'static str,
    #[serde(flatten)]
    input: Input,
}

impl OwnershipStatus {
    pub(super) fn all(
        Ownership { owner, groups, prebuild, .. }: &Ownership,
    ) -> [OwnershipStatus; 3] {
        let status = |name, display_name, value: Option<String>, options: Vec<_>| {
            let (is_chosen, is_closed) = (value.is_some(), !options.is_empty());
            let input = Input {
                value: value.map(Into::into),
                is_chosen,
                options,
                is_closed,
                is_secret: false,
            };
            OwnershipStatus { name, display_name, input }
        };
        [
            status("owner", "User name", owner.as_ref().map(SmolStr::to_string), Vec::new()),
            status(
                "groups",
                "Groups, with commas between",
                groups.as_ref().map(|it| it.join(", ")),
                Vec::new(),
            ),
            status("prebuild", "Prebuild", prebuild.map(|it| it.to_string()), bools()),
        ]
    }
}

/// A value that the user is about to choose.
#[derive(Deserialize)]
pub(in crate::server) struct ProposedChoice {
    kind: InputKind,
    name: SmolStr,
    value: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum InputKind {
    Parameters,
    Variables,
    Ownership,
}

impl ProposedChoice {
    /// Returns the message of the error that this choice would cause.
    pub(in crate::server) fn objection(self, root: &Root) -> Option<String> {
        let input = match self.kind {
            InputKind::Parameters => choices::Input::Parameter(self.name),
            InputKind::Variables => choices::Input::Variable(self.name),
            InputKind::Ownership => return None,
        };
        let scenario = Picks::one(&input, &self.value).scenario(root);
        Some(diagnostics::objection_to(&Build::new(root, &scenario), &input)?.message)
    }
}

fn bools() -> Vec<NamedValue> {
    ["true", "false"].map(|it| NamedValue { name: it.into(), value: it.into() }).into()
}
