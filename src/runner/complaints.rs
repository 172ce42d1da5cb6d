//! The engine's errors, from its JSON stream or its text, without the source lines that it quotes.

use std::{path::Path, sync::Arc};

use itertools::Itertools;
use regex::Regex;
use serde::Deserialize;

use super::Failure;
use crate::{
    coder::Root,
    diagnostics::{Code, Fault},
    facts::Secrets,
    text::{Source, Span, TextRange, TextSize, without_dots},
};

const MAX_TOLD: usize = 10;

/// One line of `plan -json`.
#[derive(Deserialize)]
pub(super) struct EngineMessage {
    #[serde(rename = "@message")]
    pub(super) text: String,
    #[serde(rename = "type")]
    pub(super) kind: String,
    pub(super) diagnostic: Option<Complaint>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Complaint {
    severity: String,
    summary: String,
    detail: String,
    range: Option<Range>,
}

#[derive(Debug, Deserialize)]
struct Range {
    filename: String,
    start: EnginePosition,
    end: Option<EnginePosition>,
}

#[derive(Debug, Deserialize)]
struct EnginePosition {
    line: u32,
    byte: Option<u32>,
}

impl Complaint {
    pub(super) fn is_error(&self) -> bool {
        self.severity == "error"
    }

    pub(super) fn has_place(&self) -> bool {
        self.range.is_some()
    }

    /// Reads what `get` and `init` print. Text of another shape, as from a wrapper, is one error.
    pub(super) fn all_in(output: &str) -> Vec<Complaint> {
        let [place, excerpt] = [r"^  on (.+) line (\d+)\b", r"^ *\d+:( |$)|^ +[├│]"]
            .map(|pattern| Regex::new(pattern).expect("the pattern is valid"));

        let mut found = vec![Complaint::default()];
        for line in output.lines().filter(|line| !excerpt.is_match(line)) {
            let current = found.last_mut().expect("there is one from the start");
            if let Some((severity @ ("Error" | "Warning"), summary)) = line.split_once(": ") {
                let (severity, summary) = (severity.to_lowercase(), summary.to_owned());
                found.push(Complaint { severity, summary, ..Complaint::default() });
            } else if let Some(place) = place.captures(line) {
                let start = EnginePosition { line: place[2].parse().unwrap_or(1), byte: None };
                current.range = Some(Range { filename: place[1].to_owned(), start, end: None });
            } else {
                current.detail.extend([line, "\n"]);
            }
        }
        match found.iter().any(Complaint::is_error) {
            true => found.retain(Complaint::is_error),
            false => found.retain(|it| it.severity.is_empty() && !it.detail.trim().is_empty()),
        }
        found
    }

    pub(super) fn reason(&self) -> String {
        let parts = [&self.summary, &self.detail].map(|it| it.split_whitespace().join(" "));
        // The user has no way to pass the engine a flag.
        let parts = parts.each_ref().map(|it| it.split(" Use a -var ").next().unwrap_or(it));
        parts.iter().map(|it| it.trim_end_matches('.')).filter(|it| !it.is_empty()).join(": ")
    }
}

/// Whether a command's error output says that it has no flag for variables.
pub(super) fn refuses_variables(output: &str) -> bool {
    output.split_whitespace().join(" ").contains("flag provided but not defined: -var-file")
}

/// `step` is the command that failed. Paths in the mirror are reported as the user's own.
pub(super) fn failure(
    step: &str,
    complaints: &[Complaint],
    root: &Root,
    secrets: &Secrets,
    mirror_base: Option<&Path>,
) -> Failure {
    let unmirrored = |text: &str| match mirror_base {
        Some(base) => text.replace(&*base.to_string_lossy(), ""),
        None => text.to_owned(),
    };
    let path_of = |range: &Range| without_dots(&root.folder().join(unmirrored(&range.filename)));
    let mut secrets = secrets.clone();
    for range in complaints.iter().take(MAX_TOLD).filter_map(|it| it.range.as_ref()) {
        let path = path_of(range);
        for (node, file) in
            root.tree.nodes().iter().filter_map(|it| Some((it, it.module.file(&path)?)))
        {
            secrets.add_computed_at(root, node.id, file.body(), &span(&file.source, range));
        }
    }
    let mut failure = Failure::new(format!("`{step}` failed"));
    for complaint in complaints.iter().take(MAX_TOLD) {
        let reason = secrets.hidden_in(&unmirrored(&complaint.reason()));
        let Some(range) = &complaint.range else {
            failure.message += &format!("\n{reason}");
            continue;
        };
        let filename = unmirrored(&range.filename);
        failure.message += &format!("\n{filename}:{}: {reason}", range.start.line);
        let span = place(root, &path_of(range), range);
        let message = format!("`{step}` failed: {reason}");
        failure.diagnostics.extend(span.map(|it| Fault::at(Code::PlanFailed, &it, message).into()));
    }
    if complaints.len() > MAX_TOLD {
        failure.message += &format!("\nand {} more errors", complaints.len() - MAX_TOLD);
    }
    failure
}

/// For a place in a downloaded module, this returns the nearest call in the user's own files.
fn place(root: &Root, path: &Path, range: &Range) -> Option<Span> {
    if let Some(file) = root.variable_files().find(|file| file.path() == path) {
        return Some(span(&file.source, range));
    }
    let (node, file) = root.tree.nodes().iter().find_map(|it| Some((it, it.module.file(path)?)))?;
    Some(root.tree.nearest_own_call(node.id).unwrap_or_else(|| span(&file.source, range)))
}

fn span(source: &Arc<Source>, range: &Range) -> Span {
    let bytes = range.start.byte.zip(range.end.as_ref().and_then(|it| it.byte));
    let exact =
        bytes.filter(|&(start, end)| source.text().get(start as usize..end as usize).is_some());
    source.span(match exact {
        Some((start, end)) => TextRange::new(TextSize::new(start), TextSize::new(end)),
        None => source.line_range(range.start.line.saturating_sub(1)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_engines_errors_lose_the_source_that_they_quote() {
        let output = "\nWarning: Old\n\nNo matter.\n\nError: Failed to download module\n\n  on main.tf \
        line 3, in module \"a\":\n   3: token = \"SECRET\"\n\nCould not\ndownload.\n";
        let [complaint] = &Complaint::all_in(output)[..] else { panic!("expected one error") };
        assert!(complaint.has_place());
        assert_eq!(complaint.reason(), "Failed to download module: Could not download");
        assert_eq!(Complaint::all_in("no version is set\n")[0].reason(), "no version is set");
    }
}
