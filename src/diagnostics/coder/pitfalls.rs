//! What passes the push and then misbehaves, a file per family of faults.

pub(in crate::diagnostics) mod comparisons;
pub(in crate::diagnostics) mod icons;
pub(in crate::diagnostics) mod persistence;
#[cfg(test)]
mod tests;
pub(in crate::diagnostics) mod unused_parameters;

use super::{Code, Fault, Report};
