//! Times edits inside the existing blocks of real templates, for each server side by side.
//!
//! An edit types a reference to an undeclared variable into a string, which every server reports.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    thread::sleep,
    time::Duration,
};

use hcl::edit::{
    Span,
    expr::Expression,
    structure::{Block, Body},
};
use itertools::Itertools;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::{
    editing::{KEYSTROKE_GAP, Session, probe},
    samples::{Samples, milliseconds},
    subject::Program,
};

/// A server that reports nothing in this time does not check the place.
const PATIENCE: Duration = Duration::from_secs(2);
/// These must be literal, so a reference there is another kind of mistake.
const LITERAL_ARGUMENTS: [&str; 4] = ["source", "version", "alias", "description"];

/// The medians of one template.
struct Row {
    name: String,
    /// The time to the first diagnostics, for each server. The first is coder-ls.
    first: Vec<Duration>,
    /// The time until coder-ls has nothing left to do.
    whole: Duration,
    edits: usize,
}

/// Each template is opened by itself, or else with `workspace` around it.
pub fn print_table(
    servers: &[Program],
    top: &Path,
    workspace: Option<&Path>,
) -> anyhow::Result<()> {
    let mut rows = Vec::new();
    for file in templates_below(top) {
        let folder = file.parent().expect("it is below `top`");
        let name = folder.strip_prefix(top)?.display().to_string();
        rows.extend(measure(name, servers, &file, workspace.unwrap_or(folder))?);
    }
    let edits: usize = rows.iter().map(|it| it.edits).sum();
    let opened = if workspace.is_some() { "with the workspace" } else { "alone" };
    println!(
        "\n| {} templates {opened}, {edits} edits | Median | Worst | The worst is |\n|---|--:|--:|---|",
        rows.len()
    );
    let time = |it: f64| milliseconds(Duration::from_secs_f64(it));
    let ratio = |it: f64| format!("{:.1}x", it.recip());
    print_row("coder-ls, first diagnostics", &rows, |it| it.first[0].as_secs_f64(), time);
    print_row("coder-ls, whole answer", &rows, |it| it.whole.as_secs_f64(), time);
    for (index, Program { name, .. }) in servers.iter().enumerate().skip(1) {
        print_row(
            &format!("{name}, first diagnostics"),
            &rows,
            |it| it.first[index].as_secs_f64(),
            time,
        );
        let first = |it: &Row| it.first[0].div_duration_f64(it.first[index]);
        print_row(&format!("Our first against {name}'s first"), &rows, first, ratio);
        let whole = |it: &Row| it.whole.div_duration_f64(it.first[index]);
        print_row(&format!("Our whole answer against {name}'s first"), &rows, whole, ratio);
    }
    Ok(())
}

/// The row with the highest `cost` is the worst.
fn print_row(title: &str, rows: &[Row], cost: impl Fn(&Row) -> f64, shown: impl Fn(f64) -> String) {
    let sorted = rows.iter().sorted_by(|a, b| cost(a).total_cmp(&cost(b))).collect_vec();
    if let Some(worst) = sorted.last() {
        let median = sorted[sorted.len() / 2];
        println!(
            "| {title} | {} | {} | `{}` |",
            shown(cost(median)),
            shown(cost(worst)),
            worst.name
        );
    }
}

/// Returns the file with the agent of each template.
fn templates_below(top: &Path) -> Vec<PathBuf> {
    let paths = ignore::Walk::new(top).flatten().map(|it| it.into_path());
    let has_agent = |path: &PathBuf| {
        path.extension().is_some_and(|it| it == "tf")
            && fs::read_to_string(path).is_ok_and(|it| it.contains("resource \"coder_agent\""))
    };
    paths.filter(has_agent).sorted().unique_by(|it| it.parent().map(Path::to_owned)).collect()
}

fn measure(
    name: String,
    servers: &[Program],
    file: &Path,
    workspace: &Path,
) -> anyhow::Result<Option<Row>> {
    let text = fs::read_to_string(file)?;
    let places = text.parse().map_or(Vec::new(), |body| places_in(&body, &name));
    let mut sessions = Vec::new();
    for server in servers {
        let session = Session::start(&server.clone().at(workspace), file, text.clone())?;
        session.wait_until_settled();
        sessions.push(session);
    }
    let (mut first, mut whole) =
        (servers.iter().map(|_| Samples::default()).collect_vec(), Samples::default());
    for place in places {
        let mut times = Vec::new();
        for (session, server) in sessions.iter_mut().zip(servers) {
            sleep(KEYSTROKE_GAP);
            let typed = format!("${{var.{}}}", probe(session.version + 1));
            let start = session.set_text(&[&text[..place], &typed, &text[place..]].concat())?;
            let Ok(end) = session.diagnosed_within(PATIENCE) else { break };
            times.push(end - start);
            if server.is_coder_ls() {
                times.push(
                    session.client.timed_request("coder-ls/waitUntilIdle", json!(null))?.1 - start,
                );
            }
        }
        // A place counts only if every server has answered.
        if let [own, own_whole, others @ ..] = &times[..]
            && times.len() > servers.len()
        {
            whole.0.push(*own_whole);
            first
                .iter_mut()
                .zip([own].into_iter().chain(others))
                .for_each(|(all, it)| all.0.push(*it));
        }
    }
    let first: Option<_> = first.iter().map(|it| it.at(50)).collect();
    Ok(first.zip(whole.at(50)).map(|(first, median)| Row {
        name,
        first,
        whole: median,
        edits: whole.0.len(),
    }))
}

/// Draws the end of one string for each kind of block, such as `resource "coder_app"`.
fn places_in(body: &Body, seed: &str) -> Vec<usize> {
    let mut by_kind: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for block in body.blocks() {
        let ty = match block.ident.as_str() {
            "resource" | "data" => block.labels.first().map(|it| it.as_str()),
            "module" | "locals" | "output" | "provider" => None,
            _ => continue,
        };
        add_string_ends(block, by_kind.entry((block.ident.as_str(), ty)).or_default());
    }
    let draw = |places: Vec<usize>| {
        places.into_iter().min_by_key(|it| Sha256::digest(format!("{seed}{it}")))
    };
    by_kind.into_values().filter_map(draw).collect()
}

fn add_string_ends(block: &Block, ends: &mut Vec<usize>) {
    let attributes =
        block.body.attributes().filter(|it| !LITERAL_ARGUMENTS.contains(&it.key.as_str()));
    let strings = attributes
        .filter(|it| matches!(it.value, Expression::String(_) | Expression::StringTemplate(_)));
    ends.extend(strings.filter_map(|it| Some(it.value.span()?.end - 1)));
    block.body.blocks().for_each(|it| add_string_ends(it, ends));
}
