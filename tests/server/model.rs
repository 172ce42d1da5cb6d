//! Whatever the editor and the disk do, the server ends up showing what a fresh `check` reports,
//! and hovering as a fresh server does.
//!
//! `CODER_LS_MODEL_RUNS` sets the number of sequences, and takes a new seed for them unless
//! `CODER_LS_MODEL_SEED` names one.

use std::{collections::BTreeMap, fs};

use itertools::Itertools;
use proptest::{
    prelude::*,
    sample::{Index, select},
    test_runner::{Config, RngSeed, TestRunner},
};
use serde_json::{Value as Json, json};

use crate::{
    editor::Editor,
    project::{AGENT, MODULE, Project, call, position_at, rule, script},
};

const PLANNED: &str = "planned";
const FOLDERS: &[&str] = &["a", "b", "a/module", "shared", PLANNED];
const FILES: &[&str] = &["main.tf", "order.tf", "clone.tf", "clone.tofu", "x_override.tf"];

#[derive(Debug, Clone)]
enum Step {
    Open(String),
    /// The indices choose among the open files, and among the files on disk.
    Retype(Index, String),
    Type(Index, Index, &'static str),
    Replace(&'static str, &'static str, &'static str),
    Save(Index),
    Close(Index),
    Write(String, String),
    /// Edits the keys of a script that only the plan can list, in the editor if it is open there.
    Rekey(&'static str),
    Delete(Index),
    Rename(Index, String),
    DeleteFolder(&'static str),
    SwapFolders(&'static str, &'static str),
    Configure {
        engine: &'static str,
        key: Option<&'static str>,
    },
    Settle,
}

fn text() -> impl Strategy<Value = String> {
    let keyed = "variable \"key\" { default = \"clone\" }\n".to_owned()
        + &rule("coder_script.KEY").replace("KEY", "${var.key}");
    let parts = vec![
        AGENT.to_owned(),
        MODULE.to_owned(),
        script("build"),
        script("clone"),
        rule("coder_script.clone"),
        rule("module.tools"),
        keyed,
        call("./module", "b"),
        call("../shared", "b"),
        call("../shared", "c"),
        call("../a", "b"),
        "provider \"coder\" {}\n".to_owned(),
        "locals { é = \n".to_owned(),
        "locals { files = fileset(path.module, \"**/*.tf\") }\n".to_owned(),
    ];
    prop::collection::vec(select(parts), 0..4).prop_map(|parts| parts.concat())
}

fn keystroke() -> impl Strategy<Value = Step> {
    let typed = select(&["", "x", "\"", "}", "\n", "# "]);
    (any::<Index>(), any::<Index>(), typed).prop_map(|(file, at, text)| Step::Type(file, at, text))
}

fn step() -> impl Strategy<Value = Step> {
    let (index, folder) = (any::<Index>, || select(FOLDERS));
    let file = || (folder(), select(FILES)).prop_map(|(folder, name)| format!("{folder}/{name}"));
    let inputs = select(&[
        ("a/terraform.tfvars", "key = \"other\"\n"),
        (".coder-ls.toml", "[diagnostics]\nunknown-script = \"warning\"\n"),
        ("a/.coder-ls.toml", "templates = [\"module\"]\n"),
        ("planned/.coder-ls.toml", "plan = \"plan.json\"\n"),
        ("planned/.coder-ls.toml", ""),
    ]);
    let settings = (select(&["auto", "terraform", "tofu"]), select(&[None, Some("other")]));
    prop_oneof![
        3 => file().prop_map(Step::Open),
        3 => (index(), text()).prop_map(|(file, text)| Step::Retype(file, text)),
        3 => keystroke(),
        1 => index().prop_map(Step::Save),
        2 => index().prop_map(Step::Close),
        4 => (file(), text()).prop_map(|(name, text)| Step::Write(name, text)),
        2 => inputs.prop_map(|(name, text)| Step::Write(name.into(), text.into())),
        2 => select(&["me.name", "me.email", "me.name, \"x\""]).prop_map(Step::Rekey),
        1 => index().prop_map(Step::Delete),
        1 => (index(), file()).prop_map(|(from, to)| Step::Rename(from, to)),
        1 => folder().prop_map(Step::DeleteFolder),
        1 => (folder(), folder()).prop_map(|(a, b)| Step::SwapFolders(a, b)),
        1 => settings.prop_map(|(engine, key)| Step::Configure { engine, key }),
        3 => Just(Step::Settle),
    ]
}

struct Model<'a> {
    editor: Editor<'a>,
    settings: Json,
    /// The same, as `check` takes them.
    flags: Vec<String>,
    /// For an open file, its last text that was also on disk.
    saved: BTreeMap<String, String>,
}

impl Model<'_> {
    fn new(project: &Project) -> Model<'_> {
        let editor = Editor::start_hearing(project);
        Model { editor, settings: json!({}), flags: Vec::new(), saved: BTreeMap::new() }
    }

    fn take(&mut self, step: &Step) {
        let before = self.editor.buffers.clone();
        self.act(step);
        let (project, buffers) = (self.editor.project, &self.editor.buffers);
        self.saved.retain(|name, _| buffers.contains_key(name));
        for (name, buffer) in buffers.iter().filter(|(name, it)| before.get(*name) != Some(it)) {
            let plain = |text: &str| text.trim_end().replace('é', "");
            if fs::read_to_string(project.path(name)).is_ok_and(|it| plain(&it) == plain(&buffer.0))
            {
                self.saved.insert(name.clone(), buffer.0.clone());
            }
        }
        // The server compares a buffer with the disk when it hears of it, which must be before the
        // next step changes the disk. A refusal shows that, and waits for no analysis.
        self.editor.error("$/heard", Json::Null);
    }

    /// `None` where there is nothing to do the step to.
    fn act(&mut self, step: &Step) -> Option<()> {
        let (project, editor) = (self.editor.project, &mut self.editor);
        let open = editor.buffers.keys().cloned().collect_vec();
        let pick =
            |index: &Index, names: &[String]| names.get(index.index(names.len().max(1))).cloned();
        match step {
            Step::Open(name) if open.contains(name) => {}
            Step::Open(name) => {
                editor.open_with(name, &fs::read_to_string(project.path(name)).unwrap_or_default());
            }
            Step::Retype(file, text) => editor.set_text(&pick(file, &open)?, text),
            Step::Type(file, at, typed) => {
                let name = pick(file, &open)?;
                let words =
                    editor.buffers[&name].0.split_whitespace().map(str::to_owned).collect_vec();
                editor.replace(&name, &pick(at, &words)?, typed);
            }
            Step::Replace(name, old, new) => editor.replace(name, old, new),
            Step::Save(file) => {
                let name = pick(file, &open)?;
                project.write(&name, &editor.buffers[&name].0);
                editor.notify("textDocument/didSave", editor.document(&name));
                self.saved.insert(name.clone(), editor.buffers[&name].0.clone());
            }
            Step::Close(file) => editor.close(&pick(file, &open)?),
            Step::Write(name, text) => project.write(name, text),
            Step::Rekey(keys) => {
                let name = "planned/main.tf";
                let rekeyed =
                    |text: &str| text.replace("me.email", "me.name").replace("me.name", keys);
                match editor.buffers.get(name) {
                    Some((text, _)) => editor.set_text(name, &rekeyed(text)),
                    None => {
                        project.write(name, rekeyed(&fs::read_to_string(project.path(name)).ok()?))
                    }
                }
            }
            Step::Delete(file) => project.remove(&pick(file, &project.files())?),
            Step::Rename(from, to) => {
                let from = pick(from, &project.files()).filter(|it| it.ends_with(".tf"))?;
                fs::rename(project.path(&from), project.path(to)).ok()?;
            }
            Step::DeleteFolder(folder) => fs::remove_dir_all(project.path(folder)).ok()?,
            Step::SwapFolders(a, b) => {
                let is_apart = !a.starts_with(b) && !b.starts_with(a);
                (is_apart && project.path(a).exists() && project.path(b).exists()).then_some(())?;
                project.rename(a, "../aside");
                project.rename(b, a);
                project.rename("../aside", b);
            }
            Step::Configure { engine, key } => {
                let variables = key.map(|key| json!({ "key": key }));
                self.settings = json!({ "engine": engine, "variables": variables });
                editor.configure(self.settings.clone());
                let variable = key.map(|key| format!("--var=key={key}"));
                self.flags = variable.into_iter().chain([format!("--engine={engine}")]).collect();
            }
            Step::Settle => editor.settle(),
        }
        Some(())
    }

    #[track_caller]
    fn compare(&mut self) {
        let copy = self.saved_copy();
        let expected = self.fresh_check(&copy);
        for _ in 0..2 {
            self.editor.settle();
            self.editor.wait_for(expected.clone(), shown);
        }

        let mut fresh =
            Editor::start_with(&copy, json!({ "initializationOptions": self.settings }));
        fresh.settle();
        let mut files = copy.files();
        // Which caller answers for a module depends on what is open.
        files.retain(|name| {
            let folder = name.rsplit_once('/').map_or(".", |(folder, _)| folder);
            FOLDERS.contains(&folder)
                && name.ends_with(".tf")
                && fresh.request("coder-ls/status", fresh.document(name))["root"]
                    == copy.uri(folder)
        });
        let expected = hovers(&mut fresh, &copy, &files);
        self.editor.wait_for_answer(expected, |editor| hovers(editor, &copy, &files));
    }

    /// Makes one edit to a settled server. Each error that it then publishes for the new version must
    /// be true of that version, the first ones too.
    #[track_caller]
    fn probe(&mut self, edit: &Step) {
        let (before, heard) = (self.editor.buffers.clone(), self.editor.heard.len());
        self.take(edit);
        self.editor.settle();
        let edited = self.editor.buffers.iter().find(|(name, it)| before.get(*name) != Some(it));
        let Some((name, (_, version))) = edited else { return };
        let (uri, expected) = (self.editor.project.uri(name), self.fresh_check(&self.saved_copy()));
        let publications = self.editor.heard[heard..].iter().map(|it| &it["params"]);
        let of_version = publications.filter(|it| it["uri"] == uri && it["version"] == *version);
        for found in of_version.flat_map(|it| it["diagnostics"].as_array().unwrap()) {
            // The late pass's findings stay on screen until it has run again.
            let is_late = found["code"] == "file-not-uploaded";
            let line = published_line(name, found);
            assert!(
                found["severity"] != 1 || is_late || expected.contains(&line),
                "{line}\n{expected:#?}"
            );
        }
    }

    /// The project as it would be if every modified file were saved.
    fn saved_copy(&self) -> Project {
        let (project, copy) = (self.editor.project, Project::new());
        project.files().iter().for_each(|name| copy.write(name, project.read(name)));
        for (name, (text, _)) in &self.editor.buffers {
            if project.path(name).exists() || self.saved.get(name) != Some(text) {
                copy.write(name, text);
            }
        }
        // A folder without files differs from none, for a call that leads there.
        for folder in FOLDERS.iter().filter(|folder| project.path(folder).exists()) {
            fs::create_dir_all(copy.path(folder)).unwrap();
        }
        // `check` refuses a folder without configuration, and a flag that no template takes.
        copy.write("spare/main.tf", "variable \"key\" {}\noutput \"key\" { value = var.key }\n");
        copy
    }

    fn fresh_check(&self, copy: &Project) -> Vec<String> {
        let output =
            copy.program().args(["check", "--format=json"]).args(&self.flags).output().unwrap();
        let report: Json = serde_json::from_slice(&output.stdout)
            .unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)));
        let place = |it: &Json| [&it["line"], &it["column"]].map(|it| it.as_u64().unwrap() - 1);
        let lines = report["diagnostics"].as_array().unwrap().iter().map(|it| {
            let range = [place(&it["start"]), place(&it["end"])];
            line(it["file"].as_str().unwrap(), range, it["severity"].as_str().unwrap(), it)
        });
        lines.sorted().collect()
    }
}

