//! Finds the parameters whose stored values the new version refuses or drops.
//!
//! The server gives an update the values of the last build, and refuses it while one does not fit.
//! The owner can then pick another, unless the parameter is immutable.

use std::{collections::BTreeSet, convert::Infallible, sync::Arc};

use itertools::Itertools;

use super::Change;
use crate::{
    build::{BlockView, Meaning, Meanings},
    certainty::{Existence, InputOrigin},
    coder::{
        Build, DeclaredNames, Field, Refusal, Root,
        choices::{Offers, Picks},
        update::kept,
    },
    diagnostics::{Code, Severity},
    schema::{CoderType, ParameterType},
    text::listed,
};

const MAX_OPTIONS_NAMED: usize = 8;

pub(super) fn changes(old: &Root, new: &Root) -> Vec<Change> {
    let mut suspects = suspects(old, new);
    let mut changes = Vec::new();
    let Ok(gaps) = Offers::for_each_branch(vec![old, new]).explore(|picks, _| {
        let [before, after] = kept::for_choice(old, new, picks);
        let builds = [Build::new(old, &before), Build::new(new, &after)];
        let [before, after] = [0, 1].map(|it| DeclaredNames::of(&builds[it], CoderType::Parameter));
        suspects.retain(|name| {
            let given =
                old.inputs.parameters.get(&**name).filter(|it| it.origin != InputOrigin::Plan);
            let given = given.and_then(|it| it.value.as_deref().ok());
            let found = Versions { name, given, before: &before, after: &after, picks }.change();
            // Only a parameter that both versions have, and that is immutable, can give an error.
            let may_block = before.block(name).is_some()
                && after.block(name).is_some_and(|it| {
                    let mutable = it.argument("mutable");
                    mutable.flag() != Ok(Some(true)) || !mutable.basis().inputs().is_empty()
                });
            let worst = if may_block { Severity::Error } else { Severity::Warning };
            let is_settled = found.as_ref().is_some_and(|it| it.severity >= worst);
            changes.extend(found.map(|it| (Arc::clone(name), it)));
            !is_settled
        });
        let basis = |name: &Arc<str>| {
            let blocks = [&before, &after].into_iter().filter_map(|it| it.block(name));
            blocks
                .map(|it| Field::of(it).basis.and(&it.basis).and(it.argument("mutable").basis()))
                .collect_vec()
                .iter()
                .collect()
        };
        Ok::<_, Infallible>(suspects.iter().map(basis).collect())
    });
    let changes = changes.into_iter().sorted_by_key(|it| std::cmp::Reverse(it.1.severity));
    let mut changes = changes.unique_by(|it| Arc::clone(&it.0)).map(|it| it.1).collect_vec();
    if gaps.is_cut_short && !suspects.is_empty() {
        let names = suspects.iter().join("`, `");
        let message =
            format!("`{names}` were not compared under all choices, because there are too many");
        changes.push(Change::new(Code::Unknown, names, message));
    }
    changes
}

/// Returns the parameters that may now take other values, or exist for other workspaces.
fn suspects(old: &Root, new: &Root) -> BTreeSet<Arc<str>> {
    let [before, after] = kept::for_all(old, new);
    let [before, after] = [Build::new(old, &before), Build::new(new, &after)].map(|build| {
        let declared = DeclaredNames::of(&build, CoderType::Parameter).known;
        declared
            .iter()
            .map(|(name, block)| (Arc::clone(name), contract(block)))
            .collect::<BTreeSet<_>>()
    });
    before.symmetric_difference(&after).map(|it| Arc::clone(&it.0)).collect()
}

/// Returns all that decides which workspaces have a parameter, and which values it takes.
fn contract(parameter: &BlockView<'_>) -> Vec<(String, Vec<Meaning>)> {
    let mut meanings = Meanings::default();
    let instance = parameter.frame.instance.iter();
    let repetition = instance.flat_map(|it| meanings.of_repetition(parameter.frame.evaluation, it));
    let repetition = ("count".to_owned(), repetition.flatten().collect());
    let counts = |path: &str| {
        matches!(path, "type" | "form_type" | "ephemeral" | "option" | "option.value")
            || (path.starts_with("validation") && path != "validation.error")
    };
    let arguments = meanings.of_arguments(parameter).into_iter().filter(|it| counts(&it.0));
    arguments.map(|(path, it)| (path, it.meanings)).chain([repetition]).collect()
}

