//! References that name nothing, or something that has no meaning where they stand.

mod test_files;

use std::{cell::OnceCell, sync::Arc};

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{
    Code, Edit, Expansions, Fault, Fix, Report, Severity, Speller, members, misnamed, severity_in,
};
use crate::{
    address::ResourceAddress,
    build::{Callee, Node, NodeId, ProviderConfigurations},
    coder::{Role, Root},
    engine::Engine,
    model::{
        Declaration, DeclarationId, FileKind, Name, Reference, Statement, StatementKind, Target,
    },
    schema::Usage,
    syntax::{Block, is_identifier, keyword_meant},
    text::{Span, TextRange, TextSize, nearest_names},
};

pub(super) fn check<'a>(
    node: &'a Node,
    speller: &Speller,
    expansions: &Expansions<'_>,
    report: &mut Report<'a>,
) {
    let judge = Judge {
        root: report.root,
        node,
        speller,
        refused: report,
        language: node.module.kind,
        used_providers: OnceCell::new(),
    };
    let mut faults = Vec::new();
    let mut add = |fault: Option<Fault>| faults.extend(fault);
    // A data source of a `check` is walked with that block.
    for declaration in node.module.declarations.iter().filter(|it| it.check.is_none()) {
        // A brace out of place may have moved an expression away from what binds its names.
        if declaration.block().is_some_and(|block| block.body.is_damaged) {
            continue;
        }
        for reference in &declaration.references {
            let fault = match node.module.kind {
                FileKind::Test => judge.in_test(reference, declaration),
                _ => judge.reference(reference, None),
            };
            let fault = fault.filter(|_| !judge.follows_from_typo(reference, declaration));
            add(fault.or_else(|| judge.self_reference(reference, declaration)).map(|fault| {
                let fault = fault.at_most(judge.severity_of(reference, declaration));
                expansions.rate(fault, reference, node, declaration)
            }));
        }
    }
    for Statement { kind, block, references, .. } in &node.module.statements {
        let severity = match kind {
            _ if block.body.is_damaged => continue,
            StatementKind::Moved(_) => continue,
            StatementKind::Check | StatementKind::Import => Severity::Error,
            StatementKind::Removed { .. } if node.module.kind == FileKind::Stack => Severity::Error,
            // These are evaluated only in some runs.
            StatementKind::Action | StatementKind::Removed { .. } | StatementKind::Settings => {
                Severity::Warning
            }
        };
        for reference in references {
            let severity = if reference.dynamic.is_some() { Severity::Warning } else { severity };
            let fault = match node.module.kind {
                FileKind::Test => judge.in_test_setup(reference),
                _ => judge.reference(reference, Some(block)),
            };
            add(fault.map(|it| it.at_most(severity)));
        }
    }
    for fault in faults {
        report.add_for_any_call(node.id, fault.at_most(severity_in(&node.module, report.root)));
    }
}

struct Judge<'a> {
    root: &'a Root,
    node: &'a Node,
    speller: &'a Speller,
    /// What the checks before these have found.
    refused: &'a Report<'a>,
    /// The language of the references, which for a test's assertion is not that of `node`.
    language: FileKind,
    used_providers: OnceCell<FxHashSet<(NodeId, DeclarationId)>>,
}

