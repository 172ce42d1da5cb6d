//! The templates in `fixtures/conformance`, against the engines' and Coder's verdicts.

use std::{
    collections::BTreeSet,
    fs,
    panic::{AssertUnwindSafe, catch_unwind},
    path::{Path, PathBuf},
};

use itertools::Itertools;
use serde::Deserialize;

use crate::{
    diagnostics::{Code, Diagnostic, Severity},
    ide::Schedule,
    text::relative_path,
    workspace::{Analysis, EngineChoice, Settings, Workspace},
};

#[derive(Deserialize)]
pub(super) struct Expected {
    engine: EngineChoice,
    /// False where only the plan gives the full answer.
    from_files: bool,
    errors: Vec<Finding>,
    #[serde(default)]
    warnings: Vec<Finding>,
    #[serde(default)]
    scripts: BTreeSet<String>,
    #[serde(default)]
    dependencies: BTreeSet<Dependency>,
}

#[derive(Debug, Deserialize)]
struct Finding {
    code: Code,
    file: Option<String>,
    lines: Option<[u32; 2]>,
    #[serde(default)]
    anywhere: bool,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
struct Dependency {
    run: String,
    after: String,
    requires: String,
    phase: String,
}

pub(super) fn cases() -> impl Iterator<Item = (PathBuf, Expected)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/conformance/cases");
    let cases = fs::read_dir(dunce::canonicalize(folder).unwrap()).unwrap();
    cases.map(|case| case.unwrap().path()).sorted().map(|case| {
        let expected = serde_json::from_slice(&fs::read(case.join("expected.json")).unwrap());
        (case, expected.unwrap())
    })
}

pub(super) fn workspace(template: &Path, expected: &Expected, plan: Option<PathBuf>) -> Workspace {
    let engine = Some(expected.engine);
    let settings = Settings { engine, plan, ignores_cache: true, ..Settings::default() };
    Workspace {
        disk: Default::default(),
        folders: [template.into()].into(),
        settings: settings.into(),
    }
}

#[test]
fn every_case_gets_coders_verdict_from_its_files_and_from_its_plan() {
    let (mut runs, mut failures) = (0, Vec::new());
    for (case, expected) in cases() {
        let plan = case.join("plan.json");
        for plan in [None].into_iter().chain(plan.exists().then_some(Some(plan))) {
            let name = format!("{}, with {plan:?}", case.display());
            let is_complete = plan.is_some() || expected.from_files;
            let template = case.join("template");
            let analysis = workspace(&template, &expected, plan).analyse_folder(&template).unwrap();
            let check = AssertUnwindSafe(|| check_verdict(&analysis, &expected, is_complete));
            if let Err(panic) = catch_unwind(check) {
                failures.push(format!(
                    "{name}: {}",
                    panic.downcast_ref::<String>().map_or("", |it| it)
                ));
            }
            runs += 1;
        }
    }
    assert!(failures.is_empty(), "{} failed:\n{}", failures.len(), failures.join("\n"));
    assert_eq!(runs, 214);
}

/// Where the files cannot tell, the answer may be partial but never wrong.
fn check_verdict(analysis: &Analysis, expected: &Expected, is_complete: bool) {
    let compare = |found: Vec<&Diagnostic>, wanted: &[Finding]| {
        let fits = |found: &Diagnostic, wanted: &Finding| {
            let file = relative_path(found.span.path(), analysis.root.folder());
            let line = found.span.source.line_of(found.span.range.start()) + 1;
            let is_there = wanted.file == Some(file)
                && wanted.lines.is_some_and(|[first, last]| (first..=last).contains(&line));
            found.code == wanted.code && (wanted.anywhere || is_there)
        };
        for found in &found {
            assert!(wanted.iter().any(|wanted| fits(found, wanted)), "unexpected {found:?}");
        }
        for wanted in wanted.iter().filter(|_| is_complete) {
            assert!(found.iter().any(|found| fits(found, wanted)), "missing {wanted:?}");
        }
    };
    let found = analysis.diagnostics();
    // A script with no trigger has both faults, and the verdicts list only the one of ordering.
    let is_implied = |code| {
        code == Code::ScriptNeverRuns
            && expected.errors.iter().any(|it| it.code == Code::UnorderableScript)
    };
    let errors = found.iter().filter(|it| it.severity == Severity::Error && !is_implied(it.code));
    compare(errors.collect(), &expected.errors);
    if !expected.errors.is_empty() {
        return;
    }
    compare(found.iter().filter(|it| it.code == Code::InferredPhase).collect(), &expected.warnings);

    let schedule = Schedule::new(&analysis.root);
    let scripts: BTreeSet<_> = schedule.scripts.iter().map(|it| it.address.to_owned()).collect();
    let dependencies: BTreeSet<Dependency> =
        serde_json::from_value(serde_json::to_value(&schedule.dependencies).unwrap()).unwrap();
    assert_eq!(schedule.unknown.is_empty(), is_complete);
    if is_complete {
        assert_eq!((&scripts, &dependencies), (&expected.scripts, &expected.dependencies));
    } else {
        assert!(scripts.is_subset(&expected.scripts), "{scripts:?}");
        assert!(dependencies.is_subset(&expected.dependencies), "{dependencies:?}");
    }
}
