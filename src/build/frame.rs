//! What the names in an expression mean at one place in one instance.

use std::{path::Path, rc::Rc, sync::Arc};

use super::{
    EntryKind, Evaluated, Evaluation, Instance, ModuleInstance, Presence, Run,
    dynamic::Element,
    evaluation::{Referent, Slot, invalid},
    instances::about,
    memo::Memo,
};
use crate::{
    address::InstanceKey,
    certainty::{Known, Reason, Unknown},
    engine::{Dialect, Engine},
    eval::{self, Budget, ErrorKind, Handle, Repetition, Scope, Type, Value},
    model::{Declaration, DeclarationId, Definition, FileKind, Name, ReadError, Target},
    syntax::{Attribute, Expr, Ident, Step, TemplateFile},
    text::{Source, Span, relative_path},
};

/// More files than this suggest that `fileset` was aimed at something other than a template's
/// files.
const MAX_LISTED_FILES: usize = 100_000;

#[derive(Clone)]
pub(crate) struct Frame<'a> {
    pub(crate) evaluation: &'a Evaluation<'a>,
    pub(crate) module: Rc<ModuleInstance>,
    /// The owner of `each` and `count`.
    pub(crate) instance: Option<Rc<Instance>>,
    /// The current element of the innermost `dynamic` block.
    pub(super) element: Option<Rc<Element>>,
    /// The value that a variable has in its own `validation`.
    pub(super) validated: Option<Rc<(DeclarationId, Value)>>,
}

/// Identifies a node of a syntax tree in one frame. The key is the node's address, so a value that
/// is stored under it must keep the node alive.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Place {
    module: usize,
    /// The id of the innermost element or instance.
    within: Option<usize>,
    node: usize,
}

impl Evaluation<'_> {
    /// Returns the frame for expressions outside any resource or call.
    pub(crate) fn frame(&self, module: &Rc<ModuleInstance>) -> Frame<'_> {
        Frame {
            evaluation: self,
            module: Rc::clone(module),
            instance: None,
            element: None,
            validated: None,
        }
    }

    /// What a reference to the declaration gives; for an output, what the caller gets.
    pub(crate) fn value_of(
        &self,
        module: &Rc<ModuleInstance>,
        declaration: &Arc<Declaration>,
    ) -> Evaluated {
        let slot = Slot::Declared { module: module.id, declaration: declaration.id };
        self.memoized(slot, declaration, || {
            self.variance.add(module.varies());
            if let Some(cause) = self.ambiguity(module, declaration) {
                return Value::unknown(cause, Type::Dynamic).into();
            }
            let frame = self.frame(module);
            match (&declaration.name, &declaration.definition) {
                (_, Definition::Local(local)) => frame.evaluate(local),
                (Name::Variable(_), Definition::Block(block)) => {
                    frame.variable(declaration, block).into()
                }
                (Name::Output(_), Definition::Block(block)) => frame.output(block).into(),
                (name @ Name::Block { .. }, _) if name.callee_kind().is_none() => {
                    Value::unknown(about(declaration, Reason::Unsupported), Type::Dynamic).into()
                }
                _ => self.collection_of_instances(module, declaration).into(),
            }
        })
    }

    /// Instances are handles, so that only the attributes and outputs in use are evaluated.
    fn collection_of_instances(
        &self,
        module: &Rc<ModuleInstance>,
        declaration: &Arc<Declaration>,
    ) -> Value {
        // OpenTofu validates without the types of resources, and neither engine counts instances.
        let is_terraform = self.configuration.dialect == Dialect::Only(Engine::Terraform);
        if self.platform.is_validating() && (declaration.is_repeated() || !is_terraform) {
            return Value::unknown(about(declaration, Reason::NeedsProvider), Type::Dynamic);
        }
        let instances = self.instances(module, declaration);
        self.rest_on(&instances.basis);
        if let Some(cause) = &instances.unknown {
            return Value::unknown(cause.derived(), Type::Dynamic);
        }
        let is_call = declaration.name.callee_kind().is_some();
        let cause =
            about(declaration, if is_call { Reason::Unsupported } else { Reason::NeedsProvider });
        let handle = |it: &Rc<Instance>| {
            self.handle(Referent::Instance(Rc::clone(it)), cause.clone(), Type::Dynamic)
        };
        let keyed = |instance: &Rc<Instance>| match &instance.key {
            InstanceKey::Name(key) => Some((key.clone(), handle(instance))),
            _ => None,
        };
        match instances.repetition {
            Some(Repetition::Count) => Value::tuple(instances.listed.iter().map(handle)),
            Some(Repetition::ForEach) => Value::object(instances.listed.iter().filter_map(keyed)),
            Some(Repetition::Enabled) | None => {
                instances.listed.first().map_or_else(Value::null, handle)
            }
        }
    }

    fn output_of(&self, call: &Rc<Instance>, name: &str) -> eval::Result<Value> {
        if let Some(value) = Run::around(self, call).and_then(|run| run.mocked_output(call, name)) {
            return Ok(value.unwrap_or_else(|cause| Value::unknown(cause, Type::Dynamic)));
        }
        let module = match self.called_module(call) {
            Ok(module) => module,
            Err(cause) if cause.is_withheld() => return Err(eval::Error::withheld(cause)),
            Err(cause) => return Ok(Value::unknown(cause, Type::Dynamic)),
        };
        let declarations = self.declarations(&module);
        match (declarations.get(&Name::Output(name.into())), &declarations.damage) {
            (Some(output), _) if self.platform.is_validating() => {
                Ok(Value::unknown(about(output, Reason::Unsupported), Type::Dynamic))
            }
            (Some(output), _) => Ok(self.read(self.value_of(&module, output))),
            (None, Some(damage)) => Ok(Value::unknown(damage.clone(), Type::Dynamic)),
            (None, None) => Err(eval::Error::new(format!("the module has no output `{name}`"))),
        }
    }
}

