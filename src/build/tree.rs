//! The modules that a root calls, one node per path of calls and regardless of instances.

use std::{
    collections::BTreeMap,
    iter::repeat,
    ops::Index,
    path::{Path, PathBuf},
    rc::Rc,
    sync::Arc,
};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Companion, Configuration, Evaluation, Platform};
use crate::{
    certainty::{Known, Reason, Unknown},
    model::{Declaration, FileKind, Manifest, Module, Name, ReadError, is_local_source},
    syntax::{Attribute, Block},
    text::{Span, is_inside},
};

pub(crate) const MAX_MODULE_DEPTH: usize = 64;
pub(crate) const MAX_MODULES: usize = 20_000;

#[derive(Debug)]
pub(crate) struct ModuleTree {
    /// A caller comes before what it calls.
    nodes: Vec<Node>,
    /// The first node of each module.
    distinct: Vec<NodeId>,
    /// The addresses of those modules.
    seen: FxHashSet<usize>,
    /// Whether a `source` or `version` is computed, so that other inputs may give another tree.
    pub(crate) is_computed: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct NodeId(usize);

impl NodeId {
    pub(crate) const ROOT: NodeId = NodeId(0);

    /// The position in [`ModuleTree::nodes`].
    pub(crate) fn index(self) -> usize {
        self.0
    }
}

#[derive(Debug)]
pub(crate) struct Node {
    pub(crate) id: NodeId,
    pub(crate) module: Arc<Module>,
    pub(crate) caller: Option<(NodeId, Arc<Declaration>)>,
    /// Not the user's to edit: it, or a module above it, came from a remote source.
    pub(crate) is_downloaded: bool,
    pub(crate) callees: BTreeMap<Name, Callee>,
}

#[derive(Debug, Clone)]
pub(crate) enum Callee {
    Loaded(NodeId),
    /// It may declare anything.
    Opaque {
        cause: Unknown,
        fault: Option<CallFault>,
    },
}

#[derive(Debug, Clone)]
pub(crate) enum CallFault {
    Unreadable(ReadError),
    CallsItself,
    TooDeep,
    TooMany,
}

impl ModuleTree {
    pub(super) fn new(module: Arc<Module>) -> ModuleTree {
        let mut tree = ModuleTree {
            nodes: Vec::new(),
            distinct: Vec::new(),
            seen: FxHashSet::default(),
            is_computed: false,
        };
        tree.push(module, None, false);
        tree
    }

    pub(crate) fn root(&self) -> &Node {
        &self[NodeId::ROOT]
    }

    pub(crate) fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The first node of each folder, for what does not depend on the call.
    pub(crate) fn distinct_nodes(&self) -> impl Iterator<Item = &Node> {
        self.distinct.iter().map(|&id| &self[id])
    }

