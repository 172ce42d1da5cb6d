//! The two programs whose behaviour the analysis follows.

use derive_more::Display;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Display)]
pub(crate) enum Engine {
    Terraform,
    #[display("OpenTofu")]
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

    /// Coder runs Terraform unless it is given another program.
    pub(crate) fn default_registry(self) -> &'static str {
        match self {
            Dialect::Only(Engine::Tofu) => "registry.opentofu.org",
            Dialect::Only(Engine::Terraform) | Dialect::Either => "registry.terraform.io",
        }
    }
}
