//! The bounds that make every evaluation end soon, in little memory.

use std::{
    cell::{Cell, OnceCell},
    fmt,
    rc::Rc,
};

use derive_more::{Add, Sub};

use super::{Attempt, Stop, Value};
use crate::text::Span;

const MAX_STEPS: usize = 20_000_000;
const MAX_ALLOCATED: usize = 512 << 20;
/// This depth fits a 64 MiB stack in a debug build.
const MAX_RECURSION: usize = 5_000;
pub(super) const MAX_TEMPLATE_NESTING: usize = 64;
pub(super) const MAX_VALUE_DEPTH: usize = 512;
pub(super) const MAX_VALUE_BYTES: usize = 384 << 20;
/// Building a collection takes a few times the memory of the result.
pub(super) const MAX_ELEMENTS: usize = MAX_VALUE_BYTES / size_of::<Value>() / 4;
pub(super) const MAX_STRING_BYTES: usize = 32 << 20;
pub(super) const MAX_NUMBER_BITS: u64 = 4_096;

/// How much of a value can be walked in about the time of one step.
const BYTES_PER_STEP: usize = 32;

/// Bounds the steps, depth and value size of one whole evaluation. Past a bound, results are
/// unknown rather than errors, so that `try` cannot hide the refusal. Clones share their count.
#[derive(Debug, Clone, Default)]
pub(crate) struct Budget(Rc<Spent>);

#[derive(Debug, Default)]
struct Spent {
    steps: Account<MAX_STEPS>,
    memory: Account<MAX_ALLOCATED>,
    recursion: Cell<usize>,
    overrun: OnceCell<(String, Span)>,
    /// The part of what is spent that [`Budget::measure`] leaves out.
    apart: Cell<Cost>,
}

#[derive(Debug, Clone, Copy, Default, Add, Sub)]
pub(super) struct Cost {
    pub(super) steps: usize,
    bytes: usize,
}

/// Beyond `MAX` lies a reserve, so that one runaway expression does not starve all that follow.
#[derive(Debug, Default)]
struct Account<const MAX: usize> {
    spent: Cell<usize>,
    /// How far the outermost expression in progress may go.
    ceiling: Cell<usize>,
}

impl<const MAX: usize> Account<MAX> {
    fn renew(&self) {
        let share_of_reserve = (MAX + MAX / 8 - self.spent.get()) / 8;
        self.ceiling.set(MAX.max(self.spent.get() + share_of_reserve));
    }

    fn has(&self, amount: usize) -> bool {
        amount <= self.ceiling.get() - self.spent.get()
    }

    fn take(&self, amount: usize) -> bool {
        let is_there = self.has(amount);
        if is_there {
            self.spent.update(|spent| spent + amount);
        }
        is_there
    }
}

impl Budget {
    /// Returns a budget that has only `steps_left` steps.
    #[cfg(any(test, fuzzing))]
    pub(super) fn nearly_spent(steps_left: usize) -> Budget {
        let budget = Budget::default();
        budget.0.steps.spent.set(MAX_STEPS + MAX_STEPS / 8 - steps_left * 8);
        budget
    }

    /// The first bound that was passed, such as "20,000,000 evaluation steps", and where.
    pub(crate) fn overrun(&self) -> Option<(String, Span)> {
        self.0.overrun.get().cloned()
    }

    pub(super) fn is_overrun(&self) -> bool {
        self.0.overrun.get().is_some()
    }

    fn spent(&self) -> Cost {
        Cost { steps: self.0.steps.spent.get(), bytes: self.0.memory.spent.get() }
    }

    /// Returns what `work` has cost, but for what it did [`apart`](Budget::apart).
    pub(super) fn measure<T>(&self, work: impl FnOnce() -> T) -> (T, Cost) {
        let own = || self.spent() - self.0.apart.get();
        let before = own();
        (work(), own() - before)
    }