/// One parameter, for the workspaces that were made with one choice.
struct Versions<'a> {
    name: &'a str,
    /// If the user has set a value, it is the only one that workspaces have.
    given: Option<&'a str>,
    before: &'a DeclaredNames<'a>,
    after: &'a DeclaredNames<'a>,
    picks: &'a Picks,
}

impl Versions<'_> {
    fn change(&self) -> Option<Change> {
        let (who, name) = (self.picks.workspaces(), self.name);
        let old = self.before.block(name).filter(|it| it.existence != Existence::SwitchedOff);
        let new = self.after.block(name);
        let (severity, clause) = match (old, new) {
            (None, None) => return None,
            (Some(old), None) => match successor(old, self.after, self.before) {
                Some((renamed, new)) => {
                    let outcome = without_value(new);
                    (
                        Severity::Warning,
                        format!("is now named `{renamed}`, so {who} lose its value and {outcome}"),
                    )
                }
                // A module that cannot be read may declare the parameter, and that module is
                // reported.
                None if !self.after.is_complete && old.frame.module.call.is_some() => return None,
                None => (Severity::Information, format!("is gone, so {who} lose its value")),
            },
            (None, Some(new)) => {
                let may_be_old = !self.before.is_complete && new.frame.module.call.is_some();
                let is_renamed = successor(new, self.before, self.after).is_some();
                if may_be_old || is_renamed || new.existence == Existence::SwitchedOff {
                    return None;
                }
                let severity =
                    if is_required(new) { Severity::Warning } else { Severity::Information };
                (severity, format!("is new, so {who} {}", without_value(new)))
            }
            (Some(old), Some(new)) => match &new.existence {
                Existence::SwitchedOff => {
                    (Severity::Warning, format!("is now hidden from {who}, so they lose its value"))
                }
                Existence::Possible(cause) if old.existence.is_certain() => (
                    Severity::Warning,
                    format!("may now be hidden from {who}, which then lose its value ({cause})"),
                ),
                _ => self.narrowing(old, new)?,
            },
        };
        let block = new.or(old)?;
        let place = new.or_else(|| Some(successor(old?, self.after, self.before)?.1));
        let change = Change::new(
            Code::Parameter,
            address(block),
            format!("the parameter `{name}` {clause}"),
        );
        Some(change.at_most(severity).at(place.map(BlockView::own_place)))
    }

    fn narrowing(&self, old: &BlockView<'_>, new: &BlockView<'_>) -> Option<(Severity, String)> {
        if is_set(new, "ephemeral") {
            let clause = "is now ephemeral, so each build resets its value".to_owned();
            return (!is_set(old, "ephemeral")).then_some((Severity::Warning, clause));
        }
        let (before, after) = (Field::of(old), Field::of(new));
        let stored =
            self.given.map_or_else(|| stored_values(&before, &after), |it| vec![it.to_owned()]);
        let refused = stored.into_iter().filter_map(|it| Some(after.refusal(&it)?.0)).collect_vec();
        let what = match refused.first() {
            None if self.given.is_some() && after.has_all_options => return None,
            None => return doubt(&before, &after).map(|it| (Severity::Information, it.to_owned())),
            Some(Refusal::WrongType(ty)) => format!("is now a `{}`", ty.name()),
            Some(Refusal::NoOption(_))
                if before.options.is_empty() && before.ty != Some(ParameterType::Bool) =>
            {
                "now takes only its options".to_owned()
            }
            Some(Refusal::NoOption(_)) => {
                let strays = refused.iter().filter_map(|it| match it {
                    Refusal::NoOption(stray) => Some(before.shown(stray)),
                    _ => None,
                });
                format!(
                    "no longer offers {}",
                    listed(strays.collect_vec().into_iter(), MAX_OPTIONS_NAMED)
                )
            }
            Some(Refusal::Below(_)) => "has a narrower `min`".to_owned(),
            Some(Refusal::Above(_)) => "has a narrower `max`".to_owned(),
            Some(Refusal::NoMatch(_)) => "has a narrower `regex`".to_owned(),
            Some(Refusal::NotInteger | Refusal::NotTrueOrFalse) => {
                "has a narrower `validation`".to_owned()
            }
        };
        let hit = format!("{what}, so {} whose value does not fit", self.picks.workspaces());
        Some(match matches!(new.argument("mutable").flag(), Ok(None | Some(false))) {
            true => (Severity::Error, format!("{hit} cannot update, since it is immutable")),
            false => {
                (Severity::Warning, format!("{hit} cannot update until their owner picks another"))
            }
        })
    }
}

