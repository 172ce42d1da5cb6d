//! The attributes and outputs in a test's run, where mocks and overrides stand in for providers.

use std::{rc::Rc, sync::Arc};

use rustc_hash::FxHashMap;

use super::{
    Argument, AttributeLookup, Instance, ProviderConfigurations, Run, instances::about,
    runs::says_plan,
};
use crate::{
    address::{InstanceAddress, InstanceKey, ResourceMode},
    certainty::{Known, Reason},
    engine::{Dialect, Engine},
    eval::{Data, Type, Value},
    model::{Module, address_in},
    schema::Need,
    syntax::Block,
};

/// A block that gives the values of an instance.
struct StandIn<'a> {
    block: &'a Arc<Block>,
    /// The `mock_provider` that the block is in.
    provider: Option<&'a Arc<Block>>,
    /// Whether the block certainly applies to the instance.
    is_certain: bool,
}

/// The first override block for each target, whatever its instance keys.
#[derive(Default)]
pub(super) struct Overrides(FxHashMap<InstanceAddress, Arc<Block>>);

impl Overrides {
    pub(super) fn among(blocks: impl Iterator<Item = Arc<Block>>) -> Overrides {
        let mut first = FxHashMap::default();
        for block in blocks.filter(|it| it.kind.text.starts_with("override_")) {
            if let Some(target) = address_in(&block, "target") {
                first.entry(without_keys(target)).or_insert(block);
            }
        }
        Overrides(first)
    }
}

