//! A string as far as it is known, with a map from its text back to where that is written.
//!
//! A rendering holds no secret. A hole stands in its text as a plain word, so a parser can read on.

use std::{
    fmt,
    hash::BuildHasher,
    ops::Range,
    path::Path,
    sync::{Arc, OnceLock},
};

use base64::prelude::{BASE64_STANDARD, Engine};
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::{
    Data, Type, Value,
    expression::excerpt,
    origin::{Origin, Recipe},
};
use crate::{
    certainty::{Reason, Unknown},
    syntax::{Locator, Spelling},
    text::{Source, Span, without_dots},
};

/// Each hole's word starts with this, and is the same for the same cause.
const HOLE: &str = "uNkNoWn";

/// Unknown strings have no size, so a few locals can double one into billions of parts.
const MAX_WORK: usize = 64 << 20;
const WORK_PER_PART: usize = 128;

#[derive(Debug, Default)]
pub(crate) struct Rendering {
    pub(crate) text: String,
    /// The pieces follow each other and cover the text.
    pub(crate) pieces: Vec<Piece>,
    /// The expressions that put a part of the text there, each before those around it. So
    /// they are sorted by their ends.
    inclusions: Vec<(Range<usize>, Span)>,
    /// For each inclusion, the index of the next one that starts earlier.
    next_earlier: OnceLock<Vec<usize>>,
}

#[derive(Debug)]
pub(crate) struct Piece {
    pub(crate) range: Range<usize>,
    pub(crate) kind: PieceKind,
    locator: OnceLock<Box<Locator>>,
}

#[derive(Debug)]
pub(crate) enum PieceKind {
    Written {
        span: Span,
        spelling: Spelling,
        value: Arc<str>,
        /// How much of the start of `value` was trimmed away.
        skipped: usize,
    },
    Computed,
    /// A part that is unknown or secret.
    Hole {
        cause: Unknown,
        /// Whether the hole stands for all that a `%{ if }` or `%{ for }` gives.
        is_directive: bool,
    },
    Base64(Box<Rendering>),
}

impl Piece {
    pub(crate) fn is_hole(&self) -> bool {
        match &self.kind {
            PieceKind::Hole { .. } => true,
            PieceKind::Base64(inner) => !inner.is_complete(),
            PieceKind::Written { .. } | PieceKind::Computed => false,
        }
    }
}

impl Rendering {
    /// `value` is that of the expression `at`, and paths start at `folder`.
    pub(crate) fn new(value: &Value, at: &Span, folder: &Path) -> Rendering {
        let mut renderer = Renderer { folder, work: 0 };
        let mut rendering = renderer.whole(value, at);
        if renderer.work > MAX_WORK {
            rendering = Rendering::default();
            rendering
                .push_hole(Unknown::new(Reason::OverLimit, excerpt(at), Some(at.clone())), true);
        }
        rendering.inclusions.push((0..rendering.text.len(), at.clone()));
        rendering
    }

    /// Whether a text that was taken from a rendering has a hole in it.
    pub(crate) fn has_hole(text: &str) -> bool {
        text.contains(HOLE)
    }

    pub(crate) fn is_complete(&self) -> bool {
        !self.pieces.iter().any(Piece::is_hole)
    }

    /// Returns the pieces that overlap the range, or else the one that it lies at.
    pub(crate) fn pieces_in(&self, range: &Range<usize>) -> &[Piece] {
        let last = self.pieces.len().saturating_sub(1);
        let first = self.pieces.partition_point(|it| it.range.end <= range.start).min(last);
        let end = self.pieces.partition_point(|it| it.range.start < range.end).max(first + 1);
        self.pieces.get(first..end).unwrap_or_default()
    }

    /// The cause of each hole, also inside Base64.
    pub(crate) fn causes(&self) -> Vec<&Unknown> {
        let causes = self.pieces.iter().flat_map(|piece| match &piece.kind {
            PieceKind::Hole { cause, .. } => vec![cause],
            PieceKind::Base64(inner) => inner.causes(),
            PieceKind::Written { .. } | PieceKind::Computed => Vec::new(),
        });
        causes.collect()
    }

