//! The texts in sensitive values, which are neither stored nor shown wherever they turn up.

use std::{collections::BTreeSet, ops::Range, sync::LazyLock};

use itertools::Itertools;
use regex::Regex;
use rustc_hash::FxHashSet;
use serde_json::Value as Json;

use crate::{
    build::{Frame, NodeId},
    coder::Root,
    eval::{Data, Value},
    syntax::{Attribute, Body, Expr},
    text::Span,
};

/// A shorter secret occurs in most names and messages by chance, so it counts only in quotes.
const MIN_LENGTH: usize = 4;
/// A message may show only a part of a secret. A part of this many characters does not occur by
/// chance.
const MIN_PART: usize = 12;

#[derive(Debug, Clone, Default)]
pub(crate) struct Secrets(BTreeSet<String>);

impl Secrets {
    pub(crate) fn in_json<'a>(values: impl Iterator<Item = &'a Json>) -> Secrets {
        let mut secrets = Secrets::default();
        values.for_each(|value| secrets.add(&Value::from_json(value), true));
        secrets
    }

    /// Collects the secrets in the variables of every module, and in the parameters that mask their
    /// input.
    pub(crate) fn of(root: &Root) -> Secrets {
        let (evaluation, mut secrets) = (root.evaluate(), Secrets::default());
        for module in evaluation.certain_modules() {
            for variable in evaluation.declarations(&module).variables() {
                secrets.add(&evaluation.value_of(&module, variable).value, false);
            }
        }
        for instance in evaluation.parameters().into_iter().filter_map(|it| it.1.frame.instance) {
            for name in ["value", "default"] {
                secrets.add(&evaluation.resource_attribute(&instance, name).value, false);
            }
        }
        secrets
    }

    /// An error may quote what was computed from a secret on the way, as by `base64encode`.
    pub(crate) fn add_computed_at(&mut self, root: &Root, node: NodeId, body: &Body, at: &Span) {
        let evaluation = root.evaluate();
        for module in evaluation.instances_of_node(node) {
            self.add_in_body(&evaluation.frame(&module), body, Some(at));
        }
    }

    /// A fault that is marked on a block's header may be about anything in the block.
    fn add_in_body(&mut self, frame: &Frame<'_>, body: &Body, at: Option<&Span>) {
        let is_near = |span: &Span| at.is_none_or(|at| at.range.intersect(span.range).is_some());
        for attribute in body.attributes.iter().filter(|it| is_near(&it.span)) {
            self.add_in_expression(frame, attribute, &attribute.value);
        }
        for block in body.blocks.iter().filter(|it| is_near(&it.span)) {
            let at = at.filter(|at| at.range.start() > block.inside.start());
            self.add_in_body(frame, &block.body, at);
        }
    }

    fn add_in_expression(&mut self, frame: &Frame<'_>, within: &Attribute, expr: &Expr) {
        self.add(&frame.evaluate_expr(expr, within.source(), "").value, false);
        expr.for_each_child(&mut |child| self.add_in_expression(frame, within, child));
    }

    /// Adds all of the value if it `is_secret`, and else its marked parts.
    pub(crate) fn add(&mut self, value: &Value, is_secret: bool) {
        let is_secret = is_secret || value.is_secret();
        match &value.data {
            Data::String(text) if is_secret => drop(self.0.insert(text.to_string())),
            Data::Number(number) if is_secret => drop(self.0.insert(number.to_string())),
            Data::Tuple(elements) | Data::List(_, elements) | Data::Set(_, elements) => {
                elements.iter().for_each(|it| self.add(it, is_secret));
            }
            Data::Object(entries) | Data::Map(_, entries) => {
                entries.values().for_each(|it| self.add(it, is_secret));
            }
            _ => {}
        }
    }

    pub(crate) fn are_in(&self, text: &str) -> bool {
        self.0.iter().any(|secret| secret.len() >= MIN_LENGTH && text.contains(secret))
    }

    /// Blanks each secret and each long part of one, however it is quoted, escaped or wrapped.
    pub(crate) fn hidden_in(&self, text: &str) -> String {
        let (shown, places): (Vec<_>, Vec<_>) = unescaped(text).unzip();
        let mut is_hidden = vec![false; text.len()];
        let secrets = self.0.iter().filter(|it| !it.trim().is_empty());
        for secret in secrets.flat_map(|it| [it, it.trim()]).dedup() {
            let characters = |text: &str| unescaped(text).map(|(it, _)| it).collect_vec();
            let mut wanted = characters(secret);
            if wanted.len() < MIN_LENGTH {
                wanted = characters(&format!("\"{secret}\""));
            }
            let width = wanted.len().min(MIN_PART);
            let parts: FxHashSet<_> = wanted.windows(width).collect();
            for start in shown.windows(width).positions(|it| parts.contains(it)) {
                is_hidden[places[start].start..places[start + width - 1].end].fill(true);
            }
            // The text around a secret may make an escape of its first characters.
            for (start, _) in text.match_indices(secret).filter(|_| secret.len() >= MIN_LENGTH) {
                is_hidden[start..start + secret.len()].fill(true);
            }
        }
        let runs = text.char_indices().chunk_by(|&(at, _)| is_hidden[at]);
        let texts = runs.into_iter().map(|(is_hidden, run)| match is_hidden {
            true => "(sensitive)".to_owned(),
            false => run.map(|(_, character)| character).collect(),
        });
        texts.collect()
    }
}

