//! Each fault of a rule, its place and its wording, and the same template with the deciding value
//! unknown.

use super::{check, is_relevant, template};
use crate::diagnostics::{Code, Severity};

/// `local.it` is `value`, and then a value that differs between workspaces.
#[track_caller]
fn check_twins(code: Code, value: &str, text: &str) {
    let found = |value: &str| {
        let fixture = template(text);
        let local = format!("data \"coder_workspace\" \"me\" {{}}\nlocals {{ it = {value} }}\n");
        fixture.write("it.tf", local);
        let mut found = fixture.diagnostics();
        found.retain(|it| is_relevant(it.code) && it.severity >= Severity::Warning);
        let mut found: Vec<_> = found.iter().map(|it| (it.code, it.severity)).collect();
        found.dedup();
        found
    };
    assert_eq!(found(value), [(code, code.severity())]);
    assert_eq!(found("jsondecode(data.coder_workspace.me.name)"), []);
}

fn order(rules: &[&str]) -> String {
    let rules = rules.iter().map(|rule| format!("rule {{\n{}\n}}\n", rule.replace("; ", "\n")));
    format!("data \"coder_script_order\" \"boot\" {{\n{}}}\n", rules.collect::<String>())
}

fn script(name: &str, arguments: &str) -> String {
    format!("resource \"coder_script\" \"{name}\" {{\n{}\n}}\n", arguments.replace("; ", "\n"))
}

