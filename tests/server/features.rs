//! Each feature reaches the editor, in a form that the editor has announced.

use serde_json::{Value as Json, json};

use crate::{
    editor::Editor,
    project::{AGENT, MODULE, Project, call, range_of},
};

fn capable(project: &Project) -> Editor<'_> {
    let refresh = json!({ "refreshSupport": true });
    let capabilities = json!({
        "workspace": {
            "workspaceEdit": { "documentChanges": true },
            "inlayHint": refresh,
            "codeLens": refresh,
        },
        "textDocument": {
            "hover": { "contentFormat": ["markdown"] },
            "completion": { "completionItem": { "snippetSupport": true } },
            "definition": { "linkSupport": true },
            "documentSymbol": { "hierarchicalDocumentSymbolSupport": true },
            "codeAction": {
                "codeActionLiteralSupport": { "codeActionKind": { "valueSet": [] } },
                "disabledSupport": true,
            },
        },
        "experimental": { "coderLsDidAnalyse": true },
    });
    Editor::start_with(project, json!({ "capabilities": capabilities }))
}

fn each(list: &Json, pointer: &str) -> Vec<Json> {
    list.as_array().unwrap().iter().filter_map(|it| it.pointer(pointer).cloned()).collect()
}

#[test]
fn hover_links_to_the_script_in_a_file_that_is_not_open() {
    let project = Project::ordered("coder_script.clone");
    let mut editor = capable(&project);
    let hover = editor.request("textDocument/hover", editor.at("order.tf", "clone"));
    let text = hover["contents"]["value"].as_str().unwrap();
    assert!(text.contains(&format!("{}#L1", project.uri("clone.tf"))), "{text}");
}

#[test]
fn the_forms_of_answers_follow_the_capabilities() {
    let project = Project::ordered("coder_script.clone");
    project.write("empty.tf", "data \"coder_script_order\" \"more\" {\n  \n}\n");
    for (mut editor, is_capable) in [(capable(&project), true), (Editor::start(&project), false)] {
        let targets = editor.request("textDocument/definition", editor.at("order.tf", "clone"));
        assert_eq!(
            targets[0][if is_capable { "targetUri" } else { "uri" }],
            project.uri("clone.tf")
        );

        let symbols = editor.request("textDocument/documentSymbol", editor.document("clone.tf"));
        assert!(symbols[0][if is_capable { "selectionRange" } else { "location" }].is_object());

        let items = editor.request("textDocument/completion", editor.at("empty.tf", "\n}"));
        let texts = each(&items, "/textEdit/newText");
        assert!(!texts.is_empty());
        assert_eq!(texts.iter().any(|it| it.to_string().contains('$')), is_capable, "{items}");

        let edit = editor.request("textDocument/rename", editor.at("order.tf", "clone"));
        assert!(!edit[if is_capable { "documentChanges" } else { "changes" }].is_null());
    }
}

#[test]
fn an_editor_without_capabilities_is_sent_only_diagnostics() {
    let project = Project::ordered("coder_script.clone");
    let mut editor = Editor::start(&project);
    editor.open("order.tf");
    editor.open_with("unsaved.tf", &project.read("clone.tf"));
    editor.configure(json!({ "inlayHints": false }));
    editor.expect(&["unsaved.tf: duplicate-declaration"]);
    assert!(editor.heard.iter().all(|it| it["method"] == "textDocument/publishDiagnostics"));
    assert!(editor.diagnostics().all(|(_, it)| it.get("relatedInformation").is_none()));
}

#[test]
fn edits_name_the_version_that_they_were_worked_out_for() {
    let project = Project::ordered("coder_script.clone");
    let mut editor = capable(&project);
    editor.open("order.tf");
    editor.replace("order.tf", "data", "# Moves it all.\ndata");
    let edit = editor.request("textDocument/rename", editor.at("order.tf", "clone"));
    let changes = &edit["documentChanges"];
    assert_eq!(each(changes, "/textDocument/version"), [Json::Null, json!(2)]);
    assert_eq!(changes[1]["edits"][0]["range"]["start"]["line"], 4);
}

