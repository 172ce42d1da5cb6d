//! Follows each call to its module: a folder, what the engine has installed, or the module cache.

use std::{
    path::{Path, PathBuf},
    rc::Rc,
    sync::Arc,
};

use rustc_hash::FxHashMap;
use semver::Version;

use super::{
    CallFault, Callee, Companion, Configuration, Download, Evaluation, MAX_MODULE_DEPTH,
    MAX_MODULES, NodeId, Platform, RegistryCall,
};
use crate::{
    certainty::{Known, Reason, Unknown},
    model::{
        Constraint, Declaration, FileKind, Manifest, Module, Name, ReadError, RegistryAddress,
        is_local_source, parse_version,
    },
    syntax::Block,
};

/// Grows the tree from its root. A computed `source` is evaluated in the part that is there.
pub(super) fn follow_calls(root: &mut Configuration, platform: Rc<dyn Platform + '_>) {
    let mut loader = Loader { root, platform, manifest: None, local: FxHashMap::default() };
    let mut next = 0;
    while let Some(node) = loader.root.tree.nodes().get(next) {
        let (id, module) = (node.id, Arc::clone(&node.module));
        for call in module.calls() {
            let callee = loader.follow(id, call).map_or_else(|opaque| opaque, Callee::Loaded);
            loader.root.tree.set_callee(id, &call.name, callee);
        }
        next += 1;
    }
}

/// What is called, from which folder, and by which `source`.
type LocalSource = (FileKind, PathBuf, Arc<str>);

type LoadedModule = Result<Arc<Module>, ReadError>;

struct Loader<'a> {
    root: &'a mut Configuration,
    platform: Rc<dyn Platform + 'a>,
    manifest: Option<Manifest>,
    local: FxHashMap<LocalSource, LoadedModule>,
}

