//! `fmt`, `check --diff`, and how they and `check --fix` write.

use std::{
    fs,
    process::{Command, Stdio},
};

use expect_test::expect;
use tempfile::TempDir;

use super::{misspelt, rule, run, template};

const UNTIDY: &str = "a=1\n";
const TIDY: &str = "a = 1\n";

fn folder_with(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn read(folder: &TempDir, name: &str) -> String {
    fs::read_to_string(folder.path().join(name)).unwrap()
}

#[test]
fn diff_shows_all_rounds_and_writes_nothing() {
    let text = rule(r#"["coder_script.build"]"#, r#""coder_script.clnoe""#);
    let folder = template(&text);
    let outcome = run(&folder, "check --diff");
    expect![[r#"
        --- a/main.tf
        +++ b/main.tf
        @@ -1,6 +1,6 @@
         data "coder_script_order" "boot" {
           rule {
             run   = ["coder_script.build"]
        -    after = "coder_script.clnoe"
        +    after = ["coder_script.clone"]
           }
         }
    "#]]
    .assert_eq(&outcome.output);
    assert_eq!(run(&folder, "check --fix --diff").output, outcome.output);
    assert_eq!((outcome.status, read(&folder, "main.tf")), (1, text));

    run(&folder, "check --fix");
    let outcome = run(&folder, "check --diff");
    assert_eq!((outcome.status, &*outcome.output), (0, ""));
}

#[test]
fn fix_says_why_it_withholds_a_fix() {
    let text = "resource \"terraform_data\" \"disk\" {\n  triggers_repalce = 1\n}\n";
    let folder = template(text);
    let outcome = run(&folder, "check --fix");
    assert_eq!((outcome.status, &*read(&folder, "main.tf")), (1, text));
    let start = "not fixed main.tf:2: Change to `triggers_replace`: ";
    assert!(outcome.log.starts_with(start), "{}", outcome.log);
    assert!(outcome.log.contains("terraform_data.disk"), "{}", outcome.log);
    assert!(!outcome.output.contains("Fixable"), "{}", outcome.output);
}

#[test]
fn a_fix_that_cannot_be_written_undoes_the_others() {
    let folder = misspelt();
    let (before, other) = (read(&folder, "main.tf"), folder.path().join("other.tf"));
    fs::write(&other, before.replace("boot", "other")).unwrap();
    let mut permissions = fs::metadata(&other).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&other, permissions).unwrap();
    let outcome = run(&folder, "check --fix");
    assert_eq!(outcome.log, "error: cannot fix `other.tf`: it is read-only\n");
    assert_eq!((outcome.status, read(&folder, "main.tf")), (2, before));
}

#[test]
fn fmt_takes_what_the_engines_take_and_skips_what_check_skips() {
    let taken = ["a.tfquery.hcl", "b.tofu", "main.tf", "only/x.tfvars", "tests/a.tftest.hcl"];
    let skipped = [".a.tf", ".terraform/modules/m/main.tf", "a.hcl", "a.tf.json", "old/main.tf"];
    let mut files = Vec::from_iter(taken.iter().chain(&skipped).map(|it| (*it, UNTIDY)));
    files.push((".coder-ls.toml", "exclude = [\"old\"]\n"));
    let folder = folder_with(&files);
    let listing = taken.join("\n") + "\n";

    for (arguments, status, output) in
        [("fmt --check", 1, &*listing), ("fmt", 0, &listing), ("fmt --check", 0, "")]
    {
        let outcome = run(&folder, arguments);
        assert_eq!((outcome.status, &*outcome.output), (status, output), "{arguments}");
    }
    assert_eq!(taken.map(|it| read(&folder, it)), [TIDY; 5]);
    assert_eq!(run(&folder, "fmt .terraform/modules/m/main.tf").status, 0);
    assert_eq!(run(&folder, "fmt a.hcl").status, 2);
    assert_eq!(skipped.map(|it| read(&folder, it)), [UNTIDY; 5]);
}

#[test]
fn fmt_names_a_syntax_error_and_formats_the_other_files() {
    let folder = folder_with(&[("a.tf", "a=1\nb = = 2\n"), ("b.tf", UNTIDY)]);
    let outcome = run(&folder, "fmt");
    assert_eq!((outcome.status, &*outcome.output), (2, "b.tf\n"));
    assert!(outcome.log.starts_with("error: a.tf:2: "), "{}", outcome.log);
    assert_eq!([read(&folder, "a.tf"), read(&folder, "b.tf")], ["a=1\nb = = 2\n", TIDY]);
}

#[test]
fn fmt_shows_a_diff_with_the_files_own_line_ends() {
    let folder = folder_with(&[("a.tf", "# A\r\na=1")]);
    let outcome = run(&folder, "fmt --diff");
    let end = "\n\\ No newline at end of file\n";
    let diff = format!("--- a/a.tf\n+++ b/a.tf\n@@ -1,2 +1,2 @@\n # A\r\n-a=1{end}+a = 1{end}");
    assert_eq!((outcome.status, outcome.output), (1, diff));
    assert_eq!(read(&folder, "a.tf"), "# A\r\na=1");
}

#[test]
fn fmt_filters_standard_input() {
    let folder = folder_with(&[]);
    let filter = |arguments: &[&str], input: &[u8]| {
        fs::write(folder.path().join("input"), input).unwrap();
        let input = Stdio::from(fs::File::open(folder.path().join("input")).unwrap());
        let mut program = Command::new(env!("CARGO_BIN_EXE_coder-ls"));
        let done = program.args(arguments).stdin(input).output().unwrap();
        (done.status.code().unwrap(), done.stdout)
    };
    assert_eq!(filter(&["fmt", "-"], b"a=1 # Caf\xe9\n"), (0, b"a = 1 # Caf\xe9\n".into()));
    assert_eq!(filter(&["fmt", "-"], b"a = 1\n"), (0, b"a = 1\n".into()));
    assert_eq!(filter(&["fmt", "--check", "-"], b"a=1\n"), (1, b"<stdin>\n".into()));
    assert_eq!(filter(&["fmt", "-"], b"a = = 1\n"), (2, Vec::new()));
}

#[test]
#[cfg(unix)]
fn fmt_follows_no_link_out_of_its_paths() {
    let folder = folder_with(&[("in/main.tf", UNTIDY), ("out/main.tf", UNTIDY)]);
    for (target, link) in [("../out/main.tf", "in/out.tf"), ("main.tf", "in/again.tf")] {
        std::os::unix::fs::symlink(target, folder.path().join(link)).unwrap();
    }
    assert_eq!(run(&folder, "fmt in").output, "in/main.tf\n");
    assert_eq!(read(&folder, "out/main.tf"), UNTIDY);
}

#[test]
#[cfg(unix)]
fn a_write_that_fails_leaves_the_file_whole() {
    // The old text fits in one block of `ulimit`, and the new one does not.
    let text = format!(
        "{}=1\n{}",
        "a".repeat(200),
        String::from_iter((0..20).map(|it| format!("b{it}=1\n")))
    );
    // The limit either fails the write or ends the process.
    for (trap, status) in [("trap '' XFSZ", Some(2)), ("ulimit -c 0", None)] {
        let folder = folder_with(&[("a.tf", &text)]);
        let script = format!("{trap}; ulimit -f 1; exec \"$0\" fmt");
        let arguments = ["-c", &script, env!("CARGO_BIN_EXE_coder-ls")];
        let done = Command::new("sh").args(arguments).current_dir(&folder).output().unwrap();
        assert_eq!((done.status.code(), &read(&folder, "a.tf")), (status, &text));
    }
}
