//! The updates in `fixtures/conformance/updates.json`.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde::Deserialize;
use smol_str::SmolStr;

use crate::{
    diagnostics::{Code, Severity},
    diff::{Change, changes},
    fixture::Fixture,
};

#[derive(Deserialize)]
struct Updates {
    /// What every seeded version starts with.
    prelude: String,
    seeded: BTreeMap<String, Update<Verdict>>,
    /// Each with its changes, as `SEVERITY KIND ADDRESS`.
    written: BTreeMap<String, Update<Vec<String>>>,
}

#[derive(Deserialize)]
struct Update<T> {
    /// The workspace was made with these.
    #[serde(default)]
    parameters: BTreeMap<SmolStr, serde_json::Value>,
    /// The blocks that both versions have.
    both: String,
    old: String,
    new: String,
    expected: T,
}

/// What Coder did when a stopped workspace was started with the new version.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    RefusedPush,
    RefusedUpdate,
    /// With what it replaced.
    Destroyed(BTreeSet<String>),
}

fn updates() -> Updates {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/conformance/updates.json");
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

impl<T> Update<T> {
    fn changes(&self, prelude: &str) -> Vec<Change> {
        let fixtures = [&self.old, &self.new].map(|text| {
            let mut fixture = Fixture::new(&[prelude, &self.both, text].concat());
            fixture.settings.parameters = self.parameters.clone();
            fixture
        });
        let [old, new] = fixtures.each_ref().map(Fixture::analysis);
        changes(&old.root, &new.root, &new.settings.diagnostics)
    }
}

fn verdict(mut changes: Vec<Change>) -> Verdict {
    // The server's variables were at their old defaults, and these are about other values.
    changes.retain(|it| !it.message.contains("workspaces with "));
    let blocks = |it: &Change| it.kind == Code::UpdateFails || it.message.contains("cannot update");
    if changes.iter().any(|it| (it.kind, it.severity) == (Code::Variable, Severity::Error)) {
        Verdict::RefusedPush
    } else if changes.iter().any(blocks) {
        Verdict::RefusedUpdate
    } else {
        changes.retain(|it| matches!(it.kind, Code::Destroyed | Code::Replaced));
        Verdict::Destroyed(changes.into_iter().map(|it| it.address).collect()).before_moves()
    }
}

impl Verdict {
    /// Coder names what it replaces by the new address. A seeded update renames `a` to `a2`, and
    /// the engine moves `a` to `a[0]` and back.
    fn before_moves(&self) -> Verdict {
        match self {
            Verdict::Destroyed(all) => {
                let former = |it: &String| {
                    let (block, key) = it.split_at(it.find('[').unwrap_or(it.len()));
                    [block.trim_end_matches('2'), key.trim_start_matches("[0]")].concat()
                };
                Verdict::Destroyed(all.iter().map(former).collect())
            }
            refusal => refusal.clone(),
        }
    }
}

#[test]
fn we_agree_with_coder_on_what_fails_and_what_is_destroyed() {
    let Updates { prelude, seeded, .. } = updates();
    let wrong = seeded.iter().filter_map(|(name, update)| {
        let (found, expected) = (verdict(update.changes(&prelude)), update.expected.before_moves());
        (found != expected).then(|| format!("{name}: {found:?}, and not {expected:?}\n"))
    });
    assert_eq!(wrong.collect::<String>(), "");
}

#[test]
fn each_written_update_has_its_kinds() {
    for (name, update) in updates().written {
        let found = update.changes("").into_iter();
        let found = found.map(|it| format!("{} {} {}", it.severity, it.kind, it.address));
        assert_eq!(found.collect_vec(), update.expected, "{name}");
    }
}
