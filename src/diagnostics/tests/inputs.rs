//! Settings that name nothing or choose what is refused, and values as Coder passes them.

use serde_json::json;

use super::{check, template};
use crate::{diagnostics::Code, fixture::Fixture};

const INPUTS: &str = r#"
#- inputs.tf
data "coder_workspace_preset" "large" {
  name       = "Large"
  parameters = { gpu = "true" }
}
data "coder_parameter" "gpu" {
  name    = "gpu"
  type    = "bool"
  default = false
}
variable "size" {
  type    = number
  default = 1
  validation {
    condition     = var.size < 10
    error_message = "Stay below ten."
  }
}
variable "ports" {
  type    = list(number)
  default = []
}
"#;

const NEEDS_GPU: &str = r#"
resource "coder_script" "driver" {
  count        = data.coder_parameter.gpu.value ? 1 : 0
  run_on_start = true
}
data "coder_script_order" "boot" {
  rule {
    run   = ["coder_script.build"]
    after = ["coder_script.driver[0]"]
  }
}
"#;

fn with_inputs(text: &str) -> Fixture {
    let fixture = template(text);
    fixture.add(INPUTS);
    fixture
}

fn codes(fixture: &Fixture) -> Vec<Code> {
    fixture.diagnostics().iter().map(|it| it.code).collect()
}

#[test]
fn a_name_that_no_template_has_is_marked() {
    with_inputs(
        r#"
        #- .coder-ls.toml
        preset = "Lrage"
        #        ^^^^^^^ error: invalid-setting: did you mean `Large`?
        templates = [".", "gone"]
        #                 ^^^^^^ error: invalid-setting: `gone`
        parameters = { cpu = 1 }
        #              ^^^ error: invalid-setting: did you mean `gpu`?
        variables = { zone = "a", size = 2 }
        #             ^^^^ error: invalid-setting: there are `ports`, `size`
        "#,
    )
    .check();
}

#[test]
fn a_name_that_a_missing_module_may_declare_is_no_error() {
    with_inputs(
        r#"
        module "presets" { source = "example.com/a/presets/coder" }
        #       ^^^^^^^ hint: module-not-installed
        #- .coder-ls.toml
        preset = "Huge"
        #        ^^^^^^ warning: invalid-setting: in the parts that can be read
        "#,
    )
    .check();
}

#[test]
fn a_template_that_lacks_the_preset_takes_its_defaults() {
    let mut fixture = with_inputs(NEEDS_GPU);
    fixture.settings.preset = Some("Lrage".into());
    assert_eq!(codes(&fixture), [Code::InvalidSetting, Code::UnknownInstance]);
}

#[test]
fn a_choice_belongs_to_its_template_and_can_take_a_setting_back() {
    let mut fixture = with_inputs(NEEDS_GPU);
    fixture.write(".coder-ls.toml", "preset = \"Large\"");
    let mut errors = |folder: &str, choices| {
        let folder = fixture.folder.join(folder);
        fixture.settings =
            serde_json::from_value(json!({"choices": {folder.to_str().unwrap(): choices}}))
                .unwrap();
        codes(&fixture).contains(&Code::UnknownInstance)
    };
    assert!(!errors(".", json!({})));
    assert!(errors(".", json!({"preset": false})));
    assert!(errors(".", json!({"parameters": {"gpu": false}})));
    assert!(!errors("tools", json!({"preset": false})));
}

#[test]
fn a_refused_value_is_marked_where_it_is_chosen() {
    with_inputs(
        r#"
        #- .coder-ls.toml
        var_files = ["big.tfvars"]
        parameters = { gpu = "yes" }
        #                    ^^^^^ error: invalid-setting: `gpu` is not a `bool`
        variables = { ports = "80," }
        #                     ^^^^^ error: invalid-setting: `var.ports` does not fit its type
        #- big.tfvars
        size = 12
        #      ^^ error: invalid-setting: fails its `validation`: Stay below ten.
        "#,
    )
    .check();
}

#[test]
fn a_template_gets_its_untyped_variables_as_text() {
    let text = r#"
        variable "on" { default = true }
        variable "list" { default = ["a", 1] }
        variable "none" { default = null }
        variable "typed" { type = any }
        resource "coder_script" "warm" {
          count        = var.on == "true" && var.list == "[\"a\",1]" && var.none == null && var.typed == 2 ? 1 : 0
          run_on_start = true
        }
        data "coder_script_order" "boot" {
          rule {
            run   = ["coder_script.warm[0]"]
            after = ["coder_script.warm[1]"]
            #         ^^^^^^^^^^^^^^^^^^^^ error: unknown-instance
          }
        }
        #- terraform.tfvars
        typed = 2
        "#;
    check(text);
}

#[test]
fn a_limit_that_only_another_build_passes_is_reported() {
    let with_count = |count: &str| {
        let text = format!(
            "data \"coder_workspace\" \"me\" {{}}\nresource \"terraform_data\" \"many\" {{ count = {count} ? 600000 : 0 }}\n"
        );
        let found = with_inputs(&text).diagnostics();
        let limit = found.into_iter().find(|it| it.code == Code::InputLimit);
        limit.map(|it| it.message).unwrap_or_default()
    };
    assert!(
        with_count("data.coder_workspace.me.start_count == 0").starts_with("in the stop build")
    );
    assert!(with_count("data.coder_parameter.gpu.value").contains("the preset `Large`"));
    assert!(with_count("true").starts_with("this takes the template past"));
}
