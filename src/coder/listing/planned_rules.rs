//! Lays a plan's rules over those of the files, keeping the files' places.

use std::sync::Arc;

use itertools::Itertools;

use super::{Fact, Lister, Unseen};
use crate::{
    build::BlockView,
    certainty::{Basis, Existence, Reason, Unknown},
    coder::{
        PlannedRule,
        order::{Entry, Gap, NamespaceId, Rule, Setting},
    },
};
use rustc_hash::FxHashSet;

impl Lister<'_> {
    pub(super) fn complete_rules(
        &mut self,
        block: &BlockView<'_>,
        rules: Vec<Rule>,
        fact: &Fact<Vec<PlannedRule>>,
    ) -> Vec<Rule> {
        let (switched_off, written): (Vec<_>, Vec<_>) =
            rules.iter().partition(|rule| rule.existence == Existence::SwitchedOff);
        let planned = &fact.value;

        // The rules before the first uncertain one, and after the last, match the plan's by
        // position.
        let is_certain = |rule: &&&Rule| rule.existence.is_certain();
        let head = written.iter().take_while(is_certain).count();
        let tail = written[head..].iter().rev().take_while(is_certain).count();
        let fits = planned.len() >= head + tail && (head < written.len() || planned.len() == head);
        let agrees = fits
            && written[..head].iter().zip(planned).all(agree)
            && written.iter().rev().zip(planned.iter().rev()).take(tail).all(agree);
        let subject = format!("the rules of `{}`", block.span.text());
        if !agrees && (!self.contradict(block.node(), &block.span, subject) || !fits) {
            return rules;
        }

        let completed = planned.iter().enumerate().map(|(index, rule)| {
            let from_end = planned.len() - index;
            let place = if from_end <= tail { written.len() - from_end } else { index.min(head) };
            complete(written[place], rule, &fact.basis)
        });
        completed.chain(switched_off.into_iter().cloned()).collect()
    }

    pub(super) fn unseen_rules(
        &mut self,
        namespace: NamespaceId,
        address: String,
        fact: Option<&Fact<Vec<PlannedRule>>>,
        unseen: &Unseen,
    ) {
        let Some(fact) = fact else {
            return self.inventory.rule_gaps.push(Gap { address, cause: unseen.cause.clone() });
        };
        let (Unseen { cause, span, .. }, basis) = (unseen, Basis::default);
        let entry =
            Entry { value: Err(cause.clone()), span: span.clone(), literal: None, basis: basis() };
        let blank = Rule {
            namespace,
            data_source: address.into(),
            span: span.clone(),
            existence: Existence::Possible(cause.clone()),
            basis: basis(),
            run: vec![entry.clone()],
            after: vec![entry],
            requires: Setting { value: Err(cause.clone()), span: None, basis: basis() },
            phase: Setting { value: Err(cause.clone()), span: Some(span.clone()), basis: basis() },
        };
        let rules = fact.value.iter().map(|rule| complete(&blank, rule, &fact.basis));
        self.inventory.rules.extend(rules);
    }
}

fn agree((written, planned): (&&Rule, &PlannedRule)) -> bool {
    let side_agrees = |written: &[Entry], planned: &[Option<String>]| {
        let known = written.iter().filter_map(|entry| entry.value.as_deref().ok()).collect_vec();
        let listed: FxHashSet<_> = planned.iter().flatten().map(String::as_str).collect();
        known.iter().all(|text| listed.contains(text))
            && (known.len() < written.len() || known.len() == planned.len())
    };
    side_agrees(&written.run, &planned.run)
        && side_agrees(&written.after, &planned.after)
        && written.requires.value.as_ref().ok().is_none_or(|it| *it == planned.requires)
        && written.phase.value.as_ref().ok().is_none_or(|it| *it == planned.phase)
}

fn complete(written: &Rule, planned: &PlannedRule, basis: &Basis) -> Rule {
    let mut phase = complete_setting(&written.phase, planned.phase, basis);
    if planned.phase.is_some() {
        phase.span.get_or_insert_with(|| written.span.clone());
    }
    let of_existence = (!written.existence.is_certain()).then_some(basis);
    Rule {
        existence: Existence::Certain,
        basis: of_existence.into_iter().chain([&written.basis]).collect(),
        run: complete_side(&written.run, &planned.run, basis),
        after: complete_side(&written.after, &planned.after, basis),
        requires: complete_setting(&written.requires, planned.requires, basis),
        phase,
        namespace: written.namespace,
        data_source: Arc::clone(&written.data_source),
        span: written.span.clone(),
    }
}

fn complete_setting<T: Copy + PartialEq>(
    written: &Setting<T>,
    planned: T,
    basis: &Basis,
) -> Setting<T> {
    match written.value {
        Ok(value) if value == planned => written.clone(),
        _ => Setting { value: Ok(planned), span: written.span.clone(), basis: basis.clone() },
    }
}

/// What only the plan knows is placed at the entries that the files left unknown.
fn complete_side(written: &[Entry], planned: &[Option<String>], basis: &Basis) -> Vec<Entry> {
    let known = written.iter().rev().filter_map(|it| Some((it.value.as_deref().ok()?, it)));
    let mut known = known.into_group_map();
    let mut unknown = written.iter().filter(|entry| entry.value.is_err());
    let mut place = &written[0];
    let entries = planned.iter().map(|text| {
        if let Some(entry) = text.as_deref().and_then(|text| known.get_mut(text)?.pop()) {
            return entry.clone();
        }
        place = unknown.next().unwrap_or(place);
        let value = match (text, &place.value) {
            (None, Err(cause)) if cause.is_after_apply() => return place.clone(),
            (None, _) => Err(Unknown::new(Reason::AfterApply, place.span.text(), None)),
            (Some(text), _) => Ok(text.as_str().into()),
        };
        Entry { value, span: place.span.clone(), literal: None, basis: basis.clone() }
    });
    entries.collect()
}
