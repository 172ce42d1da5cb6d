use std::fs;

use serde_json::{Value as Json, json};

use super::*;
use crate::{
    build::override_key,
    diagnostics::{Code, unchecked},
    fixture::{Fixture, PROVIDER},
    schema::{BundledSchema, pack_schemas},
    workspace::watch::{Change, ChangeKind},
};

const BOX: &str = "hashicorp/box";

fn numbered(version: &str, is_latest: bool) -> Edition {
    Edition::Numbered { version: version.parse().unwrap(), is_latest }
}

fn store(fixture: &Fixture, provider: &str, edition: &Edition, schema: Json) {
    let output = json!({"format_version": "1.0", "provider_schemas": {provider: schema}});
    let (_, packed) = &pack_schemas(output.to_string().as_bytes()).unwrap()[0];
    fixture.schemas().store(provider, edition, packed).unwrap();
}

fn box_schema() -> Json {
    let (text, port) = (
        json!({"type": "string", "optional": true}),
        json!({"attributes": {"number": {"type": "number", "required": true}}}),
    );
    let entries = json!({"key": {"type": "string", "required": true}, "note": text});
    json!({
        "provider": {"block": {"attributes": {"host": {"type": "string", "required": true}}}},
        "functions": {"parse": {"return_type": "string"}},
        "data_source_schemas": {"box_image": {"block": {}}},
        "resource_schemas": {"box_machine": {"version": 1, "block": {
            "attributes": {
                "id": {"type": "string", "optional": true, "computed": true},
                "name": {"type": "string", "required": true},
                "address": {"type": "string", "computed": true},
                "size": {"type": "number", "optional": true, "deprecated": true},
                "password": {"type": "string", "optional": true, "write_only": true},
                "manifests": {"type": ["list", "dynamic"], "optional": true},
                "limits": {"type": ["object", {"a": "number", "b": "number"}, ["b"]], "optional": true},
                "rules": {"type": ["set", ["object", {"from": "number", "to": "number"}]], "optional": true},
                "labels": {"nested_type": {"nesting_mode": "list", "attributes": entries}, "optional": true},
            },
            "block_types": {
                "port": {"nesting_mode": "list", "min_items": 1, "block": port},
                "disk": {"nesting_mode": "map", "block": {}},
                "import": {"nesting_mode": "set", "block": {}},
                "timeouts": {"nesting_mode": "single", "block": {"attributes": {"create": text}}},
            },
        }}},
    })
}

fn check_boxes(text: &str) {
    let fixture = Fixture::new(text).unabridged();
    store(&fixture, BOX, &numbered("3.1.0", true), box_schema());
    fixture.check_only(|it| it != Code::MissingProvider);
}

#[test]
fn blocks_are_judged_by_a_cached_schema() {
    check_boxes(
        r#"
        provider "box" { hots = "a" }
        #                ^^^^ error: unknown-argument: `host`
        data "box_imag" "a" {}
        #     ^^^^^^^^ error: unknown-type: `box_image`
        resource "box_machine" "a" {}
        #                       ^ error: missing-argument: `name`, a `port` block
        resource "box_machine" "b" {
          name    = [box_machine.a.adress]
        #                          ^^^^^^ error: unknown-attribute: `address`
          address = "a"
        # ^^^^^^^ error: invalid-argument: computes
          size    = 1
        # ^^^^ warning: deprecated
          colour  = "red"
        # ^^^^^^ warning: unknown-argument: newer than the cached one
          labels {}
        # ^^^^^^ error: invalid-block
          port { number = "eighty" }
        #                 ^^^^^^^^ error: invalid-argument
        }
        "#,
    );
}

#[test]
fn what_the_engines_take_is_no_fault() {
    check_boxes(
        r#"
        provider "box" { host = null }
        ephemeral "box_token" "a" {}
        resource "box_machine" "a" {
          name      = provider::box::parse("a")
          password  = ephemeral.box_token.a.value
          manifests = [{ a = [] }, { a = [] }]
          limits    = { a = 1 }
          labels    = [{ key = "a" }, { key = "b", note = "c" }]
          rules { from = 1 }
          disk "home" {}
          import {}
          timeouts { create = "1m" }
          dynamic "port" {
            for_each = [80]
            content { number = port.value }
          }
          lifecycle { ignore_changes = [port, labels] }
        }
        output "a" { value = [box_machine.a.id, box_machine.a.port[0].number, box_machine.a.timeouts.create] }
        "#,
    );
}

fn pinned(constraint: &str, lock: &str, more: &str) -> Fixture {
    let fixture = Fixture::new(&format!(
        "terraform {{\n required_providers {{\n box = {{ version = \"{constraint}\" }}\n }}\n}}\n{more}"
    ));
    if !lock.is_empty() {
        let text = format!("provider \"registry.terraform.io/{BOX}\" {{ version = \"{lock}\" }}");
        fixture.write(".terraform.lock.hcl", text);
    }
    fixture
}

