//! The two programs whose behaviour the analysis follows.

use std::fmt;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Engine {
    Terraform,
    Tofu,
}

impl Engine {
    pub(crate) fn program(self) -> &'static str {
        match self {
            Engine::Terraform => "terraform",
            Engine::Tofu => "tofu",
        }
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Engine::Terraform => "Terraform",
            Engine::Tofu => "OpenTofu",
        })
    }
}

/// Whose rules apply to a root.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Dialect {
    Only(Engine),
    /// Nothing tells which engine will run, so only what holds for both is certain.
    Either,
}

impl Dialect {
    /// Whether `engine` may be the one that runs.
    pub(crate) fn allows(self, engine: Engine) -> bool {
        self == Dialect::Either || self == Dialect::Only(engine)
    }
}
