use expect_test::{Expect, expect};
use itertools::Itertools;

use super::{Document, highlights, references};
use crate::{
    ide::{definition, tests::Cursors},
    text::{Span, TextSize},
};

/// For each `§`: the definition, then the references, with a `*` on declarations.
#[track_caller]
fn check(general_features: bool, text: &str, expected: Expect) {
    let cursors = Cursors::new(text);
    let show = |span: &Span| {
        let line = span.source.line_of(span.range.start()) + 1;
        format!("{}:{line} {}", cursors.fixture.name_of(span.path()), span.text())
    };
    let answer = |asked: &Document<'_>, offset: TextSize| {
        let document =
            Document { file: asked.file.clone(), roots: asked.roots.clone(), general_features };
        let mentions = references(&document, offset);
        let here = mentions.iter().map(|it| &it.span).filter(|it| it.path() == asked.file.path());
        assert!(highlights(&document, offset).iter().map(|it| &it.span).eq(here));
        let targets = definition(&document, offset).into_iter().flat_map(|it| it.targets);
        let mentions =
            mentions.iter().map(|it| show(&it.span) + ["", "*"][it.is_declaration as usize]);
        format!("[{}] {}", targets.map(|it| show(&it)).join(", "), mentions.format(", "))
    };
    expected.assert_eq(&cursors.answers(answer));
}

