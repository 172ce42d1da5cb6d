//! Functions that treat collections as sets.

use itertools::Itertools;

use super::Arguments;
use crate::eval::{
    Attempt, Data, Stop, Type, Value,
    budget::check_element_count,
    compare::{distinct_in_set_order, is_negative_zero, set_of},
    types::unify,
};

pub(super) fn distinct(arguments: &mut Arguments) -> Attempt<Value> {
    arguments[0].check_free_of(is_negative_zero)?;
    let elements = comparable(&arguments[0])?.as_list()?;
    let firsts = distinct_in_set_order(elements).into_iter().sorted();
    Ok(Value::list(element_type(&arguments[0]), firsts.map(|at| elements[at].clone())))
}

pub(super) fn setunion(arguments: &mut Arguments) -> Attempt<Value> {
    let (element, sets) = to_common_type(arguments)?;
    Ok(set_of(element, sets.concat()))
}

pub(super) fn setintersection(arguments: &mut Arguments) -> Attempt<Value> {
    select(arguments, true)
}

pub(super) fn setsubtract(arguments: &mut Arguments) -> Attempt<Value> {
    select(arguments, false)
}

/// The members of the first set that are in all of the others, or in none.
fn select(sets: &[Value], keep_shared: bool) -> Attempt<Value> {
    sets.iter().try_for_each(|set| comparable(set).map(drop))?;
    let (element, sets) = to_common_type(sets)?;
    let selected = sets.into_iter().reduce(|ours, theirs| {
        // With their elements placed first, one of ours is a first occurrence only if they lack it.
        let mut is_shared = vec![true; ours.len()];
        for at in distinct_in_set_order(&[&theirs[..], &ours[..]].concat()) {
            if let Some(at) = at.checked_sub(theirs.len()) {
                is_shared[at] = false;
            }
        }
        ours.into_iter().zip(is_shared).filter(|it| it.1 == keep_shared).map(|it| it.0).collect()
    });
    Ok(set_of(element, selected.unwrap_or_default()))
}

fn to_common_type(sets: &[Value]) -> Attempt<(Type, Vec<Vec<Value>>)> {
    let members = |set: &Value| match &set.data {
        Data::Set(_, members) => Ok(members.to_vec()),
        _ => set.mismatch("a set"),
    };
    let has_say =
        |set: &&Value| !matches!(&set.data, Data::Set(Type::Dynamic, all) if all.is_empty());
    let element = unify(&sets.iter().filter(has_say).map(element_type).collect_vec())?;
    let ty = Type::set(element.clone());
    let sets = sets.iter().map(|set| match set.cast(&ty)? {
        set if set.first_unknown().is_none() && set.ty() != ty => Err(Stop::Unsupported),
        set => members(&set),
    });
    Ok((element, sets.try_collect()?))
}

pub(super) fn setproduct(arguments: &mut Arguments) -> Attempt<Value> {
    let factors = arguments.iter().map(|it| {
        it.as_sequence()?;
        // The engines convert elements only as they use them, and may use none.
        it.cast(&Type::list(Type::Dynamic)).map_err(|_| Stop::Unsupported)
    });
    let factors: Vec<Value> = factors.try_collect()?;
    let lists: Vec<&[Value]> = factors.iter().map(Value::as_list).try_collect()?;
    check_element_count(lists.iter().map(|it| it.len()).fold(lists.len(), usize::saturating_mul))?;
    let element = Type::Tuple(factors.iter().map(element_type).collect());
    let tuples =
        lists.into_iter().multi_cartesian_product().map(|it| Value::tuple(it.into_iter().cloned()));
    let product = Value::list(element.clone(), tuples);
    if !arguments.iter().any(|it| matches!(it.data, Data::Set(..))) {
        return Ok(product);
    }
    product.check_size()?;
    product.cast(&Type::set(element))
}

/// Stops unless it is certain which elements are equal.
fn comparable(collection: &Value) -> Attempt<&Value> {
    let is_open = element_type(collection.wholly_known()?).mentions(&Type::Open);
    if is_open && !collection.as_sequence()?.iter().all(|it| it.ty().is_primitive()) {
        return Err(Stop::Unsupported);
    }
    Ok(collection)
}

fn element_type(collection: &Value) -> Type {
    collection.ty().element().cloned().unwrap_or(Type::Open)
}
