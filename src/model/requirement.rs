//! An entry of `required_providers`.

use crate::syntax::{Attribute, Expr, ExprKind};

pub(crate) struct ProviderRequirement<'a> {
    pub(crate) entry: &'a Attribute,
    pub(crate) source: Option<&'a Expr>,
    pub(crate) version: Option<&'a Expr>,
}

impl<'a> ProviderRequirement<'a> {
    pub(crate) fn of(entry: &'a Attribute) -> ProviderRequirement<'a> {
        // The legacy form, from before providers had sources, is the constraint alone.
        let ExprKind::Object(items) = &entry.value.kind else {
            return ProviderRequirement { entry, source: None, version: Some(&entry.value) };
        };
        let item = |name: &str| {
            let found =
                items.iter().find(|it| it.key.as_string().is_some_and(|it| *it.value == *name));
            found.map(|it| &it.value)
        };
        ProviderRequirement { entry, source: item("source"), version: item("version") }
    }
}
