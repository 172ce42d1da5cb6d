//! Unary and binary operators.

use std::cmp::Ordering;

use super::Evaluator;
use crate::{
    eval::{Attempt, Marks, Result, Stop, Type, Value, compare, fail},
    syntax::{BinaryOperator, Expr, ExprKind, Step, UnaryOperator},
    text::TextRange,
};

impl Evaluator<'_> {
    pub(super) fn unary(&mut self, operator: UnaryOperator, operand: &Expr) -> Attempt<Value> {
        let ty = unary_type(operator);
        let value = self.evaluate_as(operand, &ty)?;
        let result = match operator {
            UnaryOperator::Negate => value.as_number().map(|it| it.negate().into()),
            UnaryOperator::Not => value.as_bool().map(|it| Value::bool(!it)),
        };
        Ok(self.settle(result, ty, operand.range)?.marked(value.marks))
    }

    pub(super) fn binary(
        &mut self,
        first: &Expr,
        rest: &[(BinaryOperator, Expr)],
    ) -> Attempt<Value> {
        let mut left = match rest.first() {
            Some((BinaryOperator::And | BinaryOperator::Or, _)) => self.logical_operand(first)?,
            _ => self.evaluate(first),
        };
        for (operator, operand) in rest {
            let range = first.range.cover(operand.range);
            left = match operator {
                BinaryOperator::And | BinaryOperator::Or => {
                    let right = self.logical_operand(operand)?;
                    self.logical(*operator == BinaryOperator::Or, left, right, range)
                }
                _ => {
                    let (left, right) = (left?, self.evaluate(operand)?);
                    self.strict(*operator, &left, &right, range)
                }
            };
        }
        Ok(left?)
    }

    /// The inner error is one that the other operand can override; the outer one is final.
    fn logical_operand(&mut self, operand: &Expr) -> Attempt<Result<Value>> {
        let (result, trail) = self.evaluate_apart(operand);
        self.trail.saw_secret |= trail.saw_secret;
        trail.doubt.iter().for_each(|cause| self.doubt(cause));
        trail.branch_error.iter().for_each(|error| self.survive(error));
        match result {
            Ok(value) => match (self.convert(&value, &Type::Bool, operand.range), trail.doubt) {
                // The operand may fail before its type matters.
                (Err(error), Some(cause)) => {
                    self.survive(&error);
                    Err(Stop::Unknown(cause.derived()))
                }
                (converted, _) => Ok(Ok(converted?)),
            },
            Err(error) => match type_after_error(operand) {
                Type::Dynamic | Type::Bool | Type::String => Ok(Err(error)),
                _ => Err(Stop::Unsupported),
            },
        }
    }

    /// Either operand can decide, even if the other fails. The engines take a null for false here.
    fn logical(
        &mut self,
        decisive: bool,
        left: Result<Value>,
        right: Result<Value>,
        range: TextRange,
    ) -> Result<Value> {
        let values = || [&left, &right].into_iter().flatten();
        let mut marks: Marks = values().map(|it| it.marks).collect();
        marks.tainted |= self.trail.saw_secret && (left.is_err() || right.is_err());
        let decides =
            |it: &Value| it.as_bool().map_or(it.is_null() && !decisive, |it| it == decisive);
        let result = if values().any(decides) {
            Ok(Value::bool(decisive))
        } else if let Some(cause) = values().find_map(Value::first_unknown) {
            [&left, &right]
                .into_iter()
                .filter_map(|it| it.as_ref().err())
                .for_each(|it| self.survive(it));
            Err(Stop::Unknown(cause.derived()))
        } else if left?.is_null() | right?.is_null() {
            fail("a bool is required, not null")
        } else {
            Ok(Value::bool(!decisive))
        };
        Ok(self.settle(result, Type::Bool, range)?.marked(marks))
    }

    fn strict(
        &mut self,
        operator: BinaryOperator,
        left: &Value,
        right: &Value,
        range: TextRange,
    ) -> Result<Value> {
        let result = match operator {
            BinaryOperator::Equal | BinaryOperator::NotEqual => (self.budget)
                .walk(left.bytes().min(right.bytes()))
                .and_then(|()| compare::equals(left, right))
                .map(|equal| Value::bool(equal == (operator == BinaryOperator::Equal))),
            _ => {
                let left = self.convert(left, &Type::Number, range)?;
                let right = self.convert(right, &Type::Number, range)?;
                arithmetic(operator, &left, &right)
                    .and_then(|result| self.budget.walk(result.bytes()).map(|()| result))
            }
        };
        let marks = left.deep_marks() | right.deep_marks();
        Ok(self.settle(result, binary_type(operator), range)?.marked(marks))
    }
}

fn arithmetic(operator: BinaryOperator, left: &Value, right: &Value) -> Attempt<Value> {
    let (left, right) = (left.as_number()?, right.as_number()?);
    let is = |order: Ordering| left.compare(right) == order;
    Ok(match operator {
        BinaryOperator::Add => left.add(right)?.into(),
        BinaryOperator::Subtract => left.add(&right.negate())?.into(),
        BinaryOperator::Multiply => left.multiply(right)?.into(),
        BinaryOperator::Divide => left.divide(right)?.into(),
        BinaryOperator::Modulo => left.remainder(right)?.into(),
        BinaryOperator::Less => Value::bool(is(Ordering::Less)),
        BinaryOperator::Greater => Value::bool(is(Ordering::Greater)),
        BinaryOperator::LessOrEqual => Value::bool(is(Ordering::Less) || left.equals(right)),
        BinaryOperator::GreaterOrEqual => Value::bool(is(Ordering::Greater) || left.equals(right)),
        _ => unreachable!("{operator:?} does not take numbers"),
    })
}

fn unary_type(operator: UnaryOperator) -> Type {
    match operator {
        UnaryOperator::Negate => Type::Number,
        UnaryOperator::Not => Type::Bool,
    }
}

fn binary_type(operator: BinaryOperator) -> Type {
    use BinaryOperator::*;
    match operator {
        Add | Subtract | Multiply | Divide | Modulo => Type::Number,
        Or | And | Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual => Type::Bool,
    }
}

/// Where the engines survive an error, they go on with a stand-in of this type.
pub(super) fn type_after_error(expr: &Expr) -> Type {
    match &expr.kind {
        ExprKind::Wrapped(inner) => type_after_error(inner),
        ExprKind::Template(_) => Type::String,
        ExprKind::Unary { operator, .. } => unary_type(*operator),
        ExprKind::Binary { rest, .. } => rest.last().map_or(Type::Open, |last| binary_type(last.0)),
        ExprKind::Tuple(elements) => Type::Tuple(vec![Type::Open; elements.len()].into()),
        ExprKind::For(comprehension) if comprehension.key.is_none() => Type::list(Type::Open),
        ExprKind::Object(_) | ExprKind::For(_) => Type::map(Type::Open),
        ExprKind::Variable { steps, .. } | ExprKind::Traversal { steps, .. }
            if steps.iter().any(|step| matches!(step, Step::Splat { .. })) =>
        {
            Type::Open
        }
        ExprKind::Variable { .. } | ExprKind::Call(_) => Type::Dynamic,
        // Otherwise an error in one element leaves the others to be picked.
        ExprKind::Traversal { base, .. } if is_all_or_nothing(base) => Type::Dynamic,
        _ => Type::Open,
    }
}

fn is_all_or_nothing(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Wrapped(inner) => is_all_or_nothing(inner),
        ExprKind::Tuple(elements) => elements.is_empty(),
        ExprKind::Object(items) => items.is_empty(),
        _ => type_after_error(expr) == Type::Dynamic,
    }
}
