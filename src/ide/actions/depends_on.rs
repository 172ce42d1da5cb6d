//! Turns `depends_on` between scripts into the rule that was meant.

use itertools::Itertools;

use super::{
    Action, BlockSite, new_rule,
    pairing::{Pairing, Pairings},
};
use crate::{
    address::Selector,
    coder::order::Requirement,
    ide::matches::selector_of,
    model::{Name, Target},
    syntax::{
        Expr, ExprKind,
        edit::{remove_arguments, remove_elements},
    },
};

pub(super) fn action(site: &BlockSite<'_>) -> Option<Action> {
    let depends_on = site.block.body.attribute("depends_on")?;
    let is_in_effect = site.declaration.argument("depends_on")?.span == depends_on.span;
    let ExprKind::Tuple(elements) = &depends_on.value.kind else { return None };
    if !is_in_effect || !site.touches(depends_on.span.range) {
        return None;
    }
    let pairings = Pairings::of(site)?;
    let mut found =
        elements.iter().filter_map(|it| prerequisite(site, &pairings, it)).collect_vec();
    let phase = found.first()?.pairing.phase;
    found.retain(|it| it.pairing.phase == phase);
    let needs_phase = found.iter().any(|it| it.pairing.needs_phase);
    let after = found.iter().map(|it| it.selector.clone()).unique().collect_vec();
    let mut edits =
        new_rule::edits(site, &after, Pairing { phase, needs_phase }, Requirement::Success)?;

    // A module holds more than scripts, which may need the dependency.
    found.retain(|it| it.name.is_script() && site.declaration.name.is_script());
    let title = match found.is_empty() {
        true => "Add the rule that `depends_on` does not give",
        false => "Turn `depends_on` into a rule",
    };
    edits.extend(match found.len() == elements.len() {
        true => remove_arguments(site.block, &[depends_on]),
        false => remove_elements(depends_on.source(), &depends_on.value, |element| {
            found.iter().any(|it| it.element.range == element.range)
        }),
    });
    Some(site.refactoring(title.to_owned(), edits))
}

struct Prerequisite<'a> {
    element: &'a Expr,
    name: Name,
    selector: Selector,
    pairing: Pairing,
}

fn prerequisite<'a>(
    site: &BlockSite<'_>,
    pairings: &Pairings<'_>,
    element: &'a Expr,
) -> Option<Prerequisite<'a>> {
    let ExprKind::Variable { root, steps } = &element.kind else { return None };
    let (Target::Declared(name), _) = Target::of(root, steps) else { return None };
    let pairing = *pairings.with(site.node.module.get(&name)?).first()?;
    // The text keeps a script's key.
    let written = Selector::parse(&site.document.file.source.text()[element.range]);
    let selector = written.ok().or_else(|| selector_of(&name))?;
    Some(Prerequisite { element, name, selector, pairing })
}
