//! The walk over an expression.
//!
//! An operation on an unknown may fail in the real run even where our result is known, as in
//! `length([tonumber(unknown)])`. That matters only where a failure is survived: in `try`, in `can`
//! and in the arm of a conditional that is not taken. So the evaluator notes a *doubt* whenever it
//! meets an unknown, and those three look at it.

mod call;
mod conditional;
mod loops;
mod operators;
mod template;
mod traversal;

use std::sync::Arc;

use itertools::Itertools;
use smol_str::{SmolStr, format_smolstr};

use super::{
    Attempt, Budget, Data, Entries, Error, ErrorKind, Marks, Number, Result, Scope, Stop, Type,
    Value, budget::check_element_count, origin::Origin,
};
use crate::{
    certainty::{Reason, Unknown},
    syntax::{Expr, ExprKind, ObjectItem, StringLiteral},
    text::{Source, Span, TextRange},
};

pub(super) struct Evaluator<'a> {
    pub(super) scope: &'a dyn Scope,
    pub(super) budget: &'a Budget,
    source: &'a Arc<Source>,
    /// The template file that is being rendered.
    template: Option<Arc<Source>>,
    /// This is set while the text of `templatefile` or `templatestring` is rendered.
    inclusion: Option<Inclusion>,
    /// This ends every inclusion in progress, since each may go on to include itself again.
    nests_too_deep: bool,
    /// The variables of the enclosing `for`s, innermost last.
    bindings: Vec<(SmolStr, Value)>,
    trail: Trail,
}

#[derive(Clone, Copy)]
struct Inclusion {
    /// The outermost call, which stands for every place in the included text.
    call: TextRange,
    depth: usize,
    /// Whether the innermost template is that of a `templatestring`.
    is_string: bool,
}

/// What an evaluation met on its way, whether or not it shows in the result.
#[derive(Default)]
struct Trail {
    /// An unknown that may have made the evaluation fail.
    doubt: Option<Unknown>,
    saw_secret: bool,
    /// The first type error in a branch that an unknown value may choose.
    branch_error: Option<Error>,
}

