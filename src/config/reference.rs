//! What a name in an expression stands for. Evaluation, fingerprints and navigation all ask here.

use smol_str::SmolStr;

use super::{Declaration, Name};
use crate::{
    address::ResourceMode,
    syntax::{ExprKind, Ident, Step},
    text::{Span, TextRange},
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Target {
    /// Something that the module should declare.
    Declared(Name),
    /// `each.NAME`.
    Each(SmolStr),
    /// `count.NAME`.
    Count(SmolStr),
    /// `self`.
    Own,
    /// `path.NAME`.
    Path(SmolStr),
    /// `terraform.NAME` or `tofu.NAME`.
    Engine(SmolStr),
    /// The variable of a `for` or the iterator of a `dynamic`, with the place that binds it.
    Bound(TextRange),
    /// Too short to name anything, such as `var` alone or `data.coder_workspace`.
    Incomplete,
}

impl Target {
    /// The target of a name that nothing binds, and how many of `steps` belong to it.
    pub(crate) fn of(root: &Ident, steps: &[Step]) -> (Target, usize) {
        let name = |index: usize| match steps.get(index) {
            Some(Step::Attribute(name)) if !name.text.is_empty() => Some(name.text.clone()),
            _ => None,
        };
        let named = |make: fn(SmolStr) -> Target| Some((make(name(0)?), 1));
        let resource =
            |mode| Some((Target::Declared(Name::resource(mode, &name(0)?, &name(1)?)), 2));
        let found = match root.text.as_str() {
            "var" => named(|name| Target::Declared(Name::Variable(name))),
            "local" => named(|name| Target::Declared(Name::Local(name))),
            "module" => named(|name| Target::Declared(Name::Call(name))),
            "data" => resource(ResourceMode::Data),
            "ephemeral" => resource(ResourceMode::Ephemeral),
            "resource" => resource(ResourceMode::Managed),
            "each" => named(Target::Each),
            "count" => named(Target::Count),
            "path" => named(Target::Path),
            "terraform" | "tofu" => named(Target::Engine),
            "self" => Some((Target::Own, 0)),
            type_name => name(0).map(|name| {
                (Target::Declared(Name::resource(ResourceMode::Managed, type_name, &name)), 1)
            }),
        };
        found.unwrap_or((Target::Incomplete, 0))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Usage {
    Value,
    /// In `depends_on` or `replace_triggered_by`.
    Dependency,
    /// In `provider` or `providers`.
    Provider,
    /// In `moved`, `removed` or `import`: what it names need not be declared.
    Address,
}

/// What picks among the instances of a reference's target.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pick {
    Nothing,
    /// `[0]` or `["key"]`.
    LiteralKey,
    ComputedKey,
    Splat,
}

impl Pick {
    pub(super) fn of(steps: &[Step]) -> Pick {
        match steps.first() {
            Some(Step::Index { key, .. }) => match key.kind {
                ExprKind::Number(_) | ExprKind::String(_) => Pick::LiteralKey,
                _ => Pick::ComputedKey,
            },
            Some(Step::Splat { .. }) => Pick::Splat,
            Some(Step::Attribute(_)) | None => Pick::Nothing,
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Reference {
    pub(crate) target: Target,
    pub(crate) usage: Usage,
    /// As far as it names the target: `module.db` of `module.db[0].url`.
    pub(crate) span: Span,
    /// The last name in `span`.
    pub(crate) name_range: TextRange,
    pub(crate) pick: Pick,
    /// The attribute or output that follows, past one instance key or splat: `url`.
    pub(crate) member: Option<Ident>,
    /// The argument or nested block of the declaration that the reference is in.
    pub(crate) argument: SmolStr,
    /// False for `each`, `count` or `self` where it has no meaning.
    pub(crate) is_in_scope: bool,
    /// Inside `try`, `can` or something else that may not be evaluated.
    pub(crate) is_guarded: bool,
    /// The label of the innermost `dynamic` block whose content it is in.
    pub(crate) dynamic: Option<TextRange>,
    /// Inside an attribute with a syntax error.
    pub(crate) is_damaged: bool,
}

impl Reference {
    pub(crate) fn declared_name(&self) -> Option<&Name> {
        match &self.target {
            Target::Declared(name) => Some(name),
            _ => None,
        }
    }

    /// `member`, where it belongs to an instance of `target`. In `module.db.eu`, `eu` is a key if
    /// the call has a `for_each`; in `module.db["a"].b`, `a` is the output if it has none.
    pub(crate) fn instance_member(&self, target: &Declaration) -> Option<&Ident> {
        let (has_count, has_keys) =
            (target.argument("count").is_some(), target.argument("for_each").is_some());
        let picks_instance = match self.pick {
            Pick::Nothing => !has_count && !has_keys,
            Pick::LiteralKey | Pick::ComputedKey => has_count || has_keys,
            Pick::Splat => !has_keys,
        };
        self.member.as_ref().filter(|_| picks_instance)
    }
}

pub(super) fn member(steps: &[Step]) -> Option<&Ident> {
    let steps = match steps {
        [Step::Index { .. }, rest @ ..] => rest,
        [Step::Splat { each, .. }, ..] => each,
        _ => steps,
    };
    match steps.first()? {
        Step::Attribute(name) => Some(name),
        _ => None,
    }
}
