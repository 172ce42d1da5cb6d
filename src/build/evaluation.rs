//! One lazy evaluation of a configuration. Each value is computed once, with what it assumes.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    sync::Arc,
};

use smol_str::SmolStr;

use super::{
    Argument, Configuration, Instance, Instances, ModuleInstance, Platform,
    dynamic::DynamicBlocks,
    frame::Place,
    memo::{Memo, Tally, Variance},
};
use crate::{
    certainty::{Assumption, Basis, Reason, Unknown},
    eval::{self, Budget, Data, Handle, Placeholder, Type, Value},
    model::{Declaration, DeclarationId},
    text::Span,
};

#[derive(Debug, Clone)]
pub(crate) struct Evaluated {
    pub(crate) value: Value,
    pub(crate) basis: Basis,
    /// Why the engines refuse the expression itself. `value` is then unknown.
    pub(crate) error: Option<Rc<eval::Error>>,
    /// Why the engines refuse the expression whenever an unknown value chooses one of its branches.
    pub(crate) branch_error: Option<Rc<eval::Error>>,
}

pub(crate) struct Evaluation<'a> {
    pub(crate) configuration: &'a Configuration,
    pub(super) platform: Rc<dyn Platform + 'a>,
    pub(crate) budget: Budget,
    pub(super) root_module: Rc<ModuleInstance>,
    /// The last id that was given to an instance or to a block of a `dynamic`.
    last_id: Cell<usize>,
    pub(super) instance_count: Tally,
    /// Counts the blocks that each `dynamic` makes.
    pub(super) dynamic_count: Tally,
    pub(super) variance: Variance,
    pub(super) expansions: Memo<(usize, DeclarationId), Rc<Instances>>,
    /// The called modules, keyed by the id of the call's instance.
    pub(super) children: Memo<usize, Rc<ModuleInstance>>,
    pub(super) certain_modules: Memo<(), Vec<Rc<ModuleInstance>>>,
    pub(super) arguments: Memo<Place, Argument>,
    pub(super) dynamic_blocks: Memo<Place, Rc<DynamicBlocks>>,
    values: Memo<Slot, Evaluated>,
    referents: RefCell<Vec<Referent>>,
    /// What the value being computed has assumed so far.
    assumed: RefCell<Basis>,
}

/// A value that expressions can name.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Slot {
    Declared { module: usize, declaration: DeclarationId },
    Attribute { instance: usize, name: SmolStr },
}

/// What a [`Handle`] stands for.
#[derive(Clone)]
pub(super) enum Referent {
    /// An instance of a resource or of a module call.
    Instance(Rc<Instance>),
    Identifier(Rc<Identifier>),
}

/// An identifier or token that the apply makes.
pub(crate) struct Identifier {
    pub(crate) declaration: Arc<Declaration>,
    /// The address of the instance that it belongs to.
    pub(crate) address: Arc<str>,
    pub(crate) attribute: SmolStr,
}

