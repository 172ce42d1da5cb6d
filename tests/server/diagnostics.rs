//! Diagnostics follow buffers, workspace folders and settings.

use serde_json::json;

use crate::{
    editor::Editor,
    project::{AGENT, MODULE, Project, call, range_of, rule, script},
};

/// A module beside its templates is not part of their upload.
const MODULES_ARE_SHARED: &str = "[diagnostics]\nfile-not-uploaded = \"off\"\n";

#[test]
fn a_typo_is_marked_in_the_version_that_has_it() {
    let project = Project::ordered("coder_script.clone");
    let mut editor = Editor::start(&project);
    editor.open("order.tf");
    editor.replace("order.tf", "clone", "clon");
    editor.expect(&["order.tf: unknown-script"]);
    let shown = &editor.shown[&project.uri("order.tf")];
    assert_eq!(shown["version"], 2);
    assert_eq!(shown["diagnostics"][0]["source"], "coder-ls");
    let selector = "coder_script.clon";
    assert_eq!(shown["diagnostics"][0]["range"], range_of(&rule(selector), selector));

    editor.replace("order.tf", "clon", "clone");
    editor.expect(&[]);
}

#[test]
fn a_buffer_counts_for_other_files_until_it_is_closed() {
    let project = Project::ordered("coder_script.clone");
    let mut editor = Editor::start(&project);
    editor.open("clone.tf");
    editor.replace("clone.tf", "clone", "fetch");
    editor.expect(&["order.tf: unknown-script"]);

    editor.open_with("unsaved.tf", &script("clone"));
    editor.expect(&[]);
    editor.close("unsaved.tf");
    editor.expect(&["order.tf: unknown-script"]);
    editor.close("clone.tf");
    editor.expect(&[]);
    assert_eq!(project.files(), ["clone.tf", "main.tf", "order.tf"]);
}

#[test]
fn a_module_can_be_called_before_its_folder_is_saved() {
    let project = Project::new();
    project.write("main.tf", AGENT.to_owned() + &call("./modules/new", "c"));
    let mut editor = Editor::start(&project);
    editor.expect(&["main.tf: invalid-module-call"]);
    editor.open_with("modules/new/main.tf", MODULE);
    editor.expect(&["modules/new/main.tf: unknown-instance"]);
    editor.close("modules/new/main.tf");
    editor.expect(&["main.tf: invalid-module-call"]);
}

#[test]
fn what_the_editor_already_shows_is_not_sent_again() {
    let project = Project::ordered("coder_script.missing");
    let mut editor = Editor::start(&project);
    editor.open("clone.tf");
    editor.expect(&["order.tf: unknown-script"]);
    editor.heard.clear();

    editor.replace("clone.tf", "\"true\"", "\"false\"");
    editor.settle();
    let uris: Vec<_> = editor.heard.iter().map(|it| &it["params"]["uri"]).collect();
    assert_eq!(uris, [&json!(project.uri("clone.tf"))]);
}

#[test]
fn a_file_needs_no_workspace_folder() {
    let project = Project::ordered("coder_script.missing");
    let mut editor = Editor::start_with(&project, json!({ "rootUri": null }));
    editor.expect(&[]);
    editor.open("main.tf");
    editor.expect(&["order.tf: unknown-script"]);
    editor.close("main.tf");
    editor.expect(&[]);
}

#[test]
fn workspace_folders_come_and_go() {
    let project = Project::new();
    for folder in ["a", "b", "c"] {
        project.write_template(folder, "coder_script.missing");
    }
    let folder = |name| json!({ "uri": project.uri(name), "name": name });
    let folders = json!({ "workspaceFolders": [folder("a"), folder("b")] });
    let mut editor = Editor::start_with(&project, folders);
    editor.expect(&["a/order.tf: unknown-script", "b/order.tf: unknown-script"]);

    let event = json!({ "added": [folder("c")], "removed": [folder("a")] });
    editor.notify("workspace/didChangeWorkspaceFolders", json!({ "event": event }));
    editor.expect(&["b/order.tf: unknown-script", "c/order.tf: unknown-script"]);
}

