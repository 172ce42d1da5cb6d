//! `coder-ls order`.

use std::path::PathBuf;

use itertools::Itertools;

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
    let scripts = schedule.scripts.iter().map(|script| DrawnNode {
        label: script.address.to_owned(),
        group: Some(script.lane().to_string()),
        is_dashed: false,
    });
    let unknown = schedule.unknown.iter().map(|gap| DrawnNode {
        label: format!("{}: {}", gap.address, gap.reason),
        group: Some("unknown".to_owned()),
        is_dashed: true,
    });
    let position = |address| schedule.scripts.partition_point(|script| script.address < address);
    let edges = schedule.dependencies.iter().map(|dependency| Edge {
        from: position(dependency.after),
        to: position(dependency.run),
        label: (dependency.requires == Requirement::Completion).then_some("completion"),
        is_dashed: dependency.requires == Requirement::Completion,
        is_faulty: dependency.is_on_cycle,
    });
    Drawing { nodes: scripts.chain(unknown).collect_vec(), edges: edges.collect() }
}
