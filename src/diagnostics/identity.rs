//! What makes a finding the same one in another version of the files.

use std::{hash::Hash, sync::Arc};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Code, Diagnostic, Severity};
use crate::model::{Cursor, File, FileKind};

/// It stays the same when the finding moves to another line or file, or the file is formatted.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Identity {
    code: Code,
    severity: Severity,
    /// The headers of the blocks around the finding, its argument, and the start of the marked text.
    pub(crate) place: String,
    pub(crate) fault: String,
}

/// Returns the identity of each finding, in their order.
pub(crate) fn identities<'a>(findings: impl IntoIterator<Item = &'a Diagnostic>) -> Vec<Identity> {
    let mut files = FxHashMap::default();
    let identity = |Diagnostic { code, severity, span, message, .. }: &Diagnostic| {
        let file = files.entry(Arc::as_ptr(&span.source)).or_insert_with(|| {
            FileKind::of(span.path()).map(|_| File::parse(Arc::clone(&span.source)))
        });
        let mut place = Vec::new();
        if let Some(cursor) = file.as_ref().map(|it| Cursor::new(it, span.range.start())) {
            for block in &cursor.blocks {
                place.push(&*block.kind.text);
                place.extend(block.labels.iter().map(|it| &*it.text));
            }
            place.extend(cursor.attribute.map(|it| &*it.name.text));
        }
        let marked: String = span.text().lines().take(1).flat_map(str::split_whitespace).collect();
        let place = format!("{} {marked}", place.join("."));
        Identity { code: *code, severity: *severity, place, fault: fault_in(message) }
    };
    findings.into_iter().map(identity).collect()
}

/// Leaves out the remedy, which rests on the names around, and the numbers of lines and sizes.
fn fault_in(message: &str) -> String {
    let fault = message.split("; ").next().unwrap_or(message);
    let is_quoted = [false, true].into_iter().cycle();
    let mut parts =
        fault.split(['`', '"']).zip(is_quoted).map(|(part, is_quoted)| match is_quoted {
            true => part.to_owned(),
            false => part.replace(|c: char| c.is_ascii_digit(), ""),
        });
    parts.join("`")
}

/// Splits today's findings into those that `earlier` has too, and those that are new.
pub(crate) fn old_and_new(
    today: Vec<Diagnostic>,
    earlier: &[Diagnostic],
) -> (Vec<Diagnostic>, Vec<Diagnostic>) {
    let (mut is_matched, mut identities) =
        (matcher(identities(earlier)), identities(&today).into_iter());
    today.into_iter().partition(|_| identities.next().is_some_and(&mut is_matched))
}

/// Returns a test of whether `earlier` has a key. Each of those matches only once.
pub(super) fn matcher<K: Eq + Hash>(earlier: impl IntoIterator<Item = K>) -> impl FnMut(K) -> bool {
    let mut unmatched = earlier.into_iter().counts();
    move |key| {
        let left = unmatched.entry(key).or_default();
        std::mem::replace(left, left.saturating_sub(1)) > 0
    }
}
