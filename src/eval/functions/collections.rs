//! Functions on lists and maps.

use std::{collections::BTreeMap, sync::Arc};

use itertools::Itertools;
use smol_str::SmolStr;

use super::{
    Arguments,
    text::{characters, spelled_out},
};
use crate::eval::{
    Attempt, Data, Entries, Marks, Stop, Type, Value,
    compare::{any, equals},
    fail,
    types::unify,
};

pub(super) fn length(arguments: &mut Arguments) -> Attempt<Value> {
    let length = match &arguments[0].data {
        Data::String(_) => characters(spelled_out(arguments)?)?.count(),
        Data::Object(entries) | Data::Map(_, entries) => entries.len(),
        _ => arguments[0].as_sequence()?.len(),
    };
    Ok(Value::integer(length as i64))
}

pub(super) fn alltrue(arguments: &mut Arguments) -> Attempt<Value> {
    let falsehoods = arguments[0].as_list()?.iter().map(|it| Ok(it.is_null() || !it.as_bool()?));
    Ok(Value::bool(!any(falsehoods)?))
}

pub(super) fn anytrue(arguments: &mut Arguments) -> Attempt<Value> {
    any(arguments[0].as_list()?.iter().map(|it| Ok(!it.is_null() && it.as_bool()?)))
        .map(Value::bool)
}

pub(super) fn contains(arguments: &mut Arguments) -> Attempt<Value> {
    let elements = match &arguments[0].data {
        Data::Set(_, members) => members,
        _ => arguments[0].as_list()?,
    };
    any(elements.iter().map(|it| equals(it, &arguments[1]))).map(Value::bool)
}

pub(super) fn index(arguments: &mut Arguments) -> Attempt<Value> {
    for (position, element) in (0..).zip(arguments[0].as_list()?) {
        if equals(element, &arguments[1])? {
            return Ok(Value::integer(position));
        }
    }
    fail("the list does not hold the value")
}

pub(super) fn element(arguments: &mut Arguments) -> Attempt<Value> {
    match arguments[0].as_list()? {
        [] => fail("the list is empty"),
        all => Ok(all[arguments[1].as_i64()?.rem_euclid(all.len() as i64) as usize].clone()),
    }
}

pub(super) fn one(arguments: &mut Arguments) -> Attempt<Value> {
    match arguments[0].as_sequence()? {
        [] => Ok(Data::Null(arguments[0].ty().element().cloned().unwrap_or(Type::Dynamic)).into()),
        [only] => Ok(only.clone()),
        _ => fail("there is more than one element"),
    }
}

pub(super) fn lookup(arguments: &mut Arguments) -> Attempt<Value> {
    let (map, key) = (&arguments.values[0], arguments.values[1].as_text()?);
    let mut default = arguments.get(2).cloned();
    let evaluator = &mut *arguments.evaluator;
    match (&map.data, &mut default) {
        (Data::Unknown(unknown), _) if let Some(handle) = unknown.object_handle() => {
            let found = evaluator.scope.attribute(handle, key, &evaluator.span(arguments.range));
            return found.or_else(|error| default.ok_or(error.into()));
        }
        (Data::Map(element, _), Some(default)) => {
            *default = evaluator.convert(default, element, arguments.range)?;
        }
        _ => {}
    }
    map.as_entries()?.get(key).cloned().or(default).ok_or_else(|| map.lacks(key))
}

pub(super) fn coalesce(arguments: &mut Arguments) -> Attempt<Value> {
    let common = unify(&arguments.iter().map(Value::ty).collect_vec())?;
    for argument in arguments.iter() {
        let value = argument.cast(&common)?;
        match &value.data {
            Data::Null(_) => {}
            Data::String(text) if text.is_empty() => {}
            Data::Unknown(unknown) if unknown.handle.is_none() => return Err(unknown.stop()),
            _ => return Ok(value),
        }
    }
    fail("every argument is null or empty")
}

