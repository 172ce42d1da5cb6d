//! Completion. Each kind of place has a file, and the first that recognises the cursor answers.

mod insertion;
mod items;
mod labels;
mod line;
mod modules;
mod parameters;
mod paths;
mod possible_values;
mod presets;
mod references;
mod rules;
mod snippets;
mod template_files;
#[cfg(test)]
mod tests;
mod units;
mod values;

use itertools::Itertools;

use super::Document;
use crate::{
    model::Cursor,
    schema::Heading,
    text::{Edit, TextRange, TextSize},
};

const LITERALS: [&str; 3] = ["true", "false", "null"];

#[derive(Debug, Clone)]
pub(crate) struct Completion {
    pub(crate) label: String,
    pub(crate) kind: CompletionKind,
    pub(crate) detail: Option<String>,
    /// The range to replace, which is on the cursor's line and contains the cursor.
    pub(crate) range: TextRange,
    /// The text that replaces `range`. The editor matches what is typed in `range` against it too,
    /// or against `label` where there is a snippet.
    pub(crate) text: String,
    /// `text` with tab stops, for editors that take them.
    pub(crate) snippet: Option<String>,
    /// The edits that go with the completion. None touches `range`.
    pub(crate) other_edits: Vec<Edit>,
    /// What the editor matches the typed text against, in place of `text` or `label`.
    pub(crate) keyword: Option<String>,
    pub(crate) is_deprecated: bool,
    /// Whether the list may lack the right name, so that the editor must ask again for each letter.
    pub(crate) is_guess: bool,
}

impl Completion {
    fn new(label: impl Into<String>, kind: CompletionKind, range: TextRange) -> Completion {
        let label = label.into();
        Completion {
            text: label.clone(),
            label,
            kind,
            detail: None,
            range,
            snippet: None,
            other_edits: Vec::new(),
            keyword: None,
            is_deprecated: false,
            is_guess: false,
        }
    }

    /// A provider's description can run to pages.
    fn described(self, description: &str) -> Completion {
        Completion { detail: description.lines().next().map(str::to_owned), ..self }
    }

    fn of(heading: &Heading, kind: CompletionKind, range: TextRange) -> Completion {
        let completion = Completion::new(heading.name.as_str(), kind, range);
        Completion {
            is_deprecated: heading.is_deprecated,
            ..completion.described(&heading.description)
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum CompletionKind {
    Script,
    Module,
    Resource,
    Variable,
    Argument,
    Value,
    Function,
    Keyword,
    File,
    Folder,
    Snippet,
}

/// Returns the completions at `offset`, the best first.
pub(crate) fn completions(document: &Document<'_>, offset: TextSize) -> Vec<Completion> {
    let cursor = &Cursor::new(&document.file, offset);
    if let Some(units) = units::complete(document, offset) {
        return units;
    } else if document.is_template_file() {
        return template_files::complete(document, offset).unwrap_or_default();
    } else if cursor.is_in_comment() || is_between_new_braces(cursor) {
        return Vec::new();
    } else if let Some(paths) = paths::complete(document, cursor) {
        return paths;
    } else if let Some(modules) = modules::complete(document, cursor) {
        return modules;
    }
    let calls = modules::whole_calls(document, cursor);
    let own = rules::complete(document, cursor).or_else(|| presets::complete(document, cursor));
    let is_whole = |all: &Vec<Completion>| all.iter().all(|it| it.kind != CompletionKind::Snippet);
    if !document.general_features || own.as_ref().is_some_and(is_whole) {
        return own.into_iter().flatten().chain(calls).collect();
    }
    let general = labels::complete(document, cursor)
        .or_else(|| items::inputs(document, cursor))
        .or_else(|| items::complete(document, cursor));
    let general = general.unwrap_or_else(|| {
        let found = [parameters::complete, values::complete, references::complete];
        found.into_iter().filter_map(|complete| complete(document, cursor)).flatten().collect()
    });
    let mut parts = [own.unwrap_or_default(), general];
    // A `rule` snippet ranks first in its block, but an order snippet does not at the top of a
    // file.
    if cursor.blocks.is_empty() {
        parts.reverse();
    }
    parts.into_iter().flatten().chain(calls).unique_by(|it| (it.label.clone(), it.range)).collect()
}

/// The next key there is Enter, which would pick from a list that the editor has opened late.
fn is_between_new_braces(cursor: &Cursor<'_>) -> bool {
    line::around(cursor.file, TextRange::empty(cursor.offset)).is_some_and(|(before, after)| {
        after.starts_with('}')
            && before.strip_suffix('{').is_some_and(|it| !it.ends_with(['$', '%']))
    })
}
