//! Addresses, instance keys and selectors, parsed as Coder does and printed as the engines do.

#[cfg(test)]
mod tests;
mod traversal;

use std::{
    fmt::{self, Write},
    ops::Range,
};

use derive_more::Display;
use smol_str::SmolStr;
use traversal::{AddressStep, Traversal};
use unicode_general_category::{GeneralCategory, get_general_category};

const SCRIPT_TYPE: &str = "coder_script";

/// Sorts as the engines list instances: numbers by value, strings by bytes.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum InstanceKey {
    /// The only instance of a block with no `count` or `for_each`.
    None,
    Index(u64),
    /// NFC-normalised.
    Name(SmolStr),
}

/// Prints nothing, `[0]` or `["key"]`, to follow a block's address.
impl ResourceMode {
    pub(crate) const ALL: [ResourceMode; 3] = [Self::Managed, Self::Data, Self::Ephemeral];

    /// That of its blocks.
    pub(crate) fn keyword(self) -> &'static str {
        match self {
            ResourceMode::Managed => "resource",
            ResourceMode::Data => "data",
            ResourceMode::Ephemeral => "ephemeral",
        }
    }

    pub(crate) fn noun(self) -> &'static str {
        match self {
            ResourceMode::Managed => "resource",
            ResourceMode::Data => "data source",
            ResourceMode::Ephemeral => "ephemeral resource",
        }
    }
}

impl fmt::Display for InstanceKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            InstanceKey::None => Ok(()),
            InstanceKey::Index(index) => write!(f, "[{index}]"),
            InstanceKey::Name(name) => {
                f.write_str("[\"")?;
                write_escaped(f, name)?;
                f.write_str("\"]")
            }
        }
    }
}

fn write_escaped(f: &mut fmt::Formatter<'_>, text: &str) -> fmt::Result {
    for (offset, character) in text.char_indices() {
        match character {
            '"' | '\\' | '\n' | '\r' | '\t' => write!(f, "{}", character.escape_default())?,
            '$' | '%' if text[offset + 1..].starts_with('{') => {
                write!(f, "{character}{character}")?
            }
            _ if is_printable(character) => f.write_char(character)?,
            ..='\u{ffff}' => write!(f, "\\u{:04x}", u32::from(character))?,
            _ => write!(f, "\\U{:08x}", u32::from(character))?,
        }
    }
    Ok(())
}

/// Go's `unicode.IsPrint`: letters, marks, numbers, punctuation, symbols and the ASCII space.
fn is_printable(character: char) -> bool {
    match get_general_category(character) {
        GeneralCategory::SpaceSeparator => character == ' ',
        GeneralCategory::LineSeparator
        | GeneralCategory::ParagraphSeparator
        | GeneralCategory::Control
        | GeneralCategory::Format
        | GeneralCategory::Surrogate
        | GeneralCategory::PrivateUse
        | GeneralCategory::Unassigned => false,
        _ => true,
    }
}

/// `module.NAME[KEY]`, one step of a module instance's address.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct ModuleStep {
    pub(crate) name: SmolStr,
    pub(crate) key: InstanceKey,
}

/// Prints as the start of an address.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Display)]
pub(crate) enum ResourceMode {
    #[display("")]
    Managed,
    #[display("data.")]
    Data,
    #[display("ephemeral.")]
    Ephemeral,
}

/// A resource block within its module. Prints as `TYPE.NAME`, `data.TYPE.NAME` or
/// `ephemeral.TYPE.NAME`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Display)]
#[display("{mode}{type_name}.{name}")]
pub(crate) struct ResourceAddress {
    pub(crate) mode: ResourceMode,
    pub(crate) type_name: SmolStr,
    pub(crate) name: SmolStr,
}

/// A module instance or a resource instance, from the root.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct InstanceAddress {
    pub(crate) modules: Vec<ModuleStep>,
    pub(crate) resource: Option<(ResourceAddress, InstanceKey)>,
}

impl InstanceAddress {
    /// Reads an address as plans and states print it. `""` is the root module.
    pub(crate) fn parse(text: &str) -> Result<InstanceAddress, AddressError> {
        if text.is_empty() {
            return Ok(InstanceAddress { modules: Vec::new(), resource: None });
        }
        let Traversal { steps, error } = traversal::read(text);
        if let Some(error) = error {
            return Err(error);
        }
        let (modules, rest) = split_modules(&steps);
        let (mode, rest) = match rest {
            [AddressStep::Name("data"), rest @ ..] => (ResourceMode::Data, rest),
            [AddressStep::Name("ephemeral"), rest @ ..] => (ResourceMode::Ephemeral, rest),
            _ => (ResourceMode::Managed, rest),
        };
        InstanceAddress::new(modules, mode, rest).ok_or_else(|| {
            AddressError::new(
                "expected any number of `module.NAME`, then `TYPE.NAME` or `data.TYPE.NAME`",
            )
        })
    }

    /// That of the last step.
    pub(crate) fn key(&self) -> &InstanceKey {
        let of_call = || self.modules.last().map(|it| &it.key);
        self.resource.as_ref().map(|it| &it.1).or_else(of_call).unwrap_or(&InstanceKey::None)
    }

    /// That of the block, with no key at any step.
    pub(crate) fn of_block(&self) -> InstanceAddress {
        let mut address = self.without_key();
        address.modules.iter_mut().for_each(|it| it.key = InstanceKey::None);
        address
    }

    /// With no key at the last step.
    pub(crate) fn without_key(&self) -> InstanceAddress {
        let mut address = self.clone();
        match (&mut address.resource, address.modules.last_mut()) {
            (Some((_, key)), _) | (None, Some(ModuleStep { key, .. })) => *key = InstanceKey::None,
            (None, None) => {}
        }
        address
    }

