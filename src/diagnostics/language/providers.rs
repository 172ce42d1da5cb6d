//! What `init` refuses: a provider that nobody names, and versions that cannot be had.

use std::sync::Arc;

use itertools::Itertools;

use super::schema::constraint_fault;
use crate::{
    build::{Node, Provider},
    coder::Root,
    diagnostics::{Code, Fault, Fix, Severity, fault::quoted, report::Report},
    model::{Constraint, Declaration, ProviderRequirement, is_json, is_override},
    schema::well_known_providers,
    syntax::Block,
    syntax::{
        Expr, ExprKind,
        edit::{self, NewBlock},
    },
    text::near_miss,
};

const KEYS: [&str; 3] = ["source", "version", "configuration_aliases"];

pub(in crate::diagnostics) fn check(report: &mut Report<'_>) {
    let root = report.root;
    for node in report.modules() {
        let requirements = node.module.provider_requirements().filter(|it| !it.entry.is_damaged);
        let mut faults = requirements.filter_map(|it| entry_fault(&it)).collect_vec();
        let lists =
            node.module.settings_of("required_providers").filter(|it| !is_override(it.span.path()));
        if let Some((first, second)) = lists.take(2).collect_tuple() {
            let fault = Fault::at(
                Code::InvalidBlock,
                &second.name_span(),
                "a module has only one `required_providers` block",
            );
            faults.push(
                fault.remedy("merge the two").related(&first.name_span(), "the first is here"),
            );
        }
        // The requirement may be in the broken part.
        let mut settings = node.module.blocks_of("terraform");
        let hides_requirements = |it: &Arc<Block>| {
            report.has_error_in(&it.header_span())
                || report.has_typo_of(&["required_providers"], it)
                || it.body.blocks_of("required_providers").any(|it| report.has_error_in(&it.span))
        };
        let is_sound = node.module.is_flawless() && !settings.any(hides_requirements);
        if faults.is_empty() && is_sound {
            // Terragrunt writes files of its own before it runs the engine.
            let is_completed = || {
                !node.is_downloaded
                    && root.files.size(&node.module.folder.join("terragrunt.hcl")).is_ok()
            };
            let users = node.module.provider_users();
            faults.extend(
                users.filter_map(|it| unrequired(root, node, it)).filter(|_| !is_completed()),
            );
        }
        faults.into_iter().for_each(|it| report.add_for_any_call(node.id, it));
    }
}

pub(in crate::diagnostics) fn check_versions(report: &mut Report<'_>) {
    for provider in &report.root.providers().all {
        check_constraints(provider, report);
    }
}

fn entry_fault(requirement: &ProviderRequirement<'_>) -> Option<Fault> {
    let entry = requirement.entry;
    let fault = |expr: &Expr, problem: String| {
        Fault::at(Code::InvalidArgument, &entry.span.with_range(expr.range), problem)
    };
    if let ExprKind::Object(items) = &entry.value.kind {
        let mut keys = items.iter().filter_map(|it| it.key.as_string());
        if let Some(key) = keys.find(|it| !KEYS.contains(&&*it.value) && &*it.value != "//") {
            let problem = format!("no argument `{}` in a provider's requirement", key.value);
            let fault =
                Fault::at(Code::UnknownArgument, &entry.span.with_range(key.content), problem);
            return Some(fault.corrected(KEYS.into_iter()));
        }
    }
    if let Some(version) = requirement.version {
        let found = match &version.kind {
            ExprKind::String(text) => {
                constraint_fault(&entry.span.with_range(version.range), &text.value, true)
            }
            ExprKind::Number(_) if std::ptr::eq(version, &entry.value) => None,
            _ => {
                Some(fault(version, "a provider's version is a string that is written out".into()))
            }
        };
        if found.is_some() {
            return found;
        }
    }
    let source = requirement.source?;
    let Some(text) = source.as_string() else {
        return Some(fault(source, "a provider's source is a string that is written out".into()));
    };
    let is_name = |it: &str| {
        !it.is_empty()
            && it.chars().all(|c| c.is_alphanumeric() || c == '-')
            && it.trim_matches('-') == it
    };
    let parts = text.value.split('/').collect_vec();
    let names = &parts[usize::from(parts.len() == 3)..];
    if parts.len() > 3 || !names.iter().all(|it| is_name(it)) {
        let problem = format!("{} is not a provider's source", quoted(&text.value));
        return Some(
            fault(source, problem).remedy("write NAMESPACE/TYPE, such as \"coder/coder\""),
        );
    }
    let written = text.value.to_lowercase();
    if well_known_providers().any(|it| Some(it) == written.split_once('/')) {
        return None;
    }
    let known =
        well_known_providers().map(|(namespace, name)| format!("{namespace}/{name}")).collect_vec();
    let is_typo = |it: &&str| strsim::osa_distance(it, &written) == 1;
    let meant = near_miss(&written, known.iter().map(String::as_str)).filter(is_typo)?;
    let span = entry.span.with_range(text.content);
    Some(
        Fault::at(Code::MissingProvider, &span, format!("there is no provider `{written}`"))
            .respelt(&[meant]),
    )
}

