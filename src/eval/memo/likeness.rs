//! Whether a known result cannot tell two values apart. This is stricter than the language's `==`:
//! marks, precision and the places that strings come from all count.

use std::sync::Arc;

use crate::{
    eval::{
        Data, Handle, Placeholder, Value,
        budget::Cost,
        origin::{Origin, Recipe},
    },
    text::Span,
};

/// Comparing this many values takes about as long as one step of evaluation.
const VALUES_PER_STEP: usize = 4;

pub(super) struct Likeness {
    /// Each recorded handle, with the one that stands for the same thing in today's scope.
    handles: Vec<(Handle, Handle)>,
    /// Once this is used up, values count as different.
    fuel: usize,
}

impl Likeness {
    /// The comparisons give up before they cost more than the evaluation would.
    pub(super) fn within(cost: Cost) -> Likeness {
        Likeness { handles: Vec::new(), fuel: cost.steps * VALUES_PER_STEP }
    }

    pub(super) fn counterpart(&self, recorded: Handle) -> Option<Handle> {
        self.handles.iter().find(|it| it.0 == recorded).map(|it| it.1)
    }

    pub(super) fn of_values(&mut self, then: &Value, now: &Value) -> bool {
        self.fuel = self.fuel.saturating_sub(1);
        self.fuel > 0
            && then.marks == now.marks
            && self.of_data(then, now)
            && self.of_origins(then.origin.as_ref(), now.origin.as_ref())
    }

    fn of_data(&mut self, then: &Value, now: &Value) -> bool {
        use Data::*;

        // The handles in a shared collection have yet to be paired.
        let is_known = then.first_unknown().is_none();
        match (&then.data, &now.data) {
            (Unknown(a), Unknown(b)) => self.of_placeholders(a, b),
            (Null(a), Null(b)) => a == b,
            (Bool(a), Bool(b)) => a == b,
            (Number(a), Number(b)) => a.is_identical(b),
            (String(a), String(b)) => Arc::ptr_eq(a, b) || a == b,
            (List(a, _), List(b, _)) | (Set(a, _), Set(b, _)) | (Map(a, _), Map(b, _))
                if a != b =>
            {
                false
            }
            (Tuple(a), Tuple(b)) | (List(_, a), List(_, b)) | (Set(_, a), Set(_, b)) => {
                (is_known && Arc::ptr_eq(a, b))
                    || a.len() == b.len() && a.iter().zip(&**b).all(|(a, b)| self.of_values(a, b))
            }
            (Object(a), Object(b)) | (Map(_, a), Map(_, b)) => {
                (is_known && Arc::ptr_eq(a, b))
                    || a.len() == b.len()
                        && a.iter().zip(&**b).all(|(a, b)| a.0 == b.0 && self.of_values(a.1, b.1))
            }
            _ => false,
        }
    }

    /// The subject and place of a cause can reach only an unknown result or an error.
    fn of_placeholders(&mut self, then: &Placeholder, now: &Placeholder) -> bool {
        then.ty == now.ty
            && then.cause.reason() == now.cause.reason()
            && match (then.handle, now.handle) {
                (Some(then), Some(now)) => self.pair(then, now),
                (then, now) => then == now,
            }
    }

    fn pair(&mut self, then: Handle, now: Handle) -> bool {
        self.fuel = self.fuel.saturating_sub(self.handles.len());
        let known = self.counterpart(then);
        self.handles.extend(known.is_none().then_some((then, now)));
        known.is_none_or(|it| it == now)
    }

    fn of_origins(&mut self, then: Option<&Origin>, now: Option<&Origin>) -> bool {
        match (then, now) {
            (None, None) => true,
            (
                Some(Origin::Written { span, spelling, is_literal }),
                Some(Origin::Written { span: a, spelling: b, is_literal: c }),
            ) => is_same_place(span, a) && (spelling, is_literal) == (b, c),
            (Some(Origin::Made { recipe: a, .. }), Some(Origin::Made { recipe: b, .. })) => {
                Arc::ptr_eq(a, b) || self.of_recipes(a, b)
            }
            _ => false,
        }
    }

    fn of_recipes(&mut self, then: &Recipe, now: &Recipe) -> bool {
        match (then, now) {
            (Recipe::Joined(a), Recipe::Joined(b)) => {
                a.len() == b.len()
                    && a.iter().zip(b).all(|(a, b)| {
                        let is_at_same_place = match (&a.at, &b.at) {
                            (Some(a), Some(b)) => is_same_place(a, b),
                            (a, b) => a == b,
                        };
                        is_at_same_place
                            && a.is_directive == b.is_directive
                            && self.of_values(&a.value, &b.value)
                    })
            }
            (Recipe::Base64(a), Recipe::Base64(b)) => self.of_values(a, b),
            (Recipe::Trimmed(a, one), Recipe::Trimmed(b, other)) => {
                std::ptr::fn_addr_eq(*one, *other) && self.of_values(a, b)
            }
            (Recipe::File(a), Recipe::File(b)) => a == b,
            _ => false,
        }
    }
}

/// A span of an older text would misplace a finding, even with the same range.
fn is_same_place(then: &Span, now: &Span) -> bool {
    then.range == now.range && Arc::ptr_eq(&then.source, &now.source)
}
