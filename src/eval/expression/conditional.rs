//! `condition ? then : otherwise`, whose result has the common type of both arms.

use super::{Evaluator, operators::type_after_error};
use crate::{
    certainty::{Reason, Unknown},
    eval::{Attempt, Data, Error, Marks, Result, Stop, Type, Value, types::unify},
    syntax::Expr,
    text::TextRange,
};

impl Evaluator<'_> {
    pub(super) fn conditional(
        &mut self,
        condition: &Expr,
        then: &Expr,
        otherwise: &Expr,
        range: TextRange,
    ) -> Attempt<Value> {
        let condition = self.evaluate_as(condition, &Type::Bool)?;
        let result = match condition.as_bool() {
            Ok(true) => self.take(then, otherwise, range)?,
            Ok(false) => self.take(otherwise, then, range)?,
            Err(Stop::Unknown(cause)) => self.take_either(cause, [then, otherwise])?,
            Err(stop) => return Err(stop),
        };
        Ok(result.marked(condition.marks))
    }

    fn take(&mut self, taken: &Expr, other: &Expr, range: TextRange) -> Attempt<Value> {
        let value = self.evaluate(taken)?;
        let (other_value, trail) = self.evaluate_apart(other);
        let other_type = match &other_value {
            Ok(other) => self.budget.walk(other.bytes()).map(|()| other.ty())?,
            Err(_) => type_after_error(other),
        };
        self.budget.walk(value.bytes())?;
        let own_type = value.ty();
        let may_have_failed = other_value.is_err() || trail.doubt.is_some();
        let cause = trail
            .doubt
            .as_ref()
            .or_else(|| other_value.iter().chain([&value]).find_map(Value::first_unknown));
        let marks = Marks {
            tainted: other_value.as_ref().map_or(trail.saw_secret, Value::is_secret),
            ..Marks::default()
        };

        let common = match (&own_type, &other_type) {
            (_, Type::Dynamic) => return Ok(value.marked_in_passing(marks)),
            // The engines do not see the null behind a mark.
            (Type::Dynamic, _) if value.is_secret() => Ok(Type::Open),
            (Type::Dynamic, _) => Ok(other_type.clone()),
            _ => unify([&own_type, &other_type]),
        };
        let common = match common {
            // An arm that fails may have no type, and then nothing is converted.
            Ok(common) if may_have_failed && !is_sure_after_error(&other_value, &other_type) => {
                common.or(&own_type)
            }
            Err(Stop::Error(_)) if may_have_failed => return Err(Stop::Unsupported),
            Err(Stop::Error(_)) => return Err(unlike(&own_type, &other_type)),
            common => common?,
        };
        let cause = cause.map(Unknown::derived);
        if trail.doubt.is_some()
            || own_type.mentions(&Type::Open)
            || other_type.mentions(&Type::Open)
        {
            // The real types may not unify.
            self.doubt(&cause.clone().unwrap_or_else(|| self.blame(Reason::Unsupported, range)));
        }
        if common == own_type && own_type == other_type && !common.mentions(&Type::Open) {
            return Ok(value.marked_in_passing(marks));
        }
        let result = self.convert(&value, &common, range)?;
        if result.first_unknown().is_some() && value.first_unknown().is_none() {
            let cause = cause.unwrap_or_else(|| self.blame(Reason::Unsupported, range));
            return Ok(blame_all(&result, &cause).marked(marks));
        }
        Ok(result.marked_in_passing(marks))
    }

    /// The arms are evaluated only for their type. Neither's error is certain.
    fn take_either(&mut self, cause: Unknown, arms: [&Expr; 2]) -> Attempt<Value> {
        let arms = arms.map(|arm| self.evaluate(arm));
        arms.iter().filter_map(|it| it.as_ref().err()).for_each(|it| self.survive(it));
        if let [Ok(a), Ok(b)] = &arms
            && [a, b].iter().all(|it| it.first_unknown().is_none() && it.bytes() < 1 << 16)
            && a.ty().is_primitive() != b.ty().is_primitive()
            && let Err(Stop::Error(_)) = unify([&a.ty(), &b.ty()])
        {
            return Err(unlike(&a.ty(), &b.ty()));
        }
        let primitive =
            |arm: &Value| (arm.bytes() < 1 << 16).then(|| arm.ty()).filter(Type::is_primitive);
        let ty = match &arms {
            [Ok(a), Ok(b)] => primitive(a).filter(|ty| Some(ty) == primitive(b).as_ref()),
            _ => None,
        };
        let marks: Marks = arms.iter().flatten().map(Value::deep_marks).collect();
        Ok(Value::unknown(cause, ty.unwrap_or(Type::Dynamic)).marked(marks.as_taint()))
    }
}

fn unlike(one: &Type, other: &Type) -> Stop {
    let what = match (one.noun(), other.noun()) {
        (one, other) if one == other => "their elements differ".to_owned(),
        (one, other) => format!("one is {one} and the other {other}"),
    };
    Error::new(format!("both results must have one type, but {what}")).into()
}

/// A failed operator or template still has its type.
fn is_sure_after_error(other: &Result<Value>, ty: &Type) -> bool {
    other.is_err() && ty.is_primitive()
}

/// Names the unknown that made a conversion lose parts of a known value.
fn blame_all(value: &Value, cause: &Unknown) -> Value {
    match value.first_unknown() {
        None => value.clone(),
        Some(_) if matches!(value.data, Data::Unknown(_)) => {
            Value::unknown(cause.clone(), value.ty()).marked(value.marks)
        }
        Some(_) => value.map_children(|child| blame_all(child, cause)).marked(value.marks),
    }
}
