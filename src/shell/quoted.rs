//! Quoted text that another shell will run.
//!
//! Other quoted text is left alone, since `$$` is right in a Makefile, a Compose file or SQL.

use super::{Command, Redirect, Shebang, Word, WordPart, lower::Lowering};

const RUNNERS: [&str; 6] = ["bash", "eval", "sh", "su", "trap", "zsh"];
const SHELL_FILES: [&str; 6] = [".sh", "bashrc", "zshrc", "zshenv", "profile", ".bash_aliases"];

impl Lowering<'_> {
    /// Notes each `$$` before a name in what a pipeline hands to a shell, or writes to its files.
    pub(super) fn quoted_process_ids(&mut self, pipeline: &[Command]) {
        let script = self.script;
        let parts = pipeline.iter().flat_map(given).flat_map(|it| &it.parts);
        for part in parts {
            let WordPart::Text(range) = part else { continue };
            let text = &script[range.clone()];
            let is_script = || Shebang::of(text).is_some_and(|it| it.dialect().is_some());
            if text.contains("$$") && (is_script() || pipeline.iter().any(|it| feeds(it, script))) {
                // Inside a word it is more likely part of a password.
                let starts_word = |at: &usize| !text[..*at].ends_with(char::is_alphanumeric);
                for at in text.match_indices("$$").map(|it| it.0).filter(starts_word) {
                    self.process_id(range.start + at..range.start + at + 2);
                }
            }
        }
    }
}

/// A command's words and input.
fn given(command: &Command) -> impl Iterator<Item = &Word> {
    let inputs = command.redirects.iter().filter_map(|redirect| match redirect {
        Redirect::Input(word) => Some(word),
        Redirect::Write { .. } | Redirect::Duplicate { .. } => None,
    });
    command.words().iter().chain(inputs)
}

/// Whether a command runs text as shell code, or writes it to a file that a shell reads.
fn feeds(command: &Command, script: &str) -> bool {
    let is_shell_file = |word: &Word| {
        let path = script[word.range.clone()].trim_end_matches(['"', '\'']);
        SHELL_FILES.iter().any(|it| path.ends_with(it))
    };
    let names = || command.words().iter().filter_map(|it| it.literal(script)?.rsplit('/').next());
    let writes = |redirect: &Redirect| matches!(redirect, Redirect::Write { target: Some(it), .. } if is_shell_file(it));
    let has_file = command.words().iter().any(is_shell_file);
    names().any(|it| if has_file { it == "tee" } else { RUNNERS.contains(&it) })
        || command.redirects.iter().any(writes)
}
