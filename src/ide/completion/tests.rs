//! Each case has `§` at the cursor, and `; ` for a line's end.

use itertools::Itertools;

use super::{Completion, CompletionKind, completions};
use crate::{
    diagnostics::Severity,
    fixture::{Fixture, PROVIDER},
    ide::{Document, tests::Cursors},
};

const APP: &str = r#"resource "coder_app" "a" {; "#;

fn offered(text: &str, show: impl Fn(&Completion) -> Option<String>) -> String {
    let answers = Cursors::new(&text.replace("; ", "\n")).answers(|document, offset| {
        completions(document, offset).iter().filter_map(&show).join(" ")
    });
    answers["--- ".len()..].trim_end().to_owned()
}

#[test]
fn the_best_come_first() {
    let workspace = r#"data "coder_workspace" "me" {}; "#;
    for (text, first, absent) in [
        (format!("{APP}§; }}"), "agent_id slug ", "id"),
        (format!("{APP}slug = \"a\"; url = \"a\"; di§; }}"), "agent_id ", "command"),
        (format!("{APP}healthcheck {{; §; }}; }}"), "url interval threshold", "count"),
        (format!("{APP}healthcheck {{; }}; §; }}"), "agent_id ", "healthcheck"),
        (format!("{APP}lifecycle {{; ignore_changes = [§]; }}; }}"), "agent_id ", "id"),
        (format!("{APP}dynamic \"§\"; }}"), "healthcheck", "lifecycle"),
        (format!("{APP}dynamic \"healthcheck\" {{; §; }}; }}"), "for_each content", "url"),
        (format!("{APP}dynamic \"healthcheck\" {{; content {{; §; }}; }}; }}"), "url ", "for_each"),
        (format!("{APP}share = \"§\"; }}"), "owner authenticated ", "true"),
        (format!("{APP}share = §; }}"), "owner authenticated ", "true"),
        (format!("{APP}hidden = §; }}"), "true false ", "owner"),
        (format!("{APP}icon = \"/ic§\"; }}"), "/icon/aider.svg ", "true"),
        (
            format!("{workspace}locals {{; a = data.coder_workspace.me.§; }}"),
            "start_count transition id ",
            "owner",
        ),
        ("locals {; m = { x = { y = 1, z = 2 } }; a = local.m.x.§; }".into(), "y z", "x"),
        ("locals {; m = sensitive({ x = 1 }); a = local.m.§; }".into(), "", "x"),
        ("locals {; a = lo§r(1); }".into(), "abs ", "path.module"),
        ("variable \"a\" {; type = list(§); }".into(), "string number ", "lower"),
        ("variable \"a\" {; §; }".into(), "type default ", "count"),
        ("terraform {; required_providers {; §; }; }".into(), "coder ", "count"),
        ("res§".into(), "resource data variable ", "template"),
        ("data \"§".into(), "coder_external_auth ", "coder_app"),
        ("resource \"coder_§\" \"a\" {}".into(), "coder_agent ", "coder_workspace"),
    ] {
        let labels = offered(&text, |it| Some(it.label.clone()));
        let is_right = labels.starts_with(first) && !labels.split(' ').contains(&absent);
        assert!(is_right, "{text}: {labels}");
    }
}

#[test]
fn a_pick_brings_what_must_follow() {
    let second_agent = r#"resource "coder_agent" "b" {}; "#;
    for (text, label, expected) in [
        (format!("{APP}§; }}"), "agent_id", "agent_id = coder_agent.main.id"),
        (format!("{second_agent}{APP}§; }}"), "agent_id", "agent_id = $1"),
        (format!("{APP}§; }}"), "slug", "slug = \"$1\""),
        (format!("{APP}sl§ = 1; }}"), "slug", "slug"),
        ("locals {; a = lo§; }".into(), "lower", "lower($1)"),
        (
            "resource \"§\"".into(),
            "coder_app",
            "coder_app\" \"${1:name}\" {\n  agent_id = coder_agent.main.id\n  slug     = \"$3\"\n}",
        ),
        ("resource \"§\" \"a\" {}".into(), "coder_app", "coder_app"),
    ] {
        let written = |it: &Completion| it.snippet.clone().unwrap_or(it.text.clone());
        assert_eq!(offered(&text, |it| (it.label == label).then(|| written(it))), expected);
    }
}

#[test]
fn what_is_deprecated_is_marked() {
    let text = r#"resource "coder_agent" "a" {; §; }"#;
    assert_eq!(offered(text, |it| it.is_deprecated.then(|| it.label.clone())), "dir");
}

fn snippets(fixture: &Fixture) -> Vec<Completion> {
    let (analyses, (path, offset)) = (fixture.analyses(), fixture.cursor.as_ref().unwrap());
    let all = completions(&Document::of_fixture(path, &analyses), *offset).into_iter();
    all.filter(|it| it.kind == CompletionKind::Snippet).collect()
}

#[test]
fn an_empty_file_becomes_a_template_that_every_snippet_fits() {
    let fixture = Fixture::new("$0").unabridged();
    let template = snippets(&fixture).into_iter().find(|it| it.label == "template").unwrap().text;
    fixture.write("main.tf", format!("\n{template}\n"));
    assert_eq!(fixture.diagnostics(), []);

    let is_whole = |it: &Completion| it.label != "agent" && !it.label.contains("order");
    let parts = snippets(&fixture).into_iter().filter(is_whole).map(|it| it.text).collect_vec();
    assert_eq!(parts.len(), 12);
    fixture.write("parts.tf", parts.join("\n"));
    assert_eq!(
        fixture.diagnostics().iter().map(|it| it.code.name()).collect_vec(),
        ["unused-parameter"; 9]
    );
}

#[test]
fn a_module_uses_the_agent_that_it_is_given() {
    let fixture = Fixture::new(&format!("$0\n{PROVIDER}\nvariable \"agent_id\" {{}}")).unabridged();
    let parts = snippets(&fixture).into_iter().filter(|it| matches!(&*it.label, "agent" | "app"));
    let text = parts.map(|it| it.text).join("\n");
    assert!(text.contains("= var.agent_id\n"), "{text}");
    fixture.write("parts.tf", text);
    assert!(fixture.diagnostics().iter().all(|it| it.severity != Severity::Error));
}
