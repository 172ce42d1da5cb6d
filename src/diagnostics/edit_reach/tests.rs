use super::EditReach;
use crate::{
    diagnostics::{Pass, check_edit, check_in},
    fixture::Fixture,
};

/// It has faults of each kind, before and after every edit.
const TEMPLATE: &str = r##"
resource "coder_app" "first" {
  agent_id = coder_agent.main.id
  slug     = local.slug
  url      = "http://localhost"
}
locals {
  slug    = "Not A Slug"
  size    = 10
  unused  = var.missing
  greeting = "echo hello"
}
resource "terraform_data" "disk" {
  count = local.size - 9
  input = [1, 2][local.size - 9]
}
resource "coder_script" "run" {
  agent_id     = coder_agent.main.id
  display_name = "Run"
  run_on_start = true
  timeout      = "soon"
  script       = <<-EOT
    #!/bin/sh
    ${local.greeting}
    serve &
  EOT
}
data "coder_script_order" "boot" {
  rule {
    run   = ["coder_script.run"]
    after = ["coder_script.rnu"]
  }
}
module "part" { source = "./part" }
#- part/main.tf
locals {
  inner = 1
  given = 2
}
output "given" { value = local.given }
"##;

/// `None` where the edit reaches too far, and else whether what is found changes.
fn edit(file: &str, old: &str, new: &str) -> Option<bool> {
    let fixture = Fixture::template(TEMPLATE);
    let (before, path) = (fixture.analysis(), fixture.folder.join(file));
    let text = std::fs::read_to_string(&path).unwrap();
    assert!(text.contains(old), "{old}");
    fixture.write(file, text.replacen(old, new, 1));
    let after = fixture.analysis();
    let [earlier, expected] =
        [&before, &after].map(|it| check_in(Pass::Quick, &it.root.evaluate(), &|| false));

    let reach = EditReach::between(&before.root, &after.root, &path)?;
    assert_eq!(check_edit(&after.root, &reach, &earlier), expected, "{new}");
    Some(!earlier.iter().map(|it| &it.message).eq(expected.iter().map(|it| &it.message)))
}

#[test]
fn what_an_edit_reaches_is_checked_anew_and_all_else_moves_with_the_text() {
    for (old, new, changes) in [
        ("var.missing", "1", true),
        ("unused ", "still_unused", false),
        ("size    = 10", "size    = 11", true),
        ("size    = 10", "size    = 8", true),
        ("size    = 10", "width   = 10", true),
        ("input = [", "inptu = [", true),
        ("echo hello", "echo 'hello", true),
        ("echo hello", "echo hello there", false),
        ("serve &", "serve", true),
        ("serve &", "[[ -f a ]] && ${local.nothing}", true),
    ] {
        assert_eq!(edit("main.tf", old, new), Some(changes), "{new}");
    }
    assert_eq!(edit("part/main.tf", "inner = 1", "inner = upper()"), Some(true));
}

#[test]
fn an_edit_that_may_change_what_coder_finds_reaches_too_far() {
    for (old, new) in [
        ("Not A Slug", "slug"),
        ("slug    =", "name    ="),
        ("\"Run\"", "\"Start\""),
        ("coder_script.rnu", "coder_script.other"),
        ("\"terraform_data\" \"disk\"", "\"coder_metadata\" \"disk\""),
        ("\"./part\"", "\"./other\""),
        ("size    = 10", "size    = 10\n  more = 1"),
        ("size    = 10", "slug    = 10"),
        ("size    = 10", "size    = ("),
        ("size    = 10", "size    = length(terraform_data.disk)"),
    ] {
        assert_eq!(edit("main.tf", old, new), None, "{new}");
    }
    assert_eq!(edit("part/main.tf", "given = 2", "given = 3"), None);
}