    /// Does work that is paid for once, and not by each evaluation that needs it.
    pub(super) fn apart<T>(&self, work: impl FnOnce() -> T) -> T {
        let (spent, apart) = (self.spent(), self.0.apart.get());
        let result = work();
        self.0.apart.set(apart + (self.spent() - spent));
        result
    }

    /// Pays for a remembered evaluation, so that limits do not depend on what is remembered. It
    /// pays nothing if it cannot pay all.
    pub(super) fn repay(&self, Cost { steps, bytes }: Cost) -> bool {
        self.0.steps.has(steps) && self.0.memory.take(bytes) && self.0.steps.take(steps)
    }

    pub(crate) fn record(&self, limit: impl fmt::Display, at: &Span) {
        self.0.overrun.get_or_init(|| (limit.to_string(), at.clone()));
    }

    /// Some work is paid for afterwards, so a refusal ends the whole expression.
    pub(super) fn spend(&self, steps: usize) -> Attempt<()> {
        let account = &self.0.steps;
        let is_within = account.take(steps);
        if !is_within {
            account.spent.set(account.ceiling.get());
        }
        Limit::Steps.check(is_within)
    }

    /// Pays for reading so many bytes of values.
    pub(super) fn walk(&self, bytes: usize) -> Attempt<()> {
        self.spend(bytes / BYTES_PER_STEP)
    }

    /// A refused request costs nothing, so smaller values can still be made.
    pub(super) fn allocate(&self, bytes: usize) -> Attempt<()> {
        Limit::Memory.check(self.0.memory.take(bytes))
    }

    /// Accounts for a new string, or a new collection of values that are already paid for.
    pub(super) fn admit(&self, value: Value) -> Attempt<Value> {
        value.check_size()?;
        self.allocate(value.own_bytes())?;
        Ok(value)
    }

    /// Spends one step, and goes one level deeper until the guard is dropped.
    pub(super) fn descend(&self) -> Attempt<Level<'_>> {
        let Spent { steps, memory, recursion, .. } = &*self.0;
        if recursion.get() == 0 {
            steps.renew();
            memory.renew();
        }
        self.spend(1)?;
        Limit::Recursion.check(recursion.get() < MAX_RECURSION)?;
        recursion.update(|depth| depth + 1);
        Ok(Level(recursion))
    }
}

pub(super) struct Level<'a>(&'a Cell<usize>);

impl Drop for Level<'_> {
    fn drop(&mut self) {
        self.0.update(|depth| depth - 1);
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Limit {
    Steps,
    Memory,
    Recursion,
    TemplateNesting,
    ValueDepth,
    ValueSize,
    StringSize,
    NumberSize,
}

impl Limit {
    pub(super) fn check(self, is_within: bool) -> Attempt<()> {
        if is_within { Ok(()) } else { Err(Stop::Over(self)) }
    }
}

pub(super) fn check_string_size(bytes: usize) -> Attempt<()> {
    Limit::StringSize.check(bytes <= MAX_STRING_BYTES)
}

/// Refuses a collection of so many elements before it is built.
pub(super) fn check_element_count(count: usize) -> Attempt<()> {
    Limit::ValueSize.check(count <= MAX_ELEMENTS)
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Limit::Steps => write!(f, "{},000,000 evaluation steps", MAX_STEPS / 1_000_000),
            Limit::Memory => write!(f, "{} MiB of computed values", MAX_ALLOCATED >> 20),
            Limit::Recursion => write!(f, "{MAX_RECURSION} levels of expressions and references"),
            Limit::TemplateNesting => write!(f, "{MAX_TEMPLATE_NESTING} nested template files"),
            Limit::ValueDepth => write!(f, "{MAX_VALUE_DEPTH} levels of nesting in a value"),
            Limit::ValueSize => write!(f, "{} MiB for one value", MAX_VALUE_BYTES >> 20),
            Limit::StringSize => write!(f, "{} MiB for one string", MAX_STRING_BYTES >> 20),
            Limit::NumberSize => write!(f, "{MAX_NUMBER_BITS} bits for one number"),
        }
    }
}