/// Without a source, the engines look for the provider in the namespace `hashicorp`.
fn unrequired(root: &Root, node: &Node, user: &Declaration) -> Option<Fault> {
    let (module, name) = (&node.module, user.provider_name()?);
    let provider = root.providers().of(module, user)?;
    let requirement = module.provider_requirement(name).map(|it| ProviderRequirement::of(it));
    let source = well_known_providers()
        .find(|it| it.1 == name)
        .map(|(namespace, _)| format!("{namespace}/{name}"));
    if requirement.as_ref().is_some_and(|it| it.source.is_some())
        || name == "terraform"
        || provider.locked.is_some()
        || source.as_deref() == Some(provider.name())
    {
        return None;
    }
    let block = user.block()?;
    let label = block.span.with_range(block.labels[0].range);
    let required = module.provider_requirements().map(|it| it.entry.name.text.as_str());
    let in_use =
        required.chain(["coder", "terraform"]).chain(well_known_providers().map(|it| it.1));
    if let Some(meant) =
        near_miss(name, in_use).filter(|_| source.is_none() && requirement.is_none())
        && let Some(rest) = label.text().strip_prefix(name)
    {
        let problem = format!("nothing requires a provider `{name}`");
        return Some(
            Fault::at(Code::MissingProvider, &label, problem).respelt(&[format!("{meant}{rest}")]),
        );
    }
    let others = root.providers().all.iter().filter(|it| it.source != provider.source);
    let elsewhere = others.map(Provider::name).find(|it| it.rsplit('/').next() == Some(name));
    let problem = format!(
        "this module gives no source for the provider `{name}`, so `init` looks for `hashicorp/{name}`"
    );
    let span = requirement.as_ref().map_or(label, |it| it.entry.name_span());
    let fault = Fault::at(Code::MissingProvider, &span, problem);
    let meant = elsewhere.or(source.as_deref());
    let entry = meant.map(|it| format!("{{ source = \"{it}\" }}"));
    let fault = match &entry {
        Some(entry) => fault.remedy(format!("add `{name} = {entry}` to its `required_providers`")),
        None => fault.remedy("name it in `required_providers`"),
    };
    let fix = entry.filter(|_| requirement.is_none()).and_then(|it| require(node, user, name, &it));
    // Some providers have moved, and are still found under their old name.
    Some(fault.fixed_by(fix).at_most(if source.is_some() {
        Severity::Error
    } else {
        Severity::Warning
    }))
}

fn require(node: &Node, user: &Declaration, name: &str, entry: &str) -> Option<Fix> {
    let edits = match node.module.settings_of("required_providers").next() {
        Some(list) if !is_json(list.span.path()) => edit::set_argument(list, name, entry),
        Some(_) => return None,
        None => {
            let list = NewBlock::new("required_providers").argument(name, entry);
            let user =
                user.block().filter(|it| !is_json(it.span.path()) && user.check.is_none())?;
            edit::insert_after(user, &[NewBlock::new("terraform").block(list)])
        }
    };
    Some(Fix::suggestion(format!("Require the provider `{name}`"), edits))
}

fn check_constraints(provider: &Provider, report: &mut Report<'_>) {
    let (name, all) = (provider.name(), &provider.constraints);
    // The user's own requirements come first, so that the fault is shown there.
    let all = all.iter().sorted_by_key(|it| report.root.tree[it.node].is_downloaded).collect_vec();
    let Some(first) = all.first() else { return };
    if !all.iter().flat_map(|it| it.constraint.samples()).any(|it| provider.allows(&it)) {
        let clashes = |one: &Constraint, other: &Constraint| {
            !one.samples().chain(other.samples()).any(|it| one.allows(&it) && other.allows(&it))
        };
        let pair =
            all.iter().cartesian_product(&all).find(|(a, b)| clashes(&a.constraint, &b.constraint));
        let involved = pair.map_or_else(|| all.clone(), |(a, b)| vec![*a, *b]);
        let blamed = involved.first().unwrap_or(first);
        let texts = involved.iter().map(|it| quoted(it.span.text())).unique().join(" and ");
        let fault = Fault::at(
            Code::ProviderVersionConflict,
            &blamed.span,
            format!("no version of `{name}` meets {texts}"),
        );
        let others = involved.iter().filter(|it| it.span != blamed.span);
        let fault = others.fold(fault, |all, it| {
            all.pointing(it.node, &it.span, format!("this asks for {}", quoted(it.span.text())))
        });
        report.add_for_any_call(blamed.node, fault);
    } else if let Some((version, pin)) = &provider.locked
        && let Some(blamed) = all.iter().find(|it| !it.constraint.allows(version))
    {
        let problem = format!(
            "the lock file pins `{name}` at {version}, which {} rules out",
            quoted(blamed.span.text())
        );
        let fault = Fault::at(Code::ProviderVersionConflict, &blamed.span, problem)
            .remedy("run `init -upgrade`");
        report.add_for_any_call(blamed.node, fault.related(pin, "pinned here"));
    }
}
