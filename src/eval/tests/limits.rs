//! Input past a bound gives an unknown and an overrun; large honest input gives its value.

use super::*;

/// Evaluates `text` where `v0` is `first`, and each later local is `next` with `V` the one before.
fn chain(first: &str, next: &str, length: usize, text: &str) -> (String, Option<String>) {
    let run = || {
        let mut world = World::new(Dialect::Either);
        world.locals.insert("v0".into(), first.into());
        world.locals.extend(
            (0..length).map(|n| (format!("v{}", n + 1), next.replace('V', &format!("v{n}")))),
        );
        let value = world.evaluate(text).unwrap();
        let is_refused = value.first_unknown().is_some_and(|it| *it.reason() == Reason::OverLimit);
        let shown = if is_refused { "over".to_owned() } else { value.to_string() };
        (shown, world.budget.overrun().map(|(limit, _)| limit))
    };
    std::thread::scope(|scope| {
        std::thread::Builder::new()
            .stack_size(64 << 20)
            .spawn_scoped(scope, run)
            .unwrap()
            .join()
            .unwrap()
    })
}

#[track_caller]
fn check_refused((value, overrun): (String, Option<String>), limit: &str) {
    assert_eq!((&*value, overrun.as_deref()), ("over", Some(limit)));
}

#[test]
fn locals_that_double() {
    check_refused(chain(r#""ab""#, r#""${V}${V}""#, 40, "v40"), "32 MiB for one string");
    check_refused(chain("1", "[V, V]", 40, "jsonencode(v40)"), "384 MiB for one value");
    check_refused(chain("1", "{ a = V, b = V }", 40, "v40 == v40"), "384 MiB for one value");
    check_refused(chain("[1]", "concat(V, V)", 40, "v40"), "20,000,000 evaluation steps");
    check_refused(chain("3", "V * V", 40, "v40"), "4096 bits for one number");
    check_refused(chain("1", "[V]", 600, "v600"), "512 levels of nesting in a value");
}

#[test]
fn chains_of_references() {
    assert_eq!(chain("0", "max(true ? V + 1 : 0, 0)", 1000, "v1000"), ("1000".into(), None));
    for next in [
        "V",
        "abs(V)",
        "try(V, 0)",
        "[for x in [1] : V][0]",
        r#""a%{ if true }${V}%{ endif }""#,
        "true ? 1 : V",
    ] {
        let (_, overrun) = chain("0", next, 6000, "v6000");
        assert_eq!(overrun.unwrap(), "5000 levels of expressions and references");
    }
}

#[test]
fn single_expressions() {
    check(
        r#"
        setproduct(v0, v0, v0) ==> 384 MiB for one value
        format("%999999999s", "") ==> 32 MiB for one string
        format("%.999999999f", 1) ==> 32 MiB for one string
        indent(999999999, "\n") ==> 32 MiB for one string
        replace(join("", v0), "", join("-", v0, v0, v0, v0)) ==> 32 MiB for one string
        1e999999999 ==> 4096 bits for one number
        try(tonumber("1e-999999999"), 0) ==> 4096 bits for one number
        can(templatefile("self.tftpl", {})) ==> 64 nested template files
        jsondecode("${join("", [for x in v0 : "["])}${join("", [for x in v0 : "]"])}") ==> 512 levels of nesting in a value
        [for a in v0 : [for b in v0 : [for c in v0 : 1 if false]]] ==> 20,000,000 evaluation steps
        "#,
        |text| match chain("range(1000)", "", 0, text) {
            (value, Some(limit)) if value == "over" => limit,
            outcome => format!("{outcome:?}"),
        },
    );
}

#[test]
fn yaml_aliases_that_multiply() {
    let levels: String = (0..40).map(|n| format!("a{0}: &a{0} [*a{n}, *a{n}]\\n", n + 1)).collect();
    check_refused(
        chain("", "", 0, &format!(r#"yamldecode("a0: &a0 x\n{levels}")"#)),
        "384 MiB for one value",
    );
}

#[test]
fn a_value_that_is_too_large_spoils_no_other() {
    assert_eq!(chain(r#""ab""#, r#""${V}${V}""#, 40, r#"[v40, upper(v1)][1]"#).0, r#""ABAB""#);
}

#[test]
fn a_quarter_of_a_million_instances_fit() {
    let text = r#"length({ for pair in setproduct(v0, v0) : "${pair[0]}-${pair[1]}" => { name = format("s%d", pair[0]), on = pair[1] > 1 } })"#;
    assert_eq!(chain("range(500)", "", 0, text), ("250000".into(), None));
}
