use crate::{fixture::Fixture, text::apply_edits};

#[test]
fn a_chain_with_a_missing_link_gets_its_edge() {
    let chain = |count: &str, requires: &str| {
        let script = |name, more| {
            format!(
                "resource \"coder_script\" \"{name}\" {{\nagent_id = coder_agent.main.id\nrun_on_start = true\n{more}\n}}\n"
            )
        };
        let rule = |run, after, more| {
            format!(
                "rule {{\nrun = [\"coder_script.{run}\"]\nafter = [\"coder_script.{after}\"]\n{more}\n}}\n"
            )
        };
        let rules = [rule("b", "a", requires), rule("c", "b", ""), rule("d", "c", "")].concat();
        let inputs = "variable \"n\" { default = 0 }\ndata \"coder_parameter\" \"on\" {\nname = \"on\"\ntype = \"bool\"\ndefault = true\n}\n";
        let scripts =
            [script("a", ""), script("b", count), script("c", count), script("d", "")].concat();
        Fixture::template(&format!(
            "{inputs}{scripts}data \"coder_script_order\" \"it\" {{\n{rules}}}\n"
        ))
    };
    let lost = "`coder_script.c` is switched off, so `coder_script.d` no longer waits for `coder_script.a`";
    let (off, chosen) = ("count = var.n", "count = data.coder_parameter.on.value ? 1 : 0");
    for (count, requires, added) in [
        (off, "", r#"["coder_script.c", "coder_script.a"]"#),
        (chosen, "", r#"["coder_script.c", "coder_script.a"]"#),
        (off, "requires = \"completion\"", r#"after    = ["coder_script.a"]"#),
    ] {
        let fixture = chain(count, requires);
        let [found] = &fixture.diagnostics()[..] else { panic!("{:#?}", fixture.diagnostics()) };
        assert!(found.message.contains(lost), "{}", found.message);
        let fixed = apply_edits(found.span.source.text(), &found.fixes[0].edits());
        assert!(fixed.contains(added), "{fixed}");
        fixture.write("main.tf", fixed);
        assert_eq!(fixture.diagnostics().len(), 0);
    }
    assert_eq!(chain("", "").diagnostics().len(), 0);
}
