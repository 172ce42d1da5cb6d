//! Tells the editor what has changed. Only one task publishes at a time, so nothing overtakes.

use std::{path::PathBuf, sync::Arc};

use rustc_hash::FxHashMap;
use serde_json::{Value as Json, json};
use tokio::sync::Notify;
use tower_lsp::{
    jsonrpc::Result,
    lsp_types::{
        MessageType, PublishDiagnosticsParams,
        notification::{Notification, PublishDiagnostics},
    },
};

use super::session::Session;
use crate::{
    model::FileKind,
    workspace::{FileDiagnostics, is_downloaded, lock},
};

/// The diagnostics that the editor shows.
#[derive(Default)]
pub(super) struct Published {
    /// Open files, and others that have diagnostics.
    files: FxHashMap<PathBuf, PublishDiagnosticsParams>,
    setting_faults: Vec<String>,
    /// This wakes the task that makes the editor ask again for hints and lenses.
    refresh: Arc<Notify>,
}

enum DidAnalyse {}

impl Notification for DidAnalyse {
    type Params = Json;
    const METHOD: &'static str = "coder-ls/didAnalyse";
}

impl Session {
    pub(super) async fn keep_publishing(self: Arc<Self>, news: Arc<Notify>) {
        let refresh = Arc::clone(&self.published.lock().await.refresh);
        tokio::spawn(Arc::clone(&self).keep_refreshing(refresh));
        loop {
            news.notified().await;
            // The work is a task of its own, so that a panic does not end the publishing.
            let session = Arc::clone(&self);
            drop(tokio::spawn(async move { session.publish().await }).await);
        }
    }

    /// Returns once all work is done and its diagnostics are sent.
    pub(super) async fn wait_until_idle(self: &Arc<Self>) -> Result<()> {
        self.compute(|session| {
            session.live.wait_until_idle();
            Ok(())
        })
        .await?;
        let session = Arc::clone(self);
        drop(tokio::spawn(async move { session.publish().await }).await);
        Ok(())
    }

    async fn publish(&self) {
        let mut published = self.published.lock().await;
        let news = self.live.take_news();
        self.may_lack_modules.notify_one();
        for file in news.files {
            self.publish_file(&mut published, file).await;
        }
        for (root, templates) in news.redone_roots.iter().filter(|_| self.capabilities.did_analyse)
        {
            let uri = |path: &PathBuf| lock(&self.documents).uri(path);
            let is_extra = |path: &&PathBuf| !is_downloaded(path) && FileKind::of(path).is_none();
            let templates: Vec<_> = templates.iter().filter(is_extra).map(uri).collect();
            let params = json!({ "root": uri(root), "templateFiles": templates });
            self.client.send_notification::<DidAnalyse>(params).await;
        }
        if news.outdates_answers {
            published.refresh.notify_one();
        }
    }

    /// A new version counts as a difference, since editors move marks as the text changes.
    async fn publish_file(&self, published: &mut Published, file: FileDiagnostics) {
        let Some(uri) = lock(&self.documents).uri(&file.path) else {
            return self.report_setting_faults(published, file).await;
        };
        let diagnostics = file.diagnostics.iter().map(|it| self.diagnostic(it)).collect();
        let new = PublishDiagnosticsParams::new(uri, diagnostics, file.version);
        let mut old = published.files.remove(&file.path);
        if let Some(respelt) = old.take_if(|old| old.uri != new.uri)
            && !respelt.diagnostics.is_empty()
        {
            self.client.publish_diagnostics(respelt.uri, Vec::new(), None).await;
        }
        let is_shown = match new.version {
            Some(_) => old.as_ref() == Some(&new),
            None => old.map(|old| old.diagnostics).unwrap_or_default() == new.diagnostics,
        };
        if !is_shown {
            self.client.send_notification::<PublishDiagnostics>(new.clone()).await;
        }
        if new.version.is_some() || !new.diagnostics.is_empty() {
            published.files.insert(file.path, new);
        }
    }

    /// Reports the faults of the editor's settings, which have no file to be shown in.
    async fn report_setting_faults(&self, published: &mut Published, file: FileDiagnostics) {
        let faults: Vec<_> = file.diagnostics.into_iter().map(|it| it.message).collect();
        for fault in faults.iter().filter(|it| !published.setting_faults.contains(it)) {
            let message = format!("in the settings of coder-ls: {fault}");
            self.client.show_message(MessageType::WARNING, message).await;
        }
        published.setting_faults = faults;
    }

    /// All changes that arrive while the editor is busy with one refresh lead to just one more.
    async fn keep_refreshing(self: Arc<Self>, refresh: Arc<Notify>) {
        loop {
            refresh.notified().await;
            if self.capabilities.inlay_hint_refresh {
                drop(self.client.inlay_hint_refresh().await);
            }
            if self.capabilities.code_lens_refresh {
                drop(self.client.code_lens_refresh().await);
            }
        }
    }
}
