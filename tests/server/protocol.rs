//! The protocol as clients really speak it.

use serde_json::{Value as Json, json};

use crate::{
    editor::Editor,
    project::{Project, range_of, rule},
};

const DOCUMENT_REQUESTS: [&str; 12] = [
    "textDocument/hover",
    "textDocument/completion",
    "textDocument/definition",
    "textDocument/references",
    "textDocument/documentHighlight",
    "textDocument/documentSymbol",
    "textDocument/codeAction",
    "textDocument/codeLens",
    "textDocument/inlayHint",
    "textDocument/prepareCallHierarchy",
    "coder-ls/status",
    "coder-ls/order",
];

fn range(start: (u32, u32), end: (u32, u32)) -> Json {
    let position = |(line, character)| json!({ "line": line, "character": character });
    json!({ "start": position(start), "end": position(end) })
}

fn only_diagnostic(editor: &mut Editor<'_>) -> Json {
    editor.expect(&["order.tf: unknown-script"]);
    editor.diagnostics().next().unwrap().1.clone()
}

#[test]
fn the_exit_status_tells_whether_shutdown_came_first() {
    let project = Project::new();
    for (shuts_down, status) in [(true, 0), (false, 1)] {
        let mut editor = Editor::start(&project);
        if shuts_down {
            assert_eq!(editor.request("shutdown", Json::Null), Json::Null);
            assert_eq!(editor.error("workspace/symbol", json!({ "query": "" }))["code"], -32600);
        }
        editor.notify("exit", Json::Null);
        assert_eq!(editor.exit_status(), Some(status));
    }
}

#[test]
fn the_server_ends_when_the_editor_dies_in_the_middle_of_a_frame() {
    let project = Project::ordered("coder_script.clone");
    let mut editor = Editor::start(&project);
    editor.write(b"Content-Length: 99999999999\r\n\r\n{");
    editor.process.stdin.take();
    assert_eq!(editor.exit_status(), Some(1));
}

#[test]
fn wrong_requests_are_refused_one_by_one() {
    let project = Project::ordered("coder_script.missing");
    let mut editor = Editor::spawn(&project, project.program());
    assert_eq!(editor.error("coder-ls/status", editor.document("main.tf"))["code"], -32002);
    editor.initialize(json!({}));
    for method in ["no/such/method", "$/x"] {
        assert_eq!(editor.error(method, json!({}))["code"], -32601);
    }
    assert_eq!(editor.error("textDocument/hover", json!({ "position": 1 }))["code"], -32602);
    for command in ["coder-ls.unheard-of", "coder-ls.get"] {
        let error = editor.error("workspace/executeCommand", json!({ "command": command }));
        assert_eq!(error["code"], -32602);
    }
    editor.notify("textDocument/didChange", json!({}));
    editor.close("never-opened.tf");
    editor.expect(&["order.tf: unknown-script"]);
}

#[test]
fn values_of_a_newer_protocol_do_not_fail_the_start() {
    let project = Project::ordered("coder_script.missing");
    let folding = json!({ "foldingRangeKind": { "valueSet": ["comment", "newer"] } });
    let hover = json!({ "contentFormat": ["newer", "markdown"] });
    let capabilities = json!({ "textDocument": { "foldingRange": folding, "hover": hover } });
    let mut editor =
        Editor::start_with(&project, json!({ "trace": "compact", "capabilities": capabilities }));
    editor.expect(&["order.tf: unknown-script"]);
    let hover = editor.request("textDocument/hover", editor.at("order.tf", "build"));
    assert_eq!(hover["contents"]["kind"], "markdown");
}

#[test]
fn the_empty_kind_of_action_asks_for_all() {
    let project = Project::ordered("coder_script.clon");
    let capabilities = json!({ "workspace": { "applyEdit": true } });
    let mut editor = Editor::start_with(&project, json!({ "capabilities": capabilities }));
    let mut params = editor.at("order.tf", "clon");
    let all = editor.request("textDocument/codeAction", params.clone());
    assert_ne!(all, json!([]));
    params["context"]["only"] = json!([""]);
    assert_eq!(editor.request("textDocument/codeAction", params), all);
}

