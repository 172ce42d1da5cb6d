//! Files for `terraform test`. `tests/e2e/test_assertions.py` holds the verdicts against the engines.

use itertools::Itertools;

use crate::{
    build::Verdict,
    fixture::{Fixture, PROVIDER},
    ide::Schedule,
    workspace::EngineChoice,
};

const MODULE: &str = r#"
#- module.tf
variable "name" {}
variable "size" {
  type    = number
  default = 1
  validation {
    condition     = var.size < 9
    error_message = "Too large."
  }
}
locals { twice = var.size * 2 }
resource "terraform_data" "disk" { input = var.name }
output "label" { value = "${var.name}-${var.size}" }
check "small" {
  assert {
    condition     = var.size < 5
    error_message = "Large."
  }
}
"#;

fn with_module(text: &str) -> Fixture {
    let fixture = Fixture::new(text).unabridged();
    fixture.add(MODULE);
    fixture
}

#[test]
fn blocks_and_names_are_checked() {
    with_module(
        r#"
        #- tests/a.tftest.hcl
        variables {
          name = "a"
          sise = 2
        # ^^^^ warning: invalid-module-call: did you mean `size`
        }
        override_resource {
          target = terraform_data.dsk
        #          ^^^^^^^^^^^^^^^^^^ warning: undeclared-reference: `terraform_data.disk`
        }
        run "first" {
          comand = plan
        # ^^^^^^ error: unknown-argument: did you mean `command`
          variables {
            name = run.second.label
        #          ^^^^^^^^^^ error: out-of-scope-reference: comes later
            nme  = var.nam
        #   ^^^ warning: invalid-module-call: has no variable `nme`
        #          ^^^^^^^ warning: undeclared-reference: did you mean `var.name`
          }
        }
        run "second" {
          command = destroy
        #           ^^^^^^^ error: invalid-argument: `apply` or `plan`
          assert {
            condition     = output.labl == run.first.lbel
        #                   ^^^^^^^^^^^ error: undeclared-reference: did you mean `output.label`
        #                                            ^^^^ error: undeclared-reference: has no output
            error_message = "${local.twise}"
        #                      ^^^^^^^^^^^ error: undeclared-reference: in the module under test
          }
          expect_failures = [check.smal]
        #                    ^^^^^^^^^^ error: undeclared-reference: `check.small`
        }
        #- b.tftest.hcl
        run "bare" {}
        #    ^^^^ warning: invalid-module-call: must set `name`
        #- c.tftest.json
        {"variables": {"name": "a"}, "run": {"json": {"assert": {"condition": "${output.label == \"b\"}", "error_message": "No."}}}}
        #                                                                     ^^^^^^^^^^^^^^^^^^^^^^^^^^ warning: failed-assertion
        #- d.tfmock.hcl
        mock_resorce "a" {}
        #<- error: unknown-argument: did you mean `mock_resource`
        "#,
    )
    .check();
}

#[test]
fn values_are_checked_unless_they_are_meant_to_fail() {
    with_module(
        r#"
        #- a.tftest.hcl
        variables { name = "a" }
        run "refused" {
          variables { size = 9 }
        #                    ^ error: invalid-variable-value: Too large.
        }
        run "meant" {
          variables { size = 9 }
          expect_failures = [var.size]
        }
        run "passes" {
          variables { size = 5 }
          expect_failures = [var.size, check.small, output.label]
        #                    ^^^^^^^^ warning: missing-failure
        #                                           ^^^^^^^^^^^^ warning: missing-failure
        }
        run "false" {
          assert {
            condition     = var.name == "a" && local.twice > 2
        #                   ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ warning: failed-assertion: since `local.twice` is 2 (with variable `size` at its default)
            error_message = "No."
          }
          assert {
            # coder-ls-ignore: failed-assertion
            condition     = var.name == "b"
            error_message = "No."
          }
        }
        "#,
    )
    .check();
}

#[test]
fn a_secret_is_not_shown() {
    let fixture = Fixture::new(
        r#"
        variable "token" { sensitive = true }
        #- a.tftest.hcl
        run "a" {
          variables { token = "hunter2" }
          assert {
            condition     = upper(var.token) == "A"
            error_message = "It is ${var.token}."
          }
        }
        "#,
    );
    let messages = fixture.diagnostics().into_iter().map(|it| it.message).collect_vec();
    assert_eq!(messages, ["the assertion is false, since `upper(var.token)` is (sensitive)"]);
}

#[test]
fn a_test_that_may_be_run_in_another_folder_names_anything() {
    let test = "run \"a\" {\n  assert {\n    condition = output.any\n    error_message = \"No.\"\n  }\n}\n";
    with_module(&format!(
        "#- tests/main.tf\n#- tests/a.tftest.hcl\n{test}#- unit/a.tftest.hcl\n{test}"
    ))
    .check();
}

