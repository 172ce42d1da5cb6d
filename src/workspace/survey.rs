//! Which folders are templates, which are plain roots, and which are only called.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use rustc_hash::FxHashSet;

use super::Loaded;
use crate::{
    address::ResourceMode,
    analysis::Role,
    config::{FileKind, Module, Name},
    text::relative_path,
};

/// All that a folder's role depends on, apart from the surveys of other folders.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Survey {
    /// The user's own folders that it calls, directly or not.
    pub(crate) callees: BTreeSet<PathBuf>,
    has_agent: bool,
    is_named_template: bool,
    looks_like_root: bool,
}

impl Loaded {
    pub(crate) fn survey(&self) -> Survey {
        let (root, module) = (&self.root, self.root.module());
        let callees = root.tree.nodes()[1..].iter().filter(|node| !node.is_downloaded);
        let entries = root.files.list(root.folder()).unwrap_or_default();
        Survey {
            callees: callees
                .map(|node| &node.module.folder)
                .collect::<FxHashSet<_>>()
                .into_iter()
                .cloned()
                .collect(),
            has_agent: root.tree.distinct_nodes().any(|node| has_agent(&node.module)),
            is_named_template: self.settings.templates.iter().any(|it| it == root.folder()),
            looks_like_root: entries
                .iter()
                .any(|it| FileKind::of(Path::new(&it.name)) == Some(FileKind::Variables))
                || module
                    .settings_of("backend")
                    .chain(module.settings_of("cloud"))
                    .next()
                    .is_some()
                || module.blocks_of("provider").next().is_some(),
        }
    }
}

/// Also while the agent's block is half typed.
fn has_agent(module: &Module) -> bool {
    let is_agent = |name: &Name| name.is_resource(ResourceMode::Managed, "coder_agent");
    let mentions_agent = module.declarations.iter().any(|declaration| {
        is_agent(&declaration.name)
            || declaration.references.iter().filter_map(|it| it.declared_name()).any(is_agent)
    });
    mentions_agent
        || (module.damage.is_some()
            && module.files.iter().any(|file| file.source.text().contains("\"coder_agent\"")))
}

/// The role of each folder that is analysed in its own right. The others are part of a root.
pub(crate) fn roles<'a>(
    surveys: impl Iterator<Item = (&'a Path, &'a Survey)> + Clone,
) -> BTreeMap<&'a Path, Role> {
    let calls = || {
        surveys
            .clone()
            .flat_map(|(caller, it)| it.callees.iter().map(move |callee| (caller, it, &**callee)))
    };
    let called: FxHashSet<_> = calls().map(|(_, _, callee)| callee).collect();
    let called_by_template: FxHashSet<_> = calls()
        .filter(|(caller, survey, callee)| survey.has_agent && !is_example_of(caller, callee))
        .map(|(_, _, callee)| callee)
        .collect();

    let mut roles = BTreeMap::new();
    let mut reached = FxHashSet::default();
    for (folder, survey) in surveys.clone() {
        let role = if survey.is_named_template
            || (survey.has_agent && !called_by_template.contains(folder))
        {
            Role::Template
        } else if survey.looks_like_root && !called.contains(folder) {
            Role::PlainRoot
        } else {
            continue;
        };
        roles.insert(folder, role);
        reached.extend(survey.callees.iter().map(PathBuf::as_path));
    }
    for (folder, _) in surveys.clone().filter(|(folder, _)| !reached.contains(folder)) {
        roles.entry(folder).or_insert(Role::Alone);
    }
    roles
}

fn is_example_of(caller: &Path, callee: &Path) -> bool {
    let path = relative_path(caller, callee);
    path.split('/')
        .any(|name| matches!(name, "example" | "examples" | "test" | "tests" | "testdata"))
}
