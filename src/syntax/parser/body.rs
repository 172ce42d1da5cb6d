//! Bodies, and the attributes and blocks in them.

use std::{mem, ops::Range, sync::Arc};

use super::Parser;
use crate::{
    syntax::{Attribute, Block, Body, ExprKind, Ident, layout::Shape, lexer::Kind},
    text::Source,
};

enum Item {
    Attribute(Attribute),
    Block(Block),
    /// A line that would continue an expression, were it in parentheses.
    Continuation,
    Lost,
}

/// An item, and whether text around it that may have held another was skipped.
struct ParsedItem {
    item: Item,
    damages_body: bool,
}

impl ParsedItem {
    fn add_to(self, body: &mut Body) {
        body.is_damaged |= self.damages_body;
        match self.item {
            Item::Attribute(attribute) => body.attributes.push(Arc::new(attribute)),
            Item::Block(block) => body.blocks.push(Arc::new(block)),
            Item::Continuation => {
                if let Some(attribute) = body.attributes.last_mut().and_then(Arc::get_mut) {
                    attribute.is_damaged = true;
                }
            }
            Item::Lost => body.is_damaged = true,
        }
    }
}

impl Parser<'_> {
    pub(in crate::syntax) fn file(&mut self, source: &Arc<Source>) -> Body {
        let mut body = Body::default();
        self.advance();
        loop {
            self.skip_blank_lines();
            match self.token.kind {
                Kind::End => break,
                Kind::CloseBrace => self.stray_brace(&mut body),
                _ => self.top_level_entry(source).add_to(&mut body),
            }
        }
        self.move_to(self.text.len());
        self.finish(body)
    }

    fn finish(&mut self, mut body: Body) -> Body {
        body.is_damaged |= self.is_halted;
        body.remove_repeats(&mut self.errors);
        body
    }

    fn skip_blank_lines(&mut self) -> bool {
        let is_new_line = self.at(Kind::Newline);
        while self.at(Kind::Newline) {
            self.is_quiet = false;
            self.advance();
        }
        is_new_line
    }

    /// An item that lacks a `}` swallows what follows, so it is read again, by indentation.
    fn top_level_entry(&mut self, source: &Arc<Source>) -> ParsedItem {
        let (start, errors) = (self.token.start, self.errors.len());
        let checkpoint = self.checkpoint(start);
        let mut entry = self.entry(source, None);
        let unclosed = self.unclosed_braces;
        if unclosed > 0 && self.rewind(checkpoint) {
            self.braces_to_infer = unclosed;
            self.advance();
            entry = self.entry(source, None);
            // A brace that indentation could not place may have swallowed anything.
            entry.damages_body |= self.unclosed_braces > 0 && holds_labelled_block(&entry.item);
        }
        (self.unclosed_braces, self.braces_to_infer) = (0, 0);
        if self.errors.len() > errors {
            let is_header = |shape| matches!(shape, Shape::Header { .. });
            entry.damages_body |= self.may_hide_sibling(start..self.token.start, is_header);
        }
        entry
    }

    /// Handles one `}` too many: the last block at the margin likely ended early, and what came
    /// after it belongs inside.
    fn stray_brace(&mut self, body: &mut Body) {
        self.error(self.token_range(), "this `}` has nothing to close");
        self.bump();
        body.is_damaged = true;
        self.spend(body.blocks.len());
        let is_at_margin =
            |block: &Arc<Block>| self.indent_at(block.span.range.start().into()) == 0;
        if let Some(index) = body.blocks.iter().rposition(is_at_margin) {
            let end = body.blocks[index].span.range.end();
            let kept = body.attributes.partition_point(|it| it.span.range.start() < end);
            body.attributes.truncate(kept);
            body.blocks.truncate(index + 1);
            damage_last_bodies(&mut body.blocks[index]);
        }
    }

    /// Reads an item and the rest of its line. `block` is where the `{` around it stands.
    fn entry(&mut self, source: &Arc<Source>, block: Option<usize>) -> ParsedItem {
        let (start, faults) = (self.token.start, self.faults);
        let is_inline =
            block == Some(self.previous.start) && self.last_line_end < self.previous.end;
        self.item_start = start;
        // The remains of a broken item need no error of their own.
        self.is_quiet |= self.broken_item_end == Some(self.previous.end) && !self.at(Kind::Name);
        let mut item = self.item(source);
        // The faults of a block's body are dealt with inside it.
        let faults = if matches!(item, Item::Block(_)) { self.faults } else { faults };
        let fills_block =
            is_inline && self.at(Kind::CloseBrace) && matches!(item, Item::Attribute(_));
        let mut damages_body = !fills_block && self.finish_line(&item, block);
        if self.faults > faults {
            if let Item::Attribute(attribute) = &mut item {
                attribute.is_damaged = true;
                damages_body |= self.may_hide_sibling(start..self.token.start, Shape::is_item);
            }
            if self.at(Kind::Newline) {
                damages_body |= self.skip_orphaned_lines(start, block);
            }
            self.broken_item_end = Some(self.previous.end);
        }
        ParsedItem { item, damages_body }
    }

    /// Skips whatever stands between an item and the end of its line. Says whether anything did.
    fn finish_line(&mut self, item: &Item, block: Option<usize>) -> bool {
        let mut has_skipped = false;
        while !self.at_line_end() {
            match (item, self.token.kind) {
                (_, Kind::CloseBrace) if block.is_some_and(|it| self.is_end_of_block(it)) => {
                    self.error(self.token_range(), "this `}` must be on a line of its own");
                    break;
                }
                (Item::Block(_), _) => self.expected("a new line after the block"),
                (_, Kind::Comma) => {
                    self.error(self.token_range(), "arguments are separated by new lines, not `,`");
                }
                _ => self.expected("a new line after the argument"),
            }
            self.skip_one();
            has_skipped = true;
        }
        has_skipped
    }

    fn item(&mut self, source: &Arc<Source>) -> Item {
        let start = self.token.start;
        if self.at_continuation() {
            let message = "an expression can go on over several lines only inside parentheses";
            self.error(self.token_range(), message);
            return Item::Continuation;
        }
        if self.at(Kind::Quote) {
            self.error(self.token_range(), "the name of an argument or block takes no quotes");
        }
        let name = self.name("an argument or a block");
        if name.text.is_empty() {
            return self.broken_header(source);
        }
        if self.eat(Kind::Assign) {
            let value = self.expression();
            let span = source.span(self.range_from(start));
            return Item::Attribute(Attribute { span, name, value, is_damaged: false });
        }
        let Some(labels) = self.labels() else { return self.broken_header(source) };
        if !self.at(Kind::OpenBrace) {
            if labels.is_empty() {
                self.expected("`=` or `{` after the name");
            } else {
                self.expected("`{` on this line to open the block");
            }
            return self.broken_header(source);
        }
        let (inside, body) = self.block_body(source);
        let (span, inside) = (source.span(self.range_from(start)), self.range(inside));
        Item::Block(Block { span, kind: name, labels, inside, body })
    }

    fn labels(&mut self) -> Option<Vec<Ident>> {
        let (mut labels, faults) = (Vec::new(), self.faults);
        while self.faults == faults {
            let start = self.token.start;
            match self.token.kind {
                Kind::Name => labels.push(self.name("a label")),
                Kind::Quote => match self.quoted() {
                    ExprKind::String(it) => {
                        labels.push(Ident { text: (*it.value).into(), range: it.content });
                    }
                    _ => self.error(start..self.previous.end, "a label cannot hold `${` or `%{`"),
                },
                _ => return Some(labels),
            }
        }
        None
    }

    /// Drops a block whose header is broken, body and all.
    fn broken_header(&mut self, source: &Arc<Source>) -> Item {
        while !self.at_line_end() && !matches!(self.token.kind, Kind::Assign | Kind::CloseBrace) {
            if self.at(Kind::OpenBrace) {
                self.block_body(source);
                break;
            }
            if self.at(Kind::Quote) { self.skip_one() } else { self.bump() }
        }
        Item::Lost
    }

    /// Reads from `{` to `}`, and returns the range between them.
    fn block_body(&mut self, source: &Arc<Source>) -> (Range<usize>, Body) {
        let (opener, faults) = (self.token_range(), self.faults);
        self.bump();
        let is_one_line = !self.at_line_end() && !self.at(Kind::CloseBrace);
        let mut body = Body::default();
        let is_closed = self.nested(|parser| parser.entries(source, opener.start, &mut body));
        let end = if is_closed { self.token.start } else { self.cut_off_point() };
        let ends_later = self.last_line_end >= self.previous.end;
        if is_one_line && is_closed && ends_later && self.faults == faults {
            self.error(opener.clone(), "a block of several lines needs a new line after its `{`");
        }
        if is_closed {
            self.bump();
        } else {
            // A broken item that ends in a brace has likely consumed the block's own `}`.
            self.is_quiet = self.broken_item_end == Some(self.previous.end)
                && self.text[..self.previous.end].trim_end().ends_with('}');
            self.error(opener.clone(), "expected `}` to close this block");
            self.resume_at(end);
            body.is_damaged = true;
        }
        (opener.end..end, self.finish(body))
    }

    /// Reads up to the block's `}`, and says whether there is one.
    fn entries(&mut self, source: &Arc<Source>, opener: usize, body: &mut Body) -> bool {
        loop {
            let is_new_line = self.skip_blank_lines();
            if self.at(Kind::End) {
                self.unclosed_braces += 1;
                return false;
            }
            if is_new_line && self.infers_close_brace(opener, true) {
                return false;
            }
            if self.at(Kind::CloseBrace) {
                return true;
            }
            self.entry(source, Some(opener)).add_to(body);
        }
    }
}

fn holds_labelled_block(item: &Item) -> bool {
    fn search(block: &Block) -> bool {
        block.body.blocks.iter().any(|inner| !inner.labels.is_empty() || search(inner))
    }
    matches!(item, Item::Block(block) if search(block))
}

/// Marks the bodies that a `}` too many may have cut short.
fn damage_last_bodies(block: &mut Arc<Block>) {
    let body = &mut Arc::make_mut(block).body;
    if !mem::replace(&mut body.is_damaged, true) {
        body.blocks.last_mut().into_iter().for_each(damage_last_bodies);
    }
}
