use super::*;
use crate::{
    syntax::{JsonRole, parse_json, parse_native},
    text::apply_edits,
};

/// Each case holds as it is, and with CRLF and a byte order mark.
#[track_caller]
fn check(cases: &[(&str, &str)], edit: impl Fn(&Block) -> Vec<Edit>) {
    let forms: [fn(&str) -> String; 2] =
        [str::to_owned, |text| format!("\u{feff}{}", text.replace('\n', "\r\n"))];
    for ((before, after), form) in cases.iter().cartesian_product(forms) {
        let is_json = before.starts_with('{');
        let source = Source::new(if is_json { "a.tf.json" } else { "a.tf" }, form(before));
        let parse = match is_json {
            true => parse_json(&source, &|enclosing, _| match enclosing {
                [] => JsonRole::Block { labels: 0 },
                _ => JsonRole::Template,
            }),
            false => parse_native(&source),
        };
        let edits = edit(parse.body.blocks_of("b").next().unwrap());
        assert_eq!(apply_edits(source.text(), &edits), form(after));
    }
}

#[test]
fn sets_an_argument() {
    let cases = [
        ("b {}\n", "b {\n  phase = 1\n}\n"),
        ("b { a = 2 } # c\n", "b {\n  a     = 2\n  phase = 1\n} # c\n"),
        ("b { # c\n}\n", "b { # c\n  phase = 1\n}\n"),
        ("b {\n\ta = 2\n}", "b {\n\ta     = 2\n\tphase = 1\n}"),
        ("b {\n  requires = 2\n  n {}\n}\n", "b {\n  requires = 2\n  phase    = 1\n  n {}\n}\n"),
        ("b {\n  a = [\n  ]\n}\n", "b {\n  a = [\n  ]\n  phase = 1\n}\n"),
        ("b {\n  a=1\n  bb  = 2\n}\n", "b {\n  a=1\n  bb  = 2\n  phase = 1\n}\n"),
        (
            "b {\n  a = <<-E\n    x = \"${y}\" # z\n\n  E\n}\n",
            "b {\n  a     = <<-E\n    x = \"${y}\" # z\n\n  E\n  phase = 1\n}\n",
        ),
        (
            "b {\n  phase = 1000 # c\n  é     = \"#\"  // d\n}\n",
            "b {\n  phase = 1   # c\n  é     = \"#\" // d\n}\n",
        ),
        (r#"{"b": {}}"#, r#"{"b": {"phase": 1}}"#),
        (r#"{"b": {"a": 2}}"#, r#"{"b": {"a": 2, "phase": 1}}"#),
        (
            "{\n  \"b\": {\n    \"a\": 2\n  }\n}",
            "{\n  \"b\": {\n    \"a\": 2,\n    \"phase\": 1\n  }\n}",
        ),
    ];
    check(&cases, |block| set_argument(block, "phase", "1"));
}

#[test]
fn removes_an_argument() {
    let cases = [
        ("b { long = 1 }\n", "b {}\n"),
        ("b {\n  a    = 1\n  long = 2\n}\n", "b {\n  a = 1\n}\n"),
        ("b {\n  a = 1\n\n  long = 2\n}\n", "b {\n  a = 1\n}\n"),
        ("b {\n  long = 2\n\n  a = 1\n}\n", "b {\n  a = 1\n}\n"),
        ("b {\n  a = 1\n  long = [\n  ]\n  cc = 3\n}\n", "b {\n  a  = 1\n  cc = 3\n}\n"),
        ("b {\n  long = [\n    1, # c\n  ]    # d\n}\n", "b {\n  # c\n  # d\n}\n"),
        (r#"{"b": {"long": 1, "a": 2}}"#, r#"{"b": {"a": 2}}"#),
        (r#"{"b": {"a": 2, "long": 1}}"#, r#"{"b": {"a": 2}}"#),
    ];
    check(&cases, |block| remove_argument(block, block.body.attribute("long").unwrap()));
}

#[test]
fn adds_and_removes_blocks() {
    let new = NewBlock::new("n").argument("a", "1").argument("bb", "2");
    let nested = [
        ("b {}\n", "b {\n  n {\n    a  = 1\n    bb = 2\n  }\n}\n"),
        (
            "b {\n\tm {}\n\t# c\n}\n",
            "b {\n\tm {}\n\t# c\n\n\tn {\n\t\ta  = 1\n\t\tbb = 2\n\t}\n}\n",
        ),
    ];
    check(&nested, |block| append_nested(block, &new));
    let sibling = ("b {\n} # c", "b {\n} # c\n\nn {\n  a  = 1\n  bb = 2\n}");
    check(&[sibling], |block| insert_after(block, std::slice::from_ref(&new)));
}

#[test]
fn adds_and_removes_elements() {
    let cases = [
        ("b { l = [] }\n", "b { l = [9] }\n"),
        ("b {\n  l = [1] # c\n  m = 1   # d\n}\n", "b {\n  l = [1, 9] # c\n  m = 1      # d\n}\n"),
        ("b {\n  l = [\n    1, # c\n  ]\n}\n", "b {\n  l = [\n    1, # c\n    9,\n  ]\n}\n"),
        (r#"{"b": {"l": [1]}}"#, r#"{"b": {"l": [1, 9]}}"#),
    ];
    let list = |block: &Block| Arc::clone(block.body.attribute("l").unwrap());
    let append =
        |block: &Block| append_element(&block.span.source, &list(block).value, "9").unwrap();
    check(&cases, append);
    check(
        &[("b {\n  l = [\n    1 # c\n  ]\n}\n", "b {\n  l = [\n    1, # c\n    9\n  ]\n}\n")],
        append,
    );
    check(&cases.map(|(before, after)| (after, before)), |block| {
        let source = &block.span.source;
        remove_elements(source, &list(block).value, |it| &source.text()[it.range] == "9")
    });
}
