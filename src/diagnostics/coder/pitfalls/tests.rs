use crate::{coder::Role, diagnostics::Code, fixture::Fixture};

#[test]
fn only_a_persistent_holder_of_data_needs_a_stable_identity() {
    Fixture::template(
        r#"
        data "coder_workspace" "me" {}
        data "coder_workspace_owner" "me" {}
        data "coder_parameter" "size" {
          name    = "size"
          default = 1
          mutable = true
        }
        data "coder_parameter" "zone" {
          name    = "zone"
          default = "a"
        }
        locals { name = lower("${data.coder_workspace.me.id}-${data.coder_workspace_owner.me.name}") }
        resource "kubernetes_persistent_volume_claim" "home" {
          metadata {
            name = local.name
          # ^^^^ warning: unstable-identity: the owner's name, which can change
          }
        }
        resource "docker_volume" "sized" {
          name = "home-${data.coder_parameter.size.value}"
        # ^^^^ warning: unstable-identity: the mutable parameter `size`
        }
        resource "docker_volume" "by_id" { name = "${data.coder_workspace.me.id}-${data.coder_parameter.zone.value}" }
        resource "docker_image" "remade" { name = local.name }
        resource "docker_volume" "running" {
          count = data.coder_workspace.me.start_count
          name  = local.name
        }
        resource "kubernetes_persistent_volume_claim" "pinned" {
          metadata { name = local.name }
          lifecycle { ignore_changes = [metadata[0].name] }
        }
        "#,
    )
    .check_only(|it| it == Code::UnstableIdentity);
}

#[test]
fn a_comparison_is_constant_only_for_every_input() {
    Fixture::template(
        r#"
        variable "on" { type = bool }
        variable "any" { type = any }
        variable "sizes" { default = ["big"] }
        data "coder_parameter" "size" {
          name    = "size"
          default = "big"
          option {
            name  = "Large"
            value = "big"
          }
        }
        data "coder_parameter" "open" {
          name = "open"
          dynamic "option" {
            for_each = []
            content {}
          }
        }
        locals {
          size = data.coder_parameter.size.value
          a    = local.size == "Large"
          #                    ^^^^^^^ warning: constant-comparison: did you mean `"big"`?
          b    = 1 != local.size && true
          #      ^ warning: constant-comparison: always true
          c    = var.on == "true"
          #                ^^^^^^ warning: constant-comparison: `var.on` is a bool
          fine = [local.size == "big", local.size == "", var.on == true, var.any == "true", var.on == null]
          open = data.coder_parameter.open.value == "a"
        }
        "#,
    )
    .check_only(|it| it == Code::ConstantComparison);
}

#[test]
fn only_a_near_miss_of_an_icon_is_reported() {
    for (path, meant) in [
        ("/icons/code.svg", Some("/icon/code.svg")),
        ("icon/code.svg", Some("/icon/code.svg")),
        ("/icon/Code.png", Some("/icon/code.svg")),
        ("/icon/confluense.svg", Some("/icon/confluence.svg")),
        ("/icon/code.svg", None),
        ("/icon/brand-new.svg", None),
        ("https://example.com/icons/code.svg", None),
    ] {
        let found =
            Fixture::template(&format!("resource \"coder_app\" \"a\" {{ icon = \"{path}\" }}"))
                .diagnostics();
        let found = found.iter().find(|it| it.code == Code::UnknownIcon);
        assert_eq!(found.map(|it| it.fixes[0].edits().remove(0).text).as_deref(), meant, "{path}");
    }
}

#[test]
fn a_comment_that_hides_something_is_not_unused() {
    let fixture =
        Fixture::template("# coder-ls-ignore: undeclared-reference\nlocals { a = var.a }");
    assert!(fixture.diagnostics().is_empty());
}

