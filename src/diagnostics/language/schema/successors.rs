//! The fixes that put a successor in the place of a name that Coder's provider has given up.
//!
//! A fix is certain only if it keeps the behaviour, and if each release that may be installed has
//! what it writes.

use itertools::Itertools;

use crate::{
    address::ResourceAddress,
    build::{Node, Provider},
    coder::{
        Root,
        input_files::{files_of, tests_of},
    },
    diagnostics::{Code, Edit, Fault, Fix, is_slug},
    model::{Access, Declaration, Module, Name, Reference, is_json, references_in_block},
    schema::{BlockSchema, CoderType, ProviderSchema, Release, Successor},
    syntax::{
        Attribute, Block, Expr, ExprKind, Ident,
        edit::{self, NewBlock},
    },
    text::{Span, TextRange, numbered},
};

/// A block whose arguments may have successors.
pub(super) struct Site<'a> {
    pub(super) module: &'a Module,
    pub(super) declaration: &'a Declaration,
    pub(super) block: &'a Block,
    pub(super) provider: &'a Provider,
    pub(super) schema: &'a BlockSchema,
}

impl Site<'_> {
    /// Gives a fault its fix, if it is about a name with a successor.
    pub(super) fn with_fix(&self, fault: Fault) -> Fault {
        let is_of_name = matches!(fault.code, Code::Deprecated | Code::UnknownArgument);
        match is_of_name.then(|| self.fix(&fault.span)).flatten() {
            Some(fix) => fault.without_fixes().fixed_by([fix]),
            None => fault,
        }
    }

    fn fix(&self, name: &Span) -> Option<Fix> {
        let release = self.provider.release?;
        let gone = || {
            let mut absent = self.schema.absent.iter();
            absent.rfind(|it| it.name == name.text() && it.releases.end <= release)
        };
        let successor = self.schema.heading_of(name.text()).or_else(gone)?.successor?;
        if let Successor::IdAs(new) = successor {
            return self.id_as(name, new);
        }
        let old = self.block.body.attribute(name.text());
        let old = old.filter(|it| it.name_span() == *name && !it.is_damaged)?;
        let mut fix = match successor {
            Successor::Renamed(new) => self.replaced(old, new, old.value_span().text())?,
            Successor::Opposite(new) => self.opposite(old, new)?,
            Successor::BlockingIf(blocks_if) => self.behavior(old, blocks_if)?,
            Successor::Default => self.as_default()?,
            Successor::Needless(_) => self.removed(old, true),
            Successor::Advice(_) => self.removed(old, is_home_folder(old)),
            Successor::OfOwner(_) | Successor::IdAs(_) => return None,
        };
        match successor {
            Successor::Renamed(new) => fix
                .edits
                .extend(self.reads_of(name.text()).map(|span| Edit { span, text: new.into() })),
            _ => fix.is_certain &= self.reads_of(name.text()).next().is_none(),
        }
        fix.edits.extend(self.implied_slug());
        Some(fix)
    }

    /// The places where the module reads one attribute of the block.
    fn reads_of(&self, attribute: &str) -> impl Iterator<Item = Span> {
        references_of(self.module).filter_map(move |it| {
            it.declared_name().filter(|name| **name == self.declaration.name)?;
            let member = it.member_of(self.declaration).filter(|it| it.text == attribute)?;
            Some(it.span.with_range(member.range))
        })
    }

    /// Early releases had no `slug`, and Coder then takes the block's name for it.
    fn implied_slug(&self) -> Option<Edit> {
        let label = self.declaration.name.label();
        let is_implied = self.declaration.name.is(CoderType::App)
            && !self.block.body.has("slug")
            && self.declaration.keyed_by().is_none()
            && !is_json(self.block.span.path())
            && is_slug(label);
        is_implied.then(|| edit::prepend_argument(self.block, "slug", &format!("\"{label}\"")))?
    }

    fn removed(&self, old: &Attribute, is_certain: bool) -> Fix {
        let edits = edit::remove_argument(self.block, old);
        Fix { title: format!("Remove `{}`", old.name.text), edits, is_certain }
    }

    fn replaced(&self, old: &Attribute, name: &str, value: &str) -> Option<Fix> {
        self.schema.argument(name)?;
        // Only the author knows which of the two is meant.
        if self.block.body.has(name) {
            return Some(self.removed(old, false));
        }
        let (start, end) = (old.name.range, old.value.range);
        let between = &old.source().text()[TextRange::new(start.end(), end.start())];
        let (span, text) = (old.span.with_range(start.cover(end)), [name, between, value].concat());
        Some(Fix {
            title: format!("Change `{}` to `{name}`", old.name.text),
            edits: vec![Edit { span, text }],
            is_certain: oldest_has(self.provider, self.declaration.coder_type?, Some(name)),
        })
    }

    fn opposite(&self, old: &Attribute, new: &str) -> Option<Fix> {
        // An app that Coder does not serve has no address of either kind.
        let is_excluded = self.schema.headings().any(|it| {
            let is_set = |it: &Attribute| flag(&it.value) != Some(false);
            it.conflicts.contains(&new)
                && it.name != old.name.text
                && self.block.body.attribute(&it.name).is_some_and(|it| is_set(it))
        });
        let has_external = self.block.body.has("external");
        match flag(&old.value) {
            _ if is_excluded => Some(self.removed(old, flag(&old.value).is_some())),
            // The provider refuses the two together, even if both are false.
            Some(value) if has_external => Some(self.removed(old, value)),
            Some(value) => self.replaced(old, new, &(!value).to_string()),
            None => self.computed(old, new, |value| format!("!{value}")),
        }
    }

    fn behavior(&self, old: &Attribute, blocks_if: bool) -> Option<Fix> {
        const NEW: &str = "startup_script_behavior";

        let word = |value| if value == blocks_if { "\"blocking\"" } else { "\"non-blocking\"" };
        match flag(&old.value) {
            Some(value) => self.replaced(old, NEW, word(value)),
            None => {
                self.computed(old, NEW, |it| format!("{it} ? {} : {}", word(true), word(false)))
            }
        }
    }

    /// Replaces a flag that is not written out. An operator refuses the null that the argument took.
    fn computed(&self, old: &Attribute, new: &str, write: impl Fn(&str) -> String) -> Option<Fix> {
        if matches!(old.value.kind, ExprKind::Null) {
            return Some(self.removed(old, true));
        }
        let fix = self.replaced(old, new, &write(&operand(old)?))?;
        Some(Fix { is_certain: fix.is_certain && self.has_value(old), ..fix })
    }

    fn has_value(&self, argument: &Attribute) -> bool {
        let read = || {
            let mut references = self.declaration.references.iter();
            let whole = references.find(|it| argument.span.contains(&it.span))?;
            let target = self.module.get(whole.declared_name()?)?;
            let may_default_to_null = target
                .argument("default")
                .is_some_and(|it| matches!(it.value.kind, ExprKind::Null));
            Some(match target.name {
                Name::Variable(_) => whole.path.is_empty() && !may_default_to_null,
                _ => target.name.is(CoderType::Parameter),
            })
        };
        match argument.value.kind {
            ExprKind::Unary { .. } | ExprKind::Binary { .. } => true,
            ExprKind::Variable { .. } => read() == Some(true),
            _ => false,
        }
    }

    /// The provider took `legacy_variable` for the default unless it was null, and refused either of
    /// the two arguments without the other.
    fn as_default(&self) -> Option<Fix> {
        let argument = |name| self.block.body.attribute(name).map(|it| &**it);
        let (variable, name) = (argument("legacy_variable"), argument("legacy_variable_name"));
        let mut removed = variable.into_iter().chain(name).collect_vec();
        if !removed.iter().all(|it| self.block.span.contains(&it.span)) {
            return None;
        }
        let change = match (variable, argument("default")) {
            (None, _) => None,
            (Some(variable), None) => {
                removed.remove(0);
                Some(Edit { span: variable.name_span(), text: "default".into() })
            }
            (Some(it), Some(default)) if it.value_span().text() == default.value_span().text() => {
                None
            }
            (Some(variable), Some(default)) => {
                let (first, second) = (operand(variable)?, operand(default)?);
                let text = format!("{first} != null ? {first} : {second}");
                Some(Edit { span: default.value_span(), text })
            }
        };
        let edits =
            edit::remove_arguments(self.block, &removed).into_iter().chain(change).collect();
        Some(Fix { title: "Use `default` for the legacy variable".into(), edits, is_certain: true })
    }

    fn id_as(&self, kind: &Span, new: &str) -> Option<Fix> {
        let old = self.block.body.blocks_of(kind.text()).exactly_one().ok()?;
        let id = old.body.attributes.iter().exactly_one().ok().filter(|it| it.name.text == "id")?;
        let is_plain = !is_json(old.span.path())
            && !edit::has_comment(old.span.text())
            && !id.span.text().contains('\n')
            && !self.block.body.has(new);
        let text = format!("{new} = {}", id.value_span().text());
        is_plain.then_some(Fix {
            title: format!("Change `{}` to `{new}`", kind.text()),
            edits: vec![Edit { span: old.span.clone(), text }],
            is_certain: oldest_has(self.provider, self.declaration.coder_type?, Some(new))
                && self.reads_of(kind.text()).next().is_none(),
        })
    }
}

