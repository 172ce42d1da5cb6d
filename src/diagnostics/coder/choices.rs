//! `fails-with-choice`: faults that only some choice of parameters brings out.
//!
//! The search is breadth first, so the first choice that shows a fault is a smallest one. A choice
//! grows only by a parameter that one check rests on together with all of the choice, and only the
//! checks that rest on a choice are made under it.

mod selection;

use std::{
    collections::BTreeSet,
    collections::{BTreeMap, VecDeque},
};

use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use self::selection::{Pick, Picks};
use super::{Code, Diagnostic, Report, Severity};
use crate::{
    build::NodeId,
    certainty::{Assumption, Basis, InputOrigin},
    coder::{Build, Choice, Form, Role, Root, ScriptView},
    diagnostics::{
        Fault,
        language::evaluation::{Coverage, check_build as check_evaluation},
    },
    eval::Data,
    model::Declaration,
    schema::CoderType,
    text::Span,
};

const MAX_EVALUATIONS: usize = 256;
/// In all evaluations together.
const MAX_INSTANCES: usize = 150_000;

/// What takes many evaluations, and may follow later. `found` is what the quick checks gave.
/// Gives up, with a partial result, once `is_cancelled` says so.
pub(crate) fn check(
    import: Build<'_>,
    found: &[Diagnostic],
    is_cancelled: &dyn Fn() -> bool,
) -> Vec<Diagnostic> {
    let root = import.root;
    let mut modules = root.tree.distinct_nodes().map(|node| &node.module);
    if root.role != Role::Template
        || !modules.any(|it| it.resources(CoderType::Parameter).next().is_some())
    {
        return Vec::new();
    }
    let mut search = ChoiceSearch {
        root,
        build: import,
        is_cancelled,
        pending: VecDeque::new(),
        seen: FxHashSet::default(),
        known: found.iter().filter(|it| is_sought(it)).map(identity).collect(),
        required: BTreeMap::new(),
        evaluations: 0,
        instances: 0,
        defaults: None,
        report: Report::new(root),
    };
    search.run();
    search.report.finish()
}

struct ChoiceSearch<'a, 'c> {
    root: &'a Root,
    /// That of the last choice.
    build: Build<'a>,
    is_cancelled: &'c dyn Fn() -> bool,
    /// Each with the parameter or preset that it adds.
    pending: VecDeque<(Picks, PickedAt)>,
    seen: FxHashSet<Picks>,
    /// The faults of the defaults, and those that are reported already.
    known: FxHashSet<(Code, Span)>,
    /// What the required parameters are until they are picked. Only an import takes them for "".
    required: BTreeMap<SmolStr, Choice>,
    evaluations: usize,
    instances: usize,
    /// What the checks rested on with nothing chosen.
    defaults: Option<Footing>,
    report: Report<'a>,
}

struct Footing {
    /// The parameters that Coder's own checks read. They compare blocks, and so count as one.
    of_coder: BTreeSet<SmolStr>,
    declarations: Coverage,
}

fn parameters_in(basis: &Basis) -> BTreeSet<SmolStr> {
    let names = basis.assumptions().iter().filter_map(|it| match it {
        Assumption::Parameter { name, .. } => Some(name.clone()),
        _ => None,
    });
    names.collect()
}

type PickedAt = (NodeId, Span);

#[derive(Default)]
struct Trial {
    faults: Vec<Diagnostic>,
    /// The selections that are one step larger.
    next: Vec<(Picks, PickedAt)>,
}

impl ChoiceSearch<'_, '_> {
    fn run(&mut self) {
        let defaults = self.evaluate(&Picks::default());
        self.known.extend(defaults.faults.iter().map(identity));
        if !defaults.next.is_empty() {
            self.required = self.build.required_parameters();
        }
        self.enqueue(defaults.next);
        while let Some((selection, place)) = self.pending.pop_front() {
            if (self.is_cancelled)() {
                return;
            }
            if self.is_spent() {
                return self.admit_limit(place);
            }
            let Trial { faults, next } = self.evaluate(&selection);
            self.enqueue(next);
            for error in faults {
                if self.known.insert(identity(&error)) {
                    let (selection, error) = self.shrink(selection.clone(), error);
                    self.report.add(NodeId::ROOT, describe(&selection, error, &place.1));
                }
            }
        }
    }

    fn is_spent(&self) -> bool {
        self.evaluations == MAX_EVALUATIONS || self.instances > MAX_INSTANCES
    }

    fn admit_limit(&mut self, (node, span): PickedAt) {
        let message = format!(
            "the template has more choices than the {} that were tried, the smallest first; some with this one are unchecked",
            self.evaluations
        );
        let notice = Fault::at(Code::FailsWithChoice, &span, message);
        self.report.add_for_any_call(node, notice.at_most(Severity::Information));
    }

