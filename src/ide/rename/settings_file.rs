//! A root variable's key in the project's settings.

use std::{collections::BTreeMap, path::Path};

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
        let (Name::Variable(old), new) = (&self.old, self.new.label()) else { return Ok(vec![]) };
        let as_root = self.owners().find(|(_, node)| node.caller.is_none());
        let source = as_root.and_then(|(root, _)| {
            let path = root.inputs.settings_file.as_ref()?;
            Some(Source::from_bytes(path, root.files.bytes(path).ok()?.to_vec()))
        });
        let Some(source) = source else {
            return Ok(vec![]);
        };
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
        let Some(key) = key(old) else { return Ok(Vec::new()) };
        if let Some(other) = self.namesake_under(source.path()) {
            let (at, other) = (self.place(&key), self.place(&other));
            return Err(format!("{at} also sets the `{}` that is declared at {other}", self.old));
        }
        let text = if new.is_ascii() { new.to_string() } else { format!("\"{new}\"") };
        Ok(vec![Edit { span: key, text }])
    }

    /// Finds a variable of the same name in another root that has the same settings.
    fn namesake_under(&self, settings: &Path) -> Option<Span> {
        let others = self.document.roots.iter().filter(|root| !self.is_owner(root.tree.root()));
        let mut sharing = others.filter(|root| {
            !root.role.has_unknown_caller()
                && root.inputs.settings_file.as_deref() == Some(settings)
        });
        sharing.find_map(|root| Some(root.module().get(&self.old)?.name_span()))
    }
}
