//! Hover on references.

use expect_test::expect;

use super::{answer, check};
use crate::ide::tests::Cursors;

#[test]
fn shows_a_value_or_why_it_is_unknown() {
    check(
        r#"
        data "coder_workspace" "me" {}
        variable "§sizes" {
          type    = any
          default = { small = 1 }
        }
        locals {
          §mixed = [var.si§zes.small, data.coder_workspace.me.na§me]
          name   = lower(data.coder_workspace.me.name)
          each   = [for key in ["small"] : var.si§zes[k§ey]]
          other  = [local.na§me, local.mis§sing, coder_agent.ma§in]
        }
        "#,
        expect![[r#"
            --- on variable "sizes"
            ```terraform
            var.sizes = { small = 1 }
            ```

            With variable [`sizes`](4) at its default.
            --- on mixed
            ```terraform
            local.mixed = [1, (unknown)]
            ```

            A part is unknown, because [`data.coder_workspace.me.name`](1) differs between workspaces.

            With variable [`sizes`](4) at its default.
            --- on var.sizes.small
            ```terraform
            var.sizes.small = 1
            ```

            With variable [`sizes`](4) at its default.
            --- on data.coder_workspace.me.name
            The value is unknown, because [`data.coder_workspace.me.name`](1) differs between workspaces.

            `name`: `string`

            Its name, which can change.
            --- on var.sizes
            ```terraform
            var.sizes = { small = 1 }
            ```

            With variable [`sizes`](4) at its default.
            --- nothing
            --- on local.name
            `local.name` is unknown, because [`data.coder_workspace.me.name`](1) differs between workspaces.
            --- nothing
            --- nothing
        "#]],
    );
}

#[test]
fn shows_a_value_for_each_instance() {
    check(
        r#"
        resource "docker_container" "app" {
          for_each = { api = [80, 443], web = [80] }
          name     = each.§key
          dynamic "ports" {
            for_each = each.§value
            content { internal = ports.§value }
          }
        }
        module "a" {
          source = "./inner"
          size   = 1
        }
        module "b" {
          source = "./inner"
          size   = 2
        }
        #- inner/main.tf
        variable "§size" {}
        "#,
        expect![[r#"
            --- on variable "size"
            The values of `var.size`:
            - `1` in `module.a`
            - `2` in `module.b`
            --- on each.key
            The values of `each.key`:
            - `"api"` in `docker_container.app["api"]`
            - `"web"` in `docker_container.app["web"]`
            --- on each.value
            The values of `each.value`:
            - `[80, 443]` in `docker_container.app["api"]`
            - `[80]` in `docker_container.app["web"]`
            --- on ports.value
            The values of `ports.value`:
            - `80` in `docker_container.app["api"]`
            - `443` in `docker_container.app["api"]`
            - `80` in `docker_container.app["web"]`
        "#]],
    );
}

#[test]
fn never_shows_a_secret() {
    check(
        r#"
        variable "§token" {
          default   = "hunter2"
          sensitive = true
        }
        variable "§session" {
          default   = "hunter2"
          ephemeral = true
        }
        module "inner" {
          source = "./inner"
          given  = var.token
        }
        locals {
          §derived  = "Bearer ${upper(var.token)}"
          §nested   = { user = "ann", password = var.session }
          §as_key   = { (var.token) = 1 }
          §encoded  = jsonencode(local.nested)
          §broken   = tonumber(var.token)
          §output   = module.inner.marked
        }
        resource "docker_container" "app" {
          for_each = { a = var.token }
          name     = each.§value
          dynamic "env" {
            for_each = sensitive({ hunter2 = "hunter2" })
            content { text = "${env.§key}=${env.§value}" }
          }
        }
        #- inner/main.tf
        variable "§given" {}
        output "marked" {
          value     = "hunter2"
          sensitive = true
        }
        "#,
        expect![[r#"
            --- on variable "given"
            ```terraform
            var.given = (sensitive)
            ```

            With variable [`token`](2) at its default.
            --- on variable "token"
            ```terraform
            var.token = (sensitive)
            ```

            With variable [`token`](2) at its default.
            --- on variable "session"
            ```terraform
            var.session = (sensitive)
            ```

            With variable [`session`](6) at its default.
            --- on derived
            ```terraform
            local.derived = (sensitive)
            ```

            With variable [`token`](2) at its default.
            --- on nested
            ```terraform
            local.nested = { password = (sensitive), user = "ann" }
            ```

            With variable [`session`](6) at its default.
            --- on as_key
            ```terraform
            local.as_key = (sensitive)
            ```

            With variable [`token`](2) at its default.
            --- on encoded
            ```terraform
            local.encoded = (sensitive)
            ```

            With variable [`session`](6) at its default.
            --- on broken
            `local.broken` is unknown, because [`broken`](18) cannot be evaluated: in `tonumber()`, a number is required, and this string does not spell one.
            --- on output
            ```terraform
            local.output = (sensitive)
            ```
            --- on each.value
            ```terraform
            each.value = (sensitive)
            ```

            With variable [`token`](2) at its default.
            --- on env.key
            `env.key` is unknown, because it rests on a [`sensitive`](25) value.
            --- on env.value
            `env.value` is unknown, because it rests on a [`sensitive`](25) value.
        "#]],
    );
}

#[test]
fn hides_the_chosen_value_of_a_parameter_that_masks_its_input() {
    for (styling, is_masked) in [
        ("mask_input = true", true),
        ("mask_input = true, placeholder = data.coder_workspace_owner.me.name", true),
        ("mask_input = false", false),
        ("placeholder = data.coder_workspace_owner.me.name", false),
    ] {
        let mut cursors = Cursors::new(&format!(
            r#"
            data "coder_workspace_owner" "me" {{}}
            data "coder_parameter" "token" {{
              name    = "token"
              styling = jsonencode({{ {styling} }})
            }}
            locals {{ §header = "Bearer ${{data.coder_parameter.token.va§lue}}" }}
            "#
        ));
        cursors.fixture.settings.parameters.insert("token".into(), "SECRET".into());
        let answers = cursors.answers(answer);
        let counts = ["(sensitive)", "SECRET"].map(|it| answers.matches(it).count());
        assert_eq!(counts, if is_masked { [2, 0] } else { [0, 2] }, "{answers}");
    }
}
