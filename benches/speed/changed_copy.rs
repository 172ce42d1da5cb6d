//! Times the commands that compare or rewrite, in a Git repository whose files have all changed.

use std::{
    fs,
    io::Write,
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Context, ensure};
use itertools::Itertools;

use crate::{commands, subject::Program};

/// `--diff` does all that `--fix` does but write, so each run has the same work.
const COMMANDS: [&str; 5] =
    ["check", "check --since HEAD", "check --diff", "diff --against HEAD", "fmt --check"];
/// `--fix` corrects this argument's name.
const CHANGE: &str = "\nresource \"terraform_data\" \"bench\" {\n  inptu = 1\n}\n";

/// `file` is in one template of `workspace`.
pub fn print_table(folder: &Path, workspace: &Path, file: &Path) -> anyhow::Result<()> {
    let copy = folder.join("changed-copy");
    fs::create_dir(&copy)?;
    run(Command::new("cp").arg("-R").arg(workspace.join(".")).arg(&copy))?;
    for step in [
        "init",
        "add --all",
        "-c user.name=bench -c user.email=bench@example.com commit --allow-empty -m old",
    ] {
        run(Command::new("git").args(step.split(' ')).current_dir(&copy))?;
    }
    for entry in ignore::Walk::new(&copy).flatten().filter(|it| it.file_name() == "main.tf") {
        fs::File::options().append(true).open(entry.path())?.write_all(CHANGE.as_bytes())?;
    }
    let template = copy.join(file.parent().context("--file")?);
    let subject = |command: &str, scope, folder: &Path| {
        Program::coder_ls(&format!("`{command}`, {scope}"), &command.split(' ').collect_vec())
            .at(folder)
    };
    let of_template =
        COMMANDS.iter().chain(&["form"]).map(|it| subject(it, "one template", &template));
    let of_workspace = COMMANDS.iter().map(|it| subject(it, "the workspace", &copy));
    commands::print_table(&of_template.chain(of_workspace).collect_vec())
}

fn run(command: &mut Command) -> anyhow::Result<()> {
    ensure!(
        command.stdout(Stdio::null()).stderr(Stdio::null()).status()?.success(),
        "{command:?} failed"
    );
    Ok(())
}
