//! The form's evaluator works in rounds, and settles a `count` or a `default` in the first round
//! that gives it a value. Some expressions have one before the parameter that they read is there.

use std::sync::Arc;

use crate::{
    build::BlockView,
    model::{Declaration, Name, Target},
    schema::CoderType,
    syntax::{Attribute, Expr, ExprKind, Step},
};

pub(crate) struct EarlyRead<'a> {
    pub(crate) attribute: &'a Attribute,
    /// A call of `try`, `can` or `length`.
    pub(crate) call: &'a Expr,
    pub(crate) parameter: Name,
}

pub(crate) fn early_reads<'a>(block: &'a BlockView<'_>) -> Vec<EarlyRead<'a>> {
    let mut reads = Vec::new();
    for attribute in ["count", "default"].iter().filter_map(|it| block.block.body.attribute(it)) {
        attribute.value.for_each_part(&mut |expr| {
            reads.extend(read_early(block, expr).map(|parameter| EarlyRead {
                attribute,
                call: expr,
                parameter,
            }));
        });
    }
    reads
}

fn read_early(block: &BlockView<'_>, expr: &Expr) -> Option<Name> {
    let ExprKind::Call(call) = &expr.kind else { return None };
    let ExprKind::Variable { root, steps } = &call.arguments.first()?.kind else { return None };
    let (Target::Declared(name), length) = Target::of(root, steps) else { return None };
    let (evaluation, module) = (block.frame.evaluation, &block.frame.module);
    let repeated_parameter = |name: &Name| -> Option<&Arc<Declaration>> {
        let declaration = evaluation.declarations(module).get(name)?;
        (name.is(CoderType::Parameter) && declaration.is_repeated()).then_some(declaration)
    };
    let target = repeated_parameter(&name)?;
    let is_early = match (call.function(), &steps[length..]) {
        ("try" | "can", [Step::Index { .. }, Step::Attribute(last)]) if last.text == "value" => {
            let instances = evaluation.instances(module, target);
            !instances.listed.is_empty()
                || instances.basis.inputs().iter().any(|it| it.is_parameter())
        }
        // Until its own `count` is known, the block is an object, which has a length too.
        ("length", []) => target.references.iter().any(|it| {
            it.argument == "count" && it.declared_name().and_then(repeated_parameter).is_some()
        }),
        _ => false,
    };
    is_early.then_some(name)
}
