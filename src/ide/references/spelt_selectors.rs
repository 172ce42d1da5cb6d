//! The strings that spell out the name of a script or call for a rule.
//!
//! Beyond whole selectors these are the starts of computed ones, as in `"coder_script.a[${key}]"`,
//! and what a rule reads only under other inputs: all that its text can reach through locals,
//! variables and outputs.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{
    files_and_inputs_of,
    occurrences::{Form, Occurrence, Subject, files_of},
};
use crate::{
    address::Selector,
    analysis::{Node, Root},
    ide::selectors::{order_blocks, sites},
    model::{Definition, Name, Target},
    syntax::{Attribute, Body, Expr, ExprKind, Step, TemplatePart},
    text::{Source, TextRange, TextSize},
};

pub(super) fn in_root(root: &Root) -> Vec<Occurrence<'_>> {
    let mut found = Vec::new();
    for node in root.tree.distinct_nodes() {
        let mut search = Search { root, rules: node, seen: FxHashSet::default(), pending: vec![] };
        for file in files_of(root, node) {
            order_blocks(&file).for_each(|order| search.body(node, &order.body));
            found.extend(sites(root, &file).into_iter().filter_map(|site| {
                let subject = Subject::Declared(site.node, site.target()?);
                let span = site.span.with_range(site.name?);
                Some(Occurrence { subject, form: Form::Selector, span, extent: site.span.range })
            }));
        }
        search.run(&mut found);
    }
    found
}

/// The script or call that a string names whatever follows, and where the name is written.
pub(in crate::ide) fn spelt_name(expr: &Expr, source: &Source) -> Option<(Name, TextRange)> {
    let (text, is_whole) = match &expr.kind {
        ExprKind::String(literal) => (&*literal.value, true),
        ExprKind::Template(parts) => match parts.first()? {
            TemplatePart::Text(text) => (&**text, false),
            _ => return None,
        },
        _ => return None,
    };
    let place = Selector::name_range(text)?;
    let (label, rest) = (&text[place.clone()], text[place.end..].trim_start());
    if !(rest.starts_with('[') || rest.is_empty() && is_whole) {
        return None;
    }
    let range = match expr.as_string() {
        Some(literal) => literal.source_range(source, place.clone()),
        None => {
            let start = source.text()[expr.range].find(&text[..place.end])? + place.start;
            TextRange::at(expr.range.start() + TextSize::new(start as u32), TextSize::of(label))
        }
    };
    let is_call = text.trim_start().starts_with("module");
    Some((if is_call { Name::Call(label.into()) } else { Name::script(label) }, range))
}

struct Search<'a> {
    root: &'a Root,
    /// The module in which the names resolve.
    rules: &'a Node,
    seen: FxHashSet<*const Attribute>,
    pending: Vec<(&'a Node, Arc<Attribute>)>,
}

impl<'a> Search<'a> {
    fn run(mut self, found: &mut Vec<Occurrence<'a>>) {
        // Holding on to them keeps the addresses in `seen` theirs.
        let mut visited = Vec::new();
        while let Some((node, attribute)) = self.pending.pop() {
            if !self.seen.insert(Arc::as_ptr(&attribute)) {
                continue;
            }
            attribute.value.for_each_part(&mut |expr| {
                if let Some((name, range)) = spelt_name(expr, attribute.source()) {
                    found.push(Occurrence {
                        subject: Subject::Declared(self.rules, name),
                        form: Form::Selector,
                        span: attribute.span.with_range(range),
                        extent: expr.as_string().map_or(range, |literal| literal.content),
                    });
                } else if let ExprKind::Variable { root, steps } = &expr.kind
                    && let (Target::Declared(name), length) = Target::of(root, steps)
                {
                    self.follow(node, &name, &steps[length..]);
                }
            });
            visited.push(attribute);
        }
    }

    fn body(&mut self, node: &'a Node, body: &Body) {
        body.attributes.iter().for_each(|attribute| self.queue(node, Some(attribute)));
        body.blocks.iter().for_each(|block| self.body(node, &block.body));
    }

    fn queue(&mut self, node: &'a Node, attribute: Option<&Arc<Attribute>>) {
        self.pending.extend(attribute.map(|attribute| (node, Arc::clone(attribute))));
    }

    fn follow(&mut self, node: &'a Node, name: &Name, steps: &[Step]) {
        let Some(declaration) = node.module.get(name) else { return };
        let tree = &self.root.tree;
        match (name, &declaration.definition) {
            (_, Definition::Local(attribute)) => self.queue(node, Some(attribute)),
            (Name::Variable(variable), _) => {
                self.queue(node, declaration.argument("default"));
                let calls = tree.nodes_in(&node.module.folder).filter_map(|it| it.caller.as_ref());
                for (caller, call) in calls {
                    self.queue(&tree[*caller], call.argument(variable));
                }
                for file in files_and_inputs_of(self.root, node) {
                    self.queue(node, file.body().attribute(variable));
                }
            }
            (Name::Call(call), _) => {
                let Ok(callee) = tree.callee(node.id, call) else { return };
                let output = steps.iter().find_map(|step| match step {
                    Step::Attribute(name) => callee.module.get(&Name::Output(name.text.clone())),
                    _ => None,
                });
                self.queue(callee, output.and_then(|output| output.argument("value")));
            }
            _ => {}
        }
    }
}
