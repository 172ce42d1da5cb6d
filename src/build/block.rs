//! A block of one instance, as its provider would receive it.

use std::{rc::Rc, sync::Arc};

use super::{Evaluated, Evaluation, Frame, Instance, ModuleInstance, NodeId};
use crate::{
    certainty::{Basis, Existence, Known, Reason, Unknown},
    eval::{Data, Type, Value},
    model::{Declaration, Definition, is_meta, schema_of},
    schema::BlockSchema,
    syntax::{Attribute, Block, ExprKind, ObjectItem},
    text::{Span, near_miss},
};

#[derive(Clone)]
pub(crate) struct BlockView<'a> {
    pub(crate) frame: Frame<'a>,
    /// For a block that a `dynamic` makes, its `content`.
    pub(crate) block: Arc<Block>,
    /// The block's name, or its kind where it has none, or else its start.
    pub(crate) span: Span,
    /// The block's schema, if it is known.
    pub(crate) schema: Option<&'a BlockSchema>,
    pub(crate) existence: Existence,
    /// What `existence` rests on.
    pub(crate) basis: Basis,
}

impl Evaluation<'_> {
    pub(crate) fn view(&self, instance: &Rc<Instance>) -> BlockView<'_> {
        let Definition::Block(block) = &instance.declaration.definition else {
            unreachable!("only blocks have instances");
        };
        let view = self.view_once(&instance.module, &instance.declaration, block);
        BlockView {
            frame: Frame { instance: Some(Rc::clone(instance)), ..view.frame },
            existence: instance.existence.clone(),
            basis: instance.basis.clone(),
            ..view
        }
    }

    /// Views a block that has no instances of its own.
    pub(super) fn view_once(
        &self,
        module: &Rc<ModuleInstance>,
        declaration: &Declaration,
        block: &Arc<Block>,
    ) -> BlockView<'_> {
        BlockView {
            frame: self.frame(module),
            block: Arc::clone(block),
            span: block.name_span(),
            schema: self
                .configuration
                .providers()
                .schema_of(self.declarations(module), declaration),
            existence: module.existence().clone(),
            basis: module.basis(),
        }
    }
}

impl<'a> BlockView<'a> {
    pub(crate) fn node(&self) -> NodeId {
        self.frame.module.node
    }

    /// Where to show the block. One in a downloaded module is shown at the call.
    pub(crate) fn own_place(&self) -> Span {
        let tree = &self.frame.evaluation.configuration.tree;
        tree.nearest_own_call(self.node()).unwrap_or_else(|| self.span.clone())
    }

    /// The address of the instance that the block is, or is in.
    pub(crate) fn address(&self) -> String {
        self.frame.instance.as_ref().map(|instance| instance.address()).unwrap_or_default()
    }

    /// An argument that is left out is null, unless a syntax error may hide it.
    pub(crate) fn argument(&self, name: &str) -> Argument {
        if let Some(attribute) = self.block.body.attribute(name) {
            let mut argument = self.frame.argument(attribute);
            if self.frame.element.is_some() {
                argument.evaluated.basis.merge(&self.basis);
            }
            return argument;
        }
        let cause = self.damage_to(|it| it == name);
        let value = cause.map_or_else(Value::null, |cause| Value::unknown(cause, Type::Dynamic));
        Argument { attribute: None, span: self.span.clone(), evaluated: value.into() }
    }

    pub(crate) fn name(&self) -> &str {
        let is_start = self.span.text().starts_with('{');
        if is_start { &self.block.kind.text } else { self.span.text() }
    }

    /// Tells why the block may hold more than it lists.
    pub(crate) fn damage(&self) -> Option<Unknown> {
        self.damage_to(|_| true)
    }

    /// Tells why the block may be meant to hold a name that `is_wanted` accepts.
    pub(crate) fn damage_to(&self, is_wanted: impl Fn(&str) -> bool) -> Option<Unknown> {
        let reason = match self.block.body.is_damaged {
            true => Reason::SyntaxError,
            false if self.miswritten_names().any(is_wanted) => {
                Reason::Invalid("it holds a miswritten name".into())
            }
            false => return None,
        };
        Some(Unknown::new(reason, self.name(), Some(self.span.clone())))
    }

    /// The names that are there only as a typo, or as an argument for a block or the reverse.
    fn miswritten_names(&self) -> impl Iterator<Item = &str> {
        let platform = &self.frame.evaluation.platform;
        let body = &self.block.body;
        self.schema.filter(|it| !platform.reads_name_by_name(it)).into_iter().flat_map(
            move |schema| {
                let arguments = body.attributes.iter().map(|it| &it.name.text);
                let arguments = arguments.filter(|it| schema.argument(it).is_none());
                let blocks = body.blocks.iter().map(|it| &it.kind.text);
                let blocks = blocks.filter(|it| schema.block(it).is_none());
                let strays = arguments.chain(blocks).filter(|it| !is_meta("resource", it));
                strays.filter_map(move |name| {
                    let names = schema.headings().map(|it| it.name.as_str());
                    let unset = names.filter(|it| body.attribute(it).is_none());
                    schema.lists(name).then_some(name.as_str()).or_else(|| near_miss(name, unset))
                })
            },
        )
    }

