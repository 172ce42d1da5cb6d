//! Drives the real program over standard input and output, as an editor does.

#[cfg(unix)]
mod commands;
mod diagnostics;
mod disks;
mod editor;
mod features;
mod history;
mod layout;
mod model;
mod project;
mod protocol;
#[cfg(unix)]
mod scripts;
#[cfg(target_os = "linux")]
mod soak;
#[cfg(unix)]
mod trust;
