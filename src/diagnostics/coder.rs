//! What Coder refuses, or reads differently from what the author meant.

mod chains;
pub(super) mod choices;
pub(super) mod depends_on;
mod fixes;
pub(super) mod form;
pub(super) mod inputs;
pub(super) mod modules;
pub(super) mod ordering;
pub(super) mod pitfalls;
pub(super) mod provider_version;
pub(super) mod push;
mod rule_fixes;
mod rule_schema;
pub(super) mod scripts;
mod selectors;
pub(super) mod sync;
pub(super) mod uncompared;

pub(crate) use push::is_slug;

use super::{Code, Diagnostic, Edit, Fault, Fix, Report, Severity, diagnostic::MAX_RELATED};
