//! Which folders are templates, which are plain roots, and which are only called.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Discovery, Loaded,
    named_inputs::{self, InputLookups},
    unreadable_folder,
};
use crate::{
    build::Companion,
    coder::{Role, hosts::hands_out_agent},
    diagnostics::{Diagnostic, Severity},
    model::{FileKind, Module, Name, ReadError},
    schema::CoderType,
    text::relative_path,
};

/// The facts about a folder that other folders need, and that decide its own role.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Survey {
    /// The user's own folders that this folder calls, directly or not.
    callees: BTreeSet<PathBuf>,
    /// The `callees` that this folder's stack calls.
    components: BTreeSet<PathBuf>,
    /// An agent that is only handed out to a caller does not count.
    has_agent: bool,
    is_named_template: bool,
    looks_like_root: bool,
    inputs: InputLookups,
}

impl Loaded {
    pub(super) fn survey(&self) -> Survey {
        let (root, module) = (&self.configuration, self.configuration.module());
        let callees = root.tree.nodes()[1..].iter().filter(|node| !node.is_downloaded);
        let entries = root.files.list(root.folder()).unwrap_or_default();
        let stack = Companion::of_kind(&*root.files, root.folder(), FileKind::Stack);
        let stack = stack.map(|it| root.load_companion(&it));
        let components =
            stack.iter().flat_map(|it| &it.tree.nodes()[1..]).map(|it| &it.module.folder);
        let has_agent = root.tree.distinct_nodes().any(|node| has_agent(&node.module));
        let is_for_caller = has_agent && hands_out_agent(root);
        Survey {
            components: components.clone().cloned().collect(),
            callees: callees
                .map(|node| &node.module.folder)
                .chain(components.filter(|it| *it != root.folder()))
                .collect::<FxHashSet<_>>()
                .into_iter()
                .cloned()
                .collect(),
            has_agent: has_agent && !is_for_caller,
            is_named_template: self.settings.templates.iter().any(|it| it == root.folder()),
            inputs: InputLookups::new(root, &self.named_inputs, &self.settings.diagnostics),
            looks_like_root: !is_for_caller
                && (!module.files.is_empty()
                    && entries
                        .iter()
                        .any(|it| FileKind::of(Path::new(&it.name)) == Some(FileKind::Variables))
                    || module
                        .settings_of("backend")
                        .chain(module.settings_of("cloud"))
                        .next()
                        .is_some()
                    || module.blocks_of("provider").next().is_some()),
        }
    }
}

/// Whether the module has an agent, even one whose block is half typed.
fn has_agent(module: &Module) -> bool {
    let is_agent = |name: &Name| name.is(CoderType::Agent);
    let mentions_agent = module.declarations.iter().any(|declaration| {
        is_agent(&declaration.name)
            || declaration.references.iter().filter_map(|it| it.declared_name()).any(is_agent)
    });
    let label = format!("{:?}", CoderType::Agent.name());
    mentions_agent
        || (module.damage.is_some()
            && module.files.iter().any(|file| file.source.text().contains(&label)))
}

/// The surveys of all folders, by their canonical paths.
#[derive(Default)]
pub(super) struct Surveys {
    by_folder: FxHashMap<PathBuf, Survey>,
    callers: FxHashMap<PathBuf, BTreeSet<PathBuf>>,
    /// These lookups are of the earlier versions that the roots are compared with.
    pub(super) earlier_inputs: Vec<InputLookups>,
}

impl Surveys {
    /// Gives the folders whose role may have changed.
    pub(super) fn set(&mut self, folder: &Path, survey: Option<Survey>) -> BTreeSet<PathBuf> {
        if self.by_folder.get(folder) == survey.as_ref() {
            return BTreeSet::new();
        }
        let mut touched = self.by_folder.remove(folder).unwrap_or_default().callees;
        for callee in &touched {
            self.callers.get_mut(callee).map(|callers| callers.remove(folder));
        }
        if let Some(survey) = survey {
            for callee in &survey.callees {
                self.callers.entry(callee.clone()).or_default().insert(folder.to_owned());
                touched.insert(callee.clone());
            }
            self.by_folder.insert(folder.to_owned(), survey);
        }
        // With its own inputs, a callee may call what it does not call for this caller.
        let surveys = touched.iter().filter_map(|callee| self.by_folder.get(callee));
        let further: Vec<_> = surveys.flat_map(|it| it.callees.iter().cloned()).collect();
        touched.extend(further);
        touched.insert(folder.to_owned());
        touched
    }