impl Frame<'_> {
    /// Runs `compute` once for a syntax node in this frame, and remembers the result.
    pub(super) fn memoized<N, V: Clone>(
        &self,
        memo: &Memo<Place, V>,
        node: &Arc<N>,
        compute: impl Fn() -> V,
    ) -> V {
        let element = self.element.as_ref().map(|it| (it.id, it.varies));
        let within = element.or(self.instance.as_ref().map(|it| (it.id, it.varies)));
        let (module, node) = (self.module.id, Arc::as_ptr(node).addr());
        let place = Place { module, within: within.map(|(id, _)| id), node };
        let variance = &self.evaluation.variance;
        let known = memo.get(place, variance, || {
            variance.add(within.map_or_else(|| self.module.varies(), |(_, varies)| varies));
            compute()
        });
        // A cycle is reported where it passes through a named value, not here.
        known.unwrap_or_else(compute)
    }

    pub(crate) fn evaluate(&self, attribute: &Attribute) -> Evaluated {
        if attribute.is_damaged {
            let cause = Unknown::new(
                Reason::SyntaxError,
                attribute.name.text.clone(),
                Some(attribute.name_span()),
            );
            return Value::unknown(cause, Type::Dynamic).into();
        }
        self.evaluate_expr(&attribute.value, attribute.source(), &attribute.name.text)
    }

    /// If the expression fails, `subject` names it in the reason.
    pub(crate) fn evaluate_expr(
        &self,
        expr: &Expr,
        source: &Arc<Source>,
        subject: &str,
    ) -> Evaluated {
        let memo = &self.evaluation.declarations(&self.module).expressions;
        let ((result, branch_error), basis) =
            self.evaluation.tracking(|| memo.evaluate(expr, source, self));
        match result {
            Ok(value) => {
                Evaluated { value, basis, error: None, branch_error: branch_error.map(Rc::new) }
            }
            Err(error) => {
                let span = error.span.clone().unwrap_or_else(|| source.span(expr.range));
                let cause = match &error.kind {
                    ErrorKind::Withheld(cause) => cause.clone(),
                    _ => invalid(error.message.clone(), subject, span),
                };
                Evaluated {
                    value: Value::unknown(cause, Type::Dynamic),
                    basis,
                    error: Some(Rc::new(error)),
                    branch_error: None,
                }
            }
        }
    }

    pub(super) fn resolve(&self, target: &Target, at: impl Fn() -> Span) -> Known<Value> {
        let Frame { evaluation, module, .. } = self;
        let unknown = |reason| Unknown::new(reason, at().text(), Some(at()));
        let meaningless = || unknown(Reason::Invalid("it has no meaning here".into()));
        let root = evaluation.configuration;
        match target {
            Target::Declared(name) => {
                let declarations = evaluation.declarations(module);
                let declaration = declarations.get(name).ok_or_else(|| {
                    let undeclared = || unknown(Reason::Invalid("it is not declared".into()));
                    declarations.damage.clone().unwrap_or_else(undeclared)
                })?;
                match self.validated.as_deref() {
                    Some((id, value)) if *id == declaration.id => Ok(value.clone()),
                    _ => Ok(evaluation.read(evaluation.value_of(module, declaration))),
                }
            }
            Target::Each(name) | Target::Count(name) => {
                let instance = self.instance.as_ref().ok_or_else(meaningless)?;
                let element = instance.element.clone()?;
                evaluation.rest_on(&instance.basis);
                match (target, name.as_str(), &instance.key) {
                    (Target::Count(_), "index", InstanceKey::Index(index)) => {
                        Ok(Value::integer(*index as i64))
                    }
                    (Target::Each(_), "key", InstanceKey::Name(key)) => Ok(Value::string(key)),
                    (Target::Each(_), "value", InstanceKey::Name(_)) => Ok(element),
                    (Target::Each(_), _, InstanceKey::Index(_)) if !element.is_null() => {
                        Ok(element)
                    }
                    _ => Err(meaningless()),
                }
            }
            Target::Path(name) => match name.as_str() {
                "module" => Ok(Value::string(&relative(
                    &evaluation.declarations(module).folder,
                    root.folder(),
                ))),
                "root" if evaluation.platform.has_unknown_caller() => {
                    Err(unknown(Reason::CallerDecides))
                }
                "root" => Ok(Value::string(".")),
                _ => Err(unknown(Reason::DiffersBetweenProvisioners)),
            },
            Target::Engine(name)
                if name == "workspace"
                    && let Some(name) = evaluation.platform.workspace_name() =>
            {
                Ok(Value::string(name))
            }
            Target::Engine(_) => Err(unknown(Reason::DiffersBetweenWorkspaces)),
            Target::Own => {
                let instance =
                    self.instance.as_ref().filter(|_| !evaluation.platform.is_validating());
                let own = Referent::Instance(Rc::clone(instance.ok_or_else(meaningless)?));
                Ok(evaluation.handle(own, unknown(Reason::NeedsProvider), Type::Dynamic))
            }
            Target::Bound(_) | Target::Incomplete => Err(meaningless()),
        }
    }

    fn presence(&self, path: &str) -> Presence {
        self.evaluation.platform.presence(self.evaluation.configuration, path)
    }

    fn is_present(&self, path: &str, at: &Span) -> Known<bool> {
        match self.presence(path) {
            Presence::AsOnDisk => Ok(true),
            Presence::Absent => Ok(false),
            Presence::Doubtful(clause) => {
                let clause = format!("looks at a path that {clause}");
                Err(Unknown::new(Reason::Unreadable(clause.into()), at.text(), Some(at.clone())))
            }
        }
    }

    /// Returns `None` if the path does not exist. A module that is analysed alone may be run from
    /// any folder, so only a path that starts at the module is certain.
    fn found<T>(&self, result: Result<T, ReadError>, at: &Span) -> Known<Option<T>> {
        let reason = match result {
            Ok(found) => return Ok(Some(found)),
            Err(ReadError::NotFound)
                if !self.evaluation.platform.has_unknown_caller()
                    || at.text().contains("${path.module}/") =>
            {
                return Ok(None);
            }
            Err(error) => Reason::Unreadable(format!("reads a path that {error}").into()),
        };
        Err(Unknown::new(reason, at.text(), Some(at.clone())))
    }
}

