//! How a variable refuses the value that it is given: by its type, or by a `validation`.

use std::{rc::Rc, sync::Arc};

use itertools::Itertools;

use super::Frame;
use crate::{
    certainty::{Basis, Reason},
    eval::{Data, Error},
    model::Declaration,
    syntax::{Attribute, Block},
    text::Span,
};

pub(crate) enum Breach {
    Type(Error),
    /// A `validation` fails. This holds its condition and its `error_message`.
    Validation(Span, Option<String>),
    /// An argument of a `validation` cannot be evaluated.
    Broken(Arc<Attribute>, Rc<Error>),
}

impl Frame<'_> {
    /// Returns how the variable refuses its value, if it does, and what that answer rests on.
    pub(crate) fn breach(&self, variable: &Declaration) -> (Option<Breach>, Basis) {
        let Some(block) = variable.block() else { return (None, Basis::default()) };
        if block.body.attribute("type").is_none() && block.body.blocks.is_empty() {
            return (None, Basis::default());
        }
        let input = self.input_of(variable, block);
        let mut basis = input.basis;
        let cause = input.value.first_unknown().filter(|_| self.module.call.is_none());
        let unreadable = match cause.map(|it| it.reason()) {
            Some(Reason::Invalid(message)) => Some(Error::new(message.clone())),
            _ => None,
        };
        let value = match self.type_constraint(block) {
            Ok(Some(_)) if unreadable.is_some() => return (unreadable.map(Breach::Type), basis),
            Ok(Some(constraint)) => match constraint.apply(input.value) {
                Ok(value) => value,
                Err(error) => return (Some(Breach::Type(error)), basis),
            },
            Ok(None) => input.value,
            Err(_) => return (None, basis),
        };
        let frame = self.validating(variable, value);
        for validation in block.body.blocks_of("validation").filter(|it| !it.body.is_damaged) {
            for name in ["condition", "error_message"] {
                let Some(attribute) = validation.body.attribute(name) else { continue };
                let result = frame.evaluate(attribute);
                basis.merge(&result.basis);
                if let Some(error) = result.error {
                    return (Some(Breach::Broken(Arc::clone(attribute), error)), basis);
                }
                if name == "condition" && matches!(result.value.data, Data::Bool(false)) {
                    let message = frame.error_message(validation);
                    return (Some(Breach::Validation(attribute.value_span(), message)), basis);
                }
            }
        }
        (None, basis)
    }

    /// Returns the `error_message` of a condition block, on one line.
    pub(crate) fn error_message(&self, condition: &Block) -> Option<String> {
        let message = self.argument(condition.body.attribute("error_message")?).known_text()?;
        Some(message.split_whitespace().join(" "))
    }
}
