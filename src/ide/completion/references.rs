//! Completes references: whatever is in scope, then a module's outputs or a resource's attributes.

mod arguments;
#[cfg(test)]
mod tests;

use itertools::Itertools;

use super::{Completion, CompletionKind};
use crate::{
    address::ResourceMode,
    analysis::Node,
    config::{
        Declaration, Name, Reference, Scope, Usage, dynamic_iterator, references_in_block, scope_at,
    },
    engine::{Dialect, Engine},
    ide::Document,
    syntax::{Block, Body, Expr, ExprKind, Step, is_identifier},
    text::{TextRange, TextSize},
};

/// `None` where the cursor is at another kind of place.
pub(super) fn complete(document: &Document<'_>, offset: TextSize) -> Option<Vec<Completion>> {
    let mut comments = document.file.parse.comments.iter();
    if comments.any(|it| it.start() < offset && offset <= it.end()) {
        return None;
    }
    let mut blocks = document.file.body().blocks.iter();
    let block = blocks.find(|block| block.inside.contains_inclusive(offset));
    let place = block.and_then(|block| {
        let (scope, node) = (scope_at(block, offset)?, document.nodes().next()?);
        Some(Place { document, node, block, scope, offset })
    });
    match place {
        Some(place) => place.complete(),
        None => arguments::complete(document, block.map(|it| &**it), offset),
    }
}

struct Place<'a> {
    document: &'a Document<'a>,
    node: &'a Node,
    block: &'a Block,
    scope: Scope,
    offset: TextSize,
}

/// A completion without its place.
struct Offer {
    text: String,
    kind: CompletionKind,
    detail: Option<String>,
}

impl Place<'_> {
    fn complete(&self) -> Option<Vec<Completion>> {
        let text = self.document.file.source.text();
        let expr = innermost_in(&self.block.body, self.offset)?;
        let (range, offers) = match &expr.kind {
            ExprKind::Variable { root, steps } => {
                let name = name_at(steps, self.offset).unwrap_or(root.range);
                let references = references_in_block(self.block);
                let reference =
                    references.iter().find(|it| it.span.range.start() == root.range.start());
                match reference.filter(|it| it.member.as_ref().is_some_and(|it| it.range == name)) {
                    Some(reference) => (name, self.members(reference)?),
                    None => {
                        let typed = &text[TextRange::new(root.range.start(), name.start())];
                        let mut offers = self.in_scope();
                        offers.retain(|it| it.text.starts_with(typed));
                        (root.range.cover(name), offers)
                    }
                }
            }
            ExprKind::Missing => (TextRange::empty(self.offset), self.in_scope()),
            ExprKind::Tuple(_) | ExprKind::Call(_)
                if text[..self.offset.into()].trim_end().ends_with(['[', '(', ',']) =>
            {
                (TextRange::empty(self.offset), self.in_scope())
            }
            _ => return None,
        };
        let fits = range.contains_inclusive(self.offset) && !text[range].contains('\n');
        let completions = offers.into_iter().map(|Offer { text, kind, detail }| Completion {
            label: text.clone(),
            kind,
            detail,
            range,
            text,
            snippet: None,
        });
        fits.then(|| completions.collect())
    }

    /// The nearest scope first.
    fn in_scope(&self) -> Vec<Offer> {
        let Scope { bound, meaningful, usage, .. } = &self.scope;
        let declarations = self.node.module.declarations.iter().filter(|it| self.may_name(it));
        let declared = declarations.sorted_by_key(|it| &it.name).map(|it| declared(it));
        if *usage != Usage::Value {
            return declared.collect();
        }
        let is_tofu = self.document.root().dialect == Dialect::Only(Engine::Tofu);
        let bound = bound.iter().rev().map(|it| it.text.as_str()).unique();
        let near = [
            (meaningful.each, "each.key"),
            (meaningful.each, "each.value"),
            (meaningful.count, "count.index"),
            (meaningful.own, "self"),
        ];
        let near = near.into_iter().filter_map(|(applies, text)| applies.then_some(text));
        let far = ["path.module", "path.root", "path.cwd", "terraform.workspace"];
        let far = far.into_iter().chain(is_tofu.then_some("tofu.workspace"));
        let keyword = |text| plain(text, CompletionKind::Keyword);
        let bound = bound.map(|name| plain(name, CompletionKind::Variable));
        bound.chain(near.map(keyword)).chain(declared).chain(far.map(keyword)).collect()
    }

    fn may_name(&self, declaration: &Declaration) -> bool {
        let path = self.document.file.path();
        let is_own = declaration.definition.span().touches(path, self.offset);
        let is_visible = declaration.check.as_ref().is_none_or(|it| it.span == self.block.span);
        let fits = match (self.scope.usage, &declaration.name) {
            (Usage::Provider, name) => matches!(name, Name::Provider { .. }),
            (_, Name::Provider { .. } | Name::Output(_)) => false,
            (Usage::Value, Name::Variable(_)) => !is_own || self.scope.argument == "validation",
            (Usage::Value, _) => !is_own,
            (_, name) => !is_own && matches!(name, Name::Resource(_) | Name::Call(_)),
        };
        fits && is_visible && is_identifier(declaration.name.label())
    }

    fn members(&self, reference: &Reference) -> Option<Vec<Offer>> {
        let Some(name) = reference.declared_name() else {
            let bound = &self.document.file.source.text()[reference.span.range];
            return is_iterator(&self.block.body, bound, self.offset)
                .then(|| ["key", "value"].map(|it| plain(it, CompletionKind::Argument)).into());
        };
        let target = self.node.module.get(name)?;
        reference.instance_member(target)?;
        match name {
            Name::Call(call) => {
                let callee = self.document.root().tree.callee(self.node.id, call).ok()?;
                let outputs = callee.module.declarations.iter();
                let outputs = outputs.filter(|it| matches!(it.name, Name::Output(_)));
                let offer =
                    |it: &Declaration| Offer { text: it.name.label().to_string(), ..declared(it) };
                Some(outputs.sorted_by_key(|it| &it.name).map(|it| offer(it)).collect())
            }
            Name::Resource(_) => Some(self.attributes(target, reference)),
            _ => None,
        }
    }

    /// Without a schema: what the block sets, and what the modules read of others of its type.
    fn attributes(&self, resource: &Declaration, typed: &Reference) -> Vec<Offer> {
        let Some(address) = resource.name.as_resource() else { return Vec::new() };
        let set = resource.block().into_iter().flat_map(|it| &it.body.attributes);
        let set = set.map(|it| it.name.text.as_str());
        let mut names = set
            .filter(|name| !matches!(*name, "count" | "for_each" | "depends_on" | "provider"))
            .chain((address.mode == ResourceMode::Managed).then_some("id"))
            .collect_vec();
        for module in self.document.root().tree.distinct_nodes().map(|node| &node.module) {
            let references = module.declarations.iter().flat_map(|it| &it.references);
            names.extend(references.filter(|it| it.span != typed.span).filter_map(|it| {
                let name = it.declared_name()?;
                let target = module
                    .get(name)
                    .filter(|_| name.is_resource(address.mode, &address.type_name))?;
                Some(it.instance_member(target)?.text.as_str())
            }));
        }
        let names = names.into_iter().filter(|name| is_identifier(name)).sorted().dedup();
        names.map(|name| plain(name, CompletionKind::Argument)).collect()
    }
}