#[test]
fn a_byte_order_mark_takes_a_column_only_if_the_editor_sent_it() {
    let project = Project::new();
    let text = "\u{feff}locals { a = 1 }\noutput \"b\" { value = local.a }\n";
    project.write("main.tf", text);
    let mut editor = Editor::start(&project);
    let renamed_at = |editor: &mut Editor<'_>, column: u32| {
        let mut params = editor.at("main.tf", "a =");
        params["position"]["character"] = json!(column);
        let edit = editor.request("textDocument/rename", params);
        let edits = edit["changes"][project.uri("main.tf")].as_array().unwrap();
        edits.iter().map(|it| it["range"].clone()).find(|it| it["start"]["line"] == 0).unwrap()
    };
    assert_eq!(renamed_at(&mut editor, 9), range((0, 9), (0, 10)));
    editor.open("main.tf");
    assert_eq!(renamed_at(&mut editor, 11), range((0, 10), (0, 11)));
    editor.replace("main.tf", "a =", "abc =");
    editor.replace("main.tf", "local.a", "local.abc");
    editor.expect(&[]);
}

#[test]
fn a_malformed_frame_costs_only_itself() {
    let project = Project::ordered("coder_script.missing");
    let mut editor = Editor::start(&project);
    for (frame, code) in [
        ("Content-Length: 5\r\n\r\n{oops", -32700),
        ("Content-Length: 2\r\n\r\n[]", -32600),
        ("Content-Length: 3\r\n\r\n{\"longer\": \"than it says\"}", -32700),
        (
            "noise\r\n\r\nContent-Length: x\r\n\r\ncontent-length:0\r\nContent-Type: a\r\n\r\n",
            -32700,
        ),
    ] {
        editor.write(frame.as_bytes());
        assert_eq!(editor.answer(None)["error"]["code"], code, "{frame}");
        editor.expect(&["order.tf: unknown-script"]);
    }
}

#[test]
fn an_edit_that_is_not_unicode_is_still_applied() {
    let project = Project::ordered("coder_script.clone");
    let mut editor = Editor::start(&project);
    editor.open("order.tf");
    let text = rule("coder_script.clon").replace("after =", "after = /* HALF\\ud83d */");
    let document = json!({ "uri": project.uri("order.tf"), "version": 2 });
    let params = json!({ "textDocument": document, "contentChanges": [{ "text": text }] });
    let message = json!({ "jsonrpc": "2.0", "method": "textDocument/didChange", "params": params });
    editor.write_frame(message.to_string().replace("HALF", "\\ud83d").as_bytes());
    let expected = range_of(&text.replace("HALF", "?"), "coder_script.clon");
    assert_eq!(only_diagnostic(&mut editor)["range"], expected);
}

#[test]
fn a_burst_of_edits_and_requests_keeps_its_order() {
    let project = Project::ordered("coder_script.n0");
    let mut editor = Editor::start(&project);
    editor.open("order.tf");
    let mut requests = Vec::new();
    for index in 0..5_000 {
        editor.replace("order.tf", &format!(".n{index}\""), &format!(".n{}\"", index + 1));
        if index % 10 == 0 {
            let id = editor.ask("textDocument/hover", editor.at("order.tf", "coder_script.build"));
            if index % 20 == 0 {
                editor.notify("$/cancelRequest", json!({ "id": id }));
            }
            requests.push(id);
        }
    }
    for id in requests {
        let code = editor.answer(id)["error"]["code"].as_i64();
        assert!(matches!(code, None | Some(-32800 | -32801)), "{code:?}");
    }
    assert!(only_diagnostic(&mut editor)["message"].to_string().contains("`n5000`"));
    assert_eq!(editor.shown[&project.uri("order.tf")]["version"], 5_001);
}

#[test]
fn a_completion_that_typing_overtakes_is_answered_from_its_own_text() {
    let project = Project::ordered("coder_script.clone");
    let mut editor = Editor::start(&project);
    let text = |index| format!("locals {{\n  n{index} = 1\n  a = lower(local.n)\n}}\n");
    editor.open_with("typed.tf", &text(0));
    let mut requests = Vec::new();
    for index in 0..50 {
        editor.set_text("typed.tf", &text(index));
        let mut place = editor.at("typed.tf", ")");
        place["context"]["isRetrigger"] = json!(false);
        let methods = ["textDocument/completion", "textDocument/signatureHelp"];
        requests.push(methods.map(|it| editor.ask(it, place.clone())));
        editor.set_text("typed.tf", "");
    }
    for (index, [completion, signature]) in requests.into_iter().enumerate() {
        let answer = editor.answer(completion);
        assert_eq!(answer["result"][0]["label"], format!("local.n{index}"), "{answer}");
        let answer = editor.answer(signature);
        assert!(
            answer["result"]["signatures"][0]["label"].to_string().contains("lower("),
            "{answer}"
        );
    }
}

