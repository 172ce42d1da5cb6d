//! `invalid-move`: the `moved` and `removed` blocks that the engines refuse when they plan.

use std::{rc::Rc, sync::Arc};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Code, Edit, Fault, Fix, Report, references::severity_in};
use crate::{
    address::{InstanceAddress, InstanceKey, ResourceMode},
    build::{MAX_ALIKE, ModuleInstance, Node},
    certainty::Basis,
    coder::Build,
    model::{Declaration, FileKind, IMPLIED_MOVE_COMMENTS, Name, StatementKind},
    search::{components, numbered},
    syntax::Block,
    text::Span,
};

/// One `moved` block, with addresses relative to its module.
#[derive(Clone, Copy)]
struct Move<'a> {
    block: &'a Block,
    from: End<'a>,
    to: End<'a>,
}

/// One address of a move. If either address ends with a key, both name instances. Otherwise both
/// name whole blocks.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct End<'a> {
    address: &'a InstanceAddress,
    is_instance: bool,
}

pub(in crate::diagnostics) fn check(build: &Build<'_>, report: &mut Report<'_>) {
    let modules = build.certain_modules().into_iter().into_group_map_by(|it| it.node);
    for node in build.root.tree.nodes() {
        let is_checked = node.module.kind == FileKind::Configuration && node.module.is_flawless();
        let Some(instances) = modules.get(&node.id).filter(|_| is_checked) else { continue };
        let moves = moves_in(node);
        let mut faults = ambiguities(&moves);
        for module in instances.iter().take(MAX_ALIKE) {
            faults.extend(moves.iter().filter_map(|it| still_declared(build, module, it, &moves)));
        }
        // The engines too look for a cycle last, since each other fault can make one.
        if faults.is_empty() {
            faults.extend(cycles(&moves));
        }
        faults.extend(removals(build, node));
        for fault in faults {
            report.add_for_any_call(node.id, fault.at_most(severity_in(&node.module, build.root)));
        }
    }
}

fn moves_in(node: &Node) -> Vec<Move<'_>> {
    let moves = node.module.statements.iter().filter_map(|it| {
        let StatementKind::Moved(Some((from, to))) = &it.kind else { return None };
        let is_instance = [from, to].iter().any(|it| *it.key() != InstanceKey::None);
        let [from, to] = [from, to].map(|address| End { address, is_instance });
        Some(Move { block: &it.block, from, to })
    });
    moves.collect()
}

fn value_span(block: &Block, name: &str) -> Span {
    block.body.attribute(name).map_or_else(|| block.name_span(), |it| it.value_span())
}

impl Move<'_> {
    fn fault(&self, argument: &str, problem: String) -> Fault {
        Fault::at(Code::InvalidMove, &value_span(self.block, argument), problem)
    }

    fn set(&self, argument: &str, end: End<'_>) -> Edit {
        Edit { span: value_span(self.block, argument), text: end.address.to_string() }
    }

    /// Whether the engines carry it out after `other`.
    fn follows(&self, other: &Move<'_>) -> bool {
        self.from == other.to
            || [self.from, self.to].iter().any(|it| it.lies_in(other.to))
            || [other.from, other.to].iter().any(|it| it.lies_in(self.from))
    }
}

impl End<'_> {
    /// Whether it is an instance of the block that `outer` names, or inside that call.
    fn lies_in(self, outer: End<'_>) -> bool {
        let (own, around) = (self.address, outer.address);
        let (None, Some((call, path))) = (&around.resource, around.modules.split_last()) else {
            let block = |it: &InstanceAddress| it.resource.as_ref().map(|it| it.0.clone());
            return self.is_instance
                && !outer.is_instance
                && own.modules == around.modules
                && block(own) == block(around);
        };
        let Some([step, below @ ..]) = own.modules.strip_prefix(path) else { return false };
        let is_deeper = !below.is_empty() || own.resource.is_some();
        step.name == call.name
            && match outer.is_instance {
                true => step.key == call.key && is_deeper,
                false => is_deeper || self.is_instance,
            }
    }

    /// The first block along the address. Two ends are related only if they share it.
    fn head(self) -> Option<Name> {
        Name::along(self.address).next().map(|it| it.0)
    }
}