/// Returns values that the old form takes: all of them if it has options, and else those that the
/// new form is most likely to refuse.
fn stored_values(before: &Field<'_>, after: &Field<'_>) -> Vec<String> {
    let default = before.block.argument("default").known_text().map(|it| it.to_string());
    let options = before.known_values().into_iter();
    let mut values = match (before.is_multi_select(), before.ty) {
        (Some(true), _) => options.map(|it| serde_json::json!([it]).to_string()).collect(),
        _ if !before.options.is_empty() || !before.has_all_options => {
            options.map(|it| it.to_string()).collect()
        }
        (_, Some(ParameterType::Bool)) => vec!["true".to_owned(), "false".to_owned()],
        (_, Some(ParameterType::Number)) => {
            let named = [before.range(), after.range()].into_iter().flatten().flatten();
            let named =
                named.chain(after.known_values().into_iter().filter_map(|it| it.parse().ok()));
            let near = named.flat_map(|it: i64| [it.saturating_sub(1), it, it.saturating_add(1)]);
            near.filter(|it| *it >= 0).chain([2]).map(|it| it.to_string()).collect()
        }
        (_, Some(ParameterType::List)) => vec![r#"["other"]"#.to_owned()],
        (_, Some(ParameterType::String)) => ["other", "Other 1!", "1"].map(String::from).into(),
        (_, None) => Vec::new(),
    };
    values.extend(default);
    values.into_iter().unique().filter(|it| before.refusal(it).is_none()).collect()
}

/// Tells why a stored value may be refused even though no refused value was found.
fn doubt(before: &Field<'_>, after: &Field<'_>) -> Option<&'static str> {
    let regex = |it: &Field<'_>| it.validation().map(|it| it.argument("regex").text());
    let is_listed =
        |it: &Field<'_>| it.has_all_options && it.known_values().len() == it.options.len();
    if !is_listed(before) || !is_listed(after) {
        return Some(
            "has options that are computed, so whether the stored values still fit is unknown",
        );
    }
    let is_new = regex(after).is_some_and(|it| it != Ok(None)) && regex(before) != regex(after);
    (before.options.is_empty() && is_new)
        .then_some("has another `regex`, so whether the stored values still fit is unknown")
}

/// Returns the parameter in `others` that has the same block, under a name that `own` lacks.
fn successor<'a>(
    parameter: &BlockView<'_>,
    others: &'a DeclaredNames<'a>,
    own: &DeclaredNames<'_>,
) -> Option<(&'a str, &'a BlockView<'a>)> {
    let mut all = others.known.iter().map(|(name, block)| (&**name, block));
    all.find(|(name, block)| address(block) == address(parameter) && own.block(name).is_none())
}

fn address(parameter: &BlockView<'_>) -> String {
    parameter.frame.instance.as_ref().map(|it| it.address()).unwrap_or_default()
}

fn is_required(parameter: &BlockView<'_>) -> bool {
    parameter.argument("default").evaluated.value.is_null()
}

fn is_set(parameter: &BlockView<'_>, flag: &str) -> bool {
    parameter.argument(flag).flag() == Ok(Some(true))
}

fn without_value(parameter: &BlockView<'_>) -> &'static str {
    match (is_required(parameter), is_set(parameter, "mutable")) {
        (true, _) => "cannot update until their owner gives a value",
        (false, false) => "take the default, which cannot be changed afterwards",
        (false, true) => "take the default",
    }
}
