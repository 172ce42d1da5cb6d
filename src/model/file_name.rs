//! Which files of a folder count, and in what order.

use std::{ffi::OsStr, path::Path};

use crate::{
    schema::{self, BlockSchema},
    syntax::Block,
};

pub(crate) const SETTINGS_FILE: &str = ".coder-ls.toml";
/// Where the engines look for tests, besides the module's own folder.
pub(crate) const TEST_FOLDER: &str = "tests";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) enum FileKind {
    #[default]
    Configuration,
    Variables,
    /// A file for `terraform test`.
    Test,
    /// What a test's `mock_provider` takes from its `source`.
    Mock,
    Stack,
    /// The deployments of the stack in the same folder.
    Deployments,
}

impl FileKind {
    pub(crate) fn of(path: &Path) -> Option<FileKind> {
        let name = path.file_name()?.to_str()?;
        if ConfigurationName::parse(name).is_some() {
            return Some(FileKind::Configuration);
        }
        let (stem, extension) = name.rsplit_once('.')?;
        match (stem.rsplit_once('.').map(|(_, inner)| inner), extension) {
            (_, "tfvars") | (Some("tfvars"), "json") => Some(FileKind::Variables),
            _ if name.starts_with('.') => None,
            (Some("tftest" | "tofutest"), "hcl" | "json") => Some(FileKind::Test),
            (Some("tfmock"), "hcl" | "json") => Some(FileKind::Mock),
            (Some("tfcomponent" | "tfstack"), "hcl" | "json") => Some(FileKind::Stack),
            (Some("tfdeploy"), "hcl") => Some(FileKind::Deployments),
            _ => None,
        }
    }

    /// The kind whose blocks and names a piece of text is written in.
    pub(crate) fn language_of(path: &Path) -> FileKind {
        FileKind::of(path).filter(|it| *it != FileKind::Variables).unwrap_or_default()
    }

    pub(crate) fn schema(self) -> &'static BlockSchema {
        match self {
            FileKind::Configuration => schema::configuration_file(),
            FileKind::Variables => schema::variables_file(),
            FileKind::Test => schema::test_file(),
            FileKind::Mock => schema::mock_file(),
            FileKind::Stack => schema::stack_file(),
            FileKind::Deployments => schema::deployments_file(),
        }
    }

    /// Whether the file accompanies a module, as a test does, and no plan of that module reads it.
    pub(crate) fn is_companion(self) -> bool {
        !matches!(self, FileKind::Configuration | FileKind::Variables)
    }

    /// Returns the word for what the declarations of such files form together.
    pub(crate) fn noun(self) -> &'static str {
        match self {
            FileKind::Configuration | FileKind::Variables => "module",
            FileKind::Test | FileKind::Mock => "file",
            FileKind::Stack => "stack",
            FileKind::Deployments => "stack's deployments",
        }
    }
}

/// The language's schema for a block at the top of its file.
pub(crate) fn schema_of(block: &Block) -> Option<&'static BlockSchema> {
    FileKind::language_of(block.span.path()).schema().block(&block.kind.text)
}

/// Whether such a file is a reason to analyse its folder.
pub(crate) fn is_code(path: impl AsRef<Path>) -> bool {
    FileKind::of(path.as_ref()).is_some_and(|it| it != FileKind::Variables)
}

pub(crate) fn is_configuration(path: impl AsRef<Path>) -> bool {
    FileKind::of(path.as_ref()) == Some(FileKind::Configuration)
}

/// Whether the file is in the native syntax, and of a kind that an engine formats. Neither takes a
/// hidden file.
pub(crate) fn is_formattable(path: &Path) -> bool {
    let name = path.file_name().and_then(OsStr::to_str).unwrap_or_default();
    let is_known = FileKind::of(path).is_some() || name.ends_with(".tfquery.hcl");
    is_known && !name.starts_with('.') && !name.ends_with(".json")
}

/// Whether every search skips a folder of this name.
pub(crate) fn is_skipped_folder(name: impl AsRef<OsStr>) -> bool {
    [".terraform", ".git", "node_modules"].iter().any(|skipped| name.as_ref() == *skipped)
}

struct ConfigurationName<'a> {
    stem: &'a str,
    is_tofu: bool,
    is_json: bool,
}

impl<'a> ConfigurationName<'a> {
    /// Backups such as `main.tf~` and `#main.tf#` fail on their extension.
    fn parse(name: &'a str) -> Option<Self> {
        let native = name.strip_suffix(".json");
        let (stem, extension) = native.unwrap_or(name).rsplit_once('.')?;
        let counts = !name.starts_with('.') && matches!(extension, "tf" | "tofu");
        counts.then_some(Self { stem, is_tofu: extension == "tofu", is_json: native.is_some() })
    }

    fn tofu_twin(&self) -> String {
        format!("{}.tofu{}", self.stem, if self.is_json { ".json" } else { "" })
    }
}

pub(crate) fn is_override(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| ConfigurationName::parse(name.to_str()?));
    name.is_some_and(|name| name.stem == "override" || name.stem.ends_with("_override"))
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct HiddenFile {
    pub(crate) name: String,
    pub(crate) hidden_by: String,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct FileSelection {
    /// The files that the engine reads, in the order of merging: by name, with override files last.
    pub(crate) counted: Vec<String>,
    pub(crate) hidden: Vec<HiddenFile>,
}

impl FileSelection {
    /// `names` are those of the folder's files, sorted.
    pub(crate) fn new(names: &[&str], reads_tofu_files: bool) -> FileSelection {
        let mut selection = FileSelection::default();
        for &name in names {
            let Some(parsed) = ConfigurationName::parse(name) else { continue };
            if parsed.is_tofu && !reads_tofu_files {
                continue;
            }
            let twin = parsed.tofu_twin();
            if reads_tofu_files && !parsed.is_tofu && names.binary_search(&&*twin).is_ok() {
                selection.hidden.push(HiddenFile { name: name.to_owned(), hidden_by: twin });
            } else {
                selection.counted.push(name.to_owned());
            }
        }
        selection.counted.sort_by_key(|name| is_override(Path::new(name)));
        selection
    }
}

/// Returns the variable files that the engines load by themselves, lowest precedence first. `names`
/// are sorted.
pub(crate) fn auto_loaded_variable_files<'a>(names: &[&'a str]) -> Vec<&'a str> {
    let with_stem = |wanted: fn(&str) -> bool| {
        names.iter().copied().filter(move |name| wanted(name.strip_suffix(".json").unwrap_or(name)))
    };
    with_stem(|name| name == "terraform.tfvars")
        .chain(with_stem(|name| name.ends_with(".auto.tfvars")))
        .collect()
}
