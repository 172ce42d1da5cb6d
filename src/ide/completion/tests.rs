//! Each case has `§` at the cursor, and `; ` for a line's end.

use itertools::Itertools;

use super::{Completion, CompletionKind, LITERALS, completions};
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
        (format!("{APP}share = §; }}"), "owner authenticated ", "tab"),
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
        ("resource \"kubernetes_pod_v1\" \"a\" {; §; }".into(), "metadata spec ", "name"),
        ("res§".into(), "resource data variable ", "template"),
        ("data \"§".into(), "coder_external_auth ", "coder_app"),
        ("resource \"coder_§\" \"a\" {}".into(), "coder_agent ", "coder_workspace"),
    ] {
        let labels = offered(&text, |it| Some(it.label.clone()));
        let is_right = labels.starts_with(first) && !labels.split(' ').contains(&absent);
        assert!(is_right, "{text}: {labels}");
    }
}

fn labels(text: &str) -> String {
    offered(text, |it| Some(it.label.clone()))
}

#[test]
fn nothing_is_offered_between_new_braces() {
    assert_eq!(labels("terraform {§}"), "");
    assert_eq!(labels("locals {; a = {§}; }"), "");
    assert!(labels("terraform { § }").contains("required_version"));
    assert!(labels("locals {; a = \"${§}\"; }").contains("path"));
}

/// An editor asks at any letter of a word and narrows that list, from which Enter picks. It ranks
/// the word itself first, and else anything that has the word's letters in their order.
#[test]
fn a_complete_word_is_never_taken_for_another() {
    let module = "; #- m/main.tf; variable \"on\" { type = bool }";
    let parameter = r#"data "coder_parameter" "p" {; name = "p"; type = "bool"; default = @; }"#;
    let literal_places = [
        parameter,
        "variable \"a\" {; default = @; }",
        "module \"m\" {; source = \"./m\"; on = @; }",
        "resource \"docker_container\" \"a\" {; privileged = @; }",
        "resource \"coder_app\" \"a\" {; hidden = var.a ? true : @; }",
        "locals {; a = {; b = @; }; }",
        "locals {; a = [; @; ]; }",
        "locals {; a = coalesce(; 1,; @; ); }",
        "data \"coder_workspace_preset\" \"a\" {; parameters = {; p = @; }; }",
    ];
    let others = [
        ("locals {; a = [@]; }", "for"),
        ("locals {; a = [for it @]; }", "in"),
        ("locals {; a = [for it in [] : it @]; }", "if"),
        ("locals {; a = [for it in [] : @]; }", "it"),
        ("locals {; a = <<-@; }", "EOT"),
        ("variable \"a\" {; type = @; }", "any"),
    ];
    for (place, word) in literal_places.into_iter().cartesian_product(LITERALS).chain(others) {
        for length in 1..=word.len() {
            let text = place.replace('@', &format!("{}§", &word[..length])) + module;
            let rival = |it: &Completion| {
                let label = it.label.to_lowercase();
                let mut letters = label.chars();
                let is_match = word.to_lowercase().chars().all(|it| letters.contains(&it));
                is_match.then(|| it.snippet.clone().unwrap_or(it.text.clone()))
            };
            let rivals = offered(&text, rival);
            assert!(rivals.is_empty() || rivals.split(' ').contains(&word), "{text}: {rivals}");
        }
    }
}

