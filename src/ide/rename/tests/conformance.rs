//! Renames every name of every conformance template, and back.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    sync::{Arc, LazyLock},
};

use itertools::Itertools;
use rayon::prelude::*;
use regex::Regex;

use super::rename;
use crate::{
    fixture::Fixture,
    ide::tests::edits::{document, write},
    model::Name,
    workspace::{Analysis, STACK_SIZE},
};

/// In no template, so that it can be taken out of any text again.
const SUFFIX: &str = "-renamed";

#[test]
fn keeps_the_order_and_can_be_undone() {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/conformance/cases");
    let cases = fs::read_dir(cases).unwrap().map(|entry| entry.unwrap().path()).collect_vec();
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_SIZE).build().unwrap();
    let refusals: Vec<_> =
        pool.install(|| cases.par_iter().flat_map(|it| rename_all(it)).collect());
    expect_test::expect![[r#"
        computed-selector-unknown: coder_script.keys: the selector at main.tf:38 computes `coder_script.keys`, and would not come out as `coder_script.keys-renamed`; write the name out there first
        computed-selectors: coder_script.proxy: the selector at main.tf:58 computes `coder_script.proxy`, and would not come out as `coder_script.proxy-renamed`; write the name out there first
        computed-selectors: coder_script.smoke: the selector at main.tf:62 computes `coder_script.smoke`, and would not come out as `coder_script.smoke-renamed`; write the name out there first
        dynamic-rules: coder_script.build: the selector at main.tf:59 computes `coder_script.build`, and would not come out as `coder_script.build-renamed`; write the name out there first
        dynamic-rules: coder_script.fetch: the selector at main.tf:60 computes `coder_script.fetch`, and would not come out as `coder_script.fetch-renamed`; write the name out there first
        dynamic-rules: coder_script.test: the selector at main.tf:59 computes `coder_script.test`, and would not come out as `coder_script.test-renamed`; write the name out there first"#]].assert_eq(&refusals.iter().sorted().join("\n"));
}

/// Gives the refusals.
fn rename_all(case: &Path) -> Vec<String> {
    let (fixture, original) = (Fixture::new(""), contents(&case.join("template")));
    for (path, content) in &original {
        fixture.write(path.to_str().unwrap(), content);
    }
    let unmoved = without_moves(&fixture.folder);
    let case = case.file_name().unwrap().display();
    let analyses = fixture.analyses();
    let order = order_of(&analyses);
    let nodes = analyses.iter().flat_map(|it| it.root.tree.nodes()).filter(|it| !it.is_downloaded);
    let mut refusals = Vec::new();
    for module in nodes.map(|node| &node.module).unique_by(|module| &module.folder) {
        for declaration in &module.declarations {
            let (name, span) = (&declaration.name, declaration.name_span());
            let at = |analyses: &[Arc<Analysis>], offset, label: &str| {
                rename(&document(span.path(), analyses), offset, label)
            };
            let new_label = format!("{}{SUFFIX}", name.label());
            match at(&analyses, span.range.start(), &new_label) {
                Ok(edits) => write(&edits),
                Err(reason) => {
                    refusals.push(format!("{case}: {name}: {reason}"));
                    continue;
                }
            }
            rename_download(&fixture, name, name.label(), &new_label);
            let renamed = fixture.analyses();
            assert_eq!(order_of(&renamed), order, "{case}: {name}");

            let modules = renamed.iter().flat_map(|it| it.root.tree.nodes_in(&module.folder));
            let mut declarations = modules.flat_map(|node| &node.module.declarations);
            let new = declarations.find(|it| *it.name.label() == new_label).unwrap();
            write(&at(&renamed, new.name_span().range.start(), name.label()).unwrap());
            rename_download(&fixture, name, &new_label, name.label());
            assert_eq!(without_moves(&fixture.folder), unmoved, "{case}: {name}");
            for (path, content) in &original {
                fixture.write(path.to_str().unwrap(), content);
            }
        }
    }
    refusals
}

/// The scripts, the dependencies and the faults of each root, without [`SUFFIX`].
fn order_of(analyses: &[Arc<Analysis>]) -> Vec<String> {
    let mut lines = Vec::new();
    for analysis in analyses {
        let ordering = analysis.root.ordering();
        let scripts = &ordering.inventory.scripts;
        lines.extend(scripts.iter().map(|it| it.address.replace(SUFFIX, "")));
        // Scripts are listed in the order of their blocks, which a rename keeps.
        let dependencies = ordering.outcome.graph.dependencies().iter();
        lines.push(dependencies.map(|it| it.run.0 * scripts.len() + it.after.0).join(" "));
        lines.push(format!("{} gaps", ordering.gaps().count()));
        lines.extend(analysis.diagnostics().iter().map(|it| it.code.to_string()).sorted());
    }
    lines
}

/// What the engine's next `get` would do.
fn rename_download(fixture: &Fixture, name: &Name, old: &str, new: &str) {
    const MANIFEST: &str = ".terraform/modules/modules.json";

    if let (Name::Call(_), Ok(text)) = (name, fs::read_to_string(fixture.folder.join(MANIFEST))) {
        let key = Regex::new(&format!(r#"("Key":\s*"){old}([".])"#)).unwrap();
        fixture.write(MANIFEST, &*key.replace_all(&text, format!("${{1}}{new}${{2}}")));
    }
}

/// Workspaces may have been built in between, so the record of a rename stays when it is undone.
fn without_moves(folder: &Path) -> BTreeMap<PathBuf, String> {
    static MOVED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(\r?\n){2}(# In case.*\n)?moved \{[^}]*\}|,\s*"moved": \[\{.*\}\]"#).unwrap()
    });
    let files = contents(folder).into_iter();
    files.map(|(path, text)| (path, MOVED.replace_all(&text, "").into_owned())).collect()
}

fn contents(folder: &Path) -> BTreeMap<PathBuf, String> {
    let entries = ignore::WalkBuilder::new(folder).standard_filters(false).build();
    let files = entries.map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file());
    let read = |path: PathBuf| {
        (path.strip_prefix(folder).unwrap().to_owned(), fs::read_to_string(&path).unwrap())
    };
    files.map(read).collect()
}
