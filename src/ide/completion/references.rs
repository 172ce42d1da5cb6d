//! Completes references: whatever is in scope, then a module's outputs or a resource's attributes.

#[cfg(test)]
mod tests;

use itertools::Itertools;

use super::{
    Completion, CompletionKind, LITERALS, insertion::word_at, possible_values::possible_values,
};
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
    syntax::{Block, ExprKind, Step, is_identifier},
    text::{TextRange, TextSize},
};

/// Returns `None` if the cursor is at another kind of place.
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

/// Returns the keys of a value, or of its type, that can follow a dot.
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
        let before = &text[..self.offset.into()];
        // The list would complete an old address to the new name that starts with it.
        if self.scope.usage == Usage::Address && self.scope.argument == "from" {
            return None;
        }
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
            ExprKind::Traversal { steps, .. } => {
                let name = name_at(steps, self.offset)?;
                let typed = &text[TextRange::new(expr.range.start(), name.start())];
                (name, self.keys(typed.strip_suffix('.')?))
            }
            ExprKind::Call(call) if call.name.range.contains_inclusive(self.offset) => {
                (call.name.range, functions(self.document).collect())
            }
            // The editor asks at the end of `in` or `if`, and at a slash for the sake of paths.
            ExprKind::Missing if before.ends_with(|it: char| it == '/' || it.is_alphabetic()) => {
                return None;
            }
            ExprKind::Missing => (TextRange::empty(self.offset), self.in_scope()),
            ExprKind::Tuple(_) | ExprKind::Call(_)
                if before.trim_end().ends_with(['[', '(', ',']) =>
            {
                (TextRange::empty(self.offset), self.in_scope())
            }
            _ => return None,
        };
        let fits = range.contains_inclusive(self.offset) && !text[range].contains('\n');
        let typed = fits.then(|| &before[range.start().into()..])?;
        // The editor would take `arn`, which a list of guesses may lack, for a short `role_arn`.
        let offers = offers.into_iter().filter(|it| !it.is_guess || it.label.starts_with(typed));
        Some(offers.map(|it| Completion { range, ..it }).collect())
    }

    /// Returns the names in scope, those of the nearest scope first.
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
        if self.takes_only_literals() {
            return bound.chain(self.reserved_words().map(keyword)).collect();
        }
        let calls = functions(self.document).map(|it| {
            let snippet = format!("{}($1)", it.label);
            it.expanding_to(snippet, &self.document.file)
        });
        bound
            .chain(near.map(keyword))
            .chain(declared)
            .chain(far.chain(self.reserved_words()).map(keyword))
            .chain(calls)
            .collect()
    }

    /// An editor would take a word that the list lacks for a short form of one that it has, such as
    /// `false` for `filebase64`.
    fn reserved_words(&self) -> impl Iterator<Item = &'static str> {
        let word = word_at(self.cursor.file, self.offset);
        let before = self.document.file.source.text()[..word.start().into()].trim_end();
        LITERALS.into_iter().chain(before.ends_with('[').then_some("for"))
    }

    fn takes_only_literals(&self) -> bool {
        let language = self.document.shape_of(&self.cursor.blocks).and_then(|it| it.language);
        let schema = language
            .zip(self.cursor.attribute)
            .and_then(|(block, attribute)| block.argument(&attribute.name.text));
        schema.is_some_and(|it| it.is_literal)
    }

    /// What can follow the expression `holder` and a dot.
    fn keys(&self, holder: &str) -> Vec<Completion> {
        if holder == "self" && self.scope.meaningful.own {
            let own = Name::of_block(self.block).and_then(|it| self.node.module.get(&it));
            return own.and_then(|it| self.members_of(self.node, it)).unwrap_or_default();
        }
        let build = self.document.root().evaluate();
        let values = possible_values(&build, self.node, self.cursor, &self.scope, holder);
        let instances = values.iter().filter_map(|it| build.instance_behind(it));
        let members =
            instances.unique_by(|it| (it.module.node, it.declaration.id)).filter_map(|it| {
                self.members_of(&self.document.root().tree[it.module.node], &it.declaration)
            });
        let all = members.flatten().chain(values.iter().flat_map(keys_of));
        all.unique_by(|it| it.label.clone()).collect()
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
        self.members_of(node, target)
    }

    /// The outputs of a call in `node`, or the attributes of a resource.
    fn members_of(&self, node: &Node, target: &Declaration) -> Option<Vec<Completion>> {
        let name = &target.name;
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
                let schema = self.document.root().providers().schema_of(&node.module, target);
                Some(schema.map_or_else(|| self.attributes(target), listed_attributes))
            }
            _ => None,
        }
    }

    /// Guesses attributes without a schema, from what the block sets and what the modules read from
    /// other resources of its type.
    fn attributes(&self, resource: &Declaration) -> Vec<Completion> {
        let Some(address) = resource.name.as_resource() else { return Vec::new() };
        let set = resource.block().into_iter().flat_map(|it| &it.body.attributes);
        let set = set.map(|it| it.name.text.as_str());
        let mut names = set
            .filter(|name| !is_meta("resource", name))
            .chain((address.mode == ResourceMode::Managed).then_some("id"))
            .collect_vec();
        for module in self.document.root().tree.distinct_nodes().map(|node| &node.module) {
            let references = module.declarations.iter().flat_map(|it| &it.references);
            names.extend(references.filter_map(|it| {
                let name = it.declared_name()?;
                let target = module
                    .get(name)
                    .filter(|_| name.is_resource(address.mode, &address.type_name))?;
                let member = it.member_of(target)?;
                let is_being_typed = self.cursor.is_on(&it.span.with_range(member.range));
                (!is_being_typed).then_some(member.text.as_str())
            }));
        }
        let names = names.into_iter().filter(|name| is_identifier(name)).sorted().dedup();
        names
            .map(|it| Completion { is_guess: true, ..plain(it, CompletionKind::Argument) })
            .collect()
    }
}

/// Computed attributes rank first, since references most often name them.
fn listed_attributes(schema: &BlockSchema) -> Vec<Completion> {
    let is_set =
        |it: &Heading| schema.argument(&it.name).is_none_or(|it| it.need != Need::ReadOnly);
    let all = schema.headings().sorted_by_key(|it| (it.is_deprecated, is_set(it)));
    all.map(|it| Completion::of(it, CompletionKind::Argument, TextRange::default())).collect()
}

/// Makes a completion whose range is filled in later.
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
