//! `fails-with-choice`: faults that only some choice of parameters brings out.
//!
//! Under each choice, only the checks that rest on it run again.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::{Code, Diagnostic, Report, Severity, form};
use crate::{
    build::NodeId,
    certainty::{Assumption, Basis},
    coder::{
        Build, Choice, EMPTY_AT_IMPORT, Field, Role, Root, Scenario,
        choices::{Input, MAX_CHOICES, Offer, Offers, Picks, Search, Step},
    },
    diagnostics::{
        Fault, Trait, UncheckedKind,
        checks::{self, Repeat},
        language::evaluation::Coverage,
        merge,
    },
    model::{Declaration, DeclarationId, Name},
    schema::CoderType,
    text::Span,
};

/// The limit on instances in all evaluations together.
const MAX_INSTANCES: usize = 150_000;
const MEMBERSHIPS: [&str; 3] = ["groups", "owner_groups", "rbac_roles"];

type Identity = (Code, Span);
/// A finding, after the identity of the fault behind it.
type ChoiceFinding = (Option<Identity>, Diagnostic);

#[derive(Default)]
pub(crate) struct ChoiceFindings(Vec<ChoiceFinding>);

impl ChoiceFindings {
    /// Of several findings with one fault behind them, the first stays.
    pub(crate) fn and(mut self, later: ChoiceFindings) -> ChoiceFindings {
        let known: FxHashSet<_> = self.0.iter().filter_map(|(fault, _)| fault.clone()).collect();
        self.0.extend(later.without(known));
        self
    }

    fn without(self, known: FxHashSet<Identity>) -> impl Iterator<Item = ChoiceFinding> {
        let all = self.0.into_iter();
        all.filter(move |(fault, _)| fault.as_ref().is_none_or(|it| !known.contains(it)))
    }

    /// Leaves out the faults that the import has too, as `found` tells.
    pub(crate) fn beyond(self, found: &[Diagnostic]) -> Vec<Diagnostic> {
        let known = found.iter().filter(|it| is_sought(it)).map(identity).collect();
        merge(self.without(known).map(|(_, finding)| finding).collect())
    }
}

/// Finds the faults of an import whose owner has the group `Everyone` and no role, and whose tokens
/// are empty, as in a push. The other checks treat these values as unknown, since they differ
/// between workspaces.
pub(crate) fn check_other_imports(root: &Root, is_cancelled: &dyn Fn() -> bool) -> ChoiceFindings {
    let import = |is_blank: bool, attributes: &[&str]| {
        if root.role != Role::Template || !root.reads(Name::is_coder_block, attributes) {
            return ChoiceFindings::default();
        }
        let ownership = root.scenario.ownership.with_least_membership();
        let import = Build::owning(root, Scenario { ownership, is_blank, ..root.scenario.clone() });
        let mut report = Report::new(root);
        checks::run(&import, &mut report, |it| it.repeat != Repeat::Once && !is_cancelled());
        let counts = |it: &Diagnostic| is_sought(it) && (!is_blank || it.code.is(Trait::AtPlan));
        let found = report.finish().into_iter().filter(counts).unique_by(identity);
        ChoiceFindings(found.map(|it| (Some(identity(&it)), it)).collect())
    };
    import(false, &MEMBERSHIPS).and(import(true, &EMPTY_AT_IMPORT))
}

/// Runs the checks that take many evaluations. It needs no result of another check, so it can run
/// beside them. The result is partial if `is_cancelled` returns true.
pub(crate) fn check(import: Build<'_>, is_cancelled: &dyn Fn() -> bool) -> ChoiceFindings {
    let root = import.root;
    let has_inputs = || {
        form::declares(root, CoderType::Parameter) || root.reads(Name::is_coder_block, &MEMBERSHIPS)
    };
    if root.role != Role::Template || !has_inputs() {
        return ChoiceFindings::default();
    }
    let mut search = ChoiceSearch {
        root,
        build: import,
        is_cancelled,
        search: Search::default(),
        offers: Offers::named_in(root),
        known: FxHashSet::default(),
        required: BTreeMap::new(),
        evaluations: 0,
        instances: 0,
        defaults: None,
        found: ChoiceFindings::default(),
    };
    search.run();
    search.found
}

