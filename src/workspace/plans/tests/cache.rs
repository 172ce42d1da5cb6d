//! The cache's file, and the facts that come out of it.

use std::{
    fs,
    path::Path,
    time::{Duration, SystemTime},
};

use itertools::Itertools;
use serde_json::json;

use super::{owner_plan, owner_template, scripts};
use crate::{
    coder::{PlanOrigin, Root},
    diagnostics::{self, Code, Severity},
    facts::{CacheEntry, json},
    fixture::Fixture,
    workspace::{PlanCache, cache_folder::Turn},
};

fn cache_in(fixture: &Fixture) -> PlanCache {
    PlanCache { path: fixture.folder.join(".cache/root.jsonl") }
}

/// As if the engine had just made the plan from the fixture's files.
fn plan_locally(fixture: &Fixture) {
    let root = fixture.analysis().root;
    let plan = json::read(owner_plan().to_string().as_bytes()).unwrap();
    let entry = CacheEntry::before_planning(&root, "key".into()).holding(plan);
    cache_in(fixture).store(entry, |older| older.is_for(&root.inputs)).unwrap();
}

fn attached(fixture: &Fixture) -> Root {
    cache_in(fixture).attach(fixture.analysis().root, &Default::default())
}

/// The sample was written by the first release. It is never made anew; a new format gets its own.
#[test]
fn a_cache_of_format_1_opens_whole() {
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/plan-cache");
    let cache = PlanCache { path: samples.join("format-1.jsonl") };
    let [local, imported] = &cache.read().unwrap().entries[..] else { panic!("expected two") };
    assert_eq!((local.origin, imported.origin), (PlanOrigin::Local, PlanOrigin::Elsewhere));
    assert_eq!(imported.withheld_variables, ["copies"]);
    assert_eq!(imported.withheld_parameters, ["shell"]);

    let cases = [(Some("1"), PlanOrigin::Local, 5), (None, PlanOrigin::Elsewhere, 6)];
    for (copies, origin, count) in cases {
        let mut fixture = Fixture::new(&fs::read_to_string(samples.join("template.txt")).unwrap());
        fixture.settings.variables.extend(copies.map(|it| ("copies".into(), json!(it))));
        let root = cache.attach(fixture.analysis().root, &Default::default());
        let facts = root.facts.as_ref().unwrap();
        assert_eq!((facts.origin, facts.is_partly_stale), (origin, false));
        assert!(facts.made_at.is_some());
        assert_eq!(scripts(&root).len(), count);
        assert!(scripts(&root).contains(&r#"module.user["default"].coder_script.save"#.into()));
        assert_eq!(root.ordering().gaps().count(), 0);
        assert_eq!(root.ordering().inventory.rules.len(), 1);
    }
}

#[test]
fn a_fault_that_rests_on_this_machine_is_a_warning() {
    let wrong = owner_template().replace(r#"["coder_script.home"]"#, r#"["coder_script.home[0]"]"#);
    let on_machine = wrong.replace(r#""shared""#, "data.coder_provisioner.me.os")
        + "data \"coder_provisioner\" \"me\" {}\n";
    for (template, severity) in [(wrong, Severity::Error), (on_machine, Severity::Warning)] {
        let fixture = Fixture::new(&template);
        plan_locally(&fixture);
        // The plan's own rule has no key, so it must not count.
        fixture.write("main.tf", template.replace("home[0]", "home[1]"));
        let found = diagnostics::check(&attached(&fixture));
        let found = found.iter().map(|it| (it.code, it.severity)).collect_vec();
        assert_eq!(found, [(Code::UnknownInstance, severity)]);
    }
}

#[test]
fn each_set_of_inputs_has_an_entry_up_to_a_bound() {
    let template = owner_template().replace(r#""shared""#, "var.key") + "variable \"key\" {}\n";
    let mut fixture = Fixture::new(&template);
    for key in (0..10).chain([9]) {
        fixture.settings.variables.insert("key".into(), json!(format!("value-{key}")));
        plan_locally(&fixture);
    }
    assert_eq!(cache_in(&fixture).read().unwrap().entries.len(), 8);
    assert!(!fs::read_to_string(cache_in(&fixture).path).unwrap().contains("value-"));
    for (key, count) in [(9, 3), (2, 3), (1, 1)] {
        fixture.settings.variables.insert("key".into(), json!(format!("value-{key}")));
        assert_eq!(scripts(&attached(&fixture)).len(), count, "{key}");
    }
}

#[test]
fn a_damaged_cache_gives_no_facts_and_is_replaced() {
    let fixture = Fixture::new(&owner_template());
    for damaged in ["", "{}\n{}\n", "{\"format\":2}\nanything", "\0\0\0\n"] {
        fixture.write(".cache/root.jsonl", damaged);
        assert!(attached(&fixture).facts.is_none());
        plan_locally(&fixture);
        assert_eq!(scripts(&attached(&fixture)).len(), 3);
    }
}

#[test]
fn the_oldest_caches_make_room() {
    let folder = tempfile::tempdir().unwrap();
    for (age, name) in
        ["new.jsonl", "older.jsonl", "oldest.jsonl", ".tmp", "lock"].iter().enumerate()
    {
        let file = fs::File::create(folder.path().join(name)).unwrap();
        file.set_len(10).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(60 * age as u64)).unwrap();
    }
    Turn::take(folder.path()).unwrap().evict("jsonl", 25).unwrap();
    let left = fs::read_dir(folder.path()).unwrap().map(|it| it.unwrap().file_name());
    assert_eq!(left.sorted().collect_vec(), ["lock", "new.jsonl", "older.jsonl"]);
}
