//! `workspace/executeCommand`. The engine runs only from here, and so only when the user asks.

use std::{
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicU32, Ordering},
    },
    thread,
    time::Duration,
};

use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};
use tokio::sync::{Notify, mpsc, oneshot};
use tower_lsp::{
    jsonrpc::{Error, Result},
    lsp_types::{notification::Progress, request::WorkDoneProgressCreate, *},
};

use super::{
    session::{Session, internal_error, refusal},
    status::{
        self,
        inputs::{ProposedChoice, VariableStatus},
    },
};
use crate::{
    ide::{self, Document, RenderedScript},
    runner::{self, Registries, Task},
    text::printable_script,
    workspace::{Analysis, STACK_SIZE, lock},
};

pub(super) const GET: &str = "coder-ls.get";
const GET_PROVIDERS: &str = "coder-ls.getProviders";
const PLAN: &str = "coder-ls.plan";
pub(super) const SHOW_ORDER: &str = "coder-ls.showOrder";
pub(super) const SHOW_SCRIPT: &str = "coder-ls.showScript";
pub(super) const APPLY_EDIT: &str = "coder-ls.applyEdit";
const CHECK_CHOICE: &str = "coder-ls.checkChoice";
pub(super) const ALL: [&str; 7] =
    [GET, GET_PROVIDERS, PLAN, SHOW_ORDER, SHOW_SCRIPT, APPLY_EDIT, CHECK_CHOICE];

/// How long the server outlives the editor, at most, to let the engine clean up.
const STOP_TIME: Duration = Duration::from_secs(15);

/// The engine's runs that are under way, at most one for a root.
#[derive(Default)]
pub(super) struct Runs {
    active: Mutex<Vec<ActiveRun>>,
    ended: Notify,
    count: AtomicU32,
}

#[derive(Clone)]
struct ActiveRun {
    root: PathBuf,
    token: ProgressToken,
    is_cancelled: Arc<AtomicBool>,
}

/// A guard that cancels its run when dropped. tower-lsp drops the future of a cancelled request.
struct Requested(Arc<AtomicBool>);

impl Drop for Requested {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Runs {
    pub(super) fn cancel(&self, token: &ProgressToken) {
        for run in lock(&self.active).iter().filter(|run| run.token == *token) {
            run.is_cancelled.store(true, Ordering::Relaxed);
        }
    }

    pub(super) async fn stop_all(&self) {
        lock(&self.active).iter().for_each(|run| run.is_cancelled.store(true, Ordering::Relaxed));
        let all_ended = async {
            while !lock(&self.active).is_empty() {
                self.ended.notified().await;
            }
        };
        if tokio::time::timeout(STOP_TIME, all_ended).await.is_err() {
            tracing::error!("the engine did not stop");
        }
    }

    fn begin(&self, root: &Path, token: Option<ProgressToken>) -> Result<ActiveRun> {
        let mut active = lock(&self.active);
        if active.iter().any(|run| run.root == root) {
            return Err(refusal("the engine is already running for this template"));
        }
        let number = self.count.fetch_add(1, Ordering::Relaxed);
        let token = token.unwrap_or(ProgressToken::String(format!("coder-ls/run/{number}")));
        let run = ActiveRun { root: root.to_owned(), token, is_cancelled: Arc::default() };
        active.push(run.clone());
        Ok(run)
    }

