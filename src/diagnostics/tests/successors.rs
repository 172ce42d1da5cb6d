//! The fixes that take a template from an old release of Coder's provider to a new one.

use std::fs;

use expect_test::{Expect, expect};

use crate::{diagnostics::Fix, fixture::Fixture, text::apply_edits};

/// Applies the certain fixes one by one until none is left, and returns `main.tf`.
pub(super) fn fixed(fixture: &Fixture) -> String {
    let next =
        || fixture.diagnostics().into_iter().flat_map(|it| it.fixes).find(|it| it.is_certain);
    for (round, fix) in std::iter::from_fn(next).enumerate() {
        assert!(round < 20, "{fix:?}");
        for edits in Fix::edits(&fix).chunk_by(|a, b| a.span.path() == b.span.path()) {
            let source = &edits[0].span.source;
            fs::write(source.path(), apply_edits(source.text(), edits)).unwrap();
        }
    }
    fs::read_to_string(fixture.folder.join("main.tf")).unwrap()
}

fn requiring(version: &str, text: &str) -> Fixture {
    let fixture = Fixture::new(text);
    let entry = format!(r#"coder = {{ source = "coder/coder", version = "{version}" }}"#);
    fixture.write("versions.tf", format!("terraform {{\nrequired_providers {{\n{entry}\n}}\n}}\n"));
    fixture
}

#[track_caller]
fn check(text: &str, expected: Expect) {
    expected.assert_eq(&fixed(&requiring(">= 2.0", text)));
}

#[test]
fn an_agent_keeps_its_behaviour_and_its_comments() {
    check(
        r#"provider "coder" {
  feature_use_managed_variables = "true"
}
variable "early" { default = true }
resource "coder_agent" "a" {
  os                     = "linux"
  login_before_ready     = false # Waits for the clone.
  startup_script_timeout = 180   # Slow disk.
  dir                    = "~"
}
resource "coder_agent" "b" {
  login_before_ready      = var.early
  shutdown_script_timeout = 5
  dir                     = "/srv"
}
resource "coder_agent" "c" {
  delay_login_until_ready = true
}
"#,
        expect![[r#"
            provider "coder" {}
            variable "early" { default = true }
            resource "coder_agent" "a" {
              os                      = "linux"
              startup_script_behavior = "blocking" # Waits for the clone.
              # Slow disk.
            }
            resource "coder_agent" "b" {
              startup_script_behavior = var.early ? "non-blocking" : "blocking"
              dir                     = "/srv"
            }
            resource "coder_agent" "c" {
              startup_script_behavior = "blocking"
            }
        "#]],
    );
}

#[test]
fn apps_and_parameters_keep_their_values() {
    check(
        r#"variable "size" { default = 1 }
resource "coder_app" "code" {
  name          = "Code"
  relative_path = true
}
resource "coder_app" "web" {
  slug          = "w"
  relative_path = var.size > 1
  tooltip       = coder_app.code.name
}
resource "coder_app" "top" {
  slug          = "top"
  command       = "top"
  relative_path = true
}
resource "coder_metadata" "m" {
  cost = 2
}
resource "coder_ai_task" "t" {
  sidebar_app {
    id = coder_app.code.id
  }
}
data "coder_parameter" "a" {
  name                 = "a"
  legacy_variable_name = "size"
  legacy_variable      = var.size
}
data "coder_parameter" "b" {
  name                 = "b"
  default              = 4
  legacy_variable_name = "size"
  legacy_variable      = var.size
}
"#,
        expect![[r#"
            variable "size" { default = 1 }
            resource "coder_app" "code" {
              slug         = "code"
              display_name = "Code"
              subdomain    = false
            }
            resource "coder_app" "web" {
              slug      = "w"
              subdomain = !(var.size > 1)
              tooltip   = coder_app.code.display_name
            }
            resource "coder_app" "top" {
              slug    = "top"
              command = "top"
            }
            resource "coder_metadata" "m" {
              daily_cost = 2
            }
            resource "coder_ai_task" "t" {
              app_id = coder_app.code.id
            }
            data "coder_parameter" "a" {
              name    = "a"
              default = var.size
            }
            data "coder_parameter" "b" {
              name    = "b"
              default = var.size != null ? var.size : 4
            }
        "#]],
    );
}

#[test]
fn references_follow_a_data_source() {
    check(
        r#"data "coder_workspace" "a" {}
data "coder_workspace" "b" {
  count = 1
}
data "coder_git_auth" "github" {
  id = "github"
}
locals {
  user  = "${data.coder_workspace.b[0].owner}-${data.coder_workspace.a.owner_id}"
  token = data.coder_git_auth.github.access_token
  all   = data.coder_workspace.b[*].owner
}
"#,
        expect![[r#"
            data "coder_workspace" "a" {}

            data "coder_workspace_owner" "me" {}
            data "coder_workspace" "b" {
              count = 1
            }
            data "coder_external_auth" "github" {
              id = "github"
            }
            locals {
              user  = "${data.coder_workspace_owner.me.name}-${data.coder_workspace_owner.me.id}"
              token = data.coder_external_auth.github.access_token
              all   = data.coder_workspace.b[*].owner
            }
        "#]],
    );
}

#[test]
fn what_has_two_answers_or_is_not_in_the_release_stays() {
    let owner =
        "data \"coder_workspace\" \"me\" {}\nlocals { a = data.coder_workspace.me.owner }\n";
    let agent = |body: &str| format!("resource \"coder_agent\" \"a\" {{\n{body}\n}}\n");
    let nullable = "variable \"a\" { default = null }\n";
    let read = "locals { a = coder_agent.a.startup_script_timeout }\n";
    let auths = "data \"coder_git_auth\" \"a\" {}\ndata \"coder_external_auth\" \"a\" {}\n";
    for (version, text) in [
        ("~> 0.12.0", owner.to_owned()),
        (">= 0.12", format!("{owner}module \"m\" {{ source = \"a/b/c\" }}\n")),
        ("0.7.0", agent("delay_login_until_ready = true")),
        (">= 2.0", agent("login_before_ready = true\nstartup_script_behavior = \"blocking\"")),
        (">= 2.0", agent("login_before_ready = var.a") + nullable),
        ("~> 1.0", agent("startup_script_timeout = 5") + read),
        (">= 2.0", owner.replace("me.owner", "me.owner_name")),
        (">= 2.0", auths.to_owned()),
    ] {
        assert_eq!(fixed(&requiring(version, &text)), text, "{version}");
    }
    assert!(fixed(&requiring("~> 1.0", owner)).contains("data.coder_workspace_owner.me.name"));
}
