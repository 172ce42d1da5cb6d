//! What the engines refuse, whoever runs them.

pub(super) mod assertions;
pub(super) mod components;
pub(super) mod evaluation;
pub(super) mod files;
mod missing;
pub(super) mod moves;
pub(super) mod providers;
pub(super) mod references;
pub(super) mod repetition;
pub(super) mod schema;
pub(super) mod templates;

use super::{Code, Edit, Fault, Fix, Report, Severity};

#[cfg(test)]
pub(super) mod tests;