    /// Returns a folder's role, or `None` if it is analysed only as part of another root.
    pub(super) fn role(&self, folder: &Path) -> Option<Role> {
        self.by_folder.get(folder)?;
        let is_no_part = |it: &Path| {
            self.root_role(it).is_none() || self.by_folder[it].components.contains(folder)
        };
        let alone = if self.is_component(folder) { Role::Component } else { Role::Alone };
        self.root_role(folder).or_else(|| self.callers(folder).all(is_no_part).then_some(alone))
    }

    /// The faults of settings that name what no root has.
    pub(super) fn unmatched_inputs(&self) -> Vec<Diagnostic> {
        let roots = self.by_folder.iter().filter(|(folder, _)| self.role(folder).is_some());
        let lookups = roots.map(|(_, it)| &it.inputs).chain(&self.earlier_inputs);
        named_inputs::unmatched(lookups, |it| self.contains(it))
    }

    /// A warning for each link that is not followed as the source of a call.
    pub(super) fn unchecked_links(&self, found: &Discovery) -> Vec<Diagnostic> {
        let is_called = |target: &Path| {
            self.callers.iter().any(|(it, by)| it.starts_with(target) && !by.is_empty())
        };
        let links = found.links.iter().filter(|(_, target)| !is_called(target));
        let faults = links.map(|(link, _)| unreadable_folder(link, &ReadError::OutsideWorkspace));
        faults.map(|it| it.at_most(Severity::Warning).into()).collect()
    }

    pub(super) fn contains(&self, folder: &Path) -> bool {
        self.by_folder.contains_key(folder)
    }

    /// Returns a folder's direct and indirect callers, sorted.
    pub(super) fn callers(&self, folder: &Path) -> impl Iterator<Item = &Path> + use<'_> {
        self.callers.get(folder).into_iter().flatten().map(PathBuf::as_path)
    }

    pub(super) fn callees(&self, folder: &Path) -> impl Iterator<Item = &Path> + use<'_> {
        self.by_folder.get(folder).into_iter().flat_map(|it| &it.callees).map(PathBuf::as_path)
    }

    pub(super) fn calls(&self, caller: &Path, callee: &Path) -> bool {
        self.by_folder.get(caller).is_some_and(|survey| survey.callees.contains(callee))
    }

    pub(super) fn is_named_template(&self, folder: &Path) -> bool {
        self.by_folder.get(folder).is_some_and(|survey| survey.is_named_template)
    }

    fn is_component(&self, folder: &Path) -> bool {
        let mut stacks =
            self.callers(folder).chain([folder]).filter_map(|it| self.by_folder.get(it));
        stacks.any(|it| it.components.contains(folder))
    }

    fn root_role(&self, folder: &Path) -> Option<Role> {
        let survey = self.by_folder.get(folder)?;
        if self.is_component(folder) && !survey.is_named_template {
            return None;
        }
        let is_template =
            |caller: &Path| self.by_folder[caller].has_agent && !is_example_of(caller, folder);
        if survey.is_named_template || (survey.has_agent && !self.callers(folder).any(is_template))
        {
            return Some(Role::Template);
        }
        (survey.looks_like_root && self.callers(folder).next().is_none()).then_some(Role::PlainRoot)
    }
}

impl<'a> FromIterator<(&'a Path, Survey)> for Surveys {
    fn from_iter<I: IntoIterator<Item = (&'a Path, Survey)>>(surveys: I) -> Surveys {
        let mut all = Surveys::default();
        for (folder, survey) in surveys {
            all.set(folder, Some(survey));
        }
        all
    }
}

fn is_example_of(caller: &Path, callee: &Path) -> bool {
    let path = relative_path(caller, callee);
    path.split('/')
        .any(|name| matches!(name, "example" | "examples" | "test" | "tests" | "testdata"))
}