#[test]
fn a_module_is_judged_by_each_of_its_many_callers() {
    let project = Project::new();
    project.write(".coder-ls.toml", MODULES_ARE_SHARED);
    project.write("module/main.tf", MODULE);
    for index in 0..200 {
        let key = if index == 150 { "c" } else { "b" };
        project.write(&format!("t{index:03}/main.tf"), AGENT.to_owned() + &call("../module", key));
    }
    let mut editor = Editor::start(&project);
    editor.open("module/main.tf");
    editor.expect(&["module/main.tf: unknown-instance"]);

    editor.replace("module/main.tf", r#"[\"b\"]"#, "");
    editor.expect(&[]);
}

#[test]
fn an_open_module_never_shows_what_only_its_defaults_would_cause() {
    let project = Project::new();
    project.write(".coder-ls.toml", MODULES_ARE_SHARED);
    project.write("module/main.tf", format!("{MODULE}provider \"coder\" {{}}\n"));
    for index in 0..50 {
        project.write(&format!("other{index}/main.tf"), AGENT);
    }
    project.write("template/main.tf", AGENT.to_owned() + &call("../module", "b"));
    let mut editor = Editor::start(&project);
    editor.open("module/main.tf");
    editor.settle();
    assert!(!editor.heard.is_empty());
    assert!(editor.heard.iter().all(|it| it["params"]["diagnostics"] == json!([])));
}

#[test]
fn a_warning_about_other_choices_follows_and_stays_while_typing() {
    let project = Project::ordered("coder_script.optional[0]");
    let parameter = r#"data "coder_parameter" "on" {
      name    = "on"
      type    = "bool"
      default = true
    }
    "#;
    let count = "{\n  count = data.coder_parameter.on.value ? 1 : 0\n";
    project.write("clone.tf", parameter.to_owned() + &script("optional").replacen("{\n", count, 1));
    let mut editor = Editor::start(&project);
    editor.open("order.tf");
    editor.expect(&["order.tf: fails-with-choice"]);
    editor.heard.clear();

    editor.replace("order.tf", "data", "# A comment.\ndata");
    editor.settle();
    let range = range_of(&editor.buffers["order.tf"].0, "coder_script.optional[0]");
    assert!(!editor.heard.is_empty());
    assert!(editor.heard.iter().all(|it| it["params"]["diagnostics"][0]["range"] == range));
}

#[test]
fn a_wrong_setting_is_reported_once_and_the_others_count() {
    let project = Project::ordered("coder_script.missing");
    let settings = json!({ "engine": 3, "diagnostics": { "unknown-script": "off" } });
    let mut editor = Editor::start_with(&project, json!({ "initializationOptions": settings }));
    let message = editor.hear("window/showMessage")["message"].to_string();
    assert!(message.contains("`engine`"), "{message}");
    editor.configure(settings);
    editor.expect(&[]);

    editor.configure(json!({ "preest": "x" }));
    editor.expect(&["order.tf: unknown-script"]);
    let message = editor.hear("window/showMessage")["message"].to_string();
    assert!(message.contains("`preest`"), "{message}");
}

#[test]
fn initialization_options_outlast_a_section_that_never_had_them() {
    let project = Project::ordered("coder_script.missing");
    let options = json!({ "coder-ls": { "diagnostics": { "unknown-script": "off" } } });
    let mut editor = Editor::start_with(&project, json!({ "initializationOptions": options }));
    editor.configure(json!([]));
    editor.expect(&[]);
}

#[test]
fn settings_are_asked_for_when_the_editor_can_tell() {
    let project = Project::ordered("coder_script.clone");
    project.write("broken.tf", "locals {");
    let capabilities = json!({ "capabilities": { "workspace": { "configuration": true } } });
    let mut editor = Editor::start_with(&project, capabilities);
    editor.expect(&["broken.tf: syntax-error"]);

    editor.settings = json!({ "generalFeatures": false });
    editor.notify("workspace/didChangeConfiguration", json!({ "settings": null }));
    editor.expect(&[]);
}

#[test]
fn the_project_file_counts_while_it_is_typed() {
    let project = Project::ordered("coder_script.missing");
    let mut editor = Editor::start(&project);
    editor.open_with(".coder-ls.toml", "[diagnostics]\nunknown-script = \"off\"\n");
    editor.expect(&[]);
    editor.replace(".coder-ls.toml", "unknown-script", "unknown-scrip");
    editor.expect(&[".coder-ls.toml: invalid-setting", "order.tf: unknown-script"]);
}

#[test]
fn a_setting_is_wrong_while_no_template_of_its_project_has_the_name() {
    let project = Project::new();
    project.write_template("a", "coder_script.clone");
    project.write_template("b", "coder_script.clone");
    project.write(".coder-ls.toml", "[variables]\nsize = \"1\"\n");
    let on_one_template = || Editor::start_with(&project, json!({ "rootUri": project.uri("a") }));
    on_one_template().expect(&[".coder-ls.toml: invalid-setting"]);
    let mut editor = Editor::start(&project);
    editor.expect(&[".coder-ls.toml: invalid-setting"]);

    project.write(
        "b/size.tf",
        "variable \"size\" { default = \"2\" }\noutput \"size\" { value = var.size }\n",
    );
    editor.expect(&[]);
    on_one_template().expect(&[]);
}

