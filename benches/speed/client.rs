//! Just enough of an editor to drive any language server, and to watch its processes.

use std::{
    fs,
    io::{BufRead, BufReader, Read, Write},
    process::{Child, ChildStdin, Stdio},
    sync::mpsc::{self, Receiver},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, ensure};
use serde_json::{Value, json};

use crate::subject::Subject;

pub const PATIENCE: Duration = Duration::from_secs(60);

pub struct Client {
    server: Child,
    input: ChildStdin,
    /// Each with the time at which its last byte was read.
    messages: Receiver<(Instant, Vec<u8>)>,
    next_id: u64,
}

impl Client {
    pub fn start(subject: &Subject) -> anyhow::Result<Client> {
        let server = subject.command().stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut server =
            server.with_context(|| format!("cannot start {}", subject.program.name))?;
        let input = server.stdin.take().context("no input")?;
        let mut output = BufReader::new(server.stdout.take().context("no output")?);
        let (sender, messages) = mpsc::channel();
        thread::spawn(move || {
            while let Some(body) = read_frame(&mut output) {
                _ = sender.send((Instant::now(), body));
            }
        });
        Ok(Client { server, input, messages, next_id: 0 })
    }

    /// Tells when the writing began.
    fn send(&mut self, mut message: Value) -> anyhow::Result<Instant> {
        message["jsonrpc"] = "2.0".into();
        let body = message.to_string();
        let frame = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        let start = Instant::now();
        self.input.write_all(frame.as_bytes())?;
        Ok(start)
    }

    pub fn notify(&mut self, method: &str, params: Value) -> anyhow::Result<Instant> {
        self.send(json!({"method": method, "params": params}))
    }

    pub fn request(&mut self, method: &str, params: Value) -> anyhow::Result<(Duration, Value)> {
        let (start, end, answer) = self.timed_request(method, params)?;
        Ok((end - start, answer))
    }

    /// Tells when the request was sent, and when its answer came.
    pub fn timed_request(
        &mut self,
        method: &str,
        params: Value,
    ) -> anyhow::Result<(Instant, Instant, Value)> {
        self.next_id += 1;
        let id = self.next_id;
        let mut request = json!({"id": id, "method": method});
        if !params.is_null() {
            request["params"] = params;
        }
        let start = self.send(request)?;
        let (end, mut answer) =
            self.wait(PATIENCE, |it| it["id"] == id && it["method"].is_null())?;
        ensure!(answer["error"].is_null(), "`{method}` failed: {}", answer["error"]);
        Ok((start, end, answer["result"].take()))
    }

    /// Answers the server's own requests meanwhile, with nothing.
    pub fn wait(
        &mut self,
        patience: Duration,
        is_awaited: impl Fn(&Value) -> bool,
    ) -> anyhow::Result<(Instant, Value)> {
        loop {
            let (time, body) = self.messages.recv_timeout(patience).context("no answer came")?;
            let message: Value = serde_json::from_slice(&body)?;
            if is_awaited(&message) {
                return Ok((time, message));
            }
            if message["method"].is_string() && !message["id"].is_null() {
                let items = message["params"]["items"].as_array();
                let result = items.map(|items| vec![Value::Null; items.len()]);
                self.send(json!({"id": message["id"], "result": result}))?;
            }
        }
    }

    /// In bytes, with that of its child processes.
    pub fn peak_memory(&self) -> u64 {
        let peak = |process: u32| {
            let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
            let line = status.lines().find(|line| line.starts_with("VmHWM:"))?;
            line.split_whitespace().nth(1)?.parse::<u64>().ok()
        };
        family(self.server.id()).into_iter().filter_map(peak).sum::<u64>() << 10
    }

    /// Of the threads that are alive, in its child processes too.
    pub fn processor_time(&self) -> Duration {
        let threads =
            family(self.server.id()).into_iter().flat_map(|it| of_threads(it, "schedstat"));
        let times = threads.filter_map(|line| line.split(' ').next()?.parse().ok());
        times.map(Duration::from_nanos).sum()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // Some servers end their own child processes only when they are asked to leave.
        _ = self.request("shutdown", Value::Null);
        _ = self.notify("exit", Value::Null);
        thread::sleep(Duration::from_millis(50));
        _ = self.server.kill();
        _ = self.server.wait();
    }
}

fn read_frame(output: &mut BufReader<impl Read>) -> Option<Vec<u8>> {
    let headers = output.lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let lengths = headers.filter_map(|it| it.strip_prefix("Content-Length: ")?.parse().ok());
    let mut body = vec![0; lengths.last()?];
    output.read_exact(&mut body).ok()?;
    Some(body)
}

fn of_threads(process: u32, file: &str) -> Vec<String> {
    let threads = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    threads.filter_map(|thread| fs::read_to_string(thread.path().join(file)).ok()).collect()
}

fn family(process: u32) -> Vec<u32> {
    let children = of_threads(process, "children").join(" ");
    let children = children.split_whitespace().filter_map(|child| child.parse().ok());
    children.flat_map(family).chain([process]).collect()
}
