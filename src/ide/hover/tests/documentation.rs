use expect_test::expect;

use super::check;

#[test]
fn names_of_a_schema() {
    check(
        r#"
        res§ource "coder_§agent" "other" {
          §os  = §lower("Linux")
          §dir = data.coder_workspace.me.§start_count
          §metadata {
            §interval = 1
          }
          lifecycle { §prevent_destroy = true }
          §nothing = 1
        }
        data "coder_workspace" "me" {}
        "#,
        expect![[r#""#]],
    );
}

#[test]
fn arguments_of_a_call() {
    check(
        r#"
        module "m" {
          §source = "./m"
          §ports  = [1]
          §token  = "a"
          §name   = "a"
        }
        #- m/main.tf
        variable "ports" {
          type        = list(number)
          default     = [80]
          description = "Those to <b>open</b>"
        }
        variable "token" {
          default   = "hunter2"
          sensitive = true
        }
        variable "name" {}
        "#,
        expect![[r#""#]],
    );
}

#[test]
fn parameters_and_presets() {
    check(
        r#"
        data "coder_parameter" "§size" {
          name         = "size"
          display_name = "Size"
          description  = "How much memory"
          default      = "s"
          option {
            name  = "Small"
            value = "s"
          }
          option {
            name  = "Large"
            value = "l"
          }
        }
        data "coder_parameter" "§token" {
          name    = "token"
          mutable = true
          default = sensitive("hunter2")
        }
        data "coder_workspace_preset" "§big" {
          name       = "Big"
          parameters = { size = "l" }
        }
        "#,
        expect![[r#""#]],
    );
}
