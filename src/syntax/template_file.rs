//! A whole text as one template, as `templatefile` reads it.

use std::sync::Arc;

use super::{Bindings, Expr, ExprKind, Ident, SyntaxError, TemplatePart, parse_template};
use crate::text::Source;

#[derive(Debug)]
pub(crate) struct TemplateFile {
    pub(crate) source: Arc<Source>,
    pub(crate) expr: Expr,
    pub(crate) errors: Vec<SyntaxError>,
    /// Each use of a name that no `for` binds, including those in branches that are not taken.
    pub(crate) variables: Vec<Ident>,
    /// The names that its `for`s bind.
    pub(crate) binders: Vec<Ident>,
}

impl TemplateFile {
    pub(crate) fn parse(source: Arc<Source>) -> TemplateFile {
        let (expr, errors) = parse_template(source.text());
        let mut search = FreeNames::default();
        search.expr(&expr);
        let FreeNames { found: variables, binders, .. } = search;
        TemplateFile { source, expr, errors, variables, binders }
    }

    /// The offset of the `${` or `%{` that is open at a place, if it is on the same line.
    pub(crate) fn opener_before(text: &str, offset: usize) -> Option<usize> {
        let start = text[..offset].rfind(['\n', '}']).map_or(0, |it| it + 1);
        let line = &text.as_bytes()[..text.len().min(offset + 2)];
        let is_opener = |&at: &usize| matches!(line[at..], [sign @ (b'$' | b'%'), b'{', ..] if at == 0 || line[at - 1] != sign);
        (start..=offset).find(is_opener)
    }
}

#[derive(Default)]
struct FreeNames<'a> {
    bound: Vec<&'a str>,
    found: Vec<Ident>,
    binders: Vec<Ident>,
}

impl<'a> FreeNames<'a> {
    fn expr(&mut self, expr: &'a Expr) {
        match &expr.kind {
            ExprKind::Template(parts) => return self.parts(parts),
            ExprKind::For(it) => {
                self.expr(&it.collection);
                let inner = it.key.iter().chain([&it.value]).chain(&it.condition);
                return self.binding(&it.bindings, |this| inner.for_each(|it| this.expr(it)));
            }
            ExprKind::Variable { root, .. } if !self.bound.contains(&&*root.text) => {
                self.found.push(root.clone());
            }
            _ => {}
        }
        expr.for_each_child(&mut |child| self.expr(child));
    }

    fn parts(&mut self, parts: &'a [TemplatePart]) {
        for part in parts {
            match part {
                TemplatePart::Text(_) => {}
                TemplatePart::Interpolation(expr) => self.expr(expr),
                TemplatePart::If { condition, then, otherwise } => {
                    self.expr(condition);
                    self.parts(then);
                    self.parts(otherwise);
                }
                TemplatePart::For { bindings, collection, body } => {
                    self.expr(collection);
                    self.binding(bindings, |this| this.parts(body));
                }
            }
        }
    }

    fn binding(&mut self, names: &'a Bindings, inside: impl FnOnce(&mut Self)) {
        let outer = self.bound.len();
        self.bound.extend(names.key.iter().chain([&names.value]).map(|name| &*name.text));
        self.binders.extend(names.key.iter().chain([&names.value]).cloned());
        inside(self);
        self.bound.truncate(outer);
    }
}
