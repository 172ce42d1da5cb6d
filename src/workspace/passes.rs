//! Which checks an analysis runs in each pass, and on which thread.

use super::{Analysis, lock};
use crate::{
    coder::{Build, Root},
    diagnostics::{self, ChoiceFindings, Diagnostic, Pass},
};

type Cancellation<'a> = &'a (dyn Fn() -> bool + Sync);

impl Analysis {
    /// Returns the findings under the chosen inputs.
    pub(crate) fn diagnostics(&self) -> Vec<Diagnostic> {
        self.diagnostics_in(Pass::Whole, &self.root.evaluate(), &|| false)
    }

    pub(crate) fn all_diagnostics(&self) -> Vec<Diagnostic> {
        // While other roots wait for a core, it is cheaper to let the search go on from the import.
        let (found, choices) = if rayon_core::current_thread_has_pending_tasks() == Some(false) {
            self.beside_choices(|| self.diagnostics(), &|| false)
        } else {
            let import = self.root.evaluate();
            let found = self.diagnostics_in(Pass::Whole, &import, &|| false);
            (found, diagnostics::check_choices(import, &|| false))
        };
        [self.late_diagnostics(choices, &found, &|| false), found].concat()
    }

    pub(super) fn diagnostics_in(
        &self,
        pass: Pass,
        import: &Build<'_>,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Vec<Diagnostic> {
        let check =
            |it: &Build<'_>| self.rated(it.root, diagnostics::check_in(pass, it, is_cancelled));
        let open = self.root.companions(|path| self.snapshot.is_open(path));
        let of_roots = check(import).into_iter().chain(open.flat_map(|it| check(&it.evaluate())));
        of_roots.chain(self.rated(&self.root, self.input_faults.clone())).collect()
    }

    /// Does `work` on this thread, while another searches the choices of parameters.
    pub(super) fn beside_choices<T>(
        &self,
        work: impl FnOnce() -> T,
        is_cancelled: Cancellation<'_>,
    ) -> (T, ChoiceFindings) {
        let mut choices = ChoiceFindings::default();
        let done = rayon::in_place_scope(|scope| {
            scope.spawn(|_| {
                choices = diagnostics::check_choices(self.root.evaluate(), is_cancelled)
            });
            work()
        });
        (done, choices)
    }

    /// Returns what is still to say after the whole pass, which has `found` the rest.
    pub(super) fn late_diagnostics(
        &self,
        choices: ChoiceFindings,
        found: &[Diagnostic],
        is_cancelled: Cancellation<'_>,
    ) -> Vec<Diagnostic> {
        let mut late = self.rated(&self.root, choices.beyond(found));
        let is_open =
            |root: &Root| root.module().files.iter().any(|it| self.snapshot.is_open(it.path()));
        for root in
            self.root.companions(|_| true).take_while(|_| !is_cancelled()).chain([&self.root])
        {
            if root.module().kind.is_companion() && !is_open(root) {
                late.extend(self.rated(root, diagnostics::check(root)));
            }
            let unused = diagnostics::unused_ignores(root, &lock(&self.used_ignores));
            late.extend(self.rated(root, unused));
        }
        late
    }
}
