//! `depends_on` between scripts, which orders their creation by the engine and not their running.

use std::ops::Range;

use itertools::iproduct;

use super::{Code, Fault, Report};
use crate::{
    build::Node,
    coder::{
        Ordering,
        order::{Namespace, Phase, ScriptId},
    },
    model::Name,
    schema::Usage,
};

pub(in crate::diagnostics) fn check(report: &mut Report<'_>) {
    let root = report.root;
    for node in
        root.tree.distinct_nodes().filter(|it| root.may_hold_scripts(it) && !it.is_downloaded)
    {
        let may_hold_scripts = |name: &Name| match name {
            Name::Call(_) => {
                root.tree.callee(node.id, name).is_ok_and(|it| root.may_hold_scripts(it))
            }
            _ => name.is_script(),
        };
        for declaration in node.module.declarations.iter().filter(|it| may_hold_scripts(&it.name)) {
            for reference in &declaration.references {
                if let Some(other) = reference.declared_name()
                    && (reference.usage, &*reference.argument) == (Usage::Dependency, "depends_on")
                    && may_hold_scripts(other)
                    && runs_unordered(root.ordering(), node, &declaration.name, other)
                {
                    let message = format!(
                        "`depends_on` does not make `{}` wait for `{other}` to run; a \
                         `coder_script_order` rule does",
                        declaration.name
                    );
                    let span = reference.span.clone();
                    let hint = Fault::at(Code::DependsOnDoesNotOrder, &span, message);
                    report.add_for_any_call(node.id, hint);
                }
            }
        }
    }
}

/// Whether `run` and `after` have scripts in one phase on one agent, and certainly no script of
/// `run` waits for one of `after`.
fn runs_unordered(ordering: &Ordering, node: &Node, run: &Name, after: &Name) -> bool {
    let Ordering { inventory, outcome, nodes, .. } = ordering;
    let mut namespaces = inventory.namespaces.iter().zip(nodes).filter(|(_, id)| **id == node.id);
    let Some((namespace, _)) = namespaces.next() else { return false };
    let [run, after] = [run, after].map(|name| scripts_of(namespace, name));
    let first = |scripts: &Range<usize>, phase| {
        inventory.scripts[scripts.clone()].iter().find(|script| script.phase() == Some(phase))
    };
    let run_together = Phase::ALL.into_iter().any(|phase| {
        iproduct!(first(&run, phase), first(&after, phase)).any(|(a, b)| a.agent == b.agent)
    });
    let waiting = outcome.graph.downstream(after.map(ScriptId), |_| true);
    run_together
        && inventory.rule_gaps.is_empty()
        && outcome.gaps.is_empty()
        && waiting.range(ScriptId(run.start)..ScriptId(run.end)).next().is_none()
}

fn scripts_of(namespace: &Namespace, name: &Name) -> Range<usize> {
    let groups = if name.is_script() { &namespace.scripts } else { &namespace.calls };
    groups.get(name.label()).map(|group| group.scripts.clone()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixture::Fixture;

    #[test]
    fn is_shown_only_where_a_rule_is_missing() {
        let fixture = Fixture::template(
            r#"
            resource "coder_script" "clone" {
              agent_id     = coder_agent.main.id
              run_on_start = true
            }
            resource "coder_script" "build" {
              agent_id     = coder_agent.main.id
              run_on_start = true
              depends_on   = [coder_agent.main, coder_script.clone, module.tools, module.plain]
              #                                 ^^^^^^^^^^^^^^^^^^ hint: depends-on-does-not-order: `coder_script.build` wait
            }
            resource "coder_script" "save" {
              agent_id    = coder_agent.main.id
              run_on_stop = true
              depends_on  = [coder_script.clone]
            }
            module "tools" {
              source     = "./tools"
              agent_id   = coder_agent.main.id
              depends_on = [coder_script.clone]
              #             ^^^^^^^^^^^^^^^^^^ hint: depends-on-does-not-order
            }
            module "plain" { source = "./plain" }
            data "coder_script_order" "boot" {
              rule {
                run   = ["coder_script.build"]
                after = ["module.tools"]
              }
            }
            #- tools/main.tf
            variable "agent_id" {}
            resource "coder_script" "install" {
              agent_id     = var.agent_id
              run_on_start = true
            }
            #- plain/main.tf
            locals {}
            "#,
        );
        fixture.check_only(|code| code == Code::DependsOnDoesNotOrder);
    }
}
