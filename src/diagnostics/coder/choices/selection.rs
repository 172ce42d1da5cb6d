//! What someone changes in the form before they create a workspace.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    sync::Arc,
};

use itertools::Itertools;
use smol_str::SmolStr;

use crate::{
    certainty::InputOrigin,
    coder::{BuildKind, Choice, Form, Root, Scenario},
    eval::Value,
    schema::ParameterType,
};

/// A preset, or values for some parameters. Displays as a phrase that can follow "picks".
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Picks {
    pub(super) preset: Option<Arc<str>>,
    picks: BTreeMap<SmolStr, Pick>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Pick {
    One(Arc<str>),
    /// The ticked options of a multi-select.
    Several(Vec<Arc<str>>),
}

impl Pick {
    /// A multi-select has too many subsets to try: it gets none, each option alone, and all.
    pub(super) fn offered_by(form: &Form<'_>) -> Vec<Pick> {
        let values = form.known_values();
        match form.is_multi_select() {
            None => Vec::new(),
            Some(true) => {
                let alone = values.iter().map(|value| vec![Arc::clone(value)]);
                let subsets = [Vec::new()].into_iter().chain(alone).chain([values.clone()]);
                subsets.map(Pick::Several).collect()
            }
            Some(false) if form.options.is_empty() && form.ty == Some(ParameterType::Bool) => {
                vec![Pick::One("true".into()), Pick::One("false".into())]
            }
            Some(false) => values.into_iter().map(Pick::One).collect(),
        }
    }

    pub(super) fn value(&self) -> Arc<str> {
        match self {
            Pick::One(value) => Arc::clone(value),
            Pick::Several(values) => serde_json::json!(values).to_string().into(),
        }
    }
}

impl Picks {
    pub(super) fn of_preset(name: Arc<str>) -> Picks {
        Picks { preset: Some(name), picks: BTreeMap::new() }
    }

    pub(super) fn parameters(&self) -> BTreeSet<SmolStr> {
        self.picks.keys().cloned().collect()
    }

    pub(super) fn with(&self, name: &SmolStr, pick: Pick) -> Picks {
        let mut larger = self.clone();
        larger.picks.insert(name.clone(), pick);
        larger
    }

    /// The parameter and the option of each tick that is not the only one in its list.
    pub(super) fn ticks(&self) -> Vec<(SmolStr, Arc<str>)> {
        let lists = self.picks.iter().filter_map(|(name, pick)| match pick {
            Pick::Several(options) if options.len() > 1 => Some((name, options)),
            _ => None,
        });
        lists.flat_map(|(name, all)| all.iter().map(|it| (name.clone(), Arc::clone(it)))).collect()
    }

    pub(super) fn unticked(&self, name: &str, option: &str) -> Picks {
        let mut smaller = self.clone();
        if let Some(Pick::Several(options)) = smaller.picks.get_mut(name) {
            options.retain(|it| **it != *option);
        }
        smaller
    }

    pub(super) fn scenario(&self, root: &Root) -> Scenario {
        let mut scenario = match &self.preset {
            Some(preset) => Scenario::chosen(root, root.role, &root.inputs, Some(preset)),
            None => Scenario { kind: BuildKind::Choice, ..root.scenario.clone() },
        };
        scenario.parameters.extend(self.picks.iter().map(|(name, pick)| {
            (name.clone(), Choice { value: Ok(pick.value()), origin: InputOrigin::Chosen })
        }));
        scenario
    }
}

impl fmt::Display for Picks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let preset = self.preset.iter().map(|name| format!("the preset `{name}`"));
        let picks = self.picks.iter().map(|(name, pick)| {
            let value = match pick {
                Pick::One(value) => Value::string(value),
                Pick::Several(values) => Value::tuple(values.iter().map(|it| Value::string(it))),
            };
            format!("{value} for `{name}`")
        });
        f.write_str(&preset.chain(picks).join(" and "))
    }
}
