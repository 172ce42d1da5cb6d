//! Hints and lenses are drawn into the text of the file that holds the `§`.

use expect_test::{Expect, expect};
use itertools::Itertools;

use super::*;
use crate::ide::tests::Cursors;

/// Only the lines that get something are shown.
#[track_caller]
fn check_drawn(text: &str, marks: fn(&Document<'_>) -> Vec<(TextSize, String)>, expected: Expect) {
    expected.assert_eq(&Cursors::new(text).answers(|document, _| {
        let mut text = document.file.source.text().to_owned();
        for (offset, label) in marks(document).into_iter().sorted().rev() {
            text.insert_str(offset.into(), &format!("‹{label}›"));
        }
        text.lines().filter(|line| line.contains('‹')).map(str::trim).join("\n")
    }));
}

fn hints(document: &Document<'_>) -> Vec<(TextSize, String)> {
    inlay_hints(document, TextRange::up_to(TextSize::of(document.file.source.text())))
}

fn lenses(document: &Document<'_>) -> Vec<(TextSize, String)> {
    code_lenses(document).into_iter().map(|(range, title)| (range.end(), title)).collect()
}

const ORDERED: &str = r#"
    script §shard count = 5
    script merge
    script alone
    script off count = 0
    module "both" { source = "./both" }
    module "remote" { source = "registry.coder.com/coder/dotfiles/coder" }
    data "coder_script_order" "boot" {
      rule {
        run   = ["coder_script.merge", "coder_script.off"]
        after = [for index in range(5) : "coder_script.shard[${index}]"]
      }
      rule {
        run   = ["coder_script.shard[0]", "coder_script.typo"]
        after = ["module.both", "module.remote"]
        phase = "start"
      }
    }
    #- both/main.tf
    script up
    script down run_on_stop = true
"#;

#[test]
fn hints_count_scripts_and_give_an_inferred_phase() {
    check_drawn(
        ORDERED,
        hints,
        expect![[r#"
        --- rule {‹phase: start›
        run   = ["coder_script.merge"‹1 script›, "coder_script.off"‹no scripts›]
        after = [for index in range(5) : "coder_script.shard[${index}]"]‹5 scripts›
        run   = ["coder_script.shard[0]"‹1 script›, "coder_script.typo"]
        after = ["module.both"‹1 of 2 scripts›, "module.remote"‹scripts unknown›]
    "#]],
    );
}

#[test]
fn hints_tell_the_rules_of_a_json_list_apart() {
    check_drawn(
        r#"
        script up count = 2
        script down count = 2; run_on_stop = true
        #- order.tf.json
        §{"data": {"coder_script_order": {"boot": {"rule": [
          {"run": ["coder_script.up[0]"], "after": ["coder_script.up[1]"]},
          {"run": ["coder_script.down"]}
        ]}}}}
        "#,
        hints,
        expect![[r#"
            --- {‹phase: start›"run": ["coder_script.up[0]"‹1 script›], "after": ["coder_script.up[1]"‹1 script›]},
            {‹phase: stop›"run": ["coder_script.down"‹2 scripts›]}
        "#]],
    );
}

#[test]
fn lenses_are_on_ordered_scripts_and_calls() {
    check_drawn(
        ORDERED,
        lenses,
        expect![[r#"
        --- resource "coder_script" "shard‹Waits for module.both.coder_script.up›" {
        resource "coder_script" "merge‹Waits for coder_script.shard[0], coder_script.shard[1], coder_script.shard[2] and 2 more›" {
        module "both‹Awaited by coder_script.shard[0]›" { source = "./both" }
    "#]],
    );
}

#[test]
fn the_hierarchy_starts_at_a_script_a_call_or_a_selector() {
    let text = ORDERED.replace('§', "").replace("script merge", "script §merge");
    let text = text.replace("module \"both", "module \"§both").replace("shard[0]", "§shard[0]");
    let answers = Cursors::new(&text).answers(|document, offset| {
        let describe = |item: HierarchyItem| {
            let [before, after] = [waits_for, awaited_by].map(|others| {
                let others = others(document.root(), &item.address).into_iter();
                others
                    .map(|(it, rule)| {
                        format!("{} by {}", it.address, rule.source.line_of(rule.range.start()))
                    })
                    .join(", ")
            });
            format!(
                "{} ({})\n  waits for [{before}]\n  awaited by [{after}]",
                item.address, item.detail
            )
        };
        hierarchy_items(document, offset).into_iter().map(describe).join("\n")
    });
    expect![[r#"
        --- coder_script.merge (on start, in coder_agent.main)
          waits for [coder_script.shard[0] by 23, coder_script.shard[1] by 23, coder_script.shard[2] by 23, coder_script.shard[3] by 23, coder_script.shard[4] by 23]
          awaited by []
        --- module.both.coder_script.up (on start)
          waits for []
          awaited by [coder_script.shard[0] by 27]
        module.both.coder_script.down (on stop)
          waits for []
          awaited by []
        --- coder_script.shard[0] (on start, in coder_agent.main)
          waits for [module.both.coder_script.up by 27]
          awaited by [coder_script.merge by 23]
    "#]].assert_eq(&answers);
}
