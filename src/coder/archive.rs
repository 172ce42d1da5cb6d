//! Which of a template's files `coder templates push` uploads. The engine sees no others.

use derive_more::Display;

use super::{Role, Root};
use crate::{build::Configuration, model::LOCK_FILE};

/// Why a path is not in the archive. Displays as a clause about the path.
#[derive(Debug, PartialEq, Eq, Display)]
pub(crate) enum Obstacle {
    #[display("lies outside the template's folder")]
    Outside,
    #[display("has `{name}` in its path, which is {reason}")]
    Excluded { name: String, reason: &'static str },
    /// An archive made with `tar -h` has what the link leads to.
    #[display("is behind the symbolic link `{_0}`")]
    Link(String),
}

impl Root {
    /// `path` is as seen from the template's folder, with `/`. Nothing keeps the engine from a
    /// root that is not pushed, nor from the modules that it downloads itself.
    pub(crate) fn obstacle(&self, path: &str) -> Option<Obstacle> {
        obstacle(self, self.role, path)
    }
}

pub(super) fn obstacle(configuration: &Configuration, role: Role, path: &str) -> Option<Obstacle> {
    if role != Role::Template
        || configuration.folder().join(path).starts_with(configuration.data_folder())
    {
        return None;
    }
    let mut names = Vec::new();
    for name in path.split('/').filter(|name| !matches!(*name, "" | ".")) {
        match name {
            ".." if names.pop().is_none() => return Some(Obstacle::Outside),
            ".." => {}
            _ => names.push(name),
        }
    }
    let (mut folder, mut link) = (configuration.folder().to_owned(), None);
    for (depth, name) in names.into_iter().enumerate() {
        if let Some(reason) = exclusion(name, depth == 0) {
            return Some(Obstacle::Excluded { name: name.to_owned(), reason });
        }
        if link.is_none() {
            let entries = configuration.files.list(&folder).unwrap_or_default();
            let index = entries.binary_search_by(|entry| entry.name.as_str().cmp(name));
            link = index.is_ok_and(|it| entries[it].is_link).then(|| name.to_owned());
        }
        folder.push(name);
    }
    link.map(Obstacle::Link)
}

/// Why a file or folder is left out by its name. `is_at_top` of the template's folder.
pub(crate) fn exclusion(name: &str, is_at_top: bool) -> Option<&'static str> {
    let native = name.strip_suffix(".json").unwrap_or(name);
    if name.starts_with('.') && name != LOCK_FILE {
        Some("hidden")
    } else if name.contains(".tfstate") {
        Some("taken for state")
    } else if native.ends_with(".auto.tfvars") || (is_at_top && native == "terraform.tfvars") {
        Some("taken for variables")
    } else {
        None
    }
}
