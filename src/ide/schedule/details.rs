//! What there is to tell of one script beside its waits: its schedule, time-out, log and login.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::{Serialize, Serializer};
use serde_json::json;

use crate::{
    certainty::{Basis, Known},
    coder::{Conduct, ScriptSlot, ScriptView, sync::Timeline},
};

pub(crate) struct Details {
    address: String,
    conduct: Conduct,
    /// Whether a script that blocks login waits for it.
    is_before_login: bool,
    pub(crate) is_of_agent: bool,
}

/// Returns the details of the scripts, sorted by address.
pub(super) fn of_all(scripts: &[&ScriptView<'_>], timeline: &Timeline<'_>) -> Vec<Details> {
    let all = scripts.iter().map(|it| Details {
        address: it.address(),
        conduct: it.conduct(),
        is_before_login: false,
        is_of_agent: it.slot != ScriptSlot::Resource,
    });
    let mut all = all.sorted_by(|a, b| a.address.cmp(&b.address)).collect_vec();
    let blocking = all.iter().filter(|it| it.conduct.blocks_login == Ok(true));
    let blocking: FxHashSet<_> = blocking.map(|it| &*it.address).collect();
    let awaited = timeline.awaited_by(|it| blocking.contains(it));
    all.iter_mut().for_each(|it| it.is_before_login = awaited.contains(&*it.address));
    all
}

impl Details {
    pub(super) fn find<'a>(sorted: &'a [Details], address: &str) -> Option<&'a Details> {
        sorted.binary_search_by(|it| it.address.as_str().cmp(address)).ok().map(|it| &sorted[it])
    }

    pub(crate) fn basis(&self) -> &Basis {
        &self.conduct.basis
    }

    pub(super) fn has_cron(&self) -> bool {
        self.conduct.cron != Ok(None)
    }

    /// Each remark completes a sentence about the script.
    pub(crate) fn remarks(&self) -> Vec<String> {
        let Conduct { cron, timeout, blocks_login, .. } = &self.conduct;
        let login = match blocks_login {
            Ok(true) => Some("blocks login"),
            _ if self.is_before_login => Some("holds up login through the order"),
            Ok(false) => None,
            Err(_) => Some("may block login"),
        };
        let remarks = [
            remark(cron, |it| format!("runs on the schedule `{it}`"), "has an unknown schedule"),
            remark(timeout, |it| format!("times out after {it} s"), "has an unknown time-out"),
            login.map(str::to_owned),
        ];
        remarks.into_iter().flatten().collect()
    }

    /// Returns `None` if the agent chooses the log file's name.
    pub(crate) fn log_remark(&self) -> Option<String> {
        remark(&self.conduct.log_path, |it| format!("logs to `{it}`"), "logs to an unknown path")
    }

    pub(crate) fn default_log_remark() -> String {
        format!("logs to `{}`", Conduct::default_log_path())
    }
}

fn remark<T>(value: &Known<Option<T>>, word: fn(&T) -> String, unknown: &str) -> Option<String> {
    value.as_ref().map_or_else(|_| Some(unknown.to_owned()), |it| it.as_ref().map(word))
}

/// What is not set is left out, and what is unknown is null.
impl Serialize for Details {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Conduct { cron, timeout, blocks_login, log_path, .. } = &self.conduct;
        let log_path = log_path.clone().map(|it| it.unwrap_or_else(Conduct::default_log_path));
        let login = match blocks_login {
            Ok(true) => Some(json!("blocks")),
            _ if self.is_before_login => Some(json!("through-order")),
            known => known.is_err().then_some(json!(null)),
        };
        let entries = [
            ("address", Some(json!(self.address))),
            ("cron", cron.clone().transpose().map(|it| json!(it.ok()))),
            ("timeout", timeout.clone().transpose().map(|it| json!(it.ok()))),
            ("login", login),
            ("log_path", Some(json!(log_path.ok()))),
        ];
        serializer.collect_map(entries.into_iter().filter_map(|(key, it)| Some((key, it?))))
    }
}
