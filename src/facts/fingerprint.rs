//! A fingerprint for each fact that a plan can give: a hash of all that the fact could depend on.
//!
//! It follows references as written, not as evaluated, so the branch that a plan did not take counts
//! too. What cannot be followed, such as a syntax error or a cycle, has no fingerprint, and a fact
//! without one is never trusted.

mod closure;
mod digest;
mod file_reads;

use std::collections::BTreeMap;

use closure::{Closure, Part, Print};
pub(crate) use digest::{Hasher, hex};
pub(crate) use file_reads::named_paths;
use serde::{Deserialize, Serialize};

use crate::{build::NodeId, coder::Root, model::Name};

/// Fingerprints, keyed by the block's address without instance keys, such as
/// `module.a.coder_script.b`.
pub(crate) type Fingerprints = BTreeMap<String, BlockPrints>;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct BlockPrints {
    pub(crate) keys: Option<Fingerprint>,
    /// A script's triggers, a data source's rules, or all below a call whose files are not there.
    pub(crate) content: Option<Fingerprint>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Fingerprint {
    pub(crate) hash: String,
    /// Whether it depends on the machine that plans.
    pub(crate) reads_provisioner: bool,
    /// Whether it depends on a module whose files are not there.
    pub(crate) reads_unseen: bool,
    /// Whether it depends on who owns the workspace. Only today's files are asked.
    #[serde(skip)]
    pub(crate) reads_owner: bool,
}

/// Inputs may be secret, so the hashes are keyed.
pub(crate) fn take(root: &Root, key: &str) -> Fingerprints {
    let evaluation = root.evaluate();
    let mut closure = Closure::new(&evaluation);
    let seal = |print: Print| Fingerprint {
        hash: hex(&Hasher::default().add(key).add(print.digest).finish()[..16]),
        reads_provisioner: print.reads_provisioner,
        reads_unseen: print.reads_unseen,
        reads_owner: print.reads_owner,
    };
    let mut prints = Fingerprints::new();
    let mut pending = vec![(NodeId::ROOT, String::new())];
    while let Some((node, prefix)) = pending.pop() {
        for declaration in &root.tree[node].module.declarations {
            let (name, id) = (&declaration.name, declaration.id);
            let content = match name {
                Name::Call(_) => match root.tree.callee(node, name) {
                    Ok(callee) if root.is_orderless(callee) => continue,
                    Ok(callee) => {
                        pending.push((callee.id, format!("{prefix}{name}.")));
                        None
                    }
                    Err(_) => Some(Part::Whole(node, id)),
                },
                _ if name.is_script() => Some(Part::Triggers(node, id)),
                _ if name.is_script_order() => Some(Part::Whole(node, id)),
                _ => continue,
            };
            let keys = closure.print(Part::Keys(node, id)).map(seal);
            let content = content.and_then(|part| closure.print(part)).map(seal);
            prints.insert(format!("{prefix}{name}"), BlockPrints { keys, content });
        }
    }
    prints
}

/// One hash of the root's own files, and of all that they may read.
pub(crate) fn of_sources(root: &Root, key: &str) -> String {
    let mut hasher = Hasher::default();
    hasher.add(key).add(format!("{:?}", root.dialect));
    let own_nodes = || root.tree.distinct_nodes().filter(|it| !it.is_downloaded);
    let files = own_nodes().flat_map(|it| &it.module.files).chain(root.variable_files());
    for file in files.chain(&root.lock_file) {
        hasher.add(file.name()).add(file.source.text());
    }
    for path in named_paths(root).iter().filter(|it| !root.is_download(it)) {
        hasher.add(root.files.bytes(path).unwrap_or_default());
    }
    // If there are too many files, those that the configuration names are still hashed.
    own_nodes().for_each(|node| _ = file_reads::add_any_file(&mut hasher, root, node.id));
    hex(&hasher.finish())
}
