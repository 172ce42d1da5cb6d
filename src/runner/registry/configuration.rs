//! What the engines' CLI configuration says of registries: where they are, and their tokens.

use std::{
    collections::BTreeMap,
    env, fs,
    path::{Path, PathBuf},
};

use itertools::Itertools;
use regex::Regex;
use serde::Deserialize;
use serde_json::Value as Json;

use super::Setback;
use crate::{model::host_for_comparison, text::Source};

/// The keys are hosts.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct CliConfiguration {
    host: BTreeMap<String, Host>,
    credentials: BTreeMap<String, Credentials>,
}

#[derive(Deserialize)]
struct Host {
    #[serde(default)]
    services: Json,
}

#[derive(Deserialize)]
struct Credentials {
    token: Option<String>,
}

impl CliConfiguration {
    pub(super) fn of_user() -> Result<CliConfiguration, Setback> {
        let mut all = CliConfiguration::default();
        for path in files().iter().filter(|it| it.is_file()) {
            let file = CliConfiguration::read(path).map_err(|fault| {
                Setback::for_engine(format!(
                    "cannot read the CLI configuration `{}`: {fault}",
                    path.display()
                ))
            })?;
            all.host.extend(file.host.into_iter().map(with_comparable_host));
            all.credentials.extend(file.credentials.into_iter().map(with_comparable_host));
        }
        let tokens = env::vars_os().filter_map(|(name, token)| {
            let host =
                name.to_str()?.strip_prefix("TF_TOKEN_")?.replace("__", "-").replace('_', ".");
            Some((host, Credentials { token: Some(token.into_string().ok()?) }))
        });
        all.credentials.extend(tokens.map(with_comparable_host));
        Ok(all)
    }

    fn read(path: &Path) -> Result<CliConfiguration, String> {
        let source = Source::from_bytes(path, fs::read(path).map_err(|it| it.to_string())?);
        CliConfiguration::parse(source.text())
    }

    /// The error never quotes the text, which may hold tokens.
    pub(super) fn parse(text: &str) -> Result<CliConfiguration, String> {
        let text = text.trim_start_matches('\u{feff}');
        let at_line = |line| format!("line {line} is not valid");
        let json: Json = if text.trim_start().starts_with('{') {
            serde_json::from_str(text).map_err(|error| at_line(error.line()))?
        } else {
            // The engines read HCL 1, where a block may have quoted keys. In HCL 2 only an object can.
            let block = Regex::new(r"\b(dev_overrides|services)[ \t]*\{").expect("it is valid");
            hcl::from_str(&block.replace_all(text, "$1 = {")).map_err(|error| match error {
                hcl::Error::Parse(error) => at_line(error.location().line()),
                _ => "it is not valid".to_owned(),
            })?
        };
        serde_json::from_value(json)
            .map_err(|_| "a `host` or `credentials` block is malformed or repeated".to_owned())
    }

    /// Returns the services that a `host` block names in place of the host's own answer.
    pub(super) fn services(&self, host: &str) -> Option<&Json> {
        Some(&self.host.get(host)?.services)
    }

    pub(super) fn token(&self, host: &str) -> Option<&str> {
        self.credentials.get(host)?.token.as_deref()
    }
}

fn with_comparable_host<T>((host, value): (String, T)) -> (String, T) {
    (host_for_comparison(&host).into(), value)
}

/// Returns the files of both engines, the weakest first.
fn files() -> Vec<PathBuf> {
    let variable = |name| env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
    if let Some(named) = variable("TF_CLI_CONFIG_FILE").or_else(|| variable("TERRAFORM_CONFIG")) {
        return vec![named];
    }
    let (home, [tofu, terraform, folder]) = match cfg!(windows) {
        true => (dirs::config_dir(), ["tofu.rc", "terraform.rc", "terraform.d"]),
        false => (dirs::home_dir(), [".tofurc", ".terraformrc", ".terraform.d"]),
    };
    let in_home = |name| home.as_ref().map(|it| it.join(name));
    let of_tofu = variable("XDG_CONFIG_HOME").map(|it| it.join("opentofu"));
    let main_files =
        [of_tofu.as_ref().map(|it| it.join("tofurc")), in_home(tofu), in_home(terraform)];
    let further_files = [of_tofu, in_home(folder)].into_iter().flatten().flat_map(|folder| {
        let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path());
        paths
            .filter(|it| it.to_string_lossy().trim_end_matches(".json").ends_with(".tfrc"))
            .sorted()
    });
    main_files.into_iter().flatten().chain(further_files).collect()
}
