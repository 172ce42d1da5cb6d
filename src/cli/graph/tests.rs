use expect_test::{Expect, expect};
use itertools::Itertools;
use serde_json::json;

use super::{
    blocks::{BlockGraph, GraphKind},
    state::State,
};
use crate::{address::InstanceAddress, fixture::Fixture};

fn graph(text: &str, state: Option<&State>) -> BlockGraph {
    BlockGraph::new(&Fixture::new(text).analysis().root, state).unwrap()
}

#[track_caller]
fn check_edges(text: &str, expected: Expect) {
    let graph = graph(text, None);
    let groups = graph.edges.chunk_by(|a, b| a.from == b.from);
    let mut lines =
        groups.map(|it| format!("{} -> {}\n", it[0].from, it.iter().map(|it| &it.to).join(", ")));
    expected.assert_eq(&lines.join("").replace("registry.terraform.io/", ""));
}

#[test]
fn a_module_is_entered_by_variable_and_left_by_output() {
    check_edges(
        r#"
        variable "size" {}
        variable "copies" {}
        module "m" {
          source = "./m"
          count  = var.copies
          size   = var.size
        }
        module "remote" { source = "a/b/c" }
        output "one" { value = module.m[0].size }
        output "all" { value = [module.m, module.remote.url] }
        locals { loop = local.loop }
        #- m/main.tf
        variable "size" {}
        output "size" { value = var.size }
        "#,
        expect![[r#"
            local.loop -> local.loop
            module.m -> module.m.output.size, module.m.var.size, var.copies, var.size
            module.m.output.size -> module.m.var.size, var.copies
            module.m.var.size -> var.size
            output.all -> module.m, module.remote
            output.one -> module.m.output.size
            root -> local.loop, output.all, output.one
        "#]],
    );
}

#[test]
fn providers_are_inherited_by_source_and_passed_by_name() {
    check_edges(
        r#"
        terraform {
          required_providers {
            main = { source = "Coder/coder" }
          }
        }
        variable "url" {}
        provider "main" { url = var.url }
        provider "aws" { alias = "east" }
        resource "aws_vpc" "implied" {}
        resource "aws_vpc" "quoted" { provider = "aws.east" }
        module "m" {
          source    = "./m"
          providers = { aws = aws.east }
        }
        #- m/main.tf
        module "n" { source = "./n" }
        #- m/n/main.tf
        terraform {
          required_providers {
            coder = { source = "coder/coder" }
          }
        }
        provider "own" {}
        resource "aws_vpc" "passed" {}
        data "coder_workspace" "inherited" {}
        resource "own_thing" "a" {}
        "#,
        expect![[r#"
            aws_vpc.implied -> provider["hashicorp/aws"]
            aws_vpc.quoted -> provider["hashicorp/aws"].east
            module.m -> module.m.module.n, provider["hashicorp/aws"].east
            module.m.module.n -> module.m.module.n.aws_vpc.passed, module.m.module.n.data.coder_workspace.inherited, module.m.module.n.own_thing.a, module.m.module.n.provider["hashicorp/own"]
            module.m.module.n.aws_vpc.passed -> provider["hashicorp/aws"].east
            module.m.module.n.data.coder_workspace.inherited -> provider["coder/coder"]
            module.m.module.n.own_thing.a -> module.m.module.n.provider["hashicorp/own"]
            provider["coder/coder"] -> var.url
            root -> aws_vpc.implied, aws_vpc.quoted, module.m
        "#]],
    );
}

/// Each orphan with its instances, for a state that holds `addresses`.
#[track_caller]
fn check_orphans(text: &str, addresses: &str, expected: &str) {
    let resources = addresses.split(' ').map(|it| json!({"address": it, "mode": "managed"}));
    let module = json!({"resources": resources.collect_vec()});
    let shown = json!({"format_version": "1.0", "values": {"root_module": module}});
    let graph = graph(text, Some(&State::read(shown.to_string().as_bytes()).unwrap()));
    let orphans = graph.nodes.iter().filter(|it| it.kind == GraphKind::Orphan);
    let mut orphans = orphans.map(|it| format!("{} ({})", it.address, it.instances.join(" ")));
    assert_eq!(orphans.join(", "), expected, "{text}");
}

fn moved(from: &str, to: &str) -> String {
    format!("moved {{\nfrom = {from}\nto = {to}\n}}\n")
}

#[test]
fn orphans_are_what_no_move_brings_to_a_block() {
    let module = format!("#- m/main.tf\nresource t inner {{}}\n{}", moved("t.was", "t.inner"));
    let files = format!("resource t kept {{}}\nmodule m {{ source = \"./m\" }}\n{module}");
    for (moves, addresses, expected) in [
        (&[][..], "t.kept[3] t.gone[0] t.gone[1]", "t.gone (t.gone[0] t.gone[1])"),
        (
            &[],
            "module.m[0].t.was module.gone[\"a\"].t.a",
            "module.gone.t.a (module.gone[\"a\"].t.a)",
        ),
        (&[("t.b", "t.kept"), ("t.a", "t.b")], "t.a[0]", ""),
        (&[("t.a", "t.b"), ("t.b", "t.kept")], "t.a t.b", "t.b (t.a)"),
        (&[("t.a", "t.kept")], "t.a t.kept", "t.a (t.a)"),
        (&[("t.a[\"x\"]", "t.kept")], "t.a[\"x\"] t.a[\"y\"]", "t.a (t.a[\"y\"])"),
        (&[("t.a", "module.m.t.inner")], "t.a", ""),
        (
            &[("module.old", "module.m")],
            "module.old[1].t.was module.old.t.x",
            "module.m.t.x (module.old.t.x)",
        ),
        (&[("t.a", "t.b"), ("t.b", "t.a")], "t.a", "t.a (t.a)"),
    ] {
        let moves = moves.iter().map(|(from, to)| moved(from, to)).join("");
        check_orphans(&(moves + &files), addresses, expected);
    }
}

#[test]
fn what_may_be_declared_or_is_only_forgotten_is_no_orphan() {
    check_orphans("module m { source = \"a/b/c\" }\n", "module.m.t.a", "");
    check_orphans("resource \"t a {}\n", "t.a", "");
    let removed = |from, destroy| {
        format!("removed {{\nfrom = {from}\nlifecycle {{ destroy = {destroy} }}\n}}\n")
    };
    let text = removed("t.a", false) + &removed("module.m", false) + &removed("t.b", true);
    check_orphans(&text, "t.a[0] module.m[0].module.n.t.a t.b", "t.b (t.b)");
}

#[test]
fn a_state_file_is_read_in_any_encoding() {
    let resource = |mode| {
        json!({
            "module": "module.é[0]", "mode": mode, "type": "t", "name": "a",
            "provider": "provider[\"registry.opentofu.org/hashicorp/t\"].east",
            "instances": [{"index_key": "k", "dependencies": ["t.b", "t.c"]}, {"index_key": "k", "deposed": "1"}],
        })
    };
    let text = json!({"version": 4, "resources": [resource("managed"), resource("data")]});
    let marked = format!("\u{feff}{text}\r\n");
    let utf16 = marked.encode_utf16().flat_map(u16::to_le_bytes).collect_vec();
    for bytes in [text.to_string().as_bytes(), marked.as_bytes(), &utf16] {
        let state = State::read(bytes).unwrap();
        let addresses = state.resources.iter().map(|it| &it.address).collect_vec();
        assert_eq!(addresses, [&InstanceAddress::parse("module.é[0].t.a[\"k\"]").unwrap()]);
        let edges = graph("resource t b {}\n", Some(&state)).edges;
        let targets = edges.iter().filter(|it| it.from == "module.é.t.a").map(|it| &it.to);
        assert_eq!(
            targets.collect_vec(),
            ["provider[\"registry.terraform.io/hashicorp/t\"].east", "t.b"]
        );
    }
}

#[test]
fn what_is_no_state_is_refused_by_name() {
    for (text, expected) in [
        (r#"{"version": 5, "resources": 1}"#, "its version is 5"),
        (r#"{"format_version": "2.0"}"#, "its `format_version` is 2.0"),
        (r#"{"format_version": "1.2", "planned_values": {}}"#, "it is a plan"),
        (r#"{"version": 3, "backend": {}}"#, "it only names a backend"),
        (r#"{"encrypted_data": "x"}"#, "it is encrypted"),
        (r#"{"version": 4, "resources": "secret"}"#, "it is not a state, by line 1"),
        (
            r#"{"version": 4, "resources": [{"mode": "secret", "type": "a", "name": "b"}]}"#,
            "it is not a state, by line 1",
        ),
        (r#"{"version": 4, "resou"#, "it is not JSON"),
        ("{}", "neither"),
        ("\n", "it is empty"),
    ] {
        let message = State::read(text.as_bytes()).err().unwrap().to_string();
        assert!(message.contains(expected) && !message.contains("secret"), "{message}");
    }
}

#[test]
fn the_text_form_sees_through_values_and_folds_modules() {
    let template = r#"
resource "t" "first" {}
locals { id = t.first.id }
module "m" {
  source = "./m"
  id     = local.id
}
resource "t" "last" { a = module.m.out }
#- m/main.tf
variable "id" {}
resource "t" "inner" { a = var.id }
output "out" { value = t.inner.id }
"#;
    expect![[r#"
        module.m
          waits for t.first
        t.first
        t.last
          waits for module.m
    "#]]
    .assert_eq(&super::text::render(&graph(template, None)));
}