    /// Each text that `base64encode` was given, with what stands for it here.
    pub(crate) fn encoded(&self) -> impl Iterator<Item = (&str, &Rendering)> {
        self.pieces.iter().filter_map(|piece| match &piece.kind {
            PieceKind::Base64(inner) => Some((&self.text[piece.range.clone()], &**inner)),
            _ => None,
        })
    }

    /// This text, and each that it holds in Base64 at any depth, with what stands for that.
    pub(crate) fn with_encoded(&self) -> Vec<(&Rendering, &str)> {
        let mut texts = vec![(self, "")];
        let mut next = 0;
        while let Some((text, _)) = texts.get(next) {
            texts.extend(text.encoded().map(|(encoded, inner)| (inner, encoded)).collect_vec());
            next += 1;
        }
        texts.into_iter().unique_by(|it| it.1).collect()
    }

    /// The bytes that the text has at least.
    pub(crate) fn known_length(&self) -> usize {
        self.pieces.iter().filter(|it| !it.is_hole()).map(|it| it.range.len()).sum()
    }

    /// Where a part of the text is written in one piece.
    pub(crate) fn written(&self, range: &Range<usize>) -> Option<Span> {
        match self.pieces_in(range) {
            [only] => only.locate(range),
            _ => None,
        }
    }

    /// Returns the closest known source of a part of the text, and then each expression that brings
    /// it here. The list is never empty.
    pub(crate) fn places(&self, range: &Range<usize>) -> Vec<Span> {
        let around = || self.inclusions_around(range);
        let pieces = self.pieces_in(range);
        let is_one_value = pieces.len() > 1 && around().any(|(outer, _)| outer == range);
        let written = pieces.iter().filter(|_| !is_one_value).find_map(|it| it.locate(range));
        written.into_iter().chain(around().map(|(_, at)| at.clone())).collect()
    }

    fn inclusions_around(
        &self,
        range: &Range<usize>,
    ) -> impl Iterator<Item = &(Range<usize>, Span)> + use<'_> {
        let all = &self.inclusions;
        let next_earlier = self.next_earlier.get_or_init(|| {
            let (mut next, mut waiting) = (vec![all.len(); all.len()], Vec::<usize>::new());
            for (index, (outer, _)) in all.iter().enumerate() {
                while let Some(later) = waiting.pop_if(|it| all[*it].0.start > outer.start) {
                    next[later] = index;
                }
                waiting.push(index);
            }
            next
        });
        let (mut index, start) = (all.partition_point(|it| it.0.end < range.end), range.start);
        std::iter::from_fn(move || {
            while all.get(index)?.0.start > start {
                index = next_earlier[index];
            }
            index += 1;
            all.get(index - 1)
        })
    }

    fn push(&mut self, text: &str, kind: PieceKind) {
        if !text.is_empty() {
            let start = self.text.len();
            self.text += text;
            self.pieces.push(Piece {
                range: start..self.text.len(),
                kind,
                locator: OnceLock::new(),
            });
        }
    }

    fn push_hole(&mut self, cause: Unknown, is_directive: bool) {
        self.push(&stand_in(cause.subject()), PieceKind::Hole { cause, is_directive });
    }

    /// Adds the part `kept` of another rendering.
    fn append(&mut self, other: Rendering, kept: Range<usize>) {
        let start = self.text.len();
        let clip = |offset: usize| offset.clamp(kept.start, kept.end);
        for Piece { range, mut kind, .. } in other.pieces {
            if let PieceKind::Written { skipped, .. } = &mut kind {
                *skipped += kept.start.saturating_sub(range.start);
            }
            self.push(&other.text[clip(range.start)..clip(range.end)], kind);
        }
        let moved = |offset| clip(offset) - kept.start + start;
        let inclusions = other.inclusions.into_iter();
        self.inclusions.extend(inclusions.map(|(it, at)| (moved(it.start)..moved(it.end), at)));
    }
}

impl Piece {
    /// Where the part of `range` that lies in this piece is written.
    fn locate(&self, range: &Range<usize>) -> Option<Span> {
        let PieceKind::Written { span, spelling, value, skipped } = &self.kind else { return None };
        let own = &self.range;
        let inside = |offset: usize| offset.clamp(own.start, own.end) - own.start + skipped;
        let locator =
            self.locator.get_or_init(|| Locator::new(*spelling, span.text(), value).into());
        let found = locator.locate(span.text(), value, inside(range.start)..inside(range.end));
        span.source.is_file().then(|| span.with_range(found + span.range.start()))
    }
}

