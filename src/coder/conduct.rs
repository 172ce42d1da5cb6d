//! How the agent runs a script, apart from its place in the order.

use std::sync::Arc;

use super::{ScriptSlot, ScriptView};
use crate::certainty::{Basis, Known};

/// The agent's log folder, unless `CODER_AGENT_LOG_DIR` names another.
const LOG_FOLDER: &str = "/tmp";

pub(crate) struct Conduct {
    pub(crate) cron: Known<Option<Arc<str>>>,
    /// The timeout in seconds.
    pub(crate) timeout: Known<Option<u64>>,
    pub(crate) blocks_login: Known<bool>,
    /// The log file, or `None` for the default, which the agent names after the script's
    /// identifier.
    pub(crate) log_path: Known<Option<String>>,
    pub(crate) basis: Basis,
}

impl Conduct {
    pub(crate) fn default_log_path() -> String {
        format!("{LOG_FOLDER}/coder-script-<id>.log")
    }
}

impl ScriptView<'_> {
    pub(crate) fn conduct(&self) -> Conduct {
        let mut basis = Basis::default();
        let mut text = |name| {
            let argument = self.block.argument(name);
            basis.merge(argument.basis());
            argument.text().map(|it| it.filter(|text| !text.is_empty()))
        };
        let is = |text: Known<Option<Arc<str>>>, word| text.map(|it| it.as_deref() == Some(word));
        let (cron, timeout, blocks_login, log) = match self.slot {
            ScriptSlot::Resource => {
                let blocks_login = is(text("start_blocks_login"), "true");
                (text("cron"), text("timeout"), blocks_login, text("log_path"))
            }
            ScriptSlot::Startup => {
                let blocks_login = match is(text("startup_script_behavior"), "blocking") {
                    Ok(false) => is(text("login_before_ready"), "false"),
                    other => other,
                };
                (Ok(None), Ok(None), blocks_login, Ok(Some("coder-startup-script.log".into())))
            }
            ScriptSlot::Shutdown => {
                (Ok(None), Ok(None), Ok(false), Ok(Some("coder-shutdown-script.log".into())))
            }
        };
        let placed = |path: Arc<str>| match path.starts_with(['/', '~']) || path.contains(':') {
            true => path.to_string(),
            false => format!("{LOG_FOLDER}/{path}"),
        };
        Conduct {
            cron,
            timeout: timeout.map(|it| it?.parse().ok().filter(|seconds| *seconds > 0)),
            blocks_login,
            log_path: log.map(|it| it.map(placed)),
            basis,
        }
    }
}
