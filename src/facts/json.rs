//! Reads the output of `show -json` as a stream, in memory proportional to its scripts and rules.
//!
//! A plan holds secrets, so no refusal quotes a value.

mod shape;

use std::{
    collections::{BTreeMap, BTreeSet},
    io::{self, BufRead, BufReader, Read},
    sync::Arc,
    time::{Duration, SystemTime},
};

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Deserialize;
use serde_json::{Value as Json, error::Category};
use shape::{ConfiguredModule, Kept, ModuleValues, PlanJson};
use smol_str::SmolStr;

use super::{
    record::{ByKey, Record},
    secrets::Secrets,
};
use crate::{
    address::{InstanceAddress, InstanceKey, ModuleStep},
    build::MAX_MODULE_DEPTH,
    eval::Value,
    model::Name,
};

const ZIP_SIGNATURE: &[u8] = b"PK\x03\x04";
const HOW_TO_MAKE_ONE: &str = "run `terraform plan -out=plan.bin` and give the output of \
    `terraform show -json plan.bin`, or do the same with `tofu`";

#[derive(Debug, Default)]
pub(crate) struct Plan {
    pub(crate) record: Record,
    pub(crate) variables: BTreeMap<SmolStr, Json>,
    /// The parameters' values by `name`. Those with a sensitive default are left out.
    pub(crate) parameters: BTreeMap<SmolStr, Arc<str>>,
    /// The values of the parameters with `mask_input`.
    pub(crate) masked: Vec<Json>,
    /// The resources and calls that its root module declared.
    pub(crate) declared: BTreeSet<Name>,
    /// The managed resources among them that have neither a repetition nor an instance.
    pub(crate) left_out: Vec<Name>,
    pub(crate) made_at: Option<SystemTime>,
}

/// Takes UTF-8, or the UTF-16 that PowerShell's `>` writes. A byte slice is a reader too.
pub(crate) fn read(input: impl Read) -> Result<Plan, String> {
    let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
    let mut input = BufReader::with_capacity(1 << 16, decoded);
    let mut start = Vec::new();
    let peeked = input.by_ref().take(ZIP_SIGNATURE.len() as u64).read_to_end(&mut start);
    peeked.map_err(unreadable)?;
    if start == ZIP_SIGNATURE {
        return Err("this is a binary plan; give the output of `terraform show -json` or \
            `tofu show -json` on it"
            .into());
    }
    if start.is_empty() && input.fill_buf().map_err(unreadable)?.is_empty() {
        return Err(instead("the plan is empty"));
    }
    let mut parser = serde_json::Deserializer::from_reader(BufReader::new(start.chain(input)));
    let document = PlanJson::deserialize(&mut parser).map_err(malformed)?;
    refuse_other_kinds(&document)?;
    parser.end().map_err(malformed)?;
    extract(document)
}

fn instead(problem: &str) -> String {
    format!("{problem}; {HOW_TO_MAKE_ONE}")
}

fn unreadable(error: io::Error) -> String {
    format!("the plan cannot be read: {error}")
}

fn malformed(error: serde_json::Error) -> String {
    let place = format!("line {} column {}", error.line(), error.column());
    match error.classify() {
        Category::Io => unreadable(error.into()),
        Category::Eof => instead(&format!("the plan is cut short at {place}")),
        Category::Syntax => instead(&format!("the plan is not JSON: {error}")),
        Category::Data => instead(&format!("the JSON at {place} does not have a plan's shape")),
    }
}

fn refuse_other_kinds(document: &PlanJson) -> Result<(), String> {
    let version = document.format_version.as_deref().unwrap_or("1");
    let problem = if document.level.is_some() {
        "this is the stream of messages from `plan -json`, not a plan"
    } else if document.planned_values.is_none() {
        match document.lineage.or(document.values) {
            Some(_) => "this is a state, not a plan",
            None => "this is not a plan, since it has no `planned_values`",
        }
    } else if !matches!(version.split('.').next(), Some("0" | "1")) {
        return Err("the plan's `format_version` is not 1.x; a newer coder-ls may read it".into());
    } else if document.errored {
        "this plan ended in an error, so it may lack scripts"
    } else if document.complete == Some(false) {
        return Err(partial());
    } else {
        return Ok(());
    };
    Err(instead(problem))
}

pub(crate) fn partial() -> String {
    "this plan covers only a part of the template; make one without `-target` or `-exclude`".into()
}

