//! The instances of resources and module calls.
//!
//! A block with no known instance gets one stand-in, whose `each` and `count` are unknown, so that
//! what is written in it can still be looked at. [`Existence`] tells the two apart.

use std::{rc::Rc, sync::Arc};

use itertools::Itertools;

use super::{
    Argument, BlockView, Evaluation, NodeId,
    evaluation::{cyclic, invalid},
};
use crate::{
    address::{InstanceAddress, InstanceKey, ModuleStep},
    certainty::{Assumption, Basis, Existence, Known, Reason, Unknown},
    engine::{Dialect, Engine},
    eval::{self, Data, Expansion, Repetition, Type, Value},
    model::{Declaration, Module, Name},
    schema::CoderType,
    text::Span,
};

pub(crate) const MAX_INSTANCES: usize = 500_000;

#[derive(Debug)]
pub(crate) struct ModuleInstance {
    /// The id is unique within one evaluation.
    pub(super) id: usize,
    pub(crate) node: NodeId,
    /// The call that makes this instance, or `None` for the root.
    pub(crate) call: Option<Rc<Instance>>,
    /// What the addresses inside it start with: nothing, or `module.db[0].`.
    pub(crate) prefix: String,
}

impl ModuleInstance {
    pub(super) fn root() -> ModuleInstance {
        ModuleInstance { id: usize::MAX, node: NodeId::ROOT, call: None, prefix: String::new() }
    }

    pub(crate) fn existence(&self) -> &Existence {
        self.call.as_ref().map_or(&Existence::Certain, |call| &call.existence)
    }

    pub(super) fn varies(&self) -> bool {
        self.call.as_ref().is_some_and(|call| call.varies)
    }

    pub(crate) fn basis(&self) -> Basis {
        self.call.as_ref().map(|call| call.basis.clone()).unwrap_or_default()
    }
}

/// An instance of a resource or of a module call.
#[derive(Debug)]
pub(crate) struct Instance {
    pub(super) id: usize,
    pub(crate) module: Rc<ModuleInstance>,
    pub(crate) declaration: Arc<Declaration>,
    pub(crate) key: InstanceKey,
    /// `each.value`, or why it and the key are unknown.
    pub(super) element: Known<Value>,
    /// Whether the instance exists, taking the enclosing calls into account.
    pub(crate) existence: Existence,
    /// What `existence` rests on.
    pub(crate) basis: Basis,
    /// Whether a restart discards the instance, and so all that was computed for it.
    pub(super) varies: bool,
}

impl Instance {
    pub(crate) fn address(&self) -> String {
        format!("{}{}{}", self.module.prefix, self.declaration.name, self.key)
    }

    pub(crate) fn full_address(&self) -> InstanceAddress {
        let around = std::iter::successors(Some(self), |it| it.module.call.as_deref());
        let calls = around.filter(|it| it.declaration.name.as_resource().is_none());
        let steps = calls.map(|it| ModuleStep {
            name: it.declaration.name.label().clone(),
            key: it.key.clone(),
        });
        InstanceAddress {
            modules: steps.collect_vec().into_iter().rev().collect(),
            resource: self.declaration.name.as_resource().map(|it| (it.clone(), self.key.clone())),
        }
    }
}

/// The instances of one block in one module instance.
#[derive(Debug, Default)]
pub(crate) struct Instances {
    pub(crate) repetition: Option<Repetition>,
    /// The known instances, sorted by key. They exist if their module instance does.
    pub(crate) listed: Vec<Rc<Instance>>,
    /// The stand-in is present when `listed` is empty.
    pub(crate) stand_in: Option<Rc<Instance>>,
    pub(crate) unknown: Option<Unknown>,
    pub(crate) refusal: Option<RepetitionFault>,
    /// What the keys rest on.
    pub(crate) basis: Basis,
}

#[derive(Debug)]
pub(crate) enum RepetitionFault {
    ByEngine { message: String, span: Span },
    TooManyInstances(Span),
}

impl Instances {
    pub(crate) fn with_stand_in(&self) -> impl Iterator<Item = &Rc<Instance>> {
        self.listed.iter().chain(&self.stand_in)
    }

