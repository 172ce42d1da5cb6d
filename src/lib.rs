//! A language server and checker for Coder's Terraform and OpenTofu templates.
//!
//! `docs/architecture.md` is the map. The library's only public item is the program's entry point.

mod address;
mod build;
mod certainty;
mod cli;
mod coder;
mod diagnostics;
mod diff;
mod engine;
mod eval;
#[cfg(test)]
mod fixture;
#[cfg(fuzzing)]
pub mod fuzzing;
mod ide;
mod model;

mod facts;
mod runner;
mod schema;
mod search;
mod server;
mod shell;
mod syntax;
mod text;
mod workspace;

pub use cli::run;
