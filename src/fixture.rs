//! Test cases as text: several files in one string, with the expected diagnostics drawn in.
//!
//! ```text
//! #- main.tf
//! after = ["coder_script.clone$0"]
//! #         ^^^^^^^^^^^^^^^^^^ error: unknown-script: a part of the message
//! ```
//!
//! `#- PATH` starts a file, and text before the first is `main.tf`. `$0` is the cursor. A line of
//! carets is no part of the file, and marks the line above; `#<-` marks its first character. Indentation
//! common to all lines is dropped.
//!
//! A case may leave out `required_providers`, required arguments and the use of a parameter, unless
//! it is unabridged.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{Arc, LazyLock, Mutex},
};

use itertools::Itertools;
use regex::Regex;

use crate::{
    diagnostics::{Code, Diagnostic},
    text::{ColumnUnit, TextSize, relative_path},
    workspace::{
        Analysis, Discovery, Disk, ModuleCache, STACK_SIZE, SchemaCache, Settings, Workspace,
    },
};

pub(crate) const PROVIDER: &str = r#"
terraform {
  required_providers {
    coder = { source = "coder/coder" }
  }
}
"#;

/// Makes a folder a template, with an agent that something runs.
pub(crate) const AGENT: &str = r#"
resource "coder_agent" "main" {
  os   = "linux"
  arch = "amd64"
}
resource "terraform_data" "machine" { input = coder_agent.main.init_script }
"#;

/// Start scripts `clone` and `build`, a stop script `backup`, and a module with one of each.
pub(crate) const SCRIPTS: &str = r#"
#- scripts.tf
resource "coder_script" "clone" {
  agent_id     = coder_agent.main.id
  run_on_start = true
}
resource "coder_script" "build" {
  agent_id     = coder_agent.main.id
  run_on_start = true
}
resource "coder_script" "backup" {
  agent_id    = coder_agent.main.id
  run_on_stop = true
}
module "tools" { source = "./tools" }
#- tools/main.tf
resource "coder_script" "install" { run_on_start = true }
resource "coder_script" "clean" { run_on_stop = true }
"#;

/// What a short case causes by leaving things out.
pub(crate) const OMISSIONS: [Code; 3] =
    [Code::MissingArgument, Code::MissingProvider, Code::UnusedParameter];
/// Nearly every case declares something only to have it checked.
pub(crate) const UNUSED: [Code; 3] =
    [Code::UnusedVariable, Code::UnusedLocal, Code::UnusedDataSource];

pub(crate) struct Fixture {
    /// Canonical.
    pub(crate) folder: PathBuf,
    pub(crate) cursor: Option<(PathBuf, TextSize)>,
    pub(crate) settings: Settings,
    is_abridged: bool,
    shows_unused: bool,
    marks: Vec<Mark>,
    _scratch: tempfile::TempDir,
}

struct Mark {
    file: String,
    line: u32,
    column: u32,
    width: Option<u32>,
    /// `SEVERITY: CODE`.
    label: String,
    message_part: String,
}

impl Fixture {
    pub(crate) fn new(text: &str) -> Fixture {
        static MARK: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^( *#(?: *)?)(\^+|<-) (\w+: [\w-]+)(?:: (.*))?$").unwrap()
        });
        let scratch = tempfile::tempdir().unwrap();
        let folder = dunce::canonicalize(scratch.path()).unwrap();
        let lines = || text.strip_prefix('\n').unwrap_or(text).split_inclusive('\n');
        let indentation = |line: &str| line.len() - line.trim_start_matches(' ').len();
        let margin = lines().filter(|it| !it.trim().is_empty()).map(indentation).min().unwrap_or(0);