    /// The calls of the Terraform module in a folder.
    pub(crate) fn nodes_in<'a>(&'a self, folder: &Path) -> impl Iterator<Item = &'a Node> {
        let modules = self.nodes.iter().filter(|it| it.module.kind == FileKind::Configuration);
        modules.filter(move |node| node.module.folder == folder)
    }

    /// The node itself and the other calls of its module. A companion only shares that one's folder.
    pub(crate) fn nodes_like<'a>(&'a self, node: &'a Node) -> impl Iterator<Item = &'a Node> {
        let Module { kind, folder, .. } = &*node.module;
        self.nodes.iter().filter(move |it| it.module.kind == *kind && it.module.folder == *folder)
    }

    /// The module whose names an argument or nested block of `holder` has. In a `run`, that is
    /// mostly the one that is run.
    pub(crate) fn scope<'a>(
        &'a self,
        node: &'a Node,
        holder: &Name,
        argument: &str,
    ) -> Known<&'a Node> {
        match holder.is_run() && !matches!(argument, "variables" | "providers" | "module") {
            true => self.callee(node.id, holder),
            false => Ok(node),
        }
    }

    /// The node itself, then its callers up to the root.
    pub(crate) fn ancestors(&self, id: NodeId) -> impl Iterator<Item = &Node> {
        std::iter::successors(Some(&self[id]), |node| Some(&self[node.caller.as_ref()?.0]))
    }

    /// What the addresses of a node's blocks start with: nothing, or `module.a.module.b.`.
    pub(crate) fn prefix(&self, id: NodeId) -> String {
        let calls = self.ancestors(id).filter_map(|node| node.caller.as_ref()).collect_vec();
        calls.iter().rev().map(|(_, call)| format!("{}.", call.name)).join("")
    }

    /// The module that a call in `caller` leads to.
    pub(crate) fn callee(&self, caller: NodeId, call: &Name) -> Known<&Node> {
        match self[caller].callees.get(call) {
            Some(Callee::Loaded(id)) => Ok(&self[*id]),
            Some(Callee::Opaque { cause, .. }) => Err(cause.clone()),
            None => Err(Unknown::new(Reason::Unsupported, call.to_string(), None)),
        }
    }

    /// The calls whose module `get` has yet to download, each with the module that it is in.
    pub(crate) fn missing_modules(&self) -> impl Iterator<Item = (NodeId, &Unknown)> {
        let callees = self.nodes.iter().flat_map(|node| repeat(node.id).zip(node.callees.values()));
        callees
            .filter_map(|(caller, callee)| match callee {
                Callee::Opaque { cause, .. } => Some((caller, cause)),
                Callee::Loaded(_) => None,
            })
            .filter(|(_, cause)| *cause.reason() == Reason::ModuleNotInstalled)
    }

    /// Whether all that a module and those below it declare can be read.
    pub(crate) fn is_wholly_seen(&self, node: &Node) -> bool {
        node.module.damage.is_none()
            && node.callees.values().all(|callee| match callee {
                Callee::Loaded(id) => self.is_wholly_seen(&self[*id]),
                Callee::Opaque { .. } => false,
            })
    }

    /// For a downloaded module, the nearest call to it in the user's own files.
    pub(crate) fn nearest_own_call(&self, id: NodeId) -> Option<Span> {
        let outermost = self.ancestors(id).take_while(|node| node.is_downloaded).last()?;
        outermost.caller.as_ref().map(|(_, call)| call.name_span())
    }

    /// The deepest module whose folder holds a file.
    pub(crate) fn owner_of(&self, file: &Path) -> Option<&Node> {
        let around = self.distinct_nodes().filter(|node| is_inside(file, &node.module.folder));
        around.min_by_key(|node| std::cmp::Reverse(node.module.folder.as_os_str().len()))
    }

    /// Whether a place is in a file that the user can edit.
    pub(crate) fn is_own(&self, span: &Span) -> bool {
        span.source.is_file() && self.owner_of(span.path()).is_none_or(|it| !it.is_downloaded)
    }

    /// The nearest call around a module that has `count` or `for_each`, with its caller.
    pub(crate) fn keyed_call(&self, id: NodeId) -> Option<(NodeId, &Declaration, &Attribute)> {
        self.ancestors(id).find_map(|node| {
            let (caller, call) = node.caller.as_ref()?;
            Some((*caller, &**call, &**call.keyed_by()?))
        })
    }

    /// By node, whether it or a module below it is one that `is_wanted`.
    pub(crate) fn at_or_below(&self, is_wanted: impl Fn(&Node) -> bool) -> Vec<bool> {
        let mut found = self.nodes.iter().map(is_wanted).collect_vec();
        for node in self.nodes.iter().rev() {
            if let Some((caller, _)) = node.caller {
                found[caller.0] |= found[node.id.0];
            }
        }
        found
    }

    fn push(
        &mut self,
        module: Arc<Module>,
        caller: Option<(NodeId, Arc<Declaration>)>,
        is_downloaded: bool,
    ) -> NodeId {
        let id = NodeId(self.nodes.len());
        self.distinct.extend(self.seen.insert(Arc::as_ptr(&module).addr()).then_some(id));
        self.nodes.push(Node { id, module, caller, is_downloaded, callees: BTreeMap::new() });
        id
    }

    /// The dotted path by which `modules.json` knows a call.
    fn manifest_key(&self, caller: NodeId, call: &Declaration) -> String {
        let above = self.ancestors(caller).filter_map(|node| Some(&*node.caller.as_ref()?.1));
        let innermost_first = std::iter::once(call).chain(above).collect_vec();
        let calls = innermost_first.iter().rev().filter(|it| matches!(it.name, Name::Call(_)));
        calls.map(|call| call.name.label()).join(".")
    }
}