/// Whether an argument is an agent's `dir` that names where the agent starts anyway.
pub(super) fn is_home_folder(argument: &Attribute) -> bool {
    let text = argument.value.as_string().map(|it| &*it.value);
    argument.name.text == "dir" && matches!(text, Some("" | "~" | "$HOME"))
}

/// Changes a block's type, which is at `label`, together with the references to the block.
pub(super) fn of_type(
    root: &Root,
    node: &Node,
    provider: &Provider,
    address: &ResourceAddress,
    label: &Span,
) -> Option<Fix> {
    let old = Name::Resource(address.clone());
    let Successor::Renamed(type_name) = old.coder_type()?.schema().successor? else { return None };
    let ty = CoderType::named(type_name)?;
    let new = Name::of_coder(ty, &address.name);
    if node.module.get(&new).is_some() || !provider.schema.as_ref()?.has(ty.mode(), type_name) {
        return None;
    }
    // Override files and the twins for OpenTofu declare the block again.
    let tests = tests_of(root, node).into_iter().filter(|it| it.0 == node.module.folder);
    let files = files_of(root, node).into_iter().chain(tests.map(|it| it.1)).collect_vec();
    let mut edits = vec![Edit { span: label.clone(), text: type_name.into() }];
    for block in files.iter().flat_map(|it| &it.body().blocks) {
        if Name::of_block(block).as_ref() == Some(&old) {
            let span = block.span.with_range(block.labels[0].range);
            edits.push(Edit { span, text: type_name.into() });
        }
        let references = references_in_block(block).into_iter();
        let references = references.filter(|it| it.declared_name() == Some(&old));
        edits.extend(references.map(|it| Edit { span: it.span, text: new.to_string() }));
    }
    // In JSON, the blocks of one type share its label.
    Some(Fix {
        title: format!("Change to `{type_name}`"),
        edits: edits.into_iter().unique().collect(),
        is_certain: oldest_has(provider, ty, None)
            && files.iter().all(|it| it.parse.errors.is_empty()),
    })
    .filter(|_| !is_json(label.path()))
}

