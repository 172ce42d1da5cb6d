//! Hover with a plan's facts.

use std::{
    fs,
    path::Path,
    sync::Arc,
    time::{Duration, SystemTime},
};

use expect_test::expect;
use itertools::Itertools;

use super::{NOW, answer};
use crate::{
    address::InstanceKey,
    certainty::Assumption,
    coder::{Fact, Facts, PlanOrigin, PlannedModule},
    fixture::Fixture,
    ide::Document,
    text::TextSize,
    workspace::{Analysis, Settings, Workspace},
};

/// The hover just inside each of `places`, which are found in the root's `main.tf`.
fn hovers(analysis: Analysis, places: &[&str]) -> Vec<String> {
    let path = analysis.root.folder().join("main.tf");
    let analyses = [Arc::new(analysis)];
    let document = Document::of_fixture(&path, &analyses);
    let offset = |place| TextSize::new(document.file.source.text().find(place).unwrap() as u32 + 1);
    places.iter().map(|&place| answer(&document, offset(place))).collect()
}

#[test]
fn says_how_old_the_plan_is_and_when_a_new_one_would_help() {
    let fixture = Fixture::template(
        r#"
        data "coder_workspace_owner" "me" {}
        resource "coder_script" "fresh" {
          for_each     = toset([data.coder_workspace_owner.me.name])
          run_on_start = true
        }
        resource "coder_script" "edited" {
          for_each     = toset(data.coder_workspace_owner.me.groups)
          run_on_start = true
        }
        module "homes" {
          source   = "./inner"
          for_each = toset([data.coder_workspace_owner.me.name])
        }
        data "coder_script_order" "boot" {
          rule { run = ["coder_script.fresh", "coder_script.edited"] }
        }
        #- inner/main.tf
        resource "coder_script" "setup" { run_on_start = true }
        "#,
    );
    let with_plan = |origin, age: u64, local_provisioner| {
        let key = || InstanceKey::Name("ann".into());
        let basis = || Assumption::Plan { local_provisioner }.into();
        let script = Fact { value: [(key(), None)].into(), basis: basis() };
        let call = Fact { value: [(key(), PlannedModule::default())].into(), basis: basis() };
        let mut analysis = fixture.analysis();
        analysis.root.facts = Some(Facts {
            root: PlannedModule {
                scripts: [("fresh".into(), script)].into(),
                calls: [("homes".into(), call)].into(),
                ..PlannedModule::default()
            },
            origin,
            made_at: Some(SystemTime::UNIX_EPOCH + NOW - Duration::from_secs(age)),
            is_partly_stale: true,
        });
        analysis
    };
    let (fresh, edited) = ("\"coder_script.fresh", "\"coder_script.edited");
    let answers = [
        hovers(with_plan(PlanOrigin::Local, 330, false), &[fresh, edited, "homes"]),
        hovers(with_plan(PlanOrigin::Local, 5, true), &[fresh]),
        hovers(with_plan(PlanOrigin::Elsewhere, 100_000, false), &[fresh]),
    ];
    expect![[r#"
        --- on coder_script.fresh
        `coder_script.fresh` matches 1 script:
        - [`coder_script.fresh["ann"]`](2) on start

        From a plan made 5 minutes ago.
        --- on coder_script.edited
        The instances of `coder_script.edited` are unknown, because [`data.coder_workspace_owner.me.groups`](1) differs between workspaces. The files have changed since the plan; a new plan can tell.

        Declared:
        - [`coder_script.edited`](6) on start
        --- on module "homes"
        `module.homes` has 1 instance, `module.homes["ann"]`.

        It holds 1 script:
        - [`module.homes["ann"].coder_script.setup`](1) on start

        A part of the order is unknown, because [`data.coder_workspace_owner.me.groups`](1) differs between workspaces. The files have changed since the plan; a new plan can tell.

        From a plan made 5 minutes ago.
        --- on coder_script.fresh
        `coder_script.fresh` matches 1 script:
        - [`coder_script.fresh["ann"]`](2) on start

        From a plan made just now, which took this machine for the provisioner.
        --- on coder_script.fresh
        `coder_script.fresh` matches 1 script:
        - [`coder_script.fresh["ann"]`](2) on start

        From a plan made elsewhere 1 day ago.
    "#]].assert_eq(&answers.concat().iter().map(|it| format!("--- {it}\n")).join(""));
}

/// The prefixes pick, from the case's expected scripts, those of each selector.
#[test]
fn lists_exactly_the_instances_of_a_real_plan() {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/conformance/cases");
    for (case, selector, prefix, count) in [
        ("count-instances", "coder_script.shard", "coder_script.shard[", 3),
        ("count-instances", "coder_script.shard[2]", "coder_script.shard[2]", 1),
        ("module-repeated-and-nested", "module.worker", "module.worker[", 4),
        ("module-repeated-and-nested", "module.team", "module.team[", 2),
        ("plan-only-owner-keys", "coder_script.home", "coder_script.home[", 2),
    ] {
        let folder = dunce::canonicalize(cases.join(case)).unwrap();
        let expected: serde_json::Value =
            serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap();
        let scripts = expected["scripts"].as_array().unwrap().iter().filter_map(|it| it.as_str());
        let scripts = scripts.filter(|it| it.starts_with(prefix)).collect_vec();
        assert_eq!(scripts.len(), count);

        let plan = Some(folder.join("plan.json"));
        let settings = Settings { plan, ignores_cache: true, ..Settings::default() }.into();
        let workspace =
            Workspace { disk: Arc::default(), folders: [folder.clone()].into(), settings };
        let analysis = workspace.analyse_folder(&folder.join("template")).unwrap();
        let hover = hovers(analysis, &[&format!("\"{selector}\"")]).remove(0);

        let listed = hover.lines().filter_map(|line| line.strip_prefix("- [`")?.split('`').next());
        assert_eq!(listed.collect_vec(), scripts, "{hover}");
        let source = if expected["from_files"] == true { "From the files" } else { "From a plan" };
        assert!(hover.contains(source) && !hover.contains("unknown"), "{hover}");
    }
}
