//! The names in a file for `terraform test`. Each `run` speaks of the module that it runs.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::{List, Sense, Subject};
use crate::{
    build::Node,
    model::{Name, references_in_block},
    syntax::{Block, Body, ExprKind, Step},
    text::TextRange,
};

impl<'a> List<'a, '_> {
    /// `home` is the folder that the tests are run in.
    pub(super) fn tests(&mut self, home: &Path) {
        let body = self.file.body();
        let runs = body.blocks_of("run").map(|run| (run, self.folder_of(run, home))).collect_vec();
        let mut tested = runs.iter().filter_map(|it| it.1.clone()).unique().collect_vec();
        tested.extend(tested.is_empty().then(|| home.to_owned()));
        for block in &body.blocks {
            let folder = self.folder_of(block, home);
            let node = folder.and_then(|it| self.node_in(&it));
            match (block.kind.text.as_str(), block.labels.first()) {
                ("variables", _) => block.body.attributes.iter().for_each(|it| {
                    self.shared_variable(&tested, &it.name.text, Sense::Assignment, it.name.range);
                }),
                ("variable", Some(name)) => {
                    self.shared_variable(&tested, &name.text, Sense::Assignment, name.range);
                }
                ("run", Some(name)) => {
                    self.of_test(Name::of_block(block), Sense::Declaration, name.range)
                }
                _ => {}
            }
            node.inspect(|it| self.test_arguments(it, &block.body));
            // A run can set and read a variable that its module lacks.
            let is_of_file = |name: &Name| node.is_some_and(|it| it.module.get(name).is_none());
            for it in block.body.blocks_of("variables").flat_map(|it| &it.body.attributes) {
                if is_of_file(&Name::Variable(it.name.text.clone())) {
                    self.shared_variable(&tested, &it.name.text, Sense::Reference, it.name.range);
                }
            }
            let mut own = Vec::new();
            for reference in references_in_block(block) {
                let is_input = block.kind.text != "run" || reference.argument == "variables";
                match reference.declared_name() {
                    Some(variable @ Name::Variable(name)) if is_input || is_of_file(variable) => {
                        self.shared_variable(&tested, name, Sense::Reference, reference.name_range);
                    }
                    Some(name) if name.is_run() => {
                        self.of_test(Some(name.clone()), Sense::Reference, reference.name_range);
                        let run = runs.iter().find(|run| run.0.name_span().text() == name.label());
                        let ran = run.and_then(|run| self.node_in(run.1.as_ref()?));
                        ran.inspect(|ran| {
                            self.output(ran, reference.first_attribute(), &reference)
                        });
                    }
                    _ => own.push(reference),
                }
            }
            if let Some(node) = node {
                self.node = node;
                self.references(block, own);
            }
        }
    }

    /// Returns the folder of a run's module, or `None` if that module is downloaded.
    fn folder_of(&self, run: &Block, home: &Path) -> Option<PathBuf> {
        let Some(module) = run.body.blocks_of("module").next() else {
            return Some(home.to_owned());
        };
        let source = module.body.attribute("source")?.value.as_string()?;
        self.root.files.canonical(&home.join(&*source.value)).ok()
    }

    fn node_in(&self, folder: &Path) -> Option<&'a Node> {
        self.root.tree.nodes_in(folder).next()
    }

    /// Records a name that the test file itself declares. Only the file's own root can resolve
    /// those.
    fn of_test(&mut self, name: Option<Name>, sense: Sense, range: TextRange) {
        let test = self.root.tree.root();
        if let Some(name) =
            name.filter(|it| test.module.file(self.file.path()).and(test.module.get(it)).is_some())
        {
            self.named(test, name, sense, range);
        }
    }

    /// A variable of the test file sets the same variable in each tested module that declares it.
    fn shared_variable(&mut self, tested: &[PathBuf], name: &str, sense: Sense, range: TextRange) {
        let name = Name::Variable(name.into());
        let declared_in = |folder: &Path| {
            let module =
                self.root.files.module(folder, self.root.inputs.options.reads_tofu_files());
            module.ok().and_then(|it| Some(it.get(&name)?.name_span()))
        };
        let declarations = tested.iter().map(|it| declared_in(it)).collect_vec();
        if declarations.iter().all(Option::is_none) {
            let sense = if sense == Sense::Assignment { Sense::Declaration } else { sense };
            self.of_test(Some(name.clone()), sense, range);
        }
        for (folder, declared) in tested.iter().zip(declarations) {
            match (self.node_in(folder), declared) {
                (Some(node), declared) if declared.is_some() || tested.len() == 1 => {
                    self.named(node, name.clone(), sense, range);
                }
                (None, Some(declared)) => self.add(Subject::Bound(declared), sense, range, range),
                _ => {}
            }
        }
    }

    /// Records the names that are written as keys.
    fn test_arguments(&mut self, node: &'a Node, body: &Body) {
        let value = |name| body.attribute(name).map(|it| &it.value.kind);
        if let (Some(ExprKind::Variable { steps, .. }), Some(ExprKind::Object(outputs))) =
            (value("target"), value("outputs"))
        {
            let calls = steps.iter().filter_map(|step| match step {
                Step::Attribute(name) => Some(&name.text),
                _ => None,
            });
            let callee = calls
                .step_by(2)
                .try_fold(node, |caller, call| self.callee(caller, &Name::Call(call.clone())));
            let keys = outputs.iter().filter_map(|it| it.key.as_string());
            for (callee, key) in callee.into_iter().cartesian_product(keys) {
                self.named(
                    callee,
                    Name::Output((*key.value).into()),
                    Sense::Reference,
                    key.content,
                );
            }
        }
        for nested in &body.blocks {
            match nested.kind.text.as_str() {
                "variables" => self.assignments(node, &nested.body),
                _ => self.test_arguments(node, &nested.body),
            }
        }
    }
}