const SELECTORS: &str = r#"
    resource "coder_script" "a§" { count = 0 }
    module "m" { source = "./§m" }
    locals {
      by_kind = { used = "coder_script.§a", unused = "coder_script.a[1]" }
      label   = "coder_script.a"
    }
    data "coder_script_order" "boot" {
      rule {
        run   = ["mod§ule.m", local.by_kind.used, "coder_script.a[${coder_script.a§[0].timeout}]"]
        after = ["coder_script.§missing", "coder_script.\u0061
      }
    }
    #- m/main.tf
    resource "coder_script" "a" {}
"#;

#[test]
fn follows_selectors() {
    check(
        true,
        SELECTORS,
        expect![[r#"
        --- [main.tf:1 a] main.tf:1 a*, main.tf:4 a, main.tf:4 a, main.tf:9 a, main.tf:9 a, main.tf:10 \u0061
        --- [m/main.tf:1 resource "coder_script" "a" {}]
        --- [main.tf:1 a] main.tf:1 a*, main.tf:4 a, main.tf:4 a, main.tf:9 a, main.tf:9 a, main.tf:10 \u0061
        --- [main.tf:2 m] main.tf:2 m*, main.tf:9 m
        --- [main.tf:1 a] main.tf:1 a*, main.tf:4 a, main.tf:4 a, main.tf:9 a, main.tf:9 a, main.tf:10 \u0061
        --- [] main.tf:10 missing
    "#]],
    );
}

#[test]
fn leaves_to_other_servers_what_they_find() {
    check(
        false,
        SELECTORS,
        expect![[r#"
        --- [] main.tf:4 a, main.tf:4 a, main.tf:9 a, main.tf:10 \u0061
        --- []
        --- [main.tf:1 a] main.tf:1 a*, main.tf:4 a, main.tf:4 a, main.tf:9 a, main.tf:9 a, main.tf:10 \u0061
        --- [main.tf:2 m] main.tf:2 m*, main.tf:9 m
        --- [] main.tf:4 a, main.tf:4 a, main.tf:9 a, main.tf:10 \u0061
        --- [] main.tf:10 missing
    "#]],
    );
}

#[test]
fn crosses_files_and_module_boundaries() {
    let text = r#"
        variable "size" {}
        module "one" {
          source = "./m"
          di§sk  = v§ar.size
        }
        module "many" {
          source   = "./m"
          for_each = {}
          disk     = 1
        }
        locals {
          urls = [module.one.u§rl, module.one["url"], module.many.url.url, module.many["k"].url]
          more = [for it in module.many : it.url]
        }
        moved {
          from = terraform_data.old
          to   = module.many["k"].terraform_data.vol§ume
        }
        #- z.tf.json
        {"output": {"o": {"value": "${var.size} ${local.ur§ls}"}}}
        #- z_override.tf
        variable "size" { default = 1 }
        #- prod.tfvars
        si§ze = 2
        #- m/main.tf
        variable "disk" {}
        variable "size" {}
        resource "terraform_data" "volume" { input = var.disk }
        output "url" { value = var.size }
    "#;
    check(
        true,
        text,
        expect![[r#"
        --- [m/main.tf:1 disk] m/main.tf:1 disk*, m/main.tf:3 disk, main.tf:4 disk, main.tf:9 disk
        --- [main.tf:1 size] main.tf:1 size*, main.tf:4 size, prod.tfvars:1 size, z.tf.json:1 size, z_override.tf:1 size*
        --- [m/main.tf:4 url] m/main.tf:4 url*, main.tf:12 url, main.tf:12 url, main.tf:12 url, main.tf:12 url, main.tf:13 url
        --- [m/main.tf:3 volume] m/main.tf:3 volume*, main.tf:17 volume
        --- [main.tf:1 size] main.tf:1 size*, main.tf:4 size, prod.tfvars:1 size, z.tf.json:1 size, z_override.tf:1 size*
        --- [main.tf:12 urls] main.tf:12 urls*, z.tf.json:1 urls
    "#]],
    );
}

#[test]
fn follows_what_a_block_binds() {
    let text = r#"
        terraform {
          required_providers { docker = {} }
        }
        provider "aws" { alias = "eu" }
        resource "aws_thing" "a" {
          provider = aws.e§u
          for_each = {}
          names    = [for x in ea§ch.value : [x§, [for x in x : x]]]
          dynamic "tag" {
            for_each = each.key
            content { key = t§ag.key }
          }
          connection { host = se§lf.ip }
        }
        data "docker_image" "b" {
          provider = doc§ker
          count    = 1
          name     = "${count.in§dex}${var.undecl§ared}${path.mod§ule}"
        }
        check "c" {
          data "http" "page" {}
          assert { condition = data.ht§tp.page.ok }
        }
    "#;
    check(
        true,
        text,
        expect![[r#"
        --- [main.tf:4 aws] main.tf:4 aws*, main.tf:6 eu
        --- [main.tf:7 for_each] main.tf:7 for_each*, main.tf:8 each.value, main.tf:10 each.key
        --- [main.tf:8 x] main.tf:8 x*, main.tf:8 x, main.tf:8 x
        --- [main.tf:9 tag] main.tf:9 tag*, main.tf:11 tag
        --- [main.tf:5 a] main.tf:5 a*, main.tf:13 self
        --- [main.tf:2 docker] main.tf:16 docker
        --- [main.tf:17 count] main.tf:17 count*, main.tf:18 count.index
        --- [] main.tf:18 undeclared
        --- []
        --- [main.tf:21 page] main.tf:21 page*, main.tf:22 page
    "#]],
    );
}

#[test]
fn enters_a_downloaded_module() {
    let text = r#"
        module "ide" {
          source = "registry.coder.com/coder/§ide/coder"
          po§rt  = 1
        }
        module "absent" { source = "registry.coder.com/coder/§absent/coder" }
        #- .terraform/modules/modules.json
        {"Modules": [{"Key": "ide", "Source": "registry.coder.com/coder/ide/coder", "Dir": ".terraform/modules/ide"}]}
        #- .terraform/modules/ide/inputs.tf
        variable "port" {}
        #- .terraform/modules/ide/main.tf
        locals { port = var.port }
    "#;
    check(
        true,
        text,
        expect![[r#"
        --- [.terraform/modules/ide/main.tf:1 locals { port = var.port }]
        --- [.terraform/modules/ide/inputs.tf:1 port] .terraform/modules/ide/inputs.tf:1 port*, .terraform/modules/ide/main.tf:1 port, main.tf:3 port
        --- []
    "#]],
    );
}
