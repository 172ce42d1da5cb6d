//! Rules in a template that is held to a provider from before `coder_script_order`.

use semver::Version;

use super::{Code, Edit, Fault, Fix, Report};
use crate::{
    build::{NodeId, ProviderConfigurations, provider_address},
    coder::Root,
    model::{Constraint, Declaration, Module, locked_providers, parse_version},
    syntax::{Attribute, ExprKind, StringLiteral, edit::aligned},
};

const FIRST_WITH_RULES: Version = Version::new(2, 20, 0);
const NEED: &str = "`coder_script_order` needs the coder provider 2.20 or later";

pub(super) fn check(report: &mut Report<'_>) {
    let root = report.root;
    if !root.has_rules() {
        return;
    }
    // A provider of another source has version numbers of its own.
    let mut providers = ProviderConfigurations::new(root);
    let coders = provider_address("coder/coder", root.dialect);
    let Some((rule_node, rule)) = first_rule_block(root) else { return };
    if providers.of_resource(rule_node, rule).is_none_or(|it| it.source != coders) {
        return;
    }
    let mut is_held_back = false;
    for node in root.tree.distinct_nodes() {
        let required = node.module.settings_of("required_providers");
        let mut names = required.flat_map(|it| &it.body.attributes).map(|it| &it.name.text);
        let name = names.find(|name| providers.source(&node.module, name) == coders);
        let Some((attribute, written)) = name.and_then(|it| constraint(&node.module, it)) else {
            continue;
        };
        if Constraint::of_provider(&written.value)
            .is_some_and(|it| it.stays_below(&FIRST_WITH_RULES))
        {
            let span = attribute.span.with_range(written.content);
            let message = format!("{NEED}, which `{}` rules out", written.value);
            let fix = Fix::suggestion(
                "Require the provider `>= 2.20`".to_owned(),
                aligned(vec![Edit { span: span.clone(), text: ">= 2.20".to_owned() }]),
            );
            report.add_for_any_call(
                node.id,
                Fault::at(Code::ProviderTooOld, &span, message).fixed_by([fix]),
            );
            is_held_back = true;
        }
    }

    // Authors do not open the lock file, so its fault is shown at a rule.
    let mut locked = root.lock_file.iter().flat_map(|file| locked_providers(file));
    if !is_held_back
        && let Some(pin) = locked
            .find(|it| provider_address(it.address, root.dialect) == coders)
            .and_then(|it| it.version)
        && let Some(version) = pin.value.as_string().and_then(|it| parse_version(&it.value))
        && version < FIRST_WITH_RULES
        && let Some(span) = rule.block().map(|block| block.header_span())
    {
        let message = format!("{NEED}, but the lock file pins {version}; run `init -upgrade`");
        let fault = Fault::at(Code::ProviderTooOld, &span, message);
        report.add_for_any_call(rule_node, fault.related(&pin.value_span(), "pinned here"));
    }
}

fn constraint<'a>(module: &'a Module, name: &str) -> Option<(&'a Attribute, &'a StringLiteral)> {
    let requirement = module.provider_requirement(name)?;
    let ExprKind::Object(items) = &requirement.value.kind else {
        return Some((requirement, requirement.value.as_string()?));
    };
    let item =
        items.iter().find(|it| it.key.as_string().is_some_and(|key| &*key.value == "version"))?;
    Some((requirement, item.value.as_string()?))
}

fn first_rule_block(root: &Root) -> Option<(NodeId, &Declaration)> {
    root.tree.distinct_nodes().find_map(|node| {
        Some((node.id, &**node.module.declarations.iter().find(|it| it.name.is_script_order())?))
    })
}
