use itertools::Itertools;

use crate::{
    build::Evaluated,
    certainty::InputOrigin,
    coder::{Build, Choice, Scenario},
    diagnostics::{Code, UncheckedKind, unchecked},
    fixture::Fixture,
};

/// A rule that names a script which is missing while `condition` holds.
fn template(parameters: &str, condition: &str) -> Fixture {
    Fixture::template(&format!(
        r#"{parameters}
resource "coder_script" "step" {{
  for_each     = toset({condition} ? ["a"] : ["a", "b"])
  agent_id     = coder_agent.main.id
  run_on_start = true
}}
data "coder_script_order" "boot" {{
  rule {{
    run   = ["coder_script.step[\"a\"]"]
    after = ["coder_script.step[\"b\"]"]
  }}
}}
locals {{
  x = data.coder_parameter.x.value
}}
"#
    ))
}

fn parameter(name: &str, body: &str, options: &[&str]) -> String {
    let options = options.iter().map(|it| format!("option {{\nname = {it:?}\nvalue = {it:?}\n}}"));
    let options = options.format("\n");
    format!("data \"coder_parameter\" {name:?} {{\nname = {name:?}\n{body}\n{options}\n}}\n")
}

fn switch(name: &str) -> String {
    parameter(name, "type = \"bool\"\ndefault = false", &[])
}

/// Returns each `fails-with-choice` message without its remedy.
fn findings(fixture: &Fixture) -> Vec<String> {
    let found = fixture.diagnostics().into_iter().filter(|it| it.code == Code::FailsWithChoice);
    found.map(|it| it.message.split([':', ';']).next().unwrap().to_owned()).collect()
}

