//! Reads the `coder exp sync` commands of a rendered script.

use std::{collections::BTreeSet, ops::Range, sync::LazyLock};

use itertools::Itertools;
use regex::Regex;
use smol_str::SmolStr;

use crate::{
    certainty::{Known, Reason, Unknown},
    eval::{PieceKind, Rendering},
    shell::flow::{self, Event, Provenance, Reach, Survey, Traced},
    text::Span,
};

/// The default timeout of `coder exp sync start`.
const DEFAULT_TIMEOUT: &str = "5m";

static MENTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)\bexp[\s\\]+sync\b(?:[ \t]+(\w+))?").expect("the pattern is valid")
});

#[derive(Debug)]
pub(crate) struct Step {
    pub(crate) action: Action,
    /// This is false if the step is under a condition that only the running script can decide.
    pub(crate) is_certain: bool,
    pub(crate) is_background: bool,
    /// The word after `sync`.
    pub(crate) span: Span,
}

#[derive(Debug)]
pub(crate) enum Action {
    Want {
        unit: UnitName,
        needs: Vec<UnitName>,
    },
    Start {
        unit: UnitName,
        timeout: Option<SmolStr>,
    },
    Complete {
        unit: UnitName,
    },
    /// Code that is unknown, and so may do any of the above.
    Unknown(Unknown),
    /// The script ends here, or may.
    End,
}

#[derive(Debug, Clone)]
pub(crate) struct UnitName {
    pub(crate) text: Known<SmolStr>,
    /// The name's place in the command if that is known, and otherwise the nearest known place.
    pub(crate) span: Span,
    /// Where the name is spelt out.
    pub(crate) literal: Option<Span>,
}

impl UnitName {
    pub(crate) fn is(&self, name: &str) -> bool {
        self.text.as_deref() == Ok(name)
    }
}

impl Step {
    pub(crate) fn names(&self) -> impl Iterator<Item = &UnitName> {
        let (unit, needs) = match &self.action {
            Action::Want { unit, needs } => (Some(unit), &needs[..]),
            Action::Start { unit, .. } | Action::Complete { unit } => (Some(unit), &[][..]),
            Action::Unknown(_) | Action::End => (None, &[][..]),
        };
        unit.into_iter().chain(needs)
    }
}

pub(super) fn mentions_sync(script: &Rendering) -> bool {
    // Most templates never need the pattern compiled.
    script.text.contains("sync") && MENTION.is_match(&script.text)
        || script.encoded().any(|(_, inner)| mentions_sync(inner))
}

/// Returns a script's steps in the order in which they run. The last is an [`Action::End`]. `at` is
/// the script's place.
pub(super) fn read(script: &Rendering, at: &Span) -> Vec<Step> {
    let texts = script.with_encoded();
    let survey = Survey {
        texts: &texts.iter().map(|(text, encoded)| (&*text.text, *encoded)).collect_vec(),
        program: "coder",
        is_sought: |words| arguments(words).is_some() || Rendering::has_hole(&words[0].text),
        has_hole: Rendering::has_hole,
    };
    let (reader, events) = (StepReader { texts: &texts, at }, flow::follow(&survey));
    let followed = events.iter().filter_map(|event| match event {
        Event::Sought { words, .. } => arguments(words).map(|_| words[2].origins()),
        Event::End => None,
    });
    let unread = reader.unread(&followed.flatten().map(|it| (it.text, it.range.start)).collect());
    unread.into_iter().chain(events.iter().filter_map(|it| reader.step(it))).collect()
}

/// Returns the words after `coder exp sync`, if that is the command.
fn arguments(words: &[Traced]) -> Option<&[Traced]> {
    let [program, exp, sync, rest @ ..] = words else { return None };
    let may_be_coder = program.text.rsplit('/').next()?.starts_with("coder")
        || program.rests_on_shell()
        || Rendering::has_hole(&program.text);
    (may_be_coder && exp.text == "exp" && sync.text == "sync").then_some(rest)
}

struct StepReader<'a> {
    texts: &'a [(&'a Rendering, &'a str)],
    at: &'a Span,
}

