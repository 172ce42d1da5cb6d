//! Finds the providers that a workspace's state names, and that the new version no longer requires.
//!
//! Coder runs `init` before it writes the state, so it does not install them, and the plan fails.

use itertools::Itertools;

use super::Change;
use crate::{
    address::ResourceMode,
    build::Provider,
    certainty::Existence,
    coder::{Build, BuildKind, Root, Scenario, update::kept},
    diagnostics::{Code, Severity},
    model::Declaration,
};

pub(super) fn changes(old: &Root, new: &Root) -> Vec<Change> {
    let is_dropped = |provider: &Provider| {
        !Provider::is_built_in(&provider.source)
            && !provider.is_misplaced()
            && new.providers().all.iter().all(|it| it.name() != provider.name())
    };
    if !old.providers().all.iter().any(is_dropped) {
        return Vec::new();
    }
    let [before, _] = kept::for_all(old, new);
    let stop = Build::owning(old, Scenario { kind: BuildKind::Stop, ..before });
    let is_there = |it: &Existence| *it != Existence::SwitchedOff;
    let mut users = Vec::new();
    for module in stop.modules_where(is_there) {
        let declarations = stop.declarations(&module);
        for declaration in declarations.declarations.iter().filter(|it| is_in_state(it)) {
            let provider =
                old.providers().of(declarations, declaration).filter(|it| is_dropped(it));
            let instances = stop.instances(&module, declaration);
            let instance = instances.with_stand_in().find(|it| is_there(&it.existence));
            users.extend(provider.zip(instance.cloned()));
        }
    }
    users.sort_by_key(|it| !it.1.existence.is_certain());
    let changes = users.into_iter().unique_by(|it| it.0.name()).map(|(provider, user)| {
        let (name, address) = (provider.name(), user.full_address());
        let doubt = match (user.existence.doubt(), new.tree.missing_modules().next()) {
            (Some(cause), _) => Some(format!(", if they have it ({cause})")),
            (_, Some((_, cause))) => Some(format!(", unless a module requires it ({cause})")),
            (None, None) => None,
        };
        let severity = if doubt.is_some() { Severity::Warning } else { Severity::Error };
        let message = format!(
            "nothing requires the provider `{name}` any more, so existing workspaces cannot update, since their state has `{address}`{}; keep it in `required_providers` until all have updated",
            doubt.unwrap_or_default()
        );
        Change::new(Code::UpdateFails, address, message).at_most(severity)
    });
    changes.collect()
}

fn is_in_state(declaration: &Declaration) -> bool {
    declaration.name.as_resource().is_some_and(|it| it.mode != ResourceMode::Ephemeral)
}
