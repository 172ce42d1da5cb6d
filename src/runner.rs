//! Runs the engine and asks registries, on request alone, and stores what they give.

mod commands;
mod complaints;
mod downloads;
mod installed;
mod invocation;
mod mirror;
mod process;
mod registry;

use std::{
    io,
    path::Path,
    time::{Duration, Instant},
};

pub(crate) use commands::{forget_plans, get_providers, import_plan, make_plan};
pub(crate) use downloads::{
    download_earlier_modules, download_from_registries, download_modules, lacks_modules,
};
pub(crate) use process::{GUARD_COMMAND, guard, is_running};
pub(crate) use registry::Registries;
#[cfg(fuzzing)]
pub(crate) use registry::invariants;

use crate::{diagnostics::Diagnostic, workspace::Analysis};

const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(600);

/// What the user can ask for. On success it returns a sentence for the user.
pub(crate) type Task = fn(&Analysis, &Registries, &Progress<'_>) -> Result<String, Failure>;

/// How a long run talks to whoever asked for it.
pub(crate) struct Progress<'a> {
    pub(crate) report: &'a (dyn Fn(&str) + Sync),
    pub(crate) is_cancelled: &'a (dyn Fn() -> bool + Sync),
}

impl Progress<'_> {
    /// Fails once the run is cancelled or out of time.
    fn may_go_on(
        &self,
        subject: &str,
        started: Instant,
        time_limit: Duration,
    ) -> Result<(), Failure> {
        if (self.is_cancelled)() {
            return Err(Failure::new("cancelled"));
        }
        if started.elapsed() > time_limit {
            return Err(Failure::new(format!(
                "{subject} was stopped at the time limit of {} s; `--timeout` or the setting \
                 `planTimeout` raises it",
                time_limit.as_secs()
            )));
        }
        Ok(())
    }
}

fn time_limit(analysis: &Analysis) -> Duration {
    analysis.settings.plan_timeout.map_or(DEFAULT_TIME_LIMIT, Duration::from_secs)
}

#[derive(Debug)]
pub(crate) struct Failure {
    /// The engine's own reason, where it gave one.
    pub(crate) message: String,
    /// The engine's errors that have a place in the user's files.
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl Failure {
    fn new(message: impl Into<String>) -> Failure {
        Failure { message: message.into(), diagnostics: Vec::new() }
    }

    fn no_cache_folder() -> Failure {
        Failure::new("there is no cache folder; set `HOME`")
    }

    fn cannot_write(cache: &Path, error: &io::Error) -> Failure {
        Failure::new(format!("cannot write the cache `{}`: {error}", cache.display()))
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Failure {
        Failure::new(error.to_string())
    }
}
