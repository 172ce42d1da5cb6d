//! Conversion of a value to a type.

use std::sync::Arc;

use itertools::Itertools;

use super::{
    Attempt, Data, Entries, Error, ErrorKind, Number, Placeholder, Result, Stop, Type, Value,
    compare, fail, types::unify,
};
use crate::certainty::{Reason, Unknown};

impl Value {
    pub(crate) fn convert(&self, to: &Type) -> Result<Value> {
        self.or_unknown(self.cast(to), to)
    }

    /// Settles an attempt to convert this value, where there is no expression to blame.
    pub(super) fn or_unknown(&self, attempt: Attempt<Value>, to: &Type) -> Result<Value> {
        let because = |reason| Unknown::new(reason, "type conversion", self.literal().cloned());
        let cause = match attempt {
            Ok(value) => return Ok(value),
            Err(Stop::Error(error)) => return Err(error),
            Err(Stop::Unknown(cause)) => cause,
            Err(Stop::Unsupported) => because(Reason::Unsupported),
            Err(Stop::Over(_)) => because(Reason::OverLimit),
        };
        Ok(Value::unknown(cause, to.clone()).marked(self.marks | self.deep_marks().as_taint()))
    }

    /// Whether the value has the type `to`, as far as can be told without visiting its elements.
    pub(super) fn needs_no_cast(&self, to: &Type) -> bool {
        match (&self.data, to) {
            (_, Type::Dynamic)
            | (Data::String(_), Type::String | Type::Open)
            | (Data::Unknown(Placeholder { ty: Type::String, .. }), Type::String)
            | (Data::Number(_), Type::Number)
            | (Data::Bool(_), Type::Bool) => true,
            (Data::List(from, _), Type::List(to))
            | (Data::Set(from, _), Type::Set(to))
            | (Data::Map(from, _), Type::Map(to)) => from == &**to,
            _ => false,
        }
    }

    pub(super) fn cast(&self, to: &Type) -> Attempt<Value> {
        let converted = match (&self.data, to) {
            _ if self.needs_no_cast(to) => return Ok(self.clone()),
            (_, Type::Open) => self.widen()?,
            (Data::Unknown(unknown), _)
                if let Some(handle) = unknown.object_handle()
                    && !to.is_mapping() =>
            {
                let message = format!("{} is required, not an object", to.noun());
                return Err(Error::of(ErrorKind::WholeObject(handle), message).into());
            }
            (Data::Unknown(unknown), _) if unknown.ty.may_convert(to) => cast_unknown(unknown, to),
            (Data::Null(from), _) if from.may_convert(to) => Data::Null(fill_in(to, from)).into(),
            (Data::Bool(value), Type::String) => Value::string(&value.to_string()),
            (Data::Number(number), Type::String) => Value::string(&number.to_string()),
            (Data::String(text), Type::Number) => Number::parse(text)?.into(),
            (Data::String(text), Type::Bool) => match &**text {
                "true" | "1" => Value::bool(true),
                "false" | "0" => Value::bool(false),
                _ => {
                    return fail(
                        "a bool is required, and this string is neither \"true\" nor \"false\"",
                    );
                }
            },
            (Data::Tuple(elements), Type::Tuple(types)) if elements.len() == types.len() => {
                let elements = elements.iter().zip(&**types).map(|(it, ty)| it.cast(ty));
                Data::Tuple(elements.try_collect()?).into()
            }
            (Data::List(Type::Open, _), Type::Tuple(_)) => return Err(Stop::Unsupported),
            (_, Type::List(element)) if self.is_sequence() => {
                let (element, elements) =
                    self.cast_elements(self.as_sequence()?.iter(), element, to)?;
                Value::list(element, elements)
            }
            (Data::Tuple(all) | Data::List(_, all) | Data::Set(_, all), Type::Set(element)) => {
                let (element, members) = self.cast_elements(all.iter(), element, to)?;
                members.iter().try_for_each(|it| it.check_free_of(compare::is_negative_zero))?;
                compare::set_of(element, members)
            }
            (Data::Object(entries) | Data::Map(_, entries), Type::Map(element)) => {
                let (element, values) = self.cast_elements(entries.values(), element, to)?;
                Data::Map(element, Arc::new(entries.keys().cloned().zip(values).collect())).into()
            }
            (Data::Object(entries) | Data::Map(_, entries), Type::Object(types)) => {
                let attributes = types.iter().map(|(name, ty)| match entries.get(name) {
                    Some(value) => {
                        Ok((name.clone(), value.cast(ty).map_err(|it| in_attribute(name, it))?))
                    }
                    None => fail(format!("the attribute `{name}` is missing")),
                });
                Value::object(attributes.collect::<Attempt<Entries>>()?)
            }
            (Data::Null(from) | Data::Unknown(Placeholder { ty: from, .. }), _) => {
                return fail(format!("{} is required, not {}", to.noun(), from.noun()));
            }
            _ => return self.mismatch(to.noun()),
        };
        Ok(converted.marked(self.marks))
    }

