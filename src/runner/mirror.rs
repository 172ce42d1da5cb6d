//! A scratch copy of a template, in which the engine can write what it likes.
//!
//! It is a copy and not a set of links, since a provider may write files while it plans. Each
//! absolute path is repeated below one folder, so `../` leads where it does in the original.

use std::{
    collections::BTreeSet,
    fs, io,
    path::{Component, MAIN_SEPARATOR, Path, PathBuf},
    sync::Arc,
};

use ignore::WalkBuilder;
use serde_json::Value as Json;

use super::{Failure, process::Supervisor};
use crate::{
    build::{Node, RegistryCall},
    coder::{Obstacle, Root},
    facts::fingerprint::named_paths,
    model::{File, InstalledModule, Manifest, is_local_source},
    text::{Source, relative_path, without_dots},
    workspace::package_folder,
};

/// Override files are merged in the order of their names, and this one must come last.
const BACKEND_FILE: &str = "~coder_ls_override.tf";
const LOCAL_BACKEND: &str = "terraform {\n  backend \"local\" {}\n}\n";
/// The limit on the size of the user's own files. Coder itself takes no more than 1 MiB.
const MAX_SIZE: u64 = 1 << 30;

pub(super) struct Mirror {
    base: PathBuf,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Contents {
    /// The user's files, without state, hidden folders, links to folders, and whatever else a push
    /// leaves out.
    Own,
    Downloaded,
}

impl Mirror {
    pub(super) fn new(root: &Root, supervisor: &Supervisor<'_>) -> Result<Mirror, Failure> {
        let mirror = Mirror { base: supervisor.scratch.join("mirror") };
        let mut copier = Copier { root, supervisor, done: BTreeSet::new(), size: 0 };
        for node in root.tree.nodes().iter().filter(|it| !it.is_downloaded) {
            copier.copy(&node.module.folder, &mirror.of(&as_called(root, node)), Contents::Own)?;
        }
        let data = without_dots(&root.data_folder());
        for part in ["modules", "providers"].map(|name| data.join(name)) {
            copier.copy(&part, &mirror.of(&part), Contents::Downloaded)?;
        }
        for (.., module) in cached_calls(root) {
            let package = package_folder(module).unwrap_or(module);
            copier.copy(package, &mirror.of(package), Contents::Downloaded)?;
        }
        let variable_files = root.variable_files().map(|it| it.path().to_owned());
        for path in named_paths(root).into_iter().chain(variable_files) {
            let path = without_dots(&path);
            copier.copy(&path, &mirror.of(&path), Contents::Own)?;
        }
        mirror.finish(root, &data).map_err(|error| cannot_copy(root.folder(), &error))?;
        Ok(mirror)
    }

    pub(super) fn base(&self) -> &Path {
        &self.base
    }

    pub(super) fn of(&self, path: &Path) -> PathBuf {
        let names = path.components().filter_map(|component| match component {
            Component::Prefix(drive) => {
                Some(drive.as_os_str().to_string_lossy().replace([':', '\\', '?'], "").into())
            }
            Component::Normal(name) => Some(name.to_owned()),
            _ => None,
        });
        names.fold(self.base.clone(), |path, name| path.join(name))
    }

    /// Writes the exact texts that were analysed, including unsaved ones, and keeps the engine from
    /// reaching the original's state and modules.
    fn finish(&self, root: &Root, data: &Path) -> io::Result<()> {
        let write = |file: &Arc<File>, folder: &Path| match file.read_error {
            None => replace(&self.of(&folder.join(file.name())), file.source.text().as_bytes()),
            Some(_) => Ok(()),
        };
        for node in root.tree.nodes() {
            let folder = as_called(root, node);
            node.module.files.iter().try_for_each(|file| write(file, &folder))?;
        }
        for file in root.variable_files() {
            write(file, file.path().parent().unwrap_or(root.folder()))?;
        }
        replace(&self.of(&root.folder().join(BACKEND_FILE)), LOCAL_BACKEND.as_bytes())?;

        // With an absolute `TF_DATA_DIR`, the manifest names the user's own copies of the modules.
        respell_manifest(&self.of(data), |folder| folder.is_absolute().then(|| self.of(folder)))?;
        self.install_cached_modules(root, data)
    }

