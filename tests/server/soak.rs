//! Memory does not grow with use. `CODER_LS_SOAK_EDITS` sets the number of edits.

use std::fs;

use serde_json::json;

use crate::{editor::Editor, project::Project};

const WARM_UP: usize = 1_000;

fn resident_kibibytes(editor: &Editor<'_>) -> u64 {
    let status = fs::read_to_string(format!("/proc/{}/status", editor.process.id())).unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
    line.trim_end_matches("kB").trim().parse().unwrap()
}

/// Each edit brings a name that was never seen, and is analysed before the next.
fn type_on(editor: &mut Editor<'_>, edits: std::ops::Range<usize>) {
    let uri = editor.project.uri("order.tf");
    for index in edits {
        editor.replace("order.tf", &format!(".n{index}\""), &format!(".n{}\"", index + 1));
        let version = json!(editor.buffers["order.tf"].1);
        editor.wait_for(Some(version), |it| it.shown.get(&uri).map(|it| it["version"].clone()));
        if index % 10 == 0 {
            for method in
                ["textDocument/hover", "textDocument/completion", "textDocument/codeAction"]
            {
                editor.request(method, editor.at("order.tf", "build"));
            }
        }
        if index % 100 == 0 {
            let name = format!("scratch{index}.tf");
            editor.open_with(&name, "locals {");
            editor.settle();
            editor.close(&name);
        }
        editor.heard.clear();
    }
    editor.settle();
}

#[test]
fn memory_stays_within_a_tenth_of_what_the_first_edits_took() {
    let edits = std::env::var("CODER_LS_SOAK_EDITS").map_or(4_000, |edits| edits.parse().unwrap());
    let project = Project::ordered("coder_script.n0");
    let mut editor = Editor::start(&project);
    editor.open("order.tf");
    type_on(&mut editor, 0..WARM_UP);
    let early = resident_kibibytes(&editor);
    type_on(&mut editor, WARM_UP..edits);
    let late = resident_kibibytes(&editor);
    println!("{early} KiB after {WARM_UP} edits, {late} KiB after {edits}");
    assert!(late * 10 <= early * 11);
}
