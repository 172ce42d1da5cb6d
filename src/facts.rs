//! A plan's JSON, the facts in it, and whether they still hold. Nothing here does I/O.
//!
//! `json` reduces a plan to a `record`. `fingerprint` hashes what each fact in it could depend on,
//! and `freshness` keeps the facts whose hash still fits.

mod entry;
pub(crate) mod fingerprint;
mod freshness;
pub(crate) mod json;
mod record;
mod secrets;
mod supplied;

pub(crate) use entry::{CacheEntry, hash_of_inputs, with_cached};
pub(crate) use secrets::Secrets;
pub(crate) use supplied::{check_fit, declared, with_plan};
