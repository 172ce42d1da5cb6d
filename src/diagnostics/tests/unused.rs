//! Unused declarations, and how sure their removal is.

use expect_test::expect;
use itertools::Itertools;

use super::successors::fixed;
use crate::fixture::{Fixture, PROVIDER, UNUSED};

fn template(text: &str) -> Fixture {
    let fixture = Fixture::template(&(text.replace("; ", "\n") + "\n")).showing_unused();
    fixture.write("provider.tf", PROVIDER);
    fixture
}

/// Lists the unused names, with `!` for a certain fix and `?` for a suggestion.
fn unused(fixture: &Fixture) -> String {
    let found = fixture.diagnostics().into_iter().filter(|it| UNUSED.contains(&it.code));
    let mark = |is_certain| if is_certain { "!" } else { "?" };
    let mut marked = found.map(|it| {
        let best = it.fixes.iter().map(|it| it.is_certain).max();
        format!("{}{}", it.span.text(), best.map_or("", mark))
    });
    marked.join(" ")
}

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        assert_eq!(unused(&template(text)), *expected, "{text}");
    }
}

#[test]
fn a_variable_goes_only_if_nothing_can_miss_it() {
    let with = |rest: &str| format!("variable a {{ default = 1 }}; {rest}");
    let validated = |condition: &str| {
        format!(
            "variable b {{; default = 1; validation {{; condition = {condition}; error_message = \"No.\"; }}; }}"
        )
    };
    let call = |body: &str| {
        format!("module m {{; source = \"./m\"; {body}; }}; #- m/main.tf; {}", with(""))
    };
    check(&[
        (&with(""), "a!"),
        (&with("output o { value = var.a }"), ""),
        ("variable a {}", "a?"),
        (&validated("var.b > 0"), "b?"),
        (&with(&validated("var.b >= var.a")), ""),
        (&with("#- env/prod.tfvars; a = 2"), "a"),
        (&with("#- .coder-ls.toml; [variables]; a = 2"), "a"),
        (&with("#- tests/a.tftest.hcl; run r {; variables { a = 2 }; }"), "a"),
        (&with("#- override.tf; variable a { default = 2 }"), "a"),
        (&call(""), "a?"),
        (&call("a = 2"), "a"),
    ]);
    assert_eq!(unused(&Fixture::new("variable a { default = 1 }\n").showing_unused()), "a?");
}

#[test]
fn a_use_counts_wherever_it_is_written() {
    let with = |rest: &str| format!("locals {{ a = 1 }}; {rest}");
    let output = "output o { value = local.a }";
    check(&[
        (&with(""), "a!"),
        (&with(&format!("{output}; #- override.tf; output o {{ value = 1 }}")), ""),
        (&with(&format!("#- o.tf; {output}; #- o.tofu; output o {{ value = 1 }}")), ""),
        (&with(r#"#- o.tf.json; {"output": {"o": {"value": "${local.a}"}}}"#), ""),
        (
            &with(
                "#- a.tftest.hcl; run r {; assert {; condition = local.a == 1; error_message = \"No.\"; }; }",
            ),
            "",
        ),
        (&with("output o { value = local.aa }"), ""),
        (&with("output o {"), ""),
        (&with(&format!("; # {output}")), "a?"),
        ("locals {; # Why.; a = 1; }", "a?"),
        ("locals {; a = true ? true : tobool(\"No.\"); }", "a?"),
        ("locals {; # tflint-ignore: terraform_unused_declarations; a = 1; }", ""),
    ]);
}

#[test]
fn a_data_source_that_acts_is_not_unused() {
    let condition = "lifecycle {; postcondition {; condition = self.name != \"\"; error_message = \"No.\"; }; }";
    let old = "data coder_workspace w {}; output o { value = data.coder_workspace.w.owner }";
    check(&[
        ("data coder_workspace me {}", "me!"),
        ("data aws_ami a {}; resource aws_vpc v {}", "a?"),
        ("data aws_ami a {}", "a"),
        (&format!("data coder_workspace me {{; {condition}; }}"), ""),
        (&format!("data coder_workspace_owner me {{}}; {old}"), ""),
        ("check c {; data aws_ami a {}; }", ""),
        ("data external e {}; data http h {}; data coder_of_tomorrow t {}", ""),
        ("data coder_script_order o {}; data coder_parameter p { name = \"p\" }", ""),
        ("data coder_task t {}; data coder_external_auth a { id = \"a\" }", ""),
        ("data coder_workspace_tags t {}; data coder_workspace_preset p { name = \"p\" }", ""),
    ]);
}

#[cfg(unix)]
#[test]
fn a_file_that_modules_share_keeps_its_declarations() {
    let fixture = template("#- shared/a.tf; locals { a = 1 }");
    std::os::unix::fs::symlink("shared/a.tf", fixture.folder.join("a.tf")).unwrap();
    assert_eq!(unused(&fixture), "a a?");
}

#[test]
fn a_removal_keeps_the_file_formatted() {
    let fixture = template(
        r#"variable "a" {
  default = 1
}

locals {
  first = var.a
  b     = 2
  third = 3
}

locals {
  c = 1
  d = 2
}

output "o" {
  value = local.b
}"#,
    );
    expect![[r#"
        locals {
          b = 2
        }

        output "o" {
          value = local.b
        }
    "#]]
    .assert_eq(&fixed(&fixture));
}
