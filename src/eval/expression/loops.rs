//! `for` expressions, and the iteration that they share with the `%{ for }` directive.

use std::collections::BTreeMap;

use smol_str::SmolStr;

use super::Evaluator;
use crate::{
    certainty::Reason,
    eval::{Attempt, Marks, Stop, Type, Value, budget, fail},
    syntax::{Bindings, Expr, For},
    text::TextRange,
};

impl Evaluator<'_> {
    pub(super) fn comprehension(&mut self, expr: &For, range: TextRange) -> Attempt<Value> {
        let collection = self.evaluate(&expr.collection)?;
        let mut marks = collection.marks;
        let result = match &expr.key {
            None => self.for_tuple(expr, &collection, &mut marks),
            Some(key) => self.for_object(expr, key, &collection, &mut marks),
        };
        let result = result.and_then(|value| self.budget.admit(value));
        Ok(self.settle(result, Type::Dynamic, range)?.marked(marks))
    }

    fn for_tuple(&mut self, expr: &For, collection: &Value, marks: &mut Marks) -> Attempt<Value> {
        let mut elements = Vec::new();
        self.each_chosen(expr, collection, marks, |this, _| {
            elements.push(this.evaluate(&expr.value)?);
            budget::check_element_count(elements.len())
        })?;
        Ok(Value::tuple(elements))
    }

    fn for_object(
        &mut self,
        expr: &For,
        key: &Expr,
        collection: &Value,
        marks: &mut Marks,
    ) -> Attempt<Value> {
        let mut groups = BTreeMap::<SmolStr, Vec<Value>>::new();
        let mut entries = BTreeMap::new();
        self.each_chosen(expr, collection, marks, |this, marks| {
            let key = this.evaluate_as(key, &Type::String)?;
            *marks |= key.marks;
            let (name, value) = (SmolStr::from(key.as_text()?), this.evaluate(&expr.value)?);
            if expr.is_grouped {
                this.budget.allocate(size_of::<Value>())?;
                groups.entry(name).or_default().push(value);
            } else if entries.insert(name, value).is_some() {
                return fail("two items have the same key; group them with `...` after the value");
            }
            Ok(())
        })?;
        let groups = groups.into_iter().map(|(name, values)| (name, Value::tuple(values)));
        Ok(Value::object(entries.into_iter().chain(groups)))
    }

    /// Runs `body` for each element that passes the `if`.
    fn each_chosen(
        &mut self,
        expr: &For,
        collection: &Value,
        marks: &mut Marks,
        mut body: impl FnMut(&mut Self, &mut Marks) -> Attempt<()>,
    ) -> Attempt<()> {
        if let Some(condition) = &expr.condition
            && collection.pairs()?.next().is_none()
        {
            return self.check_unused_condition(&expr.bindings, condition);
        }
        self.each(&expr.bindings, collection, |this| {
            if let Some(condition) = &expr.condition {
                let condition = this.evaluate_as(condition, &Type::Bool)?;
                *marks |= condition.marks;
                if !condition.as_bool()? {
                    return Ok(());
                }
            }
            body(this, marks)
        })
    }

    /// The engines try the condition once on unknowns, so it can fail with no element at all.
    fn check_unused_condition(&mut self, bindings: &Bindings, condition: &Expr) -> Attempt<()> {
        let cause = self.blame(Reason::NoValue, condition.range);
        let element = Value::unknown(cause.clone(), Type::Dynamic);
        let (result, trail) = self.with_bindings(bindings, element.clone(), element, |this| {
            this.evaluate_apart(condition)
        });
        trail.doubt.iter().filter(|&it| *it != cause).for_each(|it| self.doubt(it));
        match result.map(|value| value.cast(&Type::Bool)) {
            Ok(Ok(value)) if !value.is_null() => Ok(()),
            _ => Err(Stop::Unsupported),
        }
    }

    pub(super) fn each(
        &mut self,
        bindings: &Bindings,
        collection: &Value,
        mut body: impl FnMut(&mut Self) -> Attempt<()>,
    ) -> Attempt<()> {
        collection.pairs()?.try_for_each(|(key, value)| {
            self.budget.spend(2 + key.bytes() / 32)?;
            self.with_bindings(bindings, key, value.clone(), &mut body)
        })
    }

    fn with_bindings<T>(
        &mut self,
        names: &Bindings,
        key: Value,
        value: Value,
        body: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.bindings.len();
        self.bindings.extend(names.key.as_ref().map(|name| (name.text.clone(), key)));
        self.bindings.push((names.value.text.clone(), value));
        let result = body(self);
        self.bindings.truncate(outer);
        result
    }
}
