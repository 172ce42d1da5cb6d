use expect_test::expect;
use itertools::Itertools;

use crate::{
    diagnostics::Severity,
    fixture::{Fixture, PROVIDER},
    model::File,
    syntax::edit::formatted,
    text::{Source, apply_edits},
};

/// For each fix of the only error in `text`: its title and the lines that it writes. After any of
/// them the template has no error, and is still formatted. `; ` stands for a line's end.
fn fixes_of(text: &str) -> String {
    let fixture = Fixture::template(&text.replace("; ", "\n")).unabridged();
    fixture.write("versions.tf", PROVIDER);
    let errors = || {
        fixture.diagnostics().into_iter().filter(|it| it.severity == Severity::Error).collect_vec()
    };
    let [error] = &errors()[..] else { panic!("{text}: {:#?}", errors()) };
    let mut listing = String::new();
    for fix in &error.fixes {
        let source = &fix.edits[0].span.source;
        let fixed = apply_edits(source.text(), &fix.edits);
        fixture.write(&fixture.name_of(source.path()), &fixed);
        assert_eq!(errors(), [], "{fixed}");
        let file = File::parse(Source::new(source.path(), fixed.clone()));
        assert!(file.is_json() || formatted(&file.source, Vec::new()).is_empty(), "{fixed}");
        let written = fixed.lines().filter(|line| !source.text().lines().contains(line));
        listing += &format!("{}: {}\n", fix.title, written.map(str::trim).join("; "));
    }
    listing
}

#[test]
fn what_is_required_is_added() {
    let app =
        "resource \"coder_app\" \"a\" {;   agent_id = coder_agent.main.id;   slug     = \"web\"; ";
    let listing = [
        "resource \"coder_app\" \"My_App\" {}\n",
        &format!("{app}}}; resource \"coder_app\" \"web\" {{}}\n"),
        &format!("{app}  healthcheck {{}}; }}\n"),
        "resource \"coder_script\" \"setup\" {\r\n  run_on_start = true # Always.\r\n}\r\n",
        "resource \"coder_env\" \"pager\" { value = \"less\" }\n",
        "resource \"coder_agent\" \"second\" {}\n",
        "resource \"coder_agent\" \"b\" {;   os   = \"linux\";   arch = \"arm64\"; }; resource \"coder_env\" \"a\" {}\n",
        "data \"coder_parameter\" \"size\" {}\n",
        "data \"coder_parameter\" \"a\" {;   name = \"a\";   option {;     value = \"b\";   }; }\n",
        "data \"coder_workspace_preset\" \"large\" {}\n",
        "data \"coder_workspace_preset\" \"a\" {;   name = \"a\";   prebuilds {}; }\n",
        "output \"url\" {}\n",
        "variable \"a\" {;   default = 1;   validation {;     condition = var.a > 0;   }; }\n",
        "#- a.tf.json\n{\"resource\": {\"coder_app\": {\"web\": {}}}}",
        "module \"tools\" {;   source = \"./m\"; }; #- m/main.tf; variable \"agent_id\" {}; \
         variable \"folder\" {}; variable \"ports\" { type = list(number) }\n",
    ];
    expect![[r#"
        Add `agent_id`, `slug`: resource "coder_app" "My_App" {; agent_id = coder_agent.main.id; slug     = "my-app"; }
        Add `agent_id`, `slug`: resource "coder_app" "web" {; slug     = "web-2"
        Add `url`, `interval`, `threshold`: healthcheck {; url       = ""; interval  = 1; threshold = 1; }
        Add `agent_id`, `display_name`, `script`: agent_id     = coder_agent.main.id; display_name = "setup"; script       = ""
        Add `agent_id`, `name`: resource "coder_env" "pager" {; value    = "less"; agent_id = coder_agent.main.id; name     = "PAGER"; }
        Add `os`, `arch`: resource "coder_agent" "second" {; os   = "linux"; arch = "amd64"; }
        Add `agent_id`, `name`, with `coder_agent.main.id`: resource "coder_env" "a" {; agent_id = coder_agent.main.id; name     = "A"
        Add `agent_id`, `name`, with `coder_agent.b.id`: resource "coder_env" "a" {; agent_id = coder_agent.b.id; name     = "A"
        Add `name`: data "coder_parameter" "size" {; name = "size"; }
        Add `name`: name  = "option"
        Add `name`: data "coder_workspace_preset" "large" {; name = "large"; }
        Add `instances`: prebuilds {; instances = 1; }
        Add `value`: output "url" {; value = null; }
        Add `error_message`: condition     = var.a > 0; error_message = "The condition is not met."
        Add `agent_id`, `slug`: {"resource": {"coder_app": {"web": {"agent_id": "${coder_agent.main.id}", "slug": "web"}}}}
        Add `agent_id`, `folder`, `ports`: source   = "./m"; agent_id = coder_agent.main.id; folder   = "tools"; ports    = []
    "#]].assert_eq(&listing.map(fixes_of).concat());
}

#[test]
fn nothing_is_added_that_would_be_refused() {
    for text in [
        "resource \"coder_app\" \"a\" { count = 2 }",
        "resource \"coder_metadata\" \"a\" {}",
        "data \"coder_parameter\" \"a\" {; name = \"a\"; type = \"number\"; option { name = \"a\" }; }",
        "variable \"a\" {; default = 1; validation { error_message = \"No.\" }; }",
        "moved { to = coder_agent.main }",
        "module \"a\" { source = \"./m\" }; #- m/main.tf; variable \"a\" { type = object({ b = bool }) }",
    ] {
        assert_eq!(fixes_of(text), "", "{text}");
    }
}
