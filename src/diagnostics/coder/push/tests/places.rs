//! Where faults are shown, and where they are not looked for.

use itertools::Itertools;

use super::{parameters::parameter, resources::on_agent, summary, template};
use crate::fixture::Fixture;

const EDITOR: &str = r#"variable "slug" { default = "ide" }
resource "coder_app" "ide" { slug = var.slug }"#;

/// The text under the only diagnostic, then that under each related place.
fn places(fixture: &Fixture) -> Vec<String> {
    let found = fixture.diagnostics().into_iter().exactly_one().unwrap();
    let spans = [&found.span].into_iter().chain(found.related.iter().map(|it| &it.span));
    spans.map(|it| it.text().to_owned()).collect()
}

#[test]
fn a_module_that_is_called_twice_points_at_both_calls() {
    let calls = r#"module "a" { source = "./m" }; module "b" { source = "./m" }"#;
    let fixture = template(&format!("{calls}; #- m/main.tf; {EDITOR}"));
    assert_eq!(places(&fixture), ["var.slug", "a", r#"ide"#, "b"]);
}

#[test]
fn a_fault_in_a_downloaded_module_is_shown_at_the_call() {
    let manifest = r#"{"Modules": [{"Key": "editor", "Source": "example.com/a/b/c", "Version": "1.0.0", "Dir": ".terraform/modules/editor"}]}"#;
    let fixture = template(&format!(
        r#"{}module "editor" {{; source = "example.com/a/b/c"; version = "1.0.0"; }}
#- .terraform/modules/modules.json; {manifest}; #- .terraform/modules/editor/main.tf; {EDITOR}"#,
        on_agent("coder_app", "own", r#"slug = lower("IDE")"#)
    ));
    assert_eq!(places(&fixture), ["editor", "var.slug", r#"lower("IDE")"#, "ide"]);
}

#[test]
fn a_clash_under_one_choice_is_a_warning() {
    let app = |label| {
        let count = format!(r#"contains(jsondecode(data.coder_parameter.label.value), "{label}")"#);
        on_agent("coder_app", label, &format!(r#"slug = "ide"; count = {count} ? 1 : 0"#))
    };
    let options = super::parameters::options(&[r#""a""#, r#""b""#, r#""c""#]);
    let form =
        format!(r#"type = "list(string)"; form_type = "multi-select"; default = "[]"; {options}"#);
    let found = summary(&template(&(parameter(&form) + &app("a") + &app("c"))).diagnostics());
    let expected = r#"warning: fails-with-choice: if a user picks ["a", "c"] for `p`, `coder_app.a[0]` has the slug "ide" too, so the workspace's build fails"#;
    assert!(found.starts_with(expected), "{found}");
}

#[test]
fn a_form_that_depends_on_a_choice_is_checked_under_it() {
    let options = super::parameters::options(&[r#""true""#, "data.coder_parameter.q.value"]);
    let switch = r#"data "coder_parameter" "q" {; name = "q"; type = "bool"; default = false; }"#;
    let found = summary(&template(&(parameter(&options) + switch)).diagnostics());
    assert!(found.contains(r#"picks "true" for `q`, an earlier `option`"#), "{found}");
}

#[test]
fn a_module_alone_gets_what_holds_for_any_caller() {
    Fixture::new(
        r#"
        variable "id" {}
        variable "slug" { default = "Not a slug" }
        resource "coder_app" "a" { slug = var.slug }
        resource "coder_app" "b" { slug = "B" }
        #                                 ^^^ error: invalid-provider-value
        resource "coder_metadata" "m" { resource_id = var.id }
        data "coder_workspace_preset" "p" { parameters = { size = 1 } }
        locals { text = file("../shared.sh") }
        data "coder_workspace" "me" {}
        resource "terraform_data" "pod" { count = data.coder_workspace.me.start_count }
        output "pod" { value = terraform_data.pod[0].id }
        "#,
    )
    .check();
}

#[test]
fn plain_terraform_is_left_alone() {
    Fixture::new(
        r#"
        variable "unset" {}
        variable "on" {}
        locals { text = file(".env") }
        #- terraform.tfvars
        on = true
        #- .env
        "#,
    )
    .check();
}

#[test]
fn a_syntax_error_may_hide_what_is_missing() {
    let broken = on_agent("coder_script", "s", "run_on_start true")
        + r#"resource "coder_agent" "dev" {}; resource "terraform_data" "box" {; input coder_agent.dev.id; }"#;
    let found = template(&broken).diagnostics();
    assert_eq!(found.iter().map(|it| it.code.name()).dedup().collect_vec(), ["syntax-error"]);
}
