//! Resources that are replaced with no change to the template: when a name or a parameter changes,
//! or when a prebuild is claimed.

use std::{rc::Rc, sync::Arc};

use itertools::Itertools;

use super::{Code, Fault, Report, resources, sample};
use crate::{
    build::{Instance, Meanings, Vertex},
    certainty::{Assumption, Basis},
    coder::{
        Build, BuildKind,
        hosts::starts_agent,
        update::{Arguments, changeable},
    },
    diagnostics::Fix,
    model::{Declaration, is_json},
    schema::{Effect, Holds},
    syntax::edit::{self, NewBlock},
    text::Span,
};

/// Few providers can change these arguments in place. They count as replacing where the table of
/// effects has no answer.
const IDENTITIES: [&str; 8] = [
    "bucket",
    "identifier",
    "keepers",
    "metadata.name",
    "metadata.namespace",
    "name",
    "triggers",
    "triggers_replace",
];

/// An argument that rests on something which can change, and then replaces its resource.
struct Trigger {
    /// The argument's name as `ignore_changes` takes it.
    name: String,
    span: Span,
    is_identity: bool,
    effect: Effect,
    causes: Vec<String>,
}

pub(in crate::diagnostics) fn check(import: &Build<'_>, report: &mut Report<'_>) {
    let root = import.root;
    let stopped = Build::owning(root, sample(root, BuildKind::Stop));
    let mut unstable = Vec::new();
    for (resource, _) in resources(&stopped, |it| it.holds == Holds::Data) {
        for fault in unstable_identity(&stopped, &resource) {
            unstable.push(vertex(&resource));
            report.add(resource.module.node, fault);
        }
    }
    if !has_prebuilds(import) {
        return;
    }
    let started = Build::owning(root, sample(root, BuildKind::Choice));
    for (resource, _) in resources(&started, |it| it.is_container || it.holds == Holds::Data) {
        if !unstable.contains(&vertex(&resource))
            && starts_agent(root, vertex(&resource), |_| true)
            && let Some(fault) = replaced_at_claim(&started, &resource)
        {
            report.add(resource.module.node, fault);
        }
    }
}

fn vertex(resource: &Instance) -> Vertex {
    Vertex::Declared(resource.module.node, resource.declaration.id)
}

fn has_prebuilds(import: &Build<'_>) -> bool {
    let mut pools = import.presets().into_iter().flat_map(|it| it.1.nested("prebuilds"));
    pools.any(|it| it.existence.is_certain() && it.argument("instances").integer() > Some(0))
}

/// `counts` tells which assumptions can force a replacement through an argument with an effect.
fn triggers(
    build: &Build<'_>,
    arguments: &Arguments,
    resource: &Rc<Instance>,
    counts: impl Fn(&Assumption, Effect) -> bool,
) -> Vec<Trigger> {
    let mut found = Vec::new();
    build.view(resource).for_each_argument(&mut |path, view, attribute| {
        let dotted = path.join(".");
        let (effect, is_identity) = (arguments.effect(&dotted), IDENTITIES.contains(&&*dotted));
        if effect == Effect::InPlace || effect == Effect::MayReplace && !is_identity {
            return;
        }
        let basis = view.frame.argument(attribute).evaluated.basis;
        let counted = basis.assumptions().iter().filter(|it| counts(it, effect));
        let causes = changeable(
            build,
            &counted.fold(Basis::default(), |all, it| all.and(&it.clone().into())),
        );
        // Other blocks may be sets, which take no index.
        let name = match path {
            ["metadata" | "spec", inner, ..] => format!("{}[0].{inner}", path[0]),
            _ => path[0].to_owned(),
        };
        let span = attribute.name_span();
        found.extend((!causes.is_empty()).then_some(Trigger {
            name,
            span,
            is_identity,
            effect,
            causes,
        }));
    });
    found
}

fn names(triggers: &[Trigger]) -> String {
    triggers.iter().map(|it| &it.name).unique().join(", ")
}

