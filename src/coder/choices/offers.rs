//! The values that are worth trying for an input: its options, both bools, the ends of its range,
//! and the constants that it is compared with.

use std::{cell::OnceCell, collections::BTreeMap, sync::Arc};

use itertools::Itertools;

use super::{Input, Pick};
use crate::{
    build::{Frame, NodeId},
    certainty::{Basis, InputOrigin, Membership},
    coder::{Build, DeclaredNames, Field, Root, Scenario, masks_input, ownership::EVERYONE},
    eval::{Data, Type, Value},
    model::Name,
    schema::{CoderType, ParameterType},
    syntax::{BinaryOperator, Expr, ExprKind},
    text::{Source, Span},
};

/// What one input can be in one build.
pub(crate) struct Offer {
    pub(super) picks: Vec<Pick>,
    /// Whether `picks` are all the values that the input can have.
    pub(super) is_complete: bool,
    /// What the input's existence and options rest on.
    pub(super) basis: Basis,
    pub(super) current: Option<Arc<str>>,
    pub(super) place: (NodeId, Span),
}

pub(crate) struct Offers<'a> {
    /// The versions whose comparisons count.
    roots: Vec<&'a Root>,
    /// Whether a text or number is also tried with a value that the template does not name.
    tries_unnamed: bool,
    compared: OnceCell<BTreeMap<Input, Vec<Arc<str>>>>,
}

