//! What fails when a build evaluates it: expressions, the types of arguments, and conditions.
//!
//! These checks run after all others, and say nothing of a place that has an error already.

mod arguments;
mod calls;
mod variables;
mod wording;

use std::{rc::Rc, sync::Arc};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
pub(super) use variables::authors_words;
pub(in crate::diagnostics) use wording::describe;

use super::schema::names::unless_added;
use crate::{
    build::{
        BlockView, Evaluated, MAX_ALIKE, ModuleInstance, NodeId, Provider, ProviderConfigurations,
        Visited,
    },
    certainty::{Assumption, Basis, InputOrigin},
    coder::{Build, BuildKind, Role, Scenario},
    diagnostics::{Code, Fault, Severity, report::Report},
    eval::{Data, Error, ErrorKind},
    model::{Declaration, DeclarationId, Module, Name},
    text::near_miss,
};

/// For each declaration that was checked, the different assumptions that its parts depend on.
pub(in crate::diagnostics) type Coverage = FxHashMap<(NodeId, DeclarationId), Vec<Basis>>;

pub(in crate::diagnostics) fn check(build: &Build<'_>, report: &mut Report<'_>) {
    let coverage = match build.kind {
        BuildKind::Import => check_import(build, report),
        _ => check_build(build, &|_, _| true, report),
    };
    report.progress.coverage.extend(coverage);
}

/// Checks the import, and then validates the code that the import does not reach.
fn check_import(import: &Build<'_>, report: &mut Report<'_>) -> Coverage {
    let scenario = Scenario { kind: BuildKind::Validation, ..Scenario::default() };
    let validation = Build::new(import.root, &scenario);
    let firsts: FxHashSet<_> = import.root.tree.distinct_nodes().map(|it| it.id).collect();
    let validate = |report: &mut Report<'_>, done: &FxHashSet<(NodeId, DeclarationId)>| {
        Checker::new(&validation, report).run(&|node, declaration| {
            let is_done = done.contains(&(node, declaration.id));
            let provisioners = declaration.block().map(|it| it.body.blocks_of("provisioner"));
            match declaration.name {
                Name::Variable(_) => !is_done,
                _ => {
                    firsts.contains(&node)
                        && (!is_done || provisioners.into_iter().flatten().next().is_some())
                }
            }
        });
    };
    // In a plain root a fault that depends on a default is only a warning, so the certain ones go
    // first.
    let is_plain = import.root.role == Role::PlainRoot;
    if is_plain {
        validate(report, &FxHashSet::default());
    }
    let mut checker = Checker::new(import, report);
    checker.run(&|_, _| true);
    let Checker { evaluated: done, coverage, .. } = checker;
    if !is_plain {
        validate(report, &done);
    }
    variables::check_declarations(&validation, report);
    calls::check(report);
    coverage
}

/// Checks the expressions of a test, a stack or its deployments, and the values that their calls
/// pass.
pub(in crate::diagnostics) fn check_companion(build: &Build<'_>, report: &mut Report<'_>) {
    let tree = &build.root.tree;
    Checker::new(build, report).run(&|node, declaration| match &tree[node].caller {
        None => true,
        Some((caller, call)) => {
            *caller == NodeId::ROOT
                && matches!(declaration.name, Name::Variable(_))
                && call.expected_failures().next().is_none()
        }
    });
    variables::check_declarations(build, report);
    calls::check(report);
}

pub(in crate::diagnostics) fn check_build(
    build: &Build<'_>,
    is_wanted: &Filter<'_>,
    report: &mut Report<'_>,
) -> Coverage {
    let mut checker = Checker::new(build, report);
    checker.run(is_wanted);
    checker.coverage
}

pub(in crate::diagnostics) type Filter<'a> = dyn Fn(NodeId, &Declaration) -> bool + 'a;

struct Checker<'a, 'r> {
    build: &'a Build<'a>,
    report: &'a mut Report<'r>,
    coverage: Coverage,
    /// The declarations that have an instance.
    evaluated: FxHashSet<(NodeId, DeclarationId)>,
    used_providers: Option<FxHashSet<(NodeId, DeclarationId)>>,
    /// The root's variables whose values are refused.
    refused: Vec<Name>,
}

