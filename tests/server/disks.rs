//! The server notices by itself what happens on disk, and stays up whatever it finds there.

use serde_json::json;

use crate::{
    editor::Editor,
    project::{AGENT, MODULE, Project, call, rule, script},
};

#[test]
fn files_change_appear_and_go() {
    let project = Project::ordered("coder_script.clone");
    let mut editor = Editor::start(&project);
    editor.expect(&[]);
    project.write("clone.tf", script("fetch"));
    editor.expect(&["order.tf: unknown-script"]);
    project.write("new.tf", script("clone"));
    editor.expect(&[]);
    project.rename("new.tf", "new.tf.bak");
    editor.expect(&["order.tf: unknown-script"]);
    project.remove("order.tf");
    editor.expect(&[]);
}

#[test]
fn a_root_without_open_files_is_announced_but_refreshes_nothing() {
    let project = Project::ordered("coder_script.clone");
    let capabilities = json!({
        "experimental": { "coderLsDidAnalyse": true },
        "workspace": { "codeLens": { "refreshSupport": true } },
    });
    let mut editor = Editor::start_with(&project, json!({ "capabilities": capabilities }));
    editor.expect(&[]);
    editor.heard.clear();
    project.remove("clone.tf");
    assert_eq!(editor.hear("coder-ls/didAnalyse")["root"], project.uri("."));
    editor.expect(&["order.tf: unknown-script"]);
    assert!(editor.heard.iter().all(|it| it["method"] != "workspace/codeLens/refresh"));
}

#[test]
fn a_folder_that_took_the_place_of_another_is_watched_too() {
    let project = Project::new();
    let mut editor = Editor::start(&project);
    editor.expect(&[]);
    project.write_template("deep/down/here", "coder_script.missing");
    editor.expect(&["deep/down/here/order.tf: unknown-script"]);

    project.write_template("../branch/down/here", "coder_script.clone");
    project.rename("deep", "../old");
    project.rename("../branch", "deep");
    editor.expect(&[]);
    project.write("deep/down/here/order.tf", rule("module.missing"));
    editor.expect(&["deep/down/here/order.tf: unknown-module"]);
    project.remove("deep");
    editor.expect(&[]);
}

#[test]
fn a_file_that_an_expression_reads_is_watched() {
    let project = Project::ordered("");
    project.write("order.tf", rule("").replace("\"\"", "file(\"data/after.txt\")"));
    project.write("data/after.txt", "coder_script.clone");
    let mut editor = Editor::start(&project);
    editor.expect(&[]);
    project.write("data/after.txt", "coder_script.missing");
    editor.expect(&["order.tf: unknown-script"]);
}

#[test]
fn a_file_that_only_a_request_reads_is_watched() {
    let project = Project::new();
    project.write("locals.tf", "locals { hooks = fileset(path.module, \"hooks/*\") }\n");
    project.write("hooks/first", "");
    let mut editor = Editor::start_hearing(&project);
    editor.open("locals.tf");
    let lists_hooks = |editor: &mut Editor<'_>| {
        let hover = editor.request("textDocument/hover", editor.at("locals.tf", "hooks"));
        ["hooks/first", "hooks/second"].map(|name| hover.to_string().contains(name))
    };
    editor.wait_for_answer([true, false], lists_hooks);
    project.rename("hooks/first", "hooks/second");
    editor.wait_for_answer([false, true], lists_hooks);
}

#[test]
fn a_tab_outlives_its_file_only_while_it_is_modified() {
    let project = Project::ordered("coder_script.clone");
    project.write("clone.tf", format!("\u{feff}{}", script("clone").replace('\n', "\r\n")));
    let mut editor = Editor::start(&project);
    editor.open_with("clone.tf", &script("clone"));
    editor.expect(&[]);
    project.rename("clone.tf", "moved.tf");
    project.write("broken.tf", "locals { a = }\n");
    editor.expect(&["broken.tf: syntax-error"]);
    project.remove("broken.tf");
    project.remove("moved.tf");
    editor.expect(&["order.tf: unknown-script"]);

    editor.replace("clone.tf", "Script", "Clone");
    editor.expect(&[]);
    editor.replace("clone.tf", "Clone", "Script");
    editor.expect(&["order.tf: unknown-script"]);

    editor.replace("clone.tf", "Script", "Clone");
    project.write("clone.tf", &editor.buffers["clone.tf"].0);
    editor.notify("textDocument/didSave", editor.document("clone.tf"));
    editor.expect(&[]);
    project.remove("clone.tf");
    editor.expect(&["order.tf: unknown-script"]);
}

