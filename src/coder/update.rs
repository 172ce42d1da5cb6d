//! What becomes of the resources that outlive a stop, when a workspace is updated to another version.
//!
//! The versions are first compared with every input unknown. What comes to the same there is the same
//! for every workspace. For the rest, the inputs are searched for a workspace that is hit. Coder's
//! own resources hold nothing, and do not count.

mod arguments;
mod comparison;
pub(crate) mod kept;
mod rescue;

use std::{
    collections::{BTreeMap, BTreeSet},
    convert::Infallible,
};

use itertools::Itertools;

use self::comparison::Comparison;
pub(crate) use self::{
    arguments::{Arguments, changeable},
    rescue::Rescue,
};
use super::{
    Root,
    choices::{Gaps, Input, Offers, Picks},
};
use crate::{
    address::InstanceAddress,
    certainty::{Reason, Unknown},
    engine::Engine,
    text::Span,
};

pub(crate) struct Outcome {
    /// In the old version.
    pub(crate) address: InstanceAddress,
    /// Where the new version's moves take it.
    relocated: InstanceAddress,
    pub(crate) fate: Fate,
    pub(crate) doubt: Option<Doubt>,
    pub(crate) stake: Stake,
    /// The smallest choice of inputs under which it happens.
    pub(crate) picks: Picks,
    /// Where its block is in the new version, if that has one.
    pub(crate) place: Option<Span>,
    pub(crate) old_place: Span,
}

pub(crate) enum Fate {
    Destroyed(Option<Rescue>),
    /// A `removed` block says that it is to be destroyed.
    GivenUp,
    LostOnStop,
    /// Here and in the next, with the arguments that cause it.
    Replaced(Vec<String>),
    MayBeReplaced(Vec<String>),
    Unknown(Unknown),
}

pub(crate) enum Doubt {
    /// The other engine keeps it.
    OnlyUnder(Engine),
    /// It is unknown which workspaces have it.
    Existence(Unknown),
}

/// What goes with the resource.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stake {
    Data,
    /// Its type is not known, and its name does not speak of data.
    Unknown,
    Nothing,
    /// It has `prevent_destroy`, so the build fails instead.
    Update,
}

impl Fate {
    /// The gravest has the lowest.
    fn rank(&self) -> u8 {
        match self {
            Fate::Destroyed(_) | Fate::GivenUp | Fate::LostOnStop | Fate::Replaced(_) => 0,
            Fate::MayBeReplaced(_) => 1,
            Fate::Unknown(_) => 2,
        }
    }
}

impl Outcome {
    /// Whether it takes an engine or a variable's value that the files give no reason to expect.
    pub(crate) fn is_supposed(&self) -> bool {
        // Coder runs Terraform unless it is given the other.
        matches!(self.doubt, Some(Doubt::OnlyUnder(Engine::Tofu)))
            || self.picks.supposes_a_variable()
    }

    /// The gravest has the lowest.
    fn rank(&self) -> (u8, bool) {
        (self.fate.rank(), self.is_supposed())
    }
}

/// A block that may differ for some workspace.
struct Suspect {
    /// What the comparison of all workspaces at once gave.
    outcome: Outcome,
    /// The arguments that may differ.
    arguments: BTreeSet<String>,
    inputs: BTreeSet<Input>,
}

/// The gravest fate of each instance.
pub(crate) fn outcomes(old: &Root, new: &Root) -> Vec<Outcome> {
    let mut suspects = BTreeMap::new();
    for (outcome, arguments) in Comparison::new([old, new], &kept::for_all(old, new)).differences()
    {
        let block = outcome.address.of_block();
        let suspect = Suspect { outcome, arguments: BTreeSet::new(), inputs: BTreeSet::new() };
        suspects.entry(block).or_insert(suspect).arguments.extend(arguments);
    }
    if suspects.is_empty() {
        return Vec::new();
    }
    let mut found = Vec::new();
    let Ok(gaps) = Offers::for_each_branch(vec![old, new]).explore(|picks, _| {
        let scenarios = kept::for_choice(old, new, picks);
        let comparison = Comparison::new([old, new], &scenarios);
        for outcome in comparison.outcomes() {
            let outcome = Outcome { picks: picks.clone(), ..outcome };
            if outcome.rank() == (0, false) {
                suspects.remove(&outcome.address.of_block());
            }
            found.push(outcome);
        }
        let bases = suspects.iter_mut().map(|(block, suspect)| {
            let basis = comparison.basis_of(block, &suspect.arguments);
            suspect.inputs.extend(basis.inputs());
            basis
        });
        Ok::<_, Infallible>(bases.collect())
    });
    for loss in found.iter().filter(|it| it.fate.rank() == 0) {
        suspects.remove(&loss.address.of_block());
    }
    found.extend(suspects.into_values().filter_map(|it| it.unsettled(&gaps)));
    found.into_iter().sorted_by_key(Outcome::rank).unique_by(|it| it.address.clone()).collect()
}

impl Suspect {
    /// Present where a choice that was not tried may hit it.
    fn unsettled(self, gaps: &Gaps) -> Option<Outcome> {
        let (input, clause) = match self.inputs.intersection(&gaps.open).next() {
            Some(input) => (input, "takes more values than can be tried"),
            None if gaps.is_cut_short => {
                (self.inputs.first()?, "and the other inputs have more choices than were tried")
            }
            None => return None,
        };
        let cause = Unknown::new(Reason::Unreadable(clause.into()), input.to_string(), None);
        Some(Outcome { fate: Fate::Unknown(cause), doubt: None, ..self.outcome })
    }
}