impl<'a> Evaluation<'a> {
    pub(crate) fn new(
        configuration: &'a Configuration,
        platform: Rc<dyn Platform + 'a>,
    ) -> Evaluation<'a> {
        Evaluation {
            configuration,
            platform,
            budget: Budget::default(),
            root_module: Rc::new(ModuleInstance::root()),
            last_id: Cell::new(0),
            instance_count: Tally::default(),
            dynamic_count: Tally::default(),
            variance: Variance::default(),
            expansions: Memo::default(),
            children: Memo::default(),
            certain_modules: Memo::default(),
            arguments: Memo::default(),
            dynamic_blocks: Memo::default(),
            values: Memo::default(),
            referents: RefCell::default(),
            assumed: RefCell::default(),
        }
    }

    /// Starts over with a platform that differs only where it [varies](Evaluation::vary).
    pub(crate) fn restart(&mut self, platform: Rc<dyn Platform + 'a>) {
        self.platform = platform;
        self.budget = Budget::default();
        self.variance = Variance::default();
        self.assumed = RefCell::default();
        self.instance_count.forget_varying();
        self.dynamic_count.forget_varying();
        self.expansions.forget_varying();
        self.children.forget_varying();
        self.certain_modules.forget_varying();
        self.arguments.forget_varying();
        self.dynamic_blocks.forget_varying();
        self.values.forget_varying();
    }

    /// Notes that the value being computed may differ after a restart.
    pub(crate) fn vary(&self) {
        self.variance.add(true);
    }

    pub(super) fn new_id(&self) -> usize {
        self.last_id.update(|it| it + 1);
        self.last_id.get()
    }

    /// Runs `compute` and returns its assumptions, without adding them to the enclosing
    /// computation.
    pub(super) fn tracking<T>(&self, compute: impl FnOnce() -> T) -> (T, Basis) {
        let outer = self.assumed.take();
        let result = compute();
        (result, self.assumed.replace(outer))
    }

    /// Notes that the value being computed rests on `basis`.
    pub(crate) fn rest_on(&self, basis: &Basis) {
        self.assumed.borrow_mut().merge(basis);
    }

    pub(crate) fn assume(&self, assumption: Assumption) {
        self.rest_on(&assumption.into());
    }

    /// Unwraps a value, and adds its assumptions to those of the value being computed.
    pub(crate) fn read(&self, evaluated: Evaluated) -> Value {
        self.rest_on(&evaluated.basis);
        evaluated.value
    }

    pub(super) fn memoized(
        &self,
        slot: Slot,
        declaration: &Declaration,
        compute: impl FnOnce() -> Evaluated,
    ) -> Evaluated {
        let computed = self.values.get(slot, &self.variance, || {
            let (evaluated, basis) = self.tracking(compute);
            Evaluated { basis: basis.and(&evaluated.basis), ..evaluated }
        });
        computed.unwrap_or_else(|| Value::unknown(cyclic(declaration), Type::Dynamic).into())
    }

    pub(super) fn handle(&self, referent: Referent, cause: Unknown, ty: Type) -> Value {
        let mut referents = self.referents.borrow_mut();
        let handle = Some(Handle(referents.len() as u32));
        referents.push(referent);
        Data::Unknown(Placeholder { cause, ty, handle }).into()
    }

    pub(super) fn referent(&self, handle: Handle) -> Referent {
        self.referents.borrow()[handle.0 as usize].clone()
    }

    /// The resource or call instance that a value such as `coder_agent.main` stands for.
    pub(crate) fn instance_behind(&self, value: &Value) -> Option<Rc<Instance>> {
        let Data::Unknown(placeholder) = &value.data else { return None };
        self.instance_of(placeholder.handle?)
    }

    pub(crate) fn instance_of(&self, handle: Handle) -> Option<Rc<Instance>> {
        match self.referent(handle) {
            Referent::Instance(instance) => Some(instance),
            Referent::Identifier(..) => None,
        }
    }

    /// Counts the instances made so far, as a measure of the work done.
    pub(crate) fn instance_count(&self) -> usize {
        self.instance_count.total()
    }

    pub(crate) fn passes_variables_as_text(&self) -> bool {
        self.platform.passes_variables_as_text()
    }

    pub(crate) fn is_form(&self) -> bool {
        self.platform.is_form()
    }

    pub(crate) fn identifier_behind(&self, value: &Value) -> Option<Rc<Identifier>> {
        match self.referent_of(value)? {
            Referent::Identifier(identifier) => Some(identifier),
            Referent::Instance(_) => None,
        }
    }

    fn referent_of(&self, value: &Value) -> Option<Referent> {
        let Data::Unknown(placeholder) = &value.data else { return None };
        Some(self.referent(placeholder.handle?))
    }
}

impl From<Value> for Evaluated {
    fn from(value: Value) -> Evaluated {
        Evaluated { value, basis: Basis::default(), error: None, branch_error: None }
    }
}

pub(super) fn cyclic(declaration: &Declaration) -> Unknown {
    invalid("it refers to itself", declaration.name.to_string(), declaration.name_span())
}

pub(super) fn invalid(why: impl Into<SmolStr>, subject: impl Into<SmolStr>, at: Span) -> Unknown {
    Unknown::new(Reason::Invalid(why.into()), subject, Some(at))
}
