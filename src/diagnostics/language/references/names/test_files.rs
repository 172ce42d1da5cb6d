//! The references of a test file, which has some names of its own and takes most from a module.

use std::cell::OnceCell;

use super::{Code, Fault, Judge, Severity, severity_in, undeclared};
use crate::{
    build::Node,
    diagnostics::language::references::run_variables::may_set_for_runs,
    model::{CallInputs, Declaration, Name, Reference},
    schema::Usage,
};

impl<'a> Judge<'a> {
    pub(super) fn in_test(&self, reference: &Reference, holder: &Declaration) -> Option<Fault> {
        let scope = self.root.tree.scope(self.node, &holder.name, &reference.argument);
        match reference.declared_name() {
            _ if reference.is_damaged || reference.usage == Usage::Provider => None,
            Some(run) if run.is_run() => {
                self.later_run(reference, holder).or_else(|| self.reference(reference, None))
            }
            Some(name @ Name::Variable(_)) if reference.usage == Usage::Value => {
                let inputs =
                    holder.block().filter(|_| holder.name.is_run()).map(|it| CallInputs::of(it));
                let is_own = inputs.is_some_and(|it| it.named(name.label()).is_some());
                self.test_variable(reference, scope.ok().filter(|_| !is_own)?)
            }
            Some(Name::Block { label, .. }) => self.check_block(reference, scope.ok()?, label),
            _ if reference.usage == Usage::Address => self.target(reference, [scope.ok()?]),
            _ => {
                let scope = scope.ok().filter(|it| !it.module.has_damaged_override())?;
                let fault = self.within(scope).reference(reference, None)?;
                Some(fault.at_most(severity_in(&scope.module, self.root)))
            }
        }
    }

    /// Checks a reference in a block that applies to all runs.
    pub(super) fn in_test_setup(&self, reference: &Reference) -> Option<Fault> {
        match reference.declared_name() {
            Some(Name::Variable(_)) => self.test_variable(reference, self.node),
            _ if reference.usage == Usage::Address => {
                let callees =
                    self.node.callees.keys().map(|it| self.root.tree.callee(self.node.id, it));
                self.target(reference, callees.collect::<Result<Vec<_>, _>>().ok()?)
            }
            _ => self.reference(reference, None),
        }
    }

    fn within(&self, node: &'a Node) -> Judge<'a> {
        Judge { node, used_providers: OnceCell::new(), ..*self }
    }

    fn later_run(&self, reference: &Reference, holder: &Declaration) -> Option<Fault> {
        let run = self.node.module.get(reference.declared_name()?)?;
        let problem = format!("`{}` comes later, and a run can name only earlier ones", run.name);
        let fault = Fault::at(Code::OutOfScopeReference, &reference.span, problem);
        (holder.name.is_run() && run.id > holder.id)
            .then(|| fault.related(&run.name_span(), "declared here"))
    }

    fn test_variable(&self, reference: &Reference, scope: &'a Node) -> Option<Fault> {
        let name = reference.declared_name()?;
        let is_declared = self.root.tree.nodes().iter().any(|it| it.module.get(name).is_some());
        let fault = self.within(scope).reference(reference, None).filter(|_| !is_declared)?;
        let is_misspelt = !self.meant_by(reference, name).is_empty();
        (is_misspelt || !may_set_for_runs(self.root, name))
            .then(|| fault.uncertain("unless a flag or the environment sets it".into()))
    }

    fn check_block(&self, reference: &Reference, scope: &Node, label: &str) -> Option<Fault> {
        let labels =
            || scope.module.blocks_of("check").filter_map(|it| Some(&*it.labels.first()?.text));
        if scope.module.damage.is_some() || labels().any(|it| it == label) {
            return None;
        }
        let near = self.speller.nearest(label, labels());
        let meant: Vec<_> = near.iter().map(|it| format!("check.{it}")).collect();
        Some(undeclared(reference, &format!("no `check.{label}` in the module under test"), &meant))
    }

    /// The engines pass over an override or a target that names nothing.
    fn target(
        &self,
        reference: &Reference,
        modules: impl IntoIterator<Item = &'a Node>,
    ) -> Option<Fault> {
        let (name, mut first) = (reference.declared_name()?, None);
        for node in modules {
            if node.module.get(name).is_some() || node.module.damage.is_some() {
                return None;
            }
            first = first.or(Some(node));
        }
        Some(self.within(first?).missing(reference, name)?.at_most(Severity::Warning))
    }
}
