//! Remembers costly expressions and types across builds and edits, with what each read from its
//! scope.
//!
//! Evaluation is a function of the expression and of the scope's answers. So a value is reused only
//! after the same questions were asked again, in the same order, and got identical answers. Asking
//! also lets the scope note what the value rests on.

mod likeness;
mod recorder;
#[cfg(test)]
mod tests;

use std::sync::{Arc, PoisonError, RwLock};

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use self::{likeness::Likeness, recorder::Recorder};
use super::{
    Error, Handle, Result, Scope, TypeConstraint, Value, budget::Cost, constraint::Constrained,
    evaluate_with_branches,
};
use crate::{
    engine::Dialect,
    syntax::{Expr, ExprKind, TemplateFile},
    text::{Source, Span, TextRange},
};

/// A shorter expression is seldom worth the lookup.
const MIN_LENGTH: u32 = 48;
/// A value is kept if it took this many steps for each read, and for three more.
const MIN_STEPS_PER_READ: usize = 6;
const MAX_VALUE_BYTES: usize = 1 << 20;
/// This is enough for the builds that differ in what they give one expression.
const MAX_TRACES: usize = 4;

#[derive(Debug, Default)]
pub(crate) struct ExpressionMemo {
    values: Traces<Value>,
    types: Traces<Arc<Constrained>>,
}

/// The traces of each expression, the newest first.
#[derive(Debug)]
struct Traces<T>(RwLock<FxHashMap<Key, Newest<T>>>);

type Newest<T> = Arc<[Arc<Trace<T>>]>;

/// The addresses of an expression and of its source, and its range.
type Key = (usize, usize, TextRange);

/// One evaluation that gave a wholly known result.
#[derive(Debug)]
struct Trace<T> {
    /// While this is held, no other source has the key's address.
    source: Arc<Source>,
    dialect: Dialect,
    reads: Vec<Read>,
    /// This leaves out what the scope spent on its answers.
    cost: Cost,
    result: T,
}

/// A question to the scope, with its answer.
#[derive(Debug)]
enum Read {
    /// `root` is the address of the reference's first name, and `length` counts the steps taken.
    Reference {
        root: usize,
        length: usize,
        value: Value,
    },
    Attribute {
        handle: Handle,
        name: SmolStr,
        at: Span,
        value: Value,
    },
    File {
        path: SmolStr,
        at: Span,
        bytes: Arc<[u8]>,
    },
    Template {
        path: SmolStr,
        at: Span,
        file: Arc<TemplateFile>,
    },
    /// The scope has the function.
    Function(SmolStr),
    IsValidating(bool),
}

impl ExpressionMemo {
    /// Gives what [`evaluate_with_branches`] would.
    pub(crate) fn evaluate(
        &self,
        expr: &Expr,
        source: &Arc<Source>,
        scope: &dyn Scope,
    ) -> (Result<Value>, Option<Error>) {
        let is_plain = matches!(expr.kind, ExprKind::String(_) | ExprKind::Variable { .. });
        if is_plain || is_short(expr) {
            return evaluate_with_branches(expr, source, scope);
        } else if let Some(value) = self.values.recall(expr, source, scope) {
            return (Ok(value), None);
        }
        let (outcome, trace) =
            Trace::of(source, scope, |it| evaluate_with_branches(expr, source, it));
        if let ((Ok(value), None), Some(trace)) = (&outcome, trace)
            && trace.cost.steps >= MIN_STEPS_PER_READ * (trace.reads.len() + 3)
            && value.first_unknown().is_none()
            && value.bytes() <= MAX_VALUE_BYTES
        {
            self.values.keep(expr, trace.giving(value.clone()));
        }
        outcome
    }

    /// Gives what [`TypeConstraint::parse`] would.
    pub(crate) fn type_constraint(
        &self,
        expr: &Expr,
        source: &Arc<Source>,
        scope: &dyn Scope,
    ) -> Result<TypeConstraint> {
        if is_short(expr) {
            return TypeConstraint::parse(expr, source, scope);
        } else if let Some(shape) = self.types.recall(expr, source, scope) {
            return Ok(TypeConstraint::new(shape, source.span(expr.range), scope));
        }
        let (parsed, trace) =
            Trace::of(source, scope, |it| TypeConstraint::parse(expr, source, it));
        // A default that reads anything may be unknown.
        if let (Ok(constraint), Some(trace)) = (&parsed, trace.filter(|it| it.reads.is_empty())) {
            self.types.keep(expr, trace.giving(Arc::clone(&constraint.shape)));
        }
        parsed
    }
}

