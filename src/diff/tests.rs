use itertools::Itertools;

use super::{Change, changes};
use crate::fixture::Fixture;

const COMMON: &str = r#"
#- common.tf
data "coder_workspace" "me" {}
data "coder_workspace_owner" "me" {}
#- disk/main.tf
variable "name" { default = "a" }
resource "terraform_data" "home" { triggers_replace = var.name }
"#;

/// `disk NAME { … }` is short for a resource, `START` for the workspace's `start_count`, and `;` for a
/// line end.
fn between(old: &str, new: &str) -> Vec<Change> {
    let [old, new] = [old, new].map(|text| {
        let text = text
            .replace("disk ", "resource \"terraform_data\" ")
            .replace("START", "data.coder_workspace.me.start_count");
        let text = text
            .replace("parameter ", "data \"coder_parameter\" ")
            .replace("; ", "\n")
            .replace("{ ", "{\n")
            .replace(" }", "\n}");
        Fixture::template(&(text + COMMON))
    });
    changes(&old.analysis().root, &new.analysis().root)
}

#[test]
fn a_second_rename_goes_on_from_the_first() {
    let first = "moved { from = terraform_data.a; to = terraform_data.b }; ";
    let [second, back] =
        ["c", "a"].map(|it| between("disk \"a\" {}", &format!("{first}disk \"{it}\" {{}}")));
    assert!(
        second[0].message.contains("from `terraform_data.b` to `terraform_data.c`"),
        "{second:?}"
    );
    // `invalid-move` has the fix, which turns the first move round.
    assert_eq!(back[0].moved, None);
}

#[track_caller]
fn check(cases: &[(&str, &str, &str)]) {
    for (old, new, expected) in cases {
        let told = between(old, new).into_iter().map(|it| {
            let moved = it
                .moved
                .iter()
                .flat_map(|it| it.lines())
                .filter_map(|it| Some(it.split_once("= ")?.1));
            [format!("{} {} {}", it.severity, it.kind, it.address)]
                .into_iter()
                .chain(moved.map(Into::into))
                .join(" ")
        });
        assert_eq!({ told }.join(", ").replace("terraform_data.", ""), *expected, "{old} → {new}");
    }
}

#[test]
fn a_lasting_resource_is_destroyed_unless_a_move_keeps_it() {
    let call = "module m { source = \"./disk\" }";
    check(&[
        ("disk a {}", "", "error destroyed a"),
        ("disk a {}", "disk b {}", "error destroyed a a b"),
        ("disk a {}", "disk b {}; disk c {}", "error destroyed a"),
        ("disk a { input = 1 }", "disk b {}; disk c { input = 1 }", "error destroyed a a c"),
        ("disk a {}", "disk b { count = START }", "error destroyed a"),
        ("disk a {}", "disk b {}; moved { from = terraform_data.a; to = terraform_data.b }", ""),
        ("disk a {}", "disk a { count = 1 }", ""),
        ("disk a { count = 2 }", "disk a {}", "error destroyed a[1]"),
        (
            "disk a { count = 2 }",
            "disk b { count = 2 }",
            "error destroyed a[0] a b, error destroyed a[1] a b",
        ),
        ("disk a {}", "disk a { for_each = toset([\"k\"]) }", "error destroyed a a a[\"k\"]"),
        ("disk a {}", "disk a { count = START }", "error lost-on-stop a"),
        ("disk a { count = START }", "", ""),
        ("disk home {}", call, "error destroyed home home module.m.home"),
        (
            call,
            &call.replace("module m", "module n"),
            "error destroyed module.m.home module.m module.n",
        ),
        (
            call,
            &call.replace("{ ", "{ count = 1; "),
            "warning destroyed module.m.home module.m module.m[0]",
        ),
        ("disk a {}", "removed { from = terraform_data.a; lifecycle { destroy = false } }", ""),
        (
            "disk a {}",
            "removed { from = terraform_data.a; lifecycle { destroy = true } }",
            "error destroyed a",
        ),
        ("disk a {}", "removed { from = terraform_data.a }", "warning destroyed a"),
    ]);
}

