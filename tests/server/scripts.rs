//! Template files as documents, and ShellCheck beside the analysis.

use std::{
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
};

use serde_json::{Value as Json, json};

use crate::{
    editor::Editor,
    project::{MODULE, Project},
};

fn with_template_file() -> Project {
    let project = Project::ordered("coder_script.clone");
    let script = r#"resource "coder_script" "serve" {
  agent_id     = coder_agent.main.id
  display_name = "Serve"
  run_on_start = true
  script       = templatefile("scripts/run.sh", { port = 80 })
}
"#;
    project.write("serve.tf", script);
    project.write("scripts/run.sh", "serve ${port}\n");
    project.write("scripts/other.sh", "serve ${port}\n");
    project
}

#[test]
fn a_template_files_unsaved_text_counts_and_no_other_script_gets_a_word() {
    let project = with_template_file();
    let mut editor = Editor::start(&project);
    for name in ["scripts/run.sh", "scripts/other.sh"] {
        editor.open(name);
        editor.replace(name, "serve", "cd ${HOME};");
    }
    editor.expect(&["scripts/run.sh: invalid-template"]);
    let hover = editor.request("textDocument/hover", editor.at("scripts/run.sh", "port"));
    assert!(hover.to_string().contains("port = 80"), "{hover}");
    let hover = editor.request("textDocument/hover", editor.at("scripts/other.sh", "port"));
    assert_eq!(hover, Json::Null);

    editor.replace("scripts/run.sh", "${HOME}", "~");
    editor.expect(&[]);
    let mut params = editor.document("serve.tf");
    params["address"] = json!("coder_script.serve");
    assert_eq!(editor.request("coder-ls/render", params)["text"], "cd ~; 80\n");
    let links = editor.request("textDocument/documentLink", editor.document("serve.tf"));
    assert_eq!(links[0]["target"], project.uri("scripts/run.sh"));
}

#[test]
fn a_shellcheck_that_never_ends_delays_nothing() {
    let project = with_template_file();
    project.write(
        "../bin/shellcheck",
        "#!/bin/sh\necho > \"${0%/*}/../started\"\nexec /bin/sleep 600\n",
    );
    fs::set_permissions(project.path("../bin/shellcheck"), Permissions::from_mode(0o755)).unwrap();
    project.make_pipe("../started");
    let mut program = project.program();
    program.env("PATH", project.path("../bin"));
    let mut editor = Editor::spawn(&project, program);
    editor.initialize(json!({ "initializationOptions": { "shellcheck": true } }));
    editor.open("scripts/run.sh");
    project.read("../started");

    editor.replace("scripts/run.sh", "serve", "cd $$HOME;");
    editor.wait_for(1, |it| it.diagnostics().filter(|it| it.1["code"] == "double-dollar").count());
    editor.configure(json!({ "shellcheck": false }));
    editor.settle();
}

#[test]
fn only_the_user_can_ask_for_shellcheck_and_is_told_if_it_is_missing() {
    let project = with_template_file();
    let check = |flags: &[&str]| {
        let done = project.program().env("PATH", "").arg("check").args(flags).output().unwrap();
        (done.status.code(), String::from_utf8([done.stdout, done.stderr].concat()).unwrap())
    };
    let (status, said) = check(&["--shellcheck"]);
    assert!(status == Some(2) && said.contains("cannot find `shellcheck` on PATH"), "{said}");

    project.write(".coder-ls.toml", "shellcheck = true\n");
    let (status, said) = check(&[]);
    assert!(status == Some(1) && said.contains("invalid-setting"), "{said}");
}

#[test]
fn every_lens_of_a_test_or_a_stack_shows_its_own_script() {
    let project = Project::new();
    project.write("main.tf", MODULE.replace("\"true\"", "var.agent"));
    let run = |agent: &str| format!("run \"a\" {{\n  variables {{ agent = \"{agent}\" }}\n}}\n");
    project.write("main.tftest.hcl", run("beside"));
    project.write("tests/main.tftest.hcl", run("below"));
    let component = "component \"a\" {\n  source = \"../\"\n  inputs = { agent = \"stack\" }\n}\n";
    project.write("stack/main.tfcomponent.hcl", component);
    let mut editor = Editor::start(&project);
    for (name, text) in [
        ("main.tftest.hcl", "beside"),
        ("tests/main.tftest.hcl", "below"),
        ("stack/main.tfcomponent.hcl", "stack"),
    ] {
        let lenses = editor.request("textDocument/codeLens", editor.document(name));
        let mut commands = lenses.as_array().unwrap().iter().map(|it| &it["command"]);
        let command = commands.find(|it| it["command"] == "coder-ls.showScript").unwrap();
        assert_eq!(editor.request("workspace/executeCommand", command.clone()), text);
    }

    let mut params = editor.document("main.tftest.hcl");
    params["address"] = json!("coder_script.last");
    assert_eq!(editor.request("coder-ls/render", params)["address"], "coder_script.last");
}

#[test]
fn any_file_in_a_templates_folder_belongs_to_it() {
    let project = Project::new();
    project.write_template("a", "coder_script.clone");
    project.write_template("b", "coder_script.clone");
    project.write("b/read.tf", "locals { text = file(\"../shared.sh\") }\n");
    let mut editor = Editor::start(&project);
    for (name, root) in
        [("a/scripts/unread.sh", Some("a")), ("shared.sh", Some("b")), ("README.md", None)]
    {
        project.write(name, "");
        editor.settle();
        let status = editor.request("coder-ls/status", editor.document(name));
        assert_eq!(status["root"], json!(root.map(|it| project.uri(it))), "{name}");
    }
    let order = editor.request("coder-ls/order", editor.document("b"));
    assert!(order["files"].as_array().unwrap().contains(&json!(project.uri("shared.sh"))));
}
