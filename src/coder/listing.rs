//! Lists a build's scripts and rules, from the files and, where they fall short, a plan.

mod planned_rules;
mod rules;

use std::{rc::Rc, sync::Arc};

use super::{Build, BuildKind, Fact, PlanOrigin, PlannedBlock, PlannedModule, agent_behind, order};
use crate::{
    address::InstanceKey,
    build::{Argument, BlockView, Evaluation, Instances, ModuleInstance, NodeId, about},
    certainty::{Basis, Known, Reason, Unknown},
    coder::order::{
        Entry, Gap, Group, Inventory, Namespace, NamespaceId, Outcome, Problem, RuleId, Script,
        Selection, Triggers,
    },
    eval::{Type, Value},
    model::{Declaration, Name},
    schema::CoderType,
    text::Span,
};

#[derive(Debug)]
pub(crate) struct Ordering {
    pub(crate) inventory: Inventory,
    pub(crate) outcome: Outcome,
    /// The module of each of the inventory's namespaces. A namespace that only a plan knows gets
    /// its caller.
    pub(crate) nodes: Vec<NodeId>,
    /// The first place where a plan made elsewhere differs from what the files say.
    pub(crate) contradiction: Option<Contradiction>,
}

#[derive(Debug)]
pub(crate) struct Contradiction {
    pub(crate) node: NodeId,
    pub(crate) span: Span,
    /// What differs, such as "the instances of `coder_script.a`".
    pub(crate) subject: String,
}

impl Ordering {
    /// All that keeps the lists of scripts and dependencies from being complete.
    pub(crate) fn gaps(&self) -> impl Iterator<Item = &Gap> {
        let Inventory { script_gaps, rule_gaps, build, .. } = &self.inventory;
        script_gaps[build.gaps.clone()].iter().chain(rule_gaps).chain(&self.outcome.gaps)
    }

    /// Returns the resolved entries of a rule's `run`, and those of its `after`.
    pub(crate) fn selections(
        &self,
        id: RuleId,
    ) -> (impl Iterator<Item = (&Entry, &Selection)>, impl Iterator<Item = (&Entry, &Selection)>)
    {
        let rule = &self.inventory[id];
        let (run, after) = self.outcome.rules[id.0].resolutions.split_at(rule.run.len());
        let [run, after] =
            [(&rule.run, run), (&rule.after, after)].map(|(entries, resolutions)| {
                entries
                    .iter()
                    .zip(resolutions)
                    .filter_map(|(entry, it)| Some((entry, it.selection()?)))
            });
        (run, after)
    }
}

impl Build<'_> {
    pub(super) fn list_order(&self) -> Ordering {
        let facts = self.root.facts.as_ref().filter(|_| self.kind == BuildKind::Import);
        let mut lister = Lister {
            evaluation: self,
            plan_wins: facts.is_some_and(|facts| facts.origin == PlanOrigin::Local),
            inventory: Inventory::default(),
            nodes: Vec::new(),
            problems: Vec::new(),
            contradiction: None,
            stand_ins: Vec::new(),
        };
        lister.inventory.build =
            lister.group(|it| it.module(&self.root_module(), facts.map(|it| &it.root)));
        while let Some(module) = lister.stand_ins.pop() {
            lister.module(&module, None);
        }
        let Lister { inventory, nodes, mut problems, contradiction, .. } = lister;
        let mut outcome = order::check(&inventory);
        outcome.problems.append(&mut problems);
        Ordering { inventory, outcome, nodes, contradiction }
    }
}

struct Lister<'a> {
    evaluation: &'a Build<'a>,
    plan_wins: bool,
    inventory: Inventory,
    nodes: Vec<NodeId>,
    problems: Vec<Problem>,
    contradiction: Option<Contradiction>,
    /// Stand-in modules are listed last, so that their scripts fall outside the ranges of the real
    /// ones.
    stand_ins: Vec<Rc<ModuleInstance>>,
}

