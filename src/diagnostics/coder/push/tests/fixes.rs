use std::fs;

use itertools::Itertools;

use super::{
    parameters::{options, parameter, preset},
    resources::on_agent,
    summary, template,
};
use crate::text::apply_edits;

#[test]
fn the_first_fix_removes_the_fault() {
    let sizes = options(&[r#""small""#, r#""large""#]);
    let with_preset = |values| parameter(&sizes) + &preset("a", &format!("parameters = {values}"));
    let json = r#"#- a.tf.json; {"resource": {"coder_script": {"s": {"cron": "5 * * * *"}}}}"#;
    for (text, expected) in [
        (on_agent("coder_app", "a", r#"external = true; url = "a.io/b""#), r#""https://a.io/b""#),
        (on_agent("coder_app", "a", r#"slug = "My_App""#), r#""my-app""#),
        (on_agent("coder_app", "a", r#"share = "Public""#), r#""public""#),
        (on_agent("coder_script", "s", ""), "run_on_start = true"),
        (on_agent("coder_script", "s", "run_on_stop = true; start_blocks_login = true"), "true\n}"),
        (json.to_owned(), r#""cron": "0 5 * * * *""#),
        (parameter(&format!(r#"default = "n1"; {sizes}"#)), r#"default = "large""#),
        (parameter(r#"form_type = "radio""#), r#""input""#),
        (parameter("ephemeral = true; default = 1"), "mutable"),
        (parameter(r#"type = "number"; validation { min = 80 }"#), "default = 80"),
        (parameter(r#"default = "a"; validation { regex = "a" }"#), "must match a"),
        (preset("a", "default = true") + &preset("b", "default = true"), "\"b\"\n}"),
        (with_preset(r#"{ label = "small" }"#), r#"{ "p" = "small" }"#),
        (with_preset(r#"{ p = "smal" }"#), r#"{ p = "small" }"#),
        (r#"variable "v" {}; #- terraform.tfvars; v = true"#.to_owned(), r#"v = "true""#),
    ] {
        let fixture = template(&text);
        let fault = fixture.diagnostics().into_iter().exactly_one().unwrap();
        let edits = &fault.fixes.first().unwrap_or_else(|| panic!("no fix for {text}")).edits();
        let fixed = apply_edits(fault.span.source.text(), edits);
        assert!(fixed.contains(expected), "{fixed}");
        fs::write(fault.span.path(), fixed).unwrap();
        assert_eq!(summary(&fixture.diagnostics()), "");
    }
}

#[test]
fn a_computed_value_is_not_overwritten() {
    let fixture = template(&on_agent("coder_app", "a", r#"slug = upper("a")"#));
    assert_eq!(fixture.diagnostics().into_iter().exactly_one().unwrap().fixes, []);
}
