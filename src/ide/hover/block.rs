//! Hover on a block's name or on what repeats it: its instances.

use std::{rc::Rc, sync::Arc};

use itertools::Itertools;

use super::{Answer, Context, markdown};
use crate::{
    address::InstanceKey,
    build::ModuleInstance,
    certainty::{Basis, Existence, Unknown},
    coder::PlannedModule,
    ide::matches::{Matches, counted, namespaces_of},
    model::{Declaration, Name, repetitions_of},
};

impl<'a> Context<'a> {
    pub(super) fn on_declaration(&self) -> Option<Answer> {
        let (range, name) = self.cursor.declared_name()?;
        let declaration = self.module()?.get(&name)?;
        let paragraphs = match declaration.name {
            Name::Variable(_) | Name::Local(_) | Name::Output(_) => {
                self.declared_value(declaration)
            }
            Name::Call(_) | Name::Resource(_) | Name::Block { .. } => self.block(declaration),
            Name::Provider { .. } => None,
        };
        Some((range, paragraphs?))
    }

    /// Answers on the word `count`, `for_each` or `enabled`.
    pub(super) fn on_repetition(&self) -> Option<Answer> {
        let (block, attribute) = (self.cursor.blocks.first()?, self.cursor.attribute?);
        let repeats = repetitions_of(block).iter().any(|(_, it)| self.is_on(&it.name_span()));
        let name = Name::of_block(block).filter(|_| repeats)?;
        let declaration = self.module()?.get(&name)?;
        let (mut paragraphs, basis) = match name {
            _ if name.is_script() => self.script_instances(&name, &self.matches(&name)),
            _ if name.has_instances() => self.instances(declaration),
            _ => return None,
        };
        paragraphs.extend(basis.map(|it| self.provenance(&it)));
        Some((attribute.name.range, paragraphs))
    }

    /// Returns `None` for a plain resource that is not repeated, since there is nothing to tell.
    pub(super) fn block(&self, declaration: &Arc<Declaration>) -> Option<Vec<String>> {
        let name = &declaration.name;
        let is_repeated = declaration.is_repeated();
        let is_ordered = name.is_script() || matches!(name, Name::Call(_));
        if !is_ordered || self.root.module().kind.is_companion() {
            let (paragraphs, basis) = is_repeated.then(|| self.instances(declaration))?;
            return Some(
                paragraphs.into_iter().chain(basis.map(|it| self.provenance(&it))).collect(),
            );
        }

        let matches = self.matches(name);
        let (mut paragraphs, mut basis) = match name.is_script() {
            true => self.script_instances(name, &matches),
            false => self.call(declaration, &matches, is_repeated),
        };
        if let Some(basis) = basis.as_mut().filter(|_| !matches.scripts.is_empty()) {
            paragraphs.extend(self.place_in_order(&matches, basis));
        }
        paragraphs.extend(basis.map(|it| self.provenance(&it)));
        Some(paragraphs)
    }

    fn matches(&self, name: &Name) -> Matches {
        let namespaces = namespaces_of(self.root, self.document.nodes().map(|node| node.id));
        Matches::of_block(self.root, &namespaces, name)
    }

    /// This and the functions below return no basis if nothing is known.
    fn script_instances(&self, name: &Name, matches: &Matches) -> (Vec<String>, Option<Basis>) {
        let ordering = self.root.ordering();
        let modules = self.modules();
        let mut basis =
            modules.iter().fold(matches.basis.clone(), |basis, it| basis.and(&it.basis()));
        // A plan may know the calls that the files leave open.
        let mut doubts = modules.iter().filter_map(|module| module.existence().doubt());
        let doubt = doubts.find(|&cause| ordering.gaps().any(|gap| gap.cause == *cause));
        let gap = matches.gaps(&ordering.inventory).next().map(|gap| &gap.cause).or(doubt);

        let subject = markdown::code(&name.to_string());
        let known = match matches.scripts.iter().map(|&id| &ordering.inventory[id]).at_most_one() {
            Ok(None) => {
                gap.is_none().then(|| format!("{subject} is declared, but has no instances."))
            }
            Ok(Some(script)) => {
                basis.merge(&script.agent_basis);
                let agent =
                    script.agent.iter().map(|it| format!(", in {}", markdown::code(it))).join("");
                Some(format!(
                    "{} runs {}{agent}.",
                    markdown::code(&script.address),
                    self.occasion(script)
                ))
            }
            Err(_) => self.script_list(matches, None).map(|list| {
                format!("{subject} has {}:\n{list}", counted(matches.scripts.len(), "instance"))
            }),
        };
        self.known_and_unknown(&subject, known, gap, basis)
    }

