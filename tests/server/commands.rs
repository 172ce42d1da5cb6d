//! `get` and `plan` from the editor, with a shell script in the engine's place.

use std::{
    fs::{self, File, Permissions},
    io::Read,
    os::unix::fs::PermissionsExt,
};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value as Json, json};

use crate::{
    editor::Editor,
    project::{MODULE, Project, call, rule, script},
};

const SOURCE: &str = "git::https://example.com/tools.git";

/// A template with a call that only an engine can download.
fn needing_an_engine() -> Project {
    let project = Project::ordered("coder_script.clone");
    project.write(
        "tools.tf",
        "# coder-ls-ignore: module-not-installed\n".to_owned() + &call(SOURCE, "b"),
    );
    project
}

/// `$here` in the script is the folder above the project.
fn with_engine<'a>(project: &'a Project, script: &str) -> Editor<'a> {
    let engine = project.path("../engine");
    project.write("../engine", format!("#!/bin/sh\nhere=$(dirname \"$0\")\n{script}\n"));
    fs::set_permissions(&engine, Permissions::from_mode(0o700)).unwrap();
    let params = json!({
        "initializationOptions": { "enginePath": engine },
        "capabilities": { "window": { "workDoneProgress": true } },
    });
    Editor::start_with(project, params)
}

fn command(project: &Project, name: &str) -> Json {
    json!({ "command": format!("coder-ls.{name}"), "arguments": [project.uri("main.tf")] })
}

/// An engine that never ends, and has a child.
struct Stuck {
    request: i64,
    token: Json,
    /// Open for writing in both processes.
    pipe: File,
}

impl Stuck {
    fn start(project: &Project) -> (Editor<'_>, Stuck) {
        project.make_pipe("../alive");
        let script = "echo Downloading tools; exec 3>\"$here/alive\"; sleep 600 & wait";
        let mut editor = with_engine(project, script);
        let request = editor.ask("workspace/executeCommand", command(project, "get"));
        let token = editor.hear("window/workDoneProgress/create")["token"].take();
        while editor.hear("$/progress")["value"]["message"] != "Downloading tools" {}
        (editor, Stuck { request, token, pipe: File::open(project.path("../alive")).unwrap() })
    }

    fn wait_until_all_are_gone(mut self) {
        assert_eq!(self.pipe.read(&mut [0]).unwrap(), 0);
    }
}

#[test]
fn a_schema_counts_at_once_in_every_server() {
    let project = Project::ordered("coder_script.b");
    let schemas = json!({ "resource_schemas": { "box_machine": { "block": {} } } });
    let schemas = json!({ "registry.terraform.io/hashicorp/box": schemas });
    let output = json!({ "format_version": "1.0", "provider_schemas": schemas });
    project.write("../schemas.json", output.to_string());
    project.write("order.tf", "");
    let providers = "required_providers {\n    box = { source = \"hashicorp/box\" }\n    coder = { source = \"coder/coder\" }\n  }";
    project.write("override.tf", format!("terraform {{\n  {providers}\n}}"));
    project.write("box.tf", "resource \"box_machin\" \"a\" {}\nlocals { a = var.a }");
    let mut editors = [(); 2].map(|()| with_engine(&project, "cat \"$here/schemas.json\""));
    editors.iter_mut().for_each(|it| it.expect(&["box.tf: undeclared-reference"]));

    editors[0].request("workspace/executeCommand", command(&project, "getProviders"));
    for editor in &mut editors {
        editor.expect(&["box.tf: unknown-type", "box.tf: undeclared-reference"]);
    }
}

#[test]
fn a_download_shows_progress_and_its_modules_count_at_once() {
    let project = Project::ordered("module.tools");
    project.write("tools.tf", call(SOURCE, "b"));
    let entry = json!({ "Key": "tools", "Source": SOURCE, "Dir": ".terraform/modules/tools" });
    project.write("../download/modules/modules.json", json!({ "Modules": [entry] }).to_string());
    project.write("../download/modules/tools/main.tf", MODULE);
    let mut editor =
        with_engine(&project, "echo Downloading tools; mv \"$here/download\" .terraform");
    editor.expect(&["order.tf: module-not-installed", "tools.tf: module-not-installed"]);
    assert!(project.path("../download").exists(), "the engine ran unasked");

    let sentence = editor.request("workspace/executeCommand", command(&project, "get"));
    let status = editor.request("coder-ls/status", editor.document("main.tf"));
    assert_eq!(status["missingModules"], json!([]));
    editor.expect(&[]);
    assert_eq!(editor.hear("window/showMessage")["message"], sentence);

    assert_eq!(editor.hear("$/progress")["value"]["kind"], "begin");
    let steps = std::iter::repeat_with(|| editor.hear("$/progress")["value"].take());
    let mut reports = steps.take_while(|it| it["kind"] != "end").collect::<Vec<_>>().into_iter();
    assert!(reports.any(|it| it["message"] == "Downloading tools"));
}

