//! A module that passed once is checked again when its surroundings change.

use itertools::Itertools;

use super::Unproven;
use crate::{
    diagnostics::{self, Code, Severity},
    fixture::Fixture,
    workspace::Analysis,
};

const SOURCE: &str = "registry.coder.com/coder/zed/coder";
const REQUIREMENT: &str =
    "terraform {\n  required_providers {\n    coder = { source = \"coder/coder\" }\n  }\n}\n";

fn calling(module: &str) -> Fixture {
    let call = format!("module \"a\" {{\n  source = \"{SOURCE}\"\n  version = \"1.0.0\"\n}}\n");
    let fixture = Fixture::template(&call);
    fixture.download(SOURCE, "1.0.0", &["1.0.0"], module);
    fixture
}

fn errors_in_module(analysis: &Analysis) -> Vec<Code> {
    let errors = analysis.diagnostics().into_iter().filter(|it| it.severity == Severity::Error);
    errors.filter(|it| it.message.starts_with("in `module.a`")).map(|it| it.code).collect_vec()
}

fn is_spared(analysis: &Analysis) -> bool {
    let node = &analysis.root.tree.nodes()[1];
    !Unproven::new(&analysis.root, [node].into_iter()).contains(node.id)
}

/// The module passes, is spared after an edit, and has a fault after `change`.
fn fault_after(fixture: &Fixture, change: impl FnOnce()) -> Vec<Code> {
    let workspace = fixture.workspace();
    let analyse = || workspace.analyse_folder(&fixture.folder).unwrap();
    let first = analyse();
    assert!(!is_spared(&first));
    assert_eq!(errors_in_module(&first), []);
    fixture.write("other.tf", "locals {}");
    assert!(is_spared(&analyse()));

    change();
    let found = errors_in_module(&analyse());
    assert_eq!(errors_in_module(&analyse()), found);
    assert_eq!(errors_in_module(&fixture.analysis()), found);
    found
}

#[test]
fn another_release_of_a_provider() {
    let fixture = calling(&format!("{REQUIREMENT}data \"coder_task\" \"me\" {{}}"));
    let pin = |version: &str| {
        let pinned =
            REQUIREMENT.replace("coder\" }", &format!("coder\", version = \"{version}\" }}"));
        fixture.write("pin_override.tf", pinned);
    };
    pin("2.14.0");
    assert_eq!(fault_after(&fixture, || pin("2.5.0")), [Code::UnknownType]);
}

#[test]
fn another_engine() {
    let fixture = calling("output \"b\" { value = tofu.workspace }");
    let change = || fixture.write(".coder-ls.toml", "engine = \"terraform\"");
    assert_eq!(fault_after(&fixture, change), [Code::UndeclaredReference]);
}

#[test]
fn a_provider_that_leaves_the_lock_file() {
    let fixture = calling("resource \"envbuilder_cached_image\" \"b\" {}");
    let lock = "provider \"registry.terraform.io/hashicorp/envbuilder\" { version = \"1.0.0\" }";
    fixture.write(".terraform.lock.hcl", lock);
    let change = || fixture.write(".terraform.lock.hcl", "");
    assert_eq!(fault_after(&fixture, change), [Code::MissingProvider]);
}

#[test]
fn a_callee_that_is_downloaded_later() {
    let inner = "registry.coder.com/coder/inner/coder";
    let fixture =
        calling(&format!("module \"b\" {{\n  source = \"{inner}\"\n  version = \"1.0.0\"\n}}\n"));
    let change = || fixture.download(inner, "1.0.0", &["1.0.0"], "variable \"required\" {}");
    assert_eq!(fault_after(&fixture, change), [Code::InvalidModuleCall]);
}

#[test]
fn a_cancelled_pass_proves_nothing() {
    let analysis = calling("output \"b\" { value = var.missing }").analysis();
    let import = analysis.root.evaluate();
    diagnostics::late_pass(&import, diagnostics::quick_pass(&import, &|| false), &|| true);
    assert_eq!(errors_in_module(&analysis), [Code::UndeclaredReference]);
}
