//! Follows the text of a rule's arguments back to the strings that may end up in them.
//!
//! Nothing is evaluated, so this works in a broken file, a switched-off rule or an untaken branch.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::references::files_and_inputs_of;
use crate::{
    build::Node,
    coder::Root,
    model::{Definition, Name, Target},
    syntax::{Attribute, Expr, ExprKind, Step},
};

/// Functions whose result holds their arguments' strings unchanged.
const PASSING_FUNCTIONS: &[&str] = &[
    "coalesce",
    "coalescelist",
    "compact",
    "concat",
    "distinct",
    "flatten",
    "reverse",
    "setunion",
    "sort",
    "tolist",
    "toset",
    "try",
];

/// How a piece of text gets into the result. A route is as indirect as its most indirect step.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Route {
    /// The text arrives unchanged, within its module.
    Direct,
    /// The text arrives unchanged, if it is picked from an object or passed between modules.
    Indirect,
    /// The text is only an input to a computation.
    Computed,
}

pub(super) struct Traced<'a> {
    pub(super) holder: &'a Attribute,
    pub(super) expr: &'a Expr,
    pub(super) route: Route,
}

impl Traced<'_> {
    /// Whether all that it yields is text of its parts, unchanged.
    pub(super) fn only_passes_on(&self) -> bool {
        match &self.expr.kind {
            ExprKind::Wrapped(_)
            | ExprKind::Tuple(_)
            | ExprKind::Object(_)
            | ExprKind::Conditional { .. }
            | ExprKind::For(_) => true,
            ExprKind::Call(call) => PASSING_FUNCTIONS.contains(&call.name.text.as_str()),
            ExprKind::Variable { root, .. } => root.text == "local",
            _ => false,
        }
    }

    fn route_of(&self, part: &Expr) -> Route {
        let is = |other: &Expr| std::ptr::eq(part, other);
        self.route.max(match &self.expr.kind {
            ExprKind::Conditional { condition, .. } if is(condition) => Route::Computed,
            ExprKind::For(it) if !is(&it.value) => Route::Computed,
            ExprKind::For(it) if it.key.is_some() => Route::Indirect,
            ExprKind::Object(items)
                if items
                    .binary_search_by_key(&part.range.start(), |it| it.value.range.start())
                    .is_ok() =>
            {
                Route::Indirect
            }
            ExprKind::Object(_) | ExprKind::Variable { .. } => Route::Computed,
            _ if self.only_passes_on() => Route::Direct,
            _ => Route::Computed,
        })
    }
}

pub(super) struct Tracer<'a> {
    root: &'a Root,
    /// Pieces on longer routes are left out.
    longest: Route,
    /// The map holds each attribute, so that its memory address is not reused.
    seen: FxHashMap<(*const Attribute, Route), Arc<Attribute>>,
    pending: Vec<(&'a Node, Arc<Attribute>, Route)>,
}

impl<'a> Tracer<'a> {
    pub(super) fn new(root: &'a Root, longest: Route) -> Tracer<'a> {
        Tracer { root, longest, seen: FxHashMap::default(), pending: Vec::new() }
    }

    /// Visits `expr`, which is in `holder`, and all that it draws on and no earlier run has seen.
    pub(super) fn run(
        &mut self,
        node: &'a Node,
        holder: &Attribute,
        expr: &Expr,
        visit: &mut dyn FnMut(&Traced<'_>),
    ) {
        self.piece(node, Traced { holder, expr, route: Route::Direct }, visit);
        while let Some((node, holder, route)) = self.pending.pop() {
            self.piece(node, Traced { holder: &holder, expr: &holder.value, route }, visit);
        }
    }

    fn piece(&mut self, node: &'a Node, piece: Traced<'_>, visit: &mut dyn FnMut(&Traced<'_>)) {
        if piece.route > self.longest {
            return;
        }
        visit(&piece);
        if let ExprKind::Variable { root, steps } = &piece.expr.kind
            && let (Target::Declared(name), length) = Target::of(root, steps)
        {
            let is_whole_local = matches!(name, Name::Local(_)) && length == steps.len();
            let route =
                piece.route.max(if is_whole_local { Route::Direct } else { Route::Indirect });
            if route <= self.longest {
                self.follow(node, &name, &steps[length..], route);
            }
        }
        piece.expr.for_each_child(&mut |expr| {
            self.piece(node, Traced { expr, route: piece.route_of(expr), ..piece }, visit);
        });
    }

    fn follow(&mut self, node: &'a Node, name: &Name, steps: &[Step], route: Route) {
        let Some(declaration) = node.module.get(name) else { return };
        let root = self.root;
        let mut queue = |node, attribute: Option<&Arc<Attribute>>| {
            if let Some(it) = attribute
                && self.seen.insert((Arc::as_ptr(it), route), Arc::clone(it)).is_none()
            {
                self.pending.push((node, Arc::clone(it), route));
            }
        };
        match (name, &declaration.definition) {
            (_, Definition::Local(attribute)) => queue(node, Some(attribute)),
            (Name::Variable(variable), _) => {
                queue(node, declaration.argument("default"));
                let calls = root.tree.nodes_like(node).filter_map(|it| it.caller.as_ref());
                for (caller, call) in calls {
                    queue(&root.tree[*caller], call.argument(variable));
                }
                for file in files_and_inputs_of(root, node) {
                    queue(node, file.entry(variable));
                }
            }
            (Name::Call(_), _) => {
                let Ok(callee) = root.tree.callee(node.id, name) else { return };
                let output = steps.iter().find_map(|step| match step {
                    Step::Attribute(name) => callee.module.get(&Name::Output(name.text.clone())),
                    _ => None,
                });
                queue(callee, output.and_then(|output| output.argument("value")));
            }
            _ => {}
        }
    }
}
