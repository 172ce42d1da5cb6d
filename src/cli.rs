//! The command line. Results go to standard output, and all else to standard error.

mod check;
mod diff;
mod drawing;
mod explain;
mod fix;
mod fmt;
mod form;
mod get;
mod graph;
mod inputs;
mod order;
mod plan;
mod render;
mod report;
mod rewrites;

use std::{io, process::ExitCode};

use clap::{CommandFactory, Parser, Subcommand};
use tracing_subscriber::{filter::Targets, prelude::*};

use crate::{
    server,
    text::printable,
    workspace::{STACK_SIZE, settings_schema},
};

/// Checks Coder's Terraform and OpenTofu templates.
///
/// Without a command, serves the Language Server Protocol on standard input and output.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
struct Cli {
    /// Serve on standard input and output, which is also the default
    #[arg(long)]
    stdio: bool,
    /// Stop serving once this process, the editor, has ended
    #[arg(long = "clientProcessId", value_name = "PID")]
    client_process_id: Option<u32>,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Report the faults of every template and module under each path
    Check(check::Args),
    /// Format the files under each path, as `terraform fmt` does
    Fmt(fmt::Args),
    /// Show what runs when
    Order(order::Args),
    /// Show the form for a new workspace
    Form(form::Args),
    /// Print a script as the workspace gets it
    Render(render::Args),
    /// Tell what a change does to existing workspaces
    Diff(diff::Args),
    /// Show which blocks refer to which
    Graph(graph::Args),
    /// Download the modules of a template, or of all below a folder
    Get(get::Args),
    /// Plan with the engine, and cache what the analysis needs
    Plan(plan::Args),
    /// Explain a diagnostic, or list them all
    Explain(explain::Args),
    /// Print the JSON Schema of .coder-ls.toml
    Schema,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    #[command(name = crate::runner::GUARD_COMMAND, hide = true)]
    Guard,
}

/// The result of a command that was able to run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Verdict {
    Passed,
    Failed,
}

/// Runs the program with the process's arguments. The status is 0 for no errors, 1 for errors
/// found, and 2 when it could not run.
pub fn run() -> ExitCode {
    let cli = Cli::parse();
    let level = std::env::var("CODER_LS_LOG").ok().and_then(|level| level.parse().ok());
    let level = level.unwrap_or(tracing::Level::WARN);
    // The shell's parser logs the text of scripts.
    let filter =
        Targets::new().with_default(level.min(tracing::Level::WARN)).with_target("coder_ls", level);
    let output = tracing_subscriber::fmt::layer().with_writer(io::stderr).with_target(false);
    tracing_subscriber::registry().with(output).with(filter).init();
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_SIZE);
    let pool = if cli.command.is_some() { pool } else { server::for_late_passes(pool) };
    let outcome = match (pool.build_global(), cli.command) {
        (Err(error), _) => Err(error.into()),
        (Ok(()), None) => return server::serve(cli.client_process_id),
        (Ok(()), Some(command)) => rayon::scope(|_| execute(command)),
    };
    match outcome {
        Ok(Verdict::Passed) => ExitCode::SUCCESS,
        Ok(Verdict::Failed) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {}", printable(&format!("{error:#}")));
            ExitCode::from(2)
        }
    }
}

fn execute(command: Command) -> anyhow::Result<Verdict> {
    match command {
        Command::Check(args) => check::run(args),
        Command::Fmt(args) => fmt::run(args),
        Command::Order(args) => order::run(args),
        Command::Form(args) => form::run(args),
        Command::Render(args) => render::run(args),
        Command::Diff(args) => diff::run(args),
        Command::Graph(args) => graph::run(args),
        Command::Get(args) => get::run(args),
        Command::Plan(args) => plan::run(args),
        Command::Explain(args) => explain::run(args),
        Command::Schema => Ok(print(&to_json(&settings_schema())).map(|()| Verdict::Passed)?),
        Command::Guard => Ok(crate::runner::guard().map(|()| Verdict::Passed)?),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "coder-ls", &mut script);
            print(&String::from_utf8(script)?)?;
            Ok(Verdict::Passed)
        }
    }
}

/// Prints to standard output, with colours only on a terminal.
fn print(text: &str) -> io::Result<()> {
    write_out(anstream::stdout().lock(), text)
}

/// A reader such as `head` may leave early.
fn write_out(mut output: impl io::Write, text: impl AsRef<[u8]>) -> io::Result<()> {
    match output.write_all(text.as_ref()).and_then(|()| output.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(value).expect("keys are strings") + "\n"
}
