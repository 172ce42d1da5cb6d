//! What an edit did to a text, told from the two versions alone.

use std::sync::Arc;

use super::{Source, Span, TextRange, TextSize};

/// One range that holds all that differs.
pub(crate) struct Retyping {
    old: Span,
    new: Span,
}

impl Retyping {
    pub(crate) fn between(old: &Arc<Source>, new: &Arc<Source>) -> Retyping {
        let (before, after) = (old.text(), new.text());
        let start = before.floor_char_boundary(common_start(before.as_bytes(), after.as_bytes()));
        let kept = common_end(&before.as_bytes()[start..], &after.as_bytes()[start..]);
        let differing = |source: &Arc<Source>| {
            source.byte_span(start..source.text().ceil_char_boundary(source.text().len() - kept))
        };
        Retyping { old: differing(old), new: differing(new) }
    }

    /// Where a place is now, unless the edit touched it. One in another file stays where it is.
    pub(crate) fn moved(&self, span: &Span) -> Option<Span> {
        let Retyping { old, new } = self;
        if span.path() != old.path() {
            return Some(span.clone());
        }
        let start: TextSize = match span.range {
            _ if !Arc::ptr_eq(&span.source, &old.source)
                && span.source.text() != old.source.text() =>
            {
                return None;
            }
            it if it.end() <= old.range.start() => it.start(),
            it => new.range.end() + it.start().checked_sub(old.range.end())?,
        };
        Some(new.with_range(TextRange::at(start, span.range.len())))
    }
}

/// Comparing so many bytes at once is much faster than one by one.
const STRIDE: usize = 64;

/// How many bytes both start with.
pub(crate) fn common_start(a: &[u8], b: &[u8]) -> usize {
    let strides = a.chunks_exact(STRIDE).zip(b.chunks_exact(STRIDE));
    let same = strides.take_while(|(a, b)| a == b).count() * STRIDE;
    same + a[same..].iter().zip(&b[same..]).take_while(|(a, b)| a == b).count()
}

fn common_end(a: &[u8], b: &[u8]) -> usize {
    let strides = a.rchunks_exact(STRIDE).zip(b.rchunks_exact(STRIDE));
    let same = strides.take_while(|(a, b)| a == b).count() * STRIDE;
    let rest = a.iter().rev().skip(same).zip(b.iter().rev().skip(same));
    same + rest.take_while(|(a, b)| a == b).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_around_an_edit_keep_their_text() {
        let padding = "ü".repeat(STRIDE);
        for (old, new, removed, added) in
            [("ä", "ö", "ä", "ö"), ("é", "ĩ", "é", "ĩ"), ("a", "aa", "", "a"), ("ab", "", "ab", "")]
        {
            let source = |it| Source::new("a.tf", format!("<{padding}{it}{padding}>"));
            let (old, new) = (source(old), source(new));
            let retyping = Retyping::between(&old, &new);
            assert_eq!((retyping.old.text(), retyping.new.text()), (removed, added));

            let (end, new_end) = (old.text().len(), new.text().len());
            let moved = |range| retyping.moved(&old.byte_span(range));
            assert_eq!(moved(0..1), Some(new.byte_span(0..1)));
            assert_eq!(moved(end - 1..end), Some(new.byte_span(new_end - 1..new_end)));
            assert_eq!(moved(0..end), None);
        }
    }
}
