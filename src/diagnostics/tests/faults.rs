//! The templates in `fixtures/conformance/faults`: one fault each, or a valid near miss.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use itertools::Itertools;
use serde::Deserialize;

use crate::{diagnostics::Severity, fixture::Fixture};

#[derive(Deserialize)]
pub(super) struct Expected {
    /// Each error and warning, as `SEVERITY CODE FILE:LINE`.
    findings: Vec<String>,
}

pub(super) fn cases() -> impl Iterator<Item = (PathBuf, Expected)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/conformance/faults");
    let all: BTreeMap<String, Expected> =
        serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap();
    all.into_iter().map(move |(name, expected)| (folder.join(name), expected))
}

#[test]
fn each_fault_has_its_code_and_its_place() {
    let wrong = cases().filter_map(|(folder, expected)| {
        let fixture = Fixture::copy_of(&folder);
        let found = fixture.diagnostics().into_iter().filter(|it| it.severity >= Severity::Warning);
        let found = found.map(|it| {
            let line = it.span.source.line_of(it.span.range.start()) + 1;
            format!("{} {} {}:{line}", it.severity, it.code, fixture.name_of(it.span.path()))
        });
        let found = found.collect_vec();
        (found != expected.findings).then(|| format!("{}: {found:?}", folder.display()))
    });
    assert_eq!(wrong.collect_vec(), [""; 0]);
}
