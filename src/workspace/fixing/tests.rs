//! The rounds and the guard, with fixes that are made for each case.

use itertools::Itertools;

use super::Fixed;
use crate::{
    diagnostics::{Code, Diagnostic, Fault, Fix},
    fixture::{AGENT, Fixture},
    text::{Edit, Source},
    workspace::Workspace,
};

/// Each of `fixes` is a file and the replacements that one certain fix makes there, for as long as
/// the file has all their old texts.
fn fix(fixture: &Fixture, fixes: &[(&str, &[(&str, &str)])]) -> Fixed {
    let find = |workspace: &Workspace| {
        let finding = |(name, replacements): &(&str, &[(&str, &str)])| {
            let path = fixture.folder.join(name);
            let source = Source::from_bytes(&path, workspace.disk.read(&path).unwrap());
            let edit = |(old, new): &(&str, &str)| {
                let start = source.text().find(old)?;
                Some(Edit { span: source.byte_span(start..start + old.len()), text: (*new).into() })
            };
            let edits: Vec<_> = replacements.iter().map(edit).collect::<Option<_>>()?;
            let fault = Fault::at(Code::Deprecated, &edits[0].span, "old");
            let fix = Fix::suggestion(replacements[0].1.to_owned(), edits).certain_if(true);
            Some(Diagnostic::from(fault.fixed_by([fix])))
        };
        Ok(fixes.iter().filter_map(finding).collect())
    };
    fix_all(&fixture.workspace(), find)
}

fn fix_all(
    workspace: &Workspace,
    mut find: impl FnMut(&Workspace) -> anyhow::Result<Vec<Diagnostic>>,
) -> Fixed {
    workspace.fix_all(find(workspace).unwrap(), &mut find).unwrap()
}

fn applied(fixed: &Fixed) -> Vec<&str> {
    fixed.applied.iter().map(|it| &*it.title).collect()
}

fn only_reason(fixed: &Fixed) -> &str {
    &fixed.withheld.iter().exactly_one().ok().expect("one fix is withheld").1
}

const VOLUME: &str = "resource \"docker_volume\" \"home\" { name = local.volume }\n";
const LOCALS: &str = "locals {\n  a      = \"one\"\n  volume = \"old\"\n  z      = \"two\"\n}\n";

#[test]
fn only_the_fix_that_would_replace_a_volume_is_withheld() {
    let fixture = Fixture::template(&[LOCALS, VOLUME].concat());
    fixture.write(".coder-ls.toml", "[diagnostics]\nreplaced = \"off\"\n");
    let fixed = fix(
        &fixture,
        &[
            ("main.tf", &[("one", "1")]),
            ("main.tf", &[("old", "new")]),
            ("main.tf", &[("two", "2")]),
        ],
    );
    assert_eq!(applied(&fixed), ["1", "2"]);
    assert!(only_reason(&fixed).contains("`name` of `docker_volume.home` changes"));
    let expected = [LOCALS, VOLUME].concat().replace("one", "1").replace("two", "2");
    assert_eq!(fixed.files[0].new, expected.as_bytes());
    assert_eq!(std::fs::read(&fixed.files[0].path).unwrap(), fixed.files[0].old);
}

#[test]
fn a_fix_that_adds_an_error_is_withheld_and_lets_an_overlapping_one_through() {
    let fixture = Fixture::template("locals {\n  a = 1\n  b = var.lost\n}\n");
    let fixed = fix(&fixture, &[("main.tf", &[("1", "var.none")]), ("main.tf", &[("1", "2")])]);
    assert_eq!(applied(&fixed), ["2"]);

    let fixed = fix(&fixture, &[("main.tf", &[("1", "var.none")])]);
    assert!(only_reason(&fixed).starts_with("it would add an error: no variable `var.none`"));
    assert!(fixed.files.is_empty());
}

#[test]
fn fixes_share_an_edit_and_one_leads_to_the_next() {
    let fixture = Fixture::template("# top\nlocals {\n  a = 1\n  b = 2\n}\n");
    let fixed = fix(
        &fixture,
        &[
            ("main.tf", &[("1", "3"), ("top", "head")]),
            ("main.tf", &[("2", "4"), ("top", "head")]),
            ("main.tf", &[("4", "5")]),
        ],
    );
    assert_eq!(fixed.files[0].new, b"# head\nlocals {\n  a = 3\n  b = 5\n}\n");
}