fn extract(document: PlanJson) -> Result<Plan, String> {
    let configured = document.configuration.root_module;
    let planned = document.planned_values.unwrap_or_default().root_module;
    let left_out =
        configured.single_resources().filter(|it| !planned.resources.managed.contains(it));
    let mut plan = Plan {
        left_out: left_out.collect(),
        declared: configured.names().collect(),
        made_at: document.timestamp.as_deref().and_then(time),
        ..Plan::default()
    };
    if !planned.holds_managed() && (document.resource_changes.0 || !plan.left_out.is_empty()) {
        return Err(
            "this is a destroy plan, which has no scripts; make one without `-destroy`".into()
        );
    }

    // A data source whose read is left to apply is among the planned values, which come last.
    plan.add(document.prior_state.values.root_module, true, &mut BTreeSet::new())?;
    plan.add(planned, false, &mut BTreeSet::new())?;
    declare(&mut plan.record, &configured);

    plan.variables = document.variables.into_iter().map(|(name, it)| (name, it.value)).collect();
    let sensitive = configured.variables.iter().filter(|(_, variable)| variable.sensitive);
    let mut secrets = Secrets::in_json(sensitive.filter_map(|(name, _)| plan.variables.get(name)));
    plan.parameters.retain(|_, value| !secrets.are_in(value));
    plan.masked.iter().for_each(|value| secrets.add(&Value::from_json(value), true));
    plan.record.forget(&secrets);
    Ok(plan)
}

fn time(text: &str) -> Option<SystemTime> {
    let seconds = chrono::DateTime::parse_from_rfc3339(text).ok()?.timestamp();
    SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(seconds.try_into().ok()?))
}

impl Plan {
    fn add(
        &mut self,
        module: ModuleValues,
        is_prior: bool,
        seen: &mut BTreeSet<InstanceAddress>,
    ) -> Result<(), String> {
        let path = match InstanceAddress::parse(&module.address) {
            Ok(InstanceAddress { modules, resource: None }) => modules,
            _ => return Err(contradictory("a module's `address` is not that of a module")),
        };
        // The prior state also lists the modules that the plan removes.
        if !is_prior {
            descend(&mut self.record, &path)?;
        }
        for resource in module.resources.kept {
            let (block, key) = (&resource.block, resource.key.clone());
            let address = InstanceAddress {
                modules: path.clone(),
                resource: Some((block.clone(), key.clone())),
            };
            if InstanceAddress::parse(&resource.address).as_ref() != Ok(&address) {
                return Err(contradictory(&format!(
                    "the `address` of a `{block}` disagrees with its module, type, name or index"
                )));
            }
            if !seen.insert(address) {
                return Err(contradictory(&format!("an instance of `{block}` is listed twice")));
            }
            let name = block.name.clone();
            match resource.content {
                Kept::Script(_) if is_prior => {}
                Kept::Script(triggers) => {
                    let scripts = &mut descend(&mut self.record, &path)?.scripts;
                    *slot(scripts.entry(name).or_default(), key)? = triggers;
                }
                Kept::Order(rules) => {
                    let orders = &mut descend(&mut self.record, &path)?.orders;
                    *slot(orders.entry(name).or_default(), key)? = rules;
                }
                Kept::Parameter { name, value, is_masked } => {
                    self.masked.extend(is_masked.then(|| Json::from(&*value)));
                    self.parameters.insert(name, value);
                }
                Kept::Provisioner => descend(&mut self.record, &path)?.reads_provisioner = true,
                Kept::StopBuild => {
                    return Err("this is the plan of a workspace that is not starting; make one \
                        with `CODER_WORKSPACE_TRANSITION` unset or `start`"
                        .into());
                }
                Kept::Malformed => {
                    return Err(instead(&format!("the values of `{block}` do not fit its type")));
                }
            }
        }
        module.child_modules.into_iter().try_for_each(|child| self.add(child, is_prior, seen))
    }
}

fn contradictory(problem: &str) -> String {
    instead(&format!("the plan contradicts itself: {problem}"))
}

fn descend<'a>(root: &'a mut Record, path: &[ModuleStep]) -> Result<&'a mut Record, String> {
    if path.len() > MAX_MODULE_DEPTH {
        return Err("the plan's modules nest too deep".into());
    }
    path.iter().try_fold(root, |module, step| {
        slot(module.calls.entry(step.name.clone()).or_default(), step.key.clone())
    })
}

fn slot<T: Default>(instances: &mut ByKey<T>, key: InstanceKey) -> Result<&mut T, String> {
    let kind = std::mem::discriminant;
    if instances.0.keys().next().is_some_and(|first| kind(first) != kind(&key)) {
        return Err(contradictory("the instances of one block have keys of different kinds"));
    }
    Ok(instances.0.entry(key).or_default())
}

/// Only the configuration tells of the blocks that have no instances.
fn declare(record: &mut Record, configured: &ConfiguredModule) {
    for name in configured.names() {
        if name.is_script() {
            record.scripts.entry(name.label().clone()).or_default();
        } else if name.is_script_order() {
            record.orders.entry(name.label().clone()).or_default();
        }
    }
    for (name, call) in &configured.module_calls {
        let instances = record.calls.entry(name.clone()).or_default();
        instances.0.values_mut().for_each(|instance| declare(instance, &call.module));
    }
}
