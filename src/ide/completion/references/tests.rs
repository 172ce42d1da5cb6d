use itertools::Itertools;

use crate::{fixture::Fixture, ide::Document};

const OTHER_FILES: &str = r#"
#- other.tf
variable "region" {}
locals { name = "a" }
output "url" { value = t.old.arn }
provider "t" { alias = "east" }
resource "t" "old" { size = 1 }
data "t" "found" {}
module "many" {
  source = "./m"
  count  = 2
}
#- m/main.tf
variable "agent" {}
variable "a_port" { default = 1 }
output "url" { value = 1 }
"#;

const DECLARED: &str = "var.region local.name module.many t.old data.t.found";
const BUILT_IN: &str = "path.module path.root path.cwd terraform.workspace true false null";

/// `expected` is the text that is replaced, a `|`, and the offers.
#[track_caller]
fn check(text: &str, expected: &str) {
    let fixture = Fixture::new(&format!("{text}{OTHER_FILES}"));
    let (path, offset) = fixture.cursor.as_ref().unwrap();
    let analyses = fixture.analyses();
    let document = Document::of_fixture(path, &analyses);
    let mut found = crate::ide::completions(&document, *offset);
    // What the schemas and the table of functions add has tests of its own.
    found.retain(|it| it.snippet.is_none());
    let replaced = found.first().map_or("", |it| &document.file.source.text()[it.range]);
    let shown = format!("{replaced}|{}", found.iter().map(|it| &it.text).join(" "));
    assert_eq!(shown, expected, "{text}");
}

fn in_resource(line: &str) -> String {
    format!("resource \"u\" \"new\" {{\n  {line}\n  last = 1\n}}")
}

#[test]
fn references_by_what_is_typed() {
    for (line, expected) in [
        ("a = $0", &*format!("|{DECLARED} {BUILT_IN}")),
        ("a = lo$0", &format!("lo|{DECLARED} {BUILT_IN}")),
        ("a = f(1, $0)", &format!("|{DECLARED} {BUILT_IN}")),
        ("a = var.$0", "var.|var.region"),
        ("a = var.re$0gin.x", "var.regin|var.region"),
        ("a = \"é ${local.$0}\"", "local.|local.name"),
        ("a = \"${local.$0", "local.|local.name"),
        ("a = <<E\n${local.$0}\nE", "local.|local.name"),
        ("a = data.t.$0", "data.t.|data.t.found"),
        ("a = t.old.$0", "|arn id size"),
        ("a = t.old.i$0", "i|id"),
        ("a = module.many[0].u$0", "u|url"),
        ("a = module.many[*].$0", "|url"),
        ("a = module.many.$0", "|"),
        ("a = var.region.$0", "|"),
    ] {
        check(&in_resource(line), expected);
    }
}

#[test]
fn only_what_has_a_meaning_here() {
    for (line, expected) in [
        ("a = each.$0", "|"),
        ("for_each = each.$0", "|"),
        ("for_each = {}\n  a = each.$0", "each.|each.key each.value"),
        ("count = 1\n  a = [for k in [] : $0]", &*format!("|k count.index {DECLARED} {BUILT_IN}")),
        ("a = [$0]", &format!("|{DECLARED} {BUILT_IN} for")),
        ("a = 1 /$0", "|"),
        ("dynamic \"d\" {\n    content { a = d.$0 }\n  }", "|key value"),
        ("depends_on = [$0]", "|module.many t.old data.t.found"),
        ("provider = t.$0", "t.|t.east"),
        ("lifecycle { ignore_changes = [$0] }", "|"),
        ("a = \"var.$0\"", "|"),
        ("a = 1 # var.$0", "|"),
        ("a = [ # one,$0\n  ]", "|"),
        ("a = { na$0 = 1 }", "|"),
        ("na$0", "|"),
    ] {
        check(&in_resource(line), expected);
    }
}

#[test]
fn a_default_is_literal_and_an_old_address_is_not_declared() {
    check("variable \"a\" {\n  default = f$0\n}", "f|true false null");
    check("moved {\n  from = t.o$0\n}", "|");
    check("moved {\n  to = t.o$0\n}", "t.o|t.old");
}

#[test]
fn json_and_windows_line_ends() {
    check("#- main.tf.json\n{\"output\": {\"a\": {\"value\": \"${var.$0}\"}}}", "var.|var.region");
    check("output \"a\" {\r\n\tvalue = var.$0\r\n}\r\n", "var.|var.region");
}

#[test]
fn variables_that_are_not_set_yet() {
    let call = |lines| format!("module \"new\" {{\n  source = \"./m\"\n  {lines}\n}}");
    check(&call("$0"), "|agent =  a_port = ");
    check(&call("agent = 1\n  a$0"), "a|a_port = ");
    let meta = "version count for_each depends_on providers ignore_nested_deprecations";
    check(&call("age$0nt = 1"), &format!("agent|agent a_port {meta}"));
    check(&call("agent = [\n    1\n    $0\n  ]"), "|");
    check("#- terraform.tfvars\nre$0", "re|region = ");
}
