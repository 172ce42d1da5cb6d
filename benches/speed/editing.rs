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

use itertools::Itertools;
use serde_json::{Value, json};
use tower_lsp::lsp_types::Url;

use crate::{
    ROUNDS,
    client::{Client, PATIENCE},
    generate::SHARED_MODULE,
    samples::{Samples, mebibytes},
    subject::Subject,
};

const HEADER: &str = "| | Start | Edit, median | Edit, 99th | Edit, no pause | Coder block | Script \
                      | Late | Form | Completion | Hover | Peak memory | Idle CPU |\n|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|";

/// A fast typist's.
pub const KEYSTROKE_GAP: Duration = Duration::from_millis(50);
const STARTS_PER_TURN: usize = 3;
const EDITS_PER_TURN: usize = 30;
const BLOCK_EDITS_PER_TURN: usize = 10;
const OWN_EDITS_PER_TURN: usize = 2;
const IDLE_TIME: Duration = Duration::from_secs(10);

#[derive(Default)]
struct Figures {
    starts: Samples,
    edits: Samples,
    unpaused_edits: Samples,
    coder_blocks: Samples,
    scripts: Samples,
    late: Samples,
    forms: Samples,
    completions: Samples,
    hovers: Samples,
}

pub struct Session {
    pub client: Client,
    uri: Url,
    /// The start of the text, which [`Session::retype`] keeps.
    head: String,
    text: String,
    pub version: usize,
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
            // An ignore comment in a module that is called is never said to be unused.
            if subject.program.is_coder_ls() && !file.ends_with(SHARED_MODULE) {
                session.take_own_turn(figures)?;
            }
        }
    }
    println!("\n{HEADER}");
    for (subject, _, session, figures) in rows {
        let cells = [
            figures.starts.percentile(50),
            figures.edits.percentile(50),
            figures.edits.percentile(99),
            figures.unpaused_edits.percentile(50),
            figures.coder_blocks.percentile(50),
            figures.scripts.percentile(50),
            figures.late.percentile(50),
            figures.forms.percentile(50),
            figures.completions.percentile(50),
            figures.hovers.percentile(50),
            mebibytes(session.client.peak_memory()),
            format!("{:.2}%", session.busy_share(IDLE_TIME) * 100.0),
        ];
        println!("| {} | {} |", subject.program.name, cells.join(" | "));
    }
    Ok(())
}

/// `coder-ls/order`, each time in a new server.
pub fn print_order_table(subjects: &[(Subject, &Path)]) -> anyhow::Result<()> {
    println!("\n| | `coder-ls/order` | Peak memory |\n|---|--:|--:|");
    for (subject, file) in subjects {
        let (mut times, mut memory) = (Samples::default(), 0);
        for _ in 0..ROUNDS {
            let (mut session, _) = Session::open(subject, file)?;
            let params = json!({"textDocument": {"uri": session.uri}});
            times.0.push(session.client.request("coder-ls/order", params)?.0);
            memory = session.client.peak_memory().max(memory);
        }
        println!("| {} | {} | {} |", subject.program.name, times.percentile(50), mebibytes(memory));
    }
    Ok(())
}

impl Session {
    /// Starts a server, and opens a file with `text`.
    pub fn start(subject: &Subject, file: &Path, text: String) -> anyhow::Result<Session> {
        let workspace = &subject.workspace;
        let uri = |path: &Path| Url::from_file_path(path).expect("the workspace is absolute");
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
        let document = json!({"uri": uri, "languageId": "terraform", "version": 0, "text": text});
        client.notify("textDocument/didOpen", json!({"textDocument": document}))?;
        Ok(Session { client, uri, head: String::new(), text, version: 0, capabilities })
    }

    /// Opens a file with a probe at its end, and tells the time to its first diagnostics.
    fn open(subject: &Subject, file: &Path) -> anyhow::Result<(Session, Duration)> {
        let head = fs::read_to_string(subject.workspace.join(file))?
            + "\nvariable \"bench\" { default = 1 }\nlocals { typed = var.bench }\n";
        let start = Instant::now();
        let mut session = Session::start(subject, file, head.clone() + &probing_line(0))?;
        let elapsed = session.diagnosed_within(PATIENCE)? - start;
        Ok((Session { head, ..session }, elapsed))
    }

    fn take_turn(&mut self, figures: &mut Figures) -> anyhow::Result<()> {
        for _ in 0..EDITS_PER_TURN {
            sleep(KEYSTROKE_GAP);
            figures.edits.0.push(self.edit(probing_line)?);
        }
        for _ in 0..EDITS_PER_TURN {
            figures.unpaused_edits.0.push(self.edit(probing_line)?);
        }
        self.wait_until_settled();
        for _ in 0..EDITS_PER_TURN {
            figures.completions.0.extend(self.ask("completion", "locals { typed = var.")?);
            figures.hovers.0.extend(self.ask("hover", "locals { typed = var.be")?);
        }
        Ok(())
    }