fn stand_in(identity: &str) -> String {
    format!("{HOLE}{:08x}", FxBuildHasher.hash_one(identity) as u32)
}

struct Renderer<'a> {
    folder: &'a Path,
    work: usize,
}

impl Renderer<'_> {
    fn whole(&mut self, value: &Value, at: &Span) -> Rendering {
        let mut rendering = Rendering::default();
        self.add(&mut rendering, value, at, false);
        // Normalisation can merge the characters at a seam.
        if let Data::String(text) = &value.data
            && !value.is_secret()
            && **text != rendering.text
        {
            rendering = Rendering::default();
            rendering.push(text, PieceKind::Computed);
        }
        rendering
    }

    fn add(&mut self, output: &mut Rendering, value: &Value, at: &Span, is_directive: bool) {
        self.work += WORK_PER_PART;
        if self.work > MAX_WORK {
            return;
        }
        match value.recipe() {
            Some(Recipe::Joined(parts)) => {
                for part in parts {
                    let start = output.text.len();
                    self.add(
                        output,
                        &part.value,
                        part.at.as_ref().unwrap_or(at),
                        part.is_directive,
                    );
                    output
                        .inclusions
                        .extend(part.at.clone().map(|at| (start..output.text.len(), at)));
                }
            }
            Some(Recipe::Base64(inner)) => {
                let mut inner = self.whole(inner, at);
                inner.inclusions.push((0..inner.text.len(), at.clone()));
                let text = match inner.is_complete() {
                    true => BASE64_STANDARD.encode(&inner.text),
                    false => stand_in(&inner.text),
                };
                self.work += text.len();
                output.push(&text, PieceKind::Base64(Box::new(inner)));
            }
            Some(Recipe::Trimmed(inner, trim)) => {
                let inner = self.whole(inner, at);
                let kept = trim(&inner.text);
                let start = kept.as_ptr().addr() - inner.text.as_ptr().addr();
                let kept = start..start + kept.len();
                output.append(inner, kept);
            }
            Some(Recipe::File(_)) | None => self.add_plain(output, value, at, is_directive),
        }
    }

    fn add_plain(&mut self, output: &mut Rendering, value: &Value, at: &Span, is_directive: bool) {
        let because = |reason| Unknown::new(reason, excerpt(at), Some(at.clone()));
        let text = match (value.first_unknown(), value.convert(&Type::String).map(|it| it.data)) {
            (Some(cause), _) => return output.push_hole(cause.clone(), is_directive),
            _ if value.is_secret() => {
                return output.push_hole(because(Reason::Sensitive), is_directive);
            }
            (_, Ok(Data::String(text))) => text,
            _ => {
                let cause = because(Reason::Invalid("it is not a string".into()));
                return output.push_hole(cause, is_directive);
            }
        };
        let written = |span, spelling| PieceKind::Written {
            span,
            spelling,
            value: Arc::clone(&text),
            skipped: 0,
        };
        let kind = match (&value.origin, value.recipe()) {
            (Some(Origin::Written { span, spelling, .. }), _) => written(span.clone(), *spelling),
            (_, Some(Recipe::File(path))) => {
                let source = Source::new(without_dots(&self.folder.join(&**path)), &*text);
                written(source.byte_span(0..text.len()), Spelling::plain(false))
            }
            _ => PieceKind::Computed,
        };
        self.work += text.len();
        output.push(&text, kind);
    }
}

/// The text with each hole named between `‹` and `›`.
impl fmt::Display for Rendering {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.pieces.iter().try_for_each(|piece| match &piece.kind {
            PieceKind::Hole { cause, .. } if *cause.reason() == Reason::Sensitive => {
                f.write_str("‹sensitive›")
            }
            PieceKind::Hole { cause, .. } => write!(f, "‹unknown: {}›", cause.subject()),
            PieceKind::Base64(inner) if piece.is_hole() => write!(f, "‹Base64 of: {inner}›"),
            _ => f.write_str(&self.text[piece.range.clone()]),
        })
    }
}
