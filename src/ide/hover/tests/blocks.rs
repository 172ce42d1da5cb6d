//! Hover on scripts, calls and what repeats a block.

use expect_test::expect;

use super::check;

#[test]
fn a_script_tells_its_place_in_the_order() {
    check(
        r#"
        script clone
        script ins§tall
        script se§rve count = 3
        script report
        script al§one run_on_stop = true
        data "coder_script_order" "boot" {
          rule {
            run   = ["coder_script.install"]
            after = ["coder_script.clone"]
          }
          rule {
            run   = ["coder_script.serve[0]", "coder_script.serve[1]"]
            after = ["coder_script.install"]
          }
          rule {
            run      = ["coder_script.report"]
            after    = ["coder_script.install", "coder_script.serve[2]"]
            requires = "completion"
          }
        }
        output "first" {
          value      = 1
          depends_on = [coder_script.cl§one]
        }
        "#,
        expect![[r#"
            --- on resource "coder_script" "install"
            `coder_script.install` runs on start, in `coder_agent.main`.

            Waits for:
            - [`coder_script.clone`](1) to succeed

            Awaited by:
            - [`coder_script.serve[0]`](11)
            - [`coder_script.serve[1]`](11)
            - [`coder_script.report`](16), which runs even after a failure

            Skipped if it fails: [`coder_script.serve[0]`](11), [`coder_script.serve[1]`](11).

            From the files.
            --- on resource "coder_script" "serve"
            `coder_script.serve` has 3 instances:
            - [`coder_script.serve[0]`](11) on start
            - [`coder_script.serve[1]`](11) on start
            - [`coder_script.serve[2]`](11) on start

            Waits for:
            - [`coder_script.install`](6) to succeed (for 2 of the 3)

            Awaited by:
            - [`coder_script.report`](16), which runs even after a failure (for `coder_script.serve[2]` only)

            From the files.
            --- on resource "coder_script" "alone"
            `coder_script.alone` runs on stop, in `coder_agent.main`.

            No rule orders it.

            From the files.
            --- on coder_script.clone
            `coder_script.clone` runs on start, in `coder_agent.main`.

            Awaited by:
            - [`coder_script.install`](6)

            Skipped if it fails: [`coder_script.install`](6), [`coder_script.serve[0]`](11), [`coder_script.serve[1]`](11).

            From the files.
        "#]],
    );
}

#[test]
fn an_unknown_matters_only_to_the_scripts_that_it_may_order() {
    check(
        r#"
        script §waiting
        script §bystander
        module "§remote" { source = "registry.coder.com/coder/dotfiles/coder" }
        data "coder_script_order" "boot" {
          rule {
            run   = ["coder_script.waiting"]
            after = ["module.remote"]
          }
        }
        "#,
        expect![[r#"
            --- on resource "coder_script" "waiting"
            `coder_script.waiting` runs on start, in `coder_agent.main`.

            A part of the order is unknown, because [`module.remote`](11) is not installed. Downloading the modules can tell.

            From the files.
            --- on resource "coder_script" "bystander"
            `coder_script.bystander` runs on start, in `coder_agent.main`.

            No rule orders it.

            From the files.
            --- on module "remote"
            Its scripts are unknown, because [`module.remote`](11) is not installed. Downloading the modules can tell.
        "#]],
    );
}

#[test]
fn calls_and_their_scripts() {
    check(
        r#"
        data "coder_workspace" "me" {}
        data "coder_parameter" "ide" {
          name    = "ide"
          default = "vim"
        }
        module "§on" {
          source = "./inner"
          count  = data.coder_workspace.me.start_count
        }
        module "§off" {
          source = "./off"
          count  = data.coder_parameter.ide.value == "code" ? 1 : 0
        }
        module "§open" {
          source   = "./open"
          for_each = toset([data.coder_workspace.me.name])
        }
        #- inner/main.tf
        script run
        #- off/main.tf
        script §run
        #- open/main.tf
        script §run
        "#,
        expect![[r#"
            --- on module "on"
            `module.on` has 1 instance, `module.on[0]`.

            It holds 1 script:
            - [`module.on[0].coder_script.run`](1) on start

            No rule orders it.

            From the files, with the workspace starting.
            --- on module "off"
            `module.off` is declared, but has no instances.

            From the files, with parameter [`ide`](4) at its default.
            --- on module "open"
            The instances of `module.open` are unknown, because [`data.coder_workspace.me.name`](1) differs between workspaces. A plan can tell.

            Declared:
            - [`module.open.coder_script.run`](1) on start
            --- on resource "coder_script" "run"
            `coder_script.run` is declared, but has no instances.

            From the files, with parameter [`ide`](4) at its default.
            --- on resource "coder_script" "run"
            The instances of `coder_script.run` are unknown, because [`data.coder_workspace.me.name`](1) differs between workspaces. A plan can tell.
        "#]],
    );
}

#[test]
fn a_bundled_schema_tells_types_and_needs() {
    check(
        r#"
        resource "kubernetes_secret_v1" "a" {
          immu§table = true
          metadata { u§id = "a" }
        }
        "#,
        expect![[r#"
            --- on immutable
            `immutable`: `bool`, optional
            --- on uid
            `uid`: `string`, computed
        "#]],
    );
}

#[test]
fn repetition_lists_instances() {
    check(
        r#"
        data "external" "disks" {}
        resource "docker_volume" "§plain" {}
        resource "docker_volume" "home" { for§_each = { a = 1, b = 2 } }
        resource "docker_volume" "extra" { co§unt = data.external.disks.result.count }
        #- more.tofu
        resource "docker_volume" "cache" {
          lifecycle { ena§bled = false }
        }
        "#,
        expect![[r#"
            --- nothing
            --- on for_each
            `docker_volume.home` has 2 instances:
            - `docker_volume.home["a"]`
            - `docker_volume.home["b"]`

            From the files.
            --- on count
            The instances of `docker_volume.extra` are unknown, because [`data.external.disks.result`](1) needs a provider.
            --- on enabled
            `docker_volume.cache` is declared, but has no instances.

            From the files.
        "#]],
    );
}

#[test]
fn the_key_after_a_block_is_not_the_block() {
    check(
        r#"
        script serve count = 1
        locals {
          first = coder_script.se§rve[§0]§
          all   = coder_script.serve[§*]
        }
        "#,
        expect![[r#"
            --- on coder_script.serve
            `coder_script.serve[0]` runs on start, in `coder_agent.main`.

            No rule orders it.

            From the files.
            --- nothing
            --- nothing
            --- nothing
        "#]],
    );
}
