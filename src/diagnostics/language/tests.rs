//! `refusals.txt` holds modules that both engines refuse, or one at least takes, which
//! `tests/e2e/test_refusals.py` checks against them.

use itertools::Itertools;

use crate::{
    diagnostics::{Diagnostic, Severity},
    fixture::{Fixture, PROVIDER},
    text::apply_edits,
};

pub(in crate::diagnostics) fn module(case: &str) -> Fixture {
    let fixture = Fixture::new(&(case.replace("; ", "\n") + "\n")).unabridged();
    if case.contains("coder_") && !case.contains("required_providers") {
        fixture.write("provider.tf", PROVIDER);
    }
    // It makes the folder a root.
    fixture.write("empty.auto.tfvars", "");
    fixture
}

fn errors(fixture: &Fixture) -> Vec<Diagnostic> {
    fixture.diagnostics().into_iter().filter(|it| it.severity == Severity::Error).collect()
}

/// Each line is `MODULE ==> ok`, or `MODULE ==> CODE at TEXT // A PART OF THE MESSAGE`.
#[test]
fn each_refusal_is_one_error_at_its_place() {
    let lines = include_str!("tests/refusals.txt").lines();
    let wrong = lines.filter(|it| it.contains(" ==> ")).filter_map(|line| {
        let (case, expected) = line.rsplit_once(" ==> ")?;
        let (place, words) = expected.rsplit_once(" // ").unwrap_or((expected, ""));
        let found = errors(&module(case));
        let places = found.iter().map(|it| format!("{} at {}", it.code, it.span.text())).join(", ");
        let is_right = match &found[..] {
            [] => expected == "ok",
            [only] => places == place && only.message.contains(words),
            _ => false,
        };
        let messages = found.iter().map(|it| &it.message).join(" | ");
        (!is_right).then(|| format!("{line}\n    got {places}: {messages}"))
    });
    assert_eq!(wrong.collect_vec().join("\n"), "");
}

