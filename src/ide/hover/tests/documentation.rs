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
        expect![[r#"
            --- on resource
            `resource`

            Something that a provider makes and keeps.
            --- on coder_agent
            `coder_agent`

            The program in a workspace through which Coder connects, runs scripts and serves apps.
            --- on os
            `os`: `string`, required, one of `linux` `darwin` `windows`

            The operating system that it runs on.
            --- on lower
            `lower(text)`

            The text in lower case.
            --- on dir
            ~~`dir`~~: `string`, optional

            Where shells and scripts start; by default the home folder.

            Deprecated: remove it, since any folder but the home folder breaks Coder Desktop's file sync.
            --- on data.coder_workspace.me.start_count
            ```terraform
            data.coder_workspace.me.start_count = 1
            ```

            With the workspace starting.

            `start_count`: `number`

            1 while it starts and 0 while it stops, for `count`.
            --- on metadata
            `metadata`

            A figure that a script measures and the dashboard shows.
            --- on interval
            `interval`: `number`, required

            Seconds between two runs.
            --- on prevent_destroy
            `prevent_destroy`: `bool`, optional

            Refuses every plan that would destroy the resource.
            --- nothing
        "#]],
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
        expect![[r#"
            --- on source
            `source`: `string`, optional

            A folder that starts with `./` or `../`, a registry address or a URL.
            --- on ports
            [`ports`](1): `list(number)`, by default `[80]`

            Those to \<b\>open\</b\>.
            --- on token
            [`token`](6): with a sensitive default
            --- on name
            [`name`](10): required
        "#]],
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
        expect![[r#"
            --- on size
            The form shows `Size` as `radio`. It is fixed once the workspace is made.

            How much memory.

            - `"Small"` gives `"s"`
            - `"Large"` gives `"l"`

            ```terraform
            value = "s"
            ```
            --- on token
            The form shows `token` as `input`. It can change later.

            ```terraform
            value = (sensitive)
            ```
            --- on big
            The form offers the preset `Big`.

            - `size` is `"l"`
            - `token` is `(sensitive)`, its default
        "#]],
    );
}
