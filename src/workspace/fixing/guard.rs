//! Withholds the fixes that would add an error, or put at risk what outlives a stop.
//!
//! Each root that reads a changed file is compared before and after, as `diff` does. The user's
//! ratings and ignore comments have no say in this.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

use itertools::Itertools;
use petgraph::unionfind::UnionFind;
use rayon::prelude::*;

use super::patch::{self, Candidate, Patches};
use crate::{
    coder::{Role, Root},
    diagnostics::{self, Diagnostic, Severity},
    diff,
    text::relative_path,
    workspace::{FileId, Workspace, batch::contained},
};

/// A root, with those of its files that a fix would change.
pub(super) struct Reader {
    pub(super) folder: PathBuf,
    pub(super) role: Role,
    pub(super) files: BTreeSet<FileId>,
}

impl Reader {
    fn is_changed_by(&self, fix: &Candidate<'_>) -> bool {
        fix.files().any(|it| self.files.contains(it))
    }

    /// It takes no plan, which describes only one of the versions.
    fn root(&self, workspace: &Workspace) -> Result<Root, String> {
        let loaded = workspace.load(&self.folder).0.map_err(|it| it.message)?;
        Ok(Root::new(loaded.configuration, self.role, loaded.inputs))
    }
}

/// Each fix has the reason why it is withheld.
type Refused<'a> = Vec<(Candidate<'a>, String)>;

/// Returns the fixes that are safe together, and the others. Both are in the order of their places.
pub(super) fn sift<'a>(
    workspace: &Workspace,
    readers: &[Reader],
    fixes: Vec<Candidate<'a>>,
) -> (Vec<Candidate<'a>>, Refused<'a>) {
    let sifted = independent_groups(readers, fixes).into_par_iter().map(|group| {
        let mut sieve = Sieve { workspace, readers, kept: Vec::new(), refused: Vec::new() };
        sieve.add(&group);
        (sieve.kept, sieve.refused)
    });
    let (kept, refused): (Vec<_>, Vec<_>) = sifted.unzip();
    (
        kept.into_iter().flatten().sorted_by_key(|it| &it.diagnostic.span).collect(),
        refused.into_iter().flatten().sorted_by_key(|it| &it.0.diagnostic.span).collect(),
    )
}

/// Groups the fixes so that no file and no root is changed by two groups.
fn independent_groups<'a>(
    readers: &[Reader],
    fixes: Vec<Candidate<'a>>,
) -> Vec<Vec<Candidate<'a>>> {
    let (mut groups, mut first_fix) = (UnionFind::<usize>::new(fixes.len()), BTreeMap::new());
    for (index, fix) in fixes.iter().enumerate() {
        for file in fix.files() {
            groups.union(*first_fix.entry(file.clone()).or_insert(index), index);
        }
    }
    for reader in readers {
        for (a, b) in reader.files.iter().filter_map(|it| first_fix.get(it)).tuple_windows() {
            groups.union(*a, *b);
        }
    }
    groups.into_labeling().into_iter().zip(fixes).into_group_map().into_values().collect()
}

struct Sieve<'w, 'a> {
    workspace: &'w Workspace,
    readers: &'w [Reader],
    kept: Vec<Candidate<'a>>,
    refused: Refused<'a>,
}

impl<'a> Sieve<'_, 'a> {
    /// Tries the fixes all at once, and halves them until those that do harm stand alone.
    fn add(&mut self, fixes: &[Candidate<'a>]) {
        match (self.try_with(fixes), fixes) {
            (Ok(()), _) => self.kept.extend_from_slice(fixes),
            (Err(why), [fix]) => self.refused.push((fix.clone(), why)),
            (Err(_), _) => {
                let (first, second) = fixes.split_at(fixes.len() / 2);
                self.add(first);
                self.add(second);
            }
        }
    }

    fn try_with(&self, fixes: &[Candidate<'a>]) -> Result<(), String> {
        let patches = patch::patches(self.workspace, &[&self.kept[..], fixes].concat())?;
        let patched = self.workspace.with_drafts(patch::drafts(&patches));
        let readers =
            self.readers.iter().filter(|it| fixes.iter().any(|fix| it.is_changed_by(fix)));
        let objection = readers.collect_vec().into_par_iter().find_map_first(|reader| {
            let compared = contained(&reader.folder, || {
                compare(&reader.root(self.workspace)?, &reader.root(&patched)?, &patches)
            });
            let why = compared.unwrap_or_else(|fault| Err(fault.message)).err()?;
            let home = fixes[0].diagnostic.span.path().parent()?;
            Some(match home == reader.folder {
                true => why,
                false => format!("in `{}`, {why}", relative_path(&reader.folder, home)),
            })
        });
        objection.map_or(Ok(()), Err)
    }
}

fn compare(old: &Root, new: &Root, patches: &Patches) -> Result<(), String> {
    if let Some(error) = added_error(old, new, patches) {
        return Err(format!("it would add an error: {}", error.message));
    }
    diff::risk(old, new).map_or(Ok(()), |it| Err(it.message))
}

/// An error is not added if its lines had one before, or if that one hid it and the next round has
/// its fix.
fn added_error(old: &Root, new: &Root, patches: &Patches) -> Option<Diagnostic> {
    let after = errors(new);
    let before = if after.is_empty() { Vec::new() } else { errors(old) };
    let was_there = |error: &Diagnostic| {
        let (source, patch) = (&error.span.source, patches.get(&FileId::of(error.span.path())));
        let line = |offset| source.line_range(source.line_of(offset));
        let lines = line(error.span.range.start()).cover(line(error.span.range.end()));
        let in_file = before.iter().filter(|it| it.span.path() == source.path());
        let mut places =
            in_file.map(|it| patch.map_or(it.span.range, |by| by.moved(it.span.range)));
        places.any(|it| it.intersect(lines).is_some())
    };
    let was_hidden = |error: &Diagnostic| error.certain_fix().is_some() && !before.is_empty();
    after.into_iter().find(|it| !was_there(it) && !was_hidden(it))
}

fn errors(root: &Root) -> Vec<Diagnostic> {
    let found = [root].into_iter().chain(root.companions(|_| true)).flat_map(diagnostics::check);
    found.filter(|it| it.severity == Severity::Error).collect()
}
