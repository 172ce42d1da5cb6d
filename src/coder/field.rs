//! What a `coder_parameter` offers to whoever fills in the form.

mod refusal;

use std::sync::Arc;

pub(crate) use self::refusal::{Refusal, is_of_type};
use super::{Callee, form::evaluator::printed, masked};
use crate::{
    build::{Argument, BlockView, Evaluation},
    certainty::{Basis, Existence, Unknown},
    eval::Value,
    schema::{CoderType, ParameterType},
    text::Span,
};

pub(crate) struct Field<'a> {
    pub(crate) block: BlockView<'a>,
    /// The parameter's type, or `None` if it is unknown or invalid.
    pub(crate) ty: Option<ParameterType>,
    pub(crate) form_type: Argument,
    /// The `option` blocks that exist if the parameter does, each with its `value`.
    pub(crate) options: Vec<(BlockView<'a>, Argument)>,
    /// Whether `options` is certainly complete.
    pub(crate) has_all_options: bool,
    /// What the type, the form type and the options rest on.
    pub(crate) basis: Basis,
}

impl<'a> Field<'a> {
    pub(crate) fn of(parameter: &BlockView<'a>) -> Field<'a> {
        let (ty, form_type) = (parameter.argument("type"), parameter.argument("form_type"));
        let mut basis = ty.basis().clone().and(form_type.basis());
        let is_form = parameter.frame.evaluation.is_form();
        let is_settled = |cause: &Unknown| is_form && cause.is_unknown_to_form();
        let mut options = Vec::new();
        let mut has_all_options = parameter.damage_to(|it| it == "option").is_none();
        for option in
            (BlockView { existence: Existence::Certain, ..parameter.clone() }).nested("option")
        {
            basis.merge(&option.basis);
            has_all_options &= option.existence.doubt().is_none_or(is_settled);
            if option.existence.is_certain() {
                let mut value = option.argument("value");
                if is_form {
                    value.evaluated.value = printed(value.evaluated.value);
                }
                basis.merge(value.basis());
                options.push((option, value));
            }
        }
        let ty = ty.text().ok().and_then(|name| match name {
            None => Some(ParameterType::String),
            Some(name) => ParameterType::named(&name),
        });
        Field { block: parameter.clone(), ty, form_type, options, has_all_options, basis }
    }

    /// Whether the value is a list of options, and not one of them.
    pub(crate) fn is_multi_select(&self) -> Option<bool> {
        match self.ty? {
            ParameterType::List => {
                Some(self.form_type.text().ok()?.as_deref() == Some("multi-select"))
            }
            _ => Some(false),
        }
    }

    /// The form types that fit. The first is the provider's choice where none is given.
    pub(crate) fn controls(&self) -> Option<&'static [&'static str]> {
        Some(match (self.ty?, !self.options.is_empty()) {
            (_, false) if !self.has_all_options => return None,
            (ParameterType::List, true) => &["radio", "multi-select"],
            (_, true) => &["radio", "dropdown"],
            (ParameterType::String, false) => &["input", "textarea"],
            (ParameterType::Number, false) => &["input", "slider"],
            (ParameterType::Bool, false) => &["checkbox", "switch"],
            (ParameterType::List, false) => &["tag-select"],
        })
    }

    /// A `dynamic` that gives the form no options, with the cause.
    pub(crate) fn withheld_options(&self) -> Option<(Span, Unknown)> {
        let shown = BlockView { existence: Existence::Certain, ..self.block.clone() };
        shown.nested("option").into_iter().find_map(|it| {
            Some((it.span.clone(), it.existence.doubt().filter(|it| it.is_withheld())?.clone()))
        })
    }

    /// A value for a message: quoted, or hidden as the form would hide it.
    pub(crate) fn shown(&self, value: &str) -> String {
        masked(&self.block, Value::string(value)).to_string()
    }

    /// The options' values, as far as they are known.
    pub(crate) fn known_values(&self) -> Vec<Arc<str>> {
        self.options.iter().filter_map(|(_, value)| value.known_text()).collect()
    }

    /// The part of `value` that is certainly no option: all of it, or an element of a multi-select.
    pub(crate) fn stray_in(&self, value: &str) -> Option<String> {
        let values = self.known_values();
        if !self.has_all_options || values.is_empty() || values.len() < self.options.len() {
            return None;
        }
        let chosen = match self.is_multi_select()? {
            true => parse_list(value)?,
            false => vec![value.to_owned()],
        };
        chosen.into_iter().find(|it| !values.iter().any(|value| **value == **it))
    }
}

/// The value of a `list(string)` parameter. The provider reads `null` as an empty list or string.
pub(crate) fn parse_list(json: &str) -> Option<Vec<String>> {
    let list: Option<Vec<Option<String>>> = serde_json::from_str(json).ok()?;
    Some(list.into_iter().flatten().map(Option::unwrap_or_default).collect())
}

/// The parameters, presets or apps that any build may have, whether or not they exist in this one.
pub(crate) struct DeclaredNames<'a> {
    /// The blocks, each with its `name`, or for an app its `slug`.
    pub(crate) known: Vec<(Arc<str>, BlockView<'a>)>,
    /// Whether `known` certainly has all names.
    pub(crate) is_complete: bool,
}

impl<'a> DeclaredNames<'a> {
    pub(crate) fn of(evaluation: &'a Evaluation<'a>, ty: CoderType) -> DeclaredNames<'a> {
        let argument = if ty == CoderType::App { "slug" } else { "name" };
        let (mut known, mut is_complete) = (Vec::new(), true);
        for node in evaluation.configuration.tree.nodes() {
            is_complete &= node.module.damage.is_none()
                && node.callees.values().all(|it| matches!(it, Callee::Loaded(_)));
            for declaration in node.module.resources(ty) {
                for module in evaluation.instances_of_node(node.id) {
                    for instance in evaluation.instances(&module, declaration).with_stand_in() {
                        let block = evaluation.view(instance);
                        match block.argument(argument).known_text() {
                            Some(name) => known.push((name, block)),
                            None => is_complete = false,
                        }
                    }
                }
            }
        }
        DeclaredNames { known, is_complete }
    }

    /// Finds a block by name. Of several, it prefers one that exists in this build.
    pub(crate) fn block(&self, name: &str) -> Option<&BlockView<'a>> {
        let namesakes = self.known.iter().filter(|it| *it.0 == *name).map(|it| &it.1);
        namesakes.min_by_key(|it| it.existence == Existence::SwitchedOff)
    }
}
