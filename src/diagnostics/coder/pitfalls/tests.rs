use crate::{diagnostics::Code, fixture::Fixture};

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