impl Loader<'_> {
    fn follow(&mut self, caller: NodeId, call: &Arc<Declaration>) -> Result<NodeId, Callee> {
        let opaque = |reason, fault| {
            let cause = Unknown::new(reason, call.name.to_string(), Some(call.name_span()));
            Callee::Opaque { cause, fault }
        };
        let unknown = |cause| Callee::Opaque { cause, fault: None };
        if call.name.is_run() && !self.root.knows_what_is_tested {
            return Err(opaque(
                Reason::Unreadable("may be run in more than one folder".into()),
                None,
            ));
        }
        let source = match self.text(caller, call, "source").map_err(unknown)? {
            Some(source) => source,
            None if calls_own_folder(call) => "./".into(),
            None => return Err(opaque(Reason::Invalid("it has no `source`".into()), None)),
        };
        let is_local = is_local_source(&source);
        let unreadable = |error: ReadError| {
            opaque(Reason::Unreadable(error.to_string().into()), Some(CallFault::Unreadable(error)))
        };
        let module = if is_local {
            let kind = call.name.callee_kind().unwrap_or_default();
            self.local_module(kind, caller, source).map_err(unreadable)?
        } else if !self.is_in_manifest(caller, call) {
            return Err(opaque(Reason::Unreadable("has a remote source".into()), None));
        } else {
            let version = self.text(caller, call, "version").map_err(unknown)?.unwrap_or_default();
            let downloaded = self.downloaded_module(caller, &call.name, source, version);
            downloaded
                .ok_or_else(|| opaque(Reason::ModuleNotInstalled, None))?
                .map_err(unreadable)?
        };

        let tree = &mut self.root.tree;
        if tree.ancestors(caller).any(|node| node.module.is(&module)) {
            return Err(opaque(
                Reason::Invalid("it calls itself".into()),
                Some(CallFault::CallsItself),
            ));
        }
        if tree.ancestors(caller).count() > MAX_MODULE_DEPTH {
            return Err(opaque(Reason::OverLimit, Some(CallFault::TooDeep)));
        }
        if tree.nodes().len() > MAX_MODULES {
            return Err(opaque(Reason::OverLimit, Some(CallFault::TooMany)));
        }
        let is_downloaded = !is_local || tree[caller].is_downloaded;
        Ok(tree.push(module, Some((caller, Arc::clone(call))), is_downloaded))
    }

    fn text(&mut self, caller: NodeId, call: &Declaration, name: &str) -> Known<Option<Arc<str>>> {
        let Some(attribute) = call.source_argument(name) else { return Ok(None) };
        if let Some(literal) = attribute.value.as_string().filter(|_| !attribute.is_damaged) {
            return Ok(Some(Arc::clone(&literal.value)));
        }
        self.root.tree.is_computed = true;
        let evaluation = Evaluation::new(self.root, Rc::clone(&self.platform));
        // The engines allow nothing here that differs between the caller's instances.
        let Some(module) = evaluation.instances_of_node(caller).into_iter().next() else {
            return Err(Unknown::new(Reason::OverLimit, name, Some(attribute.value_span())));
        };
        let text = evaluation.frame(&module).argument(attribute).text();
        drop(evaluation);
        // They were those of a part of the tree.
        self.root.providers.take();
        text
    }

    /// Whether only `module` blocks lead to it from the module in the root's folder.
    fn is_in_manifest(&self, caller: NodeId, call: &Declaration) -> bool {
        let above = self.root.tree.ancestors(caller).filter_map(|it| it.caller.as_ref());
        matches!(call.name, Name::Call(_))
            && above.map(|(_, it)| it).all(|it| {
                matches!(it.name, Name::Call(_)) || (it.name.is_run() && calls_own_folder(it))
            })
    }

    fn local_module(&mut self, kind: FileKind, caller: NodeId, source: Arc<str>) -> LoadedModule {
        let Configuration { tree, files, options, .. } = &*self.root;
        let entry = self.local.entry((kind, tree[caller].module.folder.clone(), source));
        let module = entry.or_insert_with_key(|(_, folder, source)| {
            let folder = files.follow_source(folder, source)?;
            match kind {
                FileKind::Stack => Companion::of_kind(&**files, &folder, kind)
                    .map(|it| it.module(&**files))
                    .ok_or(ReadError::NoStack),
                _ => files.module(&folder, options.reads_tofu_files()),
            }
        });
        module.clone()
    }

    /// What the engine has installed wins over the cache. The error is that of a `//SUBFOLDER`.
    fn downloaded_module(
        &mut self,
        caller: NodeId,
        call: &Name,
        source: Arc<str>,
        constraint: Arc<str>,
    ) -> Option<LoadedModule> {
        let key = self.root.tree.manifest_key(caller, call);
        let installed = self.installed_module(&key, &source, &constraint);
        let Some(RegistryAddress { package, subfolder }) =
            RegistryAddress::parse(&source, self.root.dialect)
        else {
            return installed.map(|(module, _)| Ok(module));
        };
        let listing = self.root.files.cached_listing(&package);
        let source = Arc::clone(&source);
        let mut found =
            RegistryCall { package, source, constraint, listing, download: Download::Missing };
        let module;
        (found.download, module) = match installed {
            Some((module, version)) => (Download::Installed(version), Some(Ok(module))),
            None => self.cached_module(&found, subfolder).unwrap_or((Download::Missing, None)),
        };
        self.root.tree.set_registry_call(caller, call, found);
        module
    }

    /// Only the version that the engines would pick counts, even if an older one that fits is cached.
    fn cached_module(
        &self,
        call: &RegistryCall,
        subfolder: &str,
    ) -> Option<(Download, Option<LoadedModule>)> {
        let offered = &call.listing.as_ref()?.versions;
        let Some(version) = Constraint::parse(&call.constraint)?.pick(offered) else {
            return call.has_fresh_listing().then_some((Download::Unpublished, None));
        };
        let folder = self.root.files.cached_release(&call.package, version)?;
        let module = match self.module_at(&folder.join(subfolder)) {
            // Something has cleaned the cache in part.
            Ok(module) if module.files.is_empty() && subfolder.is_empty() => return None,
            Err(_) if subfolder.is_empty() => return None,
            module => module,
        };
        Some((Download::Cached(version.clone()), Some(module)))
    }

    fn installed_module(
        &mut self,
        key: &str,
        source: &str,
        constraint: &str,
    ) -> Option<(Arc<Module>, Option<Version>)> {
        let root = &*self.root;
        let manifest = self.manifest.get_or_insert_with(|| {
            let path = Manifest::path_in(&root.data_folder());
            let Ok(json) = root.files.bytes(&path) else { return Manifest::default() };
            Manifest::parse(&json)
                .inspect_err(|error| tracing::warn!("ignoring {}: {error}", path.display()))
                .unwrap_or_default()
        });
        let entry = manifest.fitting(key, source, constraint)?;
        let (folder, version) = (root.folder().join(&entry.dir), parse_version(&entry.version));
        // A download that is under way or was cut short is not an empty module.
        Some((self.module_at(&folder).ok().filter(|it| !it.files.is_empty())?, version))
    }

    fn module_at(&self, folder: &Path) -> LoadedModule {
        let Configuration { files, options, .. } = &*self.root;
        files.module(&files.canonical(folder)?, options.reads_tofu_files())
    }
}

/// A `deployment`, or a `run` that certainly has no `module` block.
fn calls_own_folder(call: &Declaration) -> bool {
    let is_plain =
        |it: &Arc<Block>| !it.body.is_damaged && it.body.blocks_of("module").next().is_none();
    call.name.is_block("deployment") || (call.name.is_run() && call.block().is_some_and(is_plain))
}
