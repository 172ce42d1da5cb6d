//! Hiding a value never adds an error, a script or a dependency.

use std::{collections::BTreeSet, fs};

use super::conformance::{cases, workspace};
use crate::{
    diagnostics::{Code, Severity},
    fixture::Fixture,
    ide::Schedule,
    syntax::Body,
    text::{Edit, Span, apply_edits},
    workspace::Analysis,
};

/// Known in a real plan, and so never a fault by itself, but unknown to coder-ls.
const HIDDEN: &str = "jsondecode(file(\"/no/such/workspace\"))";

/// The engines want these written out.
const STATIC_ARGUMENTS: &[&str] =
    &["source", "version", "depends_on", "provider", "providers", "iterator"];

fn values(body: &Body, found: &mut Vec<Span>) {
    let attributes = body.attributes.iter();
    let hideable = attributes.filter(|it| !STATIC_ARGUMENTS.contains(&it.name.text.as_str()));
    found.extend(hideable.map(|attribute| attribute.value_span()));
    let is_evaluated = |kind: &str| !matches!(kind, "terraform" | "variable" | "moved");
    body.blocks
        .iter()
        .filter(|it| is_evaluated(&it.kind.text))
        .for_each(|it| values(&it.body, found));
}

fn certainties(analysis: &Analysis) -> (BTreeSet<Code>, BTreeSet<String>) {
    let errors = analysis.diagnostics().into_iter().filter(|it| it.severity == Severity::Error);
    let schedule = Schedule::new(&analysis.root);
    let scripts = schedule.scripts.iter().map(|it| it.address.to_owned());
    let pairs = schedule.dependencies.iter().map(|it| format!("{} after {}", it.run, it.after));
    (errors.map(|it| it.code).collect(), scripts.chain(pairs).collect())
}

/// Tries every argument of every conformance template that Coder accepts.
#[test]
fn hiding_any_one_argument_adds_no_error_and_no_certainty() {
    let mut tried = 0;
    for (case, expected) in cases() {
        let fixture = Fixture::copy_of(&case.join("template"));
        let analyse =
            || workspace(&fixture.folder, &expected, None).analyse_folder(&fixture.folder).unwrap();
        let whole = analyse();
        let (errors, facts) = certainties(&whole);
        if !errors.is_empty() {
            continue;
        }
        let mut spans = Vec::new();
        let files = whole.root.tree.distinct_nodes().flat_map(|node| &node.module.files);
        files.filter(|file| !file.is_json()).for_each(|file| values(file.body(), &mut spans));
        for span in spans {
            let (path, text) = (span.path(), span.source.text());
            // The references stay, since Coder goes by the engine's graph whatever the values are.
            let hidden = format!("[{HIDDEN}, {}\n][0]", span.text());
            let edit = Edit { span: span.clone(), text: hidden };
            fs::write(path, apply_edits(text, [&edit])).unwrap();
            let (mut errors, hidden_facts) = certainties(&analyse());
            fs::write(path, text).unwrap();

            let context = format!("{}, hiding `{}`", case.display(), span.text());
            // That one is about the text of the call, whatever its value.
            errors.remove(&Code::FileNotUploaded);
            assert_eq!(errors, BTreeSet::new(), "{context}");
            assert!(hidden_facts.is_subset(&facts), "{context}: {hidden_facts:?}");
            tried += 1;
        }
    }
    assert!(tried > 1000, "{tried}");
}
