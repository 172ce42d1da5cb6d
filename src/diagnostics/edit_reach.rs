//! How far an edit reaches, so that a keystroke need not check all else again.
//!
//! An edit inside one declaration reaches that and all that refer to it. The reach ends at a script,
//! and is too wide to tell once it comes to anything else of Coder's, or leaves the module. It need
//! not be exact, since the whole pass follows and has the last word.

use std::{cell::LazyCell, path::Path, sync::Arc};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Diagnostic;
use crate::{
    build::{Node, NodeId},
    coder::{Root, ScriptSlot},
    model::{Declaration, DeclarationId, Module, Name},
    text::{Retyping, Span, TextRange, TextSize},
};

pub(crate) struct EditReach {
    retyping: Retyping,
    module: Arc<Module>,
    /// Each with the part of it that is reached.
    declarations: FxHashMap<DeclarationId, Vec<Span>>,
}

impl EditReach {
    /// `None` where it is too wide. The roots differ in nothing but the text of `file`.
    pub(crate) fn between(old: &Root, new: &Root, file: &Path) -> Option<EditReach> {
        let (before, after) = (holder(old, file)?, holder(new, file)?);
        let [was, module] = [&before.module, &after.module];
        let retyping = Retyping::between(&was.file(file)?.source, &module.file(file)?.source);
        let edited =
            module.declarations.iter().find(|it| it.definition.span().contains(&retyping.new))?;
        let former = was.declarations.get(edited.id.0)?;
        let is_confined = old.role == new.role
            && was.declarations.len() == module.declarations.len()
            && former.definition.span().contains(&retyping.old)
            && script_around(former, &retyping.old).is_some()
                == script_around(edited, &retyping.new).is_some()
            && former.coder_type == edited.coder_type;
        is_confined.then_some(())?;

        let references = module.declarations.iter().flat_map(|user| {
            user.references
                .iter()
                .filter_map(move |it| Some((it.declared_name()?, (&**user, &it.span))))
        });
        let users = LazyCell::new(|| references.into_group_map());
        let mut pending = vec![(&**edited, &retyping.new)];
        let (mut declarations, mut followed) =
            (FxHashMap::<_, Vec<_>>::default(), FxHashSet::default());
        while let Some((declaration, place)) = pending.pop() {
            let parts = declarations.entry(declaration.id).or_default();
            if let Some(script) = script_around(declaration, place) {
                parts.push(script);
            } else if bears_widely(declaration, after) {
                return None;
            } else if !followed.insert(declaration.id) {
                // To come back to the start is to find a circle.
                (declaration.id != edited.id).then_some(())?;
            } else {
                parts.push(declaration.definition.span().clone());
                let old_name = (declaration.id == former.id).then_some(&former.name);
                let names = old_name.into_iter().chain([&declaration.name]).dedup();
                pending.extend(names.filter_map(|it| users.get(it)).flatten());
            }
        }
        Some(EditReach { module: Arc::clone(module), declarations, retyping })
    }

    pub(super) fn is_in(&self, node: &Node) -> bool {
        Arc::ptr_eq(&node.module, &self.module)
    }

    pub(super) fn holds(&self, node: &Node, declaration: &Declaration) -> bool {
        self.is_in(node) && self.declarations.contains_key(&declaration.id)
    }

    /// The findings from before the edit that lie outside its reach, each where it is now.
    pub(super) fn untouched(&self, earlier: &[Diagnostic]) -> Vec<Diagnostic> {
        let parts = self.declarations.values().flatten().sorted().collect_vec();
        let is_reached = |span: &Span| {
            let to_end = span
                .with_range(TextRange::new(span.range.start(), TextSize::of(span.source.text())));
            parts[..parts.partition_point(|it| **it <= to_end)]
                .last()
                .is_some_and(|it| it.contains(span))
        };
        let moved = earlier.iter().filter_map(|it| it.moved(&self.retyping));
        moved.filter(|it| !is_reached(&it.span)).collect()
    }
}

/// The user's own module that has the file, if each of its declarations is plain to see.
fn holder<'a>(root: &'a Root, file: &Path) -> Option<&'a Node> {
    let node = root.tree.distinct_nodes().filter(|it| it.module.file(file).is_some()).exactly_one();
    node.ok().filter(|it| {
        !it.is_downloaded && it.module.is_flawless() && it.module.duplicates.is_empty()
    })
}

/// The value of the argument that holds a script, if a place is in one.
fn script_around(declaration: &Declaration, place: &Span) -> Option<Span> {
    let arguments =
        ScriptSlot::of(declaration).iter().filter_map(|it| declaration.argument(it.argument()));
    arguments.map(|it| it.value_span()).find(|it| it.contains(place))
}

fn bears_widely(declaration: &Declaration, node: &Node) -> bool {
    match &declaration.name {
        Name::Local(_) => false,
        Name::Resource(_) => declaration.name.is_coder_block(),
        Name::Output(_) => node.id != NodeId::ROOT,
        Name::Variable(_) | Name::Call(_) | Name::Provider { .. } | Name::Block { .. } => true,
    }
}

#[cfg(test)]
mod tests;
