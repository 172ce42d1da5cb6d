//! What a clean result says nothing about.

use derive_more::Display;
use itertools::Itertools;
use serde::Serialize;

use super::{Code, Diagnostic};
use crate::{coder::Root, text::Span};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Unchecked {
    pub(crate) kind: UncheckedKind,
    /// A call's address or folder, a provider's source, or the label of a parameter, preset or script.
    pub(crate) address: String,
    /// The call, or the provider's first block.
    pub(crate) span: Span,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Display)]
#[serde(rename_all = "lowercase")]
#[display(rename_all = "lowercase")]
pub(crate) enum UncheckedKind {
    Module,
    #[serde(rename = "module")]
    #[display("module")]
    IgnoredModule,
    Provider,
    Inputs,
    Script,
}

impl UncheckedKind {
    /// With the command that helps.
    pub(crate) fn reason(self) -> &'static str {
        match self {
            UncheckedKind::Module => "not downloaded; run `coder-ls get`",
            UncheckedKind::IgnoredModule => "in a folder that Git ignores and nothing has filled",
            UncheckedKind::Provider => "with no schema; run `coder-ls get --providers`",
            UncheckedKind::Inputs => "with too many choices; fix some with `--parameter`",
            UncheckedKind::Script => "that cannot be read as shell",
        }
    }
}

/// `found` are the root's diagnostics, which tell of ignored folders, unread scripts and a search that
/// ended early.
pub(crate) fn unchecked(root: &Root, found: &[Diagnostic]) -> Vec<Unchecked> {
    let modules = root.tree.missing_modules().filter_map(|(caller, call)| {
        let span = root.tree.nearest_own_call(caller).or_else(|| call.span().cloned())?;
        let address = root.tree.prefix(caller) + call.subject();
        Some(Unchecked { kind: UncheckedKind::Module, address, span })
    });
    let own = root.tree.distinct_nodes().filter(|it| !it.is_downloaded).map(|it| &it.module);
    let blocks = own.flat_map(|module| module.declarations.iter().map(move |it| (module, it)));
    let providers = blocks.filter_map(|(module, declaration)| {
        let provider = root.providers().of(module, declaration).filter(|it| it.schema.is_none())?;
        Some((provider.name(), declaration))
    });
    let providers = providers.unique_by(|(name, _)| *name).map(|(name, declaration)| Unchecked {
        kind: UncheckedKind::Provider,
        address: name.to_owned(),
        span: declaration.name_span(),
    });
    let notices = found.iter().filter_map(|it| {
        let kind = match it.code {
            Code::UncheckedModule => UncheckedKind::IgnoredModule,
            _ => it.unchecked?,
        };
        let address = it.span.text().trim_matches('"').to_owned();
        Some(Unchecked { kind, address, span: it.span.clone() })
    });
    modules.chain(providers).chain(notices).collect()
}
