//! Finds what an update to another version does to the resources that outlive a stop.
//!
//! The versions are first compared with every input unknown. A resource that is unchanged there is
//! unchanged in every workspace. For the others, the inputs are searched for the worst outcome.
//! Coder's own resources hold no data, and are left out.

mod arguments;
mod comparison;
pub(crate) mod kept;
mod rescue;

use std::{
    collections::{BTreeMap, BTreeSet},
    convert::Infallible,
};

use itertools::Itertools;

use self::comparison::{Comparison, Difference};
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
    certainty::{Basis, Reason, Unknown},
    engine::Engine,
    text::Span,
};

pub(crate) struct Outcome {
    /// This is the address in the old version.
    pub(crate) address: InstanceAddress,
    /// The new version's moves take the resource here.
    relocated: InstanceAddress,
    pub(crate) fate: Fate,
    pub(crate) doubt: Option<Doubt>,
    pub(crate) stake: Stake,
    /// Whether the old version replaced it at every build, which other inputs may not do.
    is_renewed_anyway: bool,
    /// This is the smallest choice of inputs under which it happens.
    pub(crate) picks: Picks,
    /// This is its block in the new version, if there is one.
    pub(crate) place: Option<Span>,
    pub(crate) old_place: Span,
}

pub(crate) enum Fate {
    Destroyed(Option<Rescue>),
    /// A `removed` block says that it is to be destroyed.
    GivenUp,
    LostOnStop,
    /// These arguments force a replacement.
    Replaced(Vec<String>),
    /// These arguments may force one.
    MayBeReplaced(Vec<String>),
    Unknown(Unknown),
}

pub(crate) enum Doubt {
    /// The other engine keeps it.
    OnlyUnder(Engine),
    /// It is unknown which workspaces have it.
    Existence(Unknown),
}

/// What is lost with the resource.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stake {
    Data,
    /// Its type is not known, and its name does not suggest data.
    Unknown,
    Nothing,
    /// It has `prevent_destroy`, so the build fails instead.
    Update,
}

impl Fate {
    /// A worse fate has a lower rank.
    fn rank(&self) -> u8 {
        match self {
            Fate::Destroyed(_) | Fate::GivenUp | Fate::LostOnStop | Fate::Replaced(_) => 0,
            Fate::MayBeReplaced(_) => 1,
            Fate::Unknown(_) => 2,
        }
    }
}

impl Outcome {
    /// Whether it needs an engine or a variable's value that the files give no reason to expect.
    pub(crate) fn is_supposed(&self) -> bool {
        // Coder runs Terraform unless it is given the other.
        matches!(self.doubt, Some(Doubt::OnlyUnder(Engine::Tofu)))
            || self.picks.supposes_a_variable()
    }

    fn is_certain_loss(&self) -> bool {
        self.fate.rank() == 0 && !self.is_supposed()
    }

    fn is_unknown(&self) -> bool {
        matches!(self.fate, Fate::Unknown(_))
    }

    /// Whether it leaves nothing for an unknown outcome of the same resource to add.
    fn covers(&self, unknown: &Outcome) -> bool {
        self.is_unknown()
            || unknown.stake == Stake::Nothing
            || (self.is_certain_loss() && self.stake != Stake::Nothing)
    }
}

/// A block that may differ for some workspace.
struct Suspect {
    /// The comparison of all workspaces at once gave this outcome.
    outcome: Outcome,
    /// These arguments may differ.
    changed: BTreeSet<String>,
    /// These arguments decide whether anything is lost. They include `changed`.
    deciding: BTreeSet<String>,
    /// Whether more than its arguments is in question, such as its instances.
    may_vanish: bool,
    is_cascaded: bool,
    inputs: BTreeSet<Input>,
    /// Whether an outcome was found that no other choice can make worse.
    is_settled: bool,
}

/// Returns the worst outcome of each instance, the worst first.
pub(crate) fn outcomes(old: &Root, new: &Root) -> Vec<Outcome> {
    outcomes_accepting(old, new, &|_| false)
}