pub(super) fn coalescelist(arguments: &mut Arguments) -> Attempt<Value> {
    for argument in arguments.iter() {
        match &argument.data {
            Data::Unknown(_) | Data::Null(Type::List(_) | Type::Tuple(_)) => {}
            Data::Null(Type::Open) => return Err(Stop::Unsupported),
            _ => _ = argument.as_list()?,
        }
    }
    for argument in arguments.iter().filter(|it| !it.is_null()) {
        if !argument.as_list()?.is_empty() {
            return Ok(argument.clone());
        }
    }
    fail("every list is empty")
}

pub(super) fn compact(arguments: &mut Arguments) -> Attempt<Value> {
    let is_kept = |it: &&Value| it.as_text().is_ok_and(|text| !text.is_empty());
    Ok(Value::list(
        Type::String,
        arguments[0].wholly_known()?.as_list()?.iter().filter(is_kept).cloned(),
    ))
}

pub(super) fn sort(arguments: &mut Arguments) -> Attempt<Value> {
    let keyed = arguments[0].as_list()?.iter().map(|it| it.as_text().map(|text| (text, it)));
    let mut keyed: Vec<_> = keyed.try_collect()?;
    keyed.sort_by_key(|&(text, _)| text);
    Ok(Value::list(Type::String, keyed.into_iter().map(|(_, it)| it.clone())))
}

pub(super) fn concat(arguments: &mut Arguments) -> Attempt<Value> {
    let lists: Vec<&[Value]> = arguments.iter().map(Value::as_list).try_collect()?;
    let elements = lists.iter().copied().flatten();
    let types = arguments.iter().map(|it| match &it.data {
        Data::List(element, _) => Some(element),
        _ => None,
    });
    match types.collect::<Option<Vec<_>>>().map(unify) {
        None | Some(Err(Stop::Error(_))) => Ok(Value::tuple(elements.cloned())),
        Some(common) => {
            let list = Type::list(common?);
            let parts: Vec<Value> = arguments.iter().map(|it| it.cast(&list)).try_collect()?;
            if parts.iter().any(|it| it.ty() != list) {
                return Err(Stop::Unsupported);
            }
            let elements = parts.iter().map(Value::as_list).flatten_ok();
            Ok(like(&parts[0], elements.map_ok(Value::clone).collect::<Attempt<Vec<_>>>()?))
        }
    }
}

pub(super) fn flatten(arguments: &mut Arguments) -> Attempt<Value> {
    fn gather(list: &Value, leaves: &mut Vec<Value>, marks: &mut Marks) -> Attempt<()> {
        *marks |= list.marks;
        for element in list.as_sequence()? {
            match &element.data {
                Data::Unknown(it)
                    if it.handle.is_none() && !it.ty.is_primitive() && !it.ty.is_mapping() =>
                {
                    return Err(it.stop());
                }
                _ if element.is_sequence() => gather(element, leaves, marks)?,
                _ => leaves.push(element.clone()),
            }
        }
        Ok(())
    }
    let (mut leaves, mut marks) = (Vec::new(), Marks::default());
    gather(&arguments[0], &mut leaves, &mut marks)?;
    Ok(Value::tuple(leaves).marked(marks))
}

pub(super) fn reverse(arguments: &mut Arguments) -> Attempt<Value> {
    Ok(like(&arguments[0], arguments[0].as_sequence()?.iter().rev().cloned()))
}

pub(super) fn slice(arguments: &mut Arguments) -> Attempt<Value> {
    let position =
        |at: usize| arguments[at].as_i64().map(|it| usize::try_from(it).unwrap_or(usize::MAX));
    match arguments[0].as_list()?.get(position(1)?..position(2)?) {
        Some(part) => Ok(like(&arguments[0], part.iter().cloned())),
        None => fail("the indexes are out of range"),
    }
}

pub(super) fn chunklist(arguments: &mut Arguments) -> Attempt<Value> {
    let size = match usize::try_from(arguments[1].as_i64()?) {
        Ok(0) => usize::MAX,
        Ok(size) => size,
        Err(_) => return fail("the size is negative"),
    };
    let chunks =
        arguments[0].as_list()?.chunks(size).map(|it| like(&arguments[0], it.iter().cloned()));
    Ok(Value::list(arguments[0].ty(), chunks))
}

