//! What the tests of all features share, and what must hold for every request.

mod companions;
pub(super) mod edits;
mod half_typed;

use std::{fs, path::PathBuf};

use itertools::Itertools;

use super::Document;
use crate::{fixture::Fixture, text::TextSize};

/// A template with `§` wherever a question is asked. `script NAME ARGUMENTS…` on a line of its own
/// stands for a script on the main agent, with `;` between its arguments.
pub(super) struct Cursors {
    pub(super) fixture: Fixture,
    cursors: Vec<(PathBuf, TextSize)>,
}

impl Cursors {
    pub(super) fn new(text: &str) -> Cursors {
        let fixture = Fixture::template(&text.split('\n').map(expand_script).join("\n"));
        let folders = fixture.workspace().discover(&fixture.folder).modules;
        let entries = folders.iter().flat_map(|folder| fs::read_dir(folder).unwrap());
        let mut cursors = Vec::new();
        for path in entries.map(|it| it.unwrap().path()).filter(|it| it.is_file()).sorted() {
            let mut text = fs::read_to_string(&path).unwrap();
            while let Some(offset) = text.find('§') {
                text.remove(offset);
                cursors.push((path.clone(), TextSize::new(offset as u32)));
            }
            fs::write(path, text).unwrap();
        }
        Cursors { fixture, cursors }
    }

    /// In the order of the files' paths, each after a line of dashes.
    pub(super) fn answers(&self, ask: impl Fn(&Document<'_>, TextSize) -> String) -> String {
        let analyses = self.fixture.analyses();
        let answers = self.cursors.iter().map(|(path, offset)| {
            format!("--- {}\n", ask(&Document::of_fixture(path, &analyses), *offset).trim_end())
        });
        answers.collect()
    }
}

fn expand_script(line: &str) -> String {
    let Some((indent, rest)) = line
        .split_once("script ")
        .filter(|(indent, rest)| indent.trim().is_empty() && !rest.starts_with([' ', '=']))
    else {
        return line.to_owned();
    };
    let (name, arguments) = rest.split_once(' ').unwrap_or((rest, ""));
    let defaults =
        [("agent_id", "agent_id = coder_agent.main.id"), ("run_on", "run_on_start = true")];
    let defaults = defaults.iter().filter(|it| !arguments.contains(it.0)).map(|it| it.1);
    let body = arguments
        .split(';')
        .chain(defaults)
        .map(|it| format!("{indent}  {}\n", it.trim()))
        .join("");
    format!("{indent}resource \"coder_script\" \"{name}\" {{\n{body}{indent}}}")
}
