//! How the user overrides findings: by code in the settings, and by place in a comment.
//!
//! `# coder-ls-ignore: CODE, CODE` covers its own line or, on a line of its own, the next argument
//! or block. A reason may follow after `--`.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde::Deserialize;

use super::{Code, Diagnostic, Fault, Report, Severity, Trait, UncheckedKind};
use crate::{
    build::NodeId,
    coder::Root,
    model::File,
    syntax::Body,
    text::{Span, TextRange, TextSize},
};

const MARKER: &str = "coder-ls-ignore";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Rating {
    Off,
    Hint,
    Information,
    Warning,
    Error,
    /// This undoes the rating of weaker settings.
    Default,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
pub(crate) struct Ratings(pub(crate) BTreeMap<Code, Rating>);

impl Ratings {
    /// Applies the ratings and ignore comments, and returns each comment that hid something, with
    /// the code.
    pub(crate) fn apply(
        &self,
        root: &Root,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Vec<(Code, Span)> {
        let ignored =
            ignore_comments(root).flatten().map(|it| ((it.code, it.covered.path().to_owned()), it));
        let mut ignored = ignored.into_group_map();
        ignored.values_mut().for_each(|all| all.sort_by_key(|it| it.covered.range.start()));
        let mut used = Vec::new();
        let mut is_ignored = |diagnostic: &Diagnostic| {
            // A script's own file cannot hold an ignore comment, so one on its argument counts.
            let script = diagnostic.related.first().filter(|_| diagnostic.code.is(Trait::OfScript));
            let found =
                script.map(|it| &it.span).into_iter().chain([&diagnostic.span]).find_map(|place| {
                    let (all, start) = (
                        ignored.get(&(diagnostic.code, place.path().to_owned()))?,
                        place.range.start(),
                    );
                    let before =
                        &all[..all.partition_point(|it| it.covered.range.start() <= start)];
                    before.iter().rfind(|it| start <= it.covered.range.end())
                });
            used.extend(found.map(|it| (it.code, it.comment.clone())));
            found.is_some()
        };
        let kept = diagnostics.drain(..).filter(|it| !is_ignored(it));
        *diagnostics = kept.filter_map(|it| self.rate(it)).collect();
        used
    }

    /// Returns `None` if the diagnostic's code is switched off.
    pub(crate) fn rate(&self, diagnostic: Diagnostic) -> Option<Diagnostic> {
        let rated = self.severity(diagnostic.code, diagnostic.severity)?;
        // A script that is unchecked may be sound, so no rating makes it a fault.
        let is_unread = diagnostic.unchecked == Some(UncheckedKind::Script);
        Some(if is_unread { diagnostic } else { Diagnostic { severity: rated, ..diagnostic } })
    }

    /// Returns the user's severity for a finding whose default is `own`, or `None` if its code is
    /// switched off.
    pub(crate) fn severity(&self, code: Code, own: Severity) -> Option<Severity> {
        match self.0.get(&code) {
            None | Some(Rating::Default) => Some(own),
            Some(Rating::Off) => None,
            Some(Rating::Hint) => Some(Severity::Hint),
            Some(Rating::Information) => Some(Severity::Information),
            Some(Rating::Warning) => Some(Severity::Warning),
            Some(Rating::Error) => Some(Severity::Error),
        }
    }
}

/// Returns each code in an ignore comment that the old version lacks, with what it covers. A
/// comment that stays in the file must not hide the next change.
pub(crate) fn newly_ignored(old: &Root, new: &Root) -> Vec<(Code, Span)> {
    let key = |it: &Ignore| (it.code, it.comment.text().to_owned());
    let mut is_old = super::identity::matcher(ignore_comments(old).flatten().map(|it| key(&it)));
    let new = ignore_comments(new).flatten().filter(|it| !is_old(key(it)));
    new.map(|it| (it.code, it.covered)).collect()
}

pub(super) fn check_comments(report: &mut Report<'_>) {
    for fault in ignore_comments(report.root).filter_map(Result::err) {
        report.add(NodeId::ROOT, *fault);
    }
}

/// Reports the unused ignore comments of the root's own module. One in a called module may serve
/// another caller.
pub(crate) fn unused_ignores(root: &Root, used: &BTreeSet<(Code, Span)>) -> Vec<Diagnostic> {
    let all = root.module().files.iter().flat_map(|it| comments_of(it)).flatten();
    let unused = all.filter(|it| {
        !it.code.is(Trait::OnRequest) && !used.contains(&(it.code, it.comment.clone()))
    });
    let hint = |it: Ignore| {
        Fault::at(Code::UnusedIgnore, &it.comment, format!("this comment hides no `{}`", it.code))
            .into()
    };
    unused.filter(|_| root.module().is_flawless()).map(hint).collect()
}

/// One code of a comment.
struct Ignore {
    code: Code,
    comment: Span,
    covered: Span,
}

type Ignored = Result<Ignore, Box<Fault>>;

/// Each code that a comment names, with what it covers.
fn ignore_comments(root: &Root) -> impl Iterator<Item = Ignored> {
    let own = root.tree.distinct_nodes().filter(|node| !node.is_downloaded);
    let files = own.flat_map(|node| &node.module.files).chain(root.variable_files());
    files.flat_map(|file| comments_of(file))
}

fn comments_of(file: &File) -> impl Iterator<Item = Ignored> {
    file.parse.comments.iter().flat_map(|&comment| read_comment(file, comment))
}

fn read_comment(file: &File, comment: TextRange) -> Vec<Ignored> {
    let text = file.source.text()[comment].trim_start_matches(['#', '/', '*', ' ', '\t']);
    let Some(rest) = text.strip_prefix(MARKER) else { return Vec::new() };
    let codes = rest.trim_end_matches("*/").split(" --").next().unwrap_or_default();
    let misread = |message| {
        Box::new(
            Fault::at(Code::InvalidSetting, &file.source.span(comment), message)
                .at_most(Severity::Warning),
        )
    };
    let names = codes.split([':', ',', ' ', '\t']).filter(|name| !name.is_empty());
    let ignored: Vec<_> = names
        .map(|name| {
            Ok(Ignore {
                code: name.parse().map_err(misread)?,
                comment: file.source.span(comment),
                covered: covered(file, comment),
            })
        })
        .collect();
    if ignored.is_empty() {
        return vec![Err(misread(format!(
            "name what to ignore, as in `{MARKER}: unknown-script`"
        )))];
    }
    ignored
}

fn covered(file: &File, comment: TextRange) -> Span {
    let source = &file.source;
    let line = source.line_range(source.line_of(comment.start()));
    if !source.text()[TextRange::new(line.start(), comment.start())].trim().is_empty() {
        return source.span(line);
    }
    // Other comments, such as another tool's, may stand between this one and its subject.
    let skip_space = |from: TextSize| {
        TextSize::of(source.text()) - TextSize::of(source.text()[from.into()..].trim_start())
    };
    let mut start = skip_space(comment.end());
    while let Ok(index) = file.parse.comments.binary_search_by_key(&start, |it| it.start()) {
        start = skip_space(file.parse.comments[index].end());
    }
    source.span(
        item_at(file.body(), start).unwrap_or_else(|| source.line_range(source.line_of(start))),
    )
}

fn item_at(body: &Body, start: TextSize) -> Option<TextRange> {
    if let Ok(index) = body.attributes.binary_search_by_key(&start, |it| it.span.range.start()) {
        return Some(body.attributes[index].span.range);
    }
    let block = body.blocks.get(body.blocks.partition_point(|it| it.span.range.end() <= start));
    let block = block.filter(|it| it.span.range.contains(start))?;
    if block.span.range.start() == start {
        Some(block.span.range)
    } else {
        item_at(&block.body, start)
    }
}