impl<'a> Evaluator<'a> {
    pub(super) fn new(source: &'a Arc<Source>, scope: &'a dyn Scope) -> Evaluator<'a> {
        let (budget, trail) = (scope.budget(), Trail::default());
        Evaluator {
            scope,
            budget,
            source,
            template: None,
            inclusion: None,
            nests_too_deep: false,
            bindings: Vec::new(),
            trail,
        }
    }

    pub(super) fn conclude(mut self, expr: &Expr) -> (Result<Value>, Option<Error>) {
        let result = self.evaluate(expr);
        let Trail { saw_secret, branch_error, .. } = self.trail;
        (result.map_err(|it| if saw_secret { it.without_values() } else { it }), branch_error)
    }

    pub(super) fn evaluate(&mut self, expr: &Expr) -> Result<Value> {
        let attempt = self.budget.descend().and_then(|_level| self.attempt(expr));
        let value = self.settle(attempt, Type::Dynamic, expr.range)?;
        if let Data::Unknown(unknown) = &value.data
            && unknown.handle.is_none()
        {
            self.doubt(&unknown.cause);
        }
        self.trail.saw_secret |= value.is_secret();
        Ok(value)
    }

    fn attempt(&mut self, expr: &Expr) -> Attempt<Value> {
        match &expr.kind {
            ExprKind::Missing => Err(Stop::Unknown(self.blame(Reason::SyntaxError, expr.range))),
            ExprKind::Null => Ok(Value::null()),
            ExprKind::Bool(value) => Ok(Value::bool(*value)),
            ExprKind::Number(text) => self.number(text),
            ExprKind::String(literal) => self.string(literal, self.inclusion.is_none()),
            ExprKind::Template(parts) => self.template(parts, expr.range),
            ExprKind::Wrapped(inner) => self.evaluate(inner).map_err(Stop::Error),
            ExprKind::Variable { root, steps } => self.variable(root, steps),
            ExprKind::Traversal { base, steps } => self.traversal(base, steps),
            ExprKind::Tuple(elements) => self.tuple(elements),
            ExprKind::Object(items) => self.object(items, expr.range),
            ExprKind::Call(call) => self.call(call, expr.range),
            ExprKind::Unary { operator, operand } => self.unary(*operator, operand),
            ExprKind::Binary { first, rest } => self.binary(first, rest),
            ExprKind::Conditional { condition, then, otherwise } => {
                self.conditional(condition, then, otherwise, expr.range)
            }
            ExprKind::For(comprehension) => self.comprehension(comprehension, expr.range),
        }
    }

    fn number(&self, text: &str) -> Attempt<Value> {
        let value = Value::from(Number::parse(text)?);
        self.budget.walk(value.bytes())?;
        Ok(value)
    }

    fn string(&self, literal: &StringLiteral, is_literal: bool) -> Attempt<Value> {
        self.budget.spend(literal.value.len() / 512)?;
        let value = if literal.value.is_ascii() {
            Data::String(Arc::clone(&literal.value)).into()
        } else {
            self.budget.admit(Value::string(&literal.value))?
        };
        let written = |span| Origin::Written { span, spelling: literal.spelling, is_literal };
        Ok(Value { origin: self.written_at(literal.content).map(written), ..value })
    }

    fn tuple(&mut self, elements: &[Expr]) -> Attempt<Value> {
        check_element_count(elements.len())?;
        let elements: Vec<Value> = elements.iter().map(|it| self.evaluate(it)).try_collect()?;
        self.budget.admit(Value::tuple(elements))
    }

    fn object(&mut self, items: &[ObjectItem], range: TextRange) -> Attempt<Value> {
        let (mut entries, mut marks, mut pending) = (Entries::new(), Marks::default(), None);
        for item in items {
            let key = self.evaluate_as(&item.key, &Type::String)?;
            let value = self.evaluate(&item.value)?;
            marks |= key.marks;
            match key.as_text() {
                Ok(name) => _ = entries.insert(name.into(), value),
                Err(stop @ Stop::Error(_)) => return Err(stop),
                Err(stop) => _ = pending.get_or_insert(stop),
            }
        }
        let object =
            pending.map_or_else(|| self.budget.admit(Data::Object(entries.into()).into()), Err);
        Ok(self.settle(object, Type::Dynamic, range)?.marked(marks))
    }

    fn evaluate_as(&mut self, expr: &Expr, ty: &Type) -> Result<Value> {
        let value = self.evaluate(expr)?;
        if let Data::Unknown(unknown) = &value.data
            && self.scope.is_validating()
            && unknown.object_handle().is_none()
        {
            return Ok(Value::unknown(unknown.cause.clone(), ty.clone()).marked(value.marks));
        }
        self.convert(&value, ty, expr.range)
    }

    pub(super) fn convert(&mut self, value: &Value, ty: &Type, range: TextRange) -> Result<Value> {
        let converted = self.budget.walk(value.bytes()).and_then(|()| value.cast(ty));
        let converted = converted.map_err(|stop| match stop {
            Stop::Error(error @ Error { kind: ErrorKind::Other, .. })
                if !value.ty().may_convert(ty) =>
            {
                Error { kind: ErrorKind::WrongType, ..error }.into()
            }
            stop => stop,
        });
        let marks =
            if converted.is_ok() { Marks::default() } else { value.deep_marks().as_taint() };
        let converted = self.settle(converted, ty.clone(), range)?;
        self.doubt_unknowns_in(&converted);
        Ok(converted.marked(marks))
    }

    /// Gives an error its place, and makes an unknown of type `ty` of any other stop.
    fn settle(&self, attempt: Attempt<Value>, ty: Type, range: TextRange) -> Result<Value> {
        let cause = match attempt {
            Ok(value) => return Ok(value),
            Err(Stop::Error(error)) => return Err(self.placed(error, range)),
            Err(Stop::Unknown(cause)) => cause,
            Err(Stop::Unsupported) => self.blame(Reason::Unsupported, range),
            Err(Stop::Over(limit)) => {
                self.budget.record(limit, &self.span(range));
                self.blame(Reason::OverLimit, range)
            }
        };
        Ok(Value::unknown(cause, ty))
    }

    /// Gives an error its place, unless it has one.
    fn placed(&self, error: Error, range: TextRange) -> Error {
        if error.span.is_some() {
            return error;
        }
        let in_template = error.in_template.or_else(|| Some(self.template.as_ref()?.span(range)));
        Error { span: Some(self.span(range)), in_template, ..error }
    }

    fn evaluate_apart(&mut self, expr: &Expr) -> (Result<Value>, Trail) {
        self.apart(|this| this.evaluate(expr))
    }

    /// Runs `work` with a fresh trail, and returns that trail separately.
    fn apart<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> (T, Trail) {
        let outer = std::mem::take(&mut self.trail);
        let result = work(self);
        (result, std::mem::replace(&mut self.trail, outer))
    }

    /// Notes an error that comes only if an unknown value leads to it.
    fn survive(&mut self, error: &Error) {
        if error.is_of_types() {
            self.trail.branch_error.get_or_insert_with(|| error.clone());
        }
    }

    fn doubt(&mut self, cause: &Unknown) {
        self.trail.doubt.get_or_insert_with(|| cause.clone());
    }

    fn doubt_unknowns_in(&mut self, value: &Value) {
        if self.trail.doubt.is_none() {
            self.trail.doubt = value.find_unknown(&|it| it.handle.is_none()).cloned();
        }
    }

    pub(super) fn span(&self, range: TextRange) -> Span {
        self.source.span(self.inclusion.map_or(range, |inclusion| inclusion.call))
    }

    /// Unlike [`Evaluator::span`], this gives the place in the template file. It is `None` in the
    /// text of a `templatestring`.
    fn written_at(&self, range: TextRange) -> Option<Span> {
        let source = if self.inclusion.is_some() { self.template.as_ref()? } else { self.source };
        Some(source.span(range))
    }

    fn blame(&self, reason: Reason, range: TextRange) -> Unknown {
        let span = self.span(range);
        Unknown::new(reason, excerpt(&span), Some(span))
    }
}

/// The start of an expression's text, to name it in a message. It ends before any string, which may
/// be a secret.
pub(crate) fn excerpt(span: &Span) -> SmolStr {
    let text = span.text();
    let start = &text[..text.floor_char_boundary(48)];
    let start = &start[..start.find(['\r', '\n', '"']).unwrap_or(start.len())];
    if start.len() == text.len() { text.into() } else { format_smolstr!("{}…", start.trim_end()) }
}