    fn instances(&self, declaration: &Arc<Declaration>) -> (Vec<String>, Option<Basis>) {
        let (mut addresses, mut basis, mut gap) = (Vec::new(), Basis::default(), None);
        let address = |module: &ModuleInstance, key: &InstanceKey| {
            markdown::code(&format!("{}{}{key}", module.prefix, declaration.name))
        };
        let mut total = 0;
        for module in self.modules() {
            let instances = self.evaluation.instances(&module, declaration);
            basis = basis.and(&module.basis()).and(&instances.basis);
            let planned = instances
                .unknown
                .as_ref()
                .and_then(|_| self.planned_keys(&module, &declaration.name));
            let keys = match (module.existence(), planned, &instances.unknown) {
                (Existence::SwitchedOff, ..) => continue,
                (Existence::Certain, Some((keys, plan)), _) => {
                    basis.merge(plan);
                    keys
                }
                (Existence::Possible(cause), ..) | (_, _, Some(cause)) => {
                    gap.get_or_insert_with(|| cause.clone());
                    continue;
                }
                (Existence::Certain, None, None) => {
                    instances.listed.iter().map(|it| &it.key).collect()
                }
            };
            total += keys.len();
            addresses
                .extend(keys.iter().take(markdown::MAX_LISTED).map(|key| address(&module, key)));
        }

        let subject = markdown::code(&declaration.name.to_string());
        let known = match total {
            0 => gap.is_none().then(|| format!("{subject} is declared, but has no instances.")),
            1 => Some(format!("{subject} has 1 instance, {}.", addresses[0])),
            _ => {
                let list = markdown::list(addresses.into_iter(), total);
                Some(format!("{subject} has {}:\n{list}", counted(total, "instance")))
            }
        };
        match (&gap, &declaration.name) {
            // A plan's facts do not cover other resources.
            (Some(cause), name @ Name::Resource(_))
                if known.is_none() && !name.is_script_order() =>
            {
                (
                    vec![format!(
                        "The instances of {subject} are unknown, {}.",
                        self.because(cause)
                    )],
                    None,
                )
            }
            _ => self.known_and_unknown(&subject, known, gap.as_ref(), basis),
        }
    }

    fn known_and_unknown(
        &self,
        subject: &str,
        known: Option<String>,
        gap: Option<&Unknown>,
        basis: Basis,
    ) -> (Vec<String>, Option<Basis>) {
        let what = match known {
            Some(_) => "Further instances are".to_owned(),
            None => format!("The instances of {subject} are"),
        };
        let basis = known.is_some().then_some(basis);
        (
            known.into_iter().chain(gap.map(|it| self.unknown_without_plan(&what, it))).collect(),
            basis,
        )
    }

    fn planned_keys(
        &self,
        module: &ModuleInstance,
        name: &Name,
    ) -> Option<(Vec<&'a InstanceKey>, &'a Basis)> {
        let planned = self.planned_module(module)?;
        match name {
            Name::Call(name) => {
                planned.calls.get(name).map(|it| (it.value.keys().collect(), &it.basis))
            }
            _ => {
                let fact = planned.orders.get(name.label()).filter(|_| name.is_script_order())?;
                Some((fact.value.keys().collect(), &fact.basis))
            }
        }
    }

    fn planned_module(&self, module: &ModuleInstance) -> Option<&'a PlannedModule> {
        let Some(call) = &module.call else { return Some(&self.root.facts.as_ref()?.root) };
        let planned =
            self.planned_module(&call.module)?.calls.get(call.declaration.name.label())?;
        planned.value.get(&call.key)
    }

    fn call(
        &self,
        declaration: &Arc<Declaration>,
        matches: &Matches,
        is_repeated: bool,
    ) -> (Vec<String>, Option<Basis>) {
        let name = &declaration.name;
        let (mut paragraphs, mut basis) = Default::default();
        if is_repeated {
            (paragraphs, basis) = self.instances(declaration);
        }
        let subject = if is_repeated { "It".to_owned() } else { markdown::code(&name.to_string()) };
        let has_instances = |module: &Rc<ModuleInstance>| {
            !self.evaluation.instances(module, declaration).listed.is_empty()
        };
        let known = match self.script_list(matches, None) {
            Some(list) => Some(format!(
                "{subject} holds {}:\n{list}",
                counted(matches.scripts.len(), "script")
            )),
            None if !matches.is_complete() || !self.modules().iter().any(has_instances) => None,
            None => {
                self.document.nodes().next().map(|node| self.no_scripts(&subject, node.id, name))
            }
        };
        if known.is_some() {
            basis.get_or_insert_default().merge(&matches.basis);
        }
        let names = self.document.nodes().map(|node| (node.id, name.clone()));
        let all = paragraphs.into_iter().chain(known).chain(self.unknown_scripts(matches, names));
        // The call's own instances and those of its scripts can be unknown for one reason.
        (all.unique().collect(), basis)
    }
}
