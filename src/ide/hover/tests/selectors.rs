//! Hover on selectors and on rules.

use expect_test::expect;

use super::check;

#[test]
fn lists_instances_with_what_they_assume() {
    check(
        r#"
        variable "services" {
          type    = any
          default = ["api", "web"]
        }
        script serve for_each = toset(var.services)
        script many count = 12
        data "coder_script_order" "boot" {
          rule {
            run   = ["coder_script.se§rve", "coder_script.serve[\"§api\"]"]
            after = ["coder_script.ma§ny", "coder_script.mis§sing"]
          }
        }
        "#,
        expect![[r#"
            --- on coder_script.serve
            `coder_script.serve` matches 2 scripts:
            - [`coder_script.serve["api"]`](5) on start
            - [`coder_script.serve["web"]`](5) on start

            From the files, with variable [`services`](3) at its default.
            --- on coder_script.serve[\"api\"]
            `coder_script.serve["api"]` matches 1 script:
            - [`coder_script.serve["api"]`](5) on start

            From the files, with variable [`services`](3) at its default.
            --- on coder_script.many
            `coder_script.many` matches 12 scripts:
            - [`coder_script.many[0]`](10) on start
            - [`coder_script.many[1]`](10) on start
            - [`coder_script.many[2]`](10) on start
            - [`coder_script.many[3]`](10) on start
            - [`coder_script.many[4]`](10) on start
            - [`coder_script.many[5]`](10) on start
            - [`coder_script.many[6]`](10) on start
            - [`coder_script.many[7]`](10) on start
            - [`coder_script.many[8]`](10) on start
            - [`coder_script.many[9]`](10) on start
            - and 2 more

            From the files.
            --- nothing
        "#]],
    );
}

#[test]
fn tells_none_from_unknown() {
    check(
        r#"
        data "coder_workspace_owner" "me" {}
        variable "wanted" { default = false }
        script off count = var.wanted ? 1 : 0
        script home for_each = toset([data.coder_workspace_owner.me.name])
        module "remote" { source = "registry.coder.com/coder/dotfiles/coder" }
        module "barren" { source = "./barren" }
        module "keyed" {
          source   = "./inner"
          for_each = toset(data.coder_workspace_owner.me.groups)
        }
        data "coder_script_order" "boot" {
          rule {
            run   = ["§coder_script.off", "§coder_script.home"]
            after = ["§module.remote", "§module.barren", "§module.keyed"]
          }
        }
        #- barren/main.tf
        locals {}
        #- inner/main.tf
        script setup
        "#,
        expect![[r#"
            --- on coder_script.off
            `coder_script.off` is declared, but has no instances.

            From the files, with variable [`wanted`](2) at its default.
            --- on coder_script.home
            The instances of `coder_script.home` are unknown, because [`data.coder_workspace_owner.me.name`](1) differs between workspaces. A plan can tell.

            Declared:
            - [`coder_script.home`](8) on start
            --- on module.remote
            Its scripts are unknown, because [`module.remote`](13) is not installed. Downloading the modules can tell.
            --- on module.barren
            `module.barren` declares no script.

            From the files.
            --- on module.keyed
            The instances of `module.keyed` are unknown, because [`data.coder_workspace_owner.me.groups`](1) differs between workspaces. A plan can tell.

            Declared:
            - [`module.keyed.coder_script.setup`](1) on start
        "#]],
    );
}

#[test]
fn follows_selectors_that_are_computed_or_written_elsewhere() {
    check(
        r#"
        variable "first" { default = "coder_script.§clone" }
        locals { untaken = false ? ["coder_script.§shard"] : [] }
        script clone
        script shard count = 2
        data "coder_script_order" "boot" {
          rule {
            run    = [for index in range(2) : "coder_§script.shard[${index}]"]
            af§ter = concat([var.first], local.untaken)
          }
        }
        "#,
        expect![[r#"
            --- on coder_script.clone
            `coder_script.clone` matches 1 script:
            - [`coder_script.clone`](3) on start

            From the files, with variable [`first`](1) at its default.
            --- on coder_script.shard
            `coder_script.shard` matches 2 scripts:
            - [`coder_script.shard[0]`](8) on start
            - [`coder_script.shard[1]`](8) on start

            From the files.
            --- on [for index in range(2) : "coder_script.shard[${index}]"]
            This matches 2 scripts:
            - [`coder_script.shard[0]`](8) on start
            - [`coder_script.shard[1]`](8) on start

            From the files.
            --- on after
            `after` matches 1 script:
            - [`coder_script.clone`](3) on start

            From the files, with variable [`first`](1) at its default.
        "#]],
    );
}

#[test]
fn works_in_a_broken_rule_and_in_json() {
    check(
        r#"
        script a
        script b
        data "coder_script_order" "broken" {
          rule {
            run = ["coder_script.§a", "coder_scr
          }
        }
        #- order.tf.json
        {"data": {"coder_script_order": {"boot": {"rule": [
          {"run": ["coder_script.§b"], "after": ["coder_script.a"], "requ§ires": "completion"},
          {"run": ["coder_script.a"], "after": ["coder_script.c"]}
        ]}}}}
        "#,
        expect![[r#"
            --- on coder_script.a
            `coder_script.a` matches 1 script:
            - [`coder_script.a`](1) on start

            From the files.
            --- on coder_script.b
            `coder_script.b` matches 1 script:
            - [`coder_script.b`](6) on start

            From the files.
            --- on requires
            Phase **start**, inferred from [`coder_script.b`](6).

            Adds 1 pair:
            - [`coder_script.b`](6) waits for [`coder_script.a`](1) to end, even in failure

            From the files.
        "#]],
    );
}

#[test]
fn a_selector_in_a_module_covers_every_call() {
    check(
        r#"
        module "on" {
          source = "./inner"
          count  = 2
        }
        module "off" {
          source = "./inner"
          count  = 0
        }
        #- inner/main.tf
        script a
        script b
        data "coder_script_order" "boot" {
          ru§le {
            run   = ["coder_script.§b"]
            after = ["coder_script.a"]
          }
        }
        "#,
        expect![[r#"
            --- on rule
            Phase **start**, inferred from [`module.on[0].coder_script.b`](6).

            Adds 2 pairs:
            - [`module.on[0].coder_script.b`](6) waits for [`module.on[0].coder_script.a`](1) to succeed
            - [`module.on[1].coder_script.b`](6) waits for [`module.on[1].coder_script.a`](1) to succeed

            From the files.
            --- on coder_script.b
            `coder_script.b` matches 2 scripts:
            - [`module.on[0].coder_script.b`](6) on start
            - [`module.on[1].coder_script.b`](6) on start

            From the files.
        "#]],
    );
}

#[test]
fn a_rule_tells_its_phase_and_pairs() {
    check(
        r#"
        data "coder_workspace_owner" "me" {}
        script build
        script off count = 0
        module "both" { source = "./both" }
        module "one" { source = "./one" }
        data "coder_script_order" "boot" {
          §rule {
            run   = ["coder_script.build"]
            after = ["§module.both"]
          }
          §rule {
            run   = ["module.one"]
            after = ["coder_script.off"]
          }
          §rule {
            run   = ["coder_script.build"]
            after = ["module.${data.coder_workspace_owner.me.name}"]
            phase = "start"
          }
          §rule {
            run   = ["coder_script.build"]
            after = ["coder_script.build"]
          }
          dynamic "§rule" {
            for_each = []
            content {
              run   = ["coder_script.build"]
              after = ["§module.one"]
            }
          }
        }
        #- both/main.tf
        script up
        script down run_on_stop = true
        #- one/main.tf
        script up
        "#,
        expect![[r#"
            --- on rule
            Phase **start**, inferred from [`coder_script.build`](2).

            Adds 1 pair:
            - [`coder_script.build`](2) waits for [`module.both.coder_script.up`](1) to succeed

            From the files.
            --- on module.both
            `module.both` matches 2 scripts:
            - [`module.both.coder_script.up`](1) on start
            - [`module.both.coder_script.down`](6) on stop, so this rule leaves it out

            From the files.
            --- on rule
            Phase **start**, inferred from [`module.one.coder_script.up`](1), as only module selectors match a script.

            Adds no pair, because `after` matches no start script.

            From the files.
            --- on rule
            Phase **start**, as declared.

            Its pairs are unknown, because [`data.coder_workspace_owner.me.name`](1) differs between workspaces. A plan can tell.

            From the files.
            --- on rule
            Phase **start**, inferred from [`coder_script.build`](2).

            Adds no pair, because Coder refuses it.

            From the files.
            --- on rule
            Phase **start**, inferred from [`coder_script.build`](2).

            The rule is switched off.

            From the files.
            --- on module.one
            `module.one` matches 1 script:
            - [`module.one.coder_script.up`](1) on start

            The rule is switched off.

            From the files.
        "#]],
    );
}

#[test]
fn names_and_keys_stay_text() {
    check(
        r#"
        data "coder_parameter" "odd" {
          name    = "`](x) <b>"
          default = "a`b``\n# [c](d)"
        }
        script odd for_each = toset([data.coder_parameter.odd.value])
        data "coder_script_order" "boot" {
          rule { run = ["coder_script.§odd"] }
        }
        "#,
        expect![[r#"
            --- on coder_script.odd
            `coder_script.odd` matches 1 script:
            - [``` coder_script.odd["a`b``\n# [c](d)"] ```](5) on start

            From the files, with parameter [`` `](x) <b> ``](3) at its default.
        "#]],
    );
}
