//! `invalid-agent-id`: Coder drops a block whose `agent_id` is the id of no agent.

use super::{Fault, Push, Stage};
use crate::{
    build::{Argument, BlockView, NodeId},
    coder::is_no_agent,
    diagnostics::Code,
    model::is_json,
    schema::CoderType,
    syntax::{ExprKind, Step, parse_expression},
    text::Span,
};

pub(in crate::diagnostics) fn check(push: &mut Push<'_, '_>) {
    for ty in [CoderType::App, CoderType::Script, CoderType::Env, CoderType::DevContainer] {
        for block in push.blocks(ty) {
            let argument = block.argument("agent_id");
            if is_no_agent(push.evaluation, &argument.evaluated.value) {
                let (node, written) = written(&block, argument.clone());
                let fault = fault(&written).assuming(argument.basis()).assuming(&block.basis);
                push.add_in(node, fault.failing(Stage::Other));
            }
        }
    }
}

/// Where the value is written: in the block, or in the calls that pass it down unchanged.
fn written(block: &BlockView<'_>, argument: Argument) -> (NodeId, Argument) {
    let passed = || {
        let ExprKind::Variable { root, steps } = &argument.attribute.as_ref()?.value.kind else {
            return None;
        };
        let ("var", [Step::Attribute(name)]) = (&*root.text, &steps[..]) else { return None };
        let call = block.frame.evaluation.view(block.frame.module.call.as_ref()?);
        let given = Some(call.argument(&name.text)).filter(|it| it.attribute.is_some())?;
        Some(written(&call, given))
    };
    passed().unwrap_or((block.node(), argument))
}

fn fault(argument: &Argument) -> Fault {
    let problem = "this is the id of no agent, so Coder drops what is attached by it";
    let fault = Fault::at(Code::InvalidAgentId, &argument.span, problem);
    match meant(argument).filter(|_| !is_json(argument.span.path())) {
        Some((span, text)) => fault.remedy(format!("write `{text}`")).replaced_by(&span, &text),
        None => fault.remedy("use the `id` of a `coder_agent`"),
    }
}

/// The `id` of the agent that the value names, in quotes or with another attribute.
fn meant(argument: &Argument) -> Option<(Span, String)> {
    let quoted = argument.attribute.as_ref()?.value.as_string();
    let text = quoted.map_or(argument.span.text(), |it| &it.value);
    let (expr, errors) = parse_expression(text);
    let ExprKind::Variable { root, steps } = &expr.kind else { return None };
    let [_, .., Step::Attribute(last)] = &steps[..] else { return None };
    (errors.is_empty() && root.text == CoderType::Agent.name())
        .then(|| (argument.span.clone(), format!("{}id", &text[..last.range.start().into()])))
}