#[test]
fn only_an_argument_that_forces_a_replacement_needs_to_be_stable() {
    Fixture::template(
        r#"
        data "coder_workspace" "me" {}
        data "coder_parameter" "any" {
          name    = "any"
          default = 1
          mutable = true
        }
        data "coder_parameter" "growing" {
          name    = "growing"
          type    = "number"
          default = 1
          mutable = true
          validation { monotonic = "increasing" }
        }
        data "coder_parameter" "reset" {
          name      = "reset"
          default   = "no"
          mutable   = true
          ephemeral = true
        }
        resource "hcloud_volume" "moved" {
          name     = data.coder_workspace.me.name
          location = data.coder_parameter.any.value
        # ^^^^^^^^ warning: unstable-identity: add `ignore_changes = [location]`
        }
        resource "google_compute_disk" "shrunk" {
          size = data.coder_parameter.any.value
        # ^^^^ warning: unstable-identity: monotonic
        }
        resource "docker_volume" "labelled" {
          labels {
            value = data.coder_workspace.me.name
          # ^^^^^ warning: unstable-identity: add `ignore_changes = [labels]`
          }
        }
        resource "hcloud_server" "machine" {
          user_data = "${data.coder_workspace.me.name} ${coder_agent.main.init_script}"
        # ^^^^^^^^^ warning: unstable-identity: unless it holds the agent's token
        }
        resource "google_compute_disk" "grown" { size = data.coder_parameter.growing.value }
        resource "docker_volume" "reset" { name = data.coder_parameter.reset.value }
        resource "docker_volume" "fresh" { name = "${data.coder_workspace.me.name}-${uuid()}" }
        "#,
    )
    .check_only(|it| it == Code::UnstableIdentity);
}

#[test]
fn a_claim_replaces_only_a_machine_that_follows_its_names() {
    let template = |instances: u8, mark: &str| {
        Fixture::template(&format!(
            r#"
            data "coder_workspace" "me" {{}}
            data "coder_workspace_preset" "warm" {{
              name = "warm"
              prebuilds {{ instances = {instances} }}
            }}
            resource "docker_container" "named" {{
              name = data.coder_workspace.me.name
            {mark}
              env  = [coder_agent.main.token]
            }}
            resource "docker_container" "pinned" {{
              name     = data.coder_workspace.me.name
              hostname = data.coder_workspace.me.template_name
              env      = [coder_agent.main.token]
              lifecycle {{ ignore_changes = [name] }}
            }}
            resource "docker_container" "sidecar" {{ name = data.coder_workspace.me.name }}
            "#
        ))
        .check_only(|it| it == Code::ReplacedAtClaim);
    };
    template(1, "# ^^^^ warning: replaced-at-claim");
    template(0, "");
}

#[test]
fn a_container_that_can_stop_or_has_no_agent_is_let_be() {
    Fixture::template(
        r#"
        data "coder_workspace" "me" {}
        locals { replicas = data.coder_workspace.me.start_count }
        resource "kubernetes_pod" "on" { token = coder_agent.main.token }
        #                          ^^ warning: outlives-stop
        resource "kubernetes_deployment" "scaled" {
          token = coder_agent.main.token
          spec { replicas = local.replicas }
        }
        resource "docker_container" "database" { name = coder_agent.main.id }
        resource "aws_instance" "machine" { user_data = coder_agent.main.token }
        "#,
    )
    .check_only(|it| it == Code::OutlivesStop);
}

#[test]
fn only_the_container_of_a_stop_script_needs_a_grace_period() {
    Fixture::template(
        r#"
        resource "coder_agent" "tidy" { shutdown_script = "sync" }
        resource "docker_container" "killed" { env = [coder_agent.tidy.token] }
        #                            ^^^^^^ warning: no-grace-period
        resource "docker_container" "patient" {
          env                   = [coder_agent.tidy.token]
          destroy_grace_seconds = 30
        }
        resource "docker_container" "other" { env = [coder_agent.main.token] }
        resource "kubernetes_pod" "by_default" { env = [coder_agent.tidy.token] }
        "#,
    )
    .check_only(|it| it == Code::NoGracePeriod);
}

