//! Downloads the registry modules of open files, once the user has allowed it for their host.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use smol_str::SmolStr;
use tower_lsp::lsp_types::{MessageActionItem, MessageType};

use super::session::Session;
use crate::{
    build::{Download, Wish},
    model::Package,
    runner::{self, Registries},
    workspace::{Analysis, Consent, ConsentFile, Extent, lock},
};

/// Each letter of a `source` that is being typed makes another address.
const TYPING_PAUSE: Duration = Duration::from_millis(700);

const NOW: &str = "Download Now";
const ALWAYS: &str = "Always for This Host";
const NEVER: &str = "Never";

/// What has happened since the server started.
#[derive(Default)]
struct History {
    /// Each package and constraint is tried once, so a registry that is down is not hammered.
    tried: BTreeSet<Wish>,
    /// The hosts that the user was asked about.
    asked: BTreeSet<SmolStr>,
    /// The failures that the user was told of.
    reported: BTreeSet<String>,
}

impl Session {
    pub(super) async fn keep_downloading(self: Arc<Self>) {
        let mut history = History::default();
        loop {
            self.may_lack_modules.notified().await;
            while tokio::time::timeout(TYPING_PAUSE, self.may_lack_modules.notified()).await.is_ok()
            {
            }
            if !lock(&self.configuration).is_trusted() {
                continue;
            }
            for analysis in self.open_roots().await {
                self.download_for(&analysis, &mut history).await;
            }
        }
    }

    async fn open_roots(self: &Arc<Self>) -> Vec<Arc<Analysis>> {
        let paths = lock(&self.documents).paths();
        let roots = self.compute(move |session| {
            Ok(paths.iter().flat_map(|it| session.live.analyses(it, Extent::First)).collect())
        });
        roots.await.unwrap_or_default()
    }

    async fn download_for(self: &Arc<Self>, analysis: &Arc<Analysis>, history: &mut History) {
        let mut by_host: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (.., call) in analysis.root.tree.registry_calls() {
            let is_due = call.download == Download::Missing || call.possibly_outdated().is_some();
            if is_due && !history.tried.contains(&call.wish()) {
                by_host.entry(&call.package.host).or_default().push(call);
            }
        }
        for (host, calls) in by_host {
            let missing = calls.iter().find(|it| it.download == Download::Missing);
            let consent = ConsentFile::of_user().map(|it| (it.answer_for(host), it));
            match (consent, missing) {
                (Some((Ok(Some(Consent::Always)), _)), _) => {
                    history.tried.extend(calls.iter().map(|it| it.wish()));
                    if let Err(reason) = self.download_from(host, analysis).await
                        && history.reported.insert(reason.clone())
                    {
                        self.warn_of_failure(&reason).await;
                    }
                }
                (Some((Ok(None), file)), Some(call)) if history.asked.insert(host.clone()) => {
                    // A question may stay open for hours, and must not hold up other hosts.
                    tokio::spawn(Arc::clone(self).ask_for_consent(call.package.clone(), file));
                }
                (Some((Err(error), file)), _) if history.reported.insert(error.to_string()) => {
                    self.warn_of_failure(&format!(
                        "cannot read `{}`: {error}",
                        file.path.display()
                    ))
                    .await;
                }
                _ => {}
            }
        }
    }

    async fn ask_for_consent(self: Arc<Self>, package: Package, file: ConsentFile) {
        let Package { host, namespace, name, .. } = &package;
        let question =
            format!("Download modules from {host}? Until then, `{namespace}/{name}` is unchecked.");
        let action =
            |title: &str| MessageActionItem { title: title.into(), properties: Default::default() };
        let actions = Some([NOW, ALWAYS, NEVER].map(action).into());
        let answer = self.client.show_message_request(MessageType::INFO, question, actions).await;
        let answer = answer.ok().flatten().map(|it| it.title);
        let consent = match answer.as_deref() {
            Some(NOW) => None,
            Some(ALWAYS) => Some(Consent::Always),
            Some(NEVER) => Some(Consent::Never),
            _ => return,
        };
        if let Some(consent) = consent {
            let (kind, message) = match file.add(host, consent) {
                Ok(()) => (
                    MessageType::INFO,
                    format!("Your answer is kept in `{}`.", file.path.display()),
                ),
                Err(error) => (
                    MessageType::WARNING,
                    format!("cannot write `{}`: {error}", file.path.display()),
                ),
            };
            self.client.show_message(kind, message).await;
        }
        if consent == Some(Consent::Never) {
            return;
        }
        for analysis in self.open_roots().await {
            if let Err(reason) = self.download_from(host, &analysis).await {
                return self.warn_of_failure(&reason).await;
            }
        }
    }

    async fn download_from(
        self: &Arc<Self>,
        host: &SmolStr,
        analysis: &Arc<Analysis>,
    ) -> Result<(), String> {
        let is_unused =
            !analysis.root.tree.registry_calls().any(|(.., it)| it.package.host == *host);
        if is_unused || !lock(&self.configuration).is_trusted() {
            return Ok(());
        }
        let (host, analysis) = (host.clone(), Arc::clone(analysis));
        let outcome = self.compute(move |session| {
            let run = runner::Progress {
                report: &|line| tracing::info!("{line}"),
                is_cancelled: &|| false,
            };
            let outcome =
                runner::download_from_registries(&analysis, &Registries::only(&host), &run);
            session.live.caches_changed(&analysis);
            Ok(outcome.map_err(|it| it.message))
        });
        outcome.await.map_err(|it| it.message.into_owned())?
    }

    async fn warn_of_failure(&self, reason: &str) {
        let message = format!("coder-ls has not downloaded the modules: {reason}");
        self.client.show_message(MessageType::WARNING, message).await;
    }
}
