use expect_test::expect;

use super::*;

fn check(expressions: &[&str], expect: Expect) {
    let texts = expressions.iter().map(|text| format!("x = {text}\n")).collect_vec();
    check_with(parse_native, &texts.iter().map(String::as_str).collect_vec(), expect);
}

fn is_valid(text: &str) -> bool {
    check_invariants(text);
    parse_native(&Source::new("main.tf", text)).errors.is_empty()
}

#[test]
fn verdicts_are_the_engines() {
    let cases: Vec<serde_json::Value> =
        serde_json::from_str(include_str!("../../../fixtures/conformance/syntax.json")).unwrap();
    for case in cases {
        let text = case["text"].as_str().unwrap();
        assert_eq!(is_valid(text), case["valid"], "{text:?}");
    }
}

/// Each verdict is that of `terraform fmt`.
#[test]
fn odd_texts() {
    let valid = [
        "a = \"$\\\"x\"\n",
        "a = 1 # a\rb\n",
        "a = x.1e-1\n",
        "a = x.*[0]\n",
        "a = {\nfor x in y: x=>x}\n",
        "a = true(1)\n",
        "a = f(x...\n)\n",
        "a = {a ? b : c = 1}\n",
        "b { a = [\n1\n] }",
        "a = [for\n x in {} : x\n if \"a\" == x]\n",
        "  b {\nc {\n      }\nd = {\ne = 1\n    }\n}\n",
    ];
    let invalid = [
        "a = \"a\rb\"\n",
        "a = <<E\na\rb\nE\n",
        "a = x.*.0.1\n",
        "a = x[\n*]\n",
        "a = x[*\n]\n",
        "a = 1e1e1\n",
        "a = 1..2\n",
        "a = \"\\U00110000\"\n",
        "a = \"\\u12\"\n",
        "a = 1e99999999999\n",
        "a=1\n\u{feff}b=1\n",
        "b { a = 1\nc = 2\n}\n",
        "b { c {\n}\n}\n",
    ];
    valid.iter().for_each(|text| assert!(is_valid(text), "{text:?}"));
    invalid.iter().for_each(|text| assert!(!is_valid(text), "{text:?}"));
}

#[test]
fn operators_and_steps() {
    check(
        &[
            "1 + 2 * 3 - 4 < 5 == !a || b && -c.d",
            "a ? b ? 1 : 2 : c ? 3 : 4",
            "a.0.b[c].*.d.1[2]",
            "a[*].b[*].c[0]",
            "p :: q::f(1, xs...).id",
            "{a = 1, null: 2, (b) = 3, c.d = 4}",
            "{for k, v in m : k => v... if v}",
        ],
        expect![[r#"
            {x=((((1 Add (2 Multiply 3) Subtract 4) Less 5) Equal Not(a)) Or (b And Negate(c.d)))}
            {x=if(a, if(b, 1, 2), if(c, 3, 4))}
            {x=a[0].b[c][*.d[1]][2]}
            {x=a[*.b[*.c[0]]]}
            {x=p::q::f(1, xs...).id}
            {x={"a": 1, "null": 2, wrapped(b): 3, c.d: 4}}
            {x=for(k, v in m: k => v... if v)}
        "#]],
    );
}

#[test]
fn templates() {
    check(
        &[
            r#""\u00e9\\n\t$${a} $$${b} %%{c} \u0024{d} 5$""#,
            r#""${a}""#,
            r#"" ${~a}""#,
            r#""a ${~ b ~} c""#,
            r#""%{ if a }b%{ else }%{ for k, v in c }${v}%{ endfor }%{ endif }""#,
            "<<E\n${a}\nE",
            "<<E\n\\n $${a}\n  E  ",
            "<<-E\n    a\n  \n      b\n  E",
            "<<-E\r\n  a\r\n  E",
            "<<-E\n    a\n${b}\n  E",
            "<<-E\n  %{ for a in b ~}\n  c${a}\n  %{ endfor ~}\n  E",
            "<<E\na \n\n  ${~ b ~} \n\n c\nE",
        ],
        expect![[r#"
            {x="é\\n\t${a} $${b} %{c} ${d} 5$"}
            {x=wrapped(a)}
            {x=template(a)}
            {x=template("a" b "c")}
            {x=template(if(a, "b", for(k, v in c: v)))}
            {x=template(a "\n")}
            {x="\\n ${a}\n"}
            {x="a\n  \n  b\n"}
            {x="a\r\n"}
            {x=template("    a\n" b "\n")}
            {x=template(for(a in b: "  c" a "\n"))}
            {x=template("a \n\n" b "\n c\n")}
        "#]],
    );
}

/// Each text is that of `terraform console` and `tofu console`.
#[test]
fn a_strip_marker_spares_one_blank_after_a_sign_that_ends_its_line() {
    check(
        &[
            "<<E\na$\n${~b}\nE",
            "<<E\na$ \n${~b}\nE",
            "<<E\na$  \n${~b}\nE",
            "<<E\na%\t\r\n${~b}\nE",
            "<<E\na%\r\n${~b}\nE",
            "<<E\na$$\r\n${~b}\nE",
        ],
        expect![[r#"
            {x=template("a$" b "\n")}
            {x=template("a$ " b "\n")}
            {x=template("a$" b "\n")}
            {x=template("a%\t" b "\n")}
            {x=template("a%\r" b "\n")}
            {x=template("a$$" b "\n")}
        "#]],
    );
}

#[test]
fn whole_texts() {
    let (template, errors) = parse_template("\u{feff}\"a\\n\" ${b ~}\n c$");
    assert_eq!((draw(&template).as_str(), errors), (r#"template("\"a\\n\" " b " c$")"#, vec![]));
    assert_eq!(draw(&parse_template("${a}\r${b:-c}").0), r#"template(a "\r${b:-c}")"#);
    let (expr, errors) = parse_expression("\n[1,\n2]\n");
    assert_eq!((draw(&expr).as_str(), errors), ("[1, 2]", vec![]));
    for text in ["", "1 2", "1\na = 2"] {
        assert_eq!(parse_expression(text).1.len(), 1, "{text:?}");
    }
}

#[test]
fn comments_are_listed_once_without_line_ends() {
    let text = "# a\r\nb { // b\n  c = [ /* c */\n  d = \"# no ${1 /* d */}\"\ne \"f\" {} # e";
    let comments = parse_native(&Source::new("main.tf", text)).comments;
    let comments = comments.iter().map(|&range| &text[range]).collect_vec();
    assert_eq!(comments, ["# a", "// b", "/* c */", "/* d */", "# e"]);
}

#[test]
fn a_part_of_a_string_is_traced_to_its_spelling() {
    for (text, part, expected) in [
        (r#""🚀\t\u00e9[\"k\"]""#, "é[\"k\"", r#"\u00e9[\"k\""#),
        (r#""$${a}.name""#, "name", "name"),
        (r#""a$${b}""#, "${b", "$${b"),
        ("<<-E\n    a\n\n      \\n\n  E\n", "\\n\n", "\\n\n"),
        ("<<-E\r\n  a\r\n  b\r\n  E\r\n", "a\r\nb", "a\r\n  b"),
        ("{ name = 1 }", "am", "am"),
    ] {
        let source = Source::new("main.tf", text);
        assert_eq!(written(&source, &parse_expression(text).0, part), Some(expected));
    }
}

#[test]
fn identifiers() {
    assert!(["a", "_", "a-1", "変数"].into_iter().all(is_identifier));
    assert!(!["", "1a", "-a", "a.b", "a b", "🚀"].into_iter().any(is_identifier));
}
