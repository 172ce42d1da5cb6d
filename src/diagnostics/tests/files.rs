//! Files as people save and break them.

use itertools::Itertools;

use super::{check, is_relevant, template};
use crate::{diagnostics::Code, fixture::Fixture, text::ColumnUnit};

const FILES: [(&str, &str); 4] = [
    (
        "größe.tf",
        "variable \"ports\" { type = set(string) }\nvariable \"after\" { type = string }\n\
         resource \"coder_script\" \"serve\" {\n  for_each = var.ports\n  run_on_start = true\n}\n\
         data \"coder_script_order\" \"boot\" {\n  rule {\n    \
         run = [/* 🚀 */ \"coder_script.serve[\\\"80\\\"]\"]\n    after = [var.after]\n  }\n}\n",
    ),
    ("terraform.tfvars", "# Ports to serve.\nports = [\n  \"8080\",\n]\n"),
    (".coder-ls.toml", "[variables]\n  after = \"coder_script.clnoe\"\n"),
    ("more.tf.json", "{\n  \"variable\": {\"ports\": {}}\n}\n"),
];

fn findings(fixture: &Fixture) -> Vec<String> {
    let found = fixture.diagnostics().into_iter().filter(|it| is_relevant(it.code));
    found
        .map(|it| {
            let line =
                it.span.source.line_column(it.span.range.start(), ColumnUnit::Character).line;
            format!(
                "{}:{line} `{}` {}",
                fixture.name_of(it.span.path()),
                it.span.text(),
                it.message
            )
        })
        .collect()
}

#[test]
fn the_way_a_file_is_saved_changes_no_result() {
    for files in [&FILES[..3], &FILES[..]] {
        let saved = |save: fn(&str) -> String| {
            let fixture = template("");
            files.iter().for_each(|(name, text)| fixture.write(name, save(text)));
            findings(&fixture)
        };
        let clean = saved(str::to_owned);
        assert!(clean.len() >= 2, "{clean:?}");
        assert_eq!(saved(|text| text.replace('\n', "\r\n")), clean);
        assert_eq!(saved(|text| text.replace("  ", "\t")), clean);
        assert_eq!(saved(|text| text.trim_end().to_owned()), clean);
    }
}

#[test]
fn a_byte_order_mark_changes_no_result() {
    let saved = |mark: &str| {
        let fixture = template("");
        FILES[..3].iter().for_each(|(name, text)| fixture.write(name, [mark, text].concat()));
        findings(&fixture)
    };
    assert_eq!(saved("\u{feff}"), saved(""));
}

#[test]
fn another_encoding_is_named_and_what_the_file_may_declare_is_not_missed() {
    let rule = "data \"coder_script_order\" \"boot\" {\nrule {\nrun = [\"coder_script.café\"]\n\
                after = [\"coder_script.clone\"]\n}\n}\n";
    let text = "resource \"coder_script\" \"café\" { run_on_start = true }\n";
    let utf16 = "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes);
    let latin1 = text.chars().map(|character| character as u8);
    for bytes in [utf16.collect_vec(), latin1.collect_vec()] {
        let fixture = template(rule);
        fixture.write("other.tf", bytes);
        let [found] = &fixture.diagnostics()[..] else { panic!("{:?}", findings(&fixture)) };
        assert_eq!(
            (found.code, &*fixture.name_of(found.span.path())),
            (Code::SyntaxError, "other.tf")
        );
        assert!(found.message.contains("not UTF-8"), "{}", found.message);
    }
}

#[test]
fn a_byte_of_another_encoding_counts_only_where_the_engines_mind_it() {
    let findings = |name: &str, bytes: &[u8]| {
        let fixture = template("");
        fixture.write(name, bytes);
        fixture.diagnostics().iter().map(|it| format!("{} {}", it.severity, it.code)).collect_vec()
    };
    let commented = b"# Jos\xe9\x92s\n// \xe9\nlocals { a = \"${/* \xe9*/ local.b}\" }\n";
    assert_eq!(findings("other.tf", commented), ["error undeclared-reference"]);
    assert_eq!(findings("other.tf", b"# \xe9\nlocals { a = \"\xe9\" }"), ["error syntax-error"]);
    assert_eq!(findings("a.tf.json", b"{\"locals\": {\"a\": \"\xe9\"}}"), ["warning syntax-error"]);
}

#[test]
fn the_blocks_after_an_unclosed_string_still_count() {
    check(
        r#"
        resource "coder_script" "first" {
          display_name = "First
          #              ^^^^^^ error: syntax-error
          run_on_start = true
        }
        data "coder_script_order" "boot" {
          rule {
            run   = ["coder_script.first"]
            after = ["coder_script.clone[0]"]
            #         ^^^^^^^^^^^^^^^^^^^^^ error: unknown-instance
          }
        }
        "#,
    );
}

#[test]
fn a_hidden_file_is_told_what_hides_it_and_declares_nothing() {
    check(
        r#"
        resource "coder_script" "old" { run_on_start = true }
        #<- hint: hidden-file: `main.tofu`
        #- main.tofu
        data "coder_script_order" "boot" {
          rule {
            run   = ["coder_script.old"]
            #         ^^^^^^^^^^^^^^^^ error: unknown-script
            after = ["coder_script.clone"]
          }
        }
        "#,
    );
}
