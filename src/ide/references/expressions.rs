//! Visits expressions at any depth.

use crate::syntax::{Body, Expr};

pub(in crate::ide) fn for_each_expr<'a>(body: &'a Body, visit: &mut dyn FnMut(&'a Expr)) {
    body.attributes.iter().for_each(|attribute| for_each_part(&attribute.value, visit));
    body.blocks.iter().for_each(|block| for_each_expr(&block.body, visit));
}

/// `expr` itself, and all that is inside it.
pub(in crate::ide) fn for_each_part<'a>(expr: &'a Expr, visit: &mut dyn FnMut(&'a Expr)) {
    visit(expr);
    expr.for_each_child(&mut |child| for_each_part(child, visit));
}
