//! `coder-ls explain`.

use itertools::Itertools;

use super::{Verdict, print};
use crate::diagnostics::Code;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Such as `unknown-script`; without it, all codes are listed
    code: Option<Code>,
}

pub(super) fn run(args: Args) -> anyhow::Result<Verdict> {
    print(&args.code.map_or_else(all_codes, explanation))?;
    Ok(Verdict::Passed)
}

fn all_codes() -> String {
    let codes = Code::ALL.iter().sorted_by_key(|code| code.name());
    codes.map(|code| format!("{:30}{}\n", code.name(), code.severity())).collect()
}

fn explanation(code: Code) -> String {
    let mut text = format!("{code} ({})\n\n", code.severity());
    let mut is_example = false;
    for line in code.documentation().lines() {
        match line {
            _ if line.starts_with("```") => is_example = !is_example,
            _ if is_example && !line.is_empty() => text += &format!("    {line}\n"),
            _ => text += &format!("{line}\n"),
        }
    }
    text
}