impl Lister<'_> {
    /// Groups the scripts and gaps that `list` adds. `list` returns what they rest on.
    fn group(&mut self, list: impl FnOnce(&mut Self) -> Basis) -> Group {
        let Inventory { scripts, script_gaps, .. } = &self.inventory;
        let (first_script, first_gap) = (scripts.len(), script_gaps.len());
        let basis = list(self);
        let Inventory { scripts, script_gaps, .. } = &self.inventory;
        Group {
            scripts: first_script..scripts.len(),
            gaps: first_gap..script_gaps.len(),
            basis,
            is_scriptless: false,
        }
    }

    fn open_namespace(&mut self, node: NodeId) -> NamespaceId {
        self.inventory.namespaces.push(Namespace::default());
        self.nodes.push(node);
        NamespaceId(self.nodes.len() - 1)
    }

    fn close_namespace(&mut self, id: NamespaceId, namespace: Namespace) -> Basis {
        let basis = namespace
            .scripts
            .values()
            .chain(namespace.calls.values())
            .map(|it| &it.basis)
            .collect();
        self.inventory.namespaces[id.0] = namespace;
        basis
    }

    fn module(&mut self, module: &Rc<ModuleInstance>, plan: Option<&PlannedModule>) -> Basis {
        let declarations = self.evaluation.declarations(module);
        let id = self.open_namespace(module.node);
        let mut namespace = Namespace::new(declarations.damage.clone());
        if let Some(cause) = &declarations.damage {
            self.script_gap(format!("{}*", module.prefix), cause.clone());
        }
        for declaration in &declarations.declarations {
            let name = declaration.name.label();
            if declaration.coder_type == Some(CoderType::Script) {
                let fact = plan.and_then(|plan| plan.scripts.get(name));
                let group = self.group(|it| it.script_block(module, declaration, fact));
                namespace.scripts.insert(name.clone(), group);
            } else if let Name::Call(_) = declaration.name {
                let fact = plan.and_then(|plan| plan.calls.get(name));
                let group = self.group(|it| it.call(module, declaration, fact));
                let callee = self.evaluation.root.tree.callee(module.node, &declaration.name);
                let is_scriptless =
                    callee.is_ok_and(|node| !self.evaluation.root.may_hold_scripts(node));
                namespace.calls.insert(name.clone(), Group { is_scriptless, ..group });
            } else if declaration.coder_type == Some(CoderType::ScriptOrder) {
                let fact = plan.and_then(|plan| plan.orders.get(name));
                self.order_block(id, module, declaration, fact);
            } else {
                self.refuse_order_resource(id, declaration);
            }
        }
        let mut planned_scripts = plan.into_iter().flat_map(|plan| plan.scripts.keys());
        if let Some(name) = planned_scripts.find(|name| !namespace.scripts.contains_key(*name))
            && let (Some(file), None) = (declarations.files.first(), &declarations.damage)
        {
            let subject = format!("whether `{}coder_script.{name}` is declared", module.prefix);
            self.contradict(module.node, &file.source.first_line(), subject);
        }
        self.close_namespace(id, namespace)
    }

    /// The instances by the files, or by the plan where the files cannot tell.
    fn instances<T>(
        &mut self,
        module: &Rc<ModuleInstance>,
        declaration: &Arc<Declaration>,
        fact: Option<&PlannedBlock<T>>,
    ) -> Rc<Instances> {
        let from_files = self.evaluation.instances(module, declaration);
        let Some(fact) = fact else { return from_files };
        let cause = match &from_files.unknown {
            Some(cause) => cause.derived(),
            None => {
                let keys = || from_files.listed.iter().map(|instance| &instance.key);
                let agrees = match declaration.name {
                    Name::Call(_) => {
                        keys().filter(|key| fact.value.contains_key(key)).count()
                            == fact.value.len()
                    }
                    _ => keys().eq(fact.value.keys()),
                };
                let subject =
                    || format!("the instances of `{}{}`", module.prefix, declaration.name);
                if agrees || !self.contradict(module.node, &declaration.name_span(), subject()) {
                    return from_files;
                }
                about(declaration, Reason::Unsupported)
            }
        };
        let element = Value::unknown(cause, Type::Dynamic);
        let keys = fact.value.keys().map(|key| (key.clone(), element.clone())).collect();
        let basis = fact.basis.clone().and(&from_files.basis);
        let planned =
            Instances { repetition: from_files.repetition, basis, ..Instances::default() };
        Rc::new(self.evaluation.instantiate(module, declaration, Ok(keys), planned))
    }

    /// Notes that the plan and the files differ, and tells whether the plan wins.
    fn contradict(&mut self, node: NodeId, span: &Span, subject: String) -> bool {
        if !self.plan_wins {
            self.contradiction.get_or_insert(Contradiction { node, span: span.clone(), subject });
        }
        self.plan_wins
    }

    fn script_gap(&mut self, address: String, cause: Unknown) {
        self.inventory.script_gaps.push(Gap { address, cause });
    }

    fn script_block(
        &mut self,
        module: &Rc<ModuleInstance>,
        declaration: &Arc<Declaration>,
        fact: Option<&PlannedBlock<Option<Fact<Triggers>>>>,
    ) -> Basis {
        let instances = self.instances(module, declaration, fact);
        if let Some(cause) = &instances.unknown {
            self.script_gap(format!("{}{}", module.prefix, declaration.name), cause.clone());
        }
        let mut basis = instances.basis.clone();
        for instance in &instances.listed {
            let block = self.evaluation.view(instance);
            let address = instance.address();
            let mut triggers = triggers_of(&block, &mut basis);
            if let Some(Some(fact)) = fact.and_then(|fact| fact.value.get(&instance.key))
                && triggers.as_ref().ok().is_none_or(|known| {
                    *known != fact.value
                        && self.contradict(
                            module.node,
                            &block.span,
                            format!("when `{address}` runs"),
                        )
                })
            {
                triggers = Ok(fact.value);
                basis.merge(&fact.basis);
            }
            let agent_id = block.argument("agent_id");
            let is_stray = super::provider::is_no_agent(self.evaluation, &agent_id.evaluated.value);
            let stray_agent_id = is_stray.then(|| agent_id.span.clone());
            let (agent, agent_basis) =
                (agent_of(self.evaluation, &agent_id), agent_id.evaluated.basis);
            let key = instance.key.clone();
            self.inventory.scripts.push(Script {
                address,
                key,
                span: block.span,
                triggers,
                agent,
                agent_basis,
                stray_agent_id,
            });
        }
        basis
    }

    fn call(
        &mut self,
        module: &Rc<ModuleInstance>,
        declaration: &Arc<Declaration>,
        fact: Option<&PlannedBlock<PlannedModule>>,
    ) -> Basis {
        let callee = self.evaluation.root.tree.callee(module.node, &declaration.name);
        if callee.as_ref().is_ok_and(|node| self.evaluation.root.is_orderless(node)) {
            return Basis::default();
        }
        let instances = self.instances(module, declaration, fact);
        let address = || format!("{}{}", module.prefix, declaration.name);
        let mut basis = instances.basis.clone();
        match (callee, fact) {
            (Ok(node), _) => {
                match &instances.unknown {
                    Some(cause) if self.evaluation.root.may_hold_scripts(node) => {
                        self.script_gap(address(), cause.clone())
                    }
                    _ => {}
                }
                for call in instances.with_stand_in() {
                    let Ok(called) = self.evaluation.called_module(call) else { continue };
                    if instances.stand_in.is_none() {
                        basis.merge(
                            &self.module(&called, fact.and_then(|fact| fact.value.get(&call.key))),
                        );
                    } else if self.evaluation.root.holds_rules(node) {
                        self.stand_ins.push(called);
                    }
                }
            }
            (Err(cause), Some(fact)) => {
                basis.merge(&fact.basis);
                let unseen = Unseen { node: module.node, span: declaration.name_span(), cause };
                for call in &instances.listed {
                    if let Some(planned) = fact.value.get(&call.key) {
                        basis.merge(&self.unseen_module(&(call.address() + "."), planned, &unseen));
                    }
                }
            }
            (Err(_), None) if instances.listed.is_empty() && instances.unknown.is_none() => {}
            (Err(cause), None) => self.script_gap(address(), cause),
        }
        basis
    }

    /// Lists a module instance whose files are missing, from the plan alone.
    fn unseen_module(&mut self, prefix: &str, plan: &PlannedModule, unseen: &Unseen) -> Basis {
        let id = self.open_namespace(unseen.node);
        let mut namespace = Namespace::new(Some(unseen.cause.clone()));
        for (name, block) in &plan.scripts {
            let script = |(key, triggers): (&InstanceKey, &Option<Fact<Triggers>>)| Script {
                address: format!("{prefix}coder_script.{name}{key}"),
                key: key.clone(),
                span: unseen.span.clone(),
                triggers: triggers
                    .as_ref()
                    .map(|fact| fact.value)
                    .ok_or_else(|| unseen.cause.clone()),
                agent: Err(unseen.cause.clone()),
                agent_basis: Basis::default(),
                stray_agent_id: None,
            };
            let group = self.group(|lister| {
                lister.inventory.scripts.extend(block.value.iter().map(script));
                block.basis.clone()
            });
            namespace.scripts.insert(name.clone(), group);
        }
        for (name, call) in &plan.calls {
            let group = self.group(|lister| {
                call.value.iter().fold(call.basis.clone(), |basis, (key, module)| {
                    basis.and(&lister.unseen_module(
                        &format!("{prefix}module.{name}{key}."),
                        module,
                        unseen,
                    ))
                })
            });
            namespace.calls.insert(name.clone(), group);
        }
        for (name, block) in &plan.orders {
            for (key, rules) in &block.value {
                let address = format!("{prefix}data.coder_script_order.{name}{key}");
                self.unseen_rules(id, address, rules.as_ref(), unseen);
            }
        }
        self.close_namespace(id, namespace)
    }
}

