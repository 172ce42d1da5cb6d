//! Rules in a template whose provider or server is too old for `coder_script_order`.

use semver::Version;

use super::{Code, Edit, Fault, Fix, Report};
use crate::{
    build::{NodeId, WrittenConstraint},
    coder::{Root, ServerVersion},
    model::Declaration,
};

const FIRST_WITH_RULES: Version = Version::new(2, 20, 0);
const NEED: &str = "`coder_script_order` needs the coder provider 2.20 or later";

pub(in crate::diagnostics) fn check(report: &mut Report<'_>) {
    let root = report.root;
    if !root.has_rules() {
        return;
    }
    let Some((rule_node, rule)) = first_rule_block(root) else { return };
    if let Some(version) = root.server_without_rules() {
        let problem = format!(
            "Coder {version} ignores `coder_script_order`, so the scripts run in no order; rules need {}",
            ServerVersion::WITH_RULES
        );
        report
            .add_for_any_call(rule_node, Fault::at(Code::ServerTooOld, &rule.name_span(), problem));
    }
    // A provider of another source has version numbers of its own.
    let provider = root.providers().of(&root.tree[rule_node].module, rule);
    let Some(provider) = provider.filter(|it| it.name() == "coder/coder") else { return };
    let mut is_held_back = false;
    for WrittenConstraint { node, span, constraint } in &provider.constraints {
        if constraint.stays_below(&FIRST_WITH_RULES) {
            let message = format!("{NEED}, which `{}` rules out", span.text());
            let edits = vec![Edit { span: span.clone(), text: ">= 2.20".to_owned() }];
            let fix = Fix::suggestion("Require the provider `>= 2.20`".to_owned(), edits);
            report.add_for_any_call(
                *node,
                Fault::at(Code::ProviderTooOld, span, message).fixed_by([fix]),
            );
            is_held_back = true;
        }
    }
    // Authors do not open the lock file, so its fault is shown at a rule.
    if !is_held_back
        && let Some((version, pin)) = &provider.locked
        && *version < FIRST_WITH_RULES
        && let Some(span) = rule.block().map(|block| block.header_span())
    {
        let message = format!("{NEED}, but the lock file pins {version}; run `init -upgrade`");
        let fault = Fault::at(Code::ProviderTooOld, &span, message);
        report.add_for_any_call(rule_node, fault.related(pin, "pinned here"));
    }
}

fn first_rule_block(root: &Root) -> Option<(NodeId, &Declaration)> {
    root.tree.distinct_nodes().find_map(|node| {
        Some((node.id, &**node.module.declarations.iter().find(|it| it.name.is_script_order())?))
    })
}
