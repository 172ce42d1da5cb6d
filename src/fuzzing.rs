//! What the targets in `fuzz/` run. Each panics where something does not hold for its input.

use std::{
    ops::Range,
    path::{Component, Path, PathBuf},
    sync::LazyLock,
};

use crate::{
    address::{InstanceAddress, Selector},
    engine::Dialect,
    ide::{self, Document, Schedule},
    model::{Constraint, ModuleSource, Package, RegistryAddress, SETTINGS_FILE, parse_version},
    runner,
    shell::{
        self,
        flow::{Survey, follow},
    },
    syntax::TemplateFile,
    text::{Source, TextSize},
    workspace::{Analysis, STACK_SIZE, Settings, Workspace},
};

pub fn syntax(text: &str) {
    crate::syntax::invariants::check_invariants(text);
    let template = TemplateFile::parse(Source::new("run.sh", text));
    assert!(template.errors.iter().all(|it| text.get(Range::from(it.range)).is_some()));
}

pub fn selector(text: &str) {
    if let Ok(selector) = Selector::parse(text) {
        assert_eq!(Selector::parse(&selector.to_string()), Ok(selector));
    }
    if let Ok(address) = InstanceAddress::parse(text) {
        assert_eq!(InstanceAddress::parse(&address.to_string()), Ok(address));
    }
    assert!(Selector::name_range(text).is_none_or(|name| text.get(name).is_some()));
}

pub fn plan(bytes: &[u8]) {
    assert!(crate::facts::json::read(bytes).err().is_none_or(|refusal| !refusal.is_empty()));
}

pub fn eval(text: &str) {
    with_full_stack(|| crate::eval::invariants::check_invariants(text));
}

pub fn version(text: &str) {
    for constraint in [Constraint::parse(text), Constraint::of_provider(text)].iter().flatten() {
        assert!(
            constraint.samples().all(|it| !constraint.stays_below(&it) || !constraint.allows(&it))
        );
    }
    parse_version(text);
}

pub fn shell(text: &str) {
    with_full_stack(|| {
        if let Ok(program) = shell::parse(text) {
            let oddities = program.oddities.iter().map(|it| &it.0);
            assert!(oddities.chain(&program.words).all(|it| text.get(it.clone()).is_some()));
        }
        let texts = &[(text, "")];
        follow(&Survey { texts, program: "coder", is_sought: |_| true, has_hole: |_| false });
    });
}

pub fn archive(bytes: &[u8]) {
    runner::invariants::check_archive(bytes);
}

/// The text as a module's `source`, and as the place where a registry says that a release is.
pub fn source(text: &str) {
    runner::invariants::check_location(text);
    let (kind, address) = (ModuleSource::of(text), RegistryAddress::parse(text, Dialect::Either));
    assert_eq!(kind == Some(ModuleSource::Registry), address.is_some());
    // The parts go into URLs and the names of files.
    if let Some(Package { host, namespace, name, system }) = address.map(|it| it.package) {
        for part in [host, namespace, name, system] {
            assert!(!part.contains(['/', '\\', '?', '#', '@', '%']));
            assert!(
                Path::new(part.as_str())
                    .components()
                    .eq([Component::Normal(part.as_str().as_ref())])
            );
        }
    }
}

pub fn cli_configuration(marked: &str) {
    with_full_stack(|| runner::invariants::check_cli_configuration(marked));
}

pub fn settings(text: &str) {
    const TEMPLATE: &str = r#"
        variable "name" { type = string }
        data "coder_parameter" "size" { name = "size" }
        data "coder_workspace_preset" "small" { name = "small" }
        resource "coder_agent" "main" { os = var.name }
    "#;
    with_full_stack(|| drop(checked(SETTINGS_FILE, text, TEMPLATE)));
}

pub fn template(marked: &str) {
    let is_json = marked.trim_start_matches('§').starts_with('{');
    in_editor(if is_json { "main.tf.json" } else { "main.tf" }, marked, "");
}

/// A test, a stack or its deployments, by its first word.
pub fn companion(marked: &str) {
    const MODULE: &str = r#"
        variable "name" { type = string }
        variable "tags" { default = ["a"] }
        data "coder_workspace" "me" {}
        resource "coder_script" "each" { for_each = toset(var.tags) }
        output "label" { value = upper(var.name) }
    "#;
    let name = match marked.split_whitespace().next() {
        Some("deployment" | "identity_token" | "store") => "main.tfdeploy.hcl",
        Some("component" | "stack" | "required_providers" | "removed") => "main.tfcomponent.hcl",
        _ => "main.tftest.hcl",
    };
    in_editor(name, marked, MODULE);
}

/// The text as an open buffer: every check, then every request at each `§` and at its end.
fn in_editor(name: &str, marked: &str, module: &str) {
    with_full_stack(|| {
        let root = &checked(name, &marked.replace('§', ""), module).root;
        let path = root.folder().join(name);
        Schedule::new(root).to_string();
        let roots = Document::roots_of(&path, [root].into_iter());
        let document = Document { file: root.files.file(&path), roots, general_features: true };
        ide::invariants::about_the_file(&document);
        let mut offset = TextSize::default();
        for part in marked.split('§').take(8) {
            offset += TextSize::of(part);
            // No position in an editor stands for these.
            if !part.ends_with('\r') && (offset > 0.into() || !marked.contains('\u{feff}')) {
                ide::invariants::at_the_cursor(&document, offset);
            }
        }
    });
}

/// Runs every check on a text that is open beside a module.
fn checked(name: &str, text: &str, module: &str) -> Analysis {
    static FOLDER: LazyLock<PathBuf> =
        LazyLock::new(|| dunce::canonicalize(tempfile::tempdir().unwrap().keep()).unwrap());

    let settings = Settings { ignores_cache: true, ..Settings::default() }.into();
    let workspace =
        Workspace { disk: Default::default(), folders: [FOLDER.clone()].into(), settings };
    workspace.disk.set_buffer(Source::new(FOLDER.join("module.tf"), module));
    workspace.disk.set_buffer(Source::new(FOLDER.join(name), text));
    let analysis = workspace.analyse_folder(&FOLDER).unwrap();
    for diagnostic in analysis.all_diagnostics() {
        ide::invariants::check_span(&diagnostic.span);
        diagnostic.related.iter().for_each(|it| ide::invariants::check_span(&it.span));
        diagnostic.fixes.iter().for_each(|fix| ide::invariants::check_edits(&fix.edits()));
    }
    analysis
}

fn with_full_stack(run: impl FnOnce() + Send) {
    static POOL: LazyLock<rayon::ThreadPool> = LazyLock::new(|| {
        rayon::ThreadPoolBuilder::new().num_threads(1).stack_size(STACK_SIZE).build().unwrap()
    });
    POOL.install(run);
}