#[test]
fn the_tests_of_a_module_that_a_template_calls_are_checked() {
    Fixture::template(
        r#"
        module "tool" { source = "./tool" }
        #- tool/main.tf
        #- tool/tests/a.tftest.hcl
        run "a" {
          module { source = "./missing" }
        #                   ^^^^^^^^^^^ error: invalid-module-call
        }
        "#,
    )
    .check();
}

#[test]
fn each_engine_reads_its_own_twin() {
    let found = |engine| {
        let mut fixture = with_module("#- a.tftest.hcl\nrun {\n#- a.tofutest.hcl\nrun {\n");
        fixture.settings.engine = Some(engine);
        let found = fixture.diagnostics();
        found
            .iter()
            .map(|it| format!("{} {}", fixture.name_of(it.span.path()), it.code))
            .dedup()
            .join(", ")
    };
    assert_eq!(found(EngineChoice::Terraform), "a.tftest.hcl syntax-error");
    assert_eq!(found(EngineChoice::Tofu), "a.tftest.hcl hidden-file, a.tofutest.hcl syntax-error");
    assert_eq!(found(EngineChoice::Auto), "a.tftest.hcl syntax-error, a.tofutest.hcl syntax-error");
}

/// Of each condition in one run, after `setup`.
fn verdicts(setup: &str, in_run: &str, conditions: &[&str]) -> String {
    let asserts = conditions
        .iter()
        .map(|it| format!("assert {{\ncondition = {it}\nerror_message = \"No.\"\n}}\n"));
    let fixture = Fixture::new(&format!(
        "{PROVIDER}data \"coder_workspace\" \"me\" {{}}\n\
        resource \"coder_app\" \"web\" {{\nagent_id = \"a\"\nslug = \"web\"\n}}\n\
        #- a.tftest.hcl\n{setup}\nrun \"a\" {{\n{in_run}\n{}}}\n",
        asserts.format("")
    ));
    let analysis = fixture.analysis();
    let build = analysis.root.companions(|_| true).next().unwrap().evaluate();
    let run = build.runs().last().unwrap();
    let words = run.assertions().map(|(_, verdict)| match verdict {
        Verdict::Holds => "holds",
        Verdict::Fails(_) => "fails",
        Verdict::Unknown => "unknown",
    });
    words.collect_vec().join(" ")
}

#[test]
fn mocks_and_overrides_stand_in_for_the_provider() {
    let conditions = [
        "coder_app.web.slug == \"web\"",
        "coder_app.web.share == \"owner\"",
        "data.coder_workspace.me.start_count == 1",
        "coder_app.web.id == \"x\"",
    ];
    let overrides = "override_data {\ntarget = data.coder_workspace.me\nvalues = { start_count = 0 }\n}\n\
        override_resource {\ntarget = coder_app.web\nvalues = { id = \"x\" }\n}";
    let mock = "mock_provider \"coder\" {\nmock_data \"coder_workspace\" {\ndefaults = { start_count = 1 }\n}\n}";
    for (setup, in_run, expected) in [
        ("", "", "holds holds holds unknown"),
        ("mock_provider \"coder\" {}", "", "holds unknown unknown unknown"),
        (mock, "", "holds unknown holds unknown"),
        (mock, overrides, "holds unknown fails holds"),
        (overrides, "command = plan", "holds unknown fails unknown"),
        ("run \"earlier\" {}", overrides, "holds unknown fails unknown"),
        ("", "plan_options { target = [coder_app.web] }", "unknown unknown unknown unknown"),
    ] {
        assert_eq!(verdicts(setup, in_run, &conditions), expected, "{setup}\n{in_run}");
    }
}

#[test]
fn a_run_or_a_flag_gives_a_module_its_inputs() {
    let mut fixture = Fixture::new(
        r#"
        variable "agent_id" {}
        variable "names" { type = set(string) }
        variable "is_on" { default = true }
        resource "coder_script" "install" {
          for_each     = var.is_on ? var.names : []
          agent_id     = var.agent_id
          run_on_start = true
        }
        #- tests/a.tftest.hcl
        variables { agent_id = "foo" }
        run "two" {
          variables { names = ["git", "go"] }
        }
        "#,
    );
    let scripts = |fixture: &Fixture| {
        fixture.check();
        Schedule::new(&fixture.analysis().root)
            .scripts
            .iter()
            .map(|it| it.address.to_string())
            .join(" ")
    };
    assert_eq!(scripts(&fixture), "");
    fixture.settings.run = Some("two".into());
    assert_eq!(scripts(&fixture), r#"coder_script.install["git"] coder_script.install["go"]"#);
    let agent = fixture.analysis().root.ordering().inventory.scripts[0].agent.clone();
    assert_eq!(agent.as_deref(), Ok("agent \"foo\""));
    fixture.settings.variables.insert("names".into(), r#"["zig"]"#.into());
    assert_eq!(scripts(&fixture), r#"coder_script.install["zig"]"#);
    fixture.settings.run = None;
    assert_eq!(scripts(&fixture), r#"coder_script.install["zig"]"#);
    fixture.settings.run = Some("tow".into());
    assert_eq!(fixture.diagnostics()[0].message, "no module has a run `tow`; did you mean `two`?");
}
