//! The `moved` blocks without which the next build would destroy what was renamed.
//!
//! A workspace's state may be from any earlier version of the template, so every address that led
//! to the old name must lead to the new one.

use itertools::Itertools;

use super::Rename;
use crate::{
    build::Node,
    eval::Repetition,
    ide::references::{Occurrence, Sense, Subject, everywhere, files_of},
    model::{Declaration, IMPLIED_MOVE_COMMENTS, Move, Name, record_moves, repetitions_of},
    syntax::{Block, ExprKind, Step},
    text::{Edit, Span},
};

/// A name in a `moved` or `removed` block.
struct HistoryEntry<'a> {
    span: &'a Span,
    block: Block,
    is_from: bool,
}

impl Rename<'_> {
    pub(super) fn history_edits(&self) -> Result<Vec<Edit>, String> {
        let (old, new) = (self.old.label(), self.new.label());
        let edit = |span: &Span, label: &str| Edit { span: span.clone(), text: label.to_owned() };
        let earlier = self.mentions(&self.occurrences, self.owner, &self.new);
        let mentions = self.mentions(&self.occurrences, self.owner, &self.old);

        // Moves that end at the old name stay as they are. Those that start there must follow the
        // new block.
        let is_start = |it: &&HistoryEntry<'_>| {
            !has_state(&self.old) || mentions.iter().any(|from| from.starts(&it.block))
        };
        let mut edits = mentions.iter().filter(is_start).map(|it| edit(it.span, new)).collect_vec();

        // An earlier name leaves its place in the chain of moves, and goes to its end.
        if let Some(first) = earlier.first() {
            let next = self.successor_on_chain().ok_or_else(|| {
                let (new, at) = (&self.new, self.place(first.span));
                format!("`{new}` is an earlier name in the block at {at}")
            })?;
            for it in &earlier {
                edits.push(edit(it.span, if it.is_from { old } else { next.label() }));
                edits.extend(it.leads_to().map(|to| edit(&to, new)));
            }
        }
        if !has_state(&self.old) {
            return Ok(edits);
        }

        let Some((root, owner)) = self.owners().next() else { return Ok(edits) };
        let declared = owner.module.get(&self.old).and_then(|it| it.block());
        for file in files_of(root, owner) {
            let declares = |it: &Block| Name::of_block(it).as_ref() == Some(&self.old);
            let Some(block) = file.body().blocks.iter().find(|it| declares(it)) else { continue };
            // The move goes beside the declaration, and beside its copy in a file that only the
            // other engine reads.
            let merged = match owner.module.file(file.path()) {
                Some(_) => declared.filter(|it| it.span == block.span),
                None => Some(block),
            };
            let Some(merged) = merged else { continue };
            let is_twinned = |path: &std::path::Path| {
                owner.module.hidden.iter().any(|it| path.ends_with(&it.hidden_by))
                    || owner.module.file(path).is_none()
            };
            let is_reversed = earlier.iter().any(|it| {
                it.is_from && (it.span.path() == file.path() || !is_twinned(it.span.path()))
            });
            let whole = (!is_reversed).then(|| Move {
                from: self.old.to_string(),
                to: self.new.to_string(),
                comment: None,
            });
            let moves = whole.into_iter().chain(implied_move(&self.new, merged, &mentions));
            edits.extend(record_moves(&file, block, &moves.collect_vec()));
        }
        edits.extend(self.implied_moves_inside());
        Ok(edits)
    }

    fn mentions<'o>(
        &self,
        all: &'o [Occurrence<'_>],
        node: &Node,
        name: &Name,
    ) -> Vec<HistoryEntry<'o>> {
        let subject = Subject::Declared(node, name.clone());
        let found = all.iter().filter(|it| it.sense == Sense::History && it.subject == subject);
        let mention = |span: &'o Span| {
            let file = self.document.roots.iter().map(|root| root.files.file(span.path()));
            let mut blocks = file.flat_map(|file| file.body().blocks.clone());
            let block = Block::clone(&*blocks.find(|it| it.span.contains(span))?);
            let is_from = block.body.attribute("from").is_some_and(|it| it.span.contains(span));
            Some(HistoryEntry { span, block, is_from })
        };
        found.map(|it| &it.span).unique().filter_map(mention).collect()
    }

    /// Returns the name that the new name was once moved to, if moves of whole blocks lead from it
    /// to the old name. Moves of single instances would not keep their meaning in another order.
    fn successor_on_chain(&self) -> Option<Name> {
        let mut chain = vec![self.new.clone()];
        loop {
            let name = chain.last()?;
            let mentions = self.mentions(&self.occurrences, self.owner, name);
            if *name == self.old {
                let is_plain = |it: &HistoryEntry<'_>| {
                    it.is_whole() || mentions.iter().any(|from| from.starts(&it.block))
                };
                return mentions.iter().all(is_plain).then(|| chain.swap_remove(1));
            }
            let ends = mentions.iter().filter_map(HistoryEntry::leads_to).collect_vec();
            let reached = self.occurrences.iter().filter(|it| ends.contains(&it.span));
            let Subject::Declared(node, next) =
                reached.map(|it| &it.subject).dedup().exactly_one().ok()?
            else {
                return None;
            };
            let is_same_kind = super::relabelled(&self.old, next.label()).as_ref() == Ok(next);
            let is_link = self.is_owner(node) && is_same_kind && !chain.contains(next);
            if !is_link || !mentions.iter().all(HistoryEntry::is_whole) {
                return None;
            }
            chain.push(next.clone());
        }
    }

    /// The engines imply no move for what is inside a call that has moved.
    fn implied_moves_inside(&self) -> Vec<Edit> {
        let is_call = |node: &Node| {
            node.caller.as_ref().is_some_and(|(_, call)| {
                self.owner
                    .module
                    .get(&self.old)
                    .is_some_and(|it| it.name_span() == call.name_span())
            })
        };
        let below = self.owners().flat_map(|(root, _)| {
            let own = root.tree.nodes().iter().filter(|node| !node.is_downloaded);
            own.filter(|node| root.tree.ancestors(node.id).any(is_call)).collect_vec()
        });
        let mut edits = Vec::new();
        for node in below.unique_by(|node| &node.module.folder) {
            let any = Subject::Declared(node, Name::Local("".into()));
            let occurrences = everywhere(self.document, &any);
            let implied = |it: &Declaration| {
                let subject = Subject::Declared(node, it.name.clone());
                let is_used =
                    |it: &Occurrence<'_>| it.sense == Sense::Reference && it.subject == subject;
                // Coder's own resources hold nothing, but what reads one may be replaced with it.
                let matters = !it.name.is_coder_block() || occurrences.iter().any(is_used);
                let block = it.block().filter(|_| has_state(&it.name) && matters)?;
                let implied =
                    implied_move(&it.name, block, &self.mentions(&occurrences, node, &it.name));
                Some((block.clone(), implied?))
            };
            for file in &node.module.files {
                let declarations = node.module.declarations.iter();
                let own = declarations.filter(|it| it.definition.span().path() == file.path());
                let (blocks, moves): (Vec<_>, Vec<_>) = own.filter_map(|it| implied(it)).unzip();
                edits.extend(
                    blocks.last().into_iter().flat_map(|it| record_moves(file, it, &moves)),
                );
            }
        }
        edits
    }
}

