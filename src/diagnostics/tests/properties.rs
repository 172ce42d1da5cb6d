//! What holds for every template among the fixtures.

use std::{fs, sync::Arc};

use itertools::Itertools;

use super::{conformance, faults};
use crate::{
    diagnostics::{Code, Diagnostic, Severity, language},
    fixture::Fixture,
    ide::{self, Document},
    model::{File, FileKind},
    syntax::{Block, Body, edit::formatted},
    text::{Edit, Source, TextRange, apply_edits},
};

/// Each with its name.
fn fixtures() -> impl Iterator<Item = (String, Fixture)> {
    let folders =
        conformance::cases().map(|it| it.0.join("template")).chain(faults::cases().map(|it| it.0));
    let refusals = include_str!("../language/tests/refusals.txt").lines();
    let refusals = refusals.filter_map(|it| Some(it.rsplit_once(" ==> ")?.0));
    let examples = Code::ALL
        .iter()
        .filter_map(|&code| Some((code.to_string(), code.example(code.examples().next()?))));
    (folders.map(|it| (it.display().to_string(), Fixture::copy_of(&it))))
        .chain(refusals.map(|it| (it.to_owned(), language::tests::module(it))))
        .chain(examples)
}

fn errors(found: &[Diagnostic]) -> impl Iterator<Item = &Diagnostic> {
    found.iter().filter(|it| it.severity == Severity::Error)
}

fn native_files(fixture: &Fixture) -> Vec<Arc<File>> {
    let analyses = fixture.analyses();
    let nodes = analyses.iter().flat_map(|it| it.root.tree.distinct_nodes());
    let files = nodes.filter(|it| !it.is_downloaded).flat_map(|it| &it.module.files);
    let files =
        files.filter(|it| !it.is_json() && it.parse.errors.is_empty() && !it.source.is_lossy());
    files.unique_by(|it| it.path()).cloned().collect()
}

/// Makes the edits for as long as `look` takes.
fn with_edits<T>(edits: &[Edit], look: impl FnOnce() -> T) -> T {
    let by_file = edits.iter().into_group_map_by(|it| it.span.path());
    for (path, edits) in &by_file {
        fs::write(path, apply_edits(edits[0].span.source.text(), edits.iter().copied())).unwrap();
    }
    let seen = look();
    by_file.iter().for_each(|(path, it)| fs::write(path, it[0].span.source.text()).unwrap());
    seen
}

fn blocks_in(body: &Body) -> Vec<Arc<Block>> {
    body.blocks.iter().flat_map(|it| [vec![Arc::clone(it)], blocks_in(&it.body)].concat()).collect()
}

#[test]
fn an_unknown_argument_never_makes_a_refused_template_pass() {
    let mut tried = 0;
    for (name, fixture) in fixtures() {
        let found = fixture.diagnostics();
        let blocks = native_files(&fixture).into_iter().flat_map(|it| blocks_in(it.body()));
        let near_errors =
            blocks.filter(|it| errors(&found).any(|error| it.span.contains(&error.span)));
        for block in near_errors.collect_vec() {
            // One is like no name, and the others are like those that the block has.
            let typos = block.body.attributes.iter().map(|it| format!("{}x", it.name.text));
            for argument in ["made_up".to_owned()].into_iter().chain(typos.take(2)) {
                let edits = crate::syntax::edit::set_argument(&block, &argument, "1");
                let is_refused = with_edits(&edits, || errors(&fixture.diagnostics()).count() > 0);
                assert!(
                    is_refused,
                    "{name}, with `{argument}` in `{}`",
                    block.header_span().text()
                );
                tried += 1;
            }
        }
    }
    assert!(tried > 500, "{tried}");
}

fn is_formatted(source: &Arc<Source>) -> bool {
    FileKind::of(source.path()).is_none() || formatted(source, Vec::new()).is_empty()
}

#[test]
fn no_fix_or_action_adds_an_error_or_spoils_the_format() {
    let (mut tried, mut wrong) = (0, Vec::new());
    for (name, fixture) in fixtures() {
        for File { source, .. } in native_files(&fixture).iter().map(Arc::as_ref) {
            fs::write(source.path(), apply_edits(source.text(), &formatted(source, Vec::new())))
                .unwrap();
        }
        let (found, analyses) = (fixture.diagnostics(), fixture.analyses());
        let fixes = found.iter().flat_map(|it| it.fixes.iter().take(3));
        let mut offers = fixes.map(|it| (it.title.clone(), it.edits())).collect_vec();
        for file in native_files(&fixture) {
            let document = Document::of_fixture(file.path(), &analyses);
            let places =
                file.body().blocks.iter().map(|it| TextRange::empty(it.span.range.start()));
            let actions = places.flat_map(|it| ide::actions(&document, it));
            let renames = found.iter().filter_map(|it| ide::fix_by_refactoring(&document, it));
            let actions = actions.filter(|it| it.refusal.is_none()).take(3).chain(renames);
            offers.extend(actions.map(|it| (it.title, it.edits)));
        }
        let before = errors(&found).map(|it| it.code).counts();
        for (title, edits) in offers {
            let after = with_edits(&edits, || fixture.diagnostics());
            let counts = errors(&after).map(|it| it.code).counts();
            let added = errors(&after).find(|it| before.get(&it.code) < counts.get(&it.code));
            wrong.extend(added.map(|it| format!("{name}: {title}: {}", it.message)));
            for (path, edits) in edits.iter().into_group_map_by(|it| it.span.path()) {
                let old = &edits[0].span.source;
                let new = Source::new(path, apply_edits(old.text(), edits));
                let is_spoilt =
                    !crate::model::is_json(path) && is_formatted(old) && !is_formatted(&new);
                wrong.extend(is_spoilt.then(|| format!("{name}: {title}: not formatted")));
            }
            tried += 1;
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
    assert!(tried > 300, "{tried}");
}
