//! A folder of templates for one test, and texts to fill it with.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::{Value as Json, json};
use tempfile::TempDir;
use tower_lsp::lsp_types::Url;

pub(crate) const AGENT: &str = r#"resource "coder_agent" "main" {
  os   = "linux"
  arch = "amd64"
}
resource "terraform_data" "machine" { input = coder_agent.main.init_script }
terraform {
  required_providers { coder = { source = "coder/coder" } }
}
"#;

/// A module whose script runs only if its caller says so, with a rule that needs it to.
pub(crate) const MODULE: &str = r#"variable "agent" {}
variable "keys" { default = ["a"] }
resource "coder_script" "part" {
  for_each     = toset(var.keys)
  agent_id     = var.agent
  display_name = "Part"
  run_on_start = true
  script       = "true"
}
resource "coder_script" "last" {
  agent_id     = var.agent
  display_name = "Last"
  run_on_start = true
  script       = "true"
}
data "coder_script_order" "inner" {
  rule {
    run   = ["coder_script.last"]
    after = ["coder_script.part[\"b\"]"]
  }
}
terraform {
  required_providers { coder = { source = "coder/coder" } }
}
"#;

pub(crate) fn script(name: &str) -> String {
    format!(
        r#"resource "coder_script" "{name}" {{
  agent_id     = coder_agent.main.id
  display_name = "Script"
  run_on_start = true
  script       = "true"
}}
"#
    )
}

/// Runs `coder_script.build` after the selector.
pub(crate) fn rule(after: &str) -> String {
    let after = json!(after);
    format!(
        r#"data "coder_script_order" "boot" {{
  rule {{
    run   = ["coder_script.build"]
    after = [{after}]
  }}
}}
"#
    )
}

/// A call of [`MODULE`], which is without fault if `key` is `b`.
pub(crate) fn call(source: &str, key: &str) -> String {
    format!(
        r#"module "tools" {{
  source = "{source}"
  agent  = coder_agent.main.id
  keys   = ["{key}"]
}}
"#
    )
}

pub(crate) struct Project {
    /// Canonical.
    pub(crate) folder: PathBuf,
    _scratch: TempDir,
}

impl Project {
    pub(crate) fn new() -> Project {
        let scratch = tempfile::tempdir().unwrap();
        let folder = dunce::canonicalize(scratch.path()).unwrap().join("project");
        fs::create_dir(&folder).unwrap();
        Project { folder, _scratch: scratch }
    }

    /// With the scripts `build` and `clone`, and a rule that runs the one after `selector`.
    pub(crate) fn ordered(selector: &str) -> Project {
        let project = Project::new();
        project.write_template(".", selector);
        project
    }

    pub(crate) fn write_template(&self, folder: &str, selector: &str) {
        self.write(&format!("{folder}/main.tf"), AGENT.to_owned() + &script("build"));
        self.write(&format!("{folder}/clone.tf"), script("clone"));
        self.write(&format!("{folder}/order.tf"), rule(selector));
    }

    /// With a wrong key that only the `plan.json` beside it can show.
    pub(crate) fn write_planned_template(&self, folder: &str) {
        let case = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("fixtures/conformance/cases/plan-only-owner-keys");
        for (from, to) in [("template/main.tf", "main.tf"), ("plan.json", "plan.json")] {
            let text = fs::read_to_string(case.join(from)).unwrap();
            let wrong = text.replace(r#"["coder_script.home"]"#, r#"["coder_script.home[\"x\"]"]"#);
            self.write(&format!("{folder}/{to}"), wrong);
        }
    }

    /// A name may start with `../` to leave the project.
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        match name.strip_prefix("../") {
            Some(outside) => self.folder.with_file_name(outside),
            None => self.folder.join(name).components().collect(),
        }
    }

    pub(crate) fn uri(&self, name: &str) -> String {
        Url::from_file_path(self.path(name)).unwrap().into()
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    #[cfg(unix)]
    pub(crate) fn make_pipe(&self, name: &str) {
        assert!(Command::new("mkfifo").arg(self.path(name)).status().unwrap().success());
    }

    pub(crate) fn rename(&self, from: &str, to: &str) {
        fs::rename(self.path(from), self.path(to)).unwrap();
    }

    pub(crate) fn remove(&self, name: &str) {
        let path = self.path(name);
        if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }.unwrap();
    }

    /// With a home and a cache of its own.
    pub(crate) fn program(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_coder-ls"));
        command.current_dir(&self.folder).env_remove("TF_DATA_DIR");
        command.env("HOME", self.path("../home")).env("XDG_CACHE_HOME", self.path("../cache"));
        command
    }

    /// The names of all files, sorted.
    pub(crate) fn files(&self) -> Vec<String> {
        let entries = ignore::WalkBuilder::new(&self.folder).standard_filters(false).build();
        let paths = entries.map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file());
        let mut names: Vec<_> = paths.map(|path| self.name_of(&path)).collect();
        names.sort();
        names
    }

    pub(crate) fn name_of(&self, path: &Path) -> String {
        pathdiff::diff_paths(path, &self.folder).unwrap().to_str().unwrap().replace('\\', "/")
    }
}

/// Where `needle` starts, in UTF-16 columns.
pub(crate) fn position_of(text: &str, needle: &str) -> Json {
    position_at(text, text.find(needle).expect("the text holds the needle"))
}

pub(crate) fn position_at(text: &str, offset: usize) -> Json {
    let before = &text[..offset];
    let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
    json!({ "line": before.matches('\n').count(), "character": column })
}

pub(crate) fn range_of(text: &str, needle: &str) -> Json {
    let end = text.find(needle).expect("the text holds the needle") + needle.len();
    json!({ "start": position_of(text, needle), "end": position_at(text, end) })
}
