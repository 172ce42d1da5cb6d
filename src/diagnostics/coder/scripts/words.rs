//! Words that the shell reads differently from what the author meant.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;
use rustc_hash::FxHashSet;

use super::Text;
use crate::{
    diagnostics::{Code, Fault},
    eval::PieceKind,
    model::{Name, Target, is_configuration},
    shell::{Oddity, Program, ShellDialect},
    syntax::{ExprKind, parse_expression},
    text::NAME_CHARACTER,
};

pub(super) fn faults(text: &Text<'_>, program: &Program) -> Vec<Fault> {
    let oddities = program.oddities.iter().filter(|(range, _)| text.is_known(range));
    let typos = program.oddities.iter().filter(|(_, it)| *it == Oddity::RedirectToFileOne);
    let in_typos: FxHashSet<_> = typos.flat_map(|(range, _)| range.clone()).collect();
    let is_typo = |range: &Range<usize>| in_typos.contains(&range.start);
    let mut has_shown_bash = false;
    let faults = oddities.filter_map(|(range, oddity)| match oddity {
        Oddity::ProcessIdBeforeName => double_dollar(text, range),
        Oddity::RedirectToFileOne => {
            let fault =
                text.fault(Code::MisspeltRedirection, range, "this writes to a file named `1`")?;
            let fix = text.rewrite(range, "2>&1".to_owned()).map(|it| it.certain_if(true));
            Some(fault.remedy("write `2>&1`").fixed_by(fix))
        }
        Oddity::OwnFileName if text.is_encoded() => None,
        Oddity::OwnFileName => {
            let problem = "Coder's agent passes the script as text and not as a file, so `BASH_SOURCE` names no file";
            Some(text.fault(Code::EmptyBashSource, range, problem)?.remedy("write the path out"))
        }
        // One change of the shebang fixes them all.
        Oddity::BashOnly(name)
            if text.dialect() == Some(ShellDialect::Posix) && !has_shown_bash && !is_typo(range) =>
        {
            bash_only(text, range, name).inspect(|_| has_shown_bash = true)
        }
        Oddity::BashOnly(_) => None,
    });
    faults.chain(program.words.iter().filter_map(|word| reference(text, word))).collect()
}

fn double_dollar(text: &Text<'_>, range: &Range<usize>) -> Option<Fault> {
    let single = &text.rendering.text[range.start + 1..range.end];
    let problem =
        "`$$` is an escape only before `{`, so the shell reads this one as its process id";
    let fault = text.fault(Code::DoubleDollar, range, problem)?;
    Some(fault.remedy(format!("write `{single}`")).fixed_by(text.rewrite(range, single.to_owned())))
}

fn bash_only(text: &Text<'_>, range: &Range<usize>, name: &str) -> Option<Fault> {
    let shebang = crate::shell::Shebang::of(&text.rendering.text)?;
    let problem = format!("{name} needs bash, and the shebang asks for `{}`", shebang.program);
    let fault = text.fault(Code::BashUnderSh, range, problem)?;
    let is_bare = text.rendering.text[shebang.range.clone()].ends_with(shebang.program);
    let is_own =
        text.rendering.written(&shebang.range).is_some_and(|it| text.root.tree.is_own(&it));
    Some(match text.rewrite(&shebang.range, "#!/usr/bin/env bash".to_owned()) {
        Some(fix) if is_own && is_bare => {
            fault.remedy("start the script with `#!/usr/bin/env bash`").fixed_by([fix])
        }
        _ => fault.remedy("write it as POSIX does"),
    })
}

/// A word with spaces in it is taken for prose, which may well name a variable.
fn reference(text: &Text<'_>, word: &Range<usize>) -> Option<Fault> {
    static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(?:^|[="'/:@(])(\$?\{?((?:var|local|data|module|coder_\w+)(?:\.[A-Za-z_][\w-]*|\[\d+\])+)\}?)"#;
        Regex::new(&pattern.replace(r"\w", NAME_CHARACTER)).expect("the pattern is valid")
    });
    let written = &text.rendering.text[word.clone()];
    // Most templates never need the pattern compiled.
    let may_match = written.contains('.')
        && !written.contains(' ')
        && ["var.", "local.", "data.", "module.", "coder_"].iter().any(|it| written.contains(it));
    let found = may_match.then(|| REFERENCE.captures(written))??;
    let (whole, name) = (found.get(1)?, found.get(2)?.as_str());
    let range = word.start + whole.start()..word.start + whole.end();
    let [piece] = text.rendering.pieces_in(&range) else { return None };
    let PieceKind::Written { span, .. } = &piece.kind else { return None };
    let ExprKind::Variable { root, steps } = parse_expression(name).0.kind else { return None };
    let (Target::Declared(target), length) = Target::of(&root, &steps) else { return None };
    text.root.tree.owner_of(span.path())?.module.get(&target)?;
    // `./local.env` is a file, and `module.a` or `coder_app.b` alone an address for the engine.
    let is_file_name = matches!(target, Name::Local(_)) && written[..whole.start()].ends_with('/');
    if is_file_name || target.has_instances() && length == steps.len() {
        return None;
    }
    let fault = text.fault(
        Code::UninterpolatedReference,
        &range,
        format!("the shell gets `{name}` as plain text"),
    )?;
    if !is_configuration(span.path()) {
        return Some(fault.remedy("pass its value to `templatefile`, and use that variable"));
    }
    let is_balanced = whole.as_str().contains('{') == whole.as_str().contains('}');
    let interpolated = format!("${{{name}}}");
    Some(
        fault
            .remedy(format!("write `{interpolated}`"))
            .fixed_by(text.rewrite(&range, interpolated).filter(|_| is_balanced)),
    )
}
