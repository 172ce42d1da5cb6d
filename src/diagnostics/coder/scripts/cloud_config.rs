//! `invalid-cloud-config`: user data that cloud-init cannot read, and so skips as a whole.

use itertools::Itertools;

use crate::{
    coder::Build,
    diagnostics::{Code, Fault, Report},
    eval::{Data, PieceKind, Rendering, Value, yaml_flaw},
    model::Name,
};

pub(in crate::diagnostics) fn check(build: &Build<'_>, report: &mut Report<'_>) {
    let (tree, mut faults) = (&build.root.tree, Vec::new());
    for module in build.certain_modules().iter().filter(|it| !tree[it.node].is_downloaded) {
        // The value of a local or of a call's argument may still be changed before a provider gets
        // it.
        let declarations = build.declarations(module).declarations.iter();
        let resources = declarations.filter(|it| {
            it.name.has_instances() && !matches!(it.name, Name::Call(_)) && it.coder_type.is_none()
        });
        let arguments = resources.flat_map(|it| build.walk(module, it));
        for argument in
            arguments.filter(|it| it.block.is_some() && it.attribute.name.text != "template")
        {
            let (evaluated, span) = (argument.evaluate(), argument.attribute.value_span());
            let values = match &evaluated.value.data {
                Data::Object(entries) | Data::Map(_, entries) => entries.values().collect(),
                _ => vec![&evaluated.value],
            };
            let may_be_text = |it: &&Value| matches!(it.data, Data::String(_) | Data::Unknown(_));
            for value in values.into_iter().filter(may_be_text) {
                let rendering = Rendering::new(value, &span, build.configuration.folder());
                let found = rendering.with_encoded().into_iter().filter_map(|it| fault(it.0));
                faults.extend(found.map(|it| {
                    match span.contains(&it.span) {
                        true => it,
                        false => {
                            it.related(&argument.attribute.name_span(), "it is passed on here")
                        }
                    }
                    .assuming(&evaluated.basis)
                }));
            }
        }
    }
    let faults = faults.into_iter().filter(|it| tree.is_own(&it.span));
    faults.unique_by(|it| it.span.clone()).for_each(|it| report.add_in_own_text(it));
}

fn fault(rendering: &Rendering) -> Option<Fault> {
    let text = &rendering.text;
    text.trim_start().lines().next().filter(|it| it.trim_end() == "#cloud-config")?;
    let (flaw, range) = yaml_flaw(text)?;
    let line_start = |offset: usize| text[..offset].rfind('\n').map_or(0, |it| it + 1);
    // An unknown part that starts a line may be any structure, and one at the fault may be its
    // cause.
    let may_be_valid = rendering.pieces.iter().any(|piece| {
        let PieceKind::Hole { is_directive, .. } = piece.kind else { return false };
        let start = piece.range.start;
        let starts_line = text[line_start(start)..start].trim_matches([' ', '-']).is_empty();
        start <= range.end && (is_directive || starts_line || start >= line_start(range.start))
    });
    if may_be_valid {
        return None;
    }
    let start = range.start.min(text.floor_char_boundary(text.trim_end().len() - 1));
    let line = text[start..].lines().next().unwrap_or_default();
    let problem = format!(
        "line {} of the rendered `#cloud-config` is not YAML ({flaw}), so cloud-init skips all of it",
        text[..start].matches('\n').count() + 1
    );
    let place = rendering.places(&(start..start + line.len())).swap_remove(0);
    Some(Fault::at(Code::InvalidCloudConfig, &place, problem))
}
