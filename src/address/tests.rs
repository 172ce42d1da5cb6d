use std::{fs, path::Path};

use expect_test::{Expect, expect};
use proptest::{prelude::*, test_runner::RngSeed};

use super::*;

fn check(texts: &[&str], expect: Expect) {
    let verdict = |text: &&str| match Selector::parse(text) {
        Ok(selector) => format!("{text:?} is {selector}\n"),
        Err(SelectorError::Unsupported(address)) => format!("{text:?} is unsupported {address}\n"),
        Err(SelectorError::Invalid { error, fixed }) => {
            let fix = fixed.map(|it| format!(" => {it}")).unwrap_or_default();
            format!("{text:?}: {}{fix}\n", error.message)
        }
    };
    expect.assert_eq(&texts.iter().map(verdict).collect::<String>());
}

#[test]
fn any_spelling_of_a_traversal_passes() {
    check(
        &[
            "\tcoder_script\n.step[0]\r\n",
            "  coder_script . step [ 1 ] ",
            "coder_script/* a */.one # b",
            "module . 設定 // c",
            "coder_script.git-lfs",
            "coder_script.module",
            "coder_script.a[01]",
            "coder_script.a[1.0]",
            "coder_script.a[1e1]",
            "coder_script.a[30e-1]",
            "coder_script.a[1.e2]",
            "coder_script.a[0e-9]",
            "coder_script.a[1e18]",
            r#"coder_script.a[""]"#,
            r#"coder_script.a["0"]"#,
            r#"coder_script.a["e\u0301 # /*"]"#,
            r#"coder_script.a["$${x} %%{y} $$${z} 5$"]"#,
            r#"coder_script.a["\u00A0\U000E0001\t\"\\"]"#,
        ],
        expect![[r#"
            "\tcoder_script\n.step[0]\r\n" is coder_script.step[0]
            "  coder_script . step [ 1 ] " is coder_script.step[1]
            "coder_script/* a */.one # b" is coder_script.one
            "module . 設定 // c" is module.設定
            "coder_script.git-lfs" is coder_script.git-lfs
            "coder_script.module" is coder_script.module
            "coder_script.a[01]" is coder_script.a[1]
            "coder_script.a[1.0]" is coder_script.a[1]
            "coder_script.a[1e1]" is coder_script.a[10]
            "coder_script.a[30e-1]" is coder_script.a[3]
            "coder_script.a[1.e2]" is coder_script.a[100]
            "coder_script.a[0e-9]" is coder_script.a[0]
            "coder_script.a[1e18]" is coder_script.a[1000000000000000000]
            "coder_script.a[\"\"]" is coder_script.a[""]
            "coder_script.a[\"0\"]" is coder_script.a["0"]
            "coder_script.a[\"e\\u0301 # /*\"]" is coder_script.a["é # /*"]
            "coder_script.a[\"$${x} %%{y} $$${z} 5$\"]" is coder_script.a["$${x} %%{y} $$${z} 5$"]
            "coder_script.a[\"\\u00A0\\U000E0001\\t\\\"\\\\\"]" is coder_script.a["\u00a0\U000e0001\t\"\\"]
        "#]],
    );
}

#[test]
fn other_addresses_are_unsupported() {
    check(
        &[
            "coder_agent.main",
            "module.a[0]",
            "module.a.module.b",
            r#"module.a["k"].coder_script.b[1]"#,
            "data.x",
        ],
        expect![[r#"
            "coder_agent.main" is unsupported coder_agent.main
            "module.a[0]" is unsupported module.a[0]
            "module.a.module.b" is unsupported module.a.module.b
            "module.a[\"k\"].coder_script.b[1]" is unsupported module.a["k"].coder_script.b[1]
            "data.x" is unsupported data.x
        "#]],
    );
}

#[test]
fn a_refusal_says_what_would_work() {
    check(
        &[
            "",
            "fetch",
            "module",
            "module[0]",
            "coder_script.",
            "coder_script.a.id",
            "coder_script.a[0].id",
            "coder_script.a.web",
            "coder_script.a.0",
            "coder_script.a[*]",
            "coder_script.a.*.id",
            "coder_script.a[-1]",
            "coder_script.a[1.5]",
            "coder_script.a[1.]",
            "coder_script.a[1e-1]",
            "coder_script.a[k]",
            "coder_script.a[count.index]",
            "coder_script.a['k']",
            "coder_script.a[0",
            "coder_script.a[0][1]",
            "coder_script.a[\"k",
            "coder_script.a[\"a\nb\"]",
            "coder_script.a[\"${x}\"]",
            r#"coder_script.a["C:\x"]"#,
            "coder_script.a, module.b",
            "coder_script.a\r",
            "coder_script.a /*",
            "module.base.setup",
            "data.coder_workspace.me",
            "resource.coder_script.a",
        ],
        expect![[r#"
            "": it must start with a name, such as `coder_script` or `module`
            "fetch": a name alone selects nothing; write `coder_script.fetch` or `module.fetch`
            "module": write `coder_script.NAME`, `coder_script.NAME[KEY]` or `module.NAME`
            "module[0]": write `coder_script.NAME`, `coder_script.NAME[KEY]` or `module.NAME`
            "coder_script.": a name must follow the `.`
            "coder_script.a.id": a selector ends with the script's name or with one key, as in `coder_script.NAME[0]` => coder_script.a
            "coder_script.a[0].id": a selector ends with the script's name or with one key, as in `coder_script.NAME[0]` => coder_script.a[0]
            "coder_script.a.web": a selector ends with the script's name or with one key, as in `coder_script.NAME[0]`
            "coder_script.a.0": an index goes in brackets, as in `[0]` => coder_script.a[0]
            "coder_script.a[*]": `*` is not a key; leave the key out to select every instance => coder_script.a
            "coder_script.a.*.id": `*` is not a key; leave the key out to select every instance => coder_script.a
            "coder_script.a[-1]": a key is a whole number, as in `[0]`, or a string, as in `["name"]`
            "coder_script.a[1.5]": a key is a whole number, as in `[0]`, or a string, as in `["name"]`
            "coder_script.a[1.]": a key is a whole number, as in `[0]`, or a string, as in `["name"]`
            "coder_script.a[1e-1]": a key is a whole number, as in `[0]`, or a string, as in `["name"]`
            "coder_script.a[k]": a key is a whole number, as in `[0]`, or a string, as in `["name"]` => coder_script.a["k"]
            "coder_script.a[count.index]": a key is a whole number, as in `[0]`, or a string, as in `["name"]`
            "coder_script.a['k']": a key takes double quotes, as in `["name"]` => coder_script.a["k"]
            "coder_script.a[0": the key needs a closing `]` => coder_script.a[0]
            "coder_script.a[0][1]": a selector ends with the script's name or with one key, as in `coder_script.NAME[0]`
            "coder_script.a[\"k": the key needs a closing `"`
            "coder_script.a[\"a\nb\"]": a key cannot hold a raw line break; in the selector's value it is `\n` or `\r` => coder_script.a["a\nb"]
            "coder_script.a[\"${x}\"]": a key cannot hold a bare `${`; in the selector's value it is `$${` => coder_script.a["$${x}"]
            "coder_script.a[\"C:\\x\"]": the key has an invalid escape; in the selector's value a backslash is `\\`
            "coder_script.a, module.b": each selector needs a string of its own
            "coder_script.a\r": expected `.` or `[`, not `\r`
            "coder_script.a /*": expected `.` or `[`, not `/`
            "module.base.setup": a module is selected as a whole, as in `module.base`
            "data.coder_workspace.me": a data source cannot be ordered; write `coder_script.NAME` or `module.NAME`
            "resource.coder_script.a": write `coder_script.NAME`, `coder_script.NAME[KEY]` or `module.NAME` => coder_script.a
        "#]],
    );
}

#[test]
fn the_name_is_found_even_in_a_faulty_selector() {
    let name = |text: &'static str| Selector::name_range(text).map(|range| &text[range]);
    assert_eq!(name(" coder_script /* é */ . préparer ['k"), Some("préparer"));
    assert_eq!(name("module.a.module.b"), Some("a"));
    assert_eq!(name("coder_script."), None);
    assert_eq!(name("coder_agent.main"), None);
}

#[test]
fn addresses_in_real_plans_print_as_they_were_read() {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/conformance/cases");
    let plans = fs::read_dir(cases).unwrap().map(|case| case.unwrap().path().join("plan.json"));
    let mut addresses = vec![String::new(), "module.a[0].data.b.c".into(), "ephemeral.a.b".into()];
    for plan in plans.filter(|plan| plan.exists()) {
        let plan: serde_json::Value = serde_json::from_slice(&fs::read(plan).unwrap()).unwrap();
        let changes = plan["resource_changes"].as_array().into_iter().flatten();
        addresses.extend(changes.map(|change| change["address"].as_str().unwrap().to_owned()));
    }
    assert!(addresses.len() > 100);
    for address in addresses {
        assert_eq!(InstanceAddress::parse(&address).unwrap().to_string(), address);
    }
}

#[test]
fn half_an_address_is_refused() {
    for text in ["data", "data.a", "module.a.b", "a.b.c", "a.b.0", " "] {
        assert!(InstanceAddress::parse(text).is_err(), "{text:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(2000)
    })]

    #[test]
    fn every_key_reads_back(key in r#"([$%{}"\\\n u]|\PC|\p{C}){0,8}"#) {
        let key = unicode_normalization::UnicodeNormalization::nfc(key.as_str()).collect();
        let selector = Selector::Script { name: "a".into(), key: InstanceKey::Name(key) };
        prop_assert_eq!(Selector::parse(&selector.to_string()), Ok(selector));
    }

    #[test]
    fn every_fix_is_a_selector(text in r#"(coder_script|module)\.a([.\[\]"'\\*$%{é0e#/ -]|id|\n){0,8}"#) {
        prop_assert!(text.get(Selector::name_range(&text).unwrap()).is_some());
        if let Err(SelectorError::Invalid { fixed: Some(fixed), .. }) = Selector::parse(&text) {
            prop_assert_eq!(Selector::parse(&fixed.to_string()), Ok(fixed));
        }
    }
}