/// On selectors, repetitions and values, at their places in `texts`.
fn hovers(editor: &mut Editor<'_>, texts: &Project, files: &[String]) -> Vec<String> {
    let mut answers = Vec::new();
    for name in files {
        let text = texts.read(name);
        let needles = ["oder_script.", "odule.tools", "or_each", "iles ="];
        for (offset, _) in needles.iter().flat_map(|needle| text.match_indices(needle)) {
            let mut params = editor.document(name);
            params["position"] = position_at(&text, offset);
            let hover = editor.request("textDocument/hover", params).to_string();
            answers.push(format!("{name} {}", hover.replace(&editor.project.uri("."), "")));
        }
    }
    answers
}

fn shown(editor: &Editor<'_>) -> Vec<String> {
    editor.diagnostics().map(|(file, it)| published_line(&file, it)).sorted().collect()
}

fn published_line(file: &str, diagnostic: &Json) -> String {
    let place = |it: &Json| [&it["line"], &it["character"]].map(|it| it.as_u64().unwrap());
    let severity = diagnostic["severity"].as_u64().unwrap() as usize;
    let range = [place(&diagnostic["range"]["start"]), place(&diagnostic["range"]["end"])];
    line(file, range, ["error", "warning", "information", "hint"][severity - 1], diagnostic)
}

