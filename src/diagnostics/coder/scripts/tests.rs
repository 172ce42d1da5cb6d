use itertools::Itertools;

use crate::{fixture::Fixture, text::apply_edits};

const INPUTS: &str = r#"
data "coder_workspace" "me" {}
locals {
  unknown = data.coder_workspace.me.name
  none    = []
}
"#;

fn script(text: &str) -> Fixture {
    let fixture = Fixture::template(INPUTS);
    let block =
        "resource \"coder_script\" \"a\" {\nagent_id = coder_agent.main.id\nrun_on_start = true";
    fixture.write("script.tf", format!("{block}\nscript = <<-EOT\n{text}\nEOT\n}}\n"));
    fixture
}

fn faults(fixture: &Fixture) -> String {
    fixture.diagnostics().iter().map(|it| format!("{} {}", it.code, it.span.text())).join(", ")
}

#[test]
fn each_fault_and_its_quiet_twins() {
    let cases = [
        ("if a; then\nb", "script-syntax if"),
        ("(\n%{for it in local.none}${it}%{endfor}\n)", "script-syntax )"),
        ("echo \"${local.unknown}\"\nfi", "script-syntax fi"),
        ("${local.unknown}\nfi", ""),
        ("%{if local.unknown == \"\"}if a; then%{endif}\nb\nfi", ""),
        ("#!/usr/bin/env python3\nif a: $$B &", ""),
        ("#!${local.unknown}\nif a", ""),
        ("cat <<X\na\n  X", "unclosed-heredoc <<X"),
        ("#!/bin/sh\n[[ a ]]\nsource b", "bash-under-sh [["),
        ("#!/bin/sh\necho '[[ a ]]' # source b", ""),
        ("[[ a ]]", ""),
        ("# a\n#!/bin/sh", "misplaced-shebang #!/bin/sh"),
        ("echo \"$$HOME\" $$(date)", "double-dollar $$HOME, double-dollar $$("),
        ("echo $$ /tmp/a.$$ '$$A' $${B}", ""),
        ("cd local.unknown", "uninterpolated-reference local.unknown"),
        ("cd \"$local.unknown\"", "uninterpolated-reference $local.unknown"),
        ("cat local.env ./local.none; echo \"set local.none first\"", ""),
        ("a >b 2&>1", "misspelt-redirection 2&>1"),
        ("serve &", "background-job serve"),
        ("serve >log &", "background-job serve"),
        ("serve 2>&1 >log &", "background-job serve"),
        ("serve | tee log &", "background-job serve"),
        ("f() { serve & }\nf", "background-job serve"),
        ("f() { serve & }\nf >log 2>&1", ""),
        ("serve >log 2>&1 &\nserve &>log &\ncurl a | sh >log 2>&1 &", ""),
        ("exec >log 2>&1\nserve &", ""),
        ("a &\nb &\nwait", ""),
        ("serve ${local.unknown} &", ""),
    ];
    let found = cases.map(|(text, _)| (text, faults(&script(text))));
    let wrong = found.iter().zip(cases).filter(|(found, case)| found.1 != case.1).collect_vec();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn the_fixes_fix_the_source() {
    let fixture = script("#!/bin/sh\nsource $$HOME/local.sh local.unknown 2&>1");
    let found = fixture.diagnostics();
    let fixed = apply_edits(
        found[0].span.source.text(),
        &found.iter().flat_map(|it| it.fixes[0].edits()).collect::<Vec<_>>(),
    );
    let expected = "#!/usr/bin/env bash\nsource $HOME/local.sh ${local.unknown} 2>&1\n";
    assert!(fixed.contains(expected), "{fixed}");
}

#[test]
fn a_fault_is_shown_where_its_text_is_written() {
    Fixture::template(
        r##"
        locals {
          lines = ["echo \"é\"", "cd \t$$A"]
          #                            ^^^ warning: double-dollar
          text = <<-EOT
            echo $${KEPT}
              cd $$B
          #      ^^^ warning: double-dollar
          EOT
        }
        resource "coder_script" "a" {
          agent_id     = coder_agent.main.id
          run_on_start = true
          script = join("\n", concat(local.lines, [trimspace(local.text), file("plain.sh"), templatefile("run.sh", { a = "$$C" })]))
          #                                                                                                               ^^^ warning: double-dollar
        }
        resource "coder_script" "b" {
          agent_id     = coder_agent.main.id
          run_on_start = true
          script       = lower("cd $$F")
          #              ^^^^^^^^^^^^^^^ warning: double-dollar
        }
        module "tool" {
          source = "./tool"
          extra  = "#!/bin/bash\nif a; then b"
          #                      ^^ warning: script-syntax
        }
        #- plain.sh
        cd $$D
        #  ^^^ warning: double-dollar
        #- run.sh
        cd ${a} $$E
        #       ^^^ warning: double-dollar
        #- tool/main.tf
        variable "extra" {}
        resource "coder_script" "a" {
          run_on_start = true
          script       = "echo ${base64encode(var.extra)} | base64 -d > /tmp/extra"
        }
        "##,
    )
    .check();
}

#[test]
fn a_downloaded_modules_own_text_is_not_judged() {
    Fixture::template(
        r##"
        module "tool" {
          source = "example.com/a/tool/coder"
          extra  = "cd $$A"
          #            ^^^ warning: double-dollar
        }
        #- .terraform/modules/modules.json
        {"Modules": [{"Key": "tool", "Source": "example.com/a/tool/coder", "Version": "1.0.0", "Dir": ".terraform/modules/tool"}]}
        #- .terraform/modules/tool/main.tf
        variable "extra" {}
        resource "coder_script" "a" {
          run_on_start = true
          script       = "#!/bin/sh\nsource $$B\n${var.extra}\nserve &"
        }
        "##,
    )
    .check();
}

#[test]
fn line_ends_count_outside_windows() {
    for (os, expected) in [("linux", "carriage-return a\r"), ("windows", "")] {
        let fixture = Fixture::new(&format!(
            r#"resource "coder_agent" "a" {{
              os             = "{os}"
              startup_script = file("run.sh")
            }}
            resource "terraform_data" "a" {{ input = coder_agent.a.token }}"#
        ));
        fixture.write("run.sh", "#!/bin/bash\r\ncd a\r\ncd b\r\n");
        assert_eq!(faults(&fixture), expected);
    }
}

#[test]
fn a_fault_under_another_choice_names_it() {
    Fixture::template(
        r#"
        data "coder_parameter" "ide" {
          name    = "ide"
          type    = "bool"
          default = false
        }
        resource "coder_script" "a" {
          agent_id     = coder_agent.main.id
          run_on_start = true
          script       = data.coder_parameter.ide.value ? "serve &" : "true"
          #                                                ^^^^^ warning: background-job: `ide`
        }
        "#,
    )
    .check();
}
