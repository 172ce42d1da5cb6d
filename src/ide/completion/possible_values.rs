//! The values that an expression can have at the cursor, where `each`, the iterator of a `dynamic`
//! and the names of a `for` stand for any element of their collections.

use std::sync::Arc;

use itertools::Itertools;
use smol_str::SmolStr;

use crate::{
    build::{Evaluation, Frame, Node},
    certainty::{Reason, Unknown},
    eval::{Type, Value, expand_dynamic},
    model::{Cursor, Nameable, dynamic_iterator},
    syntax::{Bindings, Block, Expr, ExprKind, TemplatePart, parse_expression},
    text::Source,
};

/// The elements of a collection are nearly always alike, so the first ones tell their keys.
const MAX_FRAMES: usize = 32;

/// A construct that binds names to the elements of a collection.
enum Binder<'a> {
    /// `each` or an iterator, which has a `key` and a `value`.
    Pair(SmolStr),
    For(&'a Bindings),
}

pub(super) fn possible_values(
    evaluation: &Evaluation<'_>,
    node: &Node,
    cursor: &Cursor<'_>,
    scope: &Nameable,
    expression: &str,
) -> Vec<Value> {
    let modules = evaluation.instances_of_node(node.id);
    let mut frames = Vec::from_iter(modules.first().map(|it| evaluation.frame(it)));
    for (binder, collection) in binders(cursor, scope) {
        let inner = frames.iter().flat_map(|frame| {
            let pairs = elements(frame, collection, &cursor.file.source).into_iter();
            pairs.map(|(key, value)| binder.bind(frame, key, value))
        });
        frames = inner.take(MAX_FRAMES).collect();
    }
    let (expr, source) =
        (parse_expression(expression).0, Source::new(cursor.file.path(), expression));
    frames.iter().map(|it| it.evaluate_expr(&expr, &source, "").value).collect()
}

impl Binder<'_> {
    fn bind<'a>(&self, frame: &Frame<'a>, key: Value, value: Value) -> Frame<'a> {
        match self {
            Binder::Pair(name) => {
                frame.binding(name, Value::object([("key".into(), key), ("value".into(), value)]))
            }
            Binder::For(names) => {
                let frame = frame.binding(&names.value.text, value);
                names.key.as_ref().map(|it| frame.binding(&it.text, key)).unwrap_or(frame)
            }
        }
    }
}

/// Returns the binders in scope at the cursor, outermost first, each with its collection.
fn binders<'a>(cursor: &Cursor<'a>, scope: &Nameable) -> Vec<(Binder<'a>, &'a Expr)> {
    let pair = |name: SmolStr, block: &'a Block| {
        Some((Binder::Pair(name), &block.body.attribute("for_each")?.value))
    };
    let top = cursor.enclosing_block().filter(|_| scope.meaningful.each);
    let iterators = cursor.blocks.iter().filter_map(|&block| {
        pair(dynamic_iterator(block).filter(|it| scope.bound.contains(it))?.text, block)
    });
    let mut loops = Vec::new();
    for expr in cursor.expressions() {
        match &expr.kind {
            ExprKind::For(it) => loops.push((&it.bindings, &it.collection)),
            ExprKind::Template(parts) => add_directives(parts, &mut loops),
            _ => {}
        }
    }
    let loops = loops.into_iter().filter(|(names, _)| scope.bound.contains(&names.value));
    let loops = loops.sorted_by_key(|(names, _)| names.value.range.start());
    let loops = loops.map(|(names, collection)| (Binder::For(names), collection));
    top.and_then(|it| pair("each".into(), it)).into_iter().chain(iterators).chain(loops).collect()
}

fn add_directives<'a>(parts: &'a [TemplatePart], loops: &mut Vec<(&'a Bindings, &'a Expr)>) {
    for part in parts {
        match part {
            TemplatePart::For { bindings, collection, body } => {
                loops.push((bindings, collection));
                add_directives(body, loops);
            }
            TemplatePart::If { then, otherwise, .. } => {
                add_directives(then, loops);
                add_directives(otherwise, loops);
            }
            TemplatePart::Text(_) | TemplatePart::Interpolation(_) => {}
        }
    }
}

/// A collection that is empty, unknown or secret gives one unknown element of its type.
fn elements(frame: &Frame<'_>, collection: &Expr, source: &Arc<Source>) -> Vec<(Value, Value)> {
    let value = frame.evaluate_expr(collection, source, "").value;
    let pairs = expand_dynamic(&value, &source.span(collection.range));
    pairs.ok().filter(|it| !it.is_empty()).unwrap_or_else(|| {
        let unknown = |ty| Value::unknown(Unknown::new(Reason::NoInstances, "", None), ty);
        let ty = value.ty().element().filter(|_| !value.is_secret()).cloned();
        vec![(unknown(Type::Dynamic), unknown(ty.unwrap_or(Type::Dynamic)))]
    })
}
