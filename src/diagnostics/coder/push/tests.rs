mod fixes;
mod parameters;
mod places;
mod resources;
mod upload;

use itertools::Itertools;

use crate::{diagnostics::Diagnostic, fixture::Fixture};

/// `local.unknown` may be any value.
const SURROUNDINGS: &str = r#"
data "coder_workspace" "me" {}
data "coder_workspace_owner" "me" {}
locals {
  unknown = jsondecode(data.coder_workspace_owner.me.email)
  started = data.coder_workspace.me.start_count
  agent   = coder_agent.main.id
}
"#;

/// In `text`, `; ` ends a line, so that a block can be written on one.
fn template(text: &str) -> Fixture {
    let fixture = Fixture::template(&text.replace("; ", "\n"));
    fixture.write("surroundings.tf", SURROUNDINGS);
    fixture
}

fn summary(found: &[Diagnostic]) -> String {
    found.iter().map(|it| format!("{}: {}: {}", it.severity, it.code, it.message)).join("\n")
}

/// With `@` in `text` replaced by one of `failing`, there is one diagnostic, which starts with
/// `expected`, given as `SEVERITY: CODE`, and holds the words that go with the value. There is none
/// with one of `passing`, nor with an unknown value.
#[track_caller]
fn check(expected: &str, text: &str, failing: &[(&str, &str)], passing: &[&str]) {
    let found = |value| template(&text.replace('@', value)).diagnostics();
    for (value, words) in failing {
        let found = found(value);
        let shown = summary(&found);
        let is_expected = found.len() == 1 && shown.starts_with(expected) && shown.contains(words);
        assert!(is_expected, "with {value}, expected {expected} and {words:?}:\n{shown}");
    }
    for value in passing.iter().chain(&["local.unknown"]) {
        assert_eq!(summary(&found(value)), "", "with {value}");
    }
}
