//! `coder-ls form`.

use std::path::PathBuf;

use super::{Verdict, inputs::InputArgs, print, report, to_json};
use crate::{ide::ShownForm, text::printable};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The template
    #[arg(default_value = ".", value_name = "DIR")]
    folder: PathBuf,
    #[arg(long, default_value = "text")]
    format: FormFormat,
    #[command(flatten)]
    inputs: InputArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FormFormat {
    Text,
    Json,
}

pub(super) fn run(args: Args) -> anyhow::Result<Verdict> {
    let analysis = args.inputs.analyse(&args.folder)?;
    let form = ShownForm::new(&analysis.root);
    print(&match args.format {
        FormFormat::Text => printable(&form.to_string()),
        FormFormat::Json => to_json(&form),
    })?;
    Ok(report::errors_of(&analysis))
}
