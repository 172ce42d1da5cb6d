use expect_test::expect;

use super::*;

pub(super) fn parse(source: &Arc<Source>) -> Parse {
    parse_json(source, &invariants::role_by_name)
}

fn check(texts: &[&str], expect: Expect) {
    check_with(parse, texts, expect);
}

#[test]
fn every_level_is_an_object_or_an_array_of_them() {
    check(
        &[
            "\u{feff}{\"resource\": {\"a\": {\"b\": {\"//\": \"${\", \"c\": -1.5}}}}",
            r#"[{"resource": [{"a": [{"b": [{}, {"c": null}]}]}]}, {"locals": {}}]"#,
            r#"{"locals": {"a": 1}, "locals": {"a": 2}, "rule": null, "module": {"a": null}}"#,
            r#"{"rule": [[{"a": 1}, {"b": 2}], null]}"#,
        ],
        expect![[r#"
            {resource.a.b{c=-1.5}}
            {resource.a.b{}; resource.a.b{c=null}; locals{}}
            {locals{a=1}; locals{a=2}}
            {rule{a=1; b=2}}
        "#]],
    );
}

#[test]
fn strings_follow_their_role() {
    check(
        &[
            r#"{"a": ["${b}", "c ${d}", "$${e} \\n"], "f": {"${g}": true, "//": "${"}}"#,
            r#"{"default": {"${a}": "$${b}"}, "depends_on": ["a.b[\"c\"]"]}"#,
        ],
        expect![[r#"
            {a=[wrapped(b), template("c " d), "${e} \\n"]; f={wrapped(g): true, "//": "${"}}
            {default={"${a}": "$${b}"}; depends_on=[a.b["c"]]}
        "#]],
    );
}

#[test]
fn faults() {
    check(
        &[
            "",
            "null",
            "[1]",
            "{\n\"a\": 1",
            r#"{"a": 1,}"#,
            r#"{"a": [1 2]}"#,
            r#"{"a": 1} // b"#,
            "{a: 1}",
            "{\"a\": \"b\nc\"}",
            "{\"a\": 01}",
            "{\"a\": é}",
            r#"{"a": "\ud800"}"#,
            r#"{"a": 1, "a": 2}"#,
            r#"{"module": {"a": "b", "c": {}}}"#,
            r#"{"a": "\u00e9\n${b c}", "d": 1}"#,
        ],
        expect![[r#"
            !{}
              «» expected `{`
            !{}
              «null» expected `{`
            !{}
              «1» expected an object
            !{}
              «{» invalid JSON: unterminated object
            !{}
              «,» invalid JSON: trailing commas are not allowed
            !{}
              «1» invalid JSON: expected comma
            !{}
              «// b» invalid JSON: comments are not allowed
            !{}
              «a» invalid JSON: expected string for object property
            {!a="b\nc"}
              «"b» invalid JSON: a line break or tab in a string is written `\n` or `\t`
            !{}
              «0» invalid JSON: expected comma
            !{}
              «é» invalid JSON: unexpected token
            !{}
              «\ud800"» invalid JSON: invalid unicode escape sequence. 'd800 (unpaired high surrogate)' is not a valid UTF8 character
            {a=1}
              «a» this argument is already set, and can be set only once
            !{module.c{}}
              «"b"» expected an object
            {!a=template("é\n" b); d=1}
              «c» expected `}`; for a plain `${` write `$${`
        "#]],
    );
}

#[test]
fn ranges_are_right_after_escapes() {
    let source = Source::new(
        "main.tf.json",
        "\u{feff}".to_owned()
            + r#"{"a": ["\ud83d\ude80\/[\"k\"]", "\t$${b}.c", "\n${f(\"\\u00e9\\\"d\", v\u0061r.e)}"]}"#,
    );
    let body = parse(&source).body;
    let value = &body.attributes[0].value;
    for (part, expected) in [
        ("🚀", r"\ud83d\ude80"),
        ("\"k\"", r#"\"k\""#),
        ("}.c", "}.c"),
        ("é\"d", r#"\\u00e9\\\"d"#),
    ] {
        assert_eq!(written(&source, value, part), Some(expected));
    }
    let mut last = value;
    for _ in 0..3 {
        last.for_each_child(&mut |child| last = child);
    }
    assert_eq!(&source.text()[last.range], r"v\u0061r.e");
}
