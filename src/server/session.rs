//! What all handlers share, and the way a request gets from a URI to an answer.

use std::{
    io,
    path::Path,
    sync::{Arc, Mutex},
};

use tokio::sync::{Notify, oneshot};
use tower_lsp::{
    Client,
    jsonrpc::{Error, ErrorCode, Result},
    lsp_types::{InitializeParams, TextDocumentPositionParams, Url},
};

use super::{
    capabilities::Capabilities, commands::Runs, configuration::EditorSettings,
    documents::Documents, publish::Published,
};
use crate::{
    coder::Root,
    ide::Document,
    model::{File, FileKind},
    text::TextSize,
    workspace::{Analysis, Extent, Live, lock},
};

pub(super) struct Session {
    pub(super) client: Client,
    pub(super) capabilities: Capabilities,
    pub(super) live: Arc<Live>,
    pub(super) documents: Mutex<Documents>,
    pub(super) configuration: Mutex<EditorSettings>,
    pub(super) published: tokio::sync::Mutex<Published>,
    pub(super) runs: Runs,
    /// This wakes the task that downloads modules.
    pub(super) may_lack_modules: Notify,
}

impl Session {
    pub(super) fn start(client: Client, params: InitializeParams) -> io::Result<Arc<Session>> {
        let mut documents = Documents::default();
        match params.workspace_folders.filter(|folders| !folders.is_empty()) {
            Some(folders) => folders.iter().for_each(|folder| documents.add_folder(&folder.uri)),
            None => params.root_uri.iter().for_each(|uri| documents.add_folder(uri)),
        }
        let mut configuration = EditorSettings::new(params.initialization_options);
        let settings = configuration.settings(&documents.folders());
        let news = Arc::new(Notify::new());
        let on_news = Arc::clone(&news);
        let session = Arc::new(Session {
            client,
            capabilities: Capabilities::new(&params.capabilities),
            live: Live::start(documents.folders(), settings, move || on_news.notify_one())?,
            documents: Mutex::new(documents),
            configuration: Mutex::new(configuration),
            published: Default::default(),
            runs: Runs::default(),
            may_lack_modules: Notify::new(),
        });
        tokio::spawn(Arc::clone(&session).keep_publishing(news));
        tokio::spawn(Arc::clone(&session).keep_downloading());
        Ok(session)
    }