impl Judge<'_> {
    /// `block` is the one around the reference, if it declares no name.
    fn reference(&self, reference: &Reference, block: Option<&Block>) -> Option<Fault> {
        if reference.is_damaged || reference.usage == Usage::Address {
            return None;
        }
        if !reference.is_in_scope {
            return Some(out_of_scope(reference));
        }
        match &reference.target {
            Target::Bound(_) | Target::Own => None,
            Target::Each(name) => self.attribute(reference, name, &["key", "value"]),
            Target::Count(name) => self.attribute(reference, name, &["index"]),
            Target::Path(name) => self.attribute(reference, name, &["cwd", "module", "root"]),
            Target::Engine(_)
                if reference.span.text().starts_with("tofu")
                    && !self.root.dialect.allows(Engine::Tofu) =>
            {
                let meant = [reference.span.text().replacen("tofu", "terraform", 1)];
                Some(undeclared(reference, "only OpenTofu knows `tofu`", &meant))
            }
            Target::Engine(name) => self.attribute(reference, name, &["applying", "workspace"]),
            Target::Incomplete => Some(self.incomplete(reference)),
            Target::Declared(name) => match self.node.module.get(name) {
                Some(target) => self.declared(reference, target, block),
                None if self.node.module.damage.is_some() => None,
                None => self.missing(reference, name),
            },
        }
    }

    /// Whether a name that has an error would have given the reference a meaning, as `count` does
    /// to `count.index` and `ignore_changes` to a bare word.
    fn follows_from_typo(&self, reference: &Reference, holder: &Declaration) -> bool {
        let Some(block) = holder.block() else { return false };
        let is_under_typo = || self.refused.has_refused_name_around(&reference.span, block);
        match reference.target {
            Target::Each(_) | Target::Count(_) => {
                !reference.is_in_scope && self.refused.has_broken_repetition(holder)
            }
            _ if reference.dynamic.is_some() && self.refused.has_typo_of(&["iterator"], block) => {
                true
            }
            Target::Own => is_under_typo(),
            Target::Incomplete => {
                interpolation_around(&reference.span).is_none() && is_under_typo()
            }
            _ => false,
        }
    }

    /// The engines never read a provider that no resource uses, nor a `connection` that no
    /// provisioner uses.
    fn severity_of(&self, reference: &Reference, holder: &Declaration) -> Severity {
        let is_read = match &holder.name {
            Name::Provider { .. } => {
                let used = self
                    .used_providers
                    .get_or_init(|| ProviderConfigurations::new(self.root).used());
                used.contains(&(self.node.id, holder.id))
            }
            Name::Resource(_) if reference.argument == "connection" => {
                holder.block().is_some_and(|it| it.body.blocks_of("provisioner").next().is_some())
            }
            _ => true,
        };
        if is_read { Severity::Error } else { Severity::Warning }
    }

    fn attribute(&self, reference: &Reference, name: &str, known: &[&str]) -> Option<Fault> {
        if known.contains(&name) {
            return None;
        }
        let object = reference.span.text().split('.').next()?.trim_end();
        let near = self.speller.nearest(name, known.iter().copied());
        let meant =
            if near.is_empty() { known.to_vec() } else { near.iter().map(|it| &**it).collect() };
        let meant = meant.iter().map(|name| format!("{object}.{name}")).collect_vec();
        Some(undeclared(reference, &format!("`{object}` has no attribute `{name}`"), &meant))
    }

    fn incomplete(&self, reference: &Reference) -> Fault {
        let word = reference.span.text();
        let form = match word {
            "data" | "ephemeral" | "resource" => ".TYPE.NAME",
            "var" | "local" | "module" | "each" | "count" | "path" | "terraform" => ".NAME",
            _ if self.language.is_companion()
                && let Some(block) =
                    self.language.schema().block(word).filter(|it| !it.labels.is_empty()) =>
            {
                &format!(".{}", block.labels.join("."))
            }
            _ if self.resources().any(|it| it.type_name == word) => ".NAME",
            _ if let Some(keyword) = keyword_meant(word)
                && interpolation_around(&reference.span).is_none() =>
            {
                let fault = format!("`{word}` names nothing here");
                return undeclared(reference, &fault, &[keyword.to_owned()]);
            }
            _ => {
                let meant = self.speller.search(|| self.addresses(|it| it.label() == word));
                if let Some(opening) = interpolation_around(&reference.span) {
                    return shell_variable(reference, opening, &meant);
                }
                let fault = match meant.is_empty() {
                    true => format!("`{word}` names nothing here; text needs quotes"),
                    false => format!("`{word}` names nothing here"),
                };
                return undeclared(reference, &fault, &meant);
            }
        };
        undeclared(reference, &format!("this reference is incomplete; write `{word}{form}`"), &[])
    }

    fn resources(&self) -> impl Iterator<Item = &ResourceAddress> {
        self.node.module.declarations.iter().filter_map(|it| it.name.as_resource())
    }

    /// The addresses that an expression can name, and that can be written as they are.
    fn addresses(&self, is_wanted: impl Fn(&Name) -> bool) -> Vec<String> {
        let names = self.node.module.declarations.iter().map(|it| &it.name);
        names
            .filter(|name| !matches!(name, Name::Provider { .. }))
            .filter(|name| !matches!(name, Name::Output(_)) || self.language == FileKind::Test)
            .filter(|name| is_wanted(name) && is_identifier(name.label()))
            .map(Name::to_string)
            .collect()
    }

    fn missing(&self, reference: &Reference, name: &Name) -> Option<Fault> {
        let noun = match name {
            Name::Provider { .. } => return self.missing_provider(reference, name),
            Name::Variable(_) => "variable",
            Name::Local(_) => "local value",
            Name::Output(_) => "output",
            Name::Call(_) => "module call",
            Name::Resource(address) => address.mode.noun(),
            Name::Block { kind, .. } => match kind.split('.').next()? {
                "provider" => "provider configuration",
                "stack" => "embedded stack",
                "symbols" => "symbol library",
                kind if self.language.schema().lists(kind) => kind,
                _ => "name",
            },
        };
        let meant = self.speller.search(|| self.meant_by(reference, name));
        // The type in the block's own header is the misspelt one.
        let is_meant = |it: &&Arc<Declaration>| {
            it.name.label() == name.label() && meant.contains(&it.name.to_string())
        };
        let mut headers = self
            .node
            .module
            .declarations
            .iter()
            .filter(|_| !meant.is_empty())
            .filter(is_meant)
            .filter_map(|it| it.block());
        if headers.any(|it| self.refused.has_error_in(&it.header_span())) {
            return None;
        }
        let place = match self.node.module.kind {
            kind if kind == self.language => format!("this {}", kind.noun()),
            _ => "the module under test".to_owned(),
        };
        Some(undeclared(reference, &format!("no {noun} `{name}` in {place}"), &meant))
    }

    /// Guesses what was meant: a misspelt name, or else the right name with a wrong or misspelt
    /// kind before it.
    fn meant_by(&self, reference: &Reference, name: &Name) -> Vec<String> {
        let (written, label) = (name.to_string(), name.label().as_str());
        let kind = &written[..written.len() - label.len()];
        let all = self.addresses(|_| true);
        let siblings = all.iter().filter_map(|it| it.strip_prefix(kind));
        let near = nearest_names(label, siblings.filter(|it| !it.contains('.')));
        if !near.is_empty() {
            return near.iter().map(|label| format!("{kind}{label}")).collect();
        }
        let namesakes = self.addresses(|it| it.label() == label);
        let as_data = format!("data.{written}");
        if namesakes.contains(&as_data) {
            return vec![as_data];
        }
        let near = nearest_names(&written, namesakes.iter().map(String::as_str));
        match (near.is_empty(), reference.usage) {
            (false, _) => near.into_iter().map(str::to_owned).collect(),
            (true, Usage::Value) if namesakes.len() == 1 => namesakes,
            (true, _) => Vec::new(),
        }
    }

    /// A default configuration is implied, and a called module may be given any alias.
    fn missing_provider(&self, reference: &Reference, name: &Name) -> Option<Fault> {
        let Name::Provider { name: provider, alias: Some(alias) } = name else { return None };
        let module = &self.node.module;
        let expects_aliases = module
            .provider_requirement(provider)
            .is_some_and(|it| it.value_span().text().contains("configuration_aliases"));
        if self.node.id != NodeId::ROOT
            || self.root.role.has_unknown_caller()
            || expects_aliases
            || module.blocks_of("provider").any(|block| Name::of_block(block).is_none())
        {
            return None;
        }
        let aliases = module.declarations.iter().filter_map(|it| match &it.name {
            Name::Provider { name, alias } if name == provider => alias.as_deref(),
            _ => None,
        });
        let near = self.speller.nearest(alias, aliases);
        let meant = near.iter().map(|alias| format!("{provider}.{alias}")).collect_vec();
        let fault = format!("no `provider \"{provider}\"` block has the alias `{alias}`");
        // A plain root is only a guess: a caller outside the workspace may pass the alias.
        let is_root = self.root.role == Role::Template;
        let severity = if is_root { Severity::Error } else { Severity::Warning };
        Some(undeclared(reference, &fault, &meant).at_most(severity))
    }

    fn declared(
        &self,
        reference: &Reference,
        target: &Declaration,
        block: Option<&Block>,
    ) -> Option<Fault> {
        if target.duplicate.is_some() {
            return None;
        }
        if let Some(check) = &target.check
            && block.is_none_or(|it| it.span != check.span)
            && self.language != FileKind::Test
        {
            let message =
                format!("`{}` can be used only in the `check` that holds it", target.name);
            let fault = Fault::at(Code::OutOfScopeReference, &reference.span, message);
            return Some(fault.related(&target.name_span(), "declared here"));
        }
        // The fault of a misspelt `count` is at that argument.
        let is_sound = || !self.refused.has_broken_repetition(target);
        let member = members::fault(self.root, self.node, reference, target);
        member
            .filter(|it| it.code != Code::InvalidInstanceKey || is_sound())
            .or_else(|| self.output(reference, target))
    }

    /// Unlike a name, an output is looked up only when the expression is evaluated.
    fn output(&self, reference: &Reference, call: &Declaration) -> Option<Fault> {
        let &Callee::Loaded(id) = self.node.callees.get(&call.name)? else { return None };
        let callee = &self.root.tree[id].module;
        let output = reference.member_of(call)?;
        if reference.is_guarded
            || reference.usage != Usage::Value
            || callee.damage.is_some()
            || call.block()?.body.is_damaged
            || callee.get(&Name::Output(output.text.clone())).is_some()
        {
            return None;
        }
        let outputs = callee.outputs();
        let meant = self.speller.nearest(&output.text, outputs.map(|it| it.name.label().as_str()));
        let span = reference.span.with_range(output.range);
        let fault = format!("`{}` has no output `{}`", call.name, output.text);
        let fault = misnamed(Code::UndeclaredReference, span, &fault, &meant);
        Some(fault.at_most(severity_in(callee, self.root)).curable_by_release_of(id))
    }

    /// The engines refuse it when they plan an instance, so a block that may have none is spared.
    fn self_reference(&self, reference: &Reference, holder: &Declaration) -> Option<Fault> {
        if holder.name.as_resource().is_none()
            || reference.declared_name() != Some(&holder.name)
            || reference.usage != Usage::Value
            || reference.is_damaged
            || holder.duplicate.is_some()
            || matches!(reference.argument.as_str(), "provisioner" | "connection")
        {
            return None;
        }
        let calls = self.root.tree.ancestors(self.node.id).filter_map(|it| it.caller.as_ref());
        let is_single = calls.map(|(_, call)| &**call).chain([holder]).all(|it| !it.is_repeated());
        let advice = match reference.argument.as_str() {
            "lifecycle" => "a `postcondition` names it as `self`",
            _ => "put what both places need in a local value",
        };
        let message = format!("`{}` cannot refer to itself; {advice}", holder.name);
        let fault = Fault::at(Code::ReferenceCycle, &reference.span, message);
        Some(fault.at_most(if is_single { Severity::Error } else { Severity::Warning }))
    }
}

