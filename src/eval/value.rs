//! Values, known or not, and their marks.

use std::{collections::BTreeMap, ops, sync::Arc};

use smol_str::SmolStr;
use unicode_normalization::UnicodeNormalization;

use super::{
    Attempt, Error, ErrorKind, Number, Stop, Type,
    budget::{self, Limit, MAX_VALUE_BYTES, MAX_VALUE_DEPTH},
    fail,
    origin::Origin,
};
use crate::certainty::{Reason, Unknown};

pub(crate) type Entries = BTreeMap<SmolStr, Value>;

/// A value of the language, which is cheap to clone.
#[derive(Debug, Clone)]
pub(crate) struct Value {
    pub(crate) data: Data,
    pub(crate) marks: Marks,
    /// How a string was made, whether or not it is known.
    pub(super) origin: Option<Origin>,
    pub(crate) summary: Summary,
}

/// Facts about all of a value's `data`, kept so that nothing has to walk shared elements again.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Summary {
    /// Roughly the memory it would take if nothing were shared.
    bytes: u32,
    depth: u16,
    has_unknown: bool,
    inner_marks: Marks,
}

#[derive(Debug, Clone)]
pub(crate) enum Data {
    Unknown(Placeholder),
    Null(Type),
    Bool(bool),
    Number(Number),
    /// The text is NFC-normalised.
    String(Arc<str>),
    Tuple(Arc<[Value]>),
    /// The type is that of the elements.
    List(Type, Arc<[Value]>),
    Set(Type, Arc<[Value]>),
    Object(Arc<Entries>),
    Map(Type, Arc<Entries>),
}

/// Stands for a value that is not known.
#[derive(Debug, Clone)]
pub(crate) struct Placeholder {
    pub(crate) cause: Unknown,
    pub(crate) ty: Type,
    /// The handle is kept only while the value is passed on unchanged.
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
    /// The value is derived from a marked one, though the engines may not mark it.
    pub(crate) tainted: bool,
}

impl Marks {
    /// The marks for a result that the engines may or may not mark.
    pub(super) fn as_taint(self) -> Marks {
        Marks { tainted: self != Marks::default(), ..Marks::default() }
    }
}

impl ops::BitOr for Marks {
    type Output = Marks;

    fn bitor(self, other: Marks) -> Marks {
        Marks {
            sensitive: self.sensitive || other.sensitive,
            ephemeral: self.ephemeral || other.ephemeral,
            tainted: self.tainted || other.tainted,
        }
    }
}

impl ops::BitOrAssign for Marks {
    fn bitor_assign(&mut self, other: Marks) {
        *self = *self | other;
    }
}

impl FromIterator<Marks> for Marks {
    fn from_iter<I: IntoIterator<Item = Marks>>(marks: I) -> Marks {
        marks.into_iter().fold(Marks::default(), ops::BitOr::bitor)
    }
}

impl Placeholder {
    /// Stops an operation that needs the value.
    pub(super) fn stop(&self) -> Stop {
        Stop::Unknown(self.cause.derived())
    }

    /// The handle, if it stands for an object.
    pub(super) fn object_handle(&self) -> Option<Handle> {
        self.handle.filter(|_| self.ty == Type::Dynamic)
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

    pub(crate) fn integer(value: i64) -> Value {
        Number::from(value).into()
    }

    pub(crate) fn string(text: &str) -> Value {
        let is_normal = text.is_ascii() || unicode_normalization::is_nfc(text);
        Data::String(if is_normal { text.into() } else { text.nfc().collect::<String>().into() })
            .into()
    }

    pub(crate) fn tuple(elements: impl IntoIterator<Item = Value>) -> Value {
        Data::Tuple(elements.into_iter().collect()).into()
    }

    pub(crate) fn object(attributes: impl IntoIterator<Item = (SmolStr, Value)>) -> Value {
        Data::Object(Arc::new(attributes.into_iter().collect())).into()
    }

    pub(super) fn list(element: Type, elements: impl IntoIterator<Item = Value>) -> Value {
        Data::List(element, elements.into_iter().collect()).into()
    }

    pub(crate) fn from_json(json: &serde_json::Value) -> Value {
        use serde_json::Value as Json;
        match json {
            Json::Null => Value::null(),
            Json::Bool(value) => Value::bool(*value),
            Json::Number(number) => match Number::parse(&number.to_string()) {
                Ok(number) => number.into(),
                Err(_) => {
                    Value::unknown(Unknown::new(Reason::OverLimit, "number", None), Type::Number)
                }
            },
            Json::String(text) => Value::string(text),
            Json::Array(elements) => Value::tuple(elements.iter().map(Value::from_json)),
            Json::Object(members) => Value::object(
                members.iter().map(|(name, member)| (normal_key(name), Value::from_json(member))),
            ),
        }
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self.data, Data::Null(_))
    }

