//! A script as the workspace gets it, and the lenses that lead there.

#[cfg(test)]
mod tests;

use itertools::Itertools;
use serde::Serialize;

use super::{Document, Schedule};
use crate::{
    build::NodeId,
    certainty::{Assumption, Reason},
    coder::{Root, ScriptText, ScriptView},
    model::Declaration,
    shell::Shebang,
    text::{TextRange, listed, nearest_name},
};

/// Nobody picks from a longer list.
const MAX_SCRIPTS_IN_LENS: usize = 100;

#[derive(Serialize)]
pub(crate) struct RenderedScript {
    pub(crate) address: String,
    /// The script, with each unknown or secret part named between `‹` and `›`.
    pub(crate) text: String,
    /// The program that the shebang names, or else `sh` or `powershell`.
    pub(crate) interpreter: String,
    /// Why parts are unknown, and what the rest assumes.
    pub(crate) notes: Vec<String>,
}

/// The keys may be left out of an address that has one instance. A refusal gives the reason.
pub(crate) fn render(root: &Root, address: &str) -> Result<RenderedScript, String> {
    let build = root.evaluate();
    let scripts = build.scripts(&|_, _| true);
    let script =
        find(&scripts, address).map_err(|refusal| why_absent(root, address).unwrap_or(refusal))?;
    let address = script.address();
    let ScriptText { rendering, argument } =
        script.text().ok_or_else(|| format!("`{address}` is not set with these inputs"))?;
    if let Some(error) = &argument.evaluated.error {
        return Err(format!("`{address}` cannot be rendered: {}", error.message));
    }
    let causes = rendering.causes().into_iter().filter(|it| *it.reason() != Reason::Sensitive);
    let doubt = script.block.existence.doubt().map(|it| format!("it may not exist, as {it}"));
    let basis = argument.basis().clone().and(&script.block.basis);
    let assumed = basis.assumptions().iter().filter(|it| **it != Assumption::Transition);
    let notes = doubt
        .into_iter()
        .chain(causes.map(ToString::to_string))
        .chain(assumed.map(|it| format!("with {it}")));
    let own_shell =
        if build.agent_systems().is_windows(script) == Some(true) { "powershell" } else { "sh" };
    Ok(RenderedScript {
        address,
        text: rendering.to_string(),
        interpreter: Shebang::of(&rendering.text).map_or(own_shell, |it| it.program).to_owned(),
        notes: notes.unique().collect(),
    })
}

fn find<'a, 's>(
    scripts: &'s [ScriptView<'a>],
    address: &str,
) -> Result<&'s ScriptView<'a>, String> {
    let addresses = scripts.iter().map(ScriptView::address).collect_vec();
    let instances = scripts.iter().positions(|it| it.declared_address() == address).collect_vec();
    let quoted =
        |indexes: &[usize]| listed(indexes.iter().map(|&it| format!("`{}`", addresses[it])), 8);
    match (addresses.iter().position(|it| it == address), &instances[..]) {
        (Some(index), _) | (None, &[index]) => Ok(&scripts[index]),
        (None, [_, ..]) => {
            Err(format!("`{address}` has several instances; name one of {}", quoted(&instances)))
        }
        (None, []) => Err(match nearest_name(address, addresses.iter().map(String::as_str)) {
            Some(meant) => format!("there is no script `{address}`; did you mean `{meant}`?"),
            None if scripts.is_empty() => format!("there is no script `{address}`, nor any other"),
            None => format!(
                "there is no script `{address}`; there are {}",
                quoted(&(0..scripts.len()).collect_vec())
            ),
        }),
    }
}

fn why_absent(root: &Root, address: &str) -> Option<String> {
    let is_inside =
        |outer: &str| address.strip_prefix(outer).is_some_and(|it| it.starts_with(['.', '[']));
    let gap = root.ordering().gaps().find(|it| is_inside(&it.address));
    gap.map(|it| format!("`{address}` is unknown, because {}", it.cause)).or_else(|| {
        let mut all = Schedule::new(root).switched_off.into_iter();
        let off = all.find(|it| it.address == address || is_inside(&it.address))?;
        Some(format!("`{address}` is switched off: {}", off.reason))
    })
}

/// Returns a lens on each script, and each call with scripts below it, with the scripts' addresses.
pub(crate) fn script_lenses(document: &Document<'_>) -> Vec<(TextRange, Vec<String>)> {
    let (root, path) = (document.root(), document.file.path());
    let is_here = |declaration: &Declaration| declaration.definition.span().path() == path;
    let call_above = |node: NodeId| {
        let mut calls = root.tree.ancestors(node).filter_map(|it| Some(&it.caller.as_ref()?.1));
        calls.find(|it| is_here(it))
    };
    let build = root.evaluate();
    let scripts =
        build.scripts(&|node, declaration| is_here(declaration) || call_above(node).is_some());
    let placed = scripts.iter().filter_map(|script| {
        let declaration = &script.block.frame.instance.as_ref()?.declaration;
        let place = match is_here(declaration) {
            true => script.span(),
            false => call_above(script.block.node())?.name_span(),
        };
        (place.path() == path).then_some((place.range, script))
    });
    let lenses = placed.into_group_map().into_iter().sorted_by_key(|it| it.0.start());
    lenses
        .map(|(range, all)| {
            (range, all.into_iter().take(MAX_SCRIPTS_IN_LENS).map(ScriptView::address).collect())
        })
        .collect()
}