fn unstable_identity(build: &Build<'_>, resource: &Rc<Instance>) -> Vec<Fault> {
    let arguments = Arguments::of(build, resource, &mut Meanings::default());
    if arguments.is_replaced_at_each_build() {
        return Vec::new();
    }
    let counts = |assumption: &Assumption, effect| match assumption {
        Assumption::Parameter { name, .. } => can_replace(build, name, effect),
        _ => effect != Effect::ReplacesIfSmaller,
    };
    let (sizes, others): (Vec<_>, Vec<_>) = triggers(build, &arguments, resource, counts)
        .into_iter()
        .partition(|it| it.effect == Effect::ReplacesIfSmaller);
    let fault = |trigger: &Trigger| {
        let then = match trigger.effect {
            Effect::ReplacesIfSmaller => "at a smaller size is replaced and loses",
            Effect::MayReplace => "may then be replaced and lose",
            _ => "is then replaced and loses",
        };
        let problem = format!(
            "`{}` rests on {}, which can change; `{}` outlives a stop, and {then} its data",
            trigger.span.text(),
            trigger.causes.join(" and "),
            resource.declaration.name
        );
        Fault::at(Code::UnstableIdentity, &trigger.span, problem)
    };
    let of_size = sizes.first().map(|it| {
        fault(it).remedy("give the parameter a `validation` with `monotonic = \"increasing\"`")
    });
    // Any other argument of a machine may carry the agent's token, which must keep changing.
    let is_machine = starts_agent(build.root, vertex(resource), |_| true);
    let (ignorable, kept): (Vec<_>, Vec<_>) =
        others.into_iter().partition(|it| it.is_identity || !is_machine);
    let of_ignorable = ignorable.first().map(|it| {
        let names = names(&ignorable);
        fault(it)
            .remedy(format!("add `ignore_changes = [{names}]`"))
            .fixed_by(ignore_changes(&resource.declaration, &names))
    });
    let of_kept = kept.first().map(|it| {
        fault(it).remedy(format!(
            "unless it holds the agent's token, add `ignore_changes = [{}]`",
            it.name
        ))
    });
    of_ignorable.or(of_kept).into_iter().chain(of_size).collect()
}

/// A parameter that only grows shrinks nothing, and an ephemeral one is meant to ask for a reset.
fn can_replace(build: &Build<'_>, parameter: &str, effect: Effect) -> bool {
    let Some(block) = build.parameters_read().get(parameter).map(|it| build.view(it)) else {
        return false;
    };
    let may_only_grow = block.nested("validation").iter().any(|it| {
        it.argument("monotonic").text().map_or(true, |it| it.as_deref() == Some("increasing"))
    });
    block.argument("ephemeral").flag() != Ok(Some(true))
        && !(effect == Effect::ReplacesIfSmaller && may_only_grow)
}

fn replaced_at_claim(build: &Build<'_>, resource: &Rc<Instance>) -> Option<Fault> {
    let arguments = Arguments::of(build, resource, &mut Meanings::default());
    let found = triggers(build, &arguments, resource, |assumption, effect| {
        effect == Effect::Replaces
            && matches!(assumption, Assumption::Ownership(it) if !it.contains("template"))
    });
    let first = found.first()?;
    let problem = format!(
        "`{}` rests on {}, which a claim changes, so `{}` is replaced and the prebuild is wasted",
        first.span.text(),
        first.causes.join(" and "),
        resource.declaration.name
    );
    // There is no fix, since an ignored argument may also carry the agent's token.
    let remedy = format!("use the workspace's `id`, or add `ignore_changes = [{}]`", names(&found));
    Some(Fault::at(Code::ReplacedAtClaim, &first.span, problem).remedy(remedy))
}

/// The fix adds `ignore_changes`, since changing the name would replace the resource in existing
/// workspaces.
fn ignore_changes(resource: &Declaration, names: &str) -> Option<Fix> {
    let block: &Arc<_> = resource.block().filter(|it| !is_json(it.span.path()))?;
    let list = format!("[{names}]");
    let edits =
        match (block.body.blocks_of("lifecycle").next(), resource.lifecycle("ignore_changes")) {
            (_, Some(ignored)) => edit::append_element(ignored.source(), &ignored.value, names)?,
            (Some(lifecycle), None) => edit::set_argument(lifecycle, "ignore_changes", &list),
            (None, None) => edit::append_nested(
                block,
                &NewBlock::new("lifecycle").argument("ignore_changes", list),
            ),
        };
    Some(Fix::suggestion(format!("Ignore changes to `{names}`"), edits))
}