impl Index<NodeId> for ModuleTree {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0]
    }
}

/// Grows the tree from its root. A computed `source` is evaluated in the part that is there.
pub(super) fn follow_calls(root: &mut Configuration, platform: Rc<dyn Platform + '_>) {
    let mut loader = Loader { root, platform, manifest: None, local: FxHashMap::default() };
    let mut next = 0;
    while let Some(node) = loader.root.tree.nodes.get(next) {
        let (id, module) = (node.id, Arc::clone(&node.module));
        for call in module.calls() {
            let callee = loader.follow(id, call).map_or_else(|opaque| opaque, Callee::Loaded);
            loader.root.tree.nodes[next].callees.insert(call.name.clone(), callee);
        }
        next += 1;
    }
}

/// What is called, from which folder, and by which `source`.
type LocalSource = (FileKind, PathBuf, Arc<str>);

struct Loader<'a> {
    root: &'a mut Configuration,
    platform: Rc<dyn Platform + 'a>,
    manifest: Option<Manifest>,
    local: FxHashMap<LocalSource, Result<Arc<Module>, ReadError>>,
}

impl Loader<'_> {
    fn follow(&mut self, caller: NodeId, call: &Arc<Declaration>) -> Result<NodeId, Callee> {
        let opaque = |reason, fault| {
            let cause = Unknown::new(reason, call.name.to_string(), Some(call.name_span()));
            Callee::Opaque { cause, fault }
        };
        let unknown = |cause| Callee::Opaque { cause, fault: None };
        if call.name.is_run() && !self.root.knows_what_is_tested() {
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
        let module = if is_local {
            let kind = call.name.callee_kind().unwrap_or_default();
            self.local_module(kind, caller, source).map_err(|error| {
                opaque(
                    Reason::Unreadable(error.to_string().into()),
                    Some(CallFault::Unreadable(error)),
                )
            })?
        } else if !self.is_in_manifest(caller, call) {
            return Err(opaque(Reason::Unreadable("has a remote source".into()), None));
        } else {
            let version = self.text(caller, call, "version").map_err(unknown)?.unwrap_or_default();
            let key = self.root.tree.manifest_key(caller, call);
            let installed = self.installed_module(&key, &source, &version);
            installed.ok_or_else(|| opaque(Reason::ModuleNotInstalled, None))?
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
        if tree.nodes.len() > MAX_MODULES {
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

    fn local_module(
        &mut self,
        kind: FileKind,
        caller: NodeId,
        source: Arc<str>,
    ) -> Result<Arc<Module>, ReadError> {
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

    fn installed_module(&mut self, key: &str, source: &str, version: &str) -> Option<Arc<Module>> {
        let root = &*self.root;
        let manifest = self.manifest.get_or_insert_with(|| {
            let path = root.data_folder().join("modules").join("modules.json");
            let Ok(json) = root.files.bytes(&path) else { return Manifest::default() };
            Manifest::parse(&json)
                .inspect_err(|error| tracing::warn!("ignoring {}: {error}", path.display()))
                .unwrap_or_default()
        });
        let folder = root.folder().join(manifest.folder(key, source, version)?);
        let folder = root.files.canonical(&folder).ok()?;
        let module = root.files.module(&folder, root.options.reads_tofu_files()).ok()?;
        // A download that is under way or was cut short is not an empty module.
        (!module.files.is_empty()).then_some(module)
    }
}

/// A `deployment`, or a `run` that certainly has no `module` block.
fn calls_own_folder(call: &Declaration) -> bool {
    let is_plain =
        |it: &Arc<Block>| !it.body.is_damaged && it.body.blocks_of("module").next().is_none();
    call.name.is_block("deployment") || (call.name.is_run() && call.block().is_some_and(is_plain))
}
