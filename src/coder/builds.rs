//! The builds that Coder runs of one template version, and how its provisioner runs the engine.

use std::{borrow::Cow, cell::RefCell, collections::BTreeMap, rc::Rc, sync::Arc};

use derive_more::Deref;
use smol_str::SmolStr;

use super::{
    Choice, Obstacle, Ordering, Orders, Ownership, Role, Root, archive, form::evaluator, provider,
    sync::Units,
};
use crate::{
    build::{
        AttributeLookup, Configuration, Evaluation, Instance, NodeId, Platform, Presence, Symbol,
    },
    certainty::{InputOrigin, Known, Reason, Unknown},
    eval::Value,
    schema::{BlockSchema, CoderType},
};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum BuildKind {
    /// What the engine checks before each plan.
    Validation,
    /// The start build that a push plans. A plan's facts describe only this build.
    Import,
    /// The stop build that a push plans.
    Stop,
    /// The last build of a workspace. No push plans it.
    Deletion,
    /// The start of a workspace whose owner made other choices.
    #[default]
    Choice,
    /// The form as the upload evaluates it, with no plan and no downloaded module.
    Upload,
    /// The form for a new workspace.
    Form,
}

/// What differs between the builds.
#[derive(Debug, Clone, Default)]
pub(crate) struct Scenario {
    pub(crate) kind: BuildKind,
    /// The values by the parameter's `name`. Other parameters take their default.
    pub(crate) parameters: BTreeMap<SmolStr, Choice>,
    /// Why the other parameters are unknown, as under a preset that cannot be evaluated.
    pub(crate) unknown_parameters: Option<Unknown>,
    /// The root variables whose value comes from neither the files nor the user's inputs.
    pub(crate) variables: BTreeMap<SmolStr, Choice>,
    pub(crate) ownership: Ownership,
    /// Whether made-up names stand for those that differ between workspaces. Values can then be
    /// compared, but tell nothing of what exists.
    pub(crate) is_sample: bool,
    /// Whether tokens and the template's name are empty, as in a push. Otherwise they are unknown.
    pub(crate) is_blank: bool,
}

/// An evaluation of a root under one scenario.
#[derive(Deref)]
pub(crate) struct Build<'a> {
    pub(crate) root: &'a Root,
    pub(crate) kind: BuildKind,
    provisioner: Rc<Provisioner<'a>>,
    orders: Orders,
    #[deref]
    evaluation: Evaluation<'a>,
}

impl<'a> Build<'a> {
    pub(crate) fn new(root: &'a Root, scenario: &'a Scenario) -> Build<'a> {
        Build::of(root, Provisioner::new(root.role, scenario))
    }

    pub(crate) fn owning(root: &'a Root, scenario: Scenario) -> Build<'a> {
        Build::of(root, Provisioner::with(root.role, Cow::Owned(scenario)))
    }

    fn of(root: &'a Root, provisioner: Provisioner<'a>) -> Build<'a> {
        let (kind, provisioner) = (provisioner.scenario.kind, Rc::new(provisioner));
        let evaluation = Evaluation::new(root, provisioner.clone());
        Build { root, kind, provisioner, orders: Orders::default(), evaluation }
    }

    /// Switches to a scenario with other parameters, groups or roles. Values that do not depend on
    /// those are not computed again.
    pub(crate) fn choose(&mut self, scenario: Scenario) {
        debug_assert!(
            self.kind == scenario.kind
                || (self.kind, scenario.kind) == (BuildKind::Import, BuildKind::Choice)
        );
        (self.kind, self.orders) = (scenario.kind, Orders::default());
        self.provisioner = Rc::new(Provisioner::with(self.root.role, Cow::Owned(scenario)));
        self.evaluation.restart(self.provisioner.clone());
    }

    pub(crate) fn scenario(&self) -> &Scenario {
        &self.provisioner.scenario
    }

    /// An import with the root's own owner shares the root's cached orders.
    fn orders(&self) -> &Orders {
        let is_own = self.scenario().ownership == self.root.scenario.ownership;
        if self.kind == BuildKind::Import && is_own { &self.root.orders } else { &self.orders }
    }

    pub(crate) fn ordering(&self) -> &Ordering {
        self.orders().rules.get_or_init(|| self.list_order())
    }

    pub(crate) fn units(&self) -> &Units {
        self.orders().units.get_or_init(|| self.list_units())
    }

    /// The parameters whose value anything has asked for so far, by `name`.
    pub(crate) fn parameters_read(&self) -> BTreeMap<SmolStr, Rc<Instance>> {
        self.provisioner.parameters_read.borrow().clone()
    }
}

