//! A whole text as one template, as `templatefile` reads it.

use std::sync::Arc;

use super::{Bindings, Expr, ExprKind, Ident, SyntaxError, TemplatePart, parse_template};
use crate::text::Source;

#[derive(Debug)]
pub(crate) struct TemplateFile {
    pub(crate) source: Arc<Source>,
    pub(crate) expr: Expr,
    pub(crate) errors: Vec<SyntaxError>,
    /// Each use of a name that no `for` binds, in branches that are not taken too.
    pub(crate) variables: Vec<Ident>,
}

impl TemplateFile {
    pub(crate) fn parse(source: Arc<Source>) -> TemplateFile {
        let (expr, errors) = parse_template(source.text());
        let mut search = FreeNames::default();
        search.expr(&expr);
        let variables = search.found;
        TemplateFile { source, expr, errors, variables }
    }
}

#[derive(Default)]
struct FreeNames<'a> {
    bound: Vec<&'a str>,
    found: Vec<Ident>,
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
        inside(self);
        self.bound.truncate(outer);
    }
}
