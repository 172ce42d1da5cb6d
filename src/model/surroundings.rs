//! All that lies outside a called module, and has a say in whether its text has a fault.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use smol_str::SmolStr;

use super::Module;
use crate::{engine::Dialect, schema::ProviderSchema};

#[derive(Debug, PartialEq)]
pub(crate) struct Surroundings {
    pub(crate) dialect: Dialect,
    /// The providers that the module uses, in the order of their first use.
    pub(crate) providers: Vec<UsedProvider>,
    /// For each of its calls, the module if that is loaded.
    pub(crate) callees: Vec<Option<Identity<Module>>>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct UsedProvider {
    pub(crate) source: SmolStr,
    pub(crate) is_locked: bool,
    pub(crate) schema: Option<Identity<ProviderSchema>>,
}

/// Tells one value from all others, without keeping it alive.
#[derive(derive_more::Debug)]
pub(crate) struct Identity<T>(#[debug(skip)] Weak<T>);

impl<T> Identity<T> {
    pub(crate) fn of(value: &Arc<T>) -> Identity<T> {
        Identity(Arc::downgrade(value))
    }
}

impl<T> PartialEq for Identity<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0.ptr_eq(&other.0)
    }
}

/// The surroundings in which a module's text was last found to have no fault.
#[derive(Debug, Default)]
pub(crate) struct Soundness(Mutex<Option<Surroundings>>);

impl Soundness {
    pub(crate) fn holds_in(&self, surroundings: &Surroundings) -> bool {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).as_ref() == Some(surroundings)
    }

    pub(crate) fn record(&self, surroundings: Surroundings) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(surroundings);
    }
}