#[test]
fn a_closing_quote_opens_no_list() {
    let parameter = r#"data "coder_parameter" "p" {; name = "p"; option {; value = "small"; }; "#;
    for text in [
        format!(r#"{parameter}default = "s"§; }}"#),
        format!(
            r#"{parameter}}}; data "coder_workspace_preset" "a" {{; parameters = {{; p = "s"§; }}; }}"#
        ),
        format!(r#"{APP}share = "o"§; }}"#),
        format!(r#"{APP}icon = "/icon/"§; }}"#),
    ] {
        assert_eq!(labels(&text), "", "{text}");
    }
}

#[test]
fn an_element_has_the_keys_of_its_collection() {
    let declarations = r#"
        variable "none" {; type = map(object({ port = number, tls = object({ on = bool }) })); default = {}; }
        variable "unset" { type = list(object({ path = string })) }
        locals {; apps = { a = { url = 1 }, b = { icon = 2, links = [{ to = 3 }] } }; }
    "#;
    for (body, expected) in [
        ("for_each = local.apps; a = each.value.§", "url icon links"),
        ("for_each = var.none; a = \"${each.value.p§}\"", "port tls"),
        ("for_each = var.none; a = each.value.tls.§", "on"),
        ("for_each = sensitive(local.apps); a = each.value.§", ""),
        ("for_each = local.apps; a = [for it in each.value.links : it.§]", "to"),
        ("dynamic \"d\" {; for_each = var.unset; content {; a = d.value.§; }; }", "path"),
        ("a = { for key, it in var.none : key => it.§ }", "port tls"),
        ("a = \"%{ for it in var.unset }${it.§}%{ endfor }\"", "path"),
        ("a = merge(local.apps.a, { b = 1 }).§", "b url"),
    ] {
        assert_eq!(
            labels(&format!("resource \"t\" \"a\" {{; {body}; }}{declarations}")),
            expected,
            "{body}"
        );
    }
}

#[test]
fn a_whole_resource_has_its_attributes_wherever_it_is_passed() {
    let rest = r#"
        module "m" { source = "./m" }
        locals { agent = coder_agent.main }
        #- m/main.tf
        data "coder_workspace" "me" {}
        resource "t" "many" {; count = 1; size = 2; }
        output "workspace" { value = data.coder_workspace.me }
        output "many" { value = t.many }
    "#
    .replace("\n        ", "\n");
    for (body, first) in [
        ("a = module.m.workspace.§", "start_count transition "),
        ("a = module.m.many[0].§", "id size"),
        ("a = local.agent.§", &*labels("locals {; a = coder_agent.main.§; }")),
        ("size = 1; provisioner \"p\" {; a = self.§; }", "id size"),
    ] {
        let found = labels(&format!("resource \"u\" \"a\" {{; {body}; }}{rest}"));
        assert!(found.starts_with(first) && !first.is_empty(), "{body}: {found}");
    }
}

#[test]
fn a_parameter_offers_its_own_values() {
    let options =
        r#"option {; name = "S"; value = "small"; }; option {; name = "L"; value = "large"; }"#;
    let list = r#"type = "list(string)"; form_type = "multi-select""#;
    for (body, expected) in [
        (format!("default = \"§\"; {options}"), "small large"),
        (format!("default = §; {options}"), "\"small\" \"large\""),
        (format!("count = 0; default = \"§\"; {options}"), "small large"),
        (format!("{list}; default = jsonencode([\"§\"]); {options}"), "small large"),
        ("type = \"bool\"; default = \"§\"".into(), "true false"),
        ("default = \"§\"".into(), ""),
        ("validation {; monotonic = \"§\"; }".into(), "increasing decreasing"),
    ] {
        let text = format!("data \"coder_parameter\" \"p\" {{; name = \"p\"; {body}; }}");
        let value = |it: &Completion| (it.kind == CompletionKind::Value).then(|| it.text.clone());
        assert_eq!(offered(&text, value), expected, "{body}");
    }
}

#[test]
fn a_pick_brings_what_must_follow() {
    let second_agent = r#"resource "coder_agent" "b" {}; "#;
    for (text, label, expected) in [
        (format!("{APP}§; }}"), "agent_id", "agent_id = coder_agent.main.id"),
        (format!("{second_agent}{APP}§; }}"), "agent_id", "agent_id = $0"),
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
fn a_snippet_repeats_no_slug_or_name() {
    let taken = r#"
resource "coder_app" "other" {
  agent_id = coder_agent.main.id
  slug     = "preview"
}
data "coder_workspace_preset" "other" { name = "Standard" }
data "coder_parameter" "other" { name = "branch" }
"#;
    let fixture = Fixture::template(&format!("$0\n{PROVIDER}{taken}")).unabridged();
    for file in ["second.tf", "third.tf"] {
        let parts = snippets(&fixture)
            .into_iter()
            .filter(|it| it.label != "agent" && !it.label.contains("order"));
        fixture.write(file, parts.map(|it| it.text).join("\n"));
        let mut found = fixture.diagnostics();
        found.retain(|it| it.code.name() != "unused-parameter");
        assert_eq!(found, []);
    }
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
