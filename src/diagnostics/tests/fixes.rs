//! Each quick fix, by the text that it gives.

use expect_test::{Expect, expect};
use itertools::Itertools;

use super::{is_relevant, template};
use crate::text::apply_edits;

/// Lists each fix of the only fault, `!` if it is certain, with the lines that it writes. After any
/// of them the template has no fault.
#[track_caller]
fn check(cases: &[&str], expected: Expect) {
    let mut listing = String::new();
    for text in cases {
        let mut faults = template(text).diagnostics();
        faults.retain(|it| is_relevant(it.code));
        let [fault] = &faults[..] else { panic!("{text}: {faults:#?}") };
        listing += &format!("{}\n", fault.code);
        for fix in &fault.fixes {
            let source = &fix.edits()[0].span.source;
            let fixed = apply_edits(source.text(), &fix.edits());
            let mark = if fix.is_certain { "!" } else { " " };
            listing += &format!("{mark} {}\n", fix.title);
            let written = fixed.lines().filter(|line| !source.text().lines().contains(line));
            listing.extend(written.map(|line| format!("  > {}\n", line.trim())));

            let fixture = template(text);
            fixture.write(source.path().file_name().unwrap().to_str().unwrap(), &fixed);
            fixture.check_only(is_relevant);
        }
    }
    expected.assert_eq(&listing);
}

fn rule(arguments: &str) -> String {
    let arguments = arguments.replace("; ", "\n    ");
    format!("data \"coder_script_order\" \"boot\" {{\n  rule {{\n    {arguments}\n  }}\n}}\n")
}

fn after(list: &str) -> String {
    rule(&format!("run   = [\"coder_script.build\"]; after = {list}; phase = \"start\""))
}

fn script(name: &str, argument: &str) -> String {
    format!("resource \"coder_script\" \"{name}\" {{\n  run_on_start = true\n  {argument}\n}}\n")
}

