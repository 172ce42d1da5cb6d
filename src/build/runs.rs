//! A test's `run`: what it gives the module, and whether its assertions hold.

use std::{rc::Rc, sync::Arc};

use smol_str::SmolStr;

use super::{
    BlockView, Evaluation, Frame, Instance, ModuleInstance, VariableSource, instances::about,
};
use crate::{
    certainty::{Basis, Known, Reason, Unknown},
    engine::{Dialect, Engine},
    eval::{Data, Type, Value, to_json},
    model::{CallInputs, Declaration, Definition, FileKind, Name, Target},
    syntax::{Block, Body},
    text::Span,
};

#[derive(Clone)]
pub(crate) struct Run<'a> {
    pub(super) evaluation: &'a Evaluation<'a>,
    pub(crate) instance: Rc<Instance>,
    pub(crate) block: Arc<Block>,
}

/// The result of a condition, if the engine gets as far as evaluating it.
pub(crate) enum Verdict {
    Holds,
    Fails(Basis),
    Unknown,
}

impl Evaluation<'_> {
    /// Returns the runs of a test file, in order.
    pub(crate) fn runs(&self) -> impl Iterator<Item = Run<'_>> {
        self.configuration.module().calls().filter_map(|it| self.run(it))
    }

    fn run(&self, declaration: &Arc<Declaration>) -> Option<Run<'_>> {
        Run::of(self, self.instances(&self.root_module(), declaration).listed.first()?)
    }
}

