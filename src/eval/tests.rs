//! The cases whose answers came from the engines.

mod limits;
mod properties;
mod semantics;

use std::{collections::BTreeMap, fs, path::Path};

use super::{invariants::world::World, *};
use crate::{certainty::Reason, syntax};

const TOFU: Dialect = Dialect::Only(Engine::Tofu);
const TERRAFORM: Dialect = Dialect::Only(Engine::Terraform);

fn parse(text: &str) -> (Expr, Arc<Source>) {
    let (expr, errors) = syntax::parse_expression(text);
    assert_eq!(errors, [], "{text}");
    (expr, Source::new("test.tf", text))
}

/// Compares `answer(INPUT)` with `EXPECTED` for each line `INPUT ==> EXPECTED`.
#[track_caller]
fn check(cases: &str, answer: impl Fn(&str) -> String) {
    let wrong = split_cases(cases).filter_map(|(input, expected)| {
        let actual = answer(input);
        (actual != expected).then(|| format!("{input} ==> {expected}\n    got {actual}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "\n{wrong}");
}

fn split_cases(cases: &str) -> impl Iterator<Item = (&str, &str)> {
    let lines =
        cases.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.map(|line| line.rsplit_once(" ==> ").unwrap_or_else(|| panic!("no answer in {line}")))
}

/// The value as JSON, `error` or `unknown`.
fn encoded(text: &str, dialect: Dialect) -> String {
    let world = World::new(dialect);
    match world.evaluate(&format!("jsonencode({text}\n)")) {
        Ok(value) if !world.saw_undeclared.get() => value.as_text().unwrap_or("unknown").to_owned(),
        _ => "error".to_owned(),
    }
}

/// `tests/e2e/test_expressions.py` checks these files against OpenTofu.
fn recorded_cases() -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/eval/tests/cases");
    let files =
        fs::read_dir(folder).unwrap().map(|entry| fs::read_to_string(entry.unwrap().path()));
    files.map(|text| text.unwrap()).collect()
}

#[test]
fn recorded_answers() {
    check(&recorded_cases(), |text| encoded(text, TOFU));
}

#[test]
fn conformance() {
    let cases = include_str!("../../fixtures/conformance/expressions.json");
    for case in serde_json::from_str::<Vec<BTreeMap<String, serde_json::Value>>>(cases).unwrap() {
        let text = case["expression"].as_str().unwrap();
        assert_eq!(
            encoded(text, Dialect::Either),
            case["jsonencode"].as_str().unwrap_or("error"),
            "{text}"
        );
    }
}
