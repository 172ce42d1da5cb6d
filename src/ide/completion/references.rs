//! Completes references: whatever is in scope, then a module's outputs or a resource's attributes.

#[cfg(test)]
mod tests;

use itertools::Itertools;

use super::{Completion, CompletionKind};
use crate::{
    address::ResourceMode,
    build::Node,
    engine::{Dialect, Engine},
    eval::{Data, Signature, Type, Value},
    ide::Document,
    model::{
        Cursor, Declaration, FileKind, Name, Nameable, Reference, is_meta, references_in_block,
    },
    schema::{BlockSchema, Heading, Need, Usage},
    syntax::{Block, ExprKind, Step, is_identifier, parse_expression},
    text::{Source, TextRange, TextSize},
};

/// `None` where the cursor is at another kind of place.
pub(super) fn complete(document: &Document<'_>, cursor: &Cursor<'_>) -> Option<Vec<Completion>> {
    let (block, scope, node) =
        (cursor.enclosing_block()?, cursor.scope()?, document.scope_at(cursor)?);
    ReferenceCompleter { document, cursor, node, block, scope, offset: cursor.offset }.complete()
}

pub(super) fn functions(document: &Document<'_>) -> impl Iterator<Item = Completion> {
    Signature::all(document.root().dialect).map(|it| {
        plain(it.name, CompletionKind::Function).described(&format!("{it}: {}", it.description))
    })
}

/// Those of a value, or of its type, that can follow a dot.
pub(super) fn keys_of(value: &Value) -> Vec<Completion> {
    let keys = match (&value.data, value.ty()) {
        (Data::Map(_, all), _) if !value.is_secret() => all.keys().cloned().collect(),
        (_, Type::Object(all)) if !value.is_secret() => all.keys().cloned().collect(),
        _ => Vec::new(),
    };
    let names = keys.iter().filter(|it| is_identifier(it));
    names.map(|it| plain(it, CompletionKind::Argument)).collect()
}

struct ReferenceCompleter<'a> {
    document: &'a Document<'a>,
    cursor: &'a Cursor<'a>,
    node: &'a Node,
    block: &'a Block,
    scope: Nameable,
    offset: TextSize,
}

