use expect_test::{Expect, expect};
use itertools::Itertools;

use super::actions;
use crate::{
    fixture::Fixture,
    ide::tests::{
        Cursors,
        edits::{apply, document},
    },
    text::TextRange,
};

/// Each action at the `$0`, with the lines that it changes.
#[track_caller]
fn check(text: &str, expected: Expect) {
    let outcomes = (0..).map_while(|index| {
        let Cursors { fixture, .. } = Cursors::new(text);
        let Fixture { cursor: Some((path, offset)), .. } = &fixture else { panic!("no cursor") };
        let analyses = fixture.analyses();
        let offered = actions(&document(path, &analyses), TextRange::empty(*offset));
        let action = offered.get(index)?;
        let outcome = action.refusal.clone().unwrap_or_else(|| apply(&fixture, &action.edits));
        Some(format!("--- {}\n{outcome}", action.title))
    });
    expected.assert_eq(&{ outcomes }.join(""));
}

const BOTH_PHASES: &str = r#"
        #- both/main.tf
        variable "id" {}
        script up agent_id = var.id
        script down agent_id = var.id; run_on_stop = true
"#;

#[test]
fn run_after_offers_only_what_is_valid() {
    let text = r#"
        script me$0
        script free
        variable "copies" { default = 0 }
        script off count = var.copies
        script gone count = 0
        script listed
        script waits
        script waits_further
        script waits_sometimes
        script stops run_on_stop = true
        script never run_on_start = false
        script elsewhere agent_id = coder_agent.other.id
        resource "coder_agent" "other" {}
        module "absent" { source = "a/b/c" }
        module "both" {
          source = "./both"
          id     = coder_agent.main.id
        }
        data "coder_script_order" "boot" {
          rule {
            run   = ["coder_script.me"]
            after = ["coder_script.listed"]
          }
          rule {
            run   = concat(["coder_script.waits"], false ? ["coder_script.waits_sometimes"] : [])
            after = ["coder_script.me"]
          }
          rule {
            run   = [join(".", ["coder_script", "waits_further"])]
            after = ["coder_script.waits"]
          }
        }
    "#;
    check(
        &(text.to_owned() + BOTH_PHASES),
        expect![[r#"
            --- Run after `coder_script.free`
            #- main.tf
            -    after = ["coder_script.listed"]
            +    after = ["coder_script.listed", "coder_script.free"]
            --- Run after `coder_script.off`
            #- main.tf
            -    after = ["coder_script.listed"]
            +    after = ["coder_script.listed", "coder_script.off"]
            --- Run after `module.both` on start
            #- main.tf
            +
            +  rule {
            +    run   = ["coder_script.me"]
            +    after = ["module.both"]
            +    phase = "start"
            +  }
            --- Run after `coder_script.free`, even if it fails
            #- main.tf
            +
            +  rule {
            +    run      = ["coder_script.me"]
            +    after    = ["coder_script.free"]
            +    requires = "completion"
            +  }
            --- Run after `coder_script.off`, even if it fails
            #- main.tf
            +
            +  rule {
            +    run      = ["coder_script.me"]
            +    after    = ["coder_script.off"]
            +    requires = "completion"
            +  }
            --- Run after `module.both` on start, even if it fails
            #- main.tf
            +
            +  rule {
            +    run      = ["coder_script.me"]
            +    after    = ["module.both"]
            +    requires = "completion"
            +    phase    = "start"
            +  }
        "#]],
    );
}

#[test]
fn run_after_makes_a_block_where_none_is_always_read() {
    let text = r#"
        module "a$0" {
          source = "./both"
          id     = coder_agent.main.id
        }
        module "b" {
          source = "./both"
          id     = coder_agent.main.id
        }
        data "coder_script_order" "order" { count = 0 }
    "#;
    check(
        &(text.to_owned() + BOTH_PHASES),
        expect![[r#"
            --- Run after `module.b` on start
            #- main.tf
            +
            +# tflint-ignore: terraform_unused_declarations
            +data "coder_script_order" "order_2" {
            +  rule {
            +    run   = ["module.a"]
            +    after = ["module.b"]
            +    phase = "start"
            +  }
            +}
            --- Run after `module.b` on stop
            #- main.tf
            +
            +# tflint-ignore: terraform_unused_declarations
            +data "coder_script_order" "order_2" {
            +  rule {
            +    run   = ["module.a"]
            +    after = ["module.b"]
            +    phase = "stop"
            +  }
            +}
            --- Run after `module.b` on start, even if it fails
            #- main.tf
            +
            +# tflint-ignore: terraform_unused_declarations
            +data "coder_script_order" "order_2" {
            +  rule {
            +    run      = ["module.a"]
            +    after    = ["module.b"]
            +    requires = "completion"
            +    phase    = "start"
            +  }
            +}
            --- Run after `module.b` on stop, even if it fails
            #- main.tf
            +
            +# tflint-ignore: terraform_unused_declarations
            +data "coder_script_order" "order_2" {
            +  rule {
            +    run      = ["module.a"]
            +    after    = ["module.b"]
            +    requires = "completion"
            +    phase    = "stop"
            +  }
            +}
        "#]],
    );
}

#[test]
fn run_after_works_in_a_module_alone() {
    let text = r#"
        #- lib/main.tf
        variable "id" {}
        variable "other" {}
        script a$0 agent_id = var.id
        script b agent_id = var.id
        script c agent_id = var.other
    "#;
    check(
        text,
        expect![[r#"
            --- Run after `coder_script.b`
            #- lib/main.tf
            +
            +# tflint-ignore: terraform_unused_declarations
            +data "coder_script_order" "order" {
            +  rule {
            +    run   = ["coder_script.a"]
            +    after = ["coder_script.b"]
            +  }
            +}
            --- Run after `coder_script.b`, even if it fails
            #- lib/main.tf
            +
            +# tflint-ignore: terraform_unused_declarations
            +data "coder_script_order" "order" {
            +  rule {
            +    run      = ["coder_script.a"]
            +    after    = ["coder_script.b"]
            +    requires = "completion"
            +  }
            +}
        "#]],
    );
}

#[test]
fn a_first_rule_needs_a_provider_that_has_them() {
    let text = r#"
        terraform {
          required_providers {
            coder = { source = "coder/coder", version = "~> 1.0" }
          }
        }
        script a$0
        script b
    "#;
    check(
        text,
        expect![[r#"
            --- Run after `coder_script.b`
            main.tf:3: `coder_script_order` needs the coder provider 2.20 or later, which `~> 1.0` rules out--- Run after `coder_script.b`, even if it fails
            main.tf:3: `coder_script_order` needs the coder provider 2.20 or later, which `~> 1.0` rules out"#]],
    );
}

#[test]
fn depends_on_becomes_a_rule() {
    let script = |depends_on: &str| {
        format!(
            "script a count = 2\nscript b\nresource \"coder_script\" \"c\" {{\n  \
             agent_id     = coder_agent.main.id\n  run_on_start = true\n\n  {depends_on}\n}}\n"
        )
    };
    check(
        &script("depends_on$0 = [coder_script.a[1], coder_script.b] # Order."),
        expect![[r#"
            --- Turn `depends_on` into a rule
            #- main.tf
            -  depends_on = [coder_script.a[1], coder_script.b] # Order.
            +  # Order.
            +
            +# tflint-ignore: terraform_unused_declarations
            +data "coder_script_order" "order" {
            +  rule {
            +    run   = ["coder_script.c"]
            +    after = ["coder_script.a[1]", "coder_script.b"]
            +  }
            +}
        "#]],
    );
    check(
        &script("depends_on$0 = [coder_script.a, coder_agent.main, coder_script.b]"),
        expect![[r#"
            --- Turn `depends_on` into a rule
            #- main.tf
            -  depends_on = [coder_script.a, coder_agent.main, coder_script.b]
            +  depends_on = [coder_agent.main]
            +
            +# tflint-ignore: terraform_unused_declarations
            +data "coder_script_order" "order" {
            +  rule {
            +    run   = ["coder_script.c"]
            +    after = ["coder_script.a", "coder_script.b"]
            +  }
            +}
        "#]],
    );
    check(&script("depends_on$0 = [coder_agent.main]"), expect![""]);
    let module = r#"
        script a
        module "m" {
          source     = "./both"
          id         = coder_agent.main.id
          depends_on = [coder_script.a$0]
        }
    "#;
    check(
        &(module.to_owned() + BOTH_PHASES),
        expect![[r#"
            --- Add the rule that `depends_on` does not give
            #- main.tf
            +# tflint-ignore: terraform_unused_declarations
            +data "coder_script_order" "order" {
            +  rule {
            +    run   = ["module.m"]
            +    after = ["coder_script.a"]
            +    phase = "start"
            +  }
            +}
            +
        "#]],
    );
    let json = r#"
        script a
        script b
        data "coder_script_order" "boot" {}
        #- c.tf.json
        {"resource": {"coder_script": {"c": {
          "agent_id": "${coder_agent.main.id}", "run_on_start": true,
          "depends_on": ["coder_script.a$0", "coder_agent.main"]
        }}}}
    "#;
    check(
        json,
        expect![[r#"
        --- Turn `depends_on` into a rule
        #- c.tf.json
        -  "depends_on": ["coder_script.a", "coder_agent.main"]
        +  "depends_on": ["coder_agent.main"]
        #- main.tf
        -data "coder_script_order" "boot" {}
        +data "coder_script_order" "boot" {
        +  rule {
        +    run   = ["coder_script.c"]
        +    after = ["coder_script.a"]
        +  }
        +}
    "#]],
    );
}

#[test]
fn startup_script_becomes_a_script() {
    let text = r#"
        resource "coder_agent" "dev" {
          count                   = 1
          os                      = "linux" # Always.
          startup_script_behavior = "blocking"
          startup_script$0          = <<-EOT
            echo ${count.index} # Not HCL.
          EOT

          arch = "amd64"
        }
        script startup
    "#;
    check(
        text,
        expect![[r#"
        --- Turn `startup_script` into `coder_script.startup_2`
        #- main.tf
        -  count                   = 1
        -  os                      = "linux" # Always.
        -  startup_script_behavior = "blocking"
        -  startup_script          = <<-EOT
        -    echo ${count.index} # Not HCL.
        -  EOT
        +  count = 1
        +  os    = "linux" # Always.
        +
        +resource "coder_script" "startup_2" {
        +  count              = 1
        +  agent_id           = coder_agent.dev[count.index].id
        +  display_name       = "Startup Script"
        +  icon               = "/emojis/25b6-fe0f.png"
        +  log_path           = "coder-startup-script.log"
        +  run_on_start       = true
        +  start_blocks_login = true
        +  script             = <<-EOT
        +    echo ${count.index} # Not HCL.
        +  EOT
        +}
    "#]],
    );
    let agent =
        |rest: &str| format!("resource \"coder_agent\" \"dev$0\" {{\n  startup_script = {rest}\n");
    check(
        &agent(
            "\"ls\"\n  os             = \"linux\"\n\n  startup_script_behavior = true ? \"blocking\" : \"non-blocking\"\n}",
        ),
        expect![[r#"
            --- Turn `startup_script` into `coder_script.startup`
            #- main.tf
            -  startup_script = "ls"
            -  os             = "linux"
            +  os = "linux"
            +}
            -  startup_script_behavior = true ? "blocking" : "non-blocking"
            +resource "coder_script" "startup" {
            +  agent_id           = coder_agent.dev.id
            +  display_name       = "Startup Script"
            +  icon               = "/emojis/25b6-fe0f.png"
            +  log_path           = "coder-startup-script.log"
            +  run_on_start       = true
            +  start_blocks_login = (true ? "blocking" : "non-blocking") == "blocking"
            +  script             = "ls"
        "#]],
    );
    for rest in ["true ? \"ls\" : null\n}", "var.s\n}\nvariable \"s\" { default = \"\" }"] {
        check(&agent(rest), expect![""]);
    }
    let beside = |rest: &str| agent(&format!("\"ls\"\n}}\n{rest}"));
    check(
        &beside("locals { s = coder_agent.dev.startup_script }"),
        expect![[r#"
        --- Turn `startup_script` into `coder_script.startup`
        `startup_script` may be read at main.tf:4"#]],
    );
    check(
        &beside("locals {\n  a = coder_agent.dev\n  s = local.a.startup_script\n}"),
        expect![[r#"
        --- Turn `startup_script` into `coder_script.startup`
        `startup_script` may be read at main.tf:5"#]],
    );
    let disk = "locals { id = coder_agent.dev.id }\nresource \"terraform_data\" \"disk\" { triggers_replace = local.id }";
    check(
        &beside(disk),
        expect![[r#"
        --- Turn `startup_script` into `coder_script.startup`
        the agent would get a new `id`, which may replace `terraform_data.disk` at main.tf:5"#]],
    );
}

const SYNCED: &str = r#"
        resource "coder_script" "clone" {
          agent_id     = coder_agent.main.id
          run_on_start = true
          script       = <<-EOT
            #!/bin/bash -e
            coder exp sync start repo
            git clone a
            coder exp sync complete repo
          EOT
        }
        script build script = file("build.sh")
        script serve script = file("serve.sh")
        #- build.sh
        # After the clone.
        trap 'coder exp sync complete built' EXIT
        coder exp sync want built repo
        coder exp sync start built
        make
        #- serve.sh
        coder exp sync want serve built repo
        coder exp sync start serve
        serve
        coder exp sync complete serve
"#;

#[test]
fn sync_becomes_rules_and_no_rule_is_offered_against_it() {
    check(
        &SYNCED.replace("\"clone\"", "\"clone$0\""),
        expect![[r#"
            --- Replace `coder exp sync` with rules
            #- build.sh
            -trap 'coder exp sync complete built' EXIT
            -coder exp sync want built repo
            -coder exp sync start built
            #- main.tf
            -    coder exp sync start repo
            -    coder exp sync complete repo
            +    exit 0
            +
            +# tflint-ignore: terraform_unused_declarations
            +data "coder_script_order" "order" {
            +  rule {
            +    run   = ["coder_script.build"]
            +    after = ["coder_script.clone"]
            +  }
            +  rule {
            +    run   = ["coder_script.serve"]
            +    after = ["coder_script.clone"]
            +  }
            +  rule {
            +    run      = ["coder_script.serve"]
            +    after    = ["coder_script.build"]
            +    requires = "completion"
            +  }
            +}
            #- serve.sh
            -coder exp sync want serve built repo
            -coder exp sync start serve
            -coder exp sync complete serve
            +exit 0
        "#]],
    );
}

#[test]
fn sync_stays_where_a_rule_would_mean_something_else() {
    for (old, new) in [
        ("# After the clone.", "prepare"),
        ("complete repo", "complete repo\n            index"),
        ("start built", "start built || true"),
        ("script serve script", "script serve count = 1; script"),
        (
            "script build",
            "script other script = \"coder exp sync complete $UNIT\"\n        script build",
        ),
        ("script build", "module \"far\" { source = \"a/b/c\" }\n        script build"),
    ] {
        let text = SYNCED.replace("\"clone\"", "\"clone$0\"").replace(old, new);
        let Cursors { fixture, .. } = Cursors::new(&text);
        let (analyses, (path, offset)) = (fixture.analyses(), fixture.cursor.clone().unwrap());
        let offered = actions(&document(&path, &analyses), TextRange::empty(offset));
        assert!(offered.iter().all(|it| it.title.starts_with("Run after")), "{new}");
    }
}

#[test]
fn sync_stays_where_other_inputs_or_a_hash_need_it() {
    let flag = "data \"coder_parameter\" \"p\" {\n        name = \"p\"\n        type = \"bool\"\n        default = false\n        }";
    for (addition, reason) in [
        (
            format!(r#"{flag}
        script other script = data.coder_parameter.p.value ? "coder exp sync want other repo" : "true""#),
            "with \"true\" for `p`, `coder_script.other`",
        ),
        (
            r#"variable "mode" { default = "a" }
        script other script = "%{if var.mode == "b"}coder exp sync want other built%{endif}""#.to_owned(),
            "with \"b\" for `var.mode`",
        ),
        (
            r#"resource "terraform_data" "t" { triggers_replace = sha1(coder_script.build.script) }"#.to_owned(),
            "`terraform_data.t`",
        ),
    ] {
        let text = format!("\n        {addition}{SYNCED}").replace("\"clone\"", "\"clone$0\"");
        let Cursors { fixture, .. } = Cursors::new(&text);
        let ((path, offset), analyses) = (fixture.cursor.as_ref().unwrap(), fixture.analyses());
        let offered = actions(&document(path, &analyses), TextRange::empty(*offset));
        let refusal = offered[0].refusal.as_deref().unwrap_or_default();
        assert!(refusal.contains(reason), "{addition}: {refusal}");
    }
}

#[test]
fn a_race_is_fixed_by_running_after_the_module() {
    let fixture = Fixture::template(
        r#"
        module "repo" {
          source = "./repo"
          id     = coder_agent.main.id
        }
        resource "coder_script" "build" {
          agent_id     = coder_agent.main.id
          run_on_start = true
          script       = "cd ${module.repo.folder}"
        }
        #- repo/main.tf
        variable "id" {}
        output "folder" { value = "/srv/app" }
        resource "coder_script" "clone" {
          agent_id     = var.id
          run_on_start = true
          script       = "git clone https://a.test/app /srv/app"
        }
        "#,
    );
    let race = fixture.diagnostics().into_iter().exactly_one().unwrap();
    let analyses = fixture.analyses();
    let fix = super::fix_by_refactoring(&document(race.span.path(), &analyses), &race).unwrap();
    assert_eq!(fix.title, "Run after `module.repo`");
    apply(&fixture, &fix.edits);
    assert!(fixture.diagnostics().is_empty());
}
