//! Times language servers as a file is opened and edited.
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
    ROUNDS,
    client::Client,
    samples::{Samples, mebibytes},
    subject::Subject,
};

const HEADER: &str = "| | Start | Edit, median | Edit, 99th | Edit, no pause | Completion \
                      | Hover | Peak memory | Idle CPU |\n|---|--:|--:|--:|--:|--:|--:|--:|--:|";

/// A fast typist's.
const KEYSTROKE_GAP: Duration = Duration::from_millis(50);
const STARTS_PER_TURN: usize = 3;
const EDITS_PER_TURN: usize = 30;
const IDLE_TIME: Duration = Duration::from_secs(10);

#[derive(Default)]
struct Figures {
    starts: Samples,
    edits: Samples,
    unpaused_edits: Samples,
    completions: Samples,
    hovers: Samples,
}

struct Session {
    client: Client,
    uri: Url,
    /// All but the last line, which is the one that changes.
    text: String,
    version: usize,
    capabilities: Value,
}

/// Each subject comes with the file to edit, relative to its workspace.
pub fn print_table(subjects: &[(Subject, &Path)]) -> anyhow::Result<()> {
    let mut rows = Vec::new();
    for (subject, file) in subjects {
        let (session, _) = Session::open(subject, file)?;
        session.wait_until_settled();
        rows.push((subject, file, session, Figures::default()));
    }
    for _ in 0..ROUNDS {
        for (subject, file, session, figures) in &mut rows {
            for _ in 0..STARTS_PER_TURN {
                figures.starts.0.push(Session::open(subject, file)?.1);
            }
            session.take_turn(figures)?;
        }
    }
    println!("\n{HEADER}");
    for (subject, _, session, figures) in rows {
        let Figures { starts, edits, unpaused_edits, completions, hovers } = figures;
        let cells = [
            starts.percentile(50),
            edits.percentile(50),
            edits.percentile(99),
            unpaused_edits.percentile(50),
            completions.percentile(50),
            hovers.percentile(50),
            mebibytes(session.client.peak_memory()),
            format!("{:.2}%", session.busy_share(IDLE_TIME) * 100.0),
        ];
        println!("| {} | {} |", subject.program.name, cells.join(" | "));
    }
    Ok(())
}

impl Session {
    /// With the time from the start of the process to its first diagnostics.
    fn open(subject: &Subject, file: &Path) -> anyhow::Result<(Session, Duration)> {
        let workspace = &subject.workspace;
        let uri = |path: &Path| Url::from_file_path(path).expect("the workspace is absolute");
        let text = fs::read_to_string(workspace.join(file))?
            + "\nvariable \"bench\" { default = 1 }\nlocals { typed = var.bench }\n";
        let start = Instant::now();
        let mut client = Client::start(subject)?;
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

    fn take_turn(&mut self, figures: &mut Figures) -> anyhow::Result<()> {
        for _ in 0..EDITS_PER_TURN {
            sleep(KEYSTROKE_GAP);
            figures.edits.0.push(self.edit()?);
        }
        for _ in 0..EDITS_PER_TURN {
            figures.unpaused_edits.0.push(self.edit()?);
        }
        self.wait_until_settled();
        for _ in 0..EDITS_PER_TURN {
            figures.completions.0.extend(self.ask("completion", "locals { typed = var.")?);
            figures.hovers.0.extend(self.ask("hover", "locals { typed = var.be")?);
        }
        Ok(())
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
