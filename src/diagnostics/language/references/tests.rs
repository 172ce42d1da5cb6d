mod modules;

use std::fmt::Write;

use crate::{diagnostics::Code, fixture::Fixture, text::apply_edits};

#[track_caller]
fn check(text: &str) {
    Fixture::new(text).check_only(|code| code != Code::SyntaxError);
}

#[test]
fn undeclared_names_get_the_near_one() {
    check(
        r#"
        variable "region" {}
        data "http" "home" {}
        resource "aws_instance" "web" {}
        locals {
          a = try(var.regoin, 1)
          #       ^^^^^^^^^^ error: undeclared-reference: no variable `var.regoin` in this module; did you mean `var.region`?
          b = local.region
          #   ^^^^^^^^^^^^ error: undeclared-reference: did you mean `var.region`?
          c = http.home.body
          #   ^^^^^^^^^ error: undeclared-reference: did you mean `data.http.home`?
          d = "é ${aws_instnce.web.id}"
          #        ^^^^^^^^^^^^^^^ error: undeclared-reference: did you mean `aws_instance.web`?
          e = region
          #   ^^^^^^ error: undeclared-reference: did you mean `var.region`?
          f = [linux, data.http]
          #    ^^^^^ error: undeclared-reference: text needs quotes
          #           ^^^^ error: undeclared-reference: write `data.TYPE.NAME`
          g = path.modul
          #   ^^^^^^^^^^ error: undeclared-reference: did you mean `path.module`?
          h = module.none.url
          #   ^^^^^^^^^^^ error: undeclared-reference: no module call
        }
        "#,
    );
}

#[test]
fn a_fix_fixes_the_reference() {
    let text = "variable \"region\" {}\nlocals { a = \"${var.regoin.name}\" }\n";
    let [fault] = &Fixture::new(text).diagnostics()[..] else { panic!("one fault") };
    assert_eq!(apply_edits(text, &fault.fixes[0].edits()), text.replace("regoin", "region"));
}

#[test]
fn the_type_in_a_conversion_names_nothing() {
    check(
        r#"
        locals {
          a = convert([{ b = 1 }], list(object({ b = string })))
          c = core::convert(number, number)
          #                 ^^^^^^ error: undeclared-reference
        }
    "#,
    );
}

#[test]
fn valid_forms_that_look_like_faults() {
    check(
        r#"
        terraform {
          required_providers {
            aws = { configuration_aliases = [aws.east] }
          }
        }
        variable "a" {
          type = list(object({ b = optional(string) }))
          validation { condition = length(var.a) > 0 }
        }
        resource "aws_instance" "web" {
          provider   = aws.east
          for_each   = { for k, v in var.a : k => v if v != null }
          depends_on = [aws_instance.web]
          tags       = { name = each.value.anything, in = terraform.workspace }
          dynamic "disk" {
            for_each = each.value
            iterator = it
            content { size = it.value }
          }
          provisioner "local-exec" {
            when    = create
            command = "${self.id} ${aws_instance.web[each.key].id}"
          }
          lifecycle { ignore_changes = all }
        }
        moved {
          from = aws_instance.old
          to   = module.gone.aws_instance.web
        }
        import {
          for_each = var.a
          to       = aws_instance.generated[each.key]
        }
        check "up" {
          data "http" "home" {}
          assert { condition = data.http.home.ok }
        }
        "#,
    );
}

#[test]
fn names_outside_their_scope() {
    check(
        r#"
        resource "t" "a" {
          count = count.index
          #       ^^^^^^^^^^^ error: out-of-scope-reference: until `count` has one
          x     = each.key
          #       ^^^^^^^^ error: out-of-scope-reference: only in a block with `for_each`
          y     = self.id
          #       ^^^^ error: out-of-scope-reference
          z     = data.http.home.ok
          #       ^^^^^^^^^^^^^^ error: out-of-scope-reference: only in the `check`
        }
        check "up" {
          data "http" "home" { url = var.url }
          #                          ^^^^^^^ error: undeclared-reference
        }
        "#,
    );
}

#[test]
fn what_the_engines_never_read_is_a_warning() {
    check(
        r#"
        provider "unused" { a = var.a }
        #                       ^^^^^ warning: undeclared-reference
        provider "t" { a = var.a }
        #                  ^^^^^ error: undeclared-reference
        resource "t" "a" {
          connection { host = var.a }
          #                   ^^^^^ warning: undeclared-reference
        }
        resource "t" "b" { provider = t.east }
        #                             ^^^^^^ warning: undeclared-reference: has the alias `east`
        "#,
    );
}

