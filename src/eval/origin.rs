//! Where a string comes from, so that a place in it can be traced to the text that was written.
//!
//! A recipe holds its parts with their own marks, so a script with one secret in it can be shown
//! with just that masked. [`Value::marked`] forgets the recipe, since the whole is secret then.

use std::sync::Arc;

use super::{Marks, Type, Value};
use crate::{syntax::Spelling, text::Span};

/// No walk over a recipe, nor its drop, recurses deeper.
const MAX_DEPTH: u8 = 64;

#[derive(Debug, Clone)]
pub(crate) enum Origin {
    Written {
        span: Span,
        spelling: Spelling,
        /// Whether the text is a whole string in a configuration file.
        is_literal: bool,
    },
    Made {
        recipe: Arc<Recipe>,
        depth: u8,
    },
}

#[derive(Debug)]
pub(crate) enum Recipe {
    Joined(Vec<Part>),
    Base64(Value),
    Trimmed(Value, fn(&str) -> &str),
    /// The path as the author gave it.
    File(Arc<str>),
}

#[derive(Debug)]
pub(crate) struct Part {
    pub(super) value: Value,
    /// The expression that inserts this part.
    pub(super) at: Option<Span>,
    /// Whether the part stands for all that a `%{ if }` or `%{ for }` gives.
    pub(super) is_directive: bool,
}

impl Part {
    pub(super) fn new(value: Value, at: Option<Span>) -> Part {
        Part { value, at, is_directive: false }
    }
}

impl Recipe {
    pub(super) fn into_origin(self) -> Option<Origin> {
        let depth_of = |value: &Value| match value.origin {
            Some(Origin::Made { depth, .. }) => depth,
            _ => 0,
        };
        let depth = 1 + match &self {
            Recipe::Joined(parts) => parts.iter().map(|it| depth_of(&it.value)).max().unwrap_or(0),
            Recipe::Base64(value) | Recipe::Trimmed(value, _) => depth_of(value),
            Recipe::File(_) => 0,
        };
        (depth <= MAX_DEPTH).then(|| Origin::Made { recipe: Arc::new(self), depth })
    }
}

impl Value {
    /// Returns the characters between the quotes, if the string is still one literal.
    pub(crate) fn literal(&self) -> Option<&Span> {
        match &self.origin {
            Some(Origin::Written { span, is_literal: true, .. }) => Some(span),
            _ => None,
        }
    }

    pub(super) fn recipe(&self) -> Option<&Recipe> {
        match &self.origin {
            Some(Origin::Made { recipe, .. }) => Some(recipe),
            _ => None,
        }
    }

    /// Adds marks that the engines take from an arm which was not chosen, and so hide nothing.
    pub(super) fn marked_in_passing(self, marks: Marks) -> Value {
        if marks == Marks::default() || self.ty() != Type::String {
            return self.marked(marks);
        }
        let origin = Recipe::Joined(vec![Part::new(self.clone(), None)]).into_origin();
        Value { origin, ..self.marked(marks) }
    }
}