    /// Works on another thread, unless the request is cancelled first. A panic fails the request.
    pub(super) async fn compute<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Session) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (session, (sender, answer)) = (Arc::clone(self), oneshot::channel());
        // The task is boxed, or tokio's code would be compiled again for each kind of request.
        let task: Box<dyn FnOnce() + Send> = Box::new(move || {
            if !sender.is_closed() {
                drop(sender.send(work(&session)));
            }
        });
        tokio::task::spawn_blocking(task);
        answer.await.map_err(|_| internal_error())?
    }

    /// Answers from the root of a file or folder, or with `None` outside every root. A file that no
    /// root reads, such as a README, belongs to the nearest one around it.
    pub(super) async fn ask_root<T: Send + 'static>(
        self: &Arc<Self>,
        uri: &Url,
        answer: impl FnOnce(&Session, &Arc<Analysis>) -> T + Send + 'static,
    ) -> Result<Option<T>> {
        let Some(path) = lock(&self.documents).path(uri) else { return Ok(None) };
        self.compute(move |session| {
            let root_of = |path: &Path| session.live.analyses(path, Extent::First).pop();
            let is_extra_file = FileKind::of(&path).is_none() && !path.is_dir();
            let is_searched =
                |folder: &&Path| is_extra_file && lock(&session.documents).covers(folder);
            let mut around = path.ancestors().skip(1).take_while(is_searched);
            // A root also reads folders that hold none of its modules.
            let root_in = |folder| {
                root_of(folder).filter(|it| it.root.tree.nodes_in(folder).next().is_some())
            };
            Ok(root_of(&path).or_else(|| around.find_map(root_in)).map(|it| answer(session, &it)))
        })
        .await
    }

    /// Answers for the text that the document has now, or not at all.
    pub(super) async fn ask<T: Send + 'static>(
        self: &Arc<Self>,
        uri: &Url,
        extent: Extent,
        answer: impl FnOnce(&Question<'_>) -> Result<Option<T>> + Send + 'static,
    ) -> Result<Option<T>> {
        let Some(path) = lock(&self.documents).path(uri) else { return Ok(None) };
        let asked = lock(&self.documents).get(uri).map(|it| it.rope.clone());
        self.compute(move |session| {
            let analyses = session.live.analyses(&path, extent);
            let Some(question) = session.question(&path, &analyses) else { return Ok(None) };
            if asked.is_some_and(|asked| asked != question.document.file.source.text()) {
                return Err(Error::content_modified());
            }
            answer(&question)
        })
        .await
    }

    pub(super) async fn ask_at<T: Send + 'static>(
        self: &Arc<Self>,
        place: TextDocumentPositionParams,
        extent: Extent,
        answer: impl FnOnce(&Question<'_>, TextSize) -> Result<Option<T>> + Send + 'static,
    ) -> Result<Option<T>> {
        let at_offset = move |it: &Question<'_>| answer(it, it.offset(place.position));
        self.ask(&place.text_document.uri, extent, at_offset).await
    }

    /// Answers for the text that the document has now, even if the next keystrokes come first. An
    /// editor asks once for a word, and fits the answer to what has been typed since.
    pub(super) async fn ask_while_typing<T: Send + 'static>(
        self: &Arc<Self>,
        place: TextDocumentPositionParams,
        answer: impl FnOnce(&Question<'_>, TextSize) -> Option<T> + Send + 'static,
    ) -> Result<Option<T>> {
        let uri = &place.text_document.uri;
        let Some(path) = lock(&self.documents).path(uri) else { return Ok(None) };
        let asked = lock(&self.documents).get(uri).map(|it| it.source());
        self.compute(move |session| {
            let answer = |it: Question<'_>| answer(&it, it.offset(place.position));
            let analyses = session.live.analyses(&path, Extent::Quick);
            let Some(latest) = session.question(&path, &analyses) else { return Ok(None) };
            let Some(asked) = asked.filter(|it| it.text() != latest.document.file.source.text())
            else {
                return Ok(answer(latest));
            };
            let earlier = Vec::from_iter(session.live.analysis_with(latest.analysis, &asked));
            let question = session.question(&path, &earlier);
            let question = question.filter(|it| it.document.file.source.text() == asked.text());
            question.map(answer).ok_or_else(Error::content_modified)
        })
        .await
    }

    fn question<'a>(&'a self, path: &Path, analyses: &'a [Arc<Analysis>]) -> Option<Question<'a>> {
        let analysis = analyses.first()?;
        let roots = Document::roots_of(path, analyses.iter().map(|it| &it.root));
        let general_features = analysis.settings.general_features != Some(false);
        let document = Document { file: file_in(roots[0], path)?, roots, general_features };
        Some(Question { session: self, analysis, document })
    }
}

/// Returns `None` for a file that cannot be read, or is neither Terraform's nor a template.
fn file_in(root: &Root, path: &Path) -> Option<Arc<File>> {
    let file = if FileKind::of(path).is_some() {
        let counted = root.tree.nodes().iter().find_map(|node| node.module.file(path));
        counted.cloned().unwrap_or_else(|| root.files.file(path))
    } else {
        let build = root.evaluate();
        let mut templates = build
            .template_calls(|_| true)
            .into_iter()
            .flat_map(|it| it.templates().collect::<Vec<_>>());
        File::of_template(Arc::clone(&templates.find(|it| it.source.path() == path)?.source)).into()
    };
    Some(file).filter(|it| it.read_error.is_none())
}

/// A request about one document.
pub(super) struct Question<'a> {
    pub(super) session: &'a Session,
    /// The analysis of the document's first root.
    pub(super) analysis: &'a Analysis,
    pub(super) document: Document<'a>,
}

/// Returns the error for a valid request that cannot be met, with the reason for the user.
pub(super) fn refusal(reason: impl Into<String>) -> Error {
    const REQUEST_FAILED: i64 = -32803;
    Error {
        code: ErrorCode::ServerError(REQUEST_FAILED),
        message: reason.into().into(),
        data: None,
    }
}

pub(super) fn internal_error() -> Error {
    let message = "coder-ls has a bug; its log tells where".into();
    Error { message, ..Error::internal_error() }
}
