//! Runs the engine, on request alone, and stores what it finds.

mod commands;
mod complaints;
mod installed;
mod invocation;
mod mirror;
mod process;

pub(crate) use commands::{download_modules, forget_plans, get_providers, import_plan, make_plan};
pub(crate) use process::{GUARD_COMMAND, guard, is_running};

use crate::{diagnostics::Diagnostic, workspace::Analysis};

/// A run of the engine. On success it returns a sentence for the user.
pub(crate) type Task = fn(&Analysis, &Progress<'_>) -> Result<String, Failure>;

/// How a long run talks to whoever asked for it.
pub(crate) struct Progress<'a> {
    pub(crate) report: &'a (dyn Fn(&str) + Sync),
    pub(crate) is_cancelled: &'a (dyn Fn() -> bool + Sync),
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
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Failure {
        Failure::new(error.to_string())
    }
}