#[test]
fn a_plan_brings_out_what_the_files_cannot_tell() {
    let project = Project::new();
    project.write_planned_template(".");
    project.rename("plan.json", "../plan.json");
    let mut editor = with_engine(&project, "[ $1 != show ] || cat \"$here/plan.json\"");
    editor.expect(&[]);
    let order =
        |editor: &mut Editor<'_>| editor.request("coder-ls/order", editor.document("main.tf"));
    assert_eq!(order(&mut editor)["restsOnPlan"], false);
    editor.request("workspace/executeCommand", command(&project, "plan"));
    editor.expect(&["main.tf: unknown-instance"]);
    assert_eq!(order(&mut editor)["restsOnPlan"], true);
    let plan = &editor.request("coder-ls/status", editor.document("main.tf"))["plan"];
    assert_eq!((&plan["origin"], &plan["isStale"]), (&json!("local"), &json!(false)));
    assert_eq!(project.files(), ["main.tf"]);
}

#[test]
fn a_plan_names_the_variables_that_it_lacks_and_takes_those_chosen() {
    let project = Project::ordered("coder_script.clone");
    let variables = r#"
        variable "token" { sensitive = true }
        variable "fast" { type = bool }
        variable "size" { default = [1] }
        variable "zone" {}
    "#;
    project.write("variables.tf", variables);
    project.write("terraform.tfvars", "zone = \"a\"\n");
    let mut editor = with_engine(&project, "echo engine ran >&2; exit 1");
    let error = editor.error("workspace/executeCommand", command(&project, "plan"));
    assert_eq!(error["message"], "a plan needs a value for `var.token`, `var.fast`");
    assert_eq!(error["data"]["missingVariables"], json!(["token", "fast"]));

    let chosen = json!({ "variables": { "token": "hunter2", "fast": "true" } });
    editor.configure(json!({ "choices": { project.folder.to_str().unwrap(): chosen } }));
    let status = editor.request("coder-ls/status", editor.document("main.tf"));
    let options = ["true", "false"].map(|it| json!({ "name": it, "value": it }));
    let expected = json!([
        { "name": "token", "value": null, "isChosen": true, "options": [], "isSecret": true },
        { "name": "fast", "value": "true", "isChosen": true, "options": options, "isClosed": true },
        { "name": "size", "value": "[1]", "isChosen": false, "options": [] },
        { "name": "zone", "value": "a", "isChosen": false, "options": [] },
    ]);
    assert_eq!(status["variables"], expected);
    let error = editor.error("workspace/executeCommand", command(&project, "plan"));
    assert!(error["message"].to_string().contains("engine ran"), "{error}");
}

#[test]
fn a_picker_learns_which_values_an_input_takes() {
    let project = Project::ordered("coder_script.clone");
    let inputs = r#"
        variable "seats" { type = number }
        data "coder_parameter" "gpu" {
          name = "gpu"
          type = "bool"
        }
        data "coder_parameter" "disk" {
          name    = "disk"
          type    = "number"
          default = 1
          validation { max = 9 }
        }
        data "coder_parameter" "key" {
          name    = "key"
          default = "hunter2"
          styling = jsonencode({ mask_input = true })
        }
    "#;
    project.write("inputs.tf", inputs);
    let mut editor = Editor::start(&project);
    editor.configure(json!({ "parameters": { "gpu": "yes" } }));
    let status = editor.request("coder-ls/status", editor.document("main.tf"));
    let parameters = status["parameters"].as_array().unwrap();
    let named = |name: &str| parameters.iter().find(|it| it["name"] == name).unwrap();
    let options = ["true", "false"].map(|it| json!({ "name": it, "value": it }));
    assert_eq!(named("gpu")["options"], json!(options));
    assert_eq!(named("gpu")["isClosed"], true);
    assert_eq!((&named("key")["value"], &named("key")["isSecret"]), (&Json::Null, &json!(true)));

    for (kind, name, taken, refused, reason) in [
        ("parameters", "gpu", "true", "yes", "is not a `bool`"),
        ("parameters", "disk", "9", "10", "is above the `max` of 9"),
        ("variables", "seats", "1", "one", "does not fit its type"),
    ] {
        let [taken, refused] = [taken, refused].map(|value| {
            let arguments =
                json!([project.uri("."), { "kind": kind, "name": name, "value": value }]);
            let params = json!({ "command": "coder-ls.checkChoice", "arguments": arguments });
            editor.request("workspace/executeCommand", params)
        });
        assert_eq!(taken, Json::Null);
        assert!(refused.to_string().contains(reason), "{refused}");
    }
}

