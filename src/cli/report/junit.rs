//! JUnit's XML: a suite for each file, and a case for each finding.

use std::{collections::BTreeMap, io};

use quick_xml::{
    Writer,
    events::{BytesDecl, BytesText, Event},
};

use super::{Place, concise, unchecked_message};
use crate::{
    diagnostics::{Diagnostic, Severity, Unchecked},
    text::{Span, printable},
};

struct Case {
    name: String,
    outcome: Outcome,
}

enum Outcome {
    Failure {
        message: String,
        details: String,
    },
    /// A finding that does not fail the run.
    Remark(String),
    Skipped(String),
    Passed,
}

pub(super) fn render(
    diagnostics: &[&Diagnostic],
    unchecked: &[Unchecked],
    threshold: Severity,
) -> String {
    let mut suites: BTreeMap<String, Vec<Case>> = BTreeMap::new();
    let mut add = |kind: &str, span: &Span, outcome| {
        let Place { file, start, .. } = Place::from(span);
        let name = format!("{kind} at {}:{}", start.line, start.column);
        suites.entry(file).or_default().push(Case { name, outcome });
    };
    for it in diagnostics {
        let outcome = match it.severity >= threshold {
            true => Outcome::Failure { message: it.message.clone(), details: concise(it) },
            false => Outcome::Remark(concise(it)),
        };
        add(it.code.name(), &it.span, outcome);
    }
    for it in unchecked {
        add("unchecked", &it.span, Outcome::Skipped(unchecked_message(it)));
    }
    // Jenkins takes a report with no case for a failure.
    if suites.is_empty() {
        suites.insert(
            "coder-ls".into(),
            vec![Case { name: "no findings".into(), outcome: Outcome::Passed }],
        );
    }
    let mut writer = Writer::new_with_indent(Vec::new(), ' ', 2);
    write_report(&mut writer, &suites).expect("it writes to memory");
    String::from_utf8(writer.into_inner()).expect("it was given text") + "\n"
}

fn write_report(
    writer: &mut Writer<Vec<u8>>,
    suites: &BTreeMap<String, Vec<Case>>,
) -> io::Result<()> {
    writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let report = writer.create_element("testsuites").with_attribute(("name", "coder-ls"));
    report.write_inner_content(|writer| {
        suites.iter().try_for_each(|(file, cases)| write_suite(writer, &legal(file), cases))
    })?;
    Ok(())
}

fn write_suite(writer: &mut Writer<Vec<u8>>, file: &str, cases: &[Case]) -> io::Result<()> {
    let count = |is_counted: fn(&Outcome) -> bool| {
        cases.iter().filter(|it| is_counted(&it.outcome)).count().to_string()
    };
    let suite = writer.create_element("testsuite").with_attributes([
        ("name", file),
        ("tests", &count(|_| true)),
        ("failures", &count(|it| matches!(it, Outcome::Failure { .. }))),
        ("errors", "0"),
        ("skipped", &count(|it| matches!(it, Outcome::Skipped(_)))),
    ]);
    suite.write_inner_content(|writer| {
        cases.iter().try_for_each(|it| write_case(writer, file, it))
    })?;
    Ok(())
}

fn write_case(
    writer: &mut Writer<Vec<u8>>,
    file: &str,
    Case { name, outcome }: &Case,
) -> io::Result<()> {
    let case =
        writer.create_element("testcase").with_attributes([("name", &**name), ("classname", file)]);
    let (element, message, text) = match outcome {
        Outcome::Failure { message, details } => ("failure", Some(message), details),
        Outcome::Remark(text) => ("system-out", None, text),
        Outcome::Skipped(message) => ("skipped", Some(message), message),
        Outcome::Passed => return case.write_empty().map(drop),
    };
    case.write_inner_content(|writer| {
        let message = message.map(|it| legal(it));
        let element = writer
            .create_element(element)
            .with_attributes(message.as_deref().map(|it| ("message", it)));
        element.write_text_content(BytesText::new(&legal(text))).map(drop)
    })?;
    Ok(())
}

/// XML has no escape for control characters, nor for the last two of the basic plane.
fn legal(text: &str) -> String {
    printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