    /// What no other server has, or tells the version of.
    fn take_own_turn(&mut self, figures: &mut Figures) -> anyhow::Result<()> {
        figures.coder_blocks.0.extend(self.type_in(refused_name)?);
        figures.scripts.0.extend(self.type_in(faulty_script)?);
        for _ in 0..OWN_EDITS_PER_TURN {
            sleep(KEYSTROKE_GAP);
            // The late pass ends with the ignore comments that hide nothing.
            let start =
                self.retype(&format!("# coder-ls-ignore: deprecated -- {}\n", self.version))?;
            figures.late.0.push(self.published("unused-ignore")? - start);
            self.retype("# A comment\n")?;
            self.published("")?;
            self.wait_until_settled();
            figures.forms.0.push(
                self.client.request("coder-ls/form", json!({"textDocument": {"uri": self.uri}}))?.0,
            );
        }
        Ok(())
    }

    /// Adds a block, and then times edits inside it.
    fn type_in(&mut self, block: fn(usize) -> String) -> anyhow::Result<Vec<Duration>> {
        self.edit(block)?;
        self.wait_until_settled();
        let paused_edit = |_| {
            sleep(KEYSTROKE_GAP);
            self.edit(block)
        };
        (0..BLOCK_EDITS_PER_TURN).map(paused_edit).collect()
    }

    fn published(&mut self, code: &str) -> anyhow::Result<Instant> {
        let version = self.version;
        let is_awaited = |message: &Value| {
            let params = &message["params"];
            params["version"] == version && params["diagnostics"].to_string().contains(code)
        };
        Ok(self.client.wait(PATIENCE, is_awaited)?.0)
    }

    fn edit(&mut self, ending: fn(usize) -> String) -> anyhow::Result<Duration> {
        let start = self.retype(&ending(self.version + 1))?;
        Ok(self.diagnosed_within(PATIENCE)? - start)
    }

    /// Replaces what follows the head, and tells when.
    fn retype(&mut self, ending: &str) -> anyhow::Result<Instant> {
        self.set_text(&(self.head.clone() + ending))
    }

    /// Sends the lines that differ, and tells when.
    pub fn set_text(&mut self, text: &str) -> anyhow::Result<Instant> {
        const INCREMENTAL: u8 = 2;

        self.version += 1;
        let sync = &self.capabilities["textDocumentSync"];
        let change = if *sync == INCREMENTAL || sync["change"] == INCREMENTAL {
            let [old, new] = [&*self.text, text].map(|it| it.split_inclusive('\n').collect_vec());
            let first = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
            let rest = old[first..].iter().rev().zip(new[first..].iter().rev());
            let kept = rest.take_while(|(a, b)| a == b).count();
            let position = |line| json!({"line": line, "character": 0});
            let range = json!({"start": position(first), "end": position(old.len() - kept)});
            json!({"range": range, "text": new[first..new.len() - kept].concat()})
        } else {
            json!({"text": text})
        };
        text.clone_into(&mut self.text);
        let document = json!({"uri": self.uri, "version": self.version});
        let params = json!({"textDocument": document, "contentChanges": [change]});
        self.client.notify("textDocument/didChange", params)
    }

    pub fn diagnosed_within(&mut self, patience: Duration) -> anyhow::Result<Instant> {
        let name = probe(self.version);
        let is_fresh = |message: &Value| {
            message["method"] == "textDocument/publishDiagnostics"
                && message["params"]["diagnostics"].to_string().contains(&name)
        };
        Ok(self.client.wait(patience, is_fresh)?.0)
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
            json!({"line": self.head.lines().count() - 1, "character": before_cursor.len()});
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
    pub fn wait_until_settled(&self) {
        (0..600).find(|_| self.busy_share(Duration::from_millis(100)) < 0.1);
    }
}

pub fn probe(version: usize) -> String {
    format!("probe_{version:05}")
}

fn probing_line(version: usize) -> String {
    format!("locals {{ {0} = var.{0} }}\n", probe(version))
}

fn refused_name(version: usize) -> String {
    coder_block("coder_env", &format!("name = \"{}?\"", probe(version)))
}

fn faulty_script(version: usize) -> String {
    let script = format!("script = \"#!/bin/sh\\necho $${}\"", probe(version));
    coder_block("coder_script", &format!("display_name = \"b\"\nrun_on_start = true\n{script}"))
}

fn coder_block(ty: &str, arguments: &str) -> String {
    format!("resource \"{ty}\" \"bench\" {{\nagent_id = coder_agent.main.id\n{arguments}\n}}\n")
}