#[test]
fn the_engines_advice_to_pass_a_flag_is_left_out() {
    let project = needing_an_engine();
    let said = "Error: No value\n\nIt is not set. Use a -var or\n-var-file argument.";
    let mut editor = with_engine(&project, &format!("echo '{said}' >&2; exit 1"));
    let error = editor.error("workspace/executeCommand", command(&project, "get"));
    assert_eq!(
        error["message"],
        "`module.tools` is not downloaded: only an engine can fetch its source\n`engine get` failed\nNo value: It is not set"
    );
}

#[test]
fn the_order_tells_what_is_refused_even_where_the_code_is_switched_off() {
    let project = Project::ordered("coder_script.clone");
    let mut editor = Editor::start(&project);
    editor.configure(json!({ "diagnostics": { "cross-agent": "off" } }));
    let order = editor.request("coder-ls/order", editor.document("main.tf"));
    assert_eq!(order["errors"], json!([]));
    assert_eq!(order["dependencies"][0]["isRefused"], false);

    let other = crate::project::AGENT.replace("main", "other").replace("machine", "second");
    project.write("other.tf", other + &script("far").replace("main", "other"));
    project.write("more.tf", rule("coder_script.far").replace("boot", "more"));
    editor.open("other.tf");
    let order = editor.request("coder-ls/order", editor.document("main.tf"));
    assert_eq!(order["errors"][0]["location"]["uri"], project.uri("more.tf"));
    let marks = [0, 1].map(|index| &order["dependencies"][index]["isRefused"]);
    assert_eq!(marks, [false, true], "{order}");
    let text = editor.request("workspace/executeCommand", command(&project, "showOrder"));
    assert!(text.as_str().unwrap().contains(order["errors"][0]["message"].as_str().unwrap()));
}

#[test]
fn the_engines_error_is_shown_until_its_file_changes_or_a_run_succeeds() {
    let project = needing_an_engine();
    let fail = "printf 'Error: No luck\\n\\n  on clone.tf line 2:\\n' >&2; exit 1";
    let mut editor = with_engine(&project, &format!("[ -e \"$here/fixed\" ] && exit; {fail}"));
    let fail = |editor: &mut Editor<'_>| {
        let error = editor.error("workspace/executeCommand", command(&project, "get"));
        assert!(error["message"].to_string().contains("No luck"), "{error}");
        editor.expect(&["clone.tf: plan-failed"]);
    };
    fail(&mut editor);
    editor.open("clone.tf");
    editor.expect(&["clone.tf: plan-failed"]);
    editor.replace("clone.tf", "Script", "Clone");
    editor.expect(&[]);
    editor.close("clone.tf");

    fail(&mut editor);
    project.write("../fixed", "");
    editor.request("workspace/executeCommand", command(&project, "get"));
    editor.expect(&[]);
}

#[test]
fn nothing_runs_in_a_workspace_that_is_not_trusted() {
    let project = needing_an_engine();
    let mut editor = with_engine(&project, "touch \"$here/ran\"");
    editor.configure(json!({ "trusted": false }));
    for name in ["get", "getProviders", "plan"] {
        let error = editor.error("workspace/executeCommand", command(&project, name));
        assert!(error["message"].to_string().contains("trusted"), "{error}");
    }
    assert!(!project.path("../ran").exists());
}