fn plain(text: &str, kind: CompletionKind) -> Offer {
    Offer { text: text.to_owned(), kind, detail: None }
}

fn declared(declaration: &Declaration) -> Offer {
    let address = declaration.name.to_string();
    let (text, kind) = match &declaration.name {
        Name::Provider { .. } => (&address["provider.".len()..], CompletionKind::Value),
        Name::Call(_) => (&*address, CompletionKind::Module),
        Name::Resource(_) if declaration.name.is_script() => (&*address, CompletionKind::Script),
        Name::Resource(_) => (&*address, CompletionKind::Resource),
        _ => (&*address, CompletionKind::Variable),
    };
    Offer { detail: description(declaration), ..plain(text, kind) }
}

/// The first line of a variable's or an output's `description`.
fn description(declaration: &Declaration) -> Option<String> {
    let is_described = matches!(declaration.name, Name::Variable(_) | Name::Output(_));
    let text = declaration.argument("description").filter(|_| is_described)?.value.as_string()?;
    text.value.lines().next().map(str::to_owned)
}

fn innermost_in(body: &Body, offset: TextSize) -> Option<&Expr> {
    let mut values = body.attributes.iter().map(|it| &it.value);
    let Some(mut expr) = values.find(|it| it.range.contains_inclusive(offset)) else {
        return body.blocks.iter().find_map(|block| innermost_in(&block.body, offset));
    };
    loop {
        let mut inner = None;
        expr.for_each_child(&mut |child| {
            inner = inner.or(Some(child).filter(|it| it.range.contains_inclusive(offset)));
        });
        match inner {
            Some(inner) => expr = inner,
            None => return Some(expr),
        }
    }
}

fn name_at(steps: &[Step], offset: TextSize) -> Option<TextRange> {
    steps.iter().find_map(|step| match step {
        Step::Attribute(name) => Some(name.range).filter(|it| it.contains_inclusive(offset)),
        Step::Index { .. } => None,
        Step::Splat { each, .. } => name_at(each, offset),
    })
}

/// Whether a `dynamic` block around the cursor binds the name.
fn is_iterator(body: &Body, name: &str, offset: TextSize) -> bool {
    body.blocks.iter().filter(|it| it.inside.contains_inclusive(offset)).any(|block| {
        let binds = dynamic_iterator(block).is_some_and(|it| it.text == name);
        (block.kind.text == "dynamic" && binds) || is_iterator(&block.body, name, offset)
    })
}
