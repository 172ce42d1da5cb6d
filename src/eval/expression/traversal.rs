//! References and the steps after them: attributes, indexes and splats.

use itertools::Itertools;

use super::Evaluator;
use crate::{
    eval::{
        Attempt, Data, Error, ErrorKind, Placeholder, Result, Stop, Type, Value, fail, normal_key,
    },
    syntax::{Expr, Ident, Step},
    text::TextRange,
};

impl Evaluator<'_> {
    pub(super) fn variable(&mut self, root: &Ident, steps: &[Step]) -> Attempt<Value> {
        let (value, taken) = match self.bindings.iter().rfind(|(name, _)| *name == root.text) {
            Some((_, value)) => (value.clone(), 0),
            None if self.inclusion.is_some() => return Err(Stop::Unsupported),
            None => self.scope.lookup(root, steps, self.source)?,
        };
        Ok(self.follow(value, &steps[taken..], root.range)?)
    }

    pub(super) fn traversal(&mut self, base: &Expr, steps: &[Step]) -> Attempt<Value> {
        let value = self.evaluate(base)?;
        Ok(self.follow(value, steps, base.range)?)
    }

    fn follow(&mut self, mut value: Value, steps: &[Step], start: TextRange) -> Result<Value> {
        for step in steps {
            let range = start.cover(step.range());
            let mut marks = value.marks;
            self.trail.saw_secret |= value.is_secret();
            let next = match step {
                Step::Attribute(name) => self.attribute(&value, &normal_key(&name.text), range),
                Step::Index { key, .. } => {
                    let key = self.evaluate(key)?;
                    marks |= key.marks.as_taint();
                    self.index(&value, &key, range)
                }
                Step::Splat { each, .. } => self.splat(&value, each, range),
            };
            if next.is_err() {
                marks |= value.deep_marks().as_taint();
            }
            let next = self.budget.spend(1).and(next);
            value = self.settle(next, Type::Dynamic, range)?.marked(marks);
            if let Data::Unknown(_) = value.data {
                self.doubt_unknowns_in(&value);
            }
        }
        Ok(value)
    }

    fn attribute(&self, value: &Value, name: &str, range: TextRange) -> Attempt<Value> {
        match &value.data {
            Data::Object(entries) | Data::Map(_, entries) => match entries.get(name) {
                Some(value) => Ok(value.clone()),
                None if entries.is_empty() => Err(empty_collection()),
                None => Err(value.lacks(name)),
            },
            Data::Unknown(unknown) => match (&unknown.ty, unknown.object_handle()) {
                (_, Some(handle)) => Ok(self.scope.attribute(handle, name, &self.span(range))?),
                (Type::Dynamic | Type::Open, _) => Err(unknown.stop()),
                (Type::Map(element), _) => Ok(part_of(unknown, element)),
                (Type::Object(types), _) => {
                    types.get(name).map(|ty| part_of(unknown, ty)).ok_or_else(|| {
                        Value::object(types.keys().map(|name| (name.clone(), Value::null())))
                            .lacks(name)
                    })
                }
                (ty, _) => Err(no_attributes(value, ty.is_sequence())),
            },
            _ => Err(no_attributes(value, value.is_sequence())),
        }
    }

    fn index(&self, value: &Value, key: &Value, range: TextRange) -> Attempt<Value> {
        if let Data::Unknown(unknown) = &key.data
            && self.scope.is_validating()
        {
            return Err(unknown.stop());
        }
        match &value.data {
            Data::Tuple(elements) | Data::List(_, elements) if elements.is_empty() => {
                Err(empty_collection())
            }
            Data::Tuple(elements) | Data::List(_, elements) => {
                let position = usize::try_from(key.cast(&Type::Number)?.as_i64()?).ok();
                let element = position.and_then(|position| elements.get(position)).cloned();
                let kind = ErrorKind::OutOfRange { length: elements.len() };
                element.ok_or_else(|| Error::of(kind, "the index is out of range").into())
            }
            Data::Unknown(unknown) => match (&unknown.ty, &key.data) {
                (_, Data::Number(_)) if unknown.object_handle().is_some() => {
                    fail("this is one object and not a list, so it takes no index")
                }
                (Type::List(element), _) => {
                    key.cast(&Type::Number).map(|_| part_of(unknown, element))
                }
                (Type::Map(element), _) => {
                    key.cast(&Type::String).map(|_| part_of(unknown, element))
                }
                (ty, _) if ty.is_primitive() => fail(format!("{} cannot be indexed", ty.noun())),
                (Type::Dynamic | Type::Object(_), Data::String(name)) => {
                    self.attribute(value, name, range)
                }
                _ => Err(unknown.stop()),
            },
            Data::Object(_) | Data::Map(..) => {
                self.attribute(value, key.cast(&Type::String)?.as_text()?, range)
            }
            Data::Set(..) => fail(
                "a set has no order, so it cannot be indexed; make a list of it with `tolist()`",
            ),
            _ => fail(format!("{} cannot be indexed", value.noun())),
        }
    }

    fn splat(&mut self, value: &Value, each: &[Step], range: TextRange) -> Attempt<Value> {
        let _level = self.budget.descend()?;
        let elements = match &value.data {
            Data::Null(Type::Open) => return Err(Stop::Unsupported),
            Data::Null(ty) if ty.is_sequence() => return fail("a null list cannot be splatted"),
            Data::Null(_) => &[],
            Data::Unknown(unknown) if unknown.handle.is_none() => return Err(unknown.stop()),
            _ if value.is_sequence() => value.as_sequence()?,
            _ => std::slice::from_ref(value),
        };
        self.budget.spend(elements.len())?;
        let results: Vec<Value> =
            elements.iter().map(|it| self.follow(it.clone(), each, range)).try_collect()?;
        self.budget.admit(match &value.data {
            Data::List(Type::Open, _) | Data::Set(Type::Open, _) => {
                Value::list(Type::Open, results)
            }
            Data::List(element, _) | Data::Set(element, _) => {
                let ty = match &results[..] {
                    [] => type_after(element, each)?,
                    _ if element.mentions(&Type::Open) => type_after(element, each)?,
                    [first, ..] => self.budget.walk(first.bytes()).map(|()| first.ty())?,
                };
                Value::list(ty, results)
            }
            _ => Value::tuple(results),
        })
    }
}

/// The type that `steps` lead to from any value of type `ty`.
fn type_after(ty: &Type, steps: &[Step]) -> Attempt<Type> {
    let reached = steps.iter().try_fold(ty, |ty, step| match (ty, step) {
        (Type::Object(attributes), Step::Attribute(name)) => attributes.get(&name.text),
        (Type::Map(element), Step::Attribute(_)) => Some(&**element),
        (Type::Dynamic | Type::Open, _) => Some(ty),
        (_, Step::Index { .. } | Step::Splat { .. }) if !ty.is_primitive() => Some(&Type::Open),
        _ => None,
    });
    reached.cloned().ok_or(Stop::Unsupported)
}

fn empty_collection() -> Stop {
    Error::of(ErrorKind::EmptyCollection, "the collection is empty").into()
}

fn no_attributes(value: &Value, is_list: bool) -> Stop {
    let kind = if is_list { ErrorKind::AttributeOfList } else { ErrorKind::Other };
    Error::of(kind, format!("{} has no attributes", value.noun())).into()
}

/// An element or attribute of an unknown, of which only the type is known.
fn part_of(whole: &Placeholder, ty: &Type) -> Value {
    let ty = if ty.mentions(&Type::Open) { &Type::Dynamic } else { ty };
    Value::unknown(whole.cause.derived(), ty.clone())
}