#[test]
fn selectors() {
    let serve = script("serve", r#"for_each = toset(["api", "web"])"#);
    check(
        &[
            &after(r#"["coder_script.clnoe"]"#),
            &after(r#"["module.tool"]"#),
            &after(r#"["coder_script.install"]"#),
            &after(r#"["coder_script.clone.id"]"#),
            &after(r#"["coder_script.clone[0]"]"#),
            &after(r#"["module.tools.coder_script.install"]"#),
            &(after(r#"["coder_script.serve[\"app\"]"]"#) + &serve),
            &(after(r#"["coder_script.db2"]"#) + &script("db1", "")),
            &(after(r#"["coder_script.db"]"#) + &script("db1", "") + &script("db2", "")),
            &(after("local.first") + "locals {\n  first = [\"coder_script.clnoe\"]\n}\n"),
            &(after(r#"[format("coder_script.%s", "clnoe")]"#)),
        ],
        expect![[r#"
            unknown-script
            ! Change to `coder_script.clone`
              > after = ["coder_script.clone"]
            unknown-module
            ! Change to `module.tools`
              > after = ["module.tools"]
            unknown-script
              Change to `module.tools`
              > after = ["module.tools"]
            invalid-selector
            ! Change to `coder_script.clone`
              > after = ["coder_script.clone"]
            unknown-instance
            ! Change to `coder_script.clone`
              > after = ["coder_script.clone"]
            unsupported-selector
            ! Change to `module.tools`
              > after = ["module.tools"]
            unknown-instance
              Change to `coder_script.serve["api"]`
              > after = ["coder_script.serve[\"api\"]"]
            unknown-script
              Change to `coder_script.db1`
              > after = ["coder_script.db1"]
            unknown-script
              Change to `coder_script.db1`
              > after = ["coder_script.db1"]
              Change to `coder_script.db2`
              > after = ["coder_script.db2"]
            unknown-script
              Change to `coder_script.clone`
              > first = ["coder_script.clone"]
            unknown-script
        "#]],
    );
}

#[test]
fn only_one_typo_of_one_key_is_certain() {
    let is_certain = |text: String| {
        let faults = template(&text).diagnostics();
        let fixes = faults.iter().filter(|it| is_relevant(it.code)).flat_map(|it| &it.fixes);
        fixes.exactly_one().unwrap_or_else(|_| panic!("{text}")).is_certain
    };
    for (written, declared, expected) in [
        ("setup_gcp", "setup_aws", false),
        ("pre_install", "post_install", false),
        ("install", "uninstall", false),
        ("serve_app", "serve_api", false),
        ("step_a", "step_b", false),
        ("pre_instal", "pre_install", true),
        ("preinstall", "pre_install", true),
        ("steup_aws", "setup_aws", true),
        ("Code_Server", "code-server", true),
    ] {
        let text = after(&format!(r#"["coder_script.{written}"]"#)) + &script(declared, "");
        assert_eq!(is_certain(text), expected, "{written}");
    }
    let requires = |line| {
        rule(&format!(r#"run = ["coder_script.build"]; after = ["coder_script.clone"]; {line}"#))
    };
    assert!(is_certain(requires(r#"requires = "sucess""#)));
    assert!(!is_certain(requires(r#"requires = "unsuccess""#)));
    assert!(!is_certain(requires(r#"acquires = "success""#)));
}

#[test]
fn references_and_strings() {
    let serve = script("serve", r#"for_each = toset(["api", "web"])"#);
    check(
        &[
            &after("[coder_script.clone]"),
            &after("[coder_script.clone.id]"),
            &after("coder_script.clone.id"),
            &after("coder_script.clone"),
            &after("[module.tools]"),
            &(after(r#"[coder_script.serve["api"].id]"#) + &serve),
            &(after("coder_script.step[*].id") + &script("step", "count = 2")),
            &after(r#""coder_script.clone""#),
            r#"
            #- main.tf.json
            {"data": {"coder_script_order": {"boot": {"rule": {
              "run": ["coder_script.build"],
              "after": ["${coder_script.clone.id}"]
            }}}}}
            "#,
        ],
        expect![[r#"
            invalid-rule
            ! Change to the selector `coder_script.clone`
              > after = ["coder_script.clone"]
            unknown-at-import
            ! Change to the selector `coder_script.clone`
              > after = ["coder_script.clone"]
            unknown-at-import
            ! Change to the selector `coder_script.clone`
              > after = ["coder_script.clone"]
            invalid-rule
            ! Change to the selector `coder_script.clone`
              > after = ["coder_script.clone"]
            invalid-rule
            ! Change to the selector `module.tools`
              > after = ["module.tools"]
            unknown-at-import
            ! Change to the selector `coder_script.serve["api"]`
              > after = ["coder_script.serve[\"api\"]"]
            unknown-at-import
            ! Change to the selector `coder_script.step`
              > after = ["coder_script.step"]
            invalid-rule
            ! Put the selector in a list
              > after = ["coder_script.clone"]
            unknown-at-import
            ! Change to the selector `coder_script.clone`
              > "after": ["coder_script.clone"]
        "#]],
    );
}

#[test]
fn arguments_and_blocks() {
    let valid = after(r#"["coder_script.clone"]"#);
    let requirement = "terraform {\n  required_providers {\n    coder = {\n      \
                       source  = \"coder/coder\"\n      version = \"~> 1.0\"\n    }\n  }\n}\n";
    check(
        &[
            &valid.replace("data", "resource"),
            &valid.replace("rule", "rules"),
            &valid.replace("\"start\"", "\"Start\""),
            &rule(r#"run    = ["coder_script.build"]; afterr = ["coder_script.clone"]"#),
            &rule(r#"run   = ["coder_script.build"]; after = ["module.tools"]"#),
            &(rule(r#"run   = ["module.more"]; after = ["module.tools"]"#)
                + "module \"more\" { source = \"./tools\" }\n"),
            &(valid + requirement),
        ],
        expect![[r#"
            invalid-rule
            ! Change to `data`
              > # tflint-ignore: terraform_unused_declarations
              > data "coder_script_order" "boot" {
            invalid-rule
            ! Change to `rule`
              > rule {
            invalid-rule
            ! Change to `"start"`
              > phase = "start"
            invalid-rule
            ! Change to `after`
              > run   = ["coder_script.build"]
              > after = ["coder_script.clone"]
            inferred-phase
            ! Set `phase = "start"`
              > phase = "start"
            ambiguous-phase
              Set `phase = "start"`
              > phase = "start"
              Set `phase = "stop"`
              > phase = "stop"
            provider-too-old
              Require the provider `>= 2.20`
              > version = ">= 2.20"
        "#]],
    );
}

#[test]
fn triggers() {
    let rule = rule(r#"run   = ["coder_script.sync"]; after = ["module.tools"]; phase = null"#)
        .replace("module.tools", "coder_script.none")
        + "variable \"n\" { default = 0 }\n"
        + &script("none", "count = var.n");
    check(
        &[
            &(rule.clone() + "resource \"coder_script\" \"sync\" {\n  cron = \"0 0 * * * *\"\n}\n"),
            &(rule + &script("sync", "run_on_stop  = true")),
        ],
        expect![[r#"
            unorderable-script
              Run `coder_script.sync` on start
              > cron         = "0 0 * * * *"
              Run `coder_script.sync` on stop
              > cron        = "0 0 * * * *"
              > run_on_stop = true
            unorderable-script
              Run `coder_script.sync` only on start
              Run `coder_script.sync` only on stop
              > run_on_stop = true
        "#]],
    );
}
