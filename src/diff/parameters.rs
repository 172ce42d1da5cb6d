//! The changes of parameters that block an update, or reset a value.
//!
//! A workspace keeps each value under the parameter's `name`, and an update checks it anew.

use itertools::Itertools;

use super::{Change, ChangeKind};
use crate::{
    build::BlockView,
    coder::{DeclaredNames, Form, Root},
    eval::Value,
    schema::{CoderType, ParameterType},
    text::listed,
};

const MAX_OPTIONS_NAMED: usize = 5;

pub(super) fn changes(old: &Root, new: &Root) -> Vec<Change> {
    let (before, after) = (old.evaluate(), new.evaluate());
    let (known, now) = (DeclaredNames::of(&before, CoderType::Parameter), after.parameters());
    let address =
        |it: &BlockView<'_>| it.frame.instance.as_ref().map(|it| it.address()).unwrap_or_default();
    let mut changes = Vec::new();
    for (name, block) in &now {
        let former = known.known.iter().find(|it| it.0 == *name);
        let renamed = known
            .known
            .iter()
            .find(|(old, it)| address(it) == address(block) && now.iter().all(|it| it.0 != *old));
        let clauses = match (former, renamed) {
            (Some((_, old)), _) => narrowings(old, block),
            (None, Some((old, _))) => vec![format!(
                "was named `{old}`, so workspaces lose its value and {}",
                without_value(block)
            )],
            // The old version of a module that cannot be read may have had it.
            (None, None) if !known.is_complete && block.frame.module.call.is_some() => Vec::new(),
            (None, None) if is_required(block) || is_not(block, "mutable") => {
                vec![format!("is new, so existing workspaces {}", without_value(block))]
            }
            (None, None) => Vec::new(),
        };
        let change = |clause| {
            Change::new(
                ChangeKind::Parameter,
                address(block),
                format!("the parameter `{name}` {clause}"),
            )
        };
        changes.extend(clauses.into_iter().map(change));
    }
    changes
}

fn is_required(parameter: &BlockView<'_>) -> bool {
    parameter.argument("default").evaluated.value.is_null()
}

fn is_not(parameter: &BlockView<'_>, flag: &str) -> bool {
    matches!(parameter.argument(flag).flag(), Ok(None | Some(false)))
}

fn without_value(parameter: &BlockView<'_>) -> &'static str {
    match (is_required(parameter), is_not(parameter, "mutable")) {
        (true, _) => "cannot update until their owner gives a value",
        (false, true) => "take the default, which cannot be changed afterwards",
        (false, false) => "take the default",
    }
}

fn narrowings(old: &BlockView<'_>, new: &BlockView<'_>) -> Vec<String> {
    if !is_not(old, "ephemeral") {
        return Vec::new();
    } else if new.argument("ephemeral").flag() == Ok(Some(true)) {
        return vec!["is now ephemeral, so each build resets its value".to_owned()];
    }
    let (before, after) = (Form::of(old), Form::of(new));
    let mut found = Vec::new();
    let removed = before.known_values().into_iter().filter(|it| {
        let value = if after.is_multi_select() == Some(true) {
            serde_json::json!([it]).to_string()
        } else {
            it.to_string()
        };
        after.stray_in(&value).is_some()
    });
    let removed = removed.map(|it| Value::string(&it).to_string()).collect_vec();
    match before.ty.zip(after.ty) {
        Some((old, new)) if old != new && new != ParameterType::String => {
            found.push(format!("is now a `{}`", new.name()))
        }
        _ if !removed.is_empty() => found
            .push(format!("no longer offers {}", listed(removed.into_iter(), MAX_OPTIONS_NAMED))),
        _ if before.has_all_options
            && before.options.is_empty()
            && !after.options.is_empty()
            && before.ty != Some(ParameterType::Bool) =>
        {
            found.push("now takes only its options".to_owned())
        }
        _ => {}
    }
    found.extend(
        ["min", "max", "regex", "monotonic"]
            .into_iter()
            .filter(|it| is_narrower(old, new, it))
            .map(|it| format!("has a narrower `{it}`")),
    );
    let outcome = if is_not(new, "mutable") {
        "cannot update, since it is immutable"
    } else {
        "cannot update until their owner picks another"
    };
    found
        .into_iter()
        .map(|it| format!("{it}, so workspaces whose value does not fit {outcome}"))
        .collect()
}

fn is_narrower(old: &BlockView<'_>, new: &BlockView<'_>, name: &str) -> bool {
    let [before, after] = [old, new].map(|it| {
        let block = it.nested("validation").into_iter().find(|it| it.existence.is_certain());
        block.map_or(Ok(None), |it| it.argument(name).text())
    });
    let (Ok(before), Ok(Some(after))) = (before, after) else { return false };
    let numbers =
        before.as_ref().and_then(|it| it.parse::<i64>().ok()).zip(after.parse::<i64>().ok());
    match (name, numbers) {
        ("min", Some((before, after))) => after > before,
        ("max", Some((before, after))) => after < before,
        _ => before != Some(after),
    }
}
