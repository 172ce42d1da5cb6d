//! `coder-ls fmt`.

use std::{
    collections::BTreeSet,
    io::{self, Read},
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, anyhow, bail, ensure};
use itertools::Itertools;
use rayon::prelude::*;

use super::{
    Verdict,
    inputs::folder_of,
    print,
    report::{counted, shown_path},
    rewrites,
};
use crate::{
    ide,
    model::{File, MAX_FILE_SIZE, ReadError, is_formattable},
    text::{Source, printable},
    workspace::{FileId, Rewrite, Workspace, edited_bytes, is_downloaded, read_file, real_path},
};

const STANDARD_INPUT: &str = "-";

#[derive(clap::Args)]
pub(super) struct Args {
    /// Folders to search, files, or `-` for standard input
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// List the files that would change, write nothing, and fail if there are any
    #[arg(long)]
    check: bool,
    /// Do the same as `--check`, but show the changes
    #[arg(long)]
    diff: bool,
}

pub(super) fn run(args: Args) -> anyhow::Result<Verdict> {
    if args.paths.iter().any(|it| it == Path::new(STANDARD_INPUT)) {
        ensure!(args.paths.len() == 1, "`-` stands for standard input, and takes no other path");
        return args.format_standard_input();
    }
    let format = |path: &PathBuf| {
        let bytes = read_file(path).map_err(|it| anyhow!("`{}` {it}", shown_path(path)))?;
        let rewrite = formatted(path, bytes)?;
        if rewrite.old == rewrite.new {
            return Ok(None);
        }
        if args.writes() {
            rewrites::write(&real_path(path), &rewrite.old, &rewrite.new)
                .with_context(|| format!("cannot write `{}`", shown_path(path)))?;
        }
        Ok(Some(rewrite))
    };
    let results: Vec<anyhow::Result<_>> = files(&args.paths)?.par_iter().map(format).collect();
    let (changed, errors): (Vec<_>, Vec<_>) = results.into_iter().partition_result();
    let verdict = args.show(&changed.into_iter().flatten().collect_vec())?;
    errors.iter().for_each(|it| eprintln!("error: {}", printable(&format!("{it:#}"))));
    ensure!(errors.is_empty(), "{} could not be formatted", counted(errors.len(), "file"));
    Ok(verdict)
}

impl Args {
    fn writes(&self) -> bool {
        !self.check && !self.diff
    }

    fn format_standard_input(&self) -> anyhow::Result<Verdict> {
        let mut bytes = Vec::new();
        io::stdin().take(MAX_FILE_SIZE + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= MAX_FILE_SIZE, "standard input {}", ReadError::TooLarge);
        let rewrite = formatted(&dunce::canonicalize(".")?.join("<stdin>"), bytes)?;
        if self.writes() {
            rewrites::print_exactly(&rewrite.new)?;
            return Ok(Verdict::Passed);
        }
        Ok(self.show(Some(rewrite).filter(|it| it.old != it.new).as_slice())?)
    }

    fn show(&self, changed: &[Rewrite]) -> io::Result<Verdict> {
        for rewrite in changed {
            match self.diff {
                true => rewrites::print_exactly(&rewrites::unified_diff(rewrite))?,
                false => print(&(printable(&shown_path(&rewrite.path)) + "\n"))?,
            }
        }
        Ok(if self.writes() || changed.is_empty() { Verdict::Passed } else { Verdict::Failed })
    }
}

/// Returns each file once, however many names it has.
fn files(paths: &[PathBuf]) -> anyhow::Result<Vec<PathBuf>> {
    let tops: Vec<_> = paths.iter().map(|it| folder_of(it)).try_collect()?;
    let searched = paths.iter().zip(&tops).filter(|(path, _)| path.is_dir());
    let folders = searched.map(|(_, top)| top.clone()).collect();
    let workspace = Workspace { disk: Arc::default(), folders, settings: Arc::default() };
    let mut files = BTreeSet::new();
    for (path, top) in paths.iter().zip(&tops) {
        if path.is_dir() {
            let found = workspace.formattable_files(top);
            ensure!(
                !found.is_empty(),
                "there are no files to format under `{}`, apart from any that are excluded, ignored or behind a link",
                path.display()
            );
            files.extend(found);
        } else if is_formattable(path) {
            files.extend(path.file_name().map(|name| top.join(name)));
        } else {
            bail!("`{}` is no Terraform or OpenTofu file in the native syntax", path.display());
        }
    }
    let own = files.into_iter().filter(|it| {
        let is_own = !is_downloaded(&real_path(it));
        if !is_own {
            eprintln!(
                "warning: `{}` is downloaded, and stays as it is",
                printable(&shown_path(it))
            );
        }
        is_own
    });
    Ok(own
        .sorted_by_cached_key(|it| it.is_symlink())
        .unique_by(|it| FileId::of(it))
        .sorted()
        .collect())
}

fn formatted(path: &Path, old: Vec<u8>) -> anyhow::Result<Rewrite> {
    let file = File::parse(Source::from_bytes(path, old.clone()));
    if let Some(error) = file.parse.errors.first() {
        let line = file.source.line_of(error.range.start()) + 1;
        bail!("{}:{line}: {}", shown_path(path), error.message);
    }
    let new = edited_bytes(&old, &ide::format(&file).unwrap_or_default()).with_context(|| {
        format!("`{}` would lose a byte that is not UTF-8; save it as UTF-8", shown_path(path))
    })?;
    Ok(Rewrite { path: path.to_owned(), old, new })
}