impl<'a> Run<'a> {
    pub(super) fn of(evaluation: &'a Evaluation<'a>, call: &Rc<Instance>) -> Option<Run<'a>> {
        let block = call.declaration.block().filter(|_| call.declaration.name.is_run())?;
        Some(Run { evaluation, instance: Rc::clone(call), block: Arc::clone(block) })
    }

    /// The run that an instance is, or is made in.
    pub(super) fn around(
        evaluation: &'a Evaluation<'a>,
        instance: &Rc<Instance>,
    ) -> Option<Run<'a>> {
        if evaluation.configuration.module().kind != FileKind::Test {
            return None;
        }
        Run::of(
            evaluation,
            std::iter::successors(Some(instance), |it| it.module.call.as_ref()).last()?,
        )
    }

    pub(crate) fn name(&self) -> &SmolStr {
        self.instance.declaration.name.label()
    }

    pub(crate) fn module(&self) -> Known<Rc<ModuleInstance>> {
        self.evaluation.called_module(&self.instance)
    }

    /// What the test gives a variable, with the place of that value.
    pub(crate) fn input(&self, name: &str) -> Known<Option<(Value, Span)>> {
        let (evaluation, test) = (self.evaluation, &self.instance.module);
        if let Some(own) = CallInputs::of(&self.block).named(name) {
            let value = evaluation.read(evaluation.frame(test).evaluate(own.holder));
            return Ok(Some((value, own.value_span())));
        }
        if self.block.body.blocks_of("variables").any(|it| it.body.is_damaged) {
            return Err(about(&self.instance.declaration, Reason::SyntaxError));
        }
        let file = evaluation.declarations(test);
        let Some(shared) = file.get(&Name::Variable(name.into())) else {
            return file.damage.clone().map_or(Ok(None), Err);
        };
        match &shared.definition {
            Definition::Local(it) => {
                Ok(Some((evaluation.read(evaluation.value_of(test, shared)), it.value_span())))
            }
            // A flag or a file may override this variable's default, and its type changes the
            // value.
            Definition::Block(_) => Err(about(shared, Reason::Unsupported)),
        }
    }

    /// Returns this run's variables as inputs for an analysis of the module.
    pub(crate) fn variables(&self) -> Vec<VariableSource> {
        let Ok(module) = self.module() else { return Vec::new() };
        let given = self.evaluation.declarations(&module).variables().filter_map(|variable| {
            let name = variable.name.label().clone();
            let unknown = |cause| Value::unknown(cause, Type::Dynamic);
            let (value, span) = self
                .input(&name)
                .unwrap_or_else(|cause| Some((unknown(cause), self.block.name_span())))?;
            // A handle means something only in this evaluation.
            let value = value.first_unknown().map(Unknown::derived).map_or(value, unknown);
            Some(VariableSource::OfRun { name, value, run: self.name().clone(), span })
        });
        given.collect()
    }

    /// What an assertion takes from the test, and not from the module.
    pub(super) fn own_value(&self, target: &Target, at: &dyn Fn() -> Span) -> Option<Known<Value>> {
        let Target::Declared(name) = target else { return None };
        if name.is_run() {
            return Some(self.evaluation.frame(&self.instance.module).resolve(target, at));
        }
        let Name::Variable(variable) = name else { return None };
        let (evaluation, module) = (self.evaluation, self.module().ok()?);
        let declarations = evaluation.declarations(&module);
        let given = self.input(variable).map(|it| it.map(|(value, _)| value));
        let Some(declared) = declarations.get(name) else {
            return given.transpose().filter(|_| declarations.damage.is_none());
        };
        // OpenTofu shows an assertion the value as it was given, and Terraform as it was converted.
        let mut in_files =
            evaluation.configuration.variable_files().filter_map(|it| it.entry(variable));
        let in_file = || Some(evaluation.frame(&module).evaluate(in_files.next_back()?).value);
        let given = given.ok()?.or_else(in_file)?;
        let converted = evaluation.value_of(&module, declared).value;
        let differs = given.ty() != converted.ty() || to_json(&given) != to_json(&converted);
        (differs && evaluation.configuration.dialect.allows(Engine::Tofu))
            .then(|| Err(Unknown::new(Reason::Unsupported, at().text(), Some(at()))))
    }

    pub(super) fn is_plan(&self) -> bool {
        says_plan(&self.block.body, "command") == Some(true)
    }

    /// Whether an earlier run may have left objects in the state.
    pub(super) fn follows_apply(&self) -> bool {
        let mut earlier = self.evaluation.runs().take_while(|it| it.name() != self.name());
        earlier.any(|it| !it.is_plan())
    }

    /// Why what the files say of the module may not be what this run leaves.
    pub(crate) fn doubt(&self) -> Option<Unknown> {
        let body = &self.block.body;
        let is_partial = body.blocks_of("plan_options").any(|it| {
            it.body.attribute("target").is_some()
                || it.body.attribute("mode").is_some_and(|it| it.value_span().text().contains('-'))
        });
        let is_cut_short = self.instance.declaration.expected_failures().next().is_some();
        let is_elsewhere = body.blocks_of("backend").next().is_some();
        (is_partial || is_cut_short || is_elsewhere)
            .then(|| about(&self.instance.declaration, Reason::Unsupported))
    }

    /// Why a later run may not get the outputs of this one.
    pub(super) fn doubt_of_outputs(&self) -> Option<Unknown> {
        let are_lost = self.is_plan()
            && self.evaluation.configuration.dialect != Dialect::Only(Engine::Terraform);
        self.doubt()
            .or_else(|| are_lost.then(|| about(&self.instance.declaration, Reason::Unsupported)))
    }

    /// Each `assert` block with its verdict.
    pub(crate) fn assertions(&self) -> impl Iterator<Item = (&Arc<Block>, Verdict)> {
        let module = self.module().ok().filter(|_| self.doubt().is_none());
        let frame = module.map(|it| self.evaluation.frame(&it));
        self.block.body.blocks_of("assert").map(move |block| {
            (block, frame.as_ref().map_or(Verdict::Unknown, |frame| frame.verdict(block)))
        })
    }

    /// Returns the assumptions under which all conditions of a variable, output, resource or check
    /// hold, or `None` if one may fail.
    pub(crate) fn passes(&self, name: &Name) -> Option<Basis> {
        let (evaluation, module) = (self.evaluation, self.module().ok()?);
        let (declarations, frame) = (evaluation.declarations(&module), evaluation.frame(&module));
        let mut basis = Basis::default();
        let mut hold = |frame: &Frame<'_>, holder: &Block| {
            let mut conditions =
                holder.body.blocks.iter().filter_map(|it| it.body.attribute("condition"));
            // A check's own data source can fail too.
            holder.body.blocks_of("data").next().is_none()
                && conditions.all(|it| {
                    let result = frame.evaluate(it);
                    basis.merge(&result.basis);
                    matches!(result.value.data, Data::Bool(true))
                })
        };
        let all_hold = match (name, declarations.get(name)) {
            _ if !declarations.is_flawless() => false,
            (Name::Block { label, .. }, _) => hold(
                &frame,
                declarations.blocks_of("check").find(|it| it.name_span().text() == label)?,
            ),
            (Name::Resource(_), Some(resource)) => {
                let instances = evaluation.instances(&module, resource);
                let of_instance = |BlockView { frame, block, .. }| {
                    block.body.blocks_of("lifecycle").all(|it| hold(&frame, it))
                };
                instances.unknown.is_none()
                    && instances.listed.iter().map(|it| evaluation.view(it)).all(of_instance)
            }
            (Name::Variable(_) | Name::Output(_), Some(it)) => hold(&frame, it.block()?),
            _ => false,
        };
        all_hold.then_some(basis)
    }
}

impl Frame<'_> {
    fn verdict(&self, assertion: &Block) -> Verdict {
        let condition =
            assertion.body.attribute("condition").filter(|_| !assertion.body.is_damaged);
        let Some(result) = condition.map(|it| self.evaluate(it)) else { return Verdict::Unknown };
        match result.value.data {
            Data::Bool(true) => Verdict::Holds,
            Data::Bool(false) => Verdict::Fails(result.basis),
            _ if result.error.is_some() => Verdict::Fails(result.basis),
            _ => Verdict::Unknown,
        }
    }
}

/// Whether an argument that takes `plan` or `apply` is set to `plan`.
pub(super) fn says_plan(body: &Body, argument: &str) -> Option<bool> {
    body.attribute(argument).map(|it| it.value_span().text().trim_matches('"') == "plan")
}