pub(super) struct Provisioner<'a> {
    role: Role,
    pub(super) scenario: Cow<'a, Scenario>,
    pub(super) parameters_read: RefCell<BTreeMap<SmolStr, Rc<Instance>>>,
}

impl Provisioner<'_> {
    pub(super) fn new(role: Role, scenario: &Scenario) -> Provisioner<'_> {
        Provisioner::with(role, Cow::Borrowed(scenario))
    }

    fn with(role: Role, scenario: Cow<'_, Scenario>) -> Provisioner<'_> {
        Provisioner { role, scenario, parameters_read: RefCell::default() }
    }
}

impl Platform for Provisioner<'_> {
    fn has_unknown_caller(&self) -> bool {
        self.role.has_unknown_caller()
    }

    fn is_validating(&self) -> bool {
        self.scenario.kind == BuildKind::Validation
    }

    fn is_form(&self) -> bool {
        matches!(self.scenario.kind, BuildKind::Upload | BuildKind::Form)
    }

    fn lacks_function(&self, name: &str, module: NodeId) -> Option<Reason> {
        self.is_form().then(|| evaluator::lacks_function(name, module))?
    }

    fn lacks_downloads(&self) -> Option<Reason> {
        (self.scenario.kind == BuildKind::Upload).then_some(evaluator::NOT_DOWNLOADED)
    }

    /// A sample stands for an existing workspace, which a release that had `owner` may have built.
    fn has_former_attribute(&self, instance: &Instance, name: &str) -> bool {
        self.scenario.is_sample
            && instance.declaration.name.is(CoderType::Workspace)
            && CoderType::Workspace.moved_to_owner(name).is_some()
    }

    fn symbol(&self, instance: &Instance, name: &str) -> Option<Symbol> {
        provider::symbol(instance.declaration.coder_type?, name)
    }

    /// The upload has not read the defaults yet, and so leaves them as they are written.
    fn passes_variables_as_text(&self) -> bool {
        self.role == Role::Template && self.scenario.kind != BuildKind::Upload
    }

    fn variable(&self, name: &str) -> Option<(Known<Arc<str>>, InputOrigin)> {
        self.scenario.variables.get(name).map(|it| (it.value.clone(), it.origin.clone()))
    }

    fn workspace_name(&self) -> Option<&'static str> {
        (self.role == Role::Template).then_some("default")
    }

    fn presence(&self, configuration: &Configuration, path: &str) -> Presence {
        match archive::obstacle(configuration, self.role, path) {
            None => Presence::AsOnDisk,
            Some(Obstacle::Excluded { .. }) => Presence::Absent,
            Some(obstacle) => Presence::Doubtful(format!("{obstacle}, which a push may leave out")),
        }
    }

    fn reads_name_by_name(&self, block: &BlockSchema) -> bool {
        block.name == CoderType::ScriptOrder.name() || block.name == "rule"
    }

    fn attribute(&self, lookup: &AttributeLookup<'_>) -> Option<Known<Value>> {
        if self.is_form() {
            return Some(self.form_attribute(lookup));
        }
        lookup.instance.declaration.name.is_coder_block().then(|| self.coder_attribute(lookup))
    }
}
