//! `coder-ls render`.

use std::{
    io::{self, IsTerminal},
    path::PathBuf,
};

use super::{Verdict, inputs::InputArgs, write_out};
use crate::{
    ide,
    text::{printable, printable_script},
};

#[derive(clap::Args)]
pub(super) struct Args {
    /// A script instance, or an agent's own, as in `coder_agent.main.startup_script`
    address: String,
    /// The template
    #[arg(default_value = ".", value_name = "DIR")]
    folder: PathBuf,
    #[command(flatten)]
    inputs: InputArgs,
}

pub(super) fn run(args: Args) -> anyhow::Result<Verdict> {
    let analysis = args.inputs.analyse(&args.folder)?;
    let script = ide::render(&analysis.root, &args.address).map_err(anyhow::Error::msg)?;
    // A pipe gets exactly the bytes that the workspace does.
    let text =
        if io::stdout().is_terminal() { printable_script(&script.text) } else { script.text };
    write_out(io::stdout().lock(), &text)?;
    if io::stdout().is_terminal() && !text.ends_with('\n') {
        eprintln!();
    }
    script.notes.iter().for_each(|note| eprintln!("note: {}", printable(note)));
    Ok(Verdict::Passed)
}
