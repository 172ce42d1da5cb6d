//! Renames a template file's variable, in the file and in every call that reads it.

use super::TemplateVariable;
use crate::{
    build::FileCall,
    ide::{
        Document, place,
        rename::refuse_invalid_name,
        side_effects::{refuse_changed_resources, refuse_linked_files},
    },
    model::is_configuration,
    syntax::edit::aligned,
    text::Edit,
};

/// `all` are the calls of the document's roots.
pub(in crate::ide) fn rename(
    document: &Document<'_>,
    variable: &TemplateVariable<'_>,
    all: &[FileCall<'_>],
    new: &str,
) -> Result<Vec<Edit>, String> {
    refuse_invalid_name(new)?;
    let old = &variable.name;
    if matches!(new, "true" | "false" | "null" | "for") {
        return Err(format!("`{new}` has a meaning in expressions, so no variable can have it"));
    } else if old == new {
        return Ok(Vec::new());
    }
    let passes = |call: &FileCall<'_>, name: &str| {
        call.variable_names().map(|all| all.iter().any(|it| it == name))
    };
    if let Some(call) = all.iter().find(|it| !it.is_fixed && passes(it, old) != Some(false)) {
        let at = place(document, &call.read.path);
        return Err(format!("the path at {at} is computed, so other files may use `{old}` too"));
    }
    let mut spans = Vec::new();
    for call in &variable.calls {
        let at = place(document, &call.name_span());
        let keys: Vec<_> = call.written_variables().into_iter().filter(|it| it.0 == *old).collect();
        let refusal = match (passes(call, old), passes(call, new)) {
            _ if call.node.is_downloaded => "is in a downloaded module".to_owned(),
            _ if !call.node.module.is_flawless() => "is in a module with a syntax error".to_owned(),
            _ if call.templates().next().is_none() => {
                "reads a file that cannot be opened".to_owned()
            }
            (None, _) => "passes variables whose names are not known".to_owned(),
            (_, Some(true)) => format!("passes `{new}` already"),
            (Some(true), _) if keys.is_empty() => format!("does not write out `{old}` itself"),
            _ => {
                spans.extend(keys.into_iter().map(|it| it.1));
                continue;
            }
        };
        return Err(format!("the call at {at} {refusal}"));
    }
    for file in &variable.files {
        let at = |range| place(document, &file.source.span(range));
        if let Some(error) = file.errors.first() {
            return Err(format!(
                "{} has a syntax error, which may hide a use of `{old}`",
                at(error.range)
            ));
        } else if let Some(taken) =
            file.variables.iter().chain(&file.binders).find(|it| it.text == new)
        {
            return Err(format!("`{new}` is already used at {}", at(taken.range)));
        }
    }
    spans.extend(variable.uses());
    spans.sort();
    spans.dedup();
    let edits = spans.into_iter().map(|span| Edit { span, text: new.to_owned() });
    let (in_calls, in_files): (Vec<_>, Vec<_>) =
        edits.partition(|it| is_configuration(it.span.path()));
    refuse_linked_files(document, &in_calls)?;
    let edits = [aligned(in_calls), in_files].concat();
    refuse_changed_resources(document, &edits)?;
    Ok(edits)
}
