use expect_test::{Expect, expect};

use super::render;
use crate::{fixture::Fixture, ide::tests::Cursors};

fn shown(fixture: &Fixture, address: &str) -> String {
    match render(&fixture.analysis().root, address) {
        Ok(it) => it.notes.iter().fold(it.text + "\n", |all, note| format!("{all}note: {note}\n")),
        Err(refusal) => format!("refused: {refusal}\n"),
    }
}

#[track_caller]
fn check(addresses: &[&str], text: &str, expected: Expect) {
    let fixture = Cursors::new(text).fixture;
    expected.assert_eq(&addresses.iter().map(|it| shown(&fixture, it)).collect::<String>());
}

#[test]
fn unknown_parts_are_named_and_secret_ones_masked() {
    let text = r#"
        data "coder_workspace" "me" {}
        variable "token" {
          default   = "hunter2"
          sensitive = true
        }
        locals {
          inner = "login ${var.token} ${data.coder_workspace.me.name}"
          lines = [local.inner, base64encode(local.inner), base64encode("known"), upper(var.token)]
        }
        script a script = join("\n", local.lines)
        script b script = templatefile("b.sh", { token = var.token, port = 80 })
        script c script = "%{if data.coder_workspace.me.name == "a"}one%{endif} two"
        script d script = sensitive("all of it")
        #- b.sh
        serve ${port} ${token} $${HOME}"#;
    check(
        &["coder_script.a", "coder_script.b", "coder_script.c", "coder_script.d"],
        text,
        expect![[r#"
            login ‹sensitive› ‹unknown: data.coder_workspace.me.name›
            ‹Base64 of: login ‹sensitive› ‹unknown: data.coder_workspace.me.name››
            a25vd24=
            ‹sensitive›
            note: `data.coder_workspace.me.name` differs between workspaces
            note: with variable `token` at its default
            serve 80 ‹sensitive› ${HOME}
            note: with variable `token` at its default
            ‹unknown: data.coder_workspace.me.name› two
            note: `data.coder_workspace.me.name` differs between workspaces
            ‹sensitive›
        "#]],
    );
}

#[test]
fn an_address_is_completed_or_refused_with_the_reason() {
    let text = r#"
        script one count = 1; script = "only ${count.index}"
        script two for_each = toset(["a", "b"]); script = each.key
        script off count = 0; script = "never"
        script broken script = lower(1, 2)
        module "far" { source = "example.com/a/b/c" }"#;
    let addresses = [
        "coder_script.one",
        "coder_script.two",
        "coder_script.two[\"b\"]",
        "coder_script.brokn",
        "coder_script.broken",
        "coder_script.off",
        "coder_agent.main.startup_script",
        "module.far.coder_script.a",
    ];
    check(
        &addresses,
        text,
        expect![[r#"
            only 0
            refused: `coder_script.two` has several instances; name one of `coder_script.two["a"]`, `coder_script.two["b"]`
            b
            refused: there is no script `coder_script.brokn`; did you mean `coder_script.broken`?
            refused: `coder_script.broken` cannot be rendered: `lower` does not take 2 arguments; write `lower(text)`
            refused: `coder_script.off` is switched off: `count = 0` gives no instance
            refused: there is no script `coder_agent.main.startup_script`; there are `coder_script.one[0]`, `coder_script.two["a"]`, `coder_script.two["b"]`, `coder_script.broken`
            refused: `module.far.coder_script.a` is unknown, because `module.far` is not installed
        "#]],
    );
}

#[test]
fn a_file_that_is_no_template_is_refused() {
    let text = r#"
        script binary script = templatefile("binary", {})
        script huge script = templatefile("huge", {})
        script cycle script = templatefile("cycle.sh", {})
        #- cycle.sh
        ${templatefile("cycle.sh", {})}"#;
    let fixture = Cursors::new(text).fixture;
    fixture.write("binary", b"\x7fELF\xff\xfe${");
    fixture.write("huge", "a".repeat(17 << 20));
    let all = ["binary", "huge", "cycle"].map(|it| shown(&fixture, &format!("coder_script.{it}")));
    expect![[r#"
        refused: `coder_script.binary` cannot be rendered: in `templatefile()`, the file is not UTF-8
        ‹unknown: templatefile("huge", {})›
        note: `templatefile("huge", {})` reads a path that is over the limit of 16 MiB
        ‹unknown: templatefile(…›
        note: `templatefile(…` is over a limit
    "#]].assert_eq(&all.concat());
}

#[test]
fn an_unknown_text_that_doubles_without_end_is_one_hole() {
    let doubled =
        (1..60).map(|it| format!("a{it} = \"${{local.a{0}}} ${{local.a{0}}}\"\n", it - 1));
    let text = format!(
        "locals {{\na0 = \"a ${{uuid()}}\"\n{}}}\nscript a script = local.a59",
        doubled.collect::<String>()
    );
    check(
        &["coder_script.a"],
        &text,
        expect![[r#"
        ‹unknown: local.a59›
        note: `local.a59` is over a limit
    "#]],
    );
}

#[test]
fn no_value_of_a_masked_parameter_is_shown() {
    let text = r#"
        data "coder_parameter" "§token" {
          name    = "token"
          default = "SECRET1"
          styling = jsonencode({ mask_input = true })
          validation {
            regex = "^[a-z]+$"
            error = "Letters."
          }
        }
        data "coder_workspace_preset" "§team" {
          name       = "team"
          parameters = { token = "SECRET2" }
        }
        locals {
          §all = [
            data.coder_parameter.token.§value,
            data.coder_parameter.token.§default,
            data.coder_workspace_preset.team.parameters.§token,
          ]
        }
        script a script = join(" ", local.all)
    "#;
    let hovers = Cursors::new(text).answers(crate::ide::hover::tests::answer);
    let mut fixture = Cursors::new(text).fixture;
    let messages = fixture.diagnostics().into_iter().map(|it| it.message).collect::<Vec<_>>();
    assert_eq!(messages.len(), 2, "{messages:?}");
    let by_default = shown(&fixture, "coder_script.a");
    fixture.settings.preset = Some("team".into());
    let all = [hovers, messages.concat(), by_default, shown(&fixture, "coder_script.a")];
    assert!(all.iter().all(|it| it.contains("sensitive") && !it.contains("SECRET")), "{all:#?}");
}