    /// `resource` is nothing, or a type, a name and perhaps a key.
    fn new(
        modules: Vec<ModuleStep>,
        mode: ResourceMode,
        resource: &[AddressStep<'_>],
    ) -> Option<InstanceAddress> {
        let (type_name, name, key) = match resource {
            [] if mode == ResourceMode::Managed => {
                return Some(InstanceAddress { modules, resource: None });
            }
            [AddressStep::Name(type_name), AddressStep::Name(name)] => {
                (*type_name, *name, InstanceKey::None)
            }
            [AddressStep::Name(type_name), AddressStep::Name(name), AddressStep::Key(key)] => {
                (*type_name, *name, key.clone())
            }
            _ => return None,
        };
        let resource = ResourceAddress { mode, type_name: type_name.into(), name: name.into() };
        Some(InstanceAddress { modules, resource: Some((resource, key)) })
    }
}

/// The module path that `steps` start with, and the steps after it.
fn split_modules<'s, 'a>(
    mut steps: &'s [AddressStep<'a>],
) -> (Vec<ModuleStep>, &'s [AddressStep<'a>]) {
    let mut modules = Vec::new();
    while let [AddressStep::Name("module"), AddressStep::Name(name), rest @ ..] = steps {
        let (key, rest) = match rest {
            [AddressStep::Key(key), rest @ ..] => (key.clone(), rest),
            _ => (InstanceKey::None, rest),
        };
        modules.push(ModuleStep { name: (*name).into(), key });
        steps = rest;
    }
    (modules, steps)
}

impl fmt::Display for InstanceAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut separator = "";
        for ModuleStep { name, key } in &self.modules {
            write!(f, "{separator}module.{name}{key}")?;
            separator = ".";
        }
        self.resource.iter().try_for_each(|(resource, key)| write!(f, "{separator}{resource}{key}"))
    }
}

/// Says what is wrong and what would work, as a clause without a full stop.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct AddressError {
    pub(crate) message: String,
}

impl AddressError {
    fn new(message: impl Into<String>) -> AddressError {
        AddressError { message: message.into() }
    }
}

/// What a string in a rule's `run` or `after` selects.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Display)]
pub(crate) enum Selector {
    /// [`InstanceKey::None`] selects every instance.
    #[display("{SCRIPT_TYPE}.{name}{key}")]
    Script { name: SmolStr, key: InstanceKey },
    #[display("module.{name}")]
    Module { name: SmolStr },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum SelectorError {
    /// Not an address. `fixed` is the selector that was plainly meant, as for `coder_script.a.id`,
    /// `coder_script.a.0` or `coder_script.a['k']`.
    Invalid { error: AddressError, fixed: Option<Selector> },
    /// An address that Coder cannot order.
    Unsupported(InstanceAddress),
}

impl Selector {
    pub(crate) fn parse(text: &str) -> Result<Selector, SelectorError> {
        let Traversal { steps, error } = traversal::read(text);
        let error = match (error, Selector::from_steps(&steps)) {
            (None, Some(selector)) => return selector.map_err(SelectorError::Unsupported),
            (None, None) => AddressError::new(wrong_shape(&steps)),
            (Some(error), _) => error,
        };
        let meant = match steps.as_slice() {
            [AddressStep::Name("resource" | "data"), meant @ ..] => meant,
            [meant @ .., AddressStep::Name("id")] if meant.len() > 1 => meant,
            all => all,
        };
        let fixed = Selector::from_steps(meant).and_then(Result::ok);
        Err(SelectorError::Invalid { error, fixed })
    }

    /// Nothing if Coder does not take the steps for an address. It knows only managed resources, so
    /// to it `data.x` has the type `data`, and `data.x.y` has a step too many.
    fn from_steps(steps: &[AddressStep<'_>]) -> Option<Result<Selector, InstanceAddress>> {
        let (modules, rest) = split_modules(steps);
        let address = InstanceAddress::new(modules, ResourceMode::Managed, rest)?;
        Some(match (address.modules.as_slice(), &address.resource) {
            ([], None) => return None,
            ([], Some((resource, key))) if resource.type_name == SCRIPT_TYPE => {
                Ok(Selector::Script { name: resource.name.clone(), key: key.clone() })
            }
            ([ModuleStep { name, key: InstanceKey::None }], None) => {
                Ok(Selector::Module { name: name.clone() })
            }
            _ => Err(address),
        })
    }

    /// Where the script's or call's name stands in `text`, if `text` starts like a selector.
    pub(crate) fn name_range(text: &str) -> Option<Range<usize>> {
        let (first, name) = traversal::first_names(text)?;
        (matches!(first, SCRIPT_TYPE | "module") && !name.is_empty()).then_some(name)
    }
}

/// What would work in place of steps that make no address.
fn wrong_shape(steps: &[AddressStep<'_>]) -> String {
    match steps {
        [AddressStep::Name(SCRIPT_TYPE), AddressStep::Name(_), ..] => {
            "a selector ends with the script's name or with one key, as in `coder_script.NAME[0]`"
                .to_owned()
        }
        [AddressStep::Name("module"), AddressStep::Name(name), ..] => {
            format!("a module is selected as a whole, as in `module.{name}`")
        }
        [AddressStep::Name("data"), _, ..] => {
            "a data source cannot be ordered; write `coder_script.NAME` or `module.NAME`".to_owned()
        }
        [AddressStep::Name(name)] if !matches!(*name, SCRIPT_TYPE | "module") => {
            format!("a name alone selects nothing; write `coder_script.{name}` or `module.{name}`")
        }
        _ => "write `coder_script.NAME`, `coder_script.NAME[KEY]` or `module.NAME`".to_owned(),
    }
}