#[test]
fn the_smallest_failing_choice_is_named() {
    let sizes = parameter("x", "default = \"s\"", &["s", "m", "l"]);
    let tools = "type = \"list(string)\"\nform_type = \"multi-select\"\ndefault = \"[]\"";
    let tools = parameter("x", tools, &["go", "c", "zig", "d"]);
    let preset = parameter("x", "default = \"\"", &[])
        + "data \"coder_workspace_preset\" \"p\" {\nname = \"Big\"\nparameters = { x = \"9\" }\n}";
    let both = switch("x") + &switch("y") + &switch("z");
    for (parameters, condition, choice) in [
        (&switch("x"), "local.x", r#""true" for `x`"#),
        (&sizes, r#"local.x == "l""#, r#""l" for `x`"#),
        (&preset, r#"local.x == "9""#, "the preset `Big`"),
        (&both, "local.x || data.coder_parameter.y.value && false", r#""true" for `x`"#),
        (
            &both,
            "(local.x ? data.coder_parameter.z.value : false)",
            r#""true" for `x` and "true" for `z`"#,
        ),
        (
            &tools,
            r#"length(setintersection(jsondecode(local.x), ["c", "d"])) == 2"#,
            r#"["c", "d"] for `x`"#,
        ),
    ] {
        let expected =
            format!("if a user picks {choice}, `coder_script.step` has no instance `[\"b\"]`");
        assert_eq!(findings(&template(parameters, condition)), [expected], "{condition}");
    }
}

#[test]
fn what_no_choice_certainly_breaks_is_quiet() {
    let owner = switch("x") + "data \"coder_workspace_owner\" \"me\" {}";
    let required = switch("x") + &parameter("y", "", &[]);
    let dependent = switch("x")
        + &parameter("y", "default = \"a\"", &["${local.x ? 1 : 2}", "${local.x ? 3 : 4}"])
            .replace("\"a\"", "2");
    for (parameters, condition) in [
        (&switch("x"), "false"),
        // The defaults fail, which is an error of its own.
        (&switch("x"), "!local.x"),
        (&owner, r#"local.x && data.coder_workspace_owner.me.name == "a""#),
        // Nobody can leave `y` empty.
        (&required, r#"local.x && data.coder_parameter.y.value == """#),
        // The form does not offer 4 once `x` is on.
        (&dependent, r#"data.coder_parameter.y.value == "4" && local.x"#),
    ] {
        assert_eq!(findings(&template(parameters, condition)), [""; 0], "{condition}");
    }
}

#[test]
fn a_search_that_is_cut_short_says_so() {
    let names = || (0..9).map(|it| format!("p{it}"));
    let parameters = switch("x") + &names().map(|it| switch(&it)).join("");
    let all = |count| {
        let values = names().take(count).map(|it| format!("data.coder_parameter.{it}.value"));
        format!("alltrue([{}])", values.format(", "))
    };
    let found = findings(&template(&parameters, &all(7)));
    assert!(found[0].contains("for `p6`, "), "{found:?}");
    assert_eq!(
        findings(&template(&parameters, &all(9))),
        ["the template has more choices than the 256 that were tried, the smallest first"]
    );
    for (count, expected) in [(7, false), (9, true)] {
        let analysis = template(&parameters, &all(count)).analysis();
        let named = unchecked(&analysis.root, &analysis.all_diagnostics());
        assert_eq!(named.iter().any(|it| it.kind == UncheckedKind::Inputs), expected);
    }
}

#[test]
fn a_cancelled_search_gives_up() {
    let analysis = template(&switch("x"), "local.x").analysis();
    let search =
        |is_cancelled| super::check(analysis.root.evaluate(), &|| is_cancelled).beyond(&[]);
    assert_eq!((search(false).len(), search(true)), (1, vec![]));
}

#[test]
fn a_build_that_chooses_anew_gives_what_a_new_one_would() {
    let fixture = Fixture::template(
        r#"
        data "coder_parameter" "size" {
          name    = "size"
          default = "1"
        }
        data "coder_parameter" "named" {
          name    = "for-${data.coder_parameter.size.value}"
          default = "x"
          dynamic "option" {
            for_each = range(local.size)
            content {
              name  = "${local.fixed}-${option.value}"
              value = option.key
            }
          }
        }
        locals {
          fixed  = upper("a")
          size   = tonumber(data.coder_parameter.size.value)
          cycle = local.size > 1 ? try(local.other, 0) : 0
          other  = local.cycle
        }
        module "many" {
          source = "./part"
          count  = local.size
          text   = local.fixed
        }
        module "one" {
          source = "./part"
          text   = data.coder_parameter.named.value
        }
        output "all" { value = [module.many[*].text, module.one.text] }
        #- part/main.tf
        variable "text" {}
        resource "terraform_data" "each" {
          for_each = toset([var.text, "b"])
          input    = each.key
        }
        output "text" { value = [for it in terraform_data.each : it.input] }
        "#,
    );
    let contents = |build: &Build<'_>| {
        let mut all = Vec::new();
        for module in build.certain_modules() {
            for declaration in &build.declarations(&module).declarations {
                all.extend(build.walk(&module, declaration).iter().map(|it| {
                    let Evaluated { value, basis, .. } = it.evaluate();
                    format!("{}{}: {value} {basis:?}", module.prefix, it.attribute.span.text())
                }));
            }
        }
        (all, build.instance_count(), build.parameters_read().into_keys().collect::<Vec<_>>())
    };
    let analysis = fixture.analysis();
    let mut build = analysis.root.evaluate();
    let import = contents(&build);
    for picks in [&[("size", "3")][..], &[("size", "2"), ("for-2", "y")], &[("size", "0")], &[]] {
        let choice = |value: &str| Choice { value: Ok(value.into()), origin: InputOrigin::Chosen };
        let parameters = picks.iter().map(|(name, it)| ((*name).into(), choice(it))).collect();
        build.choose(Scenario { parameters, ..Scenario::default() });
        assert_eq!(contents(&build), contents(&Build::new(&analysis.root, build.scenario())));
        assert_eq!(contents(&build) == import, picks.is_empty());
    }
}