pub(super) fn keys(arguments: &mut Arguments) -> Attempt<Value> {
    let keys = arguments[0].as_entries()?.keys().map(|key| Value::string(key));
    Ok(match arguments[0].data {
        Data::Map(Type::Open, _) => Value::list(Type::Open, keys),
        Data::Map(..) => Value::list(Type::String, keys),
        _ => Value::tuple(keys),
    })
}

pub(super) fn values(arguments: &mut Arguments) -> Attempt<Value> {
    Ok(like(&arguments[0], arguments[0].as_entries()?.values().cloned()))
}

/// Makes a list if the elements of `model` have one type, and a tuple if not.
fn like(model: &Value, elements: impl IntoIterator<Item = Value>) -> Value {
    match &model.data {
        Data::List(ty, _) | Data::Set(ty, _) | Data::Map(ty, _) => {
            Value::list(ty.clone(), elements)
        }
        _ => Value::tuple(elements),
    }
}

pub(super) fn merge(arguments: &mut Arguments) -> Attempt<Value> {
    let mut merged = Entries::new();
    for argument in arguments.iter() {
        match &argument.data {
            Data::Null(Type::Dynamic | Type::Map(_)) => {}
            // The engines can trip over the attributes that a null object should have had.
            Data::Null(Type::Object(_)) if !arguments.iter().all(Value::is_null) => {}
            Data::Null(_) => return Err(Stop::Unsupported),
            // After a bare null the engines no longer check the types.
            _ if argument.is_sequence() && arguments.iter().any(Value::is_null) => {
                return Err(Stop::Unsupported);
            }
            _ => merged.extend(argument.as_entries()?.iter().map(|(k, v)| (k.clone(), v.clone()))),
        }
    }
    // Maps of one type give a map.
    let elements = arguments.iter().map(|it| match &it.data {
        Data::Map(element, _) => Some(element),
        Data::Null(ty) => ty.element(),
        _ => None,
    });
    Ok(Value::from(match elements.collect::<Option<Vec<_>>>().as_deref() {
        Some(all) if all.iter().any(|it| it.mentions(&Type::Open)) => {
            Data::Map(Type::Open, merged.into())
        }
        Some(all @ [first, ..]) if all.iter().all_equal() => {
            Data::Map((*first).clone(), merged.into())
        }
        _ => Data::Object(merged.into()),
    }))
}

pub(super) fn zipmap(arguments: &mut Arguments) -> Attempt<Value> {
    let (keys, values) = (arguments[0].as_list()?, arguments[1].as_list()?);
    if keys.len() != values.len() {
        return fail("the lists differ in length");
    }
    let mut entries = Entries::new();
    for (key, value) in keys.iter().zip(values) {
        entries.insert(key.as_text()?.into(), value.clone());
    }
    let result = match &arguments[1].data {
        Data::List(element, _) => Data::Map(element.clone(), entries.into()),
        _ => Data::Object(entries.into()),
    };
    Ok(Value::from(result).marked(arguments[0].deep_marks()))
}

pub(super) fn transpose(arguments: &mut Arguments) -> Attempt<Value> {
    let mut owners = BTreeMap::<SmolStr, Vec<Value>>::new();
    for (key, list) in arguments[0].as_entries()? {
        let key = Value::string(key);
        for element in list.as_list()? {
            owners.entry(element.as_text()?.into()).or_default().push(key.clone());
        }
    }
    let entries = owners.into_iter().map(|(name, keys)| (name, Value::list(Type::String, keys)));
    Ok(Data::Map(Type::list(Type::String), Arc::new(entries.collect())).into())
}

pub(super) fn matchkeys(arguments: &mut Arguments) -> Attempt<Value> {
    let common = unify([&arguments[1].ty(), &arguments[2].ty()])?;
    let (keys, wanted) = (arguments[1].cast(&common)?, arguments[2].cast(&common)?);
    let values = arguments[0].as_list()?;
    if values.len() != keys.as_list()?.len() {
        return fail("the values and the keys differ in number");
    }
    let mut chosen = Vec::new();
    for (key, value) in keys.as_list()?.iter().zip(values) {
        arguments.evaluator.budget.walk(wanted.bytes())?;
        if any(wanted.as_list()?.iter().map(|it| equals(it, key)))? {
            chosen.push(value.clone());
        }
    }
    Ok(like(&arguments[0], chosen))
}