fn is_short(expr: &Expr) -> bool {
    expr.range.len() < MIN_LENGTH.into()
}

fn key_of(expr: &Expr, source: &Source) -> Key {
    (address_of(expr), address_of(source), expr.range)
}

impl<T> Default for Traces<T> {
    fn default() -> Self {
        Traces(RwLock::default())
    }
}

impl<T: Clone> Traces<T> {
    fn recall(&self, expr: &Expr, source: &Source, scope: &dyn Scope) -> Option<T> {
        // The scope may evaluate other expressions, so the lock is let go first.
        let key = key_of(expr, source);
        let known = self.0.read().unwrap_or_else(PoisonError::into_inner).get(&key).cloned()?;
        known.iter().find(|it| it.holds_in(scope, expr)).map(|it| it.result.clone())
    }

    fn keep(&self, expr: &Expr, trace: Trace<T>) {
        let mut all = self.0.write().unwrap_or_else(PoisonError::into_inner);
        let known = all.entry(key_of(expr, &trace.source)).or_default();
        *known =
            [Arc::new(trace)].into_iter().chain(known.iter().cloned()).take(MAX_TRACES).collect();
    }
}

impl Trace<()> {
    /// Does `work` with a stand-in for `scope`. There is no trace of what cannot be repeated.
    fn of<R>(
        source: &Arc<Source>,
        scope: &dyn Scope,
        work: impl FnOnce(&dyn Scope) -> R,
    ) -> (R, Option<Self>) {
        let recorder = Recorder::new(scope);
        let (outcome, cost) = scope.budget().measure(|| work(&recorder));
        let reads = recorder.reads().filter(|_| !scope.budget().is_overrun());
        let (source, dialect) = (Arc::clone(source), scope.dialect());
        (outcome, reads.map(|reads| Trace { source, dialect, reads, cost, result: () }))
    }

    fn giving<T>(self, result: T) -> Trace<T> {
        let Trace { source, dialect, reads, cost, result: () } = self;
        Trace { source, dialect, reads, cost, result }
    }
}

impl<T> Trace<T> {
    /// If it does, the budget has been charged as for the evaluation.
    fn holds_in(&self, scope: &dyn Scope, expr: &Expr) -> bool {
        let Ok(_level) = scope.budget().descend() else { return false };
        let mut references = FxHashMap::default();
        if self.reads.iter().any(|it| matches!(it, Read::Reference { .. })) {
            expr.for_each_part(&mut |part| {
                if let ExprKind::Variable { root, steps } = &part.kind {
                    references.insert(address_of(root), (root, &steps[..]));
                }
            });
        }
        let mut likeness = Likeness::within(self.cost);
        let holds = |read: &Read| match read {
            Read::Reference { root, length, value } => references
                .get(root)
                .and_then(|(root, steps)| scope.lookup(root, steps, &self.source).ok())
                .is_some_and(|now| now.1 == *length && likeness.of_values(value, &now.0)),
            Read::Attribute { handle, name, at, value } => likeness
                .counterpart(*handle)
                .and_then(|handle| scope.attribute(handle, name, at).ok())
                .is_some_and(|now| likeness.of_values(value, &now)),
            Read::File { path, at, bytes } => {
                matches!(scope.read_file(path, at), Ok(Some(now)) if now == *bytes)
            }
            Read::Template { path, at, file } => {
                matches!(scope.read_template(path, at), Ok(Some(now)) if Arc::ptr_eq(&now, file))
            }
            Read::Function(name) => scope.lacks_function(name).is_none(),
            Read::IsValidating(then) => scope.is_validating() == *then,
        };
        self.dialect == scope.dialect()
            && self.reads.iter().all(holds)
            && scope.budget().repay(self.cost)
    }
}

fn address_of<T>(item: &T) -> usize {
    std::ptr::from_ref(item).addr()
}
