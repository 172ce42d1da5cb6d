//! The warning against the version in `HEAD`.

use std::process::Command;

use serde_json::json;

use crate::{editor::Editor, project::Project};

fn commit(project: &Project) {
    for arguments in ["init", "add .", "commit -m a"] {
        let mut git = Command::new("git");
        git.args("-c user.name=a -c user.email=a@example.com -c commit.gpgsign=false".split(' '));
        let done = git.args(arguments.split(' ')).current_dir(project.path(".")).output();
        assert!(done.unwrap().status.success());
    }
}

#[test]
fn a_renamed_volume_is_marked_until_it_is_moved_or_committed() {
    let project = Project::ordered("coder_script.clone");
    project.write("disk.tf", "resource \"terraform_data\" \"home\" {}\n");
    commit(&project);
    let capabilities = json!({ "capabilities": { "workspace": { "applyEdit": true } } });
    let mut editor = Editor::start_with(&project, capabilities);
    editor.open("disk.tf");
    editor.replace("disk.tf", "home", "files");
    editor.expect(&["disk.tf: destroys-resource"]);

    let actions = editor.request("textDocument/codeAction", editor.at("disk.tf", "files"));
    assert_eq!(actions[0]["title"], "Add a `moved` block");
    assert!(actions[0].to_string().contains("from = terraform_data.home"), "{actions}");

    project.write("disk.tf", "resource \"terraform_data\" \"files\" {}\n");
    editor.expect(&["disk.tf: destroys-resource"]);
    commit(&project);
    editor.expect(&[]);
}

#[test]
fn a_loss_is_marked_when_only_a_file_that_is_read_has_changed() {
    let project = Project::ordered("coder_script.clone");
    let keys = r#"toset([file("${path.module}/key.txt")])"#;
    project
        .write("disk.tf", format!("resource \"terraform_data\" \"a\" {{ for_each = {keys} }}\n"));
    project.write("key.txt", "old\n");
    project.write(".gitattributes", "key.txt text eol=crlf\n");
    commit(&project);
    project.write("key.txt", "new\r\n");
    let mut editor = Editor::start_with(&project, json!({ "capabilities": {} }));
    editor.open("disk.tf");
    editor.expect(&["disk.tf: destroys-resource"]);
    project.write("key.txt", "old\r\n");
    editor.expect(&[]);
}

#[test]
fn a_file_whose_earlier_text_is_unknown_is_marked() {
    let project = Project::ordered("coder_script.clone");
    project.write("disk.tf", "output \"a\" { value = 1 }\n");
    project.write(".gitattributes", "disk.tf filter=secret\n");
    commit(&project);
    project.write("disk.tf", "output \"a\" { value = 12 }\n");
    let mut editor = Editor::start_with(&project, json!({ "capabilities": {} }));
    editor.open("disk.tf");
    editor.expect(&["disk.tf: destroys-resource"]);
    commit(&project);
    editor.expect(&[]);
}

#[test]
fn a_call_of_a_module_that_git_ignores_is_marked() {
    let project = Project::ordered("coder_script.clone");
    project.write("disk.tf", "module \"disk\" { source = \"./disk\" }\n");
    project.write("disk/main.tf", "resource \"terraform_data\" \"home\" {}\n");
    project.write(".gitignore", "disk\n");
    commit(&project);
    let mut editor = Editor::start_with(&project, json!({ "capabilities": {} }));
    editor.open("disk.tf");
    editor.expect(&["disk.tf: destroys-resource"]);
}
