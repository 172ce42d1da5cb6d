//! The schedule as text.

use std::{collections::BTreeMap, fmt};

use itertools::Itertools;

use super::{Absence, Details, Schedule, SyncWait};
use crate::{certainty::Assumption, coder::order::Requirement};

impl fmt::Display for Schedule<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lanes = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
        for script in self.all_scripts() {
            let turns = lanes.entry(script.lane()).or_default();
            turns.entry(script.turn).or_default().push(&script.address);
        }
        if lanes.is_empty() {
            writeln!(f, "No script certainly exists.")?;
        }
        for (index, (lane, turns)) in lanes.iter().enumerate() {
            writeln!(f, "{}{lane}", if index == 0 { "" } else { "\n" })?;
            for (turn, scripts) in turns {
                writeln!(f, "  {turn}")?;
                for script in scripts {
                    writeln!(f, "    {script}")?;
                    self.lines_under(script).try_for_each(|it| writeln!(f, "      {it}"))?;
                }
            }
        }
        let listed = |all: &[Absence]| {
            all.iter().map(|it| format!("{}: {}", it.address, it.reason)).collect_vec()
        };
        let assumptions =
            self.basis.assumptions().iter().filter(|it| **it != Assumption::Transition);
        let has_plain_log = self.details.iter().any(|it| it.log_remark().is_none());
        let plain_log =
            || format!("a script without a `log_path` {}", Details::default_log_remark());
        for (title, lines) in [
            ("Switched off", listed(&self.switched_off)),
            ("Unknown", listed(&self.unknown)),
            ("Assuming", assumptions.map(ToString::to_string).collect()),
            ("Logs", Vec::from_iter(has_plain_log.then(plain_log))),
        ] {
            if !lines.is_empty() {
                writeln!(f, "\n{title}\n  {}", lines.join("\n  "))?;
            }
        }
        Ok(())
    }
}

impl Schedule<'_> {
    fn lines_under(&self, script: &str) -> impl Iterator<Item = String> {
        let rules = &self.dependencies[self.dependencies.partition_point(|it| it.run < script)..];
        let rules =
            rules.iter().take_while(move |it| it.run == script).map(|it| match it.requires {
                Requirement::Success => format!("after {} succeeds", it.after),
                Requirement::Completion => format!("after {} ends, even in failure", it.after),
            });
        let waits = &self.waits[self.waits.partition_point(|it| it.run < script)..];
        let waits = waits.iter().take_while(move |it| it.run == script);
        let waits = waits.map(|it| format!("sync: waits for {} {}", it.after, it.terms()));
        let details = self.details_of(script).into_iter().flat_map(|it| {
            let remarks = it.remarks().into_iter().chain(it.log_remark()).join(", ");
            let advice = it.is_of_agent.then(|| Details::NOT_SELECTABLE.to_owned());
            Some(remarks).filter(|it| !it.is_empty()).into_iter().chain(advice)
        });
        rules.chain(waits).chain(details)
    }
}

impl Details {
    /// The remark on an agent's own script.
    pub(crate) const NOT_SELECTABLE: &'static str =
        "no rule can order it until it is a `coder_script`";
}

impl SyncWait<'_> {
    /// Returns the words that follow the name of the script that is waited for.
    pub(crate) fn terms(&self) -> String {
        let limit = match (self.is_endless, self.timeout) {
            (true, _) => ", which it never can".to_owned(),
            (false, Some(timeout)) => format!(", at most {timeout}"),
            (false, None) => String::new(),
        };
        format!("to complete `{}`{limit}", self.unit)
    }
}
