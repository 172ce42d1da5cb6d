//! A root variable's key in the project's settings.

use std::{collections::BTreeMap, path::Path, sync::Arc};

use serde::{Deserialize, de::IgnoredAny};
use toml::Spanned;

use super::Rename;
use crate::{
    model::Name,
    text::{Edit, Source, Span},
};

#[derive(Deserialize)]
struct Keys {
    #[serde(default)]
    variables: BTreeMap<Spanned<String>, IgnoredAny>,
}

impl Rename<'_> {
    pub(super) fn settings_edits(&self) -> Result<Vec<Edit>, String> {
        let (Name::Variable(old), Some((root, _))) =
            (&self.old, self.owners().find(|(_, node)| node.caller.is_none()))
        else {
            return Ok(Vec::new());
        };
        let files = root.inputs.settings_files.iter();
        let sources = files
            .filter_map(|it| Some(Source::from_bytes(it, root.files.bytes(it).ok()?.to_vec())));
        sources.filter_map(|it| self.settings_edit(&it, old).transpose()).collect()
    }

    fn settings_edit(&self, source: &Arc<Source>, old: &str) -> Result<Option<Edit>, String> {
        let new = self.new.label();
        let keys: Keys = toml::from_str(source.text()).map_err(|error| {
            let at = self.place(&source.byte_span(error.span().unwrap_or_default()));
            format!("{at} has a syntax error, which may hide a use of `{}`", self.old)
        })?;
        let key = |name: &str| {
            let found = keys.variables.keys().find(|key| key.get_ref() == name);
            found.map(|key| source.byte_span(key.span()))
        };
        if let Some(taken) = key(new) {
            return Err(format!("`{}` is already set at {}", self.new, self.place(&taken)));
        }
        let Some(key) = key(old) else { return Ok(None) };
        if let Some(other) = self.namesake_under(source.path()) {
            let (at, other) = (self.place(&key), self.place(&other));
            return Err(format!("{at} also sets the `{}` that is declared at {other}", self.old));
        }
        let text = if new.is_ascii() { new.to_string() } else { format!("\"{new}\"") };
        Ok(Some(Edit { span: key, text }))
    }

    /// Finds a variable of the same name in another root that has the same settings.
    fn namesake_under(&self, settings: &Path) -> Option<Span> {
        let others = self.document.roots.iter().filter(|root| !self.is_owner(root.tree.root()));
        let mut sharing = others.filter(|root| {
            !root.role.has_unknown_caller()
                && root.inputs.settings_files.iter().any(|it| it == settings)
        });
        sharing.find_map(|root| Some(root.module().get(&self.old)?.name_span()))
    }
}