/// Does the same as [`outcomes`], but searches on past those that the user has accepted.
pub(crate) fn outcomes_accepting(
    old: &Root,
    new: &Root,
    is_accepted: &dyn Fn(&Outcome) -> bool,
) -> Vec<Outcome> {
    let mut suspects = suspects(old, new);
    if suspects.is_empty() {
        return Vec::new();
    }
    let mut found = Vec::new();
    let Ok(gaps) = Offers::for_each_branch(vec![old, new]).explore(|picks, _| {
        let scenarios = kept::for_choice(old, new, picks);
        let comparison = Comparison::new([old, new], &scenarios);
        for outcome in comparison.outcomes() {
            let outcome = Outcome { picks: picks.clone(), ..outcome };
            if let Some(suspect) = suspects.get_mut(&outcome.address.of_block()) {
                suspect.is_settled |= outcome.is_certain_loss()
                    && (outcome.stake != Stake::Nothing || !outcome.is_renewed_anyway)
                    && !is_accepted(&outcome);
            }
            found.push(outcome);
        }
        Ok::<_, Infallible>(open_bases(&mut suspects, &comparison))
    });
    let open = suspects.into_values().filter(|it| !it.is_settled);
    let unknown = open.filter_map(|it| it.untried(&gaps, &found)).collect_vec();
    let all = found.into_iter().chain(unknown).sorted_by_cached_key(|it| {
        (it.stake == Stake::Nothing, it.fate.rank(), is_accepted(it), it.is_supposed())
    });
    // An unknown outcome may be worse than a doubtful one, so an instance can have both.
    let mut worst = Vec::<Outcome>::new();
    let mut positions = BTreeMap::<_, Vec<usize>>::new();
    for outcome in all {
        let earlier = positions.entry(outcome.address.clone()).or_default();
        if earlier.iter().all(|it| outcome.is_unknown() && !worst[*it].covers(&outcome)) {
            earlier.push(worst.len());
            worst.push(outcome);
        }
    }
    worst
}

fn suspects(old: &Root, new: &Root) -> BTreeMap<InstanceAddress, Suspect> {
    let mut suspects = BTreeMap::new();
    for difference in Comparison::new([old, new], &kept::for_all(old, new)).differences() {
        let Difference { outcome, changed, always_replacing, is_cascaded } = difference;
        let may_vanish = !matches!(outcome.fate, Fate::Replaced(_) | Fate::MayBeReplaced(_));
        let suspect = suspects.entry(outcome.address.of_block()).or_insert(Suspect {
            outcome,
            changed: BTreeSet::new(),
            deciding: BTreeSet::new(),
            may_vanish,
            is_cascaded,
            inputs: BTreeSet::new(),
            is_settled: false,
        });
        suspect.deciding.extend(changed.iter().cloned().chain(always_replacing));
        suspect.changed.extend(changed);
        suspect.may_vanish |= may_vanish;
        suspect.is_cascaded |= is_cascaded;
    }
    suspects
}

/// Returns what each unsettled suspect depends on under one choice, and records its inputs.
fn open_bases(
    suspects: &mut BTreeMap<InstanceAddress, Suspect>,
    comparison: &Comparison<'_>,
) -> Vec<Basis> {
    // A replacement that cascades depends on the inputs of the one that causes it.
    let mut causes = Basis::default();
    if suspects.values().any(|it| it.is_cascaded && !it.is_settled) {
        for (block, suspect) in suspects.iter().filter(|it| !it.1.changed.is_empty()) {
            causes.merge(&comparison.basis_of(block, &suspect.changed));
        }
    }
    let bases = suspects.iter_mut().filter(|it| !it.1.is_settled).map(|(block, suspect)| {
        let own = comparison.basis_of(block, &suspect.deciding);
        let basis = if suspect.is_cascaded { own.and(&causes) } else { own };
        suspect.inputs.extend(basis.inputs());
        basis
    });
    bases.collect()
}

impl Suspect {
    /// Returns an unknown outcome if a choice that was not tried may do worse than those `found`.
    fn untried(mut self, gaps: &Gaps, found: &[Outcome]) -> Option<Outcome> {
        let block = self.outcome.address.of_block();
        for outcome in found.iter().filter(|it| it.address.of_block() == block) {
            match &outcome.fate {
                _ if outcome.is_certain_loss() || outcome.covers(&self.outcome) => return None,
                Fate::MayBeReplaced(named) => {
                    self.changed.retain(|it| !named.contains(it));
                    if self.changed.is_empty() && !self.may_vanish {
                        return None;
                    }
                }
                // This loss already stands for all values of a variable that the files do not name.
                _ if outcome.picks.supposes_a_variable() => {
                    self.inputs.retain(|it| !matches!(it, Input::Variable(_)));
                }
                _ => {}
            }
        }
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
