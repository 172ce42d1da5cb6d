//! What someone sets: in the form, or as a variable of the push.

use std::{
    cell::LazyCell,
    collections::{BTreeMap, BTreeSet},
    fmt,
    sync::Arc,
};

use itertools::Itertools;
use smol_str::SmolStr;

use crate::{
    certainty::{Assumption, Existence, InputOrigin, Membership},
    coder::{Build, BuildKind, Choice, DeclaredNames, Field, Root, Scenario},
    eval::Value,
    model::Name,
    schema::CoderType,
};

/// A parameter by its `name`, a variable of the root, or the owner's groups or roles.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Input {
    Parameter(SmolStr),
    Variable(SmolStr),
    Membership(Membership),
}

impl Input {
    pub(crate) fn of(assumption: &Assumption) -> Option<Input> {
        match assumption {
            Assumption::Parameter { name, .. } => Some(Input::Parameter(name.clone())),
            Assumption::Variable { name, .. } => Some(Input::Variable(name.clone())),
            Assumption::Membership(kind, _) => Some(Input::Membership(*kind)),
            _ => None,
        }
    }

    pub(crate) fn is_parameter(&self) -> bool {
        matches!(self, Input::Parameter(_))
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Input::Parameter(name) => f.write_str(name),
            Input::Variable(name) => write!(f, "var.{name}"),
            Input::Membership(kind) => write!(f, "{kind}"),
        }
    }
}

/// A preset, or values for some inputs. Displays as a phrase that can follow "picks".
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Picks {
    pub(crate) preset: Option<Arc<str>>,
    picks: BTreeMap<Input, Pick>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Pick {
    One(Arc<str>),
    /// The ticked options of a multi-select.
    Several(Vec<Arc<str>>),
    /// A text that the template does not name.
    Other,
}

impl Pick {
    pub(super) fn value(&self) -> Arc<str> {
        match self {
            Pick::One(value) => Arc::clone(value),
            Pick::Other => "other".into(),
            Pick::Several(values) => serde_json::json!(values).to_string().into(),
        }
    }

    fn shown(&self) -> Value {
        match self {
            Pick::Several(values) => Value::tuple(values.iter().map(|it| Value::string(it))),
            _ => Value::string(&self.value()),
        }
    }
}

impl Picks {
    pub(crate) fn one(input: &Input, value: &str) -> Picks {
        Picks::default().with(input, Pick::One(value.into()))
    }

    pub(super) fn of_preset(name: Arc<str>) -> Picks {
        Picks { preset: Some(name), picks: BTreeMap::new() }
    }

    pub(crate) fn inputs(&self) -> BTreeSet<Input> {
        self.picks.keys().cloned().collect()
    }

    pub(super) fn with(&self, name: &Input, pick: Pick) -> Picks {
        let mut larger = self.clone();
        larger.picks.insert(name.clone(), pick);
        larger
    }

    /// The parameter and the option of each tick that is not the only one in its list.
    pub(crate) fn ticks(&self) -> Vec<(Input, Arc<str>)> {
        let lists = self.picks.iter().filter_map(|(name, pick)| match pick {
            Pick::Several(options) if options.len() > 1 => Some((name, options)),
            _ => None,
        });
        lists.flat_map(|(name, all)| all.iter().map(|it| (name.clone(), Arc::clone(it)))).collect()
    }

    pub(crate) fn unticked(&self, name: &Input, option: &str) -> Picks {
        let mut smaller = self.clone();
        if let Some(Pick::Several(options)) = smaller.picks.get_mut(name) {
            options.retain(|it| **it != *option);
        }
        smaller
    }

    /// Whether this choice assumes that a variable was once set to a value that the files do not
    /// name.
    pub(crate) fn supposes_a_variable(&self) -> bool {
        self.picks.iter().any(|(input, pick)| !input.is_parameter() && *pick == Pick::Other)
    }

    /// A clause that can follow "if".
    pub(crate) fn condition(&self) -> String {
        let mut picked = self.clone();
        let memberships = picked.picks.extract_if(.., |it, _| matches!(it, Input::Membership(_)));
        let who =
            memberships.map(|(kind, it)| format!("the {kind} `{}`", it.value())).join(" and ");
        match (who.is_empty(), picked == Picks::default()) {
            (true, _) => format!("a user picks {picked}"),
            (false, true) => format!("a user has {who}"),
            (false, false) => format!("a user with {who} picks {picked}"),
        }
    }

    /// Describes the workspaces that were made with this choice, as the subject of a sentence.
    pub(crate) fn workspaces(&self) -> String {
        let preset = self.preset.iter().map(|name| format!("the preset `{name}`"));
        let picks = self.picks.iter().map(|(name, pick)| match pick {
            Pick::Other => format!("a value of their own for `{name}`"),
            Pick::One(it) if matches!(&**it, "true" | "false") || it.parse::<i64>().is_ok() => {
                format!("`{name} = {it}`")
            }
            _ => format!("`{name} = {}`", pick.shown()),
        });
        match preset.chain(picks).join(" and ") {
            all if all.is_empty() => "existing workspaces".to_owned(),
            all => format!("workspaces with {all}"),
        }
    }

    /// Whether a build of this choice has each picked parameter, and refuses no picked value.
    pub(super) fn are_taken_by(&self, build: &Build<'_>) -> bool {
        let parameters = LazyCell::new(|| DeclaredNames::of(build, CoderType::Parameter));
        self.picks.iter().all(|(input, pick)| match input {
            Input::Parameter(name) => parameters.block(name).is_some_and(|it| {
                it.existence != Existence::SwitchedOff
                    && Field::of(it).refusal(&pick.value()).is_none()
            }),
            Input::Variable(name) => {
                let variable = build.root.module().get(&Name::Variable(name.clone()));
                variable.is_some_and(|it| build.frame(&build.root_module()).breach(it).0.is_none())
            }
            Input::Membership(_) => true,
        })
    }

    pub(crate) fn scenario(&self, root: &Root) -> Scenario {
        let mut scenario = match &self.preset {
            Some(preset) => Scenario::chosen(root, root.role, &root.inputs, Some(preset)),
            None => Scenario { kind: BuildKind::Choice, ..root.scenario.clone() },
        };
        for (input, pick) in &self.picks {
            let choice = Choice { value: Ok(pick.value()), origin: InputOrigin::Chosen };
            match input {
                Input::Parameter(name) => _ = scenario.parameters.insert(name.clone(), choice),
                Input::Variable(name) => _ = scenario.variables.insert(name.clone(), choice),
                Input::Membership(kind) => scenario.ownership.join(*kind, &pick.value()),
            }
        }
        scenario
    }
}

impl fmt::Display for Picks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let preset = self.preset.iter().map(|name| format!("the preset `{name}`"));
        let picks = self.picks.iter().map(|(name, pick)| format!("{} for `{name}`", pick.shown()));
        let all = preset.chain(picks).join(" and ");
        f.write_str(if all.is_empty() { "the defaults" } else { &all })
    }
}
