//! Formatting, as `terraform fmt` does it.

use crate::{
    model::File,
    syntax::{Attribute, Body, edit},
    text::Edit,
};

/// Returns the edits, or `None` for JSON and for a file with a syntax error.
pub(crate) fn format(file: &File) -> Option<Vec<Edit>> {
    if file.is_json() || !file.parse.errors.is_empty() {
        return None;
    }
    let mut rewrites = Vec::new();
    rewrite(file.body(), &mut Vec::new(), &mut rewrites);
    Some(edit::formatted(&file.source, rewrites))
}

/// `around` has the kinds of the enclosing blocks.
fn rewrite<'a>(body: &'a Body, around: &mut Vec<&'a str>, edits: &mut Vec<Edit>) {
    for attribute in &body.attributes {
        match (&around[..], &*attribute.name.text) {
            (["variable"], "type") => edits.extend(modern_type(attribute)),
            _ => edits.extend(edit::unwrap_interpolation(attribute).into_iter().flatten()),
        }
    }
    for block in &body.blocks {
        edits.extend(edit::quote_labels(block));
        around.push(&block.kind.text);
        rewrite(&block.body, around, edits);
        around.pop();
    }
}

fn modern_type(attribute: &Attribute) -> Option<Edit> {
    let span = attribute.value_span();
    let text = match span.text() {
        bare @ ("list" | "map" | "set") => format!("{bare}(any)"),
        "\"string\"" => "string".to_owned(),
        // Quoted types are from a time when collections held only strings.
        quoted @ ("\"list\"" | "\"map\"") => format!("{}(string)", quoted.trim_matches('"')),
        _ => return None,
    };
    Some(Edit { span, text })
}

#[cfg(test)]
mod tests;
