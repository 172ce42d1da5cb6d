//! The disk, the open buffers and the settings, and which folders are analysed how.
//!
//! A folder is first surveyed, which tells what it calls and whether it looks like a root. The
//! surveys of all folders give each its [`Role`], and then it is analysed. The command line and the
//! server take the same steps, so they give the same answers.

mod batch;
mod cache_folder;
mod consent;
mod discovery;
mod disk;
mod drafts;
mod fixing;
mod history;
mod live;
mod memo;
mod modules;
mod named_inputs;
mod passes;
mod plans;
mod programs;
mod schemas;
mod settings;
mod snapshot;
mod survey;
mod watch;

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

pub(crate) use consent::{Consent, ConsentFile};
pub(crate) use discovery::{Discovery, is_module, module_folder};
pub(crate) use disk::{Disk, read_file};
pub(crate) use drafts::{FileId, Rewrite, edited_bytes, real_path};
pub(crate) use fixing::{Find, FixNote, Fixed};
pub(crate) use history::{Baseline, Earlier};
pub(crate) use live::{Extent, FileDiagnostics, Live, is_downloaded};
pub(crate) use modules::{ModuleCache, package_folder};
pub(crate) use plans::{PlanCache, hash_of_sources, read_plan};
pub(crate) use programs::{find_program, find_shellcheck};
pub(crate) use schemas::SchemaCache;
pub(crate) use settings::{EngineChoice, Settings, settings_schema};
pub(crate) use snapshot::Snapshot;

use self::named_inputs::NamedInput;
use crate::{
    build::{Configuration, Files},
    coder::{InputName, Inputs, Role, Root},
    diagnostics::{self, Code, Diagnostic, Fault, Severity, Trait},
    model::{ReadError, is_code},
    text::{Source, Span},
};

/// Evaluation recurses as deep as its budget allows. Threads that analyse get this much stack.
pub(crate) const STACK_SIZE: usize = 64 << 20;

/// Locks a mutex even if it is poisoned: a panic fails one job or request, and the others still
/// need the data.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What all analyses share.
#[derive(Clone)]
pub(crate) struct Workspace {
    pub(crate) disk: Arc<Disk>,
    /// The canonical folders that the user opened or named. Files elsewhere are not shown.
    pub(crate) folders: Arc<[PathBuf]>,
    /// The settings from flags or the editor. They win over a project's file.
    pub(crate) settings: Arc<Settings>,
}

/// A folder with its modules and settings loaded, before its role is known.
pub(crate) struct Loaded {
    configuration: Configuration,
    inputs: Inputs,
    snapshot: Arc<Snapshot>,
    settings: Settings,
    /// Why the project's settings could not be read.
    settings_fault: Option<Diagnostic>,
    /// The inputs that the settings name, including those that stronger settings override.
    named_inputs: Vec<NamedInput>,
}

/// A root, ready for questions.
pub(crate) struct Analysis {
    pub(crate) root: Root,
    /// The files that the analysis has read so far. It must be redone when any of that changes.
    pub(crate) snapshot: Arc<Snapshot>,
    /// The settings, with the project's file merged in.
    pub(crate) settings: Settings,
    /// Faults of the settings and of the plan.
    input_faults: Vec<Diagnostic>,
    /// The ignore comments that have hidden a finding so far.
    used_ignores: Mutex<BTreeSet<(Code, Span)>>,
}

impl Workspace {
    /// `folder` is canonical. The snapshot tells what was read even when loading fails.
    pub(crate) fn load(&self, folder: &Path) -> (Result<Loaded, Box<Diagnostic>>, Arc<Snapshot>) {
        let snapshot = Arc::new(self.snapshot(folder));
        (self.load_through(&snapshot, folder), snapshot)
    }

    fn load_through(
        &self,
        snapshot: &Arc<Snapshot>,
        folder: &Path,
    ) -> Result<Loaded, Box<Diagnostic>> {
        let (project, settings_fault) = match Settings::of_project(folder, snapshot) {
            Ok(project) => (project, None),
            Err(fault) => (Settings::default(), Some(*fault)),
        };
        self.settings.admit_named_files(folder, snapshot);
        let in_project = project.places.iter().map(|(input, it)| (input.clone(), it.name.clone()));
        let mut named_inputs: Vec<_> = in_project.map(NamedInput::from).collect();
        let settings = project.overridden_by(&self.settings).chosen_for(folder);
        let in_person = self.settings.input_names().chain(settings.input_names());
        let in_person = in_person.filter(|input| !settings.places.contains_key(input));
        // With several workspace folders, the editor's `templates` stand for a path in each.
        let templates = self.settings.templates.iter().filter(|_| self.folders.len() == 1);
        let in_person = in_person.chain(templates.cloned().map(InputName::Template));
        named_inputs.extend(in_person.map(|it| (it, Source::new("", "").first_line()).into()));
        let mut inputs = settings.inputs(folder, &**snapshot);
        // Variables from a project's file, or set for a whole tree, are meant for the templates.
        let has_variables =
            !self.settings.variables.is_empty() || !self.settings.var_files.is_empty();
        inputs.options.stands_for_caller |=
            has_variables && self.folders.iter().any(|it| it == folder);
        load_configuration(folder, &inputs, snapshot)
            .map(|configuration| Loaded {
                configuration,
                inputs,
                snapshot: Arc::clone(snapshot),
                settings,
                settings_fault,
                named_inputs,
            })
            .map_err(|error| Box::new(unreadable_folder(folder, &error).into()))
    }

