//! GitLab's Code Quality report.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde_json::json;

use super::{Place, unchecked_message};
use crate::{
    cli::to_json,
    diagnostics::{Diagnostic, Severity, Unchecked, identities},
    facts::fingerprint::{Hasher, hex},
    text::printable,
};

pub(super) fn render(diagnostics: &[&Diagnostic], unchecked: &[Unchecked]) -> String {
    let findings =
        diagnostics.iter().zip(identities(diagnostics.iter().copied())).map(|(it, identity)| {
            (
                it.code.name(),
                it.severity,
                it.message.clone(),
                &it.span,
                identity.place + &identity.fault,
            )
        });
    let gaps = unchecked.iter().map(|it| {
        ("unchecked", Severity::Information, unchecked_message(it), &it.span, it.address.clone())
    });
    let mut occurrences = FxHashMap::<_, usize>::default();
    let issues = findings.chain(gaps).map(|(name, severity, message, span, identity)| {
        let Place { file, start, end } = Place::from(span);
        // GitLab tells new from old by the fingerprint, so it has no line, and shows only one of each.
        let key = format!("{name} {file} {identity}");
        let occurrence = occurrences.entry(key.clone()).and_modify(|it| *it += 1).or_default();
        json!({
            "check_name": name,
            "description": printable(&message),
            "severity": match severity {
                Severity::Error => "major",
                Severity::Warning => "minor",
                Severity::Information | Severity::Hint => "info",
            },
            "fingerprint": hex(&Hasher::default().add(key).add(occurrence.to_string()).finish()[..16]),
            "location": {"path": file, "lines": {"begin": start.line, "end": end.line}},
        })
    });
    to_json(&issues.collect_vec())
}
