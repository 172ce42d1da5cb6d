//! Every request, at every offset of half-typed files: none panics, and every range that comes back
//! lies in its document.

use std::{sync::Arc, time::SystemTime};

use itertools::Itertools;

use crate::{
    fixture::Fixture,
    ide::*,
    text::{Edit, Source, Span, TextRange, TextSize},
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
  depends_on   = [coder_script.b]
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

fn about_the_file(document: &Document<'_>) {
    let source = &document.file.source;
    for (offset, _) in inlay_hints(document, TextRange::up_to(TextSize::of(source.text()))) {
        check_range(source, TextRange::empty(offset));
    }
    code_lenses(document).iter().for_each(|(range, _)| check_range(source, *range));
    let mut symbols = document_symbols(&document.file);
    symbols.extend(module_symbols(document.root().module(), ""));
    while let Some(symbol) = symbols.pop() {
        check_span(&symbol.span);
        assert!(symbol.span.range.contains_range(symbol.name_range) && !symbol.name.is_empty());
        symbols.extend(symbol.children);
    }
}

fn at_the_cursor(document: &Document<'_>, offset: TextSize) {
    let source = &document.file.source;
    let link = |span: &Span| {
        check_span(span);
        String::new()
    };
    let hovered =
        hover(document, offset, &Surroundings { link: &link, now: SystemTime::UNIX_EPOCH });
    if let Some(hovered) = hovered {
        check_range(source, hovered.range);
        assert!(hovered.range.contains_inclusive(offset) && !hovered.markdown.is_empty());
    }
    for completion in completions(document, offset) {
        check_range(source, completion.range);
        assert!(completion.range.contains_inclusive(offset), "{completion:?}");
        assert!(!source.text()[completion.range].contains(['\r', '\n']), "{completion:?}");
    }
    if let Some(navigation) = definition(document, offset) {
        check_range(source, navigation.origin);
        navigation.targets.iter().for_each(check_span);
    }
    references(document, offset).iter().for_each(|mention| check_span(&mention.span));
    for mention in highlights(document, offset) {
        check_range(source, mention.span.range);
        assert_eq!(mention.span.path(), source.path());
    }
    for item in hierarchy_items(document, offset) {
        check_span(&item.span);
        let root = document.root();
        for (other, rule) in
            waits_for(root, &item.address).iter().chain(&awaited_by(root, &item.address))
        {
            check_span(&other.span);
            check_span(rule);
        }
    }
    actions(document, TextRange::empty(offset)).iter().for_each(|fix| check_edits(&fix.edits));
    prepare_rename(document, offset).into_iter().for_each(|range| check_range(source, range));
    rename(document, offset, "renamed").iter().for_each(|edits| check_edits(edits));
}

fn check_edits(edits: &[Edit]) {
    let spans = edits.iter().map(|edit| &edit.span).sorted().collect_vec();
    spans.iter().copied().for_each(check_span);
    for (one, next) in spans.into_iter().tuple_windows() {
        assert!(one.path() != next.path() || one.range.end() <= next.range.start(), "{edits:?}");
    }
}

fn check_span(span: &Span) {
    check_range(&span.source, span.range);
}

#[track_caller]
fn check_range(source: &Source, range: TextRange) {
    let text = source.text().get(std::ops::Range::<usize>::from(range));
    assert!(text.is_some(), "{range:?} is no range of {source:?}");
}
