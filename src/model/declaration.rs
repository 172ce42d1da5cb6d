//! One named thing in a module.

use std::{ops::Range, sync::Arc};

use derive_more::Display;
use itertools::Itertools;
use smol_str::SmolStr;

use super::{
    FileKind, FileRead, FunctionCall, Reference,
    reference_walk::{Uses, uses_in},
};
use crate::{
    address::{InstanceAddress, InstanceKey, ResourceAddress, ResourceMode, Selector},
    eval::Repetition,
    schema::{self, CoderType, Usage},
    syntax::{Attribute, Block, ExprKind},
    text::Span,
};

/// The name that identifies a declaration in its module. It prints as its address.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Display)]
pub(crate) enum Name {
    #[display("var.{_0}")]
    Variable(SmolStr),
    #[display("local.{_0}")]
    Local(SmolStr),
    #[display("output.{_0}")]
    Output(SmolStr),
    #[display("module.{_0}")]
    Call(SmolStr),
    Resource(ResourceAddress),
    #[display("provider.{}", std::iter::once(name).chain(alias).join("."))]
    Provider {
        name: SmolStr,
        alias: Option<SmolStr>,
    },
    /// Any other block of a test, a stack or its deployments, such as `run.first`. One with two
    /// labels has the first in its `kind`, as in `provider.aws`.
    #[display("{kind}.{label}")]
    Block {
        kind: SmolStr,
        label: SmolStr,
    },
}

impl Name {
    pub(crate) fn resource(mode: ResourceMode, type_name: &str, name: &str) -> Name {
        Name::Resource(ResourceAddress { mode, type_name: type_name.into(), name: name.into() })
    }

    pub(crate) fn script(name: &str) -> Name {
        Name::of_coder(CoderType::Script, name)
    }

    /// One of OpenTofu's symbol libraries, whose content is not read.
    pub(super) fn symbols(label: SmolStr) -> Name {
        Name::Block { kind: "symbols".into(), label }
    }

    pub(crate) fn of_coder(ty: CoderType, name: &str) -> Name {
        Name::resource(ty.mode(), ty.name(), name)
    }

    /// The calls and the resource in an address, each with its key.
    pub(crate) fn along(address: &InstanceAddress) -> impl Iterator<Item = (Name, &InstanceKey)> {
        let calls = address.modules.iter().map(|it| (Name::Call(it.name.clone()), &it.key));
        calls.chain(address.resource.iter().map(|(it, key)| (Name::Resource(it.clone()), key)))
    }

    pub(crate) fn selected_by(selector: &Selector) -> Name {
        match selector {
            Selector::Script { name, .. } => Name::script(name),
            Selector::Module { name } => Name::Call(name.clone()),
        }
    }

    /// Returns the script or call that a text names if it starts like a selector, and the range of
    /// the name.
    pub(crate) fn spelt_in(text: &str) -> Option<(Name, Range<usize>)> {
        let place = Selector::name_range(text)?;
        let (label, is_call) = (&text[place.clone()], text.trim_start().starts_with("module"));
        Some((if is_call { Name::Call(label.into()) } else { Name::script(label) }, place))
    }

