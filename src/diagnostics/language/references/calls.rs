//! Module calls whose source leads nowhere, or whose arguments do not fit the module.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::{
    Code, Fault, Report, Severity, Speller, misnamed, run_variables::may_set_for_runs, severity_in,
};
use crate::{
    build::{CallFault, Callee, MAX_MODULE_DEPTH, MAX_MODULES, Node},
    coder::Root,
    diagnostics::{diagnostic::MAX_RELATED, fault::quoted, language::missing::add_inputs},
    model::{CallInputs, Declaration, Module, ModuleSource, Name, ReadError},
    syntax::{Attribute, Block, ExprKind},
    text::{listed, near_miss},
};

pub(in crate::diagnostics) fn check_sources(report: &mut Report<'_>) {
    let mut is_over_limit = false;
    let mut seen = FxHashSet::default();
    let nodes = report.root.tree.nodes().iter();
    let kind = report.root.module().kind;
    for node in nodes.filter(|it| it.module.kind == kind && !it.module.has_damaged_override()) {
        for (name, callee) in &node.callees {
            let Callee::Opaque { fault: Some(fault), .. } = callee else { continue };
            let call = node.module.get(name);
            let Some(source) = call.and_then(|call| call.source_argument("source")) else {
                continue;
            };
            // Every later call is over a limit too.
            let is_limit = matches!(fault, CallFault::TooDeep | CallFault::TooMany);
            if (is_limit && is_over_limit) || !seen.insert(&source.span) {
                continue;
            }
            is_over_limit |= is_limit;
            let folder = source.value.as_string().map(|it| format!(" `{}`", it.value));
            let (code, message) = source_fault(fault, &folder.unwrap_or_default());
            let severity = match fault {
                // The engines read that folder; only coder-ls declines to.
                CallFault::Unreadable(ReadError::OutsideWorkspace) => Severity::Warning,
                _ => severity_in(&node.module, report.root),
            };
            let fault = Fault::at(code, &source.value_span(), message);
            report.add_for_any_call(node.id, fault.at_most(severity));
        }
    }
}

fn source_fault(fault: &CallFault, folder: &str) -> (Code, String) {
    let limit =
        |what| (Code::InputLimit, format!("{what}, so coder-ls does not check this module"));
    match fault {
        CallFault::Unreadable(error @ ReadError::Ignored) => (
            Code::UncheckedModule,
            format!("the module's folder{folder} {error}, so it is unchecked; the push needs it"),
        ),
        CallFault::Unreadable(error) => {
            (Code::InvalidModuleCall, format!("the module's folder{folder} {error}"))
        }
        CallFault::CallsItself => (
            Code::InvalidModuleCall,
            format!("the module{folder} is this one or calls it; a module cannot call itself"),
        ),
        CallFault::TooDeep => limit(format!("calls nest more than {MAX_MODULE_DEPTH} levels deep")),
        CallFault::TooMany => limit(format!("there are more than {MAX_MODULES} module calls")),
    }
}

pub(super) fn check_arguments<'a>(node: &'a Node, speller: &Speller, report: &mut Report<'a>) {
    let root = report.root;
    let calls = node.module.declarations.iter().filter(|it| it.name.callee_kind().is_some());
    for call in calls.filter(|call| call.duplicate.is_none()) {
        let is_of_module = matches!(call.name, Name::Call(_));
        let mut faults = Vec::from_iter(is_of_module.then(|| source_arguments(call)).flatten());
        if let Some(&Callee::Loaded(id)) = node.callees.get(&call.name) {
            let callee = &root.tree[id].module;
            let found = variables(root, node, call, callee, speller).into_iter();
            faults.extend(
                found.map(|it| it.at_most(severity_in(callee, root)).curable_by_release_of(id)),
            );
        }
        for fault in faults {
            report.add_for_any_call(node.id, fault.at_most(severity_in(&node.module, root)));
        }
    }
}

