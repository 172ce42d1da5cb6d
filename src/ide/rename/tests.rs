mod conformance;
mod reach;

use expect_test::{Expect, expect};

use super::{prepare_rename, rename};
use crate::{
    fixture::Fixture,
    ide::tests::edits::{apply, document},
    text::Edit,
};

fn renamed(fixture: &Fixture, label: &str) -> Result<Vec<Edit>, String> {
    let (analyses, (path, offset)) = (fixture.analyses(), fixture.cursor.as_ref().unwrap());
    let document = document(path, &analyses);
    prepare_rename(&document, *offset)?;
    rename(&document, *offset, label)
}

#[track_caller]
fn check(label: &str, text: &str, expected: Expect) {
    let fixture = Fixture::template(text);
    expected.assert_eq(&apply(&fixture, &renamed(&fixture, label).unwrap()));
}

#[test]
fn a_script_from_its_selector() {
    let text = r#"
        resource "coder_script" "a" {
          for_each     = toset(["k"])
          run_on_start = true
        }
        resource "coder_script" "ab" { run_on_start = true }
        data "coder_workspace_owner" "me" {}
        variable "first" { default = ["coder_script.a"] }
        locals {
          note  = "coder_script.a" # No rule reads it.
          later = { off = ["coder_script.a"], on = [format("coder_script.a[%q]", "k")] }
        }
        data "coder_script_order" "boot" {
          rule {
            run   = ["coder_script.ab"] # c
            after = ["coder_script.a$0"]  # d
          }
          rule {
            run   = ["coder_script.ab"]
            after = concat(var.first, local.later.on, ["coder_script.a[\"${data.coder_workspace_owner.me.name}\"]"])
          }
        }
        #- terraform.tfvars
        first = ["coder_script . a[\"k\"]"]
        #- a_override.tf.json
        {"resource": {"coder_script": {"a": {"icon": "x"}}}, "output": {"o": {"value": "${coder_script.a}"}}}
    "#;
    check(
        "clone",
        text,
        expect![[r##"
            #- a_override.tf.json
            -{"resource": {"coder_script": {"a": {"icon": "x"}}}, "output": {"o": {"value": "${coder_script.a}"}}}
            +{"resource": {"coder_script": {"clone": {"icon": "x"}}}, "output": {"o": {"value": "${coder_script.clone}"}}}
            #- main.tf
            -resource "coder_script" "a" {
            +resource "coder_script" "clone" {
            +
            +moved {
            +  from = coder_script.a
            +  to   = coder_script.clone
            +}
            -variable "first" { default = ["coder_script.a"] }
            +variable "first" { default = ["coder_script.clone"] }
            -  later = { off = ["coder_script.a"], on = [format("coder_script.a[%q]", "k")] }
            +  later = { off = ["coder_script.clone"], on = [format("coder_script.clone[%q]", "k")] }
            -    run   = ["coder_script.ab"] # c
            -    after = ["coder_script.a"]  # d
            +    run   = ["coder_script.ab"]    # c
            +    after = ["coder_script.clone"] # d
            -    after = concat(var.first, local.later.on, ["coder_script.a[\"${data.coder_workspace_owner.me.name}\"]"])
            +    after = concat(var.first, local.later.on, ["coder_script.clone[\"${data.coder_workspace_owner.me.name}\"]"])
            #- terraform.tfvars
            -first = ["coder_script . a[\"k\"]"]
            +first = ["coder_script . clone[\"k\"]"]
        "##]],
    );
}

#[test]
fn a_variable_in_every_caller() {
    let text = r#"
        module "m" {
          source = "./m"
          size$0   = 1
        }
        variable "size" { default = 1 }
        #- other/main.tf
        module "m" {
          source = "../m"
          size   = 2 # GiB
        }
        #- m/main.tf
        variable "size" {}
        output "size" { value = "${var.size}G" }
    "#;
    check(
        "disk_size",
        text,
        expect![[r##"
        #- m/main.tf
        -variable "size" {}
        -output "size" { value = "${var.size}G" }
        +variable "disk_size" {}
        +output "size" { value = "${var.disk_size}G" }
        #- main.tf
        -  source = "./m"
        -  size   = 1
        +  source    = "./m"
        +  disk_size = 1
        #- other/main.tf
        -  source = "../m"
        -  size   = 2 # GiB
        +  source    = "../m"
        +  disk_size = 2 # GiB
    "##]],
    );
}

#[test]
fn a_root_variable_in_its_inputs_and_for_both_engines() {
    let text = r#"
        variable "size$0" {}
        #- use.tf
        locals { a = var.size }
        #- use.tofu
        locals { b = var.size }
        #- prod.tfvars
        size  = 1
        other = { size = 2 }
        #- a.auto.tfvars.json
        {"size": 1}
        #- env/dev.tfvars
        size = 3
        #- .coder-ls.toml
        var_files = ["env/dev.tfvars"]
        parameters = { size = "s" }
        [variables]
        "size" = 4 # GiB
    "#;
    check(
        "größe",
        text,
        expect![[r##"
        #- .coder-ls.toml
        -"size" = 4 # GiB
        +"größe" = 4 # GiB
        #- a.auto.tfvars.json
        -{"size": 1}
        +{"größe": 1}
        #- env/dev.tfvars
        -size = 3
        +größe = 3
        #- main.tf
        -variable "size" {}
        +variable "größe" {}
        #- prod.tfvars
        -size  = 1
        +größe = 1
        #- use.tf
        -locals { a = var.size }
        +locals { a = var.größe }
        #- use.tofu
        -locals { b = var.size }
        +locals { b = var.größe }
    "##]],
    );
}

#[test]
fn a_local_and_an_output() {
    let text =
        "locals {\n  a$0  = 1\n  bb = [for local in [] : local.a]\n}\nlocals { c = local.a }\n";
    check(
        "long",
        text,
        expect![[r#"
        #- main.tf
        -  a  = 1
        -  bb = [for local in [] : local.a]
        +  long = 1
        +  bb   = [for local in [] : local.a]
        -locals { c = local.a }
        +locals { c = local.long }
    "#]],
    );
    let text = r#"
        module "m" {
          source = "./m"
          count  = 1
        }
        locals { urls = [module.m[0].url, module.m[*].url, [for m in module.m : m.url]] }
        #- m/main.tf
        output "url$0" { value = 1 }
    "#;
    check(
        "link",
        text,
        expect![[r##"
        #- m/main.tf
        -output "url" { value = 1 }
        +output "link" { value = 1 }
        #- main.tf
        -locals { urls = [module.m[0].url, module.m[*].url, [for m in module.m : m.url]] }
        +locals { urls = [module.m[0].link, module.m[*].link, [for m in module.m : m.link]] }
    "##]],
    );
}

#[test]
fn what_holds_state_is_moved() {
    let text = r#"
        resource "terraform_data" "b$0" {} # The home.

        moved {
          from = terraform_data.a
          to   = terraform_data.b
        }

        import {
          to = terraform_data.b
          id = "x"
        }
    "#;
    check(
        "c",
        text,
        expect![[r##"
            #- main.tf
            -resource "terraform_data" "b" {} # The home.
            +resource "terraform_data" "c" {} # The home.
            +  from = terraform_data.b
            +  to   = terraform_data.c
            +}
            +
            +# In case a state is from when it had a `count`.
            +moved {
            +  from = terraform_data.c[0]
            +  to   = terraform_data.c
            +}
            +
            +moved {
            -  to = terraform_data.b
            +  to = terraform_data.c
        "##]],
    );
    check(
        "a",
        text,
        expect![[r##"
            #- main.tf
            -resource "terraform_data" "b" {} # The home.
            +resource "terraform_data" "a" {} # The home.
            +# In case a state is from when it had a `count`.
            -  from = terraform_data.a
            -  to   = terraform_data.b
            +  from = terraform_data.a[0]
            +  to   = terraform_data.a
            +moved {
            +  from = terraform_data.b
            +  to   = terraform_data.a
            +}
            +
            -  to = terraform_data.b
            +  to = terraform_data.a
        "##]],
    );
    let call = r#""module": {"m$0": {"source": "./m"}}"#;
    let json =
        |rest: &str| format!("#- main.tf.json\n{{{call}{rest}}}\n#- m/main.tf\nlocals {{}}\n");
    let earlier = r#", "moved": {"from": "module.l", "to": "module.m"}"#;
    check(
        "n",
        &json(""),
        expect![[r##"
            #- main.tf.json
            -{"module": {"m": {"source": "./m"}}}
            +{"module": {"n": {"source": "./m"}}, "moved": [{"from": "module.m", "to": "module.n"}, {"from": "module.n[0]", "to": "module.n"}]}
        "##]],
    );
    check(
        "n",
        &json(earlier),
        expect![[r##"
            #- main.tf.json
            -{"module": {"m": {"source": "./m"}}, "moved": {"from": "module.l", "to": "module.m"}}
            +{"module": {"n": {"source": "./m"}}, "moved": [{"from": "module.l", "to": "module.m"}, {"from": "module.m", "to": "module.n"}, {"from": "module.n[0]", "to": "module.n"}]}
        "##]],
    );
    check(
        "l",
        &json(earlier),
        expect![[r##"
            #- main.tf.json
            -{"module": {"m": {"source": "./m"}}, "moved": {"from": "module.l", "to": "module.m"}}
            +{"module": {"l": {"source": "./m"}}, "moved": [{"from": "module.m", "to": "module.l"}, {"from": "module.l[0]", "to": "module.l"}]}
        "##]],
    );
}

const ORDER: &str = r#"
resource "coder_script" "a$0" { run_on_start = true }
resource "coder_script" "b" { run_on_start = true }
data "coder_workspace_owner" "me" {}
data "coder_script_order" "boot" {
  rule {
    run   = ["coder_script.b"]
    after = AFTER
  }
}
"#;

const DOWNLOADED: &str = r#"
#- .terraform/modules/modules.json
{"Modules": [{"Key": "ide", "Source": "a/b/c", "Dir": ".terraform/modules/ide"}]}
#- .terraform/modules/ide/main.tf
variable "port" {}
output "first" { value = ["coder_script.a"] }
"#;

#[test]
fn refuses_with_the_reason_and_the_place() {
    let after = |list: &str, rest: &str| ORDER.replace("AFTER", list) + rest;
    let shared = r#"
locals { both = ["coder_script.a"] }
module "m" {
  source = "./m"
  after  = local.both
}
#- m/main.tf
variable "after" {}
"#;
    let inner = ORDER.replace("$0", "").replace("AFTER", "var.after");
    let cases = [
        ("1a", "locals { a$0 = 1 }".to_owned()),
        ("", "locals { a$0 = 1 }".to_owned()),
        ("a_b", "resource \"coder_agent\" \"a$0\" {}".to_owned()),
        ("count", "variable \"a$0\" {}".to_owned()),
        ("provider", "variable \"a$0\" {}".to_owned()),
        ("_", "variable \"a$0\" {}".to_owned()),
        ("Main", "resource \"coder_agent\" \"a$0\" {}".to_owned()),
        (
            "b",
            "resource \"t_t\" \"a$0\" {}\nmoved {\n  from = t_t.b\n  to = t_t.a[0]\n}".to_owned(),
        ),
        ("b", "variable \"a$0\" {}\n#- z.tf\n\nvariable \"b\" {}".to_owned()),
        ("b", "variable \"a$0\" {}\n#- a.tfvars\nb = 1".to_owned()),
        ("b", "locals { x = var.a$0 }".to_owned()),
        ("b", "locals { x = [for a$0 in [] : a] }".to_owned()),
        ("b", "locals { a$0 = 1 }\n#- z.tf\nlocals {\n  x = \"${local.\n}".to_owned()),
        ("b", "resource \"t_t\" \"a$0\" {}\nremoved { from = t_t.b }".to_owned()),
        ("b", format!("module \"ide\" {{\n  source = \"a/b/c\"\n  port$0 = 1\n}}{DOWNLOADED}")),
        (
            "c",
            after(
                "module.ide.first",
                &format!("module \"ide\" {{ source = \"a/b/c\" }}{DOWNLOADED}"),
            ),
        ),
        ("c", after(r#"[for name in ["a"] : "coder_script.${name}"]"#, "")),
        ("c", after(r#"["coder_script.${data.coder_workspace_owner.me.name}"]"#, "")),
        ("c", after(r#"yamldecode(file("order.yaml"))"#, "#- order.yaml\n- coder_script.a\n")),
        ("c", after("var.list", "variable \"list\" {}")),
        ("c", after("local.both", &(shared.to_owned() + &inner))),
        (
            "b",
            "module \"m\" { source = \"./m\" }\nlocals {\n  m = module.m\n  x = local.m.a\n}\n\
             #- m/main.tf\noutput \"a$0\" { value = 1 }"
                .to_owned(),
        ),
        (
            "b",
            "variable \"a$0\" {}\n#- .coder-ls.toml\nvariables.a = 1\n\
             #- other/main.tf\nprovider \"aws\" {}\nvariable \"a\" {}"
                .to_owned(),
        ),
    ];
    let refusal =
        |(label, text): (&str, String)| renamed(&Fixture::template(&text), label).unwrap_err();
    expect![[r#"
        `1a` is not a valid name; start with a letter or `_`, and use letters, digits, `_` and `-`
        `` is not a valid name; start with a letter or `_`, and use letters, digits, `_` and `-`
        `a_b` cannot be part of a host name; name the agent with letters, digits and single hyphens between them
        `count` has a meaning in `module` blocks, so no variable can have it
        `provider` has a meaning in `module` blocks, so no variable can have it
        `_` has a meaning in `module` blocks, so no variable can have it
        Coder already names an agent `Main`, at agent.tf:2
        `t_t.b` is an earlier name in the block at main.tf:3
        `var.b` is already declared at z.tf:2
        `var.b` is already set at a.tfvars:1
        `var.a`, at main.tf:1, is not declared
        only scripts, calls, variables, locals, outputs, resources, data sources and named blocks can be renamed
        z.tf:2 has a syntax error, which may hide a use of `local.a`
        `t_t.b` is an earlier name in the block at main.tf:2
        `var.port` is in a downloaded module, at .terraform/modules/ide/main.tf:1
        a downloaded module selects `coder_script.a`, at .terraform/modules/ide/main.tf:2
        the selector at main.tf:7 computes `coder_script.a`, and would not come out as `coder_script.c`; write the name out there first
        the selector at main.tf:7 may name `coder_script.a`, and is unknown because `data.coder_workspace_owner.me.name` differs between workspaces
        the selector at main.tf:7 computes `coder_script.a`, and would not come out as `coder_script.c`; write the name out there first
        the selector at main.tf:7 may name `coder_script.a`, and is unknown because `var.list` has no default and is not set
        the selector at main.tf:11 is also read by another module's rules
        `module.m` is used as a whole at main.tf:3, so the name `a` may be needed there; pass on single outputs first
        .coder-ls.toml:1 also sets the `var.a` that is declared at other/main.tf:2"#]].assert_eq(&cases.map(refusal).join("\n"));
}

#[test]
fn refuses_a_selector_that_is_built_only_under_other_inputs() {
    let list = r#"var.on ? ["coder_script.${lower("A")}"] : ["coder_script.z"]"#;
    let text = ORDER.replace("AFTER", list) + "variable \"on\" { default = false }\n";
    let expected = "the selector at main.tf:7 may name `coder_script.a` under other inputs";
    assert!(renamed(&Fixture::template(&text), "c").unwrap_err().starts_with(expected));
}

#[test]
fn allows_computed_selectors_that_cannot_name_it() {
    let list =
        r#"["module.${data.coder_workspace_owner.me.name}", join(".", ["coder_script", "z"])]"#;
    check(
        "c",
        &ORDER.replace("AFTER", list),
        expect![[r##"
            #- main.tf
            -resource "coder_script" "a" { run_on_start = true }
            +resource "coder_script" "c" { run_on_start = true }
            +
            +moved {
            +  from = coder_script.a
            +  to   = coder_script.c
            +}
            +
            +# In case a state is from when it had a `count`.
            +moved {
            +  from = coder_script.c[0]
            +  to   = coder_script.c
            +}
        "##]],
    );
}
