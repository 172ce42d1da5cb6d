//! Named plans, from the conformance cases, against their templates as they are edited.

mod cache;
mod fingerprints;
mod reading;

use std::{fs, path::PathBuf};

use itertools::Itertools;
use serde_json::{Value as Json, json};

use crate::{coder::Root, diagnostics::Code, fixture::Fixture};

fn case_file(case: &str, name: &str) -> String {
    let cases = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("fixtures/conformance/cases");
    fs::read_to_string(cases.join(case).join(name)).unwrap()
}

/// Its script `home` is keyed by the owner's name and `shared`.
const OWNER_KEYS: &str = "plan-only-owner-keys";

fn owner_template() -> String {
    case_file(OWNER_KEYS, "template/main.tf")
}

fn owner_plan() -> Json {
    serde_json::from_str(&case_file(OWNER_KEYS, "plan.json")).unwrap()
}

fn with_plan(template: &str, plan: &Json) -> Fixture {
    let mut fixture = Fixture::new(template);
    fixture.write("plans/plan.json", plan.to_string());
    fixture.settings.plan = Some("plans/plan.json".into());
    fixture
}

fn scripts(root: &Root) -> Vec<String> {
    let scripts = root.ordering().inventory.certain_scripts();
    scripts.map(|(_, script)| script.address.clone()).collect()
}

fn codes(fixture: &Fixture) -> Vec<Code> {
    fixture.diagnostics().iter().map(|it| it.code).collect()
}

#[test]
fn an_edit_drops_a_fact_and_undoing_it_brings_the_fact_back() {
    let template =
        owner_template().replace(r#"["coder_script.home"]"#, r#"["coder_script.home[\"x\"]"]"#);
    let fixture = with_plan(&template, &owner_plan());
    assert!(codes(&fixture).contains(&Code::UnknownInstance));

    fixture.write("main.tf", template.replace(r#""shared""#, r#""x""#));
    assert!(!codes(&fixture).contains(&Code::UnknownInstance));
    assert!(fixture.analysis().root.facts.unwrap().is_partly_stale);

    fixture.write("main.tf", &template);
    assert!(codes(&fixture).contains(&Code::UnknownInstance));
    assert!(!fixture.analysis().root.facts.unwrap().is_partly_stale);
}

#[test]
fn a_key_that_the_plan_lacks_shows_that_it_is_older_than_the_files() {
    let template = owner_template()
        .replace(r#"["coder_script.home"]"#, r#"["coder_script.home[\"x\"]"]"#)
        .replace(r#""shared""#, r#""shared", "x""#);
    let fixture = with_plan(&template, &owner_plan());
    assert!(!codes(&fixture).contains(&Code::UnknownInstance));
    assert!(fixture.analysis().root.facts.unwrap().is_partly_stale);
}

#[test]
fn a_plan_that_is_replaced_is_read_again() {
    let fixture = with_plan(&owner_template(), &owner_plan());
    assert_eq!(scripts(&fixture.analysis().root)[0], r#"coder_script.home["default"]"#);
    fixture.write("plans/plan.json", owner_plan().to_string().replace("default", "another-owner"));
    let analysis = fixture.analysis();
    assert_eq!(scripts(&analysis.root)[0], r#"coder_script.home["another-owner"]"#);
    assert!(analysis.snapshot.reads().paths.contains(&fixture.folder.join("plans/plan.json")));
}

#[test]
fn the_files_win_over_a_plan_from_elsewhere() {
    let template = owner_template().replace("data.coder_workspace_owner.me.name", r#""root""#);
    let fixture = with_plan(&template, &owner_plan());
    assert_eq!(codes(&fixture), [Code::PlanOutOfDate]);
    assert_eq!(scripts(&fixture.analysis().root)[0], r#"coder_script.home["root"]"#);
}

#[test]
fn a_plan_supplies_its_variables_and_holds_only_for_them() {
    let template = owner_template().replace(r#""shared""#, "var.key") + "variable \"key\" {}\n";
    let mut plan = owner_plan();
    plan["variables"] = json!({ "key": { "value": "shared" } });
    for (chosen, count) in [(None, 3), (Some("shared"), 3), (Some("other"), 1)] {
        let mut fixture = with_plan(&template, &plan);
        fixture.settings.variables.extend(chosen.map(|value| ("key".into(), value.into())));
        assert_eq!(scripts(&fixture.analysis().root).len(), count, "{chosen:?}");
    }
}

#[test]
fn among_several_templates_a_plan_applies_to_its_own() {
    let other = owner_template().replace("shell", "other");
    let fixture = with_plan(
        &format!("#- a/main.tf\n{other}#- b/main.tf\n{}", owner_template()),
        &owner_plan(),
    );
    let analyses = fixture.analyses();
    assert_eq!(analyses.iter().map(|it| it.root.facts.is_some()).collect_vec(), [false, true]);
    assert_eq!(codes(&fixture), []);
}

#[test]
fn a_plan_that_cannot_be_used_is_reported_and_the_rest_goes_on() {
    let fixture = with_plan(&case_file("unknown-script-typo", "template/main.tf"), &owner_plan());
    let expect = |cause: &str| {
        let found = fixture.diagnostics();
        assert!(found.iter().any(|it| it.code == Code::InvalidPlan && it.message.contains(cause)));
        assert!(found.iter().any(|it| it.code == Code::UnknownScript));
    };
    expect("another template");
    fs::remove_file(fixture.folder.join("plans/plan.json")).unwrap();
    expect("does not exist");
}
