//! Hover: what a selector, rule, block or reference comes to, and how sure that is.

mod block;
mod certainty;
mod documentation;
mod form;
mod module_source;
mod order;
mod rule;
mod scripts;
mod selector;
mod sync;
mod template_variable;
#[cfg(test)]
pub(super) mod tests;
mod value;

use std::rc::Rc;

use super::{Document, markdown};
use crate::{
    build::ModuleInstance,
    coder::{Build, Root},
    model::{Cursor, Module},
    text::{Span, TextRange, TextSize},
};

pub(crate) struct Hover {
    pub(crate) range: TextRange,
    pub(crate) markdown: String,
}

/// What hover needs from outside the analysis.
pub(crate) struct Surroundings<'a> {
    /// The percent-encoded URI, with `#L…`, that opens a place.
    pub(crate) link: &'a dyn Fn(&Span) -> String,
    pub(crate) now: std::time::SystemTime,
}

pub(crate) fn hover(
    document: &Document<'_>,
    offset: TextSize,
    surroundings: &Surroundings<'_>,
) -> Option<Hover> {
    let root = document.root();
    let cursor = Cursor::new(&document.file, offset);
    let cx = Context { document, cursor, surroundings, root, evaluation: &root.evaluate() };
    let (range, paragraphs) = cx
        .on_template_variable()
        .or_else(|| cx.on_selector())
        .or_else(|| cx.on_unit())
        .or_else(|| cx.on_agent_script())
        .or_else(|| cx.with_attribute(cx.on_reference()))
        .or_else(|| cx.on_computed_selectors())
        .or_else(|| cx.on_function())
        .or_else(|| cx.on_module_source())
        .or_else(|| cx.on_rule())
        .or_else(|| cx.on_repetition())
        .or_else(|| cx.on_form())
        .or_else(|| cx.on_declaration())
        .or_else(|| cx.on_variable_argument())
        .or_else(|| cx.on_listed_name())?;
    Some(Hover { range, markdown: paragraphs.join("\n\n") })
}

/// What the cursor is on, and paragraphs of Markdown about it.
type Answer = (TextRange, Vec<String>);

struct Context<'a> {
    document: &'a Document<'a>,
    cursor: Cursor<'a>,
    surroundings: &'a Surroundings<'a>,
    root: &'a Root,
    evaluation: &'a Build<'a>,
}

impl<'a> Context<'a> {
    fn link(&self, text: &str, target: &Span) -> String {
        match target.source.is_file() {
            true => markdown::link(text, &(self.surroundings.link)(target)),
            false => markdown::code(text),
        }
    }

    fn is_on(&self, span: &Span) -> bool {
        self.cursor.is_on(span)
    }

    /// The instances of [`Context::module`], stand-ins included.
    fn modules(&self) -> Vec<Rc<ModuleInstance>> {
        let run = self
            .document
            .scope_at(&self.cursor)
            .filter(|it| it.module.file(self.document.file.path()).is_none());
        let nodes = run.map_or_else(|| self.document.nodes().collect(), |it| vec![it]);
        nodes.iter().flat_map(|node| self.evaluation.instances_of_node(node.id)).collect()
    }

    fn module(&self) -> Option<&'a Module> {
        Some(&self.document.scope_at(&self.cursor)?.module)
    }
}
