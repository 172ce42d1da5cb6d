//! What a reference picks from a resource or call: an instance, and then an attribute.
//!
//! The engines check this of a resource before they evaluate, so neither `try` nor a condition
//! guards it.

use std::{rc::Rc, sync::Arc};

use crate::{
    build::{ModuleInstance, Node},
    coder::{Build, BuildKind, Root, Scenario},
    diagnostics::{
        Code, Edit, Fault, Fix, Severity,
        language::schema::{
            names::{Names, deprecated},
            successors,
        },
    },
    eval::Repetition,
    model::{Access, Declaration, Reference, is_json},
    schema::{Successor, Usage},
    syntax::edit,
    text::{Span, TextRange, TextSize},
};

pub(super) fn fault(
    root: &Root,
    node: &Node,
    reference: &Reference,
    target: &Declaration,
) -> Option<Fault> {
    if !target.name.has_instances() || target.block()?.body.is_damaged {
        return None;
    }
    if reference.usage == Usage::Dependency && reference.argument == "depends_on" {
        let attribute =
            reference.first_attribute().filter(|_| target.name.as_resource().is_some())?;
        let problem = format!("`depends_on` takes a whole block, not its `{}`", attribute.text);
        return Some(Fault::at(
            Code::InvalidArgument,
            &reference.span.with_range(attribute.range),
            problem,
        ));
    }
    key_fault(root, node, reference, target)
        .or_else(|| attribute_fault(root, node, reference, target))
        .filter(|_| reference.usage == Usage::Value)
}

fn key_fault(
    root: &Root,
    node: &Node,
    reference: &Reference,
    target: &Declaration,
) -> Option<Fault> {
    // A call is a plain value, in which `.NAME` may be a key.
    let is_call = target.name.as_resource().is_none();
    let is_counted = target.repeated_by(Repetition::Count).is_some();
    let after = reference.span.with_range(TextRange::empty(reference.span.range.end()));
    let fault = |problem: String| {
        Fault::at(Code::InvalidInstanceKey, &reference.span, problem)
            .related(&target.name_span(), "declared here")
    };
    match (reference.path.first()?, target.keyed_by()) {
        _ if is_call && reference.is_guarded => None,
        (Access::Attribute(name), Some(_)) if is_counted => {
            let fault = fault(format!("`{}` has `count`, so it is a list", target.name));
            let index = Edit { span: after, text: "[0]".to_owned() };
            let (first, all) = (
                format!("{}[0].{}", target.name, name.text),
                format!("{}[*].{}", target.name, name.text),
            );
            let Some(holder) = outliving_holder(root, node, reference, target) else {
                let fix = Fix::suggestion("Add `[0]`".to_owned(), vec![index]);
                return Some(fault.remedy(format!("write `{first}`")).fixed_by([fix]));
            };
            let remedy = format!(
                "it is empty when the workspace stops, so write `one({all})`, or `{first}` in a block with the same `count`"
            );
            Some(fault.remedy(remedy).fixed_by(same_count(node, holder, target, index)))
        }
        (Access::Attribute(name), Some(_)) if !is_call => {
            let remedy = format!("write `{}[\"KEY\"].{}`", target.name, name.text);
            Some(fault(format!("`{}` has `for_each`, so it is a map", target.name)).remedy(remedy))
        }
        (Access::LiteralKey(name), None) if !is_call || name.is_none() => {
            let fix = written_index(&after).filter(|_| name.is_none()).map(|span| {
                // Any other index asks for an instance that the block does not have.
                let is_certain = span.text() == "[0]";
                Fix::suggestion(
                    format!("Remove `{}`", span.text()),
                    vec![Edit { span, text: String::new() }],
                )
                .certain_if(is_certain)
            });
            let problem =
                format!("`{}` has no `count` or `for_each`, so it takes no index", target.name);
            Some(fault(problem).fixed_by(fix))
        }
        _ => None,
    }
}

/// Returns the declaration that holds a reference, if it survives a stop and the target does not.
fn outliving_holder<'a>(
    root: &Root,
    node: &'a Node,
    reference: &Reference,
    target: &Declaration,
) -> Option<&'a Arc<Declaration>> {
    let mut declarations = node.module.declarations.iter();
    let holder = declarations.find(|it| it.definition.span().contains(&reference.span))?;
    let scenario = Scenario { kind: BuildKind::Stop, ..root.scenario.clone() };
    let stop = Build::new(root, &scenario);
    let is_stopped = |module: &Rc<ModuleInstance>, it: &Arc<Declaration>| {
        it.is_repeated() && stop.instances(module, it).is_stopped()
    };
    let target = node.module.get(&target.name)?;
    let mut modules =
        stop.instances_of_node(node.id).into_iter().filter(|it| it.existence().is_certain());
    let outlives = modules.any(|it| is_stopped(&it, target) && !is_stopped(&it, holder));
    (outlives && !reference.is_guarded).then_some(holder)
}

/// This fix is only for a block of Coder's that nothing refers to. Any other could lose data by a
/// `count`, or break its own references.
fn same_count(node: &Node, holder: &Declaration, target: &Declaration, index: Edit) -> Option<Fix> {
    let count = target.repeated_by(Repetition::Count)?.value_span();
    let mut references = node.module.declarations.iter().flat_map(|it| &it.references);
    let is_free = holder.name.is_managed()
        && holder.name.is_coder_block()
        && !holder.is_repeated()
        && !references.any(|it| it.declared_name() == Some(&holder.name));
    let block = holder
        .block()
        .filter(|it| is_free && !is_json(it.span.path()) && !is_json(count.path()))?;
    let edits = [edit::prepend_argument(block, "count", count.text())?, index].into();
    Some(Fix::suggestion("Add `[0]`, and the same `count` to this block".to_owned(), edits))
}

/// The `[0]` that starts at a place.
fn written_index(start: &Span) -> Option<Span> {
    let rest = start.source.text()[start.range.start().into()..].strip_prefix('[')?;
    let digits = rest.split_once(']')?.0;
    Some(
        start.with_range(TextRange::at(
            start.range.start(),
            TextSize::of(digits) + TextSize::new(2),
        )),
    )
}

fn attribute_fault(
    root: &Root,
    node: &Node,
    reference: &Reference,
    target: &Declaration,
) -> Option<Fault> {
    let providers = root.providers();
    let schema = providers.schema_of(&node.module, target)?;
    let name = reference.member_of(target)?;
    let span = reference.span.with_range(name.range);
    let (fault, heading) = match schema.heading_of(&name.text) {
        Some(heading) if heading.is_deprecated && !node.is_downloaded => {
            (deprecated(heading, &span, None), Some(heading))
        }
        Some(_) => return None,
        None => {
            let provider = providers.of(&node.module, target);
            let names = Names {
                headings: schema.headings().collect(),
                absent: schema.absent.iter().collect(),
                provider,
            };
            let problem = format!("no attribute `{}` in `{}`", name.text, schema.name);
            (
                names.fault(Code::UnknownAttribute, &span, problem),
                schema.absent.iter().rfind(|it| it.name == name.text),
            )
        }
    };
    // Behind a splat or a computed key, the engines find the fault only when they evaluate it.
    let fault = if reference.is_static() { fault } else { fault.at_most(Severity::Warning) };
    let Some(Successor::OfOwner(attribute)) = heading.and_then(|it| it.successor) else {
        return Some(fault);
    };
    let provider = providers.of(&node.module, target)?;
    Some(fault.fixed_by(successors::to_owner(&node.module, provider, reference, name, attribute)))
}
