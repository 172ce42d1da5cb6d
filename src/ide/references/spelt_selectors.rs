//! The strings that spell out the name of a script or call for a rule.
//!
//! Beyond whole selectors these are the starts of computed ones, as in `"coder_script.a[${key}]"`,
//! and what a rule reads only under other inputs: all that its text can reach through locals,
//! variables and outputs.

use super::{
    files_of,
    occurrences::{Occurrence, Sense, Subject},
};
use crate::{
    build::Node,
    coder::Root,
    ide::{
        selectors::{order_blocks, sites},
        trace::{Route, Traced, Tracer},
    },
    model::Name,
    syntax::{Expr, ExprKind, TemplatePart},
    text::{Source, TextRange},
};
use itertools::Itertools;

pub(super) fn in_root(root: &Root) -> Vec<Occurrence<'_>> {
    let mut found = Vec::new();
    for node in root.tree.distinct_nodes() {
        let (mut tracer, mut spelt) = (Tracer::new(root, Route::Computed), Vec::new());
        for file in files_of(root, node) {
            let mut bodies = order_blocks(&file).map(|order| &order.body).collect_vec();
            while let Some(body) = bodies.pop() {
                bodies.extend(body.blocks.iter().map(|block| &block.body));
                for argument in &body.attributes {
                    tracer.run(node, argument, &argument.value, &mut |it| {
                        spelt.extend(occurrence(node, it))
                    });
                }
            }
            found.extend(sites(root, &file).into_iter().filter_map(|site| {
                let subject = Subject::Declared(site.node, site.target()?);
                let span = site.span.with_range(site.name?);
                Some(Occurrence { subject, sense: Sense::Selector, span, extent: site.span.range })
            }));
        }
        found.append(&mut spelt);
    }
    found
}

/// `rules` is the module in which the names resolve.
fn occurrence<'a>(rules: &'a Node, piece: &Traced<'_>) -> Option<Occurrence<'a>> {
    let (name, range) = spelt_name(piece.expr, piece.holder.source())?;
    Some(Occurrence {
        subject: Subject::Declared(rules, name),
        sense: Sense::Selector,
        span: piece.holder.span.with_range(range),
        extent: piece.expr.as_string().map_or(range, |literal| literal.content),
    })
}

/// Returns the script or call that the start of a string names, and where the name is written.
pub(in crate::ide) fn spelt_name(expr: &Expr, source: &Source) -> Option<(Name, TextRange)> {
    let (literal, is_whole) = match &expr.kind {
        ExprKind::String(literal) => (literal, true),
        ExprKind::Template(parts) => match parts.first()? {
            TemplatePart::Text(text) => (text, false),
            _ => return None,
        },
        _ => return None,
    };
    let (name, place) = Name::spelt_in(&literal.value)?;
    let rest = literal.value[place.end..].trim_start();
    let is_complete = rest.starts_with('[') || rest.is_empty() && is_whole;
    is_complete.then(|| (name, literal.source_range(source, place)))
}
