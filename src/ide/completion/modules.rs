//! A call's `source` and `version`, and whole calls of the modules of Coder's registry.

#[cfg(test)]
mod tests;

use itertools::Itertools;
use semver::Version;

use super::{
    Completion, CompletionKind,
    insertion::{Candidate, Insertion, as_snippet, word_at},
    line::{LineStart, around},
    snippets,
};
use crate::{
    coder::registry,
    ide::{Document, free_label},
    model::{Cursor, Declaration, FileKind, Name, RegistryAddress},
    schema::CoderModule,
    syntax::{Block, edit::aligned, quote_for},
    text::{Edit, TextRange, TextSize},
};

const EMPTY_STRING: &str = "\"\"";

/// Returns `None` if the cursor is at another kind of place.
pub(super) fn complete(document: &Document<'_>, cursor: &Cursor<'_>) -> Option<Vec<Completion>> {
    let ([block], Some(attribute)) = (&cursor.blocks[..], cursor.attribute) else { return None };
    let call @ Name::Call(_) = Name::of_block(block)? else { return None };
    let string = attribute.value.as_string()?;
    let is_quoted = document.file.source.text()[..string.content.start().into()].ends_with('"');
    if !is_quoted || !string.content.contains_inclusive(cursor.offset) {
        return None;
    }
    let mut slot = Insertion::in_string(cursor.file, string.content, cursor.offset);
    match attribute.name.text.as_str() {
        "source" if may_become_address(&string.value) => {
            let place = SourcePlace { document, block, slot };
            Some(offers(document).filter_map(|it| place.completion(&it)).collect())
        }
        "version" => {
            // The operators and the other bounds of a constraint stay.
            slot.range = word_at(cursor.file, cursor.offset);
            Some(slot.fill(versions(document, &call, block)?))
        }
        _ => None,
    }
}

/// Returns a whole `module` block for each module, once the word at the top level starts as
/// `module` does. Before that, so many labels would bury the others.
pub(super) fn whole_calls(document: &Document<'_>, cursor: &Cursor<'_>) -> Vec<Completion> {
    let line = LineStart::at(cursor).filter(|it| it.is_alone && cursor.blocks.is_empty());
    let module = document.module().filter(|it| it.kind == FileKind::Configuration);
    let Some((line, module)) = line.zip(module) else { return Vec::new() };
    if !document.root().is_for_coder() || !document.file.source.text()[line.word].starts_with('m') {
        return Vec::new();
    }
    let calls = offers(document).map(|Offer { name, source, version, arguments }| {
        let label = free_label(module, name, |it| Name::Call(it.into()));
        let arguments =
            [vec![("source".to_owned(), quote_for(false, &source))], arguments].concat();
        let width = arguments.iter().map(|(name, _)| name.len()).max().unwrap_or_default();
        let lines = arguments.iter().map(|(name, value)| format!("  {name:width$} = {value}\n"));
        let body = with_tab_stops(&lines.collect::<String>(), 2);
        Completion::new(format!("module {name}"), CompletionKind::Snippet, line.word)
            .described(&format!("{source} {version}"))
            .expanding_to(format!("module \"${{1:{label}}}\" {{\n{body}}}"), &document.file)
    });
    calls.collect()
}

/// A folder, a URL and an address with a subfolder are left alone.
fn may_become_address(written: &str) -> bool {
    !written.starts_with(['.', '/']) && !written.contains([':', '@']) && !written.contains("//")
}

fn versions(document: &Document<'_>, call: &Name, block: &Block) -> Option<Vec<Candidate>> {
    let root = document.root();
    let literal = block.body.attribute("source").and_then(|it| it.value.as_string());
    let package = match literal {
        Some(source) => RegistryAddress::parse(&source.value, root.dialect)?.package,
        None => document.nodes().find_map(|it| it.registry_calls.get(call))?.package.clone(),
    };
    let listing = root.files.cached_listing(&package);
    let newest = registry::newest_known(&package, listing.as_deref());
    let all = listing.as_ref().map_or(newest.as_slice(), |it| &it.versions);
    let detail = |it| if Some(it) == newest.as_ref() { "newest known" } else { "" };
    Some(all.iter().map(|it| Candidate::value(it.to_string(), detail(it))).collect())
}

/// A module, and what a call of it needs besides its `source`.
struct Offer {
    name: &'static str,
    source: String,
    version: Version,
    /// The values are in native syntax. The empty strings come last.
    arguments: Vec<(String, String)>,
}

fn offers(document: &Document<'_>) -> impl Iterator<Item = Offer> {
    let agent_id = snippets::agent_id(document);
    registry::current_modules().filter_map(move |it| Offer::of(it, document, agent_id.as_deref()))
}

impl Offer {
    fn of(module: &CoderModule, document: &Document<'_>, agent_id: Option<&str>) -> Option<Offer> {
        let (root, package) = (document.root(), registry::package_of(module));
        let listing = root.files.cached_listing(&package);
        let version = registry::newest_known(&package, listing.as_deref())?;
        let release = listing
            .and_then(|_| root.files.cached_release(&package, &version))
            .and_then(|it| root.files.canonical(&it).ok())
            .and_then(|it| root.files.module(&it, root.options.reads_tofu_files()).ok())
            .filter(|it| !it.files.is_empty());
        let inputs = match &release {
            Some(release) => {
                let required = release.variables().filter(|it| it.is_required_variable());
                required.map(|it| (it.name.label().as_str(), type_word(it))).collect()
            }
            None => module.required_inputs.clone(),
        };
        let inputs = inputs.into_iter().map(|(name, ty)| {
            let value = agent_id.filter(|_| name == "agent_id").unwrap_or(placeholder(ty));
            (name.to_owned(), value.to_owned())
        });
        let constraint = quote_for(false, &registry::compatible_with(&version));
        let mut arguments = vec![("version".to_owned(), constraint)];
        arguments.extend(inputs.sorted_by_key(|(_, value)| value == EMPTY_STRING));
        Some(Offer { name: module.name, source: package.to_string(), version, arguments })
    }
}