/// Reads `attribute` from a `coder_workspace_owner`, in place of the workspace's `member`. It
/// declares that data source too, if the module has no plain one.
pub(in crate::diagnostics::language) fn to_owner(
    module: &Module,
    provider: &Provider,
    reference: &Reference,
    member: &Ident,
    attribute: &str,
) -> Option<Fix> {
    let span = reference.span.with_range(reference.span.range.cover(member.range));
    // A splat makes a list of the value.
    let mut steps = reference.path.iter().take_while(|it| !matches!(it, Access::Splat));
    steps.find(|it| matches!(it, Access::Attribute(name) if name == member))?;
    if edit::has_comment(span.text()) {
        return None;
    }
    // With a `depends_on`, the values may be unknown in the plan, which replaces what rests on them.
    let is_plain = |it: &Declaration| {
        it.check.is_none() && !it.is_repeated() && it.argument("depends_on").is_none()
    };
    let (name, mut edits) = match module.resources(CoderType::Owner).find(|it| is_plain(it)) {
        Some(owner) => (owner.name.clone(), Vec::new()),
        None => new_owner(module)?,
    };
    let text = format!("{name}.{attribute}");
    let title = format!("Change to `{text}`");
    edits.push(Edit { span, text });
    // Early releases gave `""` for an owner with no real name, and later ones give `"default"`.
    // That must not reach a resource which holds data.
    let mut of_coder = module.declarations.iter().filter(|it| it.name.is_coder_block());
    let keeps_value = attribute != "full_name"
        || of_coder
            .any(|it| it.name.is_managed() && it.definition.span().contains(&reference.span));
    // A broken file may declare the data source, and Terraform does not see one in a `.tofu` file.
    let is_certain = keeps_value
        && module.is_flawless()
        && module.hidden.is_empty()
        && oldest_has(provider, CoderType::Owner, Some(attribute));
    Some(Fix { title, edits, is_certain })
}