#[test]
fn the_server_keeps_answering_while_the_engine_runs() {
    let project = needing_an_engine();
    let (mut editor, _stuck) = Stuck::start(&project);
    editor.open("order.tf");
    editor.replace("order.tf", "clone", "missing");
    editor.expect(&["order.tf: unknown-script"]);
    assert!(editor.request("textDocument/hover", editor.at("order.tf", "build")).is_object());
    let error = editor.error("workspace/executeCommand", command(&project, "plan"));
    assert!(error["message"].to_string().contains("already running"), "{error}");
}

#[test]
fn a_run_is_cancelled_through_its_request_or_its_progress() {
    for method in ["$/cancelRequest", "window/workDoneProgress/cancel"] {
        let project = needing_an_engine();
        let (mut editor, stuck) = Stuck::start(&project);
        editor.notify(method, json!({ "id": stuck.request, "token": stuck.token }));
        assert_eq!(editor.answer(stuck.request)["error"]["code"], -32800);
        stuck.wait_until_all_are_gone();
        while editor.hear("$/progress")["value"]["kind"] != "end" {}
    }
}

#[test]
fn no_process_outlives_the_editor_or_the_server() {
    for signal in [None, Some(Signal::TERM), Some(Signal::KILL)] {
        let project = needing_an_engine();
        let (mut editor, stuck) = Stuck::start(&project);
        match signal {
            None => drop(editor.process.stdin.take()),
            Some(signal) => kill_process(Pid::from_child(&editor.process), signal).unwrap(),
        }
        stuck.wait_until_all_are_gone();
        assert_ne!(editor.process.wait().unwrap().code(), Some(0));
    }
}

#[test]
fn a_download_that_brings_nothing_says_so() {
    let project = Project::ordered("module.tools");
    project.write("tools.tf", call(SOURCE, "b"));
    let sentence =
        with_engine(&project, "").request("workspace/executeCommand", command(&project, "get"));
    assert_eq!(sentence, "`engine get` has run, but `module.tools` is still missing.");
}

#[test]
fn a_wrong_engine_path_names_its_setting() {
    let project = needing_an_engine();
    let mut editor = Editor::start(&project);
    for path in [json!(project.path("absent")), json!(project.path("main.tf")), json!("bin/tofu")] {
        editor.configure(json!({ "enginePath": path }));
        let error = editor.error("workspace/executeCommand", command(&project, "get"));
        assert!(error["message"].to_string().contains("the setting `enginePath`"), "{error}");
    }
}

#[test]
fn an_engine_that_takes_variables_only_for_its_plan_still_plans() {
    let project = Project::new();
    project.write_planned_template(".");
    project.rename("plan.json", "../plan.json");
    project.write(
        "variables.tf",
        "variable \"untyped\" { default = 1 }\noutput \"o\" { value = var.untyped }\n",
    );
    let script = r#"case "$*" in
        plan*-var-file*) ;;
        plan*) exit 1 ;;
        *-var-file*) printf 'flag provided but not\ndefined: -var-file\n' >&2; exit 1 ;;
        show*) cat "$here/plan.json" ;;
    esac"#;
    let mut editor = with_engine(&project, script);
    editor.request("workspace/executeCommand", command(&project, "plan"));
    editor.expect(&["main.tf: unknown-instance"]);
}

#[test]
fn the_status_names_no_preset_or_run_that_was_renamed() {
    let project = Project::ordered("coder_script.clone");
    project.write("preset.tf", "data \"coder_workspace_preset\" \"a\" { name = \"Large\" }\n");
    project.write("main.tftest.hcl", "run \"first\" {}\n");
    let mut editor = Editor::start(&project);
    let chosen = json!({ "preset": "Large", "run": "first" });
    editor.configure(json!({ "choices": { project.folder.to_str().unwrap(): chosen } }));
    let names = |editor: &mut Editor<'_>| {
        let status = editor.request("coder-ls/status", editor.document("main.tf"));
        json!([status["preset"], status["run"], status["unmatched"]])
    };
    assert_eq!(names(&mut editor), json!(["Large", "first", null]));
    for (name, old) in [("preset.tf", "Large"), ("main.tftest.hcl", "first")] {
        editor.open(name);
        editor.replace(name, old, "other");
    }
    assert_eq!(names(&mut editor), json!([null, null, chosen]));
}
