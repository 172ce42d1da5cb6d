//! Times a language server as a file is opened and edited.
//!
//! Each edit gives a new name to an unused local that refers to an undeclared variable, which every
//! server reports in one way or the other. The clock stops at the first diagnostics that hold the
//! new name, so a stale answer never counts.

use std::{
    fs,
    path::Path,
    thread::sleep,
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use tower_lsp::lsp_types::Url;

use crate::{
    client::Client,
    commands::Program,
    samples::{Samples, mebibytes},
};

pub const HEADER: &str = "| | Start | Edit, median | Edit, 99th | Edit, no pause | Completion \
                          | Hover | Peak memory | Idle CPU |\n|---|--:|--:|--:|--:|--:|--:|--:|--:|";

/// A fast typist's.
const KEYSTROKE_GAP: Duration = Duration::from_millis(50);

#[derive(Clone, Copy)]
pub struct Plan {
    starts: usize,
    edits: usize,
    idle: Duration,
}

impl Plan {
    pub const FULL: Plan = Plan { starts: 21, edits: 300, idle: Duration::from_secs(10) };
    pub const BRIEF: Plan = Plan { starts: 21, edits: 200, idle: Duration::from_secs(1) };
}

struct Session {
    client: Client,
    uri: Url,
    /// All but the last line, which is the one that changes.
    text: String,
    version: usize,
    capabilities: Value,
}

/// The cells of one row.
pub fn measure(
    server: &Program,
    workspace: &Path,
    file: &Path,
    plan: Plan,
) -> anyhow::Result<String> {
    let mut starts = Samples::default();
    for _ in 0..plan.starts {
        starts.0.push(Session::open(server, workspace, file)?.1);
    }

    let (mut session, _) = Session::open(server, workspace, file)?;
    session.wait_until_settled();
    let (mut edits, mut completions, mut hovers) = <(Samples, Samples, Samples)>::default();
    for _ in 0..plan.edits {
        edits.0.push(session.edit()?);
        sleep(KEYSTROKE_GAP);
    }
    let unpaused = Samples((0..plan.edits).map(|_| session.edit()).collect::<Result<_, _>>()?);
    session.wait_until_settled();
    for _ in 0..plan.edits {
        completions.0.extend(session.ask("completion", "locals { typed = var.")?);
        hovers.0.extend(session.ask("hover", "locals { typed = var.be")?);
    }

    session.wait_until_settled();
    let idle = session.busy_share(plan.idle) * 100.0;
    let [start, edit, unpaused, completion, hover] =
        [&starts, &edits, &unpaused, &completions, &hovers].map(|samples| samples.percentile(50));
    let (slow_edit, memory) = (edits.percentile(99), mebibytes(session.client.peak_memory()));
    Ok(format!(
        "| {start} | {edit} | {slow_edit} | {unpaused} | {completion} | {hover} | {memory} | {idle:.2}% |"
    ))
}

impl Session {
    /// With the time from the start of the process to its first diagnostics.
    fn open(
        server: &Program,
        workspace: &Path,
        file: &Path,
    ) -> anyhow::Result<(Session, Duration)> {
        let uri = |path: &Path| Url::from_file_path(path).expect("the workspace is absolute");
        let text = fs::read_to_string(workspace.join(file))?
            + "\nvariable \"bench\" { default = 1 }\nlocals { typed = var.bench }\n";
        let start = Instant::now();
        let mut client = Client::start(server, workspace)?;
        let (_, mut answer) = client.request(
            "initialize",
            json!({
                "processId": std::process::id(),
                "rootUri": uri(workspace),
                "workspaceFolders": [{"uri": uri(workspace), "name": "workspace"}],
                "capabilities": {"textDocument": {
                    "hover": {"contentFormat": ["markdown"]},
                    "publishDiagnostics": {"relatedInformation": true},
                }},
            }),
        )?;
        client.notify("initialized", json!({}))?;
        let (uri, capabilities) = (uri(&workspace.join(file)), answer["capabilities"].take());
        let mut session = Session { client, uri, text, version: 0, capabilities };
        let document = json!({
            "uri": session.uri,
            "languageId": "terraform",
            "version": 0,
            "text": session.text.clone() + &session.last_line(),
        });
        session.client.notify("textDocument/didOpen", json!({"textDocument": document}))?;
        let elapsed = session.diagnosed()? - start;
        Ok((session, elapsed))
    }

    fn name(&self) -> String {
        format!("probe_{:05}", self.version)
    }

    fn last_line(&self) -> String {
        format!("locals {{ {0} = var.{0} }}\n", self.name())
    }

    fn edit(&mut self) -> anyhow::Result<Duration> {
        const INCREMENTAL: u8 = 2;

        self.version += 1;
        let sync = &self.capabilities["textDocumentSync"];
        let change = if *sync == INCREMENTAL || sync["change"] == INCREMENTAL {
            let position = |line| json!({"line": line, "character": 0});
            let line = self.text.lines().count();
            let range = json!({"start": position(line), "end": position(line + 1)});
            json!({"range": range, "text": self.last_line()})
        } else {
            json!({"text": self.text.clone() + &self.last_line()})
        };
        let document = json!({"uri": self.uri, "version": self.version});
        let params = json!({"textDocument": document, "contentChanges": [change]});
        let start = self.client.notify("textDocument/didChange", params)?;
        Ok(self.diagnosed()? - start)
    }

    fn diagnosed(&mut self) -> anyhow::Result<Instant> {
        let name = self.name();
        let is_fresh = |message: &Value| {
            message["method"] == "textDocument/publishDiagnostics"
                && message["params"]["diagnostics"].to_string().contains(&name)
        };
        Ok(self.client.wait(is_fresh)?.0)
    }

    /// Nothing if the server has no such feature, or no answer.
    fn ask(&mut self, feature: &str, before_cursor: &str) -> anyhow::Result<Option<Duration>> {
        if matches!(
            self.capabilities[format!("{feature}Provider")],
            Value::Null | Value::Bool(false)
        ) {
            return Ok(None);
        }
        let position =
            json!({"line": self.text.lines().count() - 1, "character": before_cursor.len()});
        let params = json!({"textDocument": {"uri": self.uri}, "position": position});
        let (time, answer) = self.client.request(&format!("textDocument/{feature}"), params)?;
        Ok(answer.to_string().contains("bench").then_some(time))
    }

    fn busy_share(&self, period: Duration) -> f64 {
        let before = self.client.processor_time();
        sleep(period);
        self.client.processor_time().saturating_sub(before).div_duration_f64(period)
    }

    /// Until it has indexed the workspace, or for a minute.
    fn wait_until_settled(&self) {
        (0..120).find(|_| self.busy_share(Duration::from_millis(500)) < 0.1);
    }
}