#[test]
fn an_exclusion_counts_while_it_is_typed() {
    let project = Project::new();
    project.write("broken/main.tf", "locals {");
    let mut editor = Editor::start(&project);
    editor.open_with(".coder-ls.toml", "exclude = [\"other\"]\n");
    editor.expect(&["broken/main.tf: syntax-error"]);
    editor.replace(".coder-ls.toml", "other", "broken");
    editor.expect(&[]);
    editor.close(".coder-ls.toml");
    editor.expect(&["broken/main.tf: syntax-error"]);
}

#[test]
fn a_folder_that_the_chosen_engine_does_not_read_is_not_taken_for_clean() {
    let project = Project::new();
    project.write("main.tofu", AGENT);
    let mut editor = Editor::start(&project);
    editor.configure(json!({ "engine": "terraform" }));
    editor.expect(&["main.tofu: invalid-setting"]);
}

#[test]
fn a_fault_keeps_its_place_through_edits_to_a_comment() {
    let project = Project::new();
    project.write("main.tf", "# A note\nlocals { a = var.missing }\n");
    let mut editor = Editor::start(&project);
    editor.open("main.tf");
    editor.expect(&["main.tf: undeclared-reference"]);
    editor.replace("main.tf", "note", "longer note");
    editor.settle();
    let shown = &editor.shown[&project.uri("main.tf")];
    assert_eq!(shown["version"], 2);
    assert_eq!(shown["diagnostics"][0]["range"]["start"], json!({"line": 1, "character": 13}));

    editor.replace("main.tf", "A longer note", "coder-ls-ignore: undeclared-reference");
    editor.expect(&[]);
}

#[test]
fn the_stop_build_follows_the_quick_pass_and_its_fault_goes_when_it_is_fixed() {
    let project = Project::new();
    let blocks = r#"
        data "coder_workspace" "me" {}
        resource "terraform_data" "up" { count = data.coder_workspace.me.start_count }
        output "id" { value = terraform_data.up[0].id }
    "#;
    project.write("main.tf", AGENT.to_owned() + blocks);
    let mut editor = Editor::start(&project);
    editor.open("main.tf");
    editor.expect(&["main.tf: missing-on-stop"]);
    editor.replace("main.tf", "up[0]", "up[*]");
    editor.expect(&[]);
    editor.replace("main.tf", "up[*]", "up[0]");
    editor.expect(&["main.tf: missing-on-stop"]);
}

#[test]
fn a_test_follows_its_module_whether_or_not_it_is_open() {
    let project = Project::new();
    let test = "run \"a\" {\nassert {\ncondition = local.a == 1\nerror_message = \"No.\"\n}\n}\n";
    project.write("main.tf", "locals { a = 1 }\n");
    project.write("tests/a.tftest.hcl", test);
    let mut editor = Editor::start(&project);
    editor.open("main.tf");
    editor.replace("main.tf", "1", "2");
    editor.expect(&["tests/a.tftest.hcl: failed-assertion"]);
    editor.open("tests/a.tftest.hcl");
    editor.replace("tests/a.tftest.hcl", "1", "2");
    editor.expect(&[]);
    editor.close("tests/a.tftest.hcl");
    editor.expect(&["tests/a.tftest.hcl: failed-assertion"]);
}

#[test]
fn typing_in_a_script_shows_its_faults_at_once_and_moves_the_others() {
    let project = Project::ordered("coder_script.clon");
    project.write("order.tf", script("typed") + &project.read("order.tf"));
    let mut editor = Editor::start(&project);
    editor.open("order.tf");
    editor.expect(&["order.tf: unknown-script"]);
    editor.heard.clear();

    editor.replace("order.tf", "\"true\"", "<<E\n#!/bin/sh\necho $$HOME\nE");
    editor.settle();
    let range = range_of(&editor.buffers["order.tf"].0, "coder_script.clon");
    let [published] = &editor.heard[..] else { panic!("{:#?}", editor.heard) };
    let found = &published["params"]["diagnostics"];
    assert_eq!((&found[0]["code"], &found[1]["range"]), (&json!("double-dollar"), &range));
}
