//! One finding, with the places and the fixes that go with it.

use itertools::Itertools;

use super::{Code, Severity, UncheckedKind};
use crate::{
    model::FileKind,
    syntax::edit::Aligner,
    text::{Edit, Retyping, Span},
};

/// One expression can go wrong in a way of its own for each of thousands of instances.
const MAX_PER_PLACE: usize = 10;
pub(super) const MAX_RELATED: usize = 20;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Diagnostic {
    pub(crate) code: Code,
    pub(crate) severity: Severity,
    /// The message says what is wrong and what would work. It starts in lower case and has no full
    /// stop.
    pub(crate) message: String,
    pub(crate) span: Span,
    pub(crate) related: Vec<Related>,
    pub(crate) fixes: Vec<Fix>,
    /// This is set for a notice that something was not checked.
    pub(crate) unchecked: Option<UncheckedKind>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Related {
    pub(crate) span: Span,
    pub(crate) message: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Fix {
    pub(crate) title: String,
    pub(super) edits: Vec<Edit>,
    /// Whether this is the only right answer, which `check --fix` may apply.
    pub(crate) is_certain: bool,
}

impl Diagnostic {
    /// Returns the fix that `check --fix` applies, unless that would add an error or risk a resource.
    pub(crate) fn certain_fix(&self) -> Option<&Fix> {
        let certain = self.fixes.iter().filter(|it| it.is_certain && !it.edits.is_empty());
        certain.exactly_one().ok()
    }

    /// Returns the diagnostic as it stands after an edit elsewhere, without the related places and
    /// fixes that the edit touched.
    pub(crate) fn moved(&self, retyping: &Retyping) -> Option<Diagnostic> {
        let related =
            |it: &Related| Some(Related { span: retyping.moved(&it.span)?, ..it.clone() });
        let edit = |it: &Edit| Some(Edit { span: retyping.moved(&it.span)?, ..it.clone() });
        let fix = |it: &Fix| {
            Some(Fix { edits: it.edits.iter().map(edit).collect::<Option<_>>()?, ..it.clone() })
        };
        Some(Diagnostic {
            span: retyping.moved(&self.span)?,
            related: self.related.iter().filter_map(related).collect(),
            fixes: self.fixes.iter().filter_map(fix).collect(),
            message: self.message.clone(),
            ..*self
        })
    }
}

impl Fix {
    /// Makes a fix that the user has to pick.
    pub(crate) fn suggestion(title: String, edits: Vec<Edit>) -> Fix {
        Fix { title, edits, is_certain: false }
    }

    /// Returns the edits, with the spacing that keeps a file formatted. That takes a pass over the
    /// file, so it is done only when the fix is wanted.
    pub(crate) fn edits(&self) -> Vec<Edit> {
        self.edits_through(&mut Aligner::default())
    }

    /// Does the same as [`Fix::edits`] for one of many fixes, which then share that pass.
    pub(crate) fn edits_through(&self, aligner: &mut Aligner) -> Vec<Edit> {
        Fix::aligned_by(aligner, self.edits.clone())
    }

    /// Fixes that are applied together are aligned together, by [`Fix::aligned`].
    pub(crate) fn unaligned_edits(&self) -> &[Edit] {
        &self.edits
    }

    pub(crate) fn aligned(edits: Vec<Edit>) -> Vec<Edit> {
        Fix::aligned_by(&mut Aligner::default(), edits)
    }

    fn aligned_by(aligner: &mut Aligner, edits: Vec<Edit>) -> Vec<Edit> {
        let (in_code, in_text) =
            edits.into_iter().partition(|it| FileKind::of(it.span.path()).is_some());
        [aligner.aligned(in_code), in_text].concat()
    }

    pub(crate) fn certain_if(self, is_certain: bool) -> Fix {
        Fix { is_certain, ..self }
    }

    pub(super) fn replacement_of(&self, span: &Span) -> Option<&str> {
        self.edits.iter().find(|it| it.span == *span).map(|it| &*it.text)
    }
}

/// Sorts diagnostics, and merges those that report one fault through several instances or roots.
pub(crate) fn merge(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    diagnostics.sort_by(|a, b| (&a.span, a.code, &a.message).cmp(&(&b.span, b.code, &b.message)));
    let mut merged: Vec<Diagnostic> = Vec::new();
    for place in diagnostics.chunk_by(|a, b| a.code == b.code && a.span == b.span) {
        let faults = place.chunk_by(|a, b| a.message == b.message).map(|same| {
            let related = same
                .iter()
                .map(|it| &it.related)
                .sorted_by_key(|it| it.last().map(|last| &last.span));
            Diagnostic {
                severity: same.iter().map(|it| it.severity).fold(Severity::Hint, Severity::max),
                related: related.flatten().unique().take(MAX_RELATED).cloned().collect(),
                ..same[0].clone()
            }
        });
        merged
            .extend(faults.sorted_by_key(|it| std::cmp::Reverse(it.severity)).take(MAX_PER_PLACE));
    }
    merged
}
