use itertools::Itertools;

use crate::{
    coder::registry,
    fixture::Fixture,
    ide::{Completion, Document, completions},
};

const CLONE: &str = "registry.coder.com/coder/git-clone/coder";
const AGENT_ONLY: &str = "variable \"agent_id\" {}";
const WITH_URL: &str =
    "variable \"url\" {}\nvariable \"agent_id\" {}\nvariable \"dir\" { default = 1 }";

/// The features are Coder's own, so every case has the general ones off.
fn offered(fixture: &Fixture) -> Vec<Completion> {
    let (analyses, (path, offset)) = (fixture.analyses(), fixture.cursor.as_ref().unwrap());
    let document = Document { general_features: false, ..Document::of_fixture(path, &analyses) };
    completions(&document, *offset)
}

fn accepted(fixture: &Fixture, label: &str) -> String {
    let item = offered(fixture).into_iter().find(|it| it.label == label).unwrap();
    let others = item.other_edits.into_iter().map(|it| (it.span.range, it.text));
    let edits = others.chain([(item.range, item.text)]).sorted_by_key(|(it, _)| it.start());
    let mut text = std::fs::read_to_string(&fixture.cursor.as_ref().unwrap().0).unwrap();
    for (range, new) in edits.rev() {
        text.replace_range(std::ops::Range::<usize>::from(range), &new);
    }
    text.replace(CLONE, "CLONE")
}

fn with_release(text: &str, main: &str) -> Fixture {
    let fixture = Fixture::template(text);
    fixture.download(CLONE, "", &["7.1.0", "7.2.3", "8.0.0-rc1"], main);
    fixture
}

#[test]
fn a_source_brings_what_the_call_lacks() {
    let head =
        "  source   = \"CLONE\"\n  version  = \"~> 7.2\"\n  agent_id = coder_agent.main.id\n";
    for (body, main, expected) in [
        ("  source = \"$0\"\n", AGENT_ONLY, head.to_owned()),
        ("  source = \"git$0-cl\"\n", WITH_URL, format!("{head}  url      = \"\"\n")),
        (
            "  source = \"$0\" # why\n",
            WITH_URL,
            head.replacen('\n', " # why\n", 1) + "  url      = \"\"\n",
        ),
        (
            "  source  = \"$0\"\n  version = \"7.1.0\"\n  url     = \"u\"\n",
            WITH_URL,
            "  source   = \"CLONE\"\n  agent_id = coder_agent.main.id\n  version  = \"7.1.0\"\n  url      = \"u\"\n".into(),
        ),
    ] {
        for line_end in ["\n", "\r\n"] {
            let call = |body: &str| format!("module \"a\" {{\n{body}}}\n").replace('\n', line_end);
            assert_eq!(accepted(&with_release(&call(body), main), CLONE), call(&expected));
        }
    }
}

#[test]
fn an_open_string_is_closed() {
    for main in [AGENT_ONLY, WITH_URL] {
        let fixture = with_release("module \"a\" {\n  source = \"git$0\n}\n", main);
        fixture.write("main.tf", accepted(&fixture, CLONE).replace("CLONE", CLONE));
        assert_eq!(fixture.diagnostics(), []);
    }
}

#[test]
fn a_block_on_one_line_gets_only_the_source() {
    let fixture = with_release("module \"a\" { source = \"$0\" }\n", WITH_URL);
    assert_eq!(accepted(&fixture, CLONE), "module \"a\" { source = \"CLONE\" }\n");
}

#[test]
fn json_gets_properties() {
    let fixture =
        with_release("#- a.tf.json\n{\"module\": {\"a\": {\"source\": \"$0\"}}}", WITH_URL);
    assert_eq!(
        accepted(&fixture, CLONE),
        r#"{"module": {"a": {"source": "CLONE", "version": "~> 7.2", "agent_id": "${coder_agent.main.id}", "url": ""}}}"#
    );
}

#[test]
fn the_table_serves_with_no_cache() {
    let found = offered(&Fixture::template("module \"a\" {\n  source = \"$0\"\n}\n"));
    assert_eq!(found.len(), registry::current_modules().count());
    let snippet = found.into_iter().find(|it| it.label == CLONE).unwrap().snippet.unwrap();
    assert!(snippet.ends_with("\nagent_id = coder_agent.main.id\nurl      = \"$1"), "{snippet}");
}

#[test]
fn other_sources_are_left_alone() {
    for source in ["\"./$0\"", "\"git::$0\"", "\"a/b/c$0//sub\"", "\"a\"$0", "\"${var.a}/$0\""] {
        let fixture = Fixture::template(&format!("module \"a\" {{\n  source = {source}\n}}\n"));
        assert!(offered(&fixture).is_empty(), "{source}");
    }
}

#[test]
fn versions_come_newest_first_and_keep_the_constraint() {
    let text =
        format!("module \"a\" {{\n  source = \"{CLONE}\"\n  version = \">= 7.$0, < 9\"\n}}\n");
    let labels = |it: &Fixture| offered(it).into_iter().map(|it| it.label).join(" ");
    let fixture = with_release(&text, "");
    assert_eq!(labels(&fixture), "8.0.0-rc1 7.2.3 7.1.0");
    assert!(accepted(&fixture, "7.1.0").contains("\">= 7.1.0, < 9\""));
    let built_in = &registry::module_named("git-clone").unwrap().newest;
    assert_eq!(labels(&Fixture::template(&text)), built_in.to_string());
}

#[test]
fn a_whole_call_takes_a_free_label() {
    let taken = "module \"git-clone\" { source = \"./a\" }\n";
    assert_eq!(
        accepted(&with_release(&format!("{taken}mod$0"), WITH_URL), "module git-clone"),
        format!(
            "{taken}module \"git-clone_2\" {{\n  source   = \"CLONE\"\n  version  = \"~> 7.2\"\n  \
             agent_id = coder_agent.main.id\n  url      = \"\"\n}}"
        )
    );
    assert!(offered(&Fixture::template("$0")).iter().all(|it| !it.label.starts_with("module ")));
}