    /// Lists the cached modules in the manifest, so that the engine plans with the versions that
    /// were analysed, and needs no network for them.
    fn install_cached_modules(&self, root: &Root, data: &Path) -> io::Result<()> {
        let path = Manifest::path_in(&self.of(data));
        let manifest = fs::read(&path).ok().and_then(|it| Manifest::parse(&it).ok());
        let mut manifest = manifest.unwrap_or_default();
        for (key, call, folder) in cached_calls(root) {
            manifest.insert(InstalledModule {
                key,
                source: call.source.to_string(),
                version: call.version().map(ToString::to_string).unwrap_or_default(),
                dir: relative_path(&self.of(folder), &self.of(root.folder())),
            });
        }
        replace(&path, &serde_json::to_vec(&manifest)?)
    }
}

/// Returns each call of a cached module, with its key in the manifest and the module's folder.
fn cached_calls(root: &Root) -> impl Iterator<Item = (String, &RegistryCall, &Path)> {
    let cached = root.tree.registry_calls().filter(|(.., it)| it.is_cached());
    cached.filter_map(|(caller, name, call)| {
        let folder = &*root.tree.callee(caller, name).ok()?.module.folder;
        Some((root.tree.manifest_key(caller, name), call, folder))
    })
}

/// Whether the engine would read other texts in the template than those that were analysed.
pub(super) fn has_unsaved_edits(root: &Root) -> bool {
    let own = root.tree.distinct_nodes().filter(|it| !it.is_downloaded);
    let files = own.flat_map(|it| &it.module.files).chain(root.variable_files());
    files.filter(|it| it.read_error.is_none()).any(|file| {
        let saved = fs::read(file.path()).map(|bytes| Source::from_bytes(file.path(), bytes));
        !saved.is_ok_and(|it| it.text() == file.source.text())
    })
}

/// A `get` that ran in the copy has named its downloads by absolute paths. They become those of a
/// `get` in the template, which still hold after the template is moved.
pub(super) fn restore_relative_folders(root: &Root) -> io::Result<()> {
    let data = without_dots(&root.data_folder());
    let spelt = root.inputs.options.data_folder.as_deref().unwrap_or(Path::new(".terraform"));
    respell_manifest(&data, |folder| Some(spelt.join(folder.strip_prefix(&data).ok()?)))
}

/// Changes each module's folder for which `respell` gives another. A broken manifest is removed,
/// and the engine writes a new one.
fn respell_manifest(data: &Path, respell: impl Fn(&Path) -> Option<PathBuf>) -> io::Result<()> {
    let path = Manifest::path_in(data);
    let Ok(bytes) = fs::read(&path) else { return Ok(()) };
    let Ok(mut manifest) = serde_json::from_slice::<Json>(&bytes) else {
        return fs::remove_file(path);
    };
    let modules = manifest.get_mut("Modules").and_then(Json::as_array_mut);
    for folder in modules.into_iter().flatten().filter_map(|it| it.get_mut("Dir")) {
        if let Some(respelt) = folder.as_str().and_then(|it| respell(Path::new(it))) {
            *folder = respelt.to_string_lossy().replace(MAIN_SEPARATOR, "/").into();
        }
    }
    replace(&path, manifest.to_string().as_bytes())
}

/// Returns the module's folder as the calls spell it, which a link may make differ from the real
/// one.
fn as_called(root: &Root, node: &Node) -> PathBuf {
    let spelt = node.caller.as_ref().and_then(|(caller, call)| {
        let source = &call.argument("source")?.value.as_string()?.value;
        is_local_source(source)
            .then(|| as_called(root, &root.tree[*caller]).join(source.replace('\\', "/")))
    });
    spelt.map_or_else(|| node.module.folder.clone(), |path| without_dots(&path))
}

/// The copy that is there may be read-only.
fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    let _ = fs::remove_file(path);
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, content)
}

fn cannot_copy(path: &Path, error: &io::Error) -> Failure {
    Failure::new(format!("cannot copy `{}` to a scratch folder: {error}", path.display()))
}

struct Copier<'a> {
    root: &'a Root,
    supervisor: &'a Supervisor<'a>,
    /// The files and whole folders in the mirror.
    done: BTreeSet<PathBuf>,
    size: u64,
}

impl Copier<'_> {
    /// Copies a file or a folder. Whatever cannot be read is left out, and the engine reports it if
    /// it needs it.
    fn copy(&mut self, from: &Path, to: &Path, contents: Contents) -> Result<(), Failure> {
        if self.done.contains(to) {
            return Ok(());
        }
        let left_out = [without_dots(&self.root.data_folder()), self.supervisor.scratch.clone()];
        let mut walk = WalkBuilder::new(from);
        walk.standard_filters(false).follow_links(contents == Contents::Downloaded);
        walk.filter_entry(move |entry| {
            let name = entry.file_name().to_string_lossy();
            let is_hidden = name.starts_with('.') && entry.path().is_dir();
            let is_own = !is_hidden && !left_out.iter().any(|it| it == entry.path());
            name != ".git" && (contents == Contents::Downloaded || is_own)
        });
        for entry in walk.build().flatten() {
            self.supervisor.may_go_on()?;
            let (source, mut target) = (entry.path(), to.to_owned());
            target.extend(source.strip_prefix(from).into_iter().flatten());
            let Ok(metadata) = fs::metadata(source) else { continue };
            let is_followed = entry.depth() == 0 || contents == Contents::Downloaded;
            let is_state = entry.file_name().to_string_lossy().contains(".tfstate");
            let obstacle = || self.root.obstacle(&relative_path(source, self.root.folder()));
            if contents == Contents::Own && matches!(obstacle(), Some(Obstacle::Excluded { .. })) {
                continue;
            }
            let result = if metadata.is_dir() && (is_followed || !entry.path_is_symlink()) {
                fs::create_dir_all(&target)
            } else if metadata.is_file() && !is_state && !self.done.contains(&target) {
                self.size += if contents == Contents::Own { metadata.len() } else { 0 };
                self.copy_file(source, &target)
            } else {
                continue;
            };
            result.map_err(|error| cannot_copy(source, &error))?;
            self.done.insert(target);
        }
        Ok(())
    }

    fn copy_file(&self, source: &Path, target: &Path) -> io::Result<()> {
        if self.size > MAX_SIZE {
            let limit = MAX_SIZE >> 30;
            return Err(io::Error::other(format!("the template's folders hold over {limit} GiB")));
        }
        target.parent().map_or(Ok(()), fs::create_dir_all)?;
        match fs::copy(source, target) {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Ok(()),
            result => result.map(drop),
        }
    }
}
