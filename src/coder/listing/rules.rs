//! Reads the rules of a `coder_script_order`, and finds what the provider's schema refuses.

use std::{fmt::Display, rc::Rc, sync::Arc};

use super::{Fact, Lister, PlannedBlock};
use crate::{
    address::ResourceMode,
    build::{Argument, BlockView, ModuleInstance},
    certainty::{Basis, Existence, Known, Reason},
    coder::{
        PlannedRule,
        order::{
            Entry, Gap, InvalidRule, NamespaceId, Phase, Problem, ProblemKind, Requirement, Rule,
            Setting,
        },
    },
    eval::{Data, Type, Value},
    model::Declaration,
    schema::{self, BlockSchema, CoderType},
    syntax::ExprKind,
    text::{Span, nearest_name},
};
use itertools::Itertools;

impl Lister<'_> {
    pub(super) fn order_block(
        &mut self,
        namespace: NamespaceId,
        module: &Rc<ModuleInstance>,
        declaration: &Arc<Declaration>,
        fact: Option<&PlannedBlock<Option<Fact<Vec<PlannedRule>>>>>,
    ) {
        for instance in self.instances(module, declaration, fact).with_stand_in() {
            let block = self.evaluation.view(instance);
            let data_source: Arc<str> = instance.address().into();
            let views = block.nested("rule");
            RuleReader { block: &block, namespace, problems: &mut self.problems }
                .data_source(&views);
            let read = |block| {
                RuleReader { block, namespace, problems: &mut self.problems }.rule(&data_source)
            };
            let mut rules: Vec<Rule> = views.iter().map(read).collect();

            if let Some(Some(fact)) = fact.and_then(|fact| fact.value.get(&instance.key)) {
                rules = self.complete_rules(&block, rules, fact);
            }
            let damage = block.damage().filter(|_| block.existence != Existence::SwitchedOff);
            let doubts = rules.iter().filter_map(|rule| rule.existence.doubt().cloned());
            if let Some(cause) = doubts.chain(damage).next() {
                self.inventory.rule_gaps.push(Gap { address: data_source.to_string(), cause });
            }
            self.inventory.rules.extend(rules);
        }
    }

    pub(super) fn refuse_order_resource(
        &mut self,
        namespace: NamespaceId,
        declaration: &Declaration,
    ) {
        if declaration.name.is_resource(ResourceMode::Managed, CoderType::ScriptOrder.name())
            && let Some(block) = declaration.block()
        {
            self.problems.push(Problem {
                kind: ProblemKind::InvalidRule(InvalidRule::ResourceForData),
                span: block.span.with_range(block.kind.range),
                rule_span: block.name_span(),
                literal: None,
                namespace,
                existence: Existence::Certain,
                existence_basis: Basis::default(),
                basis: Basis::default(),
            });
        }
    }
}

/// Reads one block: a data source, or a rule.
struct RuleReader<'a> {
    block: &'a BlockView<'a>,
    namespace: NamespaceId,
    problems: &'a mut Vec<Problem>,
}