impl<'a> Offers<'a> {
    /// Offers only values that the template names, so that a fault under one is the author's.
    pub(crate) fn named_in(root: &'a Root) -> Offers<'a> {
        Offers { roots: vec![root], tries_unnamed: false, compared: OnceCell::new() }
    }

    /// Offers values that reach each branch in any of the versions.
    pub(crate) fn for_each_branch(roots: Vec<&'a Root>) -> Offers<'a> {
        Offers { roots, tries_unnamed: true, compared: OnceCell::new() }
    }

    pub(super) fn root(&self) -> &'a Root {
        self.roots[0]
    }

    /// Returns `None` if the build has no such input, or the user has fixed its value.
    pub(crate) fn of(&self, build: &Build<'_>, input: &Input) -> Option<Offer> {
        match input {
            Input::Parameter(name) => self.of_parameter(build, input, name),
            Input::Variable(name) => self.of_variable(build, input, name),
            Input::Membership(kind) => self.of_membership(build.root, input, *kind),
        }
    }

    /// Offers each group or role that the template names.
    fn of_membership(&self, root: &Root, input: &Input, kind: Membership) -> Option<Offer> {
        if kind == Membership::Group && root.inputs.ownership.groups.is_some() {
            return None;
        }
        let place = root.tree.nodes().iter().find_map(|node| {
            Some((node.id, node.module.resources(CoderType::Owner).next()?.name_span()))
        })?;
        let (picks, current) = (self.texts(input), Some(EVERYONE.into()));
        Some(Offer { picks, is_complete: false, basis: Basis::default(), current, place })
    }

    fn of_parameter(&self, build: &Build<'_>, input: &Input, name: &str) -> Option<Offer> {
        let given = build.scenario().parameters.get(name);
        if given.is_some_and(|it| !matches!(it.origin, InputOrigin::Default | InputOrigin::Plan)) {
            return None;
        }
        let declared = || DeclaredNames::of(build, CoderType::Parameter).block(name).cloned();
        let block = build.parameters_read().get(name).map(|it| build.view(it)).or_else(declared)?;
        let (field, one) = (Field::of(&block), |it: &str| Pick::One(it.into()));
        let (values, has_options) = (field.known_values(), !field.options.is_empty());
        let has_all = field.has_all_options && values.len() == field.options.len();
        let (mut picks, is_complete) = match (field.is_multi_select(), field.ty) {
            (None, _) => (Vec::new(), false),
            // A multi-select has too many subsets, so only none, each option alone and all are
            // tried.
            (Some(true), _) => {
                let alone = values.iter().map(|value| vec![Arc::clone(value)]);
                let subsets = [Vec::new()].into_iter().chain(alone).chain([values.clone()]);
                (subsets.map(Pick::Several).collect(), has_all && values.len() <= 2)
            }
            _ if has_options || !has_all => (values.into_iter().map(Pick::One).collect(), has_all),
            (_, Some(ParameterType::Bool)) => (vec![one("true"), one("false")], true),
            (_, Some(ParameterType::Number)) => {
                let ends = field.range().into_iter().flatten();
                let ends = ends.map(|it| one(&it.to_string()));
                (
                    ends.chain(self.numbers(input, block.argument("default").integer())).collect(),
                    false,
                )
            }
            (_, Some(ParameterType::List)) => {
                let alone = self.texts(input).into_iter().map(|it| vec![it.value()]);
                ([Vec::new()].into_iter().chain(alone).map(Pick::Several).collect(), false)
            }
            // The constants that a masked parameter is compared with must not reach a message.
            _ if masks_input(&block) => (self.other().into_iter().collect(), false),
            _ => (self.texts(input), false),
        };
        if !has_options {
            let is_required = block.argument("default").evaluated.value.is_null();
            let is_taken =
                |it: &str| field.refusal(it).is_none() && !(is_required && it.is_empty());
            picks.retain(|it| is_taken(&it.value()));
        }
        let current = match given {
            Some(choice) => choice.value.clone().ok(),
            None => block.argument("default").known_text(),
        };
        let (basis, place) = (field.basis.and(&block.basis), (block.node(), block.span.clone()));
        Some(Offer { picks, is_complete, basis, current, place })
    }

    fn of_variable(&self, build: &Build<'_>, input: &Input, name: &str) -> Option<Offer> {
        let variable = build.root.module().get(&Name::Variable(name.into()))?;
        if build.root.sets_variable(name) {
            return None;
        }
        let value = build.value_of(&build.root_module(), variable).value;
        let current = text_of(&value);
        let (picks, is_complete) = match value.ty() {
            Type::Bool => (["true", "false"].map(|it| Pick::One(it.into())).into(), true),
            _ if value.is_secret() => (self.other().into_iter().collect(), false),
            Type::Number => {
                (self.numbers(input, current.as_ref().and_then(|it| it.parse().ok())), false)
            }
            Type::String | Type::Dynamic => (self.texts(input), false),
            _ => (Vec::new(), false),
        };
        Some(Offer {
            picks,
            is_complete,
            basis: Basis::default(),
            current,
            place: (NodeId::ROOT, variable.name_span()),
        })
    }

    fn compared(&self, input: &Input) -> &[Arc<str>] {
        let all = self.compared.get_or_init(|| {
            // A comparison with groups or roles rests on them only where they are known.
            let pairs = self.roots.iter().flat_map(|root| {
                let ownership = root.scenario.ownership.with_least_membership();
                comparisons(&Build::owning(root, Scenario { ownership, ..root.scenario.clone() }))
            });
            let pairs = pairs.unique();
            pairs.into_group_map().into_iter().collect()
        });
        all.get(input).map_or(&[], Vec::as_slice)
    }

    fn other(&self) -> Option<Pick> {
        self.tries_unnamed.then_some(Pick::Other)
    }

    fn texts(&self, input: &Input) -> Vec<Pick> {
        self.compared(input).iter().cloned().map(Pick::One).chain(self.other()).collect()
    }

    /// Returns the numbers to try for an input, each with the one above and the one below.
    fn numbers(&self, input: &Input, default: Option<i64>) -> Vec<Pick> {
        let compared = self.compared(input).iter().filter_map(|it| it.parse::<i64>().ok());
        let named = compared.chain(self.tries_unnamed.then_some(default.unwrap_or(1)));
        let all = named.flat_map(|it| [it, it.saturating_add(1), it.saturating_sub(1)]);
        all.filter(|it| *it >= 0).map(|it| Pick::One(it.to_string().into())).collect()
    }
}

fn text_of(value: &Value) -> Option<Arc<str>> {
    match value.convert(&Type::String).ok()?.data {
        Data::String(text) if !value.is_secret() => Some(text),
        _ => None,
    }
}

/// Each constant that is compared with something which rests on one input, with that input.
fn comparisons(build: &Build<'_>) -> Vec<(Input, Arc<str>)> {
    let mut found = Vec::new();
    for module in build.modules_where(|_| true).into_iter().unique_by(|it| it.node) {
        let frame = build.frame(&module);
        for file in &build.declarations(&module).files {
            file.body().for_each_expr(&mut |expr| {
                found.extend(
                    operands(expr).into_iter().flat_map(|it| constants(&frame, it, &file.source)),
                );
            });
        }
    }
    found
}

fn operands(expr: &Expr) -> Option<[&Expr; 2]> {
    use BinaryOperator::*;

    match &expr.kind {
        ExprKind::Binary { first, rest } => match rest.first()? {
            (Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual, second) => {
                Some([first, second])
            }
            _ => None,
        },
        ExprKind::Call(call) => match (call.function(), &call.arguments[..]) {
            (
                "contains" | "setintersection" | "startswith" | "endswith" | "strcontains",
                [one, other],
            ) => Some([one, other]),
            _ => None,
        },
        _ => None,
    }
}

fn constants(
    frame: &Frame<'_>,
    operands: [&Expr; 2],
    source: &Arc<Source>,
) -> Vec<(Input, Arc<str>)> {
    let [one, other] = operands.map(|it| frame.evaluate_expr(it, source, "operand"));
    let (inputs, constant) = match (one.basis.inputs(), other.basis.inputs()) {
        (inputs, none) if none.is_empty() => (inputs, other.value),
        (none, inputs) if none.is_empty() => (inputs, one.value),
        _ => return Vec::new(),
    };
    let Ok(input) = inputs.into_iter().exactly_one() else { return Vec::new() };
    let values = match &constant.data {
        Data::Tuple(all) | Data::List(_, all) | Data::Set(_, all) if !constant.is_secret() => all,
        _ => std::slice::from_ref(&constant),
    };
    values.iter().filter_map(text_of).map(|it| (input.clone(), it)).collect()
}