#[test]
fn a_named_plan_counts_for_a_file_that_is_opened_before_the_survey_ends() {
    let project = Project::new();
    project.write_planned_template("z");
    let main = project.read("z/main.tf").replace("\"shared\"", "var.key");
    project.write("z/main.tf", main + "variable \"key\" { default = \"shared\" }\n");
    project.write("z/.coder-ls.toml", "plan = \"plan.json\"\n");
    (0..100).for_each(|index| project.write(&format!("other{index}/main.tf"), AGENT));
    let mut editor = Editor::start(&project);
    editor.open("z/main.tf");
    editor.expect(&["z/main.tf: unknown-instance"]);
}

#[test]
fn a_module_outside_the_workspace_is_watched() {
    let project = Project::new();
    project.write("main.tf", AGENT.to_owned() + &call("../shared", "b"));
    project.write("../shared/main.tf", MODULE);
    let mut editor = Editor::start(&project);
    editor.expect(&["main.tf: file-not-uploaded"]);
    project.write("../shared/main.tf", MODULE.replace(r#"\"b\""#, r#"\"c\""#));
    editor.expect(&["main.tf: file-not-uploaded", "../shared/main.tf: unknown-instance"]);
}

#[test]
fn a_later_download_is_noticed_and_gets_answers_but_no_diagnostics_or_edits() {
    let source = "git::https://example.com/tools.git";
    let project = Project::ordered("module.tools");
    project.write("tools.tf", call(source, "b"));
    let mut editor = Editor::start(&project);
    editor.expect(&["order.tf: module-not-installed", "tools.tf: module-not-installed"]);

    let file = ".terraform/modules/tools/main.tf";
    project.write(file, MODULE);
    let entry = json!({ "Key": "tools", "Source": source, "Dir": ".terraform/modules/tools" });
    project.write(".terraform/modules/modules.json", json!({ "Modules": [entry] }).to_string());
    editor.expect(&[]);

    editor.open(file);
    assert_eq!(editor.request("coder-ls/status", editor.document(file))["root"], project.uri("."));
    let hover = editor.request("textDocument/hover", editor.at(file, "coder_script.last"));
    assert!(hover["contents"].to_string().contains("coder_script.last"), "{hover}");
    editor.error("textDocument/rename", editor.at(file, "last"));
    editor.replace(file, "coder_script.last", "coder_script.lost");
    editor.expect(&["tools.tf: unknown-script"]);
    assert_eq!(editor.request("textDocument/codeAction", editor.at(file, "lost")), json!([]));
}

#[test]
fn what_git_ignores_and_what_tools_download_is_left_out() {
    let project = Project::new();
    for name in [".git/a.tf", "node_modules/x/a.tf", ".terraform/x/a.tf", "out/a.tf", "own/a.tf"] {
        project.write(name, "locals {");
    }
    project.write(".gitignore", "out\nlater\n");
    let mut editor = Editor::start(&project);
    editor.expect(&["own/a.tf: syntax-error"]);

    project.write("later/a.tf", "locals {");
    project.write("own/node_modules/a.tf", "locals {");
    project.write("second/a.tf", "locals {");
    editor.expect(&["own/a.tf: syntax-error", "second/a.tf: syntax-error"]);
    project.write(".gitignore", "own\nlater\nsecond\n");
    editor.expect(&["out/a.tf: syntax-error"]);
}

#[test]
fn a_file_that_is_not_text_spoils_nothing_else() {
    let project = Project::new();
    project.write_template("good", "coder_script.missing");
    project.write("bad/main.tf", b"locals { a = \"\xff\" }\n");
    project.write("bad/folder.tf/readme.md", "");
    let mut editor = Editor::start(&project);
    editor.expect(&["bad/main.tf: syntax-error", "good/order.tf: unknown-script"]);
}

#[test]
fn a_named_plan_is_read_again_when_it_changes() {
    let project = Project::new();
    project.write_planned_template(".");
    let mut editor = Editor::start(&project);
    editor.expect(&[]);
    editor.configure(json!({ "plan": "plan.json" }));
    editor.expect(&["main.tf: unknown-instance"]);
    project.write("plan.json", "{");
    editor.expect(&["plan.json: invalid-plan"]);
}

#[test]
fn a_cache_that_another_process_writes_is_noticed() {
    let project = Project::new();
    project.write_planned_template(".");
    project.rename("plan.json", "../plan.json");
    let run = |arguments: &[&str]| project.program().arg("plan").args(arguments).output().unwrap();
    let mut editor = Editor::start(&project);
    editor.expect(&[]);
    assert!(run(&["--from", "../plan.json"]).status.success());
    editor.expect(&["main.tf: unknown-instance"]);
    assert!(run(&["--clear"]).status.success());
    editor.expect(&[]);
}

#[test]
fn the_cache_folder_may_be_unusable() {
    let project = Project::ordered("coder_script.missing");
    project.write("../cache", "a file, where a folder should be");
    Editor::start(&project).expect(&["order.tf: unknown-script"]);
}

#[cfg(unix)]
mod unix {
    use std::{
        fs::{self, Permissions},
        os::unix::fs::{PermissionsExt, symlink},
    };

    use super::*;

    #[test]
    fn a_pipe_and_loops_of_links_block_nothing() {
        let project = Project::new();
        project.write_template("good", "coder_script.missing");
        project.write("odd/main.tf", "");
        project.make_pipe("odd/pipe.tf");
        symlink("loop.tf", project.path("odd/loop.tf")).unwrap();
        symlink("..", project.path("odd/up")).unwrap();
        let mut editor = Editor::start(&project);
        editor.expect(&[
            "good/order.tf: unknown-script",
            "odd/loop.tf: unreadable-file",
            "odd/pipe.tf: unreadable-file",
        ]);
        let symbols = editor.request("textDocument/documentSymbol", editor.document("odd/pipe.tf"));
        assert_eq!(symbols, json!(null));
    }

    #[test]
    fn the_engines_error_goes_when_a_file_that_it_read_is_fixed() {
        let project = Project::ordered("coder_script.clone");
        project.write(
            "locals.tf",
            "output \"text\" { value = templatefile(\"scripts/run.sh\", {}) }\n",
        );
        project.write("scripts/run.sh", "echo one");
        let fail = "printf 'Error: No luck\\n\\n  on locals.tf line 1:\\n' >&2; exit 1";
        project.write("../engine", format!("#!/bin/sh\n{fail}\n"));
        fs::set_permissions(project.path("../engine"), Permissions::from_mode(0o700)).unwrap();
        let settings = json!({ "enginePath": project.path("../engine") });
        let mut editor = Editor::start_with(&project, json!({ "initializationOptions": settings }));
        let command = json!({ "command": "coder-ls.plan", "arguments": [project.uri("main.tf")] });
        for (name, text) in [("scripts/run.sh", "echo two"), ("terraform.tfvars", "")] {
            editor.error("workspace/executeCommand", command.clone());
            editor.expect(&["locals.tf: plan-failed"]);
            project.write(name, text);
            editor.expect(&[]);
        }
    }

    #[test]
    fn a_linked_file_follows_its_target() {
        let project = Project::new();
        project.write_template("template", "coder_script.shared");
        project.write("common/script.txt", script("shared"));
        symlink("../common/script.txt", project.path("template/shared.tf")).unwrap();
        let mut editor = Editor::start(&project);
        let of_the_link = "template/shared.tf: file-not-uploaded";
        editor.expect(&[of_the_link]);
        project.write("common/script.txt", script("other"));
        editor.expect(&["template/order.tf: unknown-script", of_the_link]);
    }

    #[test]
    fn a_workspace_behind_a_link_keeps_the_editors_spelling() {
        let project = Project::ordered("coder_script.clone");
        symlink(&project.folder, project.path("../link")).unwrap();
        let mut editor = Editor::start_with(&project, json!({ "rootUri": project.uri("../link") }));
        editor.open_with("../link/clone.tf", "");
        editor.expect(&["../link/order.tf: unknown-script"]);
    }

    #[test]
    fn a_file_stays_open_while_any_of_its_spellings_is() {
        let project = Project::ordered("coder_script.clone");
        symlink(&project.folder, project.path("../link")).unwrap();
        let mut editor = Editor::start(&project);
        editor.open_with("../link/order.tf", &rule("module.missing"));
        editor.expect(&["../link/order.tf: unknown-module"]);
        editor.open_with("order.tf", &rule("coder_script.missing"));
        editor.expect(&["order.tf: unknown-script"]);
        editor.close("order.tf");
        editor.expect(&["../link/order.tf: unknown-module"]);
    }

    #[test]
    fn permissions_hide_and_reveal() {
        let project = Project::new();
        project.write("folder/main.tf", "locals {");
        project.write("open/file.tf", "locals {");
        let set_modes = |mode| {
            for name in ["folder", "open/file.tf"] {
                fs::set_permissions(project.path(name), Permissions::from_mode(mode)).unwrap();
            }
        };
        let readable = ["folder/main.tf: syntax-error", "open/file.tf: syntax-error"];
        let unreadable = ["folder: unreadable-file", "open/file.tf: unreadable-file"];
        set_modes(0o000);
        let is_superuser = fs::read(project.path("open/file.tf")).is_ok();
        let mut editor = Editor::start(&project);
        editor.expect(if is_superuser { &readable } else { &unreadable });
        set_modes(0o700);
        editor.expect(&readable);
    }
}