#[test]
fn a_rename_reaches_callers_that_are_not_open() {
    let project = Project::new();
    project.write("module/main.tf", MODULE);
    for name in ["a/main.tf", "b/main.tf"] {
        project.write(name, AGENT.to_owned() + &call("../module", "b"));
    }
    let mut editor = capable(&project);
    let files = ["a/main.tf", "b/main.tf", "module/main.tf"].map(|it| json!(project.uri(it)));
    for start in ["module/main.tf", "a/main.tf"] {
        let edit = editor.request("textDocument/rename", editor.at(start, "keys"));
        assert_eq!(each(&edit["documentChanges"], "/textDocument/uri"), files);
    }
}

#[test]
fn a_rename_knows_the_other_templates_of_a_project_file() {
    let project = Project::new();
    project.write(".coder-ls.toml", "[variables]\nregion = \"north\"\n");
    for name in ["a/main.tf", "b/main.tf"] {
        project.write(name, AGENT.to_owned() + "variable \"region\" {}\n");
    }
    let mut editor = capable(&project);
    let refusal = editor.error("textDocument/rename", editor.at("a/main.tf", "region"));
    assert!(refusal["message"].to_string().contains("b/main.tf"), "{refusal}");
}

#[test]
fn a_rename_knows_the_other_templates_of_a_file_of_variables() {
    let project = Project::new();
    project.write(".coder-ls.toml", "var_files = [\"../all.tfvars\"]\n");
    project.write("all.tfvars", "region = \"north\"\n");
    for name in ["a/main.tf", "b/main.tf"] {
        project.write(name, AGENT.to_owned() + "variable \"region\" {}\n");
    }
    let mut editor = capable(&project);
    let refusal = editor.error("textDocument/rename", editor.at("a/main.tf", "region"));
    assert_eq!(
        refusal["message"],
        "../all.tfvars:1 is also read for the `var.region` at ../b/main.tf:9"
    );
}

#[test]
#[cfg(unix)]
fn no_edit_changes_a_file_that_is_linked_into_a_second_template() {
    let project = Project::new();
    project.write_template("a", "coder_script.clone");
    project.write_template("b", "coder_script.clone");
    project.write("a/more.tf", crate::project::script("more"));
    project.remove("b/order.tf");
    std::os::unix::fs::symlink("../a/order.tf", project.path("b/order.tf")).unwrap();
    let mut editor = capable(&project);
    for (own, other) in [("a", "b"), ("b", "a")] {
        let refusal =
            editor.error("textDocument/rename", editor.at(&format!("{own}/clone.tf"), "clone"));
        let reason = format!("order.tf:4 is also `../{other}/order.tf`");
        assert!(refusal["message"].to_string().contains(&reason), "{refusal}");
    }
    let actions = editor.request("textDocument/codeAction", editor.at("a/main.tf", "build"));
    assert!(actions[0]["disabled"]["reason"].to_string().contains("b/order.tf"), "{actions}");
    assert_eq!(actions[0]["edit"], Json::Null);
    editor.request("textDocument/rename", editor.at("a/more.tf", "more"));
}

#[test]
fn no_edit_loses_a_byte_that_is_not_utf8() {
    let project = Project::ordered("coder_script.clone");
    let order = project.read("order.tf");
    project.write("order.tf", [order.as_bytes(), b"# Caf\xe9\n"].concat());
    let mut editor = capable(&project);
    let params = editor.at("clone.tf", "clone");
    let is_refused = |error: Json| error["message"].to_string().contains("order.tf:7 holds a byte");
    assert!(is_refused(editor.error("textDocument/rename", params.clone())));

    editor.open_with("order.tf", &format!("{order}# Caf\u{fffd}\n"));
    assert!(is_refused(editor.error("textDocument/rename", params.clone())));

    editor.set_text("order.tf", &format!("{order}# Café\n"));
    editor.request("textDocument/rename", params);
}

