//! Measures coder-ls, and any peer, in one run. `docs/performance.md` has the method and figures.
//!
//! Memory and processor time are read from `/proc`, so it runs on Linux.

mod changed_copy;
mod client;
mod commands;
mod editing;
mod generate;
mod provider;
mod samples;
mod subject;
mod templates;

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use clap::{Parser, ValueEnum};
use itertools::{Itertools, chain};

use crate::subject::Program;

/// The rows of a table take turns, so that a machine whose speed drifts favours none of them.
const ROUNDS: usize = 10;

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
    /// The folder that `templates` searches for templates [default: the workspace]
    #[arg(long, value_name = "DIR")]
    templates: Option<PathBuf>,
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
    /// Each server on edits to every template, opened alone, and with the workspace if it is in it
    Templates,
    /// Each checker on one workspace
    Checkers,
    /// `form`, `diff`, `fmt`, `check --since` and `check --diff` on a changed copy of the workspace
    Commands,
    /// coder-ls on more and more templates, and on a module that many call
    Scale,
    /// coder-ls on single inputs that are very large
    Extremes,
    /// coder-ls on inputs of one size and of ten times that, and past its limits
    Growth,
    /// coder-ls with and without a cached schema as large as that of AWS
    Schemas,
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
        let servers = chain([Program::coder_ls("coder-ls", &[])], args.servers.clone());
        match part {
            Part::Templates => {
                let servers = servers.collect_vec();
                let top = dunce::canonicalize(args.templates.as_ref().unwrap_or(&workspace))?;
                templates::print_table(&servers, &top, None)?;
                if top.starts_with(&workspace) {
                    templates::print_table(&servers, &top, Some(&workspace))?;
                }
            }
            Part::Commands => changed_copy::print_table(folder, &workspace, file)?,
            Part::Servers => {
                editing::print_table(&servers.map(|it| (it.at(&workspace), file)).collect_vec())?;
            }
            Part::Checkers => {
                let own = Program::coder_ls("coder-ls check", &["check"]);
                let checkers = chain([own], args.checkers.clone());
                commands::print_table(&checkers.map(|it| it.at(&workspace)).collect_vec())?;
            }
            Part::Scale => scale(folder)?,
            Part::Extremes => extremes(folder)?,
            Part::Growth => growth(folder)?,
            Part::Schemas => schemas(folder)?,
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
    let checks = sessions
        .iter()
        .map(|(name, workspace, _)| Program::coder_ls(name, &["check"]).at(workspace));
    commands::print_table(&checks.collect_vec())?;

    let callers = generate::repository(folder, 200)?;
    sessions.push(("A module that 200 templates call".into(), callers, generate::SHARED_MODULE));
    let servers = sessions.iter().map(|(name, workspace, file)| {
        (Program::coder_ls(name, &[]).at(workspace), Path::new(file))
    });
    editing::print_table(&servers.collect_vec())
}

fn extremes(folder: &Path) -> anyhow::Result<()> {
    let workspaces = [
        ("100,000 pairs in one rule, Coder's limit", generate::product(folder, 400, 250)?),
        ("A chain of 50,000 scripts", generate::chain(folder, 50_000)?),
        ("1,000 blocks that refer to each other", generate::references(folder, 1000)?),
        ("10,000 blocks that refer to each other", generate::references(folder, 10_000)?),
    ];
    let mut checks =
        Vec::from(workspaces.map(|(name, path)| Program::coder_ls(name, &["check"]).at(&path)));
    for megabytes in [2, 200] {
        let name = format!("A plan of {megabytes} MB with one script");
        // Unlike the setting, the flag makes a refused plan end the benchmark.
        let check = Program::coder_ls(&name, &["check", "--plan", "../plan.json"]);
        checks.push(check.at(&generate::planned(folder, megabytes)?));
    }
    commands::print_table(&checks)
}