    /// One more than can be tried is enough to tell that the search was cut short.
    fn has_room(&self) -> bool {
        self.seen.len() <= MAX_EVALUATIONS
    }

    fn enqueue(&mut self, next: Vec<(Picks, PickedAt)>) {
        for (selection, place) in next {
            if self.has_room() && self.seen.insert(selection.clone()) {
                self.pending.push_back((selection, place));
            }
        }
    }

    fn evaluate(&mut self, selection: &Picks) -> Trial {
        self.evaluations += 1;
        let mut scenario = selection.scenario(self.root);
        for (name, unknown) in &self.required {
            scenario.parameters.entry(name.clone()).or_insert_with(|| unknown.clone());
        }
        self.build.choose(scenario.parameters, scenario.unknown_preset);
        let (evaluation, scenario) = (&self.build, self.build.scenario());
        let mut report = Report::of_choice(self.root);
        let picked = selection.parameters();
        let defaults = self.defaults.as_ref().filter(|_| selection.preset.is_none());
        if defaults.is_none_or(|it| !it.of_coder.is_disjoint(&picked)) {
            super::check_build(evaluation, &mut report);
        }
        let of_coder: BTreeSet<_> = evaluation.parameters_read().into_keys().collect();
        let is_touched = |node, declaration: &Declaration| {
            let bases = defaults.and_then(|it| it.declarations.get(&(node, declaration.id)));
            bases.is_none_or(|all| all.iter().any(|it| !parameters_in(it).is_disjoint(&picked)))
        };
        let declarations = check_evaluation(evaluation, &is_touched, &mut report);
        super::scripts::check(evaluation, &is_touched, &mut report);
        let brings_sync = || evaluation.scripts(&is_touched).iter().any(ScriptView::mentions_sync);
        if !self.root.units().members.is_empty() || brings_sync() {
            super::sync::check(evaluation, &mut report);
        }
        super::repetition::check_budget(evaluation, &mut report);
        self.instances += evaluation.instance_count();
        let together = declarations.values().flatten().map(parameters_in).chain([of_coder.clone()]);
        let growth: BTreeSet<_> = together.filter(|it| it.is_superset(&picked)).flatten().collect();
        self.defaults.get_or_insert(Footing { of_coder, declarations });
        let mut outcome = Trial { faults: report.finish(), ..Trial::default() };
        outcome.faults.retain(is_sought);

        let is_default = *selection == Picks::default();
        if is_default && self.root.inputs.preset.is_none() {
            outcome.next = presets_that_matter(evaluation);
        }
        for (name, instance) in evaluation.parameters_read() {
            let (block, given) = (evaluation.view(&instance), scenario.parameters.get(&name));
            let value = match given {
                Some(choice) => choice.value.clone().ok(),
                None => block.argument("default").known_text(),
            };
            // Options can depend on other parameters, and the form refuses what it does not offer.
            if !is_default
                && !outcome.faults.is_empty()
                && value.as_ref().is_some_and(|it| Form::of(&block).stray_in(it).is_some())
            {
                outcome.faults.clear();
            }
            let is_free = given
                .is_none_or(|it| matches!(it.origin, InputOrigin::Default | InputOrigin::Plan));
            if is_free && growth.contains(&name) && selection.preset.is_none() && self.has_room() {
                let place = (block.node(), block.span.clone());
                let picks = Pick::offered_by(&Form::of(&block)).into_iter();
                let picks = picks.filter(|pick| Some(pick.value()) != value).take(MAX_EVALUATIONS);
                outcome.next.extend(picks.map(|it| (selection.with(&name, it), place.clone())));
            }
        }
        outcome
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

/// Those that set a parameter which the checks have read.
fn presets_that_matter(evaluation: &Build<'_>) -> Vec<(Picks, PickedAt)> {
    let read = evaluation.parameters_read();
    if read.is_empty() {
        return Vec::new();
    }
    let mut presets = evaluation.presets();
    presets.retain(|(_, block)| match &block.argument("parameters").evaluated.value.data {
        Data::Object(values) | Data::Map(_, values) => {
            values.keys().any(|it| read.contains_key(it))
        }
        _ => false,
    });
    presets.into_iter().map(|(name, it)| (Picks::of_preset(name), (it.node(), it.span))).collect()
}

fn is_sought(found: &Diagnostic) -> bool {
    found.severity == Severity::Error
        || found.severity == Severity::Warning && found.code.is_sought_under_choices()
}

fn identity(diagnostic: &Diagnostic) -> (Code, Span) {
    (diagnostic.code, diagnostic.span.clone())
}

fn describe(selection: &Picks, error: Diagnostic, chosen_at: &Span) -> Fault {
    let message = format!("if a user picks {selection}, {}", error.message);
    let warning = match error.code.is_sought_under_choices() {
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