fn line(file: &str, range: [[u64; 2]; 2], severity: &str, diagnostic: &Json) -> String {
    format!("{file} {range:?} {severity} {} {}", diagnostic["code"], diagnostic["message"])
}

fn starting_project() -> Project {
    let project = Project::new();
    project.write_template("a", "coder_script.clone");
    project.write("b/main.tf", AGENT.to_owned() + &call("../shared", "b"));
    project.write("shared/main.tf", MODULE);
    project.write_planned_template(PLANNED);
    project.write("planned/.coder-ls.toml", "plan = \"plan.json\"\n");
    project
}

#[test]
fn the_server_agrees_with_a_fresh_check() {
    let number = |name| std::env::var(name).ok().map(|it| it.parse::<u32>().unwrap());
    let runs = number("CODER_LS_MODEL_RUNS");
    let new_seed = runs.map(|_| getrandom::u32().unwrap());
    let (cases, seed) =
        (runs.unwrap_or(24), number("CODER_LS_MODEL_SEED").or(new_seed).unwrap_or(1));
    println!("CODER_LS_MODEL_SEED={seed}");
    // A failure may depend on timing, and takes long to show, so shrinking would not pay.
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(seed.into()),
        max_shrink_iters: 0,
        failure_persistence: None,
        ..Config::default()
    };
    let sequences = prop::collection::vec((prop::collection::vec(step(), 1..12), keystroke()), 4);
    let outcome = TestRunner::new(config).run(&sequences, |rounds| {
        let project = starting_project();
        let mut model = Model::new(&project);
        for (steps, keystroke) in &rounds {
            steps.iter().for_each(|it| model.take(it));
            model.compare();
            model.probe(keystroke);
        }
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

#[test]
fn an_edit_withdraws_an_error_elsewhere_in_its_first_answer() {
    let project = Project::new();
    project.write(
        "main.tf",
        AGENT.replace("{ input", "{\ncount = 4\ninput").replace("script }", "script\n}"),
    );
    let mut model = Model::new(&project);
    model.take(&Step::Open("main.tf".to_owned()));
    model.editor.expect(&["main.tf: duplicate-agent-name"]);
    model.editor.settle();
    model.probe(&Step::Replace("main.tf", "count = 4", "count = 1"));
    model.editor.expect(&[]);
}
