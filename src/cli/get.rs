//! `coder-ls get`.

use super::Verdict;

#[derive(clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_args: Args) -> anyhow::Result<Verdict> {
    todo!()
}