#[test]
fn a_module_counts_for_each_template_that_calls_it() {
    let call = "module \"names\" { source = \"../names\" }\n";
    let volume = VOLUME.replace("local.", "module.names.");
    let fixture = Fixture::new(&format!(
        "#- a/main.tf\n{AGENT}{call}#- b/main.tf\n{AGENT}{call}{volume}\
        #- names/main.tf\noutput \"volume\" {{ value = \"old\" }}\n"
    ));
    let fixed = fix(&fixture, &[("names/main.tf", &[("old", "new")])]);
    assert!(only_reason(&fixed).starts_with("in `../b`, "), "{}", only_reason(&fixed));
}

#[test]
fn a_file_counts_for_the_template_that_reads_it() {
    let fixture = Fixture::template(&VOLUME.replace("local.volume", "file(\"name.txt\")"));
    fixture.write("name.txt", "old");
    let fixed = fix(&fixture, &[("name.txt", &[("old", "new")])]);
    assert!(only_reason(&fixed).contains("docker_volume.home"));
}

#[test]
#[cfg(unix)]
fn a_file_counts_under_each_of_its_names() {
    for is_hard in [false, true] {
        let files = format!("#- a/main.tf\n{LOCALS}#- b/main.tf\n{AGENT}{VOLUME}");
        let fixture = Fixture::new(&files);
        let (file, link) = (fixture.folder.join("a/main.tf"), fixture.folder.join("b/link.tf"));
        match is_hard {
            true => std::fs::hard_link(file, link).unwrap(),
            false => std::os::unix::fs::symlink(file, link).unwrap(),
        }
        let fixed = fix(
            &fixture,
            &[
                ("a/main.tf", &[("old", "new")]),
                ("a/main.tf", &[("one", "1")]),
                ("b/link.tf", &[("two", "2")]),
            ],
        );
        assert!(only_reason(&fixed).starts_with("in `../b`, "));
        let [file] = &fixed.files[..] else { panic!("one file changes") };
        assert_eq!(file.new, LOCALS.replace("one", "1").replace("two", "2").as_bytes());
    }
}

#[test]
fn which_findings_have_one_right_answer() {
    let script = |line: &str| {
        format!(
            "resource \"coder_script\" \"a\" {{\n  agent_id = coder_agent.main.id\n\n  {line}\n\n  \
            display_name = \"A\"\n  run_on_stop  = true\n}}\n"
        )
    };
    let parameter =
        |line: &str| format!("data \"coder_parameter\" \"a\" {{\n  name = \"a\"\n\n  {line}\n}}\n");
    let local = |value: &str| {
        format!(
            "locals {{\n  name = 1\n  a    = {value}\n}}\n\
            output \"o\" {{\n  value     = [local.name, local.a]\n  sensitive = true\n}}\n"
        )
    };
    let in_line = |write: &dyn Fn(&str) -> String, old, new| (write(old), write(new));
    for (old, new) in [
        in_line(&script, "scirpt = \"true\"", "script = \"true\""),
        in_line(&script, "script = \"ls 2>1\"", "script = \"ls 2>&1\""),
        in_line(&script, "script = \"ls ${HOME}\"", "script = \"ls $${HOME}\""),
        in_line(&script, "script = \"ls ${folder}\"", "script = \"ls ${folder}\""),
        in_line(&parameter, "mutable = \"true\"", "mutable = true"),
        in_line(&parameter, "type = \"strnig\"", "type = \"string\""),
        in_line(&local, "lenght([])", "length([])"),
        in_line(&local, "coder_agent.main[0].id", "coder_agent.main.id"),
        in_line(&local, "coder_agent.main[1].id", "coder_agent.main[1].id"),
        in_line(&local, "coder_agent.main.tokn", "coder_agent.main.token"),
        in_line(&local, "coder_agent.main.ip", "coder_agent.main.ip"),
        in_line(&local, "local.nmae", "local.nmae"),
    ] {
        let fixture = Fixture::template(&old);
        fixture.write("provider.tf", crate::fixture::PROVIDER);
        let find = |it: &Workspace| {
            Ok(it.check(&it.discover(&fixture.folder), |analysis| analysis.all_diagnostics()))
        };
        let mut fixed = fix_all(&fixture.workspace(), find);
        let written = fixed.files.pop().map_or(old, |it| String::from_utf8(it.new).unwrap());
        assert_eq!(written, new);
    }
}
