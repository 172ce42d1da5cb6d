//! A root's tests and stacks as roots of their own, and a test's `run` as a module's inputs.

use std::{path::Path, rc::Rc, sync::OnceLock};

use itertools::Itertools;

use super::{Inputs, Provisioner, Role, Root, Scenario};
use crate::{
    build::{Companion, Configuration, Evaluation, VariableSource},
    model::FileKind,
    text::relative_path,
};

pub(super) struct LazyCompanion {
    files: Companion,
    root: OnceLock<Root>,
}

impl Root {
    /// Returns the companions of the user's own modules in this root, if `is_wanted` accepts one of
    /// their files.
    pub(crate) fn companions(
        &self,
        is_wanted: impl Fn(&Path) -> bool,
    ) -> impl Iterator<Item = &Root> {
        let all = self.companions.get_or_init(|| {
            let own = self.tree.distinct_nodes().filter(|it| !it.is_downloaded);
            let found = own.flat_map(|it| self.companions_in(&it.module.folder));
            found.map(|files| LazyCompanion { files, root: OnceLock::new() }).collect()
        });
        let wanted = all.iter().filter(move |it| it.files.paths.iter().any(|it| is_wanted(it)));
        wanted.map(|LazyCompanion { files, root }| {
            root.get_or_init(|| {
                let configuration = self.load_companion(files);
                let inputs = Inputs { options: configuration.options.clone(), ..Inputs::default() };
                Root::new(configuration, Role::Component, inputs)
            })
        })
    }
}

impl Root {
    /// The runs that can be chosen: those of the root's own module.
    pub(crate) fn run_names(&self) -> Vec<String> {
        let tests = self.companions(|it| FileKind::of(it) == Some(FileKind::Test));
        let own = tests.map(|it| &**it).filter(|it| it.folder() == self.folder());
        runs_of(self, own).into_iter().map(|it| it.name).collect()
    }
}

/// Does the same as [`Root::run_names`], for a folder whose inputs are not decided yet.
pub(crate) fn run_names(root: &Configuration) -> Vec<String> {
    runs_of(root, &tests_of(root)).into_iter().map(|it| it.name).collect()
}

/// Returns the variables of the named run, or `None` if the root has no such run.
pub(super) fn variables_of(root: &Configuration, name: &str) -> Option<Vec<VariableSource>> {
    let tests = tests_of(root);
    let chosen = runs_of(root, &tests).into_iter().find(|it| it.name == name)?;
    let scenario = Scenario::default();
    let evaluation =
        Evaluation::new(chosen.test, Rc::new(Provisioner::new(Role::Alone, &scenario)));
    let run = evaluation.runs().find(|it| it.name() == chosen.label)?;
    Some([chosen.test.auto_loaded.clone(), run.variables()].concat())
}

struct NamedRun<'a> {
    test: &'a Configuration,
    label: &'a str,
    /// The label, or `FILE:LABEL` where another file has it too.
    name: String,
}

fn tests_of(root: &Configuration) -> Vec<Configuration> {
    let tests =
        root.companions_in(root.folder()).into_iter().filter(|it| it.kind == FileKind::Test);
    tests.map(|it| root.load_companion(&it)).collect()
}

fn runs_of<'a>(
    root: &Configuration,
    tests: impl IntoIterator<Item = &'a Configuration>,
) -> Vec<NamedRun<'a>> {
    let runs = tests
        .into_iter()
        .flat_map(|test| test.tree.nodes_in(test.folder()).map(move |it| (test, it)));
    let runs = runs.filter_map(|(test, node)| Some((test, &node.caller.as_ref()?.1)));
    let runs = runs.filter(|(_, call)| call.name.is_run()).collect_vec();
    let counts = runs.iter().counts_by(|(_, run)| run.name.label());
    let named = runs.iter().map(|&(test, run)| {
        let (label, file) =
            (run.name.label(), relative_path(run.name_span().path(), root.folder()));
        let name = if counts[label] == 1 { label.to_string() } else { format!("{file}:{label}") };
        NamedRun { test, label, name }
    });
    named.collect()
}
