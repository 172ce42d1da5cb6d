//! Terraform's expression language: values, types, conversions and functions.
//!
//! The invariant: a known result is what the engines give whatever the unknowns turn out to be,
//! and an [`Error`] is one they certainly give. Everything else is an unknown with a reason.
//! This layer does not know Coder, nor what a name refers to; a [`Scope`] tells it.

mod budget;
mod compare;
mod constraint;
mod convert;
mod display;
mod error;
mod expansion;
mod expression;
mod functions;
#[cfg(any(test, fuzzing))]
pub(crate) mod invariants;
mod memo;
mod number;
mod origin;
mod rendering;
#[cfg(test)]
mod tests;
mod types;
mod value;

use std::sync::Arc;

pub(crate) use budget::Budget;
pub(crate) use constraint::TypeConstraint;
use derive_more::From;
pub(crate) use error::{Error, ErrorKind};
pub(crate) use expansion::{Expansion, Repetition, expand, expand_dynamic};
pub(crate) use expression::excerpt;
pub(crate) use functions::{Signature, call_fault, pattern_flaw, to_json, yaml_flaw};
pub(crate) use memo::ExpressionMemo;
pub(crate) use number::Number;
pub(crate) use rendering::{PieceKind, Rendering};
use smol_str::SmolStr;
pub(crate) use types::Type;
pub(crate) use value::*;

use crate::{
    certainty::{Known, Unknown},
    engine::{Dialect, Engine},
    syntax::{Expr, Ident, Step, TemplateFile},
    text::{Source, Span},
};

/// What an expression needs from the world around it.
pub(crate) trait Scope {
    /// The value that a reference starts with, and how many of `steps` were part of its name: one
    /// for `var.a[0]`. This is not called for the variables of a `for`.
    fn lookup(&self, root: &Ident, steps: &[Step], source: &Arc<Source>) -> Result<(Value, usize)>;

    /// An attribute of the object behind a handle that this scope gave out.
    fn attribute(&self, handle: Handle, name: &str, at: &Span) -> Result<Value>;

    /// The bytes of a file, or `None` if there certainly is none. `path` is as the author gave it.
    fn read_file(&self, path: &str, at: &Span) -> Known<Option<Arc<[u8]>>>;

    fn has_file(&self, path: &str, at: &Span) -> Known<bool> {
        Ok(self.read_file(path, at)?.is_some())
    }

    /// The file as a template, or `None` if there certainly is none.
    fn read_template(&self, path: &str, at: &Span) -> Known<Option<Arc<TemplateFile>>> {
        let parse =
            |bytes: Arc<[u8]>| TemplateFile::parse(Source::from_bytes(path, bytes.to_vec()));
        Ok(self.read_file(path, at)?.map(parse).map(Arc::new))
    }

    /// The regular files in and below a folder, relative to it and with `/`.
    fn list_files(&self, folder: &str, at: &Span) -> Known<Vec<String>>;

    /// Whether our unknowns are unknown to the engine too, as when it validates. It then accepts
    /// much that would fail for every value of those unknowns.
    fn is_validating(&self) -> bool {
        false
    }

    /// Why a function of the engines gives no value here.
    fn lacks_function(&self, _name: &str) -> Option<crate::certainty::Reason> {
        None
    }

    fn dialect(&self) -> Dialect;

    fn budget(&self) -> &Budget;
}

/// `source` is the file that `expr` was parsed from.
pub(crate) fn evaluate(expr: &Expr, source: &Arc<Source>, scope: &dyn Scope) -> Result<Value> {
    evaluate_with_branches(expr, source, scope).0
}

/// Evaluates, and also returns the first type error in a branch that an unknown value may choose.
fn evaluate_with_branches(
    expr: &Expr,
    source: &Arc<Source>,
    scope: &dyn Scope,
) -> (Result<Value>, Option<Error>) {
    expression::Evaluator::new(source, scope).conclude(expr)
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

type Attempt<T> = std::result::Result<T, Stop>;

/// Why an operation gave no value. All but an error become an unknown at the nearest expression.
#[derive(Debug, From)]
enum Stop {
    #[from]
    Error(Error),
    /// The result depends on this unknown.
    Unknown(Unknown),
    /// What the engines do here is not modelled, or they disagree.
    Unsupported,
    Over(budget::Limit),
}

fn fail<T>(message: impl Into<SmolStr>) -> Attempt<T> {
    Err(Error::new(message).into())
}

fn refused_only_by(engine: Engine, dialect: Dialect, why: &str) -> Attempt<()> {
    match dialect {
        Dialect::Either => Err(Stop::Unsupported),
        Dialect::Only(only) if only == engine => fail(why),
        Dialect::Only(_) => Ok(()),
    }
}
