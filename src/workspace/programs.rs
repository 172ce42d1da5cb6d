//! Finds the user's programs, and runs ShellCheck. Only a flag or the editor can ask for that.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use super::Analysis;
use crate::diagnostics::{self, Diagnostic};

const TIME_LIMIT: Duration = Duration::from_secs(60);
const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// A relative folder in `PATH` would let a file in the repository be the program.
pub(crate) fn find_program(name: &Path) -> Option<PathBuf> {
    let folders = env::var_os("PATH").unwrap_or_default();
    let folders = env::join_paths(env::split_paths(&folders).filter(|it| it.is_absolute())).ok();
    which::which_in_global(name, folders).ok()?.next()
}

pub(crate) fn find_shellcheck() -> Result<PathBuf, String> {
    find_program(Path::new("shellcheck")).ok_or_else(|| {
        "cannot find `shellcheck` on PATH; install it, or stop asking for it".to_owned()
    })
}

impl Analysis {
    pub(crate) fn shellcheck(
        &self,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<Vec<Diagnostic>, String> {
        let run = |scripts: &[String]| {
            let program = find_shellcheck()?;
            run_shellcheck(&program, scripts, is_cancelled)
                .map_err(|error| format!("`{}` failed: {error}", program.display()))
        };
        Ok(self.rated(&self.root, diagnostics::check_with_shellcheck(&self.root, run)?))
    }
}

/// ShellCheck runs in a folder of its own, so it reads the user's settings and not the
/// repository's.
fn run_shellcheck(
    program: &Path,
    scripts: &[String],
    is_cancelled: &dyn Fn() -> bool,
) -> anyhow::Result<Vec<u8>> {
    let scratch = tempfile::tempdir()?;
    let mut command = Command::new(program);
    command.current_dir(&scratch).arg("--format=json1").stdin(Stdio::null());
    for (index, script) in scripts.iter().enumerate() {
        fs::write(scratch.path().join(index.to_string()), script)?;
        command.arg(index.to_string());
    }
    let (output, errors) = (scratch.path().join("output"), scratch.path().join("errors"));
    let mut child =
        command.stdout(fs::File::create(&output)?).stderr(fs::File::create(&errors)?).spawn()?;
    let started = Instant::now();
    let status = loop {
        match child.try_wait()? {
            Some(status) => break status,
            None if is_cancelled() || started.elapsed() > TIME_LIMIT => {
                child.kill().and_then(|()| child.wait())?;
                anyhow::bail!("it was stopped after {} s", started.elapsed().as_secs());
            }
            None => thread::sleep(POLL_INTERVAL),
        }
    };
    // ShellCheck exits with 1 when it has findings.
    anyhow::ensure!(
        matches!(status.code(), Some(0 | 1)),
        "{status}\n{}",
        String::from_utf8_lossy(&fs::read(errors)?).trim()
    );
    Ok(fs::read(output)?)
}
