//! Faults at and across a module's boundary.

use std::fmt::Write;

use super::{Code, Fixture, check};

const MODULE: &str = r#"
        #- m/main.tf
        variable "input" { default = 1 }
        variable "other" { default = 1 }
        output "echo" { value = var.input }
        output "constant" { value = 1 }
"#;

#[track_caller]
fn check_caller(text: &str) {
    check(&format!("{}{MODULE}", text.trim_end()));
}

#[test]
fn sources_that_lead_nowhere() {
    check(
        r#"
        module "gone" { source = "./gone" }
        #                        ^^^^^^^^ error: invalid-module-call: folder `./gone` does not exist
        module "again" { source = "./" }
        #                         ^^^^ error: invalid-module-call: cannot call itself
        module "bare" {}
        #       ^^^^ error: invalid-module-call: needs a `source`
        module "remote" {
        #       ^^^^^^ hint: module-not-installed
          source   = "a/b/c"
          anything = module.remote.anything
        }
        "#,
    );
}

#[test]
fn calls_that_nest_too_deep() {
    let mut text = String::new();
    for depth in 1..=crate::build::MAX_MODULE_DEPTH + 1 {
        let source = if depth == 1 { "./m1".to_owned() } else { format!("../m{depth}") };
        writeln!(text, "module m {{ source = \"{source}\" }}\n#- m{depth}/main.tf").unwrap();
    }
    let found = Fixture::new(&text).analysis().diagnostics();
    assert_eq!(found.iter().map(|it| it.code).collect::<Vec<_>>(), [Code::InputLimit]);
}

#[test]
fn arguments_must_fit_the_variables() {
    check(
        r#"
        module "typo" {
          source  = "./m"
          version = "1.0"
        # ^^^^^^^ error: invalid-module-call: a local module has no `version`
          agnet   = 1
        # ^^^^^ error: invalid-module-call: has no variable `agnet`; did you mean `agent`?
        }
        module "short" {
        #       ^^^^^ error: invalid-module-call: must set `agent`, which has no default
          source = "./m"
          count  = 0
        }
        module "escaped" {
          source = "./m"
          _ { agent = 1 }
        }
        module "half_typed" {
          source = "./m"
          agen
        }
        module "broken" {
          source = "./broken"
          agent  = module.broken.anything
        }
        #- m/main.tf
        variable "agent" {}
        variable "optional" { default = null }
        #- broken/main.tf
        variable "agent {}
        "#,
    );
}

#[test]
fn an_output_is_judged_where_it_is_certainly_read() {
    check_caller(
        r#"
        module "one" { source = "./m" }
        module "many" {
          source   = "./m"
          for_each = { key = 1 }
        }
        resource "t" "a" {
          a = module.one.ecoh
          #              ^^^^ error: undeclared-reference: `module.one` has no output `ecoh`; did you mean `echo`?
          b = module.many["key"].url
          #                      ^^^ error: undeclared-reference
          c = [module.many.key.echo, module.many[*].key, module.one["echo"]]
          d = [try(module.one.url, 1), can(module.one.url), false ? module.one.url : 1]
          depends_on = [module.one.url]
        }
        "#,
    );
}

#[test]
fn cycles_are_judged_by_variable_and_output() {
    check_caller(
        r#"
        module "fine" {
          source = "./m"
          other  = module.fine.echo
        }
        module "echo" {
          source = "./m"
          input  = module.echo.echo
          #        ^^^^^^^^^^^ error: reference-cycle: `module.echo.var.input` → `module.echo.output.echo` → `module.echo.var.input`
        }
        module "counted" {
          source = "./m"
          count  = module.counted[0].constant
          #        ^^^^^^^^^^^^^^ error: reference-cycle
        }
        module "whole" {
          source = "./m"
          other  = t.a.id
          #        ^^^ error: reference-cycle
        }
        resource "t" "a" { depends_on = [module.whole] }
        "#,
    );
}

#[test]
fn a_cycle_through_an_unread_module_must_not_need_its_files() {
    check(
        r#"
        module "a" {
        #       ^ hint: module-not-installed
          source = "a/b/c"
          input  = module.b.out
        }
        module "b" {
        #       ^ hint: module-not-installed
          source = "a/b/c"
          input  = module.a.out
        }
        module "c" {
        #       ^ hint: module-not-installed
          source     = "a/b/c"
          depends_on = [t.d]
          #             ^^^ error: reference-cycle: `module.c` → `t.d` → `module.c`
        }
        resource "t" "d" { x = module.c.out }
        "#,
    );
}

#[test]
fn a_fault_of_a_module_is_told_once_for_all_calls() {
    check(
        r#"
        module "a" { source = "./m" }
        module "b" { source = "./m" }
        #- m/main.tf
        locals { a = local.a }
        #            ^^^^^^^ error: reference-cycle
        "#,
    );
}

#[test]
fn what_only_opentofu_reads_is_uncertain_while_the_engine_is() {
    check(
        r#"
        module "a" { source = "./m" }
        #       ^ warning: invalid-module-call
        #- m/main.tofu
        variable "a" {}
        "#,
    );
}