fn source_arguments(call: &Declaration) -> Option<Fault> {
    let (span, message) = match (call.argument("source"), call.argument("version")) {
        (None, _) if !call.block()?.body.is_damaged => {
            let names = call.block()?.body.attributes.iter().map(|it| it.name_span());
            if let Some(name) = { names }.find(|it| near_miss(it.text(), ["source"]).is_some()) {
                return Some(
                    Fault::at(
                        Code::InvalidModuleCall,
                        &name,
                        format!("`{}` needs a `source`", call.name),
                    )
                    .respelt(&["source"]),
                );
            }
            (call.name_span(), format!("`{}` needs a `source`", call.name))
        }
        (Some(source), version) if !source.is_damaged => {
            let written = &source.value;
            if matches!(
                written.kind,
                ExprKind::Tuple(_) | ExprKind::Object(_) | ExprKind::Number(_) | ExprKind::Bool(_)
            ) {
                return Some(Fault::at(
                    Code::InvalidModuleCall,
                    &source.value_span(),
                    "`source` is a string",
                ));
            }
            let text = &written.as_string()?.value;
            // OpenTofu takes a computed null, and an override may change the source alone.
            let version = version.filter(|it| it.span.path() == source.span.path());
            let is_literal = |it: &&Arc<Attribute>| it.value.as_string().is_some();
            match (ModuleSource::of(text), version) {
                (None, _) => (
                    source.value_span(),
                    format!(
                        "{} is not a module's source; start a folder with `./`, \
                        and write a registry's address as [HOST/]NAMESPACE/NAME/SYSTEM",
                        quoted(text)
                    ),
                ),
                (Some(_), Some(it))
                    if matches!(it.value.kind, ExprKind::Tuple(_) | ExprKind::Object(_)) =>
                {
                    (it.value_span(), "`version` is a string".to_owned())
                }
                (Some(ModuleSource::Registry), _) => return None,
                (Some(ModuleSource::Local), _) => (
                    version.filter(is_literal)?.name_span(),
                    "a local module has no `version`; remove it".to_owned(),
                ),
                (Some(ModuleSource::Remote), _) => (
                    version.filter(is_literal)?.name_span(),
                    "only a registry's module has a `version`; \
                        put a Git tag in the source, as `?ref=TAG`"
                        .to_owned(),
                ),
            }
        }
        _ => return None,
    };
    Some(Fault::at(Code::InvalidModuleCall, &span, message))
}

fn variables(
    root: &Root,
    node: &Node,
    call: &Declaration,
    callee: &Module,
    speller: &Speller,
) -> Vec<Fault> {
    let is_sound = |it: &&Arc<Block>| {
        !it.body.is_damaged && it.body.blocks_of("variables").all(|it| !it.body.is_damaged)
    };
    let Some(block) = call.block().filter(is_sound) else { return Vec::new() };
    let (body, inputs) = (&block.body, CallInputs::of(block));
    let mut given: FxHashSet<SmolStr> = inputs.listed.iter().map(|it| it.name.into()).collect();
    let (variables, is_of_module) = (|| callee.variables(), matches!(call.name, Name::Call(_)));

    // An input that is written as a block has a fault of its own.
    given.extend(body.blocks.iter().filter(|_| is_of_module).map(|it| it.kind.text.clone()));
    let mut faults = Vec::new();
    for input in inputs.listed.iter().filter(|_| callee.damage.is_none()) {
        let name = Name::Variable(input.name.into());
        // A run may set a variable for its assertions alone.
        let is_asserted = || {
            call.name.is_run() && call.references.iter().any(|it| it.declared_name() == Some(&name))
        };
        if callee.get(&name).is_some() || is_asserted() {
            continue;
        }
        let unset = variables().map(|it| it.name.label()).filter(|it| !given.contains(*it));
        let own = ["count", "for_each", "depends_on", "providers", "version"]
            .into_iter()
            .filter(|it| is_of_module && body.attribute(it).is_none());
        let meant = speller.nearest(input.name, unset.map(|it| it.as_str()).chain(own));
        let fault = format!("`{}` has no variable `{}`", call.name, input.name);
        let fault = misnamed(Code::InvalidModuleCall, input.name_span(), &fault, &meant);
        // The other kinds of call ignore inputs that they cannot use.
        faults.push(if is_of_module { fault } else { fault.at_most(Severity::Warning) });
        // One typo is one fault.
        if is_of_module && let [only] = &meant[..] {
            given.insert(only.into());
        }
    }
    let has_misspelt_inputs = || {
        body.attributes
            .iter()
            .any(|it| it.name.text != "inputs" && near_miss(&it.name.text, ["inputs"]).is_some())
    };
    if !callee.has_damaged_override()
        && inputs.computed.is_none()
        && (is_of_module || !has_misspelt_inputs())
    {
        let is_set = |it: &Declaration| {
            given.contains(it.name.label())
                || (call.name.is_run() && may_set_for_runs(root, &it.name))
        };
        let unset = variables().filter(|it| it.is_required_variable() && !is_set(it));
        let unset = unset.collect_vec();
        let fault =
            missing(call, &unset).map(|it| it.fixed_by(add_inputs(root, node, call, &unset)));
        faults.extend(fault.map(|it| match call.name.is_run() {
            true => it.uncertain("unless a flag or the environment sets it".into()),
            false => it,
        }));
    }
    faults
}

fn missing(call: &Declaration, variables: &[&Arc<Declaration>]) -> Option<Fault> {
    let names = listed(variables.iter().map(|it| format!("`{}`", it.name.label())), MAX_RELATED);
    let have = if variables.len() == 1 { "has" } else { "have" };
    let message = format!("`{}` must set {names}, which {have} no default", call.name);
    let fault = Fault::at(Code::InvalidModuleCall, &call.name_span(), message);
    let shown = variables.iter().take(MAX_RELATED).map(|it| it.name_span());
    (!variables.is_empty()).then(|| shown.fold(fault, |all, it| all.related(&it, "declared here")))
}