impl StepReader<'_> {
    fn step(&self, event: &Event) -> Option<Step> {
        let (words, reach, is_background) = match event {
            Event::Sought { reach: Reach::Never, .. } => return None,
            Event::Sought { words, reach, is_background } => (words, *reach, *is_background),
            Event::End => return Some(aside(Action::End, self.at.clone())),
        };
        let Some(arguments) = arguments(words) else { return self.unknown_code(&words[0]) };
        let (operands, timeout) = self.without_flags(arguments);
        let (verb, names) = operands.split_first()?;
        let span = self.places(verb).swap_remove(0);
        let mut names = names.iter().map(|it| self.name(it, &span));
        let action = match self.text(verb, &span).as_deref() {
            Ok("want") => Action::Want { unit: names.next()?, needs: names.collect() },
            Ok("start") => Action::Start { unit: names.next()?, timeout },
            Ok("complete") => Action::Complete { unit: names.next()? },
            Ok(_) => return None,
            Err(cause) => Action::Unknown(cause.clone()),
        };
        Some(Step { action, is_certain: reach == Reach::Certain, is_background, span })
    }

    /// Returns the operands, and the timeout if it is known.
    fn without_flags<'w>(&self, words: &'w [Traced]) -> (Vec<&'w Traced>, Option<SmolStr>) {
        let (mut operands, mut timeout) = (Vec::new(), Some(DEFAULT_TIMEOUT.into()));
        let mut words = words.iter();
        while let Some(word) = words.next() {
            let (flag, value) = match word.text.split_once('=') {
                Some((flag, value)) => (flag, Some(value)),
                None if matches!(&*word.text, "--timeout" | "--socket-path") => {
                    (&*word.text, words.next().map(|it| &*it.text))
                }
                None => (&*word.text, None),
            };
            if flag == "--timeout" {
                let is_duration = |it: &&str| it.bytes().all(|c| b"0123456789.hms".contains(&c));
                timeout = value.filter(is_duration).map(SmolStr::new);
            } else if !flag.starts_with('-') {
                operands.push(word);
            }
        }
        (operands, timeout)
    }

    /// Returns a step if a command's whole name is one unknown part, which can be any number of
    /// commands.
    fn unknown_code(&self, word: &Traced) -> Option<Step> {
        let Provenance { text, range } = word.origins().exactly_one().ok()?;
        let [piece] = self.texts[*text].0.pieces_in(range) else { return None };
        let PieceKind::Hole { cause, .. } = &piece.kind else { return None };
        Some(aside(Action::Unknown(cause.clone()), self.places(word).swap_remove(0)))
    }

    /// Finds the sync commands that are in the text but that `shell::flow` did not see as code.
    /// `followed` has the text and the offset of those that it saw.
    fn unread(&self, followed: &BTreeSet<(usize, usize)>) -> Vec<Step> {
        let mut steps = Vec::new();
        for (index, (rendering, _)) in self.texts.iter().enumerate() {
            for found in MENTION.captures_iter(&rendering.text) {
                let range = found.get_match().range();
                let line = rendering.text[..range.start].rsplit('\n').next().unwrap_or_default();
                let mut inside = followed.range((index, range.start)..(index, range.end));
                if !matches!(found.get(1).map(|it| it.as_str()), Some("ping" | "status" | "list"))
                    && !line.trim_start().starts_with('#')
                    && !line.contains(" # ")
                    && inside.next().is_none()
                {
                    let span = rendering.places(&range).swap_remove(0);
                    let reason =
                        Reason::AtRunTime("stands where coder-ls cannot follow the script");
                    let cause = Unknown::new(reason, "coder exp sync", Some(span.clone()));
                    steps.push(aside(Action::Unknown(cause), span));
                }
            }
        }
        steps
    }

    fn name(&self, word: &Traced, verb: &Span) -> UnitName {
        let line = |it: &Span| it.source.line_of(it.range.start());
        let places = self.places(word);
        let beside = places.iter().find(|it| it.path() == verb.path() && line(it) == line(verb));
        let span = beside.unwrap_or(if word.rests_on_shell() { verb } else { &places[0] }).clone();
        let literal = self.origin(word).and_then(|(text, range)| text.written(&range));
        let literal = literal.filter(|it| it.text() == word.text);
        UnitName { text: self.text(word, &span), span, literal }
    }

    fn text(&self, word: &Traced, at: &Span) -> Known<SmolStr> {
        let pieces = word.origins().flat_map(|it| self.texts[it.text].0.pieces_in(&it.range));
        for piece in pieces {
            if let PieceKind::Hole { cause, .. } = &piece.kind {
                return Err(cause.clone());
            }
        }
        if word.rests_on_shell() || word.text.contains(['*', '?', '{']) {
            let reason = Reason::AtRunTime("gets a word that only the running script knows");
            return Err(Unknown::new(reason, "coder exp sync", Some(at.clone())));
        }
        Ok(SmolStr::new(&word.text))
    }

    fn origin(&self, word: &Traced) -> Option<(&Rendering, Range<usize>)> {
        let Provenance { text, range } = word.origins().next()?;
        Some((self.texts[*text].0, range.clone()))
    }

    /// Returns at least one place.
    fn places(&self, word: &Traced) -> Vec<Span> {
        self.origin(word).map_or_else(|| vec![self.at.clone()], |(text, range)| text.places(&range))
    }
}

/// Makes a step that is not a command of the script.
fn aside(action: Action, span: Span) -> Step {
    Step { action, is_certain: false, is_background: false, span }
}