impl ReferenceCompleter<'_> {
    fn complete(&self) -> Option<Vec<Completion>> {
        let text = self.document.file.source.text();
        let expr = self.cursor.expressions().last()?;
        let (range, offers) = match &expr.kind {
            ExprKind::Variable { root, steps } => {
                let name = name_at(steps, self.offset).unwrap_or(root.range);
                let references = references_in_block(self.block);
                let reference =
                    references.iter().find(|it| it.span.range.start() == root.range.start());
                let first =
                    reference.filter(|it| it.first_attribute().is_some_and(|it| it.range == name));
                match first.and_then(|it| self.members(it)) {
                    Some(offers) => (name, offers),
                    None => {
                        let typed = &text[TextRange::new(root.range.start(), name.start())];
                        let mut offers = self.in_scope();
                        offers.retain(|it| it.text.starts_with(typed));
                        match offers.is_empty() {
                            true => (name, self.keys(typed.strip_suffix('.')?)),
                            false => (root.range.cover(name), offers),
                        }
                    }
                }
            }
            ExprKind::Call(call) if call.name.range.contains_inclusive(self.offset) => {
                (call.name.range, functions(self.document).collect())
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
        let completions = offers.into_iter().map(|it| Completion { range, ..it });
        fits.then(|| completions.collect())
    }

    /// The nearest scope first.
    fn in_scope(&self) -> Vec<Completion> {
        let Nameable { bound, meaningful, usage, .. } = &self.scope;
        let file = self.document.module().filter(|it| !it.is(&self.node.module));
        let of_file = file
            .into_iter()
            .flat_map(|it| &it.declarations)
            .filter(|it| self.node.module.get(&it.name).is_none());
        let declarations =
            self.node.module.declarations.iter().chain(of_file).filter(|it| self.may_name(it));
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
        let far = far.filter(|_| self.node.module.kind == FileKind::Configuration);
        let keyword = |text| plain(text, CompletionKind::Keyword);
        let bound = bound.map(|name| plain(name, CompletionKind::Variable));
        let calls = functions(self.document).map(|it| {
            let snippet = format!("{}($1)", it.label);
            it.expanding_to(snippet, &self.document.file)
        });
        bound
            .chain(near.map(keyword))
            .chain(declared)
            .chain(far.map(keyword))
            .chain(calls)
            .collect()
    }

    /// Those of the value of `holder`, or of its type.
    fn keys(&self, holder: &str) -> Vec<Completion> {
        let (build, (expr, _)) = (self.document.root().evaluate(), parse_expression(holder));
        let Some(module) = build.instances_of_node(self.node.id).into_iter().next() else {
            return Vec::new();
        };
        let source = Source::new(self.document.file.path(), holder);
        let value = build.frame(&module).evaluate_expr(&expr, &source, "").value;
        keys_of(&value)
    }

    fn may_name(&self, declaration: &Declaration) -> bool {
        let path = self.document.file.path();
        let is_own = declaration.definition.span().touches(path, self.offset);
        let is_visible = declaration.check.as_ref().is_none_or(|it| it.span == self.block.span);
        let is_in_test = FileKind::of(path) == Some(FileKind::Test);
        let fits = match (self.scope.usage, &declaration.name) {
            (Usage::Value, name) if name.is_run() => {
                declaration.definition.span().range.end() < self.offset
            }
            (Usage::Value | Usage::Dependency, Name::Variable(_) | Name::Output(_))
                if is_in_test =>
            {
                !is_own
            }
            (_, name) if name.is_run() || name.is_block("deployment") => false,
            (Usage::Provider, name) => matches!(name, Name::Provider { .. }),
            (_, Name::Provider { .. } | Name::Output(_)) => false,
            (Usage::Value, Name::Variable(_)) => !is_own || self.scope.argument == "validation",
            (Usage::Value, _) => !is_own,
            (_, name) => !is_own && name.has_instances(),
        };
        fits && is_visible && is_identifier(declaration.name.label())
    }

    fn members(&self, reference: &Reference) -> Option<Vec<Completion>> {
        let Some(name) = reference.declared_name() else {
            return self
                .cursor
                .iterators()
                .any(|it| it.text == reference.span.text())
                .then(|| ["key", "value"].map(|it| plain(it, CompletionKind::Argument)).into());
        };
        let node = if name.is_run() { self.document.nodes().next()? } else { self.node };
        let target = node.module.get(name)?;
        reference.member_of(target)?;
        match name {
            _ if name.callee_kind().is_some() => {
                let callee = self.document.root().tree.callee(node.id, name).ok()?;
                let outputs = callee.module.outputs();
                let offer = |it: &Declaration| Completion {
                    detail: description(it),
                    ..plain(it.name.label(), CompletionKind::Variable)
                };
                Some(outputs.sorted_by_key(|it| &it.name).map(|it| offer(it)).collect())
            }
            Name::Resource(_) => {
                let schema = self.document.root().providers().schema_of(&self.node.module, target);
                Some(schema.map_or_else(|| self.attributes(target, reference), listed_attributes))
            }
            _ => None,
        }
    }

    /// Without a schema: what the block sets, and what the modules read of others of its type.
    fn attributes(&self, resource: &Declaration, typed: &Reference) -> Vec<Completion> {
        let Some(address) = resource.name.as_resource() else { return Vec::new() };
        let set = resource.block().into_iter().flat_map(|it| &it.body.attributes);
        let set = set.map(|it| it.name.text.as_str());
        let mut names = set
            .filter(|name| !is_meta("resource", name))
            .chain((address.mode == ResourceMode::Managed).then_some("id"))
            .collect_vec();
        for module in self.document.root().tree.distinct_nodes().map(|node| &node.module) {
            let references = module.declarations.iter().flat_map(|it| &it.references);
            names.extend(references.filter(|it| it.span != typed.span).filter_map(|it| {
                let name = it.declared_name()?;
                let target = module
                    .get(name)
                    .filter(|_| name.is_resource(address.mode, &address.type_name))?;
                Some(it.member_of(target)?.text.as_str())
            }));
        }
        let names = names.into_iter().filter(|name| is_identifier(name)).sorted().dedup();
        names.map(|name| plain(name, CompletionKind::Argument)).collect()
    }
}

/// What only the provider knows is what a reference is most often for.
fn listed_attributes(schema: &BlockSchema) -> Vec<Completion> {
    let is_set =
        |it: &Heading| schema.argument(&it.name).is_none_or(|it| it.need != Need::ReadOnly);
    let all = schema.headings().sorted_by_key(|it| (it.is_deprecated, is_set(it)));
    all.map(|it| Completion::of(it, CompletionKind::Argument, TextRange::default())).collect()
}

/// Its place is filled in later.
fn plain(text: &str, kind: CompletionKind) -> Completion {
    Completion::new(text, kind, TextRange::default())
}

fn declared(declaration: &Declaration) -> Completion {
    let address = declaration.name.to_string();
    let (text, kind) = match &declaration.name {
        Name::Provider { .. } => (&address["provider.".len()..], CompletionKind::Value),
        Name::Call(_) | Name::Block { .. } => (&*address, CompletionKind::Module),
        Name::Resource(_) if declaration.name.is_script() => (&*address, CompletionKind::Script),
        Name::Resource(_) => (&*address, CompletionKind::Resource),
        _ => (&*address, CompletionKind::Variable),
    };
    Completion { detail: description(declaration), ..plain(text, kind) }
}

/// The first line of a variable's or an output's `description`.
pub(super) fn description(declaration: &Declaration) -> Option<String> {
    let is_described = matches!(declaration.name, Name::Variable(_) | Name::Output(_));
    let text = declaration.argument("description").filter(|_| is_described)?.value.as_string()?;
    text.value.lines().next().map(str::to_owned)
}

fn name_at(steps: &[Step], offset: TextSize) -> Option<TextRange> {
    steps.iter().find_map(|step| match step {
        Step::Attribute(name) => Some(name.range).filter(|it| it.contains_inclusive(offset)),
        Step::Index { .. } => None,
        Step::Splat { each, .. } => name_at(each, offset),
    })
}
