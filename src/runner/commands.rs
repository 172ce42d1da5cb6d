//! What the user can ask for: download modules, make or import a plan, and forget the plans.

use std::{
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
    invocation::{self, ImportEnvironment},
    mirror::Mirror,
    process::{Finished, Supervisor},
};
use crate::{coder::Root, diagnostics::Code, workspace::Analysis};
use crate::{
    facts::{
        CacheEntry, Secrets, check_fit,
        fingerprint::hex,
        json::{self, Plan},
    },
    text::without_dots,
    workspace::{PlanCache, hash_of_sources, read_plan},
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

/// Plans as Coder's import would, and caches the facts. Success is told in a sentence.
pub(crate) fn make_plan(analysis: &Analysis, run: &Progress<'_>) -> Result<String, Failure> {
    let root = without_plan(analysis)?;
    let (cache, environment) = (cache_of(root.folder())?, ImportEnvironment::of(&root)?);
    let mut job = EngineRun::start(&root, analysis, run)?;
    let entry = CacheEntry::before_planning(&root, random_key()?);
    (run.report)("Copying the template to a scratch folder");
    let mirror = Mirror::new(&root, &job.supervisor)?;
    job.mirror_base = Some(mirror.base().to_owned());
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
    let Analysis { root, snapshot, settings, .. } = analysis;
    if let Some(fault) = analysis.input_faults().iter().find(|it| it.code == Code::InvalidSetting) {
        return Err(Failure::new(format!("{}: {}", fault.span.path().display(), fault.message)));
    }
    let inputs = settings.inputs(root.folder(), snapshot);
    Root::load(root.folder(), root.role, inputs, Arc::clone(&root.files))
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
    PlanCache::of(folder).ok_or_else(|| Failure::new("there is no cache folder; set `HOME`"))
}

fn store(
    cache: &PlanCache,
    entry: CacheEntry,
    root: &Root,
    analysis: &Analysis,
) -> Result<String, Failure> {
    let count = entry.record.script_count();
    cache.store(entry, |older| older.is_for(&root.inputs)).map_err(|error| {
        Failure::new(format!("cannot write the cache `{}`: {error}", cache.path.display()))
    })?;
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
        Ok(EngineRun { root, engine, secrets: Secrets::of(root), supervisor, mirror_base: None })
    }

    fn plan(&self, mirror: &Mirror, environment: &ImportEnvironment) -> Result<Plan, Failure> {
        let scratch = &self.supervisor.scratch;
        let variables = invocation::variable_flags(self.root, scratch, |path| mirror.of(path))?;
        let command = || {
            let mut command = invocation::command(&self.engine, &mirror.of(self.root.folder()));
            environment.apply_to(&mut command);
            if let Some(folder) = &self.root.inputs.options.data_folder {
                let mirrored = if folder.is_absolute() { &mirror.of(folder) } else { folder };
                command.env("TF_DATA_DIR", mirrored);
            }
            command
        };
        if self.root.module().calls().next().is_some() {
            self.refuse("get", self.prepare("get", command(), self.for_sources(&variables))?)?;
        }
        // Under `dev_overrides`, OpenTofu's `init` fails although the plan works.
        let init_complaints = self.init(mirror, command, self.for_sources(&variables))?;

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
            let is_news =
                |line: &String| line.starts_with("Downloading ") || line.starts_with("- ");
            lines(output).filter(is_news).for_each(|line| report(line.trim_start_matches("- ")));
        })?;
        Ok(complaints_of(&finished))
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
