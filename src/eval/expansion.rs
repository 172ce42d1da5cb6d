//! What `count`, `for_each`, `enabled` and `dynamic` make of their values.

use itertools::Itertools;

use super::{Attempt, Data, Marks, Placeholder, Stop, Type, Value, fail, refused_only_by};
use crate::{
    address::InstanceKey,
    certainty::{Known, Reason, Unknown},
    engine::{Dialect, Engine},
    text::Span,
};

const EPHEMERAL: &str = "cannot be ephemeral, because the instances are saved in the plan";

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
    /// There are more instances than the limit allows.
    TooMany,
    /// Every engine that may run refuses it. The message says why and what would work.
    Refused(String),
}

/// Expands a block by the value of its `count`, `for_each` or `enabled` at `at`, into at most
/// `room` instances.
pub(crate) fn expand(
    repetition: Repetition,
    value: &Value,
    at: &Span,
    dialect: Dialect,
    room: usize,
) -> Expansion {
    let (argument, expansion) = match repetition {
        Repetition::Count => ("count", count(value, dialect)),
        Repetition::ForEach => ("for_each", for_each(value, dialect, room)),
        Repetition::Enabled => ("enabled", enabled(value)),
    };
    match expansion {
        Ok(Expansion::Keys(_) | Expansion::Enabled(_)) if value.is_secret() => {
            Expansion::Unknown(blame(Reason::Sensitive, at))
        }
        Ok(Expansion::Count(count)) if count > room as u64 => Expansion::TooMany,
        Ok(Expansion::Enabled(true)) if room == 0 => Expansion::TooMany,
        Ok(expansion) => expansion,
        Err(Stop::Error(error)) => Expansion::Refused(format!("`{argument}` {}", error.message)),
        Err(stop) => Expansion::Unknown(cause_of(stop, at)),
    }
}

/// The `key` and `value` of each block that a `dynamic` with this `for_each` makes.
pub(crate) fn expand_dynamic(value: &Value, at: &Span) -> Known<Vec<(Value, Value)>> {
    let pairs = value.pairs().map_err(|stop| cause_of(stop, at))?;
    if value.is_secret() {
        return Err(blame(Reason::Sensitive, at));
    }
    Ok(pairs.map(|(key, value)| (key, value.clone())).collect())
}

fn count(value: &Value, dialect: Dialect) -> Attempt<Expansion> {
    const WANTED: &str = "must be a whole number, zero or more";
    check_known_in_plan(value)?;
    if value.marks.ephemeral {
        refused_only_by(Engine::Terraform, dialect, EPHEMERAL)?;
    }
    let number = match value.cast(&Type::Number) {
        Err(Stop::Error(_)) if matches!(value.data, Data::Bool(_)) => {
            return fail("must be a number, not a bool; write `CONDITION ? 1 : 0`");
        }
        Ok(number) if !number.is_null() => number,
        Ok(_) | Err(Stop::Error(_)) => return fail(format!("{WANTED}, not {}", value.noun())),
        Err(stop) => return Err(stop),
    };
    match number.as_number()?.to_i64().map(u64::try_from) {
        Some(Ok(count)) => Ok(Expansion::Count(count)),
        _ => fail(WANTED),
    }
}

fn enabled(value: &Value) -> Attempt<Expansion> {
    check_unmarked(value)?;
    check_known_in_plan(value)?;
    match value.cast(&Type::Bool).and_then(|it| it.as_bool()) {
        Err(Stop::Error(_)) => fail(format!("must be `true` or `false`, not {}", value.noun())),
        is_enabled => is_enabled.map(Expansion::Enabled),
    }
}

fn for_each(value: &Value, dialect: Dialect, room: usize) -> Attempt<Expansion> {
    const WANTED: &str = "must be a map or a set of strings";
    check_unmarked(value)?;
    check_known_in_plan(value)?;
    let key = |name: &str, value: &Value| (InstanceKey::Name(name.into()), value.clone());
    match &value.data {
        Data::Object(all) | Data::Map(_, all) if all.len() > room => Ok(Expansion::TooMany),
        Data::Set(_, all) if all.len() > room => Ok(Expansion::TooMany),
        Data::Object(entries) | Data::Map(_, entries) => {
            Ok(Expansion::Keys(entries.iter().map(|(name, value)| key(name, value)).collect()))
        }
        Data::Set(element, members) => {
            if members.is_empty() && !matches!(element, Type::String | Type::Dynamic | Type::Open) {
                refused_only_by(Engine::Tofu, dialect, WANTED)?;
            }
            members.iter().try_for_each(check_known_in_plan)?;
            let keys = members.iter().map(|member| match member.as_text() {
                Err(Stop::Error(_)) if member.is_null() => {
                    fail("cannot hold null; drop nulls with `compact()`")
                }
                Err(Stop::Error(_)) => fail(format!(
                    "{WANTED}, but this set holds {}; make a map with `for`",
                    member.noun()
                )),
                name => Ok(key(name?, member)),
            });
            Ok(Expansion::Keys(keys.try_collect()?))
        }
        Data::Unknown(unknown) if !is_list_or_primitive(&unknown.ty) => Err(unknown.stop()),
        Data::Tuple(_)
        | Data::List(..)
        | Data::Unknown(Placeholder { ty: Type::Tuple(_) | Type::List(_), .. }) => {
            fail(format!("{WANTED}, not a list; wrap it in `toset()`"))
        }
        _ => fail(format!("{WANTED}, not {}", value.noun())),
    }
}

fn is_list_or_primitive(ty: &Type) -> bool {
    matches!(ty, Type::List(_) | Type::Tuple(_)) || ty.is_primitive()
}

fn check_unmarked(value: &Value) -> Attempt<()> {
    match value.marks {
        Marks { ephemeral: true, .. } => fail(EPHEMERAL),
        Marks { sensitive: true, .. } => fail(
            "cannot be sensitive, because the instances would reveal it; \
             if they may, wrap it in `nonsensitive()`",
        ),
        _ => Ok(()),
    }
}

fn check_known_in_plan(value: &Value) -> Attempt<()> {
    match &value.data {
        Data::Unknown(unknown @ Placeholder { cause, .. })
            if cause.is_after_apply() && unknown.object_handle().is_none() =>
        {
            fail(format!(
                "must be known when planning, but {cause}; use a value from the configuration"
            ))
        }
        _ => Ok(()),
    }
}

fn cause_of(stop: Stop, at: &Span) -> Unknown {
    match stop {
        Stop::Error(error) => blame(Reason::Invalid(error.message), at),
        Stop::Unknown(cause) => cause,
        Stop::Unsupported => blame(Reason::Unsupported, at),
        Stop::Over(_) => blame(Reason::OverLimit, at),
    }
}

fn blame(reason: Reason, at: &Span) -> Unknown {
    Unknown::new(reason, super::expression::excerpt(at), Some(at.clone()))
}
