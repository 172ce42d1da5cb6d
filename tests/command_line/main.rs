//! The real binary, as a person or a CI job runs it.

mod adoption;
mod diff;
mod history;
mod rewrites;
mod unchecked;

use std::{fs, path::Path, process::Command};

use expect_test::expect;
use serde_json::{Value, json};
use tempfile::TempDir;

const SCRIPTS: &str = r#"resource "coder_agent" "main" {
  os   = "linux"
  arch = "amd64"
}
resource "terraform_data" "machine" { input = coder_agent.main.init_script }
resource "coder_script" "clone" {
  agent_id     = coder_agent.main.id
  display_name = "Script"
  run_on_start = true
  script       = "true"
}
resource "coder_script" "build" {
  agent_id     = coder_agent.main.id
  display_name = "Script"
  run_on_start = true
  script       = "true"
}
terraform {
  required_providers { coder = { source = "coder/coder" } }
}
"#;

fn rule(run: &str, after: &str) -> String {
    format!(
        "data \"coder_script_order\" \"boot\" {{\n  rule {{\n    run   = {run}\n    after = {after}\n  }}\n}}\n"
    )
}

fn template(main: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("scripts.tf"), SCRIPTS).unwrap();
    fs::write(folder.path().join("main.tf"), main).unwrap();
    folder
}

