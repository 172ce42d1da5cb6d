//! What starts a line: the arguments and blocks that a body can still take.

use itertools::Itertools;

use super::{
    Completion, CompletionKind, insertion::word_at, line::LineStart, references::description,
    snippets,
};
use crate::{
    ide::Document,
    model::{CallInputs, Cursor, Module},
    schema::{BlockSchema, Heading, Need, Shape, well_known_providers},
    syntax::is_identifier,
    text::TextRange,
};

/// Returns `None` if the cursor is at another kind of place.
pub(super) fn complete(document: &Document<'_>, cursor: &Cursor<'_>) -> Option<Vec<Completion>> {
    let (line, blocks) = (LineStart::at(cursor)?, cursor.enclosing_blocks());
    let mut all = Vec::new();
    all.extend(
        document
            .module_set_at(cursor)
            .into_iter()
            .flat_map(|it| variables(it, line.word, line.has_value, &|name| line.lacks(name))),
    );
    if let Some(shape) = document.shape_of(blocks) {
        all.extend(listed(document, shape, &line));
        match blocks.last().map(|it| it.kind.text.as_str()) {
            _ if !line.is_alone => {}
            None if document.module().is_some_and(|it| it.kind.is_companion()) => {}
            None => all.extend(snippets::whole_blocks(document, line.word)),
            Some("required_providers") => all.extend(providers(document, &line)),
            Some(_) => {}
        }
    }
    Some(all)
}

/// The keys of a component's, an embedded stack's or a deployment's `inputs`.
pub(super) fn inputs(document: &Document<'_>, cursor: &Cursor<'_>) -> Option<Vec<Completion>> {
    let holder =
        cursor.attribute.filter(|it| it.name.text == "inputs" && !document.file.is_json())?;
    let (text, word) = (document.file.source.text(), word_at(cursor.file, cursor.offset));
    let is_nested = cursor.expressions().skip(1).any(|it| !word.contains_range(it.range));
    let before = text[..word.start().into()].trim_end_matches([' ', '\t']);
    let is_key = before.ends_with(['{', ',', '\n']) && holder.value_span().text().starts_with('{');
    let module = document.module_set_at(cursor).filter(|it| {
        is_key
            && !is_nested
            && document.module().is_some_and(|own| own.kind.is_companion() && !own.is(it))
    })?;
    let written = CallInputs::of(cursor.blocks.first()?);
    let has_value =
        text[word.end().into()..].trim_start_matches([' ', '\t']).starts_with(['=', ':']);
    Some(variables(module, word, has_value, &|name| {
        written.named(name).is_none_or(|it| it.name_range == word)
    }))
}

fn variables(
    module: &Module,
    word: TextRange,
    has_value: bool,
    lacks: &dyn Fn(&str) -> bool,
) -> Vec<Completion> {
    let unset =
        module.variables().filter(|it| is_identifier(it.name.label()) && lacks(it.name.label()));
    let completions = unset.sorted_by_key(|it| (!it.is_required_variable(), &it.name)).map(|it| {
        let label = it.name.label().as_str();
        let text = if has_value { label.to_owned() } else { format!("{label} = ") };
        let detail = detail(it.is_required_variable(), description(it));
        Completion { text, detail, ..Completion::new(label, CompletionKind::Argument, word) }
    });
    completions.collect()
}

fn detail(is_required: bool, description: Option<String>) -> Option<String> {
    let required = is_required.then(|| "required".to_owned());
    required.into_iter().chain(description).reduce(|a, b| format!("{a}: {b}"))
}

/// Required arguments come first, and deprecated ones last.
fn listed(document: &Document<'_>, shape: Shape<'_>, line: &LineStart<'_>) -> Vec<Completion> {
    let is_offered = |it: &Heading| {
        it.engine.is_none_or(|engine| document.root().dialect.allows(engine))
            && it.conflicts.iter().all(|other| line.lacks(other))
    };
    let offer = |heading: &Heading, kind, is_required: bool, snippet: String| {
        let mut completion = Completion::of(heading, kind, line.word);
        completion.detail = detail(is_required, completion.detail);
        let completion = match line.is_alone {
            true => completion.expanding_to(snippet, &document.file),
            false => completion,
        };
        (is_required, completion)
    };
    let has_room = |block: &&BlockSchema| {
        let others = line.body.blocks_of(&block.name).filter(|it| it.kind.range != line.word);
        block.name != "_" && block.most.is_none_or(|most| others.count() < most)
    };
    let mut all = Vec::new();
    for schema in shape.both() {
        let settable = schema.arguments.iter().filter(|it| it.need != Need::ReadOnly);
        all.extend(settable.filter(|it| is_offered(it) && line.lacks(&it.name)).map(|it| {
            // A tab stop at the very end would stay selected and take in the lines that follow.
            let value = Some(snippets::value(document, it, 1)).filter(|it| it != "$1");
            let snippet = format!("{} = {}", it.name, value.as_deref().unwrap_or("$0"));
            offer(it, CompletionKind::Argument, it.need == Need::Required, snippet)
        }));
        let blocks = schema.blocks.iter().filter(has_room).filter(|it| is_offered(it));
        all.extend(blocks.filter(|_| !line.has_value).map(|it| {
            let is_required = line.body.blocks_of(&it.name).count() < it.least;
            offer(it, CompletionKind::Keyword, is_required, snippets::block(document, it))
        }));
    }
    let may_repeat = shape.takes_dynamic() && shape.provider.is_none_or(|it| !it.blocks.is_empty());
    let dynamic = shape.inside("dynamic", None).language.filter(|_| may_repeat && line.is_alone);
    all.extend(
        dynamic.map(|it| offer(it, CompletionKind::Keyword, false, snippets::DYNAMIC.into())),
    );
    all.sort_by_key(|(is_required, it)| (it.is_deprecated, !is_required));
    all.into_iter().map(|(_, it)| it).collect()
}

fn providers(document: &Document<'_>, line: &LineStart<'_>) -> Vec<Completion> {
    let lacking = well_known_providers().filter(|(_, name)| line.lacks(name));
    let completions = lacking.map(|(owner, name)| {
        let source = format!("{owner}/{name}");
        Completion::new(name, CompletionKind::Module, line.word)
            .described(&source)
            .expanding_to(format!("{name} = {{\n  source = \"{source}\"\n}}"), &document.file)
    });
    completions.collect()
}
