//! What is decided before any plan.

use super::{check, summary, template};
use crate::fixture::{Fixture, SCRIPTS};

#[test]
fn tags_need_no_plan() {
    let text = r#"data "http" "zone" {}; data "coder_workspace_tags" "t" { tags = { zone = @ } }
module "remote" { source = "example.com/a/b/c" } # coder-ls-ignore: module-not-installed"#;
    let failing = [
        ("data.http.zone.body", "`data.http.zone.body`"),
        ("lower(terraform_data.machine.output)", "unknown to Coder's form"),
        ("module.remote.zone", "not downloaded"),
    ];
    check("error: unknown-workspace-tag", text, &failing, &[r#""eu""#, "null"]);
}

#[test]
fn variable_files_hold_what_the_cli_reads() {
    let found = |file: &str, text: &str| {
        summary(&template(&format!(r#"variable "v" {{}}; #- {file}; {text}"#)).diagnostics())
    };
    for value in ["true", "null", "{ a = 1 }", "[1]"] {
        let found = found("a.auto.tfvars", &format!("v = {value}"));
        assert!(found.starts_with("error: unsupported-tfvars-value"), "{value}: {found}");
    }
    for value in [r#""true""#, "1", r#"["a"]"#, "[]"] {
        assert_eq!(found("terraform.tfvars", &format!("v = {value}")), "");
    }
    assert_eq!(found("terraform.tfvars.json", r#"{"v": true}"#), "");
    for (file, text) in [("other.tfvars", "v = true"), ("terraform.tfvars", r#"v = """#)] {
        assert!(found(file, text).starts_with("hint: missing-variable-value"), "{file}");
    }
    // The value is unknown, so there is nothing to say but that.
    assert!(!found("terraform.tfvars", "v = [true").contains("-value"));
}

#[test]
fn files_that_are_read_are_uploaded() {
    let code = "error: file-not-uploaded";
    let failing = [
        (r#""../a.sh""#, "outside"),
        (r#""${path.module}/.config/a.sh""#, "`.config` in its path"),
        (r#""old.tfstate.sh""#, "state"),
    ];
    let passing = [r#""a/../b.sh""#, r#"".terraform.lock.hcl""#, r#""/etc/hostname""#];
    let text = "locals { text = trimspace(file(@)) }; #- b.sh; #- .terraform.lock.hcl; ";
    check(code, text, &failing, &passing);
    let passing = [r#"fileexists(".env") ? file(".env") : """#, r#"try(file(".env"), "")"#];
    check(code, "locals { text = @ }", &[(r#"templatefile(".env", {})"#, "hidden")], &passing);
}

#[test]
fn local_modules_are_uploaded() {
    let found = |template: &str, module: &str, source: &str| {
        let agent = crate::fixture::AGENT;
        let text = format!(
            "#- {template}/main.tf\n{agent}module \"m\" {{ source = {source:?} }}\n#- {module}/m.tf\n"
        );
        summary(&crate::fixture::Fixture::new(&text).diagnostics())
    };
    assert!(found("t", "shared", "../shared").starts_with("error: file-not-uploaded"));
    assert!(found("t", "t/.m", "./.m").contains("`.m` in its path"));
    assert_eq!(found("t", "t/m", "./m"), "");
    assert_eq!(found("m/examples/t", "m", "../../"), "");
}

#[cfg(unix)]
#[test]
fn links_are_not_uploaded() {
    let fixture = template(r#"module "m" { source = "./link" }; #- real/m.tf; #- real/more; "#);
    for (target, link) in [("real", "link"), ("real/more", "more.tf")] {
        std::os::unix::fs::symlink(target, fixture.folder.join(link)).unwrap();
    }
    let found = summary(&fixture.diagnostics());
    for subject in ["the module", "`more.tf`"] {
        let warning =
            format!("warning: file-not-uploaded: `coder templates push` leaves out {subject}");
        assert!(found.contains(&warning), "{found}");
    }
    assert!(found.contains("`tar -ch . | coder templates push -d -`") && !found.contains("error"));
}

#[test]
fn the_archive_is_under_a_mebibyte() {
    let found = |name: &str, size: usize| {
        let fixture = template("");
        fixture.write(name, vec![0; size]);
        summary(&fixture.diagnostics())
    };
    // The rest of the archive is two small files and the header of this one.
    let room = (1 << 20) - 2 * 1024 - 512;
    assert_eq!(found("blob", room - 512), "");
    assert!(found("blob", room - 511).starts_with("error: template-too-large"));
    assert!(found("a/blob", room).contains("`a/blob`"));
    for left_out in [".git/blob", "terraform.tfstate.backup"] {
        assert_eq!(found(left_out, room), "");
    }
}

#[test]
fn the_engine_sees_only_the_files_that_are_uploaded() {
    let fixture = template(
        r#"
        resource "coder_app" "each" {
          for_each = fileset("home", "**")
          slug     = each.key
          icon     = file("home/${each.key}")
        }
        resource "coder_app" "hidden" {
          count = fileexists(".env") || fileexists("terraform.tfvars") || try(file(".env"), "") != "" ? 2 : 0
          slug  = "twice"
        }
        "#,
    );
    for name in ["home/notes", "home/.vimrc", "home/.config/init", "home/a.tfstate", ".env"] {
        fixture.write(name, "text");
    }
    fixture.write("terraform.tfvars", "");
    assert_eq!(summary(&fixture.diagnostics()), "");
}

#[test]
fn variables_reach_the_engine_as_text() {
    let code = "error: unsupported-variable";
    let failing = [(r#""ubuntu""#, "no quotes"), (r#""""#, "no quotes")];
    let found = |text: &str| summary(&template(text).diagnostics());
    for (default, words) in failing {
        let found = found(&format!(r#"variable "v" {{; type = any; default = {default}; }}"#));
        assert!(found.starts_with(code) && found.contains(words), "{found}");
    }
    assert_eq!(found(r#"variable "v" {; type = any; default = ["a"]; }"#), "");
    assert!(
        found(r#"variable "v" { default = null }"#).starts_with("hint: missing-variable-value")
    );
    for (number, is_rounded) in
        [("12345678901", true), ("1234567890", false), ("100000000000", false)]
    {
        let found = found(&format!(
            r#"variable "v" {{ type = number }}; #- terraform.tfvars; v = {number}"#
        ));
        assert_eq!(found.contains("rounds"), is_rounded, "{number}");
    }
}

#[test]
fn an_import_has_no_token_and_no_template_name() {
    let failing = [
        ("data.coder_workspace_owner.me.session_token", "`session_token` empty"),
        ("data.coder_workspace.me.template_name", "`template_name` empty"),
    ];
    let passing = r#"locals { a = coalesce(data.coder_workspace.me.template_name, "none") }"#;
    for (value, words) in failing {
        let found =
            summary(&template(&format!("locals {{ a = coalesce({value}) }}")).diagnostics());
        assert!(found.starts_with("error: invalid-expression") && found.contains(words), "{found}");
    }
    assert_eq!(summary(&template(passing).diagnostics()), "");
}

#[test]
fn values_fit_the_database_and_the_provider() {
    let agent = "agent_id = coder_agent.main.id";
    let env = format!(r#"resource "coder_env" "e" {{; {agent}; name = "A"; value = @; }}"#);
    check("error: value-too-long", &env, &[(r#""a\u0000""#, "NUL")], &[r#""a""#]);
    let app = format!(r#"resource "coder_app" "a" {{; {agent}; slug = "a"; icon = @; }}"#);
    let failing = [(r#"":penguin:""#, "no scheme"), (r#""/100%.svg""#, "no escape")];
    let passing = [r#""🐧""#, r#""data:image/svg+xml,100%""#, r#""https://a.io/b%20c.svg?d=%""#];
    check("error: invalid-provider-value", &app, &failing, &passing);
    let preset = r#"data "coder_workspace_preset" "p" {; name = "p"; prebuilds {; instances = 0; scheduling {; timezone = @; }; }; }"#;
    let failing = [(r#""europe/berlin""#, "IANA")];
    check("error: invalid-provider-value", preset, &failing, &[r#""UTC""#, r#""Europe/Berlin""#]);
}

#[test]
fn an_old_server_ignores_rules_and_takes_any_url() {
    let mut fixture = template(
        r#"terraform {; required_providers {; coder = { source = "coder/coder", version = "2.17.0" }; }; }
resource "coder_app" "a" {; agent_id = coder_agent.main.id; slug = "a"; external = true; url = "a.io"; }"#,
    );
    for (version, start) in
        [(None, "warning"), (Some("v2.35.1+abc"), "warning"), (Some("2.39"), "error")]
    {
        fixture.settings.coder_version = version.map(|it| it.parse().unwrap());
        assert!(summary(&fixture.diagnostics()).starts_with(&format!("{start}: invalid-app-url")));
    }
    let fixture = Fixture::template(SCRIPTS);
    let rule = r#"rule {; run = ["coder_script.build"]; after = ["coder_script.clone"]; }"#;
    fixture.write(
        "order.tf",
        format!("data \"coder_script_order\" \"o\" {{; {rule}; }}").replace("; ", "\n"),
    );
    assert_eq!(summary(&fixture.diagnostics()), "");
    fixture.write(".coder-ls.toml", r#"coder_version = "2.38""#);
    let found = summary(&fixture.diagnostics());
    assert!(found.starts_with("warning: server-too-old: Coder 2.38 ignores"), "{found}");
}
