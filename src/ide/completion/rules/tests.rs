//! Each case is a template with `§` at the cursor, and either the list there or what a pick writes.

use expect_test::{Expect, expect};
use itertools::Itertools;

use super::complete;
use crate::{ide::tests::Cursors, model::Cursor};

#[track_caller]
fn check_list(text: &str, expected: Expect) {
    expected.assert_eq(&Cursors::new(text).answers(|document, offset| {
        let Some(completions) = complete(document, &Cursor::new(&document.file, offset)) else {
            return "not ours".to_owned();
        };
        let mut lines = completions
            .into_iter()
            .map(|it| format!("\n{}  {}", it.label, it.detail.unwrap_or_default()));
        "list".to_owned() + &lines.join("")
    }));
}

/// `text` with the completion that has `label` applied, or `None` where it is not offered.
fn pick(file: &str, text: &str, label: &str) -> Option<String> {
    let scripts = "script a\nscript keyed for_each = toset([\"x\\\"$${y}\"])";
    let picked =
        Cursors::new(&format!("{scripts}\n#- {file}\n{text}")).answers(|document, offset| {
            let completions =
                complete(document, &Cursor::new(&document.file, offset)).unwrap_or_default();
            let Some(chosen) = completions.iter().find(|it| it.label == label) else {
                return String::new();
            };
            let mut text = document.file.source.text().to_owned();
            text.replace_range(std::ops::Range::<usize>::from(chosen.range), &chosen.text);
            text
        });
    Some(picked["--- ".len()..].trim_end().to_owned()).filter(|it| !it.is_empty())
}

fn in_rule(line: &str) -> String {
    format!("data \"coder_script_order\" \"boot\" {{\n  rule {{\n    {line}\n  }}\n}}")
}

