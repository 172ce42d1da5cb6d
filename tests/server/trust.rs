//! A repository cannot show or edit what lies outside the workspace, or have a program run.

use std::{
    fs::{self, Permissions},
    os::unix::fs::{PermissionsExt, symlink},
};

use serde_json::{Value as Json, json};

use crate::{
    editor::Editor,
    project::{Project, script},
};

const SECRET: &str = "hunter2";

/// Each file outside would put the secret into a message, a value or the order.
fn with_secrets_outside() -> Project {
    let project = Project::ordered("coder_script.clone");
    project.write("../private/key.txt", SECRET);
    project.write(&format!("../private/{SECRET}.txt"), "");
    project.write("../private/values.tfvars", format!("key = \"{SECRET}\"\n"));
    project.write("../private/settings.toml", format!("{SECRET} = 1\n"));
    project.write("../module/main.tf", script(SECRET));
    project
}

/// All that the server and the command line say about the template, with `probe` as a value.
fn all_said(project: &Project, probe: &str) -> String {
    let shown = script("shown").replacen('{', "{\n  for_each = toset([local.probe])", 1);
    project.write("probe.tf", format!("locals {{ probe = {probe} }}\n{shown}"));
    let mut editor = Editor::start(project);
    editor.open("probe.tf");
    editor.settle();
    let answers = [
        editor.request("textDocument/hover", editor.at("probe.tf", "local.probe")),
        editor.request("textDocument/completion", editor.at("order.tf", "coder_script.clone")),
        editor.request("workspace/symbol", json!({ "query": "" })),
    ];
    let printed = ["check", "order", "graph"].map(|command| {
        let output = project.program().arg(command).output().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    });
    json!([answers, editor.heard, printed]).to_string()
}

#[track_caller]
fn assert_hidden(project: &Project, probe: &str) {
    let said = all_said(project, probe);
    assert!(!said.contains(SECRET), "{probe}: {said}");
}

#[test]
fn a_file_inside_is_shown() {
    let project = with_secrets_outside();
    project.write("key.txt", SECRET);
    assert!(all_said(&project, r#"file("key.txt")"#).contains(SECRET));
}

#[test]
fn file_functions_stay_inside() {
    let project = with_secrets_outside();
    symlink("../private", project.path("folder")).unwrap();
    symlink("../private/key.txt", project.path("key.txt")).unwrap();
    project.write("nested.tftpl", r#"${file("../private/key.txt")}"#);
    for probe in [
        r#"file("../private/key.txt")"#,
        &format!("file({})", json!(project.path("../private/key.txt"))),
        r#"file("key.txt")"#,
        r#"file("folder/key.txt")"#,
        r#"base64decode(filebase64("key.txt"))"#,
        r#"templatefile("key.txt", {})"#,
        r#"templatefile("nested.tftpl", {})"#,
        r#"join("", fileset("../private", "*"))"#,
        r#"join("", fileset("folder", "*"))"#,
        r#"join("", fileset(".", "**"))"#,
    ] {
        assert_hidden(&project, probe);
    }
}

#[test]
fn links_to_configuration_stay_inside() {
    for (link, target) in [
        ("linked.tf", "../module/main.tf"),
        ("linked", "../private"),
        ("terraform.tfvars", "../private/values.tfvars"),
        (".coder-ls.toml", "../private/settings.toml"),
    ] {
        let project = with_secrets_outside();
        project.write("more.tf", "variable \"key\" {}\nmodule \"m\" { source = \"./linked\" }\n");
        symlink(target, project.path(link)).unwrap();
        assert_hidden(&project, "var.key");
    }
}

#[test]
fn the_manifest_and_the_settings_stay_inside() {
    let source = "git::https://example.com/tools.git";
    let project = with_secrets_outside();
    let blocks = format!("variable \"key\" {{}}\nmodule \"m\" {{ source = \"{source}\" }}\n");
    project.write("more.tf", blocks);
    for folder in [json!("../module"), json!(project.path("../module"))] {
        let manifest = json!({ "Modules": [{ "Key": "m", "Source": source, "Dir": folder }] });
        project.write(".terraform/modules/modules.json", manifest.to_string());
        assert_hidden(&project, "var.key");
    }
    project.write(".coder-ls.toml", "var_files = [\"../private/values.tfvars\"]\n");
    assert_hidden(&project, "var.key");
}

#[test]
fn a_source_above_the_workspace_opens_only_its_configuration() {
    let project = with_secrets_outside();
    project.write("../main.tf", "output \"key\" { value = file(\"../private/key.txt\") }\n");
    project.write("more.tf", "module \"above\" { source = \"../\" }\n");
    assert_hidden(&project, "module.above.key");
}

#[test]
fn a_rename_reaches_outside_only_where_the_user_has_opened_a_file() {
    let project = Project::ordered("coder_script.clone");
    project.write("../shared/main.tf", "variable \"size\" {}\n");
    project.write("more.tf", "module \"m\" {\n  source = \"../shared\"\n  size = 1\n}\n");
    let mut editor = Editor::start(&project);
    editor.open("more.tf");
    let error = editor.error("textDocument/rename", editor.at("more.tf", "size"));
    assert!(error["message"].to_string().contains("outside"), "{error}");

    editor.open("../shared/main.tf");
    let edit = editor.request("textDocument/rename", editor.at("more.tf", "size"));
    assert!(edit["changes"][project.uri("../shared/main.tf")].is_array(), "{edit}");
}

#[test]
fn opening_and_checking_run_no_program() {
    let project = Project::ordered("module.tools");
    project.write("tools.tf", "module \"tools\" { source = \"git::https://example.com/t.git\" }\n");
    for name in ["terraform", "tofu", "git"].map(|name| format!("../bin/{name}")) {
        project.write(&name, format!("#!/bin/sh\n: > {}\n", json!(project.path("../ran"))));
        fs::set_permissions(project.path(&name), Permissions::from_mode(0o700)).unwrap();
    }
    let program = |arguments: &[&str]| {
        let mut program = project.program();
        program.env("PATH", project.path("../bin")).args(arguments);
        program
    };
    let mut editor = Editor::spawn(&project, program(&[]));
    editor.initialize(json!({}));
    editor.open("order.tf");
    editor.expect(&["order.tf: module-not-installed", "tools.tf: module-not-installed"]);
    assert_ne!(editor.request("coder-ls/status", editor.document("order.tf")), Json::Null);
    for command in ["check", "order", "graph"] {
        assert!(program(&[command]).output().unwrap().status.success());
    }
    assert!(!project.path("../ran").exists());

    program(&["get"]).output().unwrap();
    assert!(project.path("../ran").exists());
}
