//! SARIF 2.1.0.

use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Place, unchecked_message};
use crate::{
    diagnostics::{Diagnostic, Severity, Unchecked},
    text::Span,
};

const ESCAPED_IN_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub(super) fn log(diagnostics: &[&Diagnostic], unchecked: &[Unchecked]) -> Value {
    let notifications = unchecked.iter().map(|it| {
        json!({"level": "note", "message": message(&unchecked_message(it)), "locations": [{"physicalLocation": location(&it.span)}]})
    });
    let rules = diagnostics.iter().map(|it| it.code).sorted().dedup().map(|code| {
        json!({
            "id": code.name(),
            "help": {"text": format!("Run `coder-ls explain {code}`.")},
            "defaultConfiguration": {"level": level(code.severity())},
        })
    });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "coder-ls", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect_vec()}},
            "invocations": [{"executionSuccessful": true, "toolExecutionNotifications": notifications.collect_vec()}],
            "columnKind": "unicodeCodePoints",
            "results": diagnostics.iter().map(|it| result(it)).collect_vec(),
        }],
    })
}

fn result(diagnostic: &Diagnostic) -> Value {
    let related = diagnostic.related.iter().enumerate().map(|(id, related)| {
        json!({"id": id, "physicalLocation": location(&related.span), "message": message(&related.message)})
    });
    json!({
        "ruleId": diagnostic.code.name(),
        "level": level(diagnostic.severity),
        "message": message(&diagnostic.message),
        "locations": [{"physicalLocation": location(&diagnostic.span)}],
        "relatedLocations": related.collect_vec(),
    })
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Information | Severity::Hint => "note",
    }
}

/// Even plain messages have syntax: `[text](target)` is a link and `{0}` a placeholder.
fn message(text: &str) -> Value {
    json!({"text": text.replace("](", "] (").replace('{', "{{").replace('}', "}}")})
}

fn location(span: &Span) -> Value {
    let Place { file, start, end } = Place::from(span);
    json!({
        "artifactLocation": {"uri": utf8_percent_encode(&file, ESCAPED_IN_PATH).to_string()},
        "region": {"startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column},
    })
}
