//! Faults of a script's first line, and of its line ends.

use super::Text;
use crate::{
    diagnostics::{Code, Fault, Severity},
    shell::Shebang,
};

/// Only the first carriage return is reported, since one editor setting causes them all.
pub(super) fn carriage_return(text: &Text<'_>) -> Option<Fault> {
    text.dialect().filter(|_| !text.is_windows)?;
    let script = &text.rendering.text;
    // The agent trims the shebang's carriage return, and one in a comment does no harm.
    let is_harmless = |line: &str| line.trim_start().starts_with('#') && !text.is_encoded();
    let problem =
        "this line reaches the shell with a carriage return, which becomes part of its last word";
    let mut end = 0;
    let fault = script.split_inclusive('\n').find_map(|line| {
        end += line.len();
        let content = line.strip_suffix("\r\n").filter(|it| !is_harmless(it))?;
        // An editor cannot mark a line end, so the character before it is marked too.
        let start = end - 2 - content.chars().last().map_or(0, char::len_utf8);
        let is_own = text.fault(Code::CarriageReturn, &(end - 2..end - 1), "").is_some();
        text.fault(Code::CarriageReturn, &(start..end - 1), problem).filter(|_| is_own)
    });
    Some(fault?.remedy("save the file with LF line ends"))
}

pub(super) fn shebang(text: &Text<'_>) -> Option<Fault> {
    let script = &text.rendering.text;
    let is_preamble = |line: &&str| {
        let line = line.trim_start_matches('\u{feff}').trim();
        line.is_empty() || line.starts_with('#') && !line.starts_with("#!")
    };
    let skipped: usize = script.split_inclusive('\n').take_while(is_preamble).map(str::len).sum();
    let skipped = script.len() - script[skipped..].trim_start_matches('\u{feff}').len();
    let shebang = Shebang::of(&script[skipped..])?;
    let range = skipped + shebang.range.start..skipped + shebang.range.end;
    let fault = |problem: &str| {
        text.fault(Code::MisplacedShebang, &range, problem).filter(|_| text.is_known(&range))
    };
    let before = &script[..range.start];
    let unindent = "start the heredoc with `<<-`, and indent no line less than this one";
    if before.is_empty() {
        None
    } else if before.starts_with('\u{feff}') {
        Some(
            fault("a byte order mark comes before the shebang, so it does not count")?
                .remedy("save the file without one"),
        )
    } else if !before.trim().is_empty() {
        Some(fault("a shebang counts only on the first line")?.remedy("move it above the comment"))
    } else if text.is_encoded() {
        Some(fault("the shebang is not at the very start, so it does not count when this text is run as a file")?.remedy(unindent))
    } else {
        let problem = "the shebang is not at the very start; Coder's agent forgives that, and nothing else does";
        Some(fault(problem)?.remedy(unindent).at_most(Severity::Hint))
    }
}

/// The agent runs the shebang's words, then `-c`, then the script's text.
pub(super) fn interpreter(text: &Text<'_>) -> Option<Fault> {
    const WITHOUT_C: [&str; 14] = [
        "Rscript", "awk", "bun", "deno", "gawk", "lua", "node", "nodejs", "perl", "php", "ruby",
        "tclsh", "ts-node", "tsx",
    ];

    let script = &text.rendering.text;
    let shebang =
        Shebang::of(script).filter(|it| !text.is_encoded() && text.is_known(&it.range))?;
    let (program, mut words) = (shebang.program, script[shebang.range.clone()].split_whitespace());
    let name = program.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.');
    // A program on the shebang's own line can pick the text up.
    let has_program = words.clone().any(|it| matches!(it, "-e" | "-E" | "-r" | "--eval"));
    let (why, remedy) = if WITHOUT_C.contains(&name) && !has_program {
        (
            format!("which `{program}` does not take as a program"),
            format!("start `{program}` from a shell script, with the program in a heredoc"),
        )
    } else {
        let end =
            words.next_back().filter(|it| text.dialect().is_some() && matches!(*it, "-" | "--"))?;
        (format!("and after `{end}` the shell takes `-c` for a file"), format!("remove `{end}`"))
    };
    let problem = format!("Coder's agent passes the script as `-c TEXT`, {why}");
    Some(text.fault(Code::UnusableShebang, &shebang.range, problem)?.remedy(remedy))
}