    /// The elements of this collection converted to `element`, and the type they then share.
    fn cast_elements<'a>(
        &self,
        elements: impl Iterator<Item = &'a Value>,
        element: &Type,
        to: &Type,
    ) -> Attempt<(Type, Vec<Value>)> {
        let from = match &self.data {
            Data::List(from, _) | Data::Set(from, _) | Data::Map(from, _) => Some(from),
            _ => None,
        };
        if from.is_some_and(|from| !from.may_convert(element)) {
            return self.mismatch(&format!("{} of another element type", to.noun()));
        }
        let elements: Vec<Value> = elements.map(|it| it.cast(element)).try_collect()?;
        match from {
            Some(from)
                if *element == Type::Dynamic && (*from != Type::Open || elements.is_empty()) =>
            {
                Ok((from.clone(), elements))
            }
            Some(Type::Open) if elements.is_empty() => Ok((element.opened(), elements)),
            _ if elements.is_empty() || !element.mentions(&Type::Dynamic) => {
                Ok((element.clone(), elements))
            }
            _ => to_common_type(elements, element, to),
        }
    }

    /// What remains known of a value that is unified with one of an unknown type.
    fn widen(&self) -> Attempt<Value> {
        Ok(match &self.data {
            Data::Unknown(unknown) if matches!(unknown.ty, Type::Dynamic | Type::String) => {
                self.clone()
            }
            Data::Unknown(unknown) => Value::unknown(unknown.cause.clone(), Type::Dynamic),
            Data::Null(Type::String) | Data::List(Type::String, _) | Data::Map(Type::String, _) => {
                self.clone()
            }
            Data::Null(_) => Data::Null(Type::Open).into(),
            Data::List(..) => self.cast(&Type::list(Type::Open))?,
            Data::Object(_) | Data::Map(..) => self.cast(&Type::map(Type::Open))?,
            // A number or bool may become a string, a tuple a set, and a set a list.
            _ => {
                let cause = Unknown::new(Reason::Unsupported, "type conversion", None);
                Value::unknown(cause, Type::Dynamic).marked(self.deep_marks().as_taint())
            }
        })
    }
}

fn cast_unknown(unknown: &Placeholder, to: &Type) -> Value {
    if unknown.ty == *to {
        return Data::Unknown(unknown.clone()).into();
    }
    // The engines see an object with known parts where we have a handle.
    let is_whole_object = unknown.object_handle().is_some();
    let cause = if is_whole_object { unknown.cause.derived() } else { unknown.cause.clone() };
    Value::unknown(cause, to.clone())
}

/// The type of a null of type `from` after conversion, which `from` decides where `to` says `any`.
fn fill_in(to: &Type, from: &Type) -> Type {
    match (to, from.element()) {
        (Type::Dynamic, _) => from.clone(),
        _ if *from == Type::Dynamic || from == to => to.clone(),
        (Type::List(to), Some(from)) => Type::list(fill_in(to, from)),
        (Type::Set(to), Some(from)) => Type::set(fill_in(to, from)),
        (Type::Map(to), Some(from)) => Type::map(fill_in(to, from)),
        _ => to.opened(),
    }
}

/// Settles the `any` in the `element` type of the collection type `to`.
fn to_common_type(elements: Vec<Value>, element: &Type, to: &Type) -> Attempt<(Type, Vec<Value>)> {
    let types = elements.iter().map(Value::ty).dedup().collect_vec();
    if let [only] = &types[..]
        && !only.mentions(&Type::Open)
    {
        return Ok((only.clone(), elements));
    }
    if matches!(to, Type::Set(_)) && *element != Type::Dynamic {
        return Err(Stop::Unsupported);
    }
    let mut common = unify(&types)?;
    if common == Type::Dynamic {
        // The elements mix bare nulls with collections, which only a map accepts.
        if !matches!(to, Type::Map(_)) {
            return fail("the elements have no common type");
        }
        let others = types.iter().filter(|&ty| *ty != Type::Dynamic);
        common = others.dedup().exactly_one().map_err(|_| Stop::Unsupported)?.clone();
    }
    let elements: Vec<Value> = elements.iter().map(|it| it.cast(&common)).try_collect()?;
    if common.mentions(&Type::Dynamic) && elements.iter().any(|it| it.ty() != common) {
        return Err(Stop::Unsupported);
    }
    Ok((common, elements))
}

/// `name` comes from the type, so it is not secret.
fn in_attribute(name: &str, stop: Stop) -> Stop {
    match stop {
        Stop::Error(error) => {
            Error { message: format!("for `{name}`, {}", error.message).into(), ..error }.into()
        }
        stop => stop,
    }
}
