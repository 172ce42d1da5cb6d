use std::{path::Path, sync::Arc};

use itertools::Itertools;

use super::*;
use crate::{eval::Repetition, text::Source};

fn file(name: &str, text: &str) -> Arc<File> {
    Arc::new(File::parse(Source::new(name, text)))
}

/// Each reference as written, with `@` if bound, `!` if out of scope and `?` if guarded.
#[track_caller]
fn check_references(name: &str, text: &str, expected: &str) {
    let file = file(name, text);
    assert_eq!(file.parse.errors, []);
    let references = file.body().blocks.iter().flat_map(|block| references_in_block(block));
    let mut shown = references.map(|it| {
        let bound = if matches!(it.target, Target::Bound(_)) { "@" } else { "" };
        let scope = if it.is_in_scope { "" } else { "!" };
        format!("{bound}{scope}{}{}", it.span.text(), if it.is_guarded { "?" } else { "" })
    });
    assert_eq!(shown.join(" "), expected);
}

#[test]
fn lookalikes_are_not_references() {
    check_references(
        "main.tf",
        r#"
terraform {
  required_providers {
    aws = { configuration_aliases = [aws.east] }
  }
}
variable "a" { type = list(object({ b = optional(string) })) }
resource "t" "r" {
  tags = { name = var.a, (local.key) = 1 }
  lifecycle { ignore_changes = [tags.name] }
  provisioner "local-exec" {
    when    = destroy
    command = self.id
  }
}
"#,
        "var.a local.key self",
    );
}

#[test]
fn bindings_shadow_only_inside() {
    check_references(
        "main.tf",
        r#"
resource "t" "r" {
  for_each = each.value
  a = [for var in var.list : var.name]
  b = "%{ for x in x.y }${x}%{ endfor }${count.index}"
  dynamic "rule" {
    for_each = rule.outer
    iterator = item
    content { c = [item.value, rule.key, each.key] }
  }
}
"#,
        "!each.value var.list @var? x.y @x? !count.index rule.outer @item rule.key each.key",
    );
}

#[test]
fn quoted_dependencies_and_providers_are_references() {
    let text = "resource t r {\nprovider = \"p.east\"\ndepends_on = [\"a.b[0]\"]\nc = \"d.e\"\n}\n";
    check_references("main.tf", text, "p.east a.b");
}

#[test]
fn json_has_the_same_references() {
    check_references(
        "main.tf.json",
        r#"{
  "variable": {"a": {"type": "string", "default": "${not.this}"}},
  "resource": {"t": {"r": {
    "depends_on": ["module.m"],
    "spec": {"dynamic": {"port": {"for_each": "${var.a}", "content": {"n": "${port.value}"}}}}
  }}}
}"#,
        "module.m var.a @port",
    );
}

#[test]
fn overrides_replace_arguments_and_whole_block_types() {
    let original = "data t d {\na = 1\nb = 1\nrule {}\nrule {}\nlifecycle { enabled = true }\n}\n";
    let patch = "data t d {\nb = 2\ndynamic rule {}\nlifecycle { other = 1 }\n}\n";
    let files = vec![file("main.tf", original), file("a_override.tf", patch)];
    let module = Module::new(Path::new(""), files, Vec::new());
    let [declaration] = &module.declarations[..] else { panic!("{:?}", module.declarations) };
    let body = &declaration.block().unwrap().body;
    assert_eq!(body.attributes.iter().map(|it| it.span.text()).join(", "), "a = 1, b = 2");
    assert_eq!(body.blocks.iter().map(|it| &it.kind.text).join(", "), "dynamic, lifecycle");
    assert!(declaration.repeated_by(Repetition::Enabled).is_some());
    assert_eq!(module.duplicates, []);
}

#[test]
fn files_count_in_the_engines_order() {
    let names =
        ["#a.tf#", ".a.tf", "a.tf", "a.tf.json", "a.tf~", "a.tofu", "a_override.tf", "z.tf"];
    assert_eq!(
        FileSelection::new(&names, false).counted,
        ["a.tf", "a.tf.json", "z.tf", "a_override.tf"]
    );
    let tofu = FileSelection::new(&names, true);
    assert_eq!(tofu.counted, ["a.tf.json", "a.tofu", "z.tf", "a_override.tf"]);
    assert_eq!(tofu.hidden, [HiddenFile { name: "a.tf".into(), hidden_by: "a.tofu".into() }]);
}

#[test]
fn an_installed_module_must_fit_its_call() {
    for (stored, called, constraint, fits) in [
        ("registry.terraform.io/a/b/c", "a/b/c", "~> 1.0", true),
        ("registry.opentofu.org/a/b/c//sub", "a/b/c//sub", "", true),
        ("registry.coder.com/a/b/c", "a/b/c", "", false),
        ("registry.coder.com/a/b/c", "registry.coder.com/a/b/c", "1.2.4", false),
        ("registry.coder.com/a/b/c", "registry.coder.com/a/b/c", "~> 1.1.0", false),
        ("registry.coder.com/a/b/c", "registry.coder.com/a/b/c", ">= 1, != 1.2.0", true),
        ("git::file:///x", "git::/x", "", true),
        ("git::https://github.com/a/b.git//m?ref=v1", "github.com/a/b/m?ref=v1", "", true),
        ("git::ssh://git@github.com/a/b.git", "git@github.com:a/b.git", "", true),
        ("git::https://h/b.git?ref=v1", "git::https://h/b.git?ref=v2", "", false),
        ("s3::https://s3.amazonaws.com/b/m", "b.s3.amazonaws.com/m", "", true),
        ("./m", "a/b/c", "", false),
    ] {
        let entry =
            serde_json::json!({"Key": "m", "Source": stored, "Version": "1.2.3", "Dir": "d"});
        let json = serde_json::json!({ "Modules": [entry] }).to_string();
        let manifest = Manifest::parse(json.as_bytes()).unwrap();
        assert_eq!(
            manifest.fitting("m", called, constraint).is_some(),
            fits,
            "{called} {constraint}"
        );
    }
}

#[test]
fn constraints_that_keep_a_version_out_of_reach() {
    let wanted = parse_version("2.20").unwrap();
    for (text, stays_below) in [
        ("2.19.0", true),
        ("~> 2.5.0", true),
        ("~> 1.0", true),
        (">= 2.0, < 2.20", true),
        ("<= 2.20", false),
        ("< 2.20.0+build", true),
        ("~> 2.5", false),
        (">= 0.17", false),
    ] {
        assert_eq!(Constraint::parse(text).unwrap().stays_below(&wanted), stays_below, "{text}");
    }
}