    /// A block that is written directly in this one.
    pub(super) fn inner(&self, block: &Arc<Block>, span: Span) -> BlockView<'a> {
        let of_language = || schema_of(&self.block)?.block(&block.kind.text);
        let schema = self.schema.and_then(|it| it.block(&block.kind.text)).or_else(of_language);
        BlockView { block: Arc::clone(block), span, schema, ..self.clone() }
    }

    /// The nested blocks of a type, in order. A `dynamic` that makes no known block gives a
    /// stand-in, so the list is complete when none of them is [`Existence::Possible`].
    pub(crate) fn nested(&self, kind: &str) -> Vec<BlockView<'a>> {
        let mut views = Vec::new();
        let blocks = &self.block.body.blocks;
        for (index, block) in blocks.iter().enumerate() {
            if block.kind.text == kind {
                // The elements of a JSON array share their name.
                let mut near = blocks[index.saturating_sub(1)..].iter().take(2 + index.min(1));
                let is_shared = near.any(|it| !Arc::ptr_eq(it, block) && it.kind == block.kind);
                let span = if is_shared { block.opening_span() } else { block.name_span() };
                views.push(self.inner(block, span));
            } else if block.kind.text == "dynamic"
                && block.labels.first().is_some_and(|it| it.text == kind)
            {
                views.extend(self.expand_dynamic(block));
            }
        }
        views
    }
}

impl Frame<'_> {
    /// The key of an item in the object that `attribute` is set to.
    pub(crate) fn key_of(&self, attribute: &Attribute, item: &ObjectItem) -> Option<Arc<str>> {
        let evaluated = self.evaluate_expr(&item.key, attribute.source(), "key");
        Argument { attribute: None, span: attribute.value_span(), evaluated }.known_text()
    }

    /// Returns the item that sets `key`, if `attribute` is an object literal. The last one wins.
    pub(crate) fn item_named<'e>(
        &self,
        attribute: &'e Attribute,
        key: &str,
    ) -> Option<&'e ObjectItem> {
        let ExprKind::Object(items) = &attribute.value.kind else { return None };
        items.iter().rfind(|item| self.key_of(attribute, item).as_deref() == Some(key))
    }

    pub(crate) fn argument(&self, attribute: &Arc<Attribute>) -> Argument {
        let evaluate = || {
            let (span, evaluated) = (attribute.value_span(), self.evaluate(attribute));
            Argument { attribute: Some(Arc::clone(attribute)), span, evaluated }
        };
        match attribute.value.kind {
            ExprKind::String(_) | ExprKind::Bool(_) | ExprKind::Null => evaluate(),
            _ if self.validated.is_some() => evaluate(),
            _ => self.memoized(&self.evaluation.arguments, attribute, evaluate),
        }
    }
}

/// An evaluated argument. Its typed readers give `None` for null, and treat a secret as unknown so
/// that it reaches no message.
#[derive(Debug, Clone)]
pub(crate) struct Argument {
    /// This is `None` if the argument is left out.
    pub(crate) attribute: Option<Arc<Attribute>>,
    /// The span of the value, or of the block's name if the argument is left out.
    pub(crate) span: Span,
    pub(crate) evaluated: Evaluated,
}

impl Argument {
    pub(crate) fn basis(&self) -> &Basis {
        &self.evaluated.basis
    }

    pub(crate) fn text(&self) -> Known<Option<Arc<str>>> {
        self.text_of(&self.evaluated.value)
    }

    /// The text, unless it is null, unknown or secret.
    pub(crate) fn known_text(&self) -> Option<Arc<str>> {
        self.text().ok().flatten()
    }

    /// Reads a part of the argument's value.
    pub(crate) fn text_of(&self, value: &Value) -> Known<Option<Arc<str>>> {
        Ok(match self.reveal(value, &Type::String)?.data {
            Data::String(text) => Some(text),
            _ => None,
        })
    }

    pub(crate) fn integer(&self) -> Option<i64> {
        self.known_text()?.parse().ok()
    }

    pub(crate) fn flag(&self) -> Known<Option<bool>> {
        Ok(match self.reveal(&self.evaluated.value, &Type::Bool)?.data {
            Data::Bool(flag) => Some(flag),
            _ => None,
        })
    }

    /// Converts `value`, which is the argument's or a part of it, to `ty`. The result's elements
    /// may be unknown.
    pub(crate) fn reveal(&self, value: &Value, ty: &Type) -> Known<Value> {
        if let Data::Unknown(placeholder) = &value.data {
            return Err(placeholder.cause.clone());
        }
        if value.is_secret() {
            return Err(self.unknown(Reason::Sensitive));
        }
        value.convert(ty).map_err(|error| self.unknown(Reason::Invalid(error.message)))
    }

    pub(crate) fn unknown(&self, reason: Reason) -> Unknown {
        let subject = self.attribute.as_ref().map_or(self.span.text(), |it| &it.name.text);
        Unknown::new(reason, subject, Some(self.span.clone()))
    }
}
