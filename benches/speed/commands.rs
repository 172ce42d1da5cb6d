//! Times commands that check a folder and end.

use std::{
    process::Stdio,
    time::{Duration, Instant},
};

use anyhow::{Context, ensure};
use wait4::Wait4;

use crate::{
    ROUNDS,
    samples::{Samples, mebibytes},
    subject::Subject,
};

/// A command that takes less is run again within its turn.
const TURN: Duration = Duration::from_millis(500);

#[derive(Default)]
struct Figures {
    times: Samples,
    busy: Duration,
    peak_memory: u64,
}

pub fn print_table(subjects: &[Subject]) -> anyhow::Result<()> {
    let mut rows: Vec<_> = subjects.iter().map(|it| (it, Figures::default())).collect();
    for _ in 0..ROUNDS {
        for (subject, figures) in &mut rows {
            let turn = Instant::now();
            while turn.elapsed() < TURN {
                run(subject, figures)?;
            }
        }
    }
    println!("\n| | Time | Cores busy | Peak memory |\n|---|--:|--:|--:|");
    for (subject, Figures { times, busy, peak_memory }) in rows {
        let cores = busy.div_duration_f64(times.0.iter().sum());
        let (time, memory) = (times.percentile(50), mebibytes(peak_memory));
        println!("| {} | {time} | {cores:.1} | {memory} |", subject.program.name);
    }
    Ok(())
}

fn run(subject: &Subject, figures: &mut Figures) -> anyhow::Result<()> {
    let start = Instant::now();
    let child = subject.command().stdout(Stdio::null()).spawn();
    let usage = child.with_context(|| format!("cannot start {}", subject.program.name))?.wait4()?;
    figures.times.0.push(start.elapsed());
    // Findings are no failure, but coder-ls giving up would make it look fast.
    let has_run = !subject.program.is_coder_ls() || matches!(usage.status.code(), Some(0 | 1));
    ensure!(has_run, "coder-ls could not check {}", subject.workspace.display());
    figures.busy += usage.rusage.utime + usage.rusage.stime;
    figures.peak_memory = figures.peak_memory.max(usage.rusage.maxrss);
    Ok(())
}