#[test]
fn a_helper_takes_the_agent_only_where_it_is_nearest() {
    for (helper, reads, token, is_taken) in [
        ("a", "coder_agent.dev.id", "coder_agent.dev.token", true),
        ("z", "coder_agent.dev.id", "coder_agent.dev.token", false),
        ("z", "coder_agent.dev.id", "local.token", true),
        ("a", "[coder_agent.dev.id, terraform_data.box]", "coder_agent.dev.token", false),
        ("a", "coder_agent.dev.token", "coder_agent.dev.token", false),
    ] {
        let fixture = Fixture::template(&format!(
            r#"
            data "coder_workspace" "me" {{}}
            resource "coder_agent" "dev" {{}}
            locals {{ token = coder_agent.dev.token }}
            resource "terraform_data" "{helper}" {{ input = {reads} }}
            resource "terraform_data" "box" {{
              count = data.coder_workspace.me.start_count
              input = {token}
            }}
            "#
        ));
        assert_eq!(has(&fixture, Code::MisplacedAgent), is_taken, "{helper} {reads} {token}");
    }
}

#[test]
fn kubernetes_values_are_judged_only_where_they_are_known() {
    Fixture::template(
        r#"
        data "coder_workspace" "me" {}
        data "coder_parameter" "required" { name = "required" }
        locals {
          id   = "${data.coder_workspace.me.id}-${data.coder_workspace.me.template_id}"
          name = "${data.coder_workspace.me.id}-${data.coder_workspace.me.name}"
        }
        resource "kubernetes_pod" "dev" {
          metadata {
            annotations = { id = local.id }
            labels = {
              name = local.name
              id   = local.id
              #      ^^^^^^^^ warning: invalid-kubernetes-value: 73 characters
            }
          }
          spec {
            container {
              resources {
                requests = { a = 0.5, b = "250m", c = "1e3", d = null, e = "${data.coder_parameter.required.value}x" }
                limits   = { memory = "4gi" }
                #                     ^^^^^ warning: invalid-kubernetes-value
              }
            }
          }
        }
        "#,
    )
    .check_only(|it| it == Code::InvalidKubernetesValue);
}

#[test]
fn an_architecture_is_no_operating_system() {
    Fixture::template(
        r#"
        data "coder_provisioner" "me" {}
        locals {
          a    = data.coder_provisioner.me.arch == "windows"
          #                                        ^^^^^^^^^ warning: constant-comparison: its `os`
          fine = [data.coder_provisioner.me.os == "windows", data.coder_provisioner.me.arch == "riscv64"]
        }
        "#,
    )
    .check_only(|it| it == Code::ConstantComparison);
}

#[test]
fn only_a_module_needs_its_own_path() {
    for (path, is_fault) in [("./a.txt", true), ("${path.module}/a.txt", false), ("b.txt", false)] {
        let text = format!("resource \"coder_env\" \"a\" {{ value = file(\"{path}\") }}");
        let (module, template) = (Fixture::new(&text), Fixture::template(&text));
        module.write("a.txt", "");
        template.write("a.txt", "");
        assert_eq!(has(&module, Code::PathOfCaller), is_fault, "{path}");
        assert!(!has(&template, Code::PathOfCaller));
    }
}

#[test]
fn a_missing_folder_is_excused_only_by_a_pattern_for_it() {
    for (patterns, is_excused) in
        [("vendored/", true), ("/vendored/*\n!/vendored/editor", false), ("other", false)]
    {
        let fixture = Fixture::template(r#"module "editor" { source = "./vendored/editor" }"#);
        fixture.write(".gitignore", patterns);
        let found = [Code::UncheckedModule, Code::InvalidModuleCall].map(|it| has(&fixture, it));
        assert_eq!(found, [is_excused, !is_excused], "{patterns}");
    }
}

#[test]
fn a_folder_that_hands_out_its_agent_and_starts_none_is_no_template() {
    for (output, more, is_template) in [
        ("token", "", false),
        ("id", "", true),
        (
            "token",
            r#"resource "terraform_data" "box" { input = coder_agent.main.init_script }"#,
            true,
        ),
        ("token", "module \"vm\" {\nsource = \"a/b/c\"\ntoken = coder_agent.main.token\n}", true),
    ] {
        let fixture = Fixture::new(&format!(
            "resource \"coder_agent\" \"main\" {{}}\noutput \"it\" {{ value = coder_agent.main.{output} }}\n{more}"
        ));
        assert_eq!(
            fixture.analyses()[0].root.role == Role::Template,
            is_template,
            "{output} {more}"
        );
    }
}

fn has(fixture: &Fixture, code: Code) -> bool {
    fixture.diagnostics().iter().any(|it| it.code == code)
}
