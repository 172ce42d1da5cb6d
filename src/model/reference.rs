//! What a name in an expression stands for. Evaluation, fingerprints and navigation all ask here.

use smol_str::{SmolStr, format_smolstr};

use super::{Declaration, FileKind, Name};
use crate::{
    address::ResourceMode,
    eval::Repetition,
    schema::Usage,
    syntax::{Call, ExprKind, Ident, Step},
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
    /// The reference is too short to name anything, such as `var` alone or `data.coder_workspace`.
    Incomplete,
}

impl Target {
    /// The target of a name that nothing binds, and how many of `steps` belong to it.
    pub(crate) fn of(root: &Ident, steps: &[Step]) -> (Target, usize) {
        let name = |index| name_at(steps, index);
        let named = |make: fn(SmolStr) -> Target| Some((make(name(0)?), 1));
        let resource =
            |mode| Some((Target::Declared(Name::resource(mode, &name(0)?, &name(1)?)), 2));
        let found = match root.text.as_str() {
            "var" => named(|name| Target::Declared(Name::Variable(name))),
            "local" => named(|name| Target::Declared(Name::Local(name))),
            "module" => named(|name| Target::Declared(Name::Call(name))),
            "symbols" => named(|name| Target::Declared(Name::symbols(name))),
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

    /// Does what [`Target::of`] does, for any kind of file.
    pub(crate) fn in_language(language: FileKind, root: &Ident, steps: &[Step]) -> (Target, usize) {
        use FileKind::{Deployments, Stack, Test};

        let block = |kind: Option<SmolStr>, length: usize| {
            let name = Name::Block { kind: kind?, label: name_at(steps, length - 1)? };
            Some((Target::Declared(name), length))
        };
        let found = match (language, root.text.as_str()) {
            (Test, "output") => name_at(steps, 0).map(|it| (Target::Declared(Name::Output(it)), 1)),
            (Test, "run" | "check") => block(Some(root.text.clone()), 1),
            (Stack, "provider") | (Deployments, "store") => {
                block(name_at(steps, 0).map(|it| format_smolstr!("{}.{it}", root.text)), 2)
            }
            // The service binds `context` to the plan that a rule judges.
            (Deployments, "context") => Some((Target::Bound(root.range), 0)),
            (Stack | Deployments, "var" | "local" | "each" | "count" | "self" | "terraform") => {
                return Target::of(root, steps);
            }
            (Stack | Deployments, _) => block(Some(root.text.clone()), 1),
            _ => return Target::of(root, steps),
        };
        found.unwrap_or((Target::Incomplete, 0))
    }
}

fn name_at(steps: &[Step], index: usize) -> Option<SmolStr> {
    match steps.get(index) {
        Some(Step::Attribute(name)) if !name.text.is_empty() => Some(name.text.clone()),
        _ => None,
    }
}

/// One step past the name of a reference's target.
#[derive(Debug, Clone)]
pub(crate) enum Access {
    Attribute(Ident),
    /// `[0]`, or `["key"]` with its text.
    LiteralKey(Option<Ident>),
    ComputedKey,
    /// What follows applies to each element.
    Splat,
}

impl Access {
    pub(super) fn path(steps: &[Step]) -> Vec<Access> {
        let mut path = Vec::with_capacity(steps.len());
        for step in steps {
            path.push(match step {
                Step::Attribute(name) => Access::Attribute(name.clone()),
                Step::Index { key, .. } => match &key.kind {
                    ExprKind::Number(_) => Access::LiteralKey(None),
                    ExprKind::String(it) => Access::LiteralKey(Some(Ident {
                        text: (*it.value).into(),
                        range: it.content,
                    })),
                    _ => Access::ComputedKey,
                },
                Step::Splat { each, .. } => {
                    return [path, vec![Access::Splat], Access::path(each)].concat();
                }
            });
        }
        path
    }

    /// The `a` of `.a` and of `["a"]`.
    pub(crate) fn name(&self) -> Option<&Ident> {
        match self {
            Access::Attribute(name) => Some(name),
            Access::LiteralKey(name) => name.as_ref(),
            Access::ComputedKey | Access::Splat => None,
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Reference {
    pub(crate) target: Target,
    pub(crate) usage: Usage,
    /// The part of the reference that names the target: `module.db` of `module.db[0].url`.
    pub(crate) span: Span,
    /// The last name in `span`.
    pub(crate) name_range: TextRange,
    pub(crate) path: Vec<Access>,
    /// The argument or nested block of the declaration that the reference is in.
    pub(crate) argument: SmolStr,
    /// This is false for `each`, `count` or `self` where it has no meaning.
    pub(crate) is_in_scope: bool,
    /// Whether the reference is inside `try`, `can` or something else that may not be evaluated.
    pub(crate) is_guarded: bool,
    /// The label of the innermost `dynamic` block whose content it is in.
    pub(crate) dynamic: Option<TextRange>,
    /// Whether the reference is inside an attribute with a syntax error.
    pub(crate) is_damaged: bool,
}

impl Reference {
    pub(crate) fn declared_name(&self) -> Option<&Name> {
        match &self.target {
            Target::Declared(name) => Some(name),
            _ => None,
        }
    }

    /// The first attribute, past at most one key or splat: `url` of `module.db[0].url`.
    pub(crate) fn first_attribute(&self) -> Option<&Ident> {
        match &self.path[..] {
            [Access::Attribute(name), ..] | [_, Access::Attribute(name), ..] => Some(name),
            _ => None,
        }
    }

    /// The attribute or output that is picked from an instance of `target`. In `module.db.eu`, `eu`
    /// is a key if the call has a `for_each`; in `module.db["a"].b`, `a` is the output if it has none.
    pub(crate) fn member_of(&self, target: &Declaration) -> Option<&Ident> {
        let picks_instance = match self.path.first()? {
            Access::Splat if target.repeated_by(Repetition::ForEach).is_some() => return None,
            Access::Splat => true,
            _ => target.keyed_by().is_some(),
        };
        self.path.get(usize::from(picks_instance))?.name()
    }

    /// Whether the engines can tell without values what it picks.
    pub(crate) fn is_static(&self) -> bool {
        !matches!(self.path.first(), Some(Access::ComputedKey | Access::Splat))
    }

    /// What an address such as `module.a[0].module.b.docker_volume.home` names below its target.
    pub(crate) fn inner_names(&self) -> Vec<(Name, TextRange)> {
        let mut words = self.path.iter().filter_map(|it| match it {
            Access::Attribute(name) => Some(name),
            _ => None,
        });
        let (mut names, language) = (Vec::new(), FileKind::language_of(self.span.path()));
        while let Some(first) = words.next() {
            let rest: Vec<_> = words.clone().cloned().map(Step::Attribute).collect();
            let (Target::Declared(name), length) = Target::in_language(language, first, &rest)
            else {
                break;
            };
            names.extend(words.nth(length - 1).map(|last| (name, last.range)));
        }
        names
    }
}

#[derive(Debug, Clone)]
pub(crate) struct FunctionCall {
    pub(crate) name: Span,
    /// The count is `None` if the last argument is expanded.
    pub(crate) argument_count: Option<usize>,
    pub(crate) is_guarded: bool,
}

/// A call of a function that looks at files.
#[derive(Debug, Clone)]
pub(crate) struct FileRead {
    pub(crate) function: FileFunction,
    /// The call's first argument.
    pub(crate) path: Span,
    pub(crate) is_guarded: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum FileFunction {
    Content,
    Template,
    Existence,
    Listing,
}

impl FileFunction {
    pub(crate) fn of(call: &Call) -> Option<FileFunction> {
        match call.function() {
            "templatefile" => Some(FileFunction::Template),
            "fileexists" => Some(FileFunction::Existence),
            "fileset" => Some(FileFunction::Listing),
            name => name.starts_with("file").then_some(FileFunction::Content),
        }
    }
}
