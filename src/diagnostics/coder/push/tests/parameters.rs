//! Parameters and presets. Each value here was given to provider 2.20.

use itertools::Itertools;

use super::check;

pub(super) fn parameter(body: &str) -> String {
    format!(r#"data "coder_parameter" "label" {{; name = "p"; {body}; }}; "#)
}

pub(super) fn options(values: &[&str]) -> String {
    let option = |(index, value)| format!(r#"option {{; name = "n{index}"; value = {value}; }}"#);
    values.iter().enumerate().map(option).join("; ")
}

pub(super) fn preset(label: &str, body: &str) -> String {
    format!(r#"data "coder_workspace_preset" "{label}" {{; name = "{label}"; {body}; }}; "#)
}

fn validated(ty: &str, default: &str, rules: &str) -> String {
    parameter(&format!(r#"type = "{ty}"; default = {default}; validation {{; {rules}; }}"#))
}

const MULTI_SELECT: &str = r#"type = "list(string)"; form_type = "multi-select""#;
const PREBUILDS: &str = "prebuilds {; instances = 1; }";

#[test]
fn names_and_options_are_distinct() {
    let text = parameter("") + r#"data "coder_parameter" "b" { name = @ }"#;
    let failing = [(r#""p""#, "`data.coder_parameter.label` has the name")];
    check("error: duplicate-parameter-name", &text, &failing, &[r#""P""#]);
    let code = "error: duplicate-option";
    check(code, &parameter(&options(&["1", "@"])), &[(r#""1""#, "the value")], &["2"]);
    let named = options(&["1", "2"]).replace(r#""n1""#, "@");
    check(code, &parameter(&named), &[(r#""n0""#, "the name")], &[r#""N0""#]);
    let dynamic = r#"dynamic "option" {; for_each = @; content {; name = tostring(option.key); value = option.value; }; }"#;
    check(code, &parameter(dynamic), &[("[1, 1]", "earlier `option`")], &["[1, 2]", "[]"]);
}

#[test]
fn values_have_the_type() {
    let code = "error: parameter-type-mismatch";
    let default = |ty| parameter(&format!(r#"type = "{ty}"; default = @"#));
    let failing = [r#""""#, r#""0x10""#, r#""1e999""#, r#"" 1""#].map(|it| (it, "not a `number`"));
    let passing = [r#""1_000""#, r#""0x1p2""#, r#""Inf""#, r#"".5""#, r#""+1""#, "null"];
    check(code, &default("number"), &failing, &passing);
    check(code, &default("bool"), &[(r#""yes""#, "`true` or")], &[r#""T""#, "false"]);
    let passing = [r#""null""#, r#""[null]""#, r#"jsonencode(["a"])"#];
    check(code, &default("list(string)"), &[(r#""[1]""#, "jsonencode"), (r#""""#, "")], &passing);
    let text = parameter(&format!(r#"type = "list(string)"; form_type = @; {}"#, options(&["1"])));
    check(code, &text, &[("null", "multi-select")], &[r#""multi-select""#]);
}

#[test]
fn the_default_is_an_option() {
    let code = "error: default-not-an-option";
    let text = parameter(&format!(r#"type = "number"; default = @; {}"#, options(&["1", "2"])))
        + r#"variable "secret" {; default = 7; sensitive = true; }"#;
    check(code, &text, &[(r#""1.0""#, r#"use "1" or "2""#)], &["1.0", "null", "var.secret"]);
    let text = parameter(&format!(r#"default = ""; {}"#, options(&["1", "@"])));
    check(code, &text, &[("2", "no option")], &[r#""""#]);
    let text = parameter(&format!("{MULTI_SELECT}; default = jsonencode(@); {}", options(&["1"])));
    check(code, &text, &[(r#"["1", "3"]"#, r#"holds "3""#)], &["[]", r#"["1"]"#]);
}

#[test]
fn the_form_type_suits_the_type() {
    let code = "error: invalid-form-type";
    let failing = [(r#""slider""#, "without options"), (r#""dropdown""#, r#""textarea""#)];
    check(code, &parameter("form_type = @"), &failing, &[r#""textarea""#]);
    let text = r#"form_type = "radio"; dynamic "option" {; for_each = @; content {; name = "1"; value = 1; }; }"#;
    check(code, &parameter(text), &[("[]", "without options")], &["[1]"]);
}

#[test]
fn the_validation_is_sound() {
    let code = "error: invalid-validation";
    check(code, &validated("string", "1", "min = @"), &[("0", "a `string`")], &["null"]);
    let text = validated("number", "1", r#"regex = @; error = "e""#);
    check(code, &text, &[(r#""1""#, "a `number`")], &[r#""""#]);
    let passing = [r#""increasing""#, r#""""#];
    check(code, &validated("number", "1", "monotonic = @"), &[(r#""up""#, "neither")], &passing);
    let text = validated("string", "1", r#"regex = "1"; error = @"#);
    check(code, &text, &[("null", "no `error`")], &[r#""e""#]);
    let failing = [
        (r#""(?=a)""#, "look-ahead"),
        (r#""(a)\\1""#, "back-reference"),
        (r#""(a""#, "parenthesis"),
        (r#""*a""#, "nothing"),
        (r#""[a""#, "unclosed"),
    ];
    let passing = [r#""a|\\12""#, r#""[[]|a""#, r#""a|{x}""#];
    check(code, &validated("string", r#""a""#, r#"regex = @; error = "e""#), &failing, &passing);
}

#[test]
fn the_default_passes_the_validation() {
    let code = "error: default-fails-validation";
    let failing = [("0", "below"), ("3", "above"), ("1.5", "integer")];
    check(code, &validated("number", "@", "min = 1; max = 2"), &failing, &["1", "2"]);
    check(code, &validated("bool", "@", ""), &[(r#""T""#, "`true` or")], &["true"]);
    let text = validated("string", "@", r#"regex = "\\d"; error = "e""#);
    check(code, &text, &[(r#""a٣""#, "does not match")], &[r#""a1b""#]);
}

#[test]
fn a_validation_without_default_takes_the_empty_string() {
    let code = "error: validation-needs-default";
    check(code, &validated("number", "@", "min = 0"), &[("null", "not a `number`")], &["0"]);
    let text = validated("string", "null", r#"regex = @; error = "e""#);
    check(code, &text, &[(r#""a""#, "does not match")], &[r#""^a*$""#]);
    let text = parameter(&format!("validation {{}}; {}", options(&["@"])));
    check(code, &text, &[("1", "no option")], &[r#""""#]);
}

#[test]
fn an_ephemeral_parameter_is_mutable_and_optional() {
    let code = "error: invalid-ephemeral";
    let text = parameter("ephemeral = true; default = 1; mutable = @");
    check(code, &text, &[("null", "`mutable = true`")], &["true"]);
    let text = parameter("ephemeral = true; mutable = true; default = @");
    check(code, &text, &[("null", "a `default`")], &[r#""""#]);
}

#[test]
fn presets_are_distinct() {
    let text = preset("a", "") + r#"data "coder_workspace_preset" "b" { name = @ }"#;
    check("error: duplicate-preset-name", &text, &[(r#""a""#, "at import")], &[r#""b""#]);
    let text = preset("a", "default = true") + &preset("b", "default = @");
    check("error: multiple-default-presets", &text, &[("true", "preset.a`")], &["false"]);
}

#[test]
fn a_preset_names_parameters() {
    let code = "warning: unknown-preset-parameter";
    let text = parameter("count = 0") + &preset("a", "parameters = { (@) = 1 }");
    check(code, &text, &[(r#""label""#, r#"ignores it; did you mean "p"?"#)], &[r#""p""#]);
    let text = r#"data "coder_parameter" "b" { name = @ }; "#.to_owned()
        + &preset("a", &format!(r#"parameters = {{ p = "1" }}; {PREBUILDS}"#));
    let text = text.replace("{ name = @ }", "{; name = @; default = 1; }");
    check("error: unknown-preset-parameter", &text, &[(r#""q""#, "at upload")], &[r#""p""#]);
}

#[test]
fn a_presets_values_suit_the_parameters() {
    let code = "warning: invalid-preset-value";
    let text = validated("number", "1", "max = 2") + &preset("a", "parameters = { p = @ }");
    check(code, &text, &[("3", "above"), (r#""x""#, "not a `number`")], &["2", "null"]);
    let text = parameter(&options(&["data.coder_parameter.q.value"]))
        + r#"data "coder_parameter" "q" { name = "q" }; "#
        + &preset("a", "parameters = { p = 1, q = @ }");
    check(code, &text, &[("2", "as set by preset `a`")], &["1"]);
}

#[test]
fn a_prebuild_needs_no_input() {
    let code = "error: incomplete-prebuild-preset";
    let text = parameter("") + &preset("a", &PREBUILDS.replace('1', "@"));
    check(code, &text, &[("1", "required `p`")], &["0"]);
    let text = parameter(&format!("default = 1; {}", options(&["data.coder_parameter.q.value"])))
        + r#"data "coder_parameter" "q" {; name = "q"; default = 1; }; "#
        + &preset("a", &format!("parameters = {{ q = @ }}; {PREBUILDS}"));
    check(code, &text, &[(r#""2""#, "the default of `p`")], &[r#""1""#]);
}

#[test]
fn schedules_do_not_overlap() {
    let with = |first: &str| {
        let schedules = [first, "@"].map(|it| format!("schedule {{; cron = {it}; }}")).join("; ");
        preset("a", &format!("prebuilds {{; scheduling {{; {schedules}; }}; }}"))
    };
    let code = "error: overlapping-schedules";
    let failing =
        [(r#""* 12-14 * * 5""#, "shares an hour"), (r#""* 20 * * MON""#, "steps or names")];
    let passing = [r#""* 13-14 * * 5""#, r#""* */2 * 2 *""#, r#""* 8 * * 0,6""#];
    check(code, &with(r#""* 8-12 * 1 1-5""#), &failing, &passing);
    check(code, &with(r#""* 8 2 * 1""#), &[(r#""* 8 1 * 1""#, "shares")], &[r#""* 8 1 * *""#]);
    let failing = [(r#""0 9 * * *""#, "`*` for the minute"), (r#""* 24 * * *""#, "hour")];
    check("error: invalid-provider-value", &with(r#""* 8 * * *""#), &failing, &[r#""* 9 * * *""#]);
}
