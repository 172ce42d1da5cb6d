//! ShellCheck's findings on the rendered scripts, traced back to where the text is written.

use std::ops::Range;

use serde::Deserialize;

use super::{Text, each_text};
use crate::{
    coder::Root,
    diagnostics::{Code, Diagnostic, Fault, Report, Severity},
    shell::Shebang,
    text::{ColumnUnit, LineColumn, Source},
};

/// These codes report a constant test or loop, which is constant only because a value was rendered
/// into it.
const CAUSED_BY_RENDERING: [u32; 9] = [2043, 2050, 2066, 2078, 2157, 2158, 2193, 2194, 2195];

/// This line is put before a script that has no shebang.
const DIRECTIVE: &str = "# shellcheck shell=bash\n";

#[derive(Deserialize)]
struct Output {
    comments: Vec<Finding>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Finding {
    file: String,
    line: u32,
    column: u32,
    end_line: u32,
    end_column: u32,
    level: String,
    code: u32,
    message: String,
}

/// `run` gives ShellCheck's `json1` output for the scripts, each in a file named by its index.
pub(crate) fn check(
    root: &Root,
    run: impl FnOnce(&[String]) -> Result<Vec<u8>, String>,
) -> Result<Vec<Diagnostic>, String> {
    let (build, mut inputs) = (root.evaluate(), Vec::new());
    each_text(&build, &|_, _| true, &mut |text| inputs.extend(input(text)));
    if inputs.is_empty() {
        return Ok(Vec::new());
    }
    let output: Output = serde_json::from_slice(&run(&inputs)?)
        .map_err(|error| format!("the output of `shellcheck` cannot be read: {error}"))?;
    let (mut report, mut inputs) = (Report::new(root), inputs.into_iter().enumerate());
    each_text(&build, &|_, _| true, &mut |text| {
        let Some((index, input)) = input(text).and_then(|_| inputs.next()) else { return };
        let (name, input) = (index.to_string(), Source::new("", input));
        for finding in output.comments.iter().filter(|it| it.file == name) {
            fault(text, &input, finding).into_iter().for_each(|it| report.add_in_own_text(it));
        }
    });
    Ok(report.finish())
}

/// Returns ShellCheck's input, which ends as the rendered text does, or `None` for a script whose
/// first fault would hide all others.
fn input(text: &Text<'_>) -> Option<String> {
    let script = &text.rendering.text;
    let is_broken = |it: &Fault| {
        matches!(it.code, Code::CarriageReturn | Code::ScriptSyntax) && it.unchecked.is_none()
    };
    text.dialect().filter(|_| !text.faults().iter().any(is_broken))?;
    Some(match Shebang::of(script) {
        Some(shebang) => script[shebang.range.start..].to_owned(),
        None => [DIRECTIVE, script].concat(),
    })
}

fn fault(text: &Text<'_>, input: &Source, finding: &Finding) -> Option<Fault> {
    let offset = |line: u32, column: u32| {
        let place = LineColumn { line: line.saturating_sub(1), column: column.saturating_sub(1) };
        let from_end = input.text().len() - usize::from(input.offset(place, ColumnUnit::Character));
        text.rendering.text.len().checked_sub(from_end)
    };
    let start = offset(finding.line, finding.column)?;
    let end = offset(finding.end_line, finding.end_column)?
        .max(text.rendering.text.ceil_char_boundary(start + 1));
    let range: Range<usize> = start..end;
    // Syntax, and whether a variable is set or used, depend on all of the script.
    let needs_whole =
        finding.code < 2000 || matches!(finding.code, 2034 | 2153 | 2154 | 2317 | 2329);
    if CAUSED_BY_RENDERING.contains(&finding.code)
        || !text.is_known(&range)
        || needs_whole && super::may_hide_code(text.rendering)
    {
        return None;
    }
    let severity = match finding.level.as_str() {
        "error" | "warning" => Severity::Warning,
        "info" => Severity::Information,
        _ => Severity::Hint,
    };
    let message = format!("SC{}: {}", finding.code, finding.message.trim_end_matches('.'));
    Some(text.fault(Code::ShellCheck, &range, message)?.at_most(severity))
}
