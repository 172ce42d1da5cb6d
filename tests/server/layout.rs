//! Formatting, folding and selection ranges.

use serde_json::json;

use crate::{
    editor::Editor,
    project::{Project, position_of, range_of},
};

const TEXT: &str = "run \"😀\" {\n  a =1\n}\n";

#[test]
fn native_files_are_served_without_a_root_while_general_features_are_on() {
    let project = Project::new();
    let mut editor = Editor::start(&project);
    let mut answers = |name: &str, is_on: bool| {
        editor.configure(json!({ "generalFeatures": is_on }));
        editor.open_with(name, TEXT);
        let mut params = editor.document(name);
        params["options"] = json!({ "tabSize": 4, "insertSpaces": false });
        params["positions"] = json!([position_of(TEXT, "1")]);
        let methods = ["formatting", "foldingRange", "selectionRange"];
        methods.map(|method| editor.request(&format!("textDocument/{method}"), params.clone()))
    };
    for name in ["a.tf", "b.tofu", "env/c.tfvars", "tests/d.tftest.hcl", "e.tfmock.hcl"] {
        let [edits, folds, selections] = answers(name, true);
        let at = position_of(TEXT, "1");
        assert_eq!(edits, json!([{ "range": { "start": at, "end": at }, "newText": " " }]));
        assert_eq!(folds, json!([{ "startLine": 0, "endLine": 1 }]));
        assert_eq!(selections[0]["parent"]["range"], range_of(TEXT, "a =1"));
    }
    for (name, is_on) in [("f.tf.json", true), (".coder-ls.toml", true), ("g.tf", false)] {
        assert!(answers(name, is_on).iter().all(|it| it.is_null()), "{name}");
    }
}

#[test]
fn the_formatter_is_registered_only_while_it_is_on() {
    let project = Project::new();
    let capabilities = json!({ "textDocument": { "formatting": { "dynamicRegistration": true } } });
    let mut editor = Editor::start_with(&project, json!({ "capabilities": capabilities }));
    let added = editor.hear("client/registerCapability")["registrations"][0].clone();
    assert_eq!(added["method"], "textDocument/formatting");
    editor.configure(json!({ "generalFeatures": false }));
    assert_eq!(
        editor.hear("client/unregisterCapability")["unregisterations"][0]["id"],
        added["id"]
    );
}