/// A call whose module is missing, so that only a plan knows what is below it.
struct Unseen {
    node: NodeId,
    span: Span,
    cause: Unknown,
}

pub(super) fn agent_of(evaluation: &Evaluation<'_>, agent_id: &Argument) -> Known<Arc<str>> {
    let value = &agent_id.evaluated.value;
    // A text that is chosen for a module stands for its caller's agent.
    let chosen = || {
        let text =
            agent_id.known_text().filter(|_| evaluation.configuration.options.stands_for_caller)?;
        Some(format!("agent {}", Value::string(&text)).into())
    };
    agent_behind(evaluation, value).or_else(chosen).ok_or_else(|| {
        let untraced = || agent_id.unknown(Reason::Invalid("it is not an agent's `id`".into()));
        value.first_unknown().cloned().unwrap_or_else(untraced)
    })
}

/// Returns the triggers of a `coder_script` as Coder's import sees them: a value that is unknown
/// until apply is false.
pub(crate) fn triggers_of(script: &BlockView<'_>, basis: &mut Basis) -> Known<Triggers> {
    let mut flag = |name| {
        let argument = script.argument(name);
        basis.merge(argument.basis());
        match argument.flag() {
            Err(cause) if cause.is_after_apply() => Ok(false),
            flag => flag.map(Option::unwrap_or_default),
        }
    };
    Ok(Triggers { start: flag("run_on_start")?, stop: flag("run_on_stop")? })
}
