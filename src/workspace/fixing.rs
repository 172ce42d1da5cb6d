//! Applies every fix that has one right answer, in memory, for `check --fix` and `source.fixAll`.
//!
//! One fix can uncover the next, so there are rounds. Each takes the fixes that do not overlap, and
//! keeps those that the guard lets through.

mod guard;
mod patch;
#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use itertools::Itertools;

use self::{guard::Reader, patch::Candidate};
use super::{
    Analysis, FileId, Rewrite, Workspace,
    discovery::Search,
    drafts::{Drafts, real_path},
    history::Checkout,
    is_downloaded, lock,
};
use crate::{
    coder::Role,
    diagnostics::{self, Diagnostic},
    model::is_configuration,
    text::{Source, Span},
};

/// This ends the run if two fixes should ever undo each other.
const MAX_ROUNDS: usize = 100;

/// Gives the findings of a version of the files.
pub(crate) type Find<'a> = &'a mut dyn FnMut(&Workspace) -> anyhow::Result<Vec<Diagnostic>>;

#[derive(Default)]
pub(crate) struct Fixed {
    /// The files that change, by their real paths, sorted.
    pub(crate) files: Vec<Rewrite>,
    pub(crate) applied: Vec<FixNote>,
    /// Each has the reason why it was not applied.
    pub(crate) withheld: Vec<(FixNote, String)>,
}

/// The title of a fix, and the place of its finding in the text of its round.
pub(crate) struct FixNote {
    pub(crate) title: String,
    pub(crate) span: Span,
}

impl Workspace {
    /// Fixes what was `found`, as far as it is in the workspace's folders. `find` is called after
    /// each round that changes a text. Nothing is written.
    pub(crate) fn fix_all(&self, found: Vec<Diagnostic>, find: Find<'_>) -> anyhow::Result<Fixed> {
        let is_inside = |path: &Path| {
            let path = real_path(path);
            self.folders.iter().any(|it| path.starts_with(it))
        };
        self.clone().fix_in_rounds(found, find, &is_inside, &Workspace::readers_of)
    }

    /// Applies the fixes that lie wholly in one open file. `readers` are all roots that it is part of.
    pub(crate) fn fix_file(&self, source: &Source, readers: &[Arc<Analysis>]) -> Fixed {
        let file = FileId::of(source.path());
        let is_this = |path: &Path| FileId::of(path) == file;
        let roots = readers.iter().map(|it| (it.root.folder(), it.root.role)).collect_vec();
        let find = |workspace: &Workspace| {
            let found = roots.iter().filter_map(|&(folder, role)| {
                Some(workspace.analyse(workspace.load(folder).0.ok()?, role).all_diagnostics())
            });
            diagnostics::merge(found.flatten().collect())
        };
        let readers = |_: &Workspace, _: &[&Path]| {
            let files = BTreeSet::from([file.clone()]);
            let reader = |&(folder, role): &(&Path, Role)| Reader {
                folder: folder.to_owned(),
                role,
                files: files.clone(),
            };
            roots.iter().map(reader).collect()
        };
        let drafts = Drafts::from([(file.clone(), source.text().as_bytes().into())]);
        let workspace = self.with_drafts(drafts);
        let found = find(&workspace);
        workspace
            .fix_in_rounds(found, &mut |it| Ok(find(it)), &is_this, &readers)
            .unwrap_or_default()
    }

    fn fix_in_rounds(
        self,
        mut found: Vec<Diagnostic>,
        find: Find<'_>,
        may_change: &dyn Fn(&Path) -> bool,
        readers_of: &dyn Fn(&Workspace, &[&Path]) -> Vec<Reader>,
    ) -> anyhow::Result<Fixed> {
        let (mut workspace, mut fixed) = (self, Fixed::default());
        let mut files = BTreeMap::<FileId, Rewrite>::new();
        for _ in 0..MAX_ROUNDS {
            let mut waiting = found.iter().filter_map(Candidate::of).collect_vec();
            waiting.retain(|it| it.paths().all(|path| may_change(path) && !is_downloaded(path)));
            fixed.withheld.clear();
            if waiting.is_empty() {
                break;
            }
            let paths = waiting.iter().flat_map(Candidate::paths).unique().collect_vec();
            let readers = readers_of(&workspace, &paths);
            // A fix that is withheld must not keep one that it overlaps from its turn.
            let mut kept = Vec::new();
            while kept.is_empty() && !waiting.is_empty() {
                let refused;
                (kept, refused) =
                    guard::sift(&workspace, &readers, patch::take_apart(&mut waiting));
                fixed.withheld.extend(refused.into_iter().map(|(it, why)| (it.note(), why)));
            }
            let patches = patch::patches(&workspace, &kept).map_err(anyhow::Error::msg)?;
            if patches.values().all(|it| it.rewrite.old == it.rewrite.new) {
                break;
            }
            fixed.applied.extend(kept.iter().map(Candidate::note));
            workspace = workspace.with_drafts(patch::drafts(&patches));
            for (file, patch) in patches {
                let new = patch.rewrite.new.clone();
                files.entry(file).or_insert(patch.rewrite).new = new;
            }
            found = find(&workspace)?;
        }
        let changed = files.into_values().filter(|it| it.old != it.new);
        fixed.files = changed.sorted_by(|a, b| a.path.cmp(&b.path)).collect();
        Ok(fixed)
    }

    fn with_drafts(&self, drafts: Drafts) -> Workspace {
        Workspace { disk: self.disk.with_drafts(drafts).into(), ..self.clone() }
    }

    /// Finds the roots that read one of `paths`, in the workspace and among all that Git tracks
    /// around it.
    fn readers_of(&self, paths: &[&Path]) -> Vec<Reader> {
        let files: BTreeSet<_> = paths.iter().map(|it| FileId::of(it)).collect();
        let checkouts = self.folders.iter().filter_map(|it| Some(Checkout::around(it).ok()?.top));
        let checkouts: Vec<PathBuf> = checkouts.unique().collect();
        let mut search = Search::new(self);
        self.folders.iter().for_each(|top| search.walk(top, None));
        checkouts.iter().for_each(|top| search.add_tracked(top));
        let readers = Mutex::new(Vec::new());
        self.check(&search.found, |analysis| {
            // Loading reads the configuration. Only the checks come to scripts and tests.
            if !paths.iter().all(is_configuration) {
                analysis.all_diagnostics();
            }
            let read = analysis.snapshot.reads().paths;
            let read = read.iter().map(|it| FileId::of(it)).filter(|it| files.contains(it));
            let (folder, role) = (analysis.root.folder().to_owned(), analysis.root.role);
            let reader = Reader { folder, role, files: read.collect() };
            lock(&readers).extend(Some(reader).filter(|it| !it.files.is_empty()));
            Vec::new()
        });
        let readers = std::mem::take(&mut *lock(&readers));
        readers.into_iter().sorted_by(|a, b| a.folder.cmp(&b.folder)).collect()
    }
}
