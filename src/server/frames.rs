//! Messages on the wire. A malformed frame costs only itself.

use std::{
    io::{self, BufRead, Read, Write},
    sync::LazyLock,
};

use regex::{Captures, Regex};
use serde::Serialize;
use serde_json::{Value as Json, value::RawValue};
use tower_lsp::jsonrpc::{Error, Id, Request, Response};

pub(super) enum Message {
    Request(Request),
    Response(Response),
    /// The message is malformed, and this is the response to send.
    Malformed(Response),
}

/// A response of the server.
#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Answer {
    Plain(Response),
    Written { jsonrpc: &'static str, result: Box<RawValue>, id: Id },
}

impl Answer {
    /// Takes a result that is a string for the JSON text of the real one.
    pub(super) fn with_text_result(response: Response) -> Answer {
        match response.into_parts() {
            (id, Ok(Json::String(text))) => match RawValue::from_string(text) {
                Ok(result) => Answer::Written { jsonrpc: "2.0", result, id },
                Err(_) => Answer::Plain(Response::from_error(id, Error::internal_error())),
            },
            (id, other) => Answer::Plain(Response::from_parts(id, other)),
        }
    }
}

/// Reads one message, or returns `None` at the end of the input.
pub(super) fn read(input: &mut impl BufRead) -> Option<Message> {
    let (mut length, mut line) = (None, Vec::new());
    let length = loop {
        line.clear();
        input.read_until(b'\n', &mut line).ok().filter(|&count| count > 0)?;
        let header = String::from_utf8_lossy(&line).to_ascii_lowercase();
        // After a frame whose length was too short, the header is in the middle of a line.
        match (header.rsplit_once("content-length:"), length) {
            (Some((_, value)), _) => length = value.trim().parse().ok(),
            (None, Some(length)) if header.trim().is_empty() => break length,
            (None, _) => {}
        }
    };
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body).ok()?;
    Some(decode(&body))
}

pub(super) fn write(message: &impl Serialize) -> io::Result<()> {
    // Standard output is flushed by line. Without this line end, the editor would be woken twice.
    let mut frame = serde_json::to_string(message)? + "\n";
    frame.insert_str(0, &format!("Content-Length: {}\r\n\r\n", frame.len()));
    let mut output = io::stdout().lock();
    output.write_all(frame.as_bytes())?;
    output.flush()
}

fn decode(body: &[u8]) -> Message {
    let parsed = serde_json::from_slice(body).or_else(|_| serde_json::from_str(&as_unicode(body)));
    let mut fields = match parsed {
        Ok(Json::Object(fields)) => fields,
        Ok(_) => return malformed(Id::Null, Error::invalid_request()),
        Err(_) => return malformed(Id::Null, Error::parse_error()),
    };
    let id = fields.get("id").and_then(|id| serde_json::from_value(id.clone()).ok());
    if let Some(Json::String(method)) = fields.remove("method") {
        let params = fields.remove("params").filter(|it| !it.is_null() && method != "shutdown");
        let request = id.into_iter().fold(Request::build(method), |request, id: Id| request.id(id));
        return Message::Request(
            params.into_iter().fold(request, |it, all| it.params(all)).finish(),
        );
    }
    match serde_json::from_value(Json::Object(fields)) {
        Ok(response) => Message::Response(response),
        Err(_) => malformed(id.unwrap_or(Id::Null), Error::invalid_request()),
    }
}

fn malformed(id: Id, error: Error) -> Message {
    tracing::warn!("the editor sent a malformed message: {}", error.message);
    Message::Malformed(Response::from_error(id, error))
}

/// A buffer may hold stray bytes or half a surrogate pair. Dropping its edit would leave every
/// later one misplaced.
fn as_unicode(body: &[u8]) -> String {
    static ESCAPE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)").unwrap());
    let fix = |escape: &Captures<'_>| match escape.get(1) {
        Some(_lone_surrogate) => char::REPLACEMENT_CHARACTER.to_string(),
        None => escape[0].to_owned(),
    };
    ESCAPE.replace_all(&String::from_utf8_lossy(body), fix).into_owned()
}
