//! The Language Server Protocol, on standard input and output.
//!
//! One thread takes the messages in their order and applies edits at once. Requests are answered
//! on other threads, and one task publishes diagnostics. Nothing is decided here: `workspace` and
//! `ide` do that, in bytes and paths, and this layer speaks in columns and URIs.

mod capabilities;
mod commands;
mod configuration;
mod convert;
mod documents;
mod downloads;
mod editing;
mod frames;
mod handlers;
mod layout;
mod navigation;
mod overview;
mod publish;
mod session;
mod status;
mod transport;

use std::{process::ExitCode, thread};

use rayon::ThreadPoolBuilder;

use crate::workspace::STACK_SIZE;

/// Requests beyond these wait their turn.
const MAX_REQUEST_THREADS: usize = 16;

/// A late pass has no more parts that run side by side.
const MAX_LATE_THREADS: usize = 4;

/// A late pass starts just as the editor is told of the quick one, and may take every core. At equal
/// priority, the message would often wait some milliseconds for its turn.
pub(crate) fn for_late_passes(pool: ThreadPoolBuilder) -> ThreadPoolBuilder {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    pool.num_threads(cores.min(MAX_LATE_THREADS)).start_handler(|_| {
        // On other systems this would lower the whole process.
        #[cfg(target_os = "linux")]
        rustix::process::nice(10).ok();
    })
}

pub(crate) fn serve(client_process: Option<u32>) -> ExitCode {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .thread_stack_size(STACK_SIZE)
        .max_blocking_threads(MAX_REQUEST_THREADS)
        .build()
        .expect("a runtime without an I/O driver needs nothing from the system");
    let status = runtime.block_on(transport::run(client_process));
    runtime.shutdown_background();
    status
}
