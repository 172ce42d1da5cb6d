//! Hashes of what text and values mean, which comments, spacing and line endings do not change.

use std::fmt::Write;

use itertools::Itertools;
use sha2::{Digest as _, Sha256};

use crate::{
    eval::{Data, Value},
    syntax::{Bindings, Expr, ExprKind, Step, TemplatePart},
};

pub(crate) type Digest = [u8; 32];

/// Each piece is framed by its length, so two different sequences never give the same bytes.
#[derive(Default)]
pub(crate) struct Hasher(Sha256);

impl Hasher {
    pub(crate) fn add(&mut self, piece: impl AsRef<[u8]>) -> &mut Hasher {
        self.number(piece.as_ref().len()).0.update(piece);
        self
    }

    pub(super) fn number(&mut self, number: usize) -> &mut Hasher {
        self.0.update((number as u32).to_le_bytes());
        self
    }

    pub(crate) fn finish(&mut self) -> Digest {
        std::mem::take(&mut self.0).finalize().into()
    }

    pub(crate) fn value(&mut self, value: &Value) -> &mut Hasher {
        match &value.data {
            Data::Unknown(_) => self.add("unknown"),
            Data::Null(_) => self.add("null"),
            Data::Bool(flag) => self.add("bool").number((*flag).into()),
            Data::Number(number) => self.add("number").add(number.to_string()),
            Data::String(text) => self.add("string").add(text.as_bytes()),
            Data::Tuple(elements) | Data::List(_, elements) | Data::Set(_, elements) => {
                elements.iter().fold(self.add("list").number(elements.len()), Hasher::value)
            }
            Data::Object(entries) | Data::Map(_, entries) => {
                let start = self.add("map").number(entries.len());
                entries.iter().fold(start, |it, (key, value)| it.add(key.as_bytes()).value(value))
            }
        }
    }

    /// Hashes an expression without its children. Together with their hashes, that identifies it.
    pub(super) fn shape(&mut self, expr: &Expr) -> &mut Hasher {
        match &expr.kind {
            ExprKind::Missing => self.add("missing"),
            ExprKind::Null => self.add("null"),
            ExprKind::Bool(flag) => self.add("bool").number((*flag).into()),
            ExprKind::Number(text) => self.add("number").add(text.as_bytes()),
            ExprKind::String(literal) => self.add("string").add(literal.value.as_bytes()),
            ExprKind::Template(parts) => self.add("template").parts(parts),
            ExprKind::Wrapped(_) => self,
            ExprKind::Variable { root, steps } => {
                self.add("name").add(root.text.as_bytes()).steps(steps)
            }
            ExprKind::Traversal { steps, .. } => self.add("traversal").steps(steps),
            ExprKind::Tuple(items) => self.add("tuple").number(items.len()),
            ExprKind::Object(items) => self.add("object").number(items.len()),
            ExprKind::Call(call) => self
                .add("call")
                .add(call.name.text.as_bytes())
                .number(call.arguments.len())
                .number(call.expands_last.into()),
            ExprKind::Unary { operator, .. } => self.add("unary").number(*operator as usize),
            ExprKind::Binary { rest, .. } => {
                self.add("binary").add(rest.iter().map(|(it, _)| *it as u8).collect_vec())
            }
            ExprKind::Conditional { .. } => self.add("conditional"),
            ExprKind::For(it) => self
                .add("for")
                .bindings(&it.bindings)
                .add([it.key.is_some(), it.is_grouped, it.condition.is_some()].map(u8::from)),
        }
    }

    fn steps(&mut self, steps: &[Step]) -> &mut Hasher {
        steps.iter().fold(self.number(steps.len()), |it, step| match step {
            Step::Attribute(name) => it.add(".").add(name.text.as_bytes()),
            Step::Index { .. } => it.add("index"),
            Step::Splat { each, .. } => it.add("splat").steps(each),
        })
    }

    fn parts(&mut self, parts: &[TemplatePart]) -> &mut Hasher {
        parts.iter().fold(self.number(parts.len()), |it, part| match part {
            TemplatePart::Text(text) => it.add("text").add(text.value.as_bytes()),
            TemplatePart::Interpolation(_) => it.add("interpolation"),
            TemplatePart::If { then, otherwise, .. } => it.add("if").parts(then).parts(otherwise),
            TemplatePart::For { bindings, body, .. } => {
                it.add("for").bindings(bindings).parts(body)
            }
        })
    }

    fn bindings(&mut self, Bindings { key, value }: &Bindings) -> &mut Hasher {
        self.add(key.as_ref().map_or("", |it| &it.text)).add(value.text.as_bytes())
    }
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().fold(String::with_capacity(bytes.len() * 2), |mut text, byte| {
        let _ = write!(text, "{byte:02x}");
        text
    })
}
