//! Says how sure an answer is: where it comes from, what it assumes, and why a part is unknown.

use std::time::Duration;

use itertools::Itertools;

use super::{Context, markdown};
use crate::{
    certainty::{Assumption, Basis, Reason, Unknown},
    coder::PlanOrigin,
    ide::matches::counted,
    text::Span,
};

impl Context<'_> {
    /// Returns a sentence such as "From the files, with parameter `ide` at its default."
    pub(super) fn provenance(&self, basis: &Basis) -> String {
        let mut source = "the files".to_owned();
        if basis.rests_on_plan() {
            source = self.plan();
            if basis.assumptions().contains(&Assumption::Plan { local_provisioner: true }) {
                source += ", which took this machine for the provisioner";
            }
        }
        match self.assumptions(basis) {
            Some(assumptions) => format!("From {source}, with {assumptions}."),
            None => format!("From {source}."),
        }
    }

    /// A phrase that can follow "with".
    pub(super) fn assumptions(&self, basis: &Basis) -> Option<String> {
        let is_input = |it: &&Assumption| !matches!(it, Assumption::Plan { .. });
        let inputs = basis.assumptions().iter().filter(is_input).collect_vec();
        let phrases = inputs.iter().map(|assumption| match assumption {
            Assumption::Variable { name, span, .. } | Assumption::Parameter { name, span, .. } => {
                self.with_link(&assumption.to_string(), name, Some(span))
            }
            _ => markdown::prose(&assumption.to_string()),
        });
        (!inputs.is_empty()).then(|| markdown::series(phrases, inputs.len()))
    }

    /// A clause that links to the unknown thing.
    pub(super) fn because(&self, cause: &Unknown) -> String {
        let clause = match cause.reason() {
            // The subject is source text, which may spell the secret out.
            Reason::Sensitive => {
                self.with_link("it rests on a `sensitive` value", "sensitive", cause.span())
            }
            _ => self.with_link(&cause.to_string(), cause.subject(), cause.span()),
        };
        format!("because {clause}")
    }

    /// Says "`what` unknown, because …" and how to find out, for things that a plan has facts on.
    pub(super) fn unknown_without_plan(&self, what: &str, cause: &Unknown) -> String {
        let sentence = format!("{what} unknown, {}.", self.because(cause));
        [sentence.as_str()].into_iter().chain(self.remedy(cause.reason())).join(" ")
    }

    fn remedy(&self, reason: &Reason) -> Option<&'static str> {
        match reason {
            Reason::ModuleNotInstalled => Some("Downloading the modules can tell."),
            _ if self.root.role.has_unknown_caller() => None,
            Reason::DiffersBetweenWorkspaces
            | Reason::DiffersBetweenProvisioners
            | Reason::ComputedFromApply
            | Reason::NeedsProvider
            | Reason::Unsupported => match &self.root.facts {
                None => Some("A plan can tell."),
                Some(facts) if facts.is_partly_stale => {
                    Some("The files have changed since the plan; a new plan can tell.")
                }
                Some(_) => None,
            },
            _ => None,
        }
    }

    fn plan(&self) -> String {
        let facts = self.root.facts.as_ref();
        let place = facts.filter(|it| it.origin == PlanOrigin::Elsewhere).map(|_| "elsewhere");
        let age = facts.and_then(|it| it.made_at).map(|made_at| {
            // The clock that dated the plan may be ahead of this one.
            ago(self.surroundings.now.duration_since(made_at).unwrap_or_default())
        });
        match place.into_iter().chain(age.as_deref()).join(" ") {
            circumstances if circumstances.is_empty() => "a plan".to_owned(),
            circumstances => format!("a plan made {circumstances}"),
        }
    }

    /// A message in which the quoted `subject` becomes a link.
    fn with_link(&self, message: &str, subject: &str, span: Option<&Span>) -> String {
        let Some((before, after)) = message.split_once(&format!("`{subject}`")) else {
            return markdown::prose(message);
        };
        let subject = span.map_or_else(|| markdown::code(subject), |it| self.link(subject, it));
        [markdown::prose(before), subject, markdown::prose(after)].concat()
    }
}

fn ago(age: Duration) -> String {
    let units = [("day", 86_400), ("hour", 3_600), ("minute", 60)];
    match units.into_iter().find(|(_, seconds)| age.as_secs() >= *seconds) {
        Some((unit, seconds)) => counted((age.as_secs() / seconds) as usize, unit) + " ago",
        None => "just now".to_owned(),
    }
}
