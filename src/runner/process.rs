//! Runs the engine so that neither a process nor a file outlives the run.
//!
//! A process that is killed cannot clean up. So each run has a guard: a second coder-ls that owns
//! the scratch folder, is told which engine is running, and acts when its standard input closes.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    path::PathBuf,
    process::{Child, ChildStdout, Command, ExitStatus, Stdio},
    thread,
    time::{Duration, Instant},
};

use super::{Failure, Progress};

/// The hidden command that runs [`guard`].
pub(crate) const GUARD_COMMAND: &str = "guard-engine";
const POLL_INTERVAL: Duration = Duration::from_millis(20);
const MAX_ERROR_OUTPUT: u64 = 1 << 20;

/// Prints the path of a new scratch folder. Each line of input is the running engine's process
/// identifier, or empty when none runs.
pub(crate) fn guard() -> io::Result<()> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let scratch = builder.prefix("coder-ls-").tempdir()?;
    writeln!(io::stdout(), "{}", dunce::canonicalize(scratch.path())?.display())?;
    if let Some(Ok(engine)) = io::stdin().lines().map_while(Result::ok).last().map(|it| it.parse())
    {
        kill_all(engine);
        // A killed process may finish one more write.
        thread::sleep(5 * POLL_INTERVAL);
    }
    scratch.close()
}

pub(super) struct Supervisor<'a> {
    pub(super) run: &'a Progress<'a>,
    pub(super) scratch: PathBuf,
    guard: Child,
    started: Instant,
    time_limit: Duration,
}

pub(super) struct Finished<T> {
    pub(super) status: ExitStatus,
    pub(super) output: T,
    pub(super) error_output: String,
}

impl<'a> Supervisor<'a> {
    pub(super) fn start(run: &'a Progress<'a>, time_limit: Duration) -> io::Result<Supervisor<'a>> {
        let mut command = Command::new(own_program()?);
        command.arg(GUARD_COMMAND).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut guard = apart(command.stderr(Stdio::null())).spawn()?;
        let answer = BufReader::new(guard.stdout.take().expect("it is piped")).lines().next();
        let mut supervisor =
            Supervisor { run, scratch: PathBuf::new(), guard, started: Instant::now(), time_limit };
        let no_folder = || format!("no folder can be made in `{}`", std::env::temp_dir().display());
        supervisor.scratch = answer.ok_or_else(|| io::Error::other(no_folder()))??.into();
        Ok(supervisor)
    }

    /// Fails once the run is cancelled or out of time.
    pub(super) fn may_go_on(&self) -> Result<(), Failure> {
        self.run.may_go_on("the engine", self.started, self.time_limit)
    }

    /// `read` gets the standard output as it comes.
    pub(super) fn execute<T: Send>(
        &self,
        command: &mut Command,
        read: impl FnOnce(&mut ChildStdout) -> T + Send,
    ) -> Result<Finished<T>, Failure> {
        self.may_go_on()?;
        let program = PathBuf::from(command.get_program());
        let cannot_run =
            |error| Failure::new(format!("cannot run `{}`: {error}", program.display()));
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut engine = apart(command).spawn().map_err(cannot_run)?;
        self.tell_guard(&engine.id().to_string());
        let mut output = engine.stdout.take().expect("it is piped");
        let mut errors = engine.stderr.take().expect("it is piped");
        thread::scope(|scope| {
            let output = scope.spawn(move || drained(&mut output, read));
            let errors = scope.spawn(move || drained(&mut errors, |it| text_of(it)));
            let status = loop {
                match (engine.try_wait(), self.may_go_on()) {
                    (Err(error), _) => break Err(cannot_run(error)),
                    (_, Err(stop)) => break Err(stop),
                    (Ok(Some(status)), Ok(())) => break Ok(status),
                    (Ok(None), Ok(())) => thread::sleep(POLL_INTERVAL),
                }
            };
            // This is needed after success too, since what the engine left running would keep its
            // pipes open.
            kill_all(engine.id());
            let _ = engine.wait();
            self.tell_guard("");
            Ok(Finished {
                status: status?,
                output: output.join().expect("reading does not panic"),
                error_output: errors.join().expect("reading does not panic"),
            })
        })
    }

    fn tell_guard(&self, line: &str) {
        let mut input = self.guard.stdin.as_ref().expect("it is open until the drop");
        if let Err(error) = input.write_all(format!("{line}\n").as_bytes()) {
            tracing::warn!("the engine's guard is gone: {error}");
        }
    }
}

impl Drop for Supervisor<'_> {
    /// Waiting closes the guard's input.
    fn drop(&mut self) {
        let _ = self.guard.wait();
    }
}

fn drained<R: Read, T>(pipe: &mut R, read: impl FnOnce(&mut R) -> T) -> T {
    let result = read(pipe);
    let _ = io::copy(pipe, &mut io::sink());
    result
}

fn text_of(pipe: impl Read) -> String {
    let mut bytes = Vec::new();
    let _ = pipe.take(MAX_ERROR_OUTPUT).read_to_end(&mut bytes);
    String::from_utf8_lossy(&bytes).into_owned()
}

/// On Linux, the link still works after an upgrade has replaced the file under a running server.
fn own_program() -> io::Result<PathBuf> {
    if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { std::env::current_exe() }
}

/// Puts the command in a process group of its own, which the terminal's Ctrl-C does not reach.
fn apart(command: &mut Command) -> &mut Command {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    #[cfg(windows)]
    {
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        let flags = CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW;
        std::os::windows::process::CommandExt::creation_flags(command, flags);
    }
    command
}

/// Kills the engine with its providers and downloaders. It holds no state that a gentler end would
/// save.
#[cfg(unix)]
fn kill_all(engine: u32) {
    use rustix::process::{Pid, Signal, kill_process_group};

    // Signalling group 1 would reach every process.
    if let Some(group) = i32::try_from(engine).ok().filter(|it| *it > 1).and_then(Pid::from_raw) {
        let _ = kill_process_group(group, Signal::KILL);
    }
}

#[cfg(windows)]
fn kill_all(engine: u32) {
    let _ =
        apart(Command::new("taskkill").args(["/T", "/F", "/PID", &engine.to_string()])).output();
}

/// A process counts as running unless the system says that there is none.
#[cfg(unix)]
pub(crate) fn is_running(process: u32) -> bool {
    use rustix::process::{Pid, test_kill_process};

    let process = i32::try_from(process).ok().and_then(Pid::from_raw);
    process.is_some_and(|it| test_kill_process(it) != Err(rustix::io::Errno::SRCH))
}

#[cfg(windows)]
pub(crate) fn is_running(process: u32) -> bool {
    let mut command = Command::new("tasklist");
    command.args(["/NH", "/FO", "CSV", "/FI", &format!("PID eq {process}")]);
    let listing = apart(&mut command).output().ok().filter(|it| it.status.success());
    listing.is_none_or(|it| String::from_utf8_lossy(&it.stdout).contains(&format!("\"{process}\"")))
}