    /// Whether this value, not counting its elements, has any mark.
    pub(crate) fn is_secret(&self) -> bool {
        self.marks != Marks::default()
    }

    /// Adds `marks` to those the value has.
    pub(crate) fn marked(mut self, marks: Marks) -> Value {
        if marks != Marks::default() {
            self.marks |= marks;
            self.origin.take_if(|it| matches!(it, Origin::Made { .. }));
        }
        self
    }

    /// The marks of the value and of everything in it.
    pub(crate) fn deep_marks(&self) -> Marks {
        self.marks | self.summary.inner_marks
    }

    /// What the value adds to the marks of a collection. Some conversions unmark a null.
    pub(super) fn marks_as_element(&self) -> Marks {
        if self.is_null() { self.marks.as_taint() } else { self.deep_marks() }
    }

    /// Returns the value with its marks changed at every depth.
    pub(super) fn map_marks(&self, change: fn(Marks) -> Marks) -> Value {
        let inner = match self.summary.inner_marks == Marks::default() {
            true => self.clone(),
            false => self.map_children(|child| child.map_marks(change)),
        };
        Value { marks: change(self.marks), ..inner }
    }

    pub(super) fn without_marks(&self) -> Value {
        self.map_marks(|_| Marks::default())
    }

    /// The first unknown in the value, at any depth.
    pub(crate) fn first_unknown(&self) -> Option<&Unknown> {
        self.find_unknown(&|_| true)
    }

    pub(super) fn find_unknown(&self, accept: &impl Fn(&Placeholder) -> bool) -> Option<&Unknown> {
        match &self.data {
            _ if !self.summary.has_unknown => None,
            Data::Unknown(unknown) => accept(unknown).then_some(&unknown.cause),
            data => data.children().find_map(|child| child.find_unknown(accept)),
        }
    }

    /// Stops unless everything in the value is known.
    pub(super) fn wholly_known(&self) -> Attempt<&Value> {
        self.first_unknown().map_or(Ok(self), |cause| Err(Stop::Unknown(cause.derived())))
    }

    /// Stops if the value, or a part at any depth, is something that is not modelled.
    pub(super) fn check_free_of(&self, is_unsupported: fn(&Data) -> bool) -> Attempt<()> {
        if is_unsupported(&self.data) {
            return Err(Stop::Unsupported);
        }
        self.data.children().try_for_each(|child| child.check_free_of(is_unsupported))
    }

    pub(crate) fn ty(&self) -> Type {
        match &self.data {
            Data::Unknown(unknown) => unknown.ty.opened(),
            Data::Null(ty) => ty.clone(),
            Data::Bool(_) => Type::Bool,
            Data::Number(_) => Type::Number,
            Data::String(_) => Type::String,
            Data::Tuple(elements) => Type::Tuple(elements.iter().map(Value::ty).collect()),
            Data::List(element, _) => Type::list(element.clone()),
            Data::Set(element, _) => Type::set(element.clone()),
            Data::Map(element, _) => Type::map(element.clone()),
            Data::Object(attributes) => Type::Object(Arc::new(
                attributes.iter().map(|(name, value)| (name.clone(), value.ty())).collect(),
            )),
        }
    }

