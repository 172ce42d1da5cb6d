//! The top-level blocks that declare no name.

use std::sync::Arc;

use super::Reference;
use super::{
    FunctionCall,
    reference_walk::{Uses, uses_in_block},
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
    Settings,
}

impl Statement {
    pub(super) fn of(block: &Arc<Block>) -> Option<Statement> {
        let kind = match block.kind.text.as_str() {
            "action" => StatementKind::Action,
            "check" => StatementKind::Check,
            "import" => StatementKind::Import,
            "moved" => StatementKind::Moved(endpoint(block, "from").zip(endpoint(block, "to"))),
            "removed" => {
                StatementKind::Removed { from: endpoint(block, "from"), destroys: destroys(block) }
            }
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

fn endpoint(block: &Block, side: &str) -> Option<InstanceAddress> {
    let ExprKind::Variable { root, steps } = &block.body.attribute(side)?.value.kind else {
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
