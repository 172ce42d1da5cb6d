//! The words in which the built-in schemas are written.

use std::ops::DerefMut;

use smol_str::SmolStr;

use super::{
    ArgumentSchema, BlockSchema, Heading, Need, Nesting, Others, Release, Restriction, Secrecy,
    Successor, Supplier, Usage,
};
use crate::{
    engine::Engine,
    eval::{Type, Value},
};

type Text = &'static str;

impl Heading {
    pub(super) fn new(name: Text, description: Text) -> Heading {
        Heading {
            name: SmolStr::new_static(name),
            description: SmolStr::new_static(description),
            is_deprecated: false,
            successor: None,
            engine: None,
            releases: Release::ALL,
            conflicts: &[],
        }
    }
}

pub(super) trait Described: DerefMut<Target = Heading> + Sized {
    fn since(mut self, major: u64, minor: u64, patch: u64) -> Self {
        self.releases.start = Release(major, minor, patch);
        self
    }

    fn before(mut self, major: u64, minor: u64, patch: u64) -> Self {
        self.releases.end = Release(major, minor, patch);
        self
    }

    fn deprecated(mut self, successor: Successor) -> Self {
        (self.is_deprecated, self.successor) = (true, Some(successor));
        self
    }

    /// For a name that was removed without being deprecated first.
    fn succeeded_by(mut self, successor: Successor) -> Self {
        self.successor = Some(successor);
        self
    }

    fn of(mut self, engine: Engine) -> Self {
        self.engine = Some(engine);
        self
    }

    fn without(mut self, conflicts: &'static [Text]) -> Self {
        self.conflicts = conflicts;
        self
    }
}

impl Described for BlockSchema {}
impl Described for ArgumentSchema {}

pub(super) fn block(
    name: Text,
    description: Text,
    arguments: impl IntoIterator<Item = ArgumentSchema>,
) -> BlockSchema {
    BlockSchema {
        heading: Heading::new(name, description),
        labels: &[],
        arguments: arguments.into_iter().collect(),
        blocks: [].into(),
        others: Others::Nothing,
        least: 0,
        most: None,
        nesting: Nesting::List,
        absent: Vec::new(),
    }
}

impl BlockSchema {
    pub(super) fn labelled(self, labels: &'static [Text]) -> Self {
        BlockSchema { labels, ..self }
    }

    pub(super) fn holding(self, blocks: impl IntoIterator<Item = BlockSchema>) -> Self {
        BlockSchema { blocks: self.blocks.iter().cloned().chain(blocks).collect(), ..self }
    }

    pub(super) fn and(self, others: Others) -> Self {
        BlockSchema { others, ..self }
    }

    pub(super) fn required(self) -> Self {
        BlockSchema { least: 1, ..self }
    }

    pub(super) fn at_most(self, most: usize) -> Self {
        BlockSchema { most: Some(most), ..self }
    }

    pub(super) fn single(self) -> Self {
        BlockSchema { nesting: Nesting::Single, ..self.at_most(1) }
    }

    pub(super) fn unordered(self) -> Self {
        BlockSchema { nesting: Nesting::Set, ..self }
    }
}

pub(super) fn argument(name: Text, ty: Type, description: Text) -> ArgumentSchema {
    ArgumentSchema {
        heading: Heading::new(name, description),
        usage: Some(Usage::Value),
        is_constant: false,
        is_literal: false,
        ty,
        is_whole_number: false,
        need: Need::Optional,
        supplier: Supplier::Author,
        default: None,
        secrecy: Secrecy::Public,
        restriction: None,
    }
}

pub(super) fn value(name: Text, description: Text) -> ArgumentSchema {
    argument(name, Type::Dynamic, description)
}

pub(super) fn text(name: Text, description: Text) -> ArgumentSchema {
    argument(name, Type::String, description)
}

pub(super) fn flag(name: Text, description: Text) -> ArgumentSchema {
    argument(name, Type::Bool, description)
}

pub(super) fn integer(name: Text, description: Text) -> ArgumentSchema {
    ArgumentSchema { is_whole_number: true, ..argument(name, Type::Number, description) }
}

pub(super) fn list(name: Text, description: Text) -> ArgumentSchema {
    argument(name, Type::list(Type::String), description)
}

pub(super) fn map(name: Text, description: Text) -> ArgumentSchema {
    argument(name, Type::map(Type::String), description)
}

impl ArgumentSchema {
    pub(super) fn required(self) -> Self {
        ArgumentSchema { need: Need::Required, ..self }
    }

    /// Makes this an attribute that cannot be set.
    pub(super) fn from(self, supplier: Supplier) -> Self {
        ArgumentSchema { need: Need::ReadOnly, supplier, ..self }
    }

    /// Makes this an argument that the provider fills in if it is left out.
    pub(super) fn or_computed(self) -> Self {
        ArgumentSchema { supplier: Supplier::Provider, ..self }
    }

    /// `default` is converted to the argument's type.
    pub(super) fn or(self, default: Text) -> Self {
        ArgumentSchema { default: Value::string(default).convert(&self.ty).ok(), ..self }
    }

    pub(super) fn only(self, restriction: Restriction) -> Self {
        ArgumentSchema { restriction: Some(restriction), ..self }
    }

    pub(super) fn secret(self, secrecy: Secrecy) -> Self {
        ArgumentSchema { secrecy, ..self }
    }

    pub(super) fn naming(self, usage: Usage) -> Self {
        ArgumentSchema { usage: Some(usage), ..self }
    }

    pub(super) fn keyword(self) -> Self {
        ArgumentSchema { usage: None, ..self }
    }

    pub(super) fn constant(self) -> Self {
        ArgumentSchema { is_constant: true, ..self }
    }

    pub(super) fn literal(self) -> Self {
        ArgumentSchema { is_literal: true, ..self.constant() }
    }
}
