//! The one search of a template's inputs, for `check`, `diff` and the refactorings.
//!
//! It is breadth first, so the first choice that shows a result is a smallest one. A choice grows
//! by an input only if one thing under test depends both on that input and on all of the choice.

mod offers;
mod picks;

use std::collections::{BTreeSet, VecDeque};

use rustc_hash::FxHashSet;

use self::picks::Pick;
pub(crate) use self::{
    offers::{Offer, Offers},
    picks::{Input, Picks},
};
use super::Build;
use crate::{build::NodeId, certainty::Basis, eval::Data, text::Span};

pub(crate) const MAX_CHOICES: usize = 256;

/// The choices that are yet to be tried. The empty choice is not among them.
#[derive(Default)]
pub(crate) struct Search {
    pending: VecDeque<Step>,
    seen: FxHashSet<Picks>,
    taken: usize,
}

pub(crate) struct Step {
    pub(crate) picks: Picks,
    /// The place of the parameter, variable or preset that this step adds to a smaller choice.
    pub(crate) added: (NodeId, Span),
}

impl Search {
    /// Returns the next choice, or `None` if none is left or [`MAX_CHOICES`] have been tried.
    pub(crate) fn next(&mut self) -> Option<Step> {
        self.taken += 1;
        (self.taken < MAX_CHOICES).then(|| self.pending.pop_front()).flatten()
    }

    /// A choice that was not tried, if there is one.
    pub(crate) fn untried(&self) -> Option<&Step> {
        self.pending.front()
    }

    /// Adds the presets that set a parameter which is wanted.
    pub(crate) fn add_presets(&mut self, build: &Build<'_>, is_wanted: impl Fn(&str) -> bool) {
        for (name, preset) in build.presets() {
            if let Data::Object(values) | Data::Map(_, values) =
                &preset.argument("parameters").evaluated.value.data
                && values.keys().any(|it| is_wanted(it))
            {
                self.add(Step {
                    picks: Picks::of_preset(name),
                    added: (preset.node(), preset.span),
                });
            }
        }
    }

    fn add(&mut self, step: Step) {
        // One more than can be tried is enough to tell that the search was cut short.
        if self.seen.len() <= MAX_CHOICES && self.seen.insert(step.picks.clone()) {
            self.pending.push_back(step);
        }
    }

    /// Adds the choices that give one more input each of its other values.
    pub(crate) fn widen(&mut self, picks: &Picks, input: &Input, offer: &Offer) {
        let others = offer.picks.iter().filter(|it| Some(it.value()) != offer.current);
        for pick in others.take(MAX_CHOICES) {
            self.add(Step { picks: picks.with(input, pick.clone()), added: offer.place.clone() });
        }
    }
}

/// The ways in which a search was incomplete.
#[derive(Default)]
pub(crate) struct Gaps {
    pub(crate) is_cut_short: bool,
    /// The inputs that take more values than were tried, such as any text.
    pub(crate) open: BTreeSet<Input>,
}

impl Offers<'_> {
    /// Gives `trial` a build of each choice that the first version accepts, starting with the empty
    /// choice. `trial` returns what each thing under test rests on there, or an error to end the
    /// search.
    pub(crate) fn explore<T>(
        &self,
        mut trial: impl FnMut(&Picks, &Build<'_>) -> Result<Vec<Basis>, T>,
    ) -> Result<Gaps, T> {
        let (root, mut search, mut open) = (self.root(), Search::default(), BTreeSet::new());
        let mut next = Some(Picks::default());
        while let Some(picks) = next {
            let scenario = picks.scenario(root);
            let build = Build::new(root, &scenario);
            let things =
                if picks.are_taken_by(&build) { trial(&picks, &build)? } else { Vec::new() };
            let mut growth = Vec::from_iter(picks.growth(things.iter().map(Basis::inputs)));
            if picks == Picks::default() && root.inputs.preset.is_none() {
                let is_in_question = |name: &str| growth.contains(&Input::Parameter(name.into()));
                search.add_presets(&build, is_in_question);
            }
            let mut seen: BTreeSet<_> = growth.iter().cloned().chain(picks.inputs()).collect();
            while let Some(input) = growth.pop() {
                let Some(offer) = self.of(&build, &input) else { continue };
                search.widen(&picks, &input, &offer);
                // Another input may reveal this one, or give it other options.
                growth
                    .extend(offer.basis.inputs().into_iter().filter(|it| seen.insert(it.clone())));
                open.extend((!offer.is_complete).then_some(input));
            }
            next = search.next().map(|it| it.picks);
        }
        Ok(Gaps { is_cut_short: search.untried().is_some(), open })
    }
}

impl Picks {
    /// Returns the inputs to extend this choice by, given the inputs that each thing under test
    /// depends on.
    pub(crate) fn growth(
        &self,
        things: impl IntoIterator<Item = BTreeSet<Input>>,
    ) -> BTreeSet<Input> {
        let picked = self.inputs();
        let touched =
            things.into_iter().filter(|it| self.preset.is_none() && it.is_superset(&picked));
        touched.flatten().filter(|it| !picked.contains(it)).collect()
    }
}

impl Basis {
    pub(crate) fn inputs(&self) -> BTreeSet<Input> {
        self.assumptions().iter().filter_map(Input::of).collect()
    }
}
