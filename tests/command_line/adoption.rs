//! What lets an old repository start to use `check`: `--since`, selections, counts and nested settings.

use expect_test::expect;
use serde_json::Value;
use tempfile::TempDir;

use crate::{
    history::{committed, git, replace, write},
    misspelt, rule, run, template,
};

const OLD_FAULT: &str = "output \"old\" { value = var.gone }\n";
const CALL: &str = "module \"disk\" { source = \"./disk\" }\n";
const DISK: &str = "variable \"size\" { default = 1 }\noutput \"size\" { value = var.size }\n";

fn with_old_fault() -> TempDir {
    let user = "output \"size\" { value = module.disk.size }\n";
    committed(&[
        ("shop/old.tf", OLD_FAULT),
        ("shop/user.tf", user),
        ("shop/main.tf", CALL),
        ("shop/disk/main.tf", DISK),
    ])
}

/// Gives the place and code of each finding.
fn found(folder: &TempDir, arguments: &str) -> Vec<String> {
    let outcome = run(folder, format!("check --format concise {arguments}").trim_end());
    assert!(outcome.status < 2, "{}", outcome.log);
    outcome.output.lines().map(|it| it.split_once("]: ").unwrap().0.to_owned() + "]").collect()
}

#[test]
fn an_old_finding_passes_and_is_counted() {
    let outcome = run(with_old_fault(), "check --since HEAD --deny-warnings");
    assert_eq!(outcome.status, 0);
    expect![[r#"
        Checked 2 folders: 0 errors, 0 warnings
        Not shown: 1 older finding (`--since`)
    "#]]
    .assert_eq(&outcome.output);
}

#[test]
fn a_finding_that_only_moved_is_not_new() {
    let folder = with_old_fault();
    write(&folder, "shop/old.tf", "");
    write(&folder, "shop/other.tf", "\n\n# Moved.\noutput \"old\" {\n  value   = var.gone\n}\n");
    assert_eq!(found(&folder, "--since HEAD"), [""; 0]);
    git(&folder, "add .; mv shop store");
    assert_eq!(found(&folder, "--since HEAD"), [""; 0]);
    assert_eq!(found(&folder, ""), ["store/other.tf:5:13: error[undeclared-reference]"]);
}

#[test]
fn the_same_fault_in_another_block_or_template_is_new() {
    let folder = with_old_fault();
    write(&folder, "copy/main.tf", OLD_FAULT);
    replace(&folder, "shop/old.tf", "\"old\"", "\"new\"");
    assert_eq!(
        found(&folder, "--since HEAD"),
        [
            "copy/main.tf:1:24: error[undeclared-reference]",
            "shop/old.tf:1:24: error[undeclared-reference]"
        ]
    );
}

#[test]
fn a_finding_that_a_change_elsewhere_causes_is_new() {
    let folder = with_old_fault();
    replace(&folder, "shop/disk/main.tf", "output \"size\"", "output \"bytes\"");
    assert_eq!(
        found(&folder, "shop --since HEAD"),
        ["shop/user.tf:1:37: error[undeclared-reference]"]
    );
}

#[test]
fn the_earlier_version_has_its_own_inputs() {
    let main =
        "variable \"n\" { type = number }\nresource \"terraform_data\" \"a\" { count = var.n }\n";
    let folder = committed(&[("shop/main.tf", main), (".coder-ls.toml", "variables = { n = 1 }")]);
    replace(&folder, ".coder-ls.toml", "1", "-1");
    assert_eq!(found(&folder, "--since HEAD"), ["shop/main.tf:2:41: error[invalid-repetition]"]);
    write(&folder, ".coder-ls.toml", "unknown = 1");
    assert_eq!(found(&folder, "--since HEAD"), [".coder-ls.toml:1:1: error[invalid-setting]"]);
}

#[test]
fn an_unknown_revision_ends_the_run() {
    assert_eq!(run(with_old_fault(), "check --since nowhere").status, 2);
}

#[test]
fn codes_are_selected_and_ignored() {
    let folder = misspelt();
    write(&folder, "old.tf", OLD_FAULT);
    write(&folder, ".coder-ls.toml", "[diagnostics]\nundeclared-reference = \"off\"\n");
    assert_eq!(
        found(&folder, "--select undeclared-reference"),
        ["old.tf:1:24: error[undeclared-reference]"]
    );
    assert_eq!(found(&folder, "--ignore unknown-script,unknown-module"), [""; 0]);
    assert!(
        run(&folder, "check --ignore unknown-script")
            .output
            .contains("Not shown: 1 finding of other codes")
    );
    assert!(
        run(&folder, "check --select unknown-scrip").log.contains("did you mean `unknown-script`")
    );

    write(&folder, "old.tf", "locals {");
    assert_eq!(found(&folder, "--select unknown-module"), ["old.tf:1:8: error[syntax-error]"]);
}

#[test]
fn the_summary_after_fixes_is_that_of_the_fixed_files() {
    // Once it is spelt right, the selector is found to match no script.
    let call = "module \"empty\" { source = \"./empty\" }\n";
    let folder = template(&(rule(r#"["coder_script.build"]"#, r#"["module.emtpy"]"#) + call));
    write(&folder, "empty/main.tf", "locals {}");
    let fixing = run(&folder, "check --select unknown-module --fix").output;
    assert!(fixing.contains("Not shown: 1 finding of other codes"), "{fixing}");
    assert_eq!(fixing, run(&folder, "check --select unknown-module").output);
}

#[test]
fn text_counts_hints_and_fixes() {
    let folder = misspelt();
    write(&folder, "hint.tf", "# coder-ls-ignore: unknown-module\nlocals {}\n");
    let output = run(&folder, "check").output;
    expect![[r#"
        Checked 1 folder: 1 error, 0 warnings
        Not shown: 1 hint (`--hints`)
        Fixable: 1 finding (`--diff` shows how, `--fix` applies it)
    "#]]
    .assert_eq(&output[output.find("Checked").unwrap()..]);
    for (arguments, shows_hint) in
        [("", false), (" --hints", true), (" --select unused-ignore", true)]
    {
        assert_eq!(
            run(&folder, &format!("check{arguments}")).output.contains("hint[unused-ignore]"),
            shows_hint
        );
    }
    assert!(!run(&folder, "check --quiet").output.contains("Checked"));
    expect![[r#"
        1  error        unknown-script (1 fixable)
        1  hint         unused-ignore
    "#]]
    .assert_eq(&run(&folder, "check --statistics --quiet").output);
}

#[test]
fn a_fingerprint_outlasts_a_move_and_is_unique() {
    let folder = TempDir::new().unwrap();
    let fingerprints = |before: &str| {
        write(
            &folder,
            "main.tf",
            format!("{before}output \"a\" {{ value = [var.gone, var.gone] }}\n"),
        );
        let report: Vec<Value> =
            serde_json::from_str(&run(&folder, "check --format gitlab").output).unwrap();
        report.iter().map(|it| it["fingerprint"].to_string()).collect::<Vec<_>>()
    };
    let first = fingerprints("");
    assert_ne!(first[0], first[1]);
    assert_eq!(first, fingerprints("\n# More.\n"));
}

#[test]
fn a_settings_file_can_extend_the_one_above() {
    let folder = with_old_fault();
    write(&folder, ".coder-ls.toml", "[diagnostics]\nundeclared-reference = \"warning\"\n");
    let (error, warning) = (
        "shop/old.tf:1:24: error[undeclared-reference]",
        "shop/old.tf:1:24: warning[undeclared-reference]",
    );
    for (lower, expected) in [
        ("owner = \"kim\"", &["shop/.coder-ls.toml:1:1: information[hidden-settings]", error][..]),
        ("extend = false", &[error]),
        ("extend = true", &[warning]),
        ("extend = true\n[diagnostics]\nundeclared-reference = \"default\"", &[error]),
    ] {
        write(&folder, "shop/.coder-ls.toml", lower);
        assert_eq!(found(&folder, "shop"), expected, "{lower}");
    }
    write(&folder, ".coder-ls.toml", "extend = true");
    assert_eq!(found(&folder, "shop")[0], ".coder-ls.toml:1:10: error[invalid-setting]");
}

#[test]
fn the_shipped_schema_is_the_programs() {
    expect_test::expect_file!["../../coder-ls.schema.json"].assert_eq(&run(".", "schema").output);
}