impl Scope for Frame<'_> {
    fn lookup(
        &self,
        root: &Ident,
        steps: &[Step],
        source: &Arc<Source>,
    ) -> eval::Result<(Value, usize)> {
        if let Some(value) = self.element.as_ref().and_then(|it| it.bound_to(&root.text)) {
            return Ok((value.clone(), 0));
        }
        let language = match self.evaluation.configuration.module().kind {
            FileKind::Configuration => FileKind::Configuration,
            _ => FileKind::language_of(source.path()),
        };
        let (target, length) = Target::in_language(language, root, steps);
        let at = || {
            source.span(steps[..length].iter().map(Step::range).fold(root.range, |a, b| a.cover(b)))
        };
        let run = self.module.call.as_ref().filter(|_| language == FileKind::Test);
        let of_test = run.and_then(|it| Run::of(self.evaluation, it)?.own_value(&target, &at));
        let value = of_test.unwrap_or_else(|| self.resolve(&target, at));
        Ok((value.unwrap_or_else(|cause| Value::unknown(cause, Type::Dynamic)), length))
    }

    fn attribute(&self, handle: Handle, name: &str, _at: &Span) -> eval::Result<Value> {
        let evaluation = self.evaluation;
        match evaluation.referent(handle) {
            Referent::Identifier(..) => Err(eval::Error::new("a string has no attributes")),
            Referent::Instance(instance) => match &instance.declaration.name {
                Name::Resource(_) => {
                    evaluation.require_attribute(&instance, name)?;
                    let mut evaluated = evaluation.resource_attribute(&instance, name);
                    let error = evaluated.error.take();
                    let value = evaluation.read(evaluated);
                    error.map_or(Ok(value), |it| Err(Rc::unwrap_or_clone(it)))
                }
                _ => evaluation.output_of(&instance, name),
            },
        }
    }

    fn read_file(&self, path: &str, at: &Span) -> Known<Option<Arc<[u8]>>> {
        let root = self.evaluation.configuration;
        let on_disk = on_disk(root.folder(), path, at)?;
        if let Presence::Absent = self.presence(path) {
            return Ok(None);
        }
        self.found(root.files.bytes(&on_disk), at)
    }

    fn read_template(&self, path: &str, at: &Span) -> Known<Option<Arc<TemplateFile>>> {
        let root = self.evaluation.configuration;
        let on_disk = on_disk(root.folder(), path, at)?;
        if let Presence::Absent = self.presence(path) {
            return Ok(None);
        }
        self.found(root.template(&on_disk), at)
    }

    fn has_file(&self, path: &str, at: &Span) -> Known<bool> {
        let root = self.evaluation.configuration;
        let on_disk = on_disk(root.folder(), path, at)?;
        Ok(self.is_present(path, at)? && self.found(root.files.size(&on_disk), at)?.is_some())
    }

    fn list_files(&self, folder: &str, at: &Span) -> Known<Vec<String>> {
        let root = self.evaluation.configuration;
        let top = on_disk(root.folder(), folder, at)?;
        if !self.is_present(folder, at)? {
            return Ok(Vec::new());
        }
        let unknown = |reason| Err(Unknown::new(reason, at.text(), Some(at.clone())));
        let (mut files, mut pending) = (Vec::new(), vec![String::new()]);
        while let Some(prefix) = pending.pop() {
            let Some(entries) = self.found(root.files.list(&top.join(&prefix)), at)? else {
                continue;
            };
            for entry in entries.iter() {
                if !self.is_present(&format!("{folder}/{prefix}{}", entry.name), at)? {
                    continue;
                }
                match entry.kind {
                    EntryKind::File => files.push(format!("{prefix}{}", entry.name)),
                    // Links can loop.
                    EntryKind::Folder if entry.is_link => return unknown(Reason::Unsupported),
                    // These folders can be huge.
                    EntryKind::Folder if matches!(&*entry.name, ".terraform" | ".git") => {}
                    EntryKind::Folder => pending.push(format!("{prefix}{}/", entry.name)),
                    EntryKind::Other => {}
                }
            }
            if files.len() + pending.len() > MAX_LISTED_FILES {
                return unknown(Reason::OverLimit);
            }
        }
        files.sort();
        Ok(files)
    }

    fn is_validating(&self) -> bool {
        self.evaluation.platform.is_validating()
    }

    fn lacks_function(&self, name: &str) -> Option<Reason> {
        self.evaluation.platform.lacks_function(name, self.module.node)
    }

    fn dialect(&self) -> Dialect {
        self.evaluation.configuration.dialect
    }

    fn budget(&self) -> &Budget {
        &self.evaluation.budget
    }
}

/// An absolute path names something on the provisioner, not on this machine.
pub(super) fn on_disk(root: &Path, path: &str, at: &Span) -> Known<std::path::PathBuf> {
    if path.starts_with('~') || Path::new(path).has_root() {
        return Err(Unknown::new(Reason::DiffersBetweenProvisioners, at.text(), Some(at.clone())));
    }
    Ok(root.join(path))
}

fn relative(folder: &Path, root: &Path) -> String {
    let path = relative_path(folder, root);
    if path.is_empty() { ".".to_owned() } else { path }
}
