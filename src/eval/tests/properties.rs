//! The invariants, hiding among them, on recorded, half-typed and generated expressions.

use proptest::{
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed},
};

use super::*;
use crate::eval::invariants::check_invariants;

#[test]
fn hold_in_recorded_cases() {
    split_cases(&recorded_cases()).for_each(|(text, _)| check_invariants(text));
}

#[test]
fn hold_in_half_typed_cases() {
    for (text, _) in split_cases(&recorded_cases()) {
        text.char_indices().step_by(7).for_each(|(end, _)| check_invariants(&text[..end]));
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

    #[test]
    fn hold_in_generated_expressions(texts in prop::collection::vec(expression(), 8)) {
        texts.iter().for_each(|text| check_invariants(text));
    }
}

fn expression() -> impl Strategy<Value = String> {
    #[rustfmt::skip]
    const LEAVES: &[&str] = &[
        "null", "true", "false", "0", "1", r#""""#, r#""1""#, r#""a""#, "[]", "{}", "[1]", r#"["b", "a", "b"]"#,
        "{ a = 1 }", "tolist([1, 2])", r#"toset(["a"])"#, r#"tomap({ a = "x" })"#, "secret", "none[0]",
    ];
    #[rustfmt::skip]
    const FORMS: &[&str] = &[
        "[A]", "[A, B]", "{ a = A }", "{ a = A, b = B }", "{ (A) = B }", "(true ? A : B)", "(false ? A : B)",
        "(true ? [A] : [])", "(true ? [A] : [B, C])", "(true ? { a = A } : { b = B })", "(A ? B : C)",
        "(A == B)", "(A && B)", "(A || B)", "(A + B)", r#""x${A}""#, "(A)[B]", "(A)[0]", "(A).a", "(A)[*]",
        "(A)[*].a", "[for x in A : x]", "[for k, x in A : k if B]", "{ for k, x in A : k => [x, B] }",
        "try(A, B)", "can(A)", "length(A)", "tolist(A)", "tolist([A, B])", "toset(A)", "toset([A, B])",
        "tomap(A)", "tostring(A)", "concat(A, B)", "merge(A, B)", "flatten([A, B])", "keys(A)", "values(A)",
        "one(A)", r#"lookup(A, "a", B)"#, r#"lookup(A, "z", B)"#, "coalesce(A, B)", "coalescelist(A, B)",
        "contains(A, B)", "distinct(A)", "setunion(A, B)", "setproduct(A, B)", "setsubtract(A, B)",
        "element(A, 1)", "reverse(A)", r#"zipmap(["a"], A)"#, "chunklist(A, 1)", "anytrue([A, B])",
        r#"formatlist("%v", A)"#, "jsonencode(A)", "max(A...)", "index(A, B)", "nonsensitive(A)",
    ];
    select(LEAVES).prop_map(String::from).prop_recursive(4, 64, 3, |inner| {
        (select(FORMS), [inner.clone(), inner.clone(), inner])
            .prop_map(|(form, [a, b, c])| form.replace('A', &a).replace('B', &b).replace('C', &c))
    })
}
