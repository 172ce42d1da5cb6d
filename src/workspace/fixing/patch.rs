//! Joins the edits of several fixes into one change of each file.

use std::{collections::BTreeMap, path::Path};

use itertools::Itertools;

use super::FixNote;
use crate::{
    diagnostics::{Diagnostic, Fix},
    text::{Edit, Source, TextRange, TextSize},
    workspace::{
        FileId, Rewrite, Workspace,
        drafts::{Drafts, edited_bytes, real_path},
    },
};

/// A finding with its certain fix.
#[derive(Clone)]
pub(super) struct Candidate<'a> {
    pub(super) diagnostic: &'a Diagnostic,
    fix: &'a Fix,
    edits: Vec<(FileId, &'a Edit)>,
}

impl<'a> Candidate<'a> {
    pub(super) fn of(diagnostic: &'a Diagnostic) -> Option<Candidate<'a>> {
        let fix = diagnostic.certain_fix()?;
        let edits = fix.unaligned_edits().iter().map(|it| (FileId::of(it.span.path()), it));
        Some(Candidate { diagnostic, fix, edits: edits.collect() })
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &'a Path> + use<'a> {
        self.fix.unaligned_edits().iter().map(|it| it.span.path())
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &FileId> {
        self.edits.iter().map(|(file, _)| file)
    }

    pub(super) fn note(&self) -> FixNote {
        FixNote { title: self.fix.title.clone(), span: self.diagnostic.span.clone() }
    }
}

/// Fixes may share an edit, as those do that all need one new block.
fn is_same(a: &Edit, b: &Edit) -> bool {
    a.span.range == b.span.range && a.text == b.text
}

/// Takes out the candidates that can be applied together. Of two that overlap, the later one stays.
pub(super) fn take_apart<'a>(waiting: &mut Vec<Candidate<'a>>) -> Vec<Candidate<'a>> {
    let mut taken = BTreeMap::<FileId, Vec<&'a Edit>>::new();
    let take = |candidate: &mut Candidate<'a>| {
        let is_free = candidate.edits.iter().all(|(file, edit)| {
            let others = || taken.get(file).into_iter().flatten();
            others().any(|it| is_same(it, edit))
                || others().all(|it| it.span.range.intersect(edit.span.range).is_none())
        });
        for (file, edit) in candidate.edits.iter().filter(|_| is_free) {
            taken.entry(file.clone()).or_default().push(edit);
        }
        is_free
    };
    waiting.extract_if(.., take).collect()
}

/// What one round does to one file.
pub(super) struct Patch {
    pub(super) rewrite: Rewrite,
    /// These are sorted.
    edits: Vec<Edit>,
}

impl Patch {
    /// Returns where a range of the old text is in the new one, with all that edits put at its ends.
    pub(super) fn moved(&self, range: TextRange) -> TextRange {
        let shifted = |offset: TextSize, is_before: &dyn Fn(TextRange) -> bool| {
            let before = self.edits.iter().take_while(|it| is_before(it.span.range));
            let (added, removed) =
                before.fold(Default::default(), |sum: (TextSize, TextSize), it| {
                    (sum.0 + TextSize::of(&it.text), sum.1 + it.span.range.len())
                });
            offset + added - removed
        };
        let touched = self.edits.iter().map(|it| it.span.range);
        let whole =
            touched.filter(|it| it.intersect(range).is_some()).fold(range, TextRange::cover);
        TextRange::new(
            shifted(whole.start(), &|it| it.start() < whole.start()),
            shifted(whole.end(), &|it| it.end() <= whole.end()),
        )
    }
}

pub(super) type Patches = BTreeMap<FileId, Patch>;

/// The error is the reason why the fixes cannot be applied.
pub(super) fn patches(workspace: &Workspace, fixes: &[Candidate<'_>]) -> Result<Patches, String> {
    let by_file = fixes.iter().flat_map(|it| it.edits.iter().cloned()).into_group_map();
    let patch = |(file, edits): (FileId, Vec<&Edit>)| {
        let source = &edits[0].span.source;
        let old = workspace.disk.read(source.path()).map_err(|it| format!("its file {it}"))?;
        let current = Source::from_bytes(source.path(), old.clone());
        if edits.iter().any(|it| it.span.source.text() != current.text()) {
            return Err("its file has changed since it was checked".to_owned());
        }
        // The edits may know the file under several names.
        let edits =
            edits.iter().map(|it| Edit { span: source.span(it.span.range), ..(*it).clone() });
        let mut edits = Fix::aligned(edits.unique().collect());
        edits.sort_by(|a, b| a.span.cmp(&b.span));
        let new = edited_bytes(&old, &edits).ok_or("it would lose a byte that is not UTF-8")?;
        Ok((file, Patch { rewrite: Rewrite { path: real_path(source.path()), old, new }, edits }))
    };
    by_file.into_iter().map(patch).collect()
}

pub(super) fn drafts(patches: &Patches) -> Drafts {
    patches.iter().map(|(file, it)| (file.clone(), it.rewrite.new.as_slice().into())).collect()
}
