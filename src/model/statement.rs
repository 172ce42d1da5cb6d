//! The top-level blocks that declare no name.

use std::sync::Arc;

use super::{
    FileKind, FunctionCall, Reference,
    reference_walk::{Uses, uses_in_block},
    schema_of,
};
use crate::{
    address::{InstanceAddress, InstanceKey},
    syntax::{Block, ExprKind, Step},
};

#[derive(Debug)]
pub(crate) struct Statement {
    pub(crate) kind: StatementKind,
    pub(crate) block: Arc<Block>,
    pub(crate) references: Vec<Reference>,
    pub(crate) calls: Vec<FunctionCall>,
}

/// Addresses are relative to the module, and `None` where they are not written out.
#[derive(Debug)]
pub(crate) enum StatementKind {
    Action,
    Check,
    Import,
    Moved(Option<(InstanceAddress, InstanceAddress)>),
    /// Where `destroys` is not set, Terraform destroys and OpenTofu forgets.
    Removed {
        from: Option<InstanceAddress>,
        destroys: Option<bool>,
    },
    /// A `terraform` block, or one that sets up a test's providers.
    Settings,
}

impl Statement {
    pub(super) fn of(block: &Arc<Block>) -> Option<Statement> {
        let is_of_test = || FileKind::of(block.span.path()) == Some(FileKind::Test);
        let kind = match block.kind.text.as_str() {
            _ if schema_of(block).is_none() => return None,
            "provider" | "mock_provider" if block.labels.len() == 1 && is_of_test() => {
                StatementKind::Settings
            }
            "override_resource" | "override_data" | "override_module" => StatementKind::Settings,
            "action" => StatementKind::Action,
            "check" => StatementKind::Check,
            "import" => StatementKind::Import,
            "moved" => StatementKind::Moved(address_in(block, "from").zip(address_in(block, "to"))),
            "removed" => StatementKind::Removed {
                from: address_in(block, "from"),
                destroys: destroys(block),
            },
            "terraform" => StatementKind::Settings,
            _ => return None,
        };
        let Uses { references, calls, .. } = uses_in_block(block);
        Some(Statement { kind, block: Arc::clone(block), references, calls })
    }
}

fn destroys(removed: &Block) -> Option<bool> {
    let mut settings = removed.body.blocks_of("lifecycle");
    let destroy = settings.find_map(|it| it.body.attribute("destroy"));
    destroy.map(|it| matches!(it.value.kind, ExprKind::Bool(true)))
}

/// The value of an argument such as `from`, where it is an address that is written out.
pub(crate) fn address_in(block: &Block, argument: &str) -> Option<InstanceAddress> {
    let ExprKind::Variable { root, steps } = &block.body.attribute(argument)?.value.kind else {
        return None;
    };
    let mut text = root.text.to_string();
    for step in steps {
        text += &match step {
            Step::Attribute(name) => format!(".{}", name.text),
            Step::Index { key, .. } => match &key.kind {
                ExprKind::Number(index) => format!("[{index}]"),
                _ => InstanceKey::Name((*key.as_string()?.value).into()).to_string(),
            },
            Step::Splat { .. } => return None,
        };
    }
    InstanceAddress::parse(&text).ok()
}
