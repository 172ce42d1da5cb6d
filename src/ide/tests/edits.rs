//! What the tests of rename and of the refactorings share.

use std::{fs, path::Path, sync::Arc};

use itertools::Itertools;

use super::Document;
use crate::{
    diagnostics::Code,
    fixture::Fixture,
    text::{Edit, apply_edits},
    workspace::Analysis,
};

/// The file at `path` as the server gives it to rename: with its own roots, then all the others.
pub(in crate::ide) fn document<'a>(path: &Path, analyses: &'a [Arc<Analysis>]) -> Document<'a> {
    let mut document = Document::of_fixture(path, analyses);
    let all = document
        .roots
        .into_iter()
        .chain(Document::roots_of(path, analyses.iter().map(|it| &it.root)));
    document.roots = all.unique_by(|root| std::ptr::from_ref(*root)).collect();
    document
}

pub(in crate::ide) fn write(edits: &[Edit]) {
    for edits in edits.iter().into_group_map_by(|edit| edit.span.path()).into_values() {
        let source = &edits[0].span.source;
        assert_eq!(fs::read_to_string(source.path()).unwrap(), source.text());
        fs::write(source.path(), apply_edits(source.text(), edits)).unwrap();
    }
}

fn codes(fixture: &Fixture) -> Vec<Code> {
    fixture.diagnostics().iter().map(|it| it.code).sorted().collect()
}

/// Makes the edits, which must bring no new diagnostic, and shows the lines that they change.
#[track_caller]
pub(in crate::ide) fn apply(fixture: &Fixture, edits: &[Edit]) -> String {
    let before = codes(fixture).into_iter().counts();
    write(edits);
    let is_new = |(code, count): &(Code, usize)| before.get(code).is_none_or(|old| old < count);
    let new = codes(fixture).into_iter().counts().into_iter().filter(is_new).collect_vec();
    assert_eq!(new, [], "{:#?}", fixture.diagnostics());

    let sources = edits.iter().map(|edit| &edit.span.source).unique_by(|source| source.path());
    let changes = sources.sorted_by_key(|source| source.path()).map(|old| {
        let new = fs::read_to_string(old.path()).unwrap();
        format!("#- {}\n{}", fixture.name_of(old.path()), difference(old.text(), &new))
    });
    changes.collect()
}

/// The lines that went and came, by the longest run of lines that both have in order.
fn difference(old: &str, new: &str) -> String {
    let (old, new) = (old.lines().collect_vec(), new.lines().collect_vec());
    let mut common = vec![vec![0; new.len() + 1]; old.len() + 1];
    for (i, j) in (0..old.len()).rev().cartesian_product((0..new.len()).rev()) {
        common[i][j] = match old[i] == new[j] {
            true => common[i + 1][j + 1] + 1,
            false => usize::max(common[i + 1][j], common[i][j + 1]),
        };
    }
    let (mut i, mut j, mut shown) = (0, 0, String::new());
    while i < old.len() || j < new.len() {
        if old.get(i) == new.get(j) {
            (i, j) = (i + 1, j + 1);
        } else if j == new.len() || i < old.len() && common[i + 1][j] >= common[i][j + 1] {
            shown += &format!("-{}\n", old[i]);
            i += 1;
        } else {
            shown += &format!("+{}\n", new[j]);
            j += 1;
        }
    }
    shown
}
