//! The Language Server Protocol, on standard input and output.

use std::process::ExitCode;

pub(crate) fn serve() -> ExitCode {
    todo!()
}
