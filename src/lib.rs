//! A language server and checker for Coder's Terraform and OpenTofu templates.
//!
//! `docs/architecture.md` is the map. The library's only public item is the program's entry point.

mod address;
mod certainty;
mod engine;
mod eval;
mod syntax;
mod text;
