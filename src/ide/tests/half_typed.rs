//! Every request, at every offset of half-typed files: none panics, and every range that comes back
//! lies in its document.

use std::sync::Arc;

use itertools::Itertools;

use crate::{
    fixture::Fixture,
    ide::{
        Document,
        invariants::{about_the_file, at_the_cursor},
    },
    text::TextSize,
};

const NEIGHBOURS: &str = r#"
#- other.tf
data "coder_parameter" "p" {
  name    = "p"
  default = "é"
}
resource "coder_script" "b" {
  agent_id     = coder_agent.main.id
  run_on_start = true
}
#- m/main.tf
variable "v" {}
output "o" { value = var.v }
resource "coder_script" "c" { run_on_start = true }
"#;

const NATIVE: &str = r#"# 😀
locals { é = ["😀", "module.m"] }
module "m" {
  source = "./m"
  v      = "😀${data.coder_parameter.p.value}"
}
resource "coder_script" "a" {
  for_each     = toset([module.m.o])
  run_on_start = true
  script       = <<-E
    😀 ${each.key}
  E
  depends_on   = [coder_script.b, module.m[0]]
}
data "coder_workspace_preset" "x" {
  parameters = { p = "é" }
}
data "coder_script_order" "o" {
  rule {
    run   = [/* 😀 */ "coder_script.a[\"😀é\"]"]
    after = [for s in local.é : s if s != "😀"]
    phase = "start"
  }
  dynamic "rule" {
    for_each = ["b"]
    content { run = ["coder_script.${rule.value}"] }
  }
}"#;

const JSON: &str = r#"{"//": "😀",
"locals": {"é": ["\ud83d\ude00", "module.m"]},
"module": {"m": {"source": "./m", "v": "😀${local.é[0]}"}},
"resource": {"coder_script": {"a": {"count": 2, "run_on_start": true,
  "script": "\n${count.index}", "depends_on": ["coder_script.b"]}}},
"data": {"coder_script_order": {"o": {"rule": [
  {"run": ["coder_script.\u0061[0]"], "after": ["${local.é[1]}"], "phase": "start"},
  {"run": [], "after": ["coder_script.b"]}]}}}}"#;

#[test]
fn at_every_offset_of_a_whole_file() {
    for (name, text) in [("main.tf", NATIVE), ("main.tf.json", JSON)] {
        let editor = Editor::new(name);
        let text = as_saved_on_windows(text);
        editor.ask(&text, offsets(&text));
    }
}

#[test]
fn at_every_offset_of_a_line_that_is_cut_short() {
    let editor = Editor::new("main.tf");
    for (start, line) in lines(NATIVE) {
        let kept = line.floor_char_boundary(line.len() * 3 / 4);
        let text = [&NATIVE[..start + kept], &NATIVE[start + line.len()..]].concat();
        editor.ask(&text, offsets(&line[..kept]).map(|offset| start + offset));
    }
}

#[test]
fn after_every_keystroke_in_a_line() {
    let (editor, whole) = (Editor::new("main.tf"), as_saved_on_windows(NATIVE));
    for (start, line) in lines(&whole) {
        for typed in offsets(line) {
            let text = [&whole[..start + typed], &whole[start + line.len()..]].concat();
            editor.ask(&text, [start + typed]);
        }
    }
}

#[test]
fn after_every_keystroke_at_the_end_of_a_file() {
    let editor = Editor::new("main.tf");
    for typed in offsets(NATIVE) {
        editor.ask(&NATIVE[..typed], [typed]);
    }
}

/// Anything else than a string that is cut short leaves no JSON, and then no tree at all.
#[test]
fn after_every_keystroke_in_a_json_string() {
    let editor = Editor::new("main.tf.json");
    let quotes = JSON.match_indices('"').map(|(offset, _)| offset);
    for (opening, closing) in quotes.tuples() {
        for typed in offsets(&JSON[opening + 1..closing]).map(|it| opening + 1 + it) {
            editor.ask(&[&JSON[..typed], &JSON[closing..]].concat(), [typed]);
        }
    }
}

fn as_saved_on_windows(text: &str) -> String {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
}

/// Those that a position in an editor can stand for.
fn offsets(text: &str) -> impl Iterator<Item = usize> {
    let is_in_line_end =
        |offset| text[..offset].ends_with('\r') && text[offset..].starts_with('\n');
    let first = text.len() - text.trim_start_matches('\u{feff}').len();
    (first..=text.len()).filter(move |&it| text.is_char_boundary(it) && !is_in_line_end(it))
}

/// Each with its offset.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let starts = [0].into_iter().chain(text.match_indices('\n').map(|(offset, _)| offset + 1));
    starts.zip(text.lines())
}

struct Editor {
    fixture: Fixture,
    name: &'static str,
}

impl Editor {
    fn new(name: &'static str) -> Editor {
        Editor { fixture: Fixture::template(NEIGHBOURS), name }
    }

    fn ask(&self, text: &str, offsets: impl IntoIterator<Item = usize>) {
        self.fixture.write(self.name, text);
        let analyses = [Arc::new(self.fixture.analysis())];
        let document = Document::of_fixture(&self.fixture.folder.join(self.name), &analyses);
        let _note = FailureNote(text.to_owned());
        about_the_file(&document);
        for offset in offsets {
            let _note = FailureNote(format!("the cursor is after {:?}", &text[..offset]));
            at_the_cursor(&document, TextSize::new(offset as u32));
        }
    }
}

/// Printed when a test fails while it is alive.
struct FailureNote(String);

impl Drop for FailureNote {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.0);
        }
    }
}
