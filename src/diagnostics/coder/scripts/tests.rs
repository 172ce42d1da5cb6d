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
        ("serve &", "background-job &"),
        ("serve >log &", "background-job &"),
        ("serve 2>&1 >log &", "background-job &"),
        ("serve | tee log &", "background-job &"),
        ("f() { serve & }\nf", "background-job &"),
        ("f() { serve & }\nf >log 2>&1", ""),
        ("serve >log 2>&1 &\nserve &>log &\ncurl a | sh >log 2>&1 &", ""),
        ("exec >log 2>&1\nserve &", ""),
        ("a &\nb &\nwait", ""),
        ("serve ${local.unknown} &", ""),
        ("#!/usr/bin/env node\nf()", "unusable-shebang #!/usr/bin/env node"),
        ("#!/usr/bin/perl -w\nf()", "unusable-shebang #!/usr/bin/perl -w"),
        ("#!/bin/sh -\na", "unusable-shebang #!/bin/sh -"),
        ("#!/usr/bin/env -S node -e 'eval(process.argv[2])' --\nf()", ""),
        ("#!/bin/bash -eu\na", ""),
        ("cd \"$(dirname \"$BASH_SOURCE\")\"", "empty-bash-source $BASH_SOURCE"),
        ("echo $${BASH_SOURCE[0]:-$0} '$BASH_SOURCE'", ""),
        ("echo 'PATH=$$PATH:/a' >> ~/.bashrc", "double-dollar $$PATH"),
        ("echo 'cd $$A' | sudo tee /etc/profile.d/a.sh", "double-dollar $$A"),
        ("sudo sh -c 'cd $$A'", "double-dollar $$A"),
        ("cat >run <<'X'\n#!/bin/sh\ncd $$A\nX", "double-dollar $$A"),
        ("cat >Makefile <<'X'\na:\n\tcd $$A\nX", ""),
        ("echo 'A=pa$$word' >> ~/.bashrc; sh -c 'echo $$'; bash a.sh '$$A'", ""),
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
          source  = "example.com/a/tool/coder"
          version = "1.0.0"
          extra   = "cd $$A"
          #             ^^^ warning: double-dollar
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
          #                                                      ^ warning: background-job: `ide`
        }
        "#,
    )
    .check();
}

fn start_script(name: &str, text: &str, more: &str) -> String {
    format!(
        "resource \"coder_script\" \"{name}\" {{\nagent_id = coder_agent.main.id\n\
         run_on_start = true\n{more}\nscript = <<EOT\n{text}\nEOT\n}}\n"
    )
}

#[track_caller]
fn check_all(cases: impl IntoIterator<Item = (String, &'static str)>) {
    let found = cases.into_iter().map(|(text, expected)| {
        (faults(&Fixture::template(&format!("{INPUTS}{text}"))), expected, text)
    });
    let wrong = found.filter(|it| it.0 != it.1).collect_vec();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

const CLONE: &str = "git clone https://a.test/app.git ~/app";

#[test]
fn a_race_needs_a_folder_that_nothing_waits_for() {
    let synced = format!("coder exp sync start a\n{CLONE}\ncoder exp sync complete a");
    let waiting =
        "coder exp sync want b a\ncoder exp sync start b\ncd ~/app\ncoder exp sync complete b";
    let encoded = r#"echo ${base64encode("D='~/app'\nD=$${D/#\\~/$HOME}\ngit clone $URL $D")} | base64 -d | bash"#;
    let cases = [
        (CLONE, "cd ~/app", "script-race ~/app"),
        (CLONE, "make -C \"$HOME/app/web\"", "script-race /app/web"),
        (CLONE, "/home/coder/app/setup.sh", "script-race /home/coder/app/setup.sh"),
        ("git clone --depth 1 git@a.test:b/app.git", "cd app", "script-race app"),
        (encoded, "cd ~/app", "script-race ~/app"),
        ("mkdir -p ~/data", "cd ~/data", "script-race ~/data"),
        ("mkdir -p ~/.config /workspace", "cd ~/.config; cd /workspace", ""),
        (CLONE, "cd ~/apple; echo ~/app", ""),
        (CLONE, "until [ -d ~/app/.git ]; do :; done\ncd ~/app", ""),
        (CLONE, "[[ ! -d ~/app ]] && exit 0\ncd ~/app", ""),
        (CLONE, "if cd ~/app; then make; fi", ""),
        (CLONE, "sleep 30\ncd ~/app", ""),
        (CLONE, "mkdir -p ~/app\ncd ~/app", ""),
        (CLONE, "${local.unknown}\ncd ~/app", ""),
        (&synced, waiting, ""),
        (&synced, "cd ~/app", "script-race ~/app"),
    ];
    check_all(cases.map(|(a, b, it)| (start_script("a", a, "") + &start_script("b", b, ""), it)));
}

#[test]
fn a_log_needs_its_folder() {
    let cases = [
        ("a/b.log", "true", "missing-log-folder \"a/b.log\""),
        ("/tmp/a/b.log", "mkdir /tmp/a", ""),
        ("./b.log", "true", ""),
        ("/tmp/b.log", "true", ""),
        ("~/b.log", "true", ""),
        ("/var/log/b.log", "true", ""),
        ("$LOGS/a/b.log", "true", ""),
    ];
    check_all(cases.map(|(path, other, it)| {
        let own = start_script("a", "true", &format!("log_path = {path:?}"));
        (own + &start_script("b", other, ""), it)
    }));
}

#[test]
fn an_environment_must_leave_processes_able_to_start() {
    let env = |label: &str, name: &str, value: &str, strategy: &str| {
        format!(
            "resource \"coder_env\" \"{label}\" {{\nagent_id = coder_agent.main.id\n\
             name = {name}\nvalue = {value}\nmerge_strategy = \"{strategy}\"\n}}\n"
        )
    };
    let path =
        |label, value: &str, strategy| env(label, "\"PATH\"", &format!("{value:?}"), strategy);
    let long = |length: usize| {
        let local = format!("locals {{ long = \"{}\" }}\n", "x".repeat(length));
        local + &env("a", "\"A\"", "local.long", "replace")
    };
    check_all([
        (path("a", "/a", "append") + &path("b", "/b", "prepend"), "path-without-base \"/a\""),
        (path("a", "/a", "append") + &path("b", "$PATH:/b", "append"), ""),
        (path("a", "/a", "append") + &path("b", "/b", "replace"), ""),
        (path("a", "/a:/usr/bin", "append"), ""),
        (path("a", "/a", "append") + &env("b", "local.unknown", "\"/b\"", "append"), ""),
        (long(131_070), "too-large-to-start local.long"),
        (long(131_069), ""),
    ]);
}

#[test]
fn a_cloud_config_is_judged_as_far_as_it_is_known() {
    let cases = [
        ("a:\n  - b\n  c\nd: ${local.unknown}", "invalid-cloud-config c"),
        ("a: ${local.unknown}\nb: c", ""),
        ("a:\n  - b\n${local.unknown}\nd: e", ""),
        ("a: b\n%{if local.unknown == \"\"}c:%{endif}\n  - d", ""),
    ];
    check_all(cases.map(|(text, it)| {
        (format!("resource \"terraform_data\" \"a\" {{\ninput = <<EOT\n#cloud-config\n{text}\nEOT\n}}"), it)
    }));
}