#[test]
fn a_workspace_keeps_its_parameters_and_may_have_a_preset() {
    let with = |default, more| {
        format!(
            "parameter n {{ name = \"n\"; default = {default} }}; disk a {{ count = {more}data.coder_parameter.n.value }}; \
             data coder_workspace_preset big {{ name = \"big\"; parameters = {{n = 2}} }}"
        )
    };
    check(&[
        (&with(1, ""), &with(0, ""), ""),
        (&with(1, ""), &with(1, "1 + 0 * "), "error destroyed a[1]"),
    ]);
}

#[test]
fn arguments_are_compared_by_what_they_come_to() {
    let named = "disk a { triggers_replace = \"x-${data.coder_workspace.me.name}\" }";
    let unknown = "disk b {}; disk a { triggers_replace = \"x-${terraform_data.b.id}\" }";
    let ignoring = |list| {
        format!("disk a {{ triggers_replace = 2; lifecycle {{ ignore_changes = {list} }} }}")
    };
    check(&[
        (named, &named.replace("x-", "y-"), "warning may-be-replaced a"),
        (named, &named.replace(".name", ".id"), "warning may-be-replaced a"),
        (
            named,
            "data coder_workspace it {}; disk a { triggers_replace = format(\"x-%s\", data.coder_workspace.it.name) }",
            "",
        ),
        (named, &ignoring("all"), ""),
        (named, &ignoring("[triggers_replace]"), ""),
        (named, &ignoring("[input]"), "warning may-be-replaced a"),
        (unknown, &unknown.replace("x-", "y-"), "warning may-be-replaced a"),
        (
            unknown,
            "disk b {}; locals { id = terraform_data.b.id; x = \"x\" }; disk a { triggers_replace = \"${local.x}-${local.id}\" }",
            "",
        ),
    ]);
}

#[test]
fn what_cannot_be_compared_is_named() {
    let owned = "disk a { for_each = toset([data.coder_workspace_owner.me.name]) }";
    let far = "module far { source = \"a/b/c\"; version = \"1.0.0\" }";
    let running = far.replace("{ ", "{ count = START; ");
    check(&[
        (owned, owned, ""),
        (owned, "", "warning destroyed a"),
        (owned, &owned.replace(".name", ".id"), "information unknown a"),
        ("disk a {}", owned, "information unknown a"),
        (far, far, ""),
        (far, &far.replace("1.0.0", "2.0.0"), "information unknown module.far"),
        (&running, &running.replace("1.0.0", "2.0.0"), ""),
        ("disk a {} }", "", "warning unknown main.tf"),
    ]);
}

#[test]
fn a_parameter_can_block_an_update() {
    let parameter =
        |body: &str| format!("parameter p {{ name = \"p\"; mutable = true; default = 1; {body} }}");
    let option = |value| format!("option {{ name = {value}; value = {value} }}");
    let (plain, both) =
        (parameter("icon = \"\""), parameter(&format!("{}; {}", option(1), option(2))));
    let bounded = |max| parameter(&format!("type = \"number\"; validation {{ max = {max} }}"));
    for (old, new, expected) in [
        ("", &*plain, None),
        ("", &plain.replace("mutable = true; ", ""), Some("cannot be changed afterwards")),
        ("", &plain.replace("default = 1; ", ""), Some("until their owner gives a value")),
        (&plain, &plain.replace("\"p\"", "\"q\""), Some("was named `p`")),
        (&plain, &plain.replace("parameter p", "parameter q"), None),
        (&plain, &parameter("ephemeral = true"), Some("resets its value")),
        (&plain, &both, Some("only its options")),
        (&both, &parameter(&option(1)), Some("no longer offers \"2\"")),
        (&parameter(&option(1)), &both, None),
        (&bounded(9), &bounded(5), Some("narrower `max`")),
        (&bounded(5), &bounded(9), None),
    ] {
        let found = between(old, new).into_iter().map(|it| it.message).at_most_one().unwrap();
        assert_eq!(found.is_some(), expected.is_some(), "{old} → {new}: {found:?}");
        assert!(found.iter().zip(expected).all(|(it, part)| it.contains(part)), "{found:?}");
    }
}

#[test]
fn scripts_that_come_and_go_are_information() {
    let script = |name| {
        format!(
            "resource coder_script {name} {{ agent_id = coder_agent.main.id; run_on_start = true }}"
        )
    };
    check(&[(
        &script("a"),
        &script("b"),
        "information order coder_script.b, information order coder_script.a",
    )]);
}
