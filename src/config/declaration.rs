//! One named thing in a module.

use std::{fmt, sync::Arc};

use smol_str::SmolStr;

use super::Reference;
use crate::{
    address::{ResourceAddress, ResourceMode},
    syntax::{Attribute, Block},
    text::Span,
};

/// The arguments of a `module` block that set no variable.
pub(crate) const CALL_ARGUMENTS: [&str; 7] = [
    "source",
    "version",
    "count",
    "for_each",
    "depends_on",
    "providers",
    "ignore_nested_deprecations",
];

/// What tells a declaration from the others of its module. Prints as its address.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Name {
    Variable(SmolStr),
    Local(SmolStr),
    Output(SmolStr),
    Call(SmolStr),
    Resource(ResourceAddress),
    Provider { name: SmolStr, alias: Option<SmolStr> },
}

impl Name {
    pub(crate) fn resource(mode: ResourceMode, type_name: &str, name: &str) -> Name {
        Name::Resource(ResourceAddress { mode, type_name: type_name.into(), name: name.into() })
    }

    pub(crate) fn script(name: &str) -> Name {
        Name::resource(ResourceMode::Managed, "coder_script", name)
    }

    /// The name that a block declares, if it declares exactly one.
    pub(crate) fn of_block(block: &Block) -> Option<Name> {
        let resource = |mode| Name::resource(mode, &block.labels[0].text, &block.labels[1].text);
        Some(match (block.kind.text.as_str(), &block.labels[..]) {
            ("variable", [name]) => Name::Variable(name.text.clone()),
            ("output", [name]) => Name::Output(name.text.clone()),
            ("module", [name]) => Name::Call(name.text.clone()),
            ("resource", [_, _]) => resource(ResourceMode::Managed),
            ("data", [_, _]) => resource(ResourceMode::Data),
            ("ephemeral", [_, _]) => resource(ResourceMode::Ephemeral),
            ("provider", [name]) => {
                let alias = match block.body.attribute("alias") {
                    Some(alias) => Some(SmolStr::new(&alias.value.as_string()?.value)),
                    None if block.body.is_damaged => return None,
                    None => None,
                };
                Name::Provider { name: name.text.clone(), alias }
            }
            _ => return None,
        })
    }

    /// The part that the author chose.
    pub(crate) fn label(&self) -> &SmolStr {
        match self {
            Name::Variable(name) | Name::Local(name) | Name::Output(name) | Name::Call(name) => {
                name
            }
            Name::Resource(address) => &address.name,
            Name::Provider { name, alias } => alias.as_ref().unwrap_or(name),
        }
    }

    pub(crate) fn as_resource(&self) -> Option<&ResourceAddress> {
        match self {
            Name::Resource(address) => Some(address),
            _ => None,
        }
    }

    pub(crate) fn is_resource(&self, mode: ResourceMode, type_name: &str) -> bool {
        self.as_resource().is_some_and(|it| it.mode == mode && it.type_name == type_name)
    }

    pub(crate) fn is_script(&self) -> bool {
        self.is_resource(ResourceMode::Managed, "coder_script")
    }

    pub(crate) fn is_script_order(&self) -> bool {
        self.is_resource(ResourceMode::Data, "coder_script_order")
    }

    pub(crate) fn is_coder_block(&self) -> bool {
        self.as_resource().is_some_and(|address| address.type_name.starts_with("coder_"))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Name::Variable(name) => write!(f, "var.{name}"),
            Name::Local(name) => write!(f, "local.{name}"),
            Name::Output(name) => write!(f, "output.{name}"),
            Name::Call(name) => write!(f, "module.{name}"),
            Name::Resource(address) => address.fmt(f),
            Name::Provider { name, alias: None } => write!(f, "provider.{name}"),
            Name::Provider { name, alias: Some(alias) } => write!(f, "provider.{name}.{alias}"),
        }
    }
}

/// A declaration's position in its module's list.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct DeclarationId(pub(crate) usize);

#[derive(Debug)]
pub(crate) struct Declaration {
    pub(crate) id: DeclarationId,
    pub(crate) name: Name,
    /// With override files merged in.
    pub(crate) definition: Definition,
    /// Those of `definition`. What an override replaced refers to nothing.
    pub(crate) references: Vec<Reference>,
    /// The name of a second declaration, which leaves open which of the two is meant.
    pub(crate) duplicate: Option<Span>,
    /// The `check` block that this data source is scoped to.
    pub(crate) check: Option<Arc<Block>>,
}

#[derive(Debug, Clone)]
pub(crate) enum Definition {
    Block(Arc<Block>),
    Local(Arc<Attribute>),
}

impl Definition {
    pub(crate) fn span(&self) -> &Span {
        match self {
            Definition::Block(block) => &block.span,
            Definition::Local(attribute) => &attribute.span,
        }
    }

    pub(crate) fn name_span(&self) -> Span {
        match self {
            Definition::Block(block) => block.name_span(),
            Definition::Local(attribute) => attribute.name_span(),
        }
    }
}

impl Declaration {
    pub(crate) fn block(&self) -> Option<&Arc<Block>> {
        match &self.definition {
            Definition::Block(block) => Some(block),
            Definition::Local(_) => None,
        }
    }

    pub(crate) fn argument(&self, name: &str) -> Option<&Arc<Attribute>> {
        self.block()?.body.attribute(name)
    }

    pub(crate) fn name_span(&self) -> Span {
        self.definition.name_span()
    }

    /// Whether it is a variable that certainly has no default.
    pub(crate) fn is_required_variable(&self) -> bool {
        matches!(self.name, Name::Variable(_))
            && self.duplicate.is_none()
            && self.block().is_some_and(|it| !it.body.is_damaged)
            && self.argument("default").is_none()
    }

    /// OpenTofu's `lifecycle { enabled = … }`.
    pub(crate) fn enabled_argument(&self) -> Option<&Arc<Attribute>> {
        self.block()?.body.blocks_of("lifecycle").find_map(|it| it.body.attribute("enabled"))
    }
}