/// The characters that stay the same when a text is quoted as in Go, JSON, HCL or a URL, or
/// wrapped, each with its place. Blanks and control characters come to one space.
fn unescaped(text: &str) -> impl Iterator<Item = (char, Range<usize>)> {
    static CHARACTER: LazyLock<Regex> = LazyLock::new(|| {
        let pattern =
            r"(?s)\\+(?:uH{4}|UH{8}|xH{2}|[abfnrtv])|%H{2}|\\*.".replace('H', "[[:xdigit:]]");
        Regex::new(&pattern).expect("the pattern is valid")
    });
    let characters = CHARACTER.find_iter(text).filter_map(|found| {
        let spelt = found.as_str().trim_start_matches('\\');
        let mut rest = spelt.chars();
        let character = match (rest.next()?, rest.as_str()) {
            ('a' | 'b' | 'f' | 'n' | 'r' | 't' | 'v', "") if spelt.len() < found.len() => ' ',
            (plain, "") => plain,
            (_, code) => char::from_u32(u32::from_str_radix(code, 16).ok()?)?,
        };
        let is_blank = character.is_whitespace() || character.is_control();
        Some((if is_blank { ' ' } else { character }, found.range()))
    });
    let characters = characters.filter(|(character, _)| *character != '\\');
    characters.coalesce(|one, next| match one.0 == next.0 && " $%".contains(one.0) {
        true => Ok((one.0, one.1.start..next.1.end)),
        false => Err((one, next)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_blanked_in_any_spelling() {
        for (secret, message) in [
            ("pa\"ss", r#"got "pa\"ss" here"#),
            ("pa\"ss", r#"got "pa\\\"ss" here"#),
            ("one\ntwo\n", r#"got "one\ntwo" here"#),
            ("one\ntwo\n", r#"got "one\ntwo\n" here"#),
            ("one  two", r#"got "one two" here"#),
            ("one two", "got \"one\ntwo\" here"),
            (r"dom\nick\x", r#"got "dom\\nick\\x" here"#),
            ("a<b\u{1b}é${c}", r#"got "a\u003cb\x1bé$${c}" here"#),
            ("p@ss/word", r#"got "p%40ss%2Fword" here"#),
            ("first-long-line\nsecond-long-line", r#"got "second-long-line" here"#),
        ] {
            let secrets = Secrets::in_json([&secret.into()].into_iter());
            assert_eq!(secrets.hidden_in(message), r#"got "(sensitive)" here"#);
        }
        let short = Secrets::in_json([&serde_json::json!(["ere", 4711, ""])].into_iter());
        assert_eq!(short.hidden_in(r#"got "ere", 4711 here"#), "got (sensitive), (sensitive) here");
    }
}
