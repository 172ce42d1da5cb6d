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
