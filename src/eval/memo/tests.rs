//! A remembered value is the one that evaluation would give.

use super::*;
use crate::{
    engine::Engine,
    eval::{Budget, invariants::world::World},
    syntax::parse_expression,
};

/// One expression that is costly enough to be remembered, and that reads `part`.
struct Case {
    expr: Expr,
    source: Arc<Source>,
    memo: ExpressionMemo,
}

impl Case {
    fn new(part: &str) -> Case {
        let text = format!("[{part}, [for number in range(40) : number + number]][0]");
        let source = Source::new("main.tf", text);
        let (expr, errors) = parse_expression(source.text());
        assert_eq!(errors, []);
        Case { expr, source, memo: ExpressionMemo::default() }
    }

    /// Compares all of the outcome with that of a fresh evaluation, and tells whether it was reused.
    fn is_reused_in(&self, world: &World) -> bool {
        let newest = || {
            let known = self.memo.values.0.read().unwrap();
            known.values().next().map(|it| Arc::clone(&it[0]))
        };
        let before = newest();
        let remembered = self.memo.evaluate(&self.expr, &self.source, world);
        let fresh = evaluate_with_branches(&self.expr, &self.source, world);
        assert_eq!(format!("{remembered:?}"), format!("{fresh:?}"));
        remembered.0.is_ok_and(|it| it.first_unknown().is_none())
            && before.zip(newest()).is_some_and(|(a, b)| Arc::ptr_eq(&a, &b))
    }
}

fn world_with(input: &str) -> World {
    let mut world = World::new(Dialect::Only(Engine::Tofu));
    let value = world.evaluate(input).unwrap();
    world.values.get_mut().insert("input".into(), value);
    world
}

#[test]
fn a_value_is_reused_only_for_an_identical_input() {
    let inputs = [
        "1",
        "2",
        "0",
        "0 * -1",
        "true",
        "null",
        "tostring(null)",
        "\"1\"",
        " \"1\"",
        "\"1${2}\"",
        "secret",
        "[1]",
        "tolist([1])",
        "toset([1])",
        "[secret]",
        "{ a = 1 }",
        "{ b = 1 }",
        "tomap({ a = 1 })",
        "unknown",
        "text",
        "token",
        "[unknown]",
        "none[*]",
    ];
    for part in ["input", "[input, input]", "try(length(input), 0)", "input == null"] {
        for first in inputs {
            let (case, world) = (Case::new(part), world_with(first));
            assert!(!case.is_reused_in(&world));
            for second in inputs {
                case.is_reused_in(&world);
                case.is_reused_in(&world_with(second));
            }
        }
    }
    let case = Case::new("input");
    let reuses = ["[1, true]", "[1, true]", "[1, false]", "[1, true]"];
    assert_eq!(reuses.map(|it| case.is_reused_in(&world_with(it))), [false, true, false, true]);
}

#[test]
fn a_string_of_another_text_is_another_input() {
    let (case, world) = (Case::new("input"), world_with("\"a\""));
    assert_eq!([case.is_reused_in(&world), case.is_reused_in(&world)], [false, true]);
    assert!(!case.is_reused_in(&world_with("\"a\"")));
}

#[test]
fn attributes_and_files_are_read_again() {
    let case = Case::new(r#"[agent.os, file("a.txt")]"#);
    let mut world = world_with("1");
    assert_eq!([case.is_reused_in(&world), case.is_reused_in(&world)], [false, true]);
    world.files.insert("a.txt", "changed");
    assert!(!case.is_reused_in(&world));
}

#[test]
fn another_engine_evaluates_anew() {
    let case = Case::new("1");
    case.is_reused_in(&World::new(Dialect::Either));
    assert!(!case.is_reused_in(&World::new(Dialect::Only(Engine::Tofu))));
}

#[test]
fn a_remembered_value_counts_against_the_limits() {
    let (case, mut world) = (Case::new("1"), world_with("1"));
    case.is_reused_in(&world);
    world.budget = Budget::nearly_spent(50);
    drop(case.memo.evaluate(&case.expr, &case.source, &world));
    assert!(world.budget.is_overrun());
}

#[test]
fn a_type_is_reused_unless_a_default_reads_something() {
    let filled_in = |default: &str| {
        let text =
            format!("object({{ name = optional(string, {default}), size = optional(number) }})");
        let (source, memo) = (Source::new("main.tf", text), ExpressionMemo::default());
        let expr = parse_expression(source.text()).0;
        let [first, second] = ["1", "2"].map(|input| {
            let constraint = memo.type_constraint(&expr, &source, &world_with(input)).unwrap();
            (
                crate::eval::to_json(&constraint.apply(Value::object([])).unwrap()).unwrap(),
                constraint,
            )
        });
        (second.0, Arc::ptr_eq(&first.1.shape, &second.1.shape))
    };
    assert_eq!(filled_in("7"), (r#"{"name":"7","size":null}"#.to_owned(), true));
    assert_eq!(filled_in("input"), (r#"{"name":"2","size":null}"#.to_owned(), false));
}
