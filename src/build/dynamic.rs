//! The blocks that a `dynamic` makes.

use std::{iter::successors, rc::Rc, sync::Arc};

use smol_str::SmolStr;

use super::{Argument, BlockView, Evaluation, Frame, MAX_INSTANCES, evaluation::invalid};
use crate::{
    certainty::{Basis, Existence, Known, Reason, Unknown},
    eval::{self, Data, Type, Value},
    model::dynamic_iterator,
    syntax::{Attribute, Block, Body},
};

/// What the iterator of a `dynamic` stands for in one of its blocks.
pub(super) struct Element {
    pub(super) id: usize,
    pub(super) varies: bool,
    iterator: Option<SmolStr>,
    value: Value,
    /// This is the `for_each` that the value comes from.
    collection: Option<Arc<Attribute>>,
    outer: Option<Rc<Element>>,
}

impl Element {
    /// The value of this or an enclosing iterator.
    pub(super) fn bound_to(&self, name: &str) -> Option<&Value> {
        self.named(name).map(|it| &it.value)
    }

    fn named(&self, name: &str) -> Option<&Element> {
        let mut elements = successors(Some(self), |it| it.outer.as_deref());
        elements.find(|it| it.iterator.as_deref() == Some(name))
    }
}

impl<'a> Frame<'a> {
    /// The same frame, in which `name` stands for `value` as an iterator would.
    pub(crate) fn binding(&self, name: &str, value: Value) -> Frame<'a> {
        Frame { element: Some(self.inner_element(Some(name.into()), value, None)), ..self.clone() }
    }

    /// Returns the `for_each` behind an iterator with its frame, and the current key if it is known.
    pub(super) fn iteration(
        &self,
        name: &str,
    ) -> Option<(Frame<'a>, Arc<Attribute>, Option<String>)> {
        let element = self.element.as_ref()?.named(name)?;
        let key = match &element.value.data {
            Data::Object(pair) => pair.get("key").and_then(|it| it.convert(&Type::String).ok()),
            _ => None,
        };
        let key = key.and_then(|it| match it.data {
            Data::String(text) => Some(text.to_string()),
            _ => None,
        });
        let outer = Frame { element: element.outer.clone(), ..self.clone() };
        Some((outer, element.collection.clone()?, key))
    }

    fn inner_element(
        &self,
        iterator: Option<SmolStr>,
        value: Value,
        collection: Option<Arc<Attribute>>,
    ) -> Rc<Element> {
        let (id, varies) = (self.evaluation.new_id(), self.evaluation.variance.varies());
        Rc::new(Element { id, varies, iterator, value, collection, outer: self.element.clone() })
    }
}

pub(super) struct DynamicBlocks {
    dynamic: Arc<Block>,
    /// One element for each block, or one stand-in if no block is known.
    elements: Vec<Rc<Element>>,
    existence: Existence,
    basis: Basis,
}

impl<'a> BlockView<'a> {
    /// The blocks that a `dynamic` directly inside this one makes.
    pub(crate) fn expand_dynamic(&self, dynamic: &Arc<Block>) -> Vec<BlockView<'a>> {
        let memo = &self.frame.evaluation.dynamic_blocks;
        let made = self.frame.memoized(memo, dynamic, || Rc::new(self.dynamic_blocks(dynamic)));
        let span = made.dynamic.name_span();
        // A missing `content` counts as damaged, so that no argument is reported as missing from
        // it.
        let block = dynamic.body.blocks_of("content").next().cloned().unwrap_or_else(|| {
            let body = Body { is_damaged: true, ..Default::default() };
            Arc::new(Block { body, ..Block::clone(dynamic) })
        });
        let schema = self.schema.and_then(|it| it.block(span.text()));
        let basis = self.basis.clone().and(&made.basis);
        let view = |element: &Rc<Element>| BlockView {
            frame: Frame { element: Some(Rc::clone(element)), ..self.frame.clone() },
            block: Arc::clone(&block),
            span: span.clone(),
            schema,
            existence: made.existence.clone().within(&self.existence),
            basis: basis.clone(),
        };
        made.elements.iter().map(view).collect()
    }

    fn dynamic_blocks(&self, dynamic: &Arc<Block>) -> DynamicBlocks {
        let (evaluation, span) = (self.frame.evaluation, dynamic.name_span());
        let for_each = BlockView { block: Arc::clone(dynamic), schema: None, ..self.clone() }
            .argument("for_each");
        let pairs = match dynamic.body.blocks_of("content").next() {
            Some(_) => evaluation.dynamic_pairs(&for_each),
            None => Err(invalid("it has no `content`", "dynamic", span.clone())),
        };
        let stand_in = |cause: &Unknown| vec![Value::unknown(cause.derived(), Type::Dynamic)];
        let object = |(key, value)| Value::object([("key".into(), key), ("value".into(), value)]);
        let (values, existence) = match pairs {
            Err(cause) => (stand_in(&cause), Existence::Possible(cause)),
            Ok(pairs) if pairs.is_empty() => {
                let cause = Unknown::new(Reason::NoInstances, span.text(), Some(span.clone()));
                (stand_in(&cause), Existence::SwitchedOff)
            }
            Ok(pairs) => (pairs.into_iter().map(object).collect(), Existence::Certain),
        };
        let iterator = dynamic_iterator(dynamic).map(|name| name.text);
        let collection = dynamic.body.attribute("for_each");
        let element =
            |value| self.frame.inner_element(iterator.clone(), value, collection.cloned());
        DynamicBlocks {
            dynamic: Arc::clone(dynamic),
            elements: values.into_iter().map(element).collect(),
            existence,
            basis: for_each.evaluated.basis,
        }
    }
}

impl Evaluation<'_> {
    /// The key and value for each block.
    fn dynamic_pairs(&self, for_each: &Argument) -> Known<Vec<(Value, Value)>> {
        if self.dynamic_count.total() <= MAX_INSTANCES {
            let pairs = eval::expand_dynamic(&for_each.evaluated.value, &for_each.span)?;
            self.dynamic_count.add(pairs.len(), &self.variance);
            if self.dynamic_count.total() <= MAX_INSTANCES {
                return Ok(pairs);
            }
        }
        self.budget.record(format_args!("{MAX_INSTANCES} dynamic blocks"), &for_each.span);
        Err(for_each.unknown(Reason::OverLimit))
    }
}