struct ChoiceSearch<'a, 'c> {
    root: &'a Root,
    /// The build of the last choice that was tried.
    build: Build<'a>,
    is_cancelled: &'c dyn Fn() -> bool,
    search: Search,
    offers: Offers<'a>,
    /// The faults of the defaults, and those that are reported already.
    known: FxHashSet<Identity>,
    /// The values of the required parameters until they are picked. Only an import treats them as
    /// "".
    required: BTreeMap<SmolStr, Choice>,
    evaluations: usize,
    instances: usize,
    /// What the checks rested on with nothing chosen.
    defaults: Option<Dependencies>,
    found: ChoiceFindings,
}

struct Dependencies {
    /// The parameters that Coder's own checks read. They compare blocks, and so count as one.
    of_coder: BTreeSet<Input>,
    /// The inputs that each checked declaration rests on.
    of_declarations: FxHashMap<(NodeId, DeclarationId), BTreeSet<Input>>,
    /// The different sets among those.
    distinct: BTreeSet<BTreeSet<Input>>,
}

impl Dependencies {
    fn new(of_coder: BTreeSet<Input>, coverage: &Coverage) -> Dependencies {
        let inputs = |all: &Vec<Basis>| all.iter().flat_map(choices_in).collect();
        let of_declarations: FxHashMap<_, BTreeSet<_>> =
            coverage.iter().map(|(key, all)| (*key, inputs(all))).collect();
        let distinct = of_declarations.values().unique().cloned().collect();
        Dependencies { of_coder, of_declarations, distinct }
    }
}

/// Variables are left out, since the push sets them and no user picks them.
fn choices_in(basis: &Basis) -> BTreeSet<Input> {
    let chosen = basis.assumptions().iter().filter(|it| !matches!(it, Assumption::Variable { .. }));
    chosen.filter_map(Input::of).collect()
}

/// The sets of parameters that a finding of Coder's own checks can rest on. They compare blocks two
/// at a time, except those of the order, where a cycle may take any number.
fn compared<'a>(
    root: &Root,
    read: &BTreeSet<Input>,
    blocks: impl Iterator<Item = &'a BTreeSet<Input>>,
) -> BTreeSet<BTreeSet<Input>> {
    const MAX_PAIRED: usize = 64;

    let alone = read.iter().map(|it| [it.clone()].into());
    let sets: BTreeSet<_> = blocks.map(|it| it & read).chain(alone).collect();
    if root.has_rules() || sets.len() > MAX_PAIRED {
        return [read.clone()].into();
    }
    sets.iter().combinations_with_replacement(2).map(|pair| pair[0] | pair[1]).collect()
}

struct Trial {
    faults: Vec<Diagnostic>,
    /// The parameters that can be added to the choice.
    growth: Vec<(Input, Offer)>,
}

impl ChoiceSearch<'_, '_> {
    fn add(&mut self, behind: Option<Identity>, node: NodeId, fault: Fault) {
        let mut report = Report::new(self.root);
        report.add_for_any_call(node, fault);
        self.found.0.extend(report.finish().into_iter().map(|it| (behind.clone(), it)));
    }

    fn run(&mut self) {
        let defaults = self.evaluate(&Picks::default());
        self.known.extend(defaults.faults.iter().map(identity));
        let read = self.build.parameters_read();
        if self.root.inputs.preset.is_none() && !read.is_empty() {
            self.search.add_presets(&self.build, |it| read.contains_key(it));
        }
        self.widen(&Picks::default(), &defaults.growth);
        if self.search.untried().is_some() {
            self.required = self.build.required_parameters();
        }
        while !self.is_spent()
            && let Some(Step { picks, added }) = self.search.next()
        {
            if (self.is_cancelled)() {
                return;
            }
            let Trial { faults, growth } = self.evaluate(&picks);
            self.widen(&picks, &growth);
            for error in faults {
                if self.known.insert(identity(&error)) {
                    let (picks, error) = self.shrink(picks.clone(), error);
                    self.add(
                        Some(identity(&error)),
                        NodeId::ROOT,
                        describe(&picks, error, &added.1),
                    );
                }
            }
        }
        if let Some(Step { added: (node, span), .. }) = self.search.untried() {
            let message = format!(
                "the template has more choices than the {} that were tried, the smallest first; some with this one are unchecked",
                self.evaluations
            );
            let notice = Fault::at(Code::FailsWithChoice, span, message)
                .leaving_unchecked(UncheckedKind::Inputs);
            self.add(None, *node, notice.at_most(Severity::Information));
        }
    }

    fn is_spent(&self) -> bool {
        self.evaluations == MAX_CHOICES || self.instances > MAX_INSTANCES
    }

