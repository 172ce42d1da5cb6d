use itertools::Itertools;

use super::*;
use crate::{
    ide::invariants::check_edits,
    text::{Source, apply_edits},
};

fn edits(name: &str, text: &str) -> Option<Vec<Edit>> {
    format(&File::parse(Source::new(name, text)))
}

/// Each case holds as it is, and with CRLF and a byte order mark. Its result needs no more edits.
#[track_caller]
fn check(cases: &[(&str, &str)]) {
    let forms: [fn(&str) -> String; 2] =
        [str::to_owned, |text| format!("\u{feff}{}", text.replace('\n', "\r\n"))];
    for ((before, after), form) in cases.iter().cartesian_product(forms) {
        let (before, after) = (form(before), form(after));
        let found = edits("a.tf", &before).unwrap();
        check_edits(&found);
        assert_eq!(apply_edits(&before, &found), after);
        assert!(edits("a.tf", &after).unwrap().is_empty(), "{after}");
    }
}

#[test]
fn spaces_tokens() {
    check(&[
        ("", ""),
        ("a=f ( 1,-2 , b [ 0 ] . c ... )\t\n", "a = f(1, -2, b[0].c...)\n"),
        ("a=! b&&c -1>- 2?{}:{x=1}", "a = !b && c - 1 > -2 ? {} : { x = 1 }"),
        ("a=[for k,v in[1]:p :: q :: f(v)]\n", "a = [for k, v in [1] : p::q::f(v)]\n"),
        (
            "a=\" ${ b }${~{c=1}~} %{ if d }%{ endif }\"",
            "a = \" ${b}${~ { c = 1 } ~} %{if d}%{endif}\"",
        ),
    ]);
}

#[test]
fn indents_once_for_each_row_that_opens_brackets() {
    check(&[
        (
            "b {\n\ta = f([{\n# c\nx = 1\n}, {\n}])\n \n    }\n",
            "b {\n  a = f([{\n    # c\n    x = 1\n    }, {\n  }])\n\n}\n",
        ),
        (
            "b {\na = <<-E\n\t x  =  ${ y } \n   E\n}\n",
            "b {\n  a = <<-E\n\t x  =  ${y} \n   E\n}\n",
        ),
    ]);
}

#[test]
fn lines_up_assignments_and_comments() {
    check(&[
        (" a=1 # x \nbé=22// y\n\nc   = 3\n", "a  = 1  # x \nbé = 22 // y\n\nc = 3\n"),
        (
            "a=1\nbbb=[\n]\ncc=2 /* x */\nd=333 # y\n",
            "a = 1\nbbb = [\n]\ncc = 2 /* x */\nd  = 333 # y\n",
        ),
    ]);
}

#[test]
fn unwraps_a_lone_interpolation() {
    check(&[
        ("a = \"${ b }\" # c\nd = \"${~f(\"${e}\")~}\"\n", "a = b # c\nd = f(\"${e}\")\n"),
        ("a = \"${\n  b\n}\"\n", "a = b\n"),
        ("a = \"${b ?\n1 : 2}\"\n", "a = (b ?\n1 : 2)\n"),
        ("a = [\"${b}\"]\nc = \"${d}${e}\"\n", "a = [\"${b}\"]\nc = \"${d}${e}\"\n"),
    ]);
}

#[test]
fn quotes_labels_and_renews_types() {
    check(&[
        ("b\"c\"d\"\\u0065\"{}\n", "b \"c\" \"d\" \"e\" {}\n"),
        ("variable a { type = \"map\" }\n", "variable \"a\" { type = map(string) }\n"),
        ("variable a { type = set }\n", "variable \"a\" { type = set(any) }\n"),
        ("output a { type = \"string\" }\n", "output \"a\" { type = \"string\" }\n"),
    ]);
}

#[test]
fn keeps_what_the_engine_would_lose_or_break() {
    let texts =
        ["b /* c */ \"d\" /* e */ \"50%\" {}\n", "a = \"${(1) +\n(2)}\"\n", "a = \"${ # b\nc}\"\n"];
    check(&texts.map(|text| (text, text)));
}

#[test]
fn leaves_json_and_broken_files_alone() {
    assert!(edits("a.tf.json", "{\"locals\":   {}}").is_none());
    assert!(edits("a.tf", "a=1\nb {\n").is_none());
    assert!(edits("a.tfvars", "a=1\na=2\n").is_none());
}

#[test]
fn edits_only_the_blanks_that_differ() {
    let found = edits("a.tf", "b {\n    a = 1\n  bbb = 2\n}\n").unwrap();
    let found = found.iter().map(|it| (it.span.text(), &*it.text)).collect_vec();
    assert_eq!(found, [("  ", ""), ("", "  ")]);
}
