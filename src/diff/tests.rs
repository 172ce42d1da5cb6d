mod server;

use itertools::Itertools;

use super::{Change, changes};
use crate::{
    diagnostics::Severity::{Error, Information, Warning},
    fixture::Fixture,
};

const COMMON: &str = r#"
#- common.tf
data "coder_workspace" "me" {}
data "coder_workspace_owner" "me" {}
#- disk/main.tf
variable "name" { default = "a" }
resource "terraform_data" "home" { triggers_replace = var.name }
"#;

const SWITCH: &str = "parameter on { name = \"on\"; type = \"bool\"; default = false }; ";

/// `ON` is the value of [`SWITCH`]. `disk NAME { … }` is short for a resource, `START` for the workspace's `start_count`, and `;` for a
/// line end.
fn between(old: &str, new: &str) -> Vec<Change> {
    let [old, new] = [old, new].map(|text| {
        let text = text
            .replace("disk ", "resource \"terraform_data\" ")
            .replace("ON", "data.coder_parameter.on.value")
            .replace("START", "data.coder_workspace.me.start_count");
        let text = text
            .replace("parameter ", "data \"coder_parameter\" ")
            .replace("; ", "\n")
            .replace("{ ", "{\n")
            .replace(" }", "\n}");
        Fixture::template(&(text + COMMON))
    });
    changes(&old.analysis().root, &new.analysis().root, &new.analysis().settings.diagnostics)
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
fn a_persistent_resource_is_destroyed_unless_a_move_keeps_it() {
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
            "error destroyed module.m.home module.m module.m[0]",
        ),
        ("disk a {}", "removed { from = terraform_data.a; lifecycle { destroy = false } }", ""),
        (
            "disk a {}",
            "removed { from = terraform_data.a; lifecycle { destroy = true } }",
            "information destroyed a",
        ),
        ("disk a {}", "removed { from = terraform_data.a }", "error destroyed a"),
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
        (named, &named.replace("x-", "y-"), "error replaced a"),
        (named, &named.replace(".name", ".id"), "error replaced a"),
        (
            named,
            "data coder_workspace it {}; disk a { triggers_replace = format(\"x-%s\", data.coder_workspace.it.name) }",
            "",
        ),
        (named, &ignoring("all"), ""),
        (named, &ignoring("[triggers_replace]"), ""),
        (named, &ignoring("[input]"), "error replaced a"),
        (unknown, &unknown.replace("x-", "y-"), "error replaced a"),
        (unknown, &unknown.replace(".id", ".output"), "warning may-be-replaced a"),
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
        (owned, "", "error destroyed a"),
        (owned, &owned.replace(".name", ".id"), "warning unknown a"),
        ("disk a {}", owned, "warning unknown a"),
        (far, far, ""),
        (far, &far.replace("1.0.0", "2.0.0"), "warning unknown module.far"),
        (&running, &running.replace("1.0.0", "2.0.0"), "information unknown module.far"),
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
    let fixed = |text: &str| text.replace("mutable = true; ", "");
    let matching =
        |regex| parameter(&format!("validation {{ regex = \"{regex}\"; error = \"No.\" }}"));
    let hidden = |count| format!("{SWITCH}{}", parameter(count));
    for (old, new, expected) in [
        ("", &*fixed(&plain), Some((Information, "cannot be changed afterwards"))),
        (
            "",
            &plain.replace("default = 1; ", ""),
            Some((Warning, "until their owner gives a value")),
        ),
        (&plain, "", Some((Information, "is gone"))),
        (&plain, &plain.replace("\"p\"", "\"q\""), Some((Warning, "now named `q`"))),
        (&plain, &plain.replace("parameter p", "parameter q"), None),
        (&plain, &parameter("ephemeral = true"), Some((Warning, "resets its value"))),
        (&plain, &both, Some((Warning, "only its options"))),
        (&both, &parameter(&option(1)), Some((Warning, "no longer offers \"2\""))),
        (&fixed(&both), &fixed(&parameter(&option(1))), Some((Error, "immutable"))),
        (&parameter(&option(1)), &both, None),
        (&both, &both.replace("default = 1", "default = 1; type = \"number\""), None),
        (&plain, &parameter("type = \"number\""), Some((Warning, "is now a `number`"))),
        (&bounded(9), &bounded(5), Some((Warning, "narrower `max`"))),
        (&bounded(5), &bounded(9), None),
        (&bounded(5), &bounded(5).replace("max = ", "monotonic = \"increasing\"; max = "), None),
        (&plain, &matching("^[0-9]+$"), Some((Warning, "narrower `regex`"))),
        (&matching("^[0-9]+$"), &matching("^[0-9a-f]+$"), Some((Information, "another `regex`"))),
        (
            &hidden("icon = \"\""),
            &hidden("count = ON ? 0 : 1"),
            Some((Warning, "from workspaces with `on = true`")),
        ),
    ] {
        let found = between(old, new).into_iter().at_most_one().unwrap();
        assert_eq!(
            found.as_ref().map(|it| it.severity),
            expected.map(|it| it.0),
            "{old} → {new}: {found:?}"
        );
        assert!(
            found.iter().zip(expected).all(|(it, part)| it.message.contains(part.1)),
            "{found:?}"
        );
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

#[test]
fn every_workspace_is_compared() {
    let optional = |name: &str, count: &str| format!("{SWITCH}disk {name} {{ count = {count} }}");
    let behind = |name| {
        format!(
            "variable on {{ type = bool; default = false }}; disk {name} {{ count = var.on ? 1 : 0 }}"
        )
    };
    let text = |rest: &str| {
        format!(
            "parameter t {{ name = \"t\"; default = \"\" }}; locals {{ t = data.coder_parameter.t.value }}; {rest}"
        )
    };
    let revealed = |name| {
        format!(
            "{SWITCH}parameter b {{ count = ON ? 1 : 0; name = \"b\"; type = \"bool\"; default = false }}; \
            disk {name} {{ count = try(data.coder_parameter.b[0].value, false) ? 1 : 0 }}"
        )
    };
    check(&[
        (&optional("a", "ON ? 1 : 0"), &optional("b", "ON ? 1 : 0"), "error destroyed a[0] a b"),
        (&optional("a", "ON ? 1 : 0"), SWITCH, "error destroyed a[0]"),
        (&optional("a", "ON ? 1 : 0"), &optional("a", "ON ? START : 0"), "error lost-on-stop a[0]"),
        (&optional("a", "ON ? 1 : 0"), &optional("a", "!ON ? 0 : 1"), ""),
        (&optional("a", "ON ? START : 0"), SWITCH, ""),
        (&behind("a"), &behind("b"), "error destroyed a[0] a b"),
        (&revealed("a"), &revealed("c"), "error destroyed a[0] a c"),
        (
            &text("disk a {}"),
            &text("disk a { count = local.t == \"x\" ? 0 : 1 }"),
            "error destroyed a",
        ),
        (
            &text("disk a {}"),
            &text("disk a { count = length(local.t) > 9 ? 0 : 1 }"),
            "warning unknown a",
        ),
        (
            &text("disk a { triggers_replace = local.t }"),
            &text("disk a { triggers_replace = lower(local.t) }"),
            "warning unknown a",
        ),
    ]);
    let message = between(&optional("a", "ON ? 1 : 0"), SWITCH).remove(0).message;
    assert!(message.starts_with("workspaces with `on = true` lose"), "{message}");

    let switches = (0..10).map(|it| SWITCH.replace("on", &format!("p{it}"))).join("");
    let any = (0..10).map(|it| format!("data.coder_parameter.p{it}.value")).join(" && ");
    let [old, new] = ["1".to_owned(), format!("{any} ? 0 : 1")]
        .map(|it| format!("{switches}disk a {{ count = {it} }}"));
    check(&[(&old, &new, "warning unknown a[0]")]);
}

#[test]
fn a_push_keeps_the_values_of_variables() {
    let with = |body: &str, value: &str| {
        format!("variable v {{ {body} }}; disk a {{ triggers_replace = {value} }}")
    };
    let old = with("default = \"a\"", "var.v");
    let set = |text: &str, value| format!("{text}; #- terraform.tfvars; v = \"{value}\"; ");
    check(&[
        (&old, &old.replace("\"a\"", "\"b\""), "information variable var.v"),
        (&old, &with("default = \"a\"", "\"a\""), "warning replaced a"),
        (
            &old,
            &old.replace("variable v", "variable w").replace("var.v", "var.w"),
            "warning replaced a",
        ),
        (&old, &set(&old, "b"), "error replaced a"),
        (&set(&old, "b"), &old, ""),
        (
            &old,
            &with("default = 1; type = number", "\"a\""),
            "error variable var.v, warning replaced a",
        ),
        (
            &old,
            &with(
                "default = \"b\"; validation { condition = var.v == \"b\"; error_message = \"No.\" }",
                "var.v",
            ),
            "error variable var.v",
        ),
    ]);
}

#[test]
fn the_type_tells_what_is_lost() {
    let of = |ty: &str, body: &str| format!("resource {ty} a {{ {body} }}");
    let claim = |size| {
        of(
            "kubernetes_persistent_volume_claim",
            &format!("spec {{ resources {{ requests = {{storage = \"{size}\"}} }} }}"),
        )
    };
    let machine = |count| {
        of("hcloud_server", &format!("count = {count}; user_data = coder_agent.main.token"))
    };
    let named = |pet| {
        format!(
            "resource random_pet {pet} {{}}; disk a {{ triggers_replace = random_pet.{pet}.id }}"
        )
    };
    let ignoring = |value| {
        format!("disk a {{ triggers_replace = {value}; lifecycle {{ ignore_changes = all }} }}")
    };
    let freed = |value| format!("disk a {{ triggers_replace = {value} }}");
    let triggered = |it| {
        format!(
            "disk b {{ input = {it} }}; disk a {{ lifecycle {{ replace_triggered_by = [terraform_data.b] }} }}"
        )
    };
    let located =
        |it| format!("provider aws {{ region = \"{it}\" }}; resource aws_ebs_volume a {{}}");
    let name = "data.coder_workspace.me.name";
    check(&[
        (
            &of("docker_volume", "name = \"a\""),
            &of("docker_volume", "name = \"b\""),
            "error replaced docker_volume.a",
        ),
        (&of("hcloud_volume", "name = \"a\""), &of("hcloud_volume", "name = \"b\""), ""),
        (
            &of("docker_volume", "name = \"a\""),
            &of("docker_volume", "name = \"a\"; driver = \"local\""),
            "warning may-be-replaced docker_volume.a",
        ),
        (
            &of("docker_image", "name = \"a\""),
            "provider docker {}",
            "information destroyed docker_image.a",
        ),
        (&of("acme_thing", "name = \"a\""), "provider acme {}", "error destroyed acme_thing.a"),
        (
            &of("acme_thing", "name = \"a\""),
            &of("acme_thing", "name = \"b\""),
            "information may-be-replaced acme_thing.a",
        ),
        (
            &of("acme_volume", "name = \"a\""),
            &of("acme_volume", "name = \"b\""),
            "warning may-be-replaced acme_volume.a",
        ),
        (&claim("900Mi"), &claim("1Gi"), ""),
        (&claim("1Gi"), &claim("1G"), "error replaced kubernetes_persistent_volume_claim.a"),
        (&machine("1"), &machine("START"), "information lost-on-stop hcloud_server.a[0]"),
        (
            &named("a"),
            &named("b"),
            "error replaced a, information destroyed random_pet.a random_pet.a random_pet.b",
        ),
        (
            &named("a"),
            &format!("{}; moved {{ from = random_pet.a; to = random_pet.b }}", named("b")),
            "",
        ),
        (&ignoring("timestamp()"), &freed("timestamp()"), "error replaced a"),
        (&ignoring(name), &freed(name), "warning may-be-replaced a"),
        (&ignoring("1"), &freed("1"), ""),
        (&freed("1"), &freed("2; lifecycle { prevent_destroy = true }"), "error update-fails a"),
        (&triggered(1), &triggered(2), "warning may-be-replaced a"),
        (&located("a"), &located("b"), "warning may-be-replaced aws_ebs_volume.a"),
    ]);
    let message = between(&freed("1"), &freed("2").replace("disk a", "disk b")).remove(0).message;
    assert!(message.ends_with("and the old value of `triggers_replace` too"), "{message}");
}

#[test]
fn a_new_comment_or_a_rating_accepts_a_change() {
    let (comment, disk) = ("# coder-ls-ignore: replaced -- copied; ", |it| {
        format!("disk a {{ triggers_replace = {it} }}")
    });
    let accepted = |it| format!("{comment}{}", disk(it));
    check(&[
        (&disk(1), &accepted(2), "information replaced a"),
        (&accepted(2), &accepted(3), "error replaced a"),
        (&disk(1), &accepted(2).replace("replaced", "destroyed"), "error replaced a"),
        (
            &disk(1),
            &(disk(2) + "; #- .coder-ls.toml; [diagnostics]; replaced = \"warning\"; "),
            "warning replaced a",
        ),
    ]);
}

#[test]
fn a_trigger_that_is_left_out_is_null() {
    let with =
        |it: &str| format!("disk b {{}}; data acme c {{}}; disk a {{ triggers_replace = {it} }}");
    check(&[
        (&with("null"), &with("1"), "error replaced a"),
        (
            &with("\"x-${terraform_data.b.id}\""),
            "disk b {}; data acme c {}; disk a {}",
            "error replaced a",
        ),
        (&with("null"), &with("data.acme.c.value"), "warning may-be-replaced a"),
    ]);
}

#[test]
fn a_supposed_loss_does_not_hide_a_certain_one() {
    let with = |it: &str| {
        format!("{SWITCH}variable v {{ default = \"a\" }}; disk a {{ triggers_replace = {it} }}")
    };
    let both = "parameter b { name = \"b\"; type = \"bool\"; default = false }; ";
    let [old, new] = ["var.v", "ON && data.coder_parameter.b.value ? \"b\" : \"a\""]
        .map(|it| format!("{both}{}", with(it)));
    check(&[(&old, &new, "error replaced a")]);
}

#[test]
fn a_value_that_is_spelt_another_way_replaces_nothing() {
    let volume = |name: &str| format!("resource docker_volume a {{ name = {name} }}");
    let claim = |name: &str| {
        format!("resource kubernetes_persistent_volume_claim a {{ metadata {{ name = {name} }} }}")
    };
    let on = |host: &str| format!("provider docker {{ host = {host} }}; {}", volume("1"));
    let (name, lowered) = ("data.coder_workspace.me.name", "lower(data.coder_workspace.me.name)");
    check(&[
        (
            &volume("lower(data.coder_workspace.me.owner)"),
            &volume("lower(data.coder_workspace_owner.me.name)"),
            "",
        ),
        (&volume("data.coder_workspace.me.owner"), &volume(name), "error replaced docker_volume.a"),
        (&claim(name), &claim(lowered), ""),
        (&claim(lowered), &claim(name), "error replaced kubernetes_persistent_volume_claim.a"),
        (&volume(name), &volume(lowered), "error replaced docker_volume.a"),
        (&on("null"), &on("\"unix:///var/run/docker.sock\""), ""),
        (&on("null"), &on("\"ssh://far\""), "warning may-be-replaced docker_volume.a"),
    ]);
}

#[test]
fn a_name_that_the_provider_replaced_keeps_its_value() {
    let disk = |value: &str| format!("disk a {{ triggers_replace = {value} }}; ");
    let owner = |name: &str| disk(&format!("data.coder_workspace_owner.me.{name}"));
    for (old, new) in [
        ("owner", "name"),
        ("owner_id", "id"),
        ("owner_email", "email"),
        ("owner_name", "full_name"),
        ("owner_groups", "groups"),
        ("owner_session_token", "session_token"),
        ("owner_oidc_access_token", "oidc_access_token"),
    ] {
        check(&[(&disk(&format!("data.coder_workspace.me.{old}")), &owner(new), "")]);
    }
    let token = |ty: &str| {
        format!("data {ty} a {{ id = \"a\" }}; {}", disk(&format!("data.{ty}.a.access_token")))
    };
    check(&[
        (&token("coder_git_auth"), &token("coder_external_auth"), ""),
        (&disk("data.coder_workspace.me.owner_name"), &owner("name"), "error replaced a"),
    ]);
}

#[test]
fn a_parameter_that_is_set_is_the_stored_value() {
    let with = |body: &str, value: u8| {
        format!(
            "parameter n {{ name = \"n\"; type = \"number\"; default = 1; {body} }}; \
            disk a {{ count = data.coder_parameter.n.value }}; #- .coder-ls.toml; [parameters]; n = {value}; "
        )
    };
    let (mutable, bounded) = ("mutable = true", "validation { max = 2 }");
    check(&[
        (&with(mutable, 2), &with(bounded, 2), ""),
        (&with(mutable, 3), &with(bounded, 3), "error parameter data.coder_parameter.n"),
        (
            &with(mutable, 2),
            &with("mutable = true; ephemeral = true", 2),
            "error destroyed a[1], warning parameter data.coder_parameter.n",
        ),
    ]);
}

#[test]
fn what_only_some_workspaces_would_notice_is_no_all_clear() {
    let with = |it: &str| {
        let value = it.replace("ME", "data.coder_workspace.me");
        format!(
            "disk a {{ triggers_replace = {} }}",
            value.replace("OWNER", "data.coder_workspace_owner.me")
        )
    };
    let variable = |it: &str| format!("variable v {{ default = 1; {it} }}");
    let validated = variable("validation { condition = var.v < 9; error_message = \"No.\" }");
    check(&[
        (&with("ME.name"), &with("substr(ME.name, 0, 20)"), "error replaced a"),
        (&with("ME.name"), &with("substr(ME.name, 0, 32)"), ""),
        (&with("substr(ME.id, 0, 8)"), &with("substr(OWNER.id, 0, 8)"), "error replaced a"),
        (&with("OWNER.email"), &with("split(\"@\", OWNER.email)[0]"), "error replaced a"),
        (&with("1"), &with("OWNER.name == \"bob\" ? 2 : 1"), "warning unknown a"),
        (&variable("type = number"), &validated, "information variable var.v"),
        (&validated, &variable("type = number"), ""),
    ]);
}

#[test]
fn a_provider_is_needed_while_a_state_names_it() {
    let far = "module far { source = \"a/b/c\"; count = START }; ";
    let docker =
        "terraform { required_providers { docker = { source = \"kreuzwerker/docker\" } } }; ";
    let (source, running) = ("data acme a {}", "data acme a { count = START }");
    check(&[
        (source, "", "error update-fails data.acme.a"),
        (source, "terraform { required_providers { acme = {} } }", ""),
        (running, "", ""),
        // The old version could not be pushed, so no state names `hashicorp/docker`.
        ("data docker_network a {}", &format!("{docker}data docker_network a {{}}"), ""),
        (
            &format!("{docker}data docker_network a {{}}"),
            "",
            "error update-fails data.docker_network.a",
        ),
        (&format!("{far}{source}"), far, "warning update-fails data.acme.a"),
        (
            &format!("{SWITCH}data acme a {{ count = ON ? 1 : 0 }}"),
            SWITCH,
            "warning update-fails data.acme.a",
        ),
    ]);
}

/// In the values, `NAME`, `ID` and `USER` are the workspace's name and id and its owner's name.
#[track_caller]
fn check_values(template: &str, cases: &[(&str, &str, &str)]) {
    for (old, new, expected) in cases {
        let [old, new] = [old, new].map(|it| {
            template
                .replace("VALUE", it)
                .replace("NAME", "data.coder_workspace.me.name")
                .replace("ID", "data.coder_workspace.me.id")
                .replace("USER", "data.coder_workspace_owner.me.name")
        });
        check(&[(&old, &new, expected)]);
    }
}

#[test]
fn a_dynamically_typed_argument_keeps_its_type() {
    let retyped = [
        ("1", r#""1""#),
        ("true", r#""true""#),
        ("[1]", "tolist([1])"),
        ("tolist([1])", "toset([1])"),
        ("{a = 1}", "tomap({a = 1})"),
        ("[NAME, 1]", r#"[NAME, "1"]"#),
        (r#"["a,b"]"#, r#"["a", "b"]"#),
        ("null", "{}"),
    ];
    let all = |expected| retyped.map(|(old, new)| (old, new, expected));
    let (direct, triggered) = (
        "disk a { triggers_replace = VALUE }",
        "disk b { input = VALUE }; disk a { lifecycle { replace_triggered_by = [terraform_data.b] } }",
    );
    check_values(direct, &all("error replaced a"));
    check_values(direct, &[("1", "1.0", ""), ("1", "sensitive(1)", "")]);
    check_values(triggered, &all("warning may-be-replaced a"));
    check_values(
        triggered,
        &[("1", "sensitive(1)", "warning may-be-replaced a"), ("1", "1.0", "")],
    );
    check_values(
        "disk b { input = VALUE }; disk a { triggers_replace = terraform_data.b.output }",
        &[("1", r#""1""#, "warning may-be-replaced a"), ("1", "2", "warning may-be-replaced a")],
    );
    check_values(
        &format!("{SWITCH}{direct}"),
        &[("{true = 1, false = 2}[ON]", r#"{true = "1", false = 2}[ON]"#, "error replaced a")],
    );
    for (value, expected) in
        [("var.v", ""), ("jsonencode(var.v)", "error replaced docker_volume.a")]
    {
        let variable = "variable v { type = VALUE; default = 1 }";
        check_values(
            &format!("{variable}; resource docker_volume a {{ name = {value} }}"),
            &[("number", "string", expected)],
        );
    }
    check_values("resource random_pet a { keepers = {k = VALUE} }", &[("1", r#""1""#, "")]);
    check_values(
        "disk b {}; resource docker_volume a { name = VALUE }",
        &[
            ("1", r#""1""#, ""),
            (
                "md5(jsonencode([terraform_data.b.id, 1]))",
                r#"md5(jsonencode([terraform_data.b.id, "1"]))"#,
                "warning may-be-replaced docker_volume.a",
            ),
        ],
    );
}

#[test]
fn equal_samples_prove_nothing() {
    let unproven = [
        ("NAME", r#"replace(NAME, "x", "y")"#),
        (r#"replace(USER, "--", "-")"#, r#"replace(USER, "--", "_")"#),
        ("ID", r#"trimprefix(ID, "0")"#),
    ];
    for template in [
        "disk a { triggers_replace = VALUE }",
        "locals { all = {v = VALUE} }; disk a { triggers_replace = local.all.v }",
        "data acme b { name = VALUE }; disk a { triggers_replace = data.acme.b.id }",
    ] {
        check_values(template, &unproven.map(|(old, new)| (old, new, "warning unknown a")));
    }
    for (template, expected) in [
        (
            "disk a { for_each = {j = 1, k = VALUE}; triggers_replace = each.value }",
            "warning unknown a[\"k\"]",
        ),
        (
            "resource docker_volume a { dynamic labels { for_each = [VALUE]; content { value = labels.value } } }",
            "warning unknown docker_volume.a",
        ),
        (
            "resource kubernetes_persistent_volume_claim a { metadata { name = lower(VALUE) } }",
            "warning unknown kubernetes_persistent_volume_claim.a",
        ),
        ("module m { source = \"./disk\"; name = VALUE }", "warning unknown module.m.home"),
        (
            "resource random_pet b { keepers = {k = VALUE} }; disk a { triggers_replace = random_pet.b.id }",
            "warning may-be-replaced a, information unknown random_pet.b",
        ),
        ("disk a { input = VALUE }", ""),
        (
            "disk a { count = USER == \"bob\" ? 1 : 0; triggers_replace = VALUE }",
            "warning may-be-replaced a",
        ),
    ] {
        check_values(template, &[(unproven[0].0, unproven[0].1, expected)]);
    }
}

#[test]
fn a_resource_that_the_sample_workspace_lacks_is_compared() {
    check_values(
        r#"disk a { count = USER == "bob" ? 1 : 0; triggers_replace = VALUE }"#,
        &[("1", "2", "error replaced a"), ("NAME", r#""${NAME}""#, "")],
    );
}

#[test]
fn a_refactoring_of_a_name_changes_nothing() {
    let plain = r#""c-${USER}-${NAME}""#;
    check_values(
        r#"locals { tail = "${USER}-${NAME}"; all = {name = "c-${local.tail}", other = ID} }; disk a { triggers_replace = VALUE }"#,
        &[
            (plain, r#""c-${local.tail}""#, ""),
            (plain, "local.all.name", ""),
            (plain, r#"local.all["name"]"#, ""),
            (plain, r#"format("%s-%s-%s", "c", USER, NAME)"#, ""),
            (plain, r#"join("-", ["c", USER, NAME])"#, ""),
            (plain, r#"substr("c-${local.tail}", 0, 67)"#, ""),
            (r#"lower("C-${USER}-${ID}")"#, r#""c-${lower(USER)}-${ID}""#, ""),
            ("[for a in [NAME] : upper(a)]", "[for b in [NAME] : upper(b)]", ""),
            ("{a = NAME, b = 1}", "merge({b = 1, a = ID}, {a = NAME})", ""),
            (r#"replace(local.tail, "x", "y")"#, r#"replace("${USER}-${NAME}", "x", "y")"#, ""),
        ],
    );
    check_values(
        "disk a { for_each = VALUE; triggers_replace = each.value }",
        &[("{j = NAME}", "{j = NAME, k = ID}", "")],
    );
}

#[test]
fn the_worst_outcome_under_any_inputs_is_reported() {
    let on = |text: &str| format!("{SWITCH}{text}");
    let text = |rest: &str| format!("parameter t {{ name = \"t\"; default = \"\" }}; {rest}");
    let rebuilt = on("disk a { triggers_replace = ON ? \"a\" : timestamp() }");
    let triggered = |it| {
        on(&format!(
            "disk b {{ input = ON ? {it} : 0 }}; disk a {{ lifecycle {{ replace_triggered_by = [terraform_data.b] }} }}"
        ))
    };
    let cascading = |it| {
        on(&format!(
            "parameter x {{ name = \"x\"; type = \"bool\"; default = false }}; \
            resource random_pet b {{ keepers = {{k = ON ? {it} : 0}} }}; \
            disk a {{ count = data.coder_parameter.x.value ? 1 : 0; triggers_replace = random_pet.b.id }}"
        ))
    };
    let hidden = |body: &str| on(&format!("parameter p {{ name = \"p\"; default = 1; {body} }}"));
    check(&[
        (&rebuilt, SWITCH, "error destroyed a"),
        (
            &on("disk a { count = 1; triggers_replace = 1 }"),
            &on("# coder-ls-ignore: replaced; disk a { count = ON ? 0 : 1; triggers_replace = 2 }"),
            "error destroyed a[0]",
        ),
        (
            &text("resource docker_volume a { count = 1 }"),
            &text(
                "resource docker_volume a { count = length(data.coder_parameter.t.value) > 9 ? 0 : 1; driver = \"local\" }",
            ),
            "warning may-be-replaced docker_volume.a[0], warning unknown docker_volume.a[0]",
        ),
        (
            &text("disk a { triggers_replace = \"a${data.coder_parameter.t.value}\" }"),
            &text(
                "# coder-ls-ignore: replaced; disk a { triggers_replace = \"b${data.coder_parameter.t.value}\" }",
            ),
            "information replaced a",
        ),
        (
            "data acme b {}; disk a { count = 1; triggers_replace = 1 }",
            "data acme b {}; disk a { count = data.acme.b.n; triggers_replace = 2 }",
            "error replaced a[0]",
        ),
        (&triggered(1), &triggered(2), "warning may-be-replaced a"),
        (&cascading(1), &cascading(2), "error replaced a[0], information replaced random_pet.b"),
        (
            &hidden("icon = \"\""),
            &hidden("count = ON ? 1 : 0; type = \"number\""),
            "error parameter data.coder_parameter.p[0]",
        ),
    ]);
}

#[test]
fn a_changed_input_of_a_module_that_is_not_downloaded_is_unknown() {
    let call = |name: &str| format!("module far {{ source = \"a/b/c\"; name = {name} }}");
    let name = "data.coder_workspace.me.name";
    check(&[
        (&call(name), &call(&format!("\"${{{name}}}\"")), ""),
        (
            &call(name),
            &call(&format!("replace({name}, \"_\", \"\")")),
            "warning unknown module.far",
        ),
    ]);
}