    fn end(&self, root: &Path) {
        lock(&self.active).retain(|run| run.root != root);
        self.ended.notify_one();
    }
}

impl Session {
    pub(super) async fn execute(
        self: &Arc<Self>,
        params: ExecuteCommandParams,
    ) -> Result<Option<Json>> {
        let (title, task): (_, Task) = match params.command.as_str() {
            GET => ("Downloading modules", runner::download_modules),
            GET_PROVIDERS => ("Getting provider schemas", runner::get_providers),
            PLAN => ("Planning", |analysis, _, run| runner::make_plan(analysis, run)),
            SHOW_ORDER => return self.show_order(argument(&params, 0, "a URI")?).await,
            SHOW_SCRIPT => return self.show_script(&params).await,
            APPLY_EDIT => return self.apply_edit(argument(&params, 0, "an edit")?).await,
            CHECK_CHOICE => return self.check_choice(&params).await,
            other => return Err(Error::invalid_params(format!("there is no command `{other}`"))),
        };
        if !lock(&self.configuration).is_trusted() {
            return Err(refusal(
                "coder-ls downloads and runs the engine only in a trusted workspace",
            ));
        }
        let analysis = self.root_for_command(argument(&params, 0, "a URI")?).await?;
        if params.command == PLAN {
            let analysis = Arc::clone(&analysis);
            self.compute(move |_| require_variables(&analysis)).await?;
        }
        let token = params.work_done_progress_params.work_done_token;
        let run = self.runs.begin(analysis.root.folder(), token.clone())?;
        let _requested = Requested(Arc::clone(&run.is_cancelled));

        let (reports, lines) = mpsc::unbounded_channel();
        tokio::spawn(Arc::clone(self).show_progress(
            title,
            run.token.clone(),
            token.is_some(),
            lines,
        ));
        let sentence = self.run_engine(task, analysis, run, reports).await?;
        self.client.show_message(MessageType::INFO, &sentence).await;
        Ok(Some(sentence.into()))
    }