fn misspelt() -> TempDir {
    template(&rule(r#"["coder_script.build"]"#, r#"[/* 🚀 */ "coder_script.clnoe"]"#))
}

struct Outcome {
    status: i32,
    output: String,
    log: String,
}

fn run(folder: impl AsRef<Path>, arguments: &str) -> Outcome {
    let cache = TempDir::new().unwrap();
    let done = Command::new(env!("CARGO_BIN_EXE_coder-ls"))
        .args(arguments.split(' '))
        .current_dir(folder.as_ref())
        .env("XDG_CACHE_HOME", cache.path())
        .env_remove("CLICOLOR_FORCE")
        .output()
        .unwrap();
    let [output, log] = [done.stdout, done.stderr].map(|it| String::from_utf8(it).unwrap());
    Outcome { status: done.status.code().unwrap(), output, log }
}

#[test]
fn the_example_passes() {
    let outcome = run(env!("CARGO_MANIFEST_DIR"), "check examples --deny-warnings");
    assert_eq!(
        (outcome.status, &*outcome.output),
        (0, "Checked 2 folders: 0 errors, 0 warnings\n")
    );
}

#[test]
fn the_readme_shows_what_check_prints() {
    let readme = include_str!("../../README.md").replace("\r\n", "\n");
    let block = |opening| readme.split_once(opening).unwrap().1.split_once("```").unwrap().0;
    let folder = template(block("```tf\n"));
    fs::write(folder.path().join("variables.tf"), "variable \"port\" { default = 8080 }\n")
        .unwrap();
    assert_eq!(run(&folder, "check").output, block("```console\n$ coder-ls check\n"));
}

#[test]
fn a_fault_in_each_format() {
    let folder = misspelt();
    let text = run(&folder, "check");
    assert_eq!(text.status, 1);
    expect![[r#"
        error[unknown-script]: no script `clnoe` in this module; did you mean `coder_script.clone`?
         --> main.tf:4:23
          |
        4 |     after = [/* 🚀 */ "coder_script.clnoe"]
          |                        ^^^^^^^^^^^^^^^^^^

        Checked 1 folder: 1 error, 0 warnings
        Fixable: 1 finding (`--diff` shows how, `--fix` applies it)
    "#]]
    .assert_eq(&text.output);
    expect![[r#"
        ::error file=main.tf,line=4,endLine=4,col=23,endColumn=41,title=unknown-script::no script `clnoe` in this module; did you mean `coder_script.clone`?
    "#]].assert_eq(&run(&folder, "check --format github").output);

    let report: Value = serde_json::from_str(&run(&folder, "check --format json").output).unwrap();
    let expected = json!({"diagnostics": [{
        "code": "unknown-script",
        "severity": "error",
        "message": "no script `clnoe` in this module; did you mean `coder_script.clone`?",
        "file": "main.tf",
        "start": {"line": 4, "column": 23},
        "end": {"line": 4, "column": 41},
        "related": [],
        "fixes": [{"title": "Change to `coder_script.clone`", "safe": true, "edits": [{
            "file": "main.tf",
            "start": {"line": 4, "column": 23},
            "end": {"line": 4, "column": 41},
            "text": "coder_script.clone",
        }]}],
    }], "unchecked": []});
    assert_eq!(report, expected);
}

#[test]
fn warnings_fail_only_when_denied() {
    let folder = misspelt();
    let settings = "[diagnostics]\nunknown-script = \"warning\"\n";
    fs::write(folder.path().join(".coder-ls.toml"), settings).unwrap();
    assert_eq!(run(&folder, "check").status, 0);
    assert_eq!(run(&folder, "check --deny-warnings").status, 1);
}

#[test]
fn what_cannot_run_exits_with_two_and_says_why() {
    let folder = misspelt();
    fs::create_dir(folder.path().join("empty")).unwrap();
    for (arguments, cause) in [
        ("check missing", "cannot open `missing`"),
        ("check empty", "no Terraform or OpenTofu files"),
        ("order empty", "no Terraform or OpenTofu files"),
        ("check --preset Large", "no template has a preset `Large`"),
        ("check --var size", "NAME=VALUE"),
        ("check --plan main.tf", "main.tf"),
        ("explain unknown-scrip", "did you mean `unknown-script`?"),
    ] {
        let Outcome { status, output, log } = run(&folder, arguments);
        assert_eq!((status, &*output), (2, ""), "{arguments}");
        assert!(log.contains(cause), "{arguments}: {log}");
    }
}

#[test]
fn a_broken_setting_is_named_with_its_line() {
    let folder = misspelt();
    fs::write(folder.path().join(".coder-ls.toml"), "# Ours.\nengine = \"TOFU\"\n").unwrap();
    let Outcome { status, log, .. } = run(&folder, "order");
    assert_eq!(status, 2);
    assert!(log.contains(".coder-ls.toml:2: unknown variant `TOFU`"), "{log}");
}

#[test]
fn fix_fixes_what_is_certain_round_by_round_and_keeps_the_line_endings() {
    let saved = |text: String| format!("\u{feff}# Boot.\n{text}").replace('\n', "\r\n");
    let faulty =
        rule("coder_script.build.id", r#""coder_script.clnoe""#).replace("data", "resource");
    let folder = template(&saved(faulty));
    let outcome = run(&folder, "check --fix");
    assert_eq!(outcome.status, 0, "{}", outcome.output);
    assert_eq!(
        fs::read_to_string(folder.path().join("main.tf")).unwrap(),
        saved(
            "# tflint-ignore: terraform_unused_declarations\n".to_owned()
                + &rule(r#"["coder_script.build"]"#, r#"["coder_script.clone"]"#)
        )
    );
    expect![[r#"
        fixed main.tf:2: Change to `data`
        fixed main.tf:5: Change to the selector `coder_script.build`
        fixed main.tf:6: Put the selector in a list
        fixed main.tf:6: Change to `coder_script.clone`
    "#]]
    .assert_eq(&outcome.log);
}

#[test]
#[cfg(unix)]
fn fix_keeps_the_file_itself_and_bytes_that_are_not_utf8() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};

    let text = |after: &str| {
        let rule = rule(r#"["coder_script.build"]"#, &format!("[/* ~ */ \"{after}\"] # ~"));
        Vec::from_iter(
            format!("# Caf~\n{rule}").bytes().map(|it| if it == b'~' { 0xe9 } else { it }),
        )
    };
    let folder = template("");
    let (path, link) = (folder.path().join("main.tf"), folder.path().join("link"));
    fs::write(&path, text("coder_script.cloone")).unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    fs::hard_link(&path, &link).unwrap();
    let identity = || fs::metadata(&path).map(|it| (it.ino(), it.uid(), it.mode())).unwrap();
    let before = identity();

    assert_eq!(run(&folder, "check --fix").status, 0);
    assert_eq!(fs::read(&link).unwrap(), text("coder_script.clone"));
    assert_eq!(identity(), before);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 3);
}

#[test]
fn fix_leaves_a_guess_alone() {
    let text = rule(r#"["coder_script.build"]"#, r#"["coder_script.clone2"]"#);
    let folder = template(&text);
    assert_eq!(run(&folder, "check --fix").status, 1);
    assert_eq!(fs::read_to_string(folder.path().join("main.tf")).unwrap(), text);
}

#[test]
fn fix_writes_nothing_outside_the_given_paths() {
    let text = rule(r#"["coder_script.build"]"#, r#"["coder_script.clnoe"]"#);
    let module = template(&text);
    let name = module.path().file_name().unwrap().display();
    let caller = template(&format!("module \"beside\" {{ source = \"../{name}\" }}\n"));
    let outcome = run(&caller, "check --fix");
    assert!(outcome.output.contains("unknown-script"), "{}", outcome.output);
    assert_eq!(fs::read_to_string(module.path().join("main.tf")).unwrap(), text);
}

#[test]
fn order_in_each_format() {
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/ordered-workspace");
    expect![[r#"
        coder_agent.main, on start
          wave 1
            coder_agent.main.startup_script
              logs to `/tmp/coder-startup-script.log`
              no rule can order it until it is a `coder_script`
            module.checkout.coder_script.clone
          wave 2
            coder_script.install
              after module.checkout.coder_script.clone succeeds
              sync: waits for coder_agent.main.startup_script to complete `home`, at most 5m
          wave 3
            coder_script.serve["api"]
              after coder_script.install succeeds
          wave 4
            coder_script.report
              after coder_script.serve["api"] ends, even in failure

        coder_agent.main, on stop
          unordered
            coder_script.save

        Assuming
          parameter `services` as chosen

        Logs
          a script without a `log_path` logs to `/tmp/coder-script-<id>.log`
    "#]]
    .assert_eq(&run(&example, r#"order --parameter services=["api"]"#).output);

    let folder =
        template(&(rule(r#"["coder_script.build"]"#, r#"["coder_script.odd"]"#) + ODD_KEYS));
    expect![[r#"
        digraph {
          graph [rankdir=LR, fontname=Helvetica, labeljust=l, color=gray]
          node [shape=box, style=rounded, fontname=Helvetica]
          edge [fontname=Helvetica, fontsize=10]
          subgraph cluster_0 {
            label="coder_agent.main, on start"
            n0 [label="coder_script.build"]
            n1 [label="coder_script.clone"]
            n2 [label="coder_script.odd[\"\\\"] -> <b>\\n::error::\\u001b[2J\"]"]
          }
          n2 -> n0
        }
    "#]]
    .assert_eq(&run(&folder, "order --format dot").output);
    expect![[r#"
        flowchart LR
          subgraph g0["coder_agent.main, on start"]
            n0("coder_script.build")
            n1("coder_script.clone")
            n2("coder_script.odd#91;#34;#92;#34;#93; -#62; #60;b#62;#92;n#58;#58;error#58;#58;#92;u001b#91;2J#34;#93;")
          end
          n2 --> n0
    "#]].assert_eq(&run(&folder, "order --format mermaid").output);
}

const ODD_KEYS: &str = r#"
resource "coder_script" "odd" {
  for_each     = toset(["\"] -> <b>\n::error::\u001b[2J"])
  agent_id     = coder_agent.main.id
  display_name = "Script"
  run_on_start = true
  script       = "true"
}
"#;

#[test]
fn a_files_text_cannot_command_a_terminal_or_a_runner() {
    let selector = "[\"coder_script.odd[\\\"\u{1b}[2J\u{202e}\\\\n::error::%0A\\\"]\"]";
    let folder = template(&(rule(r#"["coder_script.build"]"#, selector) + ODD_KEYS));
    for arguments in ["check", "check --format github", "order"] {
        let Outcome { output, log, .. } = run(&folder, arguments);
        let all = output + &log;
        assert!(all.contains("unknown-instance") && !all.contains(['\u{1b}', '\u{202e}']), "{all}");
        let commands = all.lines().filter(|line| line.trim_start().starts_with("::")).count();
        assert_eq!(commands, usize::from(arguments.contains("github")), "{all}");
    }
}

#[test]
fn a_sensitive_value_is_in_no_output() {
    let text = rule(r#"["coder_script.build"]"#, r#"["coder_script.${var.token}"]"#)
        + "variable \"token\" {\n  sensitive = true\n}\n";
    let folder = template(&text);
    fs::write(
        folder.path().join("terraform.tfvars"),
        "token = \"hunter2\"\nbroken = [\"hunter2\"\n",
    )
    .unwrap();
    for arguments in ["check", "check --format json", "check --format sarif", "order", "graph"] {
        let Outcome { output, log, .. } = run(&folder, arguments);
        assert!(!output.is_empty() && !(output + &log).contains("hunter2"), "{arguments}");
    }
}

#[test]
fn explain_prints_the_manuals_section_or_every_code() {
    expect![[r#"
        duplicate-declaration (error)

        One name is declared twice in a module. Only an override file may repeat one.

            locals { shell = "bash" }
            locals { shell = "zsh" }

        Fixed:

            locals { shell = "zsh" }
    "#]]
    .assert_eq(&run(".", "explain duplicate-declaration").output);
    assert!(run(".", "explain").output.lines().any(|line| line.starts_with("cross-agent ")));
}

#[test]
fn completions_name_the_commands() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(run(".", &format!("completions {shell}")).output.contains("deny-warnings"));
    }
}

#[test]
fn order_fails_for_a_cycle_even_where_its_code_is_switched_off() {
    let folder = TempDir::new().unwrap();
    let rule = |run, after| {
        format!("rule {{\nrun = [\"coder_script.{run}\"]\nafter = [\"coder_script.{after}\"]\n}}\n")
    };
    let rules = format!(
        "data \"coder_script_order\" \"o\" {{\n{}{}}}\n",
        rule("build", "clone"),
        rule("clone", "build")
    );
    fs::write(folder.path().join("main.tf"), SCRIPTS.to_owned() + &rules).unwrap();
    fs::write(folder.path().join(".coder-ls.toml"), "[diagnostics]\ndependency-cycle = \"off\"\n")
        .unwrap();
    assert_eq!([run(&folder, "check").status, run(&folder, "order").status], [0, 1]);
}
