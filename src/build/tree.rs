//! The modules that a root calls, one node per path of calls and regardless of instances.

use std::{collections::BTreeMap, iter::repeat, ops::Index, path::Path, sync::Arc};

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::RegistryCall;
use crate::{
    certainty::{Known, Reason, Unknown},
    model::{Declaration, FileKind, Module, Name, ReadError},
    syntax::Attribute,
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
    pub(crate) registry_calls: BTreeMap<Name, RegistryCall>,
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
        self.opaque_calls().filter(|(_, cause)| *cause.reason() == Reason::ModuleNotInstalled)
    }

    /// Whether a call's `source` or `version` is computed from what is not known.
    pub(crate) fn has_unknown_source(&self) -> bool {
        self.is_computed && self.opaque_calls().next().is_some()
    }

    fn opaque_calls(&self) -> impl Iterator<Item = (NodeId, &Unknown)> {
        let callees = self.nodes.iter().flat_map(|node| repeat(node.id).zip(node.callees.values()));
        callees.filter_map(|(caller, callee)| match callee {
            Callee::Opaque { cause, .. } => Some((caller, cause)),
            Callee::Loaded(_) => None,
        })
    }

    /// Each call of a registry's module, with the module that it is in.
    pub(crate) fn registry_calls(&self) -> impl Iterator<Item = (NodeId, &Name, &RegistryCall)> {
        self.nodes
            .iter()
            .flat_map(|node| node.registry_calls.iter().map(|(name, it)| (node.id, name, it)))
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

    pub(super) fn set_callee(&mut self, caller: NodeId, call: &Name, callee: Callee) {
        self.nodes[caller.0].callees.insert(call.clone(), callee);
    }

    pub(super) fn set_registry_call(&mut self, caller: NodeId, call: &Name, found: RegistryCall) {
        self.nodes[caller.0].registry_calls.insert(call.clone(), found);
    }

    pub(super) fn push(
        &mut self,
        module: Arc<Module>,
        caller: Option<(NodeId, Arc<Declaration>)>,
        is_downloaded: bool,
    ) -> NodeId {
        let id = NodeId(self.nodes.len());
        self.distinct.extend(self.seen.insert(Arc::as_ptr(&module).addr()).then_some(id));
        self.nodes.push(Node {
            id,
            module,
            caller,
            is_downloaded,
            callees: BTreeMap::new(),
            registry_calls: BTreeMap::new(),
        });
        id
    }

    /// The dotted path by which `modules.json` knows a call.
    pub(crate) fn manifest_key(&self, caller: NodeId, call: &Name) -> String {
        let above = self.ancestors(caller).filter_map(|node| Some(&node.caller.as_ref()?.1.name));
        let innermost_first = std::iter::once(call).chain(above).collect_vec();
        let calls = innermost_first.iter().rev().filter(|it| matches!(it, Name::Call(_)));
        calls.map(|call| call.label()).join(".")
    }
}

impl Index<NodeId> for ModuleTree {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0]
    }
}