fn growth(folder: &Path) -> anyhow::Result<()> {
    type Generator = fn(&Path, usize) -> std::io::Result<PathBuf>;

    let inputs: [(usize, &str, Generator); 7] = [
        (90, "options from a YAML file", generate::yaml_options),
        (500, "errors in a one-line `.tf.json`", generate::errors_in_one_line),
        (2000, "tfvars entries", generate::variable_entries),
        (1000, "ignore comments", generate::ignore_comments),
        (30, "test files beside a module", generate::test_files),
        (100, "sync units in one script", generate::sync_units),
        (200, "pairs of faulty lines in one script", generate::faulty_lines),
    ];
    let check = |name: &str, path: PathBuf| Program::coder_ls(name, &["check"]).at(&path);
    let mut checks = Vec::new();
    for ((small, what, generate), factor) in inputs.into_iter().cartesian_product([1, 10]) {
        checks
            .push(check(&format!("{} {what}", small * factor), generate(folder, small * factor)?));
    }
    for count in [200, 2000] {
        let json =
            Program::coder_ls(&format!("{count} fixes as JSON"), &["check", "--format", "json"]);
        checks.push(json.at(&generate::fixable_findings(folder, count)?));
        let json = Program::coder_ls(
            &format!("{count} pairs of faulty lines as JSON"),
            &["check", "--format", "json"],
        );
        checks.push(json.at(&generate::faulty_lines(folder, count)?));
    }
    let mut monorepos = Vec::new();
    for count in [10, 100_000] {
        let (name, path) =
            (format!("among {count} files in Git"), generate::in_monorepo(folder, count)?);
        for arguments in
            [&["check"][..], &["check", "--since", "HEAD"], &["diff", "--against", "HEAD"]]
        {
            let name = format!("`{}` {name}", arguments.join(" "));
            checks.push(Program::coder_ls(&name, arguments).at(&path));
        }
        monorepos.push((format!("A template {name}"), path));
    }
    for name in ["terraform.tfvars", "terraform.tfvars.json"] {
        let template = generate::huge_variable(folder, name, 15)?;
        checks.push(check(&format!("A `{name}` of 15 MiB"), template));
    }
    checks.push(check("20000 apps and 300 options", generate::choices(folder, 20_000, 300)?));
    commands::print_table(&checks)?;

    let server = |name: String, path: PathBuf| {
        (Program::coder_ls(&name, &[]).at(&path), Path::new("main.tf"))
    };
    let (mut typed, mut ordered) = (Vec::new(), Vec::new());
    for (selectors, count) in [(50, 100), (500, 316)] {
        typed.push(server(
            format!("{selectors} misspelt selectors"),
            generate::misspelt_selectors(folder, selectors)?,
        ));
        ordered.push(server(
            format!("{} pairs", count * count),
            generate::product(folder, count, count)?,
        ));
    }
    typed.extend(monorepos.into_iter().map(|(name, path)| server(name, path)));
    editing::print_table(&typed)?;
    editing::print_order_table(&ordered)
}

fn schemas(folder: &Path) -> anyhow::Result<()> {
    let engine = provider::engine(folder)?;
    let get = ["get", "--providers", "--engine-path", engine.to_str().context("--keep")?];
    let mut sessions = Vec::new();
    for (name, types, is_cached) in [
        ("No schema", provider::COMMON_TYPES, false),
        ("With the schema", provider::COMMON_TYPES, true),
        ("With the schema, and its largest type in use", provider::ALL_TYPES, true),
    ] {
        let template =
            provider::template(folder.join(format!("schema-{}", sessions.len())), types)?;
        if is_cached {
            let run = Program::coder_ls(name, &get).at(&template).command().output()?;
            ensure!(run.status.success(), "coder-ls could not cache the schema");
        }
        sessions.push((Program::coder_ls(name, &[]).at(&template), Path::new("main.tf")));
    }
    editing::print_table(&sessions)
}
