//! What the user can ask for: download modules, cache schemas, and make, import or forget plans.

use std::{
    cell::RefCell,
    ffi::OsString,
    io::{self, BufRead, BufReader, Read},
    path::{Path, PathBuf},
    process::Command,
    sync::Arc,
    time::Duration,
};

use super::{
    Failure, Progress,
    complaints::{self, Complaint, EngineMessage},
    installed::{Installed, Override},
    invocation::{self, ImportEnvironment},
    mirror::Mirror,
    process::{Finished, Supervisor},
};
use crate::{
    build::{Files, Provider, provider_name},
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

const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(600);

/// Runs the engine's `get`. Success is told in a sentence.
pub(crate) fn download_modules(analysis: &Analysis, run: &Progress<'_>) -> Result<String, Failure> {
    let root = without_plan(analysis)?;
    let job = EngineRun::start(&root, analysis, run)?;
    let variables = invocation::variable_flags(&root, &job.supervisor.scratch, Path::to_owned)?;
    let command = invocation::command(&job.engine, root.folder());
    let complaints = job.prepare("get", command, job.for_sources(&variables))?;
    job.refuse("get", complaints)?;
    Ok(format!("The modules of `{}` are downloaded.", name_of(&root)))
}

/// Downloads the modules, which have a say in the providers' versions, and caches the providers'
/// schemas. Success is told in a sentence.
pub(crate) fn get_providers(analysis: &Analysis, run: &Progress<'_>) -> Result<String, Failure> {
    if analysis.root.module().calls().next().is_some() {
        download_modules(analysis, run)?;
    }
    let root = reloaded(analysis, Arc::new(analysis.snapshot.renewed()))?;
    let mut job = EngineRun::start(&root, analysis, run)?;
    let mirror = job.mirror()?;
    let variables = invocation::variable_flags(&root, &job.supervisor.scratch, |it| mirror.of(it))?;
    let (command, variables) = (|| job.command_in(&mirror), job.for_sources(&variables));
    let init_complaints = job.init(&mirror, command, variables)?;
    let cached = job.cache_schemas(&mirror, command(), variables).map_err(|failure| {
        init_complaints.map_or(failure, |complaints| job.failure("init", &complaints))
    })?;
    Ok(match cached.is_empty() {
        true => format!("`{}` needs no provider.", name_of(&root)),
        false => format!("These providers' schemas are cached: {}.", cached.join(", ")),
    })
}

/// Plans as Coder's import would, and caches the facts. Success is told in a sentence.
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

fn reloaded(analysis: &Analysis, files: Arc<dyn Files>) -> Result<Root, Failure> {
    let Analysis { root, snapshot, settings, .. } = analysis;
    if let Some(fault) = analysis.input_faults().iter().find(|it| it.code == Code::InvalidSetting) {
        return Err(Failure::new(format!("{}: {}", fault.span.path().display(), fault.message)));
    }
    let inputs = settings.inputs(root.folder(), snapshot);
    Root::load(root.folder(), root.role, inputs, files)
        .map_err(|error| Failure::new(format!("the folder `{}` {error}", name_of(root))))
}

fn random_key() -> Result<String, Failure> {
    let mut key = [0; 16];
    getrandom::fill(&mut key).map_err(|error| Failure::new(error.to_string()))?;
    Ok(hex(&key))
}

fn name_of(root: &Root) -> impl std::fmt::Display {
    root.folder().file_name().unwrap_or_default().display()
}

fn cache_of(folder: &Path) -> Result<PlanCache, Failure> {
    PlanCache::of(folder).ok_or_else(no_cache_folder)
}

fn no_cache_folder() -> Failure {
    Failure::new("there is no cache folder; set `HOME`")
}

fn cannot_write(cache: &Path, error: &io::Error) -> Failure {
    Failure::new(format!("cannot write the cache `{}`: {error}", cache.display()))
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
        .map_err(|error| cannot_write(&cache.path, &error))?;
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
    /// Those that the last `init` told of.
    overrides: RefCell<Vec<Override>>,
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
        let time_limit = settings.plan_timeout.map_or(DEFAULT_TIME_LIMIT, Duration::from_secs);
        let supervisor = Supervisor::start(run, time_limit)
            .map_err(|error| Failure::new(format!("cannot start the engine: {error}")))?;
        let (secrets, overrides) = (Secrets::of(root), RefCell::default());
        Ok(EngineRun { root, engine, secrets, supervisor, mirror_base: None, overrides })
    }

    fn mirror(&mut self) -> Result<Mirror, Failure> {
        (self.supervisor.run.report)("Copying the template to a scratch folder");
        let mirror = Mirror::new(self.root, &self.supervisor)?;
        self.mirror_base = Some(mirror.base().to_owned());
        Ok(mirror)
    }

    fn command_in(&self, mirror: &Mirror) -> Command {
        let mut command = invocation::command(&self.engine, &mirror.of(self.root.folder()));
        if let Some(folder) = &self.root.inputs.options.data_folder {
            let mirrored = if folder.is_absolute() { &mirror.of(folder) } else { folder };
            command.env("TF_DATA_DIR", mirrored);
        }
        command
    }

    /// Follows `init`, and names each provider with its version.
    fn cache_schemas(
        &self,
        mirror: &Mirror,
        mut command: Command,
        variables: &[OsString],
    ) -> Result<Vec<String>, Failure> {
        let cache = SchemaCache::of_user().ok_or_else(no_cache_folder)?;
        let installed =
            Installed::new(self.root, &mirror.of(self.root.folder()), self.overrides.take());
        let title = |source: &str| match installed.edition_of(source).version() {
            Some(version) => format!("`{}` {version}", provider_name(source)),
            None => format!("`{}` (overridden)", provider_name(source)),
        };
        // A large provider takes seconds to tell its schema, and a release's never changes.
        let is_cached =
            |it: &&str| cache.open(provider_name(it), &installed.edition_of(it)).is_some();
        if let Some(all) = installed.releases().filter(|all| all.iter().all(is_cached)) {
            return Ok(all.into_iter().map(title).collect());
        }
        let step = "providers schema";
        command.args(["providers", "schema", "-json", "-no-color"]).args(variables);
        let finished = self.execute(step, &mut command, |output, _| pack_schemas(output))?;
        self.refuse(step, complaints_of(&finished))?;
        let mut schemas = finished.output.map_err(|error| {
            Failure::new(format!("cannot read the output of `{}`: {error}", self.title(step)))
        })?;
        schemas.retain(|(source, _)| !Provider::is_built_in(source));
        for (source, packed) in &schemas {
            let stored = cache.store(provider_name(source), &installed.edition_of(source), packed);
            stored.map_err(|error| cannot_write(&cache.folder, &error))?;
        }
        Ok(schemas.iter().map(|(source, _)| title(source)).collect())
    }

    fn plan(&self, mirror: &Mirror, environment: &ImportEnvironment) -> Result<Plan, Failure> {
        let scratch = &self.supervisor.scratch;
        let variables = invocation::variable_flags(self.root, scratch, |path| mirror.of(path))?;
        let command = || {
            let mut command = self.command_in(mirror);
            environment.apply_to(&mut command);
            command
        };
        if self.root.module().calls().next().is_some() {
            self.refuse("get", self.prepare("get", command(), self.for_sources(&variables))?)?;
        }
        // Under `dev_overrides`, OpenTofu's `init` fails although the plan works.
        let init_complaints = self.init(mirror, command, self.for_sources(&variables))?;

        // They come first, since they help most with a template whose plan fails.
        if let Err(failure) = self.cache_schemas(mirror, command(), self.for_sources(&variables)) {
            tracing::info!("no schema is cached: {}", failure.message);
        }

        let saved = scratch.join("plan.bin");
        let mut plan = command();
        plan.args(["plan", "-json", "-input=false", "-lock=false", "-out"]).arg(&saved);
        let planned = self.execute("plan", plan.args(&variables), read_messages)?;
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

        let mut show = command();
        show.args(["show", "-json", "-no-color"]).arg(&saved);
        let shown = self.execute("show", &mut show, |output, _| json::read(output))?;
        self.refuse("show", complaints_of(&shown))?;
        let mut plan = shown.output.map_err(Failure::new)?;
        plan.made_at = Some(std::time::SystemTime::now());
        Ok(plan)
    }

    /// Only the engines that can evaluate a `source` take variables before the plan.
    fn for_sources<'v>(&self, variables: &'v [OsString]) -> &'v [OsString] {
        if self.root.tree.is_computed { variables } else { &[] }
    }

    /// Terraform asks the registry even about a provider that is installed and locked. So the
    /// installed ones are tried alone first, which also works offline.
    fn init(
        &self,
        mirror: &Mirror,
        command: impl Fn() -> Command,
        variables: &[OsString],
    ) -> Result<Option<Vec<Complaint>>, Failure> {
        let installed = mirror.of(&without_dots(&self.root.data_folder()).join("providers"));
        if installed.is_dir() {
            let mut flag = OsString::from("-plugin-dir=");
            flag.push(&installed);
            if self.prepare("init", command(), &[variables, &[flag]].concat())?.is_none() {
                return Ok(None);
            }
        }
        self.prepare("init", command(), variables)
    }

    /// Runs `get` or `init`, and gives its errors if it fails.
    fn prepare(
        &self,
        step: &str,
        mut command: Command,
        flags: &[OsString],
    ) -> Result<Option<Vec<Complaint>>, Failure> {
        command.args([step, "-no-color"]).args(flags);
        let finished = self.execute(step, &mut command, |output, report| {
            let news = |line: &String| {
                if line.starts_with("Downloading ") || line.starts_with("- ") {
                    report(line.trim_start_matches("- "));
                }
            };
            lines(output).inspect(news).filter_map(|it| Override::in_line(&it)).collect()
        })?;
        let complaints = complaints_of(&finished);
        self.overrides.replace(finished.output);
        Ok(complaints)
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
