//! Requests that need only a document's text: formatting, folding and selection ranges.

use std::sync::Arc;

use serde_json::json;
use tower_lsp::{jsonrpc::Result, lsp_types::*};

use super::session::Session;
use crate::{
    ide,
    model::{File, FileKind, is_json},
    workspace::{is_downloaded, lock},
};

const FORMATTING: &str = "textDocument/formatting";

impl Session {
    /// Answers for an open document of native syntax, whether or not a root reads it.
    pub(super) async fn ask_text<T: Send + 'static>(
        self: &Arc<Self>,
        uri: &Url,
        answer: impl FnOnce(&Session, &File) -> Option<T> + Send + 'static,
    ) -> Result<Option<T>> {
        let source = lock(&self.documents).get(uri).map(|document| document.source());
        let source = source.filter(|it| FileKind::of(it.path()).is_some() && !is_json(it.path()));
        let Some(source) = source.filter(|_| self.has_general_features()) else { return Ok(None) };
        self.compute(move |session| Ok(answer(session, &File::parse(source)))).await
    }

    pub(super) fn has_general_features(&self) -> bool {
        self.live.settings().general_features != Some(false)
    }

    /// An editor that knows two formatters for a file asks which to use, even if one would do
    /// nothing. So ours is registered only while it is on, and only for the files that it formats.
    pub(super) async fn offer_formatting(&self, is_offered: &mut bool) {
        if !self.capabilities.dynamic_formatting || *is_offered == self.has_general_features() {
            return;
        }
        *is_offered = !*is_offered;
        let (id, method) = (FORMATTING.to_owned(), FORMATTING.to_owned());
        let outcome = if *is_offered {
            let patterns = ["**/*.{tf,tofu,tfvars}", "**/*.{tftest,tofutest,tfmock}.hcl"];
            let files = patterns.map(|pattern| json!({ "scheme": "file", "pattern": pattern }));
            let register_options = Some(json!({ "documentSelector": files }));
            let registration = Registration { id, method, register_options };
            self.client.register_capability(vec![registration]).await
        } else {
            self.client.unregister_capability(vec![Unregistration { id, method }]).await
        };
        if let Err(error) = outcome {
            tracing::warn!("the editor refused to change its formatters: {error}");
        }
    }
}

pub(super) fn format(session: &Session, file: &File) -> Option<Vec<TextEdit>> {
    if is_downloaded(file.path()) {
        return None;
    }
    let edits = ide::format(file)?.into_iter();
    Some(edits.map(|edit| TextEdit::new(session.range(&edit.span), edit.text)).collect())
}

pub(super) fn folds(file: &File) -> Vec<FoldingRange> {
    let folds = ide::folds(file).into_iter().map(|fold| FoldingRange {
        start_line: fold.first_line,
        end_line: fold.last_line,
        kind: fold.is_comment.then_some(FoldingRangeKind::Comment),
        ..FoldingRange::default()
    });
    folds.collect()
}

pub(super) fn selection(session: &Session, file: &File, at: Position) -> Option<SelectionRange> {
    let ranges = ide::selection_ranges(file, session.offset(&file.source, at));
    ranges.into_iter().fold(None, |parent, range| {
        let range = session.range(&file.source.span(range));
        Some(SelectionRange { range, parent: parent.map(Box::new) })
    })
}
