//! What the engines refuse of an expression.

use std::sync::Arc;

use smol_str::SmolStr;

use super::{Entries, Handle};
use crate::{certainty::Unknown, text::Span};

/// A fault that the engines certainly report, and that `try` and `can` catch.
#[derive(Debug, Clone)]
pub(crate) struct Error {
    pub(crate) kind: ErrorKind,
    /// The message never quotes a value, which may be secret.
    pub(crate) message: SmolStr,
    /// The innermost expression that the error passes through fills this in. For an error in a
    /// template file, it is the outermost call.
    pub(crate) span: Option<Span>,
    /// The place in the template file.
    pub(crate) in_template: Option<Span>,
}

/// What a better message and a fix can be made from. It holds values only where the expression met
/// no secret.
#[derive(Debug, Clone)]
pub(crate) enum ErrorKind {
    /// An index or key was taken of a collection with no elements. Here and in the next three, the
    /// span is the traversal up to and including that step.
    EmptyCollection,
    NoSuchKey {
        key: SmolStr,
        entries: Arc<Entries>,
    },
    OutOfRange {
        length: usize,
    },
    AttributeOfList,
    /// No value of the operand's type would be accepted.
    WrongType,
    /// The object behind a handle was used where one of its attributes should be.
    WholeObject(Handle),
    /// The span is the name.
    UnknownFunction,
    NoSuchFile(SmolStr),
    TemplateSyntax,
    /// A template uses a name that is not among these.
    NotGiven(Arc<Entries>),
    /// What was asked for is [withheld](Unknown::is_withheld).
    Withheld(Unknown),
    Other,
}

impl Error {
    pub(crate) fn withheld(cause: Unknown) -> Error {
        Error::of(ErrorKind::Withheld(cause.clone()), cause.to_string())
    }

    pub(crate) fn new(message: impl Into<SmolStr>) -> Error {
        Error::of(ErrorKind::Other, message)
    }

    pub(crate) fn of(kind: ErrorKind, message: impl Into<SmolStr>) -> Error {
        Error { kind, message: message.into(), span: None, in_template: None }
    }

    /// Whether the error occurs whatever the values are, so that no condition around it can prevent
    /// it.
    pub(super) fn is_of_types(&self) -> bool {
        matches!(
            self.kind,
            ErrorKind::WrongType | ErrorKind::AttributeOfList | ErrorKind::WholeObject(_)
        )
    }

    pub(super) fn without_values(self) -> Error {
        match self.kind {
            ErrorKind::NoSuchKey { .. }
            | ErrorKind::OutOfRange { .. }
            | ErrorKind::NoSuchFile(_) => Error { kind: ErrorKind::Other, ..self },
            _ => self,
        }
    }
}
