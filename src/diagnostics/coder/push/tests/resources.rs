//! Apps, agents, metadata, scripts and environment variables.

use super::check;

pub(super) fn resource(type_name: &str, label: &str, body: &str) -> String {
    format!(r#"resource "{type_name}" "{label}" {{; {body}; }}; "#)
}

pub(super) fn on_agent(type_name: &str, label: &str, body: &str) -> String {
    resource(type_name, label, &format!("agent_id = coder_agent.main.id; {body}"))
}

/// Returns an agent, and a resource that runs it.
pub(super) fn agent(label: &str, body: &str) -> String {
    resource("coder_agent", label, body)
        + &resource("terraform_data", "box", &format!("input = coder_agent.{label}"))
}

fn long(length: usize) -> String {
    format!("{:?}", "a".repeat(length))
}

#[test]
fn slugs_are_distinct() {
    let code = "error: duplicate-app-slug";
    let first = on_agent("coder_app", "a", r#"slug = "ide""#);
    let text = first.clone() + &on_agent("coder_app", "b", "slug = @");
    check(code, &text, &[(r#""ide""#, r#"`coder_app.a` has the slug "ide" too"#)], &[r#""id""#]);
    let text = first + &on_agent("coder_app", "b", r#"slug = "ide"; count = @"#);
    check(code, &text, &[("local.started", "at import")], &["0"]);
}

#[test]
fn an_external_url_has_a_scheme_and_a_host() {
    let app = |body| on_agent("coder_app", "a", body);
    let failing = [
        (r#""x.com/a""#, "no scheme"),
        (r#""https://:80""#, "no host"),
        (r#""mailto:a@b""#, "no host"),
        (r#""file:///a""#, "no host"),
        (r#""localhost:80""#, "no host"),
        (r#""http://a b""#, "space"),
        (r#""http://a:b""#, "port"),
        (r#""http://a\n""#, "line break"),
    ];
    let passing =
        [r#""vscode://a/b""#, r#""http://[::1]:80""#, r#""http://[::1]""#, r#""http://u:p@a""#];
    check("error: invalid-app-url", &app("external = true; url = @"), &failing, &passing);
    check("warning: invalid-app-url", &app("external = @"), &[("true", "no URL")], &["false"]);
}

#[test]
fn agents_have_host_names() {
    let text = agent("my_dev", "count = @");
    check("error: invalid-agent-name", &text, &[("1", "`my_dev`")], &["0"]);
    let code = "error: duplicate-agent-name";
    check(code, &agent("Main", "count = @"), &[("1", "`coder_agent.main`")], &["0"]);
    check(code, &agent("My-Dev", "count = @"), &[("2", "Dev[0]`")], &["1"]);
    let text = format!(
        r#"module "m" {{; source = "./m"; count = @; }}; #- m/main.tf; {}"#,
        agent("dev", "")
    );
    check("error: agent-in-repeated-module", &text, &[("1", "`module.m`")], &["0"]);
}

#[test]
fn an_agent_has_a_resource() {
    let code = "warning: unattached-agent";
    let lone = resource("coder_agent", "dev", "") + "locals { token = coder_agent.dev.token }; ";
    let text = lone.clone() + &resource("terraform_data", "box", "count = @; input = local.token");
    check(code, &text, &[("0", "drops it")], &["local.started"]);
    let text = lone
        + r#"module "m" {; source = "./m"; token = local.token; @; }; #- m/main.tf; variable "token" {}; "#
        + &resource("terraform_data", "box", "input = var.token");
    let found = |it| super::summary(&super::template(&text.replace('@', it)).diagnostics());
    assert!(found("count = 1").starts_with(code));
    assert_eq!(found(""), "");
}

#[test]
fn a_resource_has_one_metadata() {
    let code = "error: duplicate-metadata";
    let metadata = |label, body: &str| resource("coder_metadata", label, body);
    let on_disk = "resource_id = terraform_data.disk.id";
    let first = resource("terraform_data", "disk", "") + &metadata("a", on_disk);
    let text = first.clone() + &metadata("b", &format!("{on_disk}; count = @"));
    check(code, &text, &[("1", "to `terraform_data.disk`")], &["0"]);
    // Between two that are equally near, the name decides.
    let text = first.clone()
        + &resource("terraform_data", "box", "count = @")
        + &metadata("b", &format!("{on_disk}; icon = jsonencode(terraform_data.box)"));
    check(code, &text, &[("0", "to `terraform_data.disk`")], &["1"]);
    // The reference to the disk is implied by the one to the pod, so the graph leaves it out.
    let text = first
        + &resource("terraform_data", "pod", "input = terraform_data.disk.id")
        + &metadata("b", &format!("{on_disk}; icon = terraform_data.pod.id"))
        + &metadata("c", "resource_id = terraform_data.pod.id; count = @");
    check(code, &text, &[("1", "`coder_metadata.b` to `terraform_data.pod`")], &["0"]);
    let text = resource("terraform_data", "disk", "count = @")
        + &metadata("a", "resource_id = join(\"\", terraform_data.disk[*].id); icon = local.agent");
    check("warning: unattached-metadata", &text, &[("0", "drops it")], &["1"]);
}

#[test]
fn metadata_keys_and_volumes_are_distinct() {
    let code = "error: duplicate-metadata-key";
    let text = agent("dev", "metadata { key = 1 }; metadata { key = @ }");
    check(code, &text, &[("1", "earlier `metadata`")], &["2"]);
    let items = "resource_id = terraform_data.machine.id; item { key = 1 }; item { key = @ }";
    check(code, &resource("coder_metadata", "a", items), &[("1", "earlier `item`")], &["2"]);

    let code = "error: invalid-resource-monitor";
    let monitored = |body: &str| agent("dev", &format!("resources_monitoring {{; {body}; }}"));
    let volume = r#"volume {; path = "/a"; enabled = true; threshold = @; }; "#;
    check(code, &monitored(&(volume.replace('@', "1") + volume)), &[("2", r#""/a""#)], &["1"]);
    let text = monitored(r#"dynamic "memory" {; for_each = @; content {}; }"#);
    check(code, &text, &[("[]", "after a workspace's first")], &["[1]"]);
}

#[test]
fn a_script_runs_at_some_time() {
    let script = |body| on_agent("coder_script", "s", body);
    let code = "error: script-never-runs";
    check(code, &script("run_on_stop = @"), &[("false", "first build")], &["true"]);
    check(code, &script("cron = @"), &[("null", "first build")], &[r#""0 0 * * * *""#]);
    let text = script("run_on_stop = true; start_blocks_login = true; run_on_start = @");
    check("error: blocks-login-without-start", &text, &[("null", "first build")], &["true"]);
    let failing = [(r#""*/5 * * * *""#, r#""0 */5 * * * *""#)];
    check("warning: five-field-cron", &script("cron = @"), &failing, &[r#""0 */5 * * * *""#]);

    let failing = [
        (r#""""#, "six fields"),
        (r#""0 0 * * 0""#, r#""0 0 0 * * 0""#),
        (r#""0 0 0 * * 7""#, "weekday"),
        (r#""*/0 * * * * *""#, "second"),
        (r#""@every x""#, "duration"),
        (r#""@reboot""#, "descriptor"),
    ];
    let passing = [r#""0 0 0 ? jan MON-fri""#, r#""TZ=UTC 0 0 * * * *""#, r#""1, * * * * *""#];
    check("error: invalid-provider-value", &script("cron = @"), &failing, &passing);

    let failing = [
        (r#""@daily""#, r#""0 0 0 * * *""#),
        (r#""TZ=UTC @hourly""#, r#""TZ=UTC 0 0 * * * *""#),
        (r#""@every 1h30m""#, "six fields"),
    ];
    check("error: cron-descriptor", &script("cron = @"), &failing, &passing);
}

#[test]
fn a_variable_that_refuses_merging_is_set_once() {
    let env = |label, body| on_agent("coder_env", label, body);
    let text = env("b", r#"name = "X"; merge_strategy = @"#) + &env("a", r#"name = "X""#);
    check("error: conflicting-env", &text, &[(r#""error""#, "at import")], &[r#""append""#]);
    let text = env("a", r#"name = "X"; merge_strategy = "error""#) + &env("b", "name = @");
    check("warning: conflicting-env", &text, &[(r#""X""#, "forbids")], &[r#""Y""#]);
}

#[test]
fn values_fit_their_columns() {
    let code = "error: value-too-long";
    let wide = format!("{:?}", "é".repeat(256));
    check(code, &on_agent("coder_app", "a", "icon = @"), &[(&long(257), "at import")], &[&wide]);
    let body = format!("agent_id = local.agent; slug = {}; display_name = @", long(65));
    check(code, &resource("coder_app", "a", &body), &[("null", "first build")], &[r#""A""#]);
    check(code, &agent("dev", "metadata { key = @ }"), &[(&long(128), "127")], &[&long(127)]);
    let text = resource("terraform_data", &"a".repeat(65), "count = @");
    check(code, &text, &[("1", "label")], &["0"]);
}

#[test]
fn the_providers_own_limits_hold() {
    let code = "error: invalid-provider-value";
    let app = |body| on_agent("coder_app", "a", body);
    let failing = [r#""A""#, r#""a--b""#, r#""a-""#, r#""""#].map(|it| (it, "lower-case"));
    check(code, &app("slug = @"), &failing, &[r#""a-1""#]);
    let wide = format!("{:?}", "é".repeat(33));
    check(code, &app("display_name = @"), &[(&wide, "66 bytes")], &[&long(64)]);
    check(code, &app("share = @"), &[(r#""all""#, r#"or "public""#)], &[r#""owner""#]);
    let failing = [(r#""A-B""#, "digits"), (r#""1A""#, "digits")];
    check(code, &on_agent("coder_env", "e", "name = @"), &failing, &[r#""_a1""#]);
    let text = on_agent("coder_script", "s", "run_on_start = true; timeout = @");
    check(code, &text, &[("0", "minimum")], &["1", "null"]);
}

#[test]
fn what_is_gone_on_stop_is_not_indexed() {
    let code = "error: missing-on-stop";
    let pod = resource("terraform_data", "pod", "count = local.started");
    let user = |body| pod.clone() + &resource("terraform_data", "user", body);
    let text = user("count = @; input = terraform_data.pod[0].id");
    check(code, &text, &[("1", "same `count`")], &["local.started"]);
    let dynamic = r#"dynamic "d" {; for_each = @; content { a = terraform_data.pod[0].id }; }"#;
    let text = pod.clone() + &resource("docker_container", "user", dynamic);
    check(code, &text, &[("[1]", "at import")], &["[]"]);
    let passing = [
        "try(terraform_data.pod[0].id, 1)",
        "one(terraform_data.pod[*].id)",
        "local.started == 1 ? terraform_data.pod[0].id : 1",
        "local.unknown ? terraform_data.pod[0].id : 1",
    ];
    let failing = [(r#""${local.unknown}-${terraform_data.pod[0].id}""#, "`one`")];
    check(code, &(pod + "locals { id = @ }"), &failing, &passing);
}

#[test]
fn conditions_are_evaluated_on_stop() {
    let pod = resource("terraform_data", "pod", "count = local.started");
    let failing = [("terraform_data.pod[0].id", "at import")];
    for text in [
        r#"resource "t" "a" {; lifecycle {; precondition { condition = @ != "" }; }; }"#,
        r#"resource "t" "a" {; lifecycle {; postcondition { error_message = @ }; }; }"#,
        r#"output "a" {; value = 1; precondition { condition = @ != "" }; }"#,
    ] {
        check(
            "error: missing-on-stop",
            &(pod.clone() + text),
            &failing,
            &["one(terraform_data.pod[*].id)"],
        );
    }
}

#[test]
fn nothing_of_a_dropped_agent_is_stored() {
    let app = format!(
        "resource \"coder_agent\" \"idle\" {{}}; resource \"coder_app\" \"a\" {{; agent_id = coder_agent.idle.id; icon = \"{}\"; }}",
        "i".repeat(300)
    );
    let found = super::template(&app).diagnostics();
    assert_eq!(found.iter().map(|it| it.code.name()).collect::<Vec<_>>(), ["unattached-agent"]);
}

#[test]
fn an_agent_id_is_the_id_of_an_agent() {
    crate::fixture::Fixture::template(
        r#"
        resource "coder_env" "quoted" { agent_id = "coder_agent.main.id" }
        #                                          ^^^^^^^^^^^^^^^^^^^^^ warning: invalid-agent-id: write `coder_agent.main.id`
        resource "coder_env" "right" { agent_id = coder_agent.main.id }
        resource "coder_env" "unknown" { agent_id = terraform_data.machine.output }
        module "m" {
          source = "./m"
          id     = coder_agent.main.token
          #        ^^^^^^^^^^^^^^^^^^^^^^ warning: invalid-agent-id: write `coder_agent.main.id`
        }
        #- m/main.tf
        variable "id" {}
        resource "coder_env" "passed" { agent_id = var.id }
        "#,
    )
    .check();
}

#[test]
fn an_agent_is_stored_once_for_each_external_agent() {
    crate::fixture::Fixture::new(
        r#"
        resource "coder_agent" "main" {}
        #                       ^^^^ error: duplicate-agent-name: 2 instances of `coder_external_agent.host`
        resource "coder_external_agent" "host" {
          count    = 2
          agent_id = coder_agent.main.id
        }
        "#,
    )
    .check();
}