    fn widen(&mut self, picks: &Picks, growth: &[(Input, Offer)]) {
        growth.iter().for_each(|(input, offer)| self.search.widen(picks, input, offer));
    }

    fn evaluate(&mut self, selection: &Picks) -> Trial {
        self.evaluations += 1;
        let mut scenario = selection.scenario(self.root);
        scenario.ownership = scenario.ownership.with_least_membership();
        for (name, unknown) in &self.required {
            scenario.parameters.entry(name.clone()).or_insert_with(|| unknown.clone());
        }
        self.build.choose(scenario);
        let evaluation = &self.build;
        let picked = selection.inputs();
        let defaults = self.defaults.as_ref().filter(|_| selection.preset.is_none());
        let is_touched = |node, declaration: &Declaration| {
            let inputs = defaults.and_then(|it| it.of_declarations.get(&(node, declaration.id)));
            inputs.is_none_or(|it| !it.is_disjoint(&picked))
        };
        let mut report = Report::of_choice(self.root, &is_touched);
        let is_of_owner = picked.iter().any(|it| !it.is_parameter());
        if is_of_owner || defaults.is_none_or(|it| !it.of_coder.is_disjoint(&picked)) {
            checks::run(evaluation, &mut report, |it| it.repeat == Repeat::Together);
        }
        let of_coder: BTreeSet<_> =
            evaluation.parameters_read().into_keys().map(Input::Parameter).collect();
        checks::run(evaluation, &mut report, |it| it.repeat == Repeat::Apart);
        let declarations = std::mem::take(&mut report.progress.coverage);
        self.instances += evaluation.instance_count();
        let dependencies = Dependencies::new(of_coder, &declarations);
        let blocks = defaults.into_iter().chain([&dependencies]).flat_map(|it| &it.distinct);
        let compared = compared(self.root, &dependencies.of_coder, blocks);
        let together = declarations.values().flatten().map(choices_in).chain(compared);
        let growth = selection.growth(together).into_iter();
        let growth = growth.filter_map(|it| Some((it.clone(), self.offers.of(evaluation, &it)?)));
        let mut trial = Trial { growth: growth.collect(), faults: report.finish() };
        self.defaults.get_or_insert(dependencies);
        trial.faults.retain(is_sought);
        if *selection != Picks::default() && !trial.faults.is_empty() && !is_offered(evaluation) {
            trial.faults.retain(|it| it.code == Code::DefaultNotAnOption);
        }
        trial
    }

    /// Unticks each option of a multi-select that the fault does not need.
    fn shrink(&mut self, mut selection: Picks, mut error: Diagnostic) -> (Picks, Diagnostic) {
        for (name, option) in selection.ticks() {
            let smaller = selection.unticked(&name, &option);
            if self.is_spent() || (self.is_cancelled)() {
                break;
            }
            let mut faults = self.evaluate(&smaller).faults.into_iter();
            if let Some(same) = faults.find(|it| identity(it) == identity(&error)) {
                (selection, error) = (smaller, same);
            }
        }
        (selection, error)
    }
}

/// Options can depend on other parameters, and the form refuses what it does not offer.
fn is_offered(build: &Build<'_>) -> bool {
    build.parameters_read().into_iter().all(|(name, instance)| {
        let block = build.view(&instance);
        let value = match build.scenario().parameters.get(&name) {
            Some(choice) => choice.value.clone().ok(),
            None => block.argument("default").known_text(),
        };
        value.is_none_or(|it| Field::of(&block).stray_in(&it).is_none())
    })
}

fn is_sought(found: &Diagnostic) -> bool {
    found.severity == Severity::Error
        || found.severity == Severity::Warning && found.code.is(Trait::UnderChoices)
}

fn identity(diagnostic: &Diagnostic) -> Identity {
    (diagnostic.code, diagnostic.span.clone())
}

fn describe(selection: &Picks, error: Diagnostic, chosen_at: &Span) -> Fault {
    let message = format!("if {}, {}", selection.condition(), error.message);
    let warning = match error.code.is(Trait::UnderChoices) {
        true => Fault::at(error.code, &error.span, message).fixed_by(error.fixes),
        false => Fault::at(Code::FailsWithChoice, &error.span, message),
    };
    let warning = error.related.iter().fold(warning, |all, it| all.related(&it.span, &it.message));
    match selection.preset {
        Some(_) => warning.related(chosen_at, "the preset is declared here"),
        None => warning,
    }
}

#[cfg(test)]
mod tests;