#[test]
fn the_fix_of_an_agents_name_is_a_rename() {
    let project = Project::new();
    let check = r#"check "up" {
  assert {
    condition     = coder_agent.my_dev.os != ""
    error_message = "It is down."
  }
}
"#;
    project.write("main.tf", AGENT.replace("main", "my_dev"));
    project.write("check.tf", check);
    let mut editor = capable(&project);
    editor.open("main.tf");
    editor.expect(&["main.tf: invalid-agent-name"]);
    let mut params = editor.at("main.tf", "my_dev");
    params["newName"] = json!("my-dev");
    let actions = editor.request("textDocument/codeAction", params.clone());
    assert_eq!(actions[0]["title"], "Rename the agent to `my-dev`");
    assert_eq!(actions[0]["edit"], editor.request("textDocument/rename", params));
    assert_eq!(
        actions[0]["edit"]["documentChanges"][0]["textDocument"]["uri"],
        project.uri("check.tf")
    );
}

#[test]
fn a_quick_fix_is_an_action_or_else_a_command_that_sends_its_edit() {
    let project = Project::ordered("coder_script.clon");
    let mut editor = capable(&project);
    editor.open("order.tf");
    let mut params = editor.at("order.tf", "clon");
    params["context"]["only"] = json!(["quickfix"]);
    let actions = editor.request("textDocument/codeAction", params.clone());
    assert_eq!(actions[0]["diagnostics"][0]["code"], "unknown-script");
    let edits = &actions[0]["edit"]["documentChanges"][0]["edits"];
    assert!(edits[0]["newText"].to_string().contains("clone"), "{actions}");

    let capabilities = json!({ "capabilities": { "workspace": { "applyEdit": true } } });
    let mut editor = Editor::start_with(&project, capabilities);
    let commands = editor.request("textDocument/codeAction", params);
    editor.request("workspace/executeCommand", commands[0].clone());
    assert_eq!(
        editor.hear("workspace/applyEdit")["edit"]["changes"][project.uri("order.tf")],
        *edits
    );
}

#[test]
fn fix_all_has_every_round_of_the_open_text_and_comes_only_by_its_kind() {
    let project = Project::ordered("coder_script.clone");
    let saved = project.read("order.tf");
    let mut editor = capable(&project);
    editor.open_with(
        "order.tf",
        &saved.replace(r#"["coder_script.clone"]"#, r#""coder_script.clon""#),
    );
    let mut fix_all = |only: Json| {
        let mut params = editor.at("order.tf", "rule");
        params["context"]["only"] = only;
        let actions = editor.request("textDocument/codeAction", params);
        actions
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["kind"] == "source.fixAll.coder-ls")
            .cloned()
    };
    for only in [Json::Null, json!(["quickfix"]), json!(["source.fix"]), json!(["source.fixAll.x"])]
    {
        assert_eq!(fix_all(only), None);
    }
    let line = saved.split_inclusive('\n').find(|it| it.contains("coder_script.clone")).unwrap();
    for kind in ["source", "source.fixAll", "source.fixAll.coder-ls"] {
        let action = fix_all(json!([kind])).expect(kind);
        let edits = action["edit"]["documentChanges"][0]["edits"].as_array().unwrap();
        assert_eq!(Vec::from_iter(edits.iter().map(|it| &it["newText"])), [line]);
    }
}

#[test]
fn a_module_that_is_not_installed_offers_the_download() {
    let project = Project::ordered("module.tools");
    project.write("tools.tf", call("git::https://example.com/tools.git", "b"));
    let mut editor = capable(&project);
    editor.open("order.tf");
    let actions = editor.request("textDocument/codeAction", editor.at("order.tf", "tools"));
    assert_eq!(actions[0]["command"]["command"], "coder-ls.get");
    assert_eq!(actions[0]["command"]["arguments"], json!([project.uri("order.tf")]));
    let status = editor.request("coder-ls/status", editor.document("order.tf"));
    assert_eq!(status["missingModules"], json!(["module.tools"]));
}