#[test]
fn writes_what_is_missing_around_a_value() {
    let (a, keyed) = ("coder_script.a", r#"coder_script.keyed["x\"$${y}"]"#);
    for (typed, label, written) in [
        (r#"run = ["§"]"#, a, r#"run = ["coder_script.a"]"#),
        (r#"run = ["coder§_script.old"]"#, a, r#"run = ["coder_script.a"]"#),
        (r#"run = [§]"#, a, r#"run = ["coder_script.a"]"#),
        (r#"run = [§"#, a, r#"run = ["coder_script.a""#),
        (r#"run = §"#, a, r#"run = ["coder_script.a"]"#),
        (r#"run = [coder_script.§]"#, a, r#"run = ["coder_script.a"]"#),
        (r#"run = ["😀", §]"#, a, r#"run = ["😀", "coder_script.a"]"#),
        (r#"run = ["cod§"#, a, r#"run = ["coder_script.a""#),
        (r#"run = ["cod§]"#, a, r#"run = ["coder_script.a"]"#),
        (r#"run = ["§, "module.b"]"#, a, r#"run = ["coder_script.a", "module.b"]"#),
        (r#"run = ["coder_script.b[\"x§,y\"]"]"#, a, r#"run = ["coder_script.a"]"#),
        (r#"run = concat(var.x, [§])"#, a, r#"run = concat(var.x, ["coder_script.a"])"#),
        (r#"run = true ? [] : [§]"#, a, r#"run = true ? [] : ["coder_script.a"]"#),
        (r#"run = ["§"]"#, keyed, r#"run = ["coder_script.keyed[\"x\\\"$$${y}\"]"]"#),
        (r#"requires = "§""#, "completion", r#"requires = "completion""#),
        (r#"requires = §"#, "success", r#"requires = "success""#),
        (r#"phase = st§"#, "stop", r#"phase = "stop""#),
        (r#"phase = "§"#, "start", r#"phase = "start""#),
        (r#"§"#, "run", r#"run = [""]"#),
        (r#"req§"#, "requires", r#"requires = """#),
        (r#"af§ = []"#, "after", r#"after = []"#),
    ] {
        for line_end in ["\n", "\r\n"] {
            let [typed, written] = [typed, written].map(|it| in_rule(it).replace('\n', line_end));
            assert_eq!(pick("order.tf", &typed, label), Some(written), "{typed}");
        }
    }
}

#[test]
fn leaves_other_places_to_other_completion() {
    for typed in [
        "run = [local.§]",
        "run = [lo§]",
        "run = []§",
        "run = [] # §",
        "run = [\"${§}\"]",
        "run = [for it in [§] : it]",
        "run = [format(\"§\")]",
        "phase = var.§",
    ] {
        let answer =
            Cursors::new(&format!("script a\n{}", in_rule(typed))).answers(|document, offset| {
                format!("{:?}", complete(document, &Cursor::new(&document.file, offset)))
            });
        assert_eq!(answer, "--- None\n", "{typed}");
    }
}

#[test]
fn escapes_for_json() {
    let order = |run| {
        format!(
            r#"{{"data": {{"coder_script_order": {{"boot": {{"rule": {{"run": [{run}]}}}}}}}}}}"#
        )
    };
    let (label, written) =
        (r#"coder_script.keyed["x\"$${y}"]"#, r#""coder_script.keyed[\"x\\\"$$${y}\"]""#);
    for typed in ["\"§\"", "§"] {
        assert_eq!(pick("order.tf.json", &order(typed), label), Some(order(written)));
    }
}

#[test]
fn writes_whole_blocks() {
    let block = |name: &str| {
        let rule = "  rule {\n    run   = [\"\"]\n    after = [\"\"]\n  }";
        format!("data \"coder_script_order\" \"{name}\" {{\n{rule}\n}}")
    };
    let comment = "# tflint-ignore: terraform_unused_declarations";
    let kept = |name| format!("{comment}\n{}", block(name));
    let label = "data \"coder_script_order\"";
    assert_eq!(pick("order.tf", &format!("{comment}\nda§\n"), label), Some(kept("order")));
    assert_eq!(pick("order.tf", "da§\n", label), Some(kept("order")));
    let second = pick("order.tf", &(block("order") + "\n§\n"), label);
    assert_eq!(second, Some([block("order"), kept("order_2")].join("\n")));
    let empty = "data \"coder_script_order\" \"order\" {\r\n  ru§\r\n}";
    assert_eq!(pick("order.tf", empty, "rule"), Some(block("order").replace('\n', "\r\n")));
    assert_eq!(pick("order.tf", "locals {\n  §\n}", label), None);
}

#[test]
fn ranks_by_what_is_valid_here() {
    check_list(
        r#"
        data "coder_workspace_owner" "me" {}
        resource "coder_agent" "other" {}
        script build display_name = "Build"
        script listed
        script deploy display_name = "Deploy"
        script notify
        script save run_on_stop = true
        script nightly run_on_start = false
        script elsewhere agent_id = coder_agent.other.id
        script off count = 0; display_name = "Off"
        script home for_each = toset([data.coder_workspace_owner.me.name])
        script serve for_each = toset(["api", "web"]); display_name = "Start ${each.key}"
        module "tools" {
          source   = "./tools"
          agent_id = coder_agent.main.id
        }
        module "barren" { source = "./barren" }
        data "coder_script_order" "boot" {
          rule {
            run   = ["coder_script.build"]
            after = ["coder_script.listed", "§
          }
          rule {
            run   = ["coder_script.deploy"]
            after = ["coder_script.build"]
          }
          rule {
            run   = ["coder_script.notify"]
            after = ["coder_script.deploy"]
          }
        }
        #- tools/main.tf
        variable "agent_id" {}
        script install agent_id = var.agent_id; display_name = "Install tools"
        #- barren/main.tf
        locals {}
        "#,
        expect![[r#"
            --- list
            coder_script.serve  2 scripts · on start
            coder_script.serve["api"]  Start api · on start
            coder_script.serve["web"]  Start web · on start
            module.tools  Install tools · on start
            coder_script.home  on start · instances unknown
            coder_script.off  Off · on start · no instances
            module.barren  declares no script
            coder_script.elsewhere  on start · on another agent
            coder_script.save  on stop · not this rule's phase
            coder_script.nightly  neither on start nor on stop · cannot be ordered
            coder_script.deploy  Deploy · on start · would close a cycle
            coder_script.notify  on start · would close a cycle
        "#]],
    );
}

#[test]
fn the_selector_being_replaced_does_not_count() {
    check_list(
        r#"
        script a
        script b
        script c
        script shard count = 1
        locals { later = ["coder_script.§c", "coder_script.shard"] }
        data "coder_script_order" "boot" {
          rule {
            run   = local.later
            after = ["coder_script.b"]
          }
          rule {
            run   = ["coder_script.b"]
            after = ["coder_script.a"]
          }
        }
        "#,
        expect![[r#"
            --- list
            coder_script.c  on start
            coder_script.shard[0]  on start · already selected
            coder_script.a  on start · would close a cycle
        "#]],
    );
}

#[test]
fn offers_missing_arguments_and_the_fitting_phase_first() {
    check_list(
        r#"
        script save run_on_stop = true
        data "coder_script_order" "boot" {
          rule {
            run = ["coder_script.save"]
            §
            phase = "§"
          }
        }
        "#,
        expect![[r#"
            --- list
            after  The scripts that they wait for
            requires  success (default) or completion
            --- list
            stop  Order the scripts with run_on_stop
            start  Order the scripts with run_on_start
        "#]],
    );
}
