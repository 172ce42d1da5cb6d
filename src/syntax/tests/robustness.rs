use std::{fs, path::Path};

use proptest::{
    prelude::*,
    sample::{Index, select},
    test_runner::RngSeed,
};

use super::*;

const FRAGMENTS: &[&str] = &[
    "{", "}", "[", "]", "(", ")", "\"", "${", "%{", "~}", "${~", "$", "\\", "\\u00e9", "<<E\n",
    "<<-E\n", "\nE\n", "/*", "*/", "#", "\n", "\n  ", "\r\n", "\r", " ", "=", " = ", ",", ".",
    "...", ":", "::", "?", "=>", "*", "-", "!", "a", "b {\n", "\nx = ", "for ", " in ", "if ",
    "endif", "1", "é", "🚀", "\u{feff}", "\u{a0}",
];

static FIXTURES: std::sync::LazyLock<Vec<String>> = std::sync::LazyLock::new(|| {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/conformance/cases");
    let paths = ignore::WalkBuilder::new(root).standard_filters(false).build();
    let paths = paths.map(|entry| entry.unwrap().into_path());
    let files = paths.filter(|path| path.extension().is_some_and(|it| it == "tf")).sorted();
    let texts = files.filter_map(|path| fs::read_to_string(path).ok());
    texts.filter(|text| hcl::parse(text).is_ok_and(|body| !body.0.is_empty())).collect()
});

fn parse(text: &str) -> Parse {
    parse_native(&Source::new("main.tf", text))
}

fn headers(body: &Body) -> Vec<Vec<&str>> {
    let names = body.blocks.iter().map(|it| [&it.kind].into_iter().chain(&it.labels));
    names.map(|names| names.map(|name| name.text.as_str()).collect()).collect()
}

#[test]
fn hcl_rs_finds_the_same_items_in_the_fixtures() {
    fn compare(ours: &Body, theirs: &hcl::Body) {
        let names = ours.attributes.iter().map(|it| it.name.text.as_str());
        itertools::assert_equal(names, theirs.attributes().map(|it| it.key()));
        for ((block, header), other) in
            ours.blocks.iter().zip(headers(ours)).zip_eq(theirs.blocks())
        {
            let labels = other.labels().iter().map(|label| label.as_str());
            itertools::assert_equal(header, [other.identifier()].into_iter().chain(labels));
            compare(&block.body, other.body());
        }
    }
    assert!(FIXTURES.len() > 100);
    for text in FIXTURES.iter() {
        let ours = parse(text);
        assert_eq!(ours.errors, []);
        compare(&ours.body, &hcl::parse(text).unwrap());
    }
}

/// A start, something that opens a level, the innermost text, what closes a level, and an end.
const NESTINGS: &[[&str; 5]] = &[
    ["x = ", "[", "1", "]", "\n"],
    ["x = ", "(1 + 2 * ", "1", ")", "\n"],
    ["x = ", "{a = ", "1", "}", "\n"],
    ["x = ", "f(", "1", ")", "\n"],
    ["x = ", "a[", "1", "]", "\n"],
    ["x = ", "[for a in b : ", "1", "]", "\n"],
    ["x = ", "!", "a", "", "\n"],
    ["x = ", "a ? b : ", "c", "", "\n"],
    ["x = a", "[*]", "", "", "\n"],
    ["x = ", "\"${", "1", "}\"", "\n"],
    ["x = ", "<<E\n${", "1", "}\nE\n", "\n"],
    ["x = \"", "%{if a}", "", "%{endif}", "\"\n"],
    ["", "b {\n", "", "}\n", ""],
    ["{\"x\": ", "[", "1", "]", "}"],
    ["{\"x\": ", "{\"a\": ", "1", "}", "}"],
    ["", "{\"rule\": ", "{}", "}", ""],
    ["{\"x\": \"${", "[", "1", "]", "}\"}"],
];

#[test]
fn nesting_of_every_kind_has_one_limit() {
    for [start, open, inner, close, end] in NESTINGS {
        for (levels, limit_errors) in [(MAX_NESTING - 4, 0), (MAX_NESTING + 4, 1), (100_000, 1)] {
            let text = [*start, &open.repeat(levels), inner, &close.repeat(levels), end].concat();
            let parse = if text.starts_with('{') { json::parse } else { parse_native };
            let Parse { body, errors, .. } = parse(&Source::new("main.tf", text));
            let limits = errors.iter().map(|error| error.is_limit).collect_vec();
            assert_eq!(limits, vec![true; limit_errors], "{levels} of {open:?}: {errors:?}");
            let is_damaged = body.is_damaged || body.attributes.iter().any(|it| it.is_damaged);
            assert_eq!(is_damaged, limit_errors > 0);
        }
    }
}

/// In quadratic time these would not finish.
#[test]
fn long_files_are_read_whole_or_marked_damaged() {
    for line in [
        "a@ = 1\n",
        "a@ = [\n",
        "a@ = \"${\n",
        "a@ = {\n",
        "a@ = <<E@\n",
        "a@ = 1 /*\n",
        "a@ \"b\" {\n",
        "a@ {}\n}\n",
        "a@ = ] ",
    ] {
        let text: String = (0..100_000).map(|i| line.replace('@', &i.to_string())).collect();
        let Parse { body, errors, .. } = parse(&text);
        assert!(body.attributes.len() == 100_000 || body.is_damaged, "{line:?}");
        assert!(errors.len() <= MAX_ERRORS);
        assert_eq!(errors.is_empty(), line == "a@ = 1\n", "{line:?}");
    }
}

#[test]
fn a_second_reading_may_split_the_text_differently() {
    check_invariants("x = \"${ {/*/*\nb {\n:**/]*/,\n  x = ::\n    [=>");
}

fn fragments() -> impl Strategy<Value = String> {
    prop::collection::vec(select(FRAGMENTS), 0..24).prop_map(|it| it.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(2000)
    })]

    #[test]
    fn any_text_keeps_the_invariants(text in fragments()) {
        check_invariants(&text);
        check_invariants(&format!("a {{\n  x = {text}\n}}\n"));
        check_invariants(&serde_json::json!({"x": format!("${{{text}"), "depends_on": text}).to_string());
    }

    #[test]
    fn quoted_text_reads_back(text in fragments()) {
        let native = parse(&format!("x = {}", quote(&text)));
        let json = json::parse(&Source::new("main.tf.json", format!("{{\"x\": {}}}", quote_for(true, &text))));
        for Parse { body, errors, .. } in [native, json] {
            prop_assert_eq!(errors, []);
            prop_assert_eq!(&*body.attributes[0].value.as_string().unwrap().value, &text);
        }
    }

    #[test]
    fn one_token_more_or_less_loses_no_other_block_unnoticed(
        file: Index,
        token: Index,
        inserted in prop::option::of(select(FRAGMENTS)),
    ) {
        let source = Source::new("main.tf", file.get(&FIXTURES));
        let mut parser = Parser::new(source.text(), None);
        let before = parser.file(&source);
        let token = token.get(&parser.tokens).clone();
        let mut text = source.text().to_owned();
        match inserted {
            Some(fragment) => text.insert_str(token.start, fragment),
            None => text.replace_range(token.clone(), ""),
        }
        check_invariants(&text);
        let after = parse(&text);
        let remaining = headers(&after.body);
        let may_lose = after.body.is_damaged || after.errors.is_empty();
        for (block, header) in before.blocks.iter().zip(headers(&before)) {
            let is_edited = block.span.range.intersect(text_range(token.clone())).is_some();
            prop_assert!(may_lose || is_edited || remaining.contains(&header), "{}", text);
        }
    }
}
