//! `coder-ls order`.

use std::path::PathBuf;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{
    Verdict,
    drawing::{Drawing, DrawnNode, Edge, GraphFormat},
    inputs::InputArgs,
    print, report, to_json,
};
use crate::{coder::order::Requirement, ide::Schedule, text::printable};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The template
    #[arg(default_value = ".", value_name = "DIR")]
    folder: PathBuf,
    #[arg(long, default_value = "text")]
    format: GraphFormat,
    #[command(flatten)]
    inputs: InputArgs,
}

pub(super) fn run(args: Args) -> anyhow::Result<Verdict> {
    let analysis = args.inputs.analyse(&args.folder)?;
    let schedule = Schedule::new(&analysis.root);
    print(&match args.format {
        GraphFormat::Text => printable(&schedule.to_string()),
        GraphFormat::Json => to_json(&schedule),
        GraphFormat::Dot => drawing(&schedule).dot(),
        GraphFormat::Mermaid => drawing(&schedule).mermaid(),
    })?;
    Ok(report::errors_of(&analysis))
}

/// Arrows point the way time goes: from a prerequisite to the script that waits for it.
fn drawing(schedule: &Schedule<'_>) -> Drawing {
    let scripts = schedule.all_scripts().map(|script| DrawnNode {
        label: script.address.clone(),
        group: Some(script.lane().to_string()),
        is_dashed: false,
    });
    let unknown = schedule.unknown.iter().map(|gap| DrawnNode {
        label: format!("{}: {}", gap.address, gap.reason),
        group: Some("unknown".to_owned()),
        is_dashed: true,
    });
    let addresses = schedule.all_scripts().map(|it| &*it.address);
    let positions: FxHashMap<_, _> = addresses.zip(0..).collect();
    let edges = schedule.dependencies.iter().map(|dependency| Edge {
        from: positions[dependency.after],
        to: positions[dependency.run],
        label: (dependency.requires == Requirement::Completion).then_some("completion"),
        is_dashed: dependency.requires == Requirement::Completion,
        is_faulty: dependency.is_on_cycle,
    });
    let waits = schedule.waits.iter().unique_by(|it| (it.run, it.after)).filter_map(|wait| {
        let (&from, &to) = (positions.get(wait.after)?, positions.get(wait.run)?);
        Some(Edge { from, to, label: Some("sync"), is_dashed: true, is_faulty: wait.is_endless })
    });
    Drawing { nodes: scripts.chain(unknown).collect_vec(), edges: edges.chain(waits).collect() }
}
