//! Carries messages between the standard streams and the handlers, and ends the process.
//!
//! tower-lsp's own loop may start handlers out of order, stops at a malformed frame, and outlives
//! `exit` while the input is open.

use std::{io, panic::AssertUnwindSafe, process::ExitCode, thread, time::Duration};

use futures::{FutureExt, SinkExt, StreamExt};
use tokio::sync::mpsc;
use tower::Service;
use tower_lsp::jsonrpc::{Error, Request, Response};

use super::{
    capabilities,
    frames::{self, Answer, Message},
    handlers::{self, Handlers},
    session::internal_error,
};
use crate::runner::is_running;

/// On Windows each check of the editor's process starts a program.
const CLIENT_POLL_INTERVAL: Duration = Duration::from_secs(if cfg!(windows) { 15 } else { 1 });

/// `None` says that the editor is gone, or that a signal asks the server to end. The queue has no
/// bound, since an editor may not read before it has written all that it has.
type Inbox = mpsc::UnboundedSender<Option<Message>>;

pub(super) async fn run(client_process: Option<u32>) -> ExitCode {
    let (mut service, socket) = handlers::service();
    let (mut to_client, mut from_client) = socket.split();
    let (answers, mut late_answers) = mpsc::unbounded_channel();
    let (inbox, mut incoming) = mpsc::unbounded_channel();
    listen(inbox.clone());
    client_process.into_iter().for_each(|id| end_with(id, inbox.clone()));
    let mut is_shut_down = false;
    loop {
        let written = tokio::select! {
            // What a handler told the client goes out before its answer.
            biased;
            Some(request) = to_client.next() => frames::write(&request),
            Some(answer) = late_answers.recv() => frames::write(&answer),
            message = incoming.recv() => match message.flatten() {
                None => break,
                Some(Message::Request(request)) if request.method() == "exit" => break,
                Some(Message::Request(request)) => {
                    is_shut_down |= request.method() == "shutdown";
                    client_process_in(&request).into_iter().for_each(|id| end_with(id, inbox.clone()));
                    dispatch(&mut service, request, &answers);
                    Ok(())
                }
                Some(Message::Response(response)) => from_client.send(response).await.map_err(io::Error::other),
                Some(Message::Malformed(answer)) => frames::write(&answer),
            },
        };
        if written.is_err() {
            break;
        }
    }
    service.inner().stop_engines().await;
    if is_shut_down { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn listen(inbox: Inbox) {
    let on_signal = inbox.clone();
    if let Err(error) = ctrlc::set_handler(move || drop(on_signal.send(None))) {
        tracing::warn!("cannot handle signals: {error}");
    }
    thread::spawn(move || {
        let mut input = io::stdin().lock();
        let messages = std::iter::from_fn(|| frames::read(&mut input));
        messages.map(Some).chain([None]).try_for_each(|message| inbox.send(message).ok());
    });
}

fn client_process_in(request: &Request) -> Option<u32> {
    let params = request.params().filter(|_| request.method() == "initialize")?;
    params["processId"].as_u64()?.try_into().ok()
}

/// Ends the server when the editor's process ends. The input stays open if another child of the
/// editor has inherited the pipe.
fn end_with(client_process: u32, inbox: Inbox) {
    // Some clients send 0 for none, and a server in a container cannot see the editor at all.
    if client_process == 0 || !is_running(client_process) {
        return;
    }
    thread::spawn(move || {
        while is_running(client_process) {
            thread::sleep(CLIENT_POLL_INTERVAL);
        }
        tracing::warn!(
            "the server ends, since the editor's process {client_process} is not running"
        );
        drop(inbox.send(None));
    });
}

/// Runs the handler up to its first `await` before the next message is looked at.
fn dispatch(
    service: &mut tower_lsp::LspService<Handlers>,
    request: Request,
    answers: &mpsc::UnboundedSender<Answer>,
) {
    let request = capabilities::readable(request);
    let (id, answers) = (request.id().cloned(), answers.clone());
    let to_answer = match request.method() {
        handlers::METHOD_WITH_TEXT_RESULT => Answer::with_text_result,
        _ => Answer::Plain,
    };
    let handled = AssertUnwindSafe(service.call(request)).catch_unwind();
    let mut task = Box::pin(async move {
        let answer = match handled.await {
            // tower-lsp takes whatever starts with `$/` for a notification.
            Ok(answer) => (answer.ok().flatten())
                .or_else(|| Some(Response::from_error(id?, Error::method_not_found()))),
            Err(_panic) => id.map(|id| Response::from_error(id, internal_error())),
        };
        answer.map(|answer| answers.send(to_answer(answer)));
    });
    if task.as_mut().now_or_never().is_none() {
        tokio::spawn(task);
    }
}
