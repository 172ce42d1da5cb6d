//! Types, which of them convert to which, and the common type of several.

use std::{collections::BTreeMap, sync::Arc};

use itertools::Itertools;
use smol_str::SmolStr;

use super::{Attempt, Stop, fail};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    /// `any` in a constraint, and the type of a bare `null`.
    Dynamic,
    /// A type that the real run knows and we do not. A list or an empty set of these may really be a
    /// tuple, and a map an object.
    Open,
    Bool,
    Number,
    String,
    List(Arc<Type>),
    Set(Arc<Type>),
    Map(Arc<Type>),
    Tuple(Arc<[Type]>),
    Object(Arc<BTreeMap<SmolStr, Type>>),
}

/// Prints the type as a `type` argument spells it.
impl std::fmt::Display for Type {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Type::Dynamic | Type::Open => write!(f, "any"),
            Type::Bool => write!(f, "bool"),
            Type::Number => write!(f, "number"),
            Type::String => write!(f, "string"),
            Type::List(it) => write!(f, "list({it})"),
            Type::Set(it) => write!(f, "set({it})"),
            Type::Map(it) => write!(f, "map({it})"),
            Type::Tuple(all) => write!(f, "tuple([{}])", all.iter().format(", ")),
            Type::Object(all) => {
                let attributes = all.iter().map(|(name, ty)| format!("{name} = {ty}"));
                write!(f, "object({{ {} }})", attributes.format(", "))
            }
        }
    }
}

impl Type {
    /// The names that a type constraint is written with.
    pub(crate) const WORDS: [&str; 10] =
        ["string", "number", "bool", "list", "map", "set", "object", "tuple", "optional", "any"];

    pub(crate) fn list(element: Type) -> Type {
        Type::List(Arc::new(element))
    }

    pub(crate) fn set(element: Type) -> Type {
        Type::Set(Arc::new(element))
    }

    pub(crate) fn map(element: Type) -> Type {
        Type::Map(Arc::new(element))
    }

    pub(crate) fn is_primitive(&self) -> bool {
        matches!(self, Type::Bool | Type::Number | Type::String)
    }

    pub(super) fn is_sequence(&self) -> bool {
        matches!(self, Type::List(_) | Type::Set(_) | Type::Tuple(_))
    }

    pub(super) fn is_mapping(&self) -> bool {
        matches!(self, Type::Map(_) | Type::Object(_))
    }

    pub(crate) fn element(&self) -> Option<&Type> {
        match self {
            Type::List(element) | Type::Set(element) | Type::Map(element) => Some(element),
            _ => None,
        }
    }

    /// The types directly inside this one.
    pub(super) fn parts(&self) -> impl Iterator<Item = &Type> {
        let (elements, attributes) = match self {
            Type::Tuple(elements) => (&elements[..], None),
            Type::Object(attributes) => (&[][..], Some(attributes.values())),
            _ => (self.element().map_or(&[][..], std::slice::from_ref), None),
        };
        elements.iter().chain(attributes.into_iter().flatten())
    }

    pub(super) fn mentions(&self, part: &Type) -> bool {
        self == part || self.parts().any(|it| it.mentions(part))
    }

    /// Replaces each `Dynamic` with `Open`, which gives the type of some value that meets this
    /// constraint.
    pub(super) fn opened(&self) -> Type {
        match self {
            Type::Dynamic => Type::Open,
            _ if !self.mentions(&Type::Dynamic) => self.clone(),
            Type::List(element) => Type::list(element.opened()),
            Type::Set(element) => Type::set(element.opened()),
            Type::Map(element) => Type::map(element.opened()),
            Type::Tuple(elements) => Type::Tuple(elements.iter().map(Type::opened).collect()),
            Type::Object(attributes) => Type::Object(Arc::new(
                attributes.iter().map(|(name, ty)| (name.clone(), ty.opened())).collect(),
            )),
            _ => self.clone(),
        }
    }

    /// What can be said of a value that has one of the two types.
    pub(super) fn or(&self, other: &Type) -> Type {
        match (self, other) {
            _ if self == other => self.clone(),
            (Type::List(_) | Type::Tuple(_), Type::List(_) | Type::Tuple(_)) => {
                Type::list(Type::Open)
            }
            (Type::Set(_), Type::Set(_)) => Type::set(Type::Open),
            (Type::Set(_), Type::Tuple(elements)) if elements.is_empty() => Type::set(Type::Open),
            _ if self.is_mapping() && other.is_mapping() => Type::map(Type::Open),
            _ => Type::Open,
        }
    }

    /// Returns false if no value of this type converts, not even a null.
    pub(super) fn may_convert(&self, to: &Type) -> bool {
        match (self, to) {
            (Type::Dynamic | Type::Open, _) | (_, Type::Dynamic | Type::Open) => true,
            (Type::Bool, Type::Number) | (Type::Number, Type::Bool) => false,
            (Type::Tuple(from), Type::Tuple(to)) => {
                from.len() == to.len() && from.iter().zip(&**to).all(|(a, b)| a.may_convert(b))
            }
            (Type::List(from), Type::Tuple(_)) => **from == Type::Open,
            (Type::Object(from), Type::Object(to)) => {
                to.iter().all(|(name, to)| from.get(name).is_some_and(|it| it.may_convert(to)))
            }
            (Type::Map(from), Type::Object(to)) => to.values().all(|to| from.may_convert(to)),
            (_, Type::List(to) | Type::Set(to)) if self.is_sequence() => {
                self.parts().all(|from| from.may_convert(to))
            }
            (_, Type::Map(to)) if self.is_mapping() => {
                self.parts().all(|from| from.may_convert(to))
            }
            _ => self.is_primitive() && to.is_primitive(),
        }
    }