        let mut files = vec![("main.tf".to_owned(), String::new())];
        let mut marks = Vec::new();
        for line in lines().map(|line| &line[margin.min(indentation(line))..]) {
            let (file, content) = files.last_mut().unwrap();
            if let Some(path) = line.strip_prefix("#- ") {
                files.push((path.trim().to_owned(), String::new()));
            } else if let Some(mark) = MARK.captures(line.trim_end()) {
                let is_carets = &mark[2] != "<-";
                marks.push(Mark {
                    file: file.clone(),
                    line: content.lines().count() as u32 - 1,
                    column: mark[1].len() as u32 - u32::from(!is_carets),
                    width: is_carets.then_some(mark[2].len() as u32),
                    label: mark[3].to_owned(),
                    message_part: mark.get(4).map_or("", |it| it.as_str()).to_owned(),
                });
            } else {
                content.push_str(line);
            }
        }
        let skipped = usize::from(files[0].1.is_empty());
        let mut fixture = Fixture {
            folder,
            cursor: None,
            settings: Settings::default(),
            is_abridged: true,
            shows_unused: false,
            marks,
            _scratch: scratch,
        };
        for (name, content) in &files[skipped..] {
            if let Some(offset) = content.find("$0") {
                fixture.cursor = Some((fixture.folder.join(name), TextSize::new(offset as u32)));
            }
            fixture.write(name, content.replacen("$0", "", 1));
        }
        fixture
    }

    /// With [`AGENT`] in `agent.tf`.
    pub(crate) fn template(text: &str) -> Fixture {
        let fixture = Fixture::new(text);
        fixture.write("agent.tf", AGENT);
        fixture
    }

    pub(crate) fn copy_of(folder: &Path) -> Fixture {
        let fixture = Fixture::new("").unabridged();
        for entry in ignore::WalkBuilder::new(folder).standard_filters(false).build().flatten() {
            if entry.path().is_file() {
                fixture
                    .write(&relative_path(entry.path(), folder), fs::read(entry.path()).unwrap());
            }
        }
        fixture
    }

    /// For a case that leaves out nothing that the engines require.
    pub(crate) fn unabridged(self) -> Fixture {
        Fixture { is_abridged: false, ..self }
    }

    /// For a case about the codes in [`UNUSED`].
    pub(crate) fn showing_unused(self) -> Fixture {
        Fixture { shows_unused: true, ..self }
    }

    /// More files, with no marks or cursor.
    pub(crate) fn add(&self, files: &str) {
        for file in files.split("#- ").skip(1) {
            let (name, content) = file.split_once('\n').unwrap();
            self.write(name, content);
        }
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.folder.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub(crate) fn name_of(&self, path: &Path) -> String {
        relative_path(path, &self.folder)
    }

    /// The fixture's own, so that no case reads the user's.
    pub(crate) fn schemas(&self) -> SchemaCache {
        SchemaCache::at(self.folder.join(".schemas"))
    }

    pub(crate) fn module_cache(&self) -> ModuleCache {
        ModuleCache::at(self.folder.join(".cache").join(crate::build::MODULE_CACHE_FOLDER))
    }

    /// Caches what a registry has just answered for `constraint`, and the release that fits it.
    pub(crate) fn download(&self, source: &str, constraint: &str, versions: &[&str], main: &str) {
        use crate::{
            engine::Dialect,
            model::{Constraint, RegistryAddress},
        };
        let package = RegistryAddress::parse(source, Dialect::Either).unwrap().package;
        let versions: Vec<_> = versions.iter().map(|it| it.parse().unwrap()).collect();
        let cache = self.module_cache();
        cache.store_listing(&package, &versions, constraint).unwrap();
        if let Some(version) = Constraint::parse(constraint).unwrap().pick(&versions) {
            let unpack =
                |top: &Path| std::fs::write(top.join("main.tf"), main).map(|()| PathBuf::new());
            cache.store_release(&package, version, unpack).unwrap();
        }
    }

    pub(crate) fn workspace(&self) -> Workspace {
        let settings =
            Settings { ignores_cache: true, ..self.settings.clone() }.anchored_at(&self.folder);
        Workspace {
            disk: Disk::with_caches(Some(self.schemas()), Some(self.module_cache())).into(),
            folders: [self.folder.clone()].into(),
            settings: settings.into(),
        }
    }

    fn modules(&self) -> Discovery {
        self.workspace().discover(&self.folder)
    }

    /// The top folder's.
    pub(crate) fn analysis(&self) -> Analysis {
        self.workspace().analyse_folder(&self.folder).unwrap()
    }

    /// Every root's, by folder.
    pub(crate) fn analyses(&self) -> Vec<Arc<Analysis>> {
        let (workspace, roles) = (self.workspace(), Mutex::new(Vec::new()));
        workspace.check(&self.modules(), |it| {
            roles.lock().unwrap().push((it.root.folder().to_owned(), it.root.role));
            Vec::new()
        });
        let roles = roles.into_inner().unwrap().into_iter().sorted_by(|a, b| a.0.cmp(&b.0));
        roles
            .map(|(folder, role)| {
                Arc::new(workspace.analyse(workspace.load(&folder).0.unwrap(), role))
            })
            .collect()
    }

    pub(crate) fn diagnostics(&self) -> Vec<Diagnostic> {
        static POOL: LazyLock<rayon::ThreadPool> = LazyLock::new(|| {
            rayon::ThreadPoolBuilder::new().stack_size(STACK_SIZE).build().unwrap()
        });
        let mut found =
            POOL.install(|| self.workspace().check(&self.modules(), Analysis::all_diagnostics));
        found.retain(|it| !self.is_abridged || !OMISSIONS.contains(&it.code));
        found.retain(|it| self.shows_unused || !UNUSED.contains(&it.code));
        found
    }

    /// The diagnostics are exactly the marked ones.
    #[track_caller]
    pub(crate) fn check(&self) {
        self.check_only(|_| true);
    }

    /// For cases that leave out what other checks would ask for.
    #[track_caller]
    pub(crate) fn check_only(&self, is_relevant: impl Fn(Code) -> bool) {
        let mut marks = self.marks.iter().collect_vec();
        let mut differences = Vec::new();
        for diagnostic in self.diagnostics().iter().filter(|it| is_relevant(it.code)) {
            let span = &diagnostic.span;
            let (file, label) = (
                self.name_of(span.path()),
                format!("{}: {}", diagnostic.severity, diagnostic.code),
            );
            let start = span.source.line_column(span.range.start(), ColumnUnit::Character);
            let width =
                span.text().lines().next().unwrap_or_default().chars().count().max(1) as u32;
            let position = marks.iter().position(|mark| {
                (&mark.file, mark.line, mark.column, &mark.label)
                    == (&file, start.line, start.column, &label)
                    && mark.width.is_none_or(|marked| marked == width)
                    && diagnostic.message.contains(&mark.message_part)
            });
            match position {
                Some(position) => drop(marks.remove(position)),
                None => differences.push(format!(
                    "unexpected {file}:{}:{} `{}` {label}: {}",
                    start.line + 1,
                    start.column + 1,
                    span.text(),
                    diagnostic.message
                )),
            }
        }
        differences.extend(marks.iter().map(|it| {
            format!(
                "missing {}:{}:{} {}: {}",
                it.file,
                it.line + 1,
                it.column + 1,
                it.label,
                it.message_part
            )
        }));
        assert!(differences.is_empty(), "\n{}", differences.join("\n"));
    }
}