/// Every fix in a module declares it at the same place, so that two of them cannot both be applied.
fn new_owner(module: &Module) -> Option<(Name, Vec<Edit>)> {
    let workspaces = module.resources(CoderType::Workspace).filter(|it| it.check.is_none());
    let beside = workspaces.filter_map(|it| it.block()).find(|it| !is_json(it.span.path()))?;
    let name = |label: &str| Name::of_coder(CoderType::Owner, label);
    let label = numbered("me", '_', |it| module.get(&name(it)).is_none());
    let block = NewBlock::new(format!("data \"{}\" \"{label}\"", CoderType::Owner.name()));
    let block = match beside.body.attribute("provider") {
        Some(chosen) => block.argument("provider", chosen.value_span().text()),
        None => block,
    };
    Some((name(&label), edit::insert_after(beside, &[block])))
}

/// Whether a type, or a name in it, is in the oldest release to which a module that is not
/// downloaded could hold the provider.
fn oldest_has(provider: &Provider, ty: CoderType, name: Option<&str>) -> bool {
    let has = |release| {
        let schema = ProviderSchema::of_coder(release);
        schema.resource(ty.mode(), ty.name()).is_some_and(|it| name.is_none_or(|new| it.lists(new)))
    };
    !provider.may_be_older
        || Release::published().find(|it| provider.allows(&it.version())).is_none_or(has)
}

fn references_of(module: &Module) -> impl Iterator<Item = &Reference> {
    let declared = module.declarations.iter().flat_map(|it| &it.references);
    declared.chain(module.statements.iter().flat_map(|it| &it.references))
}

/// The value of a flag that is written out, with or without quotes.
fn flag(value: &Expr) -> Option<bool> {
    match &value.kind {
        ExprKind::Bool(value) => Some(*value),
        _ => value.as_string()?.value.parse().ok(),
    }
}

/// An argument's value as native text that can stand beside an operator.
fn operand(argument: &Attribute) -> Option<String> {
    let value = argument.value_span();
    let text = match argument.value.kind {
        _ if is_json(value.path()) || value.text().contains('\n') => return None,
        ExprKind::Binary { .. } | ExprKind::Conditional { .. } => format!("({})", value.text()),
        _ => value.text().to_owned(),
    };
    Some(text)
}
