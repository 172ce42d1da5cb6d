//! Times a command that checks a folder and ends.

use std::{
    path::Path,
    process::{Command, Stdio},
    str::FromStr,
    time::{Duration, Instant},
};

use anyhow::{Context, ensure};
use wait4::Wait4;

use crate::{
    CODER_LS,
    samples::{Samples, mebibytes},
};

pub const HEADER: &str = "| | Time | Cores busy | Peak memory |\n|---|--:|--:|--:|";

#[derive(Clone)]
pub struct Program {
    pub name: String,
    words: Vec<String>,
}

impl Program {
    pub fn coder_ls(arguments: &[&str]) -> Program {
        let words = [CODER_LS].iter().chain(arguments).map(|word| word.to_string());
        Program { name: "coder-ls".to_owned(), words: words.collect() }
    }

    pub fn command(&self, folder: &Path) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).current_dir(folder).env("CHECKPOINT_DISABLE", "1");
        command.stderr(Stdio::null());
        command
    }
}

impl FromStr for Program {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Program, Self::Err> {
        let parts = text.split_once('=').filter(|(_, command)| !command.trim().is_empty());
        let (name, command) = parts.ok_or("expected NAME=COMMAND")?;
        let words = command.split_whitespace().map(str::to_owned).collect();
        Ok(Program { name: name.to_owned(), words })
    }
}

/// The cells of one row.
pub fn measure(program: &Program, folder: &Path) -> anyhow::Result<String> {
    const MIN_RUNS: usize = 3;
    const MIN_TIME: Duration = Duration::from_secs(3);

    let (mut times, mut busy, mut peak) = (Samples::default(), Duration::ZERO, 0);
    let started = Instant::now();
    while times.0.len() < MIN_RUNS || started.elapsed() < MIN_TIME {
        let start = Instant::now();
        let child = program.command(folder).stdout(Stdio::null()).spawn();
        let usage = child.with_context(|| format!("cannot start {}", program.name))?.wait4()?;
        times.0.push(start.elapsed());
        // Findings are no failure, but coder-ls giving up would make it look fast.
        let has_run = program.words[0] != CODER_LS || matches!(usage.status.code(), Some(0 | 1));
        ensure!(has_run, "coder-ls could not check {}", folder.display());
        busy += usage.rusage.utime + usage.rusage.stime;
        peak = peak.max(usage.rusage.maxrss);
    }
    let cores = busy.div_duration_f64(times.0.iter().sum());
    Ok(format!("| {} | {cores:.1} | {} |", times.percentile(50), mebibytes(peak)))
}
