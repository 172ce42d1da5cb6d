//! Faults in the text that a script renders to, shown where that text is written.
//!
//! They pass the push and fail in a workspace, whose shell is not known for sure, so all are
//! warnings. Nothing is said of a place that an unknown part touches, nor of a downloaded module's
//! own text.

mod background;
pub(in crate::diagnostics) mod cloud_config;
pub(in crate::diagnostics) mod launch;
mod lines;
pub(in crate::diagnostics) mod races;
pub(in crate::diagnostics) mod shellcheck;
#[cfg(test)]
mod tests;
mod words;

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::{
    build::{MAX_ALIKE, NodeId},
    coder::{Build, Root, ScriptLanguage, ScriptText, ScriptView},
    diagnostics::{Code, Edit, Fault, Fix, Report, Severity, UncheckedKind},
    eval::{PieceKind, Rendering},
    model::Declaration,
    shell::{self, Shebang, ShellDialect, Unparsed},
    text::Span,
};

pub(in crate::diagnostics) fn check(build: &Build<'_>, report: &mut Report<'_>) {
    let mut faults = Vec::new();
    each_text(build, &|node, it| report.is_about(node, it), &mut |text| {
        faults.extend(text.faults())
    });
    let faults = faults.into_iter().unique_by(|it| (it.code, it.span.clone()));
    faults.for_each(|it| report.add_in_own_text(it));
}

/// Visits each script that has some of the user's text in it, and each such script that one holds
/// in Base64.
fn each_text(
    build: &Build<'_>,
    is_wanted: &dyn Fn(NodeId, &Declaration) -> bool,
    visit: &mut dyn FnMut(&Text<'_>),
) {
    let scripts = if build.root.is_for_coder() { build.scripts(is_wanted) } else { Vec::new() };
    if scripts.is_empty() {
        return;
    }
    let systems = build.agent_systems();
    let mut seen = FxHashMap::<Span, Vec<String>>::default();
    for view in &scripts {
        let alike = seen.entry(view.block.span.clone()).or_default();
        let Some(script) = view.text().filter(|_| alike.len() < MAX_ALIKE) else { continue };
        let rendering = &script.rendering;
        if alike.contains(&rendering.text) && !build.root.tree[view.block.node()].is_downloaded {
            continue;
        }
        alike.push(rendering.text.clone());
        let is_windows = systems.is_windows(view);
        let language = ScriptLanguage::of_script(rendering, is_windows);
        let is_windows = is_windows == Some(true);
        let mut pending =
            vec![Text { root: build.root, view, script: &script, rendering, language, is_windows }];
        while let Some(text) = pending.pop() {
            pending.extend(text.rendering.encoded().map(|(_, rendering)| {
                // Without a shebang it may be any data.
                let language = Shebang::of(&rendering.text)
                    .map_or(ScriptLanguage::Other, ScriptLanguage::of_shebang);
                Text { rendering, language, ..text }
            }));
            if text.has_own_code() {
                visit(&text);
            }
        }
    }
}

/// A script, or a text that it holds in Base64.
#[derive(Clone, Copy)]
struct Text<'a> {
    root: &'a Root,
    view: &'a ScriptView<'a>,
    script: &'a ScriptText,
    rendering: &'a Rendering,
    language: ScriptLanguage,
    is_windows: bool,
}