#[test]
fn dynamic_content_fails_only_where_it_is_made() {
    check(
        r#"
        provider "t" {}
        variable "sizes" { default = [1] }
        resource "t" "a" {
          dynamic "disk" {
            for_each = var.sizes
            content {
              size = each.value
              #      ^^^^^^^^^^ error: out-of-scope-reference: (with variable `sizes` at its default)
              dynamic "never" {
                for_each = slice(var.sizes, 0, 0)
                content { a = var.a }
                #             ^^^^^ warning: undeclared-reference: once `dynamic "never"` makes a block
              }
            }
          }
          dynamic "perhaps" {
            for_each = var.b
            #          ^^^^^ error: undeclared-reference
            content { a = var.a }
            #             ^^^^^ warning: undeclared-reference
          }
        }
        "#,
    );
}

#[test]
fn a_broken_file_may_declare_anything() {
    check("locals { a = var.a }\n#- other.tf\nvariable \"a {}\n");
    check("locals { a = var.a }\n#- override.tf\nlocals {\n  a\n}\n");
    check("resource t a {\n  x = each.key\n  for_each\n}\n");
    check("resource t a {\n  dynamic d {\n    iterator\n    content { x = it.key }\n  }\n}\n");
}

#[test]
fn an_override_takes_a_reference_away() {
    check("locals { a = local.a + var.a }\n#- override.tf\nlocals { a = 1 }\n");
}

#[test]
fn json_is_judged_alike() {
    check(
        r#"
        #- main.tf.json
        {"locals": {"a": "${var.a}"}, "variable": {"b": {"default": "${c.d}"}}}
        #                   ^^^^^ error: undeclared-reference
        "#,
    );
}

#[test]
fn cycles_are_told_with_their_path() {
    check(
        r#"
        locals {
          a = try(local.a, 1)
          #       ^^^^^^^ error: reference-cycle: `local.a` → `local.a`
          b = t.c.id
          #   ^^^ error: reference-cycle: `local.b` → `t.c` → `t.d` → `local.b`
          e = var.f
          #   ^^^^^ error: reference-cycle: `local.e` → `var.f` → `local.e`
        }
        resource "t" "c" { depends_on = [t.d] }
        resource "t" "d" { count = local.b }
        variable "f" {
          validation { condition = var.f != local.e }
        }
        resource "t" "single" { x = t.single.id }
        #                           ^^^^^^^^ error: reference-cycle: cannot refer to itself
        resource "t" "repeated" {
          count = 0
          x     = t.repeated[0].id
          #       ^^^^^^^^^^ warning: reference-cycle
        }
        provider "k" { host = k_cluster.main.host }
        #                     ^^^^^^^^^^^^^^ error: reference-cycle: `provider.k` → `k_cluster.main` → `provider.k`
        resource "k_cluster" "main" {}
        "#,
    );
}

#[test]
fn a_long_cycle_needs_no_stack() {
    const LENGTH: usize = 50_000;
    let mut text = String::from("locals {\n");
    for index in 0..LENGTH {
        writeln!(text, "l{index} = local.l{}", (index + 1) % LENGTH).unwrap();
    }
    let root = Fixture::new(&(text + "}\n")).analysis().root;
    let mut report = super::Report::new(&root);
    super::check_cycles(&mut report);
    let [fault] = &report.finish()[..] else { panic!("one fault") };
    assert!(fault.message.ends_with("`local.l9` → 49990 more → `local.l0`"), "{}", fault.message);
}

#[test]
fn a_shell_variable_is_fixed_with_the_escape() {
    let text = "locals {\n  a = \"cd ${HOME}\"\n}\n";
    let found = crate::fixture::Fixture::new(text).diagnostics();
    assert!(found[0].message.contains("write `$${HOME}`"), "{}", found[0].message);
    let fixed = crate::text::apply_edits(text, &found[0].fixes[0].edits());
    assert_eq!(fixed, text.replace("${", "$${"));
}

#[test]
fn an_index_is_offered_only_where_a_stop_leaves_it_valid() {
    let fixes = |holder: &str| {
        let start = "count = data.coder_workspace.me.start_count";
        let text = format!(
            "data \"coder_workspace\" \"me\" {{}}\nresource \"terraform_data\" \"box\" {{ {start} }}\n{holder}\n"
        );
        let text = text.replace("START", start).replace("BOX", "terraform_data.box.id");
        let found = crate::fixture::Fixture::template(&text).diagnostics();
        found.into_iter().flat_map(|it| it.fixes).map(|it| it.title).collect::<Vec<_>>()
    };
    assert_eq!(fixes("resource \"terraform_data\" \"a\" {\nSTART\ninput = BOX\n}"), ["Add `[0]`"]);
    assert_eq!(
        fixes("resource \"coder_metadata\" \"a\" {\nresource_id = BOX\n}"),
        ["Add `[0]`, and the same `count` to this block"]
    );
    assert_eq!(fixes("resource \"terraform_data\" \"a\" {\ninput = BOX\n}"), [""; 0]);
}
