//! Runs `coder-ls diff` and formats its result.

use std::{fmt::Write, path::PathBuf, sync::Mutex};

use anyhow::bail;
use itertools::Itertools;
use serde::Serialize;

use super::{
    Verdict,
    inputs::{self, InputArgs, folder_of},
    print,
    report::{self, counted},
    to_json,
};
use crate::{
    coder::Role,
    diagnostics::{Code, Severity},
    diff::{self, Change},
    ide::markdown,
    model::ReadError,
    text::printable,
    workspace::{Analysis, Earlier, lock},
};

#[derive(clap::Args)]
pub(super) struct Args {
    /// A template, or a folder of them
    #[arg(default_value = ".", value_name = "DIR")]
    folder: PathBuf,
    /// The version that workspaces have: a Git revision, REVISION:PATH, or a folder
    #[arg(long, value_name = "OLD")]
    against: String,
    #[arg(long, default_value = "text")]
    format: DiffFormat,
    /// End with 1 on warnings too
    #[arg(long)]
    deny_warnings: bool,
    #[command(flatten)]
    inputs: InputArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum DiffFormat {
    Text,
    Json,
    /// For a pull request
    Markdown,
}

/// Each entry is a template's folder and its changes.
type Templates = Vec<(String, Vec<Change>)>;

pub(super) fn run(args: Args) -> anyhow::Result<Verdict> {
    let top = folder_of(&args.folder)?;
    let earlier = Earlier::named(&args.against, &top)?;
    let workspace = args.inputs.without_plans().workspace(vec![top.clone()])?;
    let (templates, compare) =
        (Mutex::new(Templates::new()), |it: &Analysis| compare(&earlier, it, &args.against));
    let faults = workspace.check_against(Some(&earlier), &workspace.discover(&top), |analysis| {
        if analysis.root.role == Role::Template {
            let compared = compare(analysis);
            lock(&templates).push(compared);
        }
        analysis.input_faults().to_vec()
    });
    if let Some(fault) = faults.iter().find(|it| it.code == Code::InternalError) {
        bail!(report::in_one_line(fault));
    }
    inputs::refuse_inputs(faults)?;
    let mut templates = std::mem::take(&mut *lock(&templates));
    if templates.is_empty() {
        templates.push(compare(&inputs::analyse(&workspace, &top)?));
    }
    templates.sort_by(|a, b| a.0.cmp(&b.0));
    print(&match args.format {
        DiffFormat::Text => printable(&text(&templates)),
        DiffFormat::Json => json(&templates),
        DiffFormat::Markdown => in_markdown(&templates),
    })?;
    let fails = |it: &Change| {
        it.fails_the_run() || (args.deny_warnings && it.severity == Severity::Warning)
    };
    Ok(if templates.iter().flat_map(|it| &it.1).any(fails) {
        Verdict::Failed
    } else {
        Verdict::Passed
    })
}

fn compare(earlier: &Earlier, analysis: &Analysis, against: &str) -> (String, Vec<Change>) {
    let (new, ratings) = (&analysis.root, &analysis.settings.diagnostics);
    let folder = report::shown_path(new.folder());
    let unknown = |message| Change::new(Code::Unknown, &folder, message);
    let change = match earlier.root(new) {
        Ok(old) => return (folder, diff::changes(&old, new, ratings)),
        Err(ReadError::NotFound) => unknown(format!(
            "`{against}` does not have this template, so it is new or has moved; for one that has moved, give its old place, as in `--against REVISION:PATH`"
        )).at_most(Severity::Information),
        Err(error) => {
            unknown(format!("in `{against}` this template {error}, so nothing was compared"))
        }
    };
    let rated = ratings.severity(change.kind, change.severity);
    (folder, rated.map(|it| change.rated(it)).into_iter().collect())
}

fn count(templates: &Templates, severity: Severity) -> usize {
    templates.iter().flat_map(|it| &it.1).filter(|it| it.severity == severity).count()
}

fn summary(templates: &Templates) -> String {
    let changes = || templates.iter().flat_map(|it| &it.1);
    let unknown = changes().filter(|it| it.kind == Code::Unknown).count();
    let outcome = match changes().next() {
        None => "nothing changes for existing workspaces".to_owned(),
        Some(_) => [
            counted(count(templates, Severity::Error), "error"),
            counted(count(templates, Severity::Warning), "warning"),
            format!("{unknown} unknown"),
        ]
        .join(", "),
    };
    format!("Compared {}: {outcome}\n", counted(templates.len(), "template"))
}

fn text(templates: &Templates) -> String {
    let mut text = String::new();
    for (folder, changes) in templates.iter().filter(|it| !it.1.is_empty()) {
        let _ = writeln!(text, "{folder}");
        for Change { kind, severity, message, moved, .. } in changes {
            let _ = writeln!(text, "  {severity}[{kind}]: {message}");
            text.extend(moved.iter().flat_map(|it| it.lines()).map(|it| format!("    {it}\n")));
        }
        text.push('\n');
    }
    text + &summary(templates)
}

fn in_markdown(templates: &Templates) -> String {
    let mut text = "## Existing workspaces\n\n".to_owned();
    for (folder, changes) in templates.iter().filter(|it| !it.1.is_empty()) {
        let _ = writeln!(text, "### {}\n", markdown::code(folder));
        for Change { kind, severity, message, .. } in changes {
            let _ = writeln!(text, "- **{severity}** ({kind}): {}", markdown::prose(message));
        }
        // No line of a block can be a fence, since a key's line ends are escaped.
        let moves = changes.iter().filter_map(|it| it.moved.as_ref()).unique();
        text.extend(moves.map(|it| format!("\n```terraform\n{}\n```\n", printable(it))));
        text.push('\n');
    }
    text + &summary(templates)
}

fn json(templates: &Templates) -> String {
    #[derive(Serialize)]
    struct Placed<'a> {
        #[serde(flatten)]
        change: &'a Change,
        template: &'a str,
    }

    let changes = templates
        .iter()
        .flat_map(|(template, all)| all.iter().map(|change| Placed { change, template }));
    to_json(&std::collections::BTreeMap::from([("changes", changes.collect_vec())]))
}