    /// Checks a file of variables, even if no root reads it.
    pub(crate) fn check_variable_file(&self, path: &Path) -> Vec<Diagnostic> {
        let folder = path.parent().unwrap_or(path);
        let snapshot = self.snapshot(folder);
        let ratings = Settings::of_project(folder, &snapshot).unwrap_or_default().diagnostics;
        diagnostics::check_file(&snapshot.file(path))
            .filter_map(|it| ratings.rate(it.into()))
            .collect()
    }

    fn snapshot(&self, folder: &Path) -> Snapshot {
        let readable = self.folders.iter().cloned().chain([folder.to_owned()]).collect();
        Snapshot::new(Arc::clone(&self.disk), readable)
    }

    pub(crate) fn analyse(&self, loaded: Loaded, role: Role) -> Analysis {
        let Loaded { configuration, inputs, snapshot, settings, settings_fault, .. } = loaded;
        // Settings that cannot be read may have set any input.
        let role = if settings_fault.is_some() { Role::Alone } else { role };
        let mut input_faults = Vec::from_iter(settings_fault.or_else(|| settings.notice.clone()));
        let root = Root::new(configuration, role, inputs);
        let root = plans::attach(root, self, &settings, &snapshot, &mut input_faults);
        Analysis { root, snapshot, settings, input_faults, used_ignores: Mutex::default() }
    }
}

impl Analysis {
    /// The errors that keep the order from running. A rule that Coder refuses counts whatever the
    /// user's ratings are, since the order that is shown would be false.
    pub(crate) fn errors(&self) -> Vec<Diagnostic> {
        let problems = &self.root.ordering().outcome.problems;
        let is_of_rule = |it: &Diagnostic| {
            it.severity == Severity::Error
                && problems.iter().any(|problem| problem.span.contains(&it.span))
        };
        let found = diagnostics::check(&self.root).into_iter().chain(self.input_faults.clone());
        let (of_rules, others): (Vec<_>, Vec<_>) = found.partition(is_of_rule);
        let others =
            self.rated(&self.root, others).into_iter().filter(|it| it.severity == Severity::Error);
        diagnostics::merge(of_rules.into_iter().chain(others).collect())
    }

    /// Faults of the settings and of the plan, which any answer about the root may suffer from.
    pub(crate) fn input_faults(&self) -> &[Diagnostic] {
        &self.input_faults
    }

    fn rated(&self, root: &Root, mut found: Vec<Diagnostic>) -> Vec<Diagnostic> {
        if !found.is_empty() {
            let used = self.settings.diagnostics.apply(root, &mut found);
            lock(&self.used_ignores).extend(used);
        }
        if self.settings.general_features == Some(false) {
            found.retain(|diagnostic| !diagnostic.code.is(Trait::General));
        }
        found
    }
}

/// Loads the folder once more if a heredoc in it is better read as unclosed.
fn load_configuration(
    folder: &Path,
    inputs: &Inputs,
    snapshot: &Arc<Snapshot>,
) -> Result<Configuration, ReadError> {
    let load = || Configuration::load(folder, inputs.options.clone(), snapshot.clone());
    let configuration = load()?;
    let readings = diagnostics::with_unclosed_heredocs(&configuration);
    if readings.is_empty() {
        return Ok(configuration);
    }
    readings.into_iter().for_each(|it| snapshot.pin_reading(it));
    load()
}

/// Returns the diagnostic for a folder whose analysis panicked, so that it does not look clean.
pub(crate) fn failed_analysis(folder: &Path) -> Diagnostic {
    let configuration = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let files = configuration.map(|entry| entry.path());
    let files = files.filter(|path| is_code(path));
    let place = files.min_by_key(|path| (!path.ends_with("main.tf"), path.clone()));
    let span = Source::new(place.unwrap_or_else(|| folder.to_owned()), "").first_line();
    let message = "a bug in coder-ls ended the analysis, so this folder is unchecked";
    Fault::at(Code::InternalError, &span, message).into()
}

fn unreadable_folder(folder: &Path, error: &ReadError) -> Fault {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let span = Source::new(folder, "").first_line();
    Fault::at(
        Code::UnreadableFile,
        &span,
        format!("the folder `{name}` {error}, so it is unchecked"),
    )
}
