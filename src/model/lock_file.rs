//! The provider versions that `init` has pinned.

use std::sync::Arc;

use super::File;
use crate::syntax::Attribute;

pub(crate) const LOCK_FILE: &str = ".terraform.lock.hcl";

pub(crate) struct LockedProvider<'a> {
    /// `HOST/NAMESPACE/NAME`.
    pub(crate) address: &'a str,
    pub(crate) version: Option<&'a Arc<Attribute>>,
}

impl LockedProvider<'_> {
    pub(crate) fn is_from_tofu_registry(&self) -> bool {
        self.address.starts_with("registry.opentofu.org/")
    }
}

pub(crate) fn locked_providers(file: &File) -> impl Iterator<Item = LockedProvider<'_>> {
    file.body().blocks_of("provider").filter_map(|block| {
        let address = &block.labels.first()?.text;
        Some(LockedProvider { address, version: block.body.attribute("version") })
    })
}
