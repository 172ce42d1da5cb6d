//! Which checks an analysis runs in each pass, and on which thread.

use super::{Analysis, lock};
use crate::{
    coder::{Build, Root},
    diagnostics::{self, ChoiceFindings, Diagnostic, Progress},
};

type Cancellation<'a> = &'a (dyn Fn() -> bool + Sync);

/// What the quick pass hands to the late pass.
#[derive(Default)]
pub(super) struct QuickPass {
    of_import: Progress,
    /// The rated findings of the inputs, and of the companions that are open.
    of_others: Vec<Diagnostic>,
}

impl Analysis {
    /// Returns the findings under the chosen inputs.
    pub(crate) fn diagnostics(&self) -> Vec<Diagnostic> {
        self.check_import(&self.root.evaluate())
    }

    pub(crate) fn all_diagnostics(&self) -> Vec<Diagnostic> {
        // While other roots wait for a core, it is cheaper to let the search go on from the import.
        let (found, choices) = if rayon_core::current_thread_has_pending_tasks() == Some(false) {
            self.beside_choices(|| self.diagnostics(), &|| false)
        } else {
            let import = self.root.evaluate();
            let found = self.check_import(&import);
            let imports = diagnostics::check_other_imports(&self.root, &|| false);
            (found, imports.and(diagnostics::check_choices(import, &|| false)))
        };
        [self.beyond_import(choices, &found, &|| false), found].concat()
    }

    fn check_import(&self, import: &Build<'_>) -> Vec<Diagnostic> {
        self.late_pass(import, self.quick_pass(import, &|| false), &|| false)
    }

    pub(super) fn quick_pass(
        &self,
        import: &Build<'_>,
        is_cancelled: &dyn Fn() -> bool,
    ) -> QuickPass {
        let of_import = diagnostics::quick_pass(import, is_cancelled);
        let open = self.root.companions(|path| self.snapshot.is_open(path));
        let open = open.take_while(|_| !is_cancelled());
        let of_open = open.flat_map(|it| self.rated(it, diagnostics::check(it)));
        let of_inputs = self.rated(&self.root, self.input_faults.clone());
        QuickPass { of_import, of_others: of_open.chain(of_inputs).collect() }
    }

    pub(super) fn findings_of(&self, quick: &QuickPass) -> Vec<Diagnostic> {
        [self.rated(&self.root, quick.of_import.findings()), quick.of_others.clone()].concat()
    }

    /// Ends the checks of the import. The findings include those of the quick pass.
    pub(super) fn late_pass(
        &self,
        import: &Build<'_>,
        QuickPass { of_import, of_others }: QuickPass,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Vec<Diagnostic> {
        let mut found =
            self.rated(&self.root, diagnostics::late_pass(import, of_import, is_cancelled));
        found.extend(of_others);
        found
    }

    /// Does `work` while the choices of parameters are searched, on as many cores as are free.
    pub(super) fn beside_choices<T: Send>(
        &self,
        work: impl FnOnce() -> T + Send,
        is_cancelled: Cancellation<'_>,
    ) -> (T, ChoiceFindings) {
        // The search takes longest, so it starts first.
        let (choices, (done, imports)) = rayon::join(
            || diagnostics::check_choices(self.root.evaluate(), is_cancelled),
            || rayon::join(work, || diagnostics::check_other_imports(&self.root, is_cancelled)),
        );
        (done, imports.and(choices))
    }

    /// Returns what is still to say after what was `found` in the import.
    pub(super) fn beyond_import(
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

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use crate::{diagnostics::Diagnostic, fixture::Fixture};

    #[test]
    fn the_late_pass_adds_downloaded_modules_and_repeats_nothing() {
        let source = "registry.coder.com/coder/zed/coder";
        let fixture = Fixture::template(&format!(
            "module \"a\" {{\n  source = \"{source}\"\n  version = \"1.0.0\"\n}}\n\
             output \"b\" {{ value = var.own }}\n"
        ));
        fixture.download(source, "1.0.0", &["1.0.0"], "output \"c\" { value = var.downloaded }");
        let counts = |found: &[Diagnostic]| {
            ["own", "downloaded"].map(|name| {
                found.iter().filter(|it| it.message.contains(&format!("`var.{name}`"))).count()
            })
        };

        let analysis = fixture.analysis();
        let quick = analysis.quick_pass(&analysis.root.evaluate(), &|| false);
        assert_eq!(counts(&analysis.findings_of(&quick)), [1, 0]);
        let whole = analysis.late_pass(&analysis.root.evaluate(), quick, &|| false);
        assert_eq!(counts(&whole), [1, 1], "{}", whole.iter().map(|it| &it.message).join("\n"));
    }
}
