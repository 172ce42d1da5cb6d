//! GitHub Actions' workflow commands. Escaping keeps a file's text from issuing one of its own.

use super::Place;
use crate::{
    diagnostics::{Diagnostic, Severity},
    text::printable,
};

pub(super) fn annotation(diagnostic: &Diagnostic) -> String {
    let command = match diagnostic.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Information | Severity::Hint => "notice",
    };
    let Place { file, start, end } = Place::from(&diagnostic.span);
    let file = data(&file).replace(':', "%3A").replace(',', "%2C");
    let columns = match start.line == end.line {
        true => format!(",col={},endColumn={}", start.column, end.column),
        false => String::new(),
    };
    let (code, message) = (diagnostic.code, data(&diagnostic.message));
    format!(
        "::{command} file={file},line={},endLine={}{columns},title={code}::{message}\n",
        start.line, end.line
    )
}

fn data(text: &str) -> String {
    printable(text).replace('%', "%25").replace('\n', "%0A")
}