impl Run<'_> {
    pub(super) fn attribute(&self, lookup: &AttributeLookup<'_>) -> Known<Value> {
        let (declaration, is_managed) =
            (&lookup.instance.declaration, lookup.address.mode == ResourceMode::Managed);
        // What an earlier run made stays, and what it left null may come back empty.
        let is_kept = || is_managed && self.follows_apply();
        if declaration.ignores_changes_to(&[lookup.name]) && is_kept() {
            return Err(lookup.unknown(Reason::AfterApply));
        } else if let Some(damage) = &self.test().damage {
            return Err(damage.clone());
        }
        let mocks = self.mock_providers(lookup.instance);
        let stand_in = self.stand_in(lookup.instance, &mocks);
        if mocks.is_empty() && stand_in.is_none() {
            let value = lookup.provided()?;
            let is_open = value.is_null() && is_managed && (!self.is_plan() || is_kept());
            return if is_open { Err(lookup.unknown(Reason::NeedsProvider)) } else { Ok(value) };
        }
        let mocked = || lookup.unknown(Reason::Mocked);
        let Some(schema) = lookup.block.schema.and_then(|it| it.argument(lookup.name)) else {
            return lookup.foreign_argument();
        };
        let value = match stand_in.filter(|it| it.is_certain && schema.need == Need::ReadOnly) {
            Some(it) if !is_kept() && self.is_in_time(&it, lookup) => {
                self.given(it.block, lookup.name)?
            }
            _ => Some(lookup.configured()),
        };
        // The engines fill in what an object leaves out.
        let is_plain = matches!(schema.ty, Type::String | Type::Number | Type::Bool);
        let value = value.filter(|it| !it.is_null() && (is_plain || schema.need != Need::ReadOnly));
        let value = value.and_then(|it| it.convert(&schema.ty).ok()).ok_or_else(mocked)?;
        Ok(value.marked(schema.secrecy.into()))
    }

    /// `call` is this run, or a module call in it. Returns `None` if the module's own output
    /// applies.
    pub(super) fn mocked_output(&self, call: &Rc<Instance>, name: &str) -> Option<Known<Value>> {
        if Rc::ptr_eq(call, &self.instance) {
            return self.doubt_of_outputs().map(Err);
        }
        let StandIn { block, is_certain, .. } = self.stand_in(call, &[])?;
        let value = self.given(block, name).map(|it| it.filter(|_| is_certain));
        Some(value.and_then(|it| it.ok_or_else(|| about(&call.declaration, Reason::Mocked))))
    }

    fn test(&self) -> &Module {
        self.evaluation.configuration.module()
    }

    /// Returns the `mock_provider` blocks for a resource's provider, whichever configuration they
    /// replace.
    fn mock_providers(&self, resource: &Instance) -> Vec<&Arc<Block>> {
        let evaluation = self.evaluation;
        let names = ProviderConfigurations::new(evaluation.configuration);
        let (Some(name), Ok(top)) = (resource.declaration.provider_name(), self.module()) else {
            return Vec::new();
        };
        let is_its = |label: &str| {
            label == name
                || names.source(evaluation.declarations(&top), label)
                    == names.source(evaluation.declarations(&resource.module), name)
        };
        let all = self.test().blocks_of("mock_provider");
        all.filter(|it| it.labels.first().is_none_or(|it| is_its(&it.text))).collect()
    }

    /// Finds the block that wins. The order is the run's override, the file's, a mock provider's,
    /// and then the mock for the whole type.
    fn stand_in<'b>(
        &'b self,
        instance: &Instance,
        mocks: &[&'b Arc<Block>],
    ) -> Option<StandIn<'b>> {
        let address = instance.address();
        let mut address =
            InstanceAddress::parse(address.strip_prefix("run.")?.split_once('.')?.1).ok()?;
        let is_only_mock = matches!(mocks, [only] if ["alias", "source", "for_each"].iter().all(|it| only.body.attribute(it).is_none()))
            && self.block.body.attribute("providers").is_none()
            && instance.declaration.argument("provider").is_none()
            && address.modules.is_empty();
        address = without_keys(address);
        let own = self.block.body.blocks.iter().chain(&self.test().files.first()?.body().blocks);
        let in_mocks = || {
            mocks.iter().flat_map(|&mock| mock.body.blocks.iter().map(move |it| (it, Some(mock))))
        };
        let stray = self.evaluation.configuration.stray_overrides.0.get(&address);
        let mut blocks = own.chain(stray).map(|it| (it, None)).chain(in_mocks());
        let by_address = blocks.find_map(|(block, provider)| {
            let target = address_in(block, "target")?;
            let is_certain = target == address
                && (provider.is_none() || is_only_mock)
                && block.span.path() == self.block.span.path();
            (without_keys(target) == address).then_some(StandIn { block, provider, is_certain })
        });
        by_address.or_else(|| {
            let resource = instance.declaration.name.as_resource()?;
            let kind =
                if resource.mode == ResourceMode::Data { "mock_data" } else { "mock_resource" };
            let (block, provider) = in_mocks().find(|(it, _)| {
                it.kind.text == kind && it.name_span().text() == resource.type_name
            })?;
            Some(StandIn { block, provider, is_certain: is_only_mock })
        })
    }

    /// Terraform leaves the values of a resource to the apply, unless it is told otherwise.
    fn is_in_time(&self, stand_in: &StandIn<'_>, lookup: &AttributeLookup<'_>) -> bool {
        let mut blocks = [stand_in.block].into_iter().chain(stand_in.provider);
        lookup.address.mode == ResourceMode::Data
            || !self.is_plan()
            || self.evaluation.configuration.dialect == Dialect::Only(Engine::Tofu)
            || blocks.find_map(|it| says_plan(&it.body, "override_during")) == Some(true)
    }

    fn given(&self, stand_in: &Block, name: &str) -> Known<Option<Value>> {
        let mut names = ["values", "defaults", "outputs"].into_iter();
        let Some(written) = names.find_map(|it| stand_in.body.attribute(it)) else {
            return Ok(None);
        };
        let all: Argument = self.evaluation.frame(&self.instance.module).argument(written);
        Ok(match all.reveal(&all.evaluated.value, &Type::Dynamic)?.data {
            Data::Object(all) | Data::Map(_, all) => all.get(name).cloned(),
            _ => None,
        })
    }
}

fn without_keys(mut address: InstanceAddress) -> InstanceAddress {
    let of_calls = address.modules.iter_mut().map(|it| &mut it.key);
    of_calls
        .chain(address.resource.as_mut().map(|it| &mut it.1))
        .for_each(|it| *it = InstanceKey::None);
    address
}