    /// Names the kind of value with its article, for messages.
    pub(crate) fn noun(&self) -> &'static str {
        match &self.data {
            Data::Null(_) => "null",
            Data::Tuple(_) => "a tuple",
            Data::Object(_) => "an object",
            _ => self.ty().noun(),
        }
    }

    pub(super) fn as_bool(&self) -> Attempt<bool> {
        match self.data {
            Data::Bool(value) => Ok(value),
            _ => self.mismatch("a bool"),
        }
    }

    pub(super) fn as_number(&self) -> Attempt<&Number> {
        match &self.data {
            Data::Number(number) => Ok(number),
            _ => self.mismatch("a number"),
        }
    }

    pub(super) fn as_i64(&self) -> Attempt<i64> {
        self.as_number()?.to_i64().map_or_else(|| fail("a whole number is required"), Ok)
    }

    pub(super) fn as_text(&self) -> Attempt<&str> {
        match &self.data {
            Data::String(text) => Ok(text),
            _ => self.mismatch("a string"),
        }
    }

    /// The elements of a list or tuple.
    pub(super) fn as_list(&self) -> Attempt<&[Value]> {
        match &self.data {
            Data::Tuple(elements) | Data::List(_, elements) => Ok(elements),
            Data::Set(ty, members) if members.is_empty() && ty.mentions(&Type::Open) => {
                Err(Stop::Unsupported)
            }
            _ => self.mismatch("a list"),
        }
    }

    /// The elements of a list, tuple or set. Unknown members leave a set's order and size open.
    pub(super) fn as_sequence(&self) -> Attempt<&[Value]> {
        match &self.data {
            Data::Set(_, members) if members.len() > 1 => self.wholly_known().map(|_| &members[..]),
            Data::Set(_, members) => Ok(members),
            _ => self.as_list(),
        }
    }

    pub(super) fn as_entries(&self) -> Attempt<&Entries> {
        match &self.data {
            Data::Object(entries) | Data::Map(_, entries) => Ok(entries),
            _ => self.mismatch("a map"),
        }
    }

    pub(super) fn is_sequence(&self) -> bool {
        matches!(self.data, Data::Tuple(_) | Data::List(..) | Data::Set(..))
    }

    /// The keys and values that a `for` goes through.
    pub(super) fn pairs(&self) -> Attempt<Box<dyn Iterator<Item = (Value, &Value)> + '_>> {
        Ok(match &self.data {
            Data::Object(entries) | Data::Map(_, entries) => {
                Box::new(entries.iter().map(|(key, value)| (Value::string(key), value)))
            }
            Data::Set(..) => Box::new(self.as_sequence()?.iter().map(|it| (it.clone(), it))),
            Data::Tuple(elements) | Data::List(_, elements) => {
                Box::new((0..).map(Value::integer).zip(elements.iter()))
            }
            _ => return self.mismatch("a collection"),
        })
    }

    /// The outcome of asking this map or object for a key that it does not have.
    pub(super) fn lacks(&self, key: &str) -> Stop {
        let kind = match &self.data {
            Data::Object(entries) | Data::Map(_, entries) => {
                ErrorKind::NoSuchKey { key: key.into(), entries: Arc::clone(entries) }
            }
            _ => ErrorKind::Other,
        };
        Error::of(kind, "there is no such key or attribute").into()
    }

    /// The outcome of needing `wanted` and getting this value.
    pub(super) fn mismatch<T>(&self, wanted: &str) -> Attempt<T> {
        match &self.data {
            Data::Unknown(unknown) => Err(unknown.stop()),
            _ => fail(format!("{wanted} is required, not {}", self.noun())),
        }
    }

    /// The same kind of collection, unmarked, with each element replaced by one of its type.
    pub(super) fn map_children(&self, change: impl Fn(&Value) -> Value) -> Value {
        let all = |elements: &[Value]| elements.iter().map(&change).collect();
        let each = |entries: &Entries| {
            Arc::new(entries.iter().map(|(key, value)| (key.clone(), change(value))).collect())
        };
        Value::from(match &self.data {
            Data::Tuple(elements) => Data::Tuple(all(elements)),
            Data::List(ty, elements) => Data::List(ty.clone(), all(elements)),
            Data::Set(ty, elements) => Data::Set(ty.clone(), all(elements)),
            Data::Object(entries) => Data::Object(each(entries)),
            Data::Map(ty, entries) => Data::Map(ty.clone(), each(entries)),
            data => data.clone(),
        })
    }

    pub(super) fn bytes(&self) -> usize {
        self.summary.bytes as usize
    }

    /// The memory that the value holds apart from what its elements hold.
    pub(super) fn own_bytes(&self) -> usize {
        self.data.own_bytes()
    }

    pub(super) fn check_size(&self) -> Attempt<()> {
        if let Data::String(text) = &self.data {
            budget::check_string_size(text.len())?;
        }
        Limit::ValueDepth.check(usize::from(self.summary.depth) <= MAX_VALUE_DEPTH)?;
        Limit::ValueSize.check(self.bytes() <= MAX_VALUE_BYTES)
    }
}