fn type_word(variable: &Declaration) -> &str {
    let written = variable.argument("type").map(|it| &it.source().text()[it.value.range]);
    written.and_then(|it| it.split('(').next()).unwrap_or("any")
}

fn placeholder(type_word: &str) -> &'static str {
    match type_word {
        "number" => "0",
        "bool" => "false",
        "list" | "set" | "tuple" => "[]",
        "map" | "object" => "{}",
        _ => EMPTY_STRING,
    }
}

/// Makes a snippet of `text`, with a tab stop in each empty string.
fn with_tab_stops(text: &str, first: usize) -> String {
    let escaped = as_snippet(text);
    let mut parts = escaped.split(EMPTY_STRING);
    let start = parts.next().unwrap_or_default().to_owned();
    parts.zip(first..).fold(start, |all, (part, stop)| format!("{all}\"${stop}\"{part}"))
}

/// The string of a call's `source`. No edit touches what follows the string on its line, since some
/// editors replace nothing after the cursor, and others do not move an edit along as one types.
struct SourcePlace<'a> {
    document: &'a Document<'a>,
    block: &'a Block,
    slot: Insertion,
}

impl SourcePlace<'_> {
    fn completion(&self, offer: &Offer) -> Option<Completion> {
        let (value, detail) = (offer.source.clone(), offer.version.to_string());
        let candidate = Candidate { value, kind: CompletionKind::Module, detail };
        let plain = self.slot.fill(vec![candidate]).pop()?;
        // Some editors match only from the start, and people type a module's name.
        let typed = &self.document.file.source.text()[plain.range];
        let keyword = (!offer.source.starts_with(typed) && offer.name.starts_with(typed))
            .then(|| offer.name.to_owned());
        let plain = Completion { keyword, ..plain };
        let call = Name::of_block(self.block).and_then(|it| self.document.module()?.get(&it));
        // An override file may set the argument.
        let has =
            |name| self.block.body.has(name) || call.is_some_and(|it| it.argument(name).is_some());
        let lacking = offer.arguments.iter().filter(|(name, _)| !has(name)).collect_vec();
        Some(match self.document.file.is_json() {
            _ if lacking.is_empty() => plain,
            true => self.with_properties(plain, &lacking),
            false => self.with_lines(plain.clone(), &lacking).unwrap_or(plain),
        })
    }

    fn with_properties(&self, plain: Completion, lacking: &[&(String, String)]) -> Completion {
        let before = around(&self.document.file, plain.range).map_or("", |it| it.0);
        let separator = if before.contains(['{', ',']) { ", " } else { ",\n" };
        let properties = lacking.iter().map(|(name, value)| match value.starts_with('"') {
            true => format!("{separator}\"{name}\": {value}"),
            false => format!("{separator}\"{name}\": \"${{{value}}}\""),
        });
        self.followed_by(plain, &properties.collect::<String>())
    }

    /// Returns `None` for a block on one line, which can hold only one argument.
    fn with_lines(&self, plain: Completion, lacking: &[&(String, String)]) -> Option<Completion> {
        let (file, range) = (&self.document.file, plain.range);
        let (source, (before, after)) = (&file.source, around(file, range)?);
        let (indent, after) = (&before[..before.len() - before.trim_start().len()], after.trim());
        let comment = after.trim_start_matches('"').trim_start();
        let ends_line = comment.is_empty() || comment.starts_with('#') || comment.starts_with("//");
        let rest = source.text()[range.end().into()..].split_inclusive('\n').next()?;
        if before.contains(['{', '/']) || !ends_line || !rest.ends_with('\n') {
            return None;
        }
        let line_end = if rest.ends_with("\r\n") { "\r\n" } else { "\n" };
        let rest = TextRange::at(range.end(), TextSize::of(rest));
        let lines =
            lacking.iter().map(|(name, value)| format!("{indent}{name} = {value}{line_end}"));
        let next_line = source.span(TextRange::empty(rest.end()));
        let mut other_edits =
            aligned(vec![Edit { span: next_line.clone(), text: lines.collect() }]);
        other_edits.retain(|it| {
            it.span.range.end() < range.start() || it.span.range.start() >= rest.end()
        });

        // Only the completion's own text can have tab stops.
        let has_stop =
            |it: &Edit| it.span == next_line && it.text.trim_end().ends_with(EMPTY_STRING);
        let Some(index) = other_edits.iter().position(has_stop).filter(|_| comment.is_empty())
        else {
            return Some(Completion { other_edits, ..plain });
        };
        let added = other_edits.remove(index).text;
        let added = added.lines().map(|it| format!("\n{}", it.trim_start())).join("");
        Some(Completion { other_edits, ..self.followed_by(plain, &added) })
    }

    /// `added` ends with a string, which takes over the closing quote of the source.
    fn followed_by(&self, plain: Completion, added: &str) -> Completion {
        let added = with_tab_stops(added, 1);
        let closing = &plain.text[plain.label.len()..];
        let snippet = format!("{}\"{}{closing}", plain.label, &added[..added.len() - 1]);
        plain.expanding_to(snippet, &self.document.file)
    }
}
