//! The features in tests and stacks, and between them and their modules.

use std::time::SystemTime;

use expect_test::expect;
use itertools::Itertools;

use super::{
    Cursors,
    edits::{apply, document},
};
use crate::{
    fixture::Fixture,
    ide::{Surroundings, completions, definition, hover, inlay_hints, references, rename},
    text::{Span, TextRange, TextSize},
};

const MODULE: &str = r#"
#- m/main.tf
variable "name" {}
variable "size" { default = 2 }
locals { twice = var.size * 2 }
output "label" { value = "${var.name}-${local.twice}" }
"#;

const TEST: &str = r#"
#- m/a.tftest.hcl
variables {
  §name   = "a"
  §prefix = "p"
}
run "§first" {
  assert {
    condition     = output.§label == "a-4" && local.§twice == 4
    error_message = var.§prefix
  }
}
run "second" {
  variables {
    §size = length(run.§first.§label)
  }
  assert {
    condition     = var.§size == 4
    error_message = "No."
  }
}
"#;

const STACK: &str = r#"
#- s/main.tfcomponent.hcl
variable "§region" { type = string }
component "§app" {
  source = "§../m"
  inputs = { §name = var.region }
}
output "label" {
  type  = string
  value = component.app.§label
}
#- s/main.tfdeploy.hcl
deployment "§eu" {
  inputs = { §region = "eu" }
}
"#;

