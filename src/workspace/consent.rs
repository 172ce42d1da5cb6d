//! The user's standing answers on whether an editor may download from a registry unasked.
//!
//! They are in a file of the user's own, so neither a repository nor its editor settings can give them.

use std::{collections::BTreeMap, fs, io, path::PathBuf};

use serde::{Deserialize, Serialize};

use super::cache_folder::Turn;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Consent {
    Always,
    Never,
}

/// The file that maps each host to its answer.
pub(crate) struct ConsentFile {
    pub(crate) path: PathBuf,
}

impl ConsentFile {
    /// Returns `None` if the user has no home.
    pub(crate) fn of_user() -> Option<ConsentFile> {
        Some(ConsentFile { path: dirs::config_dir()?.join("coder-ls").join("downloads.toml") })
    }

    pub(crate) fn answer_for(&self, host: &str) -> io::Result<Option<Consent>> {
        let answers: BTreeMap<String, Consent> = toml::from_str(&self.text()?)
            .map_err(|error| io::Error::other(error.message().to_owned()))?;
        Ok(answers.get(host).copied())
    }

    /// Adds a line, which keeps whatever the user has written. An earlier answer stands.
    pub(crate) fn add(&self, host: &str, consent: Consent) -> io::Result<()> {
        let turn = Turn::take(self.path.parent().expect("it was joined to a folder"))?;
        if self.answer_for(host)?.is_some() {
            return Ok(());
        }
        let line = toml::to_string(&BTreeMap::from([(host, consent)])).map_err(io::Error::other)?;
        let text = format!("{}\n{line}", self.text()?.trim_end());
        turn.write(&self.path, text.trim_start().as_bytes())
    }

    fn text(&self) -> io::Result<String> {
        match fs::read_to_string(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
            text => text,
        }
    }
}
