//! Text with tab stops: a value or a block by its schema, and the usual parts of a template.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Completion, CompletionKind};
use crate::{
    coder::DeclaredNames,
    eval::Type,
    ide::{Document, header},
    model::Name,
    schema::{ArgumentSchema, BlockSchema, CoderType, Need, Usage},
    text::{TextRange, numbered},
};

pub(super) const DYNAMIC: &str = "dynamic \"$1\" {\n  for_each = $2\n  content {\n    $0\n  }\n}";

/// Returns the snippet that follows the `=`, with the tab stop `stop`.
pub(super) fn value(document: &Document<'_>, argument: &ArgumentSchema, stop: usize) -> String {
    match &argument.ty {
        _ if argument.name == "agent_id" => agent_id(document).unwrap_or(format!("${stop}")),
        _ if argument.usage == Some(Usage::Dependency) => format!("[${stop}]"),
        // An identifier is nearly always a reference.
        Type::String if !argument.name.ends_with("_id") => format!("\"${stop}\""),
        Type::List(_) | Type::Set(_) => format!("[${stop}]"),
        Type::Map(_) | Type::Object(_) => format!("{{ ${stop} }}"),
        _ => format!("${stop}"),
    }
}

/// Returns the ID of the module's only agent, or of the agent that is passed to it.
pub(super) fn agent_id(document: &Document<'_>) -> Option<String> {
    document.module()?.agent_ids().into_iter().exactly_one().ok()?
}

pub(super) fn block(document: &Document<'_>, schema: &BlockSchema) -> String {
    let (name, labels) = (&schema.name, schema.labels.len());
    match labels {
        // The completion of the type adds the rest of the block.
        2 => format!("{name} \"$1\""),
        1 => format!("{name} \"$1\" {}", body(document, Some(schema), 2)),
        _ => format!("{name} {}", body(document, Some(schema), 1)),
    }
}

/// The braces, and between them the required arguments, with tab stops from `first` on.
pub(super) fn body(document: &Document<'_>, schema: Option<&BlockSchema>, first: usize) -> String {
    let arguments = schema.into_iter().flat_map(|it| &it.arguments);
    let required = arguments.filter(|it| it.need == Need::Required).collect_vec();
    let Some(width) = required.iter().map(|it| it.name.len()).max() else {
        return "{\n  $0\n}".to_owned();
    };
    let lines = required.iter().zip(first..).map(|(it, stop)| {
        format!("  {:width$} = {}\n", it.name.as_str(), value(document, it, stop))
    });
    format!("{{\n{}}}", lines.format(""))
}

/// Returns the snippets of whole blocks for the top level of a file.
pub(super) fn whole_blocks(document: &Document<'_>, word: TextRange) -> Vec<Completion> {
    let Some(module) = document.module() else { return Vec::new() };
    let snippet = |label: &str, detail: &str, text: String| {
        let completion = Completion::new(label, CompletionKind::Snippet, word).described(detail);
        completion.expanding_to(text, &document.file)
    };
    let is_empty = module.files.iter().all(|it| it.body().blocks.is_empty());
    let template = include_str!("snippets/template.txt").trim_end().replace('$', r"\$");
    let template =
        is_empty.then(|| snippet("template", "A workspace in a Docker container", template));

    let agent_id = agent_id(document).unwrap_or_else(|| "$9".to_owned());
    let build = document.root().evaluate();
    let mut taken = FxHashMap::default();
    let parts = include_str!("snippets/blocks.txt").split("\n== ").skip(1).filter_map(|part| {
        let (heading, body) = part.split_once('\n')?;
        let (label, ty, name, detail) = heading.split(" | ").collect_tuple()?;
        let ty = CoderType::named(ty)?;
        let taken = taken.entry(ty.name()).or_insert_with(|| DeclaredNames::of(&build, ty).known);
        let is_free = |it: &str| taken.iter().all(|(taken, _)| **taken != *it);
        // A parameter's label is also its name.
        let free =
            numbered(name, '_', |it| is_free(it) && module.get(&Name::of_coder(ty, it)).is_none());
        let mut body = body.trim_end().replace("AGENT_ID", &agent_id);
        for (mark, text, separator) in [("SLUG", "preview", '-'), ("TITLE", "Standard", ' ')] {
            body = body.replace(mark, &numbered(text, separator, is_free));
        }
        let name = format!("${{1:{free}}}");
        let body = body.replace("NAME", &name);
        Some(snippet(label, detail, format!("{} {{\n{body}\n}}", header(ty, &name))))
    });
    template.into_iter().chain(parts).collect()
}