    /// Names the type with its article, for messages.
    pub(crate) fn noun(&self) -> &'static str {
        match self {
            Type::Dynamic | Type::Open => "a value",
            Type::Bool => "a bool",
            Type::Number => "a number",
            Type::String => "a string",
            Type::List(_) => "a list",
            Type::Set(_) => "a set",
            Type::Map(_) => "a map",
            Type::Tuple(_) => "a tuple",
            Type::Object(_) => "an object",
        }
    }
}

/// The type that the engines convert all of `types` to, as for the arms of a conditional.
pub(super) fn unify<'a>(types: impl IntoIterator<Item = &'a Type>) -> Attempt<Type> {
    let mut types: Vec<&Type> = types.into_iter().dedup().collect();
    if let [only] = types[..] {
        return Ok(only.clone());
    }
    let (has_open, has_dynamic) = (types.contains(&&Type::Open), types.contains(&&Type::Dynamic));
    types.retain(|ty| !matches!(ty, Type::Open | Type::Dynamic));
    let are_primitive = types.iter().all(|ty| ty.is_primitive());

    if are_primitive && types.contains(&&Type::String) {
        Ok(Type::String)
    } else if has_open {
        Ok(Type::Open)
    } else if are_primitive && types.iter().all_equal() {
        Ok(types.first().map_or(Type::Dynamic, |&ty| ty.clone()))
    } else if has_dynamic {
        let are_alike = types.iter().map(|&ty| std::mem::discriminant(ty)).all_equal();
        if are_alike { Ok(Type::Dynamic) } else { Err(Stop::Unsupported) }
    } else if types.iter().all(|ty| ty.is_sequence()) {
        unify_sequences(&types)
    } else if types.iter().all(|ty| ty.is_mapping()) {
        unify_mappings(&types)
    } else {
        fail("the values have no common type")
    }
}

fn unify_sequences(types: &[&Type]) -> Attempt<Type> {
    let sets = types.iter().filter(|ty| matches!(ty, Type::Set(_))).count();
    if sets == types.len() {
        return unify_parts(types).map(Type::set);
    }
    if sets > 0 {
        return unify_with_sets(types);
    }
    let tuples = types.iter().filter(|ty| matches!(ty, Type::Tuple(_))).count();
    if tuples == types.len() && types.iter().map(|ty| ty.parts().count()).all_equal() {
        return Ok(Type::Tuple(unify_columns(types)?.into()));
    }
    let element = unify_parts(types)?;
    // A tuple that mixes bare nulls with collections does not convert to a list.
    if tuples > 0
        && element.mentions(&Type::Dynamic)
        && !types.iter().flat_map(|ty| ty.parts()).all_equal()
    {
        return Err(Stop::Unsupported);
    }
    Ok(Type::list(element))
}

/// Here the engines make no new type: they take the list's, or else the set's.
fn unify_with_sets(types: &[&Type]) -> Attempt<Type> {
    let has_list = types.iter().any(|ty| matches!(ty, Type::List(_)));
    let candidates = types.iter().filter(|ty| match ty {
        Type::List(_) => true,
        Type::Set(_) => !has_list,
        _ => false,
    });
    let Ok(&chosen) = candidates.dedup().exactly_one() else { return Err(Stop::Unsupported) };
    let mut others = types.iter().filter(|&&ty| ty != chosen);
    if chosen.mentions(&Type::Open) && others.any(|ty| ty.parts().next().is_some()) {
        return Ok(Type::Open);
    }
    let is_plain = |ty: &Type| chosen.element() == Some(ty) || ty.is_primitive();
    let is_sure = !chosen.mentions(&Type::Dynamic)
        || types.iter().flat_map(|ty| ty.parts()).filter(|&ty| *ty != Type::Dynamic).all_equal();
    if (is_sure
        || types.iter().flat_map(|ty| ty.parts()).all(|ty| is_plain(ty) && *ty != Type::Bool))
        && types.iter().all(|ty| ty.may_convert(chosen))
    {
        return Ok(chosen.clone());
    }
    Err(Stop::Unsupported)
}

fn unify_mappings(types: &[&Type]) -> Attempt<Type> {
    if let [Type::Object(first), rest @ ..] = types
        && rest.iter().all(|ty| matches!(ty, Type::Object(it) if it.keys().eq(first.keys())))
    {
        let attributes = first.keys().cloned().zip(unify_columns(types)?);
        return Ok(Type::Object(Arc::new(attributes.collect())));
    }
    unify_parts(types).map(Type::map)
}

/// The common type of everything inside `types`.
fn unify_parts(types: &[&Type]) -> Attempt<Type> {
    let collections = types.iter().filter_map(|ty| ty.element()).collect_vec();
    let is_mixed = (1..types.len()).contains(&collections.len());
    if is_mixed && collections.iter().all(|&element| *element == Type::Open) {
        return Ok(Type::Open);
    }
    let parts = || types.iter().flat_map(|ty| ty.parts());
    match unify(parts()) {
        // The engines go on to try each of the given types as it is.
        Err(_) if is_mixed => Err(Stop::Unsupported),
        // The engines would skip the conversions between the elements of one tuple or object.
        Ok(Type::Dynamic)
            if is_mixed && !parts().filter(|&ty| *ty != Type::Dynamic).all_equal() =>
        {
            Err(Stop::Unsupported)
        }
        unified => unified,
    }
}

/// The common type at each position of tuples, or objects, of one shape.
fn unify_columns(types: &[&Type]) -> Attempt<Vec<Type>> {
    let mut rows = types.iter().map(|ty| ty.parts()).collect_vec();
    std::iter::from_fn(|| rows.iter_mut().map(Iterator::next).collect::<Option<Vec<_>>>())
        .map(unify)
        .collect()
}
