//! What a name in an expression stands for. Evaluation, fingerprints and navigation all ask here.

use smol_str::SmolStr;

use super::Name;
use crate::{
    address::ResourceMode,
    syntax::{Ident, Step},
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

#[derive(Debug, Clone)]
pub(crate) struct Reference {
    pub(crate) target: Target,
    pub(crate) usage: Usage,
    /// As far as it names the target: `module.db` of `module.db[0].url`.
    pub(crate) span: Span,
    /// The last name in `span`.
    pub(crate) name_range: TextRange,
    /// The attribute or output that follows, past one instance key or splat: `url`.
    pub(crate) member: Option<Ident>,
    /// The argument or nested block of the declaration that the reference is in.
    pub(crate) argument: SmolStr,
    /// False for `each`, `count` or `self` where it has no meaning.
    pub(crate) is_in_scope: bool,
    /// Inside `try`, `can` or something else that may not be evaluated.
    pub(crate) is_guarded: bool,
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
