//! What a block may hold, as data: the language's own blocks, and those of providers.
//!
//! All have one shape.

mod builder;
mod bundled;
mod coder;
mod enriched;
mod exported;
mod language;
mod persistence;
mod provider;
mod shape;
mod stack_files;
mod test_files;

use std::{ops::Range, sync::Arc};

pub(crate) use bundled::BundledSchema;
pub(crate) use coder::{
    CoderModule, CoderType, DIRECTIONS, ICONS, ParameterType, Release, order_rule,
};
use derive_more::{Deref, DerefMut};
pub(crate) use exported::pack_schemas;
pub(crate) use language::{configuration_file, provider_block, variables_file};
pub(crate) use persistence::{Effect, Format, Holds, Persistence};
pub(crate) use provider::{ProviderSchema, well_known_providers};
pub(crate) use shape::Shape;
use smol_str::SmolStr;
pub(crate) use stack_files::{deployments_file, stack_file};
pub(crate) use test_files::{mock_file, test_file};

use crate::{
    engine::Engine,
    eval::{Marks, Type, Value},
};

/// What blocks and arguments have in common.
#[derive(Clone)]
pub(crate) struct Heading {
    pub(crate) name: SmolStr,
    pub(crate) description: SmolStr,
    pub(crate) is_deprecated: bool,
    /// What takes the place of something that is deprecated or gone.
    pub(crate) successor: Option<Successor>,
    /// The engine that knows the name, if only one does.
    pub(crate) engine: Option<Engine>,
    /// The releases of Coder's provider for which this description holds.
    pub(crate) releases: Range<Release>,
    /// The names in the same block that cannot be set together with this one.
    pub(crate) conflicts: &'static [&'static str],
}