#[test]
fn a_faulty_selector_is_quiet_while_unknown() {
    let text = order(&[r#"run = ["coder_script.build"]; after = [local.it]"#]);
    for (code, selector) in [
        (Code::InvalidRule, r#""""#),
        (Code::UnknownAtImport, "coder_script.clone.id"),
        (Code::InvalidSelector, r#""coder_script.clone[1e30]""#),
        (Code::UnsupportedSelector, r#""module.tools[0]""#),
        (Code::UnknownScript, r#""coder_script.missing""#),
        (Code::UnknownModule, r#""module.missing""#),
        (Code::UnknownInstance, r#""coder_script.clone[0]""#),
        (Code::PhaseMismatch, r#""coder_script.backup""#),
        (Code::InferredPhase, r#""module.tools""#),
        (Code::SelfDependency, r#""coder_script.build""#),
    ] {
        check_twins(code, selector, &text);
    }
}

#[test]
fn a_fault_of_a_script_is_quiet_while_unknown() {
    let rule = order(&[r#"run = ["coder_script.extra[0]"]; after = ["coder_script.clone"]"#]);
    let agent = "resource \"coder_agent\" \"db\" {}\n\
        resource \"terraform_data\" \"db\" { input = coder_agent.db.token }\n";
    for (code, value, arguments) in [
        (Code::UnknownInstance, "0", "count = local.it; run_on_start = true"),
        (Code::UnorderableScript, "true", "count = 1; run_on_start = true; run_on_stop = local.it"),
        (Code::UnorderableScript, "false", "count = 1; run_on_start = local.it"),
        (
            Code::PhaseMismatch,
            "true",
            "count = 1; run_on_start = !local.it; run_on_stop = local.it",
        ),
        (
            Code::CrossAgent,
            "true",
            "count = 1; run_on_start = true; agent_id = local.it ? coder_agent.db.id : coder_agent.main.id",
        ),
    ] {
        check_twins(code, value, &[&script("extra", arguments), &rule, agent].concat());
    }
}

#[test]
fn a_fault_between_rules_is_quiet_while_unknown() {
    let first = r#"run = ["coder_script.build"]; after = ["coder_script.clone"]"#;
    let conflict = order(&[first, &format!("{first}; requires = local.it")]);
    check_twins(Code::ConflictingRequires, r#""completion""#, &conflict);
    let cycle = order(&[first, r#"run = ["coder_script.clone"]; after = [local.it]"#]);
    check_twins(Code::DependencyCycle, r#""coder_script.build""#, &cycle);

    let modules = order(&[r#"run = ["module.more"]; after = ["module.tools"]; phase = local.it"#]);
    let call = "module \"more\" { source = \"./tools\" }\n";
    check_twins(Code::AmbiguousPhase, "null", &(modules + call));

    let scripts = ["a", "b"].map(|name| script(name, "count = local.it; run_on_start = true"));
    let product = order(&[r#"run = ["coder_script.a"]; after = ["coder_script.b"]"#]);
    check_twins(Code::OrderLimit, "317", &(scripts.concat() + &product));
}

#[test]
fn independent_faults_show_at_once_with_what_would_work() {
    check(
        r#"
        resource "coder_script" "serve" {
          for_each     = toset(["api", "web"])
          run_on_start = true
        }
        data "coder_script_order" "boot" {
          rule {
            run   = ["coder_script.biuld", "module.tool"]
            #         ^^^^^^^^^^^^^^^^^^ error: unknown-script: did you mean `coder_script.build`?
            #                               ^^^^^^^^^^^ error: unknown-module: did you mean `module.tools`?
            after = ["coder_script.install", "coder_script.serve[\"db\"]"]
            #         ^^^^^^^^^^^^^^^^^^^^ error: unknown-script: did you mean `module.tools`?
            #                                 ^^^^^^^^^^^^^^^^^^^^^^^^^^ error: unknown-instance: its keys are `["api"]`, `["web"]`
          }
          rule {
            run      = "coder_script.build"
            #          ^^^^^^^^^^^^^^^^^^^^ error: invalid-rule: put the selector in brackets
            after    = [coder_script.clone.id]
            #           ^^^^^^^^^^^^^^^^^^^^^ error: unknown-at-import
            requires = "done"
            #          ^^^^^^ error: invalid-rule: "success" or "completion"
          }
        }
        "#,
    );
}

#[test]
fn a_cycle_is_spelt_out_at_each_of_its_rules() {
    check(
        r#"
        data "coder_script_order" "boot" {
          rule {
        # ^^^^ error: dependency-cycle: `coder_script.clone` → `coder_script.build` → `coder_script.clone`
            run   = ["coder_script.build"]
            after = ["coder_script.clone"]
          }
          rule {
        # ^^^^ error: dependency-cycle: `coder_script.clone` → `coder_script.build`
            run   = ["coder_script.clone"]
            after = ["coder_script.build"]
          }
        }
        "#,
    );
}

#[test]
fn a_rule_that_is_off_only_warns_and_an_assumption_is_named() {
    check(
        r#"
        variable "workers" { default = 1 }
        resource "coder_script" "work" {
          count        = var.workers
          run_on_start = true
        }
        data "coder_script_order" "off" {
          count = 0
          rule {
            run   = ["coder_script.gone"]
            #         ^^^^^^^^^^^^^^^^^ warning: unknown-script: the rule is switched off
            after = ["coder_script.clone"]
          }
        }
        data "coder_script_order" "on" {
          rule {
            run   = ["coder_script.work[1]"]
            #         ^^^^^^^^^^^^^^^^^^^^ error: unknown-instance: `workers` at its default
            after = ["coder_script.clone"]
          }
        }
        "#,
    );
}

#[test]
fn only_a_selector_that_can_never_match_orders_nothing() {
    check(
        r#"
        variable "lint" { default = false }
        resource "coder_script" "lint" {
          count        = var.lint ? 1 : 0
          run_on_start = true
        }
        module "icons" { source = "./icons" }
        module "remote" { source = "registry.coder.com/coder/dotfiles/coder" }
        #       ^^^^^^ hint: module-not-installed
        data "coder_script_order" "boot" {
          rule {
            run   = ["coder_script.build"]
            after = ["coder_script.lint", "module.icons", "module.remote"]
            #                              ^^^^^^^^^^^^ warning: rule-orders-nothing
            #                                              ^^^^^^^^^^^^^ information: module-not-installed
          }
        }
        #- icons/main.tf
        output "folder" { value = "/icon" }
        "#,
    );
}

#[test]
fn a_fault_is_shown_where_the_user_can_fix_it() {
    check(
        r#"
        module "remote" { source = "git::https://example.com/remote.git" }
        #       ^^^^^^ error: unknown-script: in `module.remote`
        module "near" { source = "./near" }
        #- near/main.tf
        resource "coder_script" "a" { run_on_start = true }
        data "coder_script_order" "boot" {
          rule {
            run   = ["coder_script.a"]
            after = ["coder_script.clone"]
            #         ^^^^^^^^^^^^^^^^^^ error: unknown-script
          }
        }
        #- .terraform/modules/modules.json
        {"Modules": [{"Key": "remote", "Source": "git::https://example.com/remote.git", "Dir": ".terraform/modules/remote"}]}
        #- .terraform/modules/remote/main.tf
        resource "coder_script" "a" { run_on_start = true }
        data "coder_script_order" "boot" {
          rule {
            run   = ["coder_script.a"]
            after = ["coder_script.gone"]
          }
        }
        "#,
    );
}

#[test]
fn a_comment_or_a_setting_switches_a_finding_off() {
    check(
        r#"
        data "coder_script_order" "boot" {
          # coder-ls-ignore: unknown-script -- made by a generator
          rule {
            run   = ["coder_script.generated"]
            after = ["module.generated"]
            #         ^^^^^^^^^^^^^^^^ hint: unknown-module
          }
          rule {
            run   = ["coder_script.generated"] # coder-ls-ignore: unknown-script
            after = ["coder_script.made"]      # coder-ls-ignore: unknown-scrip
            #         ^^^^^^^^^^^^^^^^^ error: unknown-script
            #                                  ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ warning: invalid-setting: did you mean `unknown-script`?
          }
        }
        #- .coder-ls.toml
        [diagnostics]
        unknown-module = "hint"
        "#,
    );
}

#[test]
fn an_ordered_script_needs_an_agent_that_coder_can_bind() {
    let findings = |agent_id: &str| {
        let fixture = super::template(&format!(
            r#"
            resource "coder_agent" "idle" {{}}
            resource "coder_devcontainer" "box" {{ agent_id = coder_agent.main.id }}
            resource "coder_devcontainer" "idle" {{ agent_id = coder_agent.idle.id }}
            resource "terraform_data" "relay" {{ input = coder_agent.main.id }}
            resource "coder_script" "step" {{
              count        = 2
              agent_id     = {agent_id}
              run_on_start = true
            }}
            data "coder_script_order" "boot" {{
              rule {{
                run   = ["coder_script.step[0]"]
                after = ["coder_script.step[1]"]
              }}
            }}
            "#
        ));
        fixture.diagnostics().iter().filter(|it| it.code == super::Code::UnboundScript).count()
    };
    let unbound = ["\"main\"", "coder_devcontainer.box.id", "coder_agent.main.token"];
    for id in
        unbound.into_iter().chain(["coder_agent.idle.id", "coder_devcontainer.idle.subagent_id"])
    {
        assert_eq!(findings(id), 1, "{id}");
    }
    let computed = ["terraform_data.relay.output", "lower(coder_agent.main.id)"];
    for id in
        computed.into_iter().chain(["coder_agent.main.id", "coder_devcontainer.box.subagent_id"])
    {
        assert_eq!(findings(id), 0, "{id}");
    }
}

#[test]
fn each_rule_of_a_json_array_has_its_own_place() {
    check(
        r#"
        #- rules.tf.json
        {"data": {"coder_script_order": {"boot": {"rule": [
          {"run": ["coder_script.build"], "after": ["coder_script.clone"]},
          {"run": ["coder_script.build"], "after": ["coder_script.backup"]}
        # ^^^^^^ error: phase-mismatch
        ]}}}}
        "#,
    );
}

#[test]
fn what_an_escaping_block_holds_belongs_to_the_block_around_it() {
    let fixture = super::template(
        r#"
        resource "coder_script" "step" {
          _ {
            run_on_start = true
          }
        }
        data "coder_script_order" "boot" {
          _ {
            rule {
              run   = ["coder_script.step"]
              after = ["coder_script.json[1]"]
              #         ^^^^^^^^^^^^^^^^^^^^ error: unknown-instance
            }
          }
        }
        #- more.tf.json
        {"resource": {"coder_script": {"json": {"_": {"run_on_start": true, "count": 2}}}}}
        "#,
    );
    fixture.check();
}

#[test]
fn only_a_constraint_on_coders_own_provider_holds_rules_back() {
    let is_held_back = |requirement: &str| {
        let fixture = super::template(&format!(
            "terraform {{\nrequired_providers {{\ncoder = {requirement}\n}}\n}}\n\
             data \"coder_script_order\" \"boot\" {{}}\n"
        ));
        fixture.diagnostics().iter().any(|it| it.code == super::Code::ProviderTooOld)
    };
    assert!(is_held_back(r#"{ source = "coder/coder", version = "~> 1" }"#));
    assert!(!is_held_back(r#"{ source = "coder/coder", version = "~> 2" }"#));
    assert!(!is_held_back(r#"{ source = "example.com/acme/coder", version = "1.0.0" }"#));
}
