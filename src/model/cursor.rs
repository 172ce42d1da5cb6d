//! What is written at one place in a file. Every editor feature starts here.

use std::sync::Arc;

use super::{File, Name, Nameable, dynamic_iterator, reference_walk::scope_at};
use crate::{
    syntax::{Attribute, Block, Expr, ExprKind, Ident},
    text::{Span, TextRange, TextSize},
};

/// A cursor at either end of something counts as on it.
pub(crate) struct Cursor<'a> {
    pub(crate) file: &'a File,
    pub(crate) offset: TextSize,
    /// The blocks at the cursor, outermost first.
    pub(crate) blocks: Vec<&'a Arc<Block>>,
    /// The attribute at the cursor in the innermost block, also if its value is about to be typed.
    pub(crate) attribute: Option<&'a Attribute>,
}

impl<'a> Cursor<'a> {
    pub(crate) fn new(file: &'a File, offset: TextSize) -> Cursor<'a> {
        let (mut blocks, mut body) = (Vec::new(), file.body());
        let find = |all: &'a [Arc<Block>], range: fn(&Block) -> TextRange| {
            all.iter().find(|block| range(block).contains_inclusive(offset))
        };
        // In JSON a block's header lies outside it.
        while let Some(block) = find(&body.blocks, |it| it.inside)
            .or_else(|| find(&body.blocks, |it| it.span.range))
            .or_else(|| find(&body.blocks, |it| it.header_span().range))
        {
            blocks.push(block);
            body = &block.body;
        }
        let attribute = body.attributes.iter().find(|it| {
            let between = file.source.text().get(it.name.range.end().into()..offset.into());
            let awaits_value = matches!(it.value.kind, ExprKind::Missing)
                && between.is_some_and(|it| it.trim_matches([' ', '\t']) == "=");
            awaits_value || it.span.range.cover(it.value.range).contains_inclusive(offset)
        });
        Cursor { file, offset, blocks, attribute: attribute.map(|it| &**it) }
    }

    pub(crate) fn is_on(&self, span: &Span) -> bool {
        span.touches(self.file.path(), self.offset)
    }

    pub(crate) fn is_in_comment(&self) -> bool {
        self.file.parse.comments.iter().any(|&it| {
            let is_closed = self.file.source.text()[it].starts_with("/*");
            it.start() < self.offset
                && (self.offset < it.end() || (self.offset == it.end() && !is_closed))
        })
    }

    /// The top-level block, where the cursor is between its braces.
    pub(crate) fn enclosing_block(&self) -> Option<&'a Arc<Block>> {
        self.blocks.first().copied().filter(|it| it.inside.contains_inclusive(self.offset))
    }

    /// Returns the `blocks` between whose braces the cursor is.
    pub(crate) fn enclosing_blocks(&self) -> &[&'a Arc<Block>] {
        let inside = self.blocks.iter().take_while(|it| it.inside.contains_inclusive(self.offset));
        &self.blocks[..inside.count()]
    }

    /// What the header, or the name in `locals`, at the cursor declares.
    pub(crate) fn declared_name(&self) -> Option<(TextRange, Name)> {
        let block = self.blocks.first()?;
        let (range, name) = match self.attribute {
            Some(local) if block.kind.text == "locals" => {
                (local.name.range, Name::Local(local.name.text.clone()))
            }
            Some(it) if block.kind.text == "variables" => {
                (it.name.range, Name::Variable(it.name.text.clone()))
            }
            _ => (block.header_span().range, Name::of_block(block)?),
        };
        range.contains_inclusive(self.offset).then_some((range, name))
    }

    /// Returns the expressions at the cursor, outermost first.
    pub(crate) fn expressions(&self) -> impl Iterator<Item = &'a Expr> + use<'a> {
        let place = TextRange::empty(self.offset);
        self.attribute.into_iter().flat_map(move |it| it.value.parts_around(place))
    }

    /// The names that the `dynamic` blocks around the cursor bind.
    pub(crate) fn iterators(&self) -> impl Iterator<Item = Ident> {
        self.blocks
            .iter()
            .filter(|it| it.kind.text == "dynamic")
            .filter_map(|it| dynamic_iterator(it))
    }

    /// Returns `None` outside expressions, and in those that hold no references.
    pub(crate) fn scope(&self) -> Option<Nameable> {
        scope_at(self.enclosing_block()?, self.offset)
    }
}