#[test]
fn a_fix_leaves_no_error() {
    let parameter = r#"data "coder_parameter" "p" {; name = "p"; default = "a"; }; "#;
    for case in [
        r#"varaible "a" {}"#,
        r#"locals {; a = lowr("A"); }"#,
        r#"locals {; m = { size = 1 }; a = local.m.szie; }"#,
        r#"locals {; a = file("${path.module}/rnu.sh"); }; #- run.sh; true"#,
        r#"locals {; a = templatefile("t", {}); }; #- t; echo ${HOME}"#,
        r#"locals {; a = templatefile("t", {}); }; #- t; echo ${DIR:-/tmp}"#,
        r#"locals {; a = templatefile("t", {}); }; #- t; curl -w %{http_code}"#,
        r#"resource "terraform_data" "t" {; count = 1; }; locals {; a = terraform_data.t.id; }"#,
        r#"resource "terraform_data" "t" {}; locals {; a = terraform_data.t[0].id; }"#,
        r#"resource "terraform_data" "t" {; lifecycle = {; prevent_destroy = true; }; }"#,
        r#"resource "terraform_data" "t" {; input {; a = 1; }; }"#,
        r#"data "coder_workspace" "me" {}; locals {; a = data.coder_workspace.me.owner; }"#,
        r#"locals {; a = True; }"#,
        r#"resource "terraform_data" "t" {; count = 1; }; moved {; from = terraform_data.t[0]; to = terraform_data.t; }"#,
        r#"resource "terraform_data" "a" {}; moved {; from = terraform_data.z; to = terraform_data.a; }; moved {; from = terraform_data.a; to = terraform_data.b; }; moved {; from = terraform_data.b; to = terraform_data.c; }"#,
        r#"terraform {; required_providers {; }; }; data "coder_workspace" "me" {}"#,
        &format!(r#"{parameter}locals {{; a = "x${{data.coder_parameter.p}}"; }}"#),
    ] {
        let fixture = module(case);
        let [error] = &errors(&fixture)[..] else { panic!("{case}: {:?}", errors(&fixture)) };
        let [fix] = &error.fixes[..] else { panic!("{case}: {error:?}") };
        let source = &fix.edits()[0].span.source;
        fixture.write(&fixture.name_of(source.path()), apply_edits(source.text(), &fix.edits()));
        assert_eq!(errors(&fixture), [], "{case}");
    }
}

#[test]
fn what_a_later_version_may_have_or_no_build_evaluates_is_a_warning() {
    for (case, words) in [
        (r#"variable "a" {; colour = 1; }"#, "an engine newer"),
        (r#"policy "a" {}"#, "an engine newer"),
        (r#"locals {; a = assumenotnull(1); }"#, "an engine newer"),
        (r#"data "coder_provisioner" "a" {; region = "a"; }"#, "a provider newer"),
        (r#"locals {; a = true ? "a" : lowr("a"); }"#, "wherever it is evaluated"),
        (r#"locals {; a = try(replace("a", "b"), ""); }"#, "replace(text, old, new)"),
        (
            r#"locals {; a = timestamp() == "" ? "a" : length([1]) ? "b" : "c"; }"#,
            "whenever this branch",
        ),
        (r#"locals {; a = timestamp() == "" ? {} && true : false; }"#, "whenever this branch"),
        (r#"locals {; a = timestamp() == "" && !{}; }"#, "whenever this branch"),
        (r#"locals {; a = "%{if timestamp() == ""}${[]}%{endif}"; }"#, "whenever this branch"),
        (r#"locals {; a = "echo ${1}"; }"#, "`$${1}`"),
        (r#"locals {; a = templatefile("t", {}); }; #- t; %{if true}echo ${1}%{endif}"#, "`$${1}`"),
        (r#"resource "grafana_folder" "a" {}"#, "hashicorp/grafana"),
        (r#"variable "a" { default = "x" }; locals {; b = tonumber(var.a); }"#, "at its default"),
        (
            r#"# coder-ls-ignore: module-not-installed; module "m" { source = "a/b/c" }; data "coder_git_auth" "a" { id = "a" }"#,
            "a module that is not downloaded",
        ),
    ] {
        let found = module(case).diagnostics();
        let is_right =
            |it: &Diagnostic| it.severity == Severity::Warning && it.message.contains(words);
        assert!(found.len() == 1 && is_right(&found[0]), "{case}: {found:?}");
    }
}

#[test]
fn a_guard_may_keep_a_branch_from_failing() {
    for expression in [
        r#"timestamp() == "" ? [][0] : "a""#,
        r#"timestamp() == "" ? try(1 ? "a" : "b", "c") : "a""#,
        r#"true ? "a" : timestamp() == "" ? !{} : "b""#,
    ] {
        assert_eq!(module(&format!("locals {{; a = {expression}; }}")).diagnostics(), []);
    }
}

#[test]
fn a_symbol_library_is_unknown() {
    let case = r#"symbols "s" { source = "./s" }; variable "a" {; type = list(symbols::s::size()); default = [{}]; }; output "a" { value = "${symbols.s.b}${symbols::s::c(var.a[0].cores)}" }"#;
    assert_eq!(module(case).diagnostics(), []);
}

#[test]
fn a_finding_hides_only_what_follows_from_it() {
    Fixture::template(
        r#"
        terraform {
          required_version = "=> 1"
          #                  ^^^^^^ error: invalid-argument
          required_providers {
            coder = { source = "coder/coder" }
          }
        }
        resource "coder_script" "guessed" {
          #                      ^^^^^^^ error: missing-argument: `display_name`, `script`
          agent_id     = coder_agent.main.id
          run_on_start = true
          command      = "true"
        # ^^^^^^^ warning: unknown-argument: still needs `display_name`, `script`
        }
        resource "coder_script" "typo" {
          #                      ^^^^ error: missing-argument: needs `display_name`
          #                      ^^^^ error: script-never-runs
          agent_id = coder_agent.main.id
          scrpt    = "${EDITOR_NAME} ${count.index}"
        # ^^^^^ error: unknown-argument
          #             ^^^^^^^^^^^ error: undeclared-reference
          #                            ^^^^^^^^^^^ error: out-of-scope-reference
        }
        variable "a" {
          sensitve = true
        # ^^^^^^^^ error: unknown-argument
          type     = strng
          #          ^^^^^ error: invalid-argument
          default  = coder_script.typo[0].id
          #          ^^^^^^^^^^^^^^^^^^^^^^^ error: invalid-argument
        }
        locals { a = coder_script.typo[0].id }
        #            ^^^^^^^^^^^^^^^^^ error: invalid-instance-key
        "#,
    )
    .unabridged()
    .check();
}

#[test]
fn no_message_quotes_a_file_of_variables() {
    for text in [
        "key = \"-----BEGIN KEY-----; SECRET1; SECRET2+a/b; SECRET3=; SECRET3=; SECRET4==; -----END KEY-----\"",
        "key = <<SECRET; a",
        "key = SECRET",
        "key = SECRET(\"a\")",
        "key = { SECRET = 1 }",
    ] {
        let case = format!("variable \"key\" {{ type = string }}; #- terraform.tfvars; {text}");
        let found = module(&case).diagnostics();
        assert!(!found.is_empty(), "{text}");
        assert!(found.iter().all(|it| !it.message.contains("SECRET")), "{found:?}");
    }
}

#[test]
fn coders_provider_is_judged_by_the_version_that_would_be_installed() {
    let with = |version: &str, rest: &str| {
        let provider = format!(r#"coder = {{ source = "coder/coder", version = "{version}" }}"#);
        let found = errors(&module(&format!(
            "terraform {{; required_providers {{; {provider}; }}; }}; {rest}"
        )));
        found.iter().map(|it| it.message.clone()).join(" | ")
    };
    let owner = r#"data "coder_workspace" "me" {}; locals {; a = data.coder_workspace.me.owner; }"#;
    let lock = r#"; #- .terraform.lock.hcl; provider "registry.terraform.io/coder/coder" { version = "1.0.4" }"#;
    let window = r#"resource "coder_app" "a" {; agent_id = "a"; slug = "a"; open_in = "window"; }"#;
    assert_eq!(with("~> 1.0", owner), "");
    assert_eq!(with(">= 1.0", &format!("{owner}{lock}")), "");
    assert!(with(">= 1.0", owner).contains("since provider 2.0.0"));
    assert!(
        with(">= 2.0", &format!("{}{lock}", "locals {}")).contains("pins `coder/coder` at 1.0.4")
    );
    assert!(
        with("< 2.1.0", window).contains("before provider 2.1.0, and 2.0.2 would be installed")
    );
    assert!(
        with("2.5.0", r#"data "coder_provisioner" "a" { region = "a" }"#).contains("no argument")
    );
}

#[test]
fn no_message_quotes_a_secret() {
    let secret = r#"variable "s" {; default = "hunter2"; sensitive = true; }; "#;
    for expression in [
        "{ a = 1 }[var.s]",
        "file(var.s)",
        "tonumber(var.s)",
        "lookup({ a = 1 }, var.s)",
        "{ (var.s) = 1 }.b",
        "[for it in [var.s] : { a = 1 }[it]]",
        "[for it in sensitive([nonsensitive(var.s)]) : { a = 1 }[it]]",
    ] {
        let found = module(&format!("{secret}locals {{; a = {expression}; }}")).diagnostics();
        assert!(
            found.len() == 1 && !found[0].message.contains("hunter2"),
            "{expression}: {found:?}"
        );
    }
}

#[test]
fn one_cause_gives_one_finding_in_a_template() {
    for text in [
        "resource \"coder_script\" \"a\" {\nagent_id = coder_agent.main.id\nrun_on_strat = true\n}",
        "resource \"coder_metadata\" \"a\" {\nresource_id = terraform_data.machin.id\n}",
        "resouce \"terraform_data\" \"a\" {}\nlocals {\na = terraform_data.a.id\n}",
        "resource \"terraform_data\" \"a\" {\ncuont = 1\ninput = count.index\n}\nlocals {\na = terraform_data.a[0].id\n}",
        "data \"coder_paramter\" \"a\" {}\nlocals {\na = data.coder_parameter.a.value\n}",
        "variable \"a\" {\ndefault = \"x\"\nvalidation {\ncondition = can(tonumber(var.a))\nerror_message = \"No.\"\n}\n}\nlocals {\na = var.a + 1\n}",
    ] {
        let found = Fixture::template(text).diagnostics();
        assert_eq!(found.len(), 1, "{text}: {found:?}");
    }
}

#[test]
fn an_import_has_coders_values() {
    Fixture::template(
        r#"
        data "coder_parameter" "n" {
          name = "n"
        }
        variable "tools" {
          default = ["git"]
        }
        locals {
          n     = tonumber(data.coder_parameter.n.value)
          #       ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ error: invalid-expression: parameter `n` at its default
          tools = toset(var.tools)
          #       ^^^^^^^^^^^^^^^^ error: invalid-expression: no `type` as text
          pick  = ["a"][1 - data.coder_workspace.me.start_count]
          #       ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ error: invalid-expression: when the workspace stops
        }
        data "coder_workspace" "me" {}
        "#,
    )
    .check();
}

#[test]
fn choices_that_no_check_combines_are_not_combined() {
    let parameter = |name: usize| {
        let options =
            (0..20).map(|it| format!("option {{\nname = \"{it}\"\nvalue = \"{it}\"\n}}\n"));
        let block = format!("name = \"p{name}\"\ndefault = \"0\"\n{}", options.collect::<String>());
        let limit = if name == 9 { 19 } else { 20 };
        let local = format!("l{name} = range({limit})[data.coder_parameter.p{name}.value]");
        format!("data \"coder_parameter\" \"p{name}\" {{\n{block}}}\nlocals {{\n{local}\n}}\n")
    };
    let found = Fixture::template(&(0..10).map(parameter).collect::<String>()).diagnostics();
    let messages = found.iter().map(|it| it.message.as_str()).collect_vec();
    assert_eq!(
        messages,
        ["if a user picks \"19\" for `p9`, the collection has 19 elements; the last index is 18"]
    );
}