#[test]
fn the_call_hierarchy_goes_both_ways() {
    let project = Project::ordered("coder_script.clone");
    let mut editor = capable(&project);
    let items = editor.request("textDocument/prepareCallHierarchy", editor.at("main.tf", "build"));
    let outgoing = editor.request("callHierarchy/outgoingCalls", json!({ "item": items[0] }));
    assert_eq!(each(&outgoing, "/to/name"), ["coder_script.clone"]);
    let incoming =
        editor.request("callHierarchy/incomingCalls", json!({ "item": outgoing[0]["to"] }));
    assert_eq!(each(&incoming, "/from/name"), ["coder_script.build"]);
}

#[test]
fn each_switch_silences_its_feature() {
    let project = Project::ordered("coder_script.clone");
    let order = project.read("order.tf");
    let mut editor = capable(&project);
    let mut whole_rule = editor.document("order.tf");
    whole_rule["range"] = range_of(&order, &order);
    for (setting, method, params) in [
        ("inlayHints", "textDocument/inlayHint", whole_rule),
        ("codeLens", "textDocument/codeLens", editor.document("main.tf")),
        ("callHierarchy", "textDocument/prepareCallHierarchy", editor.at("main.tf", "build")),
        ("generalFeatures", "textDocument/documentSymbol", editor.document("main.tf")),
        ("generalFeatures", "workspace/symbol", json!({ "query": "clone" })),
        ("generalFeatures", "textDocument/definition", editor.at("clone.tf", "main.id")),
    ] {
        for is_on in [true, false] {
            editor.configure(json!({ setting: is_on }));
            assert_eq!(editor.request(method, params.clone()).get(0).is_some(), is_on, "{method}");
        }
    }
    let targets = editor.request("textDocument/definition", editor.at("order.tf", "clone"));
    assert_eq!(targets[0]["targetUri"], project.uri("clone.tf"));
}

#[test]
fn hints_and_lenses_are_refreshed_when_another_file_changes() {
    let project = Project::ordered("coder_script.clone");
    let mut editor = capable(&project);
    editor.open("order.tf");
    editor.settle();
    editor.settle();
    editor.heard.clear();

    project.write("clone.tf", "");
    assert_eq!(editor.hear("coder-ls/didAnalyse")["root"], project.uri("."));
    editor.hear("workspace/inlayHint/refresh");
    editor.hear("workspace/codeLens/refresh");
}

#[test]
fn status_and_order_follow_the_chosen_inputs() {
    let project = Project::new();
    for name in ["main.tf", "scripts.tf", "modules/checkout/main.tf"] {
        let example = format!("{}/examples/ordered-workspace/{name}", env!("CARGO_MANIFEST_DIR"));
        project.write(name, std::fs::read(example).unwrap());
    }
    let mut editor = Editor::start(&project);
    editor.configure(json!({ "preset": "Backend only", "engine": "tofu" }));
    let document = editor.document("modules/checkout/main.tf");
    let services = json!({
        "name": "services", "displayName": null, "value": "[\"api\"]", "isChosen": false, "options": [],
    });
    let expected = json!({
        "root": project.uri("."), "role": "template", "engine": "tofu", "preset": "Backend only",
        "presets": ["Backend only"], "parameters": [services], "missingModules": [], "plan": null,
    });
    let mut status = editor.request("coder-ls/status", document.clone());
    let ownership = status.as_object_mut().unwrap().remove("ownership").unwrap();
    assert_eq!(status, expected);
    assert_eq!(each(&ownership, "/name"), ["owner", "groups", "prebuild"]);

    let order = editor.request("coder-ls/order", document);
    let served = |it: &Json| it.to_string().contains("serve");
    let scripts = Vec::from_iter(each(&order["scripts"], "/address").into_iter().filter(served));
    assert_eq!(scripts, ["coder_script.serve[\"api\"]"]);
    assert_eq!(order["dependencies"][0]["location"]["uri"], project.uri("scripts.tf"));

    let command = json!({ "command": "coder-ls.showOrder", "arguments": [project.uri(".")] });
    editor.request("workspace/executeCommand", command);
    assert_eq!(editor.hear("window/showMessage")["message"], order["text"]);
}