/// The first type's name, with a `+` if the provider may know more.
fn chosen(fixture: &Fixture) -> Option<String> {
    let analysis = fixture.analysis();
    let provider = &analysis.root.providers().all[0];
    let name = provider.schema.as_ref()?.type_names(crate::address::ResourceMode::Data).next()?;
    Some(format!("{name}{}", if provider.may_know_more { "+" } else { "" }))
}

/// The one type of each is named for it. A `!` marks the latest. `dev` is an override that an
/// earlier coder-ls cached for all templates, and `own` is one for this template.
fn store_editions(fixture: &Fixture, names: &str) {
    for name in names.split(' ') {
        let edition = match name {
            "dev" | "own" => Edition::Overridden,
            _ => numbered(name.trim_end_matches('!'), name.ends_with('!')),
        };
        let key = if name == "own" { override_key(BOX, &fixture.folder) } else { BOX.to_owned() };
        store(fixture, &key, &edition, json!({"data_source_schemas": {name: {"block": {}}}}));
    }
}

#[test]
fn the_version_that_counts() {
    let unread = "module \"m\" { source = \"a/b/c\" }";
    for (cached, constraint, lock, more, expected) in [
        ("3.1.0 3.2.0!", ">= 3", "3.1.0", "", Some("3.1.0")),
        ("3.2.0! dev", ">= 3", "3.1.0", "", None),
        ("3.9.0 3.10.0 4.0.0!", "~> 3.1", "", "", Some("3.10.0+")),
        ("3.1.0 3.2.0", "3.1.0", "", "", Some("3.1.0")),
        ("3.1.0 4.0.0!", ">= 3", "", "", Some("4.0.0!+")),
        ("3.1.0", ">= 3", "", "", None),
        ("3.1.0!", ">= 4", "", "", None),
        ("4.0.0!", ">= 3", "", unread, None),
        ("4.0.0!", ">= 4", "", unread, Some("4.0.0!+")),
        ("4.0.0! dev", ">= 3", "", "", Some("4.0.0!+")),
        ("dev", ">= 3", "", "", None),
        ("own 4.0.0!", ">= 3", "", "", Some("own+")),
        ("own 3.1.0", ">= 3", "3.1.0", "", Some("own+")),
    ] {
        let fixture = pinned(constraint, lock, more);
        store_editions(&fixture, cached);
        assert_eq!(chosen(&fixture).as_deref(), expected, "{cached} for {constraint}");
    }
}

const DOCKER: &str = "kreuzwerker/docker";

fn require_docker(fixture: &Fixture, constraint: &str) {
    let entry = format!("docker = {{ source = \"{DOCKER}\", version = \"{constraint}\" }}");
    fixture
        .write("versions.tf", format!("terraform {{\n required_providers {{\n {entry}\n }}\n}}"));
}

#[test]
fn the_bundled_version_that_counts() {
    let unread = "module \"m\" { source = \"a/b/c\" }";
    for (constraint, lock, more, expected) in [
        (">= 0", "", "", Some("4.2.0+")),
        ("~> 3.0", "", "", Some("3.9.0+")),
        ("< 4", "", "", Some("3.9.0+")),
        ("3.9.0", "", "", Some("3.9.0")),
        ("~> 3.0.1", "", "", None),
        ("< 4.2", "", "", None),
        (">= 4.3", "", "", None),
        (">= 0", "3.9.0", unread, Some("3.9.0")),
        (">= 0", "3.6.2", "", None),
        (">= 0", "", unread, None),
        ("~> 4.0", "", unread, Some("4.2.0+")),
        ("~> 2.23", "", "", None),
        ("~> 2.23.0", "", "", Some("2.23.1+")),
        ("~> 2.23", "2.23.1", "", Some("2.23.1")),
    ] {
        let fixture = Fixture::new(&format!("resource \"docker_volume\" \"a\" {{}}\n{more}"));
        require_docker(&fixture, constraint);
        if !lock.is_empty() {
            let text =
                format!("provider \"registry.terraform.io/{DOCKER}\" {{ version = \"{lock}\" }}");
            fixture.write(".terraform.lock.hcl", text);
        }
        let analysis = fixture.analysis();
        let provider = &analysis.root.providers().all[0];
        let chosen = provider.schema.as_ref().map(|schema| {
            let mut all = BundledSchema::all_of(DOCKER);
            let bundled = all.find(|it| Arc::ptr_eq(&it.open().unwrap(), schema)).unwrap();
            format!("{}{}", bundled.version(), if provider.may_know_more { "+" } else { "" })
        });
        assert_eq!(chosen.as_deref(), expected, "{constraint}, locked at {lock}");
        assert_eq!(
            unchecked(&analysis.root, &[]).iter().any(|it| it.address == DOCKER),
            expected.is_none()
        );
    }
}

