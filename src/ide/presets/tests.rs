use itertools::Itertools;

use crate::{
    fixture::Fixture,
    ide::{Document, completions, definition},
    text::TextSize,
};

const PARAMETERS: &str = r#"
data "coder_parameter" "label" {
  name = "size"
  option {
    name  = "Small"
    value = "s"
  }
  option {
    name  = "Quoted"
    value = "a\"b"
  }
}
module "m" {
  source = "./m"
  count  = 0
}
#- m/main.tf
data "coder_parameter" "gpu" {
  name = "Use GPU"
  type = "bool"
}
"#;

fn ask<T>(parameters: &str, question: impl Fn(&Document<'_>, TextSize) -> T) -> T {
    let preset = match parameters.strip_prefix("json ") {
        Some(json) => format!(
            r#"#- a.tf.json
{{"data": {{"coder_workspace_preset": {{"p": {{"parameters": {json}}}}}}}}}"#
        ),
        None => format!(
            "#- a.tf\ndata \"coder_workspace_preset\" \"p\" {{\n  parameters = {parameters}\n}}"
        ),
    };
    let fixture = Fixture::template(&format!("{PARAMETERS}{preset}\n"));
    let ((path, offset), analyses) = (fixture.cursor.clone().unwrap(), fixture.analyses());
    let document = Document { general_features: false, ..Document::of_fixture(&path, &analyses) };
    question(&document, offset)
}

#[test]
fn names_and_values_are_completed() {
    for (parameters, expected) in [
        ("{ $0 }", r#"→size →"Use GPU""#),
        ("{\n si$0\n}", r#"si→size si→"Use GPU""#),
        ("{\n size = \"s\"\n $0\n}", r#"→"Use GPU""#),
        (r#"{ size = "s", "U$0" = 1 }"#, "U→Use GPU"),
        (r#"{ size = "$0" }"#, r#"→s →a\"b"#),
        ("{\n size = $0\n}", r#"→"s" →"a\"b""#),
        (r#"{ "Use GPU" = "t$0" }"#, "t→true t→false"),
        (r#"{ (data.coder_parameter.label.name) = "x$0" }"#, r#"x→s x→a\"b"#),
        (r#"json {"size": "$0"}"#, r#"→s →a\"b"#),
        (r#"json {"$0": ""}"#, "→size →Use GPU"),
        (r#"{ other = "$0" }"#, ""),
        (r#"{ size = "s" $0 }"#, ""),
        ("{}$0", ""),
    ] {
        let found = ask(parameters, |document, offset| {
            let text = document.file.source.text();
            let found = completions(document, offset).into_iter();
            found.map(|it| format!("{}→{}", &text[it.range], it.text)).join(" ")
        });
        assert_eq!(found, expected, "{parameters}");
    }
}

#[test]
fn names_and_values_lead_to_their_declarations() {
    for (parameters, expected) in [
        (r#"{ si$0ze = "s" }"#, Some(r#""size""#)),
        (r#"{ size = "s$0" }"#, Some(r#""s""#)),
        (r#"{ "Use$0 GPU" = true }"#, Some(r#""Use GPU""#)),
        (r#"json {"si$0ze": "s"}"#, Some(r#""size""#)),
        (r#"{ la$0bel = "s" }"#, None),
        (r#"{ size = "x$0" }"#, None),
    ] {
        let found = ask(parameters, |document, offset| {
            let targets = definition(document, offset)?.targets;
            Some(targets.iter().map(|it| it.text()).join(" "))
        });
        assert_eq!(found.as_deref(), expected, "{parameters}");
    }
}
