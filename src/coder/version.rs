//! The version of the Coder server that a template is pushed to.

use std::str::FromStr;

use derive_more::Display;
use serde::Deserialize;

/// A major and minor version. A patch release changes nothing that is checked.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, Display)]
#[display("{_0}.{_1}")]
#[serde(try_from = "String")]
pub(crate) struct ServerVersion(u32, u32);

impl ServerVersion {
    /// The first version that orders scripts by `coder_script_order`, and the newest that coder-ls
    /// knows.
    pub(crate) const WITH_RULES: ServerVersion = ServerVersion(2, 39);
}

impl FromStr for ServerVersion {
    type Err = &'static str;

    /// Takes what `coder version` prints, such as `v2.35.1+a6afcd0`.
    fn from_str(text: &str) -> Result<ServerVersion, Self::Err> {
        let mut numbers = text.trim_start_matches('v').split('.').map(str::parse);
        match (numbers.next(), numbers.next()) {
            (Some(Ok(major)), Some(Ok(minor))) => Ok(ServerVersion(major, minor)),
            _ => Err("expected a version of Coder, such as \"2.39\""),
        }
    }
}

impl TryFrom<String> for ServerVersion {
    type Error = &'static str;

    fn try_from(text: String) -> Result<ServerVersion, Self::Error> {
        text.parse()
    }
}
