//! The lines of a configuration file that may spell a secret out.

use std::{
    cell::LazyCell,
    sync::{Arc, LazyLock},
};

use regex::Regex;

use crate::{
    build::Files,
    model::{File, Name},
    schema::CoderType,
    syntax::{Block, Body, ExprKind},
    text::{Source, TextRange},
    workspace::Snapshot,
};

pub(super) fn ranges_in(source: &Arc<Source>) -> Vec<TextRange> {
    let file = File::parse(Arc::clone(source));
    // An override file may hold either the default or the flag.
    let module = LazyCell::new(|| {
        let folder = source.path().parent()?;
        Snapshot::new(Arc::default(), vec![folder.to_owned()]).module(folder, true).ok()
    });
    let merged = |block| module.as_ref()?.get(&Name::of_block(block)?)?.block();
    let (mut ranges, mut plain) = (Vec::new(), Vec::new());
    for block in file.body().blocks.iter().filter(|it| is_input(it)) {
        if is_secret(block) || merged(block).is_some_and(|it| is_secret(it)) {
            // An argument that is not known may be a misspelt `default`.
            let values = block.body.attributes.iter().filter(|it| {
                let is_variable = block.kind.text == "variable";
                let is_plain = ["type", "description", "sensitive", "ephemeral", "nullable"];
                it.name.text == "default" || (is_variable && !is_plain.contains(&&*it.name.text))
            });
            ranges.extend(values.map(|it| it.span.range));
            ranges.extend(block.body.is_damaged.then_some(block.inside));
        } else {
            plain.push(block.span.range);
        }
    }
    // A preset may set a masked parameter of any module, which the folder does not show.
    let presets = file.body().blocks.iter().filter(|it| is_of_type(it, CoderType::Preset));
    let values = presets.filter_map(|it| it.body.attribute("parameters"));
    let may_mask = || {
        let mut files = module.iter().flat_map(|it| &it.files);
        files.any(|it| it.source.text().contains("mask_input"))
            || module.as_ref().is_none_or(|it| it.calls().next().is_some())
    };
    ranges.extend(values.filter(|_| may_mask()).map(|it| it.span.range));
    add_sensitive_calls(file.body(), &mut ranges);
    // A default that is set twice, or whose block is broken, is not in the tree.
    let has_mark = MARK.is_match(source.text());
    let is_in_plain = |range| !file.is_json() && plain.iter().any(|it| it.contains_range(range));
    let errors = file.parse.errors.iter().filter(|it| has_mark && !is_in_plain(it.range));
    let lines = errors.map(|it| source.line_range(source.line_of(it.range.start())));
    ranges.extend(lines.filter(|&line| file.is_json() || source.text()[line].contains("default")));
    ranges
}

static MARK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)\b(sensitive|ephemeral|mask_input)\b").expect("the pattern is valid")
});

fn is_input(block: &Block) -> bool {
    block.kind.text == "variable" || is_of_type(block, CoderType::Parameter)
}

fn is_of_type(block: &Block, ty: CoderType) -> bool {
    block.labels.first().is_some_and(|it| it.text == ty.name())
}

fn is_secret(input: &Block) -> bool {
    let argument = |name| input.body.attribute(name);
    let is_set =
        |name| argument(name).is_some_and(|it| !matches!(it.value.kind, ExprKind::Bool(false)));
    (input.body.is_damaged && MARK.is_match(input.span.text()))
        || (input.kind.text == "variable" && (is_set("sensitive") || is_set("ephemeral")))
        || argument("styling").is_some_and(|it| it.span.text().contains("mask_input"))
}

fn add_sensitive_calls(body: &Body, ranges: &mut Vec<TextRange>) {
    static CALL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u)\bsensitive\s*\(").expect("the pattern is valid"));
    let calling = body.attributes.iter().filter(|it| CALL.is_match(it.span.text()));
    ranges.extend(calling.map(|it| it.span.range));
    body.blocks.iter().for_each(|block| add_sensitive_calls(&block.body, ranges));
}

#[cfg(test)]
mod tests {
    use crate::{cli::report::excerpt::render, fixture::Fixture};

    fn report(files: &str) -> String {
        let fixture = Fixture::template(files);
        let diagnostics = fixture.diagnostics();
        assert!(!diagnostics.is_empty(), "{files}");
        render(&Vec::from_iter(&diagnostics))
    }

    #[test]
    fn an_excerpt_leaves_out_a_secret_but_not_a_plain_default() {
        for files in [
            "variable \"t\" {\n  default = \"SECRET\n  sensitive = true\n}\n",
            "variable \"t\" {\n  default = \"SECRET${var.x}\"\n  ephemeral = true\n}\n",
            "variable \"t\" {\n  default = <<E\nSECRET${\nE\n  sensitive = true\n}\n",
            "variable \"t\" {\n  default \"SECRET\"\n  sensitive = true\n}\n",
            "variable \"t\" {\n  default = 1\n  default = \"SECRET\"\n  sensitive = true\n}\n",
            "variable \"t\" { default = \"SECRET\", sensitive = true }\n",
            "variable \"t { default = \"SECRET\", sensitive = true }\n",
            "variable \"t\" { default = \"SECRET\\d\" }\n#- override.tf\nvariable \"t\" { sensitive = true }\n",
            "variable \"t\" { sensitive = true }\n#- override.tf\nvariable \"t\" { default = \"SECRET\\d\" }\n",
            "locals { t = [sensitive(\"SECRET\"), var.x] }\n",
            "data \"coder_parameter\" \"t\" {\n  default = \"SECRET${var.x}\"\n  styling = jsonencode({ mask_input = true })\n}\n",
            "data \"coder_parameter\" \"t\" {\n  name = \"t\"\n  styling = jsonencode({ mask_input = true })\n}\ndata \"coder_workspace_preset\" \"p\" {\n  parameters = { t = \"SECRET\", u = 1 }\n}\n",
            "#- a.tf.json\n{\"variable\":{\"t\":{\"sensitive\":true,\"default\":\"SECRET\"}},\"locals\":{\"a\":\"${var.x}\"}}",
            "#- a.tf.json\n{\"variable\":{\"t\":{\"sensitive\":true \"default\":\"SECRET\"}}}",
        ] {
            let report = report(files);
            assert!(!report.contains("SECRET"), "{report}");
        }
        let plain = "variable \"t\" {\n  default = \"PLAIN\n  sensitive = false\n}\n";
        assert!(report(plain).contains("PLAIN"));
    }
}
