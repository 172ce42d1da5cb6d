//! What the user can ask for: cache schemas, and make, import or forget plans.

use std::{
    cell::{Cell, RefCell},
    ffi::OsString,
    io::{self, BufRead, BufReader, Read},
    path::{Path, PathBuf},
    process::Command,
    sync::Arc,
};

use smol_str::SmolStr;

use super::{
    Failure, Progress, Registries,
    complaints::{self, Complaint, EngineMessage},
    download_modules,
    installed::{Installed, overridden_in},
    invocation::{self, ImportEnvironment},
    mirror::{self, Mirror},
    process::{Finished, Supervisor},
    time_limit,
};
use crate::{
    build::{Edition, Files, Provider, override_key, provider_name},
    coder::Root,
    diagnostics::Code,
    facts::{
        CacheEntry, Secrets, check_fit,
        fingerprint::hex,
        json::{self, Plan},
    },
    schema::pack_schemas,
    text::without_dots,
    workspace::{Analysis, PlanCache, SchemaCache, hash_of_sources, read_plan},
};

/// Runs the engine's `get`, and returns the command's name.
pub(super) fn get_with_engine(analysis: &Analysis, run: &Progress<'_>) -> Result<String, Failure> {
    let root = without_plan(analysis)?;
    let mut job = EngineRun::start(&root, analysis, run)?;
    if mirror::has_unsaved_edits(&root) {
        job.get_for_unsaved_edits()?;
    } else {
        job.write_variables(Path::to_owned)?;
        job.get(|| invocation::command(&job.engine, &root, root.folder()))?;
    }
    Ok(job.title("get"))
}

/// Downloads the modules, which constrain the providers' versions, and caches the providers'
/// schemas. On success it returns a sentence for the user.
pub(crate) fn get_providers(
    analysis: &Analysis,
    registries: &Registries,
    run: &Progress<'_>,
) -> Result<String, Failure> {
    if analysis.root.module().calls().next().is_some() {
        download_modules(analysis, registries, run)?;
    }
    let root = with_new_downloads(analysis)?;
    let mut job = EngineRun::start(&root, analysis, run)?;
    let mirror = job.mirror()?;
    let command = || job.command_in(&mirror);
    let init_complaints = job.init(&mirror, command)?;
    let cached = job.cache_schemas(&mirror, command).map_err(|failure| {
        init_complaints.map_or(failure, |complaints| job.failure("init", &complaints))
    })?;
    Ok(match cached.is_empty() {
        true => format!("`{}` needs no provider.", name_of(&root)),
        false => format!("These providers' schemas are cached: {}.", cached.join(", ")),
    })
}

/// Plans as Coder's import would, and caches the facts. On success it returns a sentence for the
/// user.
pub(crate) fn make_plan(analysis: &Analysis, run: &Progress<'_>) -> Result<String, Failure> {
    let root = without_plan(analysis)?;
    let (cache, environment) = (cache_of(root.folder())?, ImportEnvironment::of(&root)?);
    let mut job = EngineRun::start(&root, analysis, run)?;
    let entry = CacheEntry::before_planning(&root, random_key()?);
    let mirror = job.mirror()?;
    let entry = entry.holding(job.plan(&mirror, &environment)?);
    store(&cache, entry, &root, analysis)
}

/// Caches the facts of a plan that was made elsewhere.
pub(crate) fn import_plan(analysis: &Analysis, path: &Path) -> Result<String, Failure> {
    let root = without_plan(analysis)?;
    let plan = read_plan(path)
        .and_then(|plan| check_fit(&plan, root.module()).map(|()| plan))
        .map_err(|refusal| Failure::new(format!("{}: {refusal}", path.display())))?;
    let entry = CacheEntry::imported(without_plan(analysis)?, plan, random_key()?);
    store(&cache_of(root.folder())?, entry, &root, analysis)
}

/// `folder` is canonical.
pub(crate) fn forget_plans(folder: &Path) -> Result<String, Failure> {
    let were_there = cache_of(folder)?.remove()?;
    Ok(if were_there { "The cached plans are removed." } else { "No plan is cached." }.into())
}

/// The root with only the inputs that the user chose, not those of an earlier plan.
fn without_plan(analysis: &Analysis) -> Result<Root, Failure> {
    reloaded(analysis, Arc::clone(&analysis.root.files))
}

/// Loads the root from the disk as it is now.
pub(super) fn with_new_downloads(analysis: &Analysis) -> Result<Root, Failure> {
    reloaded(analysis, Arc::new(analysis.snapshot.renewed()))
}