#[test]
fn a_cached_schema_wins_over_a_bundled_one() {
    let fixture = Fixture::new("");
    require_docker(&fixture, "~> 3.0");
    let schema = json!({"data_source_schemas": {"cached": {"block": {}}}});
    store(&fixture, DOCKER, &numbered("3.6.2", false), schema);
    assert_eq!(chosen(&fixture).as_deref(), Some("cached+"));
}

#[test]
fn what_a_later_release_may_take_is_an_error_only_in_a_pinned_one() {
    let text = r#"
        resource "docker_config" "a" {
        #                         ^ DOUBTFUL: missing-argument: `data`
          name     = docker_container.a.network_data[0].zone
        #                                               ^^^^ DOUBTFUL: invalid-expression
          data_raw = docker_container.a.network_data[0].gatewy
        # ^^^^^^^^ DOUBTFUL: unknown-argument
        #                                               ^^^^^^ error: invalid-expression: `gateway`
        }
        data "docker_volume" "a" {}
        #     ^^^^^^^^^^^^^ DOUBTFUL: unknown-type: `resource`
        resource "docker_container" "a" {
        #                            ^ error: missing-argument: `image`
          name    = "a"
          hostnme = "a"
        # ^^^^^^^ error: unknown-argument: `hostname`
        }
        "#;
    for (constraint, severity) in [("~> 4.0", "warning"), ("4.2.0", "error")] {
        let fixture = Fixture::new(&text.replace("DOUBTFUL", severity)).unabridged();
        require_docker(&fixture, constraint);
        fixture.check();
    }
}

#[test]
fn a_damaged_schema_is_passed_over() {
    let fixture = pinned("~> 3.1", "", "");
    store_editions(&fixture, "3.1.0 3.2.0");
    let path = fixture.schemas().path_of(BOX, &numbered("3.2.0", false));
    let sound = fs::read(&path).unwrap();
    for position in 0..sound.len() {
        let mut flipped = sound.clone();
        flipped[position] ^= 2;
        for damaged in [&flipped, &sound[..position]] {
            fs::write(&path, damaged).unwrap();
            assert_eq!(chosen(&fixture).as_deref(), Some("3.1.0+"));
        }
    }
}

#[test]
fn a_new_schema_makes_an_analysis_stale() {
    let fixture = pinned(">= 3", "", "");
    let analysis = fixture.analysis();
    analysis.diagnostics();
    let path = fixture.schemas().path_of(BOX, &numbered("3.1.0", true));
    assert!(analysis.snapshot.is_affected_by(&Change { path, kind: ChangeKind::Entry }));
}

#[test]
fn coders_schema_wins_over_the_table_and_keeps_its_limits() {
    let text = r#"
        resource "coder_env" "a" {
          name  = "1"
        #         ^^^ error: invalid-provider-value
          values = ["a"]
        }
        "#;
    let fixture = Fixture::new(text).unabridged();
    fixture.write("versions.tf", PROVIDER);
    let attributes = json!({
        "agent_id": {"type": "string", "optional": true},
        "name": {"type": "string", "required": true},
        "values": {"type": ["list", "string"], "optional": true},
    });
    let schema = json!({"resource_schemas": {"coder_env": {"block": {"attributes": attributes}}}});
    let codes = || fixture.diagnostics().into_iter().map(|it| it.code).collect_vec();

    store(&fixture, "coder/coder", &numbered("2.1.0", true), schema.clone());
    assert!(codes().contains(&Code::UnknownArgument));
    store(&fixture, "coder/coder", &numbered("2.99.0", true), schema);
    fixture.check();
}

#[test]
fn an_overrides_schema_judges_only_its_template_and_blames_no_release() {
    let fixture = Fixture::new(r#"data "coder_workspace" "me" {}"#);
    fixture.write("versions.tf", PROVIDER);
    let schema = json!({"data_source_schemas": {"coder_parameter": {"block": {}}}});
    let messages = || fixture.diagnostics().into_iter().map(|it| it.message).collect_vec();
    let store_for = |folder: &Path| {
        store(&fixture, &override_key("coder/coder", folder), &Edition::Overridden, schema.clone());
    };
    store_for(&fixture.folder.join("other"));
    assert_eq!(messages(), [""; 0]);
    store_for(&fixture.folder);
    let message = "`coder/coder` has no data source `coder_workspace` in the build under \
                   `dev_overrides` (unless that override is no longer in use)";
    assert_eq!(messages(), [message]);
}

#[test]
fn a_deprecated_attribute_in_a_dynamic_block_is_never_an_error() {
    let fixture = Fixture::new(
        r#"
        resource "box_machine" "a" {}
        resource "box_machine" "b" {
          dynamic "port" {
            for_each = []
            content { number = box_machine.a.size }
          }
        }
        "#,
    );
    store(&fixture, BOX, &numbered("3.1.0", true), box_schema());
    let messages = fixture.diagnostics().into_iter().map(|it| it.message).collect_vec();
    assert_eq!(messages, ["`size` is deprecated"]);
}