#[derive(Clone, Copy)]
pub(crate) enum Successor {
    /// Another name at the same place, with the same meaning.
    Renamed(&'static str),
    /// An attribute of `coder_workspace_owner`.
    OfOwner(&'static str),
    /// A flag that means the opposite.
    Opposite(&'static str),
    /// An agent's `startup_script_behavior`, which is `blocking` where the flag has this value.
    BlockingIf(bool),
    /// A parameter's `default`.
    Default,
    /// An argument that takes the `id` of the block.
    IdAs(&'static str),
    /// Nothing, since the name has no effect. The text is the advice.
    Needless(&'static str),
    Advice(&'static str),
}

impl Successor {
    pub(crate) fn advice(self) -> String {
        match self {
            Successor::Renamed(name) | Successor::IdAs(name) => format!("use `{name}`"),
            Successor::Opposite(name) => format!("use `{name}`, which means the opposite"),
            Successor::BlockingIf(_) => "use `startup_script_behavior`".to_owned(),
            Successor::Default => "use `default`".to_owned(),
            Successor::OfOwner(name) => format!("use `{name}` of a `coder_workspace_owner`"),
            Successor::Needless(advice) | Successor::Advice(advice) => advice.to_owned(),
        }
    }
}

#[derive(Clone, Deref, DerefMut)]
pub(crate) struct BlockSchema {
    #[deref]
    #[deref_mut]
    pub(crate) heading: Heading,
    pub(crate) labels: &'static [&'static str],
    pub(crate) arguments: Vec<ArgumentSchema>,
    pub(crate) blocks: Arc<[BlockSchema]>,
    pub(crate) others: Others,
    pub(crate) least: usize,
    pub(crate) most: Option<usize>,
    pub(crate) nesting: Nesting,
    /// The names that only other releases of the provider have.
    pub(crate) absent: Vec<Heading>,
}

/// How a block treats the names that its schema does not list.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Others {
    /// Any other name is a fault.
    Nothing,
    /// Other arguments are allowed, but no other blocks.
    Values,
    /// Any other name is allowed. In JSON its strings are plain text.
    Constants,
    /// Other names are a provider's arguments and blocks, so `dynamic` is allowed.
    OfProvider,
}

/// What the blocks of one type make together, read as an attribute.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Nesting {
    Single,
    List,
    Set,
    Map,
}

#[derive(Clone, Deref, DerefMut)]
pub(crate) struct ArgumentSchema {
    #[deref]
    #[deref_mut]
    pub(crate) heading: Heading,
    /// This is `None` for a keyword or a type, which refers to nothing.
    pub(crate) usage: Option<Usage>,
    /// Whether the argument's strings are plain text in JSON.
    pub(crate) is_constant: bool,
    /// Whether the argument can neither refer to anything nor call a function.
    pub(crate) is_literal: bool,
    pub(crate) ty: Type,
    pub(crate) is_whole_number: bool,
    pub(crate) need: Need,
    pub(crate) supplier: Supplier,
    /// The default, or `None` if it is null.
    pub(crate) default: Option<Value>,
    pub(crate) secrecy: Secrecy,
    pub(crate) restriction: Option<Restriction>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Need {
    Required,
    Optional,
    ReadOnly,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Secrecy {
    Public,
    /// A secret that the provider does not mark.
    Unmarked,
    Sensitive,
}

/// What a reference in an argument is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Usage {
    Value,
    /// The reference is in `depends_on` or `replace_triggered_by`.
    Dependency,
    /// The reference is in `provider` or `providers`.
    Provider,
    /// The reference is in `moved`, `removed` or `import`, so what it names need not be declared.
    Address,
}

/// Where an attribute's value comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Supplier {
    Author,
    /// The provider computes the value in a way that is not modelled.
    Provider,
    Apply,
    Workspace,
}

/// A limit on the values that have the right type.
#[derive(Clone, Copy)]
pub(crate) enum Restriction {
    Slug,
    EnvName,
    NotEmpty,
    AbsolutePath,
    Uuid,
    Url,
    TimeZone,
    MaxBytes(usize),
    AtLeast(i64),
    Between(i64, i64),
    ZeroOrBetween(i64, i64),
    OneOf(&'static [&'static str]),
}

impl From<Secrecy> for Marks {
    fn from(secrecy: Secrecy) -> Marks {
        let (sensitive, tainted) = (secrecy == Secrecy::Sensitive, secrecy == Secrecy::Unmarked);
        Marks { sensitive, tainted, ..Marks::default() }
    }
}

impl Nesting {
    fn of(self, object: Type) -> Type {
        match self {
            Nesting::Single => object,
            Nesting::List => Type::list(object),
            Nesting::Set => Type::set(object),
            Nesting::Map => Type::map(object),
        }
    }
}

impl ArgumentSchema {
    /// The engines let a list or set of objects be written as blocks too.
    pub(crate) fn may_be_blocks(&self) -> bool {
        matches!(&self.ty, Type::List(it) | Type::Set(it) if matches!(**it, Type::Object(_)))
    }
}

impl BlockSchema {
    pub(crate) fn argument(&self, name: &str) -> Option<&ArgumentSchema> {
        self.arguments.iter().find(|it| it.name == name)
    }

    pub(crate) fn block(&self, name: &str) -> Option<&BlockSchema> {
        let is_dynamic = self.others == Others::OfProvider && name == "dynamic";
        self.blocks.iter().find(|it| it.name == name).or(is_dynamic.then(language::dynamic))
    }

    pub(crate) fn argument_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.arguments.iter().map(|it| it.name.as_str())
    }

    /// Returns the headings of the arguments, and then of the blocks.
    pub(crate) fn headings(&self) -> impl Iterator<Item = &Heading> + Clone {
        let arguments = self.arguments.iter().map(|it| &it.heading);
        arguments.chain(self.blocks.iter().map(|it| &it.heading))
    }

    pub(crate) fn heading_of(&self, name: &str) -> Option<&Heading> {
        self.headings().find(|it| it.name == name)
    }

    pub(crate) fn lists(&self, name: &str) -> bool {
        self.heading_of(name).is_some()
    }

    /// The type of what a reference reads under a name.
    pub(crate) fn attribute_type(&self, name: &str) -> Option<Type> {
        if let Some(argument) = self.argument(name) {
            return Some(argument.ty.clone());
        }
        let block = self.blocks.iter().find(|it| it.name == name)?;
        let typed = |it: &Heading| Some((it.name.clone(), block.attribute_type(&it.name)?));
        let object = Type::Object(Arc::new(block.headings().filter_map(typed).collect()));
        Some(block.nesting.of(object))
    }
}