/// Returns the faults that can be seen without values, except cycles.
fn ambiguities(moves: &[Move<'_>]) -> Vec<Fault> {
    let (mut by_source, mut by_target) = (FxHashMap::default(), FxHashMap::default());
    let mut faults = Vec::new();
    for it in moves {
        let (from, to) = (it.from.address, it.to.address);
        if from.resource.is_some() != to.resource.is_some() {
            let problem =
                "a move takes a resource to a resource, or a module call to a module call";
            faults.push(it.fault("to", problem.into()));
            continue;
        } else if from == to {
            let problem = format!("this moves `{from}` to itself");
            faults.push(it.fault("to", problem).remedy("remove the block"));
            continue;
        }
        let (leaving, arriving): (&Move<'_>, &Move<'_>) =
            (by_source.entry(it.from).or_insert(it), by_target.entry(it.to).or_insert(it));
        if leaving.to != it.to {
            let earlier = leaving.to.address;
            let fault = it
                .fault("from", format!("`{from}` already moves to `{earlier}`"))
                .remedy(format!("to move it on, write `from = {earlier}`"));
            faults.push(fault.related(&value_span(leaving.block, "from"), "the other move"));
        } else if arriving.from != it.from {
            let earlier = arriving.from.address;
            let fault = it
                .fault("to", format!("`{earlier}` already moves to `{to}`"))
                .remedy(format!("make the moves a chain, with `{earlier}` moving to `{from}`"));
            faults.push(fault.related(&value_span(arriving.block, "to"), "the other move"));
        }
    }
    faults
}

fn still_declared(
    build: &Build<'_>,
    module: &Rc<ModuleInstance>,
    it: &Move<'_>,
    all: &[Move<'_>],
) -> Option<Fault> {
    let from = it.from.address;
    let (declaration, presence) = declared(build, module, it.from).filter(|_| it.from != it.to)?;
    let fault = it
        .fault("from", format!("`{from}` is still declared, so it cannot move"))
        .related(&declaration.name_span(), "declared here");
    let fault = match presence {
        Some(basis) => fault.assuming(&basis),
        // With a `count`, the address without a key names no instance.
        None if declaration.keyed_by().is_some() && *it.to.address == from.without_key() => {
            fault.uncertain("an error whenever it has this instance".into())
        }
        None => return None,
    };
    let onward = |last: &&Move<'_>| all.iter().find(|next| next.from == last.to);
    let last = std::iter::successors(Some(it), onward).take(all.len()).last()?;
    let is_free = declared(build, module, last.to).is_none_or(|it| it.1.is_none());
    Some(match is_free && all.iter().all(|next| next.from != last.to) {
        true => fault
            .remedy(format!("move `{}` to it instead", last.to.address))
            .fixed_by([reversal(it, last, all)]),
        false => fault.remedy("rename or remove the block, or remove this move"),
    })
}

/// Takes the name that `first` leaves out of its place in a chain of moves, and to the chain's end.
fn reversal(first: &Move<'_>, last: &Move<'_>, all: &[Move<'_>]) -> Fix {
    let mut edits = vec![first.set("from", last.to), first.set("to", first.from)];
    edits.extend(all.iter().filter(|it| it.to == first.from).map(|it| it.set("to", first.to)));
    // The comment that a rename wrote above it is then true the other way round.
    let (source, start) = (&first.block.span.source, first.block.span.range.start());
    let above = source.text()[..start.into()].trim_end();
    let [one, other] = IMPLIED_MOVE_COMMENTS;
    for (old, new) in [(one, other), (other, one)].into_iter().filter(|it| above.ends_with(it.0)) {
        let span = source.byte_span(above.len() - old.len()..above.len());
        edits.push(Edit { span, text: new.to_owned() });
    }
    Fix::suggestion(format!("Move `{}` to `{}`", last.to.address, first.from.address), edits)
}

/// Returns the block at one end of a move, and the assumptions under which the build certainly has
/// what that end names.
fn declared(
    build: &Build<'_>,
    module: &Rc<ModuleInstance>,
    end: End<'_>,
) -> Option<(Arc<Declaration>, Option<Basis>)> {
    let (mut module, mut names) = (Rc::clone(module), Name::along(end.address).peekable());
    loop {
        let (name, key) = names.next()?;
        let declaration = Arc::clone(build.declarations(&module).get(&name)?);
        if names.peek().is_none() && !end.is_instance {
            return Some((declaration, Some(module.basis())));
        }
        let instances = build.instances(&module, &declaration);
        let instance = instances.listed.iter().find(|it| it.key == *key);
        if names.peek().is_none() {
            return Some((declaration, instance.map(|it| it.basis.clone())));
        }
        module = build.called_module(instance?).ok()?;
    }
}

fn cycles(moves: &[Move<'_>]) -> Vec<Fault> {
    let heads = |it: &Move<'_>| [it.from.head(), it.to.head()];
    let numbered_heads = moves.iter().enumerate().flat_map(|(i, it)| heads(it).map(|it| (it, i)));
    let by_head = numbered_heads.into_group_map();
    let earlier = |index: usize| {
        let related = heads(&moves[index]).into_iter().flat_map(|it| &by_head[&it]).copied();
        related.filter(|&it| it != index && moves[index].follows(&moves[it])).collect_vec()
    };
    let cycles = numbered(components(0..moves.len(), earlier));
    let members = (0..moves.len()).into_group_map_by(|it| cycles[it]).into_values();
    let fault = |members: Vec<usize>| {
        let (last, others) = members.split_last().filter(|it| !it.1.is_empty())?;
        let fault = moves[*last]
            .fault("to", "these moves form a cycle, so the object has no last address".into())
            .remedy("remove the move that leads away from the name in use");
        Some(others.iter().fold(fault, |fault, &it| {
            fault.related(&value_span(moves[it].block, "from"), "part of the cycle")
        }))
    };
    members.filter_map(fault).collect()
}

fn removals(build: &Build<'_>, node: &Node) -> Vec<Fault> {
    let fault = |block: &Block, from: &InstanceAddress| {
        let fault =
            |problem: String| Fault::at(Code::InvalidMove, &value_span(block, "from"), problem);
        if Name::along(from).any(|it| *it.1 != InstanceKey::None) {
            return Some(fault("`removed` takes a whole block, without keys".into()));
        } else if from.resource.as_ref().is_some_and(|it| it.0.mode == ResourceMode::Data) {
            return Some(fault("a data source needs no `removed` block".into()));
        }
        let names = Name::along(from).map(|it| it.0).collect_vec();
        let (name, calls) = names.split_last()?;
        let holder =
            calls.iter().try_fold(node, |at, call| build.root.tree.callee(at.id, call).ok())?;
        let declared = holder.module.get(name)?.name_span();
        let fault = fault(format!("`{from}` is still declared, so it cannot be removed"));
        Some(fault.remedy("remove its block, or this one").pointing(
            holder.id,
            &declared,
            "declared here",
        ))
    };
    let faults = node.module.statements.iter().filter_map(|it| match &it.kind {
        StatementKind::Removed { from: Some(from), .. } => fault(&it.block, from),
        _ => None,
    });
    faults.collect()
}
