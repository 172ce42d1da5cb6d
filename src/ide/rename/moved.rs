//! The `moved` block without which the next build would destroy what was renamed.

use std::sync::Arc;

use itertools::Itertools;

use super::Rename;
use crate::{
    address::ResourceMode,
    config::{File, Name, Target},
    ide::references::{Form, Occurrence, files_of},
    syntax::{
        Block, ExprKind,
        edit::{NewBlock, add_property, insert_after, remove_block, remove_with_comma},
    },
    text::{Edit, Span, TextRange, TextSize},
};

/// What a rename does to the module's record of earlier names.
#[derive(Default)]
pub(super) struct History {
    pub(super) edits: Vec<Edit>,
    /// Earlier moves then go on leading to the old name, and the new block leads on from there.
    is_extended: bool,
    removed: Vec<Span>,
}

impl History {
    pub(super) fn renames(&self, occurrence: &Occurrence<'_>) -> bool {
        let is_removed = self.removed.iter().any(|block| block.contains(&occurrence.span));
        occurrence.form != Form::History || !(self.is_extended || is_removed)
    }
}

impl Rename<'_> {
    pub(super) fn history(&self) -> Result<History, String> {
        let files =
            self.owners().take(1).flat_map(|(root, node)| files_of(root, node)).collect_vec();
        let mut history = History::default();
        for file in &files {
            let undone = file.body().blocks_of("moved").find(|it| self.is_undone(it));
            if let Some(block) = undone {
                history.edits.extend(remove(file, block));
                history.removed.push(block.span.clone());
            }
        }
        if !history.removed.is_empty() {
            return Ok(history);
        }
        if let Some(earlier) = self.occurrences_of(&self.new).find(|it| it.form == Form::History) {
            let (new, at) = (&self.new, self.place(&earlier.span));
            return Err(format!("`{new}` is an earlier name in the block at {at}"));
        }
        history.is_extended = holds_state(&self.old);
        if history.is_extended {
            history.edits.extend(files.iter().flat_map(|file| self.record_in(file)));
        }
        Ok(history)
    }

    fn is_undone(&self, moved: &Block) -> bool {
        whole_address(moved, "from").as_ref() == Some(&self.new)
            && whole_address(moved, "to").as_ref() == Some(&self.old)
    }

    /// Beside the declaration, and beside its twin in a file that only the other engine reads.
    fn record_in(&self, file: &File) -> Vec<Edit> {
        let module = &self.owner.module;
        let is_original = |block: &Block| {
            module.file(file.path()).is_none()
                || module.get(&self.old).is_some_and(|it| *it.definition.span() == block.span)
        };
        let mut blocks = file.body().blocks.iter();
        let declares = |block: &&Arc<Block>| Name::of_block(block).as_ref() == Some(&self.old);
        let Some(block) = blocks.find(declares).filter(|it| is_original(it)) else {
            return Vec::new();
        };
        let (from, to) = (self.old.to_string(), self.new.to_string());
        if !file.is_json() {
            let moved = NewBlock::new("moved").argument("from", from).argument("to", to);
            return insert_after(block, &moved);
        }
        let body = format!(r#"{{"from": "{from}", "to": "{to}"}}"#);
        let Some(last) = file.body().blocks_of("moved").last() else {
            let whole = file.source.span(TextRange::up_to(TextSize::of(file.source.text())));
            return add_property(&whole, "moved", &format!("[{body}]"));
        };
        let after = |text| Edit {
            span: last.span.with_range(TextRange::empty(last.span.range.end())),
            text,
        };
        if !text_before(last).ends_with(':') {
            return vec![after(format!(", {body}"))];
        }
        let start = last.span.with_range(TextRange::empty(last.span.range.start()));
        vec![Edit { span: start, text: "[".to_owned() }, after(format!(", {body}]"))]
    }
}

/// Coder's own resources hold nothing that a build could lose.
fn holds_state(name: &Name) -> bool {
    match name {
        Name::Call(_) => true,
        Name::Resource(address) => address.mode == ResourceMode::Managed && !name.is_coder_block(),
        _ => false,
    }
}

/// The block that an argument names, if it names no instance and nothing inside.
fn whole_address(moved: &Block, argument: &str) -> Option<Name> {
    let ExprKind::Variable { root, steps } = &moved.body.attribute(argument)?.value.kind else {
        return None;
    };
    match Target::of(root, steps) {
        (Target::Declared(name), length) if length == steps.len() => Some(name),
        _ => None,
    }
}

fn remove(file: &File, moved: &Block) -> Vec<Edit> {
    if !file.is_json() {
        return remove_block(moved);
    }
    let siblings = file.body().blocks.iter().filter(|it| it.kind.range == moved.kind.range);
    if siblings.count() > 1 {
        return vec![remove_with_comma(&moved.span)];
    }
    let mut end = moved.span.range.end();
    if text_before(moved).ends_with('[') {
        let length = file.source.text()[end.into()..].find(']').map_or(0, |at| at + 1);
        end += TextSize::new(length as u32);
    }
    let quote = moved.kind.range.start() - TextSize::of('"');
    vec![remove_with_comma(&moved.span.with_range(TextRange::new(quote, end)))]
}

fn text_before(block: &Block) -> &str {
    block.span.source.text()[..block.span.range.start().into()].trim_end()
}
