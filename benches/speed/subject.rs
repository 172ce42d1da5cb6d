//! What is measured: a program in a workspace. Each is one row of a table.

use std::{
    path::{Path, PathBuf},
    process::{Command, Stdio},
    str::FromStr,
    sync::LazyLock,
};

/// The variable of this name can point to another build, such as an installed one.
static CODER_LS: LazyLock<String> =
    LazyLock::new(|| std::env::var("CODER_LS").unwrap_or(env!("CARGO_BIN_EXE_coder-ls").into()));

#[derive(Clone)]
pub struct Program {
    pub name: String,
    words: Vec<String>,
}

pub struct Subject {
    pub program: Program,
    pub workspace: PathBuf,
}

impl Program {
    pub fn coder_ls(name: &str, arguments: &[&str]) -> Program {
        let words = [&**CODER_LS].into_iter().chain(arguments.iter().copied()).map(str::to_owned);
        Program { name: name.to_owned(), words: words.collect() }
    }

    pub fn is_coder_ls(&self) -> bool {
        self.words[0] == *CODER_LS
    }

    pub fn at(self, workspace: &Path) -> Subject {
        Subject { program: self, workspace: workspace.to_owned() }
    }
}

impl FromStr for Program {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Program, Self::Err> {
        let parts = text.split_once('=').filter(|(_, command)| !command.trim().is_empty());
        let (name, command) = parts.ok_or("expected NAME=COMMAND")?;
        let words = command.split_whitespace().map(str::to_owned).collect();
        Ok(Program { name: name.to_owned(), words })
    }
}

impl Subject {
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program.words[0]);
        command.args(&self.program.words[1..]).current_dir(&self.workspace);
        command.env("CHECKPOINT_DISABLE", "1").stderr(Stdio::null());
        if self.program.is_coder_ls() {
            // What the user has cached would change the figures.
            command.env("XDG_CACHE_HOME", self.workspace.join(".cache"));
        }
        command
    }
}