fn reloaded(analysis: &Analysis, files: Arc<dyn Files>) -> Result<Root, Failure> {
    let Analysis { root, snapshot, settings, .. } = analysis;
    if let Some(fault) = analysis.input_faults().iter().find(|it| it.code == Code::InvalidSetting) {
        return Err(Failure::new(format!("{}: {}", fault.span.path().display(), fault.message)));
    }
    let inputs = settings.inputs(root.folder(), &**snapshot);
    Root::load(root.folder(), root.role, inputs, files)
        .map_err(|error| Failure::new(format!("the folder `{}` {error}", name_of(root))))
}

fn random_key() -> Result<String, Failure> {
    let mut key = [0; 16];
    getrandom::fill(&mut key).map_err(|error| Failure::new(error.to_string()))?;
    Ok(hex(&key))
}

pub(super) fn name_of(root: &Root) -> impl std::fmt::Display {
    root.folder().file_name().unwrap_or_default().display()
}

fn cache_of(folder: &Path) -> Result<PlanCache, Failure> {
    PlanCache::of(folder).ok_or_else(Failure::no_cache_folder)
}

fn store(
    cache: &PlanCache,
    entry: CacheEntry,
    root: &Root,
    analysis: &Analysis,
) -> Result<String, Failure> {
    let count = entry.record.script_count();
    cache
        .store(entry, |older| older.is_for(&root.inputs))
        .map_err(|error| Failure::cannot_write(&cache.path, &error))?;
    let scripts = if count == 1 { "script" } else { "scripts" };
    let rival = match analysis.settings.plan {
        Some(_) => ", but the plan that the settings name is used instead",
        None => "",
    };
    Ok(format!("The plan of `{}` has {count} {scripts} and is cached{rival}.", name_of(root)))
}

/// One engine at work on one root.
struct EngineRun<'a> {
    root: &'a Root,
    engine: PathBuf,
    secrets: Secrets,
    supervisor: Supervisor<'a>,
    mirror_base: Option<PathBuf>,
    /// The flags that give the engine the chosen variables.
    variables: Vec<OsString>,
    /// Whether the engine is so old that only its `plan` takes flags for variables.
    refuses_variables: Cell<bool>,
    /// The providers that the last `init` found under `dev_overrides`.
    overrides: RefCell<Vec<SmolStr>>,
}

