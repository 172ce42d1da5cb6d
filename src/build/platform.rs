//! What the language leaves to whoever runs the engine, and to the providers.

use std::sync::Arc;

use super::{AttributeLookup, Configuration, Instance, NodeId};
use crate::{
    certainty::{InputOrigin, Known, Reason},
    eval::Value,
    schema::BlockSchema,
};

/// A value of the platform that is the same through whichever block it is read.
pub(crate) struct Symbol {
    pub(crate) name: String,
    pub(crate) max_length: Option<usize>,
    pub(crate) is_lower_case: bool,
}

/// The default methods describe an engine that is run by hand.
pub(crate) trait Platform {
    /// Whether the top module stands for one that an unknown caller calls.
    fn has_unknown_caller(&self) -> bool {
        false
    }

    /// Whether the engine only validates: it takes each block once, and knows no variable and no
    /// attribute.
    fn is_validating(&self) -> bool {
        false
    }

    /// Whether this is the form's evaluator. It keeps the type that a value is written in, and
    /// makes one instance of a block whose `count` or `for_each` it cannot evaluate.
    fn is_form(&self) -> bool {
        false
    }

    /// Why a function of the engines gives no value in a module.
    fn lacks_function(&self, _name: &str, _module: NodeId) -> Option<Reason> {
        None
    }

    /// Why the platform has none of the modules that the engine downloads.
    fn lacks_downloads(&self) -> Option<Reason> {
        None
    }

    /// Whether the platform gives this attribute even under a provider release that has dropped it.
    fn has_former_attribute(&self, _instance: &Instance, _name: &str) -> bool {
        false
    }

    /// Returns the symbol that an attribute stands for in a [`Meaning`](super::Meaning), if any.
    fn symbol(&self, _instance: &Instance, _name: &str) -> Option<Symbol> {
        None
    }

    /// Whether the root's variables all arrive as `-var` text.
    fn passes_variables_as_text(&self) -> bool {
        false
    }

    /// The text that the platform passes for a root variable. It overrides all that the files set.
    fn variable(&self, _name: &str) -> Option<(Known<Arc<str>>, InputOrigin)> {
        None
    }

    /// `terraform.workspace`, where it is always the same.
    fn workspace_name(&self) -> Option<&'static str> {
        None
    }

    /// Whether the engine gets what the disk has at a path, as seen from the root.
    fn presence(&self, _configuration: &Configuration, _path: &str) -> Presence {
        Presence::AsOnDisk
    }

    /// Whether the rest of a block with this schema still counts when one of its names is misspelt.
    fn reads_name_by_name(&self, _block: &BlockSchema) -> bool {
        false
    }

    /// Returns an attribute's value, or `None` if the platform does not know the resource's
    /// provider.
    fn attribute(&self, _lookup: &AttributeLookup<'_>) -> Option<Known<Value>> {
        None
    }
}

pub(crate) enum Presence {
    AsOnDisk,
    Absent,
    /// The engine may not get the file. The string is a clause about the path that says why.
    Doubtful(String),
}

pub(super) struct Bare;

impl Platform for Bare {}