#[test]
fn navigation_crosses_into_the_module() {
    let cursors = Cursors::new(&[MODULE, TEST, STACK].concat());
    let show = |it: &Span| {
        format!(
            "{}:{}",
            cursors.fixture.name_of(it.path()),
            it.source.line_of(it.range.start()) + 1
        )
    };
    let answers = cursors.answers(|document, offset| {
        let targets = definition(document, offset).into_iter().flat_map(|it| it.targets);
        let mentions = references(document, offset);
        format!(
            "[{}] {}",
            targets.map(|it| show(&it)).join(" "),
            mentions.iter().map(|it| show(&it.span)).join(" ")
        )
    });
    expect![[r#"
        --- [m/main.tf:1] m/a.tftest.hcl:2 m/main.tf:1 m/main.tf:4 s/main.tfcomponent.hcl:4
        --- [m/a.tftest.hcl:3] m/a.tftest.hcl:3 m/a.tftest.hcl:8
        --- [m/a.tftest.hcl:5] m/a.tftest.hcl:5 m/a.tftest.hcl:13
        --- [m/main.tf:4] m/a.tftest.hcl:7 m/a.tftest.hcl:13 m/main.tf:4 s/main.tfcomponent.hcl:8
        --- [m/main.tf:3] m/a.tftest.hcl:7 m/main.tf:3 m/main.tf:4
        --- [m/a.tftest.hcl:3] m/a.tftest.hcl:3 m/a.tftest.hcl:8
        --- [m/main.tf:2] m/a.tftest.hcl:13 m/a.tftest.hcl:16 m/main.tf:2 m/main.tf:3
        --- [m/a.tftest.hcl:5] m/a.tftest.hcl:5 m/a.tftest.hcl:13
        --- [m/main.tf:4] m/a.tftest.hcl:7 m/a.tftest.hcl:13 m/main.tf:4 s/main.tfcomponent.hcl:8
        --- [m/main.tf:2] m/a.tftest.hcl:13 m/a.tftest.hcl:16 m/main.tf:2 m/main.tf:3
        --- [s/main.tfcomponent.hcl:1] s/main.tfcomponent.hcl:1 s/main.tfcomponent.hcl:4 s/main.tfdeploy.hcl:2
        --- [s/main.tfcomponent.hcl:2] s/main.tfcomponent.hcl:2 s/main.tfcomponent.hcl:8
        --- [m/main.tf:1]
        --- [m/main.tf:1] m/a.tftest.hcl:2 m/main.tf:1 m/main.tf:4 s/main.tfcomponent.hcl:4
        --- [m/main.tf:4] m/a.tftest.hcl:7 m/a.tftest.hcl:13 m/main.tf:4 s/main.tfcomponent.hcl:8
        --- [s/main.tfdeploy.hcl:1] s/main.tfdeploy.hcl:1
        --- [s/main.tfcomponent.hcl:1] s/main.tfcomponent.hcl:1 s/main.tfcomponent.hcl:4 s/main.tfdeploy.hcl:2
    "#]].assert_eq(&answers);
}

#[test]
fn a_path_in_a_run_is_read_with_the_names_of_the_test() {
    let text = r#"
#- main.tf
variable "text" {}
#- a.tftest.hcl
variables { folder = "data" }
run "first" {}
run "second" {
  variables { text = file("${var.folder}/§a.txt") }
}
#- data/a.txt
a
"#;
    let cursors = Cursors::new(text);
    let answers = cursors.answers(|document, offset| {
        let targets = definition(document, offset).into_iter().flat_map(|it| it.targets);
        targets.map(|it| cursors.fixture.name_of(it.path())).join(" ")
    });
    assert_eq!(answers.trim(), "--- data/a.txt");
}

#[test]
fn hover_has_the_values_of_the_run() {
    let answers = Cursors::new(&[MODULE, TEST, STACK].concat()).answers(|document, offset| {
        let surroundings = Surroundings { link: &|_| String::new(), now: SystemTime::UNIX_EPOCH };
        hover(document, offset, &surroundings)
            .map(|it| it.markdown.split_whitespace().join(" "))
            .unwrap_or_default()
    });
    expect![[r#"
        --- ```terraform var.name = "a" ```
        --- ```terraform var.prefix = "p" ```
        --- 
        --- ```terraform output.label = "a-4" ``` With variable [`size`]() at its default.
        --- ```terraform local.twice = 4 ``` With variable [`size`]() at its default.
        --- ```terraform var.prefix = "p" ```
        --- [`size`](): by default `2`
        --- ```terraform run.first.label = "a-4" ``` With variable [`size`]() at its default.
        --- ```terraform run.first.label = "a-4" ``` With variable [`size`]() at its default.
        --- ```terraform var.size = 3 ``` With variable [`size`]() at its default.
        --- The value is unknown, because [`var.region`]() is decided by the module's caller.
        --- 
        --- 
        --- [`name`](): required
        --- `component.app.label` is unknown, because [`var.region`]() is decided by the module's caller.
        --- 
        --- [`region`](): `string`, required
    "#]].assert_eq(&answers);
}

#[test]
fn an_assertion_that_holds_has_a_hint() {
    let cursors = Cursors::new(
        &[MODULE, &TEST.replace('§', "").replace("run \"first", "§run \"first")].concat(),
    );
    let answers = cursors.answers(|document, _| {
        let source = &document.file.source;
        let hints = inlay_hints(document, TextRange::up_to(TextSize::of(source.text())));
        hints
            .iter()
            .map(|(offset, hint)| format!("{}: {hint}", source.line_of(*offset) + 1))
            .join(", ")
    });
    assert_eq!(answers, "--- 6: holds\n");
}

#[test]
fn completion_offers_the_names_of_both_sides() {
    let text = r#"
#- m/a.tftest.hcl
variables {
  §
}
run "first" {
  §
}
run "second" {
  command = §
  variables {
    name = run.§
    §
  }
  expect_failures = [§]
  assert {
    condition     = output.§
    error_message = run.first.§
  }
}
§
#- s/main.tfcomponent.hcl
provider "random" "main" {}
component "app" {
  source = "../m"
  inputs = {
    name = §
    si§
  }
  providers = { random = provider.§ }
}
component "other" {
  source = "../m"
  inputs = { § }
}
variable "region" {}
locals { a = component.app.§ }
§
#- s/main.tfdeploy.hcl
deployment "eu" {
  inputs = {
    §
  }
}
"#;
    let answers = Cursors::new(&[MODULE, text].concat()).answers(|document, offset| {
        let all = completions(document, offset).into_iter();
        all.filter(|it| it.kind != crate::ide::CompletionKind::Function)
            .map(|it| it.label)
            .join(" ")
    });
    expect![[r#"
        --- name size
        --- command expect_failures providers state_key parallel skip_cleanup assert variables module plan_options backend override_resource override_data override_module
        --- apply plan
        --- run.first
        --- size
        --- var.name var.size output.label
        --- true false output.label
        --- label
        --- run mock_provider provider variable test override_resource override_data override_module
        --- var.region local.a component.other provider.random.main true false null
        --- size
        --- provider.random.main
        --- name size
        --- label
        --- language component variable locals output provider required_providers stack removed
        --- region
    "#]].assert_eq(&answers);
}

#[test]
fn a_rename_follows_or_refuses() {
    let text = [MODULE, TEST, STACK].concat();
    let renamed = |index: usize| {
        let mut parts = text.split('§');
        let before = parts.by_ref().take(index + 1).join("");
        let fixture = Fixture::new(&format!("{before}$0{}", parts.join("")));
        let (analyses, (path, offset)) = (fixture.analyses(), fixture.cursor.as_ref().unwrap());
        rename(&document(path, &analyses), *offset, "new")
            .map_or_else(|why| why + "\n", |edits| apply(&fixture, &edits))
    };
    expect![[r##"
        #- m/a.tftest.hcl
        -  name   = "a"
        +  new    = "a"
        #- m/main.tf
        -variable "name" {}
        +variable "new" {}
        -output "label" { value = "${var.name}-${local.twice}" }
        +output "label" { value = "${var.new}-${local.twice}" }
        #- s/main.tfcomponent.hcl
        -  inputs = { name = var.region }
        +  inputs = { new = var.region }
        ---
        #- m/a.tftest.hcl
        -  name   = "a"
        -  prefix = "p"
        +  name = "a"
        +  new  = "p"
        -    error_message = var.prefix
        +    error_message = var.new
        ---
        #- m/a.tftest.hcl
        -run "first" {
        +run "new" {
        -    size = length(run.first.label)
        +    size = length(run.new.label)
        ---
        #- m/a.tftest.hcl
        -    condition     = output.label == "a-4" && local.twice == 4
        +    condition     = output.new == "a-4" && local.twice == 4
        -    size = length(run.first.label)
        +    size = length(run.first.new)
        #- m/main.tf
        -output "label" { value = "${var.name}-${local.twice}" }
        +output "new" { value = "${var.name}-${local.twice}" }
        #- s/main.tfcomponent.hcl
        -  value = component.app.label
        +  value = component.app.new
        ---
        #- s/main.tfcomponent.hcl
        -variable "region" { type = string }
        +variable "new" { type = string }
        -  inputs = { name = var.region }
        +  inputs = { name = var.new }
        #- s/main.tfdeploy.hcl
        -  inputs = { region = "eu" }
        +  inputs = { new = "eu" }
        ---
        #- s/main.tfcomponent.hcl
        -component "app" {
        +component "new" {
        -  value = component.app.label
        +  value = component.new.label
        ---
        the state of `deployment.eu` is kept under its name
    "##]]
    .assert_eq(&[0, 1, 2, 3, 10, 11, 15].map(renamed).join("---\n"));
}

#[test]
fn a_variable_that_computed_inputs_may_set_is_not_renamed() {
    let stack = STACK.replace('§', "").replace("{ name = var.region }", "merge({ name = \"a\" })");
    let fixture = Fixture::new(&(MODULE.replace("\"name\"", "\"name$0\"") + &stack));
    let (analyses, (path, offset)) = (fixture.analyses(), fixture.cursor.as_ref().unwrap());
    let refusal = rename(&document(path, &analyses), *offset, "new").unwrap_err();
    assert_eq!(
        refusal,
        "the `inputs` at ../s/main.tfcomponent.hcl:4 are computed, and may set `var.name`"
    );
}
