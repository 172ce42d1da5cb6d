//! The editor's side of the protocol. It waits for events, and for time only to give up.

use std::{
    collections::BTreeMap,
    fmt::Debug,
    io::{BufRead, BufReader, Read, Write},
    process::{Child, ChildStdout, Command, Stdio},
    sync::mpsc::{self, Receiver},
    thread,
    time::Duration,
};

use serde_json::{Value as Json, json};
use tower_lsp::lsp_types::Url;

use crate::project::{Project, position_of, range_of};

const PATIENCE: Duration = Duration::from_secs(20);

pub(crate) struct Editor<'a> {
    pub(crate) project: &'a Project,
    pub(crate) process: Child,
    /// What the server answered to `initialize`.
    pub(crate) server: Json,
    /// The last `publishDiagnostics` of each URI.
    pub(crate) shown: BTreeMap<String, Json>,
    /// All that the server sent unasked.
    pub(crate) heard: Vec<Json>,
    /// What `workspace/configuration` is answered with.
    pub(crate) settings: Json,
    /// The text and version of each open file, by name.
    pub(crate) buffers: BTreeMap<String, (String, i32)>,
    incoming: Receiver<Json>,
    answers: BTreeMap<Option<i64>, Json>,
    last_id: i64,
}

impl<'a> Editor<'a> {
    /// With the project as its folder, and no capability.
    pub(crate) fn start(project: &'a Project) -> Editor<'a> {
        Editor::start_with(project, json!({}))
    }

    /// As [`Editor::start`], but told of each root that is redone.
    pub(crate) fn start_hearing(project: &'a Project) -> Editor<'a> {
        let capabilities = json!({ "experimental": { "coderLsDidAnalyse": true } });
        Editor::start_with(project, json!({ "capabilities": capabilities }))
    }

    /// `params` replace those of [`Editor::start`].
    pub(crate) fn start_with(project: &'a Project, params: Json) -> Editor<'a> {
        let mut editor = Editor::spawn(project, project.program());
        editor.initialize(params);
        editor
    }

    pub(crate) fn spawn(project: &'a Project, mut program: Command) -> Editor<'a> {
        let mut process = program.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Editor {
            project,
            incoming: listen(process.stdout.take().unwrap()),
            process,
            server: Json::Null,
            shown: BTreeMap::new(),
            heard: Vec::new(),
            settings: Json::Null,
            buffers: BTreeMap::new(),
            answers: BTreeMap::new(),
            last_id: 0,
        }
    }

    pub(crate) fn initialize(&mut self, params: Json) {
        let mut all = json!({ "rootUri": self.project.uri("."), "capabilities": {} });
        all.as_object_mut().unwrap().extend(params.as_object().unwrap().clone());
        self.server = self.request("initialize", all);
        self.notify("initialized", json!({}));
    }

    pub(crate) fn write(&mut self, bytes: &[u8]) {
        self.process.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    }

    pub(crate) fn write_frame(&mut self, body: &[u8]) {
        self.write(&[format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat());
    }

    fn send(&mut self, mut message: Json) {
        message["jsonrpc"] = json!("2.0");
        self.write_frame(message.to_string().as_bytes());
    }

    pub(crate) fn notify(&mut self, method: &str, params: Json) {
        self.send(json!({ "method": method, "params": params }));
    }

    /// Gives the request's id.
    pub(crate) fn ask(&mut self, method: &str, params: Json) -> i64 {
        self.last_id += 1;
        self.send(json!({ "id": self.last_id, "method": method, "params": params }));
        self.last_id
    }

    /// The whole response. `None` is the id of one to a message that could not be read.
    #[track_caller]
    pub(crate) fn answer(&mut self, id: impl Into<Option<i64>>) -> Json {
        let id = id.into();
        self.wait_for(true, |editor| editor.answers.contains_key(&id));
        self.answers.remove(&id).unwrap()
    }

    #[track_caller]
    pub(crate) fn request(&mut self, method: &str, params: Json) -> Json {
        let id = self.ask(method, params);
        let mut answer = self.answer(id);
        assert!(answer.get("error").is_none(), "{method}: {answer}");
        answer["result"].take()
    }

    #[track_caller]
    pub(crate) fn error(&mut self, method: &str, params: Json) -> Json {
        let id = self.ask(method, params);
        let mut answer = self.answer(id);
        assert!(answer.get("error").is_some(), "{method}: {answer}");
        answer["error"].take()
    }

    #[track_caller]
    pub(crate) fn wait_for<T: PartialEq + Debug>(&mut self, wanted: T, view: impl Fn(&Self) -> T) {
        while view(self) != wanted {
            match self.incoming.recv_timeout(PATIENCE) {
                Ok(message) => self.take(message),
                Err(cause) => panic!("{cause}\nwanted {wanted:#?}\nfound {:#?}", view(self)),
            }
        }
    }

    /// Asks again after each message, of which a redone root sends one to [`Editor::start_hearing`].
    #[track_caller]
    pub(crate) fn wait_for_answer<T: PartialEq + Debug>(
        &mut self,
        wanted: T,
        ask: impl Fn(&mut Self) -> T,
    ) {
        loop {
            self.heard.clear();
            self.settle();
            let found = ask(self);
            if found == wanted {
                return;
            }
            if self.heard.is_empty() {
                match self.incoming.recv_timeout(PATIENCE) {
                    Ok(message) => self.take(message),
                    Err(cause) => panic!("{cause}\nwanted {wanted:#?}\nfound {found:#?}"),
                }
            }
        }
    }

    /// The parameters of the first message with this method, which is then forgotten.
    #[track_caller]
    pub(crate) fn hear(&mut self, method: &str) -> Json {
        let index = |editor: &Self| editor.heard.iter().position(|it| it["method"] == method);
        self.wait_for(true, |editor| index(editor).is_some());
        self.heard.remove(index(self).unwrap())["params"].take()
    }

    fn take(&mut self, message: Json) {
        let Some(method) = message["method"].as_str() else {
            self.answers.insert(message["id"].as_i64(), message);
            return;
        };
        let params = &message["params"];
        let result = match method {
            "textDocument/publishDiagnostics" => {
                self.shown.insert(params["uri"].as_str().unwrap().into(), params.clone());
                Json::Null
            }
            "workspace/configuration" => json!([self.settings]),
            "workspace/applyEdit" => json!({ "applied": true }),
            _ => Json::Null,
        };
        if let Some(id) = message.get("id") {
            self.send(json!({ "id": id, "result": result }));
        }
        self.heard.push(message);
    }

    /// Waits for the results of all that the editor has sent. Changes on disk may come later.
    #[track_caller]
    pub(crate) fn settle(&mut self) {
        self.request("coder-ls/waitUntilIdle", Json::Null);
    }

    /// Each diagnostic that is shown, with its file's name.
    pub(crate) fn diagnostics(&self) -> impl Iterator<Item = (String, &Json)> {
        self.shown.iter().flat_map(|(uri, params)| {
            let name = self.project.name_of(&Url::parse(uri).unwrap().to_file_path().unwrap());
            params["diagnostics"].as_array().unwrap().iter().map(move |it| (name.clone(), it))
        })
    }

    /// Waits until the diagnostics are exactly these, each as `FILE: CODE`.
    #[track_caller]
    pub(crate) fn expect(&mut self, wanted: &[&str]) {
        let view = |editor: &Self| -> Vec<String> {
            let codes = editor.diagnostics().map(|(name, it)| (name, it["code"].as_str().unwrap()));
            codes.map(|(name, code)| format!("{name}: {code}")).collect()
        };
        let wanted: Vec<_> = wanted.iter().map(ToString::to_string).collect();
        // The second round shows that it was not a passing state.
        for _ in 0..2 {
            self.settle();
            self.wait_for(wanted.clone(), view);
        }
    }

    pub(crate) fn open(&mut self, name: &str) {
        self.open_with(name, &self.project.read(name));
    }

    pub(crate) fn open_with(&mut self, name: &str, text: &str) {
        self.open_uri(&self.project.uri(name), text);
        self.buffers.insert(name.into(), (text.into(), 1));
    }

    pub(crate) fn open_uri(&mut self, uri: &str, text: &str) {
        let item = json!({ "uri": uri, "languageId": "terraform", "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": item }));
    }

    /// Types over the first `old`.
    pub(crate) fn replace(&mut self, name: &str, old: &str, new: &str) {
        let text = &mut self.buffers.get_mut(name).unwrap().0;
        let range = range_of(text, old);
        *text = text.replacen(old, new, 1);
        self.change(name, json!([{ "range": range, "text": new }]));
    }

    pub(crate) fn set_text(&mut self, name: &str, text: &str) {
        self.buffers.get_mut(name).unwrap().0 = text.into();
        self.change(name, json!([{ "text": text }]));
    }

    /// Leaves the text in `buffers` as it is.
    pub(crate) fn change(&mut self, name: &str, changes: Json) {
        let version = &mut self.buffers.get_mut(name).unwrap().1;
        *version += 1;
        let document = json!({ "uri": self.project.uri(name), "version": version });
        let params = json!({ "textDocument": document, "contentChanges": changes });
        self.notify("textDocument/didChange", params);
    }

    pub(crate) fn close(&mut self, name: &str) {
        self.buffers.remove(name);
        self.notify("textDocument/didClose", self.document(name));
    }

    pub(crate) fn configure(&mut self, settings: Json) {
        let params = json!({ "settings": { "coder-ls": settings } });
        self.notify("workspace/didChangeConfiguration", params);
    }

    pub(crate) fn document(&self, name: &str) -> Json {
        json!({ "textDocument": { "uri": self.project.uri(name) } })
    }

    /// Parameters that suit any request at the start of `needle`.
    pub(crate) fn at(&self, name: &str, needle: &str) -> Json {
        let text =
            self.buffers.get(name).map_or_else(|| self.project.read(name), |it| it.0.clone());
        let mut params = self.document(name);
        params["position"] = position_of(&text, needle);
        params["range"] = range_of(&text, needle);
        params["context"] =
            json!({ "diagnostics": [], "includeDeclaration": true, "triggerKind": 1 });
        params["newName"] = json!("renamed");
        params
    }

    /// Waits for the server to end by itself.
    pub(crate) fn exit_status(&mut self) -> Option<i32> {
        while self.incoming.recv_timeout(PATIENCE).is_ok() {}
        assert_eq!(self.incoming.try_recv(), Err(mpsc::TryRecvError::Disconnected));
        self.process.wait().unwrap().code()
    }
}

impl Drop for Editor<'_> {
    fn drop(&mut self) {
        self.process.stdin.take();
        if thread::panicking() {
            self.process.kill().unwrap();
        }
        self.process.wait().unwrap();
    }
}

/// Anything but a frame ends the stream, and so fails the test.
fn listen(output: ChildStdout) -> Receiver<Json> {
    let (sender, receiver) = mpsc::channel();
    let mut output = BufReader::new(output);
    let mut read = move || {
        let mut header = String::new();
        output.read_line(&mut header).and_then(|_| output.read_line(&mut header)).ok()?;
        let length = header.strip_prefix("Content-Length: ")?.strip_suffix("\r\n\r\n")?;
        let mut body = vec![0; length.parse().ok()?];
        output.read_exact(&mut body).ok()?;
        serde_json::from_slice(&body).ok()
    };
    thread::spawn(move || std::iter::from_fn(&mut read).try_for_each(|it| sender.send(it).ok()));
    receiver
}
