//! The few fields of a plan's JSON that are read. All else is skipped without being stored, and
//! each long list is reduced as its elements arrive.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    marker::PhantomData,
    sync::Arc,
};

use serde::{
    Deserialize, Deserializer,
    de::{IgnoredAny, SeqAccess, Visitor},
};
use serde_json::Value as Json;
use smol_str::SmolStr;

use crate::{
    address::{InstanceKey, ResourceAddress, ResourceMode},
    coder::{
        PlannedRule, is_masking_style,
        order::{Requirement, Triggers},
    },
    facts::record::key_of,
    model::Name,
    schema::CoderType,
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct PlanJson {
    pub(super) format_version: Option<String>,
    pub(super) timestamp: Option<String>,
    pub(super) errored: bool,
    pub(super) complete: Option<bool>,
    pub(super) variables: BTreeMap<SmolStr, PlannedVariable>,
    pub(super) planned_values: Option<Values>,
    pub(super) prior_state: PriorState,
    #[serde(deserialize_with = "reduce")]
    pub(super) resource_changes: AnyDeletion,
    pub(super) configuration: PlannedConfiguration,
    /// This field marks a state file.
    pub(super) lineage: Option<IgnoredAny>,
    /// This field marks `show -json` of a state.
    pub(super) values: Option<IgnoredAny>,
    /// This field marks a line of `plan -json`.
    #[serde(rename = "@level")]
    pub(super) level: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct PlannedVariable {
    pub(super) value: Json,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct PriorState {
    pub(super) values: Values,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Values {
    pub(super) root_module: ModuleValues,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct ModuleValues {
    pub(super) address: String,
    #[serde(deserialize_with = "reduce")]
    pub(super) resources: Resources,
    pub(super) child_modules: Vec<ModuleValues>,
}

impl ModuleValues {
    pub(super) fn holds_managed(&self) -> bool {
        !self.resources.managed.is_empty() || self.child_modules.iter().any(Self::holds_managed)
    }
}

/// A list that is folded into `Self` instead of being kept.
trait Reduction: Default {
    type Element: for<'de> Deserialize<'de>;

    fn take(&mut self, element: Self::Element);
}

fn reduce<'de, D: Deserializer<'de>, R: Reduction>(deserializer: D) -> Result<R, D::Error> {
    struct Reducer<R>(PhantomData<R>);

    impl<'de, R: Reduction> Visitor<'de> for Reducer<R> {
        type Value = R;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a list")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<R, A::Error> {
            let mut reduction = R::default();
            while let Some(element) = elements.next_element()? {
                reduction.take(element);
            }
            Ok(reduction)
        }
    }

    deserializer.deserialize_seq(Reducer(PhantomData))
}

#[derive(Default)]
pub(super) struct AnyDeletion(pub(super) bool);

#[derive(Default, Deserialize)]
#[serde(default)]
struct ResourceChange {
    change: Actions,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Actions {
    actions: Vec<SmolStr>,
}

impl Reduction for AnyDeletion {
    type Element = ResourceChange;

    fn take(&mut self, element: ResourceChange) {
        self.0 |= element.change.actions == ["delete"];
    }
}

#[derive(Default)]
pub(super) struct Resources {
    pub(super) kept: Vec<KeptResource>,
    /// The managed blocks that have an instance.
    pub(super) managed: BTreeSet<Name>,
}

pub(super) struct KeptResource {
    pub(super) address: String,
    pub(super) block: ResourceAddress,
    pub(super) key: InstanceKey,
    pub(super) content: Kept,
}

/// A value from the plan. `None` stands for one that is sensitive, or unknown as a whole.
pub(super) enum Kept {
    Script(Option<Triggers>),
    Order(Option<Vec<PlannedRule>>),
    Parameter { name: SmolStr, value: Arc<str>, is_masked: bool },
    Provisioner,
    StopBuild,
    Malformed,
}

#[derive(Deserialize)]
struct RawResource {
    address: String,
    mode: SmolStr,
    r#type: SmolStr,
    name: SmolStr,
    #[serde(default)]
    index: Json,
    /// This field marks an object that was replaced and waits to be destroyed.
    deposed_key: Option<IgnoredAny>,
    values: Option<Attributes>,
    sensitive_values: Option<Attributes>,
}

/// Other providers use these names too, for values of any type. What is unknown is left out.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Attributes {
    run_on_start: Json,
    run_on_stop: Json,
    rule: Json,
    name: Json,
    value: Json,
    default: Json,
    styling: Json,
    transition: Json,
}

impl Reduction for Resources {
    type Element = RawResource;

    fn take(&mut self, raw: RawResource) {
        if raw.deposed_key.is_some() {
            return;
        }
        let block = block(&raw.mode, &raw.r#type, &raw.name);
        if block.mode == ResourceMode::Managed {
            self.managed.insert(Name::Resource(block.clone()));
        }
        let (values, marks) = (raw.values.unwrap_or_default(), raw.sensitive_values);
        let Some(content) = content(&block, values, &marks.unwrap_or_default()) else { return };
        let (key, content) = match key_of(&raw.index) {
            Some(key) => (key, content),
            None => (InstanceKey::None, Kept::Malformed),
        };
        self.kept.push(KeptResource { address: raw.address, block, key, content });
    }
}

fn block(mode: &str, type_name: &SmolStr, name: &SmolStr) -> ResourceAddress {
    let mode = match mode {
        "managed" => ResourceMode::Managed,
        "ephemeral" => ResourceMode::Ephemeral,
        _ => ResourceMode::Data,
    };
    ResourceAddress { mode, type_name: type_name.clone(), name: name.clone() }
}

fn content(block: &ResourceAddress, values: Attributes, marks: &Attributes) -> Option<Kept> {
    Some(match Name::Resource(block.clone()).coder_type()? {
        CoderType::Script => {
            let is_secret = is_marked(&marks.run_on_start) || is_marked(&marks.run_on_stop);
            // Coder's import treats a value that is known only after apply as false.
            let flag = |it: &Json| if it.is_null() { Some(false) } else { it.as_bool() };
            match flag(&values.run_on_start).zip(flag(&values.run_on_stop)) {
                Some((start, stop)) => {
                    Kept::Script((!is_secret).then_some(Triggers { start, stop }))
                }
                None => Kept::Malformed,
            }
        }
        CoderType::ScriptOrder => match &values.rule {
            rules if rules.is_null() || is_marked(&marks.rule) => Kept::Order(None),
            rules => match rules.as_array().and_then(|it| it.iter().map(rule).collect()) {
                Some(rules) => Kept::Order(Some(rules)),
                None => Kept::Malformed,
            },
        },
        CoderType::Parameter
            if ![&marks.name, &marks.value, &marks.default].into_iter().any(is_marked) =>
        {
            let (name, value) = values.name.as_str().zip(values.value.as_str())?;
            let is_masked = values.styling.as_str().is_some_and(is_masking_style);
            Kept::Parameter { name: name.into(), value: value.into(), is_masked }
        }
        CoderType::Provisioner => Kept::Provisioner,
        CoderType::Workspace if values.transition.as_str()? != "start" => Kept::StopBuild,
        _ => return None,
    })
}

fn is_marked(marks: &Json) -> bool {
    match marks {
        Json::Array(elements) => elements.iter().any(is_marked),
        Json::Object(attributes) => attributes.values().any(is_marked),
        leaf => *leaf == true,
    }
}

fn rule(json: &Json) -> Option<PlannedRule> {
    let side = |name| match &json[name] {
        Json::Null => Some(vec![None]),
        list => Vec::deserialize(list).ok().filter(|it| !it.is_empty()),
    };
    let given = |name| Some(&json[name]).filter(|it| !it.is_null() && **it != "");
    let requires = given("requires").map(Requirement::deserialize).transpose().ok()?;
    Some(PlannedRule {
        run: side("run")?,
        after: side("after")?,
        requires: requires.unwrap_or(Requirement::Success),
        phase: given("phase").map(Deserialize::deserialize).transpose().ok()?,
    })
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct PlannedConfiguration {
    pub(super) root_module: ConfiguredModule,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct ConfiguredModule {
    resources: Vec<ConfiguredResource>,
    pub(super) module_calls: BTreeMap<SmolStr, ConfiguredCall>,
    pub(super) variables: BTreeMap<SmolStr, ConfiguredVariable>,
}

#[derive(Deserialize)]
struct ConfiguredResource {
    mode: SmolStr,
    r#type: SmolStr,
    name: SmolStr,
    count_expression: Option<IgnoredAny>,
    for_each_expression: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct ConfiguredCall {
    pub(super) module: ConfiguredModule,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct ConfiguredVariable {
    pub(super) sensitive: bool,
}

impl ConfiguredResource {
    fn name(&self) -> Name {
        Name::Resource(block(&self.mode, &self.r#type, &self.name))
    }
}

impl ConfiguredModule {
    pub(super) fn names(&self) -> impl Iterator<Item = Name> {
        let calls = self.module_calls.keys().cloned().map(Name::Call);
        self.resources.iter().map(ConfiguredResource::name).chain(calls)
    }

    /// The managed resources that show no `count` or `for_each`. The engines do not show one that
    /// is computed without a reference, nor OpenTofu's `enabled`.
    pub(super) fn single_resources(&self) -> impl Iterator<Item = Name> {
        let is_single = |it: &&ConfiguredResource| {
            it.mode == "managed" && it.count_expression.or(it.for_each_expression).is_none()
        };
        self.resources.iter().filter(is_single).map(ConfiguredResource::name)
    }
}