#[test]
fn columns_are_in_the_agreed_encoding_with_any_line_ending() {
    for (offered, agreed, column) in [("utf-8", "utf-8", 25), ("utf-32", "utf-16", 22)] {
        for ending in ["\n", "\r\n"] {
            let project = Project::ordered("coder_script.clone");
            let general = json!({ "general": { "positionEncodings": [offered] } });
            let mut editor = Editor::start_with(&project, json!({ "capabilities": general }));
            assert_eq!(editor.server["capabilities"]["positionEncoding"], agreed);
            let text = rule("coder_script.clone").replace("after = [", "after = [/*😀é*/ ");
            editor.open_with("order.tf", &text.replace('\n', ending));

            let last_letter = range((3, column + 17), (3, column + 18));
            editor.change("order.tf", json!([{ "range": last_letter, "text": "" }]));
            assert_eq!(only_diagnostic(&mut editor)["range"], range((3, column), (3, column + 17)));
        }
    }
}

#[test]
fn impossible_positions_in_edits_move_back() {
    let project = Project::ordered("coder_script.clone");
    let mut editor = Editor::start(&project);
    editor.open_with("order.tf", "😀 \r\n  rule {\r\nXX");
    let changes = [
        (range((0, 1), (0, 1)), "data \"coder_script_order\" \"boot\" { # "),
        (range((1, 99), (1, 999)), "\r\n    run = [\"coder_script.build\"]"),
        (range((3, 2), (3, 0)), "after = [\"coder_script.x\"]"),
        (range((99, 0), (u32::MAX, u32::MAX)), "\r\n}\r\n}"),
    ];
    editor.change("order.tf", json!(changes.map(|it| json!({ "range": it.0, "text": it.1 }))));
    assert_eq!(only_diagnostic(&mut editor)["range"], range((3, 10), (3, 24)));
}

#[test]
fn every_request_takes_any_position_in_any_document() {
    let project = Project::ordered("coder_script.clone");
    project.write("terraform.tfvars", "");
    let mut editor = Editor::start(&project);
    editor.open_with("clone.tf", "# 😀\nresource \"coder_script\" \"");
    let names = ["clone.tf", "order.tf", "gone.tf", "gone/main.tf", "terraform.tfvars", "notes.md"];
    for (name, method) in itertools::iproduct!(names, DOCUMENT_REQUESTS) {
        for range in [range((0, 3), (0, 0)), range((1, 999), (1, 0)), range((999, 0), (999, 9))] {
            let mut params = editor.at("order.tf", "rule");
            params["textDocument"]["uri"] = json!(project.uri(name));
            params["position"] = range["start"].clone();
            params["range"] = range;
            editor.request(method, params);
        }
    }
}

#[test]
fn documents_that_are_not_files_are_left_alone() {
    let project = Project::ordered("coder_script.clone");
    let mut editor = Editor::start(&project);
    let old_revision = project.uri("order.tf").replacen("file://", "git:", 1) + "?ref=HEAD";
    for uri in [&old_revision, "untitled:Untitled-1"] {
        editor.open_uri(uri, &rule("coder_script.missing"));
        let mut params = editor.at("order.tf", "coder_script.clone");
        params["textDocument"]["uri"] = json!(uri);
        for method in DOCUMENT_REQUESTS {
            assert_eq!(editor.request(method, params.clone()), Json::Null, "{method}");
        }
    }
    editor.settle();
    assert_eq!(editor.heard, [] as [Json; 0]);
}

#[test]
fn an_open_file_keeps_the_editors_spelling_of_its_uri() {
    let project = Project::new();
    project.write_template("é 😀 (1)#%", "coder_script.clone");
    let uri = project.uri(".") + "/%c3%a9%20%f0%9f%98%80%20%281%29%23%25/%6frder.tf";
    let mut editor = Editor::start(&project);
    editor.open_uri(&uri, &rule("coder_script.missing"));
    editor.expect(&["é 😀 (1)#%/order.tf: unknown-script"]);
    assert_eq!(Vec::from_iter(editor.shown.keys()), [&uri]);
}