impl HistoryEntry<'_> {
    fn starts(&self, block: &Block) -> bool {
        self.is_from && self.block.span == block.span
    }

    fn steps(&self, argument: &str) -> &[Step] {
        match self.block.body.attribute(argument).map(|it| &it.value.kind) {
            Some(ExprKind::Variable { steps, .. }) => steps,
            _ => &[],
        }
    }

    /// Whether the block moves one whole resource or call to another in the same module.
    fn is_whole(&self) -> bool {
        ["from", "to"].iter().all(|it| matches!(self.steps(it), [Step::Attribute(_)]))
    }

    fn leads_to(&self) -> Option<Span> {
        let to = self.steps("to").last().filter(|_| self.is_from)?;
        Some(self.span.with_range(to.range()))
    }

    /// Whether the block moves instances of what is named, and not something inside it.
    fn moves_instances(&self) -> bool {
        let mut names = self.steps("from").iter().filter(|it| matches!(it, Step::Attribute(_)));
        self.is_from && names.next_back().is_some_and(|it| it.range() == self.span.range)
    }
}

fn has_state(name: &Name) -> bool {
    matches!(name, Name::Call(_)) || name.is_managed()
}

/// When `count` is added or removed, the engines move the only instance by themselves, but not
/// under a new name.
fn implied_move(name: &Name, block: &Block, mentions: &[HistoryEntry<'_>]) -> Option<Move> {
    let is_repeated_by = |kind| repetitions_of(block).iter().any(|it| it.0 == kind);
    if is_repeated_by(Repetition::ForEach) || mentions.iter().any(HistoryEntry::moves_instances) {
        return None;
    }
    let (plain, first) = (name.to_string(), format!("{name}[0]"));
    let (from, to, comment) = match is_repeated_by(Repetition::Count) {
        true => (plain, first, IMPLIED_MOVE_COMMENTS[0]),
        false => (first, plain, IMPLIED_MOVE_COMMENTS[1]),
    };
    Some(Move { from, to, comment: Some(comment) })
}
