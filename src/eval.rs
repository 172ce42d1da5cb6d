//! Terraform's expression language: values, types, conversions and functions.
//!
//! The invariant: a known result is what the engines give whatever the unknowns turn out to be,
//! and an [`Error`] is one they certainly give. Everything else is an unknown with a reason.
//! This layer does not know Coder, nor what a name refers to; a [`Scope`] tells it.

mod value;

use std::sync::Arc;

use smol_str::SmolStr;
pub(crate) use value::*;

use crate::{
    address::InstanceKey,
    certainty::{Known, Unknown},
    engine::Dialect,
    syntax::{Expr, Ident, Step},
    text::{Source, Span},
};

/// What an expression needs from the world around it.
pub(crate) trait Scope {
    /// The value that a reference starts with, and how many of `steps` were part of its name:
    /// one for `var.a[0]`. Not asked for the variables of a `for`.
    fn lookup(&self, root: &Ident, steps: &[Step], source: &Arc<Source>) -> Result<(Value, usize)>;

    /// An attribute of the object behind a handle that this scope gave out.
    fn attribute(&self, handle: Handle, name: &str, at: &Span) -> Result<Value>;

    /// The bytes of a file, or `None` if there certainly is none. `path` is as the author gave it.
    fn read_file(&self, path: &str, at: &Span) -> Known<Option<Arc<[u8]>>>;

    /// The regular files in and below a folder, relative to it and with `/`.
    fn list_files(&self, folder: &str, at: &Span) -> Known<Vec<String>>;

    fn dialect(&self) -> Dialect;

    fn budget(&self) -> &Budget;
}

/// `source` is the file that `expr` was parsed from.
pub(crate) fn evaluate(_expr: &Expr, _source: &Arc<Source>, _scope: &dyn Scope) -> Result<Value> {
    todo!()
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// A fault that the engines certainly report, and that `try` and `can` catch.
#[derive(Debug, Clone)]
pub(crate) struct Error {
    pub(crate) kind: ErrorKind,
    /// Never quotes a value, which may be secret.
    pub(crate) message: SmolStr,
    /// Filled in by the innermost expression that the error passes through.
    pub(crate) span: Option<Span>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ErrorKind {
    /// An index or key was taken of a collection with no elements. The span is the traversal up
    /// to and including that step.
    EmptyCollection,
    Other,
}

impl Error {
    pub(crate) fn new(message: impl Into<SmolStr>) -> Error {
        Error { kind: ErrorKind::Other, message: message.into(), span: None }
    }
}

/// Bounds the steps, depth and value size of one whole evaluation. Past a bound, results are
/// unknown rather than errors, so that `try` cannot hide the refusal.
#[derive(Debug, Default)]
pub(crate) struct Budget {}

impl Budget {
    /// The first bound that was passed, such as "10,000,000 evaluation steps", and where.
    pub(crate) fn overrun(&self) -> Option<(String, Span)> {
        todo!()
    }
}

/// A variable's `type`, with its `optional()` defaults.
#[derive(Debug)]
pub(crate) struct TypeConstraint {}

impl TypeConstraint {
    pub(crate) fn parse(_expr: &Expr, _source: &Arc<Source>, _scope: &dyn Scope) -> Result<Self> {
        todo!()
    }

    pub(crate) fn ty(&self) -> &Type {
        todo!()
    }

    /// Fills in the defaults and converts.
    pub(crate) fn apply(&self, _value: Value) -> Result<Value> {
        todo!()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Repetition {
    Count,
    ForEach,
    Enabled,
}

#[derive(Debug)]
pub(crate) enum Expansion {
    Count(u64),
    /// Each key with its `each.value`, sorted.
    Keys(Vec<(InstanceKey, Value)>),
    Enabled(bool),
    Unknown(Unknown),
    /// Every engine that may run refuses it. The message says why and what would work.
    Refused(String),
}

/// What the value of a `count`, `for_each` or `enabled` at `at` makes of its block.
pub(crate) fn expand(_: Repetition, _value: &Value, _at: &Span, _: Dialect) -> Expansion {
    todo!()
}

/// The `key` and `value` of each block that a `dynamic` with this `for_each` makes.
pub(crate) fn expand_dynamic(_value: &Value, _at: &Span) -> Known<Vec<(Value, Value)>> {
    todo!()
}
