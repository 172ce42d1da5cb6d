//! `.coder-ls.toml`, and the files above it that it extends.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::Deserialize;
use serde_json::Value as Json;
use smol_str::SmolStr;
use toml::Spanned;

use super::{EngineChoice, InputPlace, Settings};
use crate::{
    build::Files,
    coder::{InputName, ServerVersion},
    diagnostics::{Code, Diagnostic, Fault, Ratings},
    model::{ReadError, SETTINGS_FILE},
    text::{Source, Span, relative_path, without_dots},
    workspace::Snapshot,
};

type Reader<'a> = &'a dyn Fn(&Path) -> Result<Arc<[u8]>, ReadError>;

impl Settings {
    pub(in crate::workspace) fn of_project(
        folder: &Path,
        snapshot: &Snapshot,
    ) -> Result<Settings, Box<Diagnostic>> {
        Settings::of_project_with(folder, snapshot, &|path| snapshot.bytes(path))
    }

    /// `read` gives the text of each settings file that `snapshot` finds.
    pub(in crate::workspace) fn of_project_with(
        folder: &Path,
        snapshot: &Snapshot,
        read: Reader<'_>,
    ) -> Result<Settings, Box<Diagnostic>> {
        let Some(path) =
            folder.ancestors().map(|it| it.join(SETTINGS_FILE)).find(|it| snapshot.is_file(it))
        else {
            return Ok(Settings::default());
        };
        snapshot.admit(path.clone());
        let bytes = read(&path).map_err(|error| {
            unusable(Source::new(&path, "").first_line(), &format!("the file {error}"))
        })?;
        let source = Source::from_bytes(&path, bytes.to_vec());
        let file = ProjectFile::parse(&source)?;
        file.exclusions(&source)?;
        let upper = || match path.ancestors().nth(2) {
            Some(above) => Settings::of_project_with(above, snapshot, read),
            None => Ok(Settings::default()),
        };
        let extend = file.extend.clone();
        let own = file.into_settings(&source);
        match extend {
            Some(extend) if *extend.get_ref() => match upper()? {
                upper if upper.files.is_empty() => Err(unusable(
                    source.byte_span(extend.span()),
                    "there is no settings file above this one to extend",
                )),
                upper => Ok(upper.overridden_by(&own)),
            },
            Some(_) => Ok(own),
            None => Ok(Settings {
                notice: upper().ok().and_then(|it| hidden_ratings(&source, &own, &it)),
                ..own
            }),
        }
    }
}

fn hidden_ratings(source: &Arc<Source>, own: &Settings, upper: &Settings) -> Option<Diagnostic> {
    let code = upper.diagnostics.0.keys().find(|it| !own.diagnostics.0.contains_key(it))?;
    let file = relative_path(upper.files.first()?, source.path().parent()?);
    let message =
        format!("this file replaces `{file}`, so its rating of `{code}` does not hold here");
    let fault = Fault::at(Code::HiddenSettings, &source.first_line(), message);
    Some(fault.remedy("write `extend = true` to add to that file, or `extend = false`").into())
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ProjectFile {
    extend: Option<Spanned<bool>>,
    engine: Option<EngineChoice>,
    plan: Option<PathBuf>,
    templates: Vec<Spanned<PathBuf>>,
    exclude: Vec<Spanned<String>>,
    preset: Option<Spanned<SmolStr>>,
    parameters: BTreeMap<Spanned<SmolStr>, Spanned<Json>>,
    variables: BTreeMap<Spanned<SmolStr>, Spanned<Json>>,
    var_files: Vec<PathBuf>,
    owner: Option<SmolStr>,
    groups: Option<Vec<SmolStr>>,
    prebuild: Option<bool>,
    coder_version: Option<ServerVersion>,
    diagnostics: Ratings,
}

impl ProjectFile {
    fn parse(source: &Arc<Source>) -> Result<ProjectFile, Box<Diagnostic>> {
        if let Some(byte) = source.stray_bytes().next() {
            return Err(unusable(source.span(byte), "the file is not UTF-8"));
        }
        toml::from_str(source.text()).map_err(|error| {
            unusable(source.byte_span(error.span().unwrap_or_default()), error.message())
        })
    }

    fn exclusions(&self, source: &Arc<Source>) -> Result<Gitignore, Box<Diagnostic>> {
        let fault =
            |range, error: ignore::Error| unusable(source.byte_span(range), &error.to_string());
        let mut builder = GitignoreBuilder::new(source.path().parent().unwrap_or(source.path()));
        for pattern in &self.exclude {
            builder.add_line(None, pattern.get_ref()).map_err(|it| fault(pattern.span(), it))?;
        }
        builder.build().map_err(|error| fault(0..0, error))
    }

    fn into_settings(self, source: &Arc<Source>) -> Settings {
        let folder = source.path().parent().unwrap_or(source.path());
        let mut places = BTreeMap::new();
        let mut place = |input, name, value| {
            let (name, value) = (source.byte_span(name), source.byte_span(value));
            places.insert(input, InputPlace { name, value });
        };
        let mut values = |written: BTreeMap<Spanned<SmolStr>, Spanned<Json>>, input: fn(_) -> _| {
            let entries = written.into_iter().map(|(name, value)| {
                place(input(name.get_ref().clone()), name.span(), value.span());
                (name.into_inner(), value.into_inner())
            });
            entries.collect()
        };
        let parameters = values(self.parameters, InputName::Parameter);
        let variables = values(self.variables, InputName::Variable);
        let preset = self.preset.map(|name| {
            place(InputName::Preset(name.get_ref().clone()), name.span(), name.span());
            name.into_inner()
        });
        let templates = self.templates.iter().map(|written| {
            let path = without_dots(&folder.join(written.get_ref()));
            let path = dunce::canonicalize(&path).unwrap_or(path);
            place(InputName::Template(path.clone()), written.span(), written.span());
            path
        });
        let settings = Settings {
            engine: self.engine,
            plan_named_in: self.plan.as_ref().map(|_| folder.to_owned()),
            plan: self.plan,
            templates: templates.collect(),
            preset,
            parameters,
            variables,
            var_files: self.var_files,
            owner: self.owner,
            groups: self.groups,
            prebuild: self.prebuild,
            coder_version: self.coder_version,
            diagnostics: self.diagnostics,
            places,
            files: vec![source.path().to_owned()],
            ..Settings::default()
        };
        settings.anchored_at(folder)
    }
}

fn unusable(span: Span, fault: &str) -> Box<Diagnostic> {
    let message = format!("{fault}; until the settings are fixed, all inputs count as unknown");
    Box::new(Fault::at(Code::InvalidSetting, &span, message).into())
}

/// Returns the patterns that a project's file excludes from the search, or `None` if the file is
/// invalid.
pub(in crate::workspace) fn exclusions(source: &Arc<Source>) -> Option<Gitignore> {
    ProjectFile::parse(source).and_then(|file| file.exclusions(source)).ok()
}