    /// The name that a block declares, if it declares exactly one.
    pub(crate) fn of_block(block: &Block) -> Option<Name> {
        let resource = |mode| Name::resource(mode, &block.labels[0].text, &block.labels[1].text);
        let (language, kind) = (FileKind::language_of(block.span.path()), &block.kind.text);
        if language.is_companion() {
            language.schema().block(kind).filter(|it| it.labels.len() == block.labels.len())?;
        }
        Some(match (kind.as_str(), &block.labels[..]) {
            ("variable", [name]) => Name::Variable(name.text.clone()),
            ("output", [name]) => Name::Output(name.text.clone()),
            ("module", [name]) => Name::Call(name.text.clone()),
            ("symbols", [name]) => Name::symbols(name.text.clone()),
            ("resource", [_, _]) => resource(ResourceMode::Managed),
            ("data", [_, _]) => resource(ResourceMode::Data),
            ("ephemeral", [_, _]) => resource(ResourceMode::Ephemeral),
            ("provider" | "mock_provider" | "mock_resource" | "mock_data", [_])
                if language.is_companion() =>
            {
                return None;
            }
            (_, [first @ .., last]) if language.is_companion() => {
                let kind = [kind].into_iter().chain(first.iter().map(|it| &it.text)).join(".");
                Name::Block { kind: kind.into(), label: last.text.clone() }
            }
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
            Name::Block { label, .. } => label,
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

    pub(crate) fn coder_type(&self) -> Option<CoderType> {
        let address = self.as_resource()?;
        CoderType::named(&address.type_name).filter(|it| it.mode() == address.mode)
    }

    pub(crate) fn is(&self, ty: CoderType) -> bool {
        self.is_resource(ty.mode(), ty.name())
    }

    pub(crate) fn is_script(&self) -> bool {
        self.is(CoderType::Script)
    }

    pub(crate) fn is_script_order(&self) -> bool {
        self.is(CoderType::ScriptOrder)
    }

    pub(crate) fn is_coder_block(&self) -> bool {
        self.as_resource().is_some_and(|address| CoderType::is_of_provider(&address.type_name))
    }

    pub(crate) fn is_managed(&self) -> bool {
        self.as_resource().is_some_and(|address| address.mode == ResourceMode::Managed)
    }

    /// Whether it is a managed resource that is not Coder's, and so may hold something.
    pub(crate) fn is_foreign_resource(&self) -> bool {
        self.is_managed() && !self.is_coder_block()
    }

    pub(crate) fn has_instances(&self) -> bool {
        matches!(self, Name::Resource(_) | Name::Call(_) | Name::Block { .. })
    }

    pub(crate) fn is_block(&self, wanted: &str) -> bool {
        matches!(self, Name::Block { kind, .. } if kind == wanted)
    }

    pub(crate) fn is_run(&self) -> bool {
        self.is_block("run")
    }

    /// The kind of the files that it calls, if it is a call in any language.
    pub(crate) fn callee_kind(&self) -> Option<FileKind> {
        match self {
            Name::Call(_) => Some(FileKind::Configuration),
            Name::Block { kind, .. } => match kind.as_str() {
                "run" | "component" => Some(FileKind::Configuration),
                "stack" | "deployment" => Some(FileKind::Stack),
                _ => None,
            },
            _ => None,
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
    pub(crate) coder_type: Option<CoderType>,
    /// The definition, with override files merged in.
    pub(crate) definition: Definition,
    /// The references in `definition`. Code that an override replaced has none.
    pub(crate) references: Vec<Reference>,
    pub(crate) file_reads: Vec<FileRead>,
    pub(crate) calls: Vec<FunctionCall>,
    /// The `count`, `for_each` or `enabled`. More than one is a fault.
    pub(crate) repetitions: Vec<(Repetition, Arc<Attribute>)>,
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
    pub(super) fn new(id: DeclarationId, name: Name, definition: Definition) -> Declaration {
        let Uses { references, file_reads, calls } = uses_in(&definition);
        let repetitions = match &definition {
            Definition::Block(block) if name.has_instances() => repetitions_of(block),
            _ => Vec::new(),
        };
        Declaration {
            id,
            coder_type: name.coder_type(),
            name,
            definition,
            references,
            file_reads,
            calls,
            repetitions,
            duplicate: None,
            check: None,
        }
    }

    pub(crate) fn block(&self) -> Option<&Arc<Block>> {
        match &self.definition {
            Definition::Block(block) => Some(block),
            Definition::Local(_) => None,
        }
    }

    pub(crate) fn argument(&self, name: &str) -> Option<&Arc<Attribute>> {
        self.block()?.body.attribute(name)
    }

    /// A call's `source` or `version`.
    pub(crate) fn source_argument(&self, name: &str) -> Option<&Arc<Attribute>> {
        match self.name.is_run() {
            true => self.block()?.body.blocks_of("module").next()?.body.attribute(name),
            false => self.argument(name),
        }
    }

    /// Returns the `expect_failures` of a test's `run`.
    pub(crate) fn expected_failures(&self) -> impl Iterator<Item = &Reference> {
        self.references.iter().filter(|it| it.argument == "expect_failures")
    }

    /// An argument of its `lifecycle`.
    pub(crate) fn lifecycle(&self, name: &str) -> Option<&Arc<Attribute>> {
        self.block()?.body.blocks_of("lifecycle").find_map(|it| it.body.attribute(name))
    }

    /// Whether `ignore_changes` covers an argument, given with the blocks that it is in. One
    /// element of it counts as all of it.
    pub(crate) fn ignores_changes_to(&self, path: &[&str]) -> bool {
        let Some(ignored) = self.lifecycle("ignore_changes") else { return false };
        let ExprKind::Tuple(entries) = &ignored.value.kind else { return true };
        entries.iter().any(|entry| {
            let text = ignored.span.with_range(entry.range);
            let names = text.text().split(|it: char| !it.is_alphanumeric() && !"_-".contains(it));
            let names = names.filter(|it| it.starts_with(|first: char| !first.is_ascii_digit()));
            names.zip(path).all(|(name, part)| name == *part)
        })
    }

    pub(crate) fn name_span(&self) -> Span {
        self.definition.name_span()
    }

    /// The module's name for the provider of a resource or a `provider` block.
    pub(crate) fn provider_name(&self) -> Option<&str> {
        let chosen = self.references.iter().find(|it| it.usage == Usage::Provider);
        match (&self.name, chosen.and_then(Reference::declared_name)) {
            (Name::Provider { name, .. }, _)
            | (Name::Resource(_), Some(Name::Provider { name, .. })) => Some(name),
            (Name::Resource(address), _) => address.type_name.split('_').next(),
            _ => None,
        }
    }

    /// Whether it is a variable that certainly has no default.
    pub(crate) fn is_required_variable(&self) -> bool {
        matches!(self.name, Name::Variable(_))
            && self.duplicate.is_none()
            && self.block().is_some_and(|it| !it.body.is_damaged)
            && self.argument("default").is_none()
    }

    pub(crate) fn repeated_by(&self, wanted: Repetition) -> Option<&Arc<Attribute>> {
        self.repetitions.iter().find(|(kind, _)| *kind == wanted).map(|(_, argument)| argument)
    }

    /// The `count` or `for_each` that gives the instances keys.
    pub(crate) fn keyed_by(&self) -> Option<&Arc<Attribute>> {
        self.repeated_by(Repetition::Count).or(self.repeated_by(Repetition::ForEach))
    }

    /// Whether the block may have no instance, or several.
    pub(crate) fn is_repeated(&self) -> bool {
        !self.repetitions.is_empty()
    }
}

/// Returns the `count`, `for_each` and OpenTofu's `enabled` of a resource or call as it is written.
pub(crate) fn repetitions_of(block: &Block) -> Vec<(Repetition, Arc<Attribute>)> {
    let enabled = block.body.blocks_of("lifecycle").find_map(|it| it.body.attribute("enabled"));
    let arguments = [
        (Repetition::Count, block.body.attribute("count")),
        (Repetition::ForEach, block.body.attribute("for_each")),
        (Repetition::Enabled, enabled),
    ];
    arguments.into_iter().filter_map(|(kind, it)| Some((kind, Arc::clone(it?)))).collect()
}

/// Whether a name in a top-level block is the language's own, as `count` is, and not a provider's
/// or a called module's.
pub(crate) fn is_meta(block_kind: &str, name: &str) -> bool {
    schema::configuration_file().block(block_kind).is_some_and(|it| it.lists(name))
}

/// Whether the engines forbid a name for variables, because it has a meaning in a call.
pub(crate) fn is_reserved_variable(name: &str) -> bool {
    matches!(
        name,
        "source"
            | "version"
            | "count"
            | "for_each"
            | "depends_on"
            | "providers"
            | "_"
            | "lifecycle"
            | "locals"
            | "provider"
    )
}