    /// Runs the engine on a thread of its own, since a run may take minutes.
    async fn run_engine(
        self: &Arc<Self>,
        task: Task,
        analysis: Arc<Analysis>,
        run: ActiveRun,
        reports: mpsc::UnboundedSender<String>,
    ) -> Result<String> {
        let (session, root) = (Arc::clone(self), run.root.clone());
        let (sender, outcome) = oneshot::channel();
        let work = move || {
            let report = |line: &str| drop(reports.send(line.to_owned()));
            let is_cancelled = || run.is_cancelled.load(Ordering::Relaxed);
            let plan_run = runner::Progress { report: &report, is_cancelled: &is_cancelled };
            let caught = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
                task(&analysis, &Registries::any(), &plan_run)
            }));
            let (result, errors) = match caught {
                Ok(Ok(sentence)) => (Ok(sentence), Vec::new()),
                Ok(Err(_)) if is_cancelled() => (Err(Error::request_cancelled()), Vec::new()),
                Ok(Err(failure)) => (Err(refusal(failure.message)), failure.diagnostics),
                Err(_panic) => (Err(internal_error()), Vec::new()),
            };
            session.live.engine_ran(&analysis, errors);
            session.runs.end(&run.root);
            drop(sender.send(result));
        };
        if let Err(error) = thread::Builder::new().stack_size(STACK_SIZE).spawn(work) {
            self.runs.end(&root);
            return Err(refusal(format!("cannot start a thread: {error}")));
        }
        outcome.await.map_err(|_| internal_error())?
    }

    async fn show_progress(
        self: Arc<Self>,
        title: &'static str,
        token: ProgressToken,
        is_clients_token: bool,
        mut lines: mpsc::UnboundedReceiver<String>,
    ) {
        let create = WorkDoneProgressCreateParams { token: token.clone() };
        let is_shown = is_clients_token
            || (self.capabilities.progress
                && self.client.send_request::<WorkDoneProgressCreate>(create).await.is_ok());
        if !is_shown {
            return;
        }
        let send = |progress| {
            let value = ProgressParamsValue::WorkDone(progress);
            self.client
                .send_notification::<Progress>(ProgressParams { token: token.clone(), value })
        };
        let begin = WorkDoneProgressBegin {
            title: title.into(),
            cancellable: Some(true),
            ..Default::default()
        };
        send(WorkDoneProgress::Begin(begin)).await;
        while let Some(line) = lines.recv().await {
            let report = WorkDoneProgressReport { message: Some(line), ..Default::default() };
            send(WorkDoneProgress::Report(report)).await;
        }
        send(WorkDoneProgress::End(WorkDoneProgressEnd::default())).await;
    }

    /// Shows the order in editors without a view of their own.
    async fn show_order(self: &Arc<Self>, uri: Url) -> Result<Option<Json>> {
        let analysis = self.root_for_command(uri).await?;
        let text = self.compute(move |_| Ok(status::order_text(&analysis))).await?;
        self.client.show_message(MessageType::INFO, &text).await;
        Ok(Some(text.into()))
    }

    /// Shows a script in editors without a view of their own. Of several addresses, the first is
    /// shown.
    async fn show_script(self: &Arc<Self>, params: &ExecuteCommandParams) -> Result<Option<Json>> {
        let expected = "a URI and an address";
        let script =
            self.render(argument(params, 0, expected)?, argument(params, 1, expected)?).await?;
        self.client.show_message(MessageType::INFO, printable_script(&script.text)).await;
        Ok(Some(script.text.into()))
    }

    /// In a test or a stack, an address is looked up in that file first, and then in the module
    /// beside it.
    pub(super) async fn render(
        self: &Arc<Self>,
        uri: Url,
        address: String,
    ) -> Result<RenderedScript> {
        let path = lock(&self.documents).path(&uri).unwrap_or_default();
        let analysis = self.root_for_command(uri).await?;
        self.compute(move |_| {
            let nearest = Document::roots_of(&path, [&analysis.root].into_iter())[0];
            ide::render(nearest, &address).or_else(|reason| {
                let beside = (!std::ptr::eq(nearest, &analysis.root)).then_some(&analysis.root);
                beside.and_then(|it| ide::render(it, &address).ok()).ok_or_else(|| refusal(reason))
            })
        })
        .await
    }

    async fn check_choice(self: &Arc<Self>, params: &ExecuteCommandParams) -> Result<Option<Json>> {
        let expected = "a URI and a choice";
        let candidate: ProposedChoice = argument(params, 1, expected)?;
        let analysis = self.root_for_command(argument(params, 0, expected)?).await?;
        self.compute(move |_| Ok(candidate.objection(&analysis.root).map(Json::from))).await
    }

    async fn apply_edit(&self, edit: WorkspaceEdit) -> Result<Option<Json>> {
        // tower-lsp panics on the answer to a request that was dropped, as by a cancellation.
        let client = self.client.clone();
        let applied = tokio::spawn(async move { client.apply_edit(edit).await });
        applied.await.map_err(|_| internal_error())?.map(|_| None)
    }

    async fn root_for_command(self: &Arc<Self>, uri: Url) -> Result<Arc<Analysis>> {
        let analysis = self.ask_root(&uri, |_, analysis| Arc::clone(analysis)).await?;
        analysis.ok_or_else(|| refusal(format!("`{uri}` belongs to no template or module")))
    }
}

/// The error lists the missing variables as data too, so that an editor can ask for their values.
fn require_variables(analysis: &Analysis) -> Result<()> {
    let variables = VariableStatus::all(&analysis.root.evaluate()).into_iter();
    let missing = variables.filter(|it| it.is_missing).map(|it| it.name).collect_vec();
    if missing.is_empty() {
        return Ok(());
    }
    let names = missing.iter().map(|name| format!("`var.{name}`")).join(", ");
    let data = Some(json!({ "missingVariables": missing }));
    Err(Error { data, ..refusal(format!("a plan needs a value for {names}")) })
}

fn argument<T: DeserializeOwned>(
    params: &ExecuteCommandParams,
    index: usize,
    expected: &str,
) -> Result<T> {
    let argument = params.arguments.get(index).and_then(|it| T::deserialize(it).ok());
    argument.ok_or_else(|| Error::invalid_params(format!("`{}` takes {expected}", params.command)))
}
