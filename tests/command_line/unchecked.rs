//! Nothing passes unchecked: what `check` cannot look at, it names.

use std::{fs, process::Command};

use tempfile::TempDir;

use super::{SCRIPTS, run};

const BROKEN: &str = "locals { a = var.missing }\n";
const PRESET: &str = "data \"coder_workspace_preset\" \"a\" { name = \"Large\" }\n";
const REGION: &str = r#"data "coder_parameter" "region" {
  name    = "region"
  default = "eu"
  option {
    name  = "Europe"
    value = "eu"
  }
}
variable "n" {
  type    = number
  default = 1
}
"#;

fn repository(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

#[track_caller]
fn assert_says(folder: &TempDir, arguments: &str, status: i32, words: &str) {
    let outcome = run(folder, arguments);
    let said = outcome.output + &outcome.log;
    assert!(outcome.status == status && said.contains(words), "{}: {said}", outcome.status);
}

#[test]
fn a_file_with_no_module_beside_it_stands_for_all_below() {
    let folder = repository(&[("README.md", ""), (".coder-ls.toml", ""), ("a/main.tf", BROKEN)]);
    assert_says(&folder, "check README.md", 1, "var.missing");
    fs::write(folder.path().join("main.tf"), "").unwrap();
    assert_says(&folder, "check README.md", 0, "Checked 1 folder:");
    assert_says(&folder, "check .coder-ls.toml", 1, "var.missing");
}

#[test]
fn a_file_of_variables_is_checked_when_it_is_named() {
    let folder =
        repository(&[("main.tf", ""), ("env/prod.tfvars", "a = ["), ("b.tfvars", "b = [")]);
    assert_says(&folder, "check env/prod.tfvars", 1, "Checked 1 file: 1 error");
    assert_says(&folder, "check b.tfvars", 1, "Checked 1 folder and 1 file: 1 error");
}

#[test]
fn each_path_must_hold_something() {
    let folder = repository(&[("a/main.tf", ""), ("docs/index.md", "")]);
    assert_says(&folder, "check a docs", 2, "files under `docs`");
    assert_says(&folder, "check a docs/index.md", 2, "files under `docs/index.md`");
}

#[test]
fn files_that_the_chosen_engine_does_not_read_are_named() {
    let folder = repository(&[("main.tofu", BROKEN)]);
    assert_says(&folder, "check --engine terraform", 1, "nothing in this folder is checked");
    fs::write(folder.path().join("other.tf"), "").unwrap();
    assert_says(&folder, "check --engine terraform", 0, "this one is not checked");
}

#[test]
fn git_ignores_no_template_that_it_tracks() {
    let files = [
        (".gitignore", "old*\n"),
        ("main.tf", ""),
        ("old/a/main.tf", BROKEN),
        ("older/main.tf", BROKEN),
    ];
    let folder = repository(&files);
    for arguments in [&["init", "--quiet"][..], &["add", "--force", "old"]] {
        let status = Command::new("git").args(arguments).current_dir(&folder).status().unwrap();
        assert!(status.success());
    }
    assert_says(&folder, "check", 1, "Checked 2 folders: 1 error");
}

#[cfg(unix)]
#[test]
fn a_link_to_a_template_elsewhere_is_named() {
    let folder = repository(&[("all/a/main.tf", ""), ("real/main.tf", BROKEN), ("docs/a.md", "")]);
    for name in ["real", "docs"] {
        std::os::unix::fs::symlink(format!("../{name}"), folder.path().join("all").join(name))
            .unwrap();
    }
    assert_says(&folder, "check all --deny-warnings", 1, "`real` leads outside the workspace");
    assert_says(&folder, "check all", 0, "0 errors, 1 warning");
    assert_says(&folder, "check", 1, "1 error, 0 warnings");
    assert_says(&folder, "check all/real", 1, "var.missing");
}

#[test]
fn modules_that_are_not_downloaded_are_counted() {
    let call = "module \"a\" { source = \"example.com/a/b/c\" }\n";
    let folder = repository(&[("a/main.tf", call), ("b/main.tf", call)]);
    assert_says(&folder, "check", 0, "Unchecked: 2 modules not downloaded");
    assert_says(&folder, "check --format json", 0, "Unchecked: 2 modules not downloaded");
}

#[test]
fn what_is_unchecked_is_named_and_can_fail_the_run() {
    let folder = repository(&[
        ("a/main.tf", "module \"a\" { source = \"example.com/a/b/c\" }\n"),
        ("b/main.tf", "resource \"aws_instance\" \"a\" { amii = 1 }\n"),
        ("c/main.tf", "resource \"terraform_data\" \"a\" {}\n"),
    ]);
    assert_says(&folder, "check a --deny-unchecked", 1, "run `coder-ls get` (`module.a`)");
    assert_says(&folder, "check b --deny-unchecked", 1, "--providers` (`hashicorp/aws`)");
    assert_says(&folder, "check c --deny-unchecked", 0, "0 errors");
    assert_says(&folder, "check b --format sarif", 0, "Unchecked: the provider `hashicorp/aws`");
    let json: serde_json::Value =
        serde_json::from_str(&run(&folder, "check --format json").output).unwrap();
    let places = json["unchecked"].as_array().unwrap().iter();
    let places = Vec::from_iter(places.map(|it| format!("{} {}", it["kind"], it["file"])));
    assert_eq!(places, [r#""module" "a/main.tf""#, r#""provider" "b/main.tf""#]);
}

#[test]
fn excluded_folders_are_left_out_unless_they_are_named_or_called() {
    let folder = repository(&[
        (".coder-ls.toml", "exclude = [\"fixtures/\", \"/draft-*\", \"!draft-b\"]\n"),
        ("a/main.tf", ""),
        ("a/fixtures/x/main.tf", BROKEN),
        ("a/fixtures/x/.coder-ls.toml", "nonsense"),
        ("draft-a/main.tf", BROKEN),
        ("draft-b/main.tf", ""),
    ]);
    assert_says(&folder, "check", 0, "Checked 2 folders");
    assert_says(&folder, "check a", 0, "Checked 1 folder");
    assert_says(&folder, "check a/fixtures", 1, "var.missing");
    fs::write(folder.path().join("a/main.tf"), "module \"m\" { source = \"../draft-a\" }").unwrap();
    assert_says(&folder, "check", 1, "var.missing");
    fs::write(folder.path().join(".coder-ls.toml"), "exclude = [\"a{\"]").unwrap();
    assert_says(&folder, "check draft-b", 1, "invalid-setting");
}

#[test]
fn a_setting_may_name_what_only_a_template_beside_this_one_has() {
    let settings = "preset = \"Large\"\ntemplates = [\"b\"]\n[parameters]\nregion = \"eu\"\n[variables]\nn = 2\n";
    let with_inputs = [SCRIPTS, PRESET, REGION].concat();
    let folder = repository(&[
        (".coder-ls.toml", settings),
        ("a/main.tf", SCRIPTS),
        ("b/main.tf", &with_inputs),
    ]);
    for arguments in ["check", "check a", "check b"] {
        assert_says(&folder, arguments, 0, "0 errors, 0 warnings");
    }
    assert_says(&folder, "order a", 0, "coder_script.build");
    fs::write(folder.path().join(".coder-ls.toml"), settings.replace("Large", "Lrage")).unwrap();
    assert_says(&folder, "check a", 1, "no template has a preset `Lrage`; did you mean `Large`?");
    assert_says(&folder, "order a", 2, ".coder-ls.toml:1: no template has a preset");
}

#[test]
fn a_flag_that_names_nothing_or_gives_a_refused_value_fails() {
    let folder = repository(&[("main.tf", &[SCRIPTS, REGION].concat())]);
    assert_says(&folder, "check --var m=1", 2, "no template has a variable `m`");
    assert_says(&folder, "check --parameter regoin=eu", 2, "did you mean `region`?");
    assert_says(&folder, "check --parameter region=mars", 1, "is no option's `value`");
    assert_says(&folder, "order --var n=one", 1, "`var.n` does not fit its type");
    assert_says(&folder, "check --var n=2 --parameter region=eu", 0, "0 errors");
}

#[cfg(unix)]
#[test]
fn a_linked_module_gives_the_same_findings_from_the_template_as_from_above() {
    let call = [SCRIPTS, "module \"m\" { source = \"./linked\" }\n"].concat();
    let folder = repository(&[("a/main.tf", &call), ("shared/main.tf", BROKEN)]);
    std::os::unix::fs::symlink("../shared", folder.path().join("a/linked")).unwrap();
    assert_says(&folder, "check a", 1, "warning[file-not-uploaded]");
    assert_eq!(
        run(&folder, "check a --format json").output,
        run(&folder, "check --format json").output
    );
}

#[test]
fn a_script_that_breaks_the_shell_parser_is_named_and_prints_no_panic() {
    let template = SCRIPTS.replace("\"true\"", "\"echo 20240101120000>stamp\"");
    let strict = "[diagnostics]\nscript-syntax = \"error\"\n";
    let outcome = run(repository(&[("main.tf", &template), (".coder-ls.toml", strict)]), "check");
    assert_eq!((outcome.status, &*outcome.log), (0, ""));
    let named = "Unchecked: 2 scripts that cannot be read as shell (`build`, `clone`)\n";
    assert!(outcome.output.ends_with(named), "{}", outcome.output);
}

fn names_script(template: &str, script: &str) -> bool {
    let template = template.replace("\"true\"", &format!("\"{script}\""));
    let outcome = run(repository(&[("main.tf", &template)]), "check --deny-warnings");
    assert_eq!(outcome.status, 0, "{}", outcome.output);
    outcome.output.contains("Unchecked: 2 scripts")
}

#[test]
fn a_script_whose_syntax_is_in_doubt_is_named() {
    let is_named = |script| names_script(SCRIPTS, script);
    assert!(is_named(r"cd\n${coder_agent.main.id}\nif true; then echo"));
    assert!(!is_named(r"cd\n${coder_agent.main.id}\nif true; then echo; fi"));
    assert!(is_named("a=$(if true; then echo)"));
    assert!(!is_named("a=$(if true; then echo; fi)"));
}

#[test]
fn a_script_whose_language_is_unknown_is_named() {
    let is_named = |script| names_script(SCRIPTS, script);
    assert!(is_named(r"${coder_agent.main.id}\nif true; then echo"));
    assert!(is_named(r"#!${coder_agent.main.id}\nif true; then echo"));
    assert!(is_named(r"#!/usr/bin/env ${coder_agent.main.id}\nif true; then echo"));
    assert!(!is_named(r"#!/usr/bin/python3\nprint('${coder_agent.main.id}')"));
    assert!(!is_named(r"${coder_agent.main.id}\n"));

    let on_any_system = SCRIPTS.replace("\"linux\"", "var.os") + "variable \"os\" {}\n";
    assert!(names_script(&on_any_system, "echo"));
    assert!(!names_script(&on_any_system, r"#!/bin/sh\necho"));
    assert!(!names_script(&SCRIPTS.replace("linux", "windows"), "echo"));
}
