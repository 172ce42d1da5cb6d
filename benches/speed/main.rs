//! Measures coder-ls, and any peer, in one run. `docs/performance.md` has the method and figures.
//!
//! Memory and processor time are read from `/proc`, so it runs on Linux.

mod client;
mod commands;
mod editing;
mod generate;
mod samples;

use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::{Parser, ValueEnum};

use crate::{commands::Program, editing::Plan};

const CODER_LS: &str = env!("CARGO_BIN_EXE_coder-ls");

#[derive(Parser)]
struct Args {
    /// What to measure [default: all]
    parts: Vec<Part>,
    /// The folder for `servers` and `checkers` [default: 40 generated templates]
    #[arg(long, requires = "file")]
    workspace: Option<PathBuf>,
    /// The file to edit, relative to the workspace
    #[arg(long)]
    file: Option<PathBuf>,
    /// Another language server
    #[arg(long = "server", value_name = "NAME=COMMAND")]
    servers: Vec<Program>,
    /// Another command that checks the working directory
    #[arg(long = "checker", value_name = "NAME=COMMAND")]
    checkers: Vec<Program>,
    /// Keep the generated workspaces in this folder
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// Cargo passes it
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// Each server on one workspace
    Servers,
    /// Each checker on one workspace
    Checkers,
    /// coder-ls on more and more templates, and on a module that many call
    Scale,
    /// coder-ls on single inputs that are very large
    Extremes,
}

fn main() -> anyhow::Result<()> {
    let args = Args::parse();
    let scratch = tempfile::tempdir()?;
    let folder = args.keep.as_deref().unwrap_or(scratch.path());
    std::fs::create_dir_all(folder)?;
    let folder = &dunce::canonicalize(folder)?;
    let (workspace, file) = match args.workspace.as_ref().zip(args.file.as_deref()) {
        Some((workspace, file)) => (dunce::canonicalize(workspace).context("--workspace")?, file),
        None => (generate::repository(folder, 40)?, Path::new(generate::FIRST_TEMPLATE)),
    };
    for part in if args.parts.is_empty() { Part::value_variants() } else { &args.parts } {
        match part {
            Part::Servers => {
                println!("\n{}", editing::HEADER);
                for server in [&Program::coder_ls(&[])].into_iter().chain(&args.servers) {
                    let figures = editing::measure(server, &workspace, file, Plan::FULL)?;
                    println!("| {} {figures}", server.name);
                }
            }
            Part::Checkers => {
                println!("\n{}", commands::HEADER);
                for checker in [&Program::coder_ls(&["check"])].into_iter().chain(&args.checkers) {
                    println!("| {} {}", checker.name, commands::measure(checker, &workspace)?);
                }
            }
            Part::Scale => scale(folder)?,
            Part::Extremes => extremes(folder)?,
        }
    }
    Ok(())
}

fn scale(folder: &Path) -> anyhow::Result<()> {
    let mut sessions = Vec::new();
    for templates in [40, 400, 4000] {
        let repository = generate::repository(folder, templates)?;
        sessions.push((format!("{templates} templates"), repository, generate::FIRST_TEMPLATE));
    }
    for size in [200, 2000] {
        let name = format!("One template of {size} scripts, rules and module instances");
        sessions.push((name, generate::large_template(folder, size)?, "main.tf"));
    }
    println!("\n{}", commands::HEADER);
    for (name, workspace, _) in &sessions {
        println!("| {name} {}", commands::measure(&Program::coder_ls(&["check"]), workspace)?);
    }

    let callers = generate::repository(folder, 200)?;
    sessions.push(("A module that 200 templates call".into(), callers, generate::SHARED_MODULE));
    println!("\n{}", editing::HEADER);
    for (name, workspace, file) in &sessions {
        let figures =
            editing::measure(&Program::coder_ls(&[]), workspace, Path::new(file), Plan::BRIEF)?;
        println!("| {name} {figures}");
    }
    Ok(())
}

fn extremes(folder: &Path) -> anyhow::Result<()> {
    let check = Program::coder_ls(&["check"]);
    println!("\n{}", commands::HEADER);
    for (name, workspace) in [
        ("100,000 pairs in one rule, Coder's limit", generate::product(folder, 400, 250)?),
        ("A chain of 50,000 scripts", generate::chain(folder, 50_000)?),
        ("1,000 blocks that refer to each other", generate::references(folder, 1000)?),
        ("10,000 blocks that refer to each other", generate::references(folder, 10_000)?),
    ] {
        println!("| {name} {}", commands::measure(&check, &workspace)?);
    }
    // Unlike the setting, the flag makes a refused plan end the benchmark.
    let check = Program::coder_ls(&["check", "--plan", "../plan.json"]);
    for megabytes in [2, 200] {
        let figures = commands::measure(&check, &generate::planned(folder, megabytes)?)?;
        println!("| A plan of {megabytes} MB with one script {figures}");
    }
    Ok(())
}