impl<'a, 'r> Checker<'a, 'r> {
    fn new(build: &'a Build<'a>, report: &'a mut Report<'r>) -> Self {
        let (coverage, evaluated) = Default::default();
        Checker { build, report, coverage, evaluated, used_providers: None, refused: Vec::new() }
    }

    fn run(&mut self, is_wanted: &Filter<'_>) {
        let mut seen = FxHashMap::<NodeId, usize>::default();
        for module in self.build.certain_modules() {
            let count = seen.entry(module.node).or_default();
            *count += 1;
            let declarations: &Module = self.build.declarations(&module);
            if *count > MAX_ALIKE || declarations.has_damaged_override() {
                continue;
            }
            let wanted = declarations.declarations.iter().filter(|it| {
                it.duplicate.is_none()
                    && self.report.evaluates(module.node, it)
                    && is_wanted(module.node, it)
            });
            let (variables, others): (Vec<_>, Vec<_>) =
                wanted.partition(|it| matches!(it.name, Name::Variable(_)) && it.block().is_some());
            let refused =
                variables.into_iter().filter(|it| self.variable(&module, it)).collect_vec();
            // Errors that a refused value causes inside the module are not reported separately.
            match module.call {
                None => self.refused = refused.iter().map(|it| it.name.clone()).collect(),
                Some(_) if !refused.is_empty() => continue,
                Some(_) => {}
            }
            others.into_iter().for_each(|it| self.declaration(&module, it));
        }
    }

    fn cover(&mut self, node: NodeId, declaration: &Declaration, basis: &Basis) {
        let known = self.coverage.entry((node, declaration.id)).or_default();
        if *basis != Basis::default() && known.len() < MAX_ALIKE && !known.contains(basis) {
            known.push(basis.clone());
        }
    }

    /// Checks a variable, and tells whether its value is refused.
    fn variable(&mut self, module: &Rc<ModuleInstance>, variable: &Arc<Declaration>) -> bool {
        self.evaluated.insert((module.node, variable.id));
        let variables::Judgement { basis, is_refused, fault } =
            variables::judge(self.build, module, variable);
        self.cover(module.node, variable, &basis.clone().and(&module.basis()));
        if let Some((node, fault)) = fault {
            self.add(node, fault, &basis.clone().and(&module.basis()));
        }
        is_refused
    }

    fn declaration(&mut self, module: &Rc<ModuleInstance>, declaration: &Arc<Declaration>) {
        let (build, node) = (self.build, module.node);
        // A brace out of place may have moved an expression away from what guards it.
        if declaration.block().is_some_and(|it| it.body.is_damaged)
            || !self.is_read(node, declaration)
        {
            return;
        }
        self.cover(node, declaration, &module.basis());
        let visits = build.walk(module, declaration);
        if visits.len() > declaration.repetitions.len() || !declaration.is_repeated() {
            self.evaluated.insert((node, declaration.id));
        }
        let results = visits.iter().map(Visited::evaluate).collect_vec();
        let broken = visits
            .iter()
            .zip(&results)
            .filter_map(|(it, result)| self.broken_condition(it, result))
            .collect_vec();
        // A `precondition` that fails keeps the engine from the rest.
        let is_stopped = !broken.is_empty();
        for (fault, basis) in broken {
            self.add(node, fault, &basis);
        }
        for (visited, result) in visits.iter().zip(&results) {
            self.cover(node, declaration, &result.basis);
            let fault = match &result.error {
                _ if is_stopped => None,
                Some(error) => {
                    let fault = describe(error, &visited.frame, &visited.attribute, &result.basis);
                    Some(match self.provider_that_may_add(node, declaration, error) {
                        Some(provider) => unless_added(fault, Some(provider)),
                        None => fault,
                    })
                }
                None => arguments::fault(build, declaration, visited, &result.value)
                    .or_else(|| self.branch_fault(visited, result)),
            };
            if let Some(fault) = fault.filter(|it| !self.follows_from_error(node, declaration, it))
            {
                self.add(node, fault, &result.basis);
            }
        }
    }

