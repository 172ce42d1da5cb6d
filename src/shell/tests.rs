use super::{Oddity, Shebang, Unparsed, parse};

#[test]
fn a_syntax_error_is_shown_at_its_cause() {
    for (script, place, expected) in [
        ("é\nif true; then\n  a\n", "if", "no `fi` closes this `if`"),
        ("for a in b; do\n  if c; then d; fi\n", "for", "no `done` closes this `for`"),
        ("(\n\n)\n", ")", "no command stands between `(` and `)`"),
        ("if a; then\nelse\n  b\nfi", "else", "no command stands between `then` and `else`"),
        ("a\nfi\n", "fi", "`fi` is not expected here"),
        ("echo \"a\nb\n", "\"", "this quote is never closed"),
        ("a &&", "&&", "the script cannot end with `&&`"),
    ] {
        let Err(Unparsed::Syntax { range, message }) = parse(script) else { panic!("{script}") };
        assert_eq!((&script[range], &*message), (place, expected));
    }
}

#[test]
fn a_heredoc_with_an_empty_marker_ends() {
    // A substitution that cannot be read leaves the script around it whole.
    for script in ["cat <<''\na\n\nb\n", "a=$(cat <<\"\" )\nb\n"] {
        assert!(parse(script).is_ok(), "{script}");
    }
    for script in ["cat <<\"\" ", "cat <<\r ", "a=$(cat <<'' ", "\"$(<<'')${\n"] {
        assert!(parse(script).is_err(), "{script}");
    }
}

#[test]
fn what_bash_takes_and_the_parser_does_not_is_no_error() {
    let deep = format!("echo {}{}", "$(a ".repeat(40), ")".repeat(40));
    for script in [
        "select a in b c; do d; done",
        "for ((;;)); do a; done",
        "a=$(case b in c) d;; esac)",
        "echo 99999999999999999999>a",
        "a=$(cat 2147483648<b)",
        "a=$(cat <<  EOF\nb\nEOF\n)\n",
        &deep,
    ] {
        assert!(matches!(parse(script), Ok(_) | Err(Unparsed::Beyond)), "{script}");
    }
}

#[test]
fn a_word_that_the_parser_would_never_finish_is_unchecked() {
    let nested = |open: &str, close: &str, depth| open.repeat(depth) + "0" + &close.repeat(depth);
    let heredoc = |body: String| format!("cat <<A\n{body}\nA\n");
    for script in [
        format!("echo {}", nested("${a[", "]}", 5)),
        format!("a[{}]=1", nested("${!a[", "]}", 4)),
        format!("echo {}", nested("${a[\"]}\"", "]}", 9)),
        format!("echo {}", "${a[1}".repeat(9)),
        heredoc("${a:-)".repeat(40)),
        heredoc("$((}}".repeat(40)),
    ] {
        assert!(matches!(parse(&script), Err(Unparsed::Beyond)), "{script}");
    }
    for script in [
        format!("echo \"{}\"", nested("${a[", "]}", 3)),
        format!("echo {}", nested("${a:-", "}", 10)),
        heredoc("it's ${a[${b['c']}]} ${d%[0-9]} $(grep \"it's\" '(' | tr ')' e)\n".repeat(40)),
    ] {
        assert!(parse(&script).is_ok_and(|it| !it.has_unread_word), "{script}");
    }
}

#[test]
fn oddities_are_found_in_code_alone() {
    let script = "# $$A\necho '$$B' \"é $$C\" $$ $(b $$D) \\$$E 2>1\ncat <<'X'\n$$F\nX\n[[ a ]]";
    let oddities = parse(script).ok().unwrap().oddities.clone();
    let found: Vec<_> = oddities.into_iter().map(|(range, it)| (&script[range], it)).collect();
    let expected = [
        ("$$C", Oddity::ProcessIdBeforeName),
        ("$$D", Oddity::ProcessIdBeforeName),
        ("2>1", Oddity::RedirectToFileOne),
        ("[[", Oddity::BashOnly("`[[`")),
    ];
    assert_eq!(found, expected);
}

#[test]
fn a_shebang_names_its_program() {
    for (script, program) in [
        ("#!/bin/sh\n", Some("sh")),
        ("\n  #! /usr/bin/env -S A=1 bash -e\r\n", Some("bash")),
        ("# a\n#!/bin/sh", None),
        ("#!", None),
    ] {
        assert_eq!(Shebang::of(script).map(|it| it.program), program);
    }
}
