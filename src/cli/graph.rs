//! `coder-ls graph`.

mod blocks;
mod state;
#[cfg(test)]
mod tests;
mod text;

use std::{
    fs::File,
    io::{self, IsTerminal},
    path::{Path, PathBuf},
};

use anyhow::Context;

use self::{
    blocks::{BlockGraph, GraphKind},
    state::State,
};
use super::{
    Verdict,
    drawing::{Drawing, DrawnNode, Edge, GraphFormat},
    inputs::InputArgs,
    print, report, to_json,
};
use crate::{build::MAX_GRAPH_SIZE, text::printable};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The template or module
    #[arg(default_value = ".", value_name = "DIR")]
    folder: PathBuf,
    /// [default: text on a terminal, and else json]
    #[arg(long)]
    format: Option<GraphFormat>,
    /// A state file or its `show -json`; what it holds and the files do not appears as orphans
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
    #[command(flatten)]
    inputs: InputArgs,
}

pub(super) fn run(args: Args) -> anyhow::Result<Verdict> {
    let state = args.state.as_deref().map(read_state).transpose()?;
    let analysis = args.inputs.analyse(&args.folder)?;
    let graph = BlockGraph::new(&analysis.root, state.as_ref()).with_context(|| {
        format!("the graph is over the limit of {MAX_GRAPH_SIZE} blocks and references")
    })?;
    let default = if io::stdout().is_terminal() { GraphFormat::Text } else { GraphFormat::Json };
    print(&match args.format.unwrap_or(default) {
        GraphFormat::Text => text::render(&graph),
        GraphFormat::Json => to_json(&graph),
        GraphFormat::Dot => drawing(&graph).dot(),
        GraphFormat::Mermaid => drawing(&graph).mermaid(),
    })?;
    for gap in &graph.unknown {
        let warning = format!("`{}` may hold more than is shown: {}", gap.address, gap.reason);
        eprintln!("warning: {}", printable(&warning));
    }
    Ok(report::errors_of(&analysis))
}

fn read_state(path: &Path) -> anyhow::Result<State> {
    let state = File::open(path).map_err(anyhow::Error::from).and_then(State::read);
    state.with_context(|| format!("cannot read the state `{}`", path.display()))
}

/// Each module is a box. Orphans and modules that could not be read are dashed.
fn drawing(graph: &BlockGraph) -> Drawing {
    let nodes = graph.nodes.iter().map(|node| {
        let name = &node.address[node.prefix.len()..];
        let is_orphan = node.kind == GraphKind::Orphan;
        let gap = graph.unknown.binary_search_by_key(&&node.address, |gap| &gap.address);
        DrawnNode {
            label: if is_orphan { format!("{name} (orphan)") } else { name.to_owned() },
            group: node.prefix.strip_suffix('.').map(str::to_owned),
            is_dashed: is_orphan || gap.is_ok(),
        }
    });

    let edges = graph.edges.iter().map(|edge| {
        let (from, to) = (graph.position(&edge.from), graph.position(&edge.to));
        let is_dashed = graph.nodes[to].kind == GraphKind::Provider;
        Edge { from, to, label: None, is_dashed, is_faulty: false }
    });
    Drawing { nodes: nodes.collect(), edges: edges.collect() }
}
