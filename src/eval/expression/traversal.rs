//! References and the steps after them: attributes, indexes and splats.

use itertools::Itertools;

use super::Evaluator;
use crate::{
    eval::{Attempt, Data, Error, ErrorKind, Result, Stop, Type, Value, fail, normal_key},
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
                None => fail("there is no such key or attribute"),
            },
            Data::Unknown(unknown) => match unknown.object_handle() {
                Some(handle) => Ok(self.scope.attribute(handle, name, &self.span(range))?),
                None => Err(unknown.stop()),
            },
            _ => fail(format!("{} has no attributes", value.noun())),
        }
    }

    fn index(&self, value: &Value, key: &Value, range: TextRange) -> Attempt<Value> {
        match &value.data {
            Data::Tuple(elements) | Data::List(_, elements) if elements.is_empty() => {
                Err(empty_collection())
            }
            Data::Tuple(elements) | Data::List(_, elements) => {
                let position = usize::try_from(key.cast(&Type::Number)?.as_i64()?).ok();
                let element = position.and_then(|position| elements.get(position));
                element.map_or_else(|| fail("the index is out of range"), |it| Ok(it.clone()))
            }
            Data::Unknown(unknown) if !matches!(key.data, Data::String(_)) => Err(unknown.stop()),
            Data::Object(_) | Data::Map(..) | Data::Unknown(_) => {
                self.attribute(value, key.cast(&Type::String)?.as_text()?, range)
            }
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
    Stop::Error(Error { kind: ErrorKind::EmptyCollection, ..Error::new("the collection is empty") })
}
