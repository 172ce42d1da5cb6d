//! What a block may hold, as data: the language's own blocks, and those of Coder's provider.
//!
//! Both have one shape. Neither is complete, so a name that is not listed is not thereby a fault.

mod coder;
mod language;

pub(crate) use coder::{CoderType, ParameterType, order_rule};
pub(crate) use language::{configuration_file, provider_block, test_file, variables_file};

use crate::eval::{Type, Value};

#[derive(Clone, Default)]
pub(crate) struct BlockSchema {
    pub(crate) name: &'static str,
    pub(crate) labels: usize,
    pub(crate) arguments: Vec<ArgumentSchema>,
    pub(crate) blocks: Vec<BlockSchema>,
    pub(crate) others: Others,
}

/// What the names that a block does not list are.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Others {
    #[default]
    Values,
    /// In JSON their strings are plain text.
    Constants,
    /// A provider's arguments and blocks, so `dynamic` has its meaning.
    OfProvider,
}

#[derive(Clone)]
pub(crate) struct ArgumentSchema {
    pub(crate) name: &'static str,
    /// `None` for a keyword or a type, which refers to nothing.
    pub(crate) usage: Option<Usage>,
    /// In JSON its strings are plain text.
    pub(crate) is_constant: bool,
    pub(crate) ty: Type,
    pub(crate) supplier: Supplier,
    /// `None` where it is null.
    pub(crate) default: Option<Value>,
    pub(crate) is_sensitive: bool,
    pub(crate) restriction: Option<Restriction>,
    pub(crate) description: &'static str,
}

/// What a reference in an argument is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Usage {
    Value,
    /// In `depends_on` or `replace_triggered_by`.
    Dependency,
    /// In `provider` or `providers`.
    Provider,
    /// In `moved`, `removed` or `import`: what it names need not be declared.
    Address,
}

/// Where an attribute's value comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Supplier {
    Author,
    Apply,
    Workspace,
}

/// What the provider refuses of a value that has the right type.
#[derive(Clone, Copy)]
pub(crate) enum Restriction {
    Slug,
    EnvName,
    MaxBytes(usize),
    AtLeast(i64),
    OneOf(&'static [&'static str]),
}

impl BlockSchema {
    pub(crate) fn argument(&self, name: &str) -> Option<&ArgumentSchema> {
        self.arguments.iter().find(|it| it.name == name)
    }

    pub(crate) fn block(&self, name: &str) -> Option<&BlockSchema> {
        let is_dynamic = self.others == Others::OfProvider && name == "dynamic";
        self.blocks.iter().find(|it| it.name == name).or(is_dynamic.then(language::dynamic))
    }

    pub(crate) fn argument_names(&self) -> impl Iterator<Item = &'static str> {
        self.arguments.iter().map(|it| it.name)
    }

    pub(crate) fn lists(&self, name: &str) -> bool {
        self.argument(name).is_some() || self.blocks.iter().any(|it| it.name == name)
    }

    fn labelled(self, labels: usize) -> BlockSchema {
        BlockSchema { labels, ..self }
    }

    fn holding(self, blocks: impl IntoIterator<Item = BlockSchema>) -> BlockSchema {
        BlockSchema { blocks: blocks.into_iter().collect(), ..self }
    }

    fn and(self, others: Others) -> BlockSchema {
        BlockSchema { others, ..self }
    }
}

fn block(name: &'static str, arguments: impl IntoIterator<Item = ArgumentSchema>) -> BlockSchema {
    BlockSchema { name, arguments: arguments.into_iter().collect(), ..BlockSchema::default() }
}

fn argument(name: &'static str, ty: Type) -> ArgumentSchema {
    ArgumentSchema {
        name,
        usage: Some(Usage::Value),
        is_constant: false,
        ty,
        supplier: Supplier::Author,
        default: None,
        is_sensitive: false,
        restriction: None,
        description: "",
    }
}
