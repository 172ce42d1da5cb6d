//! Uses of a name that are no references in the configuration.

use expect_test::expect;

use super::{check, renamed};
use crate::fixture::Fixture;

const TESTED: &str = r#"
variable "size" { default = 1 }
module "m" {
  source = "./m"
  _ { size = var.size }
}
output "id" { value = module.m.id }
#- m/main.tf
variable "size" {}
resource "terraform_data" "disk" { for_each = toset(["a"]) }
output "id" { value = var.size }
#- env/eu/prod.tfvars
size = 2
#- other/main.tf
variable "size" {}
#- other/env/prod.tfvars
size = 3
#- tests/a.tftest.hcl
variables { size = 4 }
override_resource { target = module.m.terraform_data.disk }
run "root" {
  variables { size = var.size + 1 }
  override_module {
    target  = module.m
    outputs = { id = 1 }
  }
  assert { condition = output.id == module.m.id }
  expect_failures = [var.size]
}
#- b.tftest.json
{"run": {"inner": {
  "module": {"source": "./m"},
  "variables": {"size": 5},
  "assert": {"condition": "${output.id == run.inner.id}"}
}}}
"#;

#[test]
fn files_of_variables_and_tests() {
    check(
        "gib",
        &TESTED.replace("size\" { default", "size$0\" { default"),
        expect![[r##"
        #- env/eu/prod.tfvars
        -size = 2
        +gib = 2
        #- main.tf
        -variable "size" { default = 1 }
        +variable "gib" { default = 1 }
        -  _ { size = var.size }
        +  _ { size = var.gib }
        #- tests/a.tftest.hcl
        -variables { size = 4 }
        +variables { gib = 4 }
        -  variables { size = var.size + 1 }
        +  variables { gib = var.gib + 1 }
        -  expect_failures = [var.size]
        +  expect_failures = [var.gib]
    "##]],
    );
    check(
        "gib",
        &TESTED.replace("_ { size", "_ { size$0"),
        expect![[r##"
        #- b.tftest.json
        -  "variables": {"size": 5},
        +  "variables": {"gib": 5},
        #- m/main.tf
        -variable "size" {}
        +variable "gib" {}
        -output "id" { value = var.size }
        +output "id" { value = var.gib }
        #- main.tf
        -  _ { size = var.size }
        +  _ { gib = var.size }
    "##]],
    );
    check(
        "key",
        &TESTED.replace("value = module.m.id", "value = module.m.id$0"),
        expect![[r##"
        #- b.tftest.json
        -  "assert": {"condition": "${output.id == run.inner.id}"}
        +  "assert": {"condition": "${output.key == run.inner.key}"}
        #- m/main.tf
        -output "id" { value = var.size }
        +output "key" { value = var.size }
        #- main.tf
        -output "id" { value = module.m.id }
        +output "id" { value = module.m.key }
        #- tests/a.tftest.hcl
        -    outputs = { id = 1 }
        +    outputs = { key = 1 }
        -  assert { condition = output.id == module.m.id }
        +  assert { condition = output.id == module.m.key }
    "##]],
    );
    check(
        "home",
        &TESTED.replace("\"disk", "\"disk$0"),
        expect![[r##"
        #- m/main.tf
        -resource "terraform_data" "disk" { for_each = toset(["a"]) }
        +resource "terraform_data" "home" { for_each = toset(["a"]) }
        +
        +moved {
        +  from = terraform_data.disk
        +  to   = terraform_data.home
        +}
        #- tests/a.tftest.hcl
        -override_resource { target = module.m.terraform_data.disk }
        +override_resource { target = module.m.terraform_data.home }
    "##]],
    );
}

#[test]
fn a_call_takes_along_what_is_inside() {
    let text = r#"
        module "m$0" {
          source   = "./m"
          for_each = toset(["a"])
        }
        moved {
          from = terraform_data.disk
          to   = module.m["a"].terraform_data.disk
        }
        removed { from = module.m.terraform_data.gone }
        #- m/main.tf
        resource "terraform_data" "disk" { count = 1 }
        resource "coder_script" "unread" { run_on_start = true }
    "#;
    check(
        "n",
        text,
        expect![[r##"
        #- m/main.tf
        +
        +# In case a state is from when it had no `count`.
        +moved {
        +  from = terraform_data.disk
        +  to   = terraform_data.disk[0]
        +}
        #- main.tf
        -module "m" {
        +module "n" {
        +
        +  from = module.m
        +  to   = module.n
        +}
        +moved {
        -removed { from = module.m.terraform_data.gone }
        +removed { from = module.n.terraform_data.gone }
    "##]],
    );
}

const NAMED_AGENT: &str = r#"
resource "coder_agent" "dev$0" { for_each = toset(["a"]) }
module "ide" {
  source     = "./ide"
  agent_name = "dev"
}
#- ide/main.tf
variable "agent_name" {}
"#;

#[test]
fn an_agents_name_in_a_call() {
    check(
        "box",
        NAMED_AGENT,
        expect![[r##"
        #- main.tf
        -resource "coder_agent" "dev" { for_each = toset(["a"]) }
        +resource "coder_agent" "box" { for_each = toset(["a"]) }
        +
        +moved {
        +  from = coder_agent.dev
        +  to   = coder_agent.box
        +}
        -  agent_name = "dev"
        +  agent_name = "box"
    "##]],
    );
}

#[test]
fn refuses_what_it_cannot_follow() {
    let output = |caller: &str| {
        format!(
            "module \"m\" {{\n  source = \"./m\"\n  count  = 1\n}}\nlocals {{ x = {caller} }}\n\
             #- m/main.tf\noutput \"a$0\" {{ value = 1 }}\n#- t.tftpl\n${{m.a}}\n"
        )
    };
    let cases = [
        output(r#"templatefile("t.tftpl", { m = module.m[0] })"#),
        output("sha1(jsonencode(module.m))"),
        output("[for m in module.m : jsonencode(m)]"),
        NAMED_AGENT.replace(r#"= "dev""#, r#"= lower("DEV")"#),
        NAMED_AGENT.replace(r#"agent_name = "dev""#, "").replace("{}", r#"{ default = "dev" }"#),
        NAMED_AGENT.to_owned() + r#"resource "terraform_data" "disk" { input = var.agent_name }"#,
        "#- env/prod.tfvars\na = 1\n#- t/main.tf\nvariable \"a$0\" {}".to_owned(),
        "variable \"a$0\" {}\n#- a.tftest.hcl\nrun \"x\" {".to_owned(),
        TESTED.replace("size\" { default", "size$0\" { default").replace(
            "#- b.tftest",
            "run \"other\" {\n  module { source = \"./other\" }\n}\n#- b.tftest",
        ),
    ];
    let refusal = |text: String| renamed(&Fixture::new(&text), "b").unwrap_err();
    expect![[r#"
        `module.m` is used as a whole at main.tf:5, so the name `a` may be needed there; pass on single outputs first
        `module.m` is used as a whole at main.tf:5, so the name `a` may be needed there; pass on single outputs first
        `m` is used as a whole at main.tf:5, so the name `a` may be needed there; pass on single outputs first
        `agent_name` at main.tf:4 would still be `dev`; write it as a string in the template's own call first
        `agent_name` at ide/main.tf:1 would still be `dev`; write it as a string in the template's own call first
        a new `agent_name` at main.tf:4 may replace `terraform_data.disk`
        ../env/prod.tfvars:1 may set `var.a`; name the file in `var_files` to have it changed too
        a.tftest.hcl:1 has a syntax error, which may hide a use of `var.a`
        tests/a.tftest.hcl:1 also sets another module's `var.size`"#]].assert_eq(&cases.map(refusal).join("\n"));
    renamed(&Fixture::new(&output("length(module.m)")), "b").unwrap();
}

#[test]
fn a_variable_keeps_its_name_while_a_disk_rests_on_its_pushed_value() {
    let renamed = |rest: &str| {
        let text = format!(
            "variable \"zone$0\" {{ default = \"a\" }}\nresource \"terraform_data\" \"disk\" {{ {rest}\n"
        );
        let fixture = crate::fixture::Fixture::template(&text);
        let ((path, offset), analyses) = (fixture.cursor.as_ref().unwrap(), fixture.analyses());
        crate::ide::rename(&crate::ide::tests::edits::document(path, &analyses), *offset, "region")
            .map(drop)
    };
    assert!(renamed("triggers_replace = var.zone }").is_err_and(|it| it.contains("would be lost")));
    assert_eq!(renamed("input = var.zone }"), Ok(()));
    assert_eq!(renamed("triggers_replace = var.zone }\n#- terraform.tfvars\nzone = \"b\""), Ok(()));
}
