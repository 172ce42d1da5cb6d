//! What each part of a configuration depends on, hashed once however many facts share it.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::{
    digest::{Digest, Hasher},
    file_reads,
};
use crate::{
    address::ResourceMode,
    build::{Node, NodeId, VariableSource},
    coder::{Build, Root},
    eval::Repetition,
    model::{Declaration, DeclarationId, Definition, FileFunction, Name, Reference, Target},
    schema::{CoderType, Usage},
    syntax::{Attribute, Body, Expr, ExprKind},
    text::relative_path,
};

/// This keeps a chain of references from overflowing the stack.
const MAX_DEPTH: usize = 2_000;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Part {
    /// Which instances a resource or call has.
    Keys(NodeId, DeclarationId),
    /// A script's `run_on_start` and `run_on_stop`.
    Triggers(NodeId, DeclarationId),
    /// A declaration's value.
    Whole(NodeId, DeclarationId),
    /// One attribute of a resource, or one output of a call.
    Member(NodeId, DeclarationId, SmolStr),
    /// Whether `depends_on` a block leaves a data source unread in a plan.
    Pending(NodeId, DeclarationId),
    /// The `depends_on` of the calls around a module.
    Waits(NodeId),
    Provider(NodeId, Name),
    /// Every file that an expression in a module could read.
    AnyFile(NodeId),
}

#[derive(Clone, Copy)]
pub(super) struct Print {
    pub(super) digest: Digest,
    pub(super) reads_provisioner: bool,
    pub(super) reads_unseen: bool,
    pub(super) reads_owner: bool,
}

pub(super) struct Closure<'a> {
    evaluation: &'a Build<'a>,
    /// A part that is being hashed has no fingerprint yet, so a cycle ends with none.
    prints: FxHashMap<Part, Option<Print>>,
    depth: usize,
}

impl<'a> Closure<'a> {
    pub(super) fn new(evaluation: &'a Build<'a>) -> Closure<'a> {
        Closure { evaluation, prints: FxHashMap::default(), depth: 0 }
    }

    pub(super) fn print(&mut self, part: Part) -> Option<Print> {
        if let Some(known) = self.prints.get(&part) {
            return *known;
        }
        if self.depth == MAX_DEPTH {
            return None;
        }
        self.prints.insert(part.clone(), None);
        self.depth += 1;
        let mut walk = PartHasher {
            root: self.evaluation.root,
            closure: self,
            hasher: Hasher::default(),
            parts: Vec::new(),
            reads_provisioner: false,
            reads_unseen: false,
            reads_owner: false,
        };
        let print = walk.part(&part).and_then(|()| walk.finish());
        self.depth -= 1;
        self.prints.insert(part, print);
        print
    }
}

/// Hashes one part's own text, and lists the parts that it refers to.
struct PartHasher<'c, 'a> {
    closure: &'c mut Closure<'a>,
    root: &'a Root,
    hasher: Hasher,
    parts: Vec<Part>,
    reads_provisioner: bool,
    reads_unseen: bool,
    reads_owner: bool,
}

