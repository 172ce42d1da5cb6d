//! Finds settings that name a preset, parameter, variable or template which no template has.
//!
//! Roots share their settings, so no single root can decide this. Each root lists the names that it
//! declares as part of its survey.

use std::{collections::BTreeMap, path::Path, sync::Arc};

use derive_more::From;
use itertools::Itertools;

use crate::{
    build::Configuration,
    coder::{DeclaredNames, InputName, run_names},
    diagnostics::{Code, Diagnostic, Fault, Ratings, Severity},
    schema::CoderType,
    text::{Span, nearest_name},
};

/// A name in the settings. Its place has no file for a flag or the editor's settings.
#[derive(Debug, Clone, From)]
pub(super) struct NamedInput {
    input: InputName,
    place: Span,
}

/// The text counts too, because a diagnostic must be placed in the file's current text.
impl PartialEq for NamedInput {
    fn eq(&self, other: &NamedInput) -> bool {
        (&self.input, &self.place) == (&other.input, &other.place)
            && self.place.source.text() == other.place.source.text()
    }
}

/// The result of looking up the names of a root's settings in that root.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct InputLookups {
    lookups: Vec<(NamedInput, Arc<AvailableNames>)>,
    ratings: Ratings,
}

/// The names of one kind that a root declares.
#[derive(Debug, Default, PartialEq)]
struct AvailableNames {
    names: Vec<String>,
    /// Whether unreadable or unevaluated code may declare more names.
    is_open: bool,
}

impl InputLookups {
    pub(super) fn new(
        root: &Configuration,
        named: &[NamedInput],
        ratings: &Ratings,
    ) -> InputLookups {
        let mut offers = Vec::new();
        let lookups = named.iter().map(|it| {
            let kind = std::mem::discriminant(&it.input);
            let known =
                offers.iter().find(|(other, _)| *other == kind).map(|(_, it)| Arc::clone(it));
            let offer = known.unwrap_or_else(|| Arc::new(offer(root, &it.input)));
            offers.push((kind, Arc::clone(&offer)));
            (it.clone(), offer)
        });
        InputLookups { lookups: lookups.collect(), ratings: ratings.clone() }
    }
}

fn offer(root: &Configuration, input: &InputName) -> AvailableNames {
    let ty = match input {
        InputName::Preset(_) => CoderType::Preset,
        InputName::Parameter(_) => CoderType::Parameter,
        InputName::Run(_) => return AvailableNames { names: run_names(root), is_open: false },
        InputName::Template(_) => return AvailableNames::default(),
        InputName::Variable(_) => {
            let names = root.module().variables().map(|it| it.name.label().to_string()).collect();
            return AvailableNames { names, is_open: root.module().damage.is_some() };
        }
    };
    let evaluation = root.evaluate_bare();
    let declared = DeclaredNames::of(&evaluation, ty);
    let names = declared.known.iter().map(|(name, _)| name.to_string()).collect();
    AvailableNames { names, is_open: !declared.is_complete }
}

pub(super) fn unmatched<'a>(
    roots: impl Iterator<Item = &'a InputLookups>,
    is_module: impl Fn(&Path) -> bool,
) -> Vec<Diagnostic> {
    let mut by_name = BTreeMap::<_, (_, Vec<&AvailableNames>)>::new();
    for root in roots {
        for (named, offer) in &root.lookups {
            let key = (&named.place, &named.input);
            by_name.entry(key).or_insert((&root.ratings, Vec::new())).1.push(offer);
        }
    }
    let faults = by_name.into_iter().filter_map(|((place, input), (ratings, offers))| {
        let fault = |message| Fault::at(Code::InvalidSetting, place, message);
        let (kind, name) = match input {
            InputName::Preset(name) => ("preset", name),
            InputName::Run(name) => ("run", name),
            InputName::Parameter(name) => ("parameter", name),
            InputName::Variable(name) => ("variable", name),
            InputName::Template(folder) if is_module(folder) => return None,
            InputName::Template(folder) => {
                let name = folder.file_name().unwrap_or_default().display();
                let message =
                    format!("the search finds no Terraform files in a folder `{name}` there");
                return ratings.rate(fault(message).into());
            }
        };
        let offered = offers.iter().flat_map(|it| &it.names).map(String::as_str);
        if offered.clone().contains(name.as_str()) {
            return None;
        }
        let offered = offered.sorted().dedup().collect_vec();
        let is_open = offers.iter().any(|it| it.is_open);
        let place = if is_open { " in the parts that can be read" } else { "" };
        let holder = if kind == "run" { "module" } else { "template" };
        let fault = fault(format!("no {holder} has a {kind} `{name}`{place}"));
        let fault = match nearest_name(name, offered.iter().copied()) {
            None if !offered.is_empty() => {
                fault.remedy(format!("there are `{}`", offered.join("`, `")))
            }
            near => fault.suggesting(near.as_slice()),
        };
        ratings.rate(if is_open { fault.at_most(Severity::Warning) } else { fault }.into())
    });
    faults.collect()
}
