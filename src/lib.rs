//! A language server and checker for Coder's Terraform and OpenTofu templates.
//!
//! `docs/architecture.md` is the map. The library's only public item is the program's entry point.

mod address;
mod analysis;
mod certainty;
mod cli;
mod diagnostics;
mod engine;
mod eval;
#[cfg(test)]
mod fixture;
#[cfg(fuzzing)]
pub mod fuzzing;
mod ide;
mod model;
mod order;
mod plan;
mod schema;
mod server;
mod syntax;
mod text;
mod workspace;

pub use cli::run;
