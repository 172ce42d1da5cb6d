//! Addresses, instance keys and selectors, parsed as Coder does and printed as the engines do.

use std::{fmt, ops::Range};

use smol_str::SmolStr;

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
impl fmt::Display for InstanceKey {
    fn fmt(&self, _f: &mut fmt::Formatter<'_>) -> fmt::Result {
        todo!()
    }
}

/// `module.NAME[KEY]`, one step of a module instance's address.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct ModuleStep {
    pub(crate) name: SmolStr,
    pub(crate) key: InstanceKey,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum ResourceMode {
    Managed,
    Data,
    Ephemeral,
}

/// A resource block within its module. Prints as `TYPE.NAME`, `data.TYPE.NAME` or
/// `ephemeral.TYPE.NAME`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct ResourceAddress {
    pub(crate) mode: ResourceMode,
    pub(crate) type_name: SmolStr,
    pub(crate) name: SmolStr,
}

impl fmt::Display for ResourceAddress {
    fn fmt(&self, _f: &mut fmt::Formatter<'_>) -> fmt::Result {
        todo!()
    }
}

/// A module instance or a resource instance, from the root.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct InstanceAddress {
    pub(crate) modules: Vec<ModuleStep>,
    pub(crate) resource: Option<(ResourceAddress, InstanceKey)>,
}

impl InstanceAddress {
    /// Reads an address as plans and states print it. `""` is the root module.
    pub(crate) fn parse(_text: &str) -> Result<InstanceAddress, AddressError> {
        todo!()
    }
}

impl fmt::Display for InstanceAddress {
    fn fmt(&self, _f: &mut fmt::Formatter<'_>) -> fmt::Result {
        todo!()
    }
}

/// Says what is wrong and what would work, as a clause without a full stop.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct AddressError {
    pub(crate) message: String,
}

/// What a string in a rule's `run` or `after` selects.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Selector {
    /// [`InstanceKey::None`] selects every instance.
    Script {
        name: SmolStr,
        key: InstanceKey,
    },
    Module {
        name: SmolStr,
    },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum SelectorError {
    /// Not an address. `mended` is the selector that was plainly meant, as for `coder_script.a.id`,
    /// `coder_script.a.0` or `coder_script.a['k']`.
    Invalid { error: AddressError, mended: Option<Selector> },
    /// An address that Coder cannot order.
    Unsupported(InstanceAddress),
}

impl Selector {
    pub(crate) fn parse(_text: &str) -> Result<Selector, SelectorError> {
        todo!()
    }

    /// Where the script's or call's name stands in `text`, if `text` starts like a selector.
    pub(crate) fn name_range(_text: &str) -> Option<Range<usize>> {
        todo!()
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, _f: &mut fmt::Formatter<'_>) -> fmt::Result {
        todo!()
    }
}