fn undeclared(reference: &Reference, fault: &str, meant: &[String]) -> Fault {
    misnamed(Code::UndeclaredReference, reference.span.clone(), fault, meant)
}

/// The `${` of an interpolation that holds nothing but `name`.
fn interpolation_around(name: &Span) -> Option<Span> {
    let (text, range) = (name.source.text(), name.range);
    let before = text[..range.start().into()].strip_suffix("${")?;
    let is_whole = text[range.end().into()..].starts_with('}') && !before.ends_with('$');
    is_whole.then(|| name.with_range(TextRange::new(TextSize::of(before), range.start())))
}

fn shell_variable(reference: &Reference, opening: Span, meant: &[String]) -> Fault {
    let word = reference.span.text();
    let fault =
        format!("`{word}` names nothing here; for the shell's variable, write `$${{{word}}}`");
    // A word in lower case may as well be a variable that is yet to be declared.
    let is_certain = meant.is_empty() && !word.contains(char::is_lowercase);
    let edits = vec![Edit { span: opening, text: "$${".to_owned() }];
    let fix = Fix::suggestion(format!("Change to `$${{{word}}}`"), edits);
    undeclared(reference, &fault, meant).fixed_by([fix.certain_if(is_certain)])
}

fn out_of_scope(reference: &Reference) -> Fault {
    let (written, argument) = (reference.span.text(), reference.argument.as_str());
    let message = match (&reference.target, argument) {
        (Target::Count(_) | Target::Own, _)
            if FileKind::language_of(reference.span.path()).is_companion() =>
        {
            format!("`{written}` has a meaning only in a module")
        }
        (Target::Own, _) => {
            "`self` has a meaning only in a `provisioner`, a `connection` or a `postcondition`"
                .into()
        }
        (Target::Each(_), "for_each") | (Target::Count(_), "count") => {
            format!("`{written}` has no value until `{argument}` has one")
        }
        (Target::Each(_), _) => {
            format!("`{written}` has a meaning only in a block with `for_each`")
        }
        _ => format!("`{written}` has a meaning only in a block with `count`"),
    };
    Fault::at(Code::OutOfScopeReference, &reference.span, message)
}