/// Keys are normalised like any other string.
pub(super) fn normal_key(name: &str) -> SmolStr {
    if name.is_ascii() { name.into() } else { name.nfc().collect() }
}

impl Data {
    fn children(&self) -> impl Iterator<Item = &Value> {
        let (elements, entries) = match self {
            Data::Tuple(all) | Data::List(_, all) | Data::Set(_, all) => (&all[..], None),
            Data::Object(entries) | Data::Map(_, entries) => (&[][..], Some(entries.values())),
            _ => (&[][..], None),
        };
        elements.iter().chain(entries.into_iter().flatten())
    }

    fn own_bytes(&self) -> usize {
        /// A B-tree's smallest node has room for so many entries.
        const NODE: usize = 11;
        match self {
            Data::String(text) => text.len(),
            // Far above the true size, to stand for the time that its arithmetic takes.
            Data::Number(number) => number.big_bytes() * 64,
            Data::Tuple(all) | Data::List(_, all) | Data::Set(_, all) => size_of_val(&**all),
            Data::Object(entries) | Data::Map(_, entries) if !entries.is_empty() => {
                let keys: usize = entries.keys().map(|key| key.len()).sum();
                keys + entries.len().max(NODE) * size_of::<(SmolStr, Value)>()
            }
            _ => 0,
        }
    }
}

impl Summary {
    fn of_type(ty: &Type) -> Summary {
        let mut summary = Summary::default();
        for part in ty.parts() {
            summary.include(Summary::of_type(part));
            summary.bytes = summary.bytes.saturating_add(size_of::<Value>() as u32);
        }
        summary
    }

    fn include(&mut self, child: Summary) {
        self.bytes = self.bytes.saturating_add(child.bytes);
        self.depth = self.depth.max(child.depth.saturating_add(1));
        self.has_unknown |= child.has_unknown;
    }
}

impl From<Data> for Value {
    fn from(data: Data) -> Value {
        // A type counts where no element stands for it.
        let mut summary = match &data {
            Data::Unknown(unknown) => {
                Summary { has_unknown: true, ..Summary::of_type(&unknown.ty) }
            }
            Data::Null(ty) => Summary::of_type(ty),
            Data::List(ty, all) | Data::Set(ty, all) if all.is_empty() => Summary::of_type(ty),
            Data::Map(ty, entries) if entries.is_empty() => Summary::of_type(ty),
            _ => Summary::default(),
        };
        summary.bytes =
            summary.bytes.saturating_add(data.own_bytes().try_into().unwrap_or(u32::MAX));
        for child in data.children() {
            summary.include(child.summary);
            summary.inner_marks |= child.marks_as_element();
        }
        Value { data, marks: Marks::default(), origin: None, summary }
    }
}

impl From<Number> for Value {
    fn from(number: Number) -> Value {
        Data::Number(number).into()
    }
}