impl RuleReader<'_> {
    fn data_source(&mut self, rules: &[BlockView<'_>]) {
        let schemas = schema::configuration_file()
            .block("data")
            .into_iter()
            .chain([CoderType::ScriptOrder.schema()]);
        let arguments = schemas.flat_map(BlockSchema::argument_names).collect_vec();
        let is_clean = self.refuse_strays(&arguments, &["rule", "lifecycle"]);
        let is_off = |rule: &BlockView<'_>| {
            rule.existence == Existence::SwitchedOff
                && self.block.existence != Existence::SwitchedOff
        };
        if is_clean && self.block.damage().is_none() && rules.iter().all(is_off) {
            let basis = rules.iter().map(|rule| &rule.basis).collect();
            self.refuse(InvalidRule::NoRule, self.block.block.header_span(), &basis);
        }
    }

    fn rule(&mut self, data_source: &Arc<str>) -> Rule {
        self.refuse_strays(&schema::order_rule().argument_names().collect_vec(), &[]);
        let requires = self.choice("requires", Requirement::ALL);
        // Coder's import treats a value that is unknown until apply as absent.
        let at_import = match requires.value {
            Err(cause) if cause.is_after_apply() => Ok(None),
            value => value,
        };
        let value = at_import.map(|requires| requires.unwrap_or(Requirement::Success));
        Rule {
            namespace: self.namespace,
            data_source: Arc::clone(data_source),
            span: self.block.span.clone(),
            existence: self.block.existence.clone(),
            basis: self.block.basis.clone(),
            run: self.side("run"),
            after: self.side("after"),
            requires: Setting { value, span: requires.span, basis: requires.basis },
            phase: self.choice("phase", Phase::ALL),
        }
    }

    /// Refuses unknown arguments and blocks, and returns true if there were none.
    fn refuse_strays(&mut self, arguments: &[&'static str], blocks: &[&str]) -> bool {
        let (body, before) = (&self.block.block.body, self.problems.len());
        for attribute in &body.attributes {
            if !arguments.contains(&attribute.name.text.as_str()) {
                let fault = InvalidRule::UnknownArgument {
                    name: attribute.name.text.clone(),
                    known: arguments.to_vec(),
                };
                self.refuse(fault, attribute.name_span(), &Basis::default());
            }
        }
        for block in &body.blocks {
            let label = block.labels.first().filter(|_| block.kind.text == "dynamic");
            let kind = label.unwrap_or(&block.kind);
            if !blocks.contains(&kind.text.as_str()) {
                let fault = InvalidRule::UnknownBlock(kind.text.clone());
                self.refuse(fault, block.span.with_range(kind.range), &Basis::default());
            }
        }
        self.problems.len() == before
    }

    /// The argument, or why it is unknown when it seems to be there under a misspelt name.
    fn argument(&self, name: &str) -> Argument {
        let mut argument = self.block.argument(name);
        let (rule, written) = (schema::order_rule(), self.block.block.body.attributes.iter());
        let mut strays = written.map(|it| it.name.text.as_str()).filter(|it| !rule.lists(it));
        if argument.attribute.is_none()
            && strays.any(|it| nearest_name(it, rule.argument_names()) == Some(name))
        {
            let cause = argument.unknown(Reason::Invalid(format!("`{name}` is misspelt").into()));
            argument.evaluated.value = Value::unknown(cause, Type::Dynamic);
        }
        argument
    }

    fn side(&mut self, side: &'static str) -> Vec<Entry> {
        let argument = self.argument(side);
        let value = &argument.evaluated.value;
        let whole = |cause| {
            vec![Entry {
                value: Err(cause),
                span: argument.span.clone(),
                literal: None,
                basis: argument.basis().clone(),
            }]
        };
        let fault = match &value.data {
            Data::Unknown(_) if self.is_instance(value) => {
                InvalidRule::NotAList { side, is_string: false }
            }
            Data::Unknown(placeholder) => return whole(placeholder.cause.clone()),
            _ if value.is_secret() => return whole(argument.unknown(Reason::Sensitive)),
            Data::Null(_) => InvalidRule::Missing(side),
            Data::Tuple(elements) | Data::List(_, elements) | Data::Set(_, elements) => {
                if !elements.is_empty() {
                    return (0..elements.len())
                        .map(|index| self.entry(&argument, elements, index))
                        .collect();
                }
                InvalidRule::Empty(side)
            }
            data => InvalidRule::NotAList { side, is_string: matches!(data, Data::String(_)) },
        };
        self.refuse(fault, argument.span.clone(), argument.basis());
        whole(argument.unknown(Reason::Invalid("it is not a list of selectors".into())))
    }

    fn entry(&mut self, argument: &Argument, elements: &[Value], index: usize) -> Entry {
        let element = &elements[index];
        let written = match argument.attribute.as_ref().map(|attribute| &attribute.value.kind) {
            Some(ExprKind::Tuple(exprs)) => exprs.get(index),
            _ => None,
        };
        let literal = element.literal().cloned().filter(|origin| origin.source.is_file());
        let span = match (&literal, written) {
            (Some(literal), _) if argument.span.contains(literal) && !literal.range.is_empty() => {
                literal.clone()
            }
            (_, Some(expr)) => argument.span.with_range(expr.range),
            _ => argument.span.clone(),
        };
        // A literal in the list rests on no assumption, even if other elements do.
        let is_plain = written.is_some_and(|expr| expr.as_string().is_some());
        let basis = if is_plain { Basis::default() } else { argument.basis().clone() };

        let text = argument.text_of(element);
        let is_refused = match &text {
            Ok(text) => text.as_deref().is_none_or(str::is_empty),
            Err(_) if matches!(element.data, Data::Unknown(_)) => self.is_instance(element),
            Err(_) => !element.is_secret(),
        };
        let value: Known<Arc<str>> = if is_refused {
            self.refuse(InvalidRule::NotASelector, span.clone(), &basis);
            Err(argument.unknown(Reason::Invalid("it holds something else than a selector".into())))
        } else {
            text.map(Option::unwrap_or_default)
        };
        Entry { value, span, literal, basis }
    }

    fn is_instance(&self, value: &Value) -> bool {
        self.block.frame.evaluation.instance_behind(value).is_some()
    }

    fn choice<T: Copy + Display>(
        &mut self,
        name: &'static str,
        choices: [T; 2],
    ) -> Setting<Option<T>> {
        let argument = self.argument(name);
        let given = &argument.evaluated.value;
        let mut refuse = |given| {
            let fault = InvalidRule::BadChoice {
                argument: name,
                given,
                choices: choices.map(|it| it.to_string()),
            };
            self.refuse(fault, argument.span.clone(), argument.basis());
            argument.unknown(Reason::Invalid("it is not one of its choices".into()))
        };
        let value = match argument.text() {
            Ok(None) => Ok(None),
            Ok(Some(text)) => choices
                .into_iter()
                .find(|it| it.to_string() == *text)
                .map(Some)
                .ok_or_else(|| refuse(Some(text))),
            Err(cause) if given.is_secret() || matches!(given.data, Data::Unknown(_)) => Err(cause),
            Err(_) => Err(refuse(None)),
        };
        let span = argument.attribute.is_some().then_some(argument.span);
        Setting { value, span, basis: argument.evaluated.basis }
    }

    fn refuse(&mut self, fault: InvalidRule, span: Span, basis: &Basis) {
        self.problems.push(Problem {
            kind: ProblemKind::InvalidRule(fault),
            span,
            rule_span: self.block.span.clone(),
            literal: None,
            namespace: self.namespace,
            existence: self.block.existence.clone(),
            existence_basis: self.block.basis.clone(),
            basis: basis.clone(),
        });
    }
}
