//! Find references, and highlight them.

mod lookup;
mod occurrences;
mod spelt_selectors;
#[cfg(test)]
mod tests;

use itertools::Itertools;
pub(super) use lookup::{everywhere, home, modules_that_see, occurrences_in, under_cursor};
pub(super) use occurrences::{Occurrence, Sense, Subject, whole_calls};
pub(super) use spelt_selectors::spelt_name;

use super::{Document, template_files, units};
pub(super) use crate::coder::input_files::{files_and_inputs_of, files_of, stray_inputs, tests_of};
use crate::text::{Span, TextSize};

pub(crate) struct Mention {
    pub(crate) span: Span,
    pub(crate) is_declaration: bool,
}

pub(crate) fn references(document: &Document<'_>, offset: TextSize) -> Vec<Mention> {
    if let Some(found) = in_text(document, offset) {
        return found;
    }
    let here = occurrences_in(document);
    let Some(origin) = under_cursor(&here, offset).into_iter().next() else { return Vec::new() };
    match origin.subject {
        Subject::Bound(_) => mentions(document, &origin, here),
        Subject::Declared(..) => mentions(document, &origin, everywhere(document, &origin.subject)),
    }
}

/// Returns the references in the document itself.
pub(crate) fn highlights(document: &Document<'_>, offset: TextSize) -> Vec<Mention> {
    if let Some(found) = in_text(document, offset) {
        return found.into_iter().filter(|it| it.span.path() == document.file.path()).collect();
    }
    let here = occurrences_in(document);
    let Some(origin) = under_cursor(&here, offset).into_iter().next() else { return Vec::new() };
    mentions(document, &origin, here)
}

/// Returns the references to a name that does not belong to a declaration.
fn in_text(document: &Document<'_>, offset: TextSize) -> Option<Vec<Mention>> {
    template_files::references(document, offset).or_else(|| units::references(document, offset))
}

fn mentions<'a>(
    document: &Document<'_>,
    origin: &Occurrence<'a>,
    all: Vec<Occurrence<'a>>,
) -> Vec<Mention> {
    // Other servers find every reference except selectors, and find nothing when asked on a
    // selector.
    let is_ours = |it: &Occurrence<'_>| {
        document.general_features || origin.sense == Sense::Selector || it.sense == Sense::Selector
    };
    all.into_iter()
        .filter(|it| it.subject == origin.subject && is_ours(it))
        .map(|it| Mention { is_declaration: it.sense == Sense::Declaration, span: it.span })
        .sorted_by(|a, b| a.span.cmp(&b.span))
        .dedup_by(|a, b| a.span == b.span)
        .collect()
}
