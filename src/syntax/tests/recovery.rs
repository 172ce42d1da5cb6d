use expect_test::expect;

use super::*;

fn check(texts: &[&str], expect: Expect) {
    check_with(parse_native, texts, expect);
}

/// Puts each text in a block, before a sibling and another block, with either kind of line end.
fn check_inside(texts: &[&str], expect: Expect) {
    let files = texts
        .iter()
        .map(|text| format!("a {{\n  {text}\n  y = 1\n}}\n\nb \"c\" {{\n}}\n"))
        .collect_vec();
    check(&files.iter().map(String::as_str).collect_vec(), expect);
    for file in files {
        let draw = |text: &str| {
            let parse = parse_native(&Source::new("main.tf", text));
            (draw_body(&parse.body).replace("\\r", ""), parse.errors.len())
        };
        assert_eq!(draw(&file.replace('\n', "\r\n")), draw(&file));
    }
}

#[test]
fn half_typed_values_keep_their_shape() {
    check_inside(
        &[
            r#"run = ["coder_scr"#,
            "run = [",
            r#"run = ["a", "#,
            r#"after = ["a", ]"#,
            "run = [\n    \"a\n    \"b\",\n  ]",
            "x = var.",
            r#"x = "${local."#,
            r#"x = "${local.""#,
            r#"x = "${local.}""#,
            "x = ",
            "x = f(a, ",
            "x = a ? b",
            "x = a[",
            "x = [for v in ",
            "x = {",
            "x = {\n    k = [1\n    l\n    m = 2\n  }",
            "x = {\n    k = 1",
            "x = <<E\n    echo ${var.\n    done\n  E",
        ],
        expect![[r#"
            {a{!run=["coder_scr"]; y=1}; b.c{}}
              «"coder_scr» expected `"` on this line to close this string
            {a{!run=[]; y=1}; b.c{}}
              «[» expected `]` to close this list
            {a{!run=["a"]; y=1}; b.c{}}
              «[» expected `]` to close this list
            {a{after=["a"]; y=1}; b.c{}}
            {a{!run=["a", "b"]; y=1}; b.c{}}
              «"a» expected `"` on this line to close this string
            {a{!x=var.; y=1}; b.c{}}
              «.» expected a name after `.`
            {a{!x=wrapped(local.); y=1}; b.c{}}
              «.» expected a name after `.`
            {a{!x=wrapped(local.); y=1}; b.c{}}
              «"» expected a name after `.`
            {a{!x=wrapped(local.); y=1}; b.c{}}
              «}» expected a name after `.`
            {a{!x=?; y=1}; b.c{}}
              «=» expected an expression
            {a{!x=f(a); y=1}; b.c{}}
              «(» expected `)` to close this call
            {a{!x=if(a, b, ?); y=1}; b.c{}}
              «b» expected `:` and the value for a false condition
            {a{!x=a[?]; y=1}; b.c{}}
              «[» expected an expression
            {a{!x=for(v in ?: ?); y=1}; b.c{}}
              «in» expected an expression
            {a{!x={}; y=1}; b.c{}}
              «{» expected `}` to close this object
            {a{!x={"k": [1, l], "m": 2}; y=1}; b.c{}}
              «l» expected `,` or `]`
            {a{!x={"k": 1}; y=1}; b.c{}}
              «{» expected `}` to close this object
            {a{!x=template("    echo " var. "\n    done\n"); y=1}; b.c{}}
              «.» expected a name after `.`
        "#]],
    );
}

#[test]
fn a_typo_costs_its_construct() {
    check_inside(
        &[
            "x = [1 2]",
            "x = [1)",
            "x = 1,",
            "x = 1 }",
            "x = 'a'",
            "x = a & b",
            "x = ${a}",
            "x\u{a0}= 1",
            r#"x = "C:\dir""#,
            "x = a\n    ? 1\n    : 2",
            "x =\n    k = 1\n  }",
            "x = 1\n  x = 2",
            "x = <<E\nA=${A:-b}\n}\nE",
            "x = <<E\n    text",
            "x = \"%{ if a }\"",
            "x = \"%{ end }\"",
            "/* note",
        ],
        expect![[r#"
            {a{!x=[1, 2]; y=1}; b.c{}}
              «2» expected `,` or `]`
            {a!{!x=[1]; y=1}; b.c{}}
              «[» expected `]` to close this list
            {a!{!x=1; y=1}; b.c{}}
              «,» arguments are separated by new lines, not `,`
            {a!{!x=1; y=1}; b.c{}}
              «}» expected a new line after the argument
            {a!{!x=?; y=1}; b.c{}}
              «'» strings take straight double quotes: `"`
            {a!{!x=a; y=1}; b.c{}}
              «&» there is no operator `&`; did you mean `&&`?
            {a!{!x=?; y=1}; b.c{}}
              «$» `${` works only inside a string; here write the expression alone
            {a!{y=1}; b.c{}}
              « » expected `=` or `{` after the name, not the character U+00A0
            {a{!x="C:\\dir"; y=1}; b.c{}}
              «\d» invalid escape; use `\\` for a backslash, or `\n`, `\r`, `\t`, `\"`, `\uNNNN` or `\UNNNNNNNN`
            {a!{!x=a; y=1}; b.c{}}
              «?» an expression can go on over several lines only inside parentheses
            {a!{!x=?; y=1}; b.c{}}
              «=» expected an expression
            {a{x=1; y=1}; b.c{}}
              «x» this argument is already set, and can be set only once
            {a!{!x=template("A=" A "\n}\n"); y=1}; b.c{}}
              «:» expected `}`; for a plain `${` write `$${`
            {a{!x="    text"; y=1}; b.c{}}
              «<<E» expected this heredoc's marker on a line of its own to close it
            {a{!x=template(if(a, , )); y=1}; b.c{}}
              «%{ if» expected `%{ endif }` to close this `if`
            {a{!x=template(); y=1}; b.c{}}
              «end» expected `if`, `else`, `endif`, `for` or `endfor`; for a plain `%{` write `%%{`
            {a!{y=1}; b.c{}}
              «/*» expected `*/` to close this comment
        "#]],
    );
}

#[test]
fn a_broken_header_drops_its_block() {
    check_inside(
        &[
            "ru",
            "rule\n    x = 1\n  }",
            "rule\n  {\n    x = 1\n  }",
            "rule \"a {\n    x = 1\n  }",
            "rule \"${a}\" {\n    x = 1\n  }",
            "rule a.b {\n    x = 1\n  }",
            "\"x\" = 1",
        ],
        expect![[r#"
            {a!{y=1}; b.c{}}
              «ru» expected `=` or `{` after the name
            {a!{y=1}; b.c{}}
              «rule» expected `=` or `{` after the name
            {a!{y=1}; b.c{}}
              «rule» expected `=` or `{` after the name
            {a!{y=1}; b.c{}}
              «"a {» expected `"` on this line to close this string
            {a!{y=1}; b.c{}}
              «"${a}"» a label cannot hold `${` or `%{`
            {a!{y=1}; b.c{}}
              «.» expected `{` on this line to open the block
            {a!{y=1}; b.c{}}
              «"» the name of an argument or block takes no quotes
        "#]],
    );
}

#[test]
fn a_missing_brace_is_placed_by_indentation() {
    check_inside(
        &["rule {", "rule {\n    x = 1", "rule { x = \"a }"],
        expect![[r#"
        {a{rule!{}; y=1}; b.c{}}
          «{» expected `}` to close this block
        {a{rule!{x=1}; y=1}; b.c{}}
          «{» expected `}` to close this block
        {a{rule!{!x="a }"}; y=1}; b.c{}}
          «"a }» expected `"` on this line to close this string
    "#]],
    );
    check(
        &[
            "a {\n  x = 1\n\nb {\n  y = 1\n\nc {}\n",
            "a \"b\" {\n\nlocals {\n  y = 1\n}\n",
            "a \"b\" {\nx = 1\nc {\n}\nd \"e\" {\n}\n",
            "a {\n  rule {\n    run = [\"b",
            "a {\n  x = \"${b\n}\nc {}\n",
            "a {\n  x = [\n}\nc {}\n",
            "a {\n  x = 1 }\nc {}\n",
            "x = {\n  k = 1\ny = 2\n",
        ],
        expect![[r#"
            {a!{x=1}; b!{y=1}; c{}}
              «{» expected `}` to close this block
              «{» expected `}` to close this block
            {a.b!{}; locals{y=1}}
              «{» expected `}` to close this block
            !{a.b!{x=1; c{}}; d.e{}}
              «{» expected `}` to close this block
            {a!{rule!{!run=["b"]}}}
              «{» expected `}` to close this block
              «{» expected `}` to close this block
              «"b» expected `"` on this line to close this string
            {a{!x=wrapped(b)}; c{}}
              «${» expected `}` to close this `${`
            {a{!x=[]}; c{}}
              «[» expected `]` to close this list
            {a{!x=1}; c{}}
              «}» this `}` must be on a line of its own
            {!x={"k": 1}; y=2}
              «{» expected `}` to close this object
        "#]],
    );
}

#[test]
fn a_brace_too_many_damages_the_block_that_it_cut_short() {
    check(
        &["a {}\nb {\n  c {\n  }\n  }\n  x = 1\n  d {}\n}\ne {}\n"],
        expect![[r#"
        !{a{}; b!{c!{}}; e{}}
          «}» this `}` has nothing to close
    "#]],
    );
}

#[test]
fn what_is_unclosed_reaches_the_cursor() {
    for text in [
        "a {\n  x = $0\n}",
        "a {\n  x = [\"b\", $0\n}",
        "a {\n  x = [\n    $0\n  y = 1\n}",
        "a {\n  x = [\n    $0\n}",
        "a {\n  x = [\"b$0\n\nc {}",
        "a {\n  x = f($0",
    ] {
        let cursor = TextSize::of(text.split_once("$0").unwrap().0);
        let body = parse_native(&Source::new("main.tf", text.replace("$0", ""))).body;
        assert!(
            body.blocks[0].body.attributes[0].value.range.contains_inclusive(cursor),
            "{text:?}"
        );
    }
}

#[test]
fn a_heredoc_is_blamed_for_ending_at_a_later_marker_unless_that_is_valid() {
    check(
        &[
            "a {\n  x = 1\n  y = <<E\n}\nb {\n  y = <<E\n  E\n  x = 1\n}\n",
            "a {\n  x = <<E\n  y = f(<<-E\n    text\n  E\n  )\n}\n",
            "a {\n  x = <<E\n  y = <<E\n  E\n}\n",
        ],
        expect![[r#"
            {a{x=1; !y=""}; b{y=""; x=1}}
              «<<E» expected this heredoc's marker on a line of its own to close it
            {a{!x=""; y=f("text\n")}}
              «<<E» expected this heredoc's marker on a line of its own to close it
            {a{x="  y = <<E\n"}}
        "#]],
    );
}
