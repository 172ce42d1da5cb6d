//! Inputs at and past the stated limits. The benchmark shows how long they take.

use itertools::Itertools;

use super::template;
use crate::{diagnostics::Code, fixture::Fixture};

/// Has a fault of its own, which must still be found.
const BYSTANDER: &str = r#"
data "coder_script_order" "boot" {
  rule {
    run   = ["coder_script.build[0]"]
    after = ["coder_script.clone"]
  }
}
"#;

fn codes(fixture: &Fixture) -> Vec<Code> {
    fixture.diagnostics().iter().map(|it| it.code).sorted().dedup().collect()
}

fn chain(length: usize, last_waits_for: &str) -> Fixture {
    template(&format!(
        r#"
        resource "coder_script" "step" {{
          count        = {length}
          run_on_start = true
        }}
        data "coder_script_order" "chain" {{
          count = {length}
          rule {{
            run   = ["coder_script.step[${{count.index}}]"]
            after = [count.index == {length} - 1 ? "{last_waits_for}" : "coder_script.step[${{count.index + 1}}]"]
          }}
        }}
        "#
    ))
}

#[test]
fn a_chain_of_fifty_thousand_scripts_is_checked_to_its_end() {
    assert_eq!(codes(&chain(50_000, "coder_script.step[0]")), [Code::DependencyCycle]);
    assert_eq!(codes(&chain(500, "coder_script.clone")), []);
}

#[test]
fn coders_limit_is_exact() {
    let product = |run: usize| {
        template(&format!(
            r#"
            resource "coder_script" "a" {{
              count        = {run}
              run_on_start = true
            }}
            resource "coder_script" "b" {{
              count        = 250
              run_on_start = true
            }}
            data "coder_script_order" "boot" {{
              rule {{
                run   = ["coder_script.a"]
                after = ["coder_script.b"]
              }}
            }}
            "#
        ))
    };
    assert_eq!(codes(&product(400)), []);
    assert_eq!(codes(&product(401)), [Code::OrderLimit]);
}

#[test]
fn deep_nesting_costs_only_its_own_value() {
    let fixture = template(BYSTANDER);
    let (open, close) = ("[".repeat(100_000), "]".repeat(100_000));
    fixture.write("deep.tf", format!("locals {{\n  deep = {open}{close}\n}}\n"));
    fixture.write("deep.tf.json", format!(r#"{{"locals": {{"deeper": {open}{close}}}}}"#));
    assert_eq!(codes(&fixture), [Code::InputLimit, Code::UnknownInstance]);
}

#[test]
fn a_huge_file_is_not_read() {
    let fixture = template(BYSTANDER);
    std::fs::File::create(fixture.folder.join("huge.tf")).unwrap().set_len(1 << 30).unwrap();
    assert_eq!(codes(&fixture), [Code::InputLimit, Code::UnknownInstance, Code::TemplateTooLarge]);
}

#[test]
fn modules_that_each_call_the_next_twice_are_cut_short() {
    let call =
        |name: &str, source: &str| format!("module \"{name}\" {{ source = \"{source}\" }}\n");
    let fixture = template(&(call("first", "./m0") + BYSTANDER));
    for level in 0..30 {
        let next = format!("../m{}", level + 1);
        fixture.write(&format!("m{level}/main.tf"), call("a", &next) + &call("b", &next));
    }
    fixture.write("m30/main.tf", "resource \"coder_script\" \"leaf\" { run_on_start = true }\n");
    assert_eq!(codes(&fixture), [Code::InputLimit, Code::UnknownInstance]);
}

#[test]
fn the_matches_of_rules_that_order_nothing_count_towards_coders_limit() {
    let idle_rules = |count: usize| {
        template(&format!(
            r#"
            resource "coder_script" "many" {{
              count        = 1000
              run_on_start = true
            }}
            resource "coder_script" "none" {{ count = min(0, {count}) }}
            data "coder_script_order" "boot" {{
              count = {count}
              rule {{
                run   = ["coder_script.many", "coder_script.many"]
                after = ["coder_script.none"]
              }}
            }}
            "#
        ))
    };
    assert!(!codes(&idle_rules(100)).contains(&Code::OrderLimit));
    assert!(codes(&idle_rules(101)).contains(&Code::OrderLimit));
}

#[test]
fn a_json_file_of_too_many_elements_is_refused_before_it_is_parsed() {
    let fixture = Fixture::template("variable \"all\" {}");
    fixture.write("terraform.tfvars.json", format!("{{\"all\": [{}1]}}", "1,".repeat(2_000_001)));
    let found = fixture.diagnostics();
    let messages: Vec<_> = found.iter().map(|it| it.message.as_str()).collect();
    assert_eq!(messages, ["the file has more than 2000000 elements"]);
}