impl<'a> PartHasher<'_, 'a> {
    fn finish(mut self) -> Option<Print> {
        let prints = self.parts.into_iter().map(|part| self.closure.print(part));
        let prints: Vec<Print> = prints.collect::<Option<_>>()?;
        let digests = prints.iter().map(|it| it.digest).sorted().dedup();
        Some(Print {
            digest: digests.fold(&mut self.hasher, |it, digest| it.add(digest)).finish(),
            reads_provisioner: self.reads_provisioner
                || prints.iter().any(|it| it.reads_provisioner),
            reads_unseen: self.reads_unseen || prints.iter().any(|it| it.reads_unseen),
            reads_owner: self.reads_owner || prints.iter().any(|it| it.reads_owner),
        })
    }

    fn part(&mut self, part: &Part) -> Option<()> {
        match *part {
            Part::Keys(node, id) => self.declaration(node, id).and_then(|it| self.keys(node, it)),
            Part::Triggers(node, id) => {
                let script = self.declaration(node, id)?;
                self.parts.push(Part::Keys(node, id));
                self.arguments(node, script, &["run_on_start", "run_on_stop"])
            }
            Part::Whole(node, id) => self.declaration(node, id).and_then(|it| self.whole(node, it)),
            Part::Member(node, id, ref name) => {
                self.declaration(node, id).and_then(|it| self.member(node, it, name))
            }
            Part::Pending(node, id) => self.declaration(node, id).map(|it| self.pending(node, it)),
            Part::Waits(node) => self.in_caller(node, Part::Waits, "depends_on"),
            Part::Provider(node, ref name) => self.provider(node, name),
            Part::AnyFile(node) => file_reads::add_any_file(&mut self.hasher, self.root, node),
        }
    }

    /// Hashes its address, so that two declarations cannot swap their texts unnoticed.
    fn declaration(&mut self, node: NodeId, id: DeclarationId) -> Option<&'a Declaration> {
        let module = &self.root.tree[node].module;
        let declaration = &*module.declarations[id.0];
        for (_, call) in self.root.tree.ancestors(node).filter_map(|it| it.caller.as_ref()) {
            self.hasher.add(call.name.label().as_bytes());
        }
        self.hasher.add(declaration.name.to_string());
        let is_damaged = declaration.block().is_some_and(|block| block.body.is_damaged);
        let is_doubtful = declaration.duplicate.is_some() || module.has_damaged_override();
        (!is_damaged && !is_doubtful).then_some(declaration)
    }

    fn callee(&self, node: NodeId, call: &Declaration) -> Option<&'a Node> {
        self.root.tree.callee(node, &call.name).ok()
    }

    fn keys(&mut self, node: NodeId, block: &Declaration) -> Option<()> {
        self.arguments(node, block, &["count", "for_each"])?;
        if let Name::Call(_) = block.name {
            self.arguments(node, block, &["source", "version"])?;
        }
        if let Some((caller, call)) = &self.root.tree[node].caller {
            self.parts.push(Part::Keys(*caller, call.id));
        }
        block.repeated_by(Repetition::Enabled).map_or(Some(()), |it| self.argument(node, block, it))
    }

    fn whole(&mut self, node: NodeId, declaration: &Declaration) -> Option<()> {
        if let Definition::Local(local) = &declaration.definition {
            return self.argument(node, declaration, local);
        }
        match &declaration.name {
            Name::Variable(name) => self.variable(node, declaration, name),
            Name::Output(_) => {
                self.arguments(node, declaration, &["value", "type", "sensitive", "depends_on"])
            }
            Name::Call(_) | Name::Block { .. } => {
                self.parts.push(Part::Keys(node, declaration.id));
                let Some(callee) = self.callee(node, declaration) else {
                    return self.unseen_call(node, declaration);
                };
                self.parts.extend(
                    callee.module.outputs().map(|output| Part::Whole(callee.id, output.id)),
                );
                callee.module.damage.is_none().then_some(())
            }
            Name::Resource(_) => self.resource(node, declaration, |_| true),
            Name::Provider { .. } | Name::Local(_) => self.block(node, declaration, |_| true),
        }
    }

    fn member(&mut self, node: NodeId, declaration: &Declaration, member: &str) -> Option<()> {
        let name = &declaration.name;
        let output =
            self.callee(node, declaration).filter(|_| matches!(name, Name::Call(_))).and_then(
                |it| Some(Part::Whole(it.id, it.module.get(&Name::Output(member.into()))?.id)),
            );
        let is_managed = name.is_managed();
        self.reads_owner |= name.is(CoderType::Workspace)
            && (member.contains("prebuild") || member.starts_with("owner"));
        if let Some(output) = output {
            self.parts.extend([Part::Keys(node, declaration.id), output]);
        } else if is_managed && name.is_coder_block() {
            // Coder's provider plans each attribute as written, or leaves it to apply.
            self.parts.push(Part::Keys(node, declaration.id));
            self.block(node, declaration, |it| it == member || it == "dynamic")?;
        } else if name.is(CoderType::Parameter) && member == "value" {
            // The other arguments matter only where they can put the read off until apply.
            let refers = |name: &str| declaration.references.iter().any(|it| it.argument == name);
            self.resource(node, declaration, |it| matches!(it, "name" | "default") || refers(it))?;
        } else {
            self.parts.push(Part::Whole(node, declaration.id));
        }
        Some(())
    }

    fn pending(&mut self, node: NodeId, declaration: &Declaration) {
        let id = declaration.id;
        match (&declaration.name, self.callee(node, declaration)) {
            (Name::Resource(it), _) if it.mode == ResourceMode::Managed => {
                self.parts.push(Part::Keys(node, id));
            }
            (Name::Call(_), Some(callee)) => {
                let declarations = callee.module.declarations.iter();
                let blocks = declarations.filter(|it| it.name.has_instances());
                self.parts.extend(blocks.map(|it| Part::Pending(callee.id, it.id)));
            }
            _ => self.parts.push(Part::Whole(node, id)),
        }
    }

    fn variable(&mut self, node: NodeId, variable: &Declaration, name: &str) -> Option<()> {
        self.arguments(node, variable, &["type", "nullable", "sensitive"])?;
        if let Some((caller, call)) = &self.root.tree[node].caller {
            self.parts.push(Part::Keys(*caller, call.id));
            self.arguments(*caller, call, &[name])?;
            return self.arguments(node, variable, &["default"]);
        }
        let evaluation = self.closure.evaluation;
        let declaration = &self.root.module().declarations[variable.id.0];
        let value = evaluation.value_of(&evaluation.root_module(), declaration).value;
        self.hasher.value(&value);
        if value.first_unknown().is_none() {
            return Some(());
        }
        for source in self.root.variables() {
            match source {
                VariableSource::File(file) if file.damage().is_some() => return None,
                VariableSource::File(file) => {
                    file.entry(name).map_or(Some(()), |it| self.attribute(node, it))?;
                }
                VariableSource::Text { name: set, text } if set == name => {
                    _ = self.hasher.add(text)
                }
                VariableSource::Json { name: set, value, .. } if set == name => {
                    self.hasher.add(value.to_string());
                }
                _ => {}
            }
        }
        self.arguments(node, variable, &["default"])
    }

    fn resource(
        &mut self,
        node: NodeId,
        resource: &Declaration,
        counts: impl Fn(&str) -> bool,
    ) -> Option<()> {
        let type_name = resource.name.as_resource()?.type_name.as_str();
        self.parts.extend([Part::Keys(node, resource.id), Part::Waits(node)]);
        if resource.argument("provider").is_none() {
            let name = type_name.split('_').next()?.into();
            self.parts.push(Part::Provider(node, Name::Provider { name, alias: None }));
        }
        match (resource.coder_type, type_name) {
            (Some(CoderType::Provisioner), _) => self.reads_provisioner = true,
            (Some(ty @ (CoderType::Owner | CoderType::Workspace)), _) => {
                self.reads_owner |= ty == CoderType::Owner;
                self.chosen_ownership();
            }
            (Some(CoderType::Parameter), _) => {
                let name = resource.argument("name").and_then(|it| it.value.as_string());
                self.chosen_parameters(name.map(|it| &*it.value))?;
            }
            (_, "local_file" | "local_sensitive_file") => {
                let filename = resource.argument("filename")?;
                self.file_read(node, filename, &filename.value)?;
            }
            _ => {}
        }
        self.block(node, resource, counts)
    }

    fn chosen_ownership(&mut self) {
        self.root.scenario.ownership.phrases().for_each(|it| _ = self.hasher.add(it));
    }

    /// Hashes the chosen parameters that have this name, or all of them.
    fn chosen_parameters(&mut self, wanted: Option<&str>) -> Option<()> {
        let scenario = &self.root.scenario;
        for (name, choice) in &scenario.parameters {
            if wanted.is_none_or(|wanted| wanted == name) {
                self.hasher.add(name.as_bytes()).number(choice.value.is_ok().into());
                self.hasher.add(choice.value.as_deref().unwrap_or_default());
            }
        }
        scenario.unknown_parameters.is_none().then_some(())
    }

    /// A call whose files are missing may use any argument, parameter or provider that it can
    /// reach.
    fn unseen_call(&mut self, node: NodeId, call: &Declaration) -> Option<()> {
        self.reads_unseen = true;
        self.parts.push(Part::Waits(node));
        for around in self.root.tree.ancestors(node) {
            for provider in &around.module.declarations {
                if let Name::Provider { .. } = provider.name {
                    // A provider that is set up from the call's own outputs would close a cycle.
                    let mut targets = provider.references.iter().map(Reference::declared_name);
                    if !targets.any(|it| it == Some(&call.name)) {
                        self.parts.push(Part::Whole(around.id, provider.id));
                    }
                }
            }
        }
        self.chosen_parameters(None)?;
        self.chosen_ownership();
        self.block(node, call, |_| true)
    }

    fn provider(&mut self, node: NodeId, name: &Name) -> Option<()> {
        let (module, Name::Provider { name: local, .. }) = (&self.root.tree[node].module, name)
        else {
            return None;
        };
        self.hasher.add(name.to_string());
        if let Some(requirement) = module.provider_requirement(local) {
            self.attribute(node, requirement)?;
        }
        self.parts.extend(module.get(name).map(|it| Part::Whole(node, it.id)));
        self.in_caller(node, |caller| Part::Provider(caller, name.clone()), "providers")
    }

    /// The same part in the calling module, and one argument of the call.
    fn in_caller(&mut self, node: NodeId, part: impl Fn(NodeId) -> Part, name: &str) -> Option<()> {
        let Some((caller, call)) = &self.root.tree[node].caller else { return Some(()) };
        self.parts.push(part(*caller));
        self.arguments(*caller, call, &[name])
    }

    fn arguments(&mut self, node: NodeId, owner: &Declaration, names: &[&str]) -> Option<()> {
        let mut written = names.iter().filter_map(|name| owner.argument(name));
        written.try_for_each(|attribute| self.argument(node, owner, attribute))
    }

    fn argument(&mut self, node: NodeId, owner: &Declaration, attribute: &Attribute) -> Option<()> {
        let inside = owner.references.iter().filter(|it| attribute.span.contains(&it.span));
        inside.for_each(|reference| self.reference(node, reference));
        self.attribute(node, attribute)
    }

    /// The arguments and nested blocks whose name `counts`.
    fn block(
        &mut self,
        node: NodeId,
        owner: &Declaration,
        counts: impl Fn(&str) -> bool,
    ) -> Option<()> {
        let inside = owner.references.iter().filter(|it| counts(&it.argument));
        inside.for_each(|reference| self.reference(node, reference));
        self.body(node, &owner.block()?.body, &counts)
    }

    fn body(&mut self, node: NodeId, body: &Body, counts: &dyn Fn(&str) -> bool) -> Option<()> {
        let attributes = body.attributes.iter().filter(|it| counts(&it.name.text));
        attributes.sorted_by_key(|it| &it.name.text).try_for_each(|it| self.attribute(node, it))?;
        for block in body.blocks.iter().filter(|it| counts(&it.kind.text)) {
            let header = std::iter::once(&block.kind).chain(&block.labels);
            header.fold(self.hasher.add("{"), |it, word| it.add(word.text.as_bytes()));
            self.body(node, &block.body, &|_| true)?;
            self.hasher.add("}");
        }
        (!body.is_damaged).then_some(())
    }

    fn attribute(&mut self, node: NodeId, attribute: &Attribute) -> Option<()> {
        self.hasher.add("=").add(attribute.name.text.as_bytes());
        (!attribute.is_damaged).then_some(())?;
        self.expression(node, attribute, &attribute.value)
    }

    fn expression(&mut self, node: NodeId, within: &Attribute, expr: &Expr) -> Option<()> {
        self.hasher.shape(expr);
        if let ExprKind::Call(call) = &expr.kind
            && FileFunction::of(call).is_some()
        {
            self.file_read(node, within, expr)?;
        }
        let mut result = Some(());
        expr.for_each_child(&mut |child| {
            result = result.and_then(|()| self.expression(node, within, child));
        });
        result
    }

    /// `expr` is a path, or a call of a function that reads one.
    fn file_read(&mut self, node: NodeId, within: &Attribute, expr: &Expr) -> Option<()> {
        let evaluation = self.closure.evaluation;
        match file_reads::add(&mut self.hasher, evaluation, node, within.source(), expr)? {
            file_reads::Coverage::Hashed => {}
            file_reads::Coverage::Provisioner => self.reads_provisioner = true,
            file_reads::Coverage::AnyFile => self.parts.push(Part::AnyFile(node)),
        }
        Some(())
    }

    fn reference(&mut self, node: NodeId, reference: &Reference) {
        let module = &self.root.tree[node].module;
        match &reference.target {
            Target::Declared(name @ Name::Provider { .. }) => {
                self.parts.push(Part::Provider(node, name.clone()));
            }
            Target::Declared(name) => self.parts.extend(module.get(name).map(|declared| {
                let member = reference
                    .member_of(declared)
                    .filter(|it| reference.first_attribute() == Some(it));
                match (reference.usage, member) {
                    (Usage::Dependency, _) => Part::Pending(node, declared.id),
                    (_, Some(member)) => Part::Member(node, declared.id, member.text.clone()),
                    (_, None) => Part::Whole(node, declared.id),
                }
            })),
            Target::Path(_) => {
                self.hasher.add(relative_path(&module.folder, self.root.folder()));
            }
            _ => {}
        }
    }
}