impl Text<'_> {
    fn dialect(&self) -> Option<ShellDialect> {
        match self.language {
            ScriptLanguage::Shell(dialect) => Some(dialect),
            _ => None,
        }
    }

    fn faults(&self) -> Vec<Fault> {
        if let Some(fault) = lines::carriage_return(self) {
            return vec![fault];
        }
        let mut faults = Vec::from_iter(lines::interpreter(self).or_else(|| lines::shebang(self)));
        let text = &self.rendering.text;
        match self.dialect().filter(|_| !text.contains('\r')).map(|_| shell::parse(text)) {
            Some(Ok(program)) => {
                faults.extend(words::faults(self, &program));
                faults.extend(background::faults(self, &program));
                let why = "the parser cannot read the inside of one of its substitutions";
                faults.extend(program.has_unread_word.then(|| self.unchecked(why)));
            }
            Some(Err(unparsed)) => faults.extend(self.syntax_fault(unparsed)),
            None => faults.extend(self.unknown_language()),
        }
        faults
    }

    fn unknown_language(&self) -> Option<Fault> {
        let why = match self.language {
            // The caller gives the agent and the inputs, and the script is read there.
            _ if self.root.role.has_unknown_caller() => return None,
            ScriptLanguage::Shell(_) | ScriptLanguage::Other => return None,
            ScriptLanguage::UnknownShebang => "an unknown part at its start may name any language",
            ScriptLanguage::UnknownSystem => "it has no shebang, and its agent's `os` is unknown",
        };
        // A text that is unknown as a whole has nothing to check.
        let Rendering { pieces, text, .. } = self.rendering;
        let mut known = pieces.iter().filter(|it| !it.is_hole());
        let remedy = "if it is for a shell, start it with a shebang such as `#!/bin/bash`";
        (known.any(|it| !text[it.range.clone()].trim().is_empty()))
            .then(|| self.unchecked(why).remedy(remedy))
    }

    fn syntax_fault(&self, unparsed: Unparsed) -> Option<Fault> {
        match unparsed {
            Unparsed::Beyond => {
                Some(self.unchecked("it is too large or has syntax that the parser lacks"))
            }
            _ if may_hide_code(self.rendering) => {
                Some(self.unchecked("it parses only if an unknown part opens or closes something"))
            }
            Unparsed::Syntax { range, message } => self.fault(
                Code::ScriptSyntax,
                &range,
                format!("the shell refuses the script: {message}"),
            ),
            Unparsed::UnclosedHeredoc(range) => {
                let problem = "nothing closes this heredoc, so the shell takes the rest of the script for its text";
                let remedy = "end it with its marker alone on a line that is not indented in the rendered script";
                Some(self.fault(Code::UnclosedHeredoc, &range, problem)?.remedy(remedy))
            }
        }
    }

    fn unchecked(&self, why: &str) -> Fault {
        let block = &self.view.block;
        let call = self.root.tree.nearest_own_call(block.node());
        let problem = format!("the script is unchecked, since {why}");
        let notice = Fault::at(Code::ScriptSyntax, call.as_ref().unwrap_or(&block.span), problem);
        notice.at_most(Severity::Hint).leaving_unchecked(UncheckedKind::Script)
    }

    fn is_encoded(&self) -> bool {
        !std::ptr::eq(self.rendering, &self.script.rendering)
    }

    /// A plain word that the user passes into a downloaded module's script is not worth a parse.
    fn has_own_code(&self) -> bool {
        let tree = &self.root.tree;
        !tree[self.view.block.node()].is_downloaded
            || self.rendering.pieces.iter().any(|piece| {
                matches!(&piece.kind, PieceKind::Written { span, .. }
                    if self.rendering.text[piece.range.clone()].contains(['\n', '$', '&', '"', '\'', '(', '`'])
                        && tree.is_own(span))
            })
    }

    fn is_known(&self, range: &Range<usize>) -> bool {
        !self.rendering.pieces_in(range).iter().any(|it| it.is_hole())
    }

    /// Returns `None` if the place is not in the user's own files.
    fn fault(&self, code: Code, range: &Range<usize>, problem: impl Into<String>) -> Option<Fault> {
        let tree = &self.root.tree;
        let span = self.rendering.places(range).into_iter().next().filter(|it| tree.is_own(it))?;
        let ScriptText { argument, .. } = self.script;
        let fault = Fault::at(code, &span, problem)
            .assuming(argument.basis())
            .assuming(&self.view.block.basis);
        Some(match argument.span.contains(&span) {
            true => fault,
            false => {
                let script =
                    argument.attribute.as_ref().map_or(argument.span.clone(), |it| it.name_span());
                fault.pointing(self.view.block.node(), &script, "it is part of this script")
            }
        })
    }

    /// A fix that rewrites a part of the text, if that is written just as it is rendered.
    fn rewrite(&self, range: &Range<usize>, text: String) -> Option<Fix> {
        let span = self
            .rendering
            .written(range)
            .filter(|it| it.text() == &self.rendering.text[range.clone()])?;
        Some(Fix::suggestion(format!("Change to `{text}`"), vec![Edit { span, text }]))
    }
}

/// Whether an unknown part stands where a command could, and so may open or close anything.
fn may_hide_code(rendering: &Rendering) -> bool {
    rendering.pieces.iter().any(|piece| match piece.kind {
        PieceKind::Hole { is_directive, .. } => {
            is_directive || shell::starts_command(&rendering.text[..piece.range.start])
        }
        _ => false,
    })
}
