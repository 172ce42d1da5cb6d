//! A string that knows which parts of the script its characters come from.

use std::{hash::BuildHasher, ops::Range};

use rustc_hash::FxBuildHasher;

/// This starts the word that stands for what only a running shell knows.
const UNKNOWN: char = '\u{e000}';

#[derive(Debug, Clone, Default)]
pub(crate) struct Traced {
    pub(crate) text: String,
    /// The origin of each part, with its offset in `text`.
    origins: Vec<(usize, Provenance)>,
}

/// A range in one of the flow's texts.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Provenance {
    pub(crate) text: usize,
    pub(crate) range: Range<usize>,
}

impl Traced {
    pub(super) fn whole(index: usize, text: &str) -> Traced {
        let origin = Provenance { text: index, range: 0..text.len() };
        Traced { text: text.to_owned(), origins: vec![(0, origin)] }
    }

    /// Returns the same word for the same `identity`, so that a path under `$HOME` is recognised
    /// again.
    pub(super) fn unknown(identity: impl std::hash::Hash) -> Traced {
        let text = format!("{UNKNOWN}{:x}", FxBuildHasher.hash_one(identity));
        Traced { text, origins: Vec::new() }
    }

    pub(super) fn joined(words: &[Traced]) -> Traced {
        let mut all = Traced::default();
        for (index, word) in words.iter().enumerate() {
            all.text += if index == 0 { "" } else { " " };
            all.push(word);
        }
        all
    }

    pub(crate) fn rests_on_shell(&self) -> bool {
        self.text.contains(UNKNOWN)
    }

    /// The text with `~` for a leading `$HOME`, unless more of it is left to the running shell.
    pub(crate) fn with_tilde(&self) -> Option<String> {
        let rest = self.text.strip_prefix(&Traced::unknown("HOME").text);
        let text = rest.map_or_else(|| self.text.clone(), |it| format!("~{it}"));
        (!text.contains(UNKNOWN)).then_some(text)
    }

    pub(crate) fn origins(&self) -> impl Iterator<Item = &Provenance> {
        self.origins.iter().map(|it| &it.1)
    }

    pub(super) fn push(&mut self, other: &Traced) {
        let moved = other.origins.iter().map(|(at, it)| (self.text.len() + at, it.clone()));
        self.origins.extend(moved);
        self.text += &other.text;
    }

    pub(super) fn slice(&self, range: Range<usize>) -> Traced {
        let first = self.origins.partition_point(|(at, it)| at + it.range.len() <= range.start);
        let inside = self.origins[first..].iter().take_while(|(at, _)| *at < range.end);
        let origins = inside.map(|(at, Provenance { text, range: whole })| {
            let (start, end) = (range.start.max(*at), range.end.min(at + whole.len()));
            let cut = whole.start + start - at..whole.start + end - at;
            (start - range.start, Provenance { text: *text, range: cut })
        });
        Traced { origins: origins.collect(), text: self.text[range].to_owned() }
    }

    /// Splits at white space, and keeps empty parts.
    pub(super) fn split(&self) -> impl Iterator<Item = Traced> {
        self.text.split([' ', '\t', '\n']).map(|part| {
            let start = part.as_ptr().addr() - self.text.as_ptr().addr();
            self.slice(start..start + part.len())
        })
    }
}
