//! `diff` against revisions of a real repository.

use std::{fs, path::Path, process::Command};

use expect_test::expect;
use tempfile::TempDir;

use crate::{SCRIPTS, run};

fn git(folder: &Path, arguments: &str) {
    let mut git = Command::new("git");
    git.args("-c user.name=a -c user.email=a@example.com -c commit.gpgsign=false".split(' '));
    assert!(git.args(arguments.split(' ')).current_dir(folder).output().unwrap().status.success());
}

/// The template `shop`, committed, with a volume in a module beside it.
fn repository() -> TempDir {
    let folder = TempDir::new().unwrap();
    for (path, text) in [
        ("shop/scripts.tf", SCRIPTS),
        ("shop/main.tf", "module \"disk\" { source = \"../disk\" }\n"),
        ("disk/main.tf", "resource \"terraform_data\" \"home\" { for_each = toset([\"<b>|\"]) }\n"),
    ] {
        fs::create_dir_all(folder.path().join(path).parent().unwrap()).unwrap();
        fs::write(folder.path().join(path), text).unwrap();
    }
    ["init", "add .", "commit -m first"].iter().for_each(|it| git(folder.path(), it));
    folder
}

#[test]
fn a_renamed_volume_fails_until_its_block_is_added() {
    let folder = repository();
    let file = folder.path().join("disk/main.tf");
    assert!(run(&folder, "diff --against HEAD").output.contains("nothing changes"));
    let renamed = fs::read_to_string(&file).unwrap().replace("home", "data");
    fs::write(&file, &renamed).unwrap();
    let outcome = run(&folder, "diff --against HEAD --format markdown");
    assert_eq!(outcome.status, 1);
    expect![[r###"
        ## Existing workspaces

        ### `shop`

        - **error** (destroyed): existing workspaces lose `module.disk.terraform_data.home["<b>|"]` at their next update; a `moved` block in `../disk` from `terraform_data.home` to `terraform_data.data` keeps it

        ```terraform
        moved {
          from = terraform_data.home
          to   = terraform_data.data
        }
        ```

        Compared 1 template: 1 error, 0 warnings, 0 unknown
    "###]].assert_eq(&outcome.output);

    let json = run(&folder, "diff shop --against HEAD --format json").output;
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    fs::write(&file, renamed + json["changes"][0]["moved"].as_str().unwrap()).unwrap();
    assert_eq!(run(&folder, "diff --against HEAD").status, 0);
}

#[test]
fn what_is_not_there_is_never_taken_for_no_change() {
    let folder = repository();
    git(folder.path(), "mv shop store");
    git(folder.path(), "commit -m moved");
    git(folder.path(), &format!("clone --depth=1 file://{} shallow", folder.path().display()));
    for (arguments, status, part) in [
        ("diff store --against mian", 2, "neither a folder nor a revision"),
        ("diff shallow --against HEAD~1", 2, "shallow"),
        ("diff store --against HEAD~1", 0, "is new or has moved"),
        ("diff store --against HEAD~1:shop", 0, "nothing changes"),
    ] {
        let outcome = run(&folder, arguments);
        let said = outcome.output + &outcome.log;
        assert!(outcome.status == status && said.contains(part), "{arguments}: {said}");
    }
}

/// The output of a run that compares two versions of a template, after its status.
fn compared(old: &str, new: &str, flags: &str) -> (i32, String) {
    let folder = TempDir::new().unwrap();
    for (version, text) in [("old", old), ("new", new)] {
        let version = folder.path().join(version);
        fs::create_dir(&version).unwrap();
        fs::write(version.join("scripts.tf"), SCRIPTS).unwrap();
        fs::write(version.join("main.tf"), text).unwrap();
    }
    let outcome = run(&folder, format!("diff new --against old {flags}").trim_end());
    (outcome.status, outcome.output)
}

#[test]
fn deny_warnings_fails_on_a_warning_but_not_on_information() {
    for (ty, finding, denied) in [
        ("acme_disk", "warning[may-be-replaced]", 1),
        ("acme_thing", "information[may-be-replaced]", 0),
    ] {
        let [old, new] = [1, 2].map(|it| format!("resource \"{ty}\" \"a\" {{ size = {it} }}\n"));
        for (flags, expected) in [("", 0), ("--deny-warnings", denied)] {
            let (status, output) = compared(&old, &new, flags);
            assert!(status == expected && output.contains(finding), "{flags}: {output}");
        }
    }
}

#[test]
fn an_unknown_fails_the_run_where_it_may_hide_a_loss() {
    let call = |version: u8, count: &str| {
        format!(
            "data \"coder_workspace\" \"it\" {{}}\n\
             module \"far\" {{\nsource = \"a/b/c\"\nversion = \"{version}.0.0\"\ncount = {count}\n}}\n"
        )
    };
    let running = "data.coder_workspace.it.start_count";
    for (old, new, expected, finding) in [
        (call(1, "1"), call(2, "1"), 1, "warning[unknown]"),
        (call(1, running), call(2, running), 0, "information[unknown]"),
        ("resource {".to_owned(), String::new(), 1, "warning[unknown]"),
    ] {
        let (status, output) = compared(&old, &new, "");
        assert!(status == expected && output.contains(finding), "{new}: {output}");
        assert!(output.ends_with(" 1 unknown\n"), "{output}");
    }
}

#[test]
fn a_kind_of_change_is_explained() {
    let outcome = run(env!("CARGO_MANIFEST_DIR"), "explain replaced");
    assert_eq!(outcome.status, 0);
    assert!(outcome.output.contains("forces a replacement"), "{}", outcome.output);
    assert!(!outcome.output.contains("prevent_destroy"), "{}", outcome.output);
}

#[test]
fn a_flag_may_name_an_input_that_only_the_old_version_has() {
    let disk = |value: &str| {
        format!("resource \"terraform_data\" \"a\" {{ triggers_replace = {value} }}\n")
    };
    let parameter = "data \"coder_parameter\" \"x\" {\nname = \"x\"\ndefault = \"a\"\n}\n\
        data \"coder_workspace_preset\" \"b\" {\nname = \"b\"\nparameters = { x = \"b\" }\n}\n";
    let parameter = parameter.to_owned() + &disk("data.coder_parameter.x.value");
    let variable = "variable \"x\" { default = \"a\" }\n".to_owned() + &disk("var.x");
    for (old, flags, expected) in [
        (&parameter, "--parameter x=a", 0),
        (&parameter, "--parameter x=b", 1),
        (&parameter, "--preset b", 1),
        (&parameter, "--parameter y=b", 2),
        (&variable, "--var x=a", 0),
        (&variable, "--var x=b", 1),
        (&variable, "--var y=b", 2),
    ] {
        let (status, output) = compared(old, &disk("\"a\""), flags);
        assert_eq!(status, expected, "{flags}: {output}");
        assert_eq!(output.contains("error[replaced]"), expected == 1, "{flags}: {output}");
    }
}
