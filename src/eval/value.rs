//! Values and their types.

use std::{collections::BTreeMap, fmt, sync::Arc};

use smol_str::SmolStr;

use super::Result;
use crate::{certainty::Unknown, text::Span};

/// Cheap to clone.
#[derive(Debug, Clone)]
pub(crate) struct Value {
    pub(crate) data: Data,
    pub(crate) marks: Marks,
    /// For a string that is still one literal: the characters between its quotes.
    pub(crate) origin: Option<Span>,
}

#[derive(Debug, Clone)]
pub(crate) enum Data {
    Unknown(Placeholder),
    Null(Type),
    Bool(bool),
    Number(Number),
    /// NFC-normalised.
    String(Arc<str>),
    Tuple(Arc<[Value]>),
    /// The type is that of the elements.
    List(Type, Arc<[Value]>),
    Set(Type, Arc<[Value]>),
    Object(Arc<BTreeMap<SmolStr, Value>>),
    Map(Type, Arc<BTreeMap<SmolStr, Value>>),
}

/// Stands for a value that is not known.
#[derive(Debug, Clone)]
pub(crate) struct Placeholder {
    pub(crate) cause: Unknown,
    pub(crate) ty: Type,
    /// Kept only while the value is passed on unchanged.
    pub(crate) handle: Option<Handle>,
}

/// The scope's name for something that is never null and cannot fail. With [`Type::Dynamic`] it is
/// an object, such as a resource instance, whose attributes the scope gives on demand. With
/// [`Type::String`] it is an identifier, such as an agent's `id`, that the scope wants to
/// recognise later.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Handle(pub(crate) u32);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Marks {
    /// The engines certainly mark this very value as sensitive.
    pub(crate) sensitive: bool,
    pub(crate) ephemeral: bool,
    /// Derived from a marked value, though the engines may not mark it.
    pub(crate) tainted: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Type {
    Dynamic,
    Bool,
    Number,
    String,
    List(Arc<Type>),
    Set(Arc<Type>),
    Map(Arc<Type>),
    Tuple(Arc<[Type]>),
    Object(Arc<BTreeMap<SmolStr, Type>>),
}

#[derive(Debug, Clone)]
pub(crate) struct Number {}

impl Number {
    /// The value, if it is whole and fits.
    pub(crate) fn to_i64(&self) -> Option<i64> {
        todo!()
    }
}

impl Value {
    pub(crate) fn null() -> Value {
        Data::Null(Type::Dynamic).into()
    }

    pub(crate) fn unknown(cause: Unknown, ty: Type) -> Value {
        Data::Unknown(Placeholder { cause, ty, handle: None }).into()
    }

    pub(crate) fn bool(value: bool) -> Value {
        Data::Bool(value).into()
    }

    pub(crate) fn integer(_value: i64) -> Value {
        todo!()
    }

    pub(crate) fn string(_text: &str) -> Value {
        todo!()
    }

    pub(crate) fn tuple(elements: impl IntoIterator<Item = Value>) -> Value {
        Data::Tuple(elements.into_iter().collect()).into()
    }

    pub(crate) fn object(attributes: impl IntoIterator<Item = (SmolStr, Value)>) -> Value {
        Data::Object(Arc::new(attributes.into_iter().collect())).into()
    }

    pub(crate) fn from_json(_json: &serde_json::Value) -> Value {
        todo!()
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self.data, Data::Null(_))
    }

    /// Whether this value, not counting its elements, has any mark.
    pub(crate) fn is_secret(&self) -> bool {
        self.marks != Marks::default()
    }

    /// Adds `marks` to those the value has.
    pub(crate) fn marked(self, _marks: Marks) -> Value {
        todo!()
    }

    /// The first unknown in the value, at any depth.
    pub(crate) fn first_unknown(&self) -> Option<&Unknown> {
        todo!()
    }

    pub(crate) fn convert(&self, _to: &Type) -> Result<Value> {
        todo!()
    }
}

impl From<Data> for Value {
    fn from(data: Data) -> Value {
        Value { data, marks: Marks::default(), origin: None }
    }
}

/// HCL for people to read: cut short when long, with `(sensitive)` and `(unknown)` in place of what
/// must not or cannot be shown.
impl fmt::Display for Value {
    fn fmt(&self, _f: &mut fmt::Formatter<'_>) -> fmt::Result {
        todo!()
    }
}