impl<'a> EngineRun<'a> {
    fn start(
        root: &'a Root,
        analysis: &Analysis,
        run: &'a Progress<'a>,
    ) -> Result<EngineRun<'a>, Failure> {
        // The run's errors are about the sources as they are now.
        hash_of_sources(analysis);
        let settings = &analysis.settings;
        let engine = invocation::find_engine(root, settings.engine_path.as_deref())?;
        let supervisor = Supervisor::start(run, time_limit(analysis))
            .map_err(|error| Failure::new(format!("cannot start the engine: {error}")))?;
        Ok(EngineRun {
            root,
            engine,
            secrets: Secrets::of(root),
            supervisor,
            mirror_base: None,
            variables: Vec::new(),
            refuses_variables: Cell::default(),
            overrides: RefCell::default(),
        })
    }

    /// `locate` tells where the engine finds one of the user's files.
    fn write_variables(&mut self, locate: impl Fn(&Path) -> PathBuf) -> io::Result<()> {
        self.variables = invocation::variable_flags(self.root, &self.supervisor.scratch, locate)?;
        Ok(())
    }

    fn mirror(&mut self) -> Result<Mirror, Failure> {
        (self.supervisor.run.report)("Copying the template to a scratch folder");
        let mirror = Mirror::new(self.root, &self.supervisor)?;
        self.mirror_base = Some(mirror.base().to_owned());
        self.write_variables(|path| mirror.of(path))?;
        Ok(mirror)
    }

    fn command_in(&self, mirror: &Mirror) -> Command {
        let mut command =
            invocation::command(&self.engine, self.root, &mirror.of(self.root.folder()));
        if let Some(folder) = &self.root.inputs.options.data_folder {
            let mirrored = if folder.is_absolute() { &mirror.of(folder) } else { folder };
            command.env("TF_DATA_DIR", mirrored);
        }
        command
    }

    fn get(&self, command: impl Fn() -> Command) -> Result<(), Failure> {
        self.refuse("get", self.prepare("get", command, None)?)
    }

    /// The engine reads only saved files. So it runs in the copy, and downloads to the original.
    fn get_for_unsaved_edits(&mut self) -> Result<(), Failure> {
        let mirror = self.mirror()?;
        let outcome = self.get(|| {
            let mut command = self.command_in(&mirror);
            command.env("TF_DATA_DIR", without_dots(&self.root.data_folder()));
            command
        });
        outcome.and(mirror::restore_relative_folders(self.root).map_err(Failure::from))
    }

    /// This runs after `init`, and returns each provider's name with its version.
    fn cache_schemas(
        &self,
        mirror: &Mirror,
        command: impl Fn() -> Command,
    ) -> Result<Vec<String>, Failure> {
        let cache = SchemaCache::of_user().ok_or_else(Failure::no_cache_folder)?;
        let cannot_write = |error| Failure::cannot_write(&cache.folder, &error);
        let installed =
            Installed::new(self.root, &mirror.of(self.root.folder()), self.overrides.take());
        let title = |source: &str| match installed.edition_of(source).version() {
            Some(version) => format!("`{}` {version}", provider_name(source)),
            None => format!("`{}` (overridden, so for this template alone)", provider_name(source)),
        };
        let own_key = |source: &str| override_key(provider_name(source), self.root.folder());
        for source in installed.releases() {
            cache.remove(&own_key(source), &Edition::Overridden).map_err(cannot_write)?;
        }
        // A large provider takes seconds to tell its schema, and a release's never changes.
        let is_cached =
            |it: &str| cache.open(provider_name(it), &installed.edition_of(it)).is_some();
        if installed.has_only_releases() && installed.releases().all(is_cached) {
            return Ok(installed.releases().map(title).collect());
        }
        let step = "providers schema";
        let read = |output: &mut dyn Read, _: &dyn Fn(&str)| pack_schemas(output);
        let finished = self.execute_with_variables(step, command, &["-json".into()], read)?;
        self.refuse(step, complaints_of(&finished))?;
        let mut schemas = finished.output.map_err(|error| {
            Failure::new(format!("cannot read the output of `{}`: {error}", self.title(step)))
        })?;
        schemas.retain(|(source, _)| !Provider::is_built_in(source));
        for (source, packed) in &schemas {
            let edition = installed.edition_of(source);
            let key = match edition {
                Edition::Numbered { .. } => provider_name(source).to_owned(),
                Edition::Overridden => own_key(source),
            };
            cache.store(&key, &edition, packed).map_err(cannot_write)?;
        }
        Ok(schemas.iter().map(|(source, _)| title(source)).collect())
    }

    fn plan(&self, mirror: &Mirror, environment: &ImportEnvironment) -> Result<Plan, Failure> {
        let command = || {
            let mut command = self.command_in(mirror);
            environment.apply_to(&mut command);
            command
        };
        if self.root.module().calls().next().is_some() {
            self.get(command)?;
        }
        // Under `dev_overrides`, OpenTofu's `init` fails although the plan works.
        let init_complaints = self.init(mirror, command)?;

        // The schemas are cached first, since they help most with a template whose plan fails.
        if let Err(failure) = self.cache_schemas(mirror, command) {
            tracing::info!("no schema is cached: {}", failure.message);
        }

        let saved = self.supervisor.scratch.join("plan.bin");
        let mut plan = command();
        plan.args(["plan", "-json", "-input=false", "-lock=false", "-out"]).arg(&saved);
        let planned = self.execute("plan", plan.args(&self.variables), read_messages)?;
        if !planned.status.success() {
            let mut complaints = planned.output;
            if complaints.is_empty() {
                complaints = Complaint::all_in(&planned.error_output);
            }
            let failure = self.failure("plan", &complaints);
            // An error without a place may only follow from what `init` could not do.
            return Err(match init_complaints {
                Some(earlier) if !complaints.iter().any(Complaint::has_place) => {
                    let cause = self.failure("init", &earlier);
                    Failure { message: format!("{}\n{}", cause.message, failure.message), ..cause }
                }
                _ => failure,
            });
        }

        let arguments = ["-json".into(), saved.into()];
        let shown = self
            .execute_with_variables("show", command, &arguments, |output, _| json::read(output))?;
        self.refuse("show", complaints_of(&shown))?;
        let mut plan = shown.output.map_err(Failure::new)?;
        plan.made_at = Some(std::time::SystemTime::now());
        Ok(plan)
    }

    /// Terraform asks the registry even about a provider that is installed and locked. So the
    /// installed ones are tried alone first, which also works offline.
    fn init(
        &self,
        mirror: &Mirror,
        command: impl Fn() -> Command,
    ) -> Result<Option<Vec<Complaint>>, Failure> {
        let installed = mirror.of(&without_dots(&self.root.data_folder()).join("providers"));
        if installed.is_dir() {
            let mut flag = OsString::from("-plugin-dir=");
            flag.push(&installed);
            if self.prepare("init", &command, Some(flag))?.is_none() {
                return Ok(None);
            }
        }
        self.prepare("init", command, None)
    }

    /// Runs `get` or `init`, and gives its errors if it fails.
    fn prepare(
        &self,
        step: &str,
        command: impl Fn() -> Command,
        flag: Option<OsString>,
    ) -> Result<Option<Vec<Complaint>>, Failure> {
        let finished =
            self.execute_with_variables(step, command, flag.as_slice(), |output, report| {
                let news = |line: &String| {
                    if line.starts_with("Downloading ") || line.starts_with("- ") {
                        report(line.trim_start_matches("- "));
                    }
                };
                lines(output).inspect(news).filter_map(|it| overridden_in(&it)).collect()
            })?;
        let complaints = complaints_of(&finished);
        self.overrides.replace(finished.output);
        Ok(complaints)
    }

    /// Any step may need the variables: for a module's `source`, a `const` variable, a provider's
    /// `for_each` or `encryption`. An engine from before those refuses the flag, and needs none.
    fn execute_with_variables<T: Send>(
        &self,
        step: &str,
        command: impl Fn() -> Command,
        arguments: &[OsString],
        read: impl Fn(&mut dyn Read, &dyn Fn(&str)) -> T + Sync,
    ) -> Result<Finished<T>, Failure> {
        let attempt = |variables: &[OsString]| {
            let mut command = command();
            command.args(step.split(' ')).arg("-no-color").args(variables).args(arguments);
            self.execute(step, &mut command, &read)
        };
        if !self.refuses_variables.get() && !self.variables.is_empty() {
            let finished = attempt(&self.variables)?;
            if finished.status.success() || !complaints::refuses_variables(&finished.error_output) {
                return Ok(finished);
            }
            self.refuses_variables.set(true);
        }
        attempt(&[])
    }

    /// `read` gets the standard output and a way to report progress.
    fn execute<T: Send>(
        &self,
        step: &str,
        command: &mut Command,
        read: impl FnOnce(&mut dyn Read, &dyn Fn(&str)) -> T + Send,
    ) -> Result<Finished<T>, Failure> {
        let (report, secrets) = (self.supervisor.run.report, &self.secrets);
        report(&format!("Running `{}`", self.title(step)));
        let report = |line: &str| report(&secrets.hidden_in(line));
        self.supervisor.execute(command, |output| read(output, &report))
    }

    fn title(&self, step: &str) -> String {
        format!("{} {step}", self.engine.file_stem().unwrap_or_default().display())
    }

    fn failure(&self, step: &str, complaints: &[Complaint]) -> Failure {
        let base = self.mirror_base.as_deref();
        complaints::failure(&self.title(step), complaints, self.root, &self.secrets, base)
    }

    fn refuse(&self, step: &str, complaints: Option<Vec<Complaint>>) -> Result<(), Failure> {
        complaints.map_or(Ok(()), |complaints| Err(self.failure(step, &complaints)))
    }
}

fn complaints_of<T>(finished: &Finished<T>) -> Option<Vec<Complaint>> {
    (!finished.status.success()).then(|| Complaint::all_in(&finished.error_output))
}

fn lines(output: &mut dyn Read) -> impl Iterator<Item = String> {
    let lines = BufReader::new(output).split(b'\n').map_while(io::Result::ok);
    lines.map(|line| String::from_utf8_lossy(&line).trim_end().to_owned())
}

/// Gives the errors in the stream of `plan -json`. Only the start of a read is reported, since its
/// end shows an identifier that may be secret.
fn read_messages(output: &mut dyn Read, report: &dyn Fn(&str)) -> Vec<Complaint> {
    let mut complaints = Vec::new();
    for message in lines(output).filter_map(|it| serde_json::from_str::<EngineMessage>(&it).ok()) {
        if message.kind == "apply_start" {
            report(&message.text);
        }
        complaints.extend(message.diagnostic.filter(Complaint::is_error));
    }
    complaints
}