#[cfg(unix)]
#[test]
fn the_server_ends_with_the_editors_process_though_its_input_stays_open() {
    use std::process::{Command, Stdio};

    let project = Project::ordered("coder_script.missing");
    for is_flag in [false, true] {
        let mut client = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
        let mut program = project.program();
        program.arg("--stdio").args(is_flag.then(|| format!("--clientProcessId={}", client.id())));
        let mut editor = Editor::spawn(&project, program);
        editor.initialize(json!({ "processId": (!is_flag).then(|| client.id()) }));
        editor.expect(&["order.tf: unknown-script"]);
        // Waiting closes its input, which ends it.
        client.wait().unwrap();
        assert_eq!(editor.exit_status(), Some(1));
    }
}

#[test]
fn the_server_outlasts_a_process_that_it_never_saw() {
    let project = Project::ordered("coder_script.missing");
    let mut gone = std::process::Command::new("true").spawn().unwrap();
    gone.wait().unwrap();
    Editor::start_with(&project, json!({ "processId": gone.id() }))
        .expect(&["order.tf: unknown-script"]);
}

#[test]
fn root_path_names_the_folder_unless_a_uri_does() {
    let project = Project::new();
    project.write_template("a", "coder_script.missing");
    project.write_template("b", "coder_script.missing");
    for (uri, found) in [(None, "a"), (Some(project.uri("b")), "b")] {
        let params = json!({ "rootUri": uri, "rootPath": project.path("a") });
        Editor::start_with(&project, params)
            .expect(&[&format!("{found}/order.tf: unknown-script")]);
    }
}

#[test]
fn tags_offsets_and_newer_kinds_go_only_to_a_client_that_announces_them() {
    let project = Project::ordered("coder_script.clone");
    let text = r#"resource "coder_script" "old" {
  agent_id     = coder_agent.main.id
  display_name = lower("Old")
  run_on_start = true
  script       = templatefile("scripts/run.sh", { unused = 1 })
}
"#;
    project.write("old.tf", text);
    project.write("scripts/run.sh", "true\n");
    project
        .write("main.tf", project.read("main.tf").replace("  arch =", "  dir  = \"/a\"\n  arch ="));
    project.write("agent.tf", "resource \"coder_agent\" \"more\" {\n  \n}\n");
    let tags = json!({ "valueSet": [1, 2] });
    let offsets = json!({ "parameterInformation": { "labelOffsetSupport": true } });
    let all = json!({ "textDocument": {
        "publishDiagnostics": { "tagSupport": tags },
        "completion": { "completionItem": { "tagSupport": tags }, "completionItemKind": { "valueSet": [19] } },
        "signatureHelp": { "signatureInformation": offsets },
    } });
    let none = json!([[null, null], null, 17, "text"]);
    for (capabilities, expected) in
        [(all, json!([[[2], [1]], [1], 19, [6, 10]])), (json!({}), none)]
    {
        let mut editor = Editor::start_with(&project, json!({ "capabilities": capabilities }));
        editor.settle();
        let tags = ["deprecated", "unused-template-variable"].map(|code| {
            editor.diagnostics().find(|it| it.1["code"] == code).unwrap().1["tags"].clone()
        });
        let mut offered = |name, needle, label: &str| {
            let list = editor.request("textDocument/completion", editor.at(name, needle));
            let mut items = list.get("items").unwrap_or(&list).as_array().unwrap().iter();
            items
                .find(|it| it["label"].as_str().unwrap().trim_end_matches('/') == label)
                .unwrap()
                .clone()
        };
        let (argument, folder) =
            (offered("agent.tf", "\n}", "dir"), offered("old.tf", "scripts/", "scripts"));
        let mut place = editor.at("old.tf", "\"Old");
        place["context"]["isRetrigger"] = json!(false);
        let help = editor.request("textDocument/signatureHelp", place);
        let label = &help["signatures"][0]["parameters"][0]["label"];
        assert_eq!(json!([tags, argument["tags"], folder["kind"], label]), expected);
    }
}