    /// Where the error is an unknown name in a part of a resource, and may be no fault in a later
    /// release of its provider.
    fn provider_that_may_add(
        &self,
        node: NodeId,
        holder: &Declaration,
        error: &Error,
    ) -> Option<&'a Provider> {
        let ErrorKind::NoSuchKey { key, entries } = &error.kind else { return None };
        let (root, traversal) = (self.build.root, error.span.as_ref()?);
        let module = &root.tree[node].module;
        let mut within = holder.references.iter().filter(|it| it.span.path() == traversal.path());
        let start = within.find(|it| it.span.range.start() == traversal.range.start())?;
        let provider = root.providers().of(module, module.get(start.declared_name()?)?)?;
        let is_typo = near_miss(key, entries.keys().map(|it| it.as_str())).is_some();
        (provider.may_have_grown() && !is_typo).then_some(provider)
    }

    fn branch_fault(&self, visited: &Visited<'_>, result: &Evaluated) -> Option<Fault> {
        let is_own = !self.build.root.tree[visited.frame.module.node].is_downloaded;
        let error = result.branch_error.as_ref().filter(|_| is_own)?;
        let fault = describe(error, &visited.frame, &visited.attribute, &result.basis);
        Some(fault.uncertain("an error whenever this branch is taken".into()))
            .filter(|it| !self.report.has_like(it))
    }

    /// Whether the fault is about a reference to a resource whose `count` is misspelt or refused.
    fn follows_from_error(&self, node: NodeId, holder: &Declaration, fault: &Fault) -> bool {
        let module = &self.build.root.tree[node].module;
        let within = holder.references.iter().filter(|it| fault.span.contains(&it.span));
        let mut targets = within.filter_map(|it| module.get(it.declared_name()?));
        fault.code == Code::InvalidExpression
            && targets
                .any(|it| it.name.as_resource().is_some() && self.report.has_broken_repetition(it))
    }

    /// The engines never read a provider that no resource uses.
    fn is_read(&mut self, node: NodeId, declaration: &Declaration) -> bool {
        let used = || ProviderConfigurations::new(self.build.root).used();
        !matches!(declaration.name, Name::Provider { .. })
            || self.build.kind != BuildKind::Validation
                && self.used_providers.get_or_insert_with(used).contains(&(node, declaration.id))
    }

    fn broken_condition(
        &self,
        visited: &Visited<'_>,
        result: &Evaluated,
    ) -> Option<(Fault, Basis)> {
        let block: &BlockView<'_> = visited.block.as_ref()?;
        let kind = block.block.kind.text.as_str();
        let is_broken = matches!(kind, "precondition" | "postcondition")
            && visited.attribute.name.text == "condition"
            && matches!(result.value.data, Data::Bool(false))
            && self.build.kind != BuildKind::Validation;
        let problem = || {
            format!("the `{kind}` fails{}", variables::authors_words(&block.frame, &block.block))
        };
        is_broken.then(|| {
            (
                Fault::at(Code::FailedCondition, &visited.attribute.value_span(), problem()),
                result.basis.clone(),
            )
        })
    }

    fn add(&mut self, node: NodeId, fault: Fault, basis: &Basis) {
        let root = self.build.root;
        let variables = basis.assumptions().iter().filter_map(|it| match it {
            Assumption::Variable { name, origin, .. } => {
                Some((Name::Variable(name.clone()), origin))
            }
            _ => None,
        });
        let variables = variables.collect_vec();
        if variables.iter().any(|it| self.refused.contains(&it.0)) {
            return;
        }
        // Whoever runs the engine by hand may well set the variable.
        let is_likely_set = (root.role == Role::PlainRoot || root.module().kind.is_companion())
            && fault.code != Code::SensitiveOutput
            && variables.iter().any(|it| *it.1 == InputOrigin::Default);
        let severity = if is_likely_set {
            Severity::Warning
        } else {
            super::references::severity_in(&root.tree[node].module, root)
        };
        let fault = match self.build.kind {
            BuildKind::Stop => fault.in_build("when the workspace stops"),
            BuildKind::Deletion => {
                fault.in_build("when the workspace is deleted, which it then cannot be")
            }
            _ => fault,
        };
        self.report.add(node, fault.assuming(basis).at_most(severity));
    }
}