    /// Whether the build's transition leaves the block without instances.
    pub(crate) fn is_stopped(&self) -> bool {
        self.listed.is_empty()
            && self.unknown.is_none()
            && self.basis.assumptions().contains(&Assumption::Transition)
    }
}

impl Evaluation<'_> {
    pub(crate) fn root_module(&self) -> Rc<ModuleInstance> {
        Rc::clone(&self.root_module)
    }

    pub(crate) fn declarations(&self, module: &ModuleInstance) -> &Module {
        &self.configuration.tree[module.node].module
    }

    /// `declaration` is a resource or a call of `module`.
    pub(crate) fn instances(
        &self,
        module: &Rc<ModuleInstance>,
        declaration: &Arc<Declaration>,
    ) -> Rc<Instances> {
        let expanded = self.expansions.get((module.id, declaration.id), &self.variance, || {
            self.variance.add(module.varies());
            let mut instances = Instances::default();
            let keys = self.keys(module, declaration, &mut instances);
            Rc::new(self.instantiate(module, declaration, keys, instances))
        });
        expanded.unwrap_or_else(|| {
            Rc::new(Instances { unknown: Some(cyclic(declaration)), ..Instances::default() })
        })
    }

    /// The module instance that an instance of a call makes.
    pub(crate) fn called_module(&self, call: &Rc<Instance>) -> Known<Rc<ModuleInstance>> {
        let callee = self.configuration.tree.callee(call.module.node, &call.declaration.name);
        let is_download = callee
            .as_ref()
            .map_or_else(|it| *it.reason() == Reason::ModuleNotInstalled, |it| it.is_downloaded);
        if let Some(reason) = self.platform.lacks_downloads().filter(|_| is_download) {
            return Err(about(&call.declaration, reason));
        }
        let node = callee?.id;
        let child = self.children.get(call.id, &self.variance, || {
            self.variance.add(call.varies);
            let prefix = call.address() + ".";
            Rc::new(ModuleInstance { id: call.id, node, call: Some(Rc::clone(call)), prefix })
        });
        child.ok_or_else(|| cyclic(&call.declaration))
    }

    /// The instance of a resource at an address, if the build has it.
    pub(crate) fn instance_at(&self, address: &InstanceAddress) -> Known<Option<Rc<Instance>>> {
        let find = |module: &Rc<ModuleInstance>, name: Name, key: &InstanceKey| {
            let declarations = self.declarations(module);
            let Some(declaration) = declarations.get(&name) else {
                return declarations.damage.clone().map_or(Ok(None), Err);
            };
            let instances = self.instances(module, declaration);
            let found = instances.listed.binary_search_by(|it| it.key.cmp(key));
            instances
                .unknown
                .clone()
                .map_or(Ok(found.ok().map(|it| Rc::clone(&instances.listed[it]))), Err)
        };
        let mut module = self.root_module();
        for ModuleStep { name, key } in &address.modules {
            let Some(call) = find(&module, Name::Call(name.clone()), key)? else { return Ok(None) };
            module = self.called_module(&call)?;
        }
        let Some((resource, key)) = &address.resource else { return Ok(None) };
        find(&module, Name::Resource(resource.clone()), key)
    }

    /// Returns all instances of the block at an address, ignoring its keys and including stand-ins.
    pub(crate) fn instances_like(&self, address: &InstanceAddress) -> Vec<Rc<Instance>> {
        let (mut modules, mut found) = (vec![self.root_module()], Vec::new());
        for (name, _) in Name::along(address) {
            let named =
                modules.iter().filter_map(|it| Some((it, self.declarations(it).get(&name)?)));
            let instances = named.map(|(module, declaration)| self.instances(module, declaration));
            found = instances.flat_map(|it| it.with_stand_in().cloned().collect_vec()).collect();
            modules = found.iter().filter_map(|it| self.called_module(it).ok()).collect();
        }
        found
    }

    /// The module instances that certainly exist, callers first.
    pub(crate) fn certain_modules(&self) -> Vec<Rc<ModuleInstance>> {
        let list = || self.modules_where(Existence::is_certain);
        self.certain_modules.get((), &self.variance, list).unwrap_or_else(list)
    }

    /// Returns the module instances and stand-ins whose existence `is_wanted` accepts, callers
    /// first.
    pub(crate) fn modules_where(
        &self,
        is_wanted: fn(&Existence) -> bool,
    ) -> Vec<Rc<ModuleInstance>> {
        let mut modules = vec![self.root_module()];
        let mut next = 0;
        while let Some(module) = modules.get(next).cloned() {
            for call in self.declarations(&module).calls() {
                let calls = self.instances(&module, call);
                let wanted = calls.with_stand_in().filter(|it| is_wanted(&it.existence));
                modules.extend(wanted.filter_map(|it| self.called_module(it).ok()));
            }
            next += 1;
        }
        modules
    }

    /// The instances of a type in `modules`.
    pub(crate) fn blocks_in(
        &self,
        modules: &[Rc<ModuleInstance>],
        ty: CoderType,
    ) -> Vec<BlockView<'_>> {
        let mut blocks = Vec::new();
        for module in modules {
            for declaration in self.declarations(module).resources(ty) {
                let instances = self.instances(module, declaration);
                blocks.extend(instances.listed.iter().map(|instance| self.view(instance)));
            }
        }
        blocks
    }

    /// All the instances of one node of the module tree, stand-ins included.
    pub(crate) fn instances_of_node(&self, node: NodeId) -> Vec<Rc<ModuleInstance>> {
        let Some((caller, call)) = &self.configuration.tree[node].caller else {
            return vec![self.root_module()];
        };
        let mut modules = Vec::new();
        for caller in self.instances_of_node(*caller) {
            let calls = self.instances(&caller, call);
            modules.extend(calls.with_stand_in().filter_map(|it| self.called_module(it).ok()));
        }
        modules
    }

    /// Completes `instances` from the keys, each with its `each.value`.
    pub(crate) fn instantiate(
        &self,
        module: &Rc<ModuleInstance>,
        declaration: &Arc<Declaration>,
        keys: Known<Vec<(InstanceKey, Value)>>,
        instances: Instances,
    ) -> Instances {
        let basis = module.basis().and(&instances.basis);
        let instance = |key, element, existence: Existence| {
            self.instance_count.add(1, &self.variance);
            Rc::new(Instance {
                id: self.new_id(),
                module: Rc::clone(module),
                declaration: Arc::clone(declaration),
                key,
                element,
                existence: existence.within(module.existence()),
                basis: basis.clone(),
                varies: self.variance.varies(),
            })
        };
        // Stand-ins count too, or a tree of switched-off calls could grow without bound.
        let stand_in = |cause: &Unknown, existence| {
            (self.room() > 0).then(|| instance(InstanceKey::None, Err(cause.derived()), existence))
        };
        match keys {
            Err(cause) => {
                let stand_in = stand_in(&cause, Existence::Possible(cause.clone()));
                Instances { stand_in, unknown: Some(cause), ..instances }
            }
            Ok(keys) if keys.is_empty() => {
                let cause = about(declaration, Reason::NoInstances);
                Instances { stand_in: stand_in(&cause, Existence::SwitchedOff), ..instances }
            }
            Ok(keys) => {
                let listed =
                    keys.into_iter().map(|(key, it)| instance(key, Ok(it), Existence::Certain));
                Instances { listed: listed.collect(), ..instances }
            }
        }
    }

    /// Also fills in the `repetition`, `refusal` and `basis` of `instances`.
    fn keys(
        &self,
        module: &Rc<ModuleInstance>,
        declaration: &Declaration,
        instances: &mut Instances,
    ) -> Known<Vec<(InstanceKey, Value)>> {
        if let Some(cause) = self.ambiguity(module, declaration) {
            return Err(cause);
        }
        if self.platform.is_validating() && self.room() > 0 {
            return Ok(vec![(InstanceKey::None, Value::null())]);
        }
        let mut refuse = |message: String, span: Span| {
            let cause = invalid(&*message, declaration.name.to_string(), span.clone());
            instances.refusal = Some(RepetitionFault::ByEngine { message, span });
            Err(cause)
        };
        let has_enabled = self.configuration.dialect.allows(Engine::Tofu);
        let repetitions = declaration.repetitions.iter().map(|(kind, it)| (*kind, it));
        let repetitions =
            repetitions.filter(|(kind, _)| has_enabled || *kind != Repetition::Enabled);
        let (expansion, span) = match repetitions.collect_vec()[..] {
            [] if declaration.block().is_some_and(|block| block.body.is_damaged) => {
                return Err(about(declaration, Reason::SyntaxError));
            }
            // No check reads the `refusal` of such a block, so the budget records the limit.
            [] if self.room() == 0 => {
                let limit = format_args!("{MAX_INSTANCES} instances");
                self.budget.record(limit, &declaration.name_span());
                (Expansion::TooMany, declaration.name_span())
            }
            [] => (Expansion::Enabled(true), declaration.name_span()),
            [(repetition, attribute)] => {
                let Argument { evaluated, span, .. } = self.frame(module).argument(attribute);
                (instances.repetition, instances.basis) = (Some(repetition), evaluated.basis);
                if self.is_form()
                    && self.room() > 0
                    && let Some(element) = unrepeated(repetition, &evaluated.value)
                {
                    return Ok(vec![(InstanceKey::Index(0), element)]);
                }
                // Only OpenTofu gets as far as the value of `enabled`.
                let dialect = match repetition {
                    Repetition::Enabled => Dialect::Only(Engine::Tofu),
                    _ => self.configuration.dialect,
                };
                (eval::expand(repetition, &evaluated.value, &span, dialect, self.room()), span)
            }
            [(_, first), (_, second), ..] if first.span.path() == second.span.path() => {
                let (one, other) = (&first.name.text, &second.name.text);
                let message = format!("`{one}` and `{other}` cannot be on one block; keep one");
                return refuse(message, second.name_span());
            }
            // The engines check this before they merge override files.
            _ => return Err(about(declaration, Reason::Unsupported)),
        };
        match expansion {
            Expansion::Count(count) => {
                Ok((0..count).map(|it| (InstanceKey::Index(it), Value::null())).collect())
            }
            Expansion::Keys(keys) => Ok(keys),
            Expansion::Enabled(is_on) => Ok(vec![(InstanceKey::None, Value::null()); is_on.into()]),
            Expansion::Unknown(cause) => Err(cause),
            Expansion::Refused(message) => refuse(message, span),
            Expansion::TooMany => {
                instances.refusal = Some(RepetitionFault::TooManyInstances(span));
                Err(about(declaration, Reason::OverLimit))
            }
        }
    }

    /// Tells why a declaration's text may not be what the engines use.
    pub(super) fn ambiguity(
        &self,
        module: &ModuleInstance,
        declaration: &Declaration,
    ) -> Option<Unknown> {
        if let Some(duplicate) = &declaration.duplicate {
            return Some(invalid(
                "it is declared twice",
                declaration.name.to_string(),
                duplicate.clone(),
            ));
        }
        let module = self.declarations(module);
        module.damage.clone().filter(|_| module.has_damaged_override())
    }

    /// How many more instances may be made.
    fn room(&self) -> usize {
        MAX_INSTANCES.saturating_sub(self.instance_count.total())
    }
}

/// Returns the `each.value` of the single instance that the form makes when it cannot evaluate
/// `count` or `for_each`.
fn unrepeated(repetition: Repetition, value: &Value) -> Option<Value> {
    match (repetition, value.first_unknown()) {
        (Repetition::Count, None) if !matches!(value.data, Data::Number(_)) => Some(Value::null()),
        (Repetition::ForEach, _) if matches!(value.data, Data::Object(_) | Data::Map(..)) => None,
        (Repetition::Count | Repetition::ForEach, Some(cause)) if cause.is_unknown_to_form() => {
            Some(Value::unknown(cause.clone(), Type::Dynamic))
        }
        _ => None,
    }
}

pub(crate) fn about(declaration: &Declaration, reason: Reason) -> Unknown {
    Unknown::new(reason, declaration.name.to_string(), Some(declaration.name_span()))
}
