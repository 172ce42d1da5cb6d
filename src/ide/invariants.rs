//! What holds for every answer, whatever the text. The tests and the fuzzer share these checks.

use std::time::SystemTime;

use itertools::Itertools;

use super::*;
use crate::text::{Edit, Source, Span, TextRange, TextSize, apply_edits};

pub(crate) fn about_the_file(document: &Document<'_>) {
    let source = &document.file.source;
    for (offset, _) in inlay_hints(document, TextRange::up_to(TextSize::of(source.text()))) {
        check_range(source, TextRange::empty(offset));
    }
    code_lenses(document).iter().for_each(|(range, _)| check_range(source, *range));
    if let Some(edits) = format(&document.file) {
        check_edits(&edits);
        let formatted = Source::new(source.path(), apply_edits(source.text(), &edits));
        assert_eq!(File::parse(formatted).parse.errors, [], "{edits:?}");
    }
    let mut symbols = document_symbols(&document.file);
    symbols.extend(module_symbols(document.root().module(), ""));
    while let Some(symbol) = symbols.pop() {
        check_span(&symbol.span);
        assert!(symbol.span.range.contains_range(symbol.name_range) && !symbol.name.is_empty());
        symbols.extend(symbol.children);
    }
}

pub(crate) fn at_the_cursor(document: &Document<'_>, offset: TextSize) {
    let source = &document.file.source;
    let link = |span: &Span| {
        check_span(span);
        String::new()
    };
    let hovered =
        hover(document, offset, &Surroundings { link: &link, now: SystemTime::UNIX_EPOCH });
    if let Some(hovered) = hovered {
        check_range(source, hovered.range);
        assert!(hovered.range.contains_inclusive(offset) && !hovered.markdown.is_empty());
    }
    signature(document, offset);
    selection_ranges(&document.file, offset).iter().for_each(|it| check_range(source, *it));
    for completion in completions(document, offset) {
        check_range(source, completion.range);
        assert!(completion.range.contains_inclusive(offset), "{completion:?}");
        assert!(!source.text()[completion.range].contains(['\r', '\n']), "{completion:?}");
    }
    if let Some(navigation) = definition(document, offset) {
        check_range(source, navigation.origin);
        navigation.targets.iter().for_each(check_span);
    }
    references(document, offset).iter().for_each(|mention| check_span(&mention.span));
    for mention in highlights(document, offset) {
        check_range(source, mention.span.range);
        assert_eq!(mention.span.path(), source.path());
    }
    for item in hierarchy_items(document, offset) {
        check_span(&item.span);
        let root = document.root();
        for (other, rule) in
            waits_for(root, &item.address).iter().chain(&awaited_by(root, &item.address))
        {
            check_span(&other.span);
            check_span(rule);
        }
    }
    actions(document, TextRange::empty(offset)).iter().for_each(|fix| check_edits(&fix.edits));
    prepare_rename(document, offset).into_iter().for_each(|range| check_range(source, range));
    rename(document, offset, "renamed").iter().for_each(|edits| check_edits(edits));
}

pub(crate) fn check_edits(edits: &[Edit]) {
    let spans = edits.iter().map(|edit| &edit.span).sorted().collect_vec();
    spans.iter().copied().for_each(check_span);
    for (one, next) in spans.into_iter().tuple_windows() {
        assert!(one.path() != next.path() || one.range.end() <= next.range.start(), "{edits:?}");
    }
}

pub(crate) fn check_span(span: &Span) {
    check_range(&span.source, span.range);
}

#[track_caller]
fn check_range(source: &Source, range: TextRange) {
    let text = source.text().get(std::ops::Range::<usize>::from(range));
    assert!(text.is_some(), "{range:?} is no range of {source:?}");
}
